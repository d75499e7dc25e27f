"""Results as they may be handed on, with notes that say what was withheld."""

import re
from collections import defaultdict
from dataclasses import replace

from fairboot.core.contrast import Against, Contrast, by, within
from fairboot.core.records import Record, Subject, Tables, grouped, subject
from fairboot.core.scopes import Stratum
from fairboot.core.verdicts import WITHHELD
from fairboot.report.definitions import TABLES
from fairboot.report.formats import BLANK, counted, listed, quoted, some_names
from fairboot.report.naming import metric_name
from fairboot.report.provenance import without_folders
from fairboot.report.report import Report, Withheld
from fairboot.report.withholding.cells import Cells, cells_by_subject
from fairboot.report.withholding.coarsening import coarse_contrasts, coarse_tables
from fairboot.report.withholding.contrasts import is_impact, withheld_contrasts
from fairboot.report.withholding.tables import withheld_tables

MOST_NAMES = 8
_CUT_OFF = re.compile(
    r"(is taken as .* strictly above (?:the median, )?)(\S+): (?=\S+% of the rows)"
)


def _groups(names: list[str]) -> str:
    return some_names(list(map(quoted, names)), "group", MOST_NAMES)


def _of_groups(shown: Report, cells: dict[Subject, Cells]) -> list[str]:
    blank = [row for row in shown.tables["groups"] if row["estimate"] is BLANK]
    blank += [row for row in shown.table("periods") if row["rate"] is BLANK]
    notes = []
    for rows in grouped(blank, "dataset", "attribute").values():
        whole: list[str] = []
        partly: list[Record] = []
        for row in rows:
            if cells[subject(row)].is_small(row["group"]):
                whole.append(row["group"])
            elif "period" not in row:
                partly.append(row)
        clauses = [f"the figures of {_groups(whole)}"] if whole else []
        if partly:
            metrics = listed(list(dict.fromkeys(metric_name(row["metric"]) for row in partly)))
            clauses.append(f"some of the {metrics} of {_groups([row['group'] for row in partly])}")
        if clauses:
            notes.append(
                f"{shown.place(rows[0])}: {', and '.join(clauses)} are withheld, with every gap"
                " and criterion that rests on them."
            )
    return notes


def _of_parts(report: Report, shown: Report) -> list[str]:
    strata = len(within(report.contrasts, Stratum))
    strata -= sum(gap.verdict != WITHHELD for gap in within(shown.contrasts, Stratum))
    adjusted = sum(row["verdict"] == WITHHELD for row in shown.table("adjusted"))
    terms = sum(row["estimate"] is BLANK for row in shown.tables["regression"])
    stages = sum(row["verdict"] == WITHHELD for row in shown.table("stages"))
    classes = sum(row["verdict"] == WITHHELD for row in shown.table("classes"))
    periods = {row["period"] for row in shown.table("periods") if row["period_estimate"] is BLANK}
    left = {(subject(row), row["metric"]): row["searched"] for row in shown.tables["reach"]}
    subgroups = max(
        (row["searched"] - left[subject(row), row["metric"]] for row in report.tables["reach"]),
        default=0,
    )
    things = {
        counted(strata, "gap") + " within a stratum": strata,
        counted(adjusted, "like-with-like gap"): adjusted,
        counted(terms, "coefficient"): terms,
        "some of the rule's figures": any(
            row["best_rate"] is BLANK for row in shown.tables["rule"]
        ),
        counted(stages, "ratio") + " at a stage": stages,
        counted(classes, "gap") + " in a class": classes,
        f"gaps in {counted(len(periods), 'period')} and running gaps beside them": periods,
        f"{counted(subgroups, 'subgroup')} of the scan": subgroups,
    }
    withheld = [words for words, applies in things.items() if applies]
    return [f"Withheld for too few people: {listed(withheld)}."] if withheld else []


def _of_cut_offs(report: Report, shown: Tables) -> list[str]:
    full = report.tables
    if len(shown["thresholds"]) == len(full["thresholds"]):
        return []
    note = (
        f"Cut-offs are shown only at round numbers, with at least {report.min_cell:,} people of"
        " each group and outcome between two of them, or none."
    )
    left = {(subject(row), row["group"]) for row in shown["thresholds"]}
    if gone := [x["group"] for x in full["thresholds"] if (subject(x), x["group"]) not in left]:
        note += f" That leaves no cut-off for {_groups(gone)}."
    return [note]


def _kind(contrast: Contrast) -> tuple:
    """The impact ratios, and a scan's contrasts, are each replaced as a whole."""
    return contrast.subject, contrast.split, is_impact(contrast), contrast.against == Against.REST


def _with_replacements(report: Report, replacements: list[Contrast]) -> list[Contrast]:
    """Local Law 144 requires the impact ratios of every category."""
    replacements = [
        contrast
        for contrast in replacements
        if not (is_impact(contrast) and contrast.subject.dataset in report.under_law)
    ]
    replaced = set(map(_kind, replacements))
    return [x for x in report.contrasts if _kind(x) not in replaced] + replacements


def _rounded_attributes(withheld: Tables, coarse: Tables, contrasts: list[Contrast]) -> set[str]:
    attributes = {contrast.subject.attribute for contrast in contrasts if contrast.exact}
    for name, rows in coarse.items():
        pairs = zip(withheld[name], rows, strict=True)
        attributes |= {row["attribute"] for exact, row in pairs if row != exact}
    return attributes


def public(report: Report, replacements: list[Contrast]) -> Report:
    """It needs all that an examination gives `for_withholding`: tables, and these contrasts."""
    if report.min_cell == 1:
        return report
    cells = cells_by_subject(report.tables, report.min_cell)
    contrasts = []
    for whose, own in by(_with_replacements(report, replacements), lambda x: x.subject).items():
        withheld = withheld_contrasts(own, cells[whose], whose.dataset in report.under_law)
        contrasts += coarse_contrasts(list(withheld), cells[whose])
    tables = withheld_tables(report.tables, report.min_cell, report.under_law)
    coarse = coarse_tables(tables, cells)
    shown = replace(report, contrasts=contrasts, tables=defaultdict(list, tables | coarse))
    notes = _of_groups(shown, cells) + _of_parts(report, shown) + _of_cut_offs(report, tables)
    if rounded := _rounded_attributes(tables, coarse, contrasts):
        place = f"By {listed(sorted(rounded))}, some" if all(rounded) else "Some"
        notes.append(
            f"{place} figures are rounded, so that subtracting them gives away nobody's score or"
            " value. Their verdicts are those of the exact figures."
        )
    is_whole = all(tables[name] == report.tables[name] for name in TABLES)
    if not notes and is_whole and all(contrast.verdict != WITHHELD for contrast in contrasts):
        return report
    notes.append(
        f"No number here rests on fewer than {report.min_cell:,} people, which min_cell"
        " (--min-cell) sets. The gate, the terminal and the CSV tables have every figure."
    )
    return replace(shown, withheld=Withheld(notes, report))


def public_note(note: str, min_cell: int, paths: list[str]) -> str:
    """A note on the input at these `paths`. A median that it states can be one person's score."""

    def roughly(match: re.Match) -> str:
        exact = float(match[2])
        rough = float(f"{exact:.2g}")
        return match[0] if rough == exact else f"{match[1]}about {rough:g}: "

    note = without_folders(note, paths)
    return note if min_cell == 1 else _CUT_OFF.sub(roughly, note)
