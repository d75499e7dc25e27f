"""What an interval allows one to say."""

import math

EXCEEDS = "exceeds"
WITHIN = "within"
INCONCLUSIVE = "inconclusive"
UNDEFINED = "undefined"
WITHHELD = "withheld"  # only in what is handed on
WORST_FIRST = (EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHIN, WITHHELD)


def verdict(low: float, high: float, floor: float, ceiling: float) -> str:
    """Where the interval low..high lies against the acceptable band floor..ceiling."""
    if math.isnan(low) or math.isnan(high):
        return UNDEFINED
    if low > ceiling or high < floor:
        return EXCEEDS
    return WITHIN if floor <= low and high <= ceiling else INCONCLUSIVE
