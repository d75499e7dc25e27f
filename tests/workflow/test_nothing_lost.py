"""A run destroys nothing of the user's, and keeps the last good results until it has new ones."""

import copy
import json
import re
import tarfile

import pandas as pd
import pytest

from fairboot.errors import InputError
from fairboot.storage import FORMAT, checksum
from fairboot.stored.stamps import Stamp, Stamps
from tests.support import REJUDGED, ROOT, SMALL_STUDY, Folder, people

# It edits its own file while it is being fitted, and then restores it.
FICKLE = """
from pathlib import Path
from sklearn.linear_model import LogisticRegression

class Fickle(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        source = Path(__file__).read_text()
        Path(__file__).write_text(source + "#")
        Path(__file__).write_text(source)
        return super().fit(X, y, sample_weight)
"""


@pytest.mark.parametrize("name", ["report.html", "manifest.json", "tables/groups.csv"])
def test_a_file_that_fairboot_did_not_write_is_refused_by_name(tmp_path, name):
    folder, theirs = Folder(tmp_path), tmp_path / "results" / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text(content := people().to_csv())
    spec = {"path": str(theirs), "sensitive": "group", "decisions": "decision"}
    done = folder.configure({"datasets": {"t": spec}}).run(check=False)
    assert done.returncode == 2 and f"results/{name} is in the way" in done.stderr
    assert theirs.read_text() == content


@pytest.mark.slow
def test_a_misspelt_feature_or_another_configs_stage_leaves_the_last_good_results(study):
    good, config = study.published(), copy.deepcopy(SMALL_STUDY)
    config["datasets"]["sgc"]["features"] = ["skil"]
    failed = study.configure(config).run(check=False)
    assert failed.returncode and "Did you mean 'skill'" in failed.stderr
    assert good.items() <= study.published().items() and "OUTDATED.txt" in study.published()

    staged = study.configure(SMALL_STUDY | {"seed": 1}).run("split")
    assert good.items() <= study.published().items() and "OUTDATED.txt" in staged.stderr
    assert "Table 1" not in staged.stdout and "report.html" not in staged.stdout
    study.configure(SMALL_STUDY).run("results/data/compas/rows.parquet")
    assert "OUTDATED.txt" in study.published()  # the splits are still the other config's


@pytest.mark.slow
def test_results_two_folders_up_leave_this_folders_own_alone(study):
    inner = Folder(study.path / "a" / "b")
    (inner.results / "tables").mkdir(parents=True)
    (inner.results / "tables/ftest.csv").write_text("mine")
    options = ["--configfile", "../../study.yaml", "--config", "results=../../results", "--"]
    inner.run(*options, "ftest", configured=False)
    assert inner.tables() == {"ftest.csv": b"mine"}


def test_an_edit_is_kept_even_after_a_job_has_claimed_the_file(tmp_path):
    stamps, file = Stamps(tmp_path), tmp_path / "table.csv"
    file.write_text("ours")
    with pytest.raises(InputError, match="in the way"):
        stamps.claim(str(file), "rule")
    stamps.write(file, Stamp("rule", "recipe", 1, checksum(file)))
    stamps.claim(str(file), "rule")
    file.write_text("edited")
    stamps.claim(str(file), "rule")
    assert [path.read_text() for path in tmp_path.glob("replaced/*")] == ["edited"]


def test_an_edited_result_is_kept_aside_and_other_files_are_left(study, finished):
    (study.results / "tables/table1.tex").write_text("my own wording")
    (study.results / "tables/notes.txt").write_text("mine")
    assert "A copy is at" in study.run().stderr
    assert [path.read_text() for path in study.results.glob("replaced/*")] == ["my own wording"]
    assert study.published() == finished.published() | {"tables/notes.txt": b"mine"}


@pytest.mark.slow
def test_a_learner_edited_during_a_run_leaves_no_result_marked_current(study):
    (study.path / "mine.py").write_text(FICKLE)
    done = study.configure(SMALL_STUDY | {"learners": "mine.Fickle"}).run(
        "train", check=False, cores=1
    )
    assert "the learner's code changed during the run" in done.stderr
    assert not [path for path in study.stamps() if "Fickle" in path]


@pytest.mark.slow
def test_results_of_format_1_open_whole_and_rerun_with_nothing_lost(tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/results_format_1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = Folder(tmp_path)
    (folder.results / "figures/mine.png").write_text("mine")
    old = folder.published()
    tables = {
        name: folder.table(name) for name in ("counts", "summary", "ftest", "direction", "gaps")
    }
    assert json.loads(old["manifest.json"])["format"] == 1 and len(tables["counts"]) == 4
    assert folder.planned() and folder.published() == old

    done = folder.run("--configfile", "results/resolved_config.yaml", "--config", "joint=False")
    new = folder.published()
    assert old.keys() <= new.keys() and new["figures/mine.png"] == b"mine"
    assert json.loads(new["manifest.json"])["format"] == FORMAT and "damaged" not in done.stderr
    for name, table in tables.items():
        figures = [column for column in table if not re.search(REJUDGED, column)]
        pd.testing.assert_frame_equal(folder.table(name)[figures], table[figures])
