"""Rows reduced to their cells by group. Every rate and every resample reads only this."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairboot.core.cells import Layout

PIECE = 2**16
# Rows of one cell whose weights are within 13% are resampled as one kind, at their mean weight.
# That loses about 0.1% of the variance, and makes the cost independent of the number of rows.
BANDS_AN_E_FOLD = 8
BALANCED = 0.9  # of the units; a few tries may have failed
UNKNOWN = -1  # the code of a row that has no value for a key


def tally(codes: np.ndarray, size: int, amount: np.ndarray | None = None) -> np.ndarray:
    """How often each code occurs, or the sum of its amounts."""
    if amount is not None:
        return np.bincount(codes, amount, size)
    # bincount widens its input, which is slow unless it is done in pieces.
    step = max(PIECE, size)
    counts = np.bincount(codes[:step], minlength=size)
    for start in range(step, len(codes), step):
        counts += np.bincount(codes[start : start + step], minlength=size)
    return counts


def people_in(
    cell: np.ndarray, cells: int, count: np.ndarray | None, cluster: np.ndarray | None
) -> np.ndarray:
    """By cell. A cluster counts once, since its rows may all be one person's."""
    if cluster is None:
        return tally(cell, cells, count).astype(np.int64)
    pairs = np.unique(cluster.astype(np.int64) * cells + cell)
    return np.bincount(pairs % cells, minlength=cells)


def unit_of(rows: int, cluster: np.ndarray | None) -> np.ndarray:
    """Each row's independent unit, numbered from 0: its cluster, or else itself."""
    return np.arange(rows) if cluster is None else np.unique(cluster, return_inverse=True)[1]


@dataclass(frozen=True)
class Attribute:
    """A key that divides rows into groups. `codes`, `reference` and `protected` index `groups`."""

    name: str
    groups: tuple[str, ...]
    codes: np.ndarray
    reference: int = 0
    protected: int | None = None

    @classmethod
    def of_everyone(cls, rows: int) -> "Attribute":
        """All the rows as one group."""
        return cls("", ("",), np.zeros(rows, np.int8))

    @property
    def compared(self) -> list[int]:
        """Every group but the reference."""
        return [group for group in range(len(self.groups)) if group != self.reference]

    def take(self, rows: np.ndarray) -> "Attribute":
        """The same groups on some of the rows; a group may be left empty."""
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True)
class Units:
    """What each independent unit, a row or a cluster, adds to the sums, as a sparse matrix.

    Kind k of unit occurs `sizes[k]` times, and adds `amount[i]` to `cell[i]` wherever `kind[i]` is
    k. Cells number the places of a summary's `totals`, row by row. With clusters, `rows[i]` rows
    make up that amount, and `crossed[i]` is its cluster of any second kind.
    """

    sizes: np.ndarray
    kind: np.ndarray
    cell: np.ndarray
    amount: np.ndarray
    rows: np.ndarray | None = None
    crossed: np.ndarray | None = None

    def matrix(self, cells: int) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.amount, (self.kind, self.cell)), (len(self.sizes), cells))


@dataclass(frozen=True)
class Summary:
    """Each group's cells, with what weights and clusters need.

    Attributes
    ----------
    rows, totals, squares
        Groups × cells: the rows, the sum of their weights, and the sum of the squares of those.
    units
        The same totals, by independent unit.
    """

    layout: Layout
    attribute: Attribute
    rows: np.ndarray
    totals: np.ndarray
    squares: np.ndarray
    units: Units
    weighted: bool
    clustered: bool

    def pooled(self) -> "Summary":
        """All the rows as one group."""
        return replace(
            self,
            attribute=Attribute.of_everyone(1),
            rows=self.rows.sum(axis=0, keepdims=True),
            totals=self.totals.sum(axis=0, keepdims=True),
            squares=self.squares.sum(axis=0, keepdims=True),
            units=replace(self.units, cell=self.units.cell.astype(int) % self.layout.size),
        )


