"""Certified cut-offs and models, in populations whose truth is known."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairboot
from benchmarks import certify_calibration as known
from fairboot.core.verdicts import Limits
from fairboot.stats.certifying.by_group import widest_bands
from fairboot.stats.certifying.scores import Ranked
from fairboot.stats.estimators.critical import pair_alpha, smallest_pair_alpha


def drawn(population="small", rows=7_200, seed=0):
    attribute, label, score = known.POPULATIONS[population].draw(np.random.default_rng(seed), rows)
    return pd.DataFrame({"g": np.array(attribute.groups)[attribute.codes], "y": label, "s": score})


def certified(table, **options):
    usual = {"score": "s", "metric": "tpr", "tolerance": 0.05, "favorable": True}
    return fairboot.certify(table, label="y", group="g", **usual | options)


def trials(cell, count, **settings):
    rng = np.random.default_rng(0)
    return pd.DataFrame(cell(rng, **settings) for _ in range(count)).astype(float).mean()


def test_cut_offs_by_group_are_seldom_beyond_and_cost_little():
    outcome = trials(known.cut_offs, 100, population="small", rows=7_200)
    assert outcome.certified > 0.95 and outcome.beyond <= 0.08 and outcome.lost < 0.005


def test_a_search_of_rules_that_are_all_just_beyond_seldom_finds_one():
    assert trials(known.at_the_edge, 150, rows=5_000).beyond <= 0.08
    assert trials(known.candidates, 100, rows=6_000, models=20).beyond <= 0.1
    assert trials(known.candidates, 20, rows=15_000, models=20, fair=3).certified == 1


@pytest.mark.parametrize("sizes", [(2_000, 900), (5_000, 5_000, 5_000, 700), (1_500,) * 5])
def test_a_band_spends_its_risk_by_the_beta_distribution(sizes):
    sizes = np.array(sizes)
    bands = widest_bands(sizes, Limits(0.07), smallest_pair_alpha(0.05, sizes))
    at = np.abs(bands.middle - 0.6).argmin()
    places = np.random.default_rng(0).random((20_000, len(sizes)))
    least, most = (
        stats.beta.ppf(places, end[at] * sizes + 0.5, (1 - end[at]) * sizes + 0.5) for end in bands
    )
    gaps = (most[:, :, None] - least[:, None, :])[:, ~np.eye(len(sizes), dtype=bool)]
    assert 0.025 < np.mean(gaps.max(axis=1) > 0.07) < 0.052


def test_equal_groups_get_tukeys_error_rate():
    assert smallest_pair_alpha(0.05, np.full(6, 100)) == pytest.approx(
        pair_alpha(0.05, 6), rel=0.01
    )


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([4, 5], 5), ([0.541, 0.5623], 0.56), ([-0.31, 0.2], 0), ([612, 650], 650)],
)
def test_a_cut_off_is_the_roundest_that_selects_the_same(scores, expected):
    assert Ranked(np.array(scores), np.arange(2), np.ones(2)).rounded(scores[1]) == expected


def test_the_rule_decides_as_its_table_says_and_survives_a_pickle():
    table = drawn()
    result = pickle.loads(pickle.dumps(certified(table, by_group=True)))
    decision = result.predict(table.s, table.g)
    assert np.array_equal(decision, table.s >= table.g.map(result.thresholds))
    assert np.array_equal(decision, result.predict(table.s, table[["g"]]))
    rates = table.assign(d=decision)[table.y].groupby("g").d.mean()
    assert result.table("rule").query("certified").rate.tolist() == pytest.approx(rates.tolist())
    assert result.table("certificate").accuracy[0] == pytest.approx(np.mean(decision == table.y))
    assert result.needs_group and "needs a person's group" in result.findings[0]
    with pytest.raises(fairboot.InputError, match=r"Row 2 .*'z'"):
        result.predict([0, 0], ["a", "z"])


def test_counts_and_the_order_of_rows_change_nothing():
    table = drawn().round({"s": 2})
    counts = table.value_counts().reset_index(name="n")
    ours = certified(counts, count="n", by_group=True).thresholds
    assert ours == certified(table, by_group=True).thresholds != {}


def test_one_cut_off_is_the_default_and_costs_nothing_where_it_is_fair():
    table = drawn("equal")
    result = certified(table, metric="equalized_odds", tolerance=0.1)
    assert len(set(result.thresholds.values())) == 1 and "costs nothing" in result.findings[2]
    assert np.array_equal(result.predict(table.s), table.s >= result.thresholds["a"])


def test_the_four_fifths_ratio_binds_where_points_would_not():
    table = drawn("large", 15_000)
    result = certified(table, by_group=True, metric="disparate_impact", tolerance=0.9)
    rates = result.table("rule").query("certified")
    assert rates.best_rate.min() / rates.best_rate.max() < 0.8 < rates.rate.min() / rates.rate.max()


def test_too_few_rows_are_said_and_the_estimate_would_do():
    result = certified(drawn(rows=300), by_group=True)
    row = result.table("certificate").iloc[0]
    assert not result.certified and result.thresholds == {} and row.cause == "too_few_rows"
    assert certified(drawn(rows=int(1.2 * row.rows_needed), seed=1), by_group=True).certified
    assert not certified(drawn(rows=int(row.rows_needed / 5), seed=1), by_group=True).certified
    with pytest.raises(fairboot.InputError, match="No rule"):
        result.predict([1], ["a"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t, "beyond_limits"),  # but for cut-offs that select nearly everyone
        (lambda t: t.assign(s=-t.s), "no_better_than_chance"),
        (lambda t: t.assign(s=1), "no_better_than_chance"),
        (lambda t: t.assign(y=t.y & (t.g == "a")), "undefined"),
    ],
)
def test_no_degenerate_rule_is_offered(change, cause, tmp_path):
    result = certified(change(drawn(rows=20_000)))
    assert result.table("certificate").cause[0] == cause
    result.report(tmp_path / "page.html")


def test_a_tiny_group_is_not_taken_for_a_hopeless_gap():
    table = pd.concat([drawn("equal"), drawn("equal", 12, 1).assign(g="tiny")])
    assert "“tiny” is the scarcest" in certified(table, tolerance=0.1).findings[-1]


def test_the_most_accurate_fair_candidate_is_chosen_and_never_a_constant():
    table = drawn("large", 30_000)
    mean = np.where(table.g == "a", 1.4, 1.7)
    table = table.assign(
        unfair=table.s > 1.5, fair=table.s > mean, worse=table.s > mean - 0.7, all=True
    )
    options = {"score": None, "tolerance": 0.08}
    assert certified(table, candidate=["all", "unfair", "worse", "fair"], **options).model == "fair"
    assert certified(table, candidate=["all", "unfair"], **options).model is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": "s"}, "no `weight`"),
        ({"cluster": "s"}, "no `cluster`"),
        ({"metric": "precision"}, "not a valid choice"),
        ({"candidate": "y"}, "either"),
        ({"threshold": 0}, "what is chosen"),
        ({"control": "s"}, "no option 'control'"),
    ],
)
def test_what_it_cannot_guarantee_is_refused(options, message):
    with pytest.raises(fairboot.InputError, match=message):
        certified(drawn(rows=100), **options)


def test_the_command_exits_with_1_for_no_rule_and_writes_its_files(cli, tmp_path):
    drawn().to_csv(file := tmp_path / "rows.csv", index=False)
    words = ["certify", file, "--label", "y", "--group", "g", "--score", "s", "--favorable"]
    assert cli(*words)[0] == 1
    files = "--report", tmp_path / "page.html", "--excel", tmp_path / "book.xlsx"
    status, out, _ = cli(*words, "--by-group", "--format", "json", *files)
    assert status == 0 and json.loads(out)["certificate"][0]["certified"]
    assert "at most 5%" in (tmp_path / "page.html").read_text()
    assert "rule" in pd.read_excel(tmp_path / "book.xlsx", None, engine="openpyxl")


def test_the_notebook_and_the_figure_withhold_a_group_of_a_few():
    table = pd.concat([drawn(), drawn(rows=6, seed=3).assign(g="tiny", y=[True, False] * 3)])
    assert "withheld" in certified(table)._repr_html_()
    assert "withheld" not in certified(drawn())._repr_html_()
    assert certified(drawn(), by_group=True).plot().get_ylabel() == "accuracy, %"


def counted(rates, positives=50_000):
    """A candidate `m` with these true positive rates, and few false ones."""
    rows = [
        (group, label, decision, round(positives * share))
        for group, rate in zip("ab", rates, strict=True)
        for label, own in ((1, rate), (0, 0.05))
        for decision, share in ((1, own), (0, 1 - own))
    ]
    return pd.DataFrame(rows, columns=["g", "y", "m", "n"])


def candidate(table, **options):
    return certified(table, **{"score": None, "candidate": "m", "count": "n"} | options)


def test_the_findings_name_the_ratio_that_is_limited():
    refused = candidate(counted([0.95, 0.9]), tolerance=0.1)
    assert "a ratio of 0.50 in the false negative rate" in refused.findings[1]
    adverse = candidate(counted([0.5, 0.3]), metric="disparate_impact", favorable=False)
    assert "a ratio under 0.8 in the rate of negative decisions." in adverse.findings[1]


def test_blanks_in_one_candidate_cannot_hide_the_gap_of_another():
    table = counted([0.8, 0.5])
    table["other"] = table.m.where((table.g == "a") | (table.m == 1))
    with pytest.raises(fairboot.InputError, match="'other' has no value"):
        candidate(table, candidate=["m", "other"])
    audit = fairboot.audit(table, label="y", group="g", decision="other", count="n")
    assert "of 'b' and 0% of the others" in " ".join(audit.warnings)


def test_predict_follows_the_coding_of_a_candidate():
    table = counted([0.7, 0.7])
    assert candidate(table).predict([0, 1]).tolist() == [0, 1]
    turned = candidate(table.assign(m=1 - table.m), decision_positive=0)
    assert turned.predict([0, 1]).tolist() == [1, 0]


def test_a_group_with_one_score_is_named_and_its_workbook_is_written(tmp_path):
    table = pd.concat([drawn(), pd.DataFrame({"g": ["c"], "y": True, "s": 0.0})])
    assert "everyone in “c” has the same score" in certified(table, by_group=True).findings[0]
    certified(table).to_excel(tmp_path / "book.xlsx")
    (row,) = pd.read_excel(tmp_path / "book.xlsx", "certificate", engine="openpyxl").itertuples()
    assert np.isnan(row.best_gap) and row.scarcest_group == "c"


def test_a_rule_keeps_a_part_of_the_best_one_s_gain_and_says_when_accuracy_is_idle():
    for seed in range(8):
        (row,) = (
            certified(drawn(rows=2_000, seed=seed), by_group=True).table("certificate").itertuples()
        )
        gain = row.best_accuracy - row.constant_accuracy
        assert not row.accuracy < row.constant_accuracy + gain / 4
    rare = counted([0.3, 0.3]).pipe(lambda x: x.assign(n=x.n * np.where(x.y, 1, 50)))
    assert "one decision for all would be 98.0% accurate" in candidate(rare).findings[2]
