from collections import defaultdict
from dataclasses import replace

from fairboot.core.quantities import OF_SCORES
from fairboot.core.tables import Tables
from fairboot.data.dataset import UNSAID_FAVORABLE
from fairboot.report.sentences import Wording
from fairboot.stats.examination import Examination
from fairboot.stats.scores import are_probabilities
from fairboot.stats.verdicts import Standard
from fairboot.steps.job import Job
from fairboot.stored.analyses import write_tables
from fairboot.stored.datasets import read_dataset


def run(job: Job) -> None:
    dataset = replace(read_dataset(job.input("rows")), favorable=job.settings["favorable"])
    model, standard = job.names["learner"], Standard(**job.settings["standard"])
    metrics = job.settings["score_metrics"] or OF_SCORES
    if dataset.favorable is None:
        job.warn(UNSAID_FAVORABLE, job.names["dataset"])
    if (
        model in dataset.scores
        and dataset.label is not None
        and not are_probabilities(dataset.scores[model])
    ):
        job.warn("holds no probabilities, so it gets ROC AUC only.")
    worded = Wording(standard, dataset.favorable).added_to
    tables: Tables = defaultdict(list)
    for attribute in dataset.attributes:
        outputs = dataset.outputs(attribute, model)
        examination = Examination(outputs, standard, [], [], metrics, (), len(dataset.attributes))
        place = job.names | {"split": 0, "attribute": attribute.name}
        details = examination.details(with_scores=True) | examination.for_withholding()
        found = worded(examination.tables | details)
        for name, records in found.items():
            tables[name] += [place | record for record in records]
    write_tables(job.outputs["analysis"], tables)
