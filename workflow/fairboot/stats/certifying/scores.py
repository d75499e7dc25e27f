"""What any cut-off does to each group's rows."""

import math
from functools import cached_property

import numpy as np

from fairboot.core.sample import Outputs
from fairboot.stats.certifying.rules import Rules


class Ranked:
    """Some rows' distinct scores, with the people of each label at or above each."""

    def __init__(self, score: np.ndarray, label: np.ndarray, count: np.ndarray) -> None:
        self.levels, level = np.unique(score.astype(float), return_inverse=True)
        people = np.bincount(level * 2 + label, count, 2 * len(self.levels)).reshape(-1, 2)
        self._above = np.vstack([people[::-1].cumsum(axis=0)[::-1], [0, 0]])

    def cells(self, cut_offs: np.ndarray) -> np.ndarray:
        """Cut-offs × confusion cells."""
        selected = self._above[np.searchsorted(self.levels, cut_offs)]
        return np.stack([self._above[0] - selected, selected], axis=-1).reshape(-1, 4)

    def cut_offs(self, most: int) -> np.ndarray:
        """Falling: every score but the lowest, or else quantiles of each label's."""
        if len(self.levels) <= most:
            return self.levels[:0:-1]
        shares = np.linspace(0, 1, most // 2 + 1)
        # Of the scores that select as many of one label, the highest selects fewest of the other.
        places = [np.searchsorted(-x, -shares * x[0], "right") - 1 for x in self._above.T]
        return self.levels[np.unique(np.clip(places, 1, len(self.levels) - 1))[::-1]]

    def rounded(self, cut_off: float) -> float:
        """The roundest number that selects the same rows, so that it is seldom anyone's score."""
        below = self.levels[np.searchsorted(self.levels, cut_off) - 1]
        coarsest = math.ceil(math.log10(max(abs(cut_off), abs(below))))
        for digits in range(-coarsest, 17 - coarsest):
            nearest = round(cut_off, digits)
            for number in (nearest, round(nearest - 10.0**-digits, digits)):
                if below < number <= cut_off:
                    return number + 0.0
        return cut_off


class Scores:
    """Of the rows that have a group."""

    def __init__(self, outputs: Outputs) -> None:
        sample = outputs.sample
        self._columns = (
            outputs.known(outputs.score),
            outputs.known(outputs.outcomes.label),
            sample.count,
        )
        self.by_group = [
            Ranked(*(column[sample.group == group] for column in self._columns))
            for group in range(len(sample.attribute.groups))
        ]

    @cached_property
    def everyone(self) -> Ranked:
        return Ranked(*self._columns)

    def for_everyone(self, most: int) -> Rules:
        cut_offs = self.everyone.cut_offs(most)
        cells = np.stack([group.cells(cut_offs) for group in self.by_group], axis=1)
        return Rules(cells, np.tile(cut_offs[:, None], len(self.by_group)))
