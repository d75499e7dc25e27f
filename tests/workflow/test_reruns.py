"""Exactly what a change affects is computed again."""

import copy
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import pandas as pd
import pytest

from fairboot.models.outside_code import code_digests, own_folders
from fairboot.pipeline.code_digest import modules_behind
from fairboot.pipeline.settings_files import SettingsFiles
from fairboot.storage import checksum
from fairboot.stored.stamps import Stamp, Stamps
from tests.support import ROOT, SMALL_STUDY, rules

SUMMARIES = {
    "write_tables",
    "write_ftest",
    "write_paper_table",
    "draw_figure",
    "write_manifest",
    "write_report",
    "compare_models",
    "ftest_models",
}


def reversed_keys(value):
    return (
        {key: reversed_keys(value[key]) for key in reversed(value)}
        if isinstance(value, dict)
        else value
    )


def test_no_change_runs_nothing_even_when_moved_touched_and_without_snakemakes_records(study):
    shutil.rmtree(study.path / ".snakemake")
    (study.path / "sgc.csv").touch()
    before = study.stamps()
    study.planned("--config", "seed=1")  # a dry run of another config leaves no trace
    assert "Nothing to be done" in study.run().stderr and study.stamps() == before


def test_after_a_clean_run_snakemakes_summary_shows_nothing_pending(finished):
    rows = [line.split("\t") for line in finished.run("--summary").stdout.splitlines()[1:]]
    assert len(rows) > 50 and {tuple(row[-2:]) for row in rows} == {("ok", "no update")}


def test_the_rule_graph_shows_the_stages_in_order(finished):
    graph = finished.run("--rulegraph").stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    stages = "prepare_data split_rows train_model postprocess_model bootstrap_shard aggregate_model"
    assert set(pairwise([*stages.split(), "ftest_models", "draw_figure"])) <= edges
    assert set(names.values()) - {after for _, after in edges} == {"prepare_data"}


def test_results_dated_in_the_future_are_not_taken_for_current(study):
    for path in study.results.rglob("*.*"):
        os.utime(path, (2e9 + 1e8,) * 2)
    assert "aggregate_model" in rules(study.planned("--config", "tolerance=0.2"))


def test_reordering_keys_runs_nothing(study):
    assert study.configure(reversed_keys(SMALL_STUDY)).planned() == set()


def test_the_resolved_config_is_the_same_study(study):
    assert study.planned("--configfile", "results/resolved_config.yaml") == set()


def test_a_new_alpha_reruns_no_training_or_resampling(study):
    nodes = study.configure(SMALL_STUDY | {"ftest": {"alphas": [0.01]}}).planned()
    assert rules(nodes) == SUMMARIES - {"compare_models", "write_tables"}


def test_a_new_fairness_metric_reruns_no_resampling(study):
    nodes = study.configure(SMALL_STUDY | {"fairness_metrics": ["equalized_odds"]}).planned()
    assert rules(nodes) == SUMMARIES | {"aggregate_model"}


def test_favorable_reruns_no_resampling_and_the_old_results_cannot_be_reported(study):
    config = copy.deepcopy(SMALL_STUDY)
    config["datasets"]["sgc"]["label"]["favorable"] = False
    said = study.configure(config).run("--dry-run").stdout
    assert set(re.findall(r"Updated input files: results/settings/(\w+/\w+)", said)) >= {
        "sgc/aggregate_model"
    }
    assert rules(re.findall(r"log: results/logs/(\S+)", said)) - SUMMARIES == {"aggregate_model"}
    assert "not those of this config" in study.run("--report", "r.html", check=False).stderr


