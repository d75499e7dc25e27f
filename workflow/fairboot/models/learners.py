"""Tune and fit a scikit-learn-compatible classifier."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ParameterGrid

from fairboot.data.splitting import folds
from fairboot.models.building import build, built, held_to, seeded
from fairboot.models.presets import PRESETS
from fairboot.models.task import Prediction, Training, rows_of
from fairboot.seeds import Key, generator


def predict(model: Any, features: Any) -> Prediction:
    decision = np.asarray(model.predict(features))
    if not np.isin(decision, (0, 1)).all():
        raise ValueError("its predictions are not 0 and 1, so it is not a classifier")
    score = None
    if hasattr(model, "predict_proba"):
        score = np.asarray(model.predict_proba(features), float)[:, 1]
    elif hasattr(model, "decision_function"):
        score = np.asarray(model.decision_function(features), float)
    if score is not None and not np.isfinite(score).all():
        raise ValueError("some of its scores are not finite numbers")
    return Prediction(decision.astype(float), score)


def _weights(weight: np.ndarray | None) -> dict[str, np.ndarray]:
    # Weights with a mean of 1 leave the strength of a penalty as it is.
    return {} if weight is None else {"sample_weight": weight / weight.mean()}


def _log_likelihood(
    model: Any, features: np.ndarray, label: np.ndarray, sample_weight: Any = None
) -> float:
    margin = (features @ np.ravel(model.coef_) + model.intercept_) * np.where(label, 1, -1)
    return -float(np.average(np.logaddexp(0, -margin), weights=sample_weight))


def _best_penalty(strengths: list[float], training: Training, splits: list) -> float:
    """What GridSearchCV finds for `logreg_l2`, several times sooner."""
    features, label = training.features, training.label.astype(int)
    weights = _weights(training.weight)
    likelihoods = np.zeros(len(strengths))
    for fitted, held_out in splits:
        model = LogisticRegression(solver="newton-cholesky", warm_start=True)
        of_fitted, of_held_out = (
            (features[rows], label[rows], *(weight[rows] for weight in weights.values()))
            for rows in (fitted, held_out)
        )
        for at, strength in enumerate(strengths):
            model.set_params(C=strength).fit(*of_fitted)
            likelihoods[at] += _log_likelihood(model, *of_held_out)
    return float(strengths[likelihoods.argmax()])


@dataclass(frozen=True)
class Learner:
    estimator: str
    params: dict[str, Any]
    search: dict[str, list]
    scoring: str | None
    folds: int
    key: Key
    threads: int = 1
    raw: bool = False  # whether it takes the named columns, and not a matrix
    chosen: dict[str, Any] = field(default_factory=dict, init=False)  # by the latest search

    def _ready(self, model: Any) -> Any:
        return held_to(seeded(model, self.key), self.threads)

    def _folds(self, training: Training, purpose: str) -> list:
        return folds(training.label, training.cluster, self.folds, generator(*self.key, purpose))

    def tuned(self, training: Training) -> Any:
        """An unfitted estimator with the parameters that cross-validation chose."""
        model = self._ready(build(self.estimator, self.params))
        if not self.search:
            return model
        splits = self._folds(training, "search")
        preset = PRESETS["logreg_l2"]
        if all(
            getattr(self, key) == getattr(preset, key)
            for key in ("estimator", "params", "search", "scoring")
        ):
            self.chosen["C"] = _best_penalty(self.search["C"], training, splits)
            return model.set_params(**self.chosen)
        grid = list(ParameterGrid(self.search))
        search = GridSearchCV(
            model,
            [{name: [self._candidate(x)] for name, x in point.items()} for point in grid],
            scoring=self.scoring,
            cv=splits,
            refit=False,
            error_score="raise",
        )
        search.fit(training.features, training.label.astype(int), **_weights(training.weight))
        self.chosen.update(grid[search.best_index_])
        return model.set_params(**search.best_params_)

    def _candidate(self, value: Any) -> Any:
        value = built(value)
        return self._ready(value) if hasattr(value, "get_params") else value

    def fit(self, training: Training, tuned: Any = None) -> Any:
        model = self.tuned(training) if tuned is None else clone(tuned)
        model.fit(training.features, training.label.astype(int), **_weights(training.weight))
        return model

    def out_of_fold(self, training: Training) -> Prediction:
        """Each training row's prediction from a model that did not see it."""
        tuned, splits = self.tuned(training), self._folds(training, "out of fold")
        parts = [
            predict(self.fit(training.take(inside), tuned), rows_of(training.features, outside))
            for inside, outside in splits
        ]
        order = np.argsort(np.concatenate([outside for _, outside in splits]))
        chance = np.concatenate([part.chance for part in parts])[order]
        if parts[0].score is None:
            return Prediction(chance)
        return Prediction(chance, np.concatenate([part.score for part in parts])[order])
