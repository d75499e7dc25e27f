"""The three auditors' jobs, as the docs give them and as workflows."""

import pandas as pd
import pytest
import yaml

import fairboot
from tests.support import ROOT, Folder


@pytest.mark.slow
def test_the_examples_give_the_audits_tables_and_fail_its_gate(tmp_path):
    datasets = {}
    for job in ("hiring", "lending", "clinical"):
        datasets |= yaml.safe_load((ROOT / f"examples/{job}.yaml").read_bytes())["datasets"]
    for dataset in datasets.values():
        dataset["path"] = str(ROOT / "examples" / dataset["path"])
    datasets["applicants"]["control"] = {"score": {"cuts": [40]}}
    config = {"datasets": datasets, "fail_on": "exceeds", "bootstrap": {"resamples": 20}}
    study = Folder(tmp_path).configure(config | {"joint": False})  # so that no model widens another
    done = study.run(check=False)
    assert done.returncode and "`fail_on: exceeds` fails on" in done.stderr
    assert not (study.results / "OUTDATED.txt").exists() and list(study.results.rglob("ll144.html"))
    audits = {
        ("applicants", "impact"): {
            "score": "score",
            "group": ["sex", "race"],
            "preset": "ll144",
            "min_share": 0.02,
        },
        ("amounts", "adjusted"): {
            "value": "amount",
            "group": "age",
            "control": ["duration", "purpose"],
            "cuts": {"age": [25], "duration": [12, 24, 36]},
        },
        ("visits", "gaps"): {
            "score": "risk",
            "label": "readmitted",
            "group": "sex",
            "cluster": "patient",
        },
    }
    for (name, table), options in audits.items():
        ours = study.table(table).query(f"dataset == '{name}'").set_index(["group", "attribute"])
        theirs = (
            fairboot.audit(datasets[name]["path"], **options, joint=False)
            .table(table)
            .set_index(["group", "attribute"])
        )
        pd.testing.assert_frame_equal(
            *(own[["low", "high"]].sort_index() for own in (ours, theirs))
        )
    assert len(study.table("adjusted").query("dataset == 'applicants'")) == 1 + 4 + 9
