"""A small seeded part of the calibration study of controls, values, scores and cut-offs."""

from functools import partial

import pytest

from benchmarks import audit_calibration as study


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "settings"),
    [
        (study.controls, {"strata": 250, "rows": 4, "rate": 0.4, "kind": "rows"}),
        (study.controls, {"strata": 10, "rows": 100, "rate": 0.4, "kind": "shared clusters"}),
        (study.adjusted_values, {"strata": 10, "rows": 100, "sigma": 1, "kind": "rows"}),
        (study.values, {"sizes": (500, 500), "sigma": 1, "kind": "clusters"}),
        (study.squared_errors, {"sizes": (500, 500), "tail": "normal", "kind": "clusters"}),
        (study.auc, {"sizes": (60, 30), "positives": 10, "area": 0.98, "kind": "rows"}),
        (study.auc, {"sizes": (500, 500), "positives": 160, "area": 0.75, "kind": "rows"}),
        (study.thresholds, {"sizes": (500, 500), "levels": 100, "kind": "rows"}),
    ],
)
def test_intervals_cover_and_are_no_wider_than_they_must_be(cell, settings):
    for row in study.run(partial(cell, **settings), 200):
        assert row["coverage"] >= 0.91 and row["declined"] < 0.1  # 95% less 2.6 standard errors
        assert not row["width"] > 1.15
