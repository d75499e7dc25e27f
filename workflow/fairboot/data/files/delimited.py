"""Read delimited text block by block, refusing any line that does not fit the header."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fairboot.data.files.header import HEADER_SEARCH, Header, Rows, best_row, find_header
from fairboot.data.files.text import BLOCK, Text, occurrences
from fairboot.data.table import Request, Table, coverage
from fairboot.data.text_type import as_text
from fairboot.errors import InputError

_PARSERS = 2
_SEPARATORS = ",;\t| "
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_QUOTED = r'"(?:[^"]++|"")*+"'


def _has_padded_quote(codes: np.ndarray) -> bool:
    return bool(((codes[:-1] == ord(" ")) & (codes[1:] == ord('"'))).any())


def _without_padding(block: str, separator: str) -> str:
    """Spaces that only align the fields would hide a quotation mark, or count as separators."""
    if separator == " ":
        block = re.sub(rf"((?<!\S){_QUOTED})|[ \t]+", lambda found: found[1] or " ", block)
        return block.replace(" \n", "\n").replace("\n ", "\n").removeprefix(" ")
    if '"' in block and _has_padded_quote(np.frombuffer(block.encode(), np.uint8)):
        start = f"(?<![^{re.escape(separator)}\n])"
        return re.sub(f"{start} *({_QUOTED})", r"\1", block)
    return block


@dataclass(frozen=True)
class _Layout:
    source: str
    separator: str
    width: int
    picked: list[int]

    def refusal(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {line}: {problem}")

    def _parse(self, content: bytes, misfits: dict[int, pyarrow.csv.InvalidRow]) -> pa.Table:
        names = [str(at) for at in range(self.width)]

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            misfits[row.number - 1] = row
            return "skip"

        return pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(content), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=[names[at] for at in self.picked],
            ),
        )

    def _continued_lines(self, block: str, first: int) -> list[int]:
        """The lines that go on with a quoted value. Stray marks would hide rows so."""
        mark, found, line, reached = re.escape(self.separator), list[int](), 0, 0
        opening, closes = f'"(?<![^{mark}\n]")', f'"(?= *[{mark}\n])'
        on_one_line = f'(?:[^"]++|"(?<=[^{mark}\n]")|{opening}(?:[^"\n]++|"")*+")*+'
        for match in re.finditer(f'{on_one_line}("(?:[^"]++|"")*+({closes})?)?', block):
            if match[1] is None:
                break
            start, end = match.span(1)
            line, reached = line + block.count("\n", reached, start), start
            whole = block[block.rfind("\n", 0, start) + 1 : block.find("\n", end)].split("\n")
            hides_rows = all(text.count(self.separator) == self.width - 1 for text in whole if text)
            if not match[2] or (hides_rows and self.width > 1):
                problem = "it runs on over whole rows" if match[2] else "it is not closed"
                raise self.refusal(
                    first + line,
                    f"a quotation mark is out of place ({problem}). Close or double it.",
                )
            found += range(first + line + 1, first + line + len(whole))
        return found

    def _record_starts(self, content: bytes, lines: range, records: int) -> np.ndarray:
        """Each record's first line. Mostly, only lines with an unpaired mark need a look."""
        codes = np.frombuffer(content, np.uint8)
        ends = np.flatnonzero(codes == ord("\n")) + 1
        is_open = np.searchsorted(np.flatnonzero(codes == ord('"')), ends) % 2
        runs = np.flatnonzero(np.diff(is_open, prepend=0, append=0)).reshape(-1, 2).tolist()
        starts, found = np.r_[0, ends, len(content)], list[int]()
        try:
            for top, last in runs:
                run = content[starts[top] : starts[last + 1]].decode()
                found += self._continued_lines(run, lines[top])
        except InputError:
            records = -1
        if len(lines) - len(found) != records:
            found = self._continued_lines(content.decode(), lines.start)
        return np.delete(np.arange(lines.start, lines.stop), np.array(found, int) - lines.start)

    def _mended(self, row: pyarrow.csv.InvalidRow, line: int) -> str:
        """A blank line, or one with empty fields beyond the header's, at the header's width."""
        if not row.text.strip(f' \t"{self.separator}'):
            return self.separator * (self.width - 1)
        kept, *beyond = row.text.rsplit(self.separator, max(row.actual_columns - self.width, 0))
        if not beyond or "".join(beyond).strip(' \t"'):
            raise self.refusal(
                line,
                f"{row.actual_columns} fields, where the header has {self.width}. Mend or remove"
                " the line, quote values that hold the separator, or name another `separator`"
                " (--separator).",
            )
        return str(kept)

    def frame(self, block: str, lines: range) -> pd.DataFrame:
        """The picked columns of a block, indexed by line."""
        content = _without_padding(block, self.separator).encode()
        misfits: dict[int, pyarrow.csv.InvalidRow] = {}
        frame = self._parse(content, misfits).to_pandas(types_mapper=as_text)
        numbers, records = np.arange(lines.start, lines.stop), len(frame) + len(misfits)
        if records < len(lines) or block[block.rfind("\n", 0, -1) + 1 :].count('"') % 2:
            numbers = self._record_starts(content, lines, records)
        frame.index = np.delete(numbers, list(misfits)) if misfits else numbers
        if not misfits:
            return frame
        mended = "".join(f"{self._mended(row, numbers[at])}\n" for at, row in misfits.items())
        rest = (
            self._parse(mended.encode(), {})
            .to_pandas(types_mapper=as_text)
            .set_axis(numbers[list(misfits)])
        )
        return pd.concat([frame, rest]).sort_index()


