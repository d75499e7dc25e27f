"""One model's decisions on one set of rows: what every statistic starts from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

CELLS = ("tn", "fp", "fn", "tp")
TN, FP, FN, TP = range(4)

Record = dict[str, Any]
Tables = dict[str, list[Record]]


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
        cell = self.attribute.codes.astype(np.int16) * len(CELLS) + self.decision
        if self.label is not None:
            cell += self.label * np.int8(2)
        return cell

    @cached_property
    def row_counts(self) -> np.ndarray:
        """Rows in each group × CELLS."""
        return self._tally(None)

    @cached_property
    def counts(self) -> np.ndarray:
        """Weight in each group × CELLS; the rows themselves where there are no weights."""
        return self.row_counts if self.weight is None else self._tally(self.weight)

    def _tally(self, weight: np.ndarray | None) -> np.ndarray:
        size = len(self.attribute.groups) * len(CELLS)
        return np.bincount(self.cell, weight, minlength=size).reshape(-1, len(CELLS))
