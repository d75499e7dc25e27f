"""What an interval allows one to say."""

import math
from dataclasses import dataclass

EXCEEDS, WITHIN, INCONCLUSIVE, UNDEFINED = "exceeds", "within", "inconclusive", "undefined"
WITHHELD = "withheld"  # only in what is handed on
WORST_FIRST = (EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHIN, WITHHELD)


@dataclass(frozen=True)
class Standard:
    """What gaps are held to, and how surely."""

    tolerance: float = 0.1
    ratio_tolerance: float = 0.8
    max_adverse_ratio: float | None = None
    confidence: float = 0.95
    power: float = 0.8
    joint: bool = False  # share the error rate among all metrics and attributes too
    accuracy_margin: float = 0.01
    gate_on: str = "both"
    min_share: float | None = None  # of the rows, that a group needs to be in the impact ratios
    value_tolerance: float | None = None
    sd_tolerance: float = 0.2
    min_cell: int = 5


def verdict(low: float, high: float, floor: float, ceiling: float) -> str:
    """Where the interval low..high lies against the acceptable band floor..ceiling."""
    if math.isnan(low) or math.isnan(high):
        return UNDEFINED
    if low > ceiling or high < floor:
        return EXCEEDS
    return WITHIN if floor <= low and high <= ceiling else INCONCLUSIVE
