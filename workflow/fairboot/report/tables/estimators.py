"""The two estimates of each gap between estimated groups."""

from functools import partial

from fairboot.core.records import Record
from fairboot.report.formats import shown_gap
from fairboot.report.report import Report
from fairboot.report.tables.grids import GROUP, REFERENCE, Column, Grid, context, title_in


def _gap(key: str, row: Record) -> str:
    ends = {"estimate": row[key], "low": row[f"{key}_low"], "high": row[f"{key}_high"]}
    return shown_gap(row | ends)


def estimators(report: Report, rows: list[Record]) -> Grid:
    def title(row: Record) -> str:
        return title_in(report, row["metric"]) + ", like with like" * bool(row["adjusted"])

    columns = [
        *context(report),
        Column("Metric", title, kind="context"),
        Column(GROUP.title, GROUP.show, kind="text", brief="two estimates of the gap"),
        REFERENCE,
        Column(
            "By least squares",
            partial(_gap, "least_squares"),
            "least_squares",
            brief="least squares",
        ),
        Column("By weighting", partial(_gap, "weighted"), "weighted", brief="weighting"),
    ]
    caption = (
        "Least squares is right if the probabilities bear on the outcome only through the group."
        " Weighting is right if the group bears on it only through them. Elsewhere a gap is the"
        " first, with an interval that spans both. Gaps in rates are in points."
    )
    records = [
        row
        for row in rows
        if row["metric"] in report.lead(row["dataset"]) or report.is_lead_rate(row)
    ]
    return Grid("estimators", caption, columns, records, section=title)
