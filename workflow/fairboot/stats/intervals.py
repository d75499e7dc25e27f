"""Confidence limits for proportions, and for their differences and ratios.

Each proportion gets Clopper-Pearson limits. Functions of two are built from those limits by the
method of variance estimates recovery (MOVER), which keeps their asymmetry near 0 and 1.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv

from fairboot.stats.metrics import divide

# Clopper-Pearson allows a whole row for the coarseness of a count. A difference of two counts is
# less coarse: enumerating every sample shows that it can spare this much and still cover 95%.
PAIR_TRIM = 0.15


class Interval(NamedTuple):
    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def at(self, index: Any) -> "Interval":
        return Interval(*(part[index] for part in self))

    def complement(self) -> "Interval":
        return Interval(1 - self.estimate, 1 - self.high, 1 - self.low)


def proportion(
    estimate: np.ndarray, size: np.ndarray, alpha: float | np.ndarray, trim: float = 0.0
) -> Interval:
    """Clopper-Pearson limits; `size` may be an effective size, so need not be whole."""
    hits, misses = estimate * size, (1 - estimate) * size
    low = np.where(hits <= 0, 0.0, betaincinv(hits + trim, misses + 1 - trim, alpha / 2))
    high = np.where(misses <= 0, 1.0, betaincinv(hits + 1 - trim, misses + trim, 1 - alpha / 2))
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


def _margin(one: np.ndarray, other: np.ndarray, correlation: np.ndarray | float) -> np.ndarray:
    return np.sqrt(one**2 + other**2 + 2 * correlation * one * other)


def added(one: Interval, other: Interval, correlation: np.ndarray | float = 0.0) -> Interval:
    estimate = one.estimate + other.estimate
    return Interval(
        estimate,
        estimate - _margin(one.estimate - one.low, other.estimate - other.low, correlation),
        estimate + _margin(one.high - one.estimate, other.high - other.estimate, correlation),
    )


def difference(one: Interval, other: Interval, correlation: np.ndarray | float = 0.0) -> Interval:
    return added(one, Interval(-other.estimate, -other.high, -other.low), -correlation)


def _lowest_ratio(top: Interval, bottom: Interval, correlation: np.ndarray | float) -> np.ndarray:
    """The r at which the lower limit of top − r × bottom is 0: a root of a quadratic."""
    down, up = top.estimate - top.low, bottom.high - bottom.estimate
    a = bottom.estimate**2 - up**2
    b = top.estimate * bottom.estimate - correlation * down * up
    c = top.estimate**2 - down**2
    root = divide(c, b + np.sqrt(np.maximum(b**2 - a * c, 0)))
    return np.where((top.low == 0) & ~np.isnan(bottom.estimate), 0.0, root)


def ratio(top: Interval, bottom: Interval, correlation: np.ndarray | float = 0.0) -> Interval:
    """Limits for top ÷ bottom. Over 0, the estimate is NaN and the upper limit infinite."""
    with np.errstate(divide="ignore", over="ignore"):
        high = 1 / _lowest_ratio(bottom, top, correlation)
    return Interval(
        divide(top.estimate, bottom.estimate), _lowest_ratio(top, bottom, correlation), high
    )
