"""The mitigations. Each is a function from the training rows to a predictor.

To add one, write that function and decorate it with `mitigation`. Its predictor is no closure, so
that it can be saved. The config is checked against this module before any job runs, so heavy
libraries are imported inside the functions.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from fairboot.models.task import Prediction, Predictor, Rows, Training, rows_of

MOMENTS = {
    "equal_opportunity": "TruePositiveRateParity",
    "demographic_parity": "DemographicParity",
    "equalized_odds": "EqualizedOdds",
}
WEIGHTED_COPIES = 20_000


@dataclass(frozen=True)
class Mitigation:
    """`fit(training, learner, **options)`; one that comes after training gets no learner."""

    title: str
    stage: Literal["before", "during", "after", "certifying"]
    fit: Any
    options: dict[str, Any] = field(default_factory=dict)  # with their defaults
    needs_weights: bool = False
    needs_group: bool = False  # to decide on a row
    fits: int = 1  # about how often it fits the learner
    in_words: str = ""  # for a figure or the middle of a sentence, if the title will not do


MITIGATIONS: dict[str, Mitigation] = {}


def mitigation(name: str, title: str, stage: Any, **traits: Any) -> Callable:
    def register(fit: Callable[..., Predictor]) -> Callable[..., Predictor]:
        MITIGATIONS[name] = Mitigation(title, stage, fit, **traits)
        return fit

    return register


def _as_the_base(rows: Rows) -> Prediction:
    return rows.base


@mitigation("none", "", "after", in_words="no mitigation")
def unchanged(training: Training, learner: None) -> Predictor:
    return _as_the_base


def _by_model(model: Any, rows: Rows) -> Prediction:
    from fairboot.models.learners import predict

    return predict(model, rows.features)


@mitigation("reweighing", "Reweighing", "before", needs_weights=True, in_words="reweighing")
def reweighing(training: Training, learner: Any) -> Predictor:
    """Kamiran and Calders: weigh the rows so that label and group are independent."""
    weight = np.ones(len(training.label)) if training.weight is None else training.weight
    group, label = training.group.astype(int), training.label.astype(int)
    expected = np.bincount(group, weight)[group] * np.bincount(label, weight)[label] / weight.sum()
    observed = np.bincount(group * 2 + label, weight)[group * 2 + label]
    model = learner.fit(replace(training, weight=weight * expected / observed))
    return partial(_by_model, model)


@mitigation("leave_out", "Without", "before", options={"feature": ""}, in_words="leaving out")
def leave_out(training: Training, learner: Any, feature: str) -> Predictor:
    """The feature has already gone from the columns that were encoded."""
    return partial(_by_model, learner.fit(training))


# Its `fit` is in certified.py, so that a change to the statistics retrains no other model.
MITIGATIONS["certified"] = Mitigation(
    "Certified",
    "certifying",
    None,
    options={"metric": [], "tolerance": 0.0, "by_group": True, "share": 0.5},
    needs_group=True,
    fits=2,
    in_words="certified cut-offs",
)


def _after_groups(indicated: np.ndarray, rows: Rows) -> np.ndarray:
    return np.hstack([rows.group[:, None] == indicated, rows.features])


def _by_filtered(
    model: Any, remover: Any, indicated: np.ndarray, informative: np.ndarray, rows: Rows
) -> Prediction:
    filtered = remover.transform(_after_groups(indicated, rows)) * informative
    return _by_model(model, replace(rows, features=filtered))


@mitigation(
    "correlation_remover",
    "Correlation removal",
    "before",
    options={"alpha": 1.0},
    needs_group=True,
    in_words="correlation removal",
)
def correlation_remover(training: Training, learner: Any, alpha: float) -> Predictor:
    """Take from each feature what the group explains of it, linearly."""
    from fairlearn.preprocessing import CorrelationRemover

    seen, rows_seen = np.unique(training.group, return_counts=True)
    indicated = np.delete(seen, rows_seen.argmax())  # an unseen group is treated as the largest
    if len(indicated) == 0:
        raise ValueError("the training rows hold only one group")
    remover = CorrelationRemover(sensitive_feature_ids=list(range(len(indicated))), alpha=alpha)
    filtered = remover.fit_transform(_after_groups(indicated, training))
    # What is left of a column that the group fully explains is rounding, in which a tree would
    # still find the group.
    informative = filtered.std(axis=0) > 1e-9
    model = learner.fit(replace(training, features=filtered * informative))
    return partial(_by_filtered, model, remover, indicated, informative)


def repeated_rows(training: Training) -> np.ndarray:
    """fairlearn's optimisers take no weights, so rows are repeated in proportion to theirs."""
    rows = len(training.label)
    if training.weight is None or np.ptp(training.weight) == 0:
        return np.arange(rows)
    copies = rows * -(-WEIGHTED_COPIES // rows)
    order = np.lexsort((training.label, training.group))  # keeps each cell's total nearly exact
    reach = training.weight[order].cumsum()
    return order[np.searchsorted(reach, (np.arange(copies) + 0.5) * reach[-1] / copies)]


@mitigation(
    "exponentiated_gradient",
    "Exponentiated gradient",
    "during",
    options={"constraint": "equal_opportunity", "eps": 0.01, "max_iter": 50},
    needs_weights=True,
    fits=30,
    in_words="exponentiated gradient",
)
def exponentiated_gradient(
    training: Training, learner: Any, constraint: str, eps: float, max_iter: int
) -> Predictor:
    """Agarwal et al.'s reduction: a random mixture of reweighted fits that meets the constraint."""
    from fairlearn import reductions

    from fairboot.models.repeats import OnceEach, numbered

    moment = getattr(reductions, MOMENTS[constraint])(difference_bound=eps)
    estimator, picked = learner.tuned(training), repeated_rows(training)
    features, repeated = (
        training.features,
        not np.array_equal(picked, np.arange(len(training.label))),
    )
    model = reductions.ExponentiatedGradient(
        OnceEach(estimator) if repeated else estimator, moment, eps=eps, max_iter=max_iter
    )
    model.fit(
        rows_of(numbered(features), picked) if repeated else features,
        training.label[picked].astype(int),
        sensitive_features=training.group[picked],
    )
    # fairlearn's stopping threshold is the standard error of the first fit's mistakes.
    if model.nu == 0:
        warnings.warn(
            "the learner makes no mistakes on its training rows, so the constraint may do nothing"
            " on new ones; make the learner less flexible",
            stacklevel=1,
        )
    elif model.best_gap_ >= model.nu:
        warnings.warn(
            f"did not converge in {max_iter} rounds; raise `max_iter` or `eps`", stacklevel=1
        )
    return partial(_by_mixture, model, repeated)


def _by_mixture(model: Any, repeated: bool, rows: Rows) -> Prediction:
    from fairboot.models.repeats import numbered

    chances = model._pmf_predict(numbered(rows.features) if repeated else rows.features)
    return Prediction(np.asarray(chances)[:, 1].clip(0, 1))


class _GivenScores:
    """Stands in for the fitted model, whose outputs are already known."""

    fitted_ = True

    def fit(self) -> None: ...

    def predict(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0]

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import BaseEstimator

        return BaseEstimator().__sklearn_tags__()


def _outputs(rows: Rows, fit_on: str) -> np.ndarray:
    return (rows.base.score if fit_on == "scores" else rows.base.chance)[:, None]


class _Thresholds:
    """Decides for the `usable` groups, and leaves the others to the base model."""

    def __init__(self, optimizer: Any, fit_on: str, usable: np.ndarray, groups: int) -> None:
        self._optimizer, self._fit_on, self._usable = optimizer, fit_on, usable
        # On hard labels there are only two answers a group, so fairlearn is asked once.
        self._answers = np.zeros((groups, 2))
        if len(usable) and fit_on == "labels":
            both = np.tile([[0.0], [1.0]], (len(usable), 1))
            self._answers[usable] = self._ask(usable.repeat(2), both).reshape(-1, 2)

    def _ask(self, group: np.ndarray, output: np.ndarray) -> np.ndarray:
        return self._optimizer._pmf_predict(output, sensitive_features=group)[:, 1].clip(0, 1)

    def __call__(self, rows: Rows) -> Prediction:
        chance, covered = rows.base.chance.copy(), np.isin(rows.group, self._usable)
        if self._fit_on == "labels":
            chance[covered] = self._answers[rows.group[covered], chance[covered].astype(int)]
        elif covered.any():
            chance[covered] = self._ask(rows.group[covered], _outputs(rows, "scores")[covered])
        return Prediction(chance)


def thresholds(training: Training, learner: None, fit_on: str, constraint: str) -> Predictor:
    """Hardt et al.'s derived predictor: for each group, a random choice between two thresholds."""
    from fairlearn.postprocessing import ThresholdOptimizer

    plain = training.take(repeated_rows(training))
    # fairlearn refuses a group with one label, and gives an unseen group no positive decision.
    usable = np.intersect1d(plain.group[plain.label], plain.group[~plain.label])
    usable = usable if len(usable) > 1 else usable[:0]
    if left := [name for at, name in enumerate(training.group_names) if at not in usable]:
        more = " and more" if len(left) > 8 else ""
        warnings.warn(
            f"{', '.join(left[:8])}{more} keep(s) the base model's"
            " decisions, because post-processing needs both labels among the training rows of two"
            " groups or more",
            stacklevel=1,
        )
    optimizer = ThresholdOptimizer(
        estimator=_GivenScores(), constraints=constraint, prefit=True, predict_method="predict"
    )
    if len(usable):
        plain = plain.take(np.isin(plain.group, usable))
        label = plain.label.astype(int)
        optimizer.fit(_outputs(plain, fit_on), label, sensitive_features=plain.group)
    return _Thresholds(optimizer, fit_on, usable, len(training.group_names))


for _name, _title, _constraint in (
    ("equal_opportunity", "EqOpp", "true_positive_rate_parity"),
    ("equalized_odds", "EqOdds", "equalized_odds"),
    ("demographic_parity", "Demographic parity", "demographic_parity"),
):
    mitigation(
        _name,
        _title,
        "after",
        options={"fit_on": "labels"},
        needs_group=True,
        in_words=f"{_name.replace('_', '-')} post-processing",
    )(partial(thresholds, constraint=_constraint))
