"""A gap followed over periods: limits that hold at every look, and an alarm for a change.

The limits and the alarm rest on Robbins' normal mixture. All that is said of a period uses only the
periods up to it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr, ndtri

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.verdicts import Gaps, Limits, Line
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.means import FEWEST_UNITS, MOST_SKEWNESS, skewed_limits

# The mixtures' variances, in those of the first period.
INTERVAL_TUNING, ALARM_TUNING = 1.5, 0.5
HALF_LIFE = 12  # periods, within which a change is thought as likely to begin as later
PSEUDO_ROWS = 4  # of each outcome, which keep a rare one's variance from being too small
FEWEST_VALUES = 30
MOST_RECENT = 6  # periods that may stand for the present
ROOM = 3.6  # standard errors from equality to a limit, at which equal groups pass nine times in ten


@dataclass(frozen=True)
class Series:
    """Two groups in the periods that hold both. Each array is periods × (reference, group).

    Attributes
    ----------
    size
        The effective number of rows.
    second, third
        The central moments of values; None for a rate.
    alike
        If clusters return: periods × periods × the two, the correlations of the periods' errors.
    """

    mean: np.ndarray
    size: np.ndarray
    second: np.ndarray | None = None
    third: np.ndarray | None = None
    alike: np.ndarray | None = None

    @cached_property
    def _weight(self) -> np.ndarray:
        """Mantel and Haenszel's."""
        return self.size.prod(axis=1, keepdims=True) / self.size.sum(axis=1, keepdims=True)

    @cached_property
    def _shared_pull(self) -> np.ndarray:
        """For any two places: the sum over the pairs of periods, one before each."""
        assert self.alike is not None
        errors = self._weight / np.sqrt(self.size)
        sums = (self.alike * errors[:, None] * errors[None, :]).cumsum(axis=0).cumsum(axis=1)
        return np.pad(sums, ((1, 0), (1, 0), (0, 0)))

    @cached_property
    def _running(self) -> dict[str, np.ndarray]:
        """Sums over the periods before each, and over all."""
        size = self.size
        weight = self._weight
        terms = {"weight": weight, "pull": weight**2 / size}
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
        """`pull` times a row's variance is that of `level`; `full_pull` allows for returns."""
        sums = {name: running[stop] - running[start] for name, running in self._running.items()}
        sums["full_pull"] = sums["pull"]
        if self.alike is not None:
            shared = self._shared_pull
            pull = shared[stop, stop] - 2 * shared[start, stop] + shared[start, start]
            sums["full_pull"] = np.maximum(sums["pull"], pull)
        return sums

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

    def _combined(
        self, sums: dict[str, np.ndarray], variance: np.ndarray, shape: np.ndarray, times: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of the two levels, each so many `times`, added: its estimate, variance and skewness.

        A small group is given the larger of the two groups' skewness.
        """
        weight = sums["weight"][:, 0]
        times = np.asarray(times, float)
        error = (variance * sums["full_pull"]) @ times**2
        skewness = np.zeros(len(weight))
        if self.second is not None:
            shape = np.take_along_axis(shape, np.abs(shape).argmax(axis=-1)[..., None], -1)
            third = (shape * variance**1.5 * sums["cubed_pull"]) @ times**3
            skewness = np.nan_to_num(divide(third, error**1.5))
        return sums["level"] @ times / weight, error / weight**2, skewness

    def _is_enough(self, sums: dict[str, np.ndarray], shape: np.ndarray, fewest: int) -> np.ndarray:
        if self.second is None:
            return np.ones(len(sums["size"]), bool)
        needed = np.maximum(fewest, (2 * np.abs(shape).max(axis=-1) / MOST_SKEWNESS) ** 2)
        return (sums["size"] * sums["pull"] / sums["full_pull"]).min(axis=-1) >= needed

    def levels(self, start: int, last: int) -> list[float]:
        """The reference's and the group's means over these periods, weighted as their gap is."""
        sums = self._within(start, last + 1)
        return (sums["level"] / sums["weight"]).tolist()

    def so_far(self, alpha: float) -> Gaps:
        """After each period: the periods' mean gap, and the ratios of their mean levels."""
        sums = self._within(0, np.arange(1, len(self.mean) + 1))
        variance, shape = self._moments(sums)
        grown = (sums["pull"].sum(axis=1) / sums["pull"][0].sum()) / INTERVAL_TUNING
        critical = np.sqrt((1 + 1 / grown) * (np.log1p(grown) - 2 * np.log(alpha)))
        freedom = np.inf if self.second is None else sums["size"].min(axis=1) - 1
        is_enough = self._is_enough(sums, shape, FEWEST_UNITS)

        def limits(times: tuple[int, int], least: float) -> Interval:
            moments = self._combined(sums, variance, shape, times)
            estimate, *ends = skewed_limits(*moments, freedom, 2 * ndtr(-critical))
            ends = np.clip(ends, least, 1 if self.second is None else np.inf)
            return Interval(estimate, *np.where(is_enough, ends, np.nan))

        gap = limits((-1, 1), -1 if self.second is None else -np.inf)
        group, other = (limits(times, 0) for times in ((0, 1), (1, 0)))
        is_signed = (group.estimate < 0) | (other.estimate < 0)
        ratio = Interval(*np.where(is_signed, np.nan, intervals.ratio(group, other)))
        if self.second is not None:
            return Gaps(gap, ratio)
        return Gaps(gap, ratio, intervals.ratio(group.complement(), other.complement()))

    def _excess(
        self, sums: dict[str, np.ndarray], variance: np.ndarray, shape: np.ndarray, line: Line
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ways × spans: by how many standard errors one group is too far above the other.

        The second array is what to allow for skewness.
        """
        slope, height = line
        gap, error, skewness = np.transpose(
            [self._combined(sums, variance, shape, times) for times in ((-slope, 1), (1, -slope))],
            (1, 0, 2),
        )
        excess = ((gap - height) / np.sqrt(error).clip(1e-150)).clip(-1e3, 1e3)
        return excess, np.abs(skewness) * (2 * np.abs(excess).clip(max=4) ** 2 + 1) / 6

    def winnings(self, period: int, line: Line) -> np.ndarray:
        """Ways × earlier periods: the logarithm of a bet that the limit was broken from then on."""
        starts = np.arange(period + 1)
        sums = self._within(starts, period + 1)
        variance, shape = self._moments(sums)
        variance = np.maximum(variance, variance[:1])
        shape = np.broadcast_to(shape[:1], shape.shape)
        excess, allowance = self._excess(sums, variance, shape, line)
        grown = sums["pull"].sum(axis=1) / self._running["pull"][1].sum() / ALARM_TUNING
        shrunk = (excess - allowance) * np.sqrt(grown / (1 + grown))
        stake = HALF_LIFE / ((starts + HALF_LIFE) * (starts + HALF_LIFE + 1))  # half on each side
        winnings = np.log(stake) - np.log1p(grown) / 2 + shrunk**2 / 2 + log_ndtr(shrunk)
        return np.where(self._is_enough(sums, shape, FEWEST_VALUES), winnings, -np.inf)

    def of_late(self, length: int, line: Line) -> np.ndarray:
        """Over so many periods up to each, in standard errors: how far inside the limit it lies
        as observed, and at least; and how far equal groups would."""
        stops = np.arange(1, len(self.mean) + 1)
        sums = self._within((stops - length).clip(0), stops)
        variance, shape = self._moments(sums)
        excess, allowance = self._excess(sums, variance, shape, line)
        margins = -excess.max(axis=0), -(excess + allowance).max(axis=0), -excess.mean(axis=0)
        is_enough = self._is_enough(sums, shape, FEWEST_VALUES)
        return np.array([margins[0], *np.where(is_enough, margins[1:], -np.inf)])


@dataclass(frozen=True)
class Watched:
    """A gap, held to its limits. Its ratio is that of the `relative` series, if it has one."""

    series: Series
    limits: Limits
    relative: Series | None = None

    @property
    def _checks(self) -> list[tuple[Series, Line]]:
        return [
            ((self.relative if scale == "ratio" else None) or self.series, line)
            for scale, line in self.limits.lines.items()
        ]

    def so_far(self, alpha: float) -> Gaps:
        gaps = self.series.so_far(alpha)
        return gaps._replace(ratio=self.relative.so_far(alpha).ratio) if self.relative else gaps

    def alarm(self, period: int, alpha: float) -> tuple[int, str] | None:
        """If it rings: the likeliest period at which a limit was first broken, and its scale.

        Each earlier period starts a bet that it was. Their stakes add up to 1 over all time, so by
        Ville's inequality their winnings ever reach 1 ÷ α with a chance of α at most. The limits
        share a bet, as only the tightest can be near, or two that are all but the same.
        """
        winnings = np.array([series.winnings(period, line) for series, line in self._checks])
        best = winnings.max(axis=0)
        if not logsumexp(best) >= -np.log(alpha):
            return None
        way, start = np.unravel_index(best.argmax(), best.shape)
        is_enough = logsumexp(winnings, axis=(1, 2)) >= -np.log(alpha)
        scale = is_enough.argmax() if is_enough.any() else winnings[:, way, start].argmax()
        return int(start), list(self.limits.lines)[scale]

    def now(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """After each period: whether the latest show it within the limits, and how many they are.

        They are the fewest that have the rows for that. No fewer still may look beyond a limit.
        """
        by_length = [
            np.min([series.of_late(length, line) for series, line in self._checks], axis=0)
            for length in range(1, MOST_RECENT + 1)
        ]
        observed, sure, room = np.stack(by_length, axis=1)
        periods = np.arange(room.shape[1])
        is_enough = room >= ROOM
        is_enough[-1] = True
        chosen = is_enough.argmax(axis=0)
        is_within = (sure >= -ndtri(alpha / 2)) & np.logical_and.accumulate(observed >= 0)
        return is_within[chosen, periods], np.minimum(chosen, periods) + 1
