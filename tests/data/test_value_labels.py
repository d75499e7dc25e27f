"""A labelled column of SPSS or Stata serves as names and as numbers, in one file or several."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from fairboot import InputError, audit
from fairboot.data.study_rows import load_file
from fairboot.spec.dataset import FixedTest
from fairboot.spec.table import TableSpec
from tests.support import people

SCALE = {1: "Poor", 2: "Fair", 3: "Good"}
RACES = {1: "White", 2: "Black"}


def saved(path, codes, labels):
    rows = pd.DataFrame({"x": np.repeat(codes, 2), "g": list("ab") * len(codes)})
    rows["d"] = np.resize([0, 1], len(rows))
    if path.suffix == ".csv":
        rows.to_csv(path, index=False)
    else:
        write = getattr(pyreadstat, f"write_{path.suffix[1:]}")
        write(rows, path, variable_value_labels={"x": labels} if labels else None)
    return path


def loaded(path, model, group, **reading):
    spec = {"decisions": {"m": model}, "sensitive": group, "read": reading}
    return load_file(path, TableSpec.model_validate(spec))


def sizes(path):
    attribute = loaded(path, {"column": "d"}, "x").attributes[0]
    return dict(zip(attribute.groups, np.bincount(attribute.codes) // 2, strict=True))


def values(path, **reading):
    return loaded(path, {"value": "x"}, "g", **reading).values["m"][::2].tolist()


@pytest.mark.parametrize("name", ["t.sav", "t.dta"])
def test_a_labelled_scale_is_numbers_and_names(tmp_path, name):
    file = saved(tmp_path / name, [1, 3, 3, 2], SCALE)
    assert values(file) == [1, 3, 3, 2]
    assert sizes(file) == {"Fair": 1, "Good": 2, "Poor": 1}
    assert "1 is 'Poor'" in " ".join(audit(file, value="x", group="g").warnings)
    by_code = loaded(file, {"column": "d"}, {"x": {"reference": 2}}).attributes[0]
    assert by_code.groups[by_code.reference] == "Fair"


def test_numbers_that_were_encoded_are_read_from_their_labels(tmp_path):
    assert values(saved(tmp_path / "t.dta", [1, 2], {1: "18", 2: "40"})) == [18, 40]


@pytest.mark.parametrize(
    ("code", "labels"),
    [
        (4, SCALE | {4: "Don't know"}),
        (9, SCALE | {8: "Vet ikke", 9: "Ubesvart"}),
        (-1, {-1: "Ei vastausta"}),
        (999, {999: "Refused"}),
    ],
)
def test_a_code_for_no_answer_enters_no_mean(tmp_path, code, labels):
    file = saved(tmp_path / "t.sav", [1, 2, 3, code], labels)
    with pytest.raises(InputError, match=f"row 7: .*--missing-value {code}"):
        values(file)
    assert values(file, missing_values=[code]) == [1, 2, 3]
    assert values(file, missing_values=[labels[code]]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("codes", "labels"),
    [
        ([-1, 0, 1], {-1: "Worse", 0: "Same", 1: "Better"}),
        ([1, 4, 7], {1: "Never", 7: "Always"}),
        ([1, 2, 3], {1: "Disagree", 2: "Undecided", 3: "Agree"}),
        ([30, 41, 99], {99: "99 or older"}),
    ],
)
def test_the_ends_of_a_scale_are_quantities(tmp_path, codes, labels):
    assert values(saved(tmp_path / "t.sav", codes, labels)) == codes


@pytest.mark.parametrize(
    ("name", "codes", "labels"),
    [
        ("b.sav", [1, 2, 3], RACES),
        ("b.dta", [2, 1, 3], {2: "White", 1: "Black"}),
        ("b.sav", [1, 2, 3], None),
        ("b.csv", [1, 2, 3], None),
    ],
)
def test_the_files_of_a_folder_share_their_groups(tmp_path, name, codes, labels):
    saved(tmp_path / "a.sav", [1, 1, 2], RACES)
    saved(tmp_path / name, codes, labels)
    assert sizes(tmp_path) == {"3": 1, "Black": 2, "White": 3}


def test_files_that_code_differently_are_not_pooled_by_code(tmp_path):
    saved(tmp_path / "a.sav", [1, 2, 3], SCALE)
    saved(tmp_path / "b.sav", [1, 2, 3], {3: "Poor", 2: "Fair", 1: "Good"})
    with pytest.raises(InputError, match="different codes"):
        values(tmp_path)
    saved(tmp_path / "c.sav", [1], None)
    with pytest.raises(InputError, match=r"c\.sav.*the code 1 has no label here"):
        sizes(tmp_path)


def test_a_reworded_label_gets_a_note(tmp_path):
    saved(tmp_path / "a.sav", [1, 2], RACES)
    saved(tmp_path / "b.sav", [1, 2], RACES | {2: "African American"})
    assert "count apart" in " ".join(audit(tmp_path, decision="d", group="x").warnings)


def test_a_decision_with_one_label_needs_no_option(tmp_path):
    file = saved(tmp_path / "t.sav", [0, 1], {1: "Hired"})
    assert loaded(file, {"column": "x"}, "g").decisions["m"].tolist() == [0, 0, 1, 1]


def test_a_test_file_shares_the_labels_of_its_features(tmp_path):
    rows = people(60).assign(race=[1, 2] * 29 + [1, 3], age=np.arange(60) + 40)
    labels = {"race": RACES, "age": {99: "99 or older"}}
    pyreadstat.write_sav(rows[:40], tmp_path / "a.sav", variable_value_labels=labels)
    pyreadstat.write_sav(rows[40:], tmp_path / "b.sav", variable_value_labels=labels)
    spec = TableSpec.model_validate({"label": "label", "sensitive": "group"})
    test = FixedTest.model_validate(str(tmp_path / "b.sav"))
    features = load_file(tmp_path / "a.sav", spec, test=test).features
    assert set(features.race) == {"3", "Black", "White"}
    assert features.age.tolist() == rows.age.tolist()


def test_a_portable_file_takes_no_encoding(tmp_path):
    pyreadstat.write_por(pd.DataFrame({"G": list("abab"), "D": [0, 1, 1, 1]}), tmp_path / "t.por")
    result = audit(tmp_path / "t.por", decision="d", group="g", read={"encoding": "latin1"})
    assert result.rows == 4 and "`encoding` has no effect" in " ".join(result.warnings)


@pytest.mark.parametrize(("division", "kind"), [({"cuts": [1]}, "float64"), ({}, "category")])
def test_a_labelled_attribute_is_a_feature_of_the_kind_that_divides_it(tmp_path, division, kind):
    file = saved(tmp_path / "t.sav", [1, 2, 3], SCALE)
    spec = TableSpec.model_validate({"label": "d", "sensitive": {"x": division}})
    assert load_file(file, spec).features.x.dtype == kind
