"""Refuse rows of totals, which would count the same people twice.

A word such as "Total" only says where to look, since it is also an employer's name. The arithmetic
decides. Where no word points to a row, its sum must be too unlikely to be chance.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairboot.data.columns.categories import NO_VALUE, factorize
from fairboot.data.columns.sums import (
    LONG_ODDS,
    Summands,
    are_totals_of,
    close_their_runs,
    halves,
    odds_against_chance,
    subtotals,
    sums_by_cell,
)
from fairboot.data.table import ROWS_A_FILE, Table, fold
from fairboot.data.text_type import TEXT
from fairboot.spec.table import TableSpec

_SUMS = (
    "(sub-?)?(total(s|e|es|i|t|en)?|totaux|totaal|totais)|sums?|summen?|summa|suma|somme|somma|soma"
    "|(gesamt|zwischen|teil)(summe|ergebnis)|ergebnis|gesamt|insgesamt|zusammen|eindtotaal"
    "|razem|ogółem|celkem|spolu|összesen|yhteensä|i alt|toplam|ukupno|jumlah|tổng"
    "|итого?|всего|всього|σύνολο|المجموع|الإجمالي|σ"
)
_WHOLES = (
    "all|overall|both|combined|everyone|everybody|margins?|average|avg|mean|alle|alla|tous|toutes"
    "|ensemble|tod[oa]s|tutti|ambos|все"
)
_UNSPACED = "[合小総总總][計计]|総数|总数|全体|[합소총]계|전체"
_EDGE = r"[\s()\[\]_*:.,/<>=-]"
# For lower-case text. Every engine's regular expressions read it alike.
TOTAL_WORD = f"(^|{_EDGE})({_SUMS}|{_WHOLES})($|{_EDGE})|{_UNSPACED}"
_BARE_WORD = re.compile(f"{_EDGE}*({_SUMS}|{_WHOLES}|{_UNSPACED}){_EDGE}*")
_NOBODYS_NAME = re.compile(
    r"grand[ _]?totals?|sub[ -]?totals?|(gesamt|zwischen|teil)(summe|ergebnis)|sous-total"
    r"|total g[eé]n?[eé]ral|totale complessivo|eindtotaal|общий итог|[小総总][計计]"
)
MOST_OTHER_COLUMNS = 30  # the first ones, which is where labels stand
_SHORT = 10_000  # rows, up to which other columns are searched even if nothing is summed
_SEARCHED = 1_000_000  # rows; a longer column is first searched for words in a sample
_MOST_LEVELS = 1000
_REMEDY = (
    "Delete every row of totals, or name the other values in `keep` (--keep COL=VALUE). If these"
    " are people like any others, set `no_totals` (--no-totals)."
)


@dataclass(frozen=True)
class _Labels:
    """A column's folded values, and each row's place among them. The first is the empty one."""

    names: pd.Series
    codes: np.ndarray

    @cached_property
    def is_word(self) -> np.ndarray:
        return has_total_word(self.names)

    @cached_property
    def has_word(self) -> np.ndarray:
        return self.is_word[self.codes]


def may_hold_totals(spec: TableSpec, rows: float = math.inf) -> bool:
    """Whether the columns that nobody named are worth reading."""
    is_summed = bool(spec.count) or spec.has_values
    return not spec.read.no_totals and (is_summed or rows <= _SHORT)


def has_total_word(column: pd.Series) -> np.ndarray:
    text = pc.utf8_lower(pa.array(column.astype(TEXT), pa.large_string()))
    return np.asarray(pc.match_substring_regex(text, TOTAL_WORD).fill_null(False))


def _labels(column: pd.Series) -> _Labels:
    codes, values = factorize(column)
    names = [str(value).strip().lower() for value in ["", *values]]
    names = ["" if name in NO_VALUE else name for name in names]
    merged, distinct = pd.factorize(np.array(names, object))
    return _Labels(pd.Series(distinct, dtype=TEXT), merged[codes + 1])


def _may_hold_words(column: pd.Series) -> bool:
    if column.dtype.kind in "biufmM":
        return False
    if len(column) <= _SEARCHED:
        text = pa.array(column.astype(TEXT), pa.large_string())
        rest = pc.ascii_ltrim(text, "-+.,0123456789eE ")
        return bool(pc.any(pc.not_equal(rest, "")).as_py())
    sample = pd.concat([column.head(1000), column.iloc[::101], column.tail(1000)])
    return bool(_labels(sample).is_word.any())


class _Search:
    """`keys` are the columns that an audit divides rows by. Rows alike in them are in one cell."""

    def __init__(self, table: Table, keys: pd.DataFrame, others: pd.DataFrame) -> None:
        self.table = table
        self.keys = keys
        self.columns = dict(keys.items()) | dict(others.items())
        self._labels: dict[str, _Labels] = {}

    def labels(self, column: str) -> _Labels:
        if column not in self._labels:
            self._labels[column] = _labels(self.columns[column])
        return self._labels[column]

    @cached_property
    def worded(self) -> list[str]:
        return [
            name
            for name, column in self.columns.items()
            if _may_hold_words(column) and self.labels(name).is_word.any()
        ]

    def cells(self, without: str | None = None) -> np.ndarray:
        cells = np.zeros(len(self.keys), np.int64)
        for column in self.keys.columns.difference([without]):
            labels = self.labels(column)
            cells = cells * len(labels.names) + labels.codes
            if cells.max() > len(cells):
                cells = pd.factorize(cells)[0]
        return cells

    def refusal(self, rows: np.ndarray, column: str | None, reason: str) -> Exception:
        """It names the first row, and others of that file that are marked or have such a word."""
        if self.table.numbered:
            files, numbers = np.divmod(self.table.frame.index.to_numpy(), ROWS_A_FILE)
            alike = rows | self.labels(column).has_word if column in self.worded else rows.copy()
            alike[rows.argmax()] = False
            if listed := numbers[alike & (files == files[rows.argmax()])][:6].tolist():
                more = " and more" if alike.sum() > len(listed) else ""
                reason += f" See also row(s) {', '.join(map(str, listed))}{more}."
        return self.table.error(f"{reason} {_REMEDY}", column, rows)

    def spelt(self, column: str, rows: np.ndarray) -> str:
        value = self.columns[column].iloc[int(rows.argmax())]
        return "an empty cell" if pd.isna(value) or not str(value).strip() else repr(str(value))


def _suspects(search: _Search, column: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows that a word marks, each with some rows that they might add up."""
    labels = search.labels(column)
    plain = ~np.any([search.labels(name).has_word for name in search.worded], axis=0)
    names = labels.names.tolist()
    # One other value, such as a second employer, may simply be as large.
    plain_values = np.count_nonzero(~labels.is_word[1:])
    if plain_values != 1:
        yield labels.has_word, plain
        yield labels.has_word, ~labels.has_word
    words = sorted(np.flatnonzero(labels.is_word), key=lambda at: len(names[at]))
    for at in words[:20]:
        rows = labels.codes == at
        stem = re.sub(TOTAL_WORD, " ", names[at]).strip(" ()[]_*:.,/-")
        if stem and stem in names:
            yield rows, labels.codes == names.index(stem)
        if plain_values != 1 and len(words) > 1:
            yield rows, plain
        if len(names) > 3:
            yield rows, ~rows


