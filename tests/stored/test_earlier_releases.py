"""What the release 64b9ac3 stored opens whole. fixtures/make_format_2.py made it."""

import json
import re
import tarfile

import pandas as pd
import pytest

import fairboot
from tests.support import REJUDGED, ROOT, Folder


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/results_format_2.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return Folder(tmp_path)


def assert_same_figures(table, before, name):
    kept = [key for key in before if not re.search(REJUDGED, key)]
    if "metric" in table:  # a score has gained a metric
        table = table[table.metric != "calibration_slope"].reset_index(drop=True)
    assert len(table) == len(before)
    if not len(table):
        return
    table = table[kept].copy()
    if name == "gaps":  # a calibration bias has gained a ratio
        ratios = ["ratio", "ratio_low", "ratio_high"]
        table[ratios] = table[ratios].mask(
            table.metric == "calibration_bias", before[ratios], axis=0
        )
    if name == "fairness":  # and a spread's outer limit needs no adjustment
        assert (table.high.fillna(0) <= before.high.fillna(0) + 1e-9).all()
        table["high"] = before.high
    # Each pair has its own standard deviation, and gains from the clusters that it shares.
    for column in [key for key in kept if re.search("low$|high$|detectable", key)]:
        assert table[column].tolist() == pytest.approx(
            before[column].astype(float).tolist(), abs=0.01, rel=0.05, nan_ok=True
        )
        table[column] = before[column]
    pd.testing.assert_frame_equal(table, before[kept], rtol=1e-9, check_dtype=False)


@pytest.mark.parametrize("file", ["read.pkl", "unread.pkl"])
def test_pickled_results_give_their_tables_findings_and_files(stored, file):
    results = fairboot.load(stored.path / file)
    for key, tables in json.loads((stored.path / "expected.json").read_text()).items():
        result = results[key]
        del tables["findings"]
        assert any("earlier release" in warning for warning in result.warnings)
        if (file, key) == ("unread.pkl", "lazy"):
            del tables["thresholds"]
        for name, records in tables.items():
            assert_same_figures(result.table(name), pd.DataFrame(records), name)
        assert result.findings[0][:40] in " ".join(str(result).split())
        if file == "read.pkl":
            result.report(stored.path / "page.html")
            result.to_excel(stored.path / "book.xlsx")


@pytest.mark.skipif(pd.__version__ < "3", reason="The release pickled them with pandas 3.")
def test_saved_models_decide_as_they_did(stored):
    rows = pd.read_csv(stored.path / "t.csv")
    files = list(stored.results.glob("models/*/*/*/*/model.pkl"))
    assert len(files) == 4
    for file in files:
        (predictions,) = file.parent.glob("predictions.*")
        before = pd.read_parquet(predictions)
        decided = fairboot.load_model(file).predict(rows.iloc[before.row], random_state="study")
        assert list(decided) == list(before.decision)


@pytest.mark.slow
def test_results_of_format_2_rerun_to_the_same_figures(stored):
    names = ("counts", "summary", "ftest", "gaps", "impact", "fairness", "comparisons")
    before = {name: stored.table(name) for name in names}
    stored.run("--configfile", "results/resolved_config.yaml")
    for name, table in before.items():
        assert_same_figures(stored.table(name), table, name)


def test_a_file_that_is_no_pickle_is_refused(tmp_path):
    (tmp_path / "audit.pkl").write_text("a,b")
    with pytest.raises(fairboot.InputError, match=r"Cannot load .*audit\.pkl"):
        fairboot.load(tmp_path / "audit.pkl")
