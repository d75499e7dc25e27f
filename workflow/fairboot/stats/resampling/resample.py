"""The bootstrap, drawn over distinct units rather than over rows.

Resampling n rows with replacement is one multinomial draw over the cells that they fall in, so
the cost does not depend on n. With weights or clusters, each unit is the vector that it adds to
the cells, and the draw is over the distinct vectors.
"""

from collections.abc import Iterator

import numpy as np

from fairboot.core.summary import Summary, Units
from fairboot.seeds import Key, generator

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


def distinct_units(summary: Summary) -> Units:
    """The summary's units, with those that add the same to every sum as one kind."""
    units = summary.units
    if len(units.sizes) == len(units.cell) <= summary.totals.size and _one_cell_each(units):
        return Units(units.sizes, units.kind, units.cell, units.amount)
    vectors = units.matrix(summary.totals.size)
    # Sums of the same weights in another order differ in their last digits.
    rounded, (fraction, exponent) = vectors.copy(), np.frexp(vectors.data)
    rounded.data = np.ldexp(np.round(fraction * 2**32), exponent - 32)
    # Unequal vectors share two random projections with a chance far below that of a memory fault.
    projected = rounded @ generator("projection").random((vectors.shape[1], 2))
    _, first, kind = np.unique(
        projected[:, 0] + 1j * projected[:, 1], return_index=True, return_inverse=True
    )
    order = np.argsort(first)  # an order that no rounding can change
    entries = vectors[first[order]].tocoo()
    sizes = np.bincount(kind, units.sizes)[order].astype(np.int64)
    return Units(sizes, entries.row, entries.col, entries.data)


def _one_cell_each(units: Units) -> bool:
    """Whether each kind of unit adds to one cell, which is its own."""
    kinds = list(range(len(units.sizes)))
    return units.kind.tolist() == kinds and len(set(units.cell.tolist())) == len(kinds)


def resample_units(
    units: Units, shape: tuple[int, ...], key: Key, start: int, stop: int
) -> np.ndarray:
    """The totals of resamples start..stop, each of the `shape` of the summary's."""
    cells, chunks = shape[0] * shape[1], draw_units(units.sizes, key, start, stop)
    if len(units.cell) <= cells and _one_cell_each(units):
        # With resamples innermost in memory, scoring is much faster.
        totals, at = np.zeros((cells, stop - start)).T, 0
        for drawn in chunks:
            totals.T[units.cell, at : at + len(drawn)] = drawn.T
            at += len(drawn)
        if (units.amount != 1).any():
            totals[:, units.cell] *= units.amount
    else:
        vectors = units.matrix(cells)
        totals = np.concatenate([drawn @ vectors for drawn in chunks])
    return totals.reshape(-1, *shape)


def resample(summary: Summary, key: Key, start: int, stop: int) -> np.ndarray:
    """The summary's totals in each of the resamples start..stop."""
    return resample_units(distinct_units(summary), summary.totals.shape, key, start, stop)
