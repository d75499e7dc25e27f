"""The tables of New York City's bias audit, as a page that can be published."""

from collections import defaultdict
from dataclasses import replace

from fairboot.core.contrast import Against, against
from fairboot.core.metrics import IMPACT
from fairboot.core.records import Record, grouped
from fairboot.core.standard import Standard
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN
from fairboot.data.columns.controls import is_about_controls
from fairboot.report.formats import percent
from fairboot.report.pages.rendering import rendered
from fairboot.report.provenance import short_name, versions
from fairboot.report.report import SCORING_RATE, Report
from fairboot.report.tables.gaps import impact_ratio, is_weighted
from fairboot.report.tables.grids import Column, Grid, field
from fairboot.report.words.answer import answer

_SHOWN = {EXCEEDS: "shown to be below", WITHIN: "shown to be above", INCONCLUSIVE: "cannot tell"}


def _grid(place: int, rows: list[Record], rate: str, standard: Standard) -> Grid:
    columns = [
        field("Category", "group", kind="text"),
        field("Applicants", "rows", "{:,}".format),
        field(
            "Above the median" if rate == SCORING_RATE else "Selected", "selected", "{:,}".format
        ),
        field(f"{rate.capitalize()}, %", "rate", percent),
        Column("Impact ratio", impact_ratio, "ratio"),
        field(
            f"Against {standard.ratio_tolerance:g}", "verdict", lambda x: _SHOWN.get(x, ""), "text"
        ),
    ]
    caption = f"The highest {rate} is that of {rows[0]['highest']}."
    if is_weighted(rows):
        caption += " Rates and ratios are weighted; counts are not."
    if any(row["excluded"] for row in rows):
        caption += (
            f" Categories of under {100 * (standard.min_share or 0):g}% of this table's people are"
            " excluded from the impact ratios, and from the choice of the highest."
        )
    return Grid(f"impact{place}", caption, columns, rows)


def ll144_page(
    model: str, report: Report, standard: Standard, data: Record, notes: list[str]
) -> str:
    """`data` is the table's record of provenance. The law has no controls, and hides no rate."""
    rate = report.selection_title
    impact = report.table("impact")
    published = {name: report.tables[name] for name in ("people", "counts", "groups")}
    report = replace(
        report,
        contrasts=[replace(x, is_judged=True) for x in against(report.contrasts, Against.HIGHEST)],
        tables=defaultdict(list, published),
        config=report.config | {"metric": [IMPACT]},
    )
    tables = sorted(
        grouped(impact, "attribute").values(), key=lambda rows: "+" in rows[0]["attribute"]
    )
    attributes = [rows[0]["attribute"] for rows in tables]
    return rendered(
        "ll144.html",
        report,
        answer(report),
        title=f"Bias audit of {model}",
        assessed=sum(row["rows"] for row in tables[0]) + data["unknown"][attributes[0]],
        tables=[
            (
                f"By {name.replace('+', ' and ')}",
                _grid(at, rows, rate, standard),
                data["unknown"][name],
            )
            for at, (name, rows) in enumerate(zip(attributes, tables, strict=True), 1)
        ],
        floor=f"{standard.ratio_tolerance:g}",
        source=short_name(data["source"]),
        data=data,
        notes=[note for note in notes if not is_about_controls(note)],
        version=versions()["fairboot"],
    )
