"""A monitor's contrasts, for one model and attribute."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fairboot.core.contrast import NOT_NOW, Against, Contrast, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.records import NAN
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Period, Recent
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.core.verdicts import NO_INTERVAL, WITHIN, Gaps, Limits
from fairboot.errors import InputError
from fairboot.stats.contrasts.judging import SPARE, Judging
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.estimated import too_small
from fairboot.stats.estimators.normal import student
from fairboot.stats.watch.period_cells import PeriodCells, period_cells
from fairboot.stats.watch.sequential import FEWEST_VALUES, MOST_RECENT, Series, Watched

FOR_NEWCOMERS = 0.1  # of the error rate: for groups that first appear after the reference does


def _by_itself(series: Series, alpha: float) -> Interval:
    (others, own), (other_size, size) = series.mean.T, series.size.T
    if series.second is None:
        return intervals.gap(own, size, others, other_size, alpha)
    margin = student(alpha, series.size.min(axis=1) - 1) * np.sqrt(
        divide(series.second, series.size - 1).sum(axis=1)
    )
    return Interval(own - others, own - others - margin, own - others + margin)


def _shares(first: np.ndarray, reference: int) -> np.ndarray:
    """Each group's share of the error rate, given its first period, whoever comes later."""
    begun = np.maximum(first, first[reference])
    arrivals, wave = np.unique(begun, return_inverse=True)
    waves = np.arange(len(arrivals))
    of_wave = np.where(waves == 0, 1 - FOR_NEWCOMERS, FOR_NEWCOMERS / (waves * (waves + 1)).clip(1))
    return (of_wave / (np.bincount(wave) - (waves == 0)).clip(1))[wave]


def _judging_at_first(
    outputs: Outputs, period: Attribute, first: int, metric: str, standard: Standard
) -> Judging:
    """A value's limits are set by the first period, so that they stay."""
    if outputs.value is None:
        return Judging.of(metric, outputs, standard)
    rows = np.flatnonzero(period.codes == first)
    target = None if outputs.target is None else outputs.target[rows]
    at_first = Outputs(outputs.outcomes.take(rows), value=outputs.value[rows], target=target)
    judging = Judging.of(metric, at_first, standard)
    assert judging.deviations is not None
    is_enough = at_first.sample.count.sum() >= FEWEST_VALUES
    scale = (
        judging.deviations.of_all if standard.value_tolerance is None else judging.limits.tolerance
    )
    if not isinstance(standard.value_tolerance, int | float) and not (is_enough and scale > 0):
        raise InputError(
            f"The first period, {period.groups[first]}, has too few different values to"
            " set a tolerance by. Give one in the value's units (--tolerance, or"
            " `value_tolerance` in a config)."
        )
    return judging


def _limits(judging: Judging, sides: list[int]) -> Limits:
    """If the first period has too little of these two, all its groups set the tolerance."""
    limits = judging.limits_of(*sides)
    if judging.deviations is None or limits.deviations is None:
        return limits
    tolerance = limits.tolerance
    if judging.deviations.freedom[sides].sum() < FEWEST_VALUES - 2 or not tolerance > 0:
        tolerance = limits.deviations * judging.deviations.of_all
    return Limits(tolerance, ratio=limits.ratio)


