"""The report's tables of gaps and ratios between groups. Each is None where it does not apply."""

import math
from functools import partial

from fairboot.core.tables import Record
from fairboot.report.formats import (
    further_rows,
    is_missing,
    number,
    p_value,
    percent,
    signed,
    spoken,
    with_limits,
)
from fairboot.report.pages.columns import context, field, reality
from fairboot.report.pages.grids import Bar, Column, Grid, grid
from fairboot.report.results import Results
from fairboot.report.sentences import why_undefined
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WORST_FIRST


def _worst_first(records: list[Record]) -> list[Record]:
    return sorted(records, key=lambda row: (WORST_FIRST.index(row["verdict"]), not row.get("real")))


def _to_settle(record: Record, other: str = "reference") -> str:
    if record["verdict"] != INCONCLUSIVE:
        return ""
    needed = further_rows(record, other)
    return f"Needs about {needed}." if needed else "Too near the limit to settle."


def _both_rates(gap: Record) -> str:
    return f"{percent(gap['rate'])} and {percent(gap['reference_rate'])}"


def _adjustment(records: list[Record], family: str) -> str:
    if max((record["adjusted_for"] for record in records), default=1) == 1:
        return ""
    return f" The intervals are adjusted, so that those of {family} hold together."


def gaps(results: Results, lead: bool) -> Grid | None:
    records, tolerance = (
        _worst_first(results.on_lead_rates("gaps", lead)),
        results.config["tolerance"],
    )
    widest = max(
        [
            1.5 * tolerance,
            *(max(-row["low"], row["high"]) for row in records if not is_missing(row["low"])),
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
        if gap["verdict"] == UNDEFINED:
            return f"{why_undefined(gap)}."
        return f"{reality(gap)} {_to_settle(gap)}".strip()

    columns = [
        *context(results, "metric", "group", "reference"),
        *([Column("Rates, %", _both_rates, "rate")] if results.models == 1 else []),
        Column("Gap, points", partial(with_limits, show=signed), "estimate"),
        *([Column("Interval and tolerance", bar, "estimate", "bar")] if lead else []),
        field("Verdict", "verdict", kind="verdict"),
        Column("Remark", remark, kind="text"),
    ]
    return grid(
        "gaps" if lead else "other-gaps",
        f"Each group less its reference, worst verdicts first, against a tolerance of"
        f" {100 * tolerance:g} points{' (shaded)' if lead else ''}."
        + _adjustment(records, "one metric's gaps to the reference"),
        columns,
        records,
        100 * reach,
    )


def harms(results: Results) -> Grid | None:
    records = _worst_first([row for row in results.tables["harms"] if row["real"]])
    columns = [
        *context(results, "metric", "group"),
        field("Rate, %", "rate", percent),
        field("Against", "against", kind="text"),
        field("Its rate, %", "against_rate", percent),
        Column("Gap, points", partial(with_limits, show=signed), "estimate"),
        field("Ratio", "ratio", number),
        field("Verdict", "verdict", kind="verdict"),
    ]
    caption = "Each group that is shown to be worse off than another, whatever the reference."
    return grid("harms", caption + _adjustment(records, "all pairs of groups"), columns, records)


def impact_ratios(results: Results) -> Grid | None:
    def ratio(row: Record) -> str:
        if row["group"] == row["highest"] and row["verdict"] != UNDEFINED:
            return "highest"
        return with_limits(row, partial(number, digits=3), "ratio")

    def remark(row: Record) -> str:
        if row["excluded"]:
            return row["sentence"]
        remarks = ["Under 0.8 as observed."] if row["below_four_fifths"] else []
        if row["verdict"] == EXCEEDS and row["rival"] != row["highest"]:
            remarks.append(f"Shown against {spoken(row['rival'])}.")
        if row["verdict"] == INCONCLUSIVE:
            remarks.append(f"Open against {spoken(row['rival'])}. {_to_settle(row, 'rival')}")
        return " ".join(remarks)

    records = _worst_first(
        sorted(
            results.tables["impact"],
            key=lambda row: 2 if is_missing(row["ratio"]) else row["ratio"],
        )
    )
    columns = [
        *context(results, "group"),
        Column("Favorable decisions", lambda row: f"{row['selected']:,} of {row['rows']:,}"),
        field("Rate, %", "rate", percent),
        Column("Impact ratio", ratio, "ratio"),
        field("p-value", "p_value", partial(p_value, missing="")),
        field("Shortfall", "shortfall", partial(number, digits=0, missing="")),
        field("Verdict", "verdict", kind="verdict"),
        Column("Remark", remark, kind="text"),
    ]
    caption = (
        "Each group against the highest, and against a floor of"
        f" {results.config['ratio_tolerance']:g}. The p-value is Fisher's, and is not adjusted."
    )
    if any(results.spec(name).get("weight") for name in results.datasets):
        caption += " Rates are weighted; counts are not."
    return grid("impact", caption + _adjustment(records, "all pairs of groups"), columns, records)


def adverse_ratios(results: Results) -> Grid | None:
    columns = [
        *context(results, "group"),
        field("Rate, %", "adverse_rate", percent),
        Column("Ratio", partial(with_limits, show=number, key="adverse_ratio"), "adverse_ratio"),
        field("Verdict", "adverse_verdict", kind="verdict"),
    ]
    records = [row for row in results.tables["impact"] if row["adverse_verdict"]]
    caption = (
        "How often each group gets the adverse decision ÷ how often the lowest group does, against"
        f" {results.config.get('max_adverse_ratio')}."
    )
    return grid("adverse", caption + _adjustment(records, "all pairs of groups"), columns, records)
