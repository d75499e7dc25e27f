"""The settings that the estimators read."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Standard:
    """What gaps are held to, and how surely.

    Attributes
    ----------
    judged
        The metrics that findings and gates look at, as `findings.focus` names them.
    joint
        Whether those metrics, and all the attributes, share the error rate.
    min_share
        Of the rows, that a group needs to be in the impact ratios.
    value_tolerance
        In the value's units or, as text such as "5%", a share of the reference's mean.
    log
        Whether the values are logarithms.
    preset
        A law whose arithmetic the impact ratios keep.
    """

    tolerance: float = 0.1
    ratio_tolerance: float = 0.8
    max_adverse_ratio: float | None = None
    confidence: float = 0.95
    power: float = 0.8
    judged: Sequence[str] = ()
    joint: bool = True
    assistive: bool = False
    accuracy_margin: float = 0.01
    gate_on: str = "both"
    min_share: float | None = None
    value_tolerance: float | str | None = None
    sd_tolerance: float = 0.2
    min_cell: int = 5
    log: bool = False
    preset: str | None = None
