"""Decide by a score's place among all the scores: above the median, or in the top share."""

from typing import NamedTuple

import numpy as np

from fairboot.data.table import Table
from fairboot.spec.columns import Decision

ROUNDING = 1e-9
MOST_APART = 300_000  # rows whose scores are kept apart


def is_about_cut_off(note: str) -> bool:
    return note.startswith(("The top ", "The upper half "))


class Window(NamedTuple):
    """Scores between which a cut-off lies, with the next score above it. It parts no band."""

    low: float
    high: float
    keeps_each: bool  # score apart, or else they are banded again

    def holds(self, table: Table) -> np.ndarray:
        """Which of an engine's rows reach into it."""
        return (table.summed("lowest") <= self.high) & (table.summed("highest") >= self.low)


def _of_whole_bands(table: Table, window: Window) -> Window:
    """Each group's rows fill another part of a band, so they may overlap in a chain."""
    while True:
        inside = window.holds(table)
        low = min(window.low, float(table.summed("lowest")[inside].min()))
        high = max(window.high, float(table.summed("highest")[inside].max()))
        if (low, high) == (window.low, window.high):
            rows = np.asarray(table.repeats)[inside].sum()
            return Window(low, high, keeps_each=bool(rows <= MOST_APART) or low == high)
        window = window._replace(low=low, high=high)


def _place(
    model: Decision, score: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """The different scores, their shares, and the highest that is not selected."""
    counted = (weight > 0) & ~np.isnan(score)
    levels, level = np.unique(score[counted], return_inverse=True)
    shares = np.bincount(level, weight[counted]) / weight[counted].sum()
    return levels, shares, int(np.argmax(1 - shares.cumsum() <= (model.top or 0.5) + ROUNDING))


def window_of(
    table: Table, model: Decision, score: np.ndarray, weight: np.ndarray
) -> Window | None:
    """For rows that stand for bands of scores. None if no band blurs the cut-off."""
    is_band = (table.summed("lowest") < table.summed("highest")) & (weight > 0) & ~np.isnan(score)
    if not is_band.any():
        return None
    is_read = ~np.isnan(table.summed("lowest") + score)  # by the engine, which may hold more digits
    lowest, highest = (np.where(is_read, table.summed(x), score) for x in ("lowest", "highest"))
    levels, _, at = _place(model, lowest, weight)
    low = float(levels[at])
    levels, _, at = _place(model, highest, weight)
    high = float(levels[at : at + 2][-1])
    window = Window(low, high, keeps_each=False)
    return _of_whole_bands(table, window) if (is_band & window.holds(table)).any() else None


def above_cut_off(
    table: Table, model: Decision, score: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Tied scores are never parted, so the share selected may be less than was asked, not more."""
    levels, shares, at = _place(model, score, weight)
    above = 1 - shares.cumsum()
    if model.top:
        asked, cut_off = f"The top {100 * model.top:g}%", f"{levels[at]:.7g}"
    else:
        median = levels[at : at + 1 + (above[at] > 0.5 - ROUNDING)].mean()
        asked, cut_off = "The upper half", f"the median, {median:.7g}"
    if at == len(levels) - 1:
        raise table.error(
            f"the highest score alone has {100 * shares[at]:.3g}% of the rows, which is more"
            " than was asked for. Give a number as `threshold` (--threshold), or a larger"
            " `top`.",
            model.score,
        )
    said = (
        f"{asked} is taken as {model.score!r} strictly above {cut_off}: {above[at]:.1%} of the"
        " rows."
    )
    if (model.top or 0.5) - above[at] > 0.0005:
        said += f" The {shares[at]:.1%} at that very score are not selected."
    table.note(said)
    return score > levels[at]
