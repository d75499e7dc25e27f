"""Intervals for estimates that are about normal, from their covariance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide

NODES = 250


def student(alpha: Any, freedom: Any) -> np.ndarray:
    """The critical value of a two-sided interval."""
    return -stdtrit(np.maximum(freedom, 1), alpha / 2)


def allowance(alpha: float, freedom: Any) -> np.ndarray:
    """The factor on a variance that makes a normal interval as wide as Student's."""
    freedom = np.maximum(freedom, 0.1)
    if np.size(freedom) > 10 * NODES and np.isfinite(freedom).all():  # as for many groups' pairs
        nodes = np.geomspace(freedom.min(), freedom.max(), NODES)
        return np.exp(np.interp(freedom, nodes, np.log(allowance(alpha, nodes))))
    return (stdtrit(freedom, alpha / 2) / ndtri(alpha / 2)) ** 2


def fieller(
    top: np.ndarray, bottom: np.ndarray, variances: tuple[Any, Any, Any], critical: np.ndarray
) -> Interval:
    """Limits for top ÷ bottom, given the variance of each and their covariance.

    They are undefined unless the bottom is shown to be above 0.
    """
    of_top, of_bottom, shared = (critical**2 * variance for variance in variances)
    a, b, c = bottom**2 - of_bottom, top * bottom - shared, top**2 - of_top
    root, a = np.sqrt(np.maximum(b**2 - a * c, 0)), np.where(bottom > 0, a, 0)
    return Interval(divide(top, bottom), divide(b - root, a), divide(b + root, a))


@dataclass(frozen=True)
class Normal:
    """One estimate a group, with the degrees of freedom of its variance."""

    values: np.ndarray
    covariance: np.ndarray
    freedom: np.ndarray

    def limits(self, alpha: float) -> Interval:
        margin = student(alpha, self.freedom) * np.sqrt(np.diag(self.covariance).clip(0))
        return Interval(self.values, self.values - margin, self.values + margin)

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]:
        variance, shared = np.diag(self.covariance), self.covariance[one, other]
        scaled = variance**2 / np.maximum(self.freedom, 1)
        freedom = divide((variance[one] + variance[other]) ** 2, scaled[one] + scaled[other])
        critical = student(alpha, np.nan_to_num(freedom))
        gap = self.values[one] - self.values[other]
        margin = critical * np.sqrt((variance[one] + variance[other] - 2 * shared).clip(0))
        variances = variance[one], variance[other], shared
        ratio = fieller(self.values[one], self.values[other], variances, critical)
        return Interval(gap, gap - margin, gap + margin), ratio
