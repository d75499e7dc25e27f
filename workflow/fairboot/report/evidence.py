"""The report's tables of estimates and verdicts. Each is None where it does not apply."""

import math
from functools import partial

from fairboot.report.columns import context, field
from fairboot.report.formats import (
    is_missing,
    number,
    percent,
    rough,
    signed,
    with_limits,
    without_undefined,
)
from fairboot.report.grids import Bar, Column, Grid, grid
from fairboot.report.naming import metric_title
from fairboot.report.results import Results, grouped
from fairboot.stats.frontier import mark_unbeaten
from fairboot.stats.outcomes import Record
from fairboot.stats.verdicts import INCONCLUSIVE, WORST_FIRST


def _worst_first(records: list[Record], verdict: str = "verdict") -> list[Record]:
    return sorted(records, key=lambda each: (WORST_FIRST.index(each[verdict]), not each["real"]))


def _rows_to_settle(gap: Record, prefix: str = "") -> str:
    own, reference = gap[f"{prefix}more_rows"], gap[f"{prefix}more_reference_rows"]
    if gap[f"{prefix}verdict"] != INCONCLUSIVE:
        return ""
    return (
        "Too near the limit" if is_missing(own) else f"{rough(own)} + {rough(reference)} more rows"
    )


def _criterion_value(record: Record) -> str:
    return with_limits(record, percent) + without_undefined(record)


def overview(results: Results) -> Grid | None:
    mark_unbeaten(results.tables["fairness"])
    records = []
    for lead in results.on_lead_measure("fairness"):
        accuracy, test = (
            results.find("fairness", lead, "accuracy"),
            results.find("ftest", lead, lead["metric"]),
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
        *context(results, "metric"),
        Column("Fairness metric, %", _criterion_value, "estimate"),
        field("Verdict", "verdict", lambda found: found or "", "verdict"),
    ]
    if any(each["test"] for each in records):
        columns += [
            Column(
                "Accuracy, %",
                lambda each: with_limits(each["of_accuracy"], percent) if each["test"] else "",
                "accuracy",
            ),
            Column(
                "Variance ratio",
                lambda each: (
                    with_limits(each["test"], partial(number, digits=1), "ratio")
                    if each["test"]
                    else ""
                ),
                "ratio",
            ),
        ]
    if results.models > 1:
        columns.append(
            field(
                "Clearly beaten",
                "unbeaten",
                lambda mark: "" if mark is None else "no" if mark else "yes",
                "text",
            )
        )
    return grid("overview", "Each model across its groups.", columns, records)


def gaps(results: Results, lead: bool) -> Grid | None:
    records, tolerance = (
        _worst_first(results.on_lead_rates("gaps", lead)),
        results.config["tolerance"],
    )
    widest = max(
        [
            1.5 * tolerance,
            *(max(-each["low"], each["high"]) for each in records if not is_missing(each["low"])),
        ]
    )
    reach = max(math.ceil(10 * widest), 1) / 10

    def bar(gap: Record) -> Bar | None:
        if is_missing(gap["estimate"]):
            return None
        estimate, low, high = (
            round(50 + 48 * gap[key] / reach, 1) for key in ("estimate", "low", "high")
        )
        return Bar(estimate, low, high, round(48 * tolerance / reach, 1), gap["sentence"])

    def remark(gap: Record) -> str:
        if is_missing(gap["estimate"]):
            return gap["sentence"].partition("because ")[2]
        remarks = [f"Real; harms {gap['harmed']}." if gap["harmed"] else "Real."] * gap["real"]
        return " ".join([*remarks, _rows_to_settle(gap)]).strip()

    columns = [
        *context(results, "metric", "group", "reference"),
        Column("Gap, points", partial(with_limits, show=signed), "estimate"),
        *[Column("Interval and tolerance", bar, "estimate", "bar")] * lead,
        field("Verdict", "verdict", kind="verdict"),
        Column("Remark", remark, kind="text"),
    ]
    return grid(
        "gaps" if lead else "other-gaps",
        "Each group less its reference, worst verdicts first. The rows that would settle a gap are "
        "given for the group + the reference.",
        columns,
        records,
        100 * reach,
    )


def impact_ratios(results: Results) -> Grid | None:
    records = _worst_first(
        [each for each in results.tables["gaps"] if each["impact_verdict"]], "impact_verdict"
    )
    columns = [
        *context(results, "group", "reference"),
        Column(
            "Impact ratio", partial(with_limits, show=number, key="impact_ratio"), "impact_ratio"
        ),
        field("Verdict", "impact_verdict", kind="verdict"),
        Column("Rows to settle it", lambda each: _rows_to_settle(each, "impact_"), kind="text"),
    ]
    floor = results.config["ratio_tolerance"]
    return grid(
        "impact",
        "How often each group gets the favorable decision ÷ how often its reference does, against"
        f" {floor:.2f} to {1 / floor:.2f}.",
        columns,
        records,
    )


def criteria(results: Results) -> Grid | None:
    records = [each for each in results.tables["fairness"] if each["metric"] != "accuracy"]
    columns = [
        *context(results, "metric"),
        Column("Value, %", _criterion_value, "estimate"),
        field("Verdict", "verdict", lambda found: found or "", "verdict"),
    ]
    return grid(
        "fairness", "Each criterion, from the two groups that lie furthest apart.", columns, records
    )


def sizes(results: Results) -> Grid | None:
    def weight(value: float | None) -> str:
        return "" if value is None else f"{value:,.0f}" if value % 1 == 0 else f"{value:,.2f}"

    # Every model of a dataset is tested on the same rows.
    records = [
        same[0]
        for same in grouped(results.tables["counts"], "dataset", "attribute", "group").values()
    ]
    records = [
        each | {"positives": None if each["tp"] is None else each["tp"] + each["fn"]}
        for each in records
    ]
    columns = [
        *(column for column in context(results, "group") if column.title != "Model"),
        Column(
            "Role",
            lambda each: (
                "reference" if each["reference"] else "protected" if each["protected"] else ""
            ),
            kind="text",
        ),
        field("Rows", "rows", weight),
        *[field("Positive labels (by weight, if any)", "positives", weight)]
        * any(each["positives"] is not None for each in records),
    ]
    return grid("sizes", "The rows that were tested.", columns, records)


def comparisons(results: Results) -> Grid | None:
    def baseline(record: Record) -> str:
        return results.naming.model(
            {key: record[f"baseline_{key}"] for key in ("learner", "inputs", "mitigation")}
        )

    columns = [
        *context(results),
        Column("Baseline", baseline, kind="context"),
        Column("Metric", lambda each: metric_title(each["metric"]), kind="text"),
        Column("Difference, points", partial(with_limits, show=signed), "estimate"),
        field("Adjusted p", "p_adjusted", lambda p: "< 0.001" if p < 0.001 else number(p, 3)),
        field("Verdict", "verdict", kind="verdict"),
    ]
    caption = (
        "Each model less its baseline, on the same rows. The verdict follows the adjusted p-value;"
        " the interval is not adjusted."
    )
    return grid("comparisons", caption, columns, results.tables["comparisons"])
