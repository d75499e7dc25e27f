"""Read which rows belong together, in one way or in two that cross."""

import numpy as np
import pandas as pd

from fairboot.core.summary import Attribute
from fairboot.data.columns.categories import categories
from fairboot.data.columns.groups import note_doubtful_names
from fairboot.data.sieve import Sieve
from fairboot.data.table import Table

FEW_CLUSTERS = 20
FEW_CROSSED = 10  # in a group


def cluster_codes(table: Table, column: str, sieve: Sieve) -> np.ndarray:
    if table.is_complete(column, "iu"):
        return table.column(column).to_numpy()
    found = categories(table, column, fold_case=False)  # ids may well differ in letter case alone
    note_doubtful_names(table, column, found)
    sieve.missing(found.codes < 0, column)
    return found.codes


def _pairs(codes: np.ndarray, other: np.ndarray) -> np.ndarray:
    """2 × the pairs that occur. A row whose other code is unknown is in none."""
    size = other.max() + 1
    return np.array(np.divmod(pd.unique((codes.astype(np.int64) * size + other)[other >= 0]), size))


def _matching(codes: np.ndarray, attribute: Attribute) -> tuple[int, int]:
    """How many clusters hold several groups, and how many there are."""
    groups_held = np.bincount(_pairs(codes, attribute.codes)[0])
    return int((groups_held > 1).sum()), len(groups_held)


def _note_few_crossed(table: Table, column: str, codes: np.ndarray, attribute: Attribute) -> None:
    counts = np.bincount(_pairs(codes, attribute.codes)[1], minlength=len(attribute.groups))
    group = int(np.where(counts, counts, FEW_CROSSED).argmin())
    if 0 < counts[group] < FEW_CROSSED:
        table.note(
            f"{attribute.groups[group]!r} has only {counts[group]} different {column!r}, which"
            " leaves its gaps wide, or without a verdict. More of those would narrow them."
        )


def kinds_of_cluster(
    table: Table, by_column: dict[str, np.ndarray], attributes: list[Attribute]
) -> dict[str, np.ndarray]:
    """By column. The first is that which matches the groups; one inside the other adds nothing."""
    columns = sorted(by_column)
    if len(columns) == 2:
        columns.sort(key=lambda x: _matching(by_column[x], attributes[0]), reverse=True)
        cells = _pairs(*by_column.values()).shape[1]
        if inner := next((x for x in columns if by_column[x].max() + 1 == cells), None):
            columns.remove(inner)
            table.note(f"Each {inner!r} lies within one {columns[0]!r}, so those are the clusters.")
    if columns and (count := by_column[columns[0]].max() + 1) < FEW_CLUSTERS:
        table.note(
            f"{columns[0]!r} has only {count} cluster(s). The intervals allow for that, unless"
            " some clusters that you did not see are wholly unlike these; resampled variances do"
            " not."
        )
    for attribute in attributes if len(columns) == 2 else ():
        _note_few_crossed(table, columns[1], by_column[columns[1]], attribute)
    return {column: by_column[column] for column in columns}
