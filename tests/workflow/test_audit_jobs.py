"""The auditors' jobs, as the docs give them and as workflows."""

import pytest
import yaml

import fairboot
from tests.api.test_classes import animals
from tests.support import ROOT, Folder


@pytest.mark.slow
def test_the_examples_give_the_audits_tables_and_fail_its_gate(tmp_path):
    datasets = {}
    for job in ("hiring", "lending", "pay", "funnel", "clinical", "prompts"):
        datasets |= yaml.safe_load((ROOT / f"examples/{job}.yaml").read_bytes())["datasets"]
    for dataset in datasets.values():
        dataset["path"] = str(ROOT / "examples" / dataset["path"])
    animals().to_csv(path := tmp_path / "animals.csv", index=False)
    of_classes = {"label": "y", "decisions": "p", "sensitive": "g", "multiclass": True}
    datasets["animals"] = of_classes | {"path": str(path)}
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
        ("loans", "adjusted regression explained"): {
            "decision": "approved",
            "group": "race",
            "control": ["credit_score", "debt_to_income", "purpose"],
        },
        ("estimated", "gaps impact"): {
            "decision": "approved",
            "probability": {"White": "white", "Black": "black", "Hispanic": "hispanic"},
        },
        ("salaries", "adjusted regression explained"): {
            "value": "pay",
            "log": True,
            "group": "sex",
            "control": ["grade", "unit", "years"],
        },
        ("funnel", "stages stage_gaps"): {
            "stage": ["screened", "interviewed", "offered"],
            "count": "people",
            "group": "sex",
        },
        ("visits", "gaps net_benefit"): {
            "score": "risk",
            "threshold": 0.2,
            "label": "readmitted",
            "assistive": True,
            "group": "sex",
            "cluster": "patient",
        },
        ("animals", "gaps classes"): {
            "label": "y",
            "decision": "p",
            "group": "g",
            "multiclass": True,
        },
        ("prompts", "gaps"): {"decision": "invited", "group": "group", "cluster": ["cv", "name"]},
    }
    for (name, tables), options in audits.items():
        audit = fairboot.audit(datasets[name]["path"], **options, favorable=True, joint=False)
        for table in tables.split():
            ours = study.table(table).query(f"dataset == '{name}'")
            for end in ("low", "high"):
                assert sorted(ours[end].dropna()) == pytest.approx(
                    sorted(audit.table(table)[end].dropna())
                )
            assert len(ours), (name, table)
    assert len(study.table("adjusted").query("dataset == 'applicants'")) == 1 + 4 + 9
