"""Choose the columns and amounts in which a table is searched for rows of totals."""

import numpy as np
import pandas as pd

from fairboot.core.summary import Attribute
from fairboot.data.columns import groups
from fairboot.data.columns.numbers import numbers
from fairboot.data.columns.sums import Summands
from fairboot.data.columns.totals import MOST_OTHER_COLUMNS, may_hold_totals, refuse_totals
from fairboot.data.table import Table
from fairboot.spec.table import TableSpec


def _amounts(
    table: Table, spec: TableSpec, rows: np.ndarray, summable: dict[str, np.ndarray]
) -> list[Summands]:
    """`rows` is how many rows of the file each of the table's stands for."""
    if spec.count and table.repeats is not None:
        counts = Summands.of(table.find(spec.count), numbers(table, spec.count), rows)
        smallest = np.fmin(table.summed("smallest"), counts.smallest)
        largest = np.fmax(table.summed("largest"), counts.largest)
        return [Summands(counts.column, table.repeats, smallest, largest, rows, are_counts=True)]
    amounts = [Summands.of(table.find(name), column, rows) for name, column in summable.items()]
    return [*amounts, Summands.counted(rows)]


def _cell_columns(table: Table, spec: TableSpec, scored: dict[str, np.ndarray]) -> pd.DataFrame:
    """The groups, labels and decisions as they are written, with any totals' words in them."""
    names = [
        column
        for attribute in spec.sensitive
        for column, how in groups.parts_of(table, spec, attribute)
        if not how.cuts
    ]
    names += [model.column for model in spec.decisions.values() if model.column]
    names += [column for model in spec.decisions.values() for column in model.stage or ()]
    if spec.label and not spec.has_values:
        names.append(spec.label.column)
    written = table.frame[list(dict.fromkeys(map(table.find, names)))]
    return written.assign(**{name: side for name, side in scored.items() if name not in written})


def check_totals(
    whole: Table,
    table: Table,
    spec: TableSpec,
    decisions: dict[str, np.ndarray],
    summable: dict[str, np.ndarray],
    period: Attribute | None,
) -> None:
    """`whole` has every column and row, and `table` the rows that `keep` asks for."""
    scored = {name: side for name, side in decisions.items() if not spec.decisions[name].column}
    keys = _cell_columns(table, spec, scored)
    is_label = ~whole.frame.columns.isin([*keys, *map(table.find, summable)])
    if spec.count:
        is_label &= whole.frame.columns != table.find(spec.count)
    if not may_hold_totals(spec, len(whole.frame)):
        is_label &= whole.frame.columns.isin(table.frame.columns)
    is_label &= ~whole.frame.columns.duplicated()
    others = whole.frame.iloc[:, np.flatnonzero(is_label)[:MOST_OTHER_COLUMNS]]
    rows = np.broadcast_to(1, len(whole.frame)) if whole.repeats is None else whole.repeats
    if len(table.frame) < len(whole.frame):
        is_wanted = whole.frame.index.isin(table.frame.index)
        others = others[is_wanted]
        rows = rows[is_wanted]
    amounts = _amounts(table, spec, rows, summable)
    refuse_totals(table, keys, others, amounts, period.codes if period else None)
