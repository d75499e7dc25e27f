"""The tables of New York City's bias audit, as a page that can be published."""

from collections import defaultdict
from dataclasses import replace

from fairboot.core.contrast import Against, against
from fairboot.core.metrics import IMPACT
from fairboot.core.records import Record, grouped
from fairboot.core.standard import Standard
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN
from fairboot.data.columns.cut_offs import is_about_cut_off
from fairboot.report.formats import listed, percent, quoted
from fairboot.report.pages.rendering import rendered
from fairboot.report.provenance import short_name, versions
from fairboot.report.report import SCORING_RATE, Report
from fairboot.report.tables.gaps import impact_ratio, is_weighted
from fairboot.report.tables.grids import Column, Grid, field
from fairboot.report.words.answer import answer

ASKED_FOR = ("Audit date", "Distribution date", "Data source", "Explanation of the data")
WHY_EXCLUDED = "Reason for exclusions"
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


def _facts(given: dict[str, str], has_exclusions: bool) -> dict[str, str]:
    """Those that the rule asks for are there even if they were not given."""
    asked = [*ASKED_FOR, *[WHY_EXCLUDED] * has_exclusions]
    spelt = {name.casefold(): name for name in asked}
    return dict.fromkeys(asked, "") | {spelt.get(x.casefold(), x): given[x] for x in given}


def _kept(column: str, selection: Record) -> str:
    if values := selection.get("values"):
        return (
            f"Only people whose {column} is {listed(list(map(quoted, values)), 'or')} are counted."
        )
    ends = {"at least": selection.get("min"), "at most": selection.get("max")}
    said = " and ".join(f"{word} {end:.12g}" for word, end in ends.items() if end is not None)
    return f"Only people whose {column} is {said} are counted."


def _selection(model: Record, keep: Record, notes: list[str]) -> list[str]:
    """Who is counted, and who counts as selected."""
    said = [_kept(column, selection) for column, selection in keep.items()]
    if isinstance(threshold := model["threshold"], int | float):
        said.append(f"People count as selected if {model['score']} is at least {threshold:.12g}.")
    return said + list(filter(is_about_cut_off, notes))


def ll144_page(
    report: Report, standard: Standard, model: Record, keep: Record, data: Record, notes: list[str]
) -> str:
    """`model` and `keep` are as in a config, and `data` is the table's record of provenance.

    The law has no controls, and hides no rate. The page has no advice, which is the auditor's.
    """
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
        grouped(impact, "attribute").values(), key=lambda rows: rows[0]["attribute"].count("+")
    )
    attributes = [rows[0]["attribute"] for rows in tables]
    said = answer(report)
    # Those of no known category are counted under each table.
    unknown = f"no value for {' or '.join(map(repr, data['unknown']))}"
    return rendered(
        "ll144.html",
        report,
        replace(said, sentences=said.sentences[:-1]),
        title=f"Bias audit of {model['score'] or model['column'] or model['selected']}",
        facts=_facts(report.config["about"], any(row["excluded"] for row in impact)),
        left_out={reason: count for reason, count in data["dropped"].items() if reason != unknown},
        assessed=sum(row["rows"] for row in tables[0]) + data["unknown"][attributes[0]],
        tables=[
            (
                f"By {listed(name.split('+'))}",
                _grid(at, rows, rate, standard),
                data["unknown"][name],
            )
            for at, (name, rows) in enumerate(zip(attributes, tables, strict=True), 1)
        ],
        floor=f"{standard.ratio_tolerance:g}",
        source=short_name(data["source"]),
        data=data,
        selection=_selection(model, keep, notes),
        version=versions()["fairboot"],
    )
