"""Results as they may be handed on, with notes that say what was withheld."""

import re
from dataclasses import replace

from fairboot.core.tables import Record, Tables
from fairboot.report.formats import BLANK, counted, listed, some_names
from fairboot.report.naming import metric_name
from fairboot.report.opening.wording import quoted
from fairboot.report.provenance import without_folders
from fairboot.report.results import Results, Withheld, grouped, subject
from fairboot.report.withholding.blanking import withheld_tables
from fairboot.report.withholding.cells import ROWS, cells_by_subject, subject_of
from fairboot.report.withholding.coarsening import coarsened

MOST_NAMES = 8
_CUT_OFF = re.compile(
    r"(is taken as .* strictly above (?:the median, )?)(\S+): (?=\S+% of the rows)"
)


def _groups(names: list[str]) -> str:
    return some_names(list(map(quoted, names)), "group", MOST_NAMES)


def _of_groups(results: Results, shown: Tables) -> list[str]:
    cells = cells_by_subject(shown, results.min_cell)
    blank = [row for row in shown["groups"] + shown["quantity_groups"] if row["estimate"] is BLANK]
    blank += [row for row in shown["periods"] if row["rate"] is BLANK]
    notes = []
    for rows in grouped(blank, "dataset", "attribute").values():
        whole, partly = list[Record](), list[Record]()
        for row in rows:
            of_row = cells[subject_of(row)]
            if of_row.is_few(of_row.people(row["group"], ROWS)):
                whole.append(row)
            elif "period" not in row:
                partly.append(row)
        clauses = [f"the figures of {_groups([row['group'] for row in whole])}"] if whole else []
        if partly:
            metrics = listed(list(dict.fromkeys(metric_name(row["metric"]) for row in partly)))
            clauses.append(f"some of the {metrics} of {_groups([row['group'] for row in partly])}")
        if clauses:
            notes.append(
                f"{results.place(rows[0])}: {', and '.join(clauses)} are withheld, with every gap"
                " and criterion that rests on them."
            )
    return notes


def _of_parts(results: Results, shown: Tables) -> list[str]:
    full = results.tables
    hidden = len(full["strata"]) - sum(row["estimate"] is not BLANK for row in shown["strata"])
    adjusted = sum(row["estimate"] is BLANK for row in shown["adjusted"])
    periods = {row["period"] for row in shown["periods"] if row["period_estimate"] is BLANK}
    searched = [
        {(*subject(row), row["metric"]): row["searched"] for row in rows}
        for rows in (full["reach"], shown["reach"])
    ]
    subgroups = max((count - searched[1][key] for key, count in searched[0].items()), default=0)
    things = {
        counted(hidden, "gap") + " within a stratum": hidden,
        counted(adjusted, "like-with-like gap"): adjusted,
        f"gaps in {counted(len(periods), 'period')} and running gaps beside them": periods,
        f"{counted(subgroups, 'subgroup')} of the scan": subgroups,
    }
    withheld = [words for words, applies in things.items() if applies]
    return [f"Withheld for too few people: {listed(withheld)}."] if withheld else []


def _of_cut_offs(results: Results, shown: Tables) -> list[str]:
    full = results.tables
    if len(shown["thresholds"]) == len(full["thresholds"]):
        return []
    note = (
        f"Cut-offs are shown only at round numbers, with at least {results.min_cell:,} people of"
        " each group and outcome between two of them, or none."
    )
    left = {(*subject(row), row["group"]) for row in shown["thresholds"]}
    if gone := [x["group"] for x in full["thresholds"] if (*subject(x), x["group"]) not in left]:
        note += f" That leaves no cut-off for {_groups(gone)}."
    return [note]


def public(results: Results) -> Results:
    """Its tables must include those that an examination gives `for_withholding`."""
    if results.min_cell == 1:
        return results
    under_law = [name for name in results.datasets if results.spec(name).get("preset")]
    shown = withheld_tables(results.tables, results.min_cell, under_law)
    notes = _of_groups(results, shown) + _of_parts(results, shown) + _of_cut_offs(results, shown)
    shown, rounded = coarsened(results, shown)
    if rounded:
        notes.append(
            f"By {listed(sorted(rounded))}, some figures are rounded, so that subtracting them"
            " gives away nobody's score or value. Their verdicts are those of the exact figures."
        )
    figures = (name for name in shown if not name.endswith(("_sizes", "deviations")))
    if not notes and all(shown[name] == results.tables[name] for name in figures):
        return results
    notes.append(
        f"No number here rests on fewer than {results.min_cell:,} people, which min_cell"
        " (--min-cell) sets. The gate, the terminal and the CSV tables have every figure."
    )
    return replace(results, tables=shown, withheld=Withheld(notes, results))


def public_note(note: str, min_cell: int, paths: list[str]) -> str:
    """A note on the input at these `paths`. A median that it states can be one person's score."""

    def roughly(match: re.Match) -> str:
        exact = float(match[2])
        rough = float(f"{exact:.2g}")
        return match[0] if rough == exact else f"{match[1]}about {rough:g}: "

    note = without_folders(note, paths)
    return note if min_cell == 1 else _CUT_OFF.sub(roughly, note)
