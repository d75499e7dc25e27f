"""The tables of gaps and ratios between groups, without controls."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import itemgetter

from fairboot.core.contrast import FurtherRows, Reason
from fairboot.core.metrics import RATES
from fairboot.core.quantities import CALIBRATION, quantity
from fairboot.core.records import Record, is_missing
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHHELD, WORST_FIRST
from fairboot.report.documented import projected
from fairboot.report.formats import (
    in_own_units,
    number,
    p_value,
    percent,
    plain,
    quoted,
    share_of_better,
    shown_gap,
    shown_level,
    shown_verdict,
    signed,
    with_limits,
)
from fairboot.report.reasons import rows_needed, why
from fairboot.report.report import Report
from fairboot.report.tables.grids import (
    GROUP,
    GROUP_METRIC,
    REFERENCE,
    VERDICT,
    Bar,
    Column,
    Grid,
    context,
    count,
    field,
    reality,
    title_in,
    titled,
)

OF_THE_REST = "*"
_GAP = Column("Gap, points", partial(with_limits, show=signed), "estimate")


def worst_first(records: list[Record]) -> list[Record]:
    return sorted(
        records,
        key=lambda row: (WORST_FIRST.index(row["verdict"] or UNDEFINED), not row.get("real")),
    )


def _to_settle(row: Record, other: str) -> str:
    if row["verdict"] != INCONCLUSIVE:
        return ""
    keys = ("more_rows", f"more_{other}_rows", "more_clusters", f"more_{other}_clusters")
    needed = rows_needed(FurtherRows(*(row[key] for key in keys)), (row["group"], row[other]))
    return f"Needs about {needed}." if needed else ""


def remark(gap: Record) -> str:
    """Why it has no verdict, or else whether it is real."""
    group = gap.get("lacking_group") or gap["group"]
    if gap.get("lacks"):
        return f"{why(Reason(gap['lacks'], group))}."
    if gap["declined"]:
        return f"No verdict: {why(Reason(gap['declined'], group))}."
    if gap.get("reversed") and gap["real"]:
        return f"{reality(gap)} The controls reverse it."
    return reality(gap)


def with_own_limits(key: str, row: Record, digits: int = 2) -> str:
    """Of the columns `key`, `key_low` and `key_high`."""
    ends = {"estimate": row[key], "low": row[f"{key}_low"], "high": row[f"{key}_high"]}
    return "" if is_missing(row[key]) else with_limits(ends, partial(number, digits=digits))


def _adjustment(report: Report, records: list[Record]) -> str:
    if max((record["adjusted_for"] for record in records), default=1) == 1:
        return ""
    allowed = "all that is judged" if report.config["joint"] else "the number of groups"
    return f" The intervals allow for {allowed}."


def limited_ratio(row: Record) -> str:
    """That of the two rates or, where it is that which decides, of what they leave of 100%."""
    if row["decided_by"] == "ratio":
        ratio, complement = (
            abs(math.log(max(row[x], 1e-300))) for x in ("ratio", "complement_ratio")
        )
        if complement > ratio:
            return with_own_limits("complement_ratio", row) + OF_THE_REST
    return with_own_limits("ratio", row)


def ratio_note(records: list[Record]) -> str:
    notes = []
    if any(limited_ratio(row).endswith(OF_THE_REST) for row in records):
        notes.append(
            f"{OF_THE_REST} The ratio of 100% less each rate, which is held to a limit too."
        )
    if any(row["metric"] == CALIBRATION for row in records):
        notes.append("The ratio of a calibration bias is that of observed ÷ expected.")
    return " ".join(notes)


RATIO = Column("Ratio", limited_ratio, "ratio", brief="ratio")


def rate_gaps(
    report: Report, lead: bool, rows: list[Record] | None = None, name: str = "gaps"
) -> Grid:
    """In the rates that are judged, or in the others."""
    rates = (
        [row for row in report.table("gaps") if row["metric"] in RATES] if rows is None else rows
    )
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
        titled(report),
        GROUP,
        REFERENCE,
        *([Column("Rates, %", both_rates, "rate")] if report.models == 1 else []),
        _GAP,
        *([Column("Interval and tolerance", bar, "estimate", "bar")] if lead else []),
        RATIO,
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
    caption += " These do not count in the findings or at a gate." * (not lead)
    caption = f"{caption}{_adjustment(report, records)} {ratio_note(records)}".strip()
    return Grid(name if lead else f"other-{name}", caption, columns, records, 100 * reach)


def pooled_gaps(report: Report) -> Grid:
    """Over all of a study's splits."""
    pooled = [x for x in report.contrasts if x.split is None and x.metric in RATES]
    grid = rate_gaps(report, True, projected(pooled)["gaps"], "pooled-gaps")
    return replace(
        grid, caption=f"Over all the splits, as the findings and a gate have them. {grid.caption}"
    )


