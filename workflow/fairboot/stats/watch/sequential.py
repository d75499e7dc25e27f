"""A gap followed over periods: limits that hold at every look, and an alarm for a change.

Both rest on Robbins' normal mixture. All that is said of a period uses only the periods up to it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.stats.estimators.means import FEWEST_UNITS, MOST_SKEWNESS, skewed_limits

# The mixtures' variances, in those of the first period.
INTERVAL_TUNING, ALARM_TUNING = 1.5, 0.5
HALF_LIFE = 12  # periods, within which a change is thought as likely to begin as later
PSEUDO_ROWS = 4  # of each outcome, which keep a rare one's variance from being too small
FEWEST_VALUES = 30


@dataclass(frozen=True)
class Series:
    """Two groups in the periods that hold both. Each array is periods × (reference, group).

    `size` is the effective number of rows. `second` and `third` are the central moments of values,
    and are None for a rate.
    """

    mean: np.ndarray
    size: np.ndarray
    second: np.ndarray | None = None
    third: np.ndarray | None = None

    @cached_property
    def _running(self) -> dict[str, np.ndarray]:
        """Sums over the periods before each, and over all."""
        size, weight = (
            self.size,
            self.size.prod(axis=1, keepdims=True) / self.size.sum(axis=1, keepdims=True),
        )
        terms = {"weight": weight, "gap": weight * np.diff(self.mean), "pull": weight**2 / size}
        terms |= {"level": weight * self.mean, "size": size, "hits": size * self.mean}
        if self.second is not None and self.third is not None:
            away = self.mean - self.mean[:1]
            terms |= {"first": size * away, "second": size * (self.second + away**2)}
            terms["third"] = size * (self.third + 3 * self.second * away + away**3)
            terms["cubed_pull"] = weight**3 / size**2
        return {
            name: np.vstack([np.zeros((1, own.shape[1])), own.cumsum(axis=0)])
            for name, own in terms.items()
        }

    def _within(self, start: np.ndarray | int, stop: np.ndarray | int) -> dict[str, np.ndarray]:
        return {name: sums[stop] - sums[start] for name, sums in self._running.items()}

    def _moments(self, sums: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """By group, the variance of one row, and its skewness."""
        if self.second is None:
            rate = (sums["hits"] + PSEUDO_ROWS) / (sums["size"] + 2 * PSEUDO_ROWS)
            return rate * (1 - rate), 0 * rate
        first, second, third = (sums[name] / sums["size"] for name in ("first", "second", "third"))
        variance = (second - first**2).clip(0)
        return variance, np.nan_to_num(
            divide(third - 3 * first * second + 2 * first**3, variance**1.5)
        )

    def _skewness(
        self, sums: dict[str, np.ndarray], variance: np.ndarray, shape: np.ndarray
    ) -> np.ndarray:
        """Of the gap. A small group is given the larger of the two groups' skewness."""
        if self.second is None:
            return np.zeros(len(variance))
        shape = np.take_along_axis(shape, np.abs(shape).argmax(axis=-1)[..., None], -1)
        third = np.diff(shape * variance**1.5 * sums["cubed_pull"])[..., 0]
        return np.nan_to_num(divide(third, (variance * sums["pull"]).sum(axis=-1) ** 1.5))

    def _is_enough(self, sums: dict[str, np.ndarray], shape: np.ndarray, fewest: int) -> np.ndarray:
        if self.second is None:
            return np.ones(len(sums["size"]), bool)
        needed = np.maximum(fewest, (2 * np.abs(shape).max(axis=-1) / MOST_SKEWNESS) ** 2)
        return sums["size"].min(axis=-1) >= needed

    def levels(self, start: int, last: int) -> list[float]:
        """The reference's and the group's means over these periods, weighted as their gap is."""
        sums = self._within(start, last + 1)
        return (sums["level"] / sums["weight"]).tolist()

    def so_far(self, alpha: float) -> Interval:
        """The periods' mean gap, with Mantel and Haenszel's weights."""
        sums = self._within(0, np.arange(1, len(self.mean) + 1))
        (variance, shape), weight = self._moments(sums), sums["weight"][:, 0]
        grown = (sums["pull"].sum(axis=1) / sums["pull"][0].sum()) / INTERVAL_TUNING
        critical = np.sqrt((1 + 1 / grown) * (np.log1p(grown) - 2 * np.log(alpha)))
        freedom = np.inf if self.second is None else sums["size"].min(axis=1) - 1
        error, skewness = (
            (variance * sums["pull"]).sum(axis=1) / weight**2,
            self._skewness(sums, variance, shape),
        )
        estimate, *limits = skewed_limits(
            sums["gap"][:, 0] / weight, error, skewness, freedom, 2 * ndtr(-critical)
        )
        limits = np.clip(limits, -1, 1) if self.second is None else limits
        return Interval(
            estimate, *np.where(self._is_enough(sums, shape, FEWEST_UNITS), limits, np.nan)
        )

    def alarm(self, period: int, tolerance: float, alpha: float) -> tuple[int, float] | None:
        """If it rings: the likeliest period at which the gap left the tolerance, and the gap since.

        Each earlier period starts a bet that it did. Their stakes add up to 1 over all time, so by
        Ville's inequality their winnings ever reach 1 ÷ α with a chance of α at most.
        """
        starts = np.arange(period + 1)
        sums = self._within(starts, period + 1)
        (variance, shape), weight = self._moments(sums), sums["weight"][:, 0]
        variance, shape = (
            np.maximum(variance, variance[:1]),
            np.broadcast_to(shape[:1], shape.shape),
        )
        error = np.sqrt((variance * sums["pull"]).sum(axis=1)).clip(1e-150)
        excess = ((np.array([[1], [-1]]) * sums["gap"][:, 0] - tolerance * weight) / error).clip(
            -1e3, 1e3
        )
        skewness = np.abs(self._skewness(sums, variance, shape))
        excess -= skewness * (2 * excess.clip(0, 4) ** 2 + 1) / 6
        grown = sums["pull"].sum(axis=1) / self._running["pull"][1].sum() / ALARM_TUNING
        shrunk = excess * np.sqrt(grown / (1 + grown))
        stake = HALF_LIFE / ((starts + HALF_LIFE) * (starts + HALF_LIFE + 1))  # half on each side
        winnings = np.log(stake) - np.log1p(grown) / 2 + shrunk**2 / 2 + log_ndtr(shrunk)
        winnings[:, ~self._is_enough(sums, shape, FEWEST_VALUES)] = -np.inf
        if not logsumexp(winnings) >= -np.log(alpha):
            return None
        start = int(winnings.max(axis=0).argmax())
        return start, float(sums["gap"][start, 0] / weight[start])
