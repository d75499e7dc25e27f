"""Shards of resamples, on disk."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fairboot.core.cells import CELLS
from fairboot.data.dataset import Dataset
from fairboot.stats.resampling.variances import Resampled
from fairboot.stored import parquet
from fairboot.stored.decisions import Decided, read_decisions


def read_resampled(
    dataset: Dataset, decisions: list[str], counts: list[str], rowwise: list[str]
) -> Iterator[tuple[Decided, Resampled]]:
    """Join each split and attribute to its shards, one batch of splits at a time."""
    shards = (np.array_split(np.array(paths), len(decisions)) for paths in (counts, rowwise))
    for path, own_counts, own_rowwise in zip(decisions, *shards, strict=True):
        blocks, values = _read_counts(own_counts.tolist()), _read_rowwise(own_rowwise.tolist())
        for decided in read_decisions(dataset, [path]):
            place = tuple(decided.place.values())
            shape = len(decided.outcomes.attribute.groups), len(CELLS)
            scored = [
                (metric, group, np.concatenate(parts))
                for (metric, group), parts in values[place].items()
            ]
            yield decided, Resampled(np.concatenate(blocks.pop(place)).reshape(-1, *shape), scored)


def _read_counts(paths: list[str]) -> dict[tuple, list[np.ndarray]]:
    blocks = defaultdict(list)
    for path in paths:
        table: pa.Table = parquet.read_table(path)
        cells, start = np.column_stack([table[name].to_numpy() for name in CELLS]), 0
        for split, attribute, rows in parquet.read_about(path)["blocks"]:
            blocks[split, attribute].append(cells[start : start + rows])
            start += rows
    return blocks


def _read_rowwise(paths: list[str]) -> dict[tuple, dict[tuple, list[np.ndarray]]]:
    values: dict[tuple, dict[tuple, list[np.ndarray]]] = defaultdict(dict)
    for record in parquet.read_records(*paths):
        metrics = values[record["split"], record["attribute"]]
        metrics.setdefault(
            (record["metric"], record["group"]), [np.array([record["estimate"]])]
        ).append(record["values"])
    return values
