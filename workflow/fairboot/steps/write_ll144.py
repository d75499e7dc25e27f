from dataclasses import replace

from fairboot.core.standard import Standard
from fairboot.findings.evidence import unknown_shares
from fairboot.report.pages.ll144 import ll144_page
from fairboot.report.provenance import data_record
from fairboot.report.report import SCORING_RATE, Report
from fairboot.report.withholding.public import public_note
from fairboot.spec.columns import MEDIAN
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_analysis
from fairboot.stored.parquet import read_about


def run(job: Job) -> None:
    about, settings = read_about(job.input("rows")), job.settings
    keys = ("sha256", "rows_read", "rows", "dropped", "unknown")
    data = data_record(settings["source"], *(about[key] for key in keys))
    notes = [
        public_note(text, settings["standard"]["min_cell"], [settings["source"]])
        for _, text, kind in job.warnings
        if kind != "dropped"
    ]
    config = settings["standard"] | {"favorable": settings["favorable"]} | settings["heading"]
    analysis = read_analysis(job.inputs["overview"])
    report = Report(analysis.contrasts, analysis.tables, config, unknown=unknown_shares([data]))
    if settings["model"]["threshold"] == MEDIAN:
        report = replace(report, selection_title=SCORING_RATE)
    standard = Standard(**settings["standard"])
    page = ll144_page(report, standard, settings["model"], settings["keep"], data, notes)
    write_text(job.outputs["page"], page)
