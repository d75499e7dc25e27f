"""One result for each comparison of models, across the datasets."""

from collections import Counter, defaultdict

import numpy as np

from fairboot.core.records import BASELINE_KEYS, GIVEN, MODEL_KEYS, Record
from fairboot.stats.contrasts.paired import is_improvement

_METHOD_KEYS = (*MODEL_KEYS[1:], *BASELINE_KEYS, "metric")


def _mean_over_datasets(rows: list[Record], origins: dict[str, str]) -> Record:
    """Each dataset counts once. Errors add up within an origin, and are independent across them."""
    attributes = Counter(row["dataset"] for row in rows)
    weight = np.array([1 / attributes[row["dataset"]] / len(attributes) for row in rows])
    origin = np.unique([origins[row["dataset"]] for row in rows], return_inverse=True)[1]
    keys = ("value", "baseline_value", "estimate", "low", "high")
    weighted = {key: weight * [row[key] for row in rows] for key in keys}
    mean = {key: float(weighted[key].sum()) for key in keys[:3]}
    below, above = (
        float(np.linalg.norm(np.bincount(origin, weighted[end] - weighted["estimate"])))
        for end in ("low", "high")
    )
    return mean | {"low": mean["estimate"] - below, "high": mean["estimate"] + above}


def across_datasets(comparisons: list[Record], origins: dict[str, str]) -> list[Record]:
    """`comparisons` are those across splits, and `origins` tell which datasets may share rows."""
    alike, records = defaultdict(list), []
    for row in comparisons:
        if row["inputs"] != GIVEN:
            alike[tuple(row[key] for key in _METHOD_KEYS)].append(row)
    for key, rows in alike.items():
        record = dict(zip(_METHOD_KEYS, key, strict=True)) | _mean_over_datasets(rows, origins)
        found = "undefined" if np.isnan(record["estimate"]) else "inconclusive"
        if record["low"] > 0 or record["high"] < 0:
            found = "better" if is_improvement(record) else "worse"
        tally = Counter(row["verdict"] for row in rows)
        records.append(
            record
            | {"verdict": found, "datasets": len({row["dataset"] for row in rows})}
            | {name: tally[name] for name in ("better", "worse", "inconclusive", "undefined")}
        )
    return records