def _ratio_of_quantity(row: Record) -> str:
    return limited_ratio(row) if quantity(row["metric"]).has_ratio else ""


def _tolerance(report: Report, row: Record) -> str:
    if not row["logged"] or is_missing(row["tolerance"]):
        return plain(row["tolerance"])
    return f"{100 * share_of_better(row['tolerance'], bool(report.favorable(row['dataset']))):.2g}%"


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
        Column("Tolerance", partial(_tolerance, report), "tolerance"),
        Column("Ratio", _ratio_of_quantity, "ratio"),
        VERDICT,
        Column(
            "Remark", lambda row: remark(row) + " Not judged." * (not row["judged"]), kind="text"
        ),
    ]
    caption = "Each group less its reference."
    caption = f"{caption}{_adjustment(report, records)} {ratio_note(records)}".strip()
    return Grid("quantity-gaps", caption, columns, records)


def levels_and_gaps(report: Report, records: list[Record]) -> Grid:
    """One attribute's rates, or its quantities. Each is a row of `groups`, with any `gap` of it."""
    level = Column("Value", in_own_units, brief="value")
    heading = "gap"
    ratio = _ratio_of_quantity
    if records[0]["metric"] in RATES:
        level = field("Rate, %", "estimate", partial(percent, digits=2), brief="%")
        heading = "gap, points"
        ratio = limited_ratio

    def of_gap(show: Callable[[Record], str], otherwise: str = "") -> Callable[[Record], str]:
        return lambda row: show(row["gap"]) if row["gap"] else otherwise

    columns = [
        replace(GROUP, brief=records[0]["attribute"]),
        count("Rows", "n", "n"),
        level,
        Column("Gap", of_gap(shown_gap, "reference"), brief=heading),
        replace(RATIO, show=of_gap(ratio)),
        replace(VERDICT, show=of_gap(shown_verdict)),
    ]
    return Grid("levels", "", columns, records, section=lambda row: title_in(report, row["metric"]))


def harms(report: Report) -> Grid:
    records = worst_first([row for row in report.table("harms") if row["real"] and row["judged"]])
    columns = [
        *context(report),
        titled(report),
        GROUP,
        Column("Its own", partial(shown_level, "rate"), "rate"),
        field("Against", "against", kind="text"),
        Column("Theirs", partial(shown_level, "against_rate"), "against_rate"),
        Column("Gap", shown_gap, "estimate"),
        RATIO,
        VERDICT,
    ]
    caption = (
        "Each group that is shown to trail another, whatever the reference. Gaps in rates are in"
        " points."
    )
    caption = f"{caption}{_adjustment(report, records)} {ratio_note(records)}".strip()
    return Grid("harms", caption, columns, records)


def impact_ratio(row: Record) -> str:
    return "excluded" if row["excluded"] else with_limits(row, partial(number, digits=3), "ratio")


def is_weighted(impact: list[Record]) -> bool:
    return any(abs(row["rate"] * row["rows"] - row["selected"]) > 0.51 for row in impact)


