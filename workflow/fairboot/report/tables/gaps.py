"""The tables of gaps and ratios between groups, without controls."""

import math
from dataclasses import replace
from functools import partial

from fairboot.core.contrast import FurtherRows, Reason
from fairboot.core.metrics import RATES
from fairboot.core.records import Record, is_missing
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHHELD, WORST_FIRST
from fairboot.report.formats import (
    in_own_units,
    number,
    p_value,
    percent,
    plain,
    shown_gap,
    shown_verdict,
    signed,
    with_limits,
)
from fairboot.report.naming import metric_name
from fairboot.report.report import Report
from fairboot.report.sentences import rows_needed, spoken, why
from fairboot.report.tables.grids import (
    GROUP,
    GROUP_METRIC,
    METRIC,
    REFERENCE,
    VERDICT,
    Bar,
    Column,
    Grid,
    adjusted_for,
    context,
    count,
    field,
    reality,
)

_GAP = Column("Gap, points", partial(with_limits, show=signed), "estimate")


def worst_first(records: list[Record]) -> list[Record]:
    return sorted(records, key=lambda row: (WORST_FIRST.index(row["verdict"]), not row.get("real")))


def _to_settle(row: Record, other: str) -> str:
    if row["verdict"] != INCONCLUSIVE:
        return ""
    keys = ("more_rows", f"more_{other}_rows", "more_clusters", f"more_{other}_clusters")
    needed = rows_needed(FurtherRows(*(row[key] for key in keys)), (row["group"], row[other]))
    return f"Needs about {needed}." if needed else "Too near the limit to settle."


def remark(gap: Record) -> str:
    """Why it has no verdict, or else whether it is real."""
    group = gap.get("lacking_group") or gap["group"]
    if gap.get("lacks"):
        return f"{why(Reason(gap['lacks'], group), str)}."
    if gap["declined"]:
        return f"No verdict: {why(Reason(gap['declined'], group), str)}."
    return f"{reality(gap)} {'The controls reverse it.' if gap.get('reversed') else ''}".strip()


def with_own_limits(key: str, row: Record, digits: int = 2) -> str:
    """Of the columns `key`, `key_low` and `key_high`."""
    ends = {"estimate": row[key], "low": row[f"{key}_low"], "high": row[f"{key}_high"]}
    return "" if is_missing(row[key]) else with_limits(ends, partial(number, digits=digits))


def _adjustment(records: list[Record], family: str) -> str:
    if max((record["adjusted_for"] for record in records), default=1) == 1:
        return ""
    return f" The intervals are adjusted, so that those of {family} hold together."


def rate_gaps(report: Report, lead: bool) -> Grid:
    """In the lead rates, or in the others."""
    rates = [row for row in report.table("gaps") if row["metric"] in RATES]
    records = worst_first([row for row in rates if report.is_lead_rate(row) == lead])
    tolerance = report.config["tolerance"]
    ends = [max(-row["low"], row["high"]) for row in records if not is_missing(row["low"])]
    reach = max(math.ceil(10 * max([1.5 * tolerance, *ends])), 1) / 10

    def bar(gap: Record) -> Bar | None:
        if is_missing(gap["estimate"]):
            return None
        estimate, low, high = (
            round(50 + 48 * gap[key] / reach, 1) for key in ("estimate", "low", "high")
        )
        return Bar(estimate, low, high, round(48 * tolerance / reach, 1), gap["sentence"])

    def both_rates(gap: Record) -> str:
        return f"{percent(gap['rate'])} and {percent(gap['reference_rate'])}"

    columns = [
        *context(report),
        METRIC,
        GROUP,
        REFERENCE,
        *([Column("Rates, %", both_rates, "rate")] if report.models == 1 else []),
        _GAP,
        *([Column("Interval and tolerance", bar, "estimate", "bar")] if lead else []),
        VERDICT,
        Column(
            "Remark",
            lambda gap: f"{remark(gap)} {_to_settle(gap, 'reference')}".strip(),
            kind="text",
        ),
    ]
    caption = (
        "Each group less its reference, worst verdicts first, against a tolerance of"
        f" {100 * tolerance:g} points{' (shaded)' if lead else ''}."
    )
    caption += _adjustment(records, "one metric's gaps to the reference")
    return Grid("gaps" if lead else "other-gaps", caption, columns, records, 100 * reach)


def quantity_gaps(report: Report) -> Grid:
    records = [row for row in report.table("gaps") if row["metric"] not in RATES]
    columns = [
        *context(report),
        GROUP_METRIC,
        GROUP,
        REFERENCE,
        Column("Gap", shown_gap, "estimate"),
    ]
    if not all(is_missing(row["standardized"]) for row in records):
        in_deviations = partial(with_own_limits, "standardized")
        columns.append(Column("In standard deviations", in_deviations, "standardized"))
    columns += [
        field("Tolerance", "tolerance", plain),
        VERDICT,
        Column("Remark", remark, kind="text"),
    ]
    return Grid("quantity-gaps", "Each group less its reference.", columns, records)


