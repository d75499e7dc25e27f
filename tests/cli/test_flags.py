"""Nothing that is asked for on the command line is silently ignored."""

import json

import pytest

from tests.support import people


@pytest.fixture
def run(cli, tmp_path):
    frame = people().assign(age=lambda f: f.index % 100, new=lambda f: f.label)
    frame["age>=62"] = (frame.age >= 62) * 1
    frame["action"] = frame.town.map({"Köln": "approved", "Zürich": "denied", "Le Mans": "left"})
    frame.to_csv(tmp_path / "t.csv")
    return lambda words: cli("audit", tmp_path / "t.csv", "--favorable", *words.split())


def counts(run, words):
    status, out, err = run(f"{words} --format json --table counts")
    assert status == 0, err
    return {row["group"]: row for row in json.loads(out)["counts"]}


def test_a_second_decision_is_refused_and_points_to_versus(run):
    status, _, err = run("--group group --decision decision --decision new")
    assert status == 2 and "--versus" in err
    assert run("--group group --decision new --decision new")[0] == 0


def test_cuts_accumulate(run):
    found = counts(run, "--decision new --group age --cut age=45 --cut AGE=25,65")
    assert [row["rows"] for row in found.values()] == [78, 60, 60, 102]


def test_a_columns_name_and_a_value_may_hold_an_equals_sign(run):
    assert counts(run, "--decision new --group age>=62 --reference age>=62=1")["1"]["reference"]
    kept = counts(run, "--decision new --group group --keep age>=62=1")
    assert sum(row["rows"] for row in kept.values()) == 114


def test_one_value_can_be_set_against_the_rest(run):
    words = "--group town --decision action --decision-positive approved"
    assert (
        "To set 'approved' against the rest, add `rest_negative` (--rest-negative)" in run(words)[2]
    )
    found = counts(run, f"{words} --rest-negative")
    assert [row["selected"] / row["rows"] for row in found.values()] == [1, 0, 0]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--sheet one", "`sheet` has no effect"),
        ("--member t.csv", "`member` has no effect"),
        ("--versus new", "not compared with itself"),
        ("--score skill", "`score` only leaves out"),
        ("--positive 0 --decision-positive 1", "`positive` has no effect"),
        ("--seed 3", "--seed has no effect"),
    ],
)
def test_an_option_that_changes_nothing_is_warned_of(run, words, said):
    assert run("--decision new --group group")[2] == ""
    status, _, err = run(f"--decision new --group group {words}")
    assert status == 0 and said in err
