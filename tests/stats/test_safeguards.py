"""The error rates that the methods' small allowances protect, each where its allowance matters.

Every population here is known, so the truth is too. Beside each error rate stands a width or a
power, so that no test can be passed by caution alone.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairboot
from fairboot.core.sample import Sample
from fairboot.core.summary import Attribute
from fairboot.stats.estimators.means import Means
from fairboot.stats.estimators.stratified import Stratified

Z = stats.norm.ppf(0.975)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def attribute_of(codes):
    return Attribute("key", tuple(str(code) for code in range(codes.max() + 1)), codes)


def independent_rows(group, stratum=None):
    ones = np.ones(len(group))
    strata = None if stratum is None else attribute_of(stratum)
    return Sample(attribute_of(group), count=ones, total=ones, square=ones, stratum=strata)


def findings_call_a_gap_real(selected, people):
    """Each group has so many `people`. The first is the reference."""
    names = [f"g{group}" for group in range(len(selected))]
    counts = {
        "group": names + names,
        "selected": np.repeat([1, 0], len(names)),
        "people": np.concatenate([selected, people - selected]),
    }
    audit = fairboot.audit(
        counts,
        decision="selected",
        group="group",
        count="people",
        reference={"group": "g0"},
        favorable=True,
    )
    return "is real" in " ".join(audit.findings)


@pytest.mark.slow
def test_findings_keep_one_error_rate_over_the_gaps_to_the_reference_and_all_other_pairs(rng):
    """Telling 5% from 7% would take thousands of audits of random tables, so they are stratified.

    Many fair tables are sorted by their largest z against the reference, and then by their largest
    between two other groups. Evenly spaced ones are audited, more closely where either z is high.
    That is precise, because neighbours in this order mostly get the same answer.
    """
    groups = 12
    people = 5000
    error_of_gap = np.sqrt(2 * people * 0.5 * 0.5)  # in people
    tables = rng.binomial(people, 0.5, (100_000, groups))
    to_reference = np.abs(tables[:, 1:] - tables[:, :1]).max(axis=1) / error_of_gap
    between_others = np.ptp(tables[:, 1:], axis=1) / error_of_gap
    order = np.lexsort([between_others, np.floor(to_reference / 0.05)])
    is_striking = ((to_reference > 2.6) | (between_others > 3.1))[order]

    false_findings = 0
    for stratum, audits in ((order[is_striking], 80), (order[~is_striking], 10)):
        places = (np.arange(audits) + rng.random()) / audits * len(stratum)
        audited = tables[stratum[places.astype(int)]]
        share = np.mean([findings_call_a_gap_real(table, people) for table in audited])
        false_findings += share * len(stratum) / len(tables)
    assert 0.035 < false_findings < 0.055

    # Two groups are 5 standard errors apart, and each only half as far from the reference.
    rates = np.full(groups, 0.5)
    rates[1:3] = 0.475, 0.525
    unfair_tables = rng.binomial(people, rates, (20, groups))
    power = np.mean([findings_call_a_gap_real(table, people) for table in unfair_tables])
    assert power >= 0.7


def test_limits_of_a_skewed_mean_cover_on_the_side_away_from_the_tail_too(rng):
    """Exponential values with a mean of 1, whose mean has a gamma distribution."""
    rows = 35
    sample = independent_rows(np.repeat(np.arange(10), rows))
    lows = []
    highs = []
    for _ in range(1500):
        means = Means.of(sample, rng.exponential(size=10 * rows))
        limits = means.estimates().limits(0.05)
        is_judged = [doubt is None for doubt in means.doubts()]
        lows.extend(limits.low[is_judged])
        highs.extend(limits.high[is_judged])
    lows = np.array(lows)
    highs = np.array(highs)

    assert len(lows) > 10_000
    assert np.mean(lows > 1) < 0.03  # its half of the error rate is 0.025
    assert np.mean((lows <= 1) & (highs >= 1)) >= 0.95

    # The exact interval knows that the values are exponential, which ours must do without.
    smallest, largest = stats.gamma.interval(0.95, rows, scale=1 / rows)
    exact_width = 1 / smallest - 1 / largest
    assert np.mean(highs - lows) < 1.4 * exact_width


def test_adjusted_gap_covers_when_few_matched_pairs_disagree():
    """Every sample of 100 pairs is enumerated, by how many disagree in each direction."""
    pairs = 100
    side = np.tile([0, 1], pairs)
    sample = independent_rows(side, stratum=np.repeat(np.arange(pairs), 2))
    outcomes = np.array([(up, down, pairs - up - down) for up in range(26) for down in range(11)])
    limits = []
    for up, down, agreeing in outcomes:
        counts = [up, down, agreeing // 2, agreeing - agreeing // 2]
        decisions = np.repeat([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0]], counts, axis=0)
        gap = Stratified.of(sample, side, decisions.ravel()).rate_gap(0.05)
        limits.append((gap.low, gap.high))
    lows, highs = np.array(limits).T

    coverages = []
    widths = []
    for up in np.arange(0.02, 0.085, 0.005):
        for down in (0.001, 0.005, 0.01):
            chances = stats.multinomial.pmf(outcomes, pairs, [up, down, 1 - up - down])
            truth = up - down
            coverages.append(chances @ ((lows <= truth) & (truth <= highs)))
            widths.append(chances @ (highs - lows))
    assert np.mean(coverages) >= 0.95
    assert min(coverages) >= 0.93  # counts are coarse, so coverage dips at some rates

    unpaired_width = 2 * Z * np.sqrt(2 * 0.5 * 0.5 / pairs)
    assert np.max(widths) < 0.5 * unpaired_width


@pytest.mark.slow
@pytest.mark.parametrize("clustered_half", ["lower", "upper"])
def test_band_along_the_cut_offs_covers_when_clusters_matter_in_one_tail_only(rng, clustered_half):
    """Chance alone puts a person above or below the middle, so clusters matter least there.

    In one half of the scale, a branch gives all its people the same score. The scores are uniform
    from 0 to 9 in both groups, so that every true gap is 0.
    """
    branches = 60  # in each group
    people = 30  # in each branch
    branch = np.repeat(np.arange(2 * branches), people)
    is_covered = []
    widths = []
    for _ in range(80):
        of_branch = rng.integers(0, 5, 2 * branches)[branch]
        of_person = rng.integers(5, 10, len(branch))
        score = np.where(rng.random(len(branch)) < 0.5, of_branch, of_person)
        if clustered_half == "upper":
            score = 9 - score
        rows = {"group": np.where(branch < branches, "a", "b"), "branch": branch, "score": score}
        audit = fairboot.audit(rows, score="score", group="group", cluster="branch")
        band = audit.table("thresholds")
        is_covered.append(((band.low <= 0) & (band.high >= 0)).all())
        widths.append((band.high - band.low).max())
    assert np.mean(is_covered) >= 0.875  # 95%, less three standard errors

    # The gap varies most where 3 of a branch's 5 possible scores lie beyond the cut-off.
    variance_of_branch = 0.5**2 * 0.6 * 0.4 + 0.6 * 0.5**2 / people
    error_of_gap = np.sqrt(2 * variance_of_branch / branches)
    bonferroni_width = 2 * stats.norm.isf(0.025 / 9) * error_of_gap
    assert np.mean(widths) < 1.5 * bonferroni_width


@pytest.mark.slow
def test_adjusted_ratio_covers_for_a_small_group_of_skewed_values(rng):
    """Log-normal values, which in both strata are 1.2 times as high as the reference's.

    One audit judges many small groups, at a confidence that leaves each of them 95%.
    """
    groups = 13
    rows = 70
    reference_rows = 2000
    group = np.repeat(np.arange(groups + 1), [reference_rows] + [rows] * groups)
    stratum = np.arange(len(group)) % 2
    scale = np.where(group == 0, 1, 1.2) * np.where(stratum == 0, 100, 130)
    keys = {"group": [f"g{code}" for code in group], "stratum": np.where(stratum == 0, "x", "y")}
    tables = []
    for _ in range(100):
        values = keys | {"value": scale * rng.lognormal(size=len(group))}
        audit = fairboot.audit(
            values,
            value="value",
            group="group",
            control="stratum",
            confidence=0.95**groups,
            joint=False,
        )
        tables.append(audit.adjusted)
    ratios = pd.concat(tables)
    judged = ratios[ratios.declined.isna()]

    assert len(judged) > 0.8 * len(ratios)
    coverage = np.mean((judged.ratio_low <= 1.2) & (judged.ratio_high >= 1.2))
    assert coverage >= 0.944  # 95%, less one standard error

    # The normal interval, if the variance were known: each value's is e − 1 times its mean squared.
    known_width = 2 * Z * 1.2 * np.sqrt((np.e - 1) * (1 / rows + 1 / reference_rows))
    assert np.mean(judged.ratio_high - judged.ratio_low) < 1.4 * known_width
