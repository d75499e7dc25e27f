"""A certified rule, beside the most accurate one."""

from dataclasses import replace
from functools import partial

from fairboot.core.records import Record
from fairboot.report.formats import percent
from fairboot.report.naming import metric_name
from fairboot.report.report import Report
from fairboot.report.tables.grids import GROUP, Column, Grid, count, field

_percent = partial(percent, missing="")


def _metric(row: Record) -> str:
    return metric_name(row["metric"]) + " (certified)" * bool(row["certified"])


def rule(report: Report) -> Grid:
    records = report.tables["rule"]
    columns = [
        Column("Metric", _metric, kind="text"),
        replace(GROUP, brief=records[0]["attribute"] if records else ""),
        count("People", "n", "n"),
    ]
    if any(row["certified"] for row in records) and not report.config["candidate"]:
        columns.append(field("Cut-off", "threshold", "{:.15g}".format, brief="cut-off"))
    if any(row["certified"] for row in records):
        columns.append(field("Certified rule, %", "rate", _percent, brief="certified rule, %"))
    columns.append(field("Most accurate rule, %", "best_rate", _percent, brief="most accurate, %"))
    caption = "Each group's rates on these rows. The guarantee is only for a metric that says so."
    return Grid("rule", caption, columns, records, section=_metric)


def candidates(report: Report) -> Grid:
    records = [row for row in report.tables["trade_off"] if row["model"]]
    columns = [
        field("Candidate", "model", kind="text", brief="candidate"),
        field("Accuracy, %", "accuracy", percent, brief="accuracy, %"),
        field("Widest gap, points", "gap", percent, brief="widest gap, points"),
        field("Remark", "useful", lambda x: "hardly tells people apart" * (x is False), "text", ""),
    ]
    records.sort(key=lambda row: -row["accuracy"])
    return Grid("candidates", "Each candidate on these rows.", columns, records)
