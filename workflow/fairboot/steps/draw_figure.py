from fairboot.report.figures.drawing import draw
from fairboot.report.naming import Naming
from fairboot.report.sweeps import along_sweeps
from fairboot.report.withholding.tables import withheld_tables
from fairboot.steps.job import Job
from fairboot.storage import write_bytes
from fairboot.stored.analyses import read_tables


def run(job: Job) -> None:
    tables, naming = read_tables(job.inputs["overviews"]), Naming(job.settings["titles"])
    tables["ftest"] = [
        test for test in read_tables(job.inputs["ftests"])["ftest"] if test["split"] == 0
    ]
    tables = withheld_tables(tables, job.settings["min_cell"])
    tables["sweeps"] = along_sweeps(tables["across_splits"], job.settings["sweeps"])
    shown, splits = job.settings["figure"]["settings"], job.settings["split_count"]
    drawn = draw(shown["kind"], tables, shown["view"], naming, list(job.outputs), splits)
    for kind, content in drawn.items():
        write_bytes(job.outputs[kind], content)
