"""Tables as one Excel workbook, in which no text can run as a formula."""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from fairboot.core.tables import TABLES, Record
from fairboot.errors import InputError
from fairboot.output_files import SEAL_SIZE, sealed
from fairboot.report.formats import is_missing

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


def _add_sheet(book: Workbook, name: str, header: Sequence[str], rows: list[list[Any]]) -> None:
    sheet = book.create_sheet(name)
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


def workbook(about: list[list[str]], tables: dict[str, list[Record]]) -> bytes:
    """A sheet `about`, of pairs of a topic and a text; one for each table; and one of columns."""
    for name in (name for name, records in tables.items() if len(records) > MOST_ROWS):
        raise InputError(
            f"The table {name!r} has more rows than Excel's {MOST_ROWS:,}. Save it as CSV, with"
            f" --table {name}."
        )
    book = Workbook(write_only=True)
    _add_sheet(book, "about", ["topic", "text"], about)
    for name, records in tables.items():
        _add_sheet(book, name, list(records[0]), [list(row.values()) for row in records])
    meanings = [
        [name, columns, meaning]
        for name in tables
        for columns, _, meaning in [("", str, TABLES[name].about), *TABLES[name].columns]
    ]
    _add_sheet(book, "columns", ["table", "columns", "meaning"], meanings)
    book.properties.creator = "fairboot"
    book.save(content := io.BytesIO())
    with zipfile.ZipFile(content, "a") as archive:  # its comment, which ends it, holds the seal
        archive.comment = bytes(SEAL_SIZE)
    return sealed(content.getvalue()[:-SEAL_SIZE])
