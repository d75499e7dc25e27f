from pathlib import Path

from fairboot.report.naming import Naming
from fairboot.report.opening.answer import answer
from fairboot.report.pages.page import render, study_scope
from fairboot.report.pages.study_pictures import Picture
from fairboot.report.provenance import places, study_record
from fairboot.report.results import Results, unknown_shares
from fairboot.report.withholding.public import public, public_note
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_tables
from fairboot.stored.parquet import read_about


def run(job: Job) -> None:
    manifest = study_record(job.settings["provenance"], list(map(read_about, job.inputs["rows"])))
    tables = read_tables(
        job.inputs["overviews"] + job.inputs["further"] + job.inputs["comparisons"]
    )
    tables["comparisons"] = [row for row in tables["comparisons"] if row["split"] == 0]
    unknown = unknown_shares(manifest["data"].values())
    results = Results(tables, Naming(job.settings["titles"]), manifest["config"], unknown=unknown)
    pictures = [
        Picture(**figure, png=Path(path).read_bytes())
        for figure, path in zip(job.settings["figures"], job.inputs["figures"], strict=True)
    ]
    # The page counts the rows that were left out in its record of the data.
    warnings = [[place, text] for place, text, kind in job.warnings if kind != "dropped"]
    shown, paths = public(results), places(job.settings["provenance"]["config"])
    # That a group of a few has no positive label is itself withheld.
    private = {row["note"] for row in tables["groups"]} - {
        x["note"] for x in shown.tables["groups"]
    }
    warnings = [
        [place, public_note(text, results.min_cell, paths)]
        for place, text in warnings + job.settings["idle_keys"]
        if not text.startswith(tuple(filter(None, private)))
    ]
    title = "Fairness study" if results.trains else "Fairness audit"
    said, scope = answer(results), study_scope(results, manifest)
    opening = said if shown is results else answer(shown)
    page = render(title, scope, shown, opening, manifest, warnings, pictures)
    write_text(job.outputs["page"], page)
    write_text(job.outputs["findings"], "".join(f"{line}\n" for line in said.lines))