def is_balanced(unit: np.ndarray, attribute: Attribute, count: np.ndarray | None) -> bool:
    """Whether nearly every unit holds every group equally often, as only an experiment's do."""
    is_known = (unit >= 0) & (attribute.codes >= 0)
    units, groups = int(unit.max(initial=0)) + 1, len(attribute.groups)
    if min(units, groups) < 2 or is_known.sum() < BALANCED * units * groups:
        return False
    place = unit[is_known].astype(np.int64) * groups + attribute.codes[is_known]
    people = tally(place, units * groups, None if count is None else count[is_known])
    people = people.reshape(units, groups)
    return bool(np.mean((people == people[:, :1]).all(axis=1) & (people[:, 0] > 0)) >= BALANCED)


def _product(*factors: np.ndarray | None) -> np.ndarray | None:
    """None stands for 1, which spares a pass over the rows."""
    product = None
    for factor in factors:
        if factor is not None:
            product = factor if product is None else product * factor
    return product


def summarise(
    layout: Layout,
    cell: np.ndarray,
    attribute: Attribute,
    *,
    weight: np.ndarray | None = None,
    cluster: np.ndarray | None = None,
    count: np.ndarray | None = None,
    weight_square: np.ndarray | None = None,
    crossed: np.ndarray | None = None,
) -> Summary:
    """Reduce rows to a summary. A row whose group is unknown is left out.

    Parameters
    ----------
    weight
        Sampling weights, which change the estimates and add no evidence.
    cluster, crossed
        Codes of the rows that were sampled together, and the same for any second kind of cluster.
    count
        How many observed rows each row stands for.
    weight_square
        Their mean squared weight, if `weight` is only their mean.
    """
    group = attribute.codes
    if group.min(initial=0) < 0:
        known = group != UNKNOWN
        group = group[known]
        cell = cell[known]
        weight, cluster, count, weight_square, crossed = (
            None if column is None else column[known]
            for column in (weight, cluster, count, weight_square, crossed)
        )
    shape = len(attribute.groups), layout.size
    size = shape[0] * shape[1]
    place = group.astype(np.min_scalar_type(-size - 1), copy=False) * layout.size + cell
    rows = totals = squares = tally(place, size, count).astype(np.int64)
    if weight is not None:
        excess = None if weight_square is None else weight_square / weight**2
        totals = tally(place, size, _product(count, weight))
        squares = tally(place, size, _product(count, weight, weight, excess))
    if cluster is not None:
        units = replace(_cluster_units(place, cluster, weight, count), crossed=crossed)
    elif weight is not None:
        units = _banded_units(place, weight, count)
    else:  # rows of one cell are all the same kind of unit
        filled = np.flatnonzero(rows)
        units = Units(rows[filled], np.arange(len(filled)), filled, np.ones(len(filled)))
    return Summary(
        layout,
        replace(attribute, codes=np.arange(shape[0])),
        rows.reshape(shape),
        totals.reshape(shape),
        squares.reshape(shape),
        units,
        weighted=weight is not None,
        clustered=cluster is not None,
    )


def _banded_units(cell: np.ndarray, weight: np.ndarray, count: np.ndarray | None) -> Units:
    band = np.floor(np.log(weight) * BANDS_AN_E_FOLD + 0.5).astype(np.int64)
    bands = int(np.ptp(band)) + 1 if len(band) else 1
    kinds, kind = np.unique(cell.astype(np.int64) * bands + band % bands, return_inverse=True)
    sizes = tally(kind, len(kinds), count).astype(np.int64)
    mean = tally(kind, len(kinds), _product(count, weight)) / sizes
    return Units(sizes, np.arange(len(kinds)), kinds // bands, mean)


def _cluster_units(
    cell: np.ndarray, cluster: np.ndarray, weight: np.ndarray | None, count: np.ndarray | None
) -> Units:
    unit = unit_of(len(cell), cluster)
    rows = np.ones(len(cell), int) if count is None else count
    amount = rows * (1.0 if weight is None else weight)
    return Units(np.ones(unit.max(initial=-1) + 1, int), unit, cell, amount, rows)
