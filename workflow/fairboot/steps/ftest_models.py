from fairboot.core.analysis import Analysis
from fairboot.stats.resampling.ftest import at_levels
from fairboot.steps.job import Job
from fairboot.stored.analyses import read_tables, write_analysis


def run(job: Job) -> None:
    tests = read_tables(job.inputs["analyses"], only="ftest")["ftest"]
    tested = [at_levels(test, job.settings["alphas"]) for test in tests]
    write_analysis(job.outputs["ftests"], Analysis(tables={"ftest": tested}))
