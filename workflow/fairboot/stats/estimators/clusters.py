"""Design effects: by what factor clusters raise the variance of a rate, or of a contrast."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairboot.core.metrics import Share, divide, total
from fairboot.core.summary import Summary
from fairboot.stats.estimators.intervals import PSEUDO_ROWS
from fairboot.stats.estimators.normal import allowance

# A design effect lies between 1 and that of clusters whose rows are all the same. Its estimate is
# pulled towards the latter, on a log scale, as if this many more clusters had been seen to be so.
PRIOR_CLUSTERS = 2.0
FEWEST_WITH_OUTCOME = 3  # clusters with the rarer outcome, below which other groups are consulted
RARE_SHARE, PLAUSIBLE = 0.1, 0.01  # of large clusters that a group may have missed by chance
FEWEST_MATCHED = 15  # clusters that hold both groups, which it takes to trust what they cancel


def allow_for_few(
    estimate: np.ndarray, ceiling: np.ndarray, freedom: np.ndarray, alpha: float
) -> np.ndarray:
    """Raise a design effect for being estimated from few clusters.

    Student's t does this, but knows nothing of the ceiling, so it overshoots when near that.
    """
    estimate = np.clip(estimate, 1, ceiling)
    pull = (ceiling / estimate) ** (PRIOR_CLUSTERS / (freedom + PRIOR_CLUSTERS))
    return estimate * np.minimum(allowance(alpha, freedom), pull)


@dataclass(frozen=True)
class Clusters:
    """The sums of every group in every cluster that holds it. Each such pair is a piece."""

    cluster: np.ndarray
    group: np.ndarray
    sums: np.ndarray  # pieces × cells
    rows: np.ndarray  # pieces × cells
    groups: int

    @classmethod
    def of(cls, summary: Summary) -> "Clusters":
        (groups, width), units = summary.totals.shape, summary.units
        group, position = np.divmod(units.cell, width)
        pieces, piece = np.unique(units.kind * groups + group, return_inverse=True)
        sums, rows = (
            np.bincount(piece * width + position, amount, len(pieces) * width).reshape(-1, width)
            for amount in (units.amount, units.rows)
        )
        return cls(pieces // groups, pieces % groups, sums, rows, groups)

    @cached_property
    def counts(self) -> np.ndarray:
        """How many clusters hold each group."""
        return np.bincount(self.group, minlength=self.groups)

    @cached_property
    def are_shared(self) -> bool:
        """Whether any cluster holds two groups."""
        return bool((np.diff(self.cluster) == 0).any())

    def by_group(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.group, values, self.groups)

    def effective_count(self, sizes: np.ndarray) -> np.ndarray:
        """Kish's effective number of clusters in each group."""
        return np.nan_to_num(divide(self.by_group(sizes) ** 2, self.by_group(sizes**2)))

    def cross_products(self, values: np.ndarray) -> np.ndarray:
        """The sum over clusters of the products of their pieces' values.

        With one value a piece it is groups × groups. With several, each has a block of that size.
        """
        from scipy.sparse import csr_array

        values = np.atleast_2d(values)
        column = self.group + self.groups * np.arange(len(values))[:, None]
        matrix = csr_array(
            (values.ravel(), (np.tile(self.cluster, len(values)), column.ravel())),
            (self.cluster.max(initial=0) + 1, self.groups * len(values)),
        )
        return np.asarray((matrix.T @ matrix).toarray())

    @cached_property
    def unseen_share(self) -> np.ndarray:
        """The share of each group's population that may lie in clusters larger than any of its own.

        Heavy users are rare, so a group's sample may hold none. The other groups show their size.
        """
        sizes = np.bincount(self.cluster, self.rows.sum(axis=1))
        largest = np.zeros(self.groups)
        np.maximum.at(largest, self.group, sizes[self.cluster])
        descending = np.sort(sizes)[::-1]
        larger = np.searchsorted(-descending, -largest)
        excess = np.r_[0, descending.cumsum()][larger] - larger * largest
        rest = sizes.sum() - self.by_group(sizes[self.cluster])
        by_chance = (1 - self.counts / len(sizes)) ** larger > PLAUSIBLE
        rare = larger <= RARE_SHARE * (len(sizes) - self.counts)
        return np.where(by_chance & rare, np.nan_to_num(divide(excess, rest)), 0)