def _refuse_worded(search: _Search, amounts: Summands) -> None:
    for column in search.worded:
        cells = search.cells(without=column)
        for rows, parts in _suspects(search, column):
            if parts.any() and are_totals_of(cells, rows, parts, amounts):
                raise search.refusal(rows, column, _sums_others(search, column, rows, amounts))
        if amounts.column and (amounts.rows == 1).all():
            rows = close_their_runs(search.labels(column).has_word, amounts)
            if rows.any():
                raise search.refusal(rows, column, _sums_others(search, column, rows, amounts))


def _sums_others(search: _Search, column: str, rows: np.ndarray, amounts: Summands) -> str:
    what = "number of rows" if amounts.column is None else repr(amounts.column)
    how = "sum" if amounts.are_counts or amounts.column is None else "sum or mean"
    value = search.spelt(column, rows)
    return f"{value} marks a total, not people: its {what} is the {how} of other rows."


def _refuse_unworded_values(search: _Search, counts: Summands) -> None:
    """A value, such as "Company" or an empty cell, whose counts are those of all the others."""
    for column, values in search.columns.items():
        if values.head(10 * _MOST_LEVELS).nunique() > _MOST_LEVELS:
            continue
        codes = search.labels(column).codes
        by_value = np.bincount(codes, counts.sums)
        if np.count_nonzero(by_value) < 3 or 2 * by_value.max() != by_value.sum():
            continue
        rows = codes == by_value.argmax()
        cells = search.cells(without=column)
        totals, sums = sums_by_cell(cells, rows, ~rows, counts.sums)
        if (totals != sums).any() or 2 * totals.sum() != by_value.sum():
            continue
        smallest = pd.Series(counts.smallest).where(counts.sums > 0).groupby(cells).min().dropna()
        odds = odds_against_chance(
            totals, smallest.to_numpy() if len(totals) > 1 else smallest.min()
        )
        # Rows with no group are left out in any case, so they cannot count twice.
        is_blank = by_value.argmax() == 0 and column not in search.keys
        if odds >= LONG_ODDS or is_blank:
            raise search.refusal(rows, column, _sums_others(search, column, rows, counts))
        if odds > 1 and len(totals) > 1:
            search.table.note(
                f"In {column!r}, {search.spelt(column, rows)} has exactly the counts of all the"
                " other values together, and counts as people. If it is a total, delete its rows."
            )


