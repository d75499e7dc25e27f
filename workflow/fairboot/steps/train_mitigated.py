import json
from collections.abc import Callable

from fairboot.core.summary import Attribute
from fairboot.models.task import Rows, swapped_groups
from fairboot.steps.fitting import Fit, fit_mitigation
from fairboot.steps.job import Job
from fairboot.steps.own_code import own_code
from fairboot.stored.datasets import Fold, read_dataset, read_splits
from fairboot.stored.decisions import Predicted, decide, write_decisions


def _predict(
    job: Job, fit: Fit, fold: Fold, attribute: Attribute, own_fit: Callable | None
) -> Predicted:
    with job.fitting():
        predictor = fit_mitigation(job, fit.training_rows(attribute), fit.learner, own_fit)
        real = predictor(Rows(attribute.codes[fold.held], fit.held))
        swapped = predictor(Rows(swapped_groups(attribute, fold.held), fit.swapped(attribute)))
    chosen = fit.learner.chosen | getattr(predictor, "chosen", {})
    return Predicted(fold, real, swapped, json.dumps(chosen))


def run(job: Job, own_fit: Callable | None = None) -> None:
    dataset, records = read_dataset(job.input("rows"), job.input("features")), []
    with own_code(job, "learner", "mitigation"):
        for folds in read_splits(job.input("held")).values():
            by_fold = []
            for fold in folds:
                fit = Fit(job, dataset, fold)
                by_fold.append(
                    [_predict(job, fit, fold, own, own_fit) for own in dataset.attributes]
                )
            for attribute, *parts in zip(dataset.attributes, *by_fold, strict=True):
                records.append(decide(job.key("coins"), attribute, parts))
    write_decisions(dataset, records, **job.outputs)
