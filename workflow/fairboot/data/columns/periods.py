"""Read a column of dates, or of numbered periods, as periods in their order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from fairboot.core.summary import Attribute
from fairboot.data.columns.categories import NO_VALUE, Categories, categories
from fairboot.data.table import ROWS_A_FILE, Table
from fairboot.data.text_type import TEXT
from fairboot.limits import MAX_PERIODS
from fairboot.spec.watch import PERIODS, MonitorSpec

_BESIDES_DATE = (
    r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+|[T ,]+\d{1,2}(?:[:h]\d\d| ?[ap]m).*$"
)
_EITHER_ORDER = r"(\d{1,2})[./ -] ?(\d{1,2})[./ -] ?(\d{4}|\d\d)\.?"
_YEAR = r"(?:1[89]|2[01])\d\d"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# 24-Dec-31 or 31-Dec-24
_AROUND_MONTH = rf"(?i)^(\d\d?)[./ -]*((?:{_MONTH})[a-z]*)[./ -]*(\d\d)$"
_NO_YEARS = 28  # different leading numbers, which are then a month's days
Refuse = Callable[[str, pd.Series], Exception]


def _as_written(table: Table, column: str) -> Categories:
    """Each row's date without its time of day, which is taken in the zone that it is written in."""
    values = table.column(column)
    if values.dtype.kind == "M":
        values = values.dt.tz_localize(None).dt.floor("D")
    if values.dtype.kind == "f" and (fractional := (values % 1 > 0).to_numpy(bool)).any():
        problem = "as a number, 2024.10 is 2024.1. Give periods as text, or as whole numbers."
        raise table.error(problem, column, fractional)
    codes, distinct = pd.factorize(values)
    text = pd.Series(distinct).astype(TEXT).str.replace(_BESIDES_DATE, "", regex=True)
    text = text.mask(text.str.strip().str.lower().isin(NO_VALUE), "")
    own = Table(text.to_frame(column), table.source, table.reading, [column], numbered=False)
    found = categories(own, column) if len(text) else Categories(np.array([], int), [])
    return Categories(np.r_[found.codes, -1][codes], found.names)


def _file_by_file(table: Table, written: Categories) -> tuple[Categories, pd.Series]:
    """Each date once for each file that has it, and that file. Files may differ in their order."""
    if len(table.files) < 2:
        return written, pd.Series(0, range(len(written.names)))
    files = table.frame.index.to_numpy() // ROWS_A_FILE
    dated = written.codes >= 0
    codes = np.full(len(dated), -1)
    codes[dated], pairs = pd.factorize(files[dated] * len(written.names) + written.codes[dated])
    file, name = np.divmod(pairs, len(written.names))
    return Categories(codes, [written.names[at] for at in name]), pd.Series(file)


def _iso(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    century = np.where(year.str.len() == 4, "", np.where(year < "69", "20", "19"))
    century = pd.Series(century, year.index, TEXT)
    return century + year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2)


