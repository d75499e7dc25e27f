import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, true_positive_rate
from sklearn.metrics import accuracy_score

import fairboot
from fairboot.stored.parquet import read_columns, read_records
from tests.support import COMPAS, Folder, people

KEYS = ["dataset", "learner", "inputs", "mitigation", "split", "attribute"]


def test_tables_have_their_fixed_columns(paper):
    fixed = {
        "counts": "group protected tn fp fn tp",
        "summary": "metric estimate mean variance resamples",
        "ftest": "metric ratio p_value withheld",
        "direction": "against_protected against_reference tied",
    }
    for name, columns in fixed.items():
        table = paper.table(name)
        assert list(table)[: 6 + len(columns.split())] == KEYS + columns.split()
        assert len(table.groupby(KEYS)) == 24
    assert set(paper.table("counts").groupby(KEYS).rows.sum().droplevel(KEYS[1:]).items()) == {
        ("compas", 1150),
        ("sgc", 400),
    }


def test_every_models_metrics_equal_metricframe_on_its_decisions(paper):
    for names, summary in paper.table("summary").groupby(KEYS):
        rows = read_columns(paper.results / "data" / names[0] / "rows.parquet")
        (made,) = read_records(
            paper.results.joinpath("models", *names[:4], "decisions.splits0-1.parquet")
        )
        frame = MetricFrame(
            metrics={"accuracy": accuracy_score, "rate": true_positive_rate},
            y_true=rows["label"][made["held"]] * 1,
            y_pred=made["decision"] * 1,
            sensitive_features=rows[f"group:{names[5]}"][made["held"]],
        )
        ours = summary.set_index("metric").estimate[
            ["accuracy", "degree_of_fairness", "true_positive_rate_gap"]
        ]
        assert ours.tolist() == pytest.approx(
            [frame.overall.accuracy, 1 - frame.difference().rate, frame.by_group.rate.diff()[1]]
        )


def test_the_papers_finding_holds_and_harm_follows_the_labels_meaning(paper):
    assert (paper.table("ftest").query("mitigation == 'none'").p_value < 0.001).all()
    gaps = (
        paper.table("summary")
        .query("metric == 'true_positive_rate_gap'")
        .merge(paper.table("direction"), on=KEYS)
    )
    clear = gaps[gaps.estimate.abs() > gaps.variance**0.5]
    assert set(clear.dataset) == {"compas", "sgc"}
    assert (
        (clear.against_protected > 0.5) == ((clear.estimate > 0) == (clear.dataset == "compas"))
    ).all()


def test_the_run_ends_with_the_main_table_and_records_its_sources(paper, finished):
    for study in (paper, finished):  # with the short display, and with Snakemake's own
        assert "\nFindings\n" in study.output and "results/report.html" in study.output
    assert "Table 1. compas" in paper.output
    assert "Table 1" not in finished.output  # whose data are not the paper's
    manifest = json.loads((paper.results / "manifest.json").read_text())
    assert manifest["data"]["compas"]["sha256"] == hashlib.sha256(COMPAS.read_bytes()).hexdigest()
    assert (
        manifest["versions"]["numpy"] == np.__version__
        and manifest["config"]["bootstrap"]["resamples"] == 800
    )
    assert (
        len(list(paper.results.glob("figures/*.png")))
        == len(list(paper.results.glob("figures/*.pdf")))
        == 6
    )
    assert (paper.results / "report.html").stat().st_size < 3e6


def test_snakemakes_own_report_has_the_captions(paper, tmp_path):
    paper.run("--report", tmp_path / "report.html", configured=False)
    assert "The findings in plain words" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_existing_decisions_and_every_option_together(tmp_path):
    rng = np.random.default_rng(0)
    table = people(500, groups="abc").assign(
        everyone=1, w=rng.uniform(1, 3, 500), person=np.arange(500) // 2, p=rng.random(500)
    )
    table.to_parquet(tmp_path / "t.parquet")
    shared = {
        "path": "t.parquet",
        "label": {"column": "label", "favorable": True},
        "weight": "w",
        "cluster": "person",
    }
    models = {"ours": {"column": "decision", "score": "p"}, "degenerate": "everyone"}
    config = {
        "datasets": {
            "given": shared | {"sensitive": ["group", "group+town"], "decisions": models},
            "trained": shared | {"sensitive": "group", "features": ["skill", "town"]},
        },
        "learners": ["logreg"],
        "inputs": ["aware"],
        "mitigations": ["none", "reweighing", {"method": "demographic_parity", "fit_on": "scores"}],
        "fairness_metrics": ["equalized_odds", "consistency", "flip_rate", "generalized_entropy"],
        "score_metrics": ["roc_auc", "brier_score"],
        "bootstrap": {"resamples": 200},
        "joint": False,  # so that the intervals are an audit's
    }
    folder = Folder(tmp_path).configure(config)
    folder.run("all", "resamples")

    options = {"weight": "w", "cluster": "person", "score": "p", "metric": config["score_metrics"]}
    audited = fairboot.audit(table, "label", "decision", "group", **options, joint=False).gaps
    ours = folder.table("gaps").query("learner == 'ours' and attribute == 'group'")
    assert ours[["estimate", "low", "high"]].to_numpy() == pytest.approx(
        audited[["estimate", "low", "high"]].to_numpy()
    )
    tests = folder.table("ftest")
    degenerate = tests.query("learner == 'degenerate' and metric == 'equalized_odds_difference'")
    assert (
        degenerate.ratio.isna().all()
        and set(degenerate.withheld) == {200}
        and degenerate.reason.str.contains("perfect").all()
    )
    assert tests.query("dataset == 'trained'").metric.nunique() == 4

    summary = (
        folder.table("summary")
        .query("learner == 'logreg' and mitigation == 'none'")
        .fillna({"group": ""})
        .set_index(["metric", "group"])
    )
    drawn = pd.read_parquet(folder.results / "models/trained/logreg/aware/none/resamples.parquet")
    for column, key in {
        "accuracy": ("accuracy", ""),
        "consistency": ("consistency", ""),
        "roc_auc[b]": ("roc_auc", "b"),
    }.items():
        assert drawn[column].var() == pytest.approx(summary.variance[key])


