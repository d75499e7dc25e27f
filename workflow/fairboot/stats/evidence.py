"""How much each group's rates are worth as evidence, given weights and clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairboot.stats import intervals
from fairboot.stats.intervals import Interval
from fairboot.stats.metrics import Rate, Share, divide, total
from fairboot.stats.outcomes import CELLS, Outcomes
from fairboot.stats.resample import unit_vectors

# A few clusters cannot show how alike their rows are, so the estimate is pulled towards "wholly
# alike" as if this many further clusters had been seen to be so.
PRIOR_CLUSTERS = 2.0


def cross_products(
    cell: np.ndarray, cells: int, weight: np.ndarray | None, cluster: np.ndarray | None
) -> np.ndarray:
    """The sum of v vᵀ over independent units, with v what a unit adds to the cells."""
    if cluster is None:
        squares = None if weight is None else weight**2
        return np.diag(np.bincount(cell, squares, minlength=cells).astype(float))
    vectors = unit_vectors(cell, cells, weight, cluster)
    return np.asarray((vectors.T @ vectors).toarray())


def mask(cells: tuple[int, ...]) -> np.ndarray:
    return np.bincount(cells, minlength=len(CELLS)).astype(float)


def off_the_edge(estimate: np.ndarray, size: np.ndarray) -> np.ndarray:
    """A proportion of exactly 0 or 1 has no variance on paper; move it half a row inwards."""
    return np.where(estimate * (1 - estimate) == 0, (estimate * size + 0.5) / (size + 1), estimate)


@dataclass(frozen=True)
class Evidence:
    outcomes: Outcomes

    @property
    def _plain(self) -> bool:
        return self.outcomes.weight is None and self.outcomes.cluster is None

    def _products(self, cluster: np.ndarray | None) -> np.ndarray:
        counts = self.outcomes.counts
        products = cross_products(self.outcomes.cell, counts.size, self.outcomes.weight, cluster)
        return products.reshape(counts.shape * 2)

    @cached_property
    def _by_unit(self) -> np.ndarray:
        return self._products(self.outcomes.cluster)

    @cached_property
    def _row_squares(self) -> np.ndarray:
        return np.einsum("gcgc->gc", self._products(None)).copy()

    def _within(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """For each group, the sum over units of the product of two combinations of its cells."""
        one, other, _ = np.broadcast_arrays(one, other, self.outcomes.counts)
        return np.einsum("gc,gcgd,gd->g", one, self._by_unit, other)

    def _influence(self, share: Share) -> np.ndarray:
        """What one unit of weight in each cell does to each group's share."""
        counts = self.outcomes.counts
        residual = mask(share.hits) - share(counts)[:, None] * mask(share.among)
        return np.nan_to_num(divide(residual, total(counts, share.among)[:, None]))

    def size(self, share: Share) -> np.ndarray:
        """The number of independent, equal rows that would measure each group's share as well."""
        counts = self.outcomes.counts
        weight = total(counts, share.among).astype(float)
        if self._plain:
            return weight
        estimate, influence = share(counts), self._influence(share)
        among, hits = mask(share.among), mask(share.hits)
        # Each of these is a reciprocal size.
        independent = divide(total(self._row_squares, share.among), weight**2)
        alike = divide(self._within(among, among), weight**2)
        seen = divide(self._within(influence, influence), estimate * (1 - estimate))
        witnesses = np.minimum(
            *(
                np.nan_to_num(divide((counts @ side) ** 2, self._within(side, side)))
                for side in (hits, among - hits)
            )
        )
        trust = witnesses / (witnesses + PRIOR_CLUSTERS)
        seen = np.fmax(seen, independent)
        return np.nan_to_num(1 / np.maximum(seen, trust * seen + (1 - trust) * alike))

    def limits(self, rate: Rate, alpha: float, trim: float = 0.0) -> Interval:
        """Each group's rate, with limits that err with probability `alpha`."""
        counts = self.outcomes.counts
        first, *others = rate.shares
        summed = intervals.proportion(first(counts), self.size(first), alpha, trim)
        influence = None if self.outcomes.cluster is None else self._influence(first)
        for share in others:
            correlation: np.ndarray | float = 0.0
            if influence is not None:
                step = self._influence(share)
                scale = np.sqrt(
                    np.abs(self._within(influence, influence) * self._within(step, step))
                )
                correlation = np.nan_to_num(divide(self._within(influence, step), scale)).clip(0, 1)
                influence = influence + step
            part = intervals.proportion(share(counts), self.size(share), alpha, trim)
            summed = intervals.added(summed, part, correlation)
        return Interval(*(rate.transform(part.clip(0) / len(rate.shares)) for part in summed))

    def correlation(self, rate: Rate) -> np.ndarray | float:
        """Between groups that share clusters. Only what widens a gap's interval is trusted."""
        if self.outcomes.cluster is None:
            return 0.0
        influence = np.sum([self._influence(share) for share in rate.shares], axis=0)
        covariance = np.einsum("gc,gchd,hd->gh", influence, self._by_unit, influence)
        deviation = np.sqrt(np.abs(np.diag(covariance)))
        return np.nan_to_num(divide(covariance, np.outer(deviation, deviation))).clip(-1, 0)

    def as_proportion(self, rate: Rate) -> tuple[np.ndarray, np.ndarray]:
        """Each group's rate, off the edge, and the size of a proportion with the same variance."""
        sizes = np.array([self.size(share) for share in rate.shares])
        shares = off_the_edge(
            np.array([share(self.outcomes.counts) for share in rate.shares]), sizes
        )
        mean, step = shares.mean(axis=0), 1e-6
        slope = (rate.transform(mean + step) - rate.transform(mean - step)) / (2 * step)
        variance = divide(shares * (1 - shares), sizes).sum(axis=0) * (slope / len(sizes)) ** 2
        value = rate.transform(mean)
        return value, divide(value * (1 - value), variance)
