"""Find a table's header among its first rows, or take the user's names for its columns."""

import re
from dataclasses import dataclass

from fairboot.data.table import Request, column_names, coverage, fold
from fairboot.errors import InputError

HEADER_SEARCH = 100  # rows
Rows = dict[int, list[str]]  # by their numbers in the file

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_NO_HEADER = "If the file has no header, name its columns as `columns` (--columns a,b,c)."


@dataclass(frozen=True)
class Header:
    """The columns' names, the row after which the data begin, and advice if a name is absent."""

    names: list[str]
    row: int
    advice: str = ""


def _width(cells: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)


def best_row(rows: Rows, request: Request) -> tuple[tuple[int, int], int]:
    """How well the likeliest row fits, and its number."""
    if names := request.reading.columns:
        first = min(at for at, cells in rows.items() if _width(cells))
        return (_width(rows[first]) <= len(names) <= len(rows[first]), len(rows[first])), first
    merits = {
        at: (coverage(cells, request.wanted), sum(map(bool, cells))) for at, cells in rows.items()
    }
    best = max(merits, key=merits.__getitem__)
    return merits[best], best


def _stated(rows: Rows, request: Request, names: list[str]) -> Header:
    (fits, width), first = best_row(rows, request)
    if not fits:
        raise InputError(
            f"{request.source}, row {first}: {width} field(s), but `columns` names {len(names)}."
            " Name every column, or pass over lines that are no data with `skip` (--skip)."
        )
    if list(map(fold, rows[first][: len(names)])) == list(map(fold, names)):
        request.note(f"Row {first} repeats the names in `columns`, and is taken as the header.")
        return Header(column_names(names), first)
    return Header(column_names(names), first - 1)


def names_in_other_rows(rows: Rows, at: int, request: Request) -> list[int]:
    """The rows beside row `at` that have wanted names which it lacks."""
    present = coverage(rows[at], request.wanted)
    return [
        number
        for number in (at - 2, at - 1, at + 1, at + 2)
        if coverage(rows[at] + rows.get(number, []), request.wanted) > present
    ]


def find_header(rows: Rows, request: Request) -> Header:
    if request.reading.columns:
        return _stated(rows, request, request.reading.columns)
    (found, _), at = best_row(rows, request)
    cells = [fold(cell) for cell in rows[at][: _width(rows[at])]]
    others = {
        number: list(map(fold, row))
        for number, row in rows.items()
        if _width(row) == len(cells) and row != rows[at]
    }
    recurs = [any(row[n] == cell for row in others.values()) for n, cell in enumerate(cells)]
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    named = [n for n, cell in enumerate(cells) if request.names(cell) and not numeric[n]]
    if (
        found == len(request.wanted)
        and named
        and all(recurs[n] for n in named)
        and (any(numeric) or min(others) < at or (len(cells) > 2 and all(recurs)))
    ):
        raise InputError(
            f"{request.source}, row {at}: this has the names that you gave, but looks like data."
            f" {_NO_HEADER} If it is the header, add `skip` (--skip {at}) too."
        )
    if above := sum(bool(_width(row)) for number, row in rows.items() if number < at):
        request.note(f"The header is on line {at}; {above} line(s) of text above it were skipped.")
    advice = f" That row looks like data. {_NO_HEADER}" if any(recurs + numeric) else ""
    if not advice and (beside := names_in_other_rows(rows, at, request)):
        advice = (
            f" Row {beside[0]} has a name that row {at} lacks. If the header spans both, put every"
            " name in its last row."
        )
    return Header(column_names(rows[at][: len(cells)]), at, advice)
