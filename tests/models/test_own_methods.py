"""Learners made of parts, and mitigations and metrics that are named by import path."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, GridSearch
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, average_precision_score, precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from examples.my_methods import ShiftedThresholds
from fairboot import InputError, audit
from fairboot.config.methods import LearnerSpec, MitigationSpec
from fairboot.config.study import Study
from fairboot.models.checks import abilities, check_mitigation
from fairboot.models.encoding import RawColumns
from fairboot.models.learners import predict
from fairboot.models.task import Training
from fairboot.spec.section import validate
from tests.models.building import learner
from tests.support import people

TABLE = people(400)
X, Y = np.column_stack([TABLE.skill, TABLE.skill**2]), TABLE.label.to_numpy()
GROUP = TABLE.group.to_numpy(str)
TRAINING = Training((GROUP == "b") * 1, X, label=Y == 1, group_names=("a", "b"))
WEIGHT = np.linspace(0.1, 1.9, 400)
LOGISTIC = {"estimator": "sklearn.linear_model.LogisticRegression"}
SCALER = {"estimator": "sklearn.preprocessing.MinMaxScaler", "params": {"feature_range": [0, 2]}}
PIPELINE = {
    "estimator": "sklearn.pipeline.Pipeline",
    "params": {"steps": [["scale", SCALER], ["fit", LOGISTIC]]},
}


def mitigated(spec, training=TRAINING, base=LOGISTIC):
    method = MitigationSpec.model_validate(spec)
    return method.traits.fit(training, learner(base), **method.options)(training).chance


def test_a_mitigation_by_import_path_equals_direct_use():
    direct = ShiftedThresholds(LogisticRegression(), 0.5).fit(X, Y, GROUP).predict(X, GROUP)
    spec = {"estimator": "examples.my_methods.ShiftedThresholds", "params": {"strength": 0.5}}
    assert np.array_equal(mitigated(spec), direct)
    assert not np.array_equal(direct, LogisticRegression().fit(X, Y).predict(X))


def test_fairlearns_methods_work_as_they_are_even_around_a_pipeline():
    grid = GridSearch(
        make_pipeline(MinMaxScaler((0, 2)), LogisticRegression()),
        DemographicParity(),
        sample_weight_name="logisticregression__sample_weight",
    )
    grid.fit(X, Y, sensitive_features=GROUP)
    params = {"constraints": {"estimator": "fairlearn.reductions.DemographicParity"}}
    spec = {"estimator": "fairlearn.reductions.GridSearch", "params": params}
    assert np.array_equal(mitigated(spec, base=PIPELINE), grid.predict(X))
    optimizer = ThresholdOptimizer(estimator=LogisticRegression()).fit(
        X, Y, sensitive_features=GROUP
    )
    expected = optimizer._pmf_predict(X, sensitive_features=GROUP)[:, 1]
    assert mitigated("fairlearn.postprocessing.ThresholdOptimizer") == pytest.approx(expected)


def test_weights_reach_a_pipelines_last_step_even_inside_a_stack():
    direct = make_pipeline(MinMaxScaler((0, 2)), LogisticRegression())
    direct.fit(X, Y, logisticregression__sample_weight=WEIGHT)
    ours = learner(PIPELINE).fit(replace(TRAINING, weight=WEIGHT))
    assert predict(ours, X).score == pytest.approx(direct.predict_proba(X)[:, 1])
    stack = {
        "estimator": "sklearn.ensemble.StackingClassifier",
        "params": {"estimators": [["a", PIPELINE]]},
    }
    plain, weighted = (learner(stack).fit(replace(TRAINING, weight=w)) for w in (None, WEIGHT))
    assert weighted.estimators_[0][-1].coef_ == pytest.approx(direct[-1].coef_)
    assert plain.estimators_[0][-1].coef_ != pytest.approx(direct[-1].coef_)
    stack["params"]["estimators"].append(
        ["b", {"estimator": "sklearn.neighbors.KNeighborsClassifier"}]
    )
    assert "weights" not in abilities("stack", LearnerSpec.model_validate(stack).resolved())


def test_lightgbm_keeps_to_the_jobs_threads_wherever_it_is():
    boosted = {"estimator": "lightgbm.LGBMClassifier"}
    assert learner(boosted, threads=3).tuned(TRAINING).n_jobs == 3
    vote = {"estimator": "sklearn.ensemble.VotingClassifier"}
    for n_jobs, expected in ((None, (None, 3)), (-1, (3, 1))):
        spec = vote | {"params": {"estimators": [["a", boosted]], "n_jobs": n_jobs}}
        model = learner(spec, threads=3).tuned(TRAINING)
        assert (model.n_jobs, model.estimators[0][1].n_jobs) == expected


def test_raw_columns_show_training_no_category_of_the_held_out_rows():
    frame = pd.DataFrame({"x": [1.0, np.nan, 3.0], "c": pd.Categorical(["m", "z", "a"])})
    encode = RawColumns(frame[:2])
    assert encode(frame[:2]).c.cat.categories.tolist() == ["m", "z"]
    assert encode(frame).c.tolist() == ["m", "z", "a"] and encode(frame).x.isna()[1]


def test_an_audit_with_ones_own_metric_equals_fairlearn_and_scipy():
    frame = TABLE.assign(w=WEIGHT)
    found = audit(frame, "label", "decision", "group", weight="w", metric=accuracy_score)
    expected = MetricFrame(
        metrics=accuracy_score,
        y_true=Y,
        y_pred=TABLE.decision,
        sensitive_features=GROUP,
        sample_params={"sample_weight": WEIGHT},
    ).by_group
    assert found.groups.estimate[-2:].tolist() == pytest.approx(expected.tolist())
    right = [(own.label == own.decision, own.w) for _, own in frame.groupby("group")]
    errors = [
        stats.bootstrap(
            own,
            lambda x, w, axis: np.average(x, axis, w),
            paired=True,
            n_resamples=2000,
            rng=0,
            method="basic",
        ).standard_error
        for own in right
    ]
    gap = found.gaps.iloc[-1]
    assert gap.high - gap.low == pytest.approx(2 * 1.96 * np.hypot(*errors), rel=0.1)
    assert "none of fairboot's calibration" in found.warnings[-1]
    assert "accuracy_score" in str(found) and found.failures("inconclusive")


def test_ones_own_metric_gets_scores_if_it_asks_and_no_verdict_on_a_tiny_group():
    frame = TABLE.assign(group=TABLE.group.mask(TABLE.index < 9, "c"), rank=TABLE.skill.rank())
    options = {"label": "label", "score": "rank", "threshold": 999, "group": "group"}
    found = audit(frame, **options, metric=[average_precision_score, precision_score], resamples=9)
    own = frame[frame.group == "a"]
    assert found.groups.estimate.iloc[-6] == pytest.approx(
        average_precision_score(own.label, own.skill)
    )
    assert found.gaps.declined[-4:].fillna("").tolist() == [
        "",
        "few_units",
        "undefined",
        "undefined",
    ]


@pytest.mark.parametrize(
    ("metric", "said"),
    [
        ("no.such", "cannot import"),
        ("fairlearn.metrics.equalized_odds_difference", "one group at a time"),
        ("sklearn.metrics.confusion_matrix", "give one number"),
    ],
)
def test_an_unusable_metric_is_refused(metric, said):
    with pytest.raises(InputError, match=said):
        str(audit(TABLE, "label", "decision", "group", metric=metric))


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"mitigations": [{"method": "reweighing", "sweep": {"eps": [1]}}]}, "no option 'eps'"),
        ({"mitigations": [{"name": "correlation_remover", "sweep": {"alpha": [1, 1]}}]}, "twice"),
        ({"mitigations": [{"name": "correlation_remover", "sweep": {"alpha": [-1]}}]}, "positive"),
        ({"learners": [{"name": "logreg", "sweep": {"C": [1], "tol": [1]}}]}, "one parameter"),
        ({"learners": [{"name": "logreg", "sweep": {"C": 1}, "search": {"C": 1}}]}, "elsewhere"),
        ({"cross_fit": 1}, "cross_fit"),
    ],
)
def test_an_impossible_config_is_refused(config, said):
    datasets = {"t": {"path": "t.csv", "label": "y", "sensitive": "g"}}
    with pytest.raises(InputError, match=said):
        validate(Study, {"datasets": datasets} | config)


def test_a_class_outside_the_convention_is_refused():
    with pytest.raises(InputError, match="built with the learner as `estimator`"):
        check_mitigation("mine", LOGISTIC["estimator"], {})
