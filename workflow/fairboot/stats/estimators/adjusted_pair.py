"""Two groups' means over the same mix of people, and the limits that follow if they are rates."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from scipy.special import ndtr

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.sample import Sample
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.intervals import PAIR_TRIM, PSEUDO_ROWS
from fairboot.stats.estimators.normal import allowance
from fairboot.stats.estimators.rates import off_the_edge

FREEDOM_TO_NARROW = 20  # that it takes to trust a variance below that of unadjusted rows
FEW_CLUSTERS_WITH_OUTCOME = 5


class AdjustedPair(ABC):
    """Its `sample` has the rows that are used. A row's `side` is 1, or 0 for the reference."""

    sample: Sample
    values: np.ndarray
    side: np.ndarray

    @property
    @abstractmethod
    def pooled(self) -> np.ndarray:
        """Each side's mean."""

    @property
    @abstractmethod
    def sizes(self) -> np.ndarray:
        """Each side's effective number of people."""

    @property
    @abstractmethod
    def clusters(self) -> np.ndarray:
        """Each side's effective number of clusters, or else of people."""

    @property
    @abstractmethod
    def freedom(self) -> float: ...

    @property
    @abstractmethod
    def matched(self) -> np.ndarray:
        """Each side's people who have somebody comparable on the other."""

    @abstractmethod
    def moments(self, times: float, gap: float) -> tuple[float, float]:
        """The variance and the third moment of group − `times` × reference − `gap`."""

    @abstractmethod
    def complement(self) -> Self:
        """For 1 − the values."""

    @property
    def gap(self) -> float:
        return float(self.pooled[1] - self.pooled[0])

    def _clusters_with_rarer_outcome(self) -> int:
        assert self.sample.cluster is not None
        is_rarer = self.values == (self.pooled < 0.5)[self.side]
        pieces = np.unique((self.sample.cluster * 2 + self.side)[is_rarer])
        return int(np.bincount(pieces % 2, minlength=2).min())

    def _unstratified(self, times: float) -> float:
        rates = off_the_edge(self.pooled.clip(0, 1), self.sizes)
        return float(rates * (1 - rates) / self.sizes @ [times**2, 1])

    def _design_effect(self, times: float, gap: float, alpha: float) -> float:
        """For rates: the variance ÷ that of two plain proportions, allowing for its own error."""
        unstratified = self._unstratified(times)
        seen = self.moments(times, gap)[0] / unstratified
        pseudo = PSEUDO_ROWS * float(self.sizes**-2.0 @ [times**2, 1]) / 2 / unstratified
        cautious = seen * float(allowance(alpha, max(self.freedom, 1))) + pseudo
        if self.sample.cluster is None:
            return (
                min(cautious, max(seen, 1)) if self.freedom >= FREEDOM_TO_NARROW else max(seen, 1)
            )
        ceiling = max(float((self.sizes / self.clusters).max()), seen)
        if self._clusters_with_rarer_outcome() < FEW_CLUSTERS_WITH_OUTCOME:
            return ceiling
        return min(cautious if self.freedom >= FREEDOM_TO_NARROW else max(cautious, 1), ceiling)

    def _rate_limits(self, effect: float, alpha: float) -> tuple[Interval, Interval]:
        limits = intervals.proportion(self.pooled.clip(0, 1), self.sizes / effect, alpha, PAIR_TRIM)
        return limits.at(1), limits.at(0)

    def rate_gap(self, alpha: float) -> Interval:
        return intervals.difference(
            *self._rate_limits(self._design_effect(1, self.gap, alpha), alpha)
        )

    def rate_ratio(self, alpha: float) -> Interval:
        ratio = float(divide(self.pooled[1], self.pooled[0]))
        contrast = (ratio, 0.0) if ratio > 0 else (1.0, self.gap)
        return intervals.ratio(*self._rate_limits(self._design_effect(*contrast, alpha), alpha))

    def rate_p_value(self) -> float:
        error = np.sqrt(self._design_effect(1, self.gap, 0.05) * self._unstratified(1))
        return float(2 * ndtr(-abs(self.gap) / error))
