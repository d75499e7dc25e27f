from fairboot.pipeline.job import Job
from fairboot.report.formats import csv_text
from fairboot.stats.frontier import mark_unbeaten
from fairboot.storage import write_text
from fairboot.stored.analyses import read_tables


def run(job: Job) -> None:
    tables = read_tables(job.inputs["analyses"] + job.inputs["comparisons"])
    mark_unbeaten(tables["fairness"])
    tables["warnings"] = [{"where": place, "warning": text} for place, text in job.warnings]
    for name, path in job.outputs.items():
        write_text(
            path, csv_text(tables[name], ["where", "warning"] if name == "warnings" else None)
        )
