"""The chance that an interval settles a question, and the sizes that make it likely."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.verdicts import Limits, Line
from fairboot.seeds import generator
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.intervals import PAIR_TRIM

LARGEST_SIZE = 1e9
SIMULATED_AUDITS, SIMULATED_RATES, EXTREMES = 20_000, 200_000, 4
Alpha = float | np.ndarray


class Group(NamedTuple):
    """A true rate, and the effective size of its denominator."""

    rate: np.ndarray
    size: np.ndarray

    def at(self, index: Any) -> "Group":
        return Group(self.rate[index], self.size[index])


def _clears(
    one: Group,
    other: Group,
    bound: np.ndarray | float,
    alpha: Alpha,
    times: np.ndarray | float = 1.0,
) -> np.ndarray:
    """The chance that the lower limit of one − times × other lies above `bound`.

    The limit is computed for the expected sample and for one that is a standard error less
    kind, and taken to be normal with that centre and spread.
    """
    variance, other_variance = (side.rate * (1 - side.rate) / side.size for side in (one, other))
    error = np.sqrt(variance + times**2 * other_variance) + 1e-300
    rates = np.stack([one.rate, (one.rate - variance / error).clip(0, 1)])
    others = np.stack([other.rate, (other.rate + times * other_variance / error).clip(0, 1)])
    taken = intervals.proportion(others, other.size, alpha, PAIR_TRIM)
    expected, unkind = intervals.difference(
        intervals.proportion(rates, one.size, alpha, PAIR_TRIM),
        Interval(*(times * part for part in taken)),
    ).low
    return ndtr((expected - bound) / np.maximum(expected - unkind, 1e-12))


def binding_line(limits: Limits, one: np.ndarray, other: np.ndarray) -> Line:
    """For each pair of rates, the limit that lets the higher lie least far above the lower."""
    slopes, heights = np.transpose(list(limits.lines.values()))
    tightest = (np.multiply.outer(np.minimum(one, other), slopes) + heights).argmin(axis=-1)
    return slopes[tightest], heights[tightest]


def is_beyond(one: np.ndarray, other: np.ndarray, line: Line) -> np.ndarray:
    slope, height = line
    return np.maximum(one, other) >= slope * np.minimum(one, other) + height


def power(one: Group, other: Group, alpha: Alpha, line: Line) -> np.ndarray:
    """The chance of the right verdict: `exceeds` beyond the limit and `within` inside it."""
    top, bottom = (
        Group(*np.where(one.rate >= other.rate, *pair)) for pair in ((one, other), (other, one))
    )
    slope, height = line
    beyond = is_beyond(one.rate, other.rate, line)
    bound = np.where(beyond, height, -height / slope)
    above = _clears(top, bottom, bound, alpha, np.where(beyond, slope, 1 / slope))
    if beyond.all():
        return above
    below = _clears(bottom, top, -height / slope, alpha, 1 / slope)
    return np.where(beyond, above, (above + below - 1).clip(0))


def floor_power(one: Group, other: Group, alpha: Alpha, line: Line) -> np.ndarray:
    """The same, where the limit is on their ratio, and only on how far `one` trails."""
    slope = line[0]
    return np.where(
        slope * one.rate >= other.rate,
        _clears(one, other, 0.0, alpha, 1 / slope),
        _clears(other, one, 0.0, alpha, slope),
    )


def _simulated_limits(
    rates: np.ndarray, rows: np.ndarray, prevalence: float, alphas: tuple[float, ...]
) -> list[Interval]:
    """For each α, groups × audits of limits that are ready to be subtracted."""
    rng, audits = (
        generator("power"),
        max(1_000, min(SIMULATED_AUDITS, SIMULATED_RATES // len(rows))),
    )
    sizes = rng.binomial(rows[:, None], prevalence, (len(rows), audits))
    kinds, kind = np.unique(rng.binomial(sizes, rates[:, None]) + 1j * sizes, return_inverse=True)
    share = divide(kinds.real, kinds.imag)
    return [intervals.proportion(share, kinds.imag, alpha, PAIR_TRIM).at(kind) for alpha in alphas]


def simulated_power(
    rates: np.ndarray,
    rows: np.ndarray,
    prevalence: float,
    alphas: tuple[float, float],
    tolerance: float,
) -> tuple[np.ndarray, float]:
    """By simulation: the chance of the right verdict on each gap to group 0, and on all at once.

    `alphas` are for a gap to the reference, and for a pair by itself. Where the gaps are within the
    tolerance, "all" is their spread, which a gate looks at and which clears each of them.
    """
    to_reference, of_pairs = _simulated_limits(rates, rows, prevalence, alphas)
    _, low, high = intervals.difference(to_reference.at(np.s_[1:]), to_reference.at(0))
    if abs(gap := rates[1] - rates[0]) >= tolerance:
        right = low > tolerance if gap >= 0 else high < -tolerance
        return right.mean(axis=1), float(right.all(axis=0).mean())
    right = (-tolerance <= low) & (high <= tolerance)
    # The widest pair is among the groups whose limits reach furthest.
    audits = np.arange(right.shape[1])
    top = np.argsort(-of_pairs.high, axis=0)[:EXTREMES, None]
    bottom = np.argsort(of_pairs.low, axis=0)[None, :EXTREMES]
    widest = intervals.difference(of_pairs.at((top, audits)), of_pairs.at((bottom, audits))).high
    spread = np.where(top == bottom, 0, widest).max(axis=(0, 1))
    is_cleared = spread <= tolerance
    return (right | is_cleared).mean(axis=1), float(is_cleared.mean())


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
    size: np.ndarray, other: Group, alpha: Alpha, wanted: float, tolerance: float = 0.0
) -> np.ndarray:
    """The least gap from `other`, towards one half, likely shown to exceed the tolerance."""
    other = Group(np.minimum(other.rate, 1 - other.rate), other.size)
    return smallest(
        lambda gap: _clears(Group(other.rate + gap, size), other, tolerance, alpha) >= wanted,
        np.full(np.shape(size), 1e-5),
        1 - other.rate,
        steps=12,
    )


def growth_to_settle(
    one: Group, other: Group, alpha: Alpha, wanted: float, line: Line, is_floor: bool
) -> tuple[np.ndarray, np.ndarray]:
    """By what share of itself each group must grow, topping up the smaller first."""
    chance = floor_power if is_floor else power

    def enough(least: np.ndarray) -> np.ndarray:
        grown = (Group(side.rate, np.maximum(side.size, least)) for side in (one, other))
        return chance(next(grown), next(grown), alpha, line) >= wanted

    start = np.minimum(one.size, other.size)
    least = smallest(enough, start, np.full(start.shape, LARGEST_SIZE), steps=12)
    return (least / one.size - 1).clip(0), (least / other.size - 1).clip(0)
