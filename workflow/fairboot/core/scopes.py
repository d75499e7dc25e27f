"""Where a contrast was made: among which rows, and with what is particular to them."""

from dataclasses import dataclass

from fairboot.core.interval import Interval
from fairboot.core.records import NAN
from fairboot.core.verdicts import NO_INTERVAL

OVERALL = "overall"  # stands for a funnel from end to end, after its stages


@dataclass(frozen=True)
class Raw:
    """All the rows, as they are."""


@dataclass(frozen=True)
class Spread(Raw):
    """The same, across all the groups.

    Attributes
    ----------
    rate, rate_spread
        Of a criterion's rates, the one that the verdict rests on, and its own spread.
    undefined
        How many groups have no value.
    """

    rate: str
    rate_spread: float
    undefined: int


@dataclass(frozen=True)
class Adjusted:
    """Like with like: within the strata of the controls, pooled; or by a model, with no strata.

    Attributes
    ----------
    raw_gap, raw_ratio, reversed
        The same without the controls, and whether the two differ in sign where either is real.
    robustness
        The share of what remains of both the group and the outcome that a further control would
        have to explain, to account for the gap.
    """

    rows_used: int
    rows_unmatched: int
    strata: int
    heterogeneity_p: float = NAN
    raw_gap: float = NAN
    raw_ratio: float = NAN
    reversed: bool | None = None
    robustness: float = NAN


@dataclass(frozen=True)
class Stratum:
    """Where its people still differ in `other_controls`, those are "ignored" or "adjusted"."""

    name: str
    other_controls: str | None = None


@dataclass(frozen=True)
class Part:
    """One of several binary decisions, each of which is judged by itself."""

    name: str


class Stage(Part):
    """Those who reached this stage of a funnel."""


class OneClass(Part):
    """This class against the rest."""


@dataclass(frozen=True)
class Subgroup:
    """Found by a scan. `within` is a wider finding, which it is worse off than."""

    within: str | None = None


@dataclass(frozen=True)
class Search:
    """All of a scan's subgroups, of which some are not shown to be within the limits."""

    searched: int
    unsettled: int


@dataclass(frozen=True)
class Period:
    """All of a monitor's periods up to this one.

    Attributes
    ----------
    gap, level, other_level
        In this period alone.
    recent
        How many of the latest periods stand for the present.
    since, since_gap, broken
        While the alarm rings: the likeliest period at which the breach began, the gap since, and
        the scale of the limit that it breaks.
    """

    name: str
    gap: Interval = NO_INTERVAL
    level: Interval = NO_INTERVAL
    other_level: Interval = NO_INTERVAL
    recent: int = 1
    since: str | None = None
    since_gap: float = NAN
    broken: str | None = None


@dataclass(frozen=True)
class Recent:
    """So many of a monitor's latest periods, for the groups besides the reference."""

    periods: int


@dataclass(frozen=True)
class Alarm:
    """The periods in which a monitor's own test has shown a gap to be beyond a limit."""

    since: str
    is_from_the_start: bool
    broken: str | None


Scope = Raw | Adjusted | Stratum | Part | Subgroup | Search | Period | Recent | Alarm
