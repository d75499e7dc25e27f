"""Confidence limits for proportions, and for their differences and ratios.

Each proportion gets Clopper-Pearson limits. Functions of two are built from those limits by the
method of variance estimates recovery (MOVER), which keeps their asymmetry near 0 and 1.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy  # which loads its parts on first use

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide

# Clopper-Pearson allows a whole row for the coarseness of a count. A difference of two counts is
# less coarse: enumerating every sample shows that it can spare this much and still cover 95%.
PAIR_TRIM = 0.15
PSEUDO_ROWS = 2  # discordant ones, added to the variance of a matched or an adjusted gap


def proportion(
    estimate: np.ndarray, size: np.ndarray, alpha: float | np.ndarray, trim: float = 0.0
) -> Interval:
    """Clopper-Pearson limits; `size` may be an effective size, so need not be whole."""
    hits, misses = estimate * size, (1 - estimate) * size
    quantile = scipy.special.betaincinv
    low = np.where(hits <= 0, 0.0, quantile(hits + trim, misses + 1 - trim, alpha / 2))
    high = np.where(misses <= 0, 1.0, quantile(hits + 1 - trim, misses + trim, 1 - alpha / 2))
    return Interval(estimate, np.minimum(low, estimate), np.maximum(high, estimate))


class WeightedCount(NamedTuple):
    """A sum of weights, its variance, and the weight of the heaviest row that it may yet gain."""

    total: np.ndarray
    variance: np.ndarray
    heaviest: np.ndarray

    @property
    def typical(self) -> np.ndarray:
        return np.where(self.total > 0, divide(self.variance, self.total), self.heaviest)

    def at(self, index: Any, design_effect: np.ndarray) -> "WeightedCount":
        total, variance, heaviest = (part[index] for part in self)
        return WeightedCount(total, variance * design_effect, heaviest * design_effect)

    def as_gamma(self, rows: float, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shape and scale of a gamma variable like this count with some further rows."""
        mean, variance = self.total + rows * weight, self.variance + rows * weight**2
        return divide(mean**2, variance), divide(variance, mean)


def _lowest_share(
    hits: WeightedCount, misses: WeightedCount, alpha: float, trim: float
) -> np.ndarray:
    hit_shape, hit_scale = hits.as_gamma(trim, hits.typical)
    miss_shape, miss_scale = misses.as_gamma(1 - trim, misses.heaviest)
    share = scipy.special.betaincinv(hit_shape, miss_shape, alpha / 2)
    low = share * hit_scale / (share * hit_scale + (1 - share) * miss_scale)
    return np.where(hits.total > 0, low, 0.0)


def weighted_proportion(
    hits: WeightedCount, misses: WeightedCount, alpha: float, trim: float = 0.0
) -> Interval:
    """Limits for hits ÷ (hits + misses), each with one adverse row of the heaviest weight added.

    With equal weights these are Clopper-Pearson's. They stay right where hits and misses were
    sampled at different rates, which no single effective size can describe.
    """
    low, high = (
        _lowest_share(hits, misses, alpha, trim),
        1 - _lowest_share(misses, hits, alpha, trim),
    )
    estimate = np.broadcast_to(divide(hits.total, hits.total + misses.total), low.shape)
    return Interval(estimate, np.minimum(low, estimate), np.maximum(high, estimate))


def gap(
    one: np.ndarray,
    one_size: np.ndarray,
    other: np.ndarray,
    other_size: np.ndarray,
    alpha: float | np.ndarray,
) -> Interval:
    """The difference of two independent proportions."""
    return difference(
        proportion(one, one_size, alpha, PAIR_TRIM), proportion(other, other_size, alpha, PAIR_TRIM)
    )


def added(one: Interval, other: Interval) -> Interval:
    estimate = one.estimate + other.estimate
    return Interval(
        estimate,
        estimate - np.hypot(one.estimate - one.low, other.estimate - other.low),
        estimate + np.hypot(one.high - one.estimate, other.high - other.estimate),
    )


def difference(one: Interval, other: Interval) -> Interval:
    return added(one, other.negated())


def _lowest_ratio(top: Interval, bottom: Interval, correlation: Any) -> np.ndarray:
    """The r at which the lower limit of top − r × bottom is 0: a root of a quadratic."""
    a = bottom.estimate**2 - (bottom.high - bottom.estimate) ** 2
    b = top.estimate * bottom.estimate
    if np.any(correlation):
        b = b - correlation * (top.estimate - top.low) * (bottom.high - bottom.estimate)
    c = top.estimate**2 - (top.estimate - top.low) ** 2
    root = divide(c, b + np.sqrt(np.maximum(b**2 - a * c, 0)))
    return np.where((top.low == 0) & ~np.isnan(bottom.estimate), 0.0, root)


def ratio(top: Interval, bottom: Interval, correlation: Any = 0.0) -> Interval:
    """Limits for top ÷ bottom. Over 0, the estimate is NaN and the upper limit infinite."""
    with np.errstate(divide="ignore", over="ignore"):
        high = 1 / _lowest_ratio(bottom, top, correlation)
    low = _lowest_ratio(top, bottom, correlation)
    return Interval(divide(top.estimate, bottom.estimate), low, high)
