"""A researcher's study: cross-fitted, repeated, with their own method, metric and sweep."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef

import fairboot
from tests.conftest import made_once
from tests.support import ROOT, Folder, papers_datasets, people, rules

TABLE = people(300).drop(columns="decision")
CONFIG = {
    "datasets": {
        "t": {
            "path": "t.csv",
            "label": {"column": "label", "favorable": True},
            "sensitive": "group",
        }
    },
    "cross_fit": 3,
    "splits": 2,
    "learners": [{"name": "logreg", "search": {"C": [0.01, 1]}, "folds": 2}],
    "inputs": "unaware",
    "mitigations": [
        "none",
        "equal_opportunity",
        {"name": "mine", "estimator": "my_methods.ShiftedThresholds", "sweep": {"strength": [1]}},
    ],
    "fairness_metrics": ["demographic_parity", "sklearn.metrics.matthews_corrcoef"],
    "bootstrap": {"resamples": 20},
}


@pytest.fixture(scope="module")
def research(tmp_path_factory):
    def make(folder):
        TABLE.to_csv(folder.path / "t.csv", index=False)
        shutil.copy(ROOT / "examples/my_methods.py", folder.path)
        return folder.configure(CONFIG).run("all", "models")

    return made_once(tmp_path_factory, "research", make)


def file_of(study, mitigation, name):
    (path,) = study.results.glob(f"models/t/logreg/unaware/{mitigation}*/{name}")
    return path


def test_each_split_holds_every_source_row_once(research):
    found = pd.read_parquet(file_of(research, "none", "predictions.parquet"))
    assert found.row.tolist() == [*range(300)] * 2
    assert found.label.tolist() == TABLE.label[found.row].tolist()
    assert found.groupby(["split", "fold"]).size().tolist() == [100] * 6
    assert (found.decision == (found.score > 0.5)).all()
    assert len(research.table("hyperparameters").query("mitigation == 'none'")) == 6


def test_an_audit_of_the_predictions_gives_the_studys_figures(research):
    file = file_of(research, "equal_opportunity", "predictions.parquet")
    ours = fairboot.audit(
        file,
        "label",
        "decision",
        "group",
        keep={"split": 1},
        favorable=True,
        metric=["fnr", "selection_rate", "fpr"],
    ).gaps
    theirs = research.table("gaps").query("mitigation == 'equal_opportunity' and split == 1")
    theirs = theirs[: len(ours)].reset_index()
    assert ours.estimate.tolist() == pytest.approx(theirs.estimate.tolist())
    # The study also judges a metric of its own, which takes a share of the risk.
    widths = (theirs.high - theirs.low) / (ours.high - ours.low)
    assert widths[ours.judged].between(1, 1.1).all()


def test_a_metric_of_ones_own_is_computed_by_group_and_said_to_be_uncalibrated(research):
    rows = pd.read_parquet(file_of(research, "none", "predictions.parquet")).query("split == 0")
    expected = [
        matthews_corrcoef(own.label, own.decision)
        for _, own in rows.groupby("group", observed=True)
    ]
    found = research.table("groups").query("mitigation == 'none' and split == 0")
    assert found[found.metric.str.endswith("corrcoef")].estimate.tolist() == pytest.approx(expected)
    assert research.table("warnings").warning.str.contains("none of fairboot's calibration").any()


def test_the_result_across_splits_is_their_mean_and_counts_no_row_twice(research):
    query = "mitigation == 'none' and metric == 'accuracy'"
    splits = research.table("fairness").query(query)
    across = research.table("across_splits").query(f"{query} and group.isna()").iloc[0]
    assert across.estimate == pytest.approx(splits.estimate.mean())
    assert across.high - across.low == pytest.approx((splits.high - splits.low).mean(), rel=0.02)
    mine = research.table("across_comparisons").iloc[-1]
    assert mine.mitigation == "mine strength=1" and mine.estimate < 0
    assert mine.gap_change == pytest.approx(mine.gap - mine.baseline_gap)
    assert research.table("sweeps").value.unique().tolist() == [1]


def test_the_table_across_splits_names_every_metric_and_marks_what_needs_the_group(research):
    caption, _, *lines = (research.results / "tables/across_splits.md").read_text().splitlines()
    header, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    rows = {row[0]: row for row in rows}
    assert header[1:4] == [
        "Accuracy ↑",
        "Demographic parity difference ↓",
        "matthews_corrcoef spread ↓",
    ]
    assert {"LogReg", "EqOpp‡", "mine (strength = 1)‡"} < rows.keys()
    assert "↓ Lower is better. ‡ The method needs" in caption
    means = research.table("across_splits").query("mitigation == 'none' and group.isna()")
    means = means.set_index("metric").estimate
    shown = [float(cell.split()[0]) for cell in rows["LogReg"][2:4]]
    assert shown[0] == pytest.approx(100 * means["demographic_parity_difference"], abs=0.05)
    assert shown[1] == pytest.approx(means["sklearn.metrics.matthews_corrcoef"], abs=0.005)


def test_a_pdf_has_no_type_3_font_and_no_title(research):
    files = list(research.results.glob("figures/*.pdf"))
    assert len(files) == 5
    for content in (file.read_bytes() for file in files):
        assert b"/Type3" not in content and b"/FontFile2" in content
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed (Debian: apt-get install poppler-utils)")
    for file in files:
        text = subprocess.check_output(["pdftotext", file, "-"], text=True)
        title = "Accuracy and fairness" if file.stem == "across_splits" else "t, by group"
        assert "accuracy" in text and title not in text


@pytest.mark.parametrize("mitigation", ["none", "equal_opportunity", "mine"])
def test_a_saved_model_gives_the_stored_decisions(research, mitigation, monkeypatch):
    monkeypatch.syspath_prepend(research.path)
    model = fairboot.load_model(file_of(research, mitigation, "model.pkl"))
    stored = pd.read_parquet(file_of(research, mitigation, "predictions.parquet"))[:300]
    rows = TABLE.drop(columns="label")
    decided = model.predict(rows, fold=stored.fold, random_state="study")
    assert decided.tolist() == stored.decision.tolist()
    alone = [model.predict_proba(rows[at : at + 1], fold=stored.fold[at])[0, 1] for at in range(9)]
    assert alone == pytest.approx(stored.chance[:9].tolist())
    new = pd.DataFrame({"SKILL": ["3", None], "town": ["Oslo", "köln"], "group": ["c", None]})
    assert model.predict(new)[0] == 1
    with pytest.raises(fairboot.InputError, match="no column 'skill'"):
        model.predict(new.drop(columns="SKILL"))


@pytest.mark.slow
def test_editing_a_mitigation_reruns_only_its_nodes(research, tmp_path):
    study = Folder(shutil.copytree(research.path, tmp_path / "copy", symlinks=True))
    with (study.path / "my_methods.py").open("a") as source:
        source.write("\n")
    planned = study.planned()
    assert "train_mitigated" in rules(planned)
    assert all(".mine" in node for node in planned if "/t.logreg" in node)
    assert not rules(planned) & {"prepare_data", "split_rows", "train_model", "postprocess_model"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_cross_fitting_settles_compas(tmp_path, seed):
    datasets = {"compas": papers_datasets()["compas"]}
    study = Folder(tmp_path).configure({"datasets": datasets, "cross_fit": 5, "seed": seed})
    study.run("aggregate")
    gaps = study.table("gaps").query("dataset == 'compas' and metric == 'true_positive_rate'")
    assert np.isin(gaps.verdict, ["exceeds", "within"]).sum() >= 11
    tests = study.table("comparisons").query("dataset == 'compas' and metric != 'accuracy'")
    assert tests.verdict.tolist() == ["better"] * 8


@pytest.mark.slow
@pytest.mark.parametrize("example", ["fixed_test", "own_method", "sweep"])
def test_the_examples_run(tmp_path, example):
    study = Folder(tmp_path)
    study.run("all", "models", "--configfile", ROOT / f"examples/{example}.yaml", configured=False)
    assert study.table("across_splits").query("metric == 'accuracy'").estimate.median() > 0.6
    assert list(study.results.rglob("model.pkl"))
