"""Divide rows into strata, by the values of all the controls together."""

import numpy as np
import pandas as pd

from fairboot.core.summary import Attribute
from fairboot.data.columns.categories import Categories, categories
from fairboot.data.columns.groups import NO_GROUP, cut, note_doubtful_names
from fairboot.data.columns.twins import note_twins
from fairboot.data.sieve import MISSING_REFUSED
from fairboot.data.table import Table
from fairboot.limits import MAX_STRATA
from fairboot.spec.table import TableSpec

CONTROL_MAY_BE_BIASED = (
    "A control can itself carry the bias. If the groups were steered into different values of {},"
    " or rated unfairly in it, the adjusted gap hides that."
)
NO_STRATUM = (
    "Rows with no value for {} count in the raw gaps, and are compared with no one in the adjusted"
    " ones."
)


def is_about_controls(note: str) -> bool:
    return note.endswith(tuple(own.split("{}")[1] for own in (CONTROL_MAY_BE_BIASED, NO_STRATUM)))


def _refuse_many(table: Table, name: str, count: int) -> None:
    if count > MAX_STRATA:
        raise table.error(
            f"{name!r} makes {count:,} strata, and the limit is {MAX_STRATA:,}. Give `cuts` (--cut)"
            " for a number, or use fewer controls."
        )


def _divided(table: Table, spec: TableSpec, column: str) -> Categories:
    if cuts := spec.control[column].cuts:
        found = cut(table, column, cuts)
    else:
        if len(table.frame) > MAX_STRATA:  # before each value is looked at
            _refuse_many(table, column, table.column(column).head(2 * MAX_STRATA).nunique())
        found = categories(table, column)
        note_doubtful_names(table, column, found)
        note_twins(table, column, found.names)
    return found.with_missing_as(NO_GROUP) if spec.missing == "group" else found


def strata(
    table: Table, spec: TableSpec, kept: np.ndarray, sources: dict[str, list[str]]
) -> Attribute:
    """On the rows that are kept. One that lacks a control is in no stratum."""
    columns, name = sorted(spec.control), "+".join(map(table.find, sorted(spec.control)))
    for attribute, own in sources.items():
        if all(column in map(table.find, columns) for column in own) and not any(
            how.cuts for how in spec.control.values()
        ):
            raise table.error(
                f"{attribute!r} is both a group and a control, which leaves no one to compare with."
                " Remove one."
            )
    codes, names = np.zeros(len(kept), np.int64), [""]
    for column in columns:
        part = _divided(table, spec, column)
        if spec.missing == "error" and (lacking := kept & (part.codes < 0)).any():
            raise table.error(MISSING_REFUSED, column, lacking)
        known = kept & (codes >= 0) & (part.codes >= 0)
        found, joined = pd.factorize(codes[known] * len(part.names) + part.codes[known], sort=True)
        _refuse_many(table, name, len(joined))
        codes = np.full(len(kept), -1)
        codes[known] = found
        size, link = len(part.names), " & " if column != columns[0] else ""
        names = [names[code // size] + link + part.names[code % size] for code in joined.tolist()]
    if not names:
        raise table.error(f"no row has a value for {name!r}. Check the column and `keep`.")
    if (codes[kept] < 0).any():
        table.note(NO_STRATUM.format(repr(name)))
    table.note(CONTROL_MAY_BE_BIASED.format(repr(name)))
    return Attribute(name, tuple(names), codes[kept])