def test_a_learners_fingerprint_follows_nested_estimators_and_their_imports(tmp_path, monkeypatch):
    (tmp_path := tmp_path / "my-packages").mkdir()
    (tmp_path / "inner_learner.py").write_text("def make():\n    import numpy, inner_helper")
    (tmp_path / "inner_helper.py").write_text("DEPTH = 1")
    monkeypatch.syspath_prepend(tmp_path)
    learner = {
        "estimator": "sklearn.ensemble.BaggingClassifier",
        "params": {"estimator": {"estimator": "inner_learner.make"}},
    }
    assert list(code_digests(learner)) == ["inner_helper", "inner_learner"]
    assert own_folders(learner) == {tmp_path}


def test_planning_leaves_the_date_of_a_fresh_result_alone(tmp_path):
    (output := tmp_path / "table.csv").write_text("a")
    stamps = Stamps(tmp_path)
    stamps.write(str(output), Stamp("rule", "another recipe", 1, checksum(output)))
    written = output.stat().st_mtime
    name, is_current = SettingsFiles(stamps, print).provide("settings/job", {}, [str(output)])
    assert not is_current and (tmp_path / name).stat().st_mtime > output.stat().st_mtime == written


def test_a_change_to_sgc_touches_no_compas_node(study):
    config = copy.deepcopy(SMALL_STUDY)
    config["datasets"]["sgc"]["test_size"] = 100
    shutil.rmtree(study.path / ".snakemake")
    nodes = study.configure(config).planned()
    assert "train_model/sgc.logreg.aware.splits0-1" in nodes and not [
        each for each in nodes if "compas" in each
    ]


@pytest.mark.parametrize(
    ("key", "new"),
    [
        ("mitigations", "equalized_odds"),
        ("mitigations", "reweighing"),
        ("learners", "random_forest"),
    ],
)
def test_a_new_mitigation_or_learner_adds_only_its_own_nodes(study, key, new):
    nodes = study.configure(SMALL_STUDY | {key: [*SMALL_STUDY[key], new]}).planned()
    assert rules(each for each in nodes if new not in each) == SUMMARIES
    assert "bootstrap_shard" in rules(nodes)


def test_more_resamples_compute_only_the_new_shards(study):
    nodes = study.configure(SMALL_STUDY | {"bootstrap": {"resamples": 1600}}).planned()
    assert rules(nodes) - SUMMARIES == {"bootstrap_shard", "aggregate_model"}
    assert {each.rpartition(".")[2] for each in nodes if each.startswith("bootstrap")} == {
        "shard800-1600"
    }


@pytest.mark.slow
def test_more_splits_keep_the_first_and_give_components(study):
    first, before = study.table("counts"), study.stamps()
    study.configure(SMALL_STUDY | {"splits": 6}).run("tables")
    assert all(study.stamps()[path] == time for path, time in before.items() if "splits0-1" in path)
    assert study.table("counts").query("split == 0").reset_index(drop=True).equals(first)
    parts = study.table("components").query("metric == 'true_positive_rate_gap'")
    assert (
        set(parts.splits) == {6} and ((parts.coin_flips > 0) == (parts.mitigation != "none")).all()
    )


def test_another_older_file_as_the_path_reruns_its_dataset(study):
    (study.path / "old.csv").write_text((study.path / "compas.csv").read_text())
    os.utime(study.path / "old.csv", (0, 0))
    config = copy.deepcopy(SMALL_STUDY)
    config["datasets"]["sgc"]["path"] = "old.csv"
    assert {"prepare_data/sgc", "aggregate_model/sgc.logreg.aware.none"} <= study.configure(
        config
    ).planned()


def test_data_replaced_by_an_older_file_reruns_what_depends_on_it(study):
    data = study.path / "sgc.csv"
    data.write_text(data.read_text().replace("a,", "b,", 1))
    os.utime(data, (0, 0))
    nodes = study.planned()
    assert rules(nodes) >= {"prepare_data", "train_model", "bootstrap_shard", "write_report"}
    assert not [each for each in nodes if "compas" in each]
    assert "train_model" in rules(study.planned("train"))


