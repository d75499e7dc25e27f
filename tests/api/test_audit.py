import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fairboot
from fairboot import InputError
from tests.support import COMPAS, people

COMPAS_AUDIT = [
    "audit",
    COMPAS,
    "--label",
    "two_year_recid",
    "--score",
    "decile_score",
    "--threshold",
    5,
    "--group",
    "race",
]


def audit(frame, **options):
    return fairboot.audit(
        frame, **{"label": "label", "decision": "decision", "group": "group"} | options
    )


def row(table, **wanted):
    (found,) = [
        each for each in table.itertuples() if all(getattr(each, k) == v for k, v in wanted.items())
    ]
    return found


def test_compas_gives_propublicas_published_rates(cli):
    status, out, _ = cli(*COMPAS_AUDIT, "--format", "json")
    tables = json.loads(out)
    assert status == 0 and list(tables)[:3] == ["groups", "gaps", "spreads"]
    rates = {
        (each["metric"], each["group"]): round(100 * each["estimate"], 2)
        for each in tables["groups"]
    }
    found = [
        rates[f"false_{kind}_rate", race]
        for kind in ("positive", "negative")
        for race in ("African-American", "Caucasian")
    ]
    assert found == [44.85, 23.45, 27.99, 47.72]
    assert all(str(each) in cli(*COMPAS_AUDIT)[1] for each in found)


def test_tables_begin_with_their_fixed_columns():
    found = audit(people())
    assert list(found.groups)[:7] == [
        "attribute",
        "group",
        "metric",
        "n",
        "estimate",
        "low",
        "high",
    ]
    assert list(found.gaps)[:8] == [
        "attribute",
        "group",
        "reference",
        "metric",
        "estimate",
        "low",
        "high",
        "verdict",
    ]
    assert list(found.spreads)[:5] == ["attribute", "metric", "estimate", "low", "high"]


def test_a_group_with_no_positives_does_not_make_a_perfect_classifier_unfair():
    frame = people(9000, groups="abc").assign(
        label=lambda f: f.label * (f.group != "c"), decision=lambda f: f.label
    )
    found = audit(frame, reference="a")
    gap, spread = (
        row(found.gaps, group="c", metric="true_positive_rate"),
        row(found.spreads, metric="true_positive_rate"),
    )
    assert (
        np.isnan(gap.estimate)
        and gap.verdict == "undefined"
        and "“c” has nobody with a positive label" in gap.sentence
    )
    assert (spread.estimate, spread.groups_undefined, spread.verdict) == (0, 1, "inconclusive")


def test_yes_and_no_decisions_give_the_real_gap():
    frame = people()
    worded = audit(frame.assign(decision=frame.decision.map({0: "no", 1: "yes"})))
    assert worded.gaps.equals(audit(frame).gaps) and worded.gaps.estimate.abs().max() > 0.2


def test_probabilities_are_refused_as_decisions():
    with pytest.raises(InputError, match=r"column 'decision'.*--score"):
        audit(people().assign(decision=np.linspace(0, 1, 300)))


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_missing_rows_follow_the_policy_and_are_counted(dtype):
    frame = people().astype(dtype)
    frame.loc[[0, 1, 2], "group"] = frame.loc[[2, 3], "label"] = frame.loc[[4], "decision"] = None
    found = audit(frame)
    assert found.dropped == {
        "no value for 'label'": 2,
        "no value for 'decision'": 1,
        "no value for 'group'": 2,
    }
    assert found.gaps.equals(audit(people()[5:]).gaps) and "5 left out" in str(found)
    assert row(audit(frame, missing="group").groups, group="(missing)", metric="accuracy").n == 2
    with pytest.raises(InputError, match="column 'label', row 3"):
        audit(frame, missing="error")


def test_resamples_that_miss_a_small_group_are_counted_and_spoil_no_mean():
    frame = people().assign(group=lambda f: np.where(f.index == f.label.idxmax(), "rare", "common"))
    found = row(audit(frame).summary, metric="true_positive_rate_gap")
    assert (
        found.undefined == pytest.approx(800 / np.e, rel=0.2)
        and found.resamples == 800 - found.undefined
    )
    assert found.mean == pytest.approx(found.estimate, abs=0.02)