@pytest.mark.slow
def test_a_study_says_what_it_ignores_lacks_or_cannot_vouch_for(tmp_path):
    table = people(600).assign(
        n=lambda f: 1 + f.index % 3, age=lambda f: (f.index % 2).where(f.index > 99)
    )
    table.assign(rare=(table.index % 40 == 0) * 1).to_csv(tmp_path / "t.csv", index=False)
    shared = {"path": "t.csv", "label": "label", "sensitive": ["group", "age"], "favorable": True}
    config = {
        "datasets": {
            "given": shared | {"decisions": "decision", "count": "n", "test_size": 0.5},
            "trained": shared | {"features": "skill", "count": "n"},
            "flat": shared | {"features": "town", "label": "rare", "sensitive": "group"},
        },
        "learners": "logreg",
        "inputs": "aware",
        "mitigations": ["none", "reweighing", "equalized_odds"],
        "splits": 3,
        "bootstrap": {"resamples": 100},
        "joint": False,  # so that the intervals are an audit's
    }
    folder = Folder(tmp_path).configure(config)
    folder.run()
    said = {
        place: " ".join(own) for place, own in folder.table("warnings").groupby("where").warning
    }
    assert all(
        f"`{key}` has no effect" in said["given"] for key in ("splits", "mitigations", "test_size")
    )
    assert "199 row(s) have no value for 'age'" in said["trained"]
    assert "nearly everyone the same decision" in said["flat / logreg / aware / none"]

    rows = folder.table("counts").query("split == 0").groupby(KEYS).rows.sum()
    assert rows["given"].tolist() == [1001, 1200] and set(
        rows["trained"].xs("group", level="attribute")
    ) == {360}
    audited = fairboot.audit(
        table, "label", "decision", "group", count="n", favorable=True, joint=False
    ).impact
    ours = folder.table("impact").query("dataset == 'given' and attribute == 'group'")
    assert ours[["ratio", "low", "high"]].to_numpy() == pytest.approx(
        audited[["ratio", "low", "high"]].to_numpy()
    )

    flat, given, _, trained = (
        (folder.results / f"tables/table{n}.md").read_text() for n in range(1, 5)
    )
    assert (
        "first of 3 splits" in trained
        and "splits" not in given
        and "†" in flat
        and "†" not in trained
    )
    summary = folder.table("summary").query("dataset == 'given' and attribute == 'age'")
    row = summary.query("metric == 'degree_of_fairness'").iloc[0]
    assert f"{100 * row.estimate:.2f} / {100 * row['mean']:.2f}" in given
    assert "early everyone gets the same decision" in (folder.results / "report.html").read_text()


@pytest.mark.slow
def test_score_metrics_on_few_large_clusters_stay_within_the_declared_memory(tmp_path):
    table = people(300_000).assign(site=lambda frame: frame.index % 50)
    table.to_csv(tmp_path / "sites.csv", index=False)
    dataset = {"path": "sites.csv", "label": "label", "sensitive": ["group"], "cluster": "site"}
    dataset["decisions"] = {"ours": {"score": "skill", "threshold": 0}}
    config = {"datasets": {"sites": dataset}, "score_metrics": ["roc_auc"]}
    folder = Folder(tmp_path).configure(config)
    said = folder.run().stderr
    declared = re.findall(r"rule bootstrap_rows:.*?mem_mb=(\d+)", said, re.DOTALL)
    logs = [log.read_text() for log in folder.results.glob("logs/bootstrap_rows/*.log")]
    peaks = [int(re.search(r"peak memory (\d+) MB", log)[1]) for log in logs]
    assert 0 < max(peaks) <= min(map(int, declared))
