"""Write numbers and users' text safely for people, spreadsheets and programs."""

import csv
import io
import math
import re
from collections.abc import Callable, Sequence

from fairboot.core.contrast import REST
from fairboot.core.metrics import RATES
from fairboot.core.records import Record, is_missing
from fairboot.core.verdicts import EXCEEDS, WITHHELD

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


class _Blank(float):
    """A figure that is withheld: missing to any sum, and a word wherever it is written."""

    def __format__(self, _: str) -> str:
        return WITHHELD

    def __repr__(self) -> str:
        return WITHHELD


BLANK: float = _Blank("nan")


def number(value: float | None, digits: int = 2, missing: str = "undefined") -> str:
    if value is None or is_missing(value):
        return WITHHELD if value is BLANK else missing
    return f"{value:,.{digits}f}".replace("inf", "∞")


def percent(value: float | None, digits: int = 1, missing: str = "undefined") -> str:
    return number(value if value is None or is_missing(value) else 100 * value, digits, missing)


def signed(value: float | None) -> str:
    return number(value) if value is None or is_missing(value) else f"{100 * value:+.1f}"


def figures(value: float, beside: float | None = None) -> str:
    """In its own units: to three significant figures of itself, or of the number `beside`."""
    size = abs(beside if beside and math.isfinite(beside) else value)
    if not size or not math.isfinite(size):
        return number(value, 0)
    return number(value, min(max(2 - math.floor(math.log10(size)), 0), 8))


def plain(value: float) -> str:
    """Without trailing zeros."""
    text = figures(value, value / 10)
    return text.rstrip("0").rstrip(".") if "." in text else text


def unlogged(value: float) -> float:
    """A blank stays one."""
    return value if is_missing(value) else math.exp(min(value, 700))


def in_percent(log_gap: float) -> str:
    """Of the side that was subtracted."""
    return number(log_gap) if is_missing(log_gap) else f"{signed(unlogged(log_gap) - 1)}%"


def share_of_better(log_gap: float, is_lower: bool) -> float:
    """A gap's size as a share of the better-off side's value. The other's `is_lower`, or not."""
    return 1 - unlogged(-log_gap) if is_lower else unlogged(log_gap) - 1


def in_own_units(record: Record, sign: bool = False) -> str:
    """A level or, with its `sign`, a gap: to the precision that its interval warrants."""
    if record.get("logged") and sign:
        return with_limits(record, in_percent)
    if record.get("logged"):
        record = {end: unlogged(record[end]) for end in ("estimate", "low", "high")}
    width = 3 * (record["high"] - record["low"])
    width = width if math.isfinite(width) else record["estimate"]

    def show(value: float) -> str:
        return ("+" if sign and value >= 0 else "") + figures(value, width or None)

    return with_limits(record, show)


def gap_size(metric: str, gap: float) -> str:
    """Without its sign: in points for a rate, and otherwise in its own units."""
    if metric in RATES:
        return f"{percent(abs(gap)).removesuffix('.0')} points"
    return plain(float(f"{abs(gap):.3g}"))


def level(metric: str, value: float, gap: float) -> str:
    """A group's metric, in as many digits as a gap beside it needs."""
    if is_missing(value):
        return number(value)
    return f"{percent(value)}%" if metric in RATES else figures(value, gap)


def shown_level(key: str, record: Record) -> str:
    if record.get("logged"):
        value = unlogged(record[key])
        return level(record["metric"], value, value * record["estimate"])
    return level(record["metric"], record[key], record["estimate"])


def shown_gap(record: Record) -> str:
    """With its interval: in points for a rate, and otherwise in its own units."""
    return with_limits(record, signed) if record["metric"] in RATES else in_own_units(record, True)


def shown_verdict(gap: Record) -> str:
    is_real = gap.get("real") and gap["verdict"] != EXCEEDS
    return gap["verdict"] + " by ratio" * (gap["decided_by"] == "ratio") + ", real" * bool(is_real)


def with_limits(record: Record, show: Callable[[float], str], key: str = "estimate") -> str:
    """A value and its interval, such as "+4.0 [+1.2, +6.9]"."""
    prefix = "" if key in ("estimate", "ratio") else key.removesuffix("ratio")
    value, low, high = record[key], record[f"{prefix}low"], record[f"{prefix}high"]
    return (
        show(value)
        if is_missing(value) or is_missing(low)
        else f"{show(value)} [{show(low)}, {show(high)}]"
    )


def without_undefined(record: Record) -> str:
    """A mark for a criterion that could not take in every group."""
    left = 0 if is_missing(record["estimate"]) else record["groups_undefined"]
    return f" without {counted(left, 'group')}" if left else ""


def rough(count: float) -> str:
    """The observed rates stand in for the true ones, so it is rounded up to two digits."""
    step = 10 ** max(len(str(int(count))) - 2, 0)
    return f"{math.ceil(count / step) * step:,}"


def p_value(value: float, missing: str = "undefined") -> str:
    return "< 0.001" if value < 0.001 else number(value, 3, missing)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def quoted(group: str) -> str:
    return group if group == REST else f"“{group}”"


def left_out_notes(dropped: dict[str, int]) -> list[str]:
    return [f"{count:,} row(s) left out: {reason}." for reason, count in dropped.items()]


def listed(words: list[str], link: str = "and") -> str:
    return f" {link} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def some_names(names: list[str], noun: str, most: int = 3) -> str:
    """The first few, and how many more there are."""
    names = list(dict.fromkeys(names))
    if len(names) > most + 1:
        names[most:] = [counted(len(names) - most, f"more {noun}")]
    return listed(names)


def span(values: list[float], digits: int = 1) -> str:
    low, high = number(min(values), digits), number(max(values), digits)
    return low if low == high else f"{low} to {high}"


def period_name(period: str) -> str:
    return f"period {period}" if period.isdigit() and len(period) < 4 else period


def plural(noun: str) -> str:
    return f"{noun}s".replace("stratums", "strata").replace("persons", "people")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def _cell(value: object) -> object:
    if is_missing(value):
        return ""
    if isinstance(value, float):
        return int(value) if value.is_integer() else repr(float(value))
    if (
        isinstance(value, str)
        and value.lstrip(" ").startswith(_FORMULA_STARTS)
        and not _PLAIN_NUMBER.fullmatch(value)
    ):
        return f"'{value}"  # a spreadsheet then shows it as text, and does not run it
    return value


def csv_text(records: list[Record], columns: Sequence[str] = ()) -> str:
    """CSV with missing values empty. It has these `columns`, or else the records' own."""
    names = columns or list(records[0] if records else ())
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(names)
    writer.writerows([_cell(record[name]) for name in names] for record in records)
    return text.getvalue()


def json_records(records: list[Record]) -> list[Record]:
    """JSON has no NaN and no infinity: an undefined value and an absent limit are null."""
    return [
        {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in record.items()
        }
        for record in records
    ]
