"""A study that certifies its cut-offs, and leaves each feature out in turn."""

import numpy as np
import pandas as pd
import pytest

import fairboot
from tests.support import Folder, people, rules

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("certified")]
CERTIFIED = {"method": "certified", "metric": "true_positive_rate", "tolerance": 0.1}
CONFIG = {
    "datasets": {
        "jobs": {
            "path": "jobs.csv",
            "label": {"column": "label", "favorable": True},
            "sensitive": "group",
            "test": {"where": {"part": "test"}},
        }
    },
    "learners": ["logreg"],
    "inputs": ["unaware"],
    "mitigations": [
        "none",
        CERTIFIED,
        CERTIFIED | {"name": "strict", "tolerance": 0.005},
        "leave_out",
    ],
    "gate_metrics": ["true_positive_rate"],
    "bootstrap": {"resamples": 20},
}


def jobs():
    """`skill` is recorded too low for one group, and `exam` is not."""
    table = people(16_000).drop(columns="decision")
    exam = 1.2 * table.label + np.random.default_rng(1).normal(size=len(table))
    return table.assign(exam=exam.round(2), part=np.where(table.index % 2, "test", "train"))


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("certified")).configure(CONFIG)
    jobs().to_csv(folder.path / "jobs.csv", index=False)
    folder.run("all", "models")
    return folder


def test_the_certified_rule_holds_and_the_study_goes_on_without_one(searched):
    gaps = searched.table("gaps").query("metric == 'true_positive_rate'").set_index("mitigation")
    assert abs(gaps.estimate["certified"]) < 0.1 < abs(gaps.estimate["none"])
    assert gaps.estimate["strict"] == gaps.estimate["none"]
    findings = (searched.results / "findings.txt").read_text("utf-8")
    assert "“strict” could certify no cut-offs in 1 of 1 fit" in findings
    folder = searched.results / "models/jobs/logreg/unaware/certified"
    saved = fairboot.load_model(folder / "model.pkl").predict(jobs().query("part == 'test'"))
    assert np.array_equal(saved, pd.read_parquet(folder / "predictions.parquet").decision)


def test_the_findings_name_the_models_within_the_limits(searched):
    table = searched.table("within_limits").set_index("mitigation")
    assert {x for x in table.index if "leave" in x} == {
        f"leave_out_{x}" for x in ("skill", "town", "exam")
    }
    assert set(table.index[table.within]) - {"certified"} == {"leave_out_skill"}
    assert table.index[table.most_accurate].tolist() == [table[table.within].accuracy.idxmax()]
    findings = (searched.results / "findings.txt").read_text()
    assert f"{table.within.sum()} of 6 models" in findings and "leaving out skill" in findings


def test_another_tolerance_of_the_study_fits_nothing_again(searched):
    planned = rules(searched.planned("--config", "tolerance=0.2"))
    assert "aggregate_model" in planned and not {"certify_model", "train_mitigated"} & planned


def test_no_held_out_row_influences_the_rule(searched, tmp_path):
    table = jobs()
    is_held = table.part == "test"
    table.loc[is_held, ["label", "skill", "exam"]] = table.loc[
        is_held, ["label", "skill", "exam"]
    ].to_numpy()[::-1] * [1, 3, -1]
    other = Folder(tmp_path).configure(CONFIG | {"mitigations": [CERTIFIED]})
    table.to_csv(tmp_path / "jobs.csv", index=False)
    other.run("tables")
    ours, theirs = (
        folder.table("hyperparameters").query("mitigation == 'certified'").value.tolist()
        for folder in (searched, other)
    )
    assert ours == theirs and ours[0] == "true"
    assert (
        not other.table("counts")
        .tp.isin(searched.table("counts").query("mitigation == 'certified'").tp)
        .all()
    )
