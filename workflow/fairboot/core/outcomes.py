"""One model's decisions on one set of rows, before they are summarised."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairboot.core.cells import Layout, cell_of
from fairboot.core.summary import Attribute, Summary, summarise


@dataclass(frozen=True)
class Outcomes:
    """Boolean decisions and labels by row, with weights, clusters and counts if there are any."""

    attribute: Attribute
    decision: np.ndarray
    label: np.ndarray | None = None
    weight: np.ndarray | None = None
    cluster: np.ndarray | None = None
    favorable: bool | None = None  # whether a positive decision is good to get; None if not said
    count: np.ndarray | None = None
    weight_square: np.ndarray | None = None
    crossed: np.ndarray | None = None  # a second kind of cluster

    @cached_property
    def summary(self) -> Summary:
        """The confusion cells of each group."""
        return self._summarise(self.decision)

    def take(self, rows: np.ndarray) -> "Outcomes":
        arrays: dict[str, Any] = {
            name: own[rows] for name, own in vars(self).items() if isinstance(own, np.ndarray)
        }
        return replace(self, attribute=self.attribute.take(rows), **arrays)

    def beside(self, baseline: np.ndarray) -> Summary:
        """Those cells, each divided by another model's decisions on the same rows."""
        return self._summarise(self.decision, baseline)

    def _summarise(self, *decisions: np.ndarray) -> Summary:
        return summarise(
            Layout(len(decisions), self.label is not None),
            cell_of(self.label, *decisions),
            self.attribute,
            weight=self.weight,
            cluster=self.cluster,
            count=self.count,
            weight_square=self.weight_square,
            crossed=self.crossed,
        )
