"""Who is compared with whom, what is said first, and what a gate passes."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fairboot
from benchmarks.error_rates import impact_rate
from benchmarks.simulation import Scenario
from fairboot.api import audit_result
from fairboot.core.analysis import joined
from fairboot.report.definitions import TABLES
from fairboot.report.documented import with_words
from fairboot.report.pages.questions import answers
from fairboot.stats.estimators.fisher import fisher_p_value
from tests.support import people


def table(**groups):
    """From each group's (selected, rows)."""
    return pd.DataFrame(
        [(name, at < selected) for name, (selected, rows) in groups.items() for at in range(rows)],
        columns=["g", "d"],
    )


def audit(frame, **options):
    return fairboot.audit(frame, **{"decision": "d", "group": "g", "favorable": True} | options)


def page(found, tmp_path):
    found.report(tmp_path / "r.html")
    return html.unescape((tmp_path / "r.html").read_text("utf-8"))


def test_the_four_fifths_rule_is_against_the_highest_group(tmp_path):
    found = audit(table(top=(1240, 2000), low=(900, 2000), most=(2000, 4000)))
    row = found.impact.set_index("group").loc["low"]
    assert (row.rows, row.selected, row.highest, row.verdict) == (2000, 900, "top", "exceeds")
    assert (row.ratio, row.shortfall) == pytest.approx((900 / 1240, 340)) and row.below_four_fifths
    assert row.p_value == pytest.approx(stats.fisher_exact([[900, 1100], [1240, 760]]).pvalue)
    assert found.gaps.set_index("group").loc["low"].ratio_low > 0.8  # to the reference
    assert "“low” is worse off than “top”" in found.failures()[0]
    assert "the ratio of 0.73 is below 0.8 too" in page(found, tmp_path)


@pytest.mark.parametrize(("group", "word"), [(0, "within"), (1, "exceeds")])
def test_the_rows_that_would_settle_an_impact_ratio_do_so(group, word):
    selected = (63, 75) if word == "within" else (63, 42)
    row = audit(table(a=(selected[0], 150), b=(selected[1], 150))).impact.iloc[group]
    sizes = 150 + np.array([row.more_rows, row.more_rival_rows], int)
    scenario = Scenario(tuple(sizes), row.rate, row.rival_rate - row.rate)
    assert impact_rate(scenario, word, 400, np.random.default_rng(0)) == pytest.approx(
        0.8, abs=0.06
    )


def test_the_highest_group_need_only_be_shown_not_to_trail():
    row = audit(table(top=(300, 1000), tiny=(2, 8))).impact.set_index("group").loc["top"]
    assert (row.verdict, row.rival) == ("inconclusive", "tiny") and 100 < row.more_rival_rows < 2000


def test_a_ratio_of_exactly_four_fifths_is_not_below_it():
    assert not audit(table(a=(70, 100), b=(56, 100))).impact.below_four_fifths.any()


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1))
def test_the_p_value_is_fishers(size, other_size, rate, other_rate):
    hits, other = round(rate * size), round(other_rate * other_size)
    expected = stats.fisher_exact([[hits, size - hits], [other, other_size - other]]).pvalue
    assert fisher_p_value(hits, size, other, other_size) == pytest.approx(
        expected, abs=1e-200, rel=1e-6
    )


def test_copies_in_one_cluster_do_not_shrink_the_p_value():
    once = table(a=(30, 100), b=(45, 100)).reset_index()
    copied = audit(once.loc[once.index.repeat(9)], cluster="index").impact
    assert copied.p_value[0] == pytest.approx(audit(once).impact.p_value[0])


def test_picking_the_highest_of_many_equal_groups_makes_no_breach_and_keeps_power():
    rng = np.random.default_rng(0)
    assert impact_rate(Scenario((60,) * 12, 0.401, 0.099), "exceeds", 300, rng) <= 0.05
    assert impact_rate(Scenario((2000,) * 6, 0.399, 0.101), "within", 300, rng) <= 0.05
    assert impact_rate(Scenario((2000,) * 6, 0.33, 0.17), "exceeds", 50, rng) >= 0.95
    assert impact_rate(Scenario((2000,) * 6, 0.49, 0.01), "within", 50, rng) >= 0.95


