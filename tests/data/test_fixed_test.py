import numpy as np
import pytest

from fairboot import InputError
from fairboot.data.splitting import cross_fit
from fairboot.data.study_rows import load_file
from fairboot.spec.dataset import FixedTest
from fairboot.spec.table import TableSpec
from tests.support import people

TABLE = people(60).drop(columns="decision")
SPEC = {"label": "label", "sensitive": "group"}


def load(folder, test, training=TABLE[:40], **spec):
    training.to_csv(folder / "a.csv", index=False)
    spec = TableSpec.model_validate(SPEC | spec)
    return load_file(folder / "a.csv", spec, test=FixedTest.model_validate(test))


def test_another_file_and_a_column_give_the_same_dataset(tmp_path):
    TABLE[40:].iloc[:, ::-1].rename(columns=str.upper).assign(note=1).to_parquet(tmp_path / "b.pq")
    by_file = load(tmp_path, str(tmp_path / "b.pq"))
    years = TABLE.assign(year=2020 + np.arange(60) // 10)
    by_column = load(tmp_path, {"where": {"year": {"min": 2024}}}, years)
    assert by_file.test.tolist() == by_column.test.tolist() == [False] * 40 + [True] * 20
    assert by_file.features.equals(by_column.features)
    assert by_file.row.tolist() == [*range(40), *range(20)]


def test_rows_keep_their_place_in_the_source_when_others_are_left_out(tmp_path):
    table = TABLE.assign(part=["train", "test", None] * 20, person=np.arange(60) // 3)
    found = load(tmp_path, {"where": {"part": "test"}}, table, cluster="person")
    assert found.row[found.test].tolist() == list(range(1, 60, 3))
    assert found.dropped == {"no value for 'part'": 20}
    assert any("20 cluster(s) have rows in both" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    ("test", "said"),
    [
        (TABLE[40:].drop(columns="skill"), r"b\.csv: there is no column 'skill'"),
        (TABLE[40:].assign(label=[1] * 19 + [7]), r"b\.csv, column 'label', row 21"),
        (TABLE[::-1], "40 of the 60 test rows are among the training rows"),
        (TABLE[40:].assign(label=0), "spells its labels otherwise"),
        (TABLE[40:].assign(group="a"), "lacks the reference"),
    ],
)
def test_a_faulty_test_file_is_named(tmp_path, test, said):
    test.to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(InputError, match=said):
        load(tmp_path, str(tmp_path / "b.csv"))


def test_cross_fitting_holds_each_row_out_once_with_its_cluster():
    rng = np.random.default_rng(0)
    label, cluster = rng.random(200) < 0.3, rng.integers(40, size=200)
    marks = np.array(cross_fit(label, cluster, 5, rng))
    assert (marks.sum(axis=0) == 1).all()
    assert len(set(zip(cluster, marks.argmax(axis=0), strict=True))) == len(set(cluster))
    with pytest.raises(InputError, match="fewer folds"):
        cross_fit(np.arange(200) < 3, None, 5, rng)


def test_the_reference_is_the_test_sets_largest_group(tmp_path):
    table = TABLE.assign(group=["c"] * 30 + ["a", "b", "b"] * 10, part=np.arange(60) // 40)
    found = load(tmp_path, {"where": {"part": 1}}, table)
    assert found.attributes[0].groups[found.attributes[0].reference] == "b"
    assert any("['c'] have no rows in the test set" in warning for warning in found.warnings)
