"""The tables of a scan and of a monitor."""

from dataclasses import replace
from functools import partial

from fairboot.core.records import Record, Subject, grouped, is_missing
from fairboot.findings.series import every_series
from fairboot.report.formats import number, shown_gap, shown_level
from fairboot.report.report import Report
from fairboot.report.tables.gaps import RATIO, ratio_note
from fairboot.report.tables.grids import (
    GROUP,
    LEVELS,
    REFERENCE,
    VERDICT,
    Column,
    Grid,
    context,
    count,
    field,
    titled,
)

_OF_A_SERIES = (*Subject._fields, "metric", "group", "reference")


def subgroups(report: Report) -> Grid:
    columns = [
        *([field("Dataset", "dataset", kind="context")] if len(report.datasets) > 1 else []),
        *context(report)[1:],
        field("Subgroup", "subgroup", kind="text", brief="subgroup"),
        replace(titled(report), brief="metric"),
        count(f"{report.nouns.capitalize()} counted", "n", "n"),
        Column("Its own", partial(shown_level, "rate"), "rate", brief="its own"),
        Column("Everyone else's", partial(shown_level, "rest"), "rest", brief="the rest"),
        Column("Gap", shown_gap, "estimate", brief="gap"),
        RATIO,
        VERDICT,
    ]
    caption = (
        "The surest first. Gaps in rates are in points, and the intervals allow for the whole"
        f" search. {ratio_note(report.table('subgroups'))}"
    )
    return Grid("subgroups", caption.strip(), columns, report.table("subgroups"))


def series_of_rows(report: Report) -> list[list[Record]]:
    """The table `periods` gap by gap, the most serious first."""
    rows = grouped(report.table("periods"), *_OF_A_SERIES)
    latest = (series.latest for series in every_series(report.contrasts))
    return [rows[*gap.subject, gap.metric, gap.group.name, gap.other.name] for gap in latest]


def _by_itself(row: Record) -> str:
    gap = {key: row[f"period_{key}"] for key in ("estimate", "low", "high")}
    if is_missing(gap["estimate"]):
        return number(gap["estimate"], missing="")
    return shown_gap(gap | {"metric": row["metric"]})


def latest_first(periods: list[Record]) -> list[Record]:
    series = grouped(periods, *_OF_A_SERIES).values()
    aged = [(age, row) for rows in series for age, row in enumerate(reversed(rows))]
    return [row for _, row in sorted(aged, key=lambda pair: pair[0])]


def periods(report: Report, records: list[Record]) -> Grid:
    columns = [
        *context(report),
        titled(report),
        GROUP,
        REFERENCE,
        field("Period", "period", kind="text", brief="period"),
        Column(
            report.nouns.capitalize(),
            lambda row: f"{row['n']:,} and {row['reference_n']:,}",
            "n",
            brief="n",
        ),
        LEVELS,
        Column("Gap in this period", _by_itself, "period_estimate", brief="this period"),
        Column("Gap so far", shown_gap, "estimate", brief="so far"),
        replace(RATIO, title="Ratio so far"),
        Column(
            "Verdict so far",
            lambda row: "alarm" if row["alarm"] else row["verdict"],
            kind="verdict",
            brief="verdict",
        ),
        field("Alarm", "since", lambda since: f"since about {since}" if since else "", "text"),
    ]
    caption = "The latest first, for the group and its reference. Gaps in rates are in points."
    return Grid("periods", f"{caption} {ratio_note(records)}".strip(), columns, records)
