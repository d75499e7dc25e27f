"""A monitor's gaps from period to period, and what is amiss that no single gap shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from fairboot.core.contrast import Against, Contrast, Family, Reason, against, by, within
from fairboot.core.interval import Interval
from fairboot.core.records import is_missing
from fairboot.core.scopes import Alarm, Period
from fairboot.core.verdicts import EXCEEDS, WITHHELD, WITHIN, WORST_FIRST, Gaps
from fairboot.stats.estimators.intervals import difference

FEWEST_UNCOMPARED = 30  # rows of a group, beside which the reference would not be absent by chance
BLIND = ("no_usable_rows", "no_reference_rows")  # the reasons of a period that shows nothing


def period_of(contrast: Contrast) -> Period:
    assert isinstance(contrast.scope, Period)
    return contrast.scope


def _since_alarm(contrast: Contrast, first: str) -> Contrast:
    period = period_of(contrast)
    assert period.since is not None
    group = contrast.group
    other = contrast.other
    ratios = [(group.value, other.value), (1 - group.value, 1 - other.value)]
    if not is_missing(group.relative):
        ratios[0] = group.relative, other.relative
    ratio, complement = (Interval(top / bottom if bottom else inf) for top, bottom in ratios)
    return replace(
        contrast.with_gaps(Gaps(Interval(period.since_gap), ratio, complement)),
        scope=Alarm(period.since, period.since == first, period.broken),
        declined=None,
        exact=contrast.exact and _since_alarm(contrast.exact, first),
    )


@dataclass(frozen=True)
class Series:
    """One gap, as it stood after each period."""

    periods: list[Contrast]

    @property
    def latest(self) -> Contrast:
        return self.periods[-1]

    @property
    def alarms(self) -> list[str]:
        """The periods in which its alarm rang."""
        return [period.name for period in map(period_of, self.periods) if period.since]

    @property
    def rings(self) -> bool:
        return period_of(self.latest).since is not None

    @property
    def compared(self) -> list[Contrast]:
        """The periods that have rows of both groups."""
        return [period for period in self.periods if period.group.rows and period.other.rows]

    @property
    def standing(self) -> Contrast:
        """Where it stands now: since its alarm began, or else over all the periods."""
        compared = self.compared or self.periods
        if self.rings and compared[-1].verdict != WITHHELD:
            return _since_alarm(compared[-1], period_of(compared[0]).name)
        return self.latest if compared[-1].verdict == WITHIN else compared[-1]

    @property
    def has_jumped(self) -> bool:
        """Whether the latest period alone lies beyond the tolerance, with no breach shown."""
        gap = period_of(self.latest).gap
        is_beyond = gap.excludes_zero and abs(gap.estimate) > self.latest.tolerance
        return is_beyond and not self.rings and self.latest.verdict != EXCEEDS


def by_gap(contrasts: list[Contrast]) -> list[list[Contrast]]:
    """The periods of each monitored gap."""
    periods = within(contrasts, Period)
    return list(by(periods, lambda x: (x.subject, x.metric, x.group.name, x.other.name)).values())


def every_series(contrasts: list[Contrast]) -> list[Series]:
    """For each model: those with an alarm first, and then the worst verdicts."""
    every = []
    for periods in by(within(contrasts, Period), lambda x: x.subject.model).values():
        every += sorted(
            map(Series, by_gap(periods)),
            key=lambda x: (not x.rings, WORST_FIRST.index(x.latest.verdict)),
        )
    return every


def _blindness(latest: list[Contrast]) -> Iterator[Contrast]:
    """If the latest period of one attribute can be compared with nothing."""
    others = max(gap.group.rows or 0 for gap in latest)
    if not any(gap.other.rows for gap in latest) and not 0 < others < FEWEST_UNCOMPARED:
        reason = Reason(BLIND[1] if others else BLIND[0], latest[0].other.name)
        scope = Period(period_of(latest[0]).name)
        yield replace(latest[0].with_gaps(Gaps()), scope=scope, declined=reason, exact=None)


def _between(one: Contrast, other: Contrast) -> Contrast:
    """From their gaps to the reference. Its luck is in both, so this errs on the wide side."""
    with np.errstate(all="ignore"):
        ratio, complement = (
            Interval(*np.exp(difference(Interval(*np.log(top)), Interval(*np.log(bottom)))))
            for top, bottom in ((one.ratio, other.ratio), (one.complement, other.complement))
        )
    gaps = Gaps(difference(one.difference, other.difference), ratio, complement).item()
    return replace(
        one.with_gaps(gaps),
        scope=Period(period_of(one).name),
        family=Family(Against.EXTREME),
        other=other.group,
        declined=None,
        exact=None,
    )


def _other_pair(latest: list[Contrast]) -> Iterator[Contrast]:
    """For one metric: two groups on either side of the reference, if their gaps hide that."""
    known = [x for x in latest if not is_missing(x.difference.low) and x.verdict != EXCEEDS]
    large = [gap for gap in known if not gap.group.is_small]
    if len(known) < 2:
        return
    highest = max(known, key=lambda gap: gap.difference.low)
    lowest = min(known, key=lambda gap: gap.difference.high)
    if (surest := _between(highest, lowest)).verdict == EXCEEDS:
        yield surest
    elif len(large) > 1 and all(gap.verdict == WITHIN for gap in large):
        highest = max(large, key=lambda gap: gap.difference.high)
        lowest = min((gap for gap in large if gap is not highest), key=lambda x: x.difference.low)
        if (widest := _between(highest, lowest)).verdict != WITHIN:
            yield widest


def beyond_single_gaps(series: list[Series]) -> list[Contrast]:
    latest = against([gap.latest for gap in series], Against.REFERENCE)
    rung = {
        (x.latest.subject, x.latest.metric) for x in series if x.latest.against == Against.SUREST
    }
    checks: list[Contrast] = []
    for gaps in by(latest, lambda gap: gap.subject).values():
        checks += _blindness(gaps)
    for key, gaps in by(latest, lambda gap: (gap.subject, gap.metric)).items():
        checks += [] if key in rung else _other_pair(gaps)
    return checks
