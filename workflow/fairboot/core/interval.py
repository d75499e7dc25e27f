"""An estimate with its confidence limits."""

from typing import Any, NamedTuple

import numpy as np

from fairboot.core.records import NAN, Record


class Interval(NamedTuple):
    """Three numbers, or three arrays of one shape."""

    estimate: Any = NAN
    low: Any = NAN
    high: Any = NAN

    def at(self, index: Any) -> "Interval":
        return Interval(*(part[index] for part in self))

    def item(self, index: Any = ()) -> "Interval":
        """One of the arrays' intervals, as plain numbers."""
        return Interval(*(float(np.asarray(part)[index]) for part in self))

    def complement(self) -> "Interval":
        return Interval(1 - self.estimate, 1 - self.high, 1 - self.low)

    def negated(self) -> "Interval":
        return Interval(-self.estimate, -self.high, -self.low)

    def exponentiated(self) -> "Interval":
        with np.errstate(over="ignore"):
            return Interval(*map(np.exp, self))

    def inverted(self) -> "Interval":
        """Of a ratio, which may be 0 or infinite."""
        with np.errstate(divide="ignore"):
            return Interval(*(np.divide(1, end) for end in (self.estimate, self.high, self.low)))

    @property
    def excludes_zero(self) -> bool:
        return bool(self.low > 0 or self.high < 0)

    def columns(self, name: str | None = None) -> Record:
        """As a table has it: `estimate`, `low` and `high`, or `ratio`, `ratio_low` and so on."""
        keys = self._fields if name is None else (name, f"{name}_low", f"{name}_high")
        return dict(zip(keys, self, strict=True))
