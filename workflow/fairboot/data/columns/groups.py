"""Divide rows into groups: by value, by cut points, protected against the rest, or by several."""

from itertools import pairwise

import numpy as np
import pandas as pd

from fairboot.core.summary import Attribute, tally
from fairboot.data.columns.categories import NO_VALUE, Categories, categories, key
from fairboot.data.columns.ethnicity import as_one
from fairboot.data.columns.numbers import numbers
from fairboot.data.columns.twins import note_twins
from fairboot.data.table import Table, fold, tidy
from fairboot.data.text_type import TEXT
from fairboot.errors import suggest
from fairboot.limits import MAX_GROUPS
from fairboot.spec.columns import Selection, Sensitive
from fairboot.spec.table import TableSpec

NO_GROUP = "(missing)"
MANY_VALUES = 20


def select(table: Table, column: str, selection: Selection) -> Categories:
    """Two categories: the rows that are not selected, and those that are."""
    if selection.values is None:
        values = numbers(table, column)
        low, high = selection.min, selection.max
        chosen = (values >= (-np.inf if low is None else low)) & (
            values <= (np.inf if high is None else high)
        )
        if low is None:
            names = [f"{column} > {high:.12g}", f"{column} <= {high:.12g}"]
        elif high is None:
            names = [f"{column} < {low:.12g}", f"{column} >= {low:.12g}"]
        else:
            names = [f"other {column}", f"{low:.12g} <= {column} <= {high:.12g}"]
        return Categories(np.where(np.isnan(values), -1, chosen), names)
    found = categories(table, column)
    picked = [_index(table, column, found, value) for value in selection.values]
    inside = " or ".join(name for at, name in enumerate(found.names) if at in picked)
    rest = [name for at, name in enumerate(found.names) if at not in picked]
    note_doubtful_names(table, column, found)
    note_twins(table, column, found.names)
    codes = np.where(found.codes < 0, -1, np.isin(found.codes, picked))
    return Categories(codes, [rest[0] if len(rest) == 1 else f"not {inside}", inside])


def _index(table: Table, column: str, found: Categories, value: object) -> int:
    at = found.index(value, table, column)
    if at is None:  # an intersection, written with or without spaces
        joined = ["+".join(map(key, name.split("+"))) for name in [str(value), *found.names]]
        if joined[0] not in joined[1:]:
            raise table.error(
                f"no row has the value {value!r}. {suggest(value, found.names)}", column
            )
        return joined[1:].index(joined[0])
    return at


def note_doubtful_names(table: Table, column: str, found: Categories) -> None:
    for name in found.names:
        if name.casefold() in NO_VALUE:
            table.note(
                f"In {column!r}, {name!r} counts as a value. If it means missing, "
                "name it in `missing_values` (--missing-value)."
            )


def cut(table: Table, column: str, cuts: list[float]) -> Categories:
    values, edges = numbers(table, column), [f"{edge:.12g}" for edge in cuts]
    middle = [f"{low} < {column} <= {high}" for low, high in pairwise(edges)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(np.array(cuts, values.dtype), values))
    return Categories(codes, [f"{column} <= {edges[0]}", *middle, f"{column} > {edges[-1]}"])


def _refuse_many(table: Table, name: str, count: int) -> None:
    if count > MAX_GROUPS:
        raise table.error(
            f"{name!r} makes {count:,} groups, and the limit is {MAX_GROUPS:,}. "
            "Give `cuts` (--cut) for a number, or use a coarser column."
        )


def _by_value(table: Table, column: str) -> Categories:
    # An id column is refused from its first rows, before each value is looked at.
    if (seen := table.column(column).head(100_000).astype(TEXT).nunique()) > 4 * MAX_GROUPS:
        _refuse_many(table, column, seen)
    found = categories(table, column)
    _refuse_many(table, column, len(found.names))
    note_doubtful_names(table, column, found)
    note_twins(table, column, found.names)
    if len(found.names) > MANY_VALUES and all(n.replace(".", "").isdigit() for n in found.names):
        table.note(
            f"Each of the {len(found.names)} numbers in {column!r} is a group; `cuts` (--cut) makes"
            " bands."
        )
    return found


