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
