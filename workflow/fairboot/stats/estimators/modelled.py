"""The overlap-weighted gap, for controls in which too few people are exactly alike.

It is the slope of the outcome on the group, once the controls' prediction of each is taken out. So
its bias is the product of two errors. Within strata, its weights would be Mantel and Haenszel's.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairboot.core.controls import Strata
from fairboot.core.metrics import divide
from fairboot.core.sample import Sample
from fairboot.stats.estimators.adjusted_pair import AdjustedPair
from fairboot.stats.estimators.flexible_fit import Fit, Terms

RARER = 20  # times than overall: where the other group is so rare, a person has nobody comparable
_GUIDES = np.array([[1, 0, 0], [0, 1, 1]])  # the side, and the value


@dataclass(frozen=True)
class Modelled(AdjustedPair):
    """Both sides must have rows.

    Attributes
    ----------
    residuals
        3 × rows: of the side; and of the value less `centre` on each side, with 0 on the other.
    is_alone, sharing
        See `LeftOut`.
    """

    sample: Sample
    side: np.ndarray
    values: np.ndarray
    centre: float
    residuals: np.ndarray
    is_alone: np.ndarray
    sharing: float

    @classmethod
    def of(cls, sample: Sample, side: np.ndarray, values: np.ndarray) -> "Modelled":
        assert isinstance(sample.stratum, Strata)
        centre = float(np.average(values, weights=sample.total))
        targets = np.array([side, (1 - side) * (values - centre), side * (values - centre)], float)
        terms = Terms.of(sample.stratum.controls, sample.count)
        return cls(sample, side, values, centre, *Fit(terms, targets, _GUIDES, sample).left_out())

    def complement(self) -> "Modelled":
        residuals = self.residuals * [[1], [-1], [-1]]
        return replace(self, values=1 - self.values, centre=1 - self.centre, residuals=residuals)

    @cached_property
    def _chance(self) -> np.ndarray:
        """By row, that of being in the group."""
        return (self.side - self.residuals[0]).clip(0, 1)

    @cached_property
    def _surprise(self) -> np.ndarray:
        return (self.side - self._chance) * ~self.is_alone

    @cached_property
    def _information(self) -> float:
        return float(self.sample.total @ (self._surprise * self.residuals[0]))

    @cached_property
    def _share(self) -> float:
        return float(np.average(self.side, weights=self.sample.total))

    @property
    def overlap(self) -> float:
        """The share of the information that the controls leave."""
        return self._information / (self.sample.total.sum() * self._share * (1 - self._share))

    @cached_property
    def _pull(self) -> np.ndarray:
        return divide(self._surprise, self._information)

    @cached_property
    def _slopes(self) -> np.ndarray:
        """The reference's rows are marked by 1 − the side, so its slope is negated."""
        return self.residuals[1:] @ (self.sample.total * self._pull) * [-1, 1]

    @cached_property
    def pooled(self) -> np.ndarray:
        return self.centre + self._slopes

    def _by_side(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.side, amounts, 2)

    @cached_property
    def sizes(self) -> np.ndarray:
        totals = self._by_side(self.sample.total * self._surprise)
        return np.nan_to_num(
            divide(totals**2, self._by_side(self.sample.square * self._surprise**2))
        )

    @cached_property
    def clusters(self) -> np.ndarray:
        if self.sample.cluster is None:
            return self.sizes
        pieces, piece = np.unique(self.sample.cluster * 2 + self.side, return_inverse=True)
        pulls = np.bincount(piece, self.sample.total * self._surprise)
        sums = (np.bincount(pieces % 2, amounts, 2) for amounts in (pulls, pulls**2))
        return np.nan_to_num(divide(next(sums) ** 2, next(sums)))

    @property
    def freedom(self) -> float:
        return float(self.clusters.min() - 1)

    @cached_property
    def matched(self) -> np.ndarray:
        from scipy.optimize import isotonic_regression

        # The chances are noisy, so each is replaced by the share that rows like it really have.
        _, band = np.unique(self._chance.round(2), return_inverse=True)
        totals = np.bincount(band, self.sample.total)
        shares = np.bincount(band, self.sample.total * self.side) / totals
        chance = isotonic_regression(shares, weights=totals).x[band]
        of_own_side = np.where(self.side, chance, 1 - chance)
        overall = np.where(self.side, self._share, 1 - self._share)
        is_apart = of_own_side * (1 - overall) > RARER * overall * (1 - of_own_side)
        return self._by_side(self.sample.count * ~(is_apart | self.is_alone))

    def moments(self, times: float, gap: float) -> tuple[float, float]:
        of_side, of_reference, of_group = self.residuals
        errors = of_group - self._slopes[1] * of_side
        errors += times * (of_reference + self._slopes[0] * of_side)
        influence = self._pull * errors * self.sharing**0.5
        sample = self.sample
        if sample.cluster is None:
            squares = influence**2
            return float(sample.square @ squares), float(sample.cube @ (squares * influence))
        by_cluster = np.bincount(sample.cluster, sample.total * influence)
        lost = 1 + 1 / max(self.freedom, 1)
        return float(lost * by_cluster @ by_cluster), float((by_cluster**3).sum())
