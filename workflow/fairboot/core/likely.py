"""An attribute whose groups are known only as probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from fairboot.core.summary import Attribute


@dataclass(frozen=True, kw_only=True)
class Likely(Attribute):
    """Its `codes` are each row's known group, or else its likeliest. No gap is made of those.

    Attributes
    ----------
    chances
        Rows × groups, as they were given.
    is_known, are_at_random
        Marks the rows whose group is known; and whether those are a random sample.
    """

    chances: np.ndarray
    is_known: np.ndarray
    are_at_random: bool = False

    def take(self, rows: np.ndarray) -> "Likely":
        by_row = {name: getattr(self, name)[rows] for name in ("codes", "chances", "is_known")}
        return replace(self, **by_row)

    @property
    def with_known(self) -> np.ndarray:
        """The chances, with 0 and 1 where the group is known."""
        if not self.is_known.any():
            return self.chances
        return np.where(self.is_known[:, None], np.eye(len(self.groups))[self.codes], self.chances)

    @property
    def is_assumed(self) -> bool:
        """Whether its gaps rest on what the data cannot check."""
        return not self.are_at_random and not self.is_known.all()
