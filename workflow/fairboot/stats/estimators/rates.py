"""The sampling error of each group's rate, given the weights and the clusters."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.metrics import Rate, Share, divide, total
from fairboot.core.summary import Summary
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.clusters import ClusterEffect, Clusters
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.intervals import PAIR_TRIM, WeightedCount
from fairboot.stats.estimators.weights import cell_weights

EVERY_GROUP = np.s_[:]


def off_the_edge(estimate: np.ndarray, size: np.ndarray) -> np.ndarray:
    """A proportion of exactly 0 or 1 has no variance on paper; move it half a row inwards."""
    return np.where(estimate * (1 - estimate) == 0, (estimate * size + 0.5) / (size + 1), estimate)


@dataclass(frozen=True)
class Design:
    """How a summary's rows were sampled."""

    summary: Summary

    @cached_property
    def weights(self) -> np.ndarray:
        return cell_weights(self.summary)

    @cached_property
    def clusters(self) -> Clusters | None:
        return Clusters.of(self.summary) if self.summary.clustered else None

    def count(self, cells: tuple[int, ...]) -> WeightedCount:
        totals = self.summary.totals
        possible = [cell for cell in cells if self.summary.layout.possible[cell]]
        return WeightedCount(
            total(totals, cells),
            total(totals * self.weights, cells),
            self.weights[:, possible].max(axis=1),
        )


