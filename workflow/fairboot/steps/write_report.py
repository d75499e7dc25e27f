from pathlib import Path

from fairboot.core.records import where
from fairboot.core.standard import Standard
from fairboot.findings.evidence import unknown_shares
from fairboot.findings.many_models import allowing_for_models
from fairboot.findings.within_limits import within_limits
from fairboot.report.naming import Naming
from fairboot.report.pages.page import render, study_scope
from fairboot.report.pages.study_pictures import Picture
from fairboot.report.provenance import places, study_record
from fairboot.report.report import Report
from fairboot.report.withholding.public import public, public_note
from fairboot.report.words.answer import answer
from fairboot.stats.resampling.ftest import at_levels
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_analysis
from fairboot.stored.parquet import read_about


def run(job: Job) -> None:
    manifest = study_record(job.settings["provenance"], list(map(read_about, job.inputs["rows"])))
    analysis = read_analysis(
        job.inputs["overviews"] + job.inputs["further"] + job.inputs["comparisons"]
    )
    standard = Standard(**job.settings["standard"])
    analysis.tables["within_limits"] = within_limits(analysis, standard, job.settings["searched"])
    analysis = allowing_for_models(analysis, standard)
    config = manifest["config"]
    tables = analysis.tables
    tables["comparisons"] = where(tables["comparisons"], split=0)
    tables["ftest"] = [at_levels(test, config["ftest"]["alphas"]) for test in tables["ftest"]]
    unknown = unknown_shares(manifest["data"].values())
    naming = Naming(job.settings["titles"])
    report = Report(
        analysis.contrasts,
        tables,
        config,
        unknown=unknown,
        naming=naming,
        has_papers_data=job.settings["has_papers_data"],
    )
    pictures = [
        Picture(**figure, png=Path(path).read_bytes())
        for figure, path in zip(job.settings["figures"], job.inputs["figures"], strict=True)
    ]
    # The page counts the rows that were left out in its record of the data.
    warnings = [[place, text] for place, text, kind in job.warnings if kind != "dropped"]
    shown = public(report, analysis.public)
    paths = places(job.settings["provenance"]["config"])
    # That a group of a few has no positive label is itself withheld.
    private = {row["note"] for row in tables["groups"]} - {
        x["note"] for x in shown.tables["groups"]
    }
    warnings = [
        [place, public_note(text, report.min_cell, paths)]
        for place, text in warnings + job.settings["idle_keys"]
        if not text.startswith(tuple(filter(None, private)))
    ]
    title = "Fairness study" if report.trains else "Fairness audit"
    said = answer(report)
    scope = study_scope(report, manifest)
    opening = said if shown is report else answer(shown)
    page = render(title, scope, shown, opening, manifest, warnings, pictures)
    write_text(job.outputs["page"], page)
    write_text(job.outputs["findings"], "".join(f"{line}\n" for line in said.lines))
