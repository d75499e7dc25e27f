"""Run the command that a rule states: check its inputs, call its step, and stamp its outputs.

RULE --settings FILE --threads N --log FILE [--in-NAME FILE…]… [--out-NAME FILE]… [--out FILE…]

`--displayed` says that the short display has the terminal, so all is written to the log.
"""

import errno
import gc
import json
import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from pathlib import Path

from fairboot.errors import InputError
from fairboot.pipeline.code_digest import code_digest
from fairboot.pipeline.terminal import inert, write
from fairboot.steps.job import Job
from fairboot.storage import checksum
from fairboot.stored.stamps import Stamp, Stamps

FAILED = "failed: "  # begins the last line of a failed job's log
DISK_FULL = "the disk is full. Free some space and run again; finished work is kept."


def _options(words: list[str]) -> dict[str, list[str]]:
    options: dict[str, list[str]] = {}
    for word in filter(None, words):
        if word.startswith("--"):
            values = options.setdefault(word[2:], [])
        else:
            values.append(word)
    return options


def _job(settings: dict, options: dict[str, list[str]]) -> Job:
    inputs = {name[3:]: paths for name, paths in options.items() if name.startswith("in-")}
    outputs = {name[4:]: paths[0] for name, paths in options.items() if name.startswith("out-")}
    outputs |= {Path(path).stem: path for path in options.get("out", [])}
    return Job(settings, inputs, outputs, int(options["threads"][0]))


def _check_inputs(job: Job, stamps: Stamps) -> dict[str, str]:
    """Each input's checksum. Those that fairboot wrote must be whole, and hand on warnings."""
    checksums, inherited = {}, dict[tuple, list[str]]()
    for path in (path for paths in job.inputs.values() for path in paths):
        checksums[stamps.name(path)] = found = checksum(path)
        if (stamp := stamps.read(path)) is not None:
            if stamp.recipe is None or stamp.checksum != found:
                raise InputError(f"{path} is damaged. Run again to recompute it.")
            inherited |= {tuple(warning): warning for warning in stamp.warnings}
    job.warnings += inherited.values()
    return checksums


def _spare_pandas() -> None:
    """Arrow imports pandas to see whether an array is a Series, which takes longer than most jobs.

    It looks once, here in vain, and again only when it is asked for a DataFrame.
    """
    if "pyarrow" in sys.modules and "pandas" not in sys.modules:
        path, sys.path = sys.path, []
        sys.modules["pyarrow"].array([])
        sys.path = path


def _run(rule: str, job: Job, about: dict, file: Path, since: float) -> list[str]:
    """The lines of the log."""
    began, stamps = time.perf_counter(), Stamps(file.parents[3])
    step = import_module(f"fairboot.steps.{rule}")
    if code_digest(step.__name__) != job.settings["code"]:
        raise InputError("fairboot's code changed after the run began. Run again.")
    _spare_pandas()
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
    imported, read = time.process_time(), _check_inputs(job, stamps)
    inherited = len(job.warnings)
    for path in job.outputs.values():
        stamps.claim(path, rule)
    step.run(job)
    for path in job.outputs.values():
        stamps.write(
            path,
            Stamp(rule, about["recipe"], about["generation"], checksum(path), read, job.warnings),
        )
    for older in set(file.parent.glob("????????-*.json")) - {file}:
        older.unlink(missing_ok=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )
    return [f"warning: {text}" for _, text, _ in job.warnings[inherited:]] + [
        f"done: {time.perf_counter() - began:.3f} s; CPU {imported - since:.3f} s starting, "
        f"{time.process_time() - imported:.3f} s working; peak memory {peak:.0f} MB"
    ]


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    if isinstance(error, MemoryError):
        return "out of memory. Give the job more, or use fewer rows, features or resamples."
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())


@contextmanager
def _printing_to(log: Path) -> Iterator[None]:
    """Keep what a learner prints off the terminal."""
    kept = {number: os.dup(number) for number in (1, 2)}
    with log.open("wb") as file:
        for number in kept:
            os.dup2(file.fileno(), number)
    try:
        yield
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            if log.stat().st_size:  # its last line may be unfinished
                os.write(1, b"\n")
        for number, stream in kept.items():
            os.dup2(stream, number)
            os.close(stream)


def run_job(rule: str, *words: str, since: float = 0) -> int:
    """The exit status. `since` is the CPU time that the process spent on earlier jobs."""
    options, status, place = _options(list(words)), 0, rule
    log, displayed = Path(options["log"][0]), "displayed" in options
    try:
        with _printing_to(log) if displayed else nullcontext():
            about = json.loads((file := Path(options["settings"][0])).read_bytes())
            job = _job(about["settings"], options)
            place = job.place or rule
            lines = _run(rule, job, about, file, since)
    except Exception as error:
        expected = isinstance(error, InputError) and not error.__cause__
        cause = inert(f"{FAILED}{place}: {_cause(error)}")
        lines, status = [cause] if expected else [traceback.format_exc(), cause], 2
    logged = False
    with suppress(OSError):  # on a full disk, the terminal has the cause
        with log.open("a" if displayed else "w", encoding="utf-8") as stream:
            stream.write("\n".join(lines) + "\n")
        logged = True
    if status and not (displayed and logged):  # else the display reads it from the log
        write([f"fairboot: {lines[-1]}"], sys.stderr)
    return status
