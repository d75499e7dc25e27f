"""How many people stand behind each figure, which decides what a page may show."""

import numpy as np

from fairboot.core.cells import cell_of
from fairboot.core.metrics import DENOMINATORS
from fairboot.core.records import Record, Tables
from fairboot.core.sample import Outputs
from fairboot.core.summary import Attribute, people_in, tally
from fairboot.stats.estimators.deviations import Deviations
from fairboot.stats.estimators.quantities import share_of_each_row


def _sizes(outputs: Outputs, parts: Attribute | None) -> list[Record]:
    """Of each group that has rows, in each stratum or period. None stands for an unknown one."""
    outcomes = outputs.outcomes
    group_names = [None, *outcomes.attribute.groups]
    part_names = [None, *(parts.groups if parts else ())]
    keys = outcomes.attribute.codes.astype(np.int64) + 1
    if parts:
        keys += (parts.codes.astype(np.int64) + 1) * len(group_names)
    present, cell = np.unique(keys, return_inverse=True)
    confusion = cell_of(outcomes.label, outcomes.decision)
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


def differs_by_few(
    attribute: Attribute, other: Attribute, count: np.ndarray | None, min_cell: int
) -> bool:
    """Whether a group is, but for a few people, the same as some of the other's together."""
    columns = len(other.groups) + 1  # those of unknown group count as one
    pairs = (attribute.codes.astype(np.int64) + 1) * columns + other.codes + 1
    both = tally(pairs, (len(attribute.groups) + 1) * columns, count).reshape(-1, columns)
    apart = np.minimum(both, both.sum(axis=0) - both).sum(axis=1)
    return bool(((apart > 0) & (apart < min_cell)).any())


def cell_sizes(outputs: Outputs, parts: Attribute | None, metrics: list[str]) -> Tables:
    """`parts` are strata or periods. `deviations` tell how far people differ in each mean."""
    deviations = [
        {"metric": name, "deviation": Deviations.of(outputs.sample, shares).of_all}
        for name in metrics
        if (shares := share_of_each_row(name, outputs)) is not None
    ]
    return {
        "group_sizes": _sizes(outputs, None),
        "part_sizes": _sizes(outputs, parts) if parts else [],
        "deviations": deviations,
    }