def test_the_worst_off_group_is_named_first_though_it_is_like_the_reference(tmp_path):
    found = audit(table(most=(2000, 4000), last=(950, 2000), top=(1300, 2000)))
    assert "“last” is worse off" in found.failures()[0]
    findings = page(found, tmp_path).partition('id="findings"')[2]
    assert findings.index("“last” is worse off") < findings.index("“most” is worse off")


def test_a_worst_off_group_that_is_too_small_to_tell_is_still_named():
    said = audit(table(most=(2000, 4000), few=(2, 5), top=(1300, 2000))).findings
    assert "“most” is worse off" in said[0] and "“few” has too few people to judge" in said[1]


def test_a_real_gap_comes_before_tiny_groups():
    groups = {"a": (3, 12), "b": (2, 8), "c": (16, 60), "d": (60, 200), "e": (88, 300)}
    found = audit(table(**groups, low=(89, 400), most=(300, 1000)))
    assert (
        found.gaps.query("real").group.tolist() == ["low"]
        and "“low” is worse off" in found.findings[0]
    )


def test_no_cap_hides_a_breach(cli, tmp_path):
    groups = {f"g{n}": (100, 1000) for n in range(30)}
    table(**groups, most=(2500, 5000)).to_csv(tmp_path / "t.csv")
    status, out, err = cli(
        "audit", tmp_path / "t.csv", "--decision=d", "--group=g", "--favorable", "--fail-on=exceeds"
    )
    assert status == 1
    assert all(f"  {name} " in out and f"“{name}” is worse off" in err for name in groups)


def test_the_adverse_decision_can_have_a_limit_of_its_own():
    frame = table(old=(200, 2500), young=(60, 3000))
    (failure,) = audit(frame, favorable=False, max_adverse_ratio=2).failures()
    assert "8.0% against 2.0%. That ratio of 4.00" in failure and "the limit of 2." in failure
    assert audit(frame, favorable=False, max_adverse_ratio=6).failures("inconclusive") == []
    (mirrored,) = audit(frame.assign(d=~frame.d), max_adverse_ratio=2).failures()
    assert mirrored == failure.replace("rate of adverse decisions", "denial rate")


def test_a_row_that_lacks_one_attribute_counts_for_the_others(cli, tmp_path):
    frame = table(a=(800, 1000), b=(800, 1400)).assign(
        age=lambda f: (f.index % 2).where(f.index < 2000)
    )
    frame.loc[0, "g"] = None
    frame.loc[2399, "g"] = None
    both = audit(frame, group=["g", "age"])
    assert both.gaps.estimate[0] == audit(frame).gaps.estimate[0] and both.failures()
    assert both.unknown == {"g": 2, "age": 400} and sum(both.dropped.values()) == 1
    assert both.table("counts").groupby("attribute").rows.sum().to_dict() == {
        "age": 2000,
        "g": 2398,
    }
    assert "Unknown age: 400" in page(both, tmp_path)


@pytest.mark.parametrize(
    "design", [{}, {"weight": "w"}, {"cluster": "c"}, {"weight": "w", "cluster": "c"}]
)
def test_a_table_of_counts_gives_the_tables_of_its_people(design):
    rng = np.random.default_rng(0)
    frame = people(200, groups="abc").assign(
        n=rng.integers(5, size=200),
        w=rng.choice([1, 2.5], 200),
        c=rng.integers(40, size=200),
        other=rng.integers(2, size=200),
    )
    frame.loc[:9, "group"] = None
    counted, repeated = (
        fairboot.audit(rows, "label", "decision", "group", versus="other", **design, **more)
        for rows, more in ((frame, {"count": "n"}), (frame.loc[frame.index.repeat(frame.n)], {}))
    )
    assert (counted.rows, counted.dropped) == (repeated.rows, repeated.dropped)
    for name in ("counts", "gaps", "impact", "comparisons", "summary"):
        pd.testing.assert_frame_equal(counted.table(name), repeated.table(name))


def test_billions_are_counted_and_the_number_selected_is_shown():
    frame = pd.DataFrame({"g": list("aabb"), "d": [1, 0, 1, 0], "n": [3e9, 7e9, 5e9, 5e9]})
    found = audit(frame, count="n")
    assert found.table("counts").selected.tolist() == [3e9, 5e9]
    assert "3,000,000,000 of 10,000,000,000" in str(found) and len(found.summary)


