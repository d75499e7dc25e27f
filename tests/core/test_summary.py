"""The summary, against pandas' own group-by."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairboot.core.cells import Layout
from fairboot.core.summary import Attribute, summarise


@given(st.integers(0, 99), st.booleans(), st.booleans(), st.booleans())
def test_a_summary_equals_a_group_by(seed, weighted, clustered, counted):
    rng = np.random.default_rng(seed)
    group, cell = rng.integers(-1, 9, 60), rng.integers(4, size=60)
    weight = rng.uniform(1, 3, 60) if weighted else None
    count = rng.integers(1, 4, 60) if counted else None
    cluster = rng.integers(9, size=60) if clustered else None
    attribute = Attribute("g", tuple("abcdefghi"), group)
    summary = summarise(
        Layout(1, True), cell, attribute, weight=weight, cluster=cluster, count=count
    )
    times = np.ones(60) * (weight if weighted else 1) * (count if counted else 1)
    expected = pd.crosstab(group, cell, times, aggfunc="sum")
    expected = expected.reindex(index=range(9), columns=range(4)).fillna(0).to_numpy()
    assert summary.totals == pytest.approx(expected)
    assert summary.pooled().totals[0] == pytest.approx(expected.sum(axis=0))
    by_unit = summary.units.sizes @ summary.units.matrix(summary.totals.size)
    assert by_unit == pytest.approx(expected.ravel())
