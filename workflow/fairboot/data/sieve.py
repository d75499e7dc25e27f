"""Leave rows out of a table, and count them by their reason."""

import numpy as np

from fairboot.data.table import Table

NO_VALUE = "no value for {!r}"
MISSING_REFUSED = "the value is missing. Fill it in, or set `missing` (--missing) to drop."


class Sieve:
    """Which rows are kept, and why the others are not. A row counts under its first reason."""

    def __init__(
        self, table: Table, policy: str, dropped: dict[str, int], count: np.ndarray | None = None
    ) -> None:
        self.table, self.policy, self.dropped, self.count = table, policy, dropped, count
        self.kept = np.ones(len(table.frame), bool)

    def people(self, rows: np.ndarray) -> int:
        """How many of those who are still kept are in these rows."""
        if not rows.any():
            return 0
        rows = rows & self.kept
        return int(np.count_nonzero(rows) if self.count is None else self.count[rows].sum())

    def drop(self, rows: np.ndarray, reason: str) -> None:
        if people := self.people(rows):
            self.dropped[reason] = self.dropped.get(reason, 0) + people
            self.kept &= ~rows
        if not self.kept.any():
            raise self.table.error(
                f"no rows are left, after leaving out {self.dropped}. Check those columns."
            )

    def refuse_missing(self, rows: np.ndarray, column: str) -> None:
        if self.policy == "error" and rows.any():
            raise self.table.error(MISSING_REFUSED, column, rows)

    def missing(self, rows: np.ndarray, column: str) -> None:
        self.refuse_missing(rows, column)
        self.drop(rows, NO_VALUE.format(column))

    def sift(self, values: np.ndarray) -> np.ndarray:
        return values if self.kept.all() else values[self.kept]
