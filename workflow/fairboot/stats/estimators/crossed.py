"""What a second kind of cluster, such as the names in some prompts, adds to a variance.

The first kind's variance already holds each cell's own luck, so that is taken off the second's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairboot.core.metrics import divide
from fairboot.stats.estimators.normal import allowance


def _joined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Codes from 0 for the pairs of codes."""
    return np.unique(one.astype(np.int64) * (other.max() + 1) + other, return_inverse=True)[1]


def _products(unit: np.ndarray, group: np.ndarray, groups: int, errors: np.ndarray) -> np.ndarray:
    """Groups × groups: the sum over units of the products of their groups' errors."""
    from scipy.sparse import csr_array

    matrix = csr_array((errors, (unit, group)), (unit.max() + 1, groups))
    return np.asarray((matrix.T @ matrix).toarray())


def _own_luck(piece: np.ndarray, cell: np.ndarray, errors: np.ndarray, sizes: np.ndarray) -> Any:
    """By row: its error, less its share of its piece's if that has other cells to show it."""
    cells = np.bincount(piece[np.unique(cell, return_index=True)[1]])[piece]
    share = np.nan_to_num(divide(sizes, np.bincount(piece, sizes)[piece]))
    apart = (errors - share * np.bincount(piece, errors)[piece]) * np.sqrt(divide(cells, cells - 1))
    return np.where(cells > 1, apart, errors)


@dataclass(frozen=True)
class Crossing:
    """Of a mean in each group.

    Attributes
    ----------
    covariance, counted, overlap
        Groups × groups: by the second kind alone; the part of that which the first kind has too;
        and the sum of the products of the groups' shares in each cluster of the second kind.
    """

    covariance: np.ndarray
    counted: np.ndarray
    overlap: np.ndarray

    @classmethod
    def of(
        cls,
        kinds: tuple[np.ndarray, np.ndarray],
        group: np.ndarray,
        groups: int,
        errors: np.ndarray,
        sizes: np.ndarray,
    ) -> "Crossing":
        """By row: its two clusters, its part in its group's error, and its weight."""
        first, second = kinds
        shares = np.nan_to_num(divide(sizes, np.bincount(group, sizes, groups)[group]))
        piece = _joined(second, group)
        unswayed = errors / np.sqrt((1 - np.bincount(piece, shares)[piece]).clip(0.05))
        both = _joined(first, second)
        luck = _own_luck(_joined(first, group), _joined(both, group), errors, sizes)
        return cls(
            _products(second, group, groups, unswayed),
            _products(both, group, groups, luck),
            _products(second, group, groups, shares),
        )

    @property
    def counts(self) -> np.ndarray:
        """Each group's effective number of clusters of the second kind."""
        return np.nan_to_num(divide(1, np.diag(self.overlap))).round(9)

    @property
    def added(self) -> np.ndarray:
        """The further covariance, which lowers the variance of no contrast."""
        sizes, axes = np.linalg.eigh(self.covariance - self.counted)
        return (axes * sizes.clip(0)) @ axes.T

    def _allowing(self, seen: Any, counted: Any, freedom: Any, alpha: float) -> np.ndarray:
        """One cluster shows nothing of how they differ."""
        return np.where(freedom > 0.5, (allowance(alpha, freedom) * seen - counted).clip(0), np.inf)

    def of_groups(self, alpha: float) -> np.ndarray:
        """The further variance, allowing for its own error."""
        seen, counted = np.diag(self.covariance), np.diag(self.counted)
        return self._allowing(seen, counted, self.counts - 1, alpha)

    def of_contrast(self, one: Any, other: Any, scale: np.ndarray, alpha: float) -> np.ndarray:
        """The same for the gap of the groups at these indexes, each times its `scale`."""

        def of_gap(products: np.ndarray) -> np.ndarray:
            apart = np.diag(products) * scale**2
            return apart[one] + apart[other] - 2 * products[one, other] * scale[one] * scale[other]

        fewest = np.minimum(self.counts[one], self.counts[other]) - 1
        seen = np.diag(self.covariance) * scale**2
        noise = divide(seen**2, self.counts - 1)
        welch = divide((seen[one] + seen[other]) ** 2, noise[one] + noise[other])
        freedom = np.where(self.overlap[one, other] > 0, fewest, np.fmax(welch, fewest))
        return self._allowing(of_gap(self.covariance), of_gap(self.counted), freedom, alpha)
