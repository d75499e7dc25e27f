"""The table of whether each mitigation helped each model."""

from functools import partial

from fairboot.core.metrics import CRITERIA
from fairboot.core.records import Record
from fairboot.findings.models import trials
from fairboot.report.formats import signed, with_limits
from fairboot.report.report import Report
from fairboot.report.tables.grids import Column, Grid, context
from fairboot.report.words.models import disparity, disparity_title

_HELPED = {"better": "yes", "worse": "made it worse", "inconclusive": "not shown"}
_COST = {"better": "it gained", "worse": "yes", "inconclusive": "not shown"}


def _gain(row: Record) -> Record:
    """The change in a criterion, signed so that more is fairer."""
    if CRITERIA[row["metric"]].ideal:
        return row
    return {"estimate": -row["estimate"], "low": -row["high"], "high": -row["low"]}


def _helped(row: Record) -> str:
    said = _HELPED.get(row["verdict"], "undefined")
    return "no: one decision for nearly all" if row["degenerate"] else said


def mitigations(report: Report) -> Grid:
    records = [
        row | {"gain": _gain(row)["estimate"], "accuracy_change": row["accuracy"]["estimate"]}
        for row in trials(report)
    ]
    columns = [
        context(report)[0],
        Column("Mitigation", report.naming.mitigation, kind="context"),
        Column("Baseline", report.naming.baseline, kind="context"),
        Column("Measure", lambda row: disparity_title(row["metric"]), kind="context"),
        *(
            Column(title, partial(lambda key, row: disparity(row["metric"], row[key]), key), key)
            for title, key in (("Before", "baseline_value"), ("After", "value"))
        ),
        Column("Gain in fairness, points", lambda row: with_limits(_gain(row), signed), "gain"),
        Column("Did it help?", _helped, kind="text"),
        Column(
            "Change in accuracy, points",
            lambda row: with_limits(row["accuracy"], signed),
            "accuracy_change",
        ),
        Column("Did it cost?", lambda row: _COST.get(row["accuracy"]["verdict"], ""), kind="text"),
    ]
    caption = "Each mitigated model against its baseline, on the same rows. Gaps are in points."
    if not report.config["joint"]:
        caption += (
            " The answers allow for the number of comparisons and the intervals do not, so one can"
            " just exclude 0 where nothing is shown."
        )
    return Grid("mitigations", caption, columns, records)
