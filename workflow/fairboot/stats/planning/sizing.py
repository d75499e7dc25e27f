"""The further rows, or clusters, that would settle an inconclusive contrast."""

from dataclasses import dataclass, replace

import numpy as np

from fairboot.core.verdicts import Limits
from fairboot.stats.estimators.estimated import SMALL
from fairboot.stats.estimators.rates import SampledRate
from fairboot.stats.planning import power

_GROWTHS = np.geomspace(1, 1e4, 9)


@dataclass(frozen=True)
class Batch:
    """Contrasts of one rate, between the groups at `one` and those at `other`."""

    sampled: SampledRate
    one: np.ndarray
    other: np.ndarray
    alpha: float
    within_alpha: float  # the error rate at which one is shown to be within its limits
    limits: Limits
    is_floor: bool = False  # only their ratio counts, and only that `one` does not trail

    def among(self, kept: list[bool]) -> "Batch":
        return replace(self, one=self.one[kept], other=self.other[kept])

    def _effects(self, growth: float = 1.0) -> np.ndarray:
        sides = (self.one, self.other), (self.other, self.one)
        return np.array(
            [self.sampled.design_effect(self.alpha, *side, self.is_floor, growth) for side in sides]
        )

    def groups(self) -> np.ndarray:
        """Sides × (rate, effective size) × pairs."""
        (value, size), sides = self.sampled.as_proportion, np.array([self.one, self.other])
        return np.stack([value[sides], size[sides] / self._effects()], axis=1)

    def further(self, growth: np.ndarray) -> np.ndarray:
        """Rows, then clusters, of each side that raise its effective size by the share `growth`."""
        design, sides = self.sampled.design, np.array([self.one, self.other])
        rows = design.summary.rows.sum(axis=1)[sides]
        if design.clusters is None:
            return np.ceil([*rows * growth, *np.full(growth.shape, np.nan)])
        if design.summary.units.crossed is not None:  # which kind is lacking is not worked out
            return np.full((4, len(self.one)), np.nan)
        # More clusters also pin the design effect down, so they gain more than their number.
        effects = np.array([self._effects(factor) for factor in _GROWTHS])
        gains = np.log(_GROWTHS[:, None, None] * effects[0] / effects)
        needed = np.log1p(growth)
        for place in np.ndindex(needed.shape):
            saved = np.interp(needed[place], gains[:, *place], gains[:, *place] - np.log(_GROWTHS))
            needed[place] -= saved
        growth = np.expm1(needed).clip(0)
        return np.ceil([*rows * growth, *design.clusters.counts[sides] * growth])

    def questions(self, has_gap: bool) -> np.ndarray:
        """By pair: each side's rate and size, the error rate, and the limit's slope and height."""
        (rate, size), (other_rate, other_size) = self.groups()
        if not has_gap:
            rate = other_rate = (rate * size + other_rate * other_size) / (size + other_size)
        line = power.binding_line(self.limits, rate, other_rate)
        alpha = np.where(power.is_beyond(rate, other_rate, line), self.alpha, self.within_alpha)
        return np.array([rate, size, other_rate, other_size, alpha, *line])


def detectable_gaps(batches: list[Batch], wanted: float) -> np.ndarray:
    """One search serves all the pairs."""
    (_, size), other = np.concatenate([batch.groups() for batch in batches], axis=-1)
    alpha = np.concatenate([np.full(len(batch.one), batch.alpha) for batch in batches])
    return power.detectable_gap(size, power.Group(*other), alpha, wanted)


def _growth(batches: list[Batch], wanted: float, has_gap: bool) -> np.ndarray:
    rate, size, other_rate, other_size, alpha, slope, height = np.hstack(
        [batch.questions(has_gap) for batch in batches]
    )
    sides = power.Group(rate, size), power.Group(other_rate, other_size)
    return np.array(
        power.growth_to_settle(*sides, alpha, wanted, (slope, height), batches[0].is_floor)
    )


def to_settle(batches: list[Batch], wanted: float) -> np.ndarray:
    """For every pair: further rows of each side, then further clusters of each side.

    The rate of a few rows is mostly luck, so they must also be enough if there is no gap at all.
    """
    if not (batches := [batch for batch in batches if len(batch.one)]):
        return np.empty((0, 4))
    growth = _growth(batches, wanted, has_gap=True)
    is_few = np.concatenate([batch.groups()[:, 1].min(axis=0) < SMALL - 0.5 for batch in batches])
    if is_few.any():
        growth = np.where(is_few, np.fmax(growth, _growth(batches, wanted, has_gap=False)), growth)
    parts = np.split(growth, np.cumsum([len(batch.one) for batch in batches])[:-1], axis=1)
    return np.hstack([batch.further(part) for batch, part in zip(batches, parts, strict=True)]).T
