import pickle
from itertools import chain

import numpy as np

from fairboot.core.summary import Attribute
from fairboot.data.dataset import Dataset
from fairboot.errors import InputError
from fairboot.models.certified import certified
from fairboot.models.fitted import FittedModel, Stages
from fairboot.models.learners import predict
from fairboot.models.own_mitigation import mitigation_named
from fairboot.seeds import generator
from fairboot.spec.table import TableSpec
from fairboot.steps.fitting import Fit, fit_mitigation
from fairboot.steps.job import Job
from fairboot.steps.own_code import own_code
from fairboot.storage import write_bytes
from fairboot.stored.datasets import Fold, read_dataset, read_splits
from fairboot.stored.parquet import read_records


def _stages(job: Job, dataset: Dataset, fit: Fit) -> list[Stages]:
    """For each attribute."""
    model = base = None
    if mitigation_named(job.settings["mitigation"]["method"]).stage == "after":
        training = fit.training_rows(dataset.attributes[0])
        model = fit.learner.fit(training)
        out_of_fold = job.settings["out_of_fold"]
        base = fit.learner.out_of_fold(training) if out_of_fold else predict(model, fit.training)
    rows = (fit.training_rows(attribute, base) for attribute in dataset.attributes)
    return [Stages(fit.encode, model, fit_mitigation(job, x, fit.learner, certified)) for x in rows]


def _check_against_study(
    stages: Stages, fit: Fit, fold: Fold, group: np.ndarray, record: dict
) -> None:
    refitted = stages(fit.columns[fold.held], group[fold.held]).chance
    if not np.allclose(refitted, record["chance"][fold.held[record["held"]]], atol=1e-6):
        raise InputError(
            "fitted again, it decides otherwise than in the study, so it is not saved. Give your"
            " learner or mitigation a `random_state` parameter, and draw from nothing else."
        )


def _examples(dataset: Dataset, attribute: Attribute) -> tuple:
    assert dataset.features is not None
    values = dataset.features[dataset.sources[attribute.name]]
    first = ~values.duplicated().to_numpy()
    return values[first].reset_index(drop=True), attribute.codes[first]


def run(job: Job) -> None:
    dataset = read_dataset(job.input("rows"), job.input("features"))
    attributes, decided = dataset.attributes, read_records(job.input("decisions"))
    fits: dict[str, list[Stages]] = {attribute.name: [] for attribute in attributes}
    with own_code(job, "learner", "mitigation"), job.fitting():
        for fold in read_splits(job.input("held"))[0]:
            fit = Fit(job, dataset, fold)
            for own, stages, record in zip(
                attributes, _stages(job, dataset, fit), decided, strict=True
            ):
                _check_against_study(stages, fit, fold, own.codes, record)
                fits[own.name].append(stages)
        method = mitigation_named(job.settings["mitigation"]["method"])
        predictors = (stages.predictor for stages in chain(*fits.values()))
        needs_group = any(getattr(x, "needs_group", method.needs_group) for x in predictors)
        model = FittedModel(
            job.names,
            fit.columns[:0].copy(),
            TableSpec.model_validate(job.settings["table"]),
            fits,
            {own.name: _examples(dataset, own) for own in attributes if needs_group},
            {name: generator(*job.key("coins", 0, name)).bit_generator.seed_seq for name in fits},
        )
        write_bytes(job.outputs["model"], pickle.dumps(model))
