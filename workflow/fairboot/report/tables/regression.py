"""The plain regression's coefficients, and what each control explains."""

from functools import partial

from fairboot.core.contrast import Reason
from fairboot.core.metrics import RATES
from fairboot.core.records import Record, grouped, is_missing
from fairboot.report.formats import (
    capital,
    figures,
    in_own_units,
    in_percent,
    p_value,
    shown_gap,
    signed,
    with_limits,
)
from fairboot.report.reasons import why
from fairboot.report.report import Report
from fairboot.report.tables.gaps import with_own_limits
from fairboot.report.tables.grids import Column, Grid, context, count, field, title_in

UNEXPLAINED = "not explained"


def _coefficient(row: Record) -> str:
    return in_own_units(row | {"logged": False}, sign=True)


def _in_percent(row: Record) -> str:
    is_shown = row["logged"] and row["term"] != "intercept" and not is_missing(row["estimate"])
    return with_limits(row, in_percent) if is_shown else ""


def _odds_ratio(row: Record) -> str:
    is_shown = row["metric"] in RATES and row["term"] != "intercept"
    return (
        with_own_limits("ratio", row, 3 if abs(row["estimate"]) < 0.05 else 2) if is_shown else ""
    )


def _why_none(row: Record) -> str:
    return f"None, as {why(Reason(row['declined']))}." if row["declined"] else ""


def coefficients(report: Report, records: list[Record]) -> Grid:
    is_logit = any(row["metric"] in RATES for row in records)
    columns = [
        *context(report),
        field("Term", "term", kind="text", brief="logit" if is_logit else "least squares"),
        field("Against", "base", lambda base: base or "", "text"),
        Column("Coefficient", _coefficient, "estimate", brief="coefficient"),
        field("Standard error", "std_error", figures),
    ]
    if is_logit:
        columns.append(Column("Odds ratio", _odds_ratio, "ratio", brief="odds ratio"))
    if any(row["logged"] for row in records):
        columns.append(Column("In percent", _in_percent, "estimate", brief="in percent"))
    columns += [
        field("p-value", "p_value", partial(p_value, missing=""), brief="p"),
        count("People", "n"),
        Column(
            "Remark", _why_none, kind="text", brief="" if any(map(_why_none, records)) else None
        ),
    ]
    fit = "A logit of the positive decision" if is_logit else "Least squares of the value"
    caption = (
        f"{fit}{' on the log scale' * any(row['logged'] for row in records)}, with a straight line"
        " for each number. The errors are robust, and allow for any clusters. Each interval is for"
        " its term by itself, and none counts at a gate."
    )
    return Grid("regression", caption, columns, records)


def parts(explained: list[Record]) -> list[list[Record]]:
    """For each gap: its controls, the largest part first, and then what is left."""
    gaps = []
    for rows in grouped(
        explained, "dataset", "learner", "inputs", "mitigation", "attribute", "group"
    ).values():
        left = {
            end: rows[0][f"unexplained{key}"]
            for end, key in (("estimate", ""), ("low", "_low"), ("high", "_high"))
        }
        rows = sorted(rows, key=lambda row: -abs(row["estimate"]))
        gaps.append([*rows, rows[0] | left | {"control": UNEXPLAINED}])
    return gaps


def scale_of(row: Record) -> int:
    """Parts of a rate are in points. Those of a logarithm are in hundredths, which add up."""
    return 100 if row["metric"] in RATES or row["logged"] else 1


def _part(row: Record) -> str:
    return with_limits(row, signed) if scale_of(row) == 100 else shown_gap(row)


def gap_title(report: Report, row: Record) -> str:
    raw = signed(row["raw"]) if scale_of(row) == 100 else figures(row["raw"])
    unit = " log points" if row["logged"] else " points" * (row["metric"] in RATES)
    what = title_in(report, row["metric"]) + ", of those with every control" * row["some_rows"]
    return f"{row['group']} − {row['reference']}: {raw}{unit} in {what}"


def _share(row: Record) -> str:
    """A share of a gap that is itself mostly noise would mean nothing."""
    noise = (row["unexplained_high"] - row["unexplained_low"]) / 2
    return f"{round(100 * row['estimate'] / row['raw']):,}%" if abs(row["raw"]) > noise else ""


def explained(report: Report, rows: list[Record]) -> Grid:
    records = [row for gap in parts(rows) for row in gap]
    title = partial(gap_title, report)
    columns = [
        *context(report),
        Column("Raw gap", lambda row: capital(title(row)), kind="context"),
        field("Control", "control", kind="text", brief="explained by"),
        Column("Its part", _part, "estimate", brief="part of the gap"),
        Column("Share", _share, brief="share"),
    ]
    caption = "How much of the raw gap goes with each control, by least squares."
    if any(row["logged"] for row in rows):
        caption += " Log points are close to percent, and add up."
    return Grid("explained", caption, columns, records, section=title)