@dataclass(frozen=True)
class _Metric:
    """One metric of one attribute. `relative` are the cells that its ratio is of, if others."""

    judging: Judging
    period: Attribute
    names: tuple[str, ...]
    cells: PeriodCells
    relative: PeriodCells | None

    def _watched(self, sides: list[int]) -> Watched:
        used = np.flatnonzero(self.cells.hold(sides))
        relative = self.relative.series(used, sides) if self.relative else None
        return Watched(self.cells.series(used, sides), _limits(self.judging, sides), relative)

    def _looks(self, sides: list[int], alpha: float) -> Iterator[Contrast]:
        """After each period that holds both. Their rows and their own levels are left out."""
        watched = self._watched(sides)
        used = [self.period.groups[at] for at in np.flatnonzero(self.cells.hold(sides))]
        alone_alpha = self.judging.alone_alpha
        so_far = watched.so_far(alpha)
        alone = _by_itself(watched.series, alone_alpha)
        is_within, recent = watched.now(alone_alpha)
        for at, name in enumerate(used):
            start, broken = watched.alarm(at, alpha) or (0, None)
            levels = watched.series.levels(start, at)
            relative = watched.relative.levels(start, at) if watched.relative else [NAN, NAN]
            other, group = (
                Side(self.names[side], level, relative=ratio)
                for side, level, ratio in zip(sides, levels, relative, strict=True)
            )
            scope = Period(name, alone.item(at), recent=int(recent[at]))
            if broken:
                scope = replace(
                    scope, since=used[start], since_gap=group.value - other.value, broken=broken
                )
            gaps = so_far.item(at)
            contrast = self._contrast(scope, (group, other), gaps, watched.limits)
            if np.isnan(gaps.difference.low):
                contrast = replace(contrast, declined=Reason("too_early"))
            elif contrast.verdict == WITHIN and not is_within[at]:
                contrast = replace(contrast, declined=Reason(NOT_NOW))
            yield contrast

    def _contrast(
        self, scope: Period, sides: tuple[Side, Side], gaps: Gaps, limits: Limits
    ) -> Contrast:
        family = self.judging.family(Against.REFERENCE)
        return replace(self.judging.contrast(scope, family, sides, gaps, limits), is_judged=True)

    def series(self, sides: list[int], alpha: float) -> Iterator[Contrast]:
        """One for every period. `sides` are the reference and the group."""
        looks = self._looks(sides, alpha)
        levels = self.cells.levels(self.judging.alone_alpha)[:, sides].tolist()
        rows = self.cells.rows[:, sides].astype(int).tolist()
        is_small = [too_small(so_far)[sides].tolist() for so_far in self.cells.rows.cumsum(axis=0)]
        nobody = Side(self.names[sides[1]]), Side(self.names[sides[0]])
        look = self._contrast(Period(""), nobody, Gaps(), _limits(self.judging, sides))
        look = replace(look, declined=Reason("too_early"))
        for at, has_both in enumerate(self.cells.hold(sides)):
            look = next(looks) if has_both else look
            other_level, level = map(Interval._make, levels[at])
            if not has_both and look.verdict == WITHIN and isinstance(look.scope, Period):
                look = replace(look, scope=replace(look.scope, recent=1), declined=Reason(NOT_NOW))
            assert isinstance(look.scope, Period)
            gap = look.scope.gap if has_both else NO_INTERVAL
            name = self.period.groups[at]
            yield replace(
                look,
                scope=replace(look.scope, name=name, gap=gap, level=level, other_level=other_level),
                group=look.group._replace(rows=rows[at][1], is_small=is_small[at][1]),
                other=look.other._replace(rows=rows[at][0], is_small=is_small[at][0]),
            )

    def others_now(self, reference: int, shares: np.ndarray) -> Iterator[Contrast]:
        """Of the two other groups that lie furthest apart of late: their series, if its alarm
        rings; or else that they are not shown to be within, if so."""
        rows = self.cells.rows[-MOST_RECENT:]
        means = divide(np.nansum(rows * self.cells.mean[-MOST_RECENT:], axis=0), rows.sum(axis=0))
        is_counted = ~too_small(rows.sum(axis=0)) & ~np.isnan(means)
        is_counted[reference] = False
        groups = np.flatnonzero(is_counted)[np.argsort(means[is_counted])].tolist()
        if len(groups) < 2 or not self.cells.hold(sides := [groups[0], groups[-1]]).any():
            return
        watched = self._watched(sides)
        is_within, recent = watched.now(self.judging.alone_alpha)
        if is_within[-1]:
            return
        # Over all the pairs, these products of two shares add up to less than 1.
        alpha = self.judging.alpha / SPARE * 2 * shares[sides].prod()
        if watched.alarm(len(is_within) - 1, alpha):
            family = self.judging.family(Against.SUREST)
            series = islice(self.series(sides, alpha), int(self.cells.hold(sides).argmax()), None)
            yield from (replace(look, family=family) for look in series)
        else:
            family = self.judging.family(Against.EACH_OTHER)
            scope = Recent(int(recent[-1]))
            contrast = self.judging.contrast(
                scope,
                family,
                (Side(""), Side("")),
                Gaps(Interval(0.0)),
                watched.limits,
                Reason(NOT_NOW),
            )
            yield replace(contrast, is_judged=True)


def over_time(
    outputs: Outputs,
    period: Attribute,
    metrics: list[str],
    standard: Standard,
    has_reference: bool,
    attributes: int = 1,
) -> list[Contrast]:
    """Unless the attribute `has_reference`, that is the largest group of its first period."""
    sample = outputs.sample
    attribute = outputs.outcomes.attribute
    groups = len(attribute.groups)
    cell = outputs.known(period.codes) * groups + sample.group
    people = np.bincount(cell, sample.count, len(period.groups) * groups).reshape(-1, groups)
    first = np.where(people.any(axis=0), (people > 0).argmax(axis=0), len(people))
    if not has_reference:
        attribute = replace(attribute, reference=int(people[first.min()].argmax()))
        outputs = outputs.by(attribute)
    shares = _shares(first, attribute.reference)
    sets = len(metrics) * attributes if standard.joint else 1
    contrasts: list[Contrast] = []
    for name in metrics:
        judging = replace(
            _judging_at_first(outputs, period, first.min(), name, standard), sets=sets
        )
        cells = period_cells(outputs, period, name, judging.alone_alpha / 10)
        metric = _Metric(judging, period, attribute.groups, *cells)
        for group in attribute.compared:
            series = metric.series([attribute.reference, group], judging.alpha * shares[group])
            contrasts += islice(series, first[group], None)
        contrasts += metric.others_now(attribute.reference, shares)
    return contrasts
