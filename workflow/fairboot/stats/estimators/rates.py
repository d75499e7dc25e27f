"""The sampling error of each group's rate, given the weights and the clusters."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.metrics import Rate, Share, divide, total
from fairboot.core.summary import Summary
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.clusters import ClusterEffect, Clusters
from fairboot.stats.estimators.crossed import Crossing
from fairboot.stats.estimators.estimated import Estimated, OfRate
from fairboot.stats.estimators.intervals import PAIR_TRIM, WeightedCount
from fairboot.stats.estimators.weights import cell_weights

EVERY_GROUP = np.s_[:]
NODES = 48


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

    @cached_property
    def effects(self) -> dict[tuple[Share, ...], ClusterEffect]:
        """Those that have been worked out."""
        return {}

    def count(self, cells: tuple[int, ...]) -> WeightedCount:
        totals = self.summary.totals
        possible = [cell for cell in cells if self.summary.layout.possible[cell]]
        return WeightedCount(
            total(totals, cells),
            total(totals * self.weights, cells),
            self.weights[:, possible].max(axis=1),
        )


@dataclass(frozen=True)
class SampledRate(OfRate):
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
        design, shares = self.design, self.rate.shares
        if design.clusters is None:
            return None
        if len(shares) == 1 and shares[0].misses < shares[0].hits:
            return self._complement.cluster_effect  # which is the same
        if shares not in design.effects:
            design.effects[shares] = ClusterEffect.of(
                design.clusters, design.summary, shares, *self._shares
            )
        return design.effects[shares]

    @cached_property
    def _crossing(self) -> Crossing | None:
        summary = self.design.summary
        units = summary.units
        if units.crossed is None:
            return None
        group, cell = np.divmod(units.cell.astype(int), summary.layout.size)
        errors, sizes = np.zeros((2, len(group)))
        for share in self.rate.shares:
            whole = total(summary.totals, share.among)[group]
            size = np.nan_to_num(divide(units.amount * np.isin(cell, share.among), whole))
            errors += size * np.nan_to_num(np.isin(cell, share.hits) - share(summary.totals)[group])
            sizes += size
        return Crossing.of((units.kind, units.crossed), group, len(summary.rows), errors, sizes)

    def _crossed_effect(self, alpha: float, groups: Any, against: Any, scale: np.ndarray) -> Any:
        """What a second kind of cluster adds. At most, each of them counts as one row."""
        if self._crossing is None or self.cluster_effect is None:
            return 0.0
        independent = self.cluster_effect.independent * scale**2
        if against is None:
            added = divide(self._crossing.of_groups(alpha), independent)[groups]
        else:
            of_pair = self._crossing.of_contrast(groups, against, scale, alpha)
            added = divide(of_pair, independent[groups] + independent[against])
        most = divide(self.cluster_effect.people, self._crossing.counts)[groups]
        return np.nan_to_num(np.fmin(added, most))

    def design_effect(
        self,
        alpha: float,
        groups: Any = EVERY_GROUP,
        against: Any = None,
        relative: bool = False,
        growth: np.ndarray | float = 1.0,
        is_inner: bool = False,
    ) -> np.ndarray:
        """The factor by which clusters raise the variance of `groups`.

        With `against`, it is for their gap to those groups, or their ratio if `relative`. With
        `growth`, it is what so many times the clusters would give. `is_inner` is for the limit that
        lies towards equality.
        """
        if self.cluster_effect is None:
            return np.ones(len(self.values))[groups]
        effect, (values, sizes) = self.cluster_effect, self._shares
        effect = effect if np.all(growth == 1) else effect.grown(np.asarray(growth))
        found = effect.of_groups(alpha)[groups]
        scale = 1 / values.mean(axis=0) if relative else np.ones(len(self.values))
        if against is not None and effect.clusters.are_shared:
            found = effect.of_contrast(groups, against, scale, alpha, is_inner)
        found = found + self._crossed_effect(alpha, groups, against, scale)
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
        clusters = self.design.clusters
        return clusters is not None and (clusters.are_shared or self._crossing is not None)

    @cached_property
    def _trimmed(self) -> dict[float, Interval]:
        """By error rate."""
        return {}

    def _in_pairs(self, groups: Any, effect: np.ndarray, alpha: float) -> Interval:
        """With a design effect for each pair. Among many, each group's limits are interpolated."""
        count = len(self.values)
        if effect.size <= NODES * count or not np.isfinite(effect).all():
            return self._limits(groups, effect, alpha, PAIR_TRIM)
        roots = np.sqrt(effect)  # in which a limit is nearly linear
        nodes = np.geomspace(roots.min(), 1.001 * roots.max(), NODES)
        at_nodes = np.broadcast_to(nodes**2, (count, NODES))
        _, *ends = self._limits(np.arange(count)[:, None], at_nodes, alpha, PAIR_TRIM)
        node = np.searchsorted(nodes, roots, "right") - 1
        part = (roots - nodes[node]) / np.diff(nodes)[node]
        place = groups * NODES + node
        low, high = (end.take(place) * (1 - part) + end.take(place + 1) * part for end in ends)
        estimate = np.broadcast_to(self.values[groups], effect.shape)
        return Interval(estimate, np.minimum(low, estimate), np.maximum(high, estimate))

    def _sides(
        self, one: Any, other: Any, alpha: float, relative: bool, is_inner: bool = False
    ) -> list[Interval]:
        """Each side's limits, for the gap of the two or, if `relative`, for their ratio."""
        if self._shares_clusters:
            effect = partial(self.design_effect, alpha, relative=relative, is_inner=is_inner)
            first = self._in_pairs(one, effect(one, other), alpha)
            if np.ndim(one) == 2 and np.array_equal(one.T, other):  # each against each
                return [first, Interval(*(end.T for end in first))]
            return [first, self._in_pairs(other, effect(other, one), alpha)]
        if alpha not in self._trimmed:  # a group's limits are the same in all its contrasts
            self._trimmed[alpha] = self._limits(
                EVERY_GROUP, self.design_effect(alpha), alpha, PAIR_TRIM
            )
        return [self._trimmed[alpha].at(one), self._trimmed[alpha].at(other)]

    def _contrast(self, one: Any, other: Any, alpha: float, relative: bool) -> Interval:
        combined = intervals.ratio if relative else intervals.difference
        outer = combined(*self._sides(one, other, alpha, relative))
        effect = self.cluster_effect
        if effect is None or not self._shares_clusters or not effect.are_matched.any():
            return outer
        inner = combined(*self._sides(one, other, alpha, relative, is_inner=True))
        gap = self.values[one] - self.values[other]
        low = np.where(gap > 0, inner.low, outer.low)
        return Interval(outer.estimate, low, np.where(gap < 0, inner.high, outer.high))

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]:
        """The gaps and the ratios of the groups at two arrays of indexes, which broadcast."""
        gaps = self._contrast(one, other, alpha, relative=False)
        ratios = self._contrast(one, other, alpha, relative=True)
        return Interval(*(end.clip(-1, 1) for end in gaps)), ratios

    @cached_property
    def _complement(self) -> "SampledRate":
        (share,) = self.rate.shares
        return SampledRate(
            self.design, replace(self.rate, shares=(replace(share, hits=share.misses),))
        )

    def complement_ratios(self, one: Any, other: Any, alpha: float) -> Interval:
        if self._shares_clusters:
            return self._complement._contrast(one, other, alpha, relative=True)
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
