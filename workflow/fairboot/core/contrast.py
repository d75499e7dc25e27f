"""One group against another: what every estimator gives, and all that follows reads."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple

from fairboot.core.interval import Interval
from fairboot.core.quantities import group_metric
from fairboot.core.records import NAN, Subject
from fairboot.core.scopes import Alarm, Scope
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHHELD, verdict

NO_INTERVAL = Interval()
NO_SUBJECT = Subject()
REST = "everyone else"  # the other side of a subgroup
EXCLUDED = "excluded"  # the reason of a group that is under `min_share`


class Side(NamedTuple):
    """A group and its metric. `rows` are those of the denominator, and `hits` those that count."""

    name: str
    value: float = NAN
    rows: int | None = None
    hits: int | None = None


class Limits(NamedTuple):
    """What a contrast is held to.

    Attributes
    ----------
    tolerance
        The largest acceptable gap, in the metric's units.
    deviations
        The same in standard deviations, if it was set so. Their error then counts too.
    ratio
        In place of those: the least and the greatest acceptable ratio.
    """

    tolerance: float = NAN
    deviations: float | None = None
    ratio: tuple[float, float] | None = None


class Against(StrEnum):
    """How the other side was chosen."""

    REFERENCE = "reference"
    SUREST = "surest"  # the better-off group that this one most surely trails
    HIGHEST = "highest"
    LOWEST = "lowest"
    EXTREME = "extreme"  # the highest, against the lowest, on either side of the reference
    EACH_OTHER = "each other"  # every pair at once: the interval is that of the widest gap
    REST = "rest"


class Family(NamedTuple):
    """The contrasts whose intervals hold together."""

    against: Against
    size: int = 1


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
    difference, ratio, standardized
        Group − other, group ÷ other, and the first in standard deviations.
    limits
        None if there are none, and so no verdict.
    favorable
        Whether a positive decision, or a higher value, is good to get; None if that was not said.
    decisions
        For a ratio of selection rates: the kind of decision that its sides count.
    rival
        Against the highest or the lowest, which may be tiny: the group that the verdict hangs on.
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
    limits: Limits | None
    favorable: bool | None
    difference: Interval = NO_INTERVAL
    ratio: Interval = NO_INTERVAL
    standardized: Interval = NO_INTERVAL
    declined: Reason | None = None
    decisions: Literal["favorable", "adverse"] | None = None
    rival: Side | None = None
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
        return self.limits.tolerance if self.limits else NAN

    @property
    def band(self) -> tuple[float, float] | None:
        """The acceptable ratios, if it is held to those."""
        return self.limits.ratio if self.limits else None

    @cached_property
    def verdict(self) -> str:
        """A reason to decline rules out `within`. A breach that other groups show still stands."""
        if self.exact:
            return self.exact.verdict
        if self.reason == WITHHELD:
            return WITHHELD
        if isinstance(self.scope, Alarm):
            return EXCEEDS
        if self.limits is None:
            return UNDEFINED
        judged = self.difference
        band = -self.limits.tolerance, self.limits.tolerance
        if self.limits.ratio:
            judged = self.ratio
            band = self.limits.ratio
        elif self.limits.deviations is not None:
            judged = self.standardized._replace(estimate=self.difference.estimate)
            band = -self.limits.deviations, self.limits.deviations
        placed = verdict(judged.low, judged.high, *band)
        if not self.declined:
            return placed
        if math.isnan(judged.estimate):
            return UNDEFINED
        return EXCEEDS if placed == EXCEEDS else INCONCLUSIVE

    @property
    def real(self) -> bool:
        """Whether equality is ruled out."""
        return isinstance(self.scope, Alarm) or (self.exact or self).difference.excludes_zero

    @property
    def higher(self) -> Side:
        return self.group if (self.exact or self).difference.estimate > 0 else self.other

    @property
    def lower(self) -> Side:
        return self.other if (self.exact or self).difference.estimate > 0 else self.group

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
