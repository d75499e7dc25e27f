from dataclasses import replace

from fairboot.core.analysis import joined
from fairboot.core.quantities import usual_of_scores
from fairboot.core.standard import Standard
from fairboot.data.dataset import UNSAID_FAVORABLE
from fairboot.report.documented import with_words
from fairboot.stats.estimators.scores import are_probabilities
from fairboot.stats.likely_examination import examination_of
from fairboot.steps.job import Job
from fairboot.stored.analyses import write_analysis
from fairboot.stored.datasets import read_dataset


def run(job: Job) -> None:
    dataset = replace(read_dataset(job.input("rows")), favorable=job.settings["favorable"])
    model, standard = job.names["learner"], Standard(**job.settings["standard"])
    of_scores = job.settings["score_metrics"] or usual_of_scores(False, standard.assistive)
    metrics = [*of_scores, *job.settings["value_metrics"]]
    if dataset.favorable is None:
        job.warn(UNSAID_FAVORABLE, job.names["dataset"])
    if (
        model in dataset.scores
        and model not in dataset.decisions
        and dataset.label is not None
        and not are_probabilities(dataset.scores[model])
    ):
        job.warn("holds no probabilities, so its calibration is not measured.")
    parts = []
    for attribute in dataset.attributes:
        outputs = dataset.outputs(attribute, model)
        others = dataset.other_than(attribute)
        examination = examination_of(outputs, standard, [], [], metrics, others=others)
        own = [examination.analysis(), examination.strata(), examination.along_scores()]
        own += [examination.regression(), examination.for_withholding()]
        parts.append(joined(own).about(job.subject(attribute.name)))
    write_analysis(job.outputs["analysis"], with_words(joined(parts)))
