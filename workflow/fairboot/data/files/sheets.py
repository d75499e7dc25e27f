"""The cells of a workbook's sheets, and what each format tells of them besides their values."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

UNCALCULATED = "(a formula with no saved value)"  # stands in such a cell

_RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Marks:
    """What is known of a sheet once all its rows are read. Rows count from 1, columns from 0.

    Attributes
    ----------
    merged
        Each merged cell's first and last row, and first and last column.
    hidden
        The rows that are hidden or filtered out, or None if the format does not tell.
    placeholders
        The row and column of each formula that was saved as 0 without being calculated.
    """

    merged: list[tuple[int, int, int, int]] = field(default_factory=list)
    hidden: set[int] | None = None
    placeholders: list[tuple[int, int]] = field(default_factory=list)


Cells = Iterator[tuple[int, dict[int, Any]]]  # each row that has any, with its cells by column
Sheet = Callable[[Marks], Cells]  # which fills in the marks after its last row


def _excel_cells(sheet: Any, awaits_calculation: bool, marks: Marks) -> Cells:
    """openpyxl's public readers give either no merged ranges, or every cell up to a stray one."""
    from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

    zeros: list[tuple[int, int]] = []
    columns_with_results: set[int] = set()

    class Parser(WorkSheetParser):
        def parse_cell(self, element: ElementTree.Element) -> dict[str, Any]:
            cell = super().parse_cell(element)
            if element.find(FORMULA_TAG) is None:
                return cell
            gave_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
            if cell["value"] is None and not gave_text:
                cell["value"] = UNCALCULATED
            elif element.findtext(VALUE_TAG) == "0":
                zeros.append((cell["row"], cell["column"] - 1))
            else:
                columns_with_results.add(cell["column"] - 1)
            return cell

    book = sheet.parent
    with sheet._get_source() as xml:
        parser = Parser(xml, sheet._shared_strings, True, book.epoch, book._date_formats)
        for row, cells in parser.parse():
            if filled := {
                cell["column"] - 1: cell["value"]
                for cell in cells
                if cell["value"] not in (None, "", "#N/A")
            }:
                yield row, filled
    ranges = parser.merged_cells.mergeCell if parser.merged_cells else []
    marks.merged = [(r.min_row, r.max_row, r.min_col - 1, r.max_col - 1) for r in ranges]
    marks.hidden = {
        int(row)
        for row, style in parser.row_dimensions.items()
        if style.get("hidden") in ("1", "true") or style.get("ht") == "0"
    }
    if awaits_calculation:  # XlsxWriter then saves 0 for every formula
        marks.placeholders = [(row, at) for row, at in zeros if at not in columns_with_results]


def _hidden_in_xls(path: Path, name: str) -> set[int]:
    import xlrd

    with xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True) as book:
        return {at + 1 for at, row in book.sheet_by_name(name).rowinfo_map.items() if row.hidden}


def _hidden_in_ods(path: Path, name: str, height: int) -> set[int]:
    hidden: set[int] = set()
    row = 1
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag == f"{_ODS_TABLE}table-row":
                following = row + int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1))
                if element.get(f"{_ODS_TABLE}visibility") in ("collapse", "filter"):
                    hidden.update(range(row, min(following, height + 1)))
                row = following
                element.clear()
            elif element.tag == f"{_ODS_TABLE}table":
                if element.get(f"{_ODS_TABLE}name") == name:
                    break
                hidden.clear()
                row = 1
    return hidden


def _other_cells(book: Any, path: Path, name: str, marks: Marks) -> Cells:
    sheet = book.get_sheet_by_name(name)
    rows = sheet.to_python(skip_empty_area=False)
    for row, cells in enumerate(rows, 1):
        if filled := {at: cell for at, cell in enumerate(cells) if cell != ""}:
            yield row, filled
    marks.merged = [(a[0] + 1, b[0] + 1, a[1], b[1]) for a, b in sheet.merged_cell_ranges or []]
    with suppress(Exception):  # in any other format they stay unknown, which gets a note
        if zipfile.is_zipfile(path):
            marks.hidden = _hidden_in_ods(path, name, len(rows))
        else:
            marks.hidden = _hidden_in_xls(path, name)


def _awaits_calculation(path: Path) -> bool:
    """openpyxl says so of every workbook, even of one that Excel saved."""
    with suppress(KeyError), zipfile.ZipFile(path) as archive:
        return bool(_RECALCULATE.search(archive.read("xl/workbook.xml")))
    return False


def open_sheets(path: Path, stack: ExitStack) -> tuple[dict[str, Sheet], bool]:
    """The sheets by name, and whether their formula errors can be seen."""
    import openpyxl
    from python_calamine import CalamineWorkbook

    file = stack.enter_context(path.open("rb"))
    with suppress(Exception):  # it knows only .xlsx, and is strict even about styles
        book = stack.enter_context(closing(openpyxl.load_workbook(file, True, data_only=True)))
        if sheets := book.worksheets:
            awaits = _awaits_calculation(path)
            return {sheet.title: partial(_excel_cells, sheet, awaits) for sheet in sheets}, True
    file.seek(0)
    other = CalamineWorkbook.from_filelike(file)
    return {name: partial(_other_cells, other, path, name) for name in other.sheet_names}, False
