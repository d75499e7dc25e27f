"""Measuring tools that the benchmarks share."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

ROOT = Path(__file__).parents[1]
# A process's peak memory starts from its parent's, so a small parent stands between.
_RELAY = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
_DONE = re.compile(r"CPU (\S+) s starting, (\S+) s working; peak memory (\d+) MB")


def best_of(repeats: int, work: Callable[[], object]) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def in_turn(repeats: int, *works: Callable[[], object], burst: int = 1) -> list[float]:
    """The best time of each. They take turns, so that a busy spell slows them all."""
    turns = [[best_of(burst, work) for work in works] for _ in range(repeats)]
    return np.min(turns, axis=0).tolist()


def process(*command: object, **how: object) -> tuple[float, float]:
    """A command's seconds, and the peak megabytes of its largest process."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", _RELAY, *map(str, command)],
        capture_output=True,
        text=True,
        **how,
    )
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return time.perf_counter() - began, int(done.stdout) / 1024


def fairboot_command(*words: object) -> list:
    return [sys.executable, "-m", "fairboot", *words]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@dataclass(frozen=True)
class StudyRun:
    seconds: float
    megabytes: float  # of Snakemake itself
    jobs: pd.DataFrame  # rule, starting and working in CPU seconds, megabytes


def run_study(
    config: dict, *options: object, warm: bool = True, root: Path = ROOT, cores: int = 8
) -> StudyRun:
    """Run the workflow from empty results/. `root` is the checkout to run."""
    with scratch() as folder:
        (folder / "study.yaml").write_text(yaml.safe_dump({"seed": 0} | config))
        command = [
            sys.executable,
            "-m",
            "snakemake",
            "--configfile",
            "study.yaml",
            "-s",
            root / "Snakefile",
        ]
        environment = os.environ | {"FAIRBOOT_WARM": str(int(warm))}
        seconds, megabytes = process(
            *command, "--cores", cores, *options, cwd=folder, env=environment
        )
        jobs = [
            (log.parent.name, *map(float, _DONE.search(log.read_text()).groups()))
            for log in folder.glob("results/logs/*/*.log")
        ]
    return StudyRun(
        seconds, megabytes, pd.DataFrame(jobs, columns=["rule", "starting", "working", "megabytes"])
    )


def decisions(rows: int, groups: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    label = rng.random(rows) < 0.45
    names = pd.Categorical.from_codes(
        rng.integers(groups, size=rows), [f"group {n}" for n in range(groups)]
    )
    return pd.DataFrame(
        {
            "label": label * 1,
            "decision": (label ^ (rng.random(rows) < 0.3)) * 1,
            "group": names.astype("str"),
        }
    )
