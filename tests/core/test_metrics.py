from functools import partial

import numpy as np
import pytest
from fairlearn import metrics as fl
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

import fairboot
from fairboot.core.metrics import CRITERIA, RATES
from fairboot.stats.resampling.rowwise import Rowwise, consistency
from fairboot.stats.resampling.scoring import score
from tests.support import outcomes, people, sample

REFERENCES = {
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "selection_rate": fl.selection_rate,
    "true_positive_rate": fl.true_positive_rate,
    "false_positive_rate": fl.false_positive_rate,
    "false_negative_rate": fl.false_negative_rate,
    "true_negative_rate": fl.true_negative_rate,
    "precision": sk.precision_score,
    "negative_predictive_value": partial(sk.precision_score, pos_label=0),
    "f1": sk.f1_score,
}
ROW = st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(0, 1), st.floats(0.1, 9))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(ROW, min_size=4, max_size=40), st.booleans())
def test_every_rate_equals_its_reference_wherever_it_is_defined(rows, weighted):
    group, label, decision, weight = map(np.array, zip(*rows, strict=True))
    weight = weight if weighted else np.ones(len(rows))
    counts = outcomes(group, label, decision, weight=weight if weighted else None).summary.totals
    assert REFERENCES.keys() == RATES.keys()
    for name, reference in REFERENCES.items():
        for value, each in zip(RATES[name](counts), np.unique(group), strict=True):
            own = group == each
            if not np.isnan(value) and own.sum() > 1:
                assert value == pytest.approx(
                    reference(label[own], decision[own], sample_weight=weight[own])
                )


@pytest.mark.parametrize("seed", range(4))
def test_gaps_ratios_and_criteria_equal_fairlearn(seed):
    weight = np.random.default_rng(seed).uniform(0.2, 3, 300) if seed % 2 else None
    rows = sample(300, seed, "abc", weight=weight)
    data = {
        "y_true": rows.label * 1,
        "y_pred": rows.decision * 1,
        "sensitive_features": rows.attribute.codes,
    }
    frame = fl.MetricFrame(
        metrics=REFERENCES,
        sample_params={name: {"sample_weight": weight} for name in REFERENCES},
        **data,
    )
    ours = {
        (metric, group): value for metric, group, value in score(rows.summary.totals, rows.summary)
    }
    expected = {
        "degree_of_fairness": 1 - frame.difference()["true_positive_rate"],
        "predictive_parity_difference": frame.difference()["precision"],
        "disparate_impact": fl.demographic_parity_ratio(**data, sample_weight=weight),
        "equalized_odds_ratio": fl.equalized_odds_ratio(**data, sample_weight=weight),
    }
    for name in ("demographic_parity", "equalized_odds", "equal_opportunity"):
        expected[f"{name}_difference"] = getattr(fl, f"{name}_difference")(
            **data, sample_weight=weight
        )
    for name in RATES:
        expected |= {
            name: frame.overall[name],
            f"{name}_difference": frame.difference()[name],
            f"{name}_ratio": frame.ratio()[name],
        }
        assert ours[f"{name}_gap", "c"] == pytest.approx(
            frame.by_group[name][2] - frame.by_group[name][0]
        )
    assert {name: ours[name, None] for name in expected} == pytest.approx(expected)
    assert CRITERIA.keys() <= expected.keys()


def test_an_empty_denominator_is_undefined_and_not_zero():
    counts = outcomes(list("aabb"), [1, 0, 0, 0], [1, 0, 0, 0]).summary.totals
    assert np.isnan(RATES["true_positive_rate"](counts)).tolist() == [False, True]
    assert np.isnan(CRITERIA["degree_of_fairness"](counts))
    assert np.isnan(CRITERIA["equalized_odds_difference"](counts))


@pytest.mark.parametrize("favorable", [True, None, False])
def test_generalized_entropy_equals_its_row_level_formula_on_the_favorable_outcome(favorable):
    rows = sample()
    granted, deserved = (side != (favorable is False) for side in (rows.decision, rows.label))
    benefit = granted * 1 - deserved + 1
    expected = np.mean((benefit / benefit.mean()) ** 2 - 1) / 2
    found = fairboot.audit(people(600), "label", "decision", "group", favorable=favorable).summary
    assert found.set_index("metric").estimate["generalized_entropy"] == pytest.approx(expected)


def test_score_metrics_equal_scikit_learn_with_ties_and_weights():
    rng = np.random.default_rng(0)
    rows = sample(weight=rng.uniform(0.5, 2, 600))
    scores = (0.3 * rows.label + 0.7 * rng.random(600)).round(1)
    found = {
        (m, g): v[0] for m, g, v in Rowwise(rows, {}, ["roc_auc", "brier_score"], scores).estimate()
    }
    for metric, reference in (("roc_auc", sk.roc_auc_score), ("brier_score", sk.brier_score_loss)):
        for code, group in enumerate("ab"):
            own = rows.attribute.codes == code
            assert found[metric, group] == pytest.approx(
                reference(rows.label[own], scores[own], sample_weight=rows.weight[own])
            )
        assert found[f"{metric}_gap", "b"] == found[metric, "b"] - found[metric, "a"]


def test_consistency_equals_a_brute_force_search():
    from fairboot.models.neighbours import nearest

    points = np.random.default_rng(0).normal(size=(80, 3))
    decision = points[:, 0] > 0
    near = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1:6]
    expected = 1 - np.abs(decision - decision[near].mean(axis=1))
    assert consistency(decision, nearest(points).ravel()) == pytest.approx(expected)
