"""Pool two groups' gap over strata with Mantel and Haenszel's weights, and find its error.

In a large stratum each row is an independent unit. A small one cannot show its rows' variance, and
is one unit itself. That holds however many tiny strata there are, and whether or not they differ.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairboot.core.metrics import divide
from fairboot.core.sample import Sample
from fairboot.stats.estimators.adjusted_pair import AdjustedPair

LARGE = 5  # independent units on each side


def _sums(keys: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, and the sum for each."""
    distinct, place = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(place, amounts)


@dataclass(frozen=True)
class Stratified(AdjustedPair):
    """Rows of the strata that hold both sides. `cell` is 2 × stratum + side; the reference is 0."""

    sample: Sample
    cell: np.ndarray
    side: np.ndarray
    values: np.ndarray
    kept: np.ndarray  # each stratum's own code

    @classmethod
    def of(cls, sample: Sample, side: np.ndarray, values: np.ndarray) -> "Stratified":
        assert sample.stratum is not None
        stratum, size = sample.stratum.codes + 1, len(sample.stratum.groups) + 1
        matched = np.bincount(stratum * 2 + side, minlength=2 * size).reshape(-1, 2).min(axis=1) > 0
        matched[0] = False
        rows = np.flatnonzero(matched[stratum])
        cell = (matched.cumsum() - 1)[stratum[rows]] * 2 + side[rows]
        return cls(sample.take(rows), cell, cell % 2, values[rows], np.flatnonzero(matched) - 1)

    def by_cell(self, amounts: np.ndarray) -> np.ndarray:
        """Strata × sides."""
        return np.bincount(self.cell, amounts, 2 * len(self.kept)).reshape(-1, 2)

    @cached_property
    def totals(self) -> np.ndarray:
        return self.by_cell(self.sample.total)

    @cached_property
    def squares(self) -> np.ndarray:
        return self.by_cell(self.sample.square)

    @cached_property
    def means(self) -> np.ndarray:
        return self.by_cell(self.sample.total * self.values) / self.totals

    @cached_property
    def _raw_weights(self) -> np.ndarray:
        return self.totals.prod(axis=1) / self.totals.sum(axis=1)

    @cached_property
    def weights(self) -> np.ndarray:
        return self._raw_weights / self._raw_weights.sum()

    @cached_property
    def pooled(self) -> np.ndarray:
        return self.weights @ self.means

    @property
    def matched(self) -> np.ndarray:
        return self.by_cell(self.sample.count).sum(axis=0)

    @cached_property
    def _pull(self) -> np.ndarray:
        """By cell, how far a row of weight 1 moves its side's pooled mean."""
        return self.weights[:, None] / self.totals

    @cached_property
    def sizes(self) -> np.ndarray:
        return 1 / (self._pull**2 * self.squares).sum(axis=0)

    @cached_property
    def units(self) -> np.ndarray:
        """By cell, the effective number of people or clusters."""
        if self.sample.cluster is None:
            return self.totals**2 / self.squares
        cells = self.totals.size
        pieces, totals = _sums(self.sample.cluster * np.int64(cells) + self.cell, self.sample.total)
        return self.totals**2 / np.bincount(pieces % cells, totals**2).reshape(-1, 2)

    @cached_property
    def _is_large(self) -> np.ndarray:
        return self.units.min(axis=1) >= LARGE - 1e-9

    @cached_property
    def clusters(self) -> np.ndarray:
        if self.sample.cluster is None:
            return self.sizes
        pull = self._pull.ravel()[self.cell] * self.sample.total
        pieces, shares = _sums(self.sample.cluster * 2 + self.cell % 2, pull)
        return 1 / np.bincount(pieces % 2, shares**2)

    @cached_property
    def freedom(self) -> float:
        """Satterthwaite's, for units whose variances are as the design alone suggests."""
        variance, large = self._pull**2 * self.squares, self._is_large
        squared = (variance[large] ** 2 / (self.units[large] - 1)).sum()
        squared += (variance[~large].sum(axis=1) ** 2).sum()
        freedom = variance.sum() ** 2 / squared - (~large).any()
        return float(
            freedom if self.sample.cluster is None else min(freedom, self.clusters.min() - 1)
        )

    @cached_property
    def variances(self) -> np.ndarray:
        """Of each cell's mean; with clusters, at most."""
        residual = self.values - self.means.ravel()[self.cell]
        return divide(self.by_cell(self.sample.total * residual**2) / self.totals, self.units - 1)

    def _without_noise(self, excess: np.ndarray, times: float) -> np.ndarray:
        """The strata's departures from the pooled gap, shrunk by the part that chance explains."""
        weights, large = self.weights[self._is_large], self._is_large
        noise = divide(
            weights @ (self.variances[large] @ [times**2, 1]), weights @ excess[large] ** 2
        )
        return excess * np.sqrt(np.nan_to_num(1 - noise).clip(0))

    def moments(self, times: float, gap: float) -> tuple[float, float]:
        sample, totals, means, large = self.sample, self.totals, self.means, self._is_large[:, None]
        excess = means[:, 1] - times * means[:, 0] - gap
        base = ((totals * means).sum(axis=1) - totals[:, 1] * gap) / (totals @ [1, abs(times)])
        centre = np.where(large, means, np.column_stack([base, times * base + gap]))
        slope = self._pull * [-times, 1]
        slope *= np.where(large, np.sqrt(self.units / (self.units - 1).clip(1)), 1)
        # A row also changes its stratum's weight, which matters where the strata differ.
        shift = (totals[:, ::-1] / totals.sum(axis=1, keepdims=True)) ** 2 / self._raw_weights.sum()
        offset = large * shift * self._without_noise(excess, times)[:, None] - slope * centre
        influence = slope.ravel()[self.cell] * self.values + offset.ravel()[self.cell]
        in_large = self._is_large[self.cell // 2]
        of_strata = (self.weights * excess / np.sqrt((1 - self.weights).clip(0.05)))[
            ~self._is_large
        ]
        own = influence * in_large
        variance = sample.square @ own**2 + of_strata @ of_strata
        third = sample.cube @ (own * own**2) + (of_strata**3).sum()
        if sample.cluster is not None:  # a row's cluster and its small stratum may cross
            errors, strata = sample.total * influence, np.int64(len(self.kept))
            of_clusters = _sums(sample.cluster, errors)[1]
            of_both = _sums(
                (sample.cluster * strata + self.cell // 2)[~in_large], errors[~in_large]
            )[1]
            lost = 1 if self._is_large.any() else 1 + 1 / max(self.clusters.min() - 1, 1)
            crossed = lost * of_clusters @ of_clusters + of_strata @ of_strata - of_both @ of_both
            if crossed > variance:
                variance, third = (
                    crossed,
                    (of_clusters**3).sum() + (of_strata**3).sum() - (of_both**3).sum(),
                )
        return float(variance), float(third)

    def complement(self) -> "Stratified":
        return replace(self, values=1 - self.values)