def levels_and_gaps(levels: list[Record], gaps: list[Record]) -> Grid:
    """One attribute's rates, or its quantities: each group's, beside its gap to the reference."""
    by_group = {(gap["metric"], gap["group"]): gap for gap in gaps}
    records = [row | {"gap": by_group.get((row["metric"], row["group"]))} for row in levels]
    level = Column("Value", in_own_units, brief="value")
    heading = "gap"
    if levels[0]["metric"] in RATES:
        level = field("Rate, %", "estimate", partial(percent, digits=2), brief="%")
        heading = "gap, points"
    columns = [
        replace(GROUP, brief=levels[0]["attribute"]),
        count("Rows", "n", "n"),
        level,
        Column(
            "Gap",
            lambda row: shown_gap(row["gap"]) if row["gap"] else "reference",
            brief=adjusted_for(heading, gaps),
        ),
        replace(VERDICT, show=lambda row: shown_verdict(row["gap"]) if row["gap"] else ""),
    ]
    return Grid("levels", "", columns, records, section=lambda row: metric_name(row["metric"]))


def harms(report: Report) -> Grid:
    records = worst_first([row for row in report.table("harms") if row["real"]])
    columns = [
        *context(report),
        METRIC,
        GROUP,
        field("Rate, %", "rate", percent),
        field("Against", "against", kind="text"),
        field("Its rate, %", "against_rate", percent),
        _GAP,
        field("Ratio", "ratio", number),
        VERDICT,
    ]
    caption = "Each group that is shown to be worse off than another, whatever the reference."
    return Grid("harms", caption + _adjustment(records, "all pairs of groups"), columns, records)


def impact_ratio(row: Record) -> str:
    return "excluded" if row["excluded"] else with_limits(row, partial(number, digits=3), "ratio")


def is_weighted(impact: list[Record]) -> bool:
    return any(abs(row["rate"] * row["rows"] - row["selected"]) > 0.01 for row in impact)


def _impact_remark(row: Record) -> str:
    if row["excluded"] or row["verdict"] == WITHHELD:
        return row["sentence"]
    remarks = ["Under 0.8 as observed."] if row["below_four_fifths"] else []
    if row["verdict"] == EXCEEDS and row["rival"] != row["highest"]:
        remarks.append(f"Shown against {spoken(row['rival'])}.")
    if row["verdict"] == INCONCLUSIVE:
        remarks.append(f"Open against {spoken(row['rival'])}. {_to_settle(row, 'rival')}")
    return " ".join(remarks)


def impact_ratios(report: Report, records: list[Record]) -> Grid:
    def ratio(row: Record) -> str:
        is_highest = row["group"] == row["highest"] and row["verdict"] != UNDEFINED
        return "highest" if is_highest else impact_ratio(row)

    def shortfall(row: Record) -> str:
        return "" if is_missing(row["p_value"]) else number(row["shortfall"], 0)

    is_adverse = any(report.favorable(row["dataset"]) is False for row in records)
    columns = [
        *context(report),
        replace(GROUP, brief="impact ratio"),
        Column(
            "Favorable decisions",
            lambda row: f"{row['selected']:,} of {row['rows']:,}",
            brief="negative decisions" if is_adverse else "selected",
        ),
        field("Rate, %", "rate", percent, brief="%, weighted" if is_weighted(records) else "%"),
        Column("Impact ratio", ratio, "ratio", brief=adjusted_for("÷ the highest", records)),
        field("p-value", "p_value", partial(p_value, missing=""), brief="p"),
        Column("Shortfall", shortfall, "shortfall", brief="shortfall"),
        replace(VERDICT, show=lambda row: "" if row["excluded"] else row["verdict"]),
        Column("Remark", _impact_remark, kind="text"),
    ]
    caption = (
        "Each group against the highest, and against a floor of"
        f" {report.config['ratio_tolerance']:g}. The p-value is Fisher's, and is not adjusted."
    )
    if is_weighted(records):
        caption += " Rates are weighted; counts are not."
    return Grid("impact", caption + _adjustment(records, "all pairs of groups"), columns, records)


def adverse_ratios(report: Report, impact: list[Record]) -> Grid:
    records = [row for row in impact if row["adverse_verdict"]]
    ratio = partial(with_limits, show=number, key="adverse_ratio")
    columns = [
        *context(report),
        replace(GROUP, brief="adverse decisions"),
        field("Rate, %", "adverse_rate", percent, brief="%"),
        Column("Ratio", ratio, "adverse_ratio", brief=adjusted_for("÷ the lowest", records)),
        field("Verdict", "adverse_verdict", kind="verdict", brief="verdict"),
    ]
    caption = (
        "How often each group gets the adverse decision ÷ how often the lowest group does, against"
        f" {report.config.get('max_adverse_ratio')}."
    )
    return Grid("adverse", caption + _adjustment(records, "all pairs of groups"), columns, records)
