"""Critical values for many comparisons at once."""

from functools import cache

import numpy as np
from scipy.special import ndtr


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


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. Missing p-values stay missing and are not counted."""
    tested = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    scaled = p_values[tested] * np.arange(len(tested), 0, -1)
    adjusted[tested] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
