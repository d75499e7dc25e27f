"""A table as it was saved: columns found by forgiving names, and places named in errors."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from fairboot.errors import InputError, suggest
from fairboot.spec.reading import Reading

ROWS_A_FILE = 2**40

_ESCAPED = re.compile("_x00([01][0-9a-f]|20)_", re.IGNORECASE)  # a workbook's _x000D_ and its like
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1a\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0]"
    # Within a Persian or an Indian word, a joiner is part of its spelling.
    "|(?<![^\x00-\u052f])[\u200c\u200d]+|[\u200c\u200d]+(?![^\x00-\u052f])"
)
# Full and half widths. NFKC on all the text would also make 2² the same as 22.
_OTHER_WIDTH = re.compile("[\uff01-\uffee]+")


def tidy(text: str) -> str:
    """Text without stray spaces or invisible characters, in one width and one Unicode form."""
    if "_" in text:
        text = _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), text)
    if not (text.isascii() and text.isprintable()):
        text = _INVISIBLE.sub("", text)
        text = _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def fold(name: object) -> str:
    return tidy(str(name)).casefold()


def coverage(header: Iterable[object], wanted: list[str]) -> int:
    """How many wanted columns a header holds. `a+b` is one column or two."""
    names = {fold(name) for name in header}
    return sum(
        fold(name) in names or all(fold(part) in names for part in name.split("+"))
        for name in wanted
    )


@dataclass(frozen=True)
class Notation:
    """What is known of a file's decimal mark before its numbers are seen."""

    stated: str | None
    comma_likely: bool


@dataclass(frozen=True)
class Table:
    """Some of the columns of a table.

    Attributes
    ----------
    frame
        Its index holds each row's number, as its user would count it, if it is `numbered`. With
        several `files`, that is offset by `ROWS_A_FILE` times the file's place among them.
    header, advice
        Every column's name, and what to say if a wanted one is not among them.
    repeats, sums
        Where a row stands for several: how many, and the sums of their counts and weights.
    notations
        Of the `files`, each of which may have its own.
    """

    frame: pd.DataFrame
    source: str
    reading: Reading
    header: list[str]
    notes: list[str] = field(default_factory=list)
    advice: str = ""
    decimal_comma_likely: bool = False
    files: list[Path] = field(default_factory=list)
    numbered: bool = True
    repeats: np.ndarray | None = None
    sums: pd.DataFrame | None = None
    notations: dict[Path, Notation] = field(default_factory=dict)

    @property
    def notation(self) -> Notation:
        return Notation(self.reading.decimal, self.decimal_comma_likely)

    def by_file(self) -> Iterator[tuple[slice, "Table"]]:
        """The rows of each file that has any, and a table of them alone."""
        if not self.files:
            yield slice(None), self
            return
        starts = self.frame.index.searchsorted(np.arange(len(self.files) + 1) * ROWS_A_FILE)
        for file, (start, stop) in zip(self.files, pairwise(starts), strict=True):
            if start == stop:
                continue
            rows = slice(start, stop)
            notation = self.notations.get(file, self.notation)
            alone = replace(
                self,
                frame=self.frame.iloc[rows],
                reading=self.reading.model_copy(update={"decimal": notation.stated}),
                decimal_comma_likely=notation.comma_likely,
                repeats=None if self.repeats is None else self.repeats[rows],
                sums=None if self.sums is None else self.sums.iloc[rows],
            )
            yield rows, alone

    def has(self, name: str) -> bool:
        return fold(name) in map(fold, self.frame.columns)

    def find(self, name: str) -> str:
        """The column's name as the table spells it."""
        exact = [column for column in self.frame.columns if column == tidy(name)]
        found = exact or [column for column in self.frame.columns if fold(column) == fold(name)]
        if not found:
            raise self.error(
                f"there is no column {name!r}. {suggest(name, self.header)}{self.advice}"
            )
        if len(found) > 1 and len(self.frame):
            raise self.error(
                f"{len(found)} columns are called {name!r}, and they differ. Rename all but one."
            )
        return str(found[0])

    def without_copies(self) -> "Table":
        """Keep one of any columns that have the same name and the same values."""
        names, columns = list(map(fold, self.frame.columns)), self.frame.iloc
        firsts = [names.index(name) for name in names]
        kept = [
            at
            for at, first in enumerate(firsts)
            if at == first or not columns[:, at].equals(columns[:, first])
        ]
        return self if len(kept) == len(names) else replace(self, frame=columns[:, kept])

    def summed(self, name: str) -> np.ndarray:
        """One of the `sums`; NaN for a row whose own value is that of all that it stands for."""
        if self.sums is None or name not in self.sums:
            return np.array(np.nan)
        return self.sums[name].to_numpy()

    def column(self, name: str) -> pd.Series:
        return self.frame[self.find(name)]

    def first(self, name: str, rows: np.ndarray) -> str:
        """For an error: a column's value in the first of the rows that are marked."""
        return str(self.column(name).iloc[int(rows.argmax())]).strip()

    def is_complete(self, name: str, kinds: str) -> bool:
        """Whether a column is of these NumPy kinds, with no value that could mean missing."""
        dtype = self.column(name).dtype
        return (
            isinstance(dtype, np.dtype) and dtype.kind in kinds and not self.reading.missing_values
        )

    def take(self, rows: np.ndarray) -> "Table":
        if rows.all():
            return self
        repeats = None if self.repeats is None else self.repeats[rows]
        sums = None if self.sums is None or self.sums.empty else self.sums[rows]
        return replace(self, frame=self.frame[rows], repeats=repeats, sums=sums)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def error(
        self, problem: str, column: str | None = None, rows: np.ndarray | None = None
    ) -> InputError:
        """An error that names the column, and the first of the rows that are marked."""
        place = [self.source, *([] if column is None else [f"column {column!r}"])]
        if rows is not None and self.numbered:
            file, row = divmod(int(self.frame.index[int(rows.argmax())]), ROWS_A_FILE)
            place = [str(self.files[file]) if self.files else self.source, *place[1:], f"row {row}"]
        return InputError(f"{', '.join(place)}: {problem}")


def column_names(header: Iterable[object]) -> list[str]:
    return [tidy(str(name)) or f"Unnamed: {at}" for at, name in enumerate(header)]


@dataclass(frozen=True)
class Request:
    """What a reader is asked for: the `wanted` columns, or all, under the header that has them."""

    source: str
    wanted: list[str]
    reading: Reading
    all_columns: bool = False
    member: str | None = None
    notes: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)  # read too, if they are there
    notations: dict[Path, Notation] = field(default_factory=dict)  # of the files read so far

    def names(self, column: object) -> bool:
        named = self.wanted + self.optional
        return any(fold(column) in map(fold, [name, *name.split("+")]) for name in named)

    def picked(self, header: list[str]) -> list[int]:
        return [at for at, name in enumerate(header) if self.all_columns or self.names(name)]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def note_idle(self, *keys: str) -> None:
        """Warn of any of these reading keys that was given, as this source has no use for it."""
        for key in keys:
            if getattr(self.reading, key):
                self.note(f"`{key}` has no effect on this kind of table.")

    def table(self, frame: pd.DataFrame, header: list[str], advice: str = "") -> Table:
        return Table(
            frame, self.source, self.reading, header, self.notes, advice, notations=self.notations
        )
