"""The sentences that stand above a section's table, by section."""

from collections.abc import Callable

from fairboot.core.tables import MODEL_KEYS, Record
from fairboot.report.control_text import adjusted_sentences
from fairboot.report.formats import BLANK, counted, is_missing
from fairboot.report.mitigation_text import mitigation_sentences
from fairboot.report.monitor_text import monitor_sentences
from fairboot.report.results import Results, about, grouped
from fairboot.report.scan_text import limits_of_scan
from fairboot.report.threshold_summary import threshold_sentences
from fairboot.report.withholding.blanking import reason

MOST_NOTES = 12


def _some(notes: list[str]) -> list[str]:
    if len(notes) <= MOST_NOTES:
        return notes
    return [
        *notes[:MOST_NOTES],
        f"The tables have {counted(len(notes) - MOST_NOTES, 'more result')}.",
    ]


def _shown(rows: list[Record]) -> list[Record]:
    return [row for row in rows if row["estimate"] is not BLANK]


def _by_subject(
    results: Results, table: str, say: Callable[[list[Record]], list[str]]
) -> list[str]:
    """The first sentence for each model and attribute comes before the second for any."""
    said = []
    for rows in grouped(results.tables[table], *MODEL_KEYS, "attribute").values():
        first = rows[0]
        place = [] if table == "reach" else [results.place(first)]
        if results.models > 1:
            place = [*(place or [first["dataset"]]), results.naming.model(first)]
        opening = f"{', '.join(place)}: " if place else ""
        said += [(at, opening + sentence) for at, sentence in enumerate(say(rows))]
    return _some([sentence for _, sentence in sorted(said, key=lambda pair: pair[0])])


def _alternatives(results: Results) -> list[str]:
    rows = [
        row for row in results.tables["alternatives"] if row["sentence"] != reason(results.min_cell)
    ]
    shown = [row for row in rows if row["alternative"]]
    if not shown and len(rows) > MOST_NOTES // 2:
        return ["No model is shown to be both less disparate than another and about as accurate."]
    return _some([f"{results.place(row)}: {row['sentence']}" for row in shown or rows])


def section_notes(results: Results) -> dict[str, list[str]]:
    def of_controls(rows: list[Record]) -> list[str]:
        lead = results.lead_rates[rows[0]["dataset"]]
        extremes = about(results.tables["adjusted_extremes"], rows[0])
        return adjusted_sentences(_shown(rows), _shown(extremes), lead)

    def of_scan(reach: list[Record]) -> list[str]:
        return limits_of_scan(about(results.tables["subgroups"], reach[0]), reach)

    def of_levels(rows: list[Record]) -> list[str]:
        return [row["note"] for row in rows if row["note"] and not is_missing(row["low"])]

    return {
        "withheld": results.withheld.notes if results.withheld else [],
        "mitigations": _some(mitigation_sentences(results)),
        "periods": _by_subject(results, "periods", monitor_sentences),
        "scan": _by_subject(results, "reach", of_scan),
        "controls": _by_subject(results, "adjusted", of_controls),
        "quantities": _by_subject(results, "quantity_groups", of_levels),
        "thresholds": _by_subject(
            results, "thresholds", lambda rows: threshold_sentences(rows)[:1]
        ),
        "alternatives": _alternatives(results),
    }
