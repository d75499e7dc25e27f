"""Gaps with controls: each group against the reference, pooled over the strata."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from fairboot.core.contrast import Against, Contrast, Family, Limits, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, SELECTION, Rate, divide
from fairboot.core.quantities import Quantity
from fairboot.core.records import NAN
from fairboot.core.sample import Sample
from fairboot.core.scopes import Adjusted
from fairboot.core.standard import Standard
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.estimators import stratum_tests
from fairboot.stats.estimators.critical import pair_alpha, reference_alpha
from fairboot.stats.estimators.estimated import Tolerance
from fairboot.stats.estimators.means import FEWEST_ALIKE, FEWEST_UNITS, MOST_SKEWNESS, skewed_limits
from fairboot.stats.estimators.normal import fieller, student
from fairboot.stats.estimators.stratified import Stratified

# Those that are one proportion, which is what Mantel and Haenszel pool.
POOLED_RATES = [name for name in RATES if name not in ("balanced_accuracy", "f1")]


class Pooled(NamedTuple):
    """Two groups' gap over their strata."""

    difference: Interval
    ratio: Interval
    p_value: float = NAN
    heterogeneity_p: float = NAN
    declined: str | None = None


_UNMATCHED = Pooled(Interval(), Interval(), declined="no_match")
Pool = Callable[[Stratified, float], Pooled]  # with the error rate


def _pooled_rate(strata: Stratified, alpha: float) -> Pooled:
    sample = strata.sample
    is_few = sample.cluster is not None and strata.clusters.min() < FEWEST_UNITS
    return Pooled(
        strata.rate_gap(alpha).item(),
        strata.rate_ratio(alpha).item(),
        stratum_tests.cochran_mantel_haenszel(strata) if sample.is_plain else strata.rate_p_value(),
        stratum_tests.breslow_day(strata),
        "few_matched" if is_few else None,
    )


def _doubt_of_mean(strata: Stratified, variance: float, shape: float) -> str | None:
    units = strata.clusters.min()
    if min(strata.freedom + 1, units) < FEWEST_UNITS:
        return "few_matched"
    if variance <= (1e-12 * np.abs(strata.pooled).max()) ** 2 and units < FEWEST_ALIKE:
        return "no_variation"
    return "too_skewed" if abs(shape) > MOST_SKEWNESS * np.sqrt(units) else None


def _pooled_mean(strata: Stratified, alpha: float, shape: float) -> Pooled:
    variance, third = strata.moments(1, strata.gap)
    freedom = strata.freedom
    # As for one mean, the skewness that all the rows show stands in where these show less.
    borrowed = shape * np.diff(strata.clusters**-2.0)[0] / (1 / strata.clusters).sum() ** 1.5
    skewness = max(float(np.nan_to_num(divide(third, variance**1.5))), borrowed, key=abs)
    gap = skewed_limits(strata.gap, variance, skewness, freedom, alpha)
    # The three variances follow from those of two contrasts and of the group's mean alone.
    of_group = strata.moments(0, strata.pooled[1])[0]
    summed = strata.moments(-1, strata.pooled.sum())[0]
    variances = of_group, max((variance + summed) / 2 - of_group, 0), (summed - variance) / 4
    critical = student(alpha, freedom) + abs(skewness)
    return Pooled(
        Interval(*map(float, gap)),
        fieller(strata.pooled[1], strata.pooled[0], variances, critical).item(),
        float(2 * stdtr(max(freedom, 1), -divide(abs(strata.gap), np.sqrt(variance)))),
        stratum_tests.cochran_q(strata),
        _doubt_of_mean(strata, variance, shape),
    )


@dataclass(frozen=True)
class _Metric:
    """A metric as the mean of `values`, over the rows `among` which it is taken."""

    name: str
    values: np.ndarray
    among: np.ndarray | None
    pool: Pool
    tolerance: Tolerance