@pytest.fixture
def package(study, tmp_path):
    """A copy of the source, which the study now runs."""
    for name in ("Snakefile", "config.yaml", "workflow", "profiles", "envs"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    study.snakefile = tmp_path / "Snakefile"
    return tmp_path / "workflow" / "fairboot"


@pytest.mark.parametrize(
    ("file", "rerun", "kept"),
    [
        ("models/encoding.py", "train_model", "split_rows"),
        ("core/metrics.py", "aggregate_model", "bootstrap_shard"),
        ("report/pages/templates/report.css", "write_report", "draw_figure"),
    ],
)
def test_edited_code_reruns_what_depends_on_it(study, package, file, rerun, kept):
    with (package / file).open("a") as source:
        source.write("\n")
    found = rules(study.planned())
    assert rerun in found and kept not in found


def test_editing_words_or_a_figure_reruns_no_training_or_resampling(study, package):
    edits = {
        "report/definitions.py": ("The row in words.", "The row, as a sentence."),
        "report/sentences.py": ("too few people", "very few people"),
        "report/words/findings.py": ("at the widest", "at its widest"),
        "report/figures/panels.py": ("\n", "\n\n"),
        "spec/columns.py": (
            'Field(description="The true outcome.")',
            'Field(\n        description=(\n"What truly"\n" happened."\n),\n    )',
        ),
    }
    for file, (old, new) in edits.items():
        code = (package / file).read_text("utf-8")
        assert old in code
        (package / file).write_text(code.replace(old, new, 1), "utf-8")
    found = rules(study.planned())
    assert {"write_report", "draw_figure"} <= found
    assert not [
        rule for rule in found if rule.startswith(("prepare", "split", "train", "post", "boot"))
    ]


@pytest.mark.slow
def test_the_code_fingerprint_covers_all_that_the_steps_import():
    code = (
        "import sys, importlib\nfor name in sys.argv[1:]:\n importlib.import_module(name)\n own ="
        " [m for m in sys.modules if m.startswith('fairboot')]\n print(*(m for m in own if not"
        " hasattr(sys.modules[m], '__path__')))\n [sys.modules.pop(m) for m in own]"
    )
    rules_with_steps = [path.stem for path in ROOT.glob("workflow/fairboot/steps/[a-z]*.py")]
    steps = [f"fairboot.steps.{rule}" for rule in rules_with_steps]
    done = subprocess.run(
        [sys.executable, "-c", code, *steps], capture_output=True, text=True, check=True
    )
    for step, line in zip(steps, done.stdout.splitlines(), strict=True):
        assert set(line.split()) <= modules_behind(step)


def test_one_model_and_one_stage_can_be_asked_for(study):
    shutil.rmtree(study.results)
    nodes = study.planned("results/models/sgc/logreg/aware/none/summary.csv")
    assert len(nodes) == 7 and all("sgc" in each for each in nodes)
    assert rules(study.planned("train")) == {"prepare_data", "split_rows", "train_model"}


@pytest.mark.slow
def test_tables_are_the_same_bytes_on_one_core_with_another_shard_size(study, finished):
    shutil.rmtree(study.results)
    study.configure(SMALL_STUDY | {"bootstrap": {"shard_size": 333}}).run("tables", cores=1)
    assert study.tables() == finished.tables()


@pytest.mark.slow
def test_a_folder_gives_its_files_study_and_a_new_part_reruns_only_that_dataset(study):
    before, table = study.tables(), pd.read_csv(study.path / "sgc.csv")
    for year, part in enumerate((table[:250], table[250:])):
        (folder := study.path / "parts" / f"year={year}").mkdir(parents=True)
        part.to_parquet(folder / "part.parquet")
    config = copy.deepcopy(SMALL_STUDY)
    for path in ("parts", "parts/*/*.parquet"):
        config["datasets"]["sgc"] |= {"path": path, "exclude": ["year"]}
        study.configure(config).run()
        assert study.tables() == before and not study.planned()
    table[:9].to_parquet(folder / "more.parquet")
    planned = study.planned()
    assert "prepare_data/sgc" in planned and not any("/compas" in node for node in planned)
