"""The further rows, or clusters, that would settle an inconclusive contrast."""

from dataclasses import dataclass

import numpy as np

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
    relative: bool = False

    def _effects(self, growth: float = 1.0) -> np.ndarray:
        sides = (self.one, self.other), (self.other, self.one)
        return np.array(
            [self.sampled.design_effect(self.alpha, *side, self.relative, growth) for side in sides]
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
        # More clusters also pin the design effect down, so they gain more than their number.
        effects = np.array([self._effects(factor) for factor in _GROWTHS])
        gains = np.log(_GROWTHS[:, None, None] * effects[0] / effects)
        needed = np.log1p(growth)
        for place in np.ndindex(needed.shape):
            saved = np.interp(needed[place], gains[:, *place], gains[:, *place] - np.log(_GROWTHS))
            needed[place] -= saved
        growth = np.expm1(needed).clip(0)
        return np.ceil([*rows * growth, *design.clusters.counts[sides] * growth])


def stacked(batches: list[Batch]) -> tuple[power.Group, power.Group, np.ndarray]:
    """Both sides of all the pairs, and their error rates, so that one search serves them all."""
    one, other = np.concatenate([pairs.groups() for pairs in batches], axis=-1)
    alpha = np.concatenate([np.full(len(pairs.one), pairs.alpha) for pairs in batches])
    return power.Group(*one), power.Group(*other), alpha


def to_settle(batches: list[Batch], wanted: float, chance: power.Chance) -> np.ndarray:
    """For every pair: further rows of each side, then further clusters of each side."""
    if not (batches := [pairs for pairs in batches if len(pairs.one)]):
        return np.empty((0, 4))
    growth = np.array(power.growth_to_settle(*stacked(batches), wanted, chance))
    parts = np.split(growth, np.cumsum([len(pairs.one) for pairs in batches])[:-1], axis=1)
    return np.hstack([pairs.further(part) for pairs, part in zip(batches, parts, strict=True)]).T