def test_a_zero_reference_rate_gives_no_ratio(cli, tmp_path):
    people().assign(decision=lambda f: f.decision * (f.group == "b")).to_csv(tmp_path / "t.csv")
    out = cli(
        "audit",
        tmp_path / "t.csv",
        "--decision",
        "decision",
        "--group",
        "group",
        "--reference",
        "group=a",
        "--format",
        "json",
    )[1]
    (gap,) = json.loads(out)["gaps"]
    assert (gap["ratio"], gap["ratio_low"], gap["verdict"]) == (None, None, "exceeds")


def test_an_intersection_equals_the_columns_joined_by_hand():
    frame = people().assign(joined=lambda f: f.group + "+" + f.town)
    ours, by_hand = (
        audit(frame, group=name, reference="B + köln").gaps.drop(columns="attribute")
        for name in ("group+town", "joined")
    )
    assert ours.equals(by_hand)


def test_an_intersection_keeps_apart_values_that_join_alike():
    frame = people(200).assign(x=["a+b", "a"] * 100, y=["c", "b+c"] * 100)
    assert audit(frame, group="x+y").groups.group.nunique() == 2


def test_cuts_end_groups_inclusively_and_the_largest_is_the_reference():
    found = audit(
        people().assign(age=np.arange(300) % 100),
        group=["age", "age+group"],
        cuts={"age": [24, 44]},
    )
    own = found.groups.query("attribute == 'age' and metric == 'accuracy'")
    assert dict(zip(own.group, own.n, strict=True)) == {
        "age <= 24": 75,
        "24 < age <= 44": 60,
        "age > 44": 165,
    }
    assert set(found.gaps.query("attribute == 'age'").reference) == {"age > 44"}
    assert found.groups.query("attribute == 'age+group'").group.nunique() == 6


def test_a_column_cut_for_an_intersection_is_not_audited_alone():
    found = audit(people().assign(age=np.arange(300) % 100), group="age+group", cuts={"age": [24]})
    assert set(found.groups.attribute) == {"age+group"}
    assert found.groups.group.nunique() == 4


@pytest.mark.parametrize(
    ("favorable", "harmed", "words"),
    [
        (True, "b", "“b” is worse off"),
        (False, "a", "“a” is worse off"),
        (None, None, "“a” differs from “b”"),
    ],
)
def test_the_sentence_says_who_is_harmed(favorable, harmed, words):
    gap = row(audit(people(3000), favorable=favorable).gaps, metric="true_positive_rate")
    assert (
        gap.verdict == "exceeds"
        and words in gap.sentence
        and (gap.harmed == harmed or (harmed is None and pd.isna(gap.harmed)))
    )


def test_another_model_is_compared_on_the_same_rows():
    found = audit(people(2000).assign(oracle=lambda f: f.label), versus="oracle").comparisons
    assert dict(zip(found.metric, found.verdict, strict=True)) == {
        "accuracy": "worse",
        "degree_of_fairness": "worse",
        "selection_rate_difference": "worse",
        "false_positive_rate_difference": "worse",
    }


@pytest.mark.parametrize(
    ("rates", "rows", "statuses"),
    [
        ((0.5, 0.5), 5000, [0, 0]),
        ((0.5, 0.5), 20, [0, 1]),
        ((0.5, 0.2), 5000, [1, 1]),
        ((0.1, 0.05), 5000, [1, 1]),
    ],
)
def test_the_gate(cli, tmp_path, rates, rows, statuses):
    hired = np.concatenate([np.arange(rows) < rate * rows for rate in rates])
    pd.DataFrame({"g": np.repeat(["a", "b"], rows), "hired": hired}).to_csv(tmp_path / "t.csv")
    words = ["audit", tmp_path / "t.csv", "--decision", "hired", "--group", "g", "--fail-on"]
    assert [cli(*words, level)[0] for level in ("exceeds", "inconclusive")] == statuses


