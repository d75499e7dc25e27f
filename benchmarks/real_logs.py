"""Logs in which every row differs, and many groups in clusters, each beside the plain audit.

python -m benchmarks.real_logs
"""

from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import fairboot
from benchmarks.large_audit import COLUMNS, MILLION, save
from benchmarks.timing import decisions, fairboot_command, in_turn, process, scratch
from fairboot.data import intake

_DIFFERENT = """, timestamp '2025-01-01' + to_microseconds((i * (31e12 / {rows}))::bigint) as time,
    exp(hash(i + {rows}) / 2 ^ 62) as value"""
KINDS = {
    "a monitor": ("monitor", {"label": "label", "decision": "decision", "time": "time"}),
    "a value": ("audit", {"value": "value"}),
    "a median": ("audit", {"label": "label", "score": "value", "threshold": "median"}),
}


def _compare(commands: dict[str, list]) -> None:
    times = in_turn(2, *(partial(process, *command) for command in commands.values()))
    for (name, command), seconds in zip(commands.items(), times, strict=True):
        print(f"{name}: {seconds:.1f} s ({seconds / times[0]:.2f}×), {process(*command)[1]:.0f} MB")


def _agreement(path: Path) -> None:
    for name, (command, options) in KINDS.items():
        run = partial(getattr(fairboot, command), group="group", **options)
        with patch.object(intake, "HELD_WHOLE", 0):
            results = run(path), run(pd.read_parquet(path))
        table = "periods" if command == "monitor" else "gaps"
        ours, theirs = (x.table(table)[["estimate", "low", "high"]] for x in results)
        error = (ours - theirs).abs().max(axis=1) / (theirs.high - theirs.low)
        print(
            f"{name}: at most {error.max():.1g} of an interval's width from the rows' own figures"
        )


def long_log() -> None:
    with scratch() as folder:
        save(path := folder / "log.parquet", 100 * MILLION, _DIFFERENT, "format parquet")
        commands = {"100 million rows": fairboot_command("audit", path, *COLUMNS)}
        for name, (command, options) in KINDS.items():
            flags = (f"--{option}={value}" for option, value in options.items())
            commands[name] = fairboot_command(command, path, "--group=group", *flags)
        _compare(commands)
        save(path, MILLION, _DIFFERENT, "format parquet")
        _agreement(path)


def many_groups() -> None:
    with scratch() as folder:
        for groups in (200, 1_000):
            table = decisions(400_000, groups)
            table["cluster"] = np.random.default_rng(1).integers(20_000, size=len(table))
            table.to_csv(path := folder / "decisions.csv", index=False)
            plain = fairboot_command("audit", path, *COLUMNS)
            _compare({f"{groups:,} groups": plain, "in clusters": [*plain, "--cluster=cluster"]})


if __name__ == "__main__":
    long_log()
    many_groups()
