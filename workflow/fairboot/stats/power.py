"""The chance that a gap's interval settles a question, and the sizes that make it likely."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from fairboot.stats import intervals

LARGEST_SIZE = 1e9
Alpha = float | np.ndarray


def _clears(
    rate: np.ndarray,
    size: np.ndarray,
    other: np.ndarray,
    other_size: np.ndarray,
    bound: np.ndarray | float,
    alpha: Alpha,
) -> np.ndarray:
    """The chance that the lower limit of rate − other lies above `bound`.

    The limit is computed for the expected sample and for one that is a standard error less
    kind, and taken to be normal with that centre and spread.
    """
    variance, other_variance = rate * (1 - rate) / size, other * (1 - other) / other_size
    error = np.sqrt(variance + other_variance) + 1e-300
    rates = np.stack([rate, (rate - variance / error).clip(0, 1)])
    others = np.stack([other, (other + other_variance / error).clip(0, 1)])
    expected, unkind = intervals.gap(rates, size, others, other_size, alpha).low
    return ndtr((expected - bound) / np.maximum(expected - unkind, 1e-12))


def power(
    rate: np.ndarray,
    size: np.ndarray,
    other: np.ndarray,
    other_size: np.ndarray,
    tolerance: float,
    alpha: Alpha,
) -> np.ndarray:
    """The chance of the right verdict: `exceeds` beyond the tolerance and `within` inside it."""
    rate, size, other, other_size = np.broadcast_arrays(rate, size, other, other_size)
    larger = rate >= other
    top = np.where(larger, rate, other), np.where(larger, size, other_size)
    bottom = np.where(larger, other, rate), np.where(larger, other_size, size)
    beyond = np.abs(rate - other) >= tolerance
    above = _clears(*top, *bottom, np.where(beyond, tolerance, -tolerance), alpha)
    if beyond.all():
        return above
    return np.where(beyond, above, (above + _clears(*bottom, *top, -tolerance, alpha) - 1).clip(0))


def smallest(
    enough: Callable[[np.ndarray], np.ndarray], low: np.ndarray, high: np.ndarray, steps: int
) -> np.ndarray:
    """Bisect on a log scale for the least value that is enough; NaN where none below `high` is."""
    limit = high
    for _ in range(steps):
        middle = np.sqrt(low * high)
        passed = enough(middle)
        low, high = np.where(passed, low, middle), np.where(passed, middle, high)
    return np.where(high < limit, high, np.nan)


def detectable_gap(
    size: np.ndarray, other: np.ndarray, other_size: np.ndarray, alpha: Alpha, wanted: float
) -> np.ndarray:
    """The least gap from the rate `other`, towards one half, whose interval likely excludes 0."""
    other = np.minimum(other, 1 - other)
    return smallest(
        lambda gap: _clears(other + gap, size, other, other_size, 0.0, alpha) >= wanted,
        np.full(np.shape(size), 1e-5),
        1 - other,
        steps=12,
    )


def size_to_settle(
    rate: np.ndarray,
    size: np.ndarray,
    other: np.ndarray,
    other_size: np.ndarray,
    tolerance: float,
    alpha: Alpha,
    wanted: float,
) -> np.ndarray:
    """The size to which both groups must be topped up, if these rates are the true ones."""

    def enough(floor: np.ndarray) -> np.ndarray:
        sizes = np.maximum(size, floor), np.maximum(other_size, floor)
        return power(rate, sizes[0], other, sizes[1], tolerance, alpha) >= wanted

    return smallest(enough, np.minimum(size, other_size), np.full(size.shape, LARGEST_SIZE), 12)