def test_csv_output_equals_the_frame_and_remarks_go_to_stderr(cli):
    _, out, err = cli(*COMPAS_AUDIT, "--keep", "sex=male", "--format", "csv")
    expected = fairboot.audit(
        pd.read_csv(COMPAS).query("sex == 'Male'"),
        "two_year_recid",
        None,
        "race",
        score="decile_score",
        threshold=5,
    )
    assert pd.read_csv(io.StringIO(out)).low.tolist() == pytest.approx(
        expected.gaps.low.tolist(), nan_ok=True
    )
    assert "1,395 row(s) left out" in err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--group rase", "Did you mean 'race'"),
        ("--reference race=Caucasion", "Did you mean 'Caucasian'"),
        ("--reference sex=Male", "not a group"),
        ("--reference Caucasian", "COL=VALUE"),
        ("--tolerance 10", "tolerance"),
        ("--threshold 6", "--threshold is given as both '5' and '6'"),
        ("--reference race=Asian --reference Race=Other", "both 'Asian' and 'Other'"),
        ("--label sex", "--label is given as both"),
        ("--power nan", "power"),
        ("--count sex", "'Male' is not a plain number"),
        ("--metric recal", "Did you mean 'recall'"),
        ("--positive yep", "no row has the positive value"),
        ("--weight sex", "'Male' is not a plain number"),
        ("--keep race=Asian", "one group"),
        ("--group age --cut age=45,25", "must rise"),
        ("--resamples 2000000", "1000000"),
        ("--decision sex", "either a decision"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, words, said):
    status, out, err = cli(*COMPAS_AUDIT, *words.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and said in err


def test_too_many_groups_are_refused():
    with pytest.raises(InputError, match="limit is 1,000"):
        audit(people(2000).assign(group=range(2000)))


def test_the_users_frame_is_left_as_it_was():
    frame = people().rename(columns={"group": " Group"})
    audit(frame).summary.head()
    assert frame.equals(people().rename(columns={"group": " Group"}))


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, fairboot; assert 'numpy' not in sys.modules; fairboot.audit;"
        " print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"sklearn", "snakemake", "matplotlib", "scipy.stats"} & set(loaded)


def hiring(**rates):
    """Groups of 10,000 with these selection rates; the first is the reference."""
    hired = np.concatenate([np.arange(10_000) < rate * 10_000 for rate in rates.values()])
    return pd.DataFrame({"group": np.repeat(list(rates), 10_000), "decision": hired})


def test_the_four_fifths_rule_is_about_the_favorable_decision():
    found = audit(hiring(men=0.9, women=0.95), label=None, favorable=False)
    gap = found.gaps.iloc[0]
    impact = row(found.impact, group="women")
    assert (gap.ratio, impact.ratio) == pytest.approx((0.95 / 0.9, 0.5))
    assert (gap.verdict, impact.verdict) == ("exceeds", "exceeds")
    assert (
        "“women” is worse off than “men”: the rate of favorable decisions is 5.0%"
        in found.failures()[0]
    )


@pytest.mark.parametrize("rates", [{"a": 0.5, "high": 0.57, "low": 0.43}, {"a": 0, "b": 0.05}])
def test_the_gate_fails_on_groups_far_apart_whichever_is_the_reference(rates):
    found = audit(hiring(**rates), label=None, favorable=True)
    assert found.gaps.estimate.abs().max() < 0.1
    assert f"“{min(rates, key=rates.get)}” is worse off" in found.failures()[0]


def test_refusing_a_whole_group_does_not_pass_for_fairness():
    frame = people(3000, groups="abc").assign(new=lambda f: f.decision * (f.group != "b"))
    found = audit(frame, decision="new", versus="decision", metric="precision").comparisons
    assert row(found, metric="precision_difference").verdict == "undefined"


@pytest.mark.parametrize(
    ("decisions", "options", "said"),
    [
        (["Y", ""], {}, "only 'Y' and blanks"),
        (["High", "Low", "None"], {"positive": "High"}, "holds 3"),
        ([0, 1], {"weight": np.ones(300)}, "column's name"),
    ],
)
def test_decisions_that_could_mean_two_things_are_refused(decisions, options, said):
    with pytest.raises(InputError, match=said):
        audit(people().assign(decision=np.resize(decisions, 300)), label=None, **options)


def test_decisions_coded_against_the_label_are_warned_of():
    assert "worse than chance" in audit(people(), decision_positive=0).warnings[0]