def _in_any_order(text: pd.Series, file: pd.Series, spec: MonitorSpec, refuse: Refuse) -> pd.Series:
    """Dates such as 01/02/2024 or 24/12/31, rewritten in the one order that fits their file."""
    named = text.str.extract(_AROUND_MONTH).dropna()
    named[1] = named[1].map(lambda name: _MONTH.index(name[:3].lower()) // 4 + 1).astype(TEXT)
    parts = pd.concat([text.str.extract(f"^{_EITHER_ORDER}$").dropna(), named]).astype(TEXT)
    if parts.empty:
        return text
    first, second, third = (parts[at] for at in range(3))
    orders = {"day": _iso(third, second, first), "month": _iso(third, first, second)}
    orders["month"][named.index] = orders["day"][named.index]
    orders["year"] = _iso(first, second, third)
    written = pd.DataFrame(orders)
    if spec.year_first:
        return written["year"].reindex(text.index).fillna(text)
    if spec.day_first is not None:
        return written["day" if spec.day_first else "month"].reindex(text.index).fillna(text)
    file = file[parts.index]
    is_date = written.apply(pd.to_datetime, format="%Y-%m-%d", errors="coerce").notna()
    is_date["year"] &= (first.str.len() == 2) & (third.str.len() == 2)
    fits = is_date.groupby(file).transform("all")
    fits["year"] &= (first.groupby(file).transform("nunique") < _NO_YEARS) | ~fits["day"]
    is_unclear = written.where(fits).nunique(axis=1) > 1
    # A date that no order fits is refused later, as one that cannot be read.
    is_mixed = ~fits.any(axis=1) & is_date.any(axis=1).groupby(file).transform("all")
    if (unclear := is_unclear | is_mixed).any():
        problem = (
            "may have the day or the month first. Set `day_first` (--day-first or --month-first)."
        )
        if is_date["year"][unclear].any():
            problem = (
                "may have the day, the month or the year first. Set `day_first` (--day-first or"
                " --month-first) or `year_first` (--year-first); unless you do, the year needs four"
                " digits."
            )
        raise refuse(problem, unclear.reindex(text.index, fill_value=False))
    likeliest = written.where(fits).bfill(axis=1)["day"]
    likeliest = likeliest.fillna(written.where(is_date).bfill(axis=1)["day"]).fillna(written["day"])
    return likeliest.reindex(text.index).fillna(text).astype(TEXT)


def _may_be_coded_dates(text: pd.Series) -> bool:
    """Whether numbers such as 0123, 1223 and 0124 would be in another order as dates."""
    digits = text.str.extract(r"^\D*(\d{3,4})\D*$")[0]
    if digits.isna().any():
        return False
    numbers = digits.astype(int).drop_duplicates().sort_values()
    lead, tail = numbers // 100, numbers % 100  # a month, week or day; and a year, day or month
    is_year_and_month = lead.min() > 12 and tail.between(1, 12).all() and np.ptp(lead) < 10
    if lead.max() > 53 or tail.nunique() > 31 or (is_year_and_month and _has_no_gap(lead, tail)):
        return False
    is_counting = np.ptp(numbers) == len(numbers) - 1
    wraps_around = lead.min() <= 2 and lead.max() >= 11 and tail.nunique() > 1  # 1231, then 0101
    return not is_counting and (wraps_around or not tail.is_monotonic_increasing)


def _has_no_gap(years: pd.Series, months: pd.Series) -> bool:
    """Whether at least half of the months from the first to the last are there."""
    return bool(np.ptp(years * 12 + months) < 2 * len(years))


def _dates(
    text: pd.Series, file: pd.Series, spec: MonitorSpec, refuse: Refuse
) -> tuple[pd.Series, str] | None:
    """The dates and the period that each stands for; None for periods that are only numbered."""
    if text.str.fullmatch(_YEAR).all():
        return pd.to_datetime(text, format="%Y"), "year"
    if text.str.fullmatch(rf"(?i){_YEAR}\W?Q[1-4]|Q[1-4]\W?{_YEAR}").all():
        quarter, year = (
            text.str.extract(own)[0] for own in (r"(?i)Q(\d)", rf"(?i)(?:^|Q\d\W?)({_YEAR})")
        )
        return pd.to_datetime(
            year + "-" + (quarter.astype(int) * 3).astype(TEXT), format="%Y-%m"
        ), "quarter"
    if text.str.fullmatch(rf"{_YEAR}-?W\d\d?").all():
        mondays = text.str.replace("-", "") + "-1"
        return pd.to_datetime(mondays, format="%GW%V-%u", errors="coerce"), "week"
    text = text.str.replace(rf"^({_YEAR})([01]\d)([0-3]\d)$", r"\1-\2-\3", regex=True)
    text = text.str.replace(rf"^({_YEAR})M?(0[1-9]|1[0-2])$", r"\1-\2", regex=True)
    text = text.str.replace(rf"^(\d\d?)[./-]({_YEAR})$", r"\2-\1", regex=True)
    text = _in_any_order(text, file, spec, refuse)
    # Only a date that names its month is left to a parser, which would guess at any other.
    numbers = text.str.extract(r"^(\d{4})[./-](\d\d?)(?:[./-](\d\d?))?$")
    has_year = text.str.contains(rf"(?:^|\D){_YEAR}(?:\D|$)|\d, \d\d$")
    is_named = text.str.contains(_MONTH, case=False) & has_year
    if not is_named.any() and numbers[0].isna().all():
        return None
    iso = numbers[0] + "-" + numbers[1] + "-" + numbers[2].fillna("1")
    named = pd.to_datetime(text.where(is_named), format="mixed", errors="coerce")
    dates = named.where(is_named, pd.to_datetime(iso, format="%Y-%m-%d", errors="coerce"))
    has_day = numbers[2].notna() | (is_named & (text.str.count(r"\d+") > 1))
    return dates, "day" if has_day.all() else "month"


def _refuse_many(table: Table, column: str, count: int) -> None:
    if count > MAX_PERIODS:
        raise table.error(
            f"it makes {count:,} periods, and the limit is {MAX_PERIODS:,}. Check its earliest and"
            " latest dates, or give a longer period as `every` (--every).",
            column,
        )


def periods(table: Table, spec: MonitorSpec) -> Attribute:
    """Every period from the first to the last, with or without rows."""
    column = table.find(spec.time)
    written = _as_written(table, column)
    found, file = _file_by_file(table, written)
    text = pd.Series(found.names, dtype=TEXT)
    if text.empty:
        raise table.error("no row has a date. Check the column.", column)

    def refuse(problem: str, marked: pd.Series) -> Exception:
        rows = found.where(marked.tolist())
        first = found.codes[rows.argmax()]
        place = replace(table, source=str(table.files[file[first]])) if table.files else table
        return place.error(f"{text[first]!r} {problem}", column, rows)

    if (dated := _dates(text, file, spec, refuse)) is None:
        pattern = text.str.lower().str.replace(r"^-?\d+|\d+", "0", regex=True)
        # Several numbers sort rightly only if the year leads, and a long one is a coded date.
        is_ordered = (text.str.count(r"\d+") <= 1) | text.str.match(rf"\D*{_YEAR}\D")
        unlike = (pattern != pattern[0]) | ~is_ordered | text.str.contains(r"\d{5}")
        if (unlike := unlike | text.str.contains(rf"(?i)^(?:{_MONTH})") | bool(spec.every)).any():
            raise refuse(
                "is no date. Write dates with their year in four digits, as in 2024-01-31; or else"
                " number the periods alike, as in 'wave 1' and 'wave 2', and omit `every`.",
                unlike,
            )
        if _may_be_coded_dates(text):
            raise refuse(
                "may be a date in short, such as a month and its year, which would be out of order"
                " as a number. Write dates with their year in four digits, as in 2024-01; or else"
                " number the periods 1, 2, 3.",
                text.notna(),
            )
        _refuse_many(table, column, len(written.names))
        return Attribute(column, tuple(written.names), written.codes)
    (dates, finest), lengths = dated, list(PERIODS)
    length = spec.every or ("month" if finest == "day" else finest)
    if lengths.index(length) < lengths.index(finest):
        raise table.error(f"it holds {finest}s, which `every` cannot divide. Omit that.", column)
    if dates.isna().any():
        raise refuse("is no date that can be read. Write it as 2024-01-31.", dates.isna())
    of_date = dates.dt.to_period(PERIODS[length])
    _refuse_many(table, column, (of_date.max() - of_date.min()).n + 1)
    every = pd.period_range(of_date.min(), of_date.max())
    codes = np.r_[every.get_indexer(of_date), -1][found.codes]
    return Attribute(column, tuple(every.astype(str)), codes)


def kept_periods(table: Table, period: Attribute, kept: np.ndarray) -> Attribute:
    """On the rows that are kept."""
    names, codes = period.groups, period.codes[kept].astype(np.int32)
    is_empty = np.bincount(codes, minlength=len(names)) == 0
    if empty := [names[at] for at in np.flatnonzero(is_empty)]:
        more = f" and {len(empty) - 6:,} more" if len(empty) > 6 else ""
        table.note(
            f"There are no usable rows for {', '.join(empty[:6])}{more}. The gap so far is"
            " carried over."
        )
    return Attribute(period.name, names, codes)
