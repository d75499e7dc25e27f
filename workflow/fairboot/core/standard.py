"""The settings that the estimators read."""

from dataclasses import dataclass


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
