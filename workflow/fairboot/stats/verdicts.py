"""What an interval allows one to say, as a word and as a sentence."""

import math
from dataclasses import dataclass

from fairboot.stats.metrics import Rate

EXCEEDS, WITHIN, INCONCLUSIVE, UNDEFINED = "exceeds", "within", "inconclusive", "undefined"
WORST_FIRST = (EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHIN)


@dataclass(frozen=True)
class Standard:
    """What gaps are held to, and how surely."""

    tolerance: float = 0.1
    ratio_tolerance: float = 0.8
    confidence: float = 0.95
    power: float = 0.8
    joint: bool = False  # share the error rate among all metrics and attributes too


def verdict(low: float, high: float, floor: float, ceiling: float) -> str:
    """Where the interval low..high lies against the acceptable band floor..ceiling."""
    if math.isnan(low) or math.isnan(high):
        return UNDEFINED
    if low > ceiling or high < floor:
        return EXCEEDS
    return WITHIN if floor <= low and high <= ceiling else INCONCLUSIVE


def points(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def harmed(rate: Rate, higher: str, lower: str, favorable: bool | None) -> str | None:
    """Which of two groups a gap harms; None if that hangs on something that was not said."""
    if favorable is None and rate.higher != "better":
        return None
    return higher if rate.higher_harms(bool(favorable)) else lower


def _harm(rate: Rate, higher: str, lower: str, favorable: bool | None) -> str:
    if (group := harmed(rate, higher, lower, favorable)) is not None:
        return group
    if_good, if_bad = (harmed(rate, higher, lower, good) for good in (True, False))
    return f"{if_good} if a positive decision is favorable and {if_bad} if it is adverse"


def gap_sentence(
    rate: Rate,
    names: tuple[str, str],
    gap: tuple[float, float, float],
    tolerance: float,
    favorable: bool | None,
) -> str:
    """One sentence on a defined gap between a group and the reference, in that order."""
    estimate, low, high = gap
    higher, lower = names if estimate >= 0 else names[::-1]
    found = verdict(low, high, -tolerance, tolerance)
    limit = f"the {100 * tolerance:g}-point tolerance"
    size = f"{points(abs(estimate))} points {'higher' if estimate > 0 else 'lower'}"
    opening = (
        f"The {rate.title} is {size} for {names[0]} than for {names[1]}"
        if estimate
        else f"The {rate.title} is the same for {names[0]} as for {names[1]}"
    )
    who = _harm(rate, higher, lower, favorable)
    if found == EXCEEDS:
        return f"{opening}, which is beyond {limit} and harms {who}."
    if low > 0 or high < 0:
        reach = f"is within {limit}" if found == WITHIN else f"may or may not exceed {limit}"
        return f"{opening}: a real gap, which {reach}, and harms {who}."
    if found == WITHIN:
        return f"{opening}, and neither group is harmed by more than {limit}."
    return f"{opening}, but these rows cannot tell whether either is harmed beyond {limit}."


def spread_sentence(
    rate: Rate,
    surest: tuple[str, str],
    spread: float,
    found: str,
    tolerance: float,
    favorable: bool | None,
) -> str:
    """The extremes may be tiny groups, so it names the pair that the verdict rests on."""
    if found == UNDEFINED:
        return f"The {rate.title} is defined for fewer than two groups."
    limit = f"the {100 * tolerance:g}-point tolerance"
    opening = f"The {rate.title} spans {points(spread)} points across the groups, which"
    if found == EXCEEDS:
        return (
            f"{opening} is beyond {limit}: most clearly, {surest[1]} lies below {surest[0]}, which"
            f" harms {_harm(rate, *surest, favorable)}."
        )
    return f"{opening} {'is within' if found == WITHIN else 'may or may not exceed'} {limit}."
