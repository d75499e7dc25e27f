"""Gaps with controls: each group against the reference, among people who are alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from fairboot.core.contrast import Against, Contrast, Family, Reason, Side
from fairboot.core.controls import Strata
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, SELECTION, divide
from fairboot.core.records import NAN
from fairboot.core.sample import Outputs, Sample
from fairboot.core.scopes import Adjusted
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN, Gaps, Limits
from fairboot.stats.contrasts.judging import Judging, usual_band
from fairboot.stats.estimators import stratum_tests
from fairboot.stats.estimators.adjusted_pair import AdjustedPair
from fairboot.stats.estimators.calibration import relative_of
from fairboot.stats.estimators.critical import pair_alpha, reference_alpha
from fairboot.stats.estimators.estimated import too_small
from fairboot.stats.estimators.means import (
    FEWEST_ALIKE,
    FEWEST_UNITS,
    MOST_SKEWNESS,
    Means,
    skewed_limits,
)
from fairboot.stats.estimators.modelled import Modelled
from fairboot.stats.estimators.normal import fieller, student
from fairboot.stats.estimators.stratified import Stratified

# Those that are one proportion, which is what Mantel and Haenszel pool.
POOLED_RATES = [name for name in RATES if name not in ("balanced_accuracy", "f1")]
LEAST_OVERLAP = 0.1  # of the information, below which a model would be guessing
MOST_UNMATCHED = 0.25  # of the smaller group, beyond which the others cannot clear it


class Pooled(NamedTuple):
    """Two groups' gap over their strata."""

    difference: Interval
    ratio: Interval
    p_value: float = NAN
    heterogeneity_p: float = NAN
    declined: str | None = None


_UNMATCHED = Pooled(Interval(), Interval(), declined="no_match")
Pool = Callable[[AdjustedPair, float], Pooled]  # with the error rate


def _pooled_rate(strata: AdjustedPair, alpha: float) -> Pooled:
    sample = strata.sample
    is_few = strata.clusters.min() < FEWEST_UNITS
    p_value = strata.rate_p_value()
    heterogeneity_p = NAN
    if isinstance(strata, Stratified):
        is_few = is_few and sample.cluster is not None
        p_value = stratum_tests.cochran_mantel_haenszel(strata) if sample.is_plain else p_value
        heterogeneity_p = stratum_tests.breslow_day(strata)
    return Pooled(
        strata.rate_gap(alpha).item(),
        strata.rate_ratio(alpha).item(),
        p_value,
        heterogeneity_p,
        "few_matched" if is_few else None,
    )


def _doubt_of_mean(strata: AdjustedPair, variance: float, shape: float) -> str | None:
    units = strata.clusters.min()
    if min(strata.freedom + 1, units) < FEWEST_UNITS:
        return "few_matched"
    if variance <= (1e-12 * np.abs(strata.pooled).max()) ** 2 and units < FEWEST_ALIKE:
        return "no_variation"
    return "too_skewed" if abs(shape) > MOST_SKEWNESS * np.sqrt(units) else None


def _pooled_mean(strata: AdjustedPair, alpha: float, shape: float) -> Pooled:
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
        stratum_tests.cochran_q(strata) if isinstance(strata, Stratified) else NAN,
        _doubt_of_mean(strata, variance, shape),
    )


def _excess(pair: AdjustedPair) -> float:
    """The group's positive decisions, beyond those that the reference's rates would give it."""
    if isinstance(pair, Stratified):
        return float(pair.by_cell(pair.sample.count)[:, 1] @ np.diff(pair.means)[:, 0])
    return float(pair.matched[1] * pair.gap)


def _robustness(pair: AdjustedPair) -> float:
    """Cinelli and Hazlett's robustness value, to two digits: a share of the rows' variance."""
    assert isinstance(pair, Stratified | Modelled)
    if pair.sample.cluster is not None:
        pair = replace(pair, sample=replace(pair.sample, cluster=None))
    explained = divide(pair.gap**2, pair.moments(1, pair.gap)[0] * pair.clusters.sum())
    value = 2 / (1 + np.sqrt(1 + divide(4, explained)))
    return float(f"{value:.2g}")


@dataclass(frozen=True)
class _Metric:
    """A metric as the mean of `values`, over the rows `among` which it is taken.

    Its ratio is that of the `relative` values, if it has any.
    """

    judging: Judging
    values: np.ndarray
    among: np.ndarray | None
    pool: Pool
    relative: np.ndarray | None = None
    pairs: dict[tuple, AdjustedPair | None] = field(default_factory=dict)  # those worked out


