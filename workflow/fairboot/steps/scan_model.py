from dataclasses import replace

from fairboot.core.analysis import joined
from fairboot.core.sample import Outputs
from fairboot.core.standard import Standard
from fairboot.report.documented import with_words
from fairboot.spec.watch import ScanSpec
from fairboot.stats.watch.search import public_scan, scan
from fairboot.steps.job import Job
from fairboot.stored.analyses import write_analysis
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
    spec = ScanSpec.model_validate(job.settings["scan"])
    standard = Standard(**job.settings["standard"])
    analysis = joined(search(outputs, conditions, spec, standard) for search in (scan, public_scan))
    write_analysis(job.outputs["analysis"], with_words(analysis.about(job.subject(attribute.name))))
