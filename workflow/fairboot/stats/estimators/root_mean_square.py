"""The root mean square of errors in each group, with limits that are set on its logarithm."""

from functools import partial

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.quantities import Quantity
from fairboot.core.sample import Sample
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.influence import MoverEstimates
from fairboot.stats.estimators.means import Means
from fairboot.stats.estimators.normal import student


def _limits(roots: np.ndarray, variance: np.ndarray, freedom: np.ndarray, alpha: float) -> Interval:
    """`variance` is that of the logarithm of a mean square, which runs low by half as much."""
    margin = student(alpha, freedom) * np.sqrt(variance)
    ends = (roots * np.exp((variance / 2 + side * margin) / 2) for side in (-1, 1))
    return Interval(roots, np.minimum(next(ends), roots), next(ends))


def root_mean_square_by_group(quantity: Quantity, sample: Sample, errors: np.ndarray) -> Estimated:
    """A small group mostly misses a long tail, so its squares vary at least as everyone's do."""
    squares = Means.of(sample, errors**2, is_error=True)
    relative = np.nan_to_num(divide(errors**2, squares.values[sample.group]), nan=1)
    pooled = np.average((relative - 1) ** 2, weights=sample.total)
    own = np.nan_to_num(divide(squares.errors.variance, squares.values**2))
    variance = np.maximum(own, pooled / (squares.errors.size - 3).clip(1))
    roots = np.sqrt(squares.values)
    freedom = (squares.errors.units - 1) / max(pooled, 1)  # a long tail makes the variance unsure
    limits = partial(_limits, roots, variance, freedom)
    estimates = MoverEstimates(roots, limits, squares.errors.correlation)
    rows = sample.by_group(sample.count)
    return Estimated(quantity, sample.attribute, estimates, rows, squares.doubts())
