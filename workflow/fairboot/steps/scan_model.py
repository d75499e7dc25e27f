from dataclasses import replace

from fairboot.core.sample import Outputs
from fairboot.core.watch_spec import ScanSpec
from fairboot.report.scan_text import worded_scan
from fairboot.stats.search import public_scan, scan
from fairboot.stats.verdicts import Standard
from fairboot.steps.job import Job
from fairboot.stored.analyses import write_tables
from fairboot.stored.datasets import read_dataset
from fairboot.stored.decisions import read_decisions


def run(job: Job) -> None:
    dataset = replace(read_dataset(job.input("rows")), favorable=job.settings["favorable"])
    attribute, conditions = dataset.attributes[0], dataset.conditions
    if job.inputs["decisions"]:  # as it was mitigated for the first attribute
        decided = next(read_decisions(dataset, job.inputs["decisions"]))
        outputs = Outputs(decided.outcomes, score=decided.record["score"])
        conditions = [column.take(decided.record["held"]) for column in conditions]
    else:
        outputs = dataset.outputs(attribute, job.names["learner"])
    spec, standard = (
        ScanSpec.model_validate(job.settings["scan"]),
        Standard(**job.settings["standard"]),
    )
    place = job.names | {"split": 0, "attribute": attribute.name}
    tables = worded_scan(
        scan(outputs, conditions, spec, standard) | public_scan(outputs, conditions, spec, standard)
    )
    write_tables(
        job.outputs["analysis"],
        {name: [place | row for row in rows] for name, rows in tables.items()},
    )
