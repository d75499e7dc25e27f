"""AUC by group beside fairlearn, and the costlier kinds of audit beside the plain one.

python -m benchmarks.like_with_like
"""

from functools import partial

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame
from sklearn.metrics import roc_auc_score

import fairboot
from benchmarks.timing import ROOT, best_of, decisions, fairboot_command, in_turn, process, scratch


def auc() -> None:
    compas = pd.read_csv(ROOT / "resources/compas.csv")
    options = {"label": "two_year_recid", "score": "decile_score", "group": "race"}

    def ours() -> tuple:
        found = fairboot.audit(compas, **options, metric="roc_auc")
        return found.groups, found.gaps

    def theirs() -> object:
        return MetricFrame(
            metrics=roc_auc_score,
            y_true=compas.two_year_recid,
            y_pred=compas.decile_score,
            sensitive_features=compas.race,
            n_boot=800,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        ).by_group_ci

    own, other = best_of(20, ours), best_of(1, theirs)
    print(
        f"AUC of six groups: {1000 * own:.0f} ms; MetricFrame {other:.1f} s,"
        f" {other / own:,.0f}× as long"
    )


def million_rows() -> None:
    table, rng = decisions(1_000_000, 6), np.random.default_rng(1)
    table = table.assign(
        site=rng.integers(10_000, size=len(table)),
        score=(table.label + rng.normal(size=len(table))).round(6),
    )
    numbers = {f"x{at}": rng.normal(size=len(table)).round(3) for at in range(10)}
    chances = pd.DataFrame(rng.dirichlet([0.3] * 6, len(table)).round(4), columns=list("abcdef"))
    with scratch() as folder:
        chances.assign(label=table.label, decision=table.decision).to_csv(
            estimated := folder / "estimated.csv", index=False
        )
        table.assign(**numbers, half=rng.integers(2, size=len(table))).to_csv(
            wide := folder / "controls.csv", index=False
        )
        table.to_csv(path := folder / "decisions.csv", index=False)
        shared = fairboot_command("audit", path, "--label=label", "--group=group")
        certify = fairboot_command("certify", path, "--label=label", "--group=group")
        commands = {
            "the plain audit": [*shared, "--decision=decision"],
            "10,000 strata": [*shared, "--decision=decision", "--control=site"],
            "ten numeric controls": [
                *fairboot_command("audit", wide, "--label=label", "--group=group"),
                "--decision=decision",
                *(f"--control={name}" for name in numbers),
            ],
            "the same for two groups, with no label": [
                *fairboot_command("audit", wide, "--group=half", "--decision=decision"),
                *(f"--control={name}" for name in numbers),
            ],
            "six groups as probabilities": [
                *fairboot_command("audit", estimated, "--label=label", "--decision=decision"),
                *(f"--probability={name}={name}" for name in chances),
            ],
            "certify one cut-off": [*certify, "--score=score"],
            "certify by group": [*certify, "--score=score", "--by-group"],
            "all cut-offs": [*shared, "--score=score", "--table=thresholds"],
            "AUC and all cut-offs": [*shared, "--score=score"],
        }
        times = in_turn(3, *(partial(process, *command) for command in commands.values()))
        for (name, command), seconds in zip(commands.items(), times, strict=True):
            print(
                f"{name}: {seconds:.2f} s ({seconds / times[0]:.2f}×),"
                f" {process(*command)[1]:.0f} MB"
            )


if __name__ == "__main__":
    auc()
    million_rows()
