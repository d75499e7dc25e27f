"""Critical values for many comparisons at once."""

from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri


@cache
def pair_alpha(alpha: float, groups: int) -> float:
    """The error rate for each pair at which all pairs of `groups` err with probability `alpha`.

    This is Tukey's studentized range with known variance. scipy.stats has it, but takes longer
    to import than an audit takes to run.
    """
    if groups <= 2:
        return alpha
    smallest, step = np.linspace(-9, 9, 721, retstep=True)
    density = groups * np.exp(-(smallest**2) / 2) / np.sqrt(2 * np.pi) * step
    below = ndtr(smallest)
    low, high = 0.0, 16.0
    for _ in range(40):
        width = (low + high) / 2
        covered = np.sum(density * (ndtr(smallest + width) - below) ** (groups - 1))
        low, high = (width, high) if covered < 1 - alpha else (low, width)
    return float(2 * ndtr(-high / np.sqrt(2)))


def reference_alpha(alpha: float, groups: int) -> float:
    """The same for the gaps from one of `groups` to each of the others, by Šidák's inequality."""
    return alpha if groups <= 2 else 1 - (1 - alpha) ** (1 / (groups - 1))


def smallest_pair_alpha(alpha: float, sizes: np.ndarray) -> float:
    """The error rate for the two smallest groups, whose margin then holds for every pair."""
    if len(sizes) <= 2:
        return alpha
    errors = np.sort(sizes)[:, None] ** -0.5
    errors /= np.hypot(errors[0], errors[1])
    edges = np.linspace(-6, 6, 601)
    below = ndtr(edges / errors)
    low, high = 0.0, 12.0
    for _ in range(20):
        width = (low + high) / 2
        reach = ndtr((edges[:-1] + 0.01 + width) / errors)
        # The chance that the lowest error lies between two edges, and the others within reach.
        covered = np.prod(reach - below[:, :-1], axis=0) - np.prod(reach - below[:, 1:], axis=0)
        low, high = (width, high) if covered.sum() < 1 - alpha else (low, width)
    return float(2 * ndtr(-high))


def band_alpha(correlations: np.ndarray, alpha: float) -> float:
    """The error rate at each point of a path, at which it errs anywhere with probability `alpha`.

    This is Siegmund's approximation, from the correlation of each point with the next.
    """
    steps = -2 * np.log(correlations[correlations < 1 - 1e-12].clip(1e-9))
    low, high = float(-ndtri(alpha / 2)), 10.0
    for _ in range(25):
        critical = (low + high) / 2
        half = critical * np.sqrt(steps) / 2
        overshoot = (ndtr(half) - 0.5) / half / (half * ndtr(half) + _density(half))
        risk = 2 * ndtr(-critical) + critical * _density(critical) * (steps @ overshoot)
        low, high = (critical, high) if risk > alpha else (low, critical)
    return float(2 * ndtr(-high))


def _density(x: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.square(x) / 2) / np.sqrt(2 * np.pi)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. Missing p-values stay missing and are not counted."""
    tested = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    scaled = p_values[tested] * np.arange(len(tested), 0, -1)
    adjusted[tested] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
