"""Read a text file in blocks of whole lines, whatever its encoding and line ends."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np

from fairboot.data.table import Request
from fairboot.errors import InputError

_UNICODE = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_MARKUP = re.compile(
    r"\s*(<(\?xml|!doctype|html|head|meta|body|style|div|table)[\s>]|mime-version:)", re.IGNORECASE
)
_REMEDY = "Name the right one as `encoding` (--encoding), or save the file as UTF-8."
_SAMPLE = 2**16
BLOCK = 2**22  # characters
LONGEST_LINE = 2**26

# Bytes that do not fit become a surrogate, so that their line can be told.
_MARK_MISFITS = "fairboot.mark"
codecs.register_error(_MARK_MISFITS, lambda error: ("\udc80", error.end))


def occurrences(block: str, mark: str) -> int:
    """Of an ASCII character; several times faster than `str.count` where it is common."""
    return int(np.count_nonzero(np.frombuffer(block.encode(), np.uint8) == ord(mark)))


def _telling_blocks(path: Path) -> Iterator[bytes]:
    """Those that are not plain ASCII, which says nothing of the encoding."""
    with path.open("rb") as file:
        for block in iter(partial(file.read, _SAMPLE), b""):
            if b"\0" in block:
                yield block
            elif not block.isascii():
                yield block + file.readline(_SAMPLE) + b"\n"  # so that no character seems cut


def _holds_utf8(path: Path) -> bool:
    return not all(block.decode("utf-8", "ignore").isascii() for block in _telling_blocks(path))


def _encoding(path: Path, request: Request) -> str:
    sample = next(_telling_blocks(path), b"")
    if not sample:
        return "utf-8"
    import chardet  # which takes a tenth of a second to start

    guess = chardet.detect(sample, include_encodings=[*_UNICODE, "cp1252"], compat_names=False)
    encoding = guess["encoding"] or "utf-8"
    if encoding == "cp1252":
        if _holds_utf8(path):  # two encodings would split a group in two, so have it refused
            return "utf-8"
        request.note(
            "The file is not UTF-8, so it was read as Windows-1252; `encoding` overrides that."
        )
    return encoding


class Text:
    """An open text file that knows which line it has reached."""

    def __init__(self, path: Path, request: Request) -> None:
        self._source = request.source
        self._encoding = request.reading.encoding or _encoding(path, request)
        try:
            self._file: TextIO = path.open(encoding=self._encoding, errors=_MARK_MISFITS)
        except LookupError:
            raise InputError(f"{self._encoding!r} is not a known encoding. {_REMEDY}") from None
        self._blank_so_far = True
        self.line = 1

    def close(self) -> None:
        self._file.close()

    def read(self, size: int = BLOCK) -> str:
        """At least `size` characters, up to the end of a line; empty at the end of the file."""
        block = ""
        try:
            block = self._file.read(size) + (last := self._file.readline(LONGEST_LINE))
            if "\0" in block:
                raise InputError(
                    f"{self._source} is not text, Parquet, a workbook, or a Stata, SPSS or SAS file"
                    " with its usual suffix. Save it as one of these."
                )
            if not block.isascii():
                block.encode()  # bytes that did not fit came as surrogates, which this refuses
        except UnicodeError as error:
            line = self.line + block.count("\n", 0, getattr(error, "start", 0))
            name = str(self._encoding).replace("_", "-")
            raise InputError(
                f"{self._source}, line {line}: the text is not {name}. {_REMEDY}"
            ) from None
        if len(last) == LONGEST_LINE:
            raise InputError(
                f"{self._source} has a line of over {LONGEST_LINE // 2**20} MiB, which is the"
                " limit. Check that it is a table."
            )
        block = (block.lstrip("\ufeff") if self.line == 1 else block).rstrip("\x1a")
        if self._blank_so_far and _MARKUP.match(block):
            raise InputError(
                f"{self._source} is a web page or XML, whatever its suffix says. Open it in a"
                " spreadsheet program, and save it as .xlsx or CSV."
            )
        self._blank_so_far = self._blank_so_far and block.isspace()
        block += "\n" if block and not block.endswith("\n") else ""
        self.line += occurrences(block, "\n")
        return block
