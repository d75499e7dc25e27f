"""The report's tables of noise and its sources."""

from functools import partial

from fairboot.core.quantities import OF_SCORES
from fairboot.core.records import is_missing
from fairboot.report.formats import number, percent, with_limits
from fairboot.report.report import Report
from fairboot.report.tables.grids import GROUP, METRIC, Column, Grid, context, field


def _deviation(variance: float | None) -> str:
    """The standard deviation in points, which is easier to picture than its square."""
    return "undefined" if variance is None else percent(max(variance, 0) ** 0.5, 2)


def variance_shares(report: Report) -> Grid:
    records = []
    studied = report.studied_rates
    for row in (x for x in report.tables["groups"] if x["metric"] in studied[x["dataset"]]):
        gap = report.find("gaps", row, row["metric"], row["group"])
        records.append(row | {"detectable": gap and gap["detectable_gap"]})
    columns = [
        *context(report),
        METRIC,
        GROUP,
        field("Rows in the denominator", "n", "{:,}".format),
        Column("Rate, %", partial(with_limits, show=percent), "estimate"),
        field("Share of the variance, %", "variance_share", percent),
        field(
            "Smallest detectable gap, points",
            "detectable",
            lambda gap: "reference" if gap is None else percent(gap, missing="none"),
        ),
    ]
    return Grid(
        "groups",
        "A gap wobbles mostly because of the group with the fewest rows in its denominator.",
        columns,
        records,
    )


def folding(report: Report) -> Grid:
    records = []
    for lead in report.on_lead_measure("summary"):
        variances = [
            row["variance"] for row in report.signed_gaps(lead) if not is_missing(row["variance"])
        ]
        accuracy = report.find("summary", lead, "accuracy")
        records.append(
            lead
            | {
                "signed": max(variances, default=None),
                "accuracy": accuracy and accuracy["variance"],
            }
        )
    columns = [
        *context(report),
        METRIC,
        field("Fairness metric", "variance", _deviation),
    ]
    optional = {"signed": "Signed gap (the largest, if several)", "accuracy": "Accuracy"}
    for key, title in optional.items():
        if any(record[key] is not None for record in records):
            columns.append(field(title, key, _deviation))
    caption = (
        "Standard deviations across the resamples, in points. A fairness metric ignores the sign of"
        " a gap, which hides part of its noise when the gap is near zero."
    )
    return Grid("variances", caption, columns, records)


def components(report: Report) -> Grid:
    parts = {
        "total": "Between splits",
        "test_sampling": "Test sampling",
        "training_split": "Training split",
        "coin_flips": "Coin flips",
    }
    columns = [
        *context(report),
        METRIC,
        GROUP,
        Column(
            "Range, %",
            lambda row: f"{percent(row['minimum'])} to {percent(row['maximum'])}",
            "mean",
        ),
        *(field(title, key, _deviation) for key, title in parts.items()),
    ]
    caption = (
        f"The standard deviation across {report.splits} splits, in points, and that which each"
        " source would give alone. Their squares add up."
    )
    return Grid("components", caption, columns, report.tables["components"])


def scores(report: Report) -> Grid:
    records = [
        row for row in report.tables["summary"] if row["metric"].removesuffix("_gap") in OF_SCORES
    ]
    columns = [
        *context(report),
        METRIC,
        GROUP,
        field("Value", "estimate", partial(number, digits=3)),
        field("Standard deviation", "variance", lambda variance: number(variance**0.5, 4)),
    ]
    return Grid(
        "scores",
        "How good the scores are in each group, for the models that have scores.",
        columns,
        records,
    )
