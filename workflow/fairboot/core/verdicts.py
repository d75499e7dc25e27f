"""What intervals allow one to say against their limits. All this takes numbers or arrays."""

from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from fairboot.core.interval import Interval

EXCEEDS = "exceeds"
WITHIN = "within"
INCONCLUSIVE = "inconclusive"
UNDEFINED = "undefined"
WITHHELD = "withheld"  # only in what is handed on
WORST_FIRST = (EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHIN, WITHHELD)
NO_INTERVAL = Interval()

Band = tuple[Any, Any]  # the least and the greatest that is acceptable
Line = tuple[Any, Any]  # one value may be at most this slope × the other + this height


class Gaps(NamedTuple):
    """One group against another, on each scale that a limit can be set on.

    Attributes
    ----------
    difference, ratio
        Group − other, and group ÷ other.
    complement
        For a rate: (1 − group) ÷ (1 − other).
    standardized
        The difference in standard deviations.
    """

    difference: Interval = NO_INTERVAL
    ratio: Interval = NO_INTERVAL
    complement: Interval = NO_INTERVAL
    standardized: Interval = NO_INTERVAL

    def item(self, index: Any = ()) -> "Gaps":
        """One of the arrays' pairs, as plain numbers."""
        return Gaps(*(scale if scale is NO_INTERVAL else scale.item(index) for scale in self))

    def at(self, index: Any) -> "Gaps":
        return Gaps(*(scale if scale is NO_INTERVAL else scale.at(index) for scale in self))

    def where(self, kept: Any, others: "Gaps") -> "Gaps":
        """These in the places that are `kept`, and the others elsewhere."""
        choose = partial(np.where, kept)
        return Gaps(
            *(
                other if other is NO_INTERVAL else Interval(*map(choose, scale, other))
                for scale, other in zip(self, others, strict=True)
            )
        )

    def turned(self) -> "Gaps":
        """The other against the group."""
        turns = Interval.negated, Interval.inverted, Interval.inverted, Interval.negated
        return Gaps(
            *(
                scale if scale is NO_INTERVAL else turn(scale)
                for scale, turn in zip(self, turns, strict=True)
            )
        )


class Limits(NamedTuple):
    """What two groups are held to. None is no limit.

    Attributes
    ----------
    tolerance
        The largest acceptable gap, in the metric's units.
    deviations
        The same in standard deviations, if it was set so. Their error then counts too.
    ratio, complement
        The acceptable ratios of the two values, and of what two rates leave of 1. Among many
        pairs, one that has no limit on its ratio has NaN.
    """

    tolerance: Any = None
    deviations: float | None = None
    ratio: Band | None = None
    complement: Band | None = None

    @property
    def bands(self) -> dict[str, Band]:
        """By the scale of `Gaps` that each is on."""
        bands = {}
        if self.deviations is not None:
            bands["standardized"] = -self.deviations, self.deviations
        elif self.tolerance is not None:
            bands["difference"] = -self.tolerance, self.tolerance
        if self.ratio:
            bands["ratio"] = self.ratio
        if self.complement:
            bands["complement"] = self.complement
        return bands

    @property
    def lines(self) -> dict[str, Line]:
        """The same, as bounds on the higher of two values."""
        lines = {} if self.tolerance is None else {"difference": (1.0, self.tolerance)}
        if self.ratio:
            lines["ratio"] = self.ratio[1], 0.0
        if self.complement:
            floor = self.complement[0]
            lines["complement"] = floor, 1 - floor
        return lines

    def broken(self, gaps: Gaps) -> dict[str, Any]:
        """By scale: whether the whole interval lies outside the band."""
        return {
            scale: (getattr(gaps, scale).low > ceiling) | (getattr(gaps, scale).high < floor)
            for scale, (floor, ceiling) in self.bands.items()
        }

    def held(self, gaps: Gaps) -> dict[str, Any]:
        """By scale: whether the whole interval lies inside the band."""
        held = {
            scale: (floor <= getattr(gaps, scale).low) & (getattr(gaps, scale).high <= ceiling)
            for scale, (floor, ceiling) in self.bands.items()
        }
        if self.ratio and isinstance(self.ratio[0], np.ndarray):
            held["ratio"] = held["ratio"] | np.isnan(self.ratio[0])
        return held

    def any_broken(self, gaps: Gaps) -> Any:
        return reduce(lambda one, other: one | other, self.broken(gaps).values(), False)

    def all_held(self, gaps: Gaps) -> Any:
        return reduce(lambda one, other: one & other, self.held(gaps).values(), True)

    def cut(self, gaps: Gaps) -> Gaps:
        """Intervals that end at these limits, for a pair that is known to lie within them."""
        bands = self.bands
        if self.deviations is not None:
            bands["difference"] = -self.tolerance, self.tolerance
        cut = {}
        for scale, (floor, ceiling) in bands.items():
            estimate, low, high = getattr(gaps, scale)
            cut[scale] = Interval(estimate, np.fmax(low, floor), np.fmin(high, ceiling))
        return gaps._replace(**cut)


def verdict(is_broken: bool, is_held: bool, is_defined: bool = True) -> str:
    """From whether any limit is shown to be broken, and whether all are shown to hold."""
    if is_broken:
        return EXCEEDS
    if not is_defined:
        return UNDEFINED
    return WITHIN if is_held else INCONCLUSIVE
