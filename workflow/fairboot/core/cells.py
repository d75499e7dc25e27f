"""The cells that rows are counted in, by their label and their decisions."""

from dataclasses import dataclass

import numpy as np

CELLS = ("tn", "fp", "fn", "tp")
TN, FP, FN, TP = range(4)


@dataclass(frozen=True)
class Layout:
    """A cell's number has a bit for the label, and below it one for each model's decision."""

    models: int
    labelled: bool

    @property
    def size(self) -> int:
        return 2 ** (self.models + 1)

    @property
    def possible(self) -> np.ndarray:
        """Which cells a row can fall in. With no label, every row counts as a negative."""
        return np.arange(self.size) < self.size / (1 if self.labelled else 2)

    @property
    def factors(self) -> list[tuple[int, ...]]:
        """The columns that a sample may have been drawn by, each as its level in every cell."""
        bits = reversed(range(self.models + self.labelled))
        return [tuple(cell >> bit & 1 for cell in range(self.size)) for bit in bits]


def cell_of(label: np.ndarray | None, *decisions: np.ndarray) -> np.ndarray:
    """Each row's cell."""
    cell = decisions[0] if label is None else label * np.int8(2) + decisions[0]
    for decision in decisions[1:]:
        cell = cell * np.int8(2) + decision
    return cell
