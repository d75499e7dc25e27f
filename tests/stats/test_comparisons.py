from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.error_rates import paired_rejections
from benchmarks.simulation import Scenario
from fairboot.stats import components, paired
from fairboot.stats.frontier import unbeaten
from fairboot.stats.intervals import Interval
from fairboot.stats.metrics import CRITERIA
from fairboot.stats.resample import resample_counts
from tests.support import outcomes, sample

TRIALS = 400


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    "scenario",
    [
        Scenario((300, 300), 0.4, 0.3),
        Scenario((300, 8), 0.5, 0),
        Scenario((200,) * 3, 0.4, 0.2, "weights and clusters"),
    ],
    ids=str,
)
def test_equally_fair_models_rarely_differ(scenario, mirrored):
    other = 1 - scenario.rates if mirrored else scenario.rates
    _, fairness = paired_rejections(scenario, other, TRIALS, np.random.default_rng(0))
    assert fairness <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / TRIALS)


@pytest.mark.parametrize(
    "metric", ["degree_of_fairness", "equalized_odds_difference", "disparate_impact"]
)
def test_a_fairer_model_is_found_better_on_any_scale(metric):
    base = sample(4000)
    coin = np.random.default_rng(0).random(4000) < 0.5
    found = paired.conclude(
        paired.compare(replace(base, decision=coin), base, [CRITERIA[metric]], 0.05), 0.05
    )
    assert [each["verdict"] for each in found] == ["worse", "better"]
    assert all(
        each["low"] < each["estimate"] < each["high"] and each["low"] * each["high"] > 0
        for each in found
    )


def test_the_accuracy_test_agrees_with_a_paired_t_test():
    base = sample(3000)
    other = replace(base, decision=base.decision ^ (np.random.default_rng(0).random(3000) < 0.03))
    expected = stats.ttest_rel(*((each.decision == each.label) * 1 for each in (other, base)))
    found = paired.compare_accuracy(other, base, 0.05)
    assert [found["low"], found["high"]] == pytest.approx(expected.confidence_interval(), abs=2e-4)


def test_a_model_does_not_differ_from_itself_and_an_undefined_rate_gives_no_test():
    criteria = [CRITERIA["degree_of_fairness"]]
    assert [
        each["p_value"] for each in paired.compare(sample(), sample(), criteria, 0.05)
    ] == pytest.approx([1, 1])
    lone = outcomes(list("aabb"), [1, 0, 0, 0], [1, 0, 0, 1])
    assert (
        paired.conclude(paired.compare(lone, lone, criteria, 0.05), 0.05)[1]["verdict"]
        == "undefined"
    )


def test_only_a_clearly_beaten_model_loses_its_mark():
    accuracy, fairness = (
        Interval(each, each - 0.02, each + 0.02)
        for each in np.array([[0.8, 0.79, 0.7, 0.7], [0.8, 0.79, 0.8, 0.9]])
    )
    assert unbeaten(accuracy, fairness).tolist() == [True, True, False, True]


@pytest.mark.parametrize("training_deviation", [0, 0.04])
def test_variance_components_recover_what_was_planted(training_deviation):
    """A fixed randomised model has no training variance; test sampling is not counted twice."""
    from fairboot.data.splitting import hold_out

    table, rng, splits = sample(2000), np.random.default_rng(0), []
    for split in range(400):
        held = hold_out(table.label, None, 0.4, rng)
        chance = (
            0.15
            + 0.7 * table.decision[held]
            + rng.normal(0, training_deviation) * table.attribute.codes[held]
        )
        rows = outcomes(table.attribute.codes[held], table.label[held], rng.random(800) < chance)
        coins = components.redraw_coins(rows, chance.clip(0, 1), ("coins", split))
        counts = resample_counts(rows, ("test", split), 0, 200)
        splits.append(
            components.within_split(rows, counts, coins, [CRITERIA["degree_of_fairness"]])[
                "true_positive_rate_gap", "1"
            ]
        )
    found = components.decompose(np.array(splits), 0.4, 0.999)
    positives = 0.4 * table.counts[:, 2:].sum(axis=1)
    assert found["coin_flips"] == pytest.approx(np.sum(0.15 * 0.85 / positives), rel=0.05)
    assert found["training_low"] <= training_deviation**2 <= found["training_high"]
    assert found["training_high"] - found["training_low"] < found["total"] / 2
