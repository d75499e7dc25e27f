from typing import Any

from fairboot.core.records import Tables
from fairboot.report import summaries
from fairboot.report.naming import Naming
from fairboot.report.tables.latex import latex
from fairboot.report.tables.markup import markdown
from fairboot.report.withholding.tables import withheld_tables
from fairboot.stats.contrasts.across import across_datasets
from fairboot.steps.job import Job
from fairboot.storage import write_bytes, write_text
from fairboot.stored.analyses import read_tables


def _summarised(settings: dict[str, Any], tables: Tables) -> summaries.Summarised:
    naming = Naming(settings["titles"])
    protocol = "on " + " or ".join(dict.fromkeys(settings["protocols"].values()))
    if settings["split_count"] > 1:
        protocol += f", repeated {settings['split_count']:,} times"
    protocol += f", with {100 * settings['confidence']:g}% intervals"
    if settings["summary"] == "across_splits":
        return summaries.across_splits(tables, settings["metrics"], naming, protocol)
    means = across_datasets(tables["across_comparisons"], settings["origins"])
    return summaries.across_datasets(tables, means, naming, protocol)


def run(job: Job) -> None:
    tables = read_tables(job.inputs["overviews"] + job.inputs["comparisons"])
    write_text(job.outputs["terminal"], markdown(_summarised(job.settings, tables).table()))
    summary = _summarised(job.settings, withheld_tables(tables, job.settings["min_cell"]))
    write_text(job.outputs["md"], markdown(summary.table()))
    write_text(job.outputs["tex"], latex(summary.table(), job.settings["summary"]))
    for form, content in summary.figure(["png", "pdf"]).items():
        write_bytes(job.outputs[form], content)
