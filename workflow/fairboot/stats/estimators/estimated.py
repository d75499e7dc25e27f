"""What an estimator gives for each group, and what the gaps between groups are held to."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import ndtri

from fairboot.core.contrast import NO_INTERVAL, Limits
from fairboot.core.interval import Interval
from fairboot.core.metrics import Rate
from fairboot.core.quantities import Quantity
from fairboot.core.summary import Attribute


class Estimates(Protocol):
    """Each estimator keeps its own arithmetic behind these."""

    @property
    def values(self) -> np.ndarray: ...

    def limits(self, alpha: float) -> Interval: ...

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]: ...


@dataclass(frozen=True)
class Estimated:
    """A metric in each of an attribute's groups.

    Attributes
    ----------
    rows
        By group, those that it is computed from.
    doubts
        By group, why it has no value, or why its interval cannot bear a verdict; else None.
    """

    quantity: Rate | Quantity
    attribute: Attribute
    estimates: Estimates
    rows: np.ndarray
    doubts: list[str | None]


class Deviation(NamedTuple):
    """A standard deviation, and its standard error as a share of itself."""

    size: float
    error: float


@dataclass(frozen=True)
class Tolerance:
    """In a metric's own units or, if `is_relative`, in its values' standard deviations."""

    limit: float
    deviation: Deviation | None = None
    is_relative: bool = False

    @property
    def in_units(self) -> float:
        if self.deviation and self.is_relative:
            return self.limit * self.deviation.size
        return self.limit

    @property
    def limits(self) -> Limits:
        return Limits(self.in_units, self.limit if self.is_relative and self.in_units else None)

    def standardized(self, gap: Interval, alpha: float) -> Interval:
        """The gap in standard deviations, with limits that allow for the error of those."""
        if self.deviation is None or not self.deviation.size > 0:
            return NO_INTERVAL
        estimate, low, high = (end / self.deviation.size for end in gap)
        stretch = math.exp(-float(ndtri(alpha / 2)) * self.deviation.error)
        nearer, further = sorted((estimate / stretch, estimate * stretch))
        below = math.hypot(estimate - low, estimate - nearer)
        above = math.hypot(high - estimate, further - estimate)
        # Whether a gap is real does not hang on the standard deviation.
        return Interval(
            estimate,
            max(estimate - below, low / stretch if low > 0 else -math.inf),
            min(estimate + above, high / stretch if high < 0 else math.inf),
        )
