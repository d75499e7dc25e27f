"""Check that a fixed test set is one: apart from the training rows, and coded like them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairboot.core.summary import Attribute
from fairboot.data.columns.groups import NO_GROUP
from fairboot.data.dataset import Dataset
from fairboot.data.table import Table
from fairboot.spec.columns import Sensitive
from fairboot.spec.table import TableSpec

# The share of one side's rows that the other holds too, beyond what repeats within a side explain.
DOUBTFUL_OVERLAP, REFUSED_OVERLAP = 0.1, 0.6


def _check_overlap(table: Table, dataset: Dataset, test: np.ndarray) -> None:
    assert dataset.features is not None
    rows = pd.util.hash_pandas_object(dataset.features, index=False).to_numpy() * 2 + dataset.label
    sides = [pd.Series(rows[test]), pd.Series(rows[~test])]
    usual = max(side.duplicated(keep=False).mean() for side in sides)
    shared = [own.isin(other) for own, other in (sides, sides[::-1])]
    excess = max(side.mean() for side in shared) - usual
    said = f"{shared[0].sum():,} of the {test.sum():,} test rows are among the training rows too"
    if excess > REFUSED_OVERLAP:
        raise table.error(f"{said}. Name a `test` that holds only new rows.")
    if excess > DOUBTFUL_OVERLAP:
        table.note(f"{said}, which flatters every model.")
    if dataset.cluster is not None and len(
        both := np.intersect1d(dataset.cluster[test], dataset.cluster[~test])
    ):
        table.note(
            f"{len(both):,} cluster(s) have rows in both the training and the test set, so"
            " the figures may flatter a model that will meet new clusters."
        )


def _as_tested(table: Table, attribute: Attribute, how: Sensitive, test: np.ndarray) -> Attribute:
    """Unless one is named, the reference is the largest group of the test set."""
    tested, trained = (
        np.bincount(attribute.codes[side] + 1, minlength=len(attribute.groups) + 1)[1:]
        for side in (test, ~test)
    )
    for lacking, name in ((tested, "test"), (trained, "training")):
        absent = [
            attribute.groups[at] for at in np.flatnonzero((lacking == 0) & (tested + trained > 0))
        ]
        if absent:
            table.note(
                f"In {attribute.name!r}, {absent[:8]} have no rows in the {name} set. Check that"
                " both spell them alike."
            )
    if np.count_nonzero(tested) < 2 or (
        how.reference is not None and not tested[attribute.reference]
    ):
        raise table.error(
            f"the test set lacks the reference of {attribute.name!r}, or a group to compare"
            " with it."
            " Check `test` and `reference`."
        )
    others = (at for at in range(len(tested)) if at != attribute.protected)
    largest = max(others, key=lambda at: (attribute.groups[at] != NO_GROUP, tested[at]))
    return attribute if how.reference is not None else replace(attribute, reference=largest)


def with_checked_test(table: Table, spec: TableSpec, dataset: Dataset) -> Dataset:
    test, label = dataset.test, dataset.label
    assert test is not None and label is not None and spec.label is not None
    if test.all() or not test.any():
        side = "training" if test.any() else "test"
        raise table.error(f"no row is left for the {side} set. Check `test` and `keep`.")
    if label[test].all() or not label[test].any():
        raise table.error(
            "every test row has the same label. If the test set spells its labels otherwise, list"
            " both spellings as `positive`.",
            spec.label.column,
        )
    _check_overlap(table, dataset, test)
    attributes = [
        _as_tested(table, own, spec.sensitive[own.name], test) for own in dataset.attributes
    ]
    return replace(dataset, attributes=attributes)
