"""Memory and time to ask a scheduler for. Both follow the data's size, and double on a retry.

The figures are from `python -m benchmarks.scale resources`.
"""

import inspect
from collections.abc import Callable
from functools import cache
from math import prod
from pathlib import Path

from fairboot.config.design import Design, Wildcards, span
from fairboot.data.files.sources import files_of, is_in_parts
from fairboot.models.presets import PRESETS

MOST_MEGABYTES, MOST_MINUTES = 32_000, 4 * 60  # on a first attempt
_BASE_MEGABYTES, _BASE_MINUTES, _TIME_MARGIN = 500, 1, 3
_PACKED_RATIO = 8  # how much larger a compressed table is as text
_PACKED_SUFFIXES = {".parquet", ".pq", ".zip", ".gz", ".bz2", ".xz", ".xlsx", ".ods"}

Request = Callable[[Wildcards, int], int]


@cache
def _text_megabytes(path: Path) -> float:
    return sum(
        file.stat().st_size
        / 2**20
        * (_PACKED_RATIO if file.suffix.lower() in _PACKED_SUFFIXES else 1)
        for file in files_of(path)
    )


def _asked_often(request: Request) -> Request:
    """Snakemake inspects a function's signature for every job; this lets it find it ready."""
    vars(request)["__signature__"] = inspect.signature(request)
    return request


class Requests:
    """Makes the functions that the rules give as `mem_mb` and `runtime`."""

    def __init__(self, design: Design, results: Path) -> None:
        self._design, self._results = design, results

    def _size(self, wildcards: Wildcards) -> tuple[float, int, float]:
        """The table's megabytes, the job's splits, and its resamples in tens of thousands."""
        design, megabytes, splits, resamples = self._design, 0.0, 1, 0
        if dataset := wildcards.get("dataset"):
            file = design.file(wildcards) or self._results / "data" / dataset / "download"
            files = filter(None, (file, design.test_file(wildcards)))
            megabytes = sum(_text_megabytes(x) for x in files if x.exists() or is_in_parts(x))
        if batch := wildcards.get("splits"):
            splits = len(range(*span(batch)))
            resamples = len(range(*span(wildcards.get("shard") or "0")))
        elif wildcards.get("mitigation"):
            splits, resamples = design.study.splits, design.study.bootstrap.resamples
        return megabytes, splits, min(splits, 50) * resamples / 10_000

    def memory(self, per_megabyte: float = 10) -> Request:
        """For a job that holds this many times the table's size as text."""

        def megabytes(wildcards: Wildcards, attempt: int) -> int:
            table, splits, resamples = self._size(wildcards)
            folds = self._design.folds(wildcards) if wildcards.get("dataset") else None
            fits = min(splits, 50) * (folds or 1)
            wanted = _BASE_MEGABYTES + table * (per_megabyte + fits) + 20 * resamples
            return round(min(wanted, MOST_MEGABYTES)) * 2 ** (attempt - 1)

        return _asked_often(megabytes)

    def time(self, per_megabyte: float | Callable[[Wildcards], float] = 0.1) -> Request:
        """For a job that takes this many seconds a split for each megabyte of the table."""

        def minutes(wildcards: Wildcards, attempt: int) -> int:
            table, splits, resamples = self._size(wildcards)
            rate = per_megabyte(wildcards) if callable(per_megabyte) else per_megabyte
            if wildcards.get("splits"):
                rate *= self._design.folds(wildcards) or 1
            seconds = _TIME_MARGIN * (splits * (0.2 + table * rate) + resamples)
            return round(min(_BASE_MINUTES + seconds / 60, MOST_MINUTES)) * 2 ** (attempt - 1)

        return _asked_often(minutes)

    def fitting(self, wildcards: Wildcards) -> float:
        """Seconds a megabyte to fit a job's learner. One of the user's own counts as a forest."""
        learner = self._design.learner(wildcards)
        preset = learner.preset or PRESETS["random_forest"]
        candidates = prod(map(len, learner.search.values()))
        return preset.seconds_per_megabyte * (
            1 + candidates * learner.folds if learner.search else 1
        )

    def out_of_fold(self, wildcards: Wildcards) -> float:
        return self.fitting(wildcards) * self._design.learner(wildcards).folds

    def resampling_rows(self, wildcards: Wildcards) -> float:
        return 5 + 50 * len(self._design.rowwise_metrics(wildcards)["own"])

    def saving(self, wildcards: Wildcards) -> float:
        folds = self._design.folds(wildcards) or 1
        return folds * (self.mitigating(wildcards) + self.out_of_fold(wildcards))

    def mitigating(self, wildcards: Wildcards) -> float:
        fits = self._design.mitigation(wildcards).traits.fits
        return self.fitting(wildcards) * fits * len(self._design.dataset(wildcards).sensitive)
