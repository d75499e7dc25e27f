import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import fairboot
from benchmarks.error_rates import noisy_rejections, paired_rejections
from benchmarks.hard_designs import Branches
from benchmarks.simulation import Scenario
from fairboot.core.interval import Interval
from fairboot.core.metrics import CRITERIA
from fairboot.findings.frontier import unbeaten
from fairboot.stats.contrasts import paired
from fairboot.stats.resampling import components
from fairboot.stats.resampling.resample import resample
from tests.support import outcomes, people, sample

TRIALS = 400


@pytest.mark.slow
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
        paired.compare(
            replace(base, decision=coin).beside(base.decision), [CRITERIA[metric]], 0.05
        ),
        0.05,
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
    found = paired.compare_accuracy(other.beside(base.decision), 0.05)
    assert [found["low"], found["high"]] == pytest.approx(expected.confidence_interval(), abs=2e-4)


def test_a_model_does_not_differ_from_itself_and_an_undefined_rate_gives_no_test():
    criteria = [CRITERIA["degree_of_fairness"]]
    assert [
        each["p_value"]
        for each in paired.compare(sample().beside(sample().decision), criteria, 0.05)
    ] == pytest.approx([1, 1])
    lone = outcomes(list("aabb"), [1, 0, 0, 0], [1, 0, 0, 1])
    assert (
        paired.conclude(paired.compare(lone.beside(lone.decision), criteria, 0.05), 0.05)[1][
            "verdict"
        ]
        == "undefined"
    )


@pytest.mark.parametrize(
    ("accuracy", "fairness", "reach", "marks"),
    [
        ([0.8, 0.79, 0.7, 0.7], [0.9, 0.89, 0.8, 0.95], 0.02, [True, True, False, True]),
        # A fifth of a point of accuracy, which is noise, decides nothing.
        ([0.74, 0.738, 0.742], [0.97, 0.85, 0.7], 0.02, [True, True, True]),
        # With many rows, the same fairness at a lower accuracy is beaten.
        ([0.8, 0.7], [0.9, 0.9], 0.002, [True, False]),
    ],
)
def test_a_model_is_beaten_only_by_one_shown_to_be_better_and_no_worse(
    accuracy, fairness, reach, marks
):
    sides = (Interval(side, side - reach, side + reach) for side in np.array([accuracy, fairness]))
    assert unbeaten(*sides).tolist() == marks


def test_one_tiny_group_leaves_the_paired_test_its_power():
    rng = np.random.default_rng(0)
    assert noisy_rejections(Scenario((2000, 2000, 3), 0.3, 0.2), 100, rng, second_keeps=0.6) >= 0.95
    assert noisy_rejections(Scenario((2000, 2000, 3), 0.3, 0.2), TRIALS, rng) <= 0.05


def test_a_comparison_says_which_small_groups_it_left_out():
    frame = people(4000).assign(fair=lambda f: f.index % 2)
    frame.loc[frame.index[frame.label == 1][:3], "group"] = "tiny"
    found = fairboot.audit(frame, "label", "fair", "group", versus="decision")
    row = found.comparisons.iloc[1]
    assert (row.verdict, row.groups_left_out) == ("better", "tiny")
    assert re.search(r"without these small groups.*better +tiny", str(found), re.DOTALL)


def test_a_group_of_hundreds_is_never_left_out_however_large_the_others():
    rates = {"a": (5000, 0.5, 0.5), "b": (5000, 0.45, 0.5), "c": (200, 0.42, 0.36)}
    frame = pd.concat(
        pd.DataFrame(
            {"g": name, "old": np.arange(rows) < old * rows, "new": np.arange(rows) < new * rows}
        )
        for name, (rows, old, new) in rates.items()
    )
    (row,) = fairboot.audit(frame, decision="new", group="g", versus="old").comparisons.itertuples()
    assert row.verdict != "better" and (row.value, row.groups_left_out) == (pytest.approx(0.72), "")


def test_harm_to_a_small_group_is_not_hidden_by_leaving_it_out():
    frame = people(8000).assign(old=lambda f: f.label | f.index % 2)
    frame.loc[frame.index[frame.label == 1][:25], "group"] = "small"
    frame["new"] = frame.old * (frame.group != "small")
    row = fairboot.audit(frame, "label", "new", "group", versus="old").comparisons.iloc[1]
    assert (row.verdict, row.groups_left_out) == ("worse", "")


def test_the_paired_test_holds_its_level_and_has_power_with_ten_branches():
    rng = np.random.default_rng(0)
    assert noisy_rejections(Branches(), 200, rng) <= 0.05
    assert noisy_rejections(Branches(), 50, rng, second_keeps=0.7) >= 0.9


@pytest.mark.parametrize(("joint", "family"), [(False, 2), (True, 6)])
def test_comparisons_are_adjusted_by_holm_within_an_attribute_or_jointly(joint, family):
    frame = people(600).assign(
        other=lambda f: f.decision ^ (f.index % 9 == 0), half=lambda f: f.index % 2
    )
    found = fairboot.audit(
        frame,
        "label",
        "decision",
        ["group", "town", "half"],
        versus="other",
        joint=joint,
        metric="tpr",
    ).comparisons
    for _, own in found.groupby(np.arange(6) // family):
        assert own.p_adjusted.tolist() == pytest.approx(
            multipletests(own.p_value, method="holm")[1]
        )
    assert (found.p_adjusted > found.p_value).any()
    assert ((found.verdict != "inconclusive") == (found.p_adjusted < 0.05)).all()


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
        counts = resample(rows.summary, ("test", split), 0, 200)
        splits.append(
            components.within_split(rows.summary, counts, coins, [CRITERIA["degree_of_fairness"]])[
                "true_positive_rate_gap", "1"
            ]
        )
    found = components.decompose(np.array(splits), 0.4, 0.999)
    positives = 0.4 * table.summary.totals[:, 2:].sum(axis=1)
    assert found["coin_flips"] == pytest.approx(np.sum(0.15 * 0.85 / positives), rel=0.05)
    assert found["training_low"] <= training_deviation**2 <= found["training_high"]
    assert found["training_high"] - found["training_low"] < found["total"] / 2
