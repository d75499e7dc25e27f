"""Results across splits that share rows, and across datasets."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.fitted_calibration import cell
from fairboot.core.metrics import CRITERIA
from fairboot.core.records import BASELINE_KEYS, MODEL_KEYS
from fairboot.core.standard import Standard
from fairboot.stats.contrasts import paired
from fairboot.stats.contrasts.across import across_datasets
from fairboot.stats.contrasts.decisions import Decisions
from fairboot.stats.contrasts.pooling import Pool
from tests.support import outcomes, sample

PARITY = CRITERIA["demographic_parity_difference"]


def gap(summary):
    return np.ravel(Decisions(summary, Standard()).pairs["selection_rate"].to_reference[0].at(1))


@pytest.mark.parametrize(
    "design", [{}, {"cluster": np.arange(600) // 3}, {"weight": np.arange(600) % 4 + 1.0}]
)
def test_the_same_split_again_adds_no_evidence(design):
    rows, everyone = sample(**design), np.ones(600, bool)
    other = rows.decision ^ (np.arange(600) % 5 == 0)
    alone, together = Pool(rows), Pool(rows, models=2)
    for _ in range(20):
        alone.add(everyone, rows.decision)
        together.add(everyone, rows.decision, other)
    assert gap(alone.summary()) == pytest.approx(gap(rows.summary), abs=1e-3)
    ours, once = (
        paired.compare_accuracy(own, 0.05) for own in (together.summary(), rows.beside(other))
    )
    assert (ours["low"], ours["high"]) == pytest.approx((once["low"], once["high"]), abs=1e-3)
    assert alone.overlap == 1


def test_splits_that_share_no_row_add_up():
    rows = sample()
    pool = Pool(rows)
    for part in range(3):
        pool.add(held := np.arange(600) % 3 == part, rows.decision[held])
    assert gap(pool.summary()) == pytest.approx(gap(rows.summary))
    assert pool.overlap == pytest.approx(1 / 3)


def test_a_gap_that_crosses_zero_changes_in_sign_and_not_in_size():
    group, rng = np.arange(4000) % 2, np.random.default_rng(0)
    before, after = (rng.random(4000) < 0.5 + shift * group for shift in (-0.2, 0.2))
    rows = replace(outcomes(group, after, after), label=None)
    found = paired.compare_fairness(rows.beside(before), PARITY, 0.05)
    change = after * 1.0 - before
    error = np.sqrt(sum(change[group == side].var() / 2000 for side in (0, 1)))
    assert found["low"] < 0 < found["high"]
    assert found["gap_change"] == pytest.approx(change[1::2].mean() - change[::2].mean())
    assert found["gap_change_high"] - found["gap_change_low"] == pytest.approx(
        3.92 * error, rel=0.01
    )


@pytest.mark.parametrize(("origins", "margin"), [("abcd", 0.05), ("aaaa", 0.1)])
def test_a_mean_narrows_only_with_datasets_of_different_origins(origins, margin):
    row = dict.fromkeys([*MODEL_KEYS, *BASELINE_KEYS], "x") | {"metric": "accuracy"}
    row |= {"value": 0.8, "baseline_value": 0.72, "estimate": 0.08, "low": -0.02, "high": 0.18}
    rows = [row | {"dataset": name, "verdict": "inconclusive"} for name in "abcd"]
    (mean,) = across_datasets(rows, dict(zip("abcd", origins, strict=True)))
    assert (mean["low"], mean["high"]) == pytest.approx((0.08 - margin, 0.08 + margin))
    assert mean["verdict"] == ("better" if margin < 0.08 else "inconclusive")


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["5 folds", "10 splits"])
def test_with_real_fitting_intervals_cover_and_are_narrow(protocol):
    found = cell(protocol, "logistic", "none", 200)
    assert found["covers"].min() >= 0.91 and found["rejects"].max() <= 0.09
    assert found["width"] < 0.25  # one split's is 0.34
