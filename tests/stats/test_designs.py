"""Weights and clusters that one effective size cannot describe: coverage, and width beside it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.power import TTestPower

import fairboot
from benchmarks.error_rates import verdict_rate
from benchmarks.hard_designs import Branches, Downsampled, HeavyUsers
from benchmarks.simulation import COVERAGES, Scenario, coverage, pairs_of
from fairboot.core.metrics import SELECTION
from fairboot.stats.estimators.clusters import allow_for_few
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.estimators.weights import cell_weights
from tests.support import outcomes

TRIALS = 300
LEAST = 0.95 - 3 * np.sqrt(0.05 * 0.95 / TRIALS)


def true_width(scenario, rng):
    """Of the range that holds 95% of the estimates of the gap."""
    gaps = [
        np.diff(pairs_of(scenario.draw(rng), scenario.metric).estimated.estimates.values[:2])
        for _ in range(TRIALS)
    ]
    return np.ptp(np.quantile(gaps, [0.025, 0.975]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "widest"),
    [
        (Downsampled(rate=0.002), 1.3),
        (Downsampled(rate=0.1), 1.3),
        (Downsampled(rate=0.1, metric="true_positive_rate", by="decision"), 1.3),
        (Branches(), 1.5),
        (Branches(interaction=0.5), 1.3),
        (Branches(rate=0.001, gap=0.02, correlation=0.1, interaction=0.3), 1.8),
        (HeavyUsers(), 1.5),
        (HeavyUsers(rate=0.2, heavy_rate=0.9, correlation=0.01), 1.5),
        (HeavyUsers((500, 500), 0.1, 0.1), 1.5),
    ],
    ids=str,
)
def test_hard_designs_are_covered_without_needless_width(scenario, widest):
    found = coverage(scenario, TRIALS, rng := np.random.default_rng(0))
    assert min(found[name] for name in COVERAGES) >= LEAST
    assert found["gap_width"] <= widest * true_width(scenario, rng)


def test_ten_branches_settle_a_gap_of_20_points():
    assert verdict_rate(Branches(), "exceeds", 100, np.random.default_rng(0)) >= 0.9


def test_downsampled_negatives_do_not_fail_a_fair_model():
    assert (
        verdict_rate(Downsampled(rate=0.002), "exceeds", TRIALS, np.random.default_rng(0)) <= 0.05
    )


@pytest.mark.parametrize(
    "scenario",
    [
        Branches(200, 100, correlation=0.3, interaction=0.3),
        Scenario((4000,) * 2, 0.4, 0.1, "shared clusters"),
    ],
    ids=["luck falls on both groups alike", "one group's luck is the other's loss"],
)
def test_many_shared_clusters_give_the_cluster_robust_interval(scenario):
    rows = scenario.draw(np.random.default_rng(0))
    fitted = sm.OLS(rows.decision * 1.0, sm.add_constant(rows.attribute.codes)).fit(
        cov_type="cluster", cov_kwds={"groups": rows.cluster}
    )
    _, low, high = pairs_of(rows, "selection_rate").to_reference[0].at(1)
    assert high - low == pytest.approx(np.ptp(fitted.conf_int()[1]), rel=0.03)


def test_ten_branches_give_a_rate_the_jackknifes_t_interval():
    rows = Branches(rate=0.5, gap=0, correlation=0.02).draw(np.random.default_rng(0))
    own = rows.attribute.codes == 0
    left_out = [rows.decision[own & (rows.cluster != branch)].mean() for branch in range(10)]
    margin = stats.t.isf(0.025, 9) * np.sqrt(9 * np.var(left_out))
    _, low, high = pairs_of(rows, "selection_rate").estimated.estimates.limits(0.05).at(0)
    assert (high - low) / 2 == pytest.approx(margin, rel=0.03)


def test_few_clusters_raise_a_design_effect_towards_its_ceiling_and_never_past_it():
    raised = allow_for_few(np.full(4, 2.0), np.full(4, 5.0), np.array([0, 2, 20, 1e6]), 0.05)
    assert raised[[0, 3]] == pytest.approx([5, 2], rel=1e-4) and (np.diff(raised) < -0.1).all()


def test_one_cluster_is_one_observation():
    rows = outcomes(
        [0] * 400 + [1] * 400, np.ones(800), np.arange(800) % 2, cluster=np.arange(800) // 400
    )
    assert SampledRate(Design(rows.summary), SELECTION).effective_size(0.05) == pytest.approx(
        [1, 1]
    )


@pytest.mark.parametrize(
    ("weights", "rows", "expected"),
    [
        ([20, 20, 1, 1], [250, 0, 15, 35], [20, 20, 1, 1]),  # by label
        ([20, 1, 20, 1], [250, 10, 0, 35], [20, 1, 20, 1]),  # by decision
        ([20, 20, 1, 1], [250, 5, 0, 35], [20, 20, 1, 1]),
        ([20, 1, 1, 1], [250, 0, 0, 35], [20, 20, 20, 1]),  # by either
        ([20, 5, 2, 1], [250, 9, 9, 35], [20, 5, 2, 1]),  # by both
    ],
)
def test_a_cell_with_no_rows_gets_the_weight_of_those_sampled_like_it(weights, rows, expected):
    cell = np.repeat(np.arange(4), rows)
    found = outcomes(cell * 0, cell // 2, cell % 2, weight=np.array(weights, float)[cell])
    assert cell_weights(found.summary)[0] == pytest.approx(expected)


def frame_of(rows):
    return pd.DataFrame({"g": rows.attribute.codes, "d": rows.decision, "c": rows.cluster})


def test_advice_asks_for_the_clusters_that_a_paired_t_test_would_need():
    scenario, rng, excess = Branches(6, gap=0.17, interaction=1.0), np.random.default_rng(0), []
    for _ in range(20):
        frame = frame_of(scenario.draw(rng))
        found = fairboot.audit(frame, decision="d", group="g", cluster="c", ratio_tolerance=0)
        if (gap := found.gaps.iloc[0]).verdict == "inconclusive" and gap.estimate > 0.12:
            by_branch = frame.groupby(["c", "g"]).d.mean().unstack().diff(axis=1)[1]
            effect = (gap.estimate - 0.1) / by_branch.std()
            needed = TTestPower().solve_power(effect, alpha=0.05, power=0.8)
            excess.append((6 + gap.more_clusters) / needed)
            said = " ".join(str(found).split())
    assert "more clusters with" in said
    assert 0.9 <= np.median(excess) <= 1.3
