"""The table below the opening: each group's people, how many were selected, and its rates."""

from dataclasses import replace
from functools import partial

from fairboot.core.metrics import RATES, SELECTION
from fairboot.core.quantities import NET_BENEFIT
from fairboot.core.records import MODEL_KEYS, Record, grouped, subject
from fairboot.report.formats import capital, in_own_units, percent, signed, with_limits
from fairboot.report.report import Report
from fairboot.report.tables.grids import GROUP, Column, Grid, context, count, field, title_in
from fairboot.spec.section import as_list


def _metric_column(metric: str, title: str) -> Column:
    def show(row: Record) -> str:
        if not (own := row["metrics"].get(metric)):
            return ""
        return with_limits(own, percent) if metric in RATES else in_own_units(own)

    return Column(capital(title) + (", %" if metric in RATES else ""), show, metric)


def _records(report: Report) -> list[Record]:
    keys = (*MODEL_KEYS, "attribute", "group")
    counts = grouped(report.tables["counts"], *keys)
    levels = grouped(report.tables["groups"], *keys)
    records = []
    for row in report.tables["people"]:
        key = *subject(row), row["group"]
        lead = [SELECTION.name, *report.lead_rates(row["dataset"])]
        left_out = [*RATES, NET_BENEFIT]
        if counts[key] and report.direction(row["dataset"])[1]:  # which would not fit a page
            left_out.append("brier_score")
        metrics = {
            own["metric"]: own
            for own in levels[key]
            if own["metric"] in lead or own["metric"] not in left_out
        }
        selected = counts[key][0]["selected"] if counts[key] else None
        estimates = {metric: own["estimate"] for metric, own in metrics.items()}
        records.append(row | estimates | {"selected": selected, "metrics": metrics})
    return records


def net_benefit(report: Report, records: list[Record]) -> Grid:
    def of_gain(row: Record) -> str:
        ends = {"estimate": row["gain"], "low": row["gain_low"], "high": row["gain_high"]}
        return with_limits(ends, signed)

    columns = [
        *context(report),
        field("Threshold", "threshold", "{:g}".format, "context"),
        replace(GROUP, brief="net benefit, in 100"),
        Column(
            "By the score", partial(with_limits, show=percent), "estimate", brief="by the score"
        ),
        field("Treating everyone", "treat_all", percent, brief="treating everyone"),
        Column("Gain", of_gain, "gain", brief="gain"),
    ]
    caption = (
        "Net benefit in 100 people. Treating nobody gives 0. Each interval is for itself alone."
    )
    return Grid("net-benefit", caption, columns, records)


def people(report: Report) -> Grid:
    records = _records(report)
    specs = [report.spec(dataset) for dataset in sorted(report.datasets)]
    columns = [*context(report), GROUP]
    caption = "Each group as it was tested."
    kinds = [as_list(spec.get("cluster")) or [] for spec in specs]
    if clusters := " or ".join(dict.fromkeys(name for names in kinds for name in names)):
        if max(map(len, kinds)) == 1:
            columns += [count(f"People or units ({clusters})", "clusters")]
        columns += [count("Rows", "rows")]
        caption += f" Rows with the same {clusters} are not taken as separate evidence."
    else:
        columns += [count("People", "rows")]
    if any(row["selected"] is not None for row in records):
        is_adverse = any(report.favorable(name) is False for name in report.datasets)
        columns += [count("Positive decisions" if is_adverse else "Selected", "selected")]
    for metric in dict.fromkeys(metric for row in records for metric in row["metrics"]):
        columns.append(_metric_column(metric, title_in(report, metric)))
    if any(spec.get("weight") for spec in specs):
        caption += " Rates and means are weighted; counts are not."
    if report.splits > 1 and report.trains:
        caption += " Trained models are shown on the first split."
    return Grid("people", caption, columns, records)