@dataclass(frozen=True)
class Adjustment:
    """One attribute's rows, with their strata. `alpha` is for one metric's gaps together."""

    sample: Sample
    standard: Standard
    favorable: bool | None
    alpha: float

    @cached_property
    def _rows_of(self) -> list[np.ndarray]:
        order = np.argsort(self.sample.group, kind="stable")
        return np.split(order, self.sample.by_group(np.ones(len(order))).cumsum().astype(int)[:-1])

    def _impact(self, gap: Contrast, strata: Stratified, alpha: float) -> Contrast:
        """The same two groups, as a ratio of favorable decisions."""
        people = strata.by_cell(strata.sample.count)[:, 1]
        shortfall = -float(people @ np.diff(strata.means)[:, 0])
        if self.favorable is False:
            refused = Stratified(strata.sample, strata.cell, 1 - strata.values, strata.kept)
            ratio = refused.rate_ratio(alpha).item()
            shortfall = -shortfall
            gap = replace(
                gap,
                group=gap.group._replace(value=1 - gap.group.value),
                other=gap.other._replace(value=1 - gap.other.value),
                difference=gap.difference.negated(),
                ratio=Interval(ratio.estimate) if gap.declined else ratio,
            )
        floor = self.standard.ratio_tolerance
        no_ratio = Reason("no_favorable", gap.other.name) if np.isnan(gap.ratio.estimate) else None
        return replace(
            gap,
            limits=Limits(ratio=(floor, 1 / floor)),
            declined=gap.declined or no_ratio,
            decisions="favorable",
            shortfall=shortfall,
        )

    def _contrasts(
        self, metric: _Metric, judging: Judging, group: int, other: int
    ) -> Iterator[Contrast]:
        rows = np.concatenate([self._rows_of[other], self._rows_of[group]])
        if metric.among is not None:
            rows = rows[metric.among[rows]]
        both = self.sample.take(rows)
        strata = Stratified.of(both, both.group == group, metric.values[rows])
        is_matched = len(strata.kept) > 0
        pooled = metric.pool(strata, judging.alpha) if is_matched else _UNMATCHED
        other_value, value = strata.pooled.tolist() if is_matched else (NAN, NAN)
        names = self.sample.attribute.groups
        used = int(strata.sample.count.sum())
        unmatched = int(both.count.sum()) - used
        gap = judging.contrast(
            Adjusted(used, unmatched, len(strata.kept), pooled.heterogeneity_p),
            (Side(names[group], value), Side(names[other], other_value)),
            pooled.difference,
            pooled.ratio,
            Reason(pooled.declined, names[group]) if pooled.declined else None,
        )
        yield gap if gap.declined else replace(gap, p_value=pooled.p_value)
        if is_matched and metric.name == SELECTION.name:
            yield self._impact(gap, strata, judging.alpha)

    def _of(self, metric: _Metric) -> list[Contrast]:
        """To the reference; and between any groups furthest below and above it."""
        attribute = self.sample.attribute
        groups = len(attribute.groups)
        family = Family(Against.REFERENCE, groups - 1)
        alpha = reference_alpha(self.alpha, groups)
        judging = Judging(metric.name, family, metric.tolerance, self.favorable, alpha)
        contrasts = [
            contrast
            for group in attribute.compared
            for contrast in self._contrasts(metric, judging, group, attribute.reference)
        ]
        gaps = {
            attribute.groups.index(gap.group.name): gap.difference.estimate
            for gap in contrasts
            if not gap.declined and not gap.decisions
        }
        if not gaps or not min(gaps.values()) < 0 < max(gaps.values()):
            return contrasts
        # The data chose these two, so they pay for all the pairs.
        family = Family(Against.EXTREME, groups * (groups - 1) // 2)
        judging = replace(judging, family=family, alpha=pair_alpha(self.alpha, groups))
        lowest = min(gaps, key=gaps.__getitem__)
        highest = max(gaps, key=gaps.__getitem__)
        return [*contrasts, *self._contrasts(metric, judging, lowest, highest)]

    def of_rate(self, rate: Rate, cell: np.ndarray) -> list[Contrast]:
        """`cell` is each row's confusion cell."""
        (share,) = rate.shares
        hits = np.isin(cell, share.hits) * 1.0
        tolerance = Tolerance(self.standard.tolerance)
        return self._of(
            _Metric(rate.name, hits, np.isin(cell, share.among), _pooled_rate, tolerance)
        )

    def of_mean(
        self, quantity: Quantity, values: np.ndarray, tolerance: Tolerance, shape: float
    ) -> list[Contrast]:
        """`shape` is the values' skewness."""
        pool = partial(_pooled_mean, shape=shape)
        return self._of(_Metric(quantity.name, values, None, pool, tolerance))


def beside_raw(adjusted: list[Contrast], raw: list[Contrast]) -> Iterator[Contrast]:
    """With each gap to the reference as it is without controls."""
    without = {(gap.metric, gap.group.name): gap for gap in raw if gap.against == Against.REFERENCE}
    for contrast in adjusted:
        if contrast.against == Against.REFERENCE and not contrast.decisions:
            assert isinstance(contrast.scope, Adjusted)
            gap = without[contrast.metric, contrast.group.name]
            is_opposite = gap.difference.estimate * contrast.difference.estimate < 0
            scope = replace(
                contrast.scope,
                raw_gap=gap.difference.estimate,
                raw_ratio=gap.ratio.estimate,
                reversed=is_opposite and (gap.real or contrast.real),
            )
            contrast = replace(contrast, scope=scope)
        yield contrast
