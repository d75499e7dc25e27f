"""The steps that fit things, run in this process."""

from importlib import import_module

import numpy as np
import pytest

from fairboot.config.study import Study
from fairboot.models.mitigations import MITIGATIONS
from fairboot.pipeline.job import Job
from fairboot.pipeline.study_nodes import build_graph
from fairboot.stored.parquet import read_records
from tests.support import people

FITTING = (
    "prepare_data",
    "split_rows",
    "train_model",
    "crossfit_model",
    "train_mitigated",
    "postprocess_model",
)


def fit(folder, table, spoil=None, **config):
    """Each fitting node's records. `spoil` changes the table once the split has been drawn."""
    spec = {"path": "t.csv", "label": "label", "sensitive": "group", "exclude": "decision"}
    study = Study.model_validate({"datasets": {"t": spec}} | config)

    def run(*rules):
        nodes = [
            node for node in build_graph(study, folder, "").nodes.values() if node.rule in rules
        ]
        for node in nodes:
            import_module(f"fairboot.steps.{node.rule}").run(
                Job(node.settings, node.inputs, node.outputs)
            )
        return nodes

    table.to_csv(folder / "t.csv", index=False)
    (split,) = read_records(run(*FITTING[:2])[1].outputs["held"])
    if spoil:
        spoil(table.copy(), np.flatnonzero(split["held"])).to_csv(folder / "t.csv", index=False)
    return {
        node.name: read_records(next(iter(node.outputs.values())))
        for node in run(FITTING[0], *FITTING[2:])[1:]
    }


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_held_out_rows_cannot_influence_anything_fitted(tmp_path):
    """Spoil all held-out rows but twenty: no prediction for a training row, or for those, moves."""

    def spoil(table, held):
        table.loc[held[20:], ["skill", "town", "group"]] = 1e6, "Nowhere", "b"
        table.loc[held, "label"] = 1 - table.label[held]
        return table

    table = people().assign(skill=lambda f: f.skill.mask(f.index % 7 == 0))
    config = {
        "learners": [{"name": "logreg_l2", "out_of_fold": True}],
        "inputs": "aware",
        "mitigations": list(MITIGATIONS),
    }
    clean, spoiled = fit(tmp_path, table, **config), fit(tmp_path, table, spoil, **config)
    assert len(clean) == len(MITIGATIONS) + 2
    for name, records in clean.items():
        for ours, theirs in zip(records, spoiled[name], strict=True):
            kept = slice(None) if ours.get("part") == "training" else slice(20)
            for key in ("chance", "score"):
                assert ours[key] is None or ours[key][kept] == pytest.approx(
                    theirs[key][kept], abs=1e-12
                )
    assert any(
        not np.array_equal(clean[name][-1]["chance"], spoiled[name][-1]["chance"]) for name in clean
    )


def test_flips_equal_those_of_a_model_asked_twice(tmp_path):
    from sklearn.linear_model import LogisticRegression

    table = (
        people(600)
        .drop(columns="town")
        .assign(label=lambda f: f.label | (f.group == "b") & (f.skill > -1.2))
    )
    found = fit(tmp_path, table, learners="logreg", mitigations="none")
    (aware,), (unaware,) = (
        found[f"postprocess_model/t.logreg.{each}.none.splits0-1"] for each in ("aware", "unaware")
    )
    held, features = aware["held"], np.column_stack([table.skill, table.group == "b"])
    model = LogisticRegression(C=np.inf, tol=1e-8).fit(features[~held], table.label[~held])
    expected = model.predict(features[held]) != model.predict(features[held] * [1, -1] + [0, 1])
    assert np.array_equal(aware["flipped"], expected) and expected.any()
    assert not unaware["flipped"].any()