@pytest.mark.parametrize("count", [1.5, -1])
def test_a_count_must_be_whole(count):
    with pytest.raises(fairboot.InputError, match="column 'n', row 2: a count should be a whole"):
        audit(table(a=(1, 2), b=(1, 2)).assign(n=[1, count, 1, 1]), count="n")


def test_the_equalized_odds_sentence_names_the_rate_behind_it_or_why_there_is_none():
    cells = {"a": [30, 10, 20, 20], "b": [22, 18, 20, 20]}
    frame = pd.DataFrame(
        [(g, at // 2, at % 2, n) for g, row in cells.items() for at, n in enumerate(row)],
        columns=list("gydn"),
    )
    odds = (
        audit(frame, label="y", count="n")
        .spreads.set_index("metric")
        .loc["equalized_odds_difference"]
    )
    assert "the false positive rate spans 20.0 points" in odds.sentence
    found = audit(frame.query("g == 'a' or y == 0"), label="y", count="n", metric="equalized_odds")
    assert "“b” has nobody with a positive label" in found.failures("inconclusive")[-1]


def test_with_no_true_gap_the_fourth_question_rarely_names_a_group():
    rng, named = np.random.default_rng(0), []
    for rate in [0.5] * 40 + [0.1]:
        group = np.repeat(list("abcdef"), [500, 500, 4, 4, 4, 4])
        frame = pd.DataFrame(
            {"g": group, "d": rng.random(1016) < np.where(group == "b", rate, 0.5)}
        )
        found = audit(frame if rate == 0.5 else frame[:1000], resamples=200)
        resampled = found._gather([found._resample(found._examinations[0].decisions)])
        report = found._report(joined([found._analysis, with_words(resampled)]))
        config = report.config | {"ftest": {"alphas": [0.05]}}
        *_, last = answers(replace(report, config=config)).values()
        named.append("is worst off." in last[0])
    assert sum(named[:-1]) <= 2 and named[-1]


def test_every_column_has_its_declared_type():
    found = fairboot.audit(
        people(groups="abc").assign(p=lambda f: f.skill.rank(pct=True)),
        "label",
        "decision",
        "group",
        versus="label",
        max_adverse_ratio=2,
        score="p",
        control="town",
        metric=["fpr", "roc_auc"],
    )
    for name in set(audit_result.TABLES) - {
        "adjusted_extremes",
        "stages",
        "stage_gaps",
        "net_benefit",
        "estimators",
        "probabilities",
        "classes",
    }:
        assert found.records(name)
        for record in found.records(name):
            assert list(record)[-len(TABLES[name].types) :] == list(TABLES[name].types)
            for column, kind in TABLES[name].types.items():
                assert record[column] is None or isinstance(record[column], kind), (name, column)


@pytest.mark.parametrize("preset", [None, "ll144"])
def test_a_breach_is_told_against_the_group_that_shows_it_where_the_highest_is_tiny(preset):
    frame = table(a=(500, 1000), b=(200, 1000), z=(2, 2)).assign(sex=lambda f: f.index % 2)
    found = audit(frame, group=["g", "sex"], metric="disparate_impact", preset=preset)
    told = (
        "“b” is worse off than “a”: the selection rate is 20.0% against 50.0%. That impact ratio"
        " of 0.40"
    )
    assert any(told in failure for failure in found.failures())
    row = found.impact.iloc[1]
    assert (row.highest, row.ratio) == (("z", 0.2) if preset else ("a", 0.4))


def test_a_chosen_ratio_is_held_to_its_limit_in_any_rate():
    cells = [("a", 1, 1, 100), ("a", 0, 1, 900), ("b", 1, 1, 400), ("b", 0, 1, 9600)]
    frame = pd.DataFrame([*cells, ("a", 0, 0, 1), ("b", 0, 0, 1)], columns=list("gydn"))
    assert not audit(frame, label="y", count="n", metric="precision").failures()
    assert (
        "That ratio of 2.50"
        in audit(frame, label="y", count="n", metric="precision_ratio").findings[0]
    )
