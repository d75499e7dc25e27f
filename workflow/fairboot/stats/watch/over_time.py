"""A monitor's contrasts, for one model and attribute."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from fairboot.core.contrast import NO_INTERVAL, Against, Contrast, Family, Limits, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, divide
from fairboot.core.records import NAN
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Period, Raw
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.errors import InputError
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.influence import effective_units
from fairboot.stats.estimators.means import FEWEST_UNITS, Means, tolerance_of
from fairboot.stats.estimators.normal import student
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.watch.sequential import FEWEST_VALUES, Series

FOR_NEWCOMERS = 0.1  # of the error rate: for groups that first appear after the reference does


@dataclass(frozen=True)
class _Cells:
    """A metric in periods × groups. See `Series`."""

    rows: np.ndarray
    mean: np.ndarray
    size: np.ndarray
    second: np.ndarray | None = None
    third: np.ndarray | None = None

    def series(self, periods: np.ndarray, sides: list[int]) -> Series:
        own = (self.mean, self.size, self.second, self.third)
        mean, size, second, third = (x if x is None else x[periods][:, sides] for x in own)
        assert mean is not None and size is not None
        return Series(mean, size, second, third)

    def levels(self, alpha: float) -> np.ndarray:
        """Periods × groups × the metric and its two limits."""
        if self.second is None:
            return np.stack(intervals.proportion(self.mean, self.size, alpha), axis=-1)
        margin = student(alpha, self.size - 1) * np.sqrt(divide(self.second, self.size - 1))
        return np.stack([self.mean, self.mean - margin, self.mean + margin], axis=-1)


def _cells(outputs: Outputs, period: Attribute, metric: str, alpha: float) -> _Cells:
    """Each period is worked out by itself, so that a later one cannot change it."""
    outcomes, sample, groups = (
        outputs.outcomes,
        outputs.sample,
        len(outputs.outcomes.attribute.groups),
    )
    codes = period.codes if metric in RATES else outputs.known(period.codes)
    values = None if metric in RATES else outputs.by_row(metric)
    order, found = np.argsort(codes, kind="stable"), []
    for rows in np.split(order, np.bincount(codes, minlength=len(period.groups)).cumsum()[:-1]):
        if values is None and (outcomes.attribute.codes[rows] >= 0).any():
            sampled = SampledRate(Design(own := outcomes.take(rows).summary), RATES[metric])
            found.append(
                [RATES[metric].denominator(own.rows), sampled.values, sampled.effective_size(alpha)]
            )
        elif values is not None and len(rows):
            part = sample.take(rows)
            means, totals = Means.of(part, values[rows], is_error=True), part.by_group(part.total)
            residual = values[rows] - means.values[part.group]
            moments = [divide(part.by_group(part.total * residual**k), totals) for k in (2, 3)]
            # Few clusters cannot show how alike their rows are.
            size = np.where(
                means.errors.units < FEWEST_UNITS, effective_units(part), means.errors.size
            )
            found.append([part.by_group(part.count), means.values, size, *moments])
        else:
            found.append([np.zeros(groups), *[np.full(groups, NAN)] * (2 if values is None else 4)])
    return _Cells(*np.moveaxis(np.array(found, float), 1, 0))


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


def _tolerance(outputs: Outputs, period: Attribute, first: int, standard: Standard) -> float:
    """A value's standard deviation is the first period's, so that the tolerance stays."""
    if outputs.value is None:
        return standard.tolerance
    rows = np.flatnonzero(period.codes == first)
    at_first = Outputs(outputs.outcomes.take(rows), value=outputs.value[rows])
    tolerance = tolerance_of(at_first, standard).in_units
    is_enough = tolerance > 0 and at_first.sample.count.sum() >= FEWEST_VALUES
    if standard.value_tolerance is None and not is_enough:
        raise InputError(
            f"The first period, {period.groups[first]}, has too few different values to"
            " set a tolerance by. Give one in the value's units (--tolerance, or"
            " `value_tolerance` in a config)."
        )
    return tolerance


class _Risks(NamedTuple):
    """The error rates of one gap's running limits, of its alarm, and of a single period."""

    so_far: float
    alarm: float
    alone: float


class _Look(NamedTuple):
    """Where a gap stands after a period. `spans` are the reference's level, and the group's."""

    so_far: Interval = NO_INTERVAL
    alone: Interval = NO_INTERVAL
    spans: tuple[float, ...] = (NAN, NAN)
    since: str | None = None
    since_gap: float = NAN


def _looks(series: Series, names: list[str], tolerance: float, risks: _Risks) -> Iterator[_Look]:
    if not names:
        return
    so_far = series.so_far(risks.so_far)
    alone = _by_itself(series, risks.alone)
    for at in range(len(names)):
        start, since_gap = series.alarm(at, tolerance, risks.alarm) or (None, NAN)
        since = None if start is None else names[start]
        spans = tuple(series.levels(start or 0, at))
        yield _Look(so_far.item(at), alone.item(at), spans, since, since_gap)


def _series(
    cells: _Cells, period: Attribute, sides: list[int], like: Contrast, risks: _Risks
) -> Iterator[Contrast]:
    """One for every period, each `like` this one. `sides` are the reference and the group."""
    has_both = (cells.size[:, sides] > 0).all(axis=1) & ~np.isnan(cells.mean[:, sides]).any(axis=1)
    used = np.flatnonzero(has_both)
    names = [period.groups[at] for at in used]
    looks = _looks(cells.series(used, sides), names, like.tolerance, risks)
    levels = cells.levels(risks.alone)[:, sides].tolist()
    rows = cells.rows[:, sides].astype(int).tolist()
    look = _Look()
    for at, name in enumerate(period.groups):
        look = next(looks) if has_both[at] else look._replace(alone=NO_INTERVAL)
        other_level, level = map(Interval._make, levels[at])
        yield replace(
            like,
            scope=Period(name, look.alone, level, other_level, look.since, look.since_gap),
            group=Side(like.group.name, look.spans[1], rows[at][1]),
            other=Side(like.other.name, look.spans[0], rows[at][0]),
            difference=look.so_far,
            declined=Reason("too_early") if np.isnan(look.so_far.low) else None,
        )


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
    reference = attribute.reference if has_reference else int(people[first.min()].argmax())
    limits = Limits(_tolerance(outputs, period, first.min(), standard))
    shares = _shares(first, reference)
    alpha = 1 - standard.confidence
    of_limits = alpha / (len(metrics) * attributes if standard.joint else 1)
    of_alarm = of_limits if standard.joint else alpha / len(metrics)
    family = Family(Against.REFERENCE)
    contrasts: list[Contrast] = []
    for metric in metrics:
        cells = _cells(outputs, period, metric, alpha / 10)
        for group in replace(attribute, reference=reference).compared:
            sides = Side(attribute.groups[group]), Side(attribute.groups[reference])
            like = Contrast(metric, Raw(), family, *sides, limits, outputs.outcomes.favorable)
            risks = _Risks(of_limits * shares[group], of_alarm * shares[group], alpha)
            series = _series(cells, period, [reference, group], like, risks)
            contrasts += islice(series, first[group], None)
    return contrasts