@dataclass(frozen=True)
class Adjustment:
    """One attribute's rows, with the strata that they are compared within, or the controls.

    `is_as_shown` says that those are the strata that the tables show.
    """

    sample: Sample
    is_as_shown: bool = True

    @cached_property
    def _rows_of(self) -> list[np.ndarray]:
        order = np.argsort(self.sample.group, kind="stable")
        return np.split(order, self.sample.by_group(np.ones(len(order))).cumsum().astype(int)[:-1])

    def _rows(self, metric: _Metric, pair: tuple[int, int]) -> np.ndarray:
        rows = np.concatenate([self._rows_of[pair[1]], self._rows_of[pair[0]]])
        return rows if metric.among is None else rows[metric.among[rows]]

    def _compared(self, rows: np.ndarray, group: int, values: np.ndarray) -> AdjustedPair | None:
        """None if nobody can be."""
        stratum = self.sample.stratum
        if not isinstance(stratum, Strata):
            both = self.sample.take(rows)
            strata = Stratified.of(both, both.group == group, values[rows])
            return strata if len(strata.kept) else None
        rows = rows[stratum.codes[rows] >= 0]
        side = (self.sample.group[rows] == group).astype(np.intp)
        if side.all() or not side.any():
            return None
        modelled = Modelled.of(self.sample.take(rows), side, values[rows])
        return modelled if modelled.overlap > 1e-3 and modelled.sizes.all() else None

    def _pair(
        self, metric: _Metric, pair: tuple[int, int], is_relative: bool = False
    ) -> AdjustedPair | None:
        if (pair, is_relative) not in metric.pairs:
            values = metric.relative if is_relative else metric.values
            compared = None
            if values is not None:
                compared = self._compared(self._rows(metric, pair), pair[0], values)
            metric.pairs[pair, is_relative] = compared
        return metric.pairs[pair, is_relative]

    def _gaps(self, metric: _Metric, pair: tuple[int, int], alpha: float, pooled: Pooled) -> Gaps:
        judging = metric.judging
        standardized = judging.standardized(pooled.difference, *pair, alpha)
        gaps = Gaps(
            pooled.difference, pooled.ratio, standardized=Interval(*map(float, standardized))
        )
        if judging.standard.log:
            return gaps._replace(ratio=pooled.difference.exponentiated().item())
        has_complement = judging.limits.complement or judging.has_impact
        if judging.metric in RATES and has_complement and (compared := self._pair(metric, pair)):
            return gaps._replace(complement=compared.complement().rate_ratio(alpha).item())
        if relative := self._pair(metric, pair, is_relative=True):
            return gaps._replace(ratio=metric.pool(relative, alpha).ratio)
        return gaps

    def _sides(self, metric: _Metric, pair: tuple[int, int]) -> tuple[Side, Side]:
        """Where no table shows how many people were compared, each side has that number."""
        compared = self._pair(metric, pair)
        relative = self._pair(metric, pair, is_relative=True)
        is_small = self._is_small(metric)
        sides = []
        for side, group in zip((1, 0), pair, strict=True):
            told = Side(self.sample.attribute.groups[group], is_small=bool(is_small[group]))
            if compared:
                value = float(compared.pooled[side])
                told = told._replace(value=value if metric.among is None else min(max(value, 0), 1))
            if compared and not self.is_as_shown:
                told = told._replace(rows=max(int(compared.clusters[side]), 1))
            sides.append(told._replace(relative=float(relative.pooled[side])) if relative else told)
        return sides[0], sides[1]

    def _gap(
        self, metric: _Metric, family: Family, alpha: float, pair: tuple[int, int]
    ) -> Contrast:
        judging = metric.judging
        rows = self._rows(metric, pair)
        people = np.bincount(self.sample.group[rows] == pair[0], self.sample.count[rows], 2)
        compared = self._pair(metric, pair)
        pooled = metric.pool(compared, alpha) if compared else _UNMATCHED
        if isinstance(compared, Modelled) and compared.overlap < LEAST_OVERLAP:
            pooled = pooled._replace(declined="little_overlap")
        matched = compared.matched if compared else np.zeros(2)
        sides = self._sides(metric, pair)
        scope = Adjusted(
            int(matched.sum()),
            int(people.sum() - matched.sum()),
            len(compared.kept) if isinstance(compared, Stratified) else 0,
            pooled.heterogeneity_p,
            robustness=_robustness(compared) if compared and not pooled.declined else NAN,
        )
        gap = judging.contrast(
            scope,
            family,
            sides,
            self._gaps(metric, pair, alpha, pooled),
            judging.limits_of(*pair),
            Reason(pooled.declined, sides[0].name) if pooled.declined else None,
        )
        if gap.difference.low == gap.difference.high == 0:  # a test would be of rounding errors
            gap = replace(gap, scope=replace(scope, heterogeneity_p=NAN, robustness=NAN))
            pooled = pooled._replace(p_value=NAN)
        smaller = int(people[1] <= people[0])
        if gap.verdict == WITHIN and matched[smaller] < (1 - MOST_UNMATCHED) * people[smaller]:
            gap = replace(gap, declined=Reason("many_unmatched", sides[1 - smaller].name))
        if compared and judging.metric == SELECTION.name:
            excess = _excess(compared)
            gap = replace(gap, shortfall=excess if judging.favorable is False else -excess)
        return replace(gap, p_value=NAN if pooled.declined else pooled.p_value)

    def _is_small(self, metric: _Metric) -> np.ndarray:
        among = 1 if metric.among is None else metric.among
        return too_small(self.sample.by_group(self.sample.count * among))

    def _cleared(self, metric: _Metric, gaps: dict[tuple[int, int], Contrast]) -> list[Contrast]:
        """To show that all are within the limits, small groups aside, takes no adjustment."""
        counted = {
            pair: gap
            for pair, gap in gaps.items()
            if not (gap.group.is_small or gap.other.is_small or gap.declined)
        }
        verdicts = {gap.verdict for gap in counted.values()}
        if (
            EXCEEDS not in verdicts
            and INCONCLUSIVE in verdicts
            and all(
                self._gap(metric, gap.family, metric.judging.alone_alpha, pair).verdict == WITHIN
                for pair, gap in counted.items()
                if gap.verdict == INCONCLUSIVE
            )
        ):
            gaps = gaps | {
                pair: x.with_gaps(x.limits.cut(x.gaps).item()) for pair, x in counted.items()
            }
        return list(gaps.values())

    def _of(self, metric: _Metric) -> list[Contrast]:
        """To the reference; and between any groups furthest below and above it."""
        judging = metric.judging
        attribute = self.sample.attribute
        groups = len(attribute.groups)
        family = judging.family(Against.REFERENCE, groups - 1)
        alpha = reference_alpha(judging.alpha, groups)
        pairs = [(group, attribute.reference) for group in attribute.compared]
        gaps = {pair: self._gap(metric, family, alpha, pair) for pair in pairs}
        sizes = {
            group: gap.difference.estimate
            for (group, _), gap in gaps.items()
            if not gap.declined and (gap.real or not gap.group.is_small)
        }
        if sizes and min(sizes.values()) < 0 < max(sizes.values()):
            # The data chose these two, so they pay for all the pairs.
            family = judging.family(Against.EXTREME, groups * (groups - 1) // 2)
            pair = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
            gaps[pair] = self._gap(metric, family, pair_alpha(judging.alpha, groups), pair)
        return self._cleared(metric, gaps)

    def of_rate(self, judging: Judging, cell: np.ndarray) -> list[Contrast]:
        """`cell` is each row's confusion cell."""
        (share,) = RATES[judging.metric].shares
        hits = np.isin(cell, share.hits) * 1.0
        gaps = self._of(_Metric(judging, hits, np.isin(cell, share.among), _pooled_rate))
        if judging.metric != SELECTION.name:
            return gaps
        return gaps + [as_impact(gap, judging) for gap in gaps if gap.reason != "no_match"]

    def of_mean(self, judging: Judging, outputs: Outputs) -> list[Contrast]:
        values = outputs.by_row(judging.metric)
        shape = Means.of(self.sample, values, judging.metric != "mean").shape
        pool = partial(_pooled_mean, shape=shape)
        return self._of(_Metric(judging, values, None, pool, relative_of(judging.metric, outputs)))


def as_impact(gap: Contrast, judging: Judging) -> Contrast:
    """The same two groups, by the four-fifths rule alone."""
    if gap.favorable is False:
        gap = replace(
            gap,
            group=gap.group._replace(value=1 - gap.group.value),
            other=gap.other._replace(value=1 - gap.other.value),
            difference=gap.difference.negated(),
            ratio=gap.complement,
            complement=gap.ratio,
        )
    applies = judging.has_impact or not judging.standard.assistive
    band = usual_band(judging.standard) if applies else None
    return replace(
        gap,
        limits=Limits(ratio=band, complement=band if gap.favorable is None else None),
        decisions="favorable",
        is_judged=judging.has_impact,
    )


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
