from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks import error_rates
from benchmarks.simulation import COVERAGES, DESIGNS, Scenario, coverage, pairs_of
from fairboot.core.contrast import Against
from fairboot.core.interval import Interval
from fairboot.core.metrics import CRITERIA
from fairboot.core.standard import Standard
from fairboot.findings.focus import harms
from fairboot.stats.contrasts.decisions import Decisions
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.critical import holm, pair_alpha
from fairboot.stats.resampling.ratio_interval import ratio_interval
from fairboot.stats.resampling.resample import resample
from fairboot.stats.resampling.variances import Resampled, describe_resamples
from tests.support import outcomes, sample

TRIALS = 400
SLACK = 3 * np.sqrt(0.05 * 0.95 / TRIALS)  # three standard errors of a share near 5% or 95%


@given(st.integers(1, 500), st.floats(0, 1))
def test_a_rate_has_the_exact_binomial_interval(size, share):
    hits = round(size * share)
    _, *found = intervals.proportion(np.array(hits / size), np.array(size), 0.05)
    assert found == pytest.approx(stats.binomtest(hits, size).proportion_ci(), abs=1e-8)


@pytest.mark.parametrize("groups", [3, 12, 200])
def test_the_critical_value_is_tukeys(groups):
    expected = stats.studentized_range.ppf(0.95, groups, np.inf) / np.sqrt(2)
    assert stats.norm.isf(pair_alpha(0.05, groups) / 2) == pytest.approx(expected, rel=1e-5)


def test_holm_on_a_worked_example():
    assert holm(np.array([0.01, np.nan, 0.04, 0.03])) == pytest.approx(
        [0.03, np.nan, 0.06, 0.06], nan_ok=True
    )


def test_a_large_samples_ratio_interval_is_the_log_interval():
    top, bottom = (intervals.proportion(np.array(rate), np.array(1e5), 0.05) for rate in (0.3, 0.5))
    expected = stats.contingency.relative_risk(
        30_000, 100_000, 50_000, 100_000
    ).confidence_interval()
    assert intervals.ratio(top, bottom)[1:] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("sizes", [(8, 8), (8, 60), (30, 30)])
def test_exact_coverage_of_a_gap_over_every_possible_sample(sizes):
    hits = [np.arange(size + 1) for size in sizes]
    _, low, high = intervals.gap(
        hits[0][:, None] / sizes[0], sizes[0], hits[1] / sizes[1], sizes[1], 0.05
    )
    for first in np.linspace(0.02, 0.98, 25):
        for second in np.linspace(max(0.02, first - 0.3), min(0.98, first + 0.3), 25):
            chance = np.outer(
                stats.binom.pmf(hits[0], sizes[0], first),
                stats.binom.pmf(hits[1], sizes[1], second),
            )
            assert chance[(low <= first - second) & (first - second <= high)].sum() >= 0.93


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario((200, 200), 0.5, 0),
        Scenario((30,) * 6, 0.2, 0.1),
        Scenario((500, 8), 0.02, 0),
        Scenario((16, 16), 0.98, 0.3, metric="f1"),
        *(Scenario((200, 200), 0.2, 0.1, design) for design in DESIGNS[1:]),
    ],
    ids=str,
)
def test_intervals_cover_the_truth(scenario):
    found = coverage(scenario, TRIALS, rng := np.random.default_rng(0))
    assert min(found[name] for name in COVERAGES) >= 0.95 - SLACK
    if min(scenario.sizes) >= 200:
        gaps = [
            np.diff(pairs_of(scenario.draw(rng), scenario.metric).estimated.estimates.values)
            for _ in range(TRIALS)
        ]
        assert found["gap_width"] <= 1.25 * 2 * 1.96 * np.std(gaps)


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "gap"), [((400, 400), 0), ((400, 400), 0.3), ((60,) * 6, 0.1)])
def test_equalized_odds_and_the_joint_limits_cover_the_truth(sizes, gap):
    # Both labels are decided rightly at a group's rate, so both rates' spreads are the gap.
    scenario, rng = Scenario(sizes, 0.3, gap, metric="accuracy"), np.random.default_rng(0)
    odds = together = width = 0
    for _ in range(TRIALS):
        found = Decisions(scenario.draw(rng).summary, Standard())
        spread = found.spread_of(CRITERIA["equalized_odds_difference"]).difference
        width += (spread.high - spread.low) / TRIALS
        odds += spread.low <= gap <= spread.high
        groups = [each for each in found.levels() if each["metric"] == "accuracy"]
        together += all(
            each["joint_low"] <= rate <= each["joint_high"]
            for each, rate in zip(groups, scenario.rates, strict=True)
        )
    assert min(odds, together) / TRIALS >= 0.95 - SLACK
    # Each label is half of a group's rows, and no rate varies more than one of a half does.
    critical = stats.norm.isf(pair_alpha(0.025, len(sizes)) / 2)
    assert width <= 2 * critical * np.sqrt(2 * 0.25 / (sizes[0] / 2))


def test_the_percentile_interval_fails_at_no_gap_and_is_hardly_narrower_at_a_clear_one():
    rng = np.random.default_rng(0)
    assert coverage(Scenario((200,) * 6, 0.5, 0), 100, rng, percentile=True)["percentile"] == 0
    clear = coverage(Scenario((200, 200), 0.2, 0.3), 200, rng, percentile=True)
    assert clear["width"] <= 1.1 * clear["percentile_width"]


