"""Spellings that look the same are one group, and those that nearly do get a note."""

import numpy as np
import pandas as pd
import pytest

from fairboot import audit, scan
from fairboot.data.columns.categories import categories
from fairboot.data.columns.twins import note_twins
from fairboot.data.table import Table
from fairboot.spec.reading import Reading


def table_of(names):
    return Table(pd.DataFrame({"g": names}), "t.csv", Reading(), ["g"])


@pytest.mark.parametrize(
    "names",
    [
        ["F", "Ｆ", "ｆ"],
        ["ガイコク", "ｶﾞｲｺｸ"],
        ["site 1", "site\u3000１"],
        ["F", "F_x000D_", "F_x000d__x000A_"],
        [
            "Female",
            "Fe\xadmale",
            "\u200eFemale\u200f",
            "Fem\u200dale",
            "Female\u2060",
            "Female\x7f",
        ],
    ],
)
def test_one_name_in_several_forms_is_one_group(names):
    table = table_of(names)
    assert categories(table, "g").names == names[:1]
    assert "invisible" in table.notes[0]


@pytest.mark.parametrize(
    "names", [["2²", "22"], ["カ", "ガ"], ["نامه\u200cای", "نامهای"], ["a_x1234_", "a"]]
)
def test_names_that_differ_stay_apart(names):
    assert len(categories(table_of(names), "g").names) == 2


@pytest.mark.parametrize(
    "names",
    [
        ["Female", "Female."],
        ["Female", "Femal"],
        ["Female", "Femael"],
        ["Female", "Female*"],
        ["Non-binary", "nonbinary"],
        ["México", "Mexico"],
        ["M", "\N{CYRILLIC CAPITAL LETTER EM}"],
        ["1.5", "1,5"],
    ],
)
def test_a_near_twin_gets_a_note(names):
    note_twins(table := table_of(names), "g", names)
    assert "count apart" in table.notes[0] and "1.5" not in table.notes[0]


def test_honest_neighbours_get_none():
    names = ["A+", "A-", "A", "A*", "Male", "Female", "site 1", "site 2", "site 11", "site 1.1"]
    names += ["Iran", "Iraq", "Latino", "Latina", "Type I", "Type II", "<50", ">50", "-1", "1"]
    names += ["1-2", "1.2", "12", ".5", "5", "?", ".", "カ", "ガ", "Man", "Woman", "C", "C#"]
    note_twins(table := table_of(names), "g", names)
    assert not table.notes


def test_twins_are_noted_in_groups_controls_and_scans():
    rows = {"g": ["Female", "Female.", "Male"] * 20, "h": list("ab") * 30, "d": [0, 0, 1, 1] * 15}
    for result in (
        audit(rows, decision="d", group="g"),
        audit(rows, decision="d", group="h", control="g"),
        scan(rows, decision="d", over="g", min_rows=10, favorable=True),
    ):
        assert "'Female' and 'Female.'" in " ".join(result.warnings)


def test_decisions_may_be_written_as_numpy_saves_them(tmp_path):
    np.savetxt(
        path := tmp_path / "t.csv",
        [[1, 1], [1, 0], [2, 1]],
        delimiter=",",
        header="g,d",
        comments="",
    )
    assert list(audit(path, decision="d", group="g").impact.selected) == [1, 1]
