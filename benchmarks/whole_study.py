"""The paper's study from empty results/, beside one script that does it with MetricFrame.

The script's bootstrap is timed on one model of each dataset and scaled to all 24; its training
is timed in full. It draws no figures.

python -m benchmarks.whole_study [CHECKOUT]
scripts/with-slurm python -m benchmarks.whole_study --slurm

With the path of another checkout, such as a release's, it times the two in turn and no more.
"""

import resource
import subprocess
import sys
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn.metrics import true_positive_rate
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.one_model import metric_frame
from benchmarks.timing import ROOT, best_of, in_turn, run_study


def script_decisions(
    table: pd.DataFrame, label: pd.Series, sensitive: str, group: pd.Series, held: int
) -> list[pd.DataFrame]:
    train, test = train_test_split(table.index, test_size=held, stratify=label, random_state=0)
    learners = [
        LogisticRegression(C=np.inf, max_iter=5000),
        GridSearchCV(
            LogisticRegression(max_iter=5000), {"C": np.logspace(-4, 4, 10)}, scoring="neg_log_loss"
        ),
    ]
    made = []
    for model, dropped in product(learners, ([sensitive], [])):
        dummies = pd.get_dummies(table.drop(columns=dropped))
        scale = StandardScaler().fit(dummies.loc[train]).transform
        fitting, testing = scale(dummies.loc[train]), scale(dummies.loc[test])
        made.append(model.fit(fitting, label[train]).predict(testing))
        for constraint in ("true_positive_rate_parity", "equalized_odds"):
            fair = ThresholdOptimizer(
                estimator=model, constraints=constraint, prefit=True, predict_method="predict"
            )
            fair.fit(fitting, label[train], sensitive_features=group[train])
            made.append(fair.predict(testing, sensitive_features=group[test], random_state=0))
    return [
        pd.DataFrame({"label": label[test], "decision": decision, "group": group[test]})
        for decision in made
    ]


def script_seconds() -> float:
    began = time.perf_counter()
    compas = pd.read_csv(ROOT / "resources/compas.csv").query(
        "race in ['African-American', 'Caucasian']"
    )
    credit = pd.read_csv(ROOT / "resources/south_german_credit.csv")
    datasets = [
        script_decisions(compas.iloc[:, :8], compas.two_year_recid, "race", compas.race, 1150),
        script_decisions(
            credit.iloc[:, :20], (credit.credit_risk == "good") * 1, "age", credit.age <= 25, 400
        ),
    ]
    training = time.perf_counter() - began
    return training + sum(
        len(models)
        * best_of(
            1, lambda first=models[0]: metric_frame(first, accuracy_score, true_positive_rate)
        )
        for models in datasets
    )


def child_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def import_seconds() -> float:
    before = child_seconds()
    steps = ", ".join(
        f"fairboot.steps.{step.stem}" for step in ROOT.glob("workflow/*/steps/[a-z]*.py")
    )
    subprocess.run([sys.executable, "-c", f"import fairlearn.postprocessing, {steps}"], check=True)
    return child_seconds() - before


def beside(other: Path) -> None:
    for how, repeats, warm in (("Best of 9", 9, True), ("FAIRBOOT_WARM=0, best of 2", 2, False)):
        run = partial(run_study, {}, warm=warm)
        ours, theirs = in_turn(repeats, run, partial(run, root=other))
        print(f"{how}: {ours:.1f} s, against {theirs:.1f} s: {theirs / ours:.2f}× the speed.")


def on_slurm() -> None:
    options = "--profile", ROOT / "profiles/slurm", "--slurm-status-command", "squeue"
    local, there = run_study({}), run_study({}, *options, cores=1)
    print(f"On Slurm: {there.seconds:.0f} s, {there.seconds / local.seconds:.0f}× the local run.")


def main() -> None:
    run_study({})  # fills the caches of bytecode and fonts
    before = child_seconds()
    runs = sorted((run_study({}) for _ in range(3)), key=lambda run: run.seconds)
    # Jobs are forked from the warm process, which nothing waits for, so this counts neither.
    snakemake, ours, script = (child_seconds() - before) / 3, runs[1], script_seconds()
    print(
        f"The study: {ours.seconds:.1f} s (median of 3). The script: {script:.0f} s,"
        f" {script / ours.seconds:.0f}× as long."
    )
    print(
        f"CPU seconds: imports {import_seconds() + ours.jobs.starting.sum():.1f}, Snakemake and"
        f" launching {len(ours.jobs)} jobs {snakemake:.1f}, real work {ours.jobs.working.sum():.1f}"
    )
    print(ours.jobs.groupby("rule").working.sum().nlargest(5).round(1).to_string())
    default, crossed = in_turn(3, partial(run_study, {}), partial(run_study, {"cross_fit": 5}))
    print(f"With `cross_fit: 5`: {crossed / default:.2f}× as long.")
    cold = run_study({}, warm=False)
    print(f"With each job importing for itself: {cold.seconds:.0f} s.")
    print(
        f"Peak memory of a job: {ours.jobs.megabytes.max():.0f} MB, or"
        f" {cold.jobs.megabytes.max():.0f} MB on its own."
    )


if __name__ == "__main__":
    if sys.argv[1:] == ["--slurm"]:
        on_slurm()
    elif sys.argv[1:]:
        beside(Path(sys.argv[1]).resolve())
    else:
        main()
