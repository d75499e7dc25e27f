"""A mean in each group, with limits that allow for skewed values."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.quantities import Quantity
from fairboot.core.sample import Sample
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.influence import Errors, MoverEstimates
from fairboot.stats.estimators.normal import student

FEWEST_UNITS = 10
FEWEST_ALIKE = 100  # that it takes to believe that a value is fixed, as by a rate card
# The skewness of a mean, that of its values ÷ √n, beyond which its limits were seen to fail.
MOST_SKEWNESS = 0.9
MOST_IMPLIED, LEAST_SEEN = 10, 0.5  # bounds on the skewness of values that are taken as log-normal
SHORT_SIDE = 0.25  # the share of the correction that is also taken off the other limit
ROUNDING = 1e-12


def skewed_limits(
    estimate: Any, variance: Any, skewness: Any, freedom: Any, alpha: Any
) -> Interval:
    """Student's limits, moved towards the long tail by the first term of their Edgeworth series."""
    critical = student(alpha, freedom)
    shift = np.minimum(np.abs(skewness), 1.5) * (2 * np.minimum(critical, 4) ** 2 + 1) / 6
    long, short = (np.sqrt(variance) * (critical + own) for own in (shift, -SHORT_SIDE * shift))
    below, above = np.where(skewness >= 0, [short, long], [long, short])
    return Interval(estimate, estimate - below, estimate + above)


def _as_log_normal(sample: Sample, relative: np.ndarray) -> float:
    """The skewness that the upper half of positive values implies, which its tail may not show."""
    logs = np.log(relative)
    above = (logs - np.median(logs)).clip(0)
    spread = np.exp(min(2 * np.average(above**2, weights=sample.total), 5))
    return float(min((spread + 2) * np.sqrt(spread - 1), MOST_IMPLIED))


@dataclass(frozen=True)
class Means:
    """`shape` is the skewness of the values about their own group's mean, over all the groups."""

    values: np.ndarray
    errors: Errors
    shape: float
    influence: np.ndarray

    @classmethod
    def of(cls, sample: Sample, values: np.ndarray, is_error: bool = False) -> "Means":
        """An error, unlike a price, is not taken to have a log-normal tail."""
        totals = sample.by_group(sample.total)
        means = divide(sample.by_group(sample.total * values), totals)
        residual = values - means[sample.group]
        residual[np.abs(residual) <= ROUNDING * np.abs(values)] = 0
        influence = residual / totals[sample.group]
        spread = np.sqrt(divide(sample.by_group(sample.total * residual**2), totals))
        scaled = np.nan_to_num(divide(residual, spread[sample.group]))
        shape = float(np.average(scaled * scaled**2, weights=sample.total))
        if not is_error and LEAST_SEEN < shape < MOST_IMPLIED and values.min() > 0:
            shape = max(shape, _as_log_normal(sample, values / means[sample.group]))
        return cls(means, Errors.of(sample, influence), shape, influence)

    @property
    def skewness(self) -> np.ndarray:
        """A small sample mostly misses a long tail, which the other groups may show."""
        own, borrowed = self.errors.skewness, self.shape / np.sqrt(self.errors.size.clip(1))
        return np.where(np.abs(own) > np.abs(borrowed), own, borrowed)

    def doubts(self) -> list[str | None]:
        reasons = {
            "no_rows": np.isnan(self.values),
            "few_units": self.errors.units < FEWEST_UNITS,
            "no_variation": (self.errors.variance == 0) & (self.errors.units < FEWEST_ALIKE),
            "too_skewed": abs(self.shape) > MOST_SKEWNESS * np.sqrt(self.errors.units),
        }
        return [
            next((why for why, own in reasons.items() if own[at]), None)
            for at in range(len(self.values))
        ]

    def estimates(self) -> MoverEstimates:
        errors = self.errors
        limits = partial(
            skewed_limits, self.values, errors.variance, self.skewness, errors.units - 1
        )
        return MoverEstimates(self.values, limits, errors.correlation)


def mean_by_group(quantity: Quantity, sample: Sample, values: np.ndarray) -> Estimated:
    means, rows = Means.of(sample, values, quantity.name != "mean"), sample.by_group(sample.count)
    return Estimated(quantity, sample.attribute, means.estimates(), rows, means.doubts())
