"""A user's table after it has been read and checked."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fairboot.stats.outcomes import Attribute, Outcomes

if TYPE_CHECKING:
    import pandas as pd

UNSAID_FAVORABLE = (
    "Who is harmed depends on whether a positive decision is good to get: "
    "set `favorable` (--favorable or --adverse)."
)


@dataclass(frozen=True)
class Dataset:
    """The rows that were kept, with everything about them that a later stage needs."""

    attributes: list[Attribute]
    label: np.ndarray | None = None
    favorable: bool | None = None
    weight: np.ndarray | None = None
    cluster: np.ndarray | None = None  # codes from 0
    decisions: dict[str, np.ndarray] = field(default_factory=dict)  # by model
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # by model, where it has them
    # float64 with NaN for missing, or category of text; holds the sensitive columns too
    features: "pd.DataFrame | None" = None
    sources: dict[str, list[str]] = field(default_factory=dict)  # each attribute's columns
    rows_read: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # rows, by reason
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.attributes[0].codes)

    def outcomes(
        self, attribute: Attribute, decision: np.ndarray, rows: np.ndarray | None = None
    ) -> Outcomes:
        """Decisions made on `rows` (all, if None), joined to what is known of those rows."""

        def pick(column: np.ndarray | None) -> np.ndarray | None:
            return column if column is None or rows is None else column[rows]

        return Outcomes(
            attribute if rows is None else attribute.take(rows),
            decision,
            pick(self.label),
            pick(self.weight),
            pick(self.cluster),
            self.favorable,
        )
