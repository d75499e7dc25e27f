"""Resampling one model, and auditing one, beside fairlearn and SciPy.

python -m benchmarks.one_model
"""

from functools import partial

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from scipy.stats import bootstrap
from sklearn.metrics import accuracy_score

import fairboot
from benchmarks.timing import best_of, decisions, in_turn
from fairboot.core.metrics import CRITERIA, RATES
from fairboot.core.outcomes import Outcomes
from fairboot.core.summary import Attribute
from fairboot.stats.resampling.resample import resample

RESAMPLES = 800


def metric_frame(table: pd.DataFrame, *metrics: object) -> object:
    return MetricFrame(
        metrics={metric.__name__: metric for metric in metrics},
        y_true=table.label,
        y_pred=table.decision,
        sensitive_features=table.group,
        n_boot=RESAMPLES,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    ).difference_ci()


def resampling() -> None:
    table = decisions(1150, 2)
    label, decision, group = (
        column.to_numpy()
        for column in (table.label == 1, table.decision == 1, table.group == "group 1")
    )

    def ours() -> tuple:
        rows = Outcomes(Attribute("group", ("0", "1"), group, 0), decision, label)
        counts = resample(rows.summary, ("benchmark",), 0, RESAMPLES)
        return RATES["accuracy"](counts.sum(axis=1)), CRITERIA["degree_of_fairness"](counts)

    def statistic(y: np.ndarray, d: np.ndarray, g: np.ndarray, axis: int) -> np.ndarray:
        one, other = ((d & own).sum(axis) / own.sum(axis) for own in (y & g, y & ~g))
        return np.stack([(y == d).mean(axis), 1 - np.abs(one - other)])

    def scipy(*data: np.ndarray) -> object:
        return bootstrap(
            data,
            statistic,
            n_resamples=RESAMPLES,
            paired=True,
            vectorized=True,
            method="percentile",
            rng=0,
        )

    # SciPy copies every row of every resample, so its time depends on the columns' width.
    narrow = partial(scipy, label, decision, group)
    wide = partial(scipy, *(column.astype(int) for column in narrow.args))
    own, on_integers, on_booleans = in_turn(20, ours, wide, narrow, burst=20)
    print(
        f"1,150 rows, {RESAMPLES} resamples, accuracy and degree of fairness: {1000 * own:.2f} ms"
    )
    for name, seconds in {
        "scipy.stats.bootstrap, on 0/1 integers": on_integers,
        "scipy.stats.bootstrap, on booleans": on_booleans,
        "MetricFrame": best_of(1, lambda: metric_frame(table, accuracy_score, true_positive_rate)),
    }.items():
        print(f"  {name}: {seconds:.3f} s, {seconds / own:,.0f}× as long")


def auditing() -> None:
    table = decisions(5000, 6)

    def ours() -> tuple:
        found = fairboot.audit(table, label="label", decision="decision", group="group")
        return found.groups, found.gaps, found.spreads

    own = best_of(20, ours)
    theirs = best_of(
        1, lambda: metric_frame(table, selection_rate, true_positive_rate, false_positive_rate)
    )
    print(f"An audit of 5,000 rows and 6 groups, ten metrics with intervals: {1000 * own:.0f} ms")
    print(f"  MetricFrame, three metrics: {theirs:.1f} s, {theirs / own:,.0f}× as long")


if __name__ == "__main__":
    resampling()
    auditing()