@dataclass(frozen=True)
class ClusterEffect:
    """What the clusters show of the variance of one rate in each group.

    Attributes
    ----------
    independent, people
        By group, the variance if the rows were independent, and their effective number.
    residual, left_out, extreme
        By piece: its part in the error of the rate; the jackknife's version of that; and the part
        that it would have if all its rows were the same.
    freedom, lacks_outcome
        By group: the degrees of freedom, and whether it is the rarer outcome that keeps them low.
    """

    clusters: Clusters
    independent: np.ndarray
    people: np.ndarray
    residual: np.ndarray
    left_out: np.ndarray
    extreme: np.ndarray
    freedom: np.ndarray
    lacks_outcome: np.ndarray
    _by_alpha: dict[float, np.ndarray] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        clusters: Clusters,
        summary: Summary,
        shares: Sequence[Share],
        values: np.ndarray,
        sizes: np.ndarray,
    ) -> "ClusterEffect":
        """For the sum of `shares`. Their values and effective sizes are shares × groups."""
        variances = divide(values * (1 - values), sizes)
        group, parts = clusters.group, np.zeros((5, len(clusters.group)))
        for share, variance in zip(shares, variances, strict=True):
            hits, size = total(clusters.sums, share.hits), total(clusters.sums, share.among)
            value, whole = share(summary.totals)[group], total(summary.totals, share.among)[group]
            error, count = hits - value * size, clusters.by_group(size > 0)[group]
            rest = np.where(count > 1, whole - size, 0)
            per_row = np.sqrt(divide(variance, total(summary.squares, share.among)))[group]
            # Only a cluster's rows after its first show how alike they are.
            rows, row_hits = total(clusters.rows, share.among), total(clusters.rows, share.hits)
            further = divide(rows - 1, rows)
            parts += np.nan_to_num(
                [
                    divide(error, whole),
                    divide(error, rest) * np.sqrt(divide(count - 1, count)),
                    size * per_row,
                    further * np.where(value <= 0.5, row_hits, rows - row_hits),
                    further * divide(size, whole),
                ]
            )
        residual, left_out, extreme, rarer, further_rows = parts
        informative, with_outcome = map(clusters.effective_count, (further_rows, rarer))
        freedom = np.minimum(informative - 1, with_outcome - 0.5).clip(0)
        lacking = (with_outcome < FEWEST_WITH_OUTCOME) & (informative >= FEWEST_WITH_OUTCOME)
        independent = variances.sum(axis=0)
        return cls(
            clusters, independent, sizes.min(axis=0), residual, left_out, extreme, freedom, lacking
        )

    def grown(self, factor: np.ndarray) -> "ClusterEffect":
        """The same effect, if it had been estimated from `factor` times the clusters."""
        grown = replace(self, freedom=(self.freedom + 1) * factor - 1)
        for name in ("_ratios", "_products", "_counts", "are_matched"):  # which no growth changes
            if name == "_ratios" or self.clusters.are_shared:
                vars(grown)[name] = getattr(self, name)
        return grown

    @cached_property
    def _ratios(self) -> list[np.ndarray]:
        """The linearised, the jackknife's and the largest design effect of each group."""
        parts = (self.residual, self.left_out, self.extreme)
        return [
            np.fmax(divide(self.clusters.by_group(part**2), self.independent), 1) for part in parts
        ]

    def of_groups(self, alpha: float) -> np.ndarray:
        """Each group's design effect, large enough for an interval that errs with chance α."""
        if alpha not in self._by_alpha:
            self._by_alpha[alpha] = self._of_groups(alpha)
        return self._by_alpha[alpha]

    def _of_groups(self, alpha: float) -> np.ndarray:
        linearised, jackknife, ceiling = self._ratios
        effect = allow_for_few(jackknife, ceiling, self.freedom, alpha)
        # A rate near 0 or 1 cannot show how alike a cluster's rows are, but other groups can.
        informed = ~self.lacks_outcome & (ceiling > 2)
        if informed.any():
            correlation = np.max((effect[informed] - 1) / (ceiling[informed] - 1))
            borrowed = np.maximum(1 + correlation * (ceiling - 1), jackknife)
            effect = np.where(self.lacks_outcome, np.minimum(effect, borrowed), effect)
        return np.maximum(effect, linearised)

    @cached_property
    def _products(self) -> list[np.ndarray]:
        return [self.clusters.cross_products(part) for part in (self.left_out, self.extreme)]

    def of_contrast(
        self, one: Any, other: Any, scale: np.ndarray, alpha: float, is_inner: bool = False
    ) -> np.ndarray:
        """The design effect of the groups at the indexes `one`, in their contrast with `other`.

        The contrast is of each group times its `scale`. The effect is below 1 in a matched design.
        `is_inner` asks for that of the limit which lies towards equality.
        """
        sharing = self._of_sharing(one, other, scale, alpha)
        effects = self.of_groups(alpha)
        of_one, of_other = (np.maximum(effects[side] * sharing, 1) for side in (one, other))
        if not self.are_matched.any():
            return of_one
        independent = self.independent * scale**2
        usual = of_one * independent[one] + of_other * independent[other]
        matched = self._matched_variance(one, other, scale, alpha, is_inner)
        return of_one * np.where(
            self.are_matched[one, other], np.fmin(divide(matched, usual), 1), 1
        )

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.clusters.effective_count(self.extreme)

    @cached_property
    def are_matched(self) -> np.ndarray:
        """Groups × groups: whether most of two groups' clusters hold both."""
        extreme = self._products[1]
        is_enough = (self._counts >= FEWEST_MATCHED) & ~self.lacks_outcome
        overlap = divide(extreme, np.sqrt(np.outer(np.diag(extreme), np.diag(extreme))))
        return (overlap > 0.5) & np.outer(is_enough, is_enough) & ~np.eye(len(overlap), dtype=bool)

    def _matched_variance(
        self, one: Any, other: Any, scale: np.ndarray, alpha: float, is_inner: bool
    ) -> np.ndarray:
        """The jackknife's, as in a paired t-test."""
        jackknife = self._products[0]
        apart = np.diag(jackknife) * scale**2
        shared = 2 * jackknife[one, other] * scale[one] * scale[other]
        seen = (apart[one] + apart[other] - shared).clip(0)
        # Rows that are alike may differ between the groups all at once.
        steps = divide(self._ratios[1] * scale, self.people) ** 2
        step = (steps[one] + steps[other]) / 2
        pseudo = PSEUDO_ROWS * step
        if is_inner:  # a smaller gap takes no more discordant pairs than were seen
            pseudo = (pseudo - seen / 2).clip(0)
        freedom = np.minimum(self._counts[one], self._counts[other]) - 1
        return seen * allowance(alpha, freedom) + pseudo

    def _of_sharing(self, one: Any, other: Any, scale: np.ndarray, alpha: float) -> np.ndarray:
        """The factor by which shared clusters change the variance of a contrast of two groups.

        It is below 1 where a cluster's luck falls on both alike, and cancels.
        """

        def both(variance: np.ndarray) -> np.ndarray:
            return (variance * scale**2)[one] + (variance * scale**2)[other]

        independent, own = both(self.independent), self.of_groups(alpha) * self.independent
        freedom = divide(both(own), both(own / np.maximum(self.freedom, 1e-9)))
        apart = [divide(both(np.diag(products)), independent) for products in self._products]
        jackknife, ceiling = (
            2 * divide(products[one, other] * scale[one] * scale[other], independent)
            for products in self._products
        )
        together = allow_for_few(
            apart[0] - jackknife, np.fmax(apart[1] + ceiling, 1), freedom, alpha
        )
        separate = allow_for_few(apart[0], np.fmax(apart[1], 1), freedom, alpha)
        return np.nan_to_num(together / separate, nan=1.0)
