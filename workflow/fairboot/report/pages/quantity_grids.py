"""The report's tables of quantities and controls. Each is None where it does not apply."""

from functools import partial

from fairboot.core.metrics import RATES
from fairboot.core.tables import Record
from fairboot.report.control_text import shown_adjusted
from fairboot.report.formats import (
    BLANK,
    in_own_units,
    is_missing,
    number,
    p_value,
    plain,
    shown_gap,
    with_limits,
)
from fairboot.report.naming import metric_name
from fairboot.report.pages.columns import context, field, reality
from fairboot.report.pages.grids import Column, Grid, grid
from fairboot.report.quantity_sentences import why_declined
from fairboot.report.results import Results, grouped, subject

_METRIC = Column("Metric", lambda row: metric_name(row["metric"]), kind="context")


def _limited(key: str, record: Record) -> str:
    ends = {"estimate": record[key], "low": record[f"{key}_low"], "high": record[f"{key}_high"]}
    return "" if is_missing(record[key]) else with_limits(ends, number)


def _remark(gap: Record) -> str:
    if gap["declined"]:
        return f"No verdict: {why_declined(gap)}."
    return f"{reality(gap)} {'The controls reverse it.' if gap.get('reversed') else ''}".strip()


def _compared(results: Results) -> list[Column]:
    """The columns that say what a row compares."""
    *place, group, reference = context(results, "group", "reference")
    return [*place, _METRIC, group, reference]


def quantity_gaps(results: Results) -> Grid | None:
    columns = [
        *_compared(results),
        Column("Gap", partial(in_own_units, sign=True), "estimate"),
        field("Tolerance", "tolerance", plain),
        field("Verdict", "verdict", kind="verdict"),
        Column("Remark", _remark, kind="text"),
    ]
    records = results.tables["quantity_gaps"]
    if not all(is_missing(row["standardized"]) for row in records):
        columns.insert(
            -3, Column("In standard deviations", partial(_limited, "standardized"), "standardized")
        )
    return grid("quantity-gaps", "Each group less its reference.", columns, records)


def adjusted(results: Results) -> Grid | None:
    raw = {
        (*subject(row), row["metric"], row["group"]): row
        for name in ("gaps", "quantity_gaps")
        for row in results.tables[name]
    }
    records = [
        row
        for (dataset,), rows in grouped(results.tables["adjusted"], "dataset").items()
        for row in shown_adjusted(rows, results.lead_rates[dataset])
    ]
    columns = [
        *_compared(results),
        Column(
            "Without controls",
            lambda row: shown_gap(raw[*subject(row), row["metric"], row["group"]]),
            "raw_estimate",
        ),
        Column("Like with like", shown_gap, "estimate"),
        Column("Ratio", partial(_limited, "ratio"), "ratio"),
        field("Verdict", "verdict", kind="verdict"),
        field("Strata differ: p-value", "heterogeneity_p", partial(p_value, missing="")),
        field("Rows with no match", "rows_unmatched", "{:,}".format),
        Column("Remark", _remark, kind="text"),
    ]
    if not all(is_missing(row["shortfall"]) for row in records):
        columns.insert(-3, field("Shortfall", "shortfall", partial(number, digits=0, missing="")))
    caption = "Each group less its reference, before and after the controls."
    if any(row["metric"] in RATES for row in records):
        caption += " Gaps in rates are in points."
    return grid("adjusted", caption, columns, records)


def strata(results: Results) -> Grid | None:
    columns = [
        *context(results),
        _METRIC,
        field("Group", "group", kind="context"),
        field("Stratum", "stratum", kind="text"),
        Column(
            "Rows of group and reference",
            lambda row: f"{row['n']:,} and {row['reference_n']:,}",
            "n",
        ),
        Column("Gap", shown_gap, "estimate"),
        Column("Ratio", partial(_limited, "ratio"), "ratio"),
        field("Verdict", "verdict", kind="verdict"),
        Column("Remark", _remark, kind="text"),
    ]
    caption = "The gap in each stratum, real ones first. One metric's intervals hold together."
    return grid(
        "strata",
        caption,
        columns,
        sorted(
            results.tables["strata"], key=lambda row: (not row["real"], row["estimate"] is BLANK)
        ),
    )
