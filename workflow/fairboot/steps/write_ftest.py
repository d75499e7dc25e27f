from fairboot.core.records import STUDY_KEYS
from fairboot.report.definitions import TABLES
from fairboot.report.formats import csv_text
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_tables


def run(job: Job) -> None:
    tests = read_tables(job.inputs["ftests"])["ftest"]
    columns = list(tests[0]) if tests else [*STUDY_KEYS, *TABLES["ftest"].types]
    write_text(job.outputs["ftest"], csv_text(tests, columns))
