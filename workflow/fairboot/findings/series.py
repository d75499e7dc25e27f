"""A monitor's gaps from period to period, and what is amiss that no single gap shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

from fairboot.core.contrast import Against, Contrast, Family, Reason, by, within
from fairboot.core.interval import Interval
from fairboot.core.records import is_missing
from fairboot.core.scopes import Alarm, Period
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, WITHHELD, WITHIN, WORST_FIRST

FEWEST_UNCOMPARED = 30  # rows of a group, beside which the reference would not be absent by chance
BLIND = ("no_usable_rows", "no_reference_rows")  # the reasons of a period that shows nothing


def period_of(contrast: Contrast) -> Period:
    assert isinstance(contrast.scope, Period)
    return contrast.scope


def _since_alarm(contrast: Contrast, first: str) -> Contrast:
    period = period_of(contrast)
    assert period.since is not None
    return replace(
        contrast,
        scope=Alarm(period.since, period.since == first),
        difference=Interval(period.since_gap),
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
        return compared[-1]

    @property
    def has_jumped(self) -> bool:
        """Whether the latest period alone lies beyond the tolerance, with no breach shown."""
        gap = period_of(self.latest).gap
        is_beyond = gap.excludes_zero and abs(gap.estimate) > self.latest.tolerance
        return is_beyond and not self.rings and self.latest.verdict != EXCEEDS


def by_gap(contrasts: list[Contrast]) -> list[list[Contrast]]:
    """The periods of each monitored gap."""
    return list(
        by(within(contrasts, Period), lambda x: (x.subject, x.metric, x.group.name)).values()
    )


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
        yield replace(latest[0], difference=Interval(), declined=reason, exact=None)


def _spread(latest: list[Contrast]) -> Iterator[Contrast]:
    """For one metric: two groups on either side of the reference, if their gaps hide that."""
    known = [gap for gap in latest if not is_missing(gap.difference.low)]
    if len(known) < 2:
        return
    lowest = min(known, key=lambda gap: gap.difference.high)
    highest = max(known, key=lambda gap: gap.difference.low)
    difference = Interval(
        highest.difference.estimate - lowest.difference.estimate,
        highest.difference.low - lowest.difference.high,
        max(one.difference.high - other.difference.low for one, other in permutations(known, 2)),
    )
    spread = replace(
        highest,
        family=Family(Against.EACH_OTHER),
        other=lowest.group,
        difference=difference,
        exact=None,
    )
    is_new = spread.verdict == EXCEEDS and EXCEEDS not in (lowest.verdict, highest.verdict)
    is_open = spread.verdict == INCONCLUSIVE and all(gap.verdict == WITHIN for gap in known)
    if is_new or is_open:
        yield spread


def beyond_single_gaps(series: list[Series]) -> list[Contrast]:
    latest = [gap.latest for gap in series]
    checks: list[Contrast] = []
    for gaps in by(latest, lambda gap: gap.subject).values():
        checks += _blindness(gaps)
    for gaps in by(latest, lambda gap: (gap.subject, gap.metric)).values():
        checks += _spread(gaps)
    return checks