@pytest.mark.parametrize("groups", [2, 12])
@pytest.mark.parametrize(("word", "gap"), [("exceeds", 0.099), ("within", 0.101)])
def test_a_wrong_verdict_is_rare_at_the_tolerance(groups, word, gap):
    scenario = Scenario((1000,) * groups, 0.45, gap)
    assert error_rates.verdict_rate(scenario, word, TRIALS, np.random.default_rng(0)) <= 0.05


@given(
    st.lists(
        st.tuples(
            st.integers(0, 3), st.booleans(), st.booleans(), st.floats(0.1, 9), st.integers(0, 9)
        ),
        min_size=2,
        max_size=30,
    ),
    st.booleans(),
)
def test_every_interval_holds_its_estimate_on_any_small_sample(rows, complex_design):
    group, label, decision, weight, cluster = map(np.array, zip(*rows, strict=True))
    group[:2] = 0, 1
    design = {"weight": weight, "cluster": cluster} if complex_design else {}
    decisions = Decisions(outcomes(group, label, decision, **design).summary, Standard())
    intervals = [Interval(x["estimate"], x["low"], x["high"]) for x in decisions.levels()]
    for contrast in decisions.analysis([]).contrasts:
        intervals += [contrast.difference, contrast.ratio]
    for estimate, low, high in intervals:
        assert np.isnan(estimate) or low - 1e-9 <= estimate <= high + 1e-9


def limits(rows, **standard):
    gaps = Decisions(rows.summary, Standard(**standard)).gaps()
    return np.array([[gap.difference.low, gap.difference.high] for gap in gaps])


def test_equal_weights_and_clusters_of_one_change_nothing():
    rows = sample()
    assert limits(replace(rows, weight=np.full(600, 7.0), cluster=np.arange(600))) == pytest.approx(
        limits(rows)
    )


def test_copies_of_a_row_in_one_cluster_add_no_evidence():
    rows, copied = sample(), np.repeat(np.arange(600), 5)
    copies = outcomes(
        rows.attribute.codes[copied], rows.label[copied], rows.decision[copied], cluster=copied
    )
    assert limits(copies) == pytest.approx(limits(rows))


def test_a_joint_level_widens_every_interval():
    assert (np.diff(limits(sample(), judged=harms(True, False))) > np.diff(limits(sample()))).all()


def test_each_groups_share_of_the_variance_follows_its_count():
    rows = [
        each
        for each in Decisions(sample().summary, Standard()).levels()
        if each["metric"] == "true_positive_rate"
    ]
    variances = np.array([each["estimate"] * (1 - each["estimate"]) / each["n"] for each in rows])
    assert [each["variance_share"] for each in rows] == pytest.approx(variances / variances.sum())


def test_the_variance_ratios_interval_covers_the_truth_at_no_gap_and_at_a_clear_one():
    rng = np.random.default_rng(0)
    for gap in (0, 0.3):
        assert error_rates.ratio_coverage(Scenario((300, 100), 0.3, gap), 100, rng) >= 0.9


def test_the_variance_ratios_interval_is_narrow_with_many_rows():
    rows = Scenario((6000, 2000), 0.3, 0.3).draw(np.random.default_rng(0))
    low, high = ratio_interval(Decisions(rows.summary, Standard()), CRITERIA["degree_of_fairness"])
    truth = (0.3 * 0.7 / 6000 + 0.6 * 0.4 / 2000) / (0.375 * 0.625 / 8000)
    assert 0.93 * truth < low < truth < high < 1.07 * truth


def test_an_individual_metric_gets_the_normal_interval_of_its_resamples():
    rows = sample(3000)
    drawn = Resampled(resample(rows.summary, ("test",), 0, 4000), [])
    tables = describe_resamples(Decisions(rows.summary, Standard()), drawn, ["generalized_entropy"])
    (found,), moments = tables["fairness"], tables["summary"][-1]
    margin = 1.96 * np.sqrt(moments["variance"])
    reaches = [found["estimate"] - found["low"], found["high"] - found["estimate"]]
    assert moments["metric"] == found["metric"] and reaches == pytest.approx([margin] * 2, rel=0.12)


@pytest.mark.parametrize("groups", [2, 6, 12])
def test_gaps_to_the_reference_pay_for_their_own_number_and_the_spread_for_all_pairs(groups):
    rows = Scenario((100_000,) * groups, 0.3, 0.2).draw(np.random.default_rng(0))
    decisions, error = Decisions(rows.summary, Standard()), np.sqrt((0.21 + 0.25) / 100_000)
    gap = next(x for x in decisions.gaps() if x.metric == "true_positive_rate")
    harm = next(
        x
        for x in decisions.analysis([]).contrasts
        if x.against == Against.SUREST and x.metric == gap.metric
    )
    sidak = stats.norm.isf((1 - 0.95 ** (1 / (groups - 1))) / 2)
    tukey = stats.studentized_range.ppf(0.95, groups, np.inf) / np.sqrt(2)
    widths = [(x.difference.high - x.difference.low) / 2 / error for x in (gap, harm)]
    assert widths == pytest.approx([sidak, tukey], rel=0.005)
    assert (gap.family.size, harm.family.size) == (groups - 1, groups * (groups - 1) // 2)
