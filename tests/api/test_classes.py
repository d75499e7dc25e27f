"""Labels and decisions of several classes."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import fairboot
from benchmarks.cells import means_of
from benchmarks.class_calibration import macro_f1


def animals(seed=0, rows=600, names=("cat", "dog", "owl")):
    """The model is at its worst on the owls of group b."""
    rng = np.random.default_rng(seed)
    group, label = rng.choice(list("ab"), rows), rng.choice(names, rows)
    knows = np.where((group == "b") & (label == "owl"), 0.2, 0.9)
    decision = np.where(rng.random(rows) < knows, label, rng.choice(names, rows))
    return pd.DataFrame({"g": group, "y": label, "p": decision, "w": rng.uniform(1, 3, rows)})


def audited(table, **options):
    return fairboot.audit(table, "y", "p", "g", multiclass=True, **options)


@settings(max_examples=6)
@given(st.integers(0, 999), st.integers(2, 7), st.sampled_from([20, 300]), st.booleans())
def test_the_metrics_are_scikit_learns(seed, classes, rows, is_weighted):
    table = animals(seed, rows, range(classes))
    result = audited(table, weight="w" if is_weighted else None, reference="a")
    levels = result.groups.set_index(["group", "metric"]).estimate
    for group, own in table.groupby("g"):
        arrays = {"y_true": own.y, "y_pred": own.p, "sample_weight": own.w if is_weighted else None}
        assert levels[group, "accuracy"] == pytest.approx(metrics.accuracy_score(**arrays))
        assert levels[group, "macro_f1"] == pytest.approx(
            metrics.f1_score(**arrays, average="macro")
        )
    for name, function in (
        ("true_positive_rate", metrics.recall_score),
        ("precision", metrics.precision_score),
    ):
        rows = result.classes[result.classes.metric == name]
        labels = list(map(int, rows["class"]))
        expected = function(**arrays, labels=labels, average=None, zero_division=np.nan)
        assert rows.rate.tolist() == pytest.approx(expected, nan_ok=True)


def test_macro_f1_is_covered_and_a_gap_is_found():
    found = means_of(partial(macro_f1, classes=3, rows=200, knows=0.97), 100)
    assert min(found.covered, found["gap covered"]) >= 92 and found.real > 60


def test_the_class_that_is_missed_is_named_and_fails_the_gate(tmp_path):
    result = audited(animals(rows=3_000))
    assert "for the class “owl” against the rest, “b” is worse off" in " ".join(result.findings)
    assert "“owl”" in " ".join(result.failures()) and not result.warnings
    beyond = result.classes.query("judged and verdict == 'exceeds'")
    assert beyond["class"].tolist() == ["owl"]
    result.report(tmp_path / "page.html")
    assert "Class by class" in (tmp_path / "page.html").read_text("utf-8")


def test_counts_a_lazy_frame_and_arrays_give_the_same():
    table = animals()
    expected = audited(table).gaps.low.tolist()
    counted = table.value_counts(["g", "y", "p"]).reset_index()
    arrays = {"y_true": table.y, "y_pred": table.p, "sensitive_features": table.g}
    for result in (
        audited(counted, count="count"),
        audited(pl.from_pandas(table).lazy()),
        fairboot.audit(**arrays, multiclass=True),
    ):
        assert result.gaps.low.tolist() == pytest.approx(expected)


def test_a_class_of_a_few_is_withheld(tmp_path):
    table = animals()
    table.loc[:5, ["g", "y"]] = [[group, "yak"] for group in "aabbbb"]
    audited(table).to_excel(tmp_path / "book.xlsx")
    sheet = pd.read_excel(tmp_path / "book.xlsx", "classes", engine="openpyxl")
    (row,) = sheet.query("`class` == 'yak' and metric == 'true_positive_rate'").itertuples()
    assert row.verdict == "withheld" and np.isnan([row.rate, row.reference_rate, row.n]).all()


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        ({"p": 1}, {}, "none of the label's"),
        ({"p": range(600)}, {}, "limit is 100"),
        ({}, {"control": "w"}, "does not go with `control`"),
        ({}, {"metric": "roc_auc"}, "the metrics are accuracy"),
    ],
)
def test_refusals(change, options, said):
    with pytest.raises(fairboot.InputError, match=said):
        audited(animals().assign(**change), **options)
