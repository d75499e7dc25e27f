from fairboot.report.markup import latex, markdown
from fairboot.report.naming import Naming
from fairboot.report.paper_tables import ftest_table, means_table
from fairboot.report.withholding.blanking import withheld_tables
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_tables


def run(job: Job) -> None:
    tables = withheld_tables(read_tables(job.inputs["overviews"]), job.settings["min_cell"])
    naming = Naming(job.settings["titles"])
    shown, splits = job.settings["table"]["settings"], job.settings["split_count"]
    if "view" in shown:
        table = means_table(tables, shown["view"], naming, splits)
    else:
        table = ftest_table(tables["ftest"], shown["alphas"], naming, splits)
    write_text(job.outputs["md"], markdown(table, job.settings["number"]))
    write_text(job.outputs["tex"], latex(table))
