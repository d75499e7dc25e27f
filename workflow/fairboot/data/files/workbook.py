"""Read a workbook's sheet as its user sees it: merged cells fill their rows, and errors show."""

import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import dropwhile, islice
from pathlib import Path

import pandas as pd

from fairboot.data.columns.categories import spell
from fairboot.data.files.header import (
    HEADER_SEARCH,
    Rows,
    best_row,
    find_header,
    names_in_other_rows,
)
from fairboot.data.files.sheets import UNCALCULATED, Marks, Sheet, open_sheets
from fairboot.data.table import Request, Table, column_names, coverage, fold
from fairboot.errors import InputError, suggest

# A merged cell, an error, or a formula with no value.
_ODS_SIGNS = re.compile(
    rb'number-rows-spanned|value-type="error"'
    rb"|<table:table-cell(?![^>]*value-type)[^>]*table:formula=[^>]*/>"
)


def _first_rows(cells_by_row: Iterable[tuple[int, dict]], skip: int) -> Rows:
    rows = dict(islice(dropwhile(lambda row: row[0] <= skip, cells_by_row), HEADER_SEARCH))
    width = max(map(max, rows.values()), default=0) + 1
    return {at: [spell(cells.get(n, "")) for n in range(width)] for at, cells in rows.items()}


def _with_header_in_one_row(head: Rows, marks: Marks, request: Request) -> Rows:
    """In a header of several rows, move each name that is merged downwards to the last of them."""
    if request.reading.columns:
        return head
    (names_present, _), best = best_row(head, request)
    spans = [(top, bottom, left) for top, bottom, left, _ in marks.merged if top <= best <= bottom]
    for last in sorted({bottom for _, bottom, _ in spans} & head.keys(), reverse=True):
        lowered = {at: list(cells) for at, cells in head.items()}
        for top, bottom, left, _ in marks.merged:
            if top < bottom == last and top in head and left < len(head[top]):
                lowered[last][left] = head[top][left]
                lowered[top][left] = ""
        # A remark that is merged down beside the data brings no names with it.
        if coverage(lowered[last], request.wanted) >= max(names_present, 1):
            return lowered
    return head


def _head(sheet: Sheet, request: Request) -> Rows:
    """The first rows. Merged cells are known only at the end, so they are sought only if needed."""
    head = _first_rows(sheet(Marks()), request.reading.skip)
    if head and names_in_other_rows(head, best_row(head, request)[1], request):
        marks = Marks()
        for _ in sheet(marks):
            pass
        return _with_header_in_one_row(head, marks, request)
    return head


def _choose(sheets: dict[str, Sheet], request: Request) -> Sheet:
    source, stated = request.source, request.reading.sheet
    names = [name for name in sheets if stated is None or fold(name) == fold(stated)]
    if not names:
        raise InputError(f"{source} has no sheet {stated!r}. {suggest(stated, sheets)}")
    heads = {name: _head(sheets[name], request) for name in names}
    merits = {name: best_row(rows, request)[0] for name, rows in heads.items() if rows}
    if not merits:
        raise InputError(f"{source} is empty. It needs a header and rows.")
    enough = 1 if request.reading.columns else len(request.wanted)
    if len(fitting := sorted(name for name, merit in merits.items() if merit[0] == enough)) > 1:
        raise InputError(
            f"{source}: sheets {fitting} all have these columns. Name one as `sheet` (--sheet)."
        )
    return sheets[max(merits, key=merits.__getitem__)]


def _fill_merged(rows: dict[int, dict], marks: Marks, picked: dict[int, str]) -> list[str]:
    """Give each row of a merged cell its value, and name the columns that had any."""
    numbers, columns = list(rows), dict[int, str]()
    for top, bottom, left, right in marks.merged:
        if (value := rows.get(top, {}).get(left)) is not None:
            spanned = {at: name for at, name in picked.items() if left <= at <= right}
            for row in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                rows[row] |= dict.fromkeys(spanned, value)
            columns |= spanned
    return list(columns.values())


def _doubt_blanks(path: Path, table: Table) -> None:
    """For a format whose reader gives a formula error, and maybe a merged cell, as empty."""
    if (blank := table.frame.isna().any()).any():
        column = str(blank.idxmax())
        problem = (
            "an empty cell may be a merged cell, or a formula that failed or was never calculated,"
            " which only .xlsx shows."
        )
        with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
            if _ODS_SIGNS.search(archive.read("content.xml")):
                raise table.error(f"{problem} Save it as .xlsx.", column)
        table.note(f"In {column!r}, {problem} It counts as missing.")


def _refuse_uncalculated(table: Table, request: Request) -> None:
    needed = replace(request, optional=[]).picked(list(table.frame.columns))
    for name, column in table.frame.iloc[:, needed].items():
        if (lacking := (column == UNCALCULATED).to_numpy()).any():
            raise table.error(
                f"{lacking.sum():,} formula(s) were saved without being calculated. Open the"
                " workbook in a spreadsheet program, recalculate it, and save it.",
                str(name),
                lacking,
            )


def _note_hidden(rows: Iterable[int], marks: Marks, request: Request) -> None:
    file = Path(request.source.partition("?")[0]).name  # notes go into pages that are handed on
    if marks.hidden is None:
        request.note(
            f"Any hidden or filtered rows of {file} count like the rest. Save it as"
            " .xlsx to learn whether it has some."
        )
    elif hidden := marks.hidden.intersection(rows):
        request.note(
            f"{len(hidden):,} row(s) of {file} are hidden or filtered out, the first"
            f" being row {min(hidden)}. They count like the rest. To leave them out, delete them,"
            " or choose rows with `keep` (--keep)."
        )


def read_workbook(path: Path, request: Request) -> Iterator[Table]:
    request.note_idle("separator", "encoding")
    marks = Marks()
    with ExitStack() as stack, warnings.catch_warnings(action="ignore"):
        try:
            sheets, shows_errors = open_sheets(path, stack)
            rows = dict(_choose(sheets, request)(marks))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # of either reader, or of their XML parser
            raise InputError(
                f"{request.source} is not a readable workbook ({error}). Save it again, with no"
                " password."
            ) from None
    for row, column in marks.placeholders:
        rows[row][column] = UNCALCULATED
    head = _first_rows(rows.items(), request.reading.skip)
    header = find_header(_with_header_in_one_row(head, marks, request), request)
    rows = {at: cells for at, cells in rows.items() if at > header.row}
    used = sorted({at for cells in rows.values() for at in cells} | set(range(len(header.names))))
    names = column_names(header.names + [""] * (used[-1] + 1 - len(header.names)))
    picked = {at: names[at] for at in request.picked(names) if at in used}
    if filled := _fill_merged(rows, marks, picked):
        request.note(f"In {filled}, a merged cell counts for each row that it spans.")
    columns = {at: [cells.get(at) for cells in rows.values()] for at in picked}
    frame = pd.DataFrame(columns, list(rows), dtype=object).set_axis(list(picked.values()), axis=1)
    table = request.table(frame, header.names, header.advice)
    _refuse_uncalculated(table, request)
    _note_hidden(rows, marks, request)
    if not shows_errors:
        _doubt_blanks(path, table)
    yield table
