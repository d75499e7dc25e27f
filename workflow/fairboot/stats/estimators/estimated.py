"""What an estimator gives for each group."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from fairboot.core.contrast import Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import Rate
from fairboot.core.quantities import Quantity
from fairboot.core.records import NAN
from fairboot.core.summary import Attribute
from fairboot.stats.estimators.normal import Normal

# A group is small with under TINY rows in a denominator, or under SMALL beside one far larger.
TINY = 30
SMALL = 100
SMALL_SHARE = 0.05


class Estimates(Protocol):
    """Each estimator keeps its own arithmetic behind these."""

    @property
    def values(self) -> np.ndarray: ...

    def limits(self, alpha: float) -> Interval: ...

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]: ...


class OfRate(ABC):
    """Estimates of a rate, whose complement may be held to a limit too."""

    @abstractmethod
    def complement_ratios(self, one: Any, other: Any, alpha: float) -> Interval:
        """The ratios of 1 − the rate."""


@dataclass(frozen=True)
class Estimated:
    """A metric in each of an attribute's groups.

    Attributes
    ----------
    rows
        By group, those that it is computed from.
    doubts
        By group, why it has no value, or why its interval cannot bear a verdict; else None.
    logged
        The logarithms of what two groups' ratio is of, if that is not the metric itself.
    """

    quantity: Rate | Quantity
    attribute: Attribute
    estimates: Estimates
    rows: np.ndarray
    doubts: list[str | None]
    logged: Normal | None = None

    def side(self, group: int) -> Side:
        return Side(
            self.attribute.groups[group],
            float(self.estimates.values[group]),
            int(self.rows[group]),
            is_small=bool(self.is_small[group]),
            relative=NAN if self.logged is None else float(np.exp(self.logged.values[group])),
        )

    def levels(self, alpha: float) -> list[Interval]:
        """By group. One that is in doubt has no limits."""
        limits = self.estimates.limits(alpha)
        levels = (limits.item(group) for group in range(len(self.doubts)))
        return [
            Interval(level.estimate) if doubt else level
            for level, doubt in zip(levels, self.doubts, strict=True)
        ]

    @cached_property
    def is_small(self) -> np.ndarray:
        return too_small(self.rows)

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]:
        """The gaps and the ratios of the groups at two arrays of indexes, which broadcast."""
        gaps, ratios = self.estimates.contrasts(one, other, alpha)
        if self.logged is not None:
            ratios = self.logged.contrasts(one, other, alpha)[0].exponentiated()
        return gaps, ratios


def too_small(rows: np.ndarray) -> np.ndarray:
    """Which groups are, by their size alone. The two largest never are."""
    second, largest = np.sort(np.r_[0, rows])[-2:]
    return rows < min(second, np.clip(SMALL_SHARE * largest, TINY, SMALL))
