"""Read a column as numbers, with a decimal point or a decimal comma, in one unit."""

from contextlib import suppress
from numbers import Number

import numpy as np
import pandas as pd

from fairboot.data.columns.amounts import EXPONENT, PERCENT, Amounts, amounts
from fairboot.data.columns.categories import NO_VALUE, is_single, key
from fairboot.data.columns.value_labels import checked_codes, labels_of
from fairboot.data.table import Table
from fairboot.data.text_type import TEXT

_INDIAN = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # 12,34,567
# By decimal mark: a number, with or without the other mark between its thousands.
_NUMBER = {
    ".": rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:,[0-9]{{3}})+|{_INDIAN})(?:\.[0-9]*)?|\.[0-9]+",
    ",": r"(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]*)?|,[0-9]+",
}
# In these currencies, a comma before three digits marks thousands.
_WITH_THOUSANDS_COMMA = ("$", "usd", "gbp", "¥", "jpy", "円", "inr", "₩")


def is_typed(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _typed_cells(column: pd.Series) -> np.ndarray:
    """The cells of a mixed column that hold numbers, which no decimal mark applies to."""
    if column.dtype != object:
        return np.zeros(len(column), bool)
    return np.array([isinstance(c, Number) and not isinstance(c, bool) for c in column], bool)


def stand_ins(table: Table) -> list[float]:
    """The numbers that mean missing."""
    found = []
    for value in table.reading.missing_values or []:
        with suppress(ValueError):
            found.append(
                float(str(value).replace(",", ".") if table.reading.decimal == "," else value)
            )
    return [value for value in found if not np.isnan(value)]


def _without_stand_ins(table: Table, values: np.ndarray) -> np.ndarray:
    if not (missing := stand_ins(table)):
        return values
    with np.errstate(over="ignore"):
        return np.where(np.isin(values, np.array(missing, values.dtype)), np.nan, values)


def as_written(table: Table, column: pd.Series) -> Amounts:
    """A dash may be an accountant's zero, so it is missing only if the user says so."""
    return amounts(column, {*(NO_VALUE - {"-"}), *map(key, table.reading.missing_values or [])})


def _fit(written: Amounts, mark: str) -> np.ndarray:
    """The rows that are numbers with this decimal mark, or have no value."""
    is_readable = ~written.where(lambda form: not form.is_readable)
    pattern = f"(?:[+-]?(?:{_NUMBER[mark]}){EXPONENT})?"
    return is_readable & written.by_row(written.digits.str.fullmatch(pattern))


def _fits(written: Amounts) -> dict[str, np.ndarray]:
    return {mark: _fit(written, mark) for mark in _NUMBER}


def looks_numeric(text: pd.Series, written: Amounts | None = None) -> np.ndarray:
    """Which values are numbers in some notation, or are infinite."""
    written = written or amounts(text, ())
    is_infinite = text.astype(TEXT).str.fullmatch(r"(?i)\s*[+-]?inf(inity)?\s*").to_numpy(bool)
    has_digits = written.by_row(written.digits != "")
    return np.logical_or(*_fits(written).values()) & has_digits | is_infinite


def _mark_elsewhere(table: Table) -> str | None:
    """The decimal mark that the table's other columns leave in no doubt."""
    marks = set()
    for _, column in table.frame.head(1000).items():
        if not is_typed(column) and not labels_of(column):
            fits = _fits(as_written(table, column[~_typed_cells(column)]))
            fitting = [mark for mark, fit in fits.items() if fit.all()]
            marks |= set(fitting) if len(fitting) == 1 else set()
    return marks.pop() if len(marks) == 1 else None


def _corroborated_mark(table: Table, name: str, written: Amounts) -> str | None:
    """For numbers such as 1,234, which either mark fits."""
    elsewhere = _mark_elsewhere(table)
    has_comma = written.digits.str.contains(",", regex=False).any()
    usual = "," if table.decimal_comma_likely else "."
    if elsewhere is not None:
        return elsewhere if elsewhere == usual or (elsewhere == ",") == has_comma else None
    if usual == ",":
        return None
    # A point in a comma-separated file is taken at its word, but €1.200 may well be over 1,000.
    if not has_comma:
        return None if written.where(lambda form: form.is_money).any() else "."
    if written.where(lambda form: form.common_unit in _WITH_THOUSANDS_COMMA).any():
        table.note(
            f"In {name!r}, a comma is taken to mark thousands; `decimal` (--decimal) overrides it."
        )
        return "."
    return None


def _decimal_mark(table: Table, name: str, written: Amounts) -> str:
    """Of one file."""
    is_no_comma = table.reading.decimal != "," and not _fit(written.take(np.s_[:1_000]), ",").all()
    if is_no_comma and _fit(written, ".").all():  # the usual case, which needs one pass
        return "."
    fits = _fits(written)
    mark = table.reading.decimal or max(fits, key=lambda mark: fits[mark].sum())
    if not fits[mark].all():
        raise table.error(
            f"{table.first(name, ~fits[mark])!r} is not a plain number with the decimal "
            f"mark {mark!r}. Mend it, name it in `missing_values` (--missing-value) if it means "
            "missing, or list a feature that is no quantity under `categorical`.",
            name,
            ~fits[mark],
        )
    if table.reading.decimal or not (fits["."].all() and fits[","].all()):
        return mark
    marked = written.by_row(written.digits.str.contains("[.,]"))
    if not marked.any():
        return mark
    if corroborated := _corroborated_mark(table, name, written):
        return corroborated
    remedy = ", or, if the files differ in it, save this one with no thousands marks"
    raise table.error(
        f"{table.first(name, marked)!r} may have a decimal mark or a thousands mark. "
        f"Name the decimal mark as `decimal` (--decimal){remedy if table.files else ''}.",
        name,
        marked,
    )


def _parsed(table: Table, name: str, written: Amounts) -> np.ndarray:
    """Each file is read as it would be alone."""
    values = np.empty(len(table.frame))
    for rows, file in table.by_file():
        part = written.take(rows)
        if _decimal_mark(file, name, part) == ".":
            plain = part.digits.str.replace(",", "")
        else:
            plain = part.digits.str.replace(".", "").str.replace(",", ".")
        parsed = plain.mask(plain == "").astype("float64[pyarrow]")
        values[rows] = parsed.to_numpy(float, na_value=np.nan)[part.places]
    values[written.where(lambda form: form.minus)] *= -1
    if any(form.minus in ("after", "brackets") for form in written.forms):
        table.note(f"In {name!r}, a number in brackets, or with a minus after it, is negative.")
    return values


def _dashes(table: Table, name: str, written: Amounts) -> np.ndarray:
    """The rows that are an accountant's zero. Only a currency beside a dash settles that."""
    if (unclear := written.where(lambda form: form.is_dash and not form.is_money)).any():
        dash = table.first(name, unclear)
        raise table.error(
            f"does {dash!r} mean zero, as in accounts, or missing? If zero, write 0 in its place."
            f" If missing, name it in `missing_values` (--missing-value {dash!r}).",
            name,
            unclear,
        )
    if (is_zero := written.where(lambda form: form.is_dash)).any():
        table.note(f"In {name!r}, a currency with a dash for its amount is zero, as in accounts.")
    return is_zero


def _check_unit(table: Table, name: str, written: Amounts, values: np.ndarray) -> None:
    """Refuse a column that is in several units, and note the one that it is in."""
    has_unit = written.where(lambda form: form.unit) & ~np.isnan(values)
    if not has_unit.any():
        return
    first = written.forms[written.codes[written.places[has_unit.argmax()]]]
    unit = first.unit.upper()
    if (other := has_unit & written.where(lambda f: f.common_unit != first.common_unit)).any():
        raise table.error(
            f"{table.first(name, other)!r} is not in {unit}, as the rows before it are. Convert"
            " them all to one unit, written in one way, or choose the rows of one with `keep`"
            " (--keep).",
            name,
            other,
        )
    is_bare = ~has_unit & (np.abs(values) > 0)  # zero is the same in any unit
    if unit != PERCENT:
        bare = " So are its numbers that name no currency." if is_bare.any() else ""
        table.note(f"{name!r} is read as amounts in {unit}.{bare}")
    elif is_bare.any():
        raise table.error(
            f"{table.first(name, is_bare)!r} has no percent sign, as other rows do, so it may be in"
            " percent or a share of 1. Write them all in one way.",
            name,
            is_bare,
        )
    else:
        table.note(
            f"{name!r} is read in percent, not as shares of one. So is any threshold, cut or"
            " tolerance that is given for it."
        )


def _from_text(table: Table, name: str, column: pd.Series) -> np.ndarray:
    typed = _typed_cells(column)
    written = as_written(table, column.mask(typed) if typed.any() else column)
    values = _parsed(table, name, written)
    values[_dashes(table, name, written)] = 0
    if typed.any():
        values[typed] = column[typed].astype(float)
    values = _without_stand_ins(table, values)
    _check_unit(table, name, written, values)
    return values


def has_codes(column: pd.Series) -> bool:
    """Whether it has value labels, other than numbers that were coded as Stata's `encode` does."""
    if not (labels := labels_of(column)):
        return False
    names = [label.name for label in labels if key(label) != key(label.code)]
    return not looks_numeric(pd.Series(names, dtype=TEXT)).any()


def numbers(table: Table, name: str) -> np.ndarray:
    """The column as floats, NaN where missing. Single precision is kept, for thresholds' sake."""
    column = table.column(name)
    if has_codes(column):
        column = checked_codes(table, name)
    elif isinstance(column.dtype, pd.CategoricalDtype) and is_typed(column.cat.categories):
        column = column.astype(np.float32 if is_single(column.cat.categories) else float)
    if is_typed(column):
        values = column.to_numpy(np.float32 if is_single(column) else np.float64, na_value=np.nan)
        values = _without_stand_ins(table, values)
    else:
        values = _from_text(table, name, column)
    if (infinite := np.isinf(values)).any():
        raise table.error("the value is infinite. Mend it, or leave it empty.", name, infinite)
    return values