def _cells(lines: dict[int, str], separator: str) -> Rows:
    return {
        at: next(csv.reader([_without_padding(f"{line}\n", separator)], delimiter=separator), [])
        for at, line in lines.items()
    }


def _header(lines: dict[int, str], request: Request) -> tuple[str, Header]:
    """The separator that shows the most wanted columns, and the header that it gives."""
    stated = _NAMED_SEPARATORS.get(request.reading.separator or "", request.reading.separator)
    if stated is not None and (len(stated) != 1 or not stated.isascii() or stated in '"\n\r'):
        raise InputError(f"separator {stated!r} should be one character, `tab` or `space`.")
    if not "".join(lines.values()).strip(f' \t"{_SEPARATORS}'):
        raise InputError(f"{request.source} is empty. It needs a header and rows.")
    csv.field_size_limit(2**30)
    divided = {separator: _cells(lines, separator) for separator in stated or _SEPARATORS}

    def merit(separator: str) -> tuple[int, int]:
        (found, width), _ = best_row(divided[separator], request)
        # Spaces also divide a title, or names that a comma and a space divide.
        return found, 0 if separator == " " else width

    rows = divided[separator := max(divided, key=merit)]
    header = find_header(rows, request)
    below = [rows.get(header.row + number, []) for number in (1, 2, 3)]
    numbered = [(len(header.names) + 1, [number]) for number in "123"]
    if [(len(row), row[:1]) for row in below] == numbered and any(row[-1] for row in below):
        header = replace(header, names=["Unnamed: 0", *header.names])  # R's row numbers
    return separator, header


def _whole_records(text: Text, block: str) -> str:
    """Read on, within reason, until no quoted value is left open."""
    is_open, more = '"' in block and occurrences(block, '"') % 2, list[str]()
    while is_open and len(more) < BLOCK // 100 and (line := text.read(0)):
        more.append(line)
        is_open ^= line.count('"') % 2
    return block + "".join(more)


def _parsed(text: Text, layout: _Layout, block: str, first: int) -> Iterator[pd.DataFrame]:
    """In order. A few blocks are parsed while the next are read."""
    with ThreadPoolExecutor(_PARSERS) as parsers:
        waiting: deque[Future[pd.DataFrame]] = deque()
        while block := _whole_records(text, block):
            waiting.append(parsers.submit(layout.frame, block, range(first, text.line)))
            if len(waiting) > _PARSERS:
                yield waiting.popleft().result()
            first, block = text.line, text.read()
        yield from (parsing.result() for parsing in waiting)


def read_delimited(path: Path, request: Request) -> Iterator[Table]:
    with closing(Text(path, request)) as text:
        lines = dict[int, str]()
        while len(lines) < HEADER_SEARCH and (line := text.read(0)):
            if text.line - 1 > request.reading.skip:
                lines[text.line - 1] = line[:-1]
        separator, header = _header(lines, request)
        picked = request.picked(header.names)
        empty = request.table(pd.DataFrame(columns=header.names), header.names, header.advice)
        empty = replace(empty, decimal_comma_likely=separator == ";")
        first = header.row + 1
        block = "".join(f"{line}\n" for at, line in lines.items() if at >= first) + text.read()
        if coverage(header.names, request.wanted) < len(request.wanted) or not block:
            yield empty  # enough to say which column is absent
            return
        layout = _Layout(request.source, separator, len(header.names), picked)
        names = [header.names[at] for at in picked]
        for frame in _parsed(text, layout, block, first):
            yield replace(empty, frame=frame.set_axis(names, axis=1))
