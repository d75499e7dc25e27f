"""Tables as one Excel workbook, in which no text can run as a formula."""

import io
import math
import re
import zipfile
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from fairboot.core.records import Record, is_missing
from fairboot.errors import InputError
from fairboot.output_files import SEAL_SIZE, sealed
from fairboot.report.definitions import TABLES
from fairboot.report.tables.grids import Grid, as_it_is

MOST_ROWS, WIDEST = 1_048_575, 60  # Excel's own limit; and characters in a column
# XML has no place for these, so Excel spells them _xHHHH_, as it does a name that looks like that.
_TO_SPELL = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _cell(sheet: Any, value: Any) -> Any:
    if is_missing(value):
        return None
    if isinstance(value, float) and math.isinf(value):
        value = str(value)
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, _TO_SPELL.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
    cell.data_type, cell.quotePrefix = "s", True  # text as it is read, and also once it is edited
    return cell


def _add_sheet(book: Workbook, grid: Grid) -> None:
    header = [column.title for column in grid.columns]
    rows = [[column.show(record) for column in grid.columns] for record in grid.records]
    sheet = book.create_sheet(grid.name)
    sheet.freeze_panes = "A2"
    for at, column in enumerate(zip(header, *rows[:100], strict=True), 1):
        longest = max(len(value) if isinstance(value, str) else 10 for value in column)
        width = longest if at == len(header) else min(longest, WIDEST)
        sheet.column_dimensions[get_column_letter(at)].width = min(width + 2, 255)
    titles = [_cell(sheet, title) for title in header]
    for title in titles:
        title.font = Font(bold=True)
    sheet.append(titles)
    for row in rows:
        sheet.append([_cell(sheet, value) for value in row])


def about_sheet(
    title: str, scope: str, findings: list[str], notes: list[str], manifest: Record
) -> list[list[str]]:
    """What a reader of the workbook alone needs: the answer, its doubts and its provenance."""
    (data,) = manifest["data"].values()
    rows = [["title", title], ["tested", scope], *(["finding", line] for line in findings)]
    rows += [["note", note] for note in notes]
    rows += [["left out", f"{count:,} row(s): {why}"] for why, count in data["dropped"].items()]
    rows += [
        ["data", data["source"]],
        ["SHA-256", data["sha256"]],
        ["command", manifest["command"]],
    ]
    rows += [[name, str(value)] for name, value in manifest["config"].items() if value is not None]
    return rows + [[f"version of {name}", own] for name, own in manifest["versions"].items()]


def _of_rows(name: str, keys: list[str], rows: list[list[str]]) -> Grid:
    return as_it_is(name, keys, [dict(zip(keys, row, strict=True)) for row in rows])


def workbook(about: list[list[str]], grids: list[Grid]) -> bytes:
    """A sheet `about`, of pairs of a topic and a text; one for each grid; and one of columns."""
    for grid in grids:
        if len(grid.records) > MOST_ROWS:
            raise InputError(
                f"The table {grid.name!r} has more rows than Excel's {MOST_ROWS:,}. Save it as CSV,"
                f" with --table {grid.name}."
            )
    meanings = [
        [grid.name, columns, meaning]
        for grid in grids
        for columns, _, meaning in [("", str, TABLES[grid.name].about), *TABLES[grid.name].columns]
    ]
    book = Workbook(write_only=True)
    _add_sheet(book, _of_rows("about", ["topic", "text"], about))
    for grid in grids:
        _add_sheet(book, grid)
    _add_sheet(book, _of_rows("columns", ["table", "columns", "meaning"], meanings))
    book.properties.creator = "fairboot"
    book.save(content := io.BytesIO())
    with zipfile.ZipFile(content, "a") as archive:  # its comment, which ends it, holds the seal
        archive.comment = bytes(SEAL_SIZE)
    return sealed(content.getvalue()[:-SEAL_SIZE])
