"""The columns of a scan, each divided into the conditions that its subgroups are made of."""

from math import comb

import numpy as np

from fairboot.core.summary import Attribute
from fairboot.data.columns.categories import Categories, categories
from fairboot.data.columns.features import is_numeric
from fairboot.data.columns.groups import NO_GROUP, cut
from fairboot.data.columns.numbers import numbers
from fairboot.data.columns.twins import note_twins
from fairboot.data.table import Table
from fairboot.errors import InputError
from fairboot.limits import MAX_COLUMN_SETS, MAX_GROUPS, MAX_SUBGROUPS
from fairboot.spec.watch import ScanSpec

FEW_NUMBERS = 10  # each of which is a condition of its own
QUANTILES = (0.25, 0.5, 0.75)
_SHRINK = "Lower `depth` (--depth), or scan over fewer columns."


def refuse_many_column_sets(spec: ScanSpec) -> None:
    """Before anything is read."""
    columns = len(set(spec.over))
    sets = sum(comb(columns, size) for size in range(1, min(spec.depth, columns) + 1))
    if sets > MAX_COLUMN_SETS:
        raise InputError(
            f"{columns} columns at depth {spec.depth} make {sets:,} sets of columns, and the limit"
            f" is {MAX_COLUMN_SETS:,}. {_SHRINK}"
        )


def _impersonal(cut: np.floating, values: np.ndarray, people: np.ndarray | None) -> float:
    """If it is one person's value: the roundest number above it that parts the same rows."""
    exact = float(str(cut))  # a single-precision 0.7 stays 0.7
    is_at = values == cut
    if (is_at.sum() if people is None else people[is_at].sum()) > 1:
        return exact
    following = float(str(values[values > cut].min()))
    middle = (exact + following) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 16))
    return next((number for number in rounded if exact < number < following), exact)


def _quartiles(table: Table, column: str, kept: np.ndarray) -> list[float] | None:
    """None for a column of categories, or of few numbers."""
    if table.column(column).nunique() <= FEW_NUMBERS or not is_numeric(table, column):
        return None
    values = numbers(table, column)
    if not (known := kept & ~np.isnan(values)).any():
        return None
    people = None if table.repeats is None else table.repeats[known]
    cuts = np.unique(np.quantile(values[known], QUANTILES, method="inverted_cdf", weights=people))
    cuts = cuts[cuts < values[known].max()]
    cuts = cuts if len(cuts) else np.unique(values[known])[-2:-1]
    return [_impersonal(cut, values[known], people) for cut in cuts] or None


def _divided(table: Table, column: str, cuts: list[float] | None) -> Categories:
    if cuts:
        return cut(table, column, cuts)
    if (values := table.column(column).head(100_000).nunique()) > MAX_GROUPS:
        raise table.error(
            f"it has over {values - 1:,} values, and the limit is {MAX_GROUPS:,}. Scan over a"
            " coarser column.",
            column,
        )
    found = categories(table, column)
    note_twins(table, column, found.names)
    return Categories(found.codes, [f"{column}={name}" for name in found.names])


def conditions(table: Table, spec: ScanSpec, kept: np.ndarray, used: list[str]) -> list[Attribute]:
    """On the rows that are kept. `used` are the columns of the outputs and the label."""
    refuse_many_column_sets(spec)
    found, cuts = [], {table.find(name): own for name, own in spec.cuts.items()}
    for column in dict.fromkeys(map(table.find, spec.over)):
        if column in map(table.find, used):
            raise table.error(
                "the model is judged by it, so it cannot divide the rows too. Remove it from"
                " `over`.",
                column,
            )
        divided = _divided(table, column, cuts.get(column) or _quartiles(table, column, kept))
        own = Categories(divided.codes[kept], divided.names).with_missing_as(f"{column}={NO_GROUP}")
        found.append(Attribute(column, tuple(own.names), own.codes.astype(np.int32)))
    subgroups = np.poly([-float(len(own.groups)) for own in found])[1 : spec.depth + 1].sum()
    if subgroups > MAX_SUBGROUPS:
        widest = max(found, key=lambda own: len(own.groups))
        raise table.error(
            f"the search has {subgroups:,.0f} subgroups, and the limit is {MAX_SUBGROUPS:,}."
            f" {_SHRINK} {widest.name!r} has the most values, {len(widest.groups):,}."
        )
    return found
