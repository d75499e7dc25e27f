"""The sentences that stand above a section's table, by section."""

from collections.abc import Callable

from fairboot.core.contrast import by
from fairboot.core.records import Subject, about, subject
from fairboot.report.formats import counted
from fairboot.report.report import Report
from fairboot.report.sentences import TOO_FEW
from fairboot.report.words import sections
from fairboot.report.words.models import mitigation_sentences

MOST_NOTES = 12


def _some(notes: list[str]) -> list[str]:
    if len(notes) <= MOST_NOTES:
        return notes
    return [
        *notes[:MOST_NOTES],
        f"The tables have {counted(len(notes) - MOST_NOTES, 'more result')}.",
    ]


def _by_subject(report: Report, table: str, say: Callable[[Subject], list[str]]) -> list[str]:
    """The first sentence for each model and attribute comes before the second for any."""
    said = []
    for model in dict.fromkeys(map(subject, report.table(table))):
        place = [] if table == "reach" else [report.place(model)]
        if report.models > 1:
            place = [*(place or [model.dataset]), report.naming.model(model._asdict())]
        opening = f"{', '.join(place)}: " if place else ""
        said += [(at, opening + sentence) for at, sentence in enumerate(say(model))]
    return _some([sentence for _, sentence in sorted(said, key=lambda pair: pair[0])])


def _alternatives(report: Report) -> list[str]:
    rows = [row for row in report.tables["alternatives"] if row["sentence"] != TOO_FEW]
    shown = [row for row in rows if row["alternative"]]
    if not shown and len(rows) > MOST_NOTES // 2:
        return ["No model is shown to be both less disparate than another and about as accurate."]
    return _some([f"{report.place(row)}: {row['sentence']}" for row in shown or rows])


def section_notes(report: Report) -> dict[str, list[str]]:
    contrasts = by(report.contrasts, lambda contrast: contrast.subject)

    def of_scan(model: Subject) -> list[str]:
        return sections.limits_of_scan(
            report, contrasts[model], about(report.tables["reach"], model)
        )

    def of_levels(model: Subject) -> list[str]:
        return sections.miscalibrations(about(report.tables["groups"], model))

    def of_cut_offs(model: Subject) -> list[str]:
        return sections.of_cut_offs(about(report.tables["thresholds"], model))[:1]

    return {
        "withheld": report.withheld.notes if report.withheld else [],
        "mitigations": _some(mitigation_sentences(report)),
        "periods": _by_subject(report, "periods", lambda x: sections.of_monitor(contrasts[x])),
        "scan": _by_subject(report, "reach", of_scan),
        "controls": _by_subject(report, "adjusted", lambda x: sections.of_controls(contrasts[x])),
        "quantities": _by_subject(report, "groups", of_levels),
        "thresholds": _by_subject(report, "thresholds", of_cut_offs),
        "alternatives": _alternatives(report),
    }
