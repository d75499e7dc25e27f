"""Pool the decisions of splits that share rows.

A row that was held out m times is one observation of weight m, and not m observations. Its variance
is taken as if all m decisions had agreed, which is the most that it can be. So more splits never
count for more than the rows that the dataset has.
"""

import numpy as np

from fairboot.core.outcomes import Outcomes
from fairboot.core.summary import Summary


class Pool:
    """How often each row got each decision, or each pair of two models' decisions."""

    def __init__(self, every_row: Outcomes, models: int = 1) -> None:
        self._every_row, self._models, self.splits = every_row, models, 0
        self._times = np.zeros((2**models, len(every_row.attribute.codes)), np.int16)

    def add(
        self, held: np.ndarray, decision: np.ndarray, baseline: np.ndarray | None = None
    ) -> None:
        kind = decision * 1 if baseline is None else decision + 2 * baseline
        self._times[kind, np.flatnonzero(held)] += 1
        self.splits += 1

    @property
    def overlap(self) -> float:
        """The variance of a mean over the splits ÷ that of one split's estimate, at most."""
        held = self._times.sum(axis=0, dtype=float)
        return float(held @ held / held.sum() / self.splits)

    @property
    def rows(self) -> np.ndarray:
        """Those of `outcomes`. A row occurs once for each kind of decision that it got."""
        return np.nonzero(self._times)[1]

    def outcomes(self) -> Outcomes:
        """With the first model's decisions."""
        kind, row = np.nonzero(self._times)
        rows = self._every_row
        times = self._times[kind, row].astype(float)
        held = self._times.sum(axis=0)[row]
        weight = 1.0 if rows.weight is None else rows.weight[row]
        return Outcomes(
            rows.attribute.take(row),
            kind % 2 == 1,
            None if rows.label is None else rows.label[row],
            weight * times,
            None if rows.cluster is None else rows.cluster[row],
            rows.favorable,
            weight_square=weight**2 * times * held,
        )

    def summary(self) -> Summary:
        """The confusion cells, or with two models their paired cells."""
        pooled = self.outcomes()
        return (
            pooled.summary if self._models == 1 else pooled.beside(np.nonzero(self._times)[0] >= 2)
        )
