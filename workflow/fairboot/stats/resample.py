"""The bootstrap, drawn over distinct units rather than over rows.

Resampling n rows with replacement is one multinomial draw over the cells that they fall in, so
the cost does not depend on n. With weights or clusters, each unit is the vector that it adds to
the cells, and the draw is over the distinct vectors.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairboot.seeds import Key, generator
from fairboot.stats.outcomes import CELLS, Outcomes, unit_of

# Each block of resamples has its own stream, so resample i is the same however work is sharded.
BLOCK = 400
CHUNK_VALUES = 2_000_000
# A multinomial costs about this many times more for a category than an index does for a unit.
MULTINOMIAL_COST = 6


def draw_units(sizes: np.ndarray, key: Key, start: int, stop: int) -> Iterator[np.ndarray]:
    """How often each kind of unit is drawn in resamples start..stop, in chunks of resamples."""
    units, kinds = int(sizes.sum()), len(sizes)
    chunk = max(1, CHUNK_VALUES // kinds)
    by_index = kinds > BLOCK and kinds * MULTINOMIAL_COST > units
    kind_of = np.repeat(np.arange(kinds), sizes) if by_index else sizes
    for first in range(start - start % BLOCK, stop, BLOCK):
        rng, last = generator(*key, first // BLOCK), min(first + BLOCK, stop)
        for at in range(first, last, chunk):
            count = min(chunk, last - at)
            if by_index:
                picks = (kind_of[rng.integers(units, size=units)] for _ in range(count))
                drawn = np.stack([np.bincount(pick, minlength=kinds) for pick in picks])
            else:
                drawn = rng.multinomial(units, sizes / units, size=count)
            if at + count > start:
                yield drawn[max(0, start - at) :]


def unit_vectors(
    cell: np.ndarray, cells: int, weight: np.ndarray | None, cluster: np.ndarray | None
) -> Any:
    """A sparse units × cells matrix of what each row, or each cluster, adds to the cells."""
    from scipy.sparse import csr_array

    unit = unit_of(len(cell), cluster)
    values = np.ones(len(cell)) if weight is None else weight
    return csr_array((values, (unit, cell)), shape=(unit.max() + 1, cells))


def _merge_equal(vectors: Any) -> tuple[Any, np.ndarray]:
    # Unequal vectors share two random projections with a chance far below that of a memory fault.
    projected = vectors @ generator("projection").random((vectors.shape[1], 2))
    _, first, sizes = np.unique(
        projected[:, 0] + 1j * projected[:, 1], return_index=True, return_counts=True
    )
    order = np.argsort(first)  # an order that no rounding can change
    return vectors[first[order]], sizes[order]


@dataclass(frozen=True)
class Units:
    """A sample reduced to its distinct units: all that resampling needs.

    Kind k occurs `sizes[k]` times, and each adds `amount[i]` to `cell[i]` where `kind[i]` is k.
    """

    groups: int
    sizes: np.ndarray
    kind: np.ndarray
    cell: np.ndarray
    amount: np.ndarray

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Units":
        groups, rows = len(outcomes.row_counts), outcomes.row_counts.ravel()
        if outcomes.weight is None and outcomes.cluster is None:
            filled = np.flatnonzero(rows)
            return cls(groups, rows[filled], np.arange(len(filled)), filled, np.ones(len(filled)))
        vectors, sizes = _merge_equal(
            unit_vectors(outcomes.cell, rows.size, outcomes.weight, outcomes.cluster)
        )
        entries = vectors.tocoo()
        return cls(groups, sizes, entries.row, entries.col, entries.data)

    def resample(self, key: Key, start: int, stop: int) -> np.ndarray:
        """The confusion counts of resamples start..stop, as resamples × groups × 4."""
        cells, chunks = self.groups * len(CELLS), draw_units(self.sizes, key, start, stop)
        if len(self.sizes) == len(self.cell) <= cells and len(set(self.cell)) == len(self.cell):
            # Each kind is one cell. With resamples innermost in memory, scoring is much faster.
            counts, at = np.zeros((cells, stop - start)).T, 0
            for drawn in chunks:
                counts.T[self.cell, at : at + len(drawn)] = drawn.T
                at += len(drawn)
            if (self.amount != 1).any():
                counts[:, self.cell] *= self.amount
        else:
            from scipy.sparse import csr_array

            vectors = csr_array((self.amount, (self.kind, self.cell)), (len(self.sizes), cells))
            counts = np.concatenate([drawn @ vectors for drawn in chunks])
        return counts.reshape(-1, self.groups, len(CELLS))


def resample_counts(outcomes: Outcomes, key: Key, start: int, stop: int) -> np.ndarray:
    return Units.of(outcomes).resample(key, start, stop)
