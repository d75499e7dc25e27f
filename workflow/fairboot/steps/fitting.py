"""What every step that fits a learner starts from."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from fairboot.core.summary import Attribute
from fairboot.data.dataset import Dataset
from fairboot.models.encoding import Encoder, RawColumns, inputs_of, swapped_rows, without
from fairboot.models.learners import Learner
from fairboot.models.own_mitigation import mitigation_named
from fairboot.models.task import Predictor, Training, training_rows
from fairboot.spec.spelling import as_parameter
from fairboot.steps.job import Job
from fairboot.stored.datasets import Fold, read_splits


def _as_configured(spec: dict[str, Any]) -> dict[str, Any]:
    """JSON has made text of the keys of a parameter such as `class_weight`."""
    return spec | {key: as_parameter(spec[key]) for key in ("params", "search") if key in spec}


def fit_mitigation(
    job: Job, training: Training, learner: Learner | None, fit: Any = None
) -> Predictor:
    """`fit` is for a method whose own is kept apart."""
    settings = job.settings["mitigation"]
    fit = mitigation_named(settings["method"]).fit or fit
    return fit(training.with_known_group(), learner, **_as_configured(settings["spec"]))


class Fit:
    """One fold's learner, and its rows as the encoder fitted on the training rows sees them."""

    def __init__(self, job: Job, dataset: Dataset, fold: Fold) -> None:
        # A mitigated model shares its base model's stream, so only the mitigation differs.
        base = [job.names[name] for name in ("dataset", "learner", "inputs")]
        key = (job.settings["seed"], "learner", *base, fold.split)
        key += () if fold.number is None else (fold.number,)
        spec = _as_configured(job.settings["learner"]["spec"])
        self.learner = Learner(**spec, key=key, threads=job.threads)
        self._dataset, self._held = dataset, fold.held
        self.place = {"split": fold.split, "fold": fold.number}
        self.columns = inputs_of(dataset, job.names["inputs"])
        if (method := job.settings.get("mitigation")) and method["method"] == "leave_out":
            self.columns = without(self.columns, method["spec"]["feature"])
        training = self.columns[~fold.held]
        self.encode = (RawColumns if self.learner.raw else Encoder)(training)
        self.training, self.held = self.encode(training), self.encode(self.columns[fold.held])

    @property
    def chosen(self) -> str:
        """The parameters that the learner's latest search chose, as JSON."""
        return json.dumps(self.learner.chosen)

    def training_rows(self, attribute: Attribute, base: Any = None) -> Training:
        return training_rows(self._dataset, attribute, self._held, self.training, base)

    def swapped(self, attribute: Attribute) -> Any:
        columns = self._dataset.sources[attribute.name]
        if not any(column in self.columns for column in columns):
            return self.held
        return self.encode(swapped_rows(self.columns, columns, attribute, self._held))


def every_fit(job: Job, dataset: Dataset) -> Iterator[Fit]:
    """One for each fold of each split."""
    return (Fit(job, dataset, fold) for fold in chain(*read_splits(job.input("held")).values()))
