"""One group against another: what every estimator gives, and all that follows reads."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple

from fairboot.core.interval import Interval
from fairboot.core.quantities import group_metric
from fairboot.core.records import NAN, Subject
from fairboot.core.scopes import Alarm, Period, Scope
from fairboot.core.verdicts import (
    EXCEEDS,
    INCONCLUSIVE,
    NO_INTERVAL,
    WITHHELD,
    Gaps,
    Limits,
    verdict,
)

NO_SUBJECT = Subject()
REST = "everyone else"  # the other side of a subgroup
NOT_NOW = "not_now"  # the reason of a monitored gap that the latest periods do not show within
EXCLUDED = "excluded"  # the reason of a group that is under `min_share`


class Side(NamedTuple):
    """A group and its metric.

    Attributes
    ----------
    rows, hits
        Those of the denominator, and those that count.
    is_small
        Whether it has too few rows to be judged, unless a gap to it is shown.
    relative
        What the ratio is of, if not of the value: for a calibration bias, observed ÷ expected.
    """

    name: str
    value: float = NAN
    rows: int | None = None
    hits: int | None = None
    is_small: bool = False
    relative: float = NAN


class Against(StrEnum):
    """How the other side was chosen."""

    REFERENCE = "reference"
    SUREST = "surest"  # the better-off group that this one most surely trails
    HIGHEST = "highest"
    LOWEST = "lowest"
    EXTREME = "extreme"  # of the groups besides the reference, two that lie far apart
    EACH_OTHER = "each other"  # every pair at once: the interval is that of the widest gap
    REST = "rest"


class Family(NamedTuple):
    """The contrasts whose intervals hold together: so many `sets`, each of this `size`."""

    against: Against
    size: int = 1
    sets: int = 1


class Reason(NamedTuple):
    """Why an interval cannot bear a verdict, and the group that it is due to."""

    code: str
    group: str | None = None


class FurtherRows(NamedTuple):
    """What would settle a contrast, on each side. With clusters, they come from new ones."""

    rows: float = NAN
    other_rows: float = NAN
    clusters: float = NAN
    other_clusters: float = NAN


NO_ADVICE = FurtherRows()


@dataclass(frozen=True, eq=False)
class Contrast:
    """Two groups, in one metric of one model.

    Attributes
    ----------
    metric
        Its name. A spread may have a criterion's.
    difference, ratio, complement, standardized
        As in `Gaps`.
    favorable
        Whether a positive decision, or a higher value, is good to get. None if that was not said,
        or makes no harm of this metric.
    is_judged
        Whether the findings and a gate look at its metric.
    is_logged
        Whether its values are means of logarithms, and so its ratio that of geometric means.
    is_assumed
        Whether its groups are estimated, on an assumption. It is then never `within`.
    decisions
        For a ratio of selection rates: the kind of decision that its sides count.
    rival, to_rival
        Against the highest or the lowest: the group that the verdict hangs on, and the ratio to it.
    shortfall
        How many more of the group would have got the favorable decision at the other's rate.
    split
        None if it is over all of a study's splits.
    exact
        If its figures were rounded for handing on: the same without that.
    """

    metric: str
    scope: Scope
    family: Family
    group: Side
    other: Side
    limits: Limits
    favorable: bool | None
    difference: Interval = NO_INTERVAL
    ratio: Interval = NO_INTERVAL
    complement: Interval = NO_INTERVAL
    standardized: Interval = NO_INTERVAL
    declined: Reason | None = None
    is_judged: bool = False
    is_logged: bool = False
    is_assumed: bool = False
    decisions: Literal["favorable", "adverse"] | None = None
    rival: Side | None = None
    to_rival: Interval = NO_INTERVAL
    p_value: float = NAN
    shortfall: float = NAN
    detectable_gap: float = NAN
    to_settle: FurtherRows = NO_ADVICE
    subject: Subject = NO_SUBJECT
    split: int | None = 0
    exact: "Contrast | None" = None

    @property
    def against(self) -> Against:
        return self.family.against

    @property
    def reason(self) -> str | None:
        return self.declined.code if self.declined else None

    @property
    def tolerance(self) -> float:
        return NAN if self.limits.tolerance is None else self.limits.tolerance

    @property
    def gaps(self) -> Gaps:
        return Gaps(self.difference, self.ratio, self.complement, self.standardized)

    def with_gaps(self, gaps: Gaps) -> "Contrast":
        return replace(self, **gaps._asdict())

    @property
    def is_ratio_alone(self) -> bool:
        return self.limits.tolerance is None

    @property
    def _has_rung(self) -> bool:
        scope = self.scope
        return isinstance(scope, Alarm) or (isinstance(scope, Period) and scope.since is not None)

    @cached_property
    def verdict(self) -> str:
        """A reason to decline rules out `within`. A breach that other groups show still stands."""
        if self.exact:
            return self.exact.verdict
        if self.reason == WITHHELD:
            return WITHHELD
        gaps = self.gaps
        first = gaps.ratio if self.is_ratio_alone else gaps.difference
        return verdict(
            self._has_rung or self.limits.any_broken(gaps),
            self.limits.all_held(gaps) and not self.declined and not self.is_assumed,
            bool(self.limits.bands)
            and not math.isnan(first.estimate if self.declined else first.low),
        )

    @cached_property
    def deciding(self) -> list[str]:
        """The scales whose limits are broken or, if it is inconclusive, are not shown to hold."""
        if self.exact:
            return self.exact.deciding
        gaps = self.gaps
        if self.verdict == INCONCLUSIVE:
            return [scale for scale, is_held in self.limits.held(gaps).items() if not is_held]
        if self.verdict != EXCEEDS:
            return []
        if isinstance(self.scope, Alarm | Period) and self.scope.broken:
            return [self.scope.broken]
        return [scale for scale, is_broken in self.limits.broken(gaps).items() if is_broken]

    @property
    def real(self) -> bool:
        """Whether equality is ruled out."""
        if isinstance(self.scope, Alarm):
            return True
        exact = self.exact or self
        if self.is_ratio_alone:
            return bool(exact.ratio.low > 1 or exact.ratio.high < 1)
        return exact.difference.excludes_zero or bool(exact.limits.any_broken(exact.gaps))

    @property
    def is_above(self) -> bool:
        """Whether its group's value is the higher. A higher bias is a lower observed ÷ expected."""
        exact = self.exact or self
        if exact.is_ratio_alone:
            return exact.group.value > exact.other.value
        if not math.isnan(exact.group.relative) and exact.deciding == ["ratio"]:
            return exact.group.relative < exact.other.relative
        return bool(exact.difference.estimate > 0)

    @property
    def higher(self) -> Side:
        return self.group if self.is_above else self.other

    @property
    def lower(self) -> Side:
        return self.other if self.is_above else self.group

    @property
    def harmed(self) -> str | None:
        """Whom a real gap harms, if that is known."""
        if not self.real:
            return None
        return group_metric(self.metric).harmed(self.higher.name, self.lower.name, self.favorable)


def within(contrasts: Iterable[Contrast], scope: type) -> list[Contrast]:
    return [contrast for contrast in contrasts if isinstance(contrast.scope, scope)]


def against(contrasts: Sequence[Contrast], *others: Against) -> list[Contrast]:
    """In the order of `others`."""
    return [contrast for other in others for contrast in contrasts if contrast.against == other]


def by(contrasts: Iterable[Contrast], key: Callable[[Contrast], Any]) -> dict[Any, list[Contrast]]:
    groups = defaultdict(list)
    for contrast in contrasts:
        groups[key(contrast)].append(contrast)
    return groups
