"""Where a contrast was made: among which rows, and with what is particular to them."""

from dataclasses import dataclass

from fairboot.core.interval import Interval
from fairboot.core.records import NAN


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
    """Like with like: within the strata of the controls, pooled.

    Attributes
    ----------
    raw_gap, raw_ratio, reversed
        The same without the controls, and whether the two differ in sign where either is real.
    """

    rows_used: int
    rows_unmatched: int
    strata: int
    heterogeneity_p: float = NAN
    raw_gap: float = NAN
    raw_ratio: float = NAN
    reversed: bool | None = None


@dataclass(frozen=True)
class Stratum:
    name: str


@dataclass(frozen=True)
class CutOff:
    """As if the scores at or above `threshold` were positive decisions."""

    threshold: float
    is_round: bool


@dataclass(frozen=True)
class Subgroup:
    """Found by a scan. `within` is a wider finding, which it is worse off than."""

    within: str | None = None


@dataclass(frozen=True)
class Search:
    """All of a scan's subgroups, of which some are not shown to be within the tolerance."""

    searched: int
    unsettled: int


@dataclass(frozen=True)
class Period:
    """All of a monitor's periods up to this one.

    Attributes
    ----------
    gap, level, other_level
        In this period alone.
    since, since_gap
        While the alarm rings: the likeliest period at which the breach began, and the gap since.
    """

    name: str
    gap: Interval
    level: Interval
    other_level: Interval
    since: str | None = None
    since_gap: float = NAN


@dataclass(frozen=True)
class Alarm:
    """The periods in which a monitor's own test has shown a gap to be beyond the tolerance."""

    since: str
    is_from_the_start: bool


Scope = Raw | Adjusted | Stratum | CutOff | Subgroup | Search | Period | Alarm
