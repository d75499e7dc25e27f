"""As someone who comes from scikit-learn and fairlearn would use it."""

import json
import pickle
import re

import fairlearn.metrics
import numpy as np
import pytest
import sklearn
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_absolute_error, median_absolute_error
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import Pipeline

import fairboot
from fairboot.api.scoring import fairness_score

RNG = np.random.default_rng(0)
GROUP = RNG.choice(["F", "M"], 900)
FEATURES = RNG.normal(0.6 * (GROUP == "M")[:, None], size=(900, 2))
LABEL = (FEATURES[:, 0] + RNG.normal(size=900) > 0.3) * 1
DECISION = (FEATURES[:, 0] > 0.3) * 1
PRICE = RNG.normal(100, 20, 900)
UNEVEN, EVEN = (PRICE + RNG.normal(size=900) * x for x in (np.where(GROUP == "F", 15, 5), 6))


def audited(y_true=LABEL, y_pred=DECISION, **options):
    return fairboot.audit(y_true=y_true, y_pred=y_pred, **{"sensitive_features": GROUP} | options)


@pytest.mark.parametrize(
    "name",
    [
        "demographic_parity_ratio",
        "equalized_odds_ratio",
        "equal_opportunity_ratio",
        "true_positive_rate_difference",
        "accuracy_score_ratio",
    ],
)
def test_fairlearns_names_give_its_figures(name):
    result = audited(metric=name)
    expected = getattr(fairlearn.metrics, name)(LABEL, DECISION, sensitive_features=GROUP)
    (ours,) = result.settings.metric
    assert result.fairness.set_index("metric").estimate[ours] == pytest.approx(expected)
    assert result.judgements()


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("specificty", "specificity"),
        ("true_postive_rate", "true_positive_rate"),
        ("false_discovery_rate", None),
        ("false_omission_rate", None),
        ("mean_squared_error", None),
        ("mse", None),
        ("predictive_parity_ratio", None),
    ],
)
def test_only_a_misspelling_gets_a_suggestion(typed, suggested):
    with pytest.raises(fairboot.InputError) as refusal:
        audited(metric=typed)
    assert re.findall("Did you mean '(.*?)'", str(refusal.value)) == [suggested] * bool(suggested)


def test_a_regressor_from_arrays_with_an_own_metric():
    result = audited(PRICE, UNEVEN, metric=[median_absolute_error, "mae"], resamples=40)
    levels = result.groups.query("group == 'F'").set_index("metric").estimate
    own = GROUP == "F"
    for function, name in zip(
        (median_absolute_error, mean_absolute_error), result.settings.metric, strict=True
    ):
        assert levels[name] == pytest.approx(function(PRICE[own], UNEVEN[own]))
    assert set(result.gaps.query("judged").verdict) == {"exceeds"}
    assert not audited(PRICE, EVEN, metric=median_absolute_error, resamples=40).failures()


def test_two_regressors_are_compared_by_the_paired_t():
    result = audited(PRICE, UNEVEN, versus={"new": EVEN})
    (row,) = result.comparisons.itertuples()
    test = stats.ttest_rel(abs(UNEVEN - PRICE), abs(EVEN - PRICE))
    assert (row.low, row.high) == pytest.approx(tuple(test.confidence_interval()))
    assert (row.baseline, row.verdict) == ("new", "worse") and row.gap_change_low > 0
    assert "versus=versus" in result.call


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def test_a_scorer_gives_fairlearns_figure_on_each_fold(routing):
    scoring = {x: fairboot.scorer(f"demographic_parity_{x}") for x in ("difference", "ratio")}
    folds = KFold(2)
    scores = cross_validate(
        LogisticRegression(),
        FEATURES,
        LABEL,
        cv=folds,
        scoring=pickle.loads(pickle.dumps(scoring)),
        params={"sensitive_features": GROUP},
        return_estimator=True,
    )
    for at, (_, held) in enumerate(folds.split(FEATURES)):
        arrays = LABEL[held], scores["estimator"][at].predict(FEATURES[held])
        for form, sign in (("difference", -1), ("ratio", 1)):
            function = getattr(fairlearn.metrics, f"demographic_parity_{form}")
            expected = sign * function(*arrays, sensitive_features=GROUP[held])
            assert scores[f"test_{form}"][at] == pytest.approx(expected)


@pytest.mark.parametrize("limit", [None, 0.01, 0.9])
def test_neither_a_constant_nor_a_coin_wins_a_search(routing, limit):
    models = [DummyClassifier(), DummyClassifier(strategy="uniform", random_state=0)]
    search = GridSearchCV(
        Pipeline([("model", models[0])]),
        {"model": [*models, LogisticRegression()]},
        scoring=fairboot.scorer("selection_rate", limit),
        cv=2,
    ).fit(FEATURES, LABEL, sensitive_features=GROUP)
    assert search.best_index_ == 2 and (search.best_score_ > 0.6) == (limit == 0.9)


def test_a_scorer_with_no_groups_says_how_to_give_them():
    with pytest.raises(fairboot.InputError, match="enable_metadata_routing"):
        fairboot.scorer("recall")(DummyClassifier().fit(FEATURES, LABEL), FEATURES, LABEL)


def test_metrics_are_flat_and_finite_and_records_are_strict_json():
    groups = np.where(GROUP == "F", "<25", ">25").astype(object)
    groups[0] = "alone"
    result = audited(sensitive_features={"age": groups})
    flat = result.metrics()
    assert all(type(x) is float and np.isfinite(x) for x in flat.values())
    assert all(re.fullmatch(r"[\w /-]+", key) and "alone" not in key for key in flat)
    rates = {flat["age/selection_rate/_25"], flat["age/selection_rate/_25_"]}
    assert rates == {DECISION[groups == name].mean() for name in ("<25", ">25")}
    json.dumps([result.records("gaps"), result.judgements()], allow_nan=False)
    assert result.gaps.estimate.isna().any() and set(fairboot.__all__) <= set(dir(fairboot))


def test_one_stray_class_is_no_gap_in_macro_f1():
    label = np.tile([0, 1, 2], 1_000)
    arrays = {"y_true": label, "sensitive_features": {"g": np.repeat(["F", "M"], 1_500)}}
    result = fairboot.audit(**arrays, y_pred=np.r_[9, label[1:]], multiclass=True)
    gap = result.gaps.set_index("metric").loc["macro_f1"]
    assert (gap.verdict, gap.real) == ("inconclusive", False) and "same classes" in gap.sentence
    assert result.metrics()["g/1/true_positive_rate/M/gap"] == 0


def test_a_tracker_gets_the_impact_ratio():
    flat = audited(sensitive_features={"g": GROUP}, metric="demographic_parity_ratio").metrics()
    rates = sorted(DECISION[name == GROUP].mean() for name in set(GROUP))
    ratios = [flat[f"g/impact_ratio/{name}"] for name in set(GROUP)]
    assert min(ratios) == pytest.approx(rates[0] / rates[-1])


def test_the_scorer_names_a_group_that_it_cannot_judge():
    label = np.array([0, 1, 0, 1, 0, 1, 0, 1, 0, 0])
    options = {"metric": "equalized_odds_difference", "limit": None, "options": {}}
    with pytest.warns(UserWarning, match="'c' has no true positive rate"):
        fairness_score(label, label, sensitive_features=list("aaaabbbbcc"), **options)