@dataclass(frozen=True)
class SampledRate:
    """One rate in every group, with limits for it alone or for a contrast of two groups."""

    design: Design
    rate: Rate

    @cached_property
    def values(self) -> np.ndarray:
        return self.rate(self.design.summary.totals)

    @cached_property
    def by_group(self) -> Estimated:
        """A group's doubt is the kind of row that the denominator needs, and it has none of."""
        summary = self.design.summary
        lacks: list[str | None] = [None] * len(summary.rows)
        for share in reversed(self.rate.shares):
            for group in np.flatnonzero(total(summary.rows, share.among) == 0):
                lacks[group] = share.of
        rows = self.rate.denominator(summary.rows)
        return Estimated(self.rate, summary.attribute, self, rows, lacks)

    @cached_property
    def _counts(self) -> list[tuple[WeightedCount, WeightedCount]]:
        return [
            (self.design.count(share.hits), self.design.count(share.misses))
            for share in self.rate.shares
        ]

    def _size(self, share: Share, hits: WeightedCount, misses: WeightedCount) -> np.ndarray:
        """The number of equal, independent rows that measure a share as well as these would."""
        whole = hits.total + misses.total
        if not self.design.summary.weighted:
            return whole.astype(float)
        value = share(self.design.summary.totals)
        return np.nan_to_num(whole / ((1 - value) * hits.typical + value * misses.typical))

    @cached_property
    def _shares(self) -> tuple[np.ndarray, np.ndarray]:
        """Shares × groups: each value, off the edge, and its size if the rows were independent."""
        shares, totals = self.rate.shares, self.design.summary.totals
        sizes = np.array([self._size(s, *c) for s, c in zip(shares, self._counts, strict=True)])
        return off_the_edge(np.array([share(totals) for share in shares]), sizes), sizes

    @cached_property
    def cluster_effect(self) -> ClusterEffect | None:
        if self.design.clusters is None:
            return None
        return ClusterEffect.of(
            self.design.clusters, self.design.summary, self.rate.shares, *self._shares
        )

    def design_effect(
        self,
        alpha: float,
        groups: Any = EVERY_GROUP,
        against: Any = None,
        relative: bool = False,
        growth: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        """The factor by which clusters raise the variance of `groups`.

        With `against`, it is for their gap to those groups, or their ratio if `relative`. With
        `growth`, it is what so many times the clusters would give.
        """
        if self.cluster_effect is None:
            return np.ones(len(self.values))[groups]
        effect, (values, sizes) = self.cluster_effect, self._shares
        effect = effect if np.all(growth == 1) else effect.grown(np.asarray(growth))
        found = effect.of_groups(alpha)[groups]
        if against is not None and effect.clusters.are_shared:
            scale = 1 / values.mean(axis=0) if relative else np.ones(len(self.values))
            found = effect.of_contrast(groups, against, scale, alpha)
        return found + (effect.clusters.unseen_share**2 * sizes.sum(axis=0))[groups]

    def _limits(self, groups: Any, effect: np.ndarray, alpha: float, trim: float) -> Interval:
        summed = None
        for hits, misses in self._counts:
            if self.design.summary.weighted:
                part = intervals.weighted_proportion(
                    hits.at(groups, effect), misses.at(groups, effect), alpha, trim
                )
            else:
                whole = (hits.total + misses.total)[groups]
                value = np.broadcast_to(divide(hits.total[groups], whole), effect.shape)
                part = intervals.proportion(value, whole / effect, alpha, trim)
            summed = part if summed is None else intervals.added(summed, part)
        assert summed is not None
        return Interval(*(self.rate.transform(x.clip(0) / len(self._counts)) for x in summed))

    def limits(self, alpha: float) -> Interval:
        """Each group's rate, with limits that err with probability `alpha`."""
        return self._limits(EVERY_GROUP, self.design_effect(alpha), alpha, 0.0)

    @property
    def _shares_clusters(self) -> bool:
        return self.design.clusters is not None and self.design.clusters.are_shared

    @cached_property
    def _trimmed(self) -> dict[float, Interval]:
        """By error rate."""
        return {}

    def _sides(self, one: Any, other: Any, alpha: float, relative: bool) -> list[Interval]:
        """Each side's limits, for the gap of the two or, if `relative`, for their ratio."""
        if self._shares_clusters:
            return [
                self._limits(a, self.design_effect(alpha, a, b, relative), alpha, PAIR_TRIM)
                for a, b in ((one, other), (other, one))
            ]
        if alpha not in self._trimmed:  # a group's limits are the same in all its contrasts
            self._trimmed[alpha] = self._limits(
                EVERY_GROUP, self.design_effect(alpha), alpha, PAIR_TRIM
            )
        return [self._trimmed[alpha].at(one), self._trimmed[alpha].at(other)]

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]:
        """The gaps and the ratios of the groups at two arrays of indexes, which broadcast."""
        gaps = intervals.difference(*self._sides(one, other, alpha, relative=False))
        ratios = intervals.ratio(*self._sides(one, other, alpha, relative=True))
        return Interval(*(end.clip(-1, 1) for end in gaps)), ratios

    @cached_property
    def _complement(self) -> "SampledRate":
        (share,) = self.rate.shares
        return SampledRate(
            self.design, replace(self.rate, shares=(replace(share, hits=share.misses),))
        )

    def complement_ratios(self, one: Any, other: Any, alpha: float) -> Interval:
        """The ratios of 1 − the rate."""
        if self._shares_clusters:
            return intervals.ratio(*self._complement._sides(one, other, alpha, relative=True))
        return intervals.ratio(*map(Interval.complement, self._sides(one, other, alpha, True)))

    @cached_property
    def as_proportion(self) -> tuple[np.ndarray, np.ndarray]:
        """Each group's rate, off the edge, and the size of a proportion with the variance that it
        would have if the rows were independent."""
        (shares, sizes), transform = self._shares, self.rate.transform
        mean, step = shares.mean(axis=0), 1e-6
        slope = (transform(mean + step) - transform(mean - step)) / (2 * step)
        variance = divide(shares * (1 - shares), sizes).sum(axis=0) * (slope / len(sizes)) ** 2
        value = transform(mean)
        return value, divide(value * (1 - value), variance)

    def effective_size(self, alpha: float) -> np.ndarray:
        """The number of equal, independent rows whose proportion would vary as each rate does."""
        return self.as_proportion[1] / self.design_effect(alpha)
