"""The tables of a scan and of a monitor."""

from dataclasses import replace
from functools import partial

from fairboot.core.records import Record, Subject, grouped, is_missing
from fairboot.findings.series import every_series
from fairboot.report.formats import level, number, shown_gap
from fairboot.report.report import Report
from fairboot.report.tables.grids import (
    GROUP,
    METRIC,
    REFERENCE,
    VERDICT,
    Column,
    Grid,
    context,
    count,
    field,
)


def _level(key: str, row: Record) -> str:
    return level(row["metric"], row[key], row["estimate"])


def subgroups(report: Report) -> Grid:
    columns = [
        *([field("Dataset", "dataset", kind="context")] if len(report.datasets) > 1 else []),
        *context(report)[1:],
        field("Subgroup", "subgroup", kind="text", brief="subgroup"),
        replace(METRIC, brief="metric"),
        count("Rows in its rate", "n", "n"),
        Column("Its rate", partial(_level, "rate"), "rate", brief="its own"),
        Column("Everyone else's", partial(_level, "rest"), "rest", brief="the rest"),
        Column("Gap", shown_gap, "estimate", brief="gap"),
        VERDICT,
    ]
    caption = (
        "The surest first. Gaps in rates are in points, and the intervals allow for the whole"
        " search."
    )
    return Grid("subgroups", caption, columns, report.table("subgroups"))


def series_of_rows(report: Report) -> list[list[Record]]:
    """The table `periods` gap by gap, the most serious first."""
    rows = grouped(report.table("periods"), *Subject._fields, "metric", "group")
    latest = (series.latest for series in every_series(report.contrasts))
    return [rows[*gap.subject, gap.metric, gap.group.name] for gap in latest]


def _by_itself(row: Record) -> str:
    gap = {key: row[f"period_{key}"] for key in ("estimate", "low", "high")}
    if is_missing(gap["estimate"]):
        return number(gap["estimate"], missing="")
    return shown_gap(gap | {"metric": row["metric"]})


def latest_first(periods: list[Record]) -> list[Record]:
    series = grouped(periods, *Subject._fields, "metric", "group").values()
    aged = [(age, row) for rows in series for age, row in enumerate(reversed(rows))]
    return [row for _, row in sorted(aged, key=lambda pair: pair[0])]


def periods(report: Report, records: list[Record]) -> Grid:
    columns = [
        *context(report),
        METRIC,
        GROUP,
        REFERENCE,
        field("Period", "period", kind="text", brief="period"),
        Column("Rows", lambda row: f"{row['n']:,} and {row['reference_n']:,}", "n", brief="n"),
        Column(
            "Rates",
            lambda row: f"{_level('rate', row)} and {_level('reference_rate', row)}",
            "rate",
        ),
        Column("Gap in this period", _by_itself, "period_estimate", brief="this period"),
        Column("Gap so far", shown_gap, "estimate", brief="so far"),
        Column(
            "Verdict",
            lambda row: "alarm" if row["alarm"] else row["verdict"],
            kind="verdict",
            brief="verdict",
        ),
        field("Alarm", "since", lambda since: f"since about {since}" if since else "", "text"),
    ]
    caption = "The latest first, for the group and its reference. Gaps in rates are in points."
    return Grid("periods", caption, columns, records)
