"""Among many groups in shared clusters, each pair's limits are interpolated."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import fairboot
from fairboot.stats.estimators import normal, rates


@pytest.mark.parametrize("weight", [None, "w"])
def test_interpolated_limits_are_the_exact_ones(weight):
    rng, rows = np.random.default_rng(0), 8_000
    cluster = rng.integers(300, size=rows)
    group = (cluster // 6 + rng.geometric(0.3, rows)) % 60
    chance = rng.beta(0.5, 1, 300)[cluster] * np.linspace(0.1, 1, 60)[group]
    table = pd.DataFrame(
        {"g": group, "c": cluster, "d": rng.random(rows) < chance, "w": rng.uniform(1, 3, rows)}
    )
    options = {"group": "g", "decision": "d", "cluster": "c", "weight": weight, "favorable": True}

    def limits():
        audit = fairboot.audit(table, **options)
        return np.concatenate([x[["low", "high"]] for x in (audit.harms, audit.fairness)])

    interpolated = limits()
    with patch.object(rates, "NODES", 10**6), patch.object(normal, "NODES", 10**6):
        exact = limits()
    assert 0 < np.nanmax(abs(interpolated - exact)) < 0.001
