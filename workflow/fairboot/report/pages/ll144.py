"""The tables of New York City's bias audit, as a page that can be published."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from fairboot.core.tables import Record
from fairboot.data.controls import is_about_controls
from fairboot.report.focus import IMPACT
from fairboot.report.formats import number, percent, with_limits
from fairboot.report.opening.answer import answer
from fairboot.report.pages.columns import field
from fairboot.report.pages.grids import Column, Grid, grid
from fairboot.report.pages.rendering import rendered
from fairboot.report.provenance import short_name, versions
from fairboot.report.results import SCORING_RATE, Results, grouped
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN, Standard

_SHOWN = {EXCEEDS: "shown to be below", WITHIN: "shown to be above", INCONCLUSIVE: "cannot tell"}


def _ratio(row: Record) -> str:
    return "excluded" if row["excluded"] else with_limits(row, partial(number, digits=3), "ratio")


def _grid(place: int, rows: list[Record], rate: str, standard: Standard) -> Grid | None:
    columns = [
        field("Category", "group", kind="text"),
        field("Applicants", "rows", "{:,}".format),
        field(
            "Above the median" if rate == SCORING_RATE else "Selected", "selected", "{:,}".format
        ),
        field(f"{rate.capitalize()}, %", "rate", percent),
        Column("Impact ratio", _ratio, "ratio"),
        field(
            f"Against {standard.ratio_tolerance:g}", "verdict", lambda x: _SHOWN.get(x, ""), "text"
        ),
    ]
    caption = f"The highest {rate} is that of {rows[0]['highest']}."
    if any(abs(row["rate"] * row["rows"] - row["selected"]) > 0.01 for row in rows):
        caption += " Rates and ratios are weighted; counts are not."
    if any(row["excluded"] for row in rows):
        caption += (
            f" Categories of under {100 * (standard.min_share or 0):g}% of this table's people are"
            " excluded from the impact ratios, and from the choice of the highest."
        )
    return grid(f"impact{place}", caption, columns, rows)


def ll144_page(
    model: str, results: Results, standard: Standard, data: Record, notes: list[str]
) -> str:
    """`data` is the table's record of provenance. The law has no controls, and hides no rate."""
    rate, impact = results.selection_title, results.tables["impact"]
    published = {name: results.tables[name] for name in ("people", "counts", "groups", "impact")}
    config = results.config | {"metric": [IMPACT]}
    results = replace(results, tables=defaultdict(list, published), config=config)
    tables = sorted(
        grouped(impact, "attribute").values(), key=lambda rows: "+" in rows[0]["attribute"]
    )
    attributes = [rows[0]["attribute"] for rows in tables]
    return rendered(
        "ll144.html",
        results,
        answer(results),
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
