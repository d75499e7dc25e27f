"""Warn of what a table allows, but its user may not have meant."""

import re

import numpy as np

from fairboot.core.summary import tally
from fairboot.data.columns.categories import Categories
from fairboot.data.dataset import Dataset
from fairboot.data.sieve import Sieve
from fairboot.data.table import Table
from fairboot.spec.table import TableSpec

SAMPLE = 100_000  # rows that are enough for a warning
MANY_LOST = 30  # people of one group
UNEVEN = 0.1  # of its rows, beyond the share that the others lose
_UNKNOWN = re.compile(
    "unknown|declin|prefer not|undisclosed|not (given|stated|specified|disclosed)", re.I
)


def _worse_than_chance(label: np.ndarray, decision: np.ndarray, count: np.ndarray | None) -> bool:
    """Whether the two are negatively correlated, by over three standard errors."""
    rows = np.s_[:SAMPLE] if count is None else np.s_[:]
    cells = tally(label[rows] * np.int8(2) + decision[rows], 4, count).reshape(2, 2).astype(float)
    margins = cells.sum(axis=0).prod() * cells.sum(axis=1).prod()
    return bool(np.linalg.det(cells) * cells.sum() ** 0.5 < -3 * margins**0.5 - 1e-9)


def warn_of_uneven_losses(
    divisions: dict[str, Categories], sieve: Sieve, is_wanted: np.ndarray
) -> None:
    """Blanks that fall on one group can make a gap, or hide one."""
    is_lost = is_wanted & ~sieve.kept
    for name, division in divisions.items() if is_lost.any() else ():
        cells = tally(
            (division.codes + np.int64(1)) * 2 + is_lost, 2 * len(division.names) + 2, sieve.count
        )
        kept, lost = cells.reshape(-1, 2)[1:].T
        people = kept + lost
        shares = lost / people.clip(1)
        others = (lost.sum() - lost) / (people.sum() - people).clip(1)
        excess = (shares - others) * (lost >= MANY_LOST)
        if excess.max(initial=0) > UNEVEN:
            at = excess.argmax()
            sieve.table.note(
                f"Blanks leave out {shares[at]:.0%} of {division.names[at]!r} and {others[at]:.0%}"
                f" of the others by {name!r}, which can make a gap or hide one. Find out why."
            )


def warn_of_doubts(table: Table, spec: TableSpec, dataset: Dataset) -> None:
    for name, decision in dataset.decisions.items():
        if decision.all() or not decision.any():
            table.note(
                f"{name!r} gives every row the same decision, so its gaps say nothing. Check its"
                " coding or threshold."
            )
        if dataset.label is not None and _worse_than_chance(dataset.label, decision, dataset.count):
            table.note(
                f"{name!r} is clearly worse than chance. Check that it and the label mean the same"
                " by positive."
            )
    for name, values in dataset.values.items():
        if values.min() == values.max():
            table.note(f"{name!r} is the same in every row, so its gaps say nothing.")
    if (
        dataset.weight is not None
        and dataset.weight.max() > 1
        and not (dataset.weight[:SAMPLE] % 1).any()
    ):
        table.note(
            f"{spec.weight!r} is read as sampling weights, not as counts of people: "
            "if a row stands for several who were each observed, give it as `count` (--count)."
        )
    for attribute in dataset.attributes[:2] if spec.preset else ():
        for name in filter(_UNKNOWN.search, attribute.groups):
            table.note(
                f"In {attribute.name!r}, {name!r} counts as a category. To count it as"
                " unknown, name"
                " it in `missing_values` (--missing-value)."
            )
