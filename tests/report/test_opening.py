"""The sentences that a result opens with."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import fairboot
from fairboot.report.formats import rough
from fairboot.report.report import Report
from fairboot.report.words.models import mitigation_in_brief
from tests.support import COMPAS, people


def counts(**groups):
    rows = [(g, d, hits if d else n - hits) for g, (hits, n) in groups.items() for d in (0, 1)]
    return pd.DataFrame(rows, columns=["g", "d", "n"]).query("n > 0")


def by(column, *parts):
    return pd.concat(dict(enumerate(parts, 1)), names=[column, None]).reset_index(0)


def audit(frame, **options):
    usual = {"decision": "d", "group": "g", "count": "n", "favorable": True}
    return fairboot.audit(frame, **usual | options)


def test_it_says_who_against_whom_both_rates_how_sure_and_what_next():
    first, *_, last = audit(counts(men=(600, 1000), women=(300, 800))).findings
    assert first.startswith("By g, “women” is worse off than “men”")
    assert "37.5% against 60.0%" in first and "real, and beyond the tolerance of 10" in first
    limits = map(float, re.search(r"interval (\S+) to (\S+)\)", first).groups())
    expected = confint_proportions_2indep(600, 1000, 300, 800, method="newcomb")
    assert list(limits) == pytest.approx(100 * np.array(expected), abs=0.15)
    assert last.startswith("Next, find out why")


@pytest.mark.parametrize(
    ("favorable", "said"),
    [
        (False, "“a” is worse off than “b”: the rate of adverse decisions is 60.0% against 30.0%"),
        (None, "“a” differs from “b”: the selection rate is 60.0% against 30.0%"),
    ],
)
def test_who_is_worse_off_follows_what_a_positive_decision_means(favorable, said):
    assert said in audit(counts(a=(600, 1000), b=(300, 1000)), favorable=favorable).findings[0]


def test_an_open_gap_says_what_would_settle_it_and_a_small_one_is_not_blamed():
    found = audit(counts(a=(30, 60), b=(12, 40)))
    more = rough(found.gaps.more_rows[0])
    assert "“b” (40 people) may be worse off" in found.findings[0]
    assert f"{more} more people in “b”" in found.findings[-1]
    alike = audit(counts(a=(5000, 10000), b=(4990, 10000))).findings
    assert "fare about alike" in alike[0] and "keep watching" in alike[-1]


def test_a_gap_that_controls_mask_or_explain_is_told_both_ways():
    frame = by("job", counts(a=(720, 900), b=(100, 100)), counts(a=(10, 100), b=(690, 900)))
    first, second, *_, last = audit(frame, control="job").findings
    assert "like with like, “a” is worse off" in first
    assert "without the controls" in second and "do not explain it" in last


def test_a_like_with_like_breach_leads_though_another_raw_gap_is_wider():
    easy = counts(a=(900, 1000), b=(700, 1000), c=(90, 100))
    hard = counts(a=(300, 1000), b=(100, 1000), c=(300, 1000))
    first, *_, last = audit(by("job", easy, hard), control="job").findings
    assert "like with like, “b” is worse off" in first and "do not explain it" in last


EVEN = counts(a=(500, 1000), b=(500, 1000))


@pytest.mark.parametrize(
    ("frame", "options", "said"),
    [
        (
            by("job", counts(a=(540, 1000), b=(460, 1000)), counts(a=(460, 1000), b=(540, 1000))),
            {"control": "job"},
            "strata that differ",
        ),
        (
            pd.concat([EVEN, counts(c=(0, 30))]),
            {"min_share": 0.02, "metric": "disparate_impact"},
            "leaves out “c”",
        ),
        (pd.concat([EVEN, EVEN.assign(g=None)]), {}, "50% of the people have no value for g"),
        (counts(a=(900, 900), b=(900, 900)), {}, "everyone gets the same decision"),
    ],
)
def test_a_passed_gate_is_no_all_clear_where_something_is_amiss(frame, options, said):
    found = audit(frame, **options)
    text = " ".join(found.findings)
    assert not found.failures() and said in text and "keep watching" not in text


@pytest.mark.parametrize(
    ("periods", "said"),
    [
        ([EVEN, EVEN, counts(b=(500, 1000))], "sees nothing in period 3"),
        ([EVEN, EVEN, counts(a=(500, 1000))], "no rows of “b”"),
        ([EVEN] * 20 + [counts(a=(50, 100), b=(25, 100))], "in period 21 alone"),
        ([counts(a=(1000, 2000), b=(430, 1000), c=(570, 1000))] * 12, "43.0% against 57.0%"),
        (
            [counts(a=(500, 1000), b=(200, 1000))] * 5 + [counts(a=(500, 1000), b=(800, 1000))],
            "“b” has been worse off than “a”: the selection rate is 30.0% against 50.0%",
        ),
    ],
)
def test_a_monitor_says_what_its_latest_gap_alone_would_hide(periods, said):
    usual = {"decision": "d", "group": "g", "count": "n", "favorable": True, "reference": "a"}
    text = " ".join(fairboot.monitor(by("t", *periods), time="t", **usual).findings).lower()
    assert said in text and "keep watching" not in text


def test_equal_roc_auc_does_not_hide_a_breach_at_the_cut_offs():
    keep = {"race": ["African-American", "Caucasian"]}
    found = fairboot.audit(
        COMPAS, "two_year_recid", score="decile_score", group="race", keep=keep, favorable=False
    )
    assert found.gaps.verdict.tolist() == ["within"]
    assert "cut-off" not in found.findings[0] and found.failures() == []
    assert (
        "some cut-offs would give a gap" in found.findings[1] and "--threshold" in found.findings[2]
    )


def test_a_tiny_group_takes_nothing_from_the_breach_of_two_others():
    sizes, means = {"a": 9000, "b": 6000, "c": 6000, "d": 3}, {"b": 0.15, "c": -0.15}
    frame = pd.DataFrame({"g": np.repeat(list(sizes), list(sizes.values()))})
    frame["v"] = frame.g.map(means).fillna(0) + np.random.default_rng(0).normal(size=len(frame))
    found = fairboot.audit(frame, value="v", group="g", favorable=True)
    assert found.failures() and re.search("“c” is worse .* is real, and beyond", found.findings[0])


def test_a_name_that_reads_as_a_word_is_set_apart():
    found = audit(counts(no=(600, 1000), yes=(300, 1000)))
    assert "“yes” is worse off" in found.gaps.sentence[0] and found.gaps.group[0] == "yes"


def test_a_breach_outside_the_chosen_metrics_is_mentioned_but_does_not_lead():
    lines = fairboot.audit(
        people(20_000), "label", "decision", "group", favorable=True, metric="accuracy"
    ).findings
    assert "the accuracy is" in lines[0] and "Outside the chosen metrics" in lines[1]


def test_a_score_with_no_label_asks_for_its_threshold():
    lines = fairboot.audit(people(2000), score="skill", group="group", favorable=True).findings
    assert "gap in selection rate beyond a limit" in lines[0] and "--threshold" in lines[1]


def test_a_scan_that_finds_nothing_says_what_it_could_have_missed():
    found = fairboot.scan(people(2000), decision="decision", over="town", favorable=True)
    assert re.match("No subgroup is shown to fare worse, .* missed", found.findings[0])


def test_a_mitigation_that_helps_only_in_a_later_metric_is_said_to():
    model = {"dataset": "d", "learner": "l", "inputs": "aware", "mitigation": "m", "attribute": "g"}
    model |= {"baseline_learner": "l", "baseline_inputs": "aware", "baseline_mitigation": "none"}
    model |= {"estimate": -0.1, "value": 0.1, "baseline_value": 0.2, "verdict": "inconclusive"}
    rows = [model | {"metric": name} for name in ("accuracy", "equal_opportunity_difference")]
    rows.append(model | {"metric": "demographic_parity_difference", "verdict": "better"})
    said, _ = mitigation_in_brief(Report([], defaultdict(list, across_comparisons=rows), {}))
    assert said == "“m” is not shown to help except with the gap in selection rate"


def test_a_mitigation_that_helps_in_one_metric_and_harms_in_another_is_said_to_do_both():
    model = {"dataset": "d", "learner": "l", "inputs": "aware", "attribute": "g"}
    model |= {"baseline_learner": "l", "baseline_inputs": "aware", "baseline_mitigation": "none"}
    model |= {"estimate": -0.1, "value": 0.1, "baseline_value": 0.2, "verdict": "better"}
    rows = [
        model | {"mitigation": method, "metric": name}
        for method in "mn"
        for name in ("accuracy", "equal_opportunity_difference")
    ]
    harm = {"estimate": 0.26, "value": 0.33, "baseline_value": 0.07, "verdict": "worse"}
    rows.append(rows[-1] | {"metric": "demographic_parity_difference"} | harm)
    said, _ = mitigation_in_brief(Report([], defaultdict(list, across_comparisons=rows), {}))
    assert said.endswith("but “n” made the gap in selection rate worse, from 7.0 to 33.0 points")


def test_a_study_says_whether_each_mitigation_helped_and_its_cost(paper):
    lines = (paper.results / "findings.txt").read_text("utf-8").splitlines()
    rows = paper.table("comparisons").query(
        "dataset == 'compas' and mitigation == 'equalized_odds'"
    )
    means = 100 * rows.groupby("metric")[["baseline_value", "value", "estimate"]].mean()
    before, after, _ = 100 - means.loc["degree_of_fairness"]
    assert len(lines) == 5 and "times as far as accuracy" in lines[0]
    assert "“African-American” is worse off than “Caucasian”" in lines[1]
    assert f"from {before:.1f} to {after:.1f} points" in lines[3]
    assert f"cost of {-means.estimate['accuracy']:.1f} points of accuracy" in lines[3]
    assert ("no mitigation is shown to help" in lines[3]) == ("better" not in set(rows.verdict))
