from fairboot.report import summaries
from fairboot.report.markup import latex, markdown
from fairboot.report.naming import Naming
from fairboot.report.withholding.blanking import withheld_tables
from fairboot.stats.across import across_datasets
from fairboot.steps.job import Job
from fairboot.storage import write_bytes, write_text
from fairboot.stored.analyses import read_tables


def run(job: Job) -> None:
    settings = job.settings
    tables = read_tables(job.inputs["overviews"] + job.inputs["comparisons"])
    tables = withheld_tables(tables, settings["min_cell"])
    naming, leads = Naming(settings["titles"]), settings["leads"]
    protocol = "on " + " or ".join(dict.fromkeys(settings["protocols"].values()))
    if settings["split_count"] > 1:
        protocol += f", repeated {settings['split_count']:,} times"
    protocol += f", with {100 * settings['confidence']:g}% intervals"
    if settings["summary"] == "across_splits":
        summary = summaries.across_splits(tables, leads, naming, protocol)
    else:
        means = across_datasets(tables["across_comparisons"], settings["origins"])
        metric = next(row["metric"] for row in means if row["metric"] != "accuracy")
        summary = summaries.across_datasets(tables, means, metric, naming, protocol)
    write_text(job.outputs["md"], markdown(summary.table()))
    write_text(job.outputs["tex"], latex(summary.table()))
    for form, content in summary.figure(["png", "pdf"]).items():
        write_bytes(job.outputs[form], content)
