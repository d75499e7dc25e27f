"""The sampling error of estimates by group, from what each row adds to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.sample import Sample
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.crossed import Crossing


def effective_units(sample: Sample, size: np.ndarray | float = 1.0) -> np.ndarray:
    """Kish's number of independent people or clusters in each group, if each row has this size."""
    total = sample.total * size
    if sample.cluster is None:
        squares = sample.by_group(sample.square * size**2)
    else:
        piece, _, group = sample.pieces
        squares = np.bincount(group, np.bincount(piece, total) ** 2, len(sample.attribute.groups))
    return np.nan_to_num(divide(sample.by_group(total) ** 2, squares))


@dataclass(frozen=True)
class Errors:
    """The moments of each group's estimate.

    `units` are its people or clusters, and `size` the independent people who would be as precise.
    `correlation` is None if no cluster holds two groups.
    """

    variance: np.ndarray
    third: np.ndarray
    units: np.ndarray
    size: np.ndarray
    correlation: np.ndarray | None = None

    @classmethod
    def of(cls, sample: Sample, influence: np.ndarray) -> "Errors":
        """An estimate errs by the sum of its group's `influence`, each times its weight."""
        units, groups = effective_units(sample), len(sample.attribute.groups)
        unbiased = np.nan_to_num(divide(units, units - 1), nan=1.0)
        independent = sample.by_group(sample.square * influence**2)
        if sample.cluster is None:
            third = sample.by_group(sample.cube * influence * influence**2)
            return cls(independent * unbiased, third, units, units)
        from scipy.sparse import csr_array

        piece, cluster, group = sample.pieces
        errors, sizes = (np.bincount(piece, sample.total * own) for own in (influence, 1.0))
        # A large cluster pulls the estimate towards itself, which hides part of its error.
        errors = errors / np.sqrt((1 - sizes / sample.by_group(sample.total)[group]).clip(0.05))
        matrix = csr_array((errors, (cluster, group)), (cluster.max() + 1, groups))
        variance, correlation = np.maximum(np.bincount(group, errors**2, groups), independent), None
        added = np.zeros((1, 1))
        if sample.crossed is not None:
            kinds = sample.cluster, sample.crossed
            by_row = sample.total * influence
            crossing = Crossing.of(kinds, sample.group, groups, by_row, sample.total)
            added = crossing.added
            variance += np.diag(added)
            units = np.minimum(units, crossing.counts)
        if (np.diff(cluster) == 0).any() or added.any():
            products = (matrix.T @ matrix).toarray() + added
            correlation = np.nan_to_num(divide(products, np.sqrt(np.outer(variance, variance))))
        people = effective_units(replace(sample, cluster=None))
        size = np.fmax(divide(people * independent, variance), units)
        return cls(variance, np.bincount(group, errors**3, groups), units, size, correlation)

    @property
    def covariance(self) -> np.ndarray:
        is_own = np.eye(len(self.variance))
        correlation = is_own if self.correlation is None else np.where(is_own, 1, self.correlation)
        return correlation * np.sqrt(np.outer(self.variance, self.variance))

    @property
    def skewness(self) -> np.ndarray:
        return np.nan_to_num(divide(self.third, self.variance**1.5))


@dataclass(frozen=True)
class MoverEstimates:
    """Estimates whose limits lie unequally far from them. Contrasts keep that, by MOVER."""

    values: np.ndarray
    limits: Callable[[float], Interval]
    correlation: np.ndarray | None = None

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]:
        limits = self.limits(alpha)
        top, bottom = limits.at(one), limits.at(other)
        shared = 0.0 if self.correlation is None else self.correlation[one, other]

        def margin(own: np.ndarray, others: np.ndarray) -> np.ndarray:
            return np.sqrt((own**2 + others**2 - 2 * shared * own * others).clip(0))

        gap = top.estimate - bottom.estimate
        low = gap - margin(top.estimate - top.low, bottom.high - bottom.estimate)
        high = gap + margin(top.high - top.estimate, bottom.estimate - bottom.low)
        positive = [side._replace(low=side.low.clip(0)) for side in (top, bottom)]
        ratio = intervals.ratio(positive[0], positive[1], shared)
        is_signed = (top.estimate < 0) | (bottom.estimate < 0)
        return Interval(gap, low, high), Interval(*np.where(is_signed, np.nan, ratio))
