"""The pooled standard deviation of two groups, as in Cohen's d, and a gap in those units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.sample import Sample
from fairboot.stats.estimators.influence import Errors
from fairboot.stats.estimators.means import ROUNDING


@dataclass(frozen=True)
class Deviations:
    """By group: the squares about its mean, their degrees of freedom, and their variance."""

    squares: np.ndarray
    freedom: np.ndarray
    noise: np.ndarray
    rounding: float

    @classmethod
    def of(cls, sample: Sample, values: np.ndarray) -> "Deviations":
        totals = sample.by_group(sample.total)
        means = divide(sample.by_group(sample.total * values), totals)
        by_row = (values - means[sample.group]) ** 2
        rounding = ROUNDING * np.abs(values).max(initial=0)
        by_row[by_row <= rounding**2] = 0
        squares = sample.by_group(sample.total * by_row)
        lost = np.nan_to_num(divide(sample.by_group(sample.square), totals))  # to the mean
        noise = Errors.of(sample, by_row - divide(squares, totals)[sample.group]).variance
        return cls(squares, totals - lost, noise, rounding)

    @property
    def of_all(self) -> float:
        return float(np.sqrt(divide(self.squares.sum(), self.freedom.sum())))

    def of_pair(self, one: Any, other: Any) -> np.ndarray:
        squares = self.squares[one] + self.squares[other]
        return np.sqrt(divide(squares, self.freedom[one] + self.freedom[other]))

    def standardized(self, gap: Interval, one: Any, other: Any, alpha: float) -> Interval:
        """Its limits allow for the error of the standard deviation too."""
        deviation = self.of_pair(one, other)
        estimate, low, high = (divide(end, deviation) for end in gap)
        squares = self.squares[one] + self.squares[other]
        error = divide(np.sqrt(self.noise[one] + self.noise[other]), 2 * squares)
        stretch = np.exp(-ndtri(alpha / 2) * error)
        least, most = np.sort([estimate / stretch, estimate * stretch], axis=0)
        below = np.hypot(estimate - low, estimate - least)
        above = np.hypot(high - estimate, most - estimate)
        # Whether a gap is real does not hang on the standard deviation.
        low = np.maximum(estimate - below, np.where(low > 0, low / stretch, -np.inf))
        high = np.minimum(estimate + above, np.where(high < 0, high / stretch, np.inf))
        # Where nothing varies, as on a rate card, any gap is beyond every limit.
        fixed = np.where(np.abs(gap.estimate) > self.rounding, np.copysign(np.inf, gap.estimate), 0)
        return Interval(*np.where(deviation == 0, fixed, [estimate, low, high]))