def _refuse_unworded_rows(search: _Search, amounts: Summands, period: np.ndarray | None) -> None:
    rows = halves(np.zeros(len(amounts.sums), np.int64), amounts)
    if not rows.any():
        rows = halves(search.cells(), amounts)
    if not rows.any() and period is not None:
        cells = search.cells() * (int(period.max()) + 2) + period + 1
        rows = halves(pd.factorize(cells)[0], amounts)
    if not rows.any() and search.table.numbered and (amounts.rows == 1).all():
        rows = subtotals(amounts.sums)
    if rows.any():
        amount = amounts.largest[rows.argmax()]
        reason = f"{amount:,.12g} is exactly the sum of other rows, so it is a total, not people."
        raise search.refusal(rows, amounts.column, reason)


def _doubt_words(search: _Search, amounts: Summands) -> None:
    """Of the words that the arithmetic does not bear out."""
    for column in search.worded:
        labels = search.labels(column)
        for at in np.flatnonzero(labels.is_word)[:_MOST_LEVELS]:
            name = fold(labels.names[at])
            is_nobodys = _NOBODYS_NAME.fullmatch(name.strip(" :*()"))
            if not (is_nobodys or _BARE_WORD.fullmatch(name)):
                continue
            rows = labels.codes == at
            if rows.all():  # as when `keep` chooses the totals, which then count once
                continue
            if is_nobodys and (column in search.keys or amounts.column):
                reason = f"{search.spelt(column, rows)} marks a total, not people."
                raise search.refusal(rows, column, reason)
            cells = len(np.unique(search.cells(without=column)[rows]))
            if amounts.are_counts or amounts.rows[rows].sum() == cells:
                search.table.note(
                    f"In {column!r}, {search.spelt(column, rows)} counts as people, as its numbers"
                    " are not shown to be the sum of other rows. If it is a total, delete its rows."
                )


def refuse_totals(
    table: Table,
    keys: pd.DataFrame,
    others: pd.DataFrame,
    amounts: list[Summands],
    period: np.ndarray | None,
) -> None:
    """`keys` are the columns of groups and outcomes, and `others` any that may hold a label."""
    search = _Search(table, keys, others)
    for each in amounts:
        _refuse_worded(search, each)
        if each.are_counts:
            _refuse_unworded_values(search, each)
        if each.column:
            _refuse_unworded_rows(search, each, period)
    _doubt_words(search, amounts[0])
