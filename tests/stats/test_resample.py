import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from fairboot.core.metrics import RATES
from fairboot.stats.resampling.resample import resample
from fairboot.stats.resampling.rowwise import Rowwise
from tests.support import sample

DRAWS = 3000
RNG = np.random.default_rng(1)
DESIGNS = {
    "rows": {},
    "few weights": {"weight": RNG.choice([1.0, 4.0], 600)},
    "many weights": {"weight": RNG.lognormal(size=600)},
    "clusters": {"cluster": sample().decision * 100 + RNG.integers(100, size=600)},
    "both": {"cluster": np.arange(600) // 4, "weight": RNG.lognormal(size=600)},
}


def accuracy_and_gap(counts):
    rates = RATES["true_positive_rate"](counts)
    return np.stack([RATES["accuracy"](counts.sum(axis=1)), rates[:, 1] - rates[:, 0]])


def plain_bootstrap(rows, rng):
    weight = np.ones(600) if rows.weight is None else rows.weight
    cluster = np.arange(600) if rows.cluster is None else rows.cluster
    members = [np.flatnonzero(cluster == each) for each in np.unique(cluster)]
    for _ in range(DRAWS):
        picked = np.concatenate(
            [members[at] for at in rng.integers(len(members), size=len(members))]
        )
        group, label, decision, w = (
            each[picked] for each in (rows.attribute.codes, rows.label, rows.decision, weight)
        )
        a, b = (
            np.average(decision[own], weights=w[own])
            for own in (label & (group == 0), label & (group == 1))
        )
        yield np.average(label == decision, weights=w), b - a


@pytest.mark.parametrize("design", DESIGNS)
def test_means_and_variances_agree_with_a_plain_bootstrap(design):
    rows = sample(**DESIGNS[design])
    ours = accuracy_and_gap(resample(rows.summary, ("test",), 0, DRAWS))
    plain = np.array(list(plain_bootstrap(rows, np.random.default_rng(2)))).T
    # Four standard errors of the difference between two independent estimates.
    assert (
        np.abs(ours.mean(axis=1) - plain.mean(axis=1)) < 4 * np.sqrt(2 * plain.var(axis=1) / DRAWS)
    ).all()
    assert ours.var(axis=1) == pytest.approx(plain.var(axis=1), rel=4 * np.sqrt(4 / DRAWS))


def test_variances_agree_with_the_closed_forms():
    rows, draws = sample(2000), 40_000
    accuracy, rates = (
        RATES["accuracy"](rows.summary.totals.sum(axis=0)),
        RATES["true_positive_rate"](rows.summary.totals),
    )
    expected = [
        accuracy * (1 - accuracy) / 2000,
        np.sum(rates * (1 - rates) / rows.summary.totals[:, 2:].sum(axis=1)),
    ]
    found = accuracy_and_gap(resample(rows.summary, ("test",), 0, draws)).var(axis=1)
    assert found == pytest.approx(expected, rel=4 * np.sqrt(2 / draws))


@given(st.sampled_from(list(DESIGNS)), st.integers(1, 899))
def test_a_resample_is_the_same_however_the_work_is_sharded(design, cut):
    rows = sample(**DESIGNS[design])
    parts = [resample(rows.summary, ("test",), *span) for span in ((0, cut), (cut, 900))]
    assert np.array_equal(np.concatenate(parts), resample(rows.summary, ("test",), 0, 900))


def test_each_resample_is_as_large_as_the_sample():
    assert set(resample(sample().summary, ("test",), 0, 50).sum(axis=(1, 2))) == {600}


def test_rowwise_resampling_agrees_with_a_plain_bootstrap_and_ignores_shards():
    rows, rng = sample(300), np.random.default_rng(3)
    scores = rows.label + rng.normal(size=300)
    metrics = Rowwise(rows, {"flip_rate": rows.decision}, ["roc_auc"], scores)
    found = {(m, g): values for m, g, values in metrics.resample(("test",), 0, 800)}
    plain = [roc_auc_score(rows.label[at], scores[at]) for at in rng.integers(300, size=(800, 300))]
    assert found["roc_auc", None].var() == pytest.approx(np.var(plain), rel=4 * np.sqrt(4 / 800))
    assert found["flip_rate", None].var() == pytest.approx(
        rows.decision.var() / 300, rel=4 * np.sqrt(2 / 800)
    )
    for metric, group, values in metrics.resample(("test",), 333, 334):
        assert values == found[metric, group][333:334]
