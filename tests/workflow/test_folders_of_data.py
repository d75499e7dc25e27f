"""A study reads a folder as an audit does."""

import shutil

import pandas as pd
import pyreadstat
import pytest

from tests.support import Folder

pytestmark = pytest.mark.slow


def test_a_monitored_folder_shares_its_labels_holds_its_results_and_has_no_copy(tmp_path):
    (data := tmp_path / "waves").mkdir()
    for wave, labels in ((1, {"race": {1: "White", 2: "Black"}}), (2, None)):
        rows = pd.DataFrame({"race": [1, 1, 2] * 20, "ok": [0, 1] * 30, "wave": wave})
        pyreadstat.write_sav(rows, data / f"{wave}.sav", variable_value_labels=labels)
    table = {"path": "waves", "sensitive": "race", "decisions": ["ok"], "monitor": "wave"}
    study = Folder(tmp_path).configure({"datasets": {"waves": table}, "results": "waves/results"})
    study.results = data / "results"
    study.run()
    assert study.table("periods")[["group", "n"]].values.tolist() == [["Black", 20]] * 2
    assert not study.planned()
    shutil.copy(data / "2.sav", data / "2 (1).sav")
    assert "are the same file" in study.run(check=False).stderr


def test_a_monitored_table_of_counts_has_no_total_in_another_column(tmp_path):
    rows = pd.DataFrame({"site": ["A", "B", "Total"], "n": [50, 50, 100]})
    for name, values in {"sex": ["F", "M"], "ok": [0, 1], "wave": [1, 2]}.items():
        rows = rows.merge(pd.DataFrame({name: values}), "cross")
    rows.to_csv(tmp_path / "t.csv", index=False)
    table = {"path": "t.csv", "sensitive": "sex", "decisions": ["ok"], "count": "n"}
    study = Folder(tmp_path).configure({"datasets": {"t": table | {"monitor": "wave"}}})
    assert "'Total' marks a total" in study.run(check=False).stderr
