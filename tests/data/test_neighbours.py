"""Each file of a folder is read as it would be alone, and only once."""

import bz2
import gzip
import zipfile

import pandas as pd
import pytest

from fairboot import InputError, audit
from fairboot.data.files import copies
from fairboot.data.study_rows import load_file
from fairboot.spec.dataset import FixedTest
from fairboot.spec.table import TableSpec

POINTS = "g,x\nF,1000.50\nM,2.25\n"
COMMAS = "g;x\nF;1.100\nM;2,5\n"
UNCLEAR = "g;x\nF;1.100\nM;1.107\n"
DECISIONS = "g,d\nF,1\nM,0\n"


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def values(path, test=None, **reading):
    spec = {"decisions": {"m": {"value": "x"}}, "sensitive": "g", "read": reading}
    return load_file(path, TableSpec.model_validate(spec), test=test).values["m"].tolist()


@pytest.mark.parametrize("name", ["a.csv", "z.csv"])
def test_a_neighbour_does_not_settle_a_decimal_mark(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}, column 'x', row 2: '1.100' may have"):
        values(written(tmp_path, {"m.csv": POINTS, name: UNCLEAR}))


def test_files_that_are_each_clear_may_differ_in_their_marks(tmp_path):
    files = {"a.csv": COMMAS, "b.csv": POINTS, "c.csv": "g,x\nF,1.100\n"}
    assert values(written(tmp_path, files)) == [1100, 2.5, 1000.5, 2.25, 1.1]


@pytest.mark.parametrize("name", ["a.jsonl", "z.jsonl"])
def test_a_stated_mark_is_for_the_files_that_can_have_it(tmp_path, name):
    written(tmp_path, {"m.csv": UNCLEAR, name: '{"g": "F", "x": 1.125}\n'})
    assert sorted(values(tmp_path, decimal=",")) == [1.125, 1100, 1107]


def test_a_test_file_has_its_own_mark(tmp_path):
    written(tmp_path, {"a.csv": POINTS, "b.csv": COMMAS, "c.csv": UNCLEAR})
    clear, unclear = (FixedTest.model_validate(str(tmp_path / f"{x}.csv")) for x in "bc")
    assert values(tmp_path / "a.csv", clear) == [1000.5, 2.25, 1100, 2.5]
    with pytest.raises(InputError, match=r"c\.csv.*may have a decimal mark"):
        values(tmp_path / "a.csv", unclear)


def test_files_in_different_currencies_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"b\.csv, column 'x', row 2: '€6' is not in \$"):
        values(written(tmp_path, {"a.csv": "g,x\nF,$5\n", "b.csv": "g,x\nM,€6\n"}))


def test_a_neighbour_does_not_settle_what_a_blank_decision_means(tmp_path):
    written(tmp_path, {"a.csv": DECISIONS, "b.csv": "g,d\nF,1\nM,\n"})
    with pytest.raises(InputError, match=r"b\.csv.*only '1' and blanks"):
        audit(tmp_path, decision="d", group="g")


def zipped(copy, file):
    with zipfile.ZipFile(copy, "w") as archive:
        archive.write(file, file.name)


COPIERS = {
    "b.csv": lambda copy, file: copy.write_bytes(file.read_bytes()),
    "link.csv": lambda copy, file: copy.symlink_to(file),
    "b.csv.gz": lambda copy, file: copy.write_bytes(gzip.compress(file.read_bytes())),
    "b.dat": lambda copy, file: copy.write_bytes(bz2.compress(file.read_bytes())),
    "b.zip": zipped,
}


@pytest.mark.parametrize("name", COPIERS)
def test_a_file_that_is_there_twice_is_refused(tmp_path, name):
    COPIERS[name](tmp_path / name, written(tmp_path, {"a.csv": DECISIONS}) / "a.csv")
    for path in (tmp_path, tmp_path / "*.*"):
        with pytest.raises(InputError, match=f"a.csv and .*{name} are the same file"):
            audit(path, decision="d", group="g")


def test_partitions_and_files_with_no_rows_are_no_copies(tmp_path):
    files = {"year=2023/a.csv": DECISIONS, "year=2024/a.csv": DECISIONS}
    files |= dict.fromkeys(["year=2024/b.csv", "year=2024/c.csv"], "Report\ng,d\n,\n")
    for name in "de":
        pd.DataFrame({"g": [], "d": []}).to_parquet(written(tmp_path, files) / f"{name}.parquet")
    assert audit(tmp_path, decision="d", group="g").rows == 4


def test_only_files_of_one_size_and_one_start_are_read_whole(tmp_path, monkeypatch):
    long = DECISIONS + "F,1\n" * 10_000
    files = {"a": long + "F,0\n", "b": long + "M,1\n", "c": long, "d": long.replace("M", "X")}
    summed = []
    monkeypatch.setattr(copies, "checksum", lambda file: summed.append(file.name) or file.name)
    assert not list(copies.copies(sorted(written(tmp_path, files).iterdir()), None))
    assert summed == ["a", "b"]


def test_two_members_of_an_archive_have_their_own_marks(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.csv", POINTS)
        archive.writestr("b.csv", UNCLEAR)
    spec = TableSpec.model_validate({"decisions": {"m": {"value": "x"}}, "sensitive": "g"})
    with pytest.raises(InputError, match="may have a decimal mark"):
        load_file(file, spec, "a.csv", test=FixedTest.model_validate({"member": "b.csv"}))
