"""How many people stand behind each figure, which decides what a page may show."""

import numpy as np

from fairboot.core.metrics import RATES
from fairboot.core.quantities import MEANS
from fairboot.core.sample import Outputs
from fairboot.core.summary import Attribute
from fairboot.core.tables import Record, Tables
from fairboot.stats.means import deviation_within_groups

# The confusion cells of each kind of row that a rate can be taken among.
DENOMINATORS = {share.of: share.among for rate in RATES.values() for share in rate.shares}


def people_in(
    cell: np.ndarray, cells: int, count: np.ndarray | None, cluster: np.ndarray | None
) -> np.ndarray:
    """By cell. A cluster counts once, since its rows may all be one person's."""
    if cluster is None:
        return np.bincount(cell, count, cells).astype(np.int64)
    pairs = np.unique(cluster.astype(np.int64) * cells + cell)
    return np.bincount(pairs % cells, minlength=cells)


def _sizes(outputs: Outputs, parts: Attribute | None) -> list[Record]:
    """Of each group that has rows, in each stratum or period. None stands for an unknown one."""
    outcomes = outputs.outcomes
    group_names = [None, *outcomes.attribute.groups]
    part_names = [None, *(parts.groups if parts else ())]
    keys = outcomes.attribute.codes.astype(np.int64) + 1
    if parts:
        keys += (parts.codes.astype(np.int64) + 1) * len(group_names)
    present, cell = np.unique(keys, return_inverse=True)
    confusion = outcomes.decision + (0 if outcomes.label is None else 2 * outcomes.label)
    people = {}
    for kind, among in DENOMINATORS.items():
        rows = np.isin(confusion, among)
        count = None if outcomes.count is None else outcomes.count[rows]
        cluster = None if outcomes.cluster is None else outcomes.cluster[rows]
        people[kind] = people_in(cell[rows], len(present), count, cluster).tolist()
    records = []
    for at, key in enumerate(present.tolist()):
        part, group = divmod(key, len(group_names))
        names = {"group": group_names[group], "part": part_names[part]}
        records.append(names | {kind: sizes[at] for kind, sizes in people.items()})
    return records


def cell_sizes(outputs: Outputs, parts: Attribute | None, metrics: list[str]) -> Tables:
    """`parts` are strata or periods. `deviations` tell how far people differ in each mean."""
    deviations = [
        {
            "metric": name,
            "deviation": deviation_within_groups(outputs.sample, outputs.by_row(name)).size,
        }
        for name in metrics
        if name in MEANS
    ]
    return {
        "group_sizes": _sizes(outputs, None),
        "part_sizes": _sizes(outputs, parts) if parts else [],
        "deviations": deviations,
    }
