"""Each piece against a closed form or SciPy, where a simulation is too coarse to see a slip."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import fairboot
from benchmarks.simulation import Scenario, pairs_of
from fairboot.core.metrics import CRITERIA
from fairboot.core.standard import Standard
from fairboot.spec.standard import StandardSpec
from fairboot.stats.contrasts import paired
from fairboot.stats.contrasts.decisions import Decisions
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.intervals import WeightedCount
from fairboot.stats.estimators.weights import cell_weights
from fairboot.stats.resampling.components import decompose
from tests.support import outcomes, people


def test_weighted_limits_are_those_of_a_ratio_of_gammas():
    hits, misses = (
        WeightedCount(*np.array([35.0, 35, 1])),
        WeightedCount(*np.array([60.0, 1200, 20])),
    )
    _, low, high = intervals.weighted_proportion(hits, misses, 0.05)
    exact = stats.binomtest(35, 38).proportion_ci()  # of the rows, before their weights
    assert [low, high] == pytest.approx([p / (p + 20 * (1 - p)) for p in exact])


def test_a_ratios_limits_are_where_the_gap_to_a_multiple_reaches_0():
    top, bottom = (intervals.proportion(np.array(rate), np.array(20), 0.05) for rate in (0.3, 0.6))

    def end(times, side):
        return intervals.difference(top, intervals.Interval(*(times * x for x in bottom)))[side]

    expected = [optimize.brentq(end, 1e-3, 99, args=(side,)) for side in (1, 2)]
    assert intervals.ratio(top, bottom)[1:] == pytest.approx(expected)
    nobody = intervals.proportion(np.array(0.0), np.array(20), 0.05)
    assert nobody.low == intervals.ratio(nobody, bottom).low == 0


def test_weights_that_ignore_the_outcome_are_pooled_and_others_are_not():
    rng, cell = np.random.default_rng(0), np.repeat(np.arange(4), [300, 3, 300, 300])
    weight = rng.choice([1.0, 8.0], len(cell), p=[0.8, 0.2])
    weight[cell == 1] = 1
    for factor, like in ((1, cell >= 0), (2.5, cell < 2)):
        scaled = weight * np.where(cell < 2, 1, factor)
        found = cell_weights(outcomes(cell * 0, cell // 2, cell % 2, weight=scaled).summary)
        assert found[0, 1] == pytest.approx(np.average(scaled[like], weights=scaled[like]))


@pytest.mark.parametrize("metric", ["demographic_parity_difference", "disparate_impact"])
def test_a_paired_interval_of_two_clear_gaps_is_the_bootstraps(metric):
    rng, group = np.random.default_rng(0), np.arange(20_000) % 2
    first, second = (rng.random(20_000) < np.where(group, 0.7, rate) for rate in (0.3, 0.45))
    summary = outcomes(group, group, first).beside(second)
    totals = rng.multinomial(20_000, summary.totals.ravel() / 20_000, 20_000).reshape(
        -1, 2, 2, 2, 2
    )
    drawn = np.subtract(
        *(CRITERIA[metric](totals.sum(axis=other).reshape(-1, 2, 4)) for other in (4, 3))
    )
    found = paired.compare_fairness(summary, CRITERIA[metric], 0.05)
    assert [found["low"], found["high"]] == pytest.approx(
        np.quantile(drawn, [0.025, 0.975]), abs=0.03 * drawn.std() * 4
    )
    assert found["p_value"] == pytest.approx(0, abs=1e-9)


def test_with_a_small_group_the_two_paired_tests_share_the_error_rate():
    frame = people(1500).assign(fair=lambda f: f.index % 2)
    frame.loc[frame.index[frame.label == 1][:3], "group"] = "tiny"
    with_tiny, without = (
        fairboot.audit(
            rows, "label", "fair", "group", versus="decision", confidence=level
        ).comparisons.iloc[1]
        for rows, level in ((frame, 0.95), (frame.query("group != 'tiny'"), 0.975))
    )
    assert [with_tiny.low, with_tiny.high, with_tiny.p_value] == pytest.approx(
        [without.low, without.high, 2 * without.p_value]
    )


def test_a_rates_joint_limits_and_effective_size_on_a_small_table():
    frame = pd.DataFrame({"g": list("aabbcc"), "d": [1, 0] * 3, "n": [3, 7, 0, 9, 5, 5]})
    groups = fairboot.audit(frame, decision="d", group="g", count="n").groups
    assert [groups.joint_low[0], groups.joint_high[0]] == pytest.approx(
        stats.binomtest(3, 10).proportion_ci(1 - 0.05 / 3)
    )
    variances = np.array([0.21 / 10, 0.05 * 0.95 / 9, 0.25 / 10])  # 0 of 9 counts as 0.5 of 10
    assert groups.variance_share.tolist() == pytest.approx(variances / variances.sum())


def test_shared_clusters_give_a_ratio_the_jackknifes_interval():
    rows = Scenario((6000, 6000), 0.15, 0.4, "shared clusters").draw(np.random.default_rng(0))
    sums = (
        pd.DataFrame({"c": rows.cluster, "g": rows.attribute.codes, "d": rows.decision})
        .groupby(["c", "g"])
        .d.agg(["sum", "size"])
        .unstack(fill_value=0)
    )
    rates = (sums["sum"].sum() - sums["sum"]) / (sums["size"].sum() - sums["size"])
    error = np.sqrt(len(rates) * len(rates) * np.var(np.log(rates[1] / rates[0])) / len(rates))
    _, low, high = pairs_of(rows, "selection_rate").to_reference[1].at(1)
    assert np.log(high / low) == pytest.approx(2 * 1.96 * error, rel=0.02)


def test_the_variance_between_splits_is_divided_as_the_methods_page_says():
    estimates = np.array([0.1, 0.3, 0.2, 0.6])
    found = decompose(np.column_stack([estimates, np.full(4, 0.02), np.full(4, 0.005)]), 0.4, 0.95)
    between, known = estimates.var(ddof=1), 0.6 * 0.015 + 0.005
    assert (found["total"], found["training_split"]) == pytest.approx((between, between - known))
    assert found["training_high"] == pytest.approx(between * 3 / stats.chi2.ppf(0.025, 3) - known)


@pytest.mark.parametrize(
    ("decided", "positive", "degenerate"),
    [(0, 500, True), (9, 500, True), (991, 500, True), (12, 500, False), (5, 10, False)],
)
def test_a_model_is_degenerate_only_if_its_rarer_decision_is_far_rarer_than_the_label(
    decided, positive, degenerate
):
    rows = outcomes(np.arange(1000) % 2, np.arange(1000) < positive, np.arange(1000) < decided)
    assert Decisions(rows.summary, Standard()).degenerate == degenerate


def test_the_counts_mark_the_protected_group_and_the_reference():
    rows = outcomes([0, 1, 2], [1, 1, 1], [1, 0, 1])
    counts = Decisions(
        replace(rows, attribute=replace(rows.attribute, protected=2)).summary, Standard()
    ).counts()
    assert [(row["reference"], row["protected"]) for row in counts] == [(1, 0), (0, 0), (0, 1)]


def test_the_standards_defaults_are_the_schemas():
    assert Standard() == Standard(**StandardSpec().standard())
