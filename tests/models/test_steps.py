"""The steps that fit things, run in this process."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from fairboot.config.design import Design
from fairboot.config.slices import Slices
from fairboot.config.study import Study
from fairboot.models.mitigations import MITIGATIONS
from fairboot.steps.job import Job
from fairboot.stored.parquet import read_records
from tests.support import people

# The tests of these two have whole studies.
METHODS = [name for name in MITIGATIONS if name not in ("certified", "leave_out")]


def fit(folder, table, spoil=None, **config):
    """Each fitting job's records. `spoil` changes the table once the split has been drawn."""
    spec = {"path": "t.csv", "label": "label", "sensitive": "group", "exclude": "decision"}
    design = Design(Study.model_validate({"datasets": {"t": spec}} | config), folder)
    slices, found = Slices(design, set(), folder), {}
    files = {name: [f"{name}.parquet"] for name in ("rows", "features", "held")}

    def run(rule, wildcards, outputs, inputs=None, **settings):
        settings |= {"names": design.names(wildcards), "seed": 0, "splits": [0, 1]}
        job = Job(settings, files | (inputs or {}), {name: f"{name}.parquet" for name in outputs})
        import_module(f"fairboot.steps.{rule}").run(job)
        return job.outputs[outputs[0]]

    def prepare(rows):
        rows.to_csv("t.csv", index=False)
        settings = dict.fromkeys(["member", "url", "sha256", "files", "test"]) | {
            "table": slices.reading(dataset)
        }
        run("prepare_data", dataset, ["rows", "features"], {"source": ["t.csv"]}, **settings)

    dataset = {"dataset": "t"}
    prepare(table)
    split, *_ = read_records(
        run("split_rows", dataset, ["held"], holding_out=slices.holding_out(dataset))
    )
    if spoil:
        prepare(spoil(table.copy(), np.flatnonzero(split["held"])))
    for model in design.models():
        settings = {"learner": slices.learner(model), "mitigation": slices.mitigation(model)}
        base, inputs = {key: model[key] for key in list(model)[:3]}, {"out_of_fold": []}
        if model["mitigation"] not in design.mitigations("after"):
            rule = "train_mitigated"
        else:
            rule, scorers = "postprocess_model", {"train_model": "scores"}
            if design.needs_out_of_fold(model):
                scorers["crossfit_model"] = "out_of_fold"
            for scorer, name in scorers.items():
                inputs[name] = [str(Path(run(scorer, base, ["scores"], **settings)).rename(name))]
                found[scorer, model["inputs"]] = read_records(name)
        decisions = run(rule, model, ["decisions", "units"], inputs, **settings)
        found[model["mitigation"], model["inputs"]] = read_records(decisions)
    return found


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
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
        "mitigations": METHODS,
    }
    clean, spoiled = fit(tmp_path, table, **config), fit(tmp_path, table, spoil, **config)
    assert len(clean) == len(METHODS) + 2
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


def test_no_fold_influences_what_decides_on_it(tmp_path):
    """Spoil a fold's labels, and its rows but twenty: those twenty keep their predictions."""

    def spoil(table, held):
        table.loc[held[20:], ["skill", "town", "group"]] = 50, "Nowhere", "b"
        table.loc[held, "label"] = 1 - table.label[held]
        return table

    config = {
        "cross_fit": 3,
        "learners": [{"name": "logreg_l2", "out_of_fold": True, "folds": 2}],
        "inputs": "aware",
        "mitigations": [
            "none",
            "reweighing",
            "equalized_odds",
            "examples.my_methods.ShiftedThresholds",
        ],
    }
    clean, spoiled = fit(tmp_path, people(), **config), fit(tmp_path, people(), spoil, **config)
    for name in ("none", "reweighing", "equalized_odds", "ShiftedThresholds"):
        (ours,), (theirs,) = clean[name, "aware"], spoiled[name, "aware"]
        kept, others = np.flatnonzero(ours["fold"] == 0)[:20], ours["fold"] != 0
        assert ours["chance"][kept] == pytest.approx(theirs["chance"][kept], abs=1e-12)
        assert ours["chosen"][0] == theirs["chosen"][0]
        assert (ours["chance"][others] != theirs["chance"][others]).any()


def test_flips_equal_those_of_a_model_asked_twice(tmp_path):
    from sklearn.linear_model import LogisticRegression

    table = (
        people(600)
        .drop(columns="town")
        .assign(label=lambda f: f.label | (f.group == "b") & (f.skill > -1.2))
    )
    found = fit(tmp_path, table, learners="logreg", mitigations="none")
    (aware,), (unaware,) = (found["none", inputs] for inputs in ("aware", "unaware"))
    held, features = aware["held"], np.column_stack([table.skill, table.group == "b"])
    model = LogisticRegression(C=np.inf, tol=1e-8).fit(features[~held], table.label[~held])
    expected = model.predict(features[held]) != model.predict(features[held] * [1, -1] + [0, 1])
    assert np.array_equal(aware["flipped"], expected) and expected.any()
    assert not unaware["flipped"].any()