def _intersect(table: Table, name: str, parts: list[Categories]) -> Categories:
    missing = np.any([part.codes < 0 for part in parts], axis=0)
    codes, names = np.zeros(np.count_nonzero(~missing), np.int64), [""]
    for part in parts:
        codes, combined = pd.factorize(codes * len(part.names) + part.codes[~missing], sort=True)
        _refuse_many(table, name, len(combined))
        # Quotes keep ("a+b", "c") apart from ("a", "b+c").
        words = [f'"{word}"' if "+" in word.rstrip("+") else word for word in part.names]
        names = [f"{names[code // len(words)]}+{words[code % len(words)]}" for code in combined]
    every_row = np.full(len(missing), -1, np.int16)
    every_row[~missing] = codes
    return Categories(every_row, [group[1:] for group in names])


def parts_of(table: Table, spec: TableSpec, name: str) -> list[tuple[str, Sensitive]]:
    """Each column of an attribute, with how it is divided."""
    own = spec.sensitive[name]
    column = own.column or name
    if table.has(column) or "+" not in column:
        return [(table.find(column), own)]
    if own.cuts:
        raise table.error(f"{name!r} is an intersection; put `cuts` on the attribute that it cuts.")
    defined = {fold(attribute): how for attribute, how in spec.sensitive.items()}
    hows = {tidy(part): defined.get(fold(part), Sensitive()) for part in column.split("+")}
    return [(table.find(how.column or part), how) for part, how in hows.items()]


def source_columns(table: Table, spec: TableSpec, name: str) -> list[str]:
    return [column for column, _ in parts_of(table, spec, name)]


def _ethnicity_and_race(table: Table, spec: TableSpec) -> list[str]:
    """Their columns, if a bias audit has one for each."""
    if not spec.preset:
        return []
    sources = sorted((source_columns(table, spec, name) for name in spec.sensitive), key=len)
    return sources[1] if len(sources[-1]) == 3 else []


def divide_rows(table: Table, spec: TableSpec, name: str) -> Categories:
    own = spec.sensitive[name]
    divided = {}
    for column, how in parts_of(table, spec, name):
        if how.cuts:
            part = cut(table, column, how.cuts)
        elif how.protected and (how.reference is None or not _names_one(how)):
            part = select(table, column, how.protected)
        else:
            part = _by_value(table, column)
        divided[column] = part
    pair = _ethnicity_and_race(table, spec)
    if pair and divided.keys() >= set(pair):
        divided[pair[0]] = as_one(table, pair, [divided[column] for column in pair])
        del divided[pair[1]]
    parts = [
        x.with_missing_as(NO_GROUP) if spec.missing == "group" else x for x in divided.values()
    ]
    if len(parts) > 1 and own.protected and not _names_one(own):
        raise table.error(f"`protected` for {name!r} should name one group, such as 'a+b'.")
    return parts[0] if len(parts) == 1 else _intersect(table, name, parts)


def _names_one(how: Sensitive) -> bool:
    return how.protected is not None and len(how.protected.values or []) == 1


def attribute(
    table: Table, name: str, how: Sensitive, division: Categories, count: np.ndarray | None
) -> Attribute:
    """The attribute on the rows that were kept, with its protected and reference groups."""
    rows = tally(division.codes + 1, len(division.names) + 1, count)[1:]  # without the unknown
    if not rows.any():
        raise table.error(f"no row has a value for {name!r}. Check the column and `keep`.")
    protected = None
    if how.protected is not None:
        values = how.protected.values or []
        protected = _index(table, name, division, values[0]) if len(values) == 1 else 1
        if rows[protected] == 0:
            raise table.error(
                f"no row is in the protected group {division.names[protected]!r}. Check"
                " `protected`."
            )
    if np.count_nonzero(rows) < 2:
        only = division.names[int(rows.argmax())]
        raise table.error(
            f"every row of {name!r} is in the one group {only!r}. A gap needs two: check the column"
            " and `keep`."
        )
    if how.reference is None:
        named = [at for at, group in enumerate(division.names) if at != protected and rows[at]]
        reference = max(named, key=lambda at: (division.names[at] != NO_GROUP, rows[at]))
    else:
        reference = _index(table, name, division, how.reference)
        if reference == protected or rows[reference] == 0:
            raise table.error(
                f"the reference {how.reference!r} is the protected group, or has no rows. Name"
                " another.",
                name,
            )
    return Attribute(name, tuple(division.names), division.codes, reference, protected)