def _impact_remark(row: Record) -> str:
    if row["excluded"] or row["verdict"] == WITHHELD:
        return row["sentence"]
    remarks = ["Under 0.8 as observed."] if row["below_four_fifths"] else []
    if row["verdict"] == EXCEEDS and row["rival"] != row["highest"]:
        remarks.append(f"Shown against {quoted(row['rival'])}.")
    if row["verdict"] == INCONCLUSIVE and row["rival"]:
        remarks.append(f"Open against {quoted(row['rival'])}. {_to_settle(row, 'rival')}")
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
        Column("Impact ratio", ratio, "ratio", brief="÷ the highest"),
        field("p-value", "p_value", partial(p_value, missing=""), brief="p"),
        Column("Shortfall", shortfall, "shortfall", brief="shortfall"),
        replace(VERDICT, show=lambda row: "" if row["excluded"] else row["verdict"] or ""),
        Column("Remark", _impact_remark, kind="text"),
    ]
    floor = report.config["ratio_tolerance"]
    caption = f"Each group against the highest, and against a floor of {floor:g}."
    if all(report.spec(row["dataset"]).get("probability") for row in records):
        columns = [x for x in columns if x.key not in ("p_value", "shortfall")]
        caption += " The counts are those that the probabilities imply."
    else:
        caption += " The p-value is Fisher's, and is not adjusted."
    if any(row["ratio"] > 1 for row in records):
        caption += " A group of few people counts as the highest only if it shows a breach."
    if is_weighted(records):
        caption += " Rates are weighted; counts are not."
    return Grid("impact", caption + _adjustment(report, records), columns, records)


def stages(report: Report, records: list[Record]) -> Grid:
    grid = impact_ratios(report, records)
    caption = f"Each stage among those who reached it, and then the whole funnel. {grid.caption}"
    columns = [field("Stage", "stage", kind="text"), *grid.columns]
    return Grid("stages", caption, columns, records, section=itemgetter("stage"))


def stage_gaps(report: Report) -> Grid:
    grid = rate_gaps(report, True, report.table("stage_gaps"), "stage-gaps")
    return replace(grid, columns=[field("Stage", "stage", kind="text"), *grid.columns])


def classes(report: Report, records: list[Record], lead: bool = True) -> Grid:
    grid = rate_gaps(report, lead, records, "classes")
    columns = [field("Class", "class", kind="text"), *grid.columns]
    return replace(grid, caption=f"Each class against the rest. {grid.caption}", columns=columns)


def classes_in_brief(report: Report, records: list[Record]) -> Grid:
    def section(row: Record) -> str:
        return f"{row['class']}: {title_in(report, row['metric'])}"

    columns = [
        Column(
            "Groups", lambda row: f"{row['group']} − {row['reference']}", kind="text", brief="class"
        ),
        Column(
            "Rates",
            lambda row: f"{percent(row['rate'])} and {percent(row['reference_rate'])}",
            brief="%",
        ),
        Column("Gap", shown_gap, brief="gap, points"),
        RATIO,
        VERDICT,
    ]
    return Grid("classes", "", columns, records, section=section)


def adverse_ratios(report: Report, impact: list[Record]) -> Grid:
    records = [row for row in impact if row["adverse_verdict"]]
    ceiling = report.config.get("max_adverse_ratio") or 1 / (report.config["ratio_tolerance"] or 1)
    ratio = partial(with_limits, show=number, key="adverse_ratio")
    columns = [
        *context(report),
        replace(GROUP, brief="adverse decisions"),
        field("Rate, %", "adverse_rate", percent, brief="%"),
        Column("Ratio", ratio, "adverse_ratio", brief="÷ the lowest"),
        field("Verdict", "adverse_verdict", kind="verdict", brief="verdict"),
    ]
    caption = (
        "How often each group gets the adverse decision ÷ how often the lowest group does, against"
        f" {ceiling:.3g}."
    )
    return Grid("adverse", caption + _adjustment(report, records), columns, records)
