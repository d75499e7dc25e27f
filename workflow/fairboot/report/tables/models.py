"""The report's tables of whole models."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fairboot.core.measures import is_own
from fairboot.core.quantities import OF_VALUES, QUANTITIES
from fairboot.core.records import Record, is_missing
from fairboot.findings.frontier import mark_unbeaten
from fairboot.report.formats import (
    figures,
    number,
    p_value,
    percent,
    signed,
    with_limits,
    without_undefined,
)
from fairboot.report.report import Report
from fairboot.report.tables.grids import METRIC, VERDICT, Column, Grid, context, field


def _criterion_value(record: Record) -> str:
    mark = ", with one decision for nearly everyone" if record["degenerate"] else ""
    return with_limits(record, percent) + without_undefined(record) + mark


def overview(report: Report) -> Grid:
    mark_unbeaten(report.tables["fairness"])
    records = []
    for lead in report.on_lead_measure("fairness"):
        accuracy, test = (
            report.find("fairness", lead, "accuracy"),
            report.find("ftest", lead, lead["metric"]),
        )
        records.append(
            lead
            | {
                "of_accuracy": accuracy,
                "accuracy": accuracy and accuracy["estimate"],
                "test": test,
                "ratio": test and test["ratio"],
            }
        )
    columns = [
        *context(report),
        METRIC,
        Column("Fairness metric, %", _criterion_value, "estimate"),
        VERDICT,
    ]
    if any(row["test"] for row in records):
        columns += [
            Column(
                "Accuracy, %",
                lambda row: with_limits(row["of_accuracy"], percent) if row["test"] else "",
                "accuracy",
            ),
            Column(
                "Its variance ÷ that of accuracy",
                lambda row: (
                    with_limits(row["test"], partial(number, digits=1), "ratio")
                    if row["test"]
                    else ""
                ),
                "ratio",
            ),
        ]
    if any(row["needs_group"] for row in records):
        columns.append(
            field(
                "Needs the group to decide",
                "needs_group",
                {True: "yes", False: "no", None: ""}.get,
                "text",
            )
        )
    if report.models > 1:
        columns.append(
            field(
                "Is another model shown to be better?",
                "unbeaten",
                lambda mark: "" if mark is None else "no" if mark else "yes",
                "text",
            )
        )
    return Grid(
        "overview",
        "Each model across its groups, and by itself. A better model is fairer or more accurate,"
        " and loses at most a point in the other.",
        columns,
        records,
    )


def criteria(report: Report, fairness: list[Record]) -> Grid:
    records = [row for row in fairness if row["metric"] != "accuracy" and not is_own(row["metric"])]
    columns = [
        *context(report),
        replace(METRIC, brief="across all groups"),
        Column("Value, %", _criterion_value, "estimate", brief="%"),
        VERDICT,
    ]
    caption = (
        "Each criterion, from the two groups that lie furthest apart, for one model by itself."
    )
    return Grid("fairness", caption, columns, records)


def _writer_of_change(record: Record) -> Callable[[float], str]:
    """In the units that the metric's gaps have."""
    if record["metric"] in OF_VALUES:
        return figures
    return "{:+.3f}".format if record["metric"] in QUANTITIES else signed


def _signed_change(record: Record) -> str:
    if is_missing(record["gap_change"]):
        return ""
    show = _writer_of_change(record)
    change = ", ".join(show(record[f"gap_change_{end}"]) for end in ("low", "high"))
    return (
        f"{record['gap_group']} − {record['gap_against']}: from {show(record['baseline_gap'])} to"
        f" {show(record['gap'])}, by {show(record['gap_change'])} [{change}]"
    )


def comparisons(report: Report, records: list[Record], name: str = "comparisons") -> Grid:
    unit = ", points" * all(row["metric"] not in QUANTITIES for row in records)
    columns = [
        *context(report),
        Column("Baseline", report.naming.baseline, kind="context", brief="against"),
        Column("Metric", METRIC.show, kind="text", brief="on the same rows"),
        Column(
            f"Difference{unit}",
            lambda row: with_limits(row, _writer_of_change(row)),
            "estimate",
            brief="points" if unit else "difference",
        ),
        field("Adjusted p-value", "p_adjusted", p_value, brief="adjusted p"),
        VERDICT,
        Column(f"The widest gap{unit}", _signed_change, "gap_change", "text"),
    ]
    if any(row["groups_left_out"] for row in records):
        title = "Without these small groups"
        columns.append(field(title, "groups_left_out", kind="text", brief=title.lower()))
    caption = (
        "Each model less its baseline, on the same rows. The verdict follows the adjusted p-value;"
        f" the interval is {'adjusted too' if report.config['joint'] else 'not adjusted'}."
    )
    if not unit and any(row["metric"] not in QUANTITIES for row in records):
        caption += " Differences in rates are in points."
    return Grid(name, caption, columns, records)


def across_splits(report: Report) -> Grid:
    def is_lead(row: Record) -> bool:
        overall = ("accuracy", report.measures[row["dataset"]][0])
        return row["metric"] in overall and row["group"] is None

    columns = [
        *context(report),
        METRIC,
        Column("Mean, %", partial(with_limits, show=percent), "estimate"),
        field("Standard deviation between splits", "deviation", partial(percent, missing="")),
        VERDICT,
    ]
    caption = (
        "Each model by itself, over all the splits. A row counts once, however many of them held"
        " it out."
    )
    records = list(filter(is_lead, report.tables["across_splits"]))
    return Grid("across_splits", caption, columns, records)


def within_limits(report: Report) -> Grid:
    def shown(row: Record) -> str:
        return (
            "within, and the most accurate"
            if row["most_accurate"]
            else "within" * bool(row["within"])
        )

    columns = [
        *context(report),
        METRIC,
        field("Accuracy, %", "accuracy", percent),
        field("Widest gap, points", "gap", percent),
        Column("Shown to be", shown, "within", "text"),
    ]
    caption = (
        "A model is within the limits if that is shown for every judged rate, allowing for the"
        " number of models."
    )
    return Grid("within-limits", caption, columns, report.tables["within_limits"])
