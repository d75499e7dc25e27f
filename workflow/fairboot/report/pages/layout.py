"""A grid as a page sets it: with cells that can be sorted, and without columns that say nothing."""

from typing import Any, NamedTuple

from fairboot.core.records import Record, is_missing
from fairboot.report.tables.grids import Column, Grid

MOST_ROWS = 1_000


class Layout(NamedTuple):
    """Each cell is what it shows, and the value that sorts it."""

    caption: str
    columns: list[Column]
    rows: list[list[tuple[Any, Any]]]
    left_out: int


def _cell(column: Column, record: Record) -> tuple[Any, Any]:
    value = record.get(column.key or "")
    return column.show(record), None if is_missing(value) else value


def laid_out(grid: Grid) -> Layout:
    columns, constants = [], []
    for column in grid.columns:
        if column.kind == "context" and len(values := set(map(column.show, grid.records))) == 1:
            constants += [f"{column.title}: {value}" for value in values if value]
        elif column.kind != "text" or any(map(column.show, grid.records)):
            columns.append(column)
    caption = f"{grid.caption} {'; '.join(constants)}." if constants else grid.caption
    rows = [[_cell(column, record) for column in columns] for record in grid.records[:MOST_ROWS]]
    return Layout(caption, columns, rows, len(grid.records) - len(rows))
