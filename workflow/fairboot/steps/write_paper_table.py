from fairboot.core.records import Tables
from fairboot.report.naming import Naming
from fairboot.report.tables.latex import latex
from fairboot.report.tables.markup import markdown
from fairboot.report.tables.paper import PaperTable, ftest_table, means_table
from fairboot.report.withholding.tables import withheld_tables
from fairboot.stats.resampling.ftest import at_levels
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_tables


def _table(job: Job, tables: Tables) -> PaperTable:
    naming = Naming(job.settings["titles"])
    shown = job.settings["table"]["settings"]
    splits = job.settings["split_count"]
    if "view" in shown:
        return means_table(tables, shown["view"], naming, splits)
    return ftest_table(tables["ftest"], shown["alphas"], naming, splits)


def run(job: Job) -> None:
    tables = read_tables(job.inputs["overviews"])
    alphas = job.settings["table"]["settings"].get("alphas", [])
    tables["ftest"] = [at_levels(test, alphas) for test in tables["ftest"]]
    number = job.settings["number"]
    public = _table(job, withheld_tables(tables, job.settings["min_cell"]))
    write_text(job.outputs["md"], markdown(public, number))
    write_text(job.outputs["tex"], latex(public, f"table{number}"))
    write_text(job.outputs["terminal"], markdown(_table(job, tables), number))
