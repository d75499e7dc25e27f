"""Rows with their groups and the way that they were sampled, for sums that are not counts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairboot.core.outcomes import Outcomes
from fairboot.core.summary import UNKNOWN, Attribute


@dataclass(frozen=True)
class Sample:
    """A row may stand for several people. All its rows have a group.

    Attributes
    ----------
    count, total, square
        By row: its people, the sum of their weights, and the sum of the squares of those.
    stratum
        With controls. A row that lacks one has the code −1.
    crossed
        A second kind of cluster.
    """

    attribute: Attribute
    count: np.ndarray
    total: np.ndarray
    square: np.ndarray
    cluster: np.ndarray | None = None
    stratum: Attribute | None = None
    crossed: np.ndarray | None = None

    @property
    def group(self) -> np.ndarray:
        return self.attribute.codes

    @property
    def is_plain(self) -> bool:
        """Whether its people are independent, and weigh the same."""
        return self.cluster is None and np.array_equal(self.count, self.total)

    @property
    def cube(self) -> np.ndarray:
        return self.square**2 / self.total

    def by_group(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.group, values, len(self.attribute.groups))

    @cached_property
    def pieces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With clusters: each row's pair of cluster and group, and those two for each pair."""
        assert self.cluster is not None
        groups = len(self.attribute.groups)
        pairs, piece = np.unique(self.cluster * np.int64(groups) + self.group, return_inverse=True)
        return piece, pairs // groups, pairs % groups

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(
            self.attribute.take(rows),
            self.count[rows],
            self.total[rows],
            self.square[rows],
            None if self.cluster is None else self.cluster[rows],
            None if self.stratum is None else self.stratum.take(rows),
            None if self.crossed is None else self.crossed[rows],
        )

    def merged(self, kind: np.ndarray) -> tuple["Sample", np.ndarray]:
        """With one row for those that are alike in their keys and their `kind`; and its kind."""
        key = kind.astype(np.int64) * len(self.attribute.groups) + self.group
        if self.stratum is not None:
            key = key * (len(self.stratum.groups) + 1) + self.stratum.codes + 1
        if self.cluster is not None:
            key = key * (self.cluster.max() + 1) + self.cluster
        _, first, row = np.unique(key, return_index=True, return_inverse=True)
        count, total, square = (np.bincount(row, x) for x in (self.count, self.total, self.square))
        return replace(self.take(first), count=count, total=total, square=square), kind[first]


def score_errors(metric: str, score: np.ndarray, label: np.ndarray) -> np.ndarray:
    """By row, what the Brier score or the calibration bias is the mean of."""
    error = score.astype(float) - label
    return error**2 if metric == "brier_score" else error


@dataclass(frozen=True)
class Outputs:
    """All that one model gave for some rows, as one attribute divides them.

    `outcomes` has all those rows, with the labels and the design; its decisions count only if the
    model `decides`. `target` is the numeric label of a `value`, or of a score for need. Each of a
    funnel's `stages` has the code 1 for those who passed it, 0 for those who did not, and −1 for
    those who were not at it. `classes` are the true and the predicted ones, of several.
    """

    outcomes: Outcomes
    decides: bool = True
    score: np.ndarray | None = None
    value: np.ndarray | None = None
    target: np.ndarray | None = None
    stratum: Attribute | None = None
    threshold: float | None = None
    stages: tuple[Attribute, ...] = ()
    classes: tuple[Attribute, ...] = ()

    @cached_property
    def _known(self) -> np.ndarray:
        return self.outcomes.attribute.codes >= 0

    def known(self, column: np.ndarray | None) -> np.ndarray:
        """A column, on the rows of `sample`."""
        assert column is not None
        return column if self._known.all() else column[self._known]

    def by_row(self, name: str) -> np.ndarray:
        """What a quantity is the mean of, on the rows of `sample`."""
        if name in ("brier_score", "calibration_bias"):
            return score_errors(name, self.known(self.score), self.known(self.outcomes.label))
        if name == "need_at_equal_score":
            return self.known(self.outcomes.label if self.target is None else self.target) * 1.0
        if name == "mean":
            return self.known(self.value)
        error = self.known(self.value) - self.known(self.target)
        return error if name == "mean_error" else np.abs(error)

    def by(self, attribute: Attribute) -> "Outputs":
        """As another key divides the same rows."""
        return replace(self, outcomes=replace(self.outcomes, attribute=attribute))

    def at(self, stage: Attribute) -> "Outputs":
        """With the decisions of that stage, and no group for those who were not at it."""
        attribute = self.outcomes.attribute
        reached = replace(attribute, codes=np.where(stage.codes < 0, UNKNOWN, attribute.codes))
        outcomes = replace(self.outcomes, attribute=reached, decision=stage.codes == 1)
        return replace(self, outcomes=outcomes)

    def against_rest(self, code: int) -> Outcomes:
        """With that class as the positive label and decision."""
        label, decision = (side.codes == code for side in self.classes)
        return replace(self.outcomes, label=label, decision=decision)

    @cached_property
    def sample(self) -> Sample:
        rows = self.outcomes
        count = total = square = (
            np.ones(len(self._known)) if rows.count is None else rows.count * 1.0
        )
        if rows.weight is not None:
            total = count * rows.weight
            square = count * (rows.weight**2 if rows.weight_square is None else rows.weight_square)
        sample = Sample(
            rows.attribute, count, total, square, rows.cluster, self.stratum, rows.crossed
        )
        return sample if self._known.all() else sample.take(self._known)
