"""The tables of gaps with controls."""

from functools import partial
from operator import itemgetter

from fairboot.core.contrast import within
from fairboot.core.metrics import RATES
from fairboot.core.records import NAN, Record, is_missing, subject
from fairboot.core.scopes import Adjusted
from fairboot.core.verdicts import EXCEEDS, WITHHELD
from fairboot.report.formats import number, p_value, shown_gap, shown_verdict
from fairboot.report.report import Report
from fairboot.report.tables.gaps import RATIO, ratio_note, remark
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
    title_in,
    titled,
)

_REMARK = Column("Remark", remark, kind="text")


def _key(row: Record) -> tuple:
    return subject(row), row["metric"], row["group"]


def shown_adjusted(report: Report) -> list[Record]:
    """Each with its gap without controls, as `raw`."""
    raw = {_key(row): row for row in report.table("gaps")}
    return [
        row | {"raw": raw[_key(row)]}
        for row in report.table("adjusted")
        if row["judged"] or report.is_lead_rate(row)
    ]


def adjusted(report: Report) -> Grid:
    records = shown_adjusted(report)
    columns = [
        *context(report),
        titled(report),
        GROUP,
        REFERENCE,
        Column("Without controls", lambda row: shown_gap(row["raw"]), "raw_estimate"),
        Column("Like with like", shown_gap, "estimate"),
        LEVELS,
        RATIO,
        VERDICT,
    ]
    if not all(is_missing(row["shortfall"]) for row in records):
        columns.append(field("Shortfall", "shortfall", partial(number, digits=0, missing="")))
    if not all(is_missing(row["heterogeneity_p"]) for row in records):
        differ = partial(p_value, missing="")
        columns.append(field("Strata differ: p-value", "heterogeneity_p", differ))
    columns += [count(f"{report.nouns.capitalize()} with no match", "rows_unmatched"), _REMARK]
    caption = "Each group less its reference, before and after the controls."
    if any(row["metric"] in RATES for row in records):
        caption += " Gaps in rates are in points."
    return Grid("adjusted", f"{caption} {ratio_note(records)}".strip(), columns, records)


def are_strata_alike(report: Report) -> bool:
    """Whether people were compared within the very strata that are shown."""
    return not any(x.group.rows for x in within(report.contrasts, Adjusted))


def strata(report: Report) -> Grid:
    are_alike = are_strata_alike(report)
    columns = [
        *context(report),
        titled(report),
        field("Group", "group", kind="context"),
        REFERENCE,
        field("Stratum", "stratum", kind="text"),
        *([] if are_alike else [field("Other controls", "other_controls", kind="text")]),
        Column(
            f"{report.nouns.capitalize()} in group and reference",
            lambda row: f"{row['n']:,} and {row['reference_n']:,}",
            "n",
        ),
        LEVELS,
        Column("Gap", shown_gap, "estimate"),
        RATIO,
        VERDICT,
        _REMARK,
    ]
    caption = "The gap in each stratum, real ones first. One metric's intervals hold together."
    if are_alike:
        caption += " One that exceeds counts at a gate."
    else:
        caption += (
            " Where the other controls are ignored, a gap is not like with like. One that still"
            " exceeds once they are adjusted for is shown in that form, and counts at a gate."
        )
    records = sorted(
        report.table("strata"), key=lambda x: (not x["real"], x["verdict"] == WITHHELD)
    )
    caption = f"{caption} {ratio_note(records)}".strip()
    return Grid("strata", caption, columns, records)


def _comparison(report: Report, row: Record) -> str:
    unit = ", points" if row["metric"] in RATES else ""
    return f"{title_in(report, row['metric'])}{unit}: {row['group']} − {row['reference']}"


def _stacked_verdict(row: Record) -> str:
    is_aside = "stratum" in row and row["verdict"] == EXCEEDS and not row["judged"]
    return shown_verdict(row) + " (not judged)" * is_aside


def stacked(report: Report, adjusted: list[Record], strata: list[Record], controls: str) -> Grid:
    """Narrow: raw and adjusted stand one above the other, each with any strata of its kind."""
    records = []
    for row in adjusted:
        inside = [
            x | {"line": f"  in {x['stratum']}"}
            for x in strata
            if _key(x) == _key(row) and x["reference"] == row["reference"]
        ]
        raw = row["raw"] | {"line": "without controls"}
        like = row | {"line": "like with like"}
        records += [raw, *(x for x in inside if x["other_controls"] == "ignored")]
        records += [like, *(x for x in inside if x["other_controls"] != "ignored")]
    columns = [
        Column("", itemgetter("line"), brief=f"given {controls}"),
        Column("Gap", shown_gap, brief="gap"),
        RATIO,
        Column("p-value", lambda row: p_value(row.get("p_value", NAN), missing=""), brief="p"),
        Column("Verdict", _stacked_verdict, brief="verdict"),
    ]
    return Grid("stacked", "", columns, records, section=partial(_comparison, report))
