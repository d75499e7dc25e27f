"""Values and scores that all differ, which an engine counts in bands."""

from unittest.mock import patch

import duckdb
import numpy as np
import pandas as pd
import pytest

import fairboot
from fairboot.data import intake
from fairboot.data.columns import cut_offs

ROWS = 30_000
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "g": RNG.choice(list("abc"), ROWS, p=[0.7, 0.299, 0.001]),
        "price": RNG.lognormal(3, 1, ROWS),
        "moment": RNG.gamma(2, 1, ROWS) + 1e9,
        "score": np.sort(RNG.normal(size=ROWS)),  # so that the first rows mislead
        "w": RNG.choice([1.0, 2.5], ROWS),
        "site": RNG.integers(2, size=ROWS),
    }
)
TABLE.loc[::97, ["price", "score"]] = np.nan, -999


def assert_alike(banded, whole):
    assert len(banded.dataset) < ROWS / 5
    assert (banded.rows, banded.dropped, banded.warnings) == (
        whole.rows,
        whole.dropped,
        whole.warnings,
    )
    ours, theirs = banded.gaps, whole.gaps
    width = (theirs.high - theirs.low).to_numpy()
    for column, share in (("estimate", 1e-4), ("low", 1e-3), ("high", 1e-3)):
        assert not (abs(ours[column] - theirs[column]) > share * width).any()
    assert ours.verdict.tolist() == theirs.verdict.tolist() and np.isfinite(width).any()


@pytest.mark.parametrize(
    "options",
    [
        {"value": "price"},
        {"value": "moment"},
        {"value": "price", "log": True, "weight": "w"},
        {"score": "score", "threshold": "median", "read": {"missing_values": [-999]}},
        {"score": "score", "top": 0.1, "weight": "w", "keep": {"site": 1}},
    ],
    ids=str,
)
def test_bands_give_the_figures_of_the_rows(options):
    whole = fairboot.audit(TABLE, group="g", **options)
    assert_alike(fairboot.audit(duckdb.from_df(TABLE), group="g", **options), whole)


@pytest.mark.parametrize("kind", ["two heaps", "ties", "wild", "all magnitudes"])
def test_a_median_is_exact_and_small_wherever_the_first_rows_lie(kind):
    score = TABLE.price.fillna(1).to_numpy() + 1e6 * (np.arange(ROWS) > 0.45 * ROWS)
    if kind == "ties":
        score = np.where(abs(score - 1e6 - 10) < 8, 1e6 + 10, score)
    elif kind == "wild":
        score[-3:] = 1e300, -1e300, 1e150
    elif kind == "all magnitudes":
        score = np.geomspace(1e100, 1e-100, ROWS)
    table, options = TABLE.assign(score=score), {"score": "score", "threshold": "median"}
    with patch.object(cut_offs, "MOST_APART", 1_000):
        banded = fairboot.audit(duckdb.from_df(table), group="g", **options)
    assert banded.gaps.equals(fairboot.audit(table, group="g", **options).gaps)
    assert len(banded.dataset) < ROWS / 5 or kind == "all magnitudes"


@pytest.mark.parametrize("options", [{"value": "price"}, {"score": "score", "top": 0.3}], ids=str)
def test_a_file_of_text_is_banded_too(options, tmp_path):
    TABLE.to_csv(path := tmp_path / "table.csv", index=False)
    whole = fairboot.audit(path, group="g", **options)
    with patch.object(intake, "HELD_WHOLE", 10):
        assert_alike(fairboot.audit(path, group="g", **options), whole)
