"""One model's decisions on one set of rows: what every statistic starts from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

CELLS = ("tn", "fp", "fn", "tp")
TN, FP, FN, TP = range(4)
PIECE = 2**16

Record = dict[str, Any]
Tables = dict[str, list[Record]]


def tally(codes: np.ndarray, size: int) -> np.ndarray:
    """How often each code occurs. bincount widens its input, which is slow unless in pieces."""
    counts = np.bincount(codes[:PIECE], minlength=size)
    for start in range(PIECE, len(codes), PIECE):
        counts += np.bincount(codes[start : start + PIECE], minlength=size)
    return counts


def unit_of(rows: int, cluster: np.ndarray | None) -> np.ndarray:
    """Each row's independent unit, numbered from 0: its cluster, or else itself."""
    return np.arange(rows) if cluster is None else np.unique(cluster, return_inverse=True)[1]


@dataclass(frozen=True)
class Attribute:
    """A division of the rows into groups. `codes`, `reference` and `protected` index `groups`."""

    name: str
    groups: tuple[str, ...]
    codes: np.ndarray
    reference: int
    protected: int | None = None

    @property
    def compared(self) -> list[int]:
        """Every group but the reference."""
        return [group for group in range(len(self.groups)) if group != self.reference]

    def take(self, rows: np.ndarray) -> "Attribute":
        """The same groups on some of the rows; a group may be left empty."""
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True)
class Outcomes:
    """Boolean decisions and labels by row, with weights and cluster codes where there are any."""

    attribute: Attribute
    decision: np.ndarray
    label: np.ndarray | None = None
    weight: np.ndarray | None = None
    cluster: np.ndarray | None = None
    favorable: bool | None = None  # whether a positive decision is good to get; None if not said

    @cached_property
    def cell(self) -> np.ndarray:
        """Each row's place in the flattened group × CELLS table. No label counts as negative."""
        within = self.decision if self.label is None else self.label * np.int8(2) + self.decision
        return self.attribute.codes.astype(np.int16, copy=False) * len(CELLS) + within

    @cached_property
    def row_counts(self) -> np.ndarray:
        """Rows in each group × CELLS."""
        return tally(self.cell, len(self.attribute.groups) * len(CELLS)).reshape(-1, len(CELLS))

    @cached_property
    def counts(self) -> np.ndarray:
        """Weight in each group × CELLS; the rows themselves where there are no weights."""
        if self.weight is None:
            return self.row_counts
        return np.bincount(self.cell, self.weight, self.row_counts.size).reshape(-1, len(CELLS))

    @cached_property
    def pooled(self) -> "Outcomes":
        """The same rows as one group."""
        everyone = Attribute("", ("",), np.zeros(len(self.decision), np.int8), 0)
        pooled = replace(self, attribute=everyone)
        vars(pooled)["row_counts"] = self.row_counts.sum(axis=0, keepdims=True)  # spares a recount
        return pooled
