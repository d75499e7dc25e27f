from dataclasses import replace

from fairboot.report.naming import Naming
from fairboot.report.pages.ll144 import ll144_page
from fairboot.report.provenance import data_record
from fairboot.report.results import SCORING_RATE, Results, unknown_shares
from fairboot.report.withholding.public import public_note
from fairboot.stats.verdicts import Standard
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_tables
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
    config, standard = (
        settings["standard"] | {"favorable": settings["favorable"]},
        Standard(**settings["standard"]),
    )
    results = Results(
        read_tables(job.inputs["overview"]), Naming(), config, unknown=unknown_shares([data])
    )
    if settings["at_median"]:
        results = replace(results, selection_title=SCORING_RATE)
    page = ll144_page(job.names["learner"], results, standard, data, notes)
    write_text(job.outputs["page"], page)
