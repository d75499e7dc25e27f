"""Decide by a score's place among all the scores: above the median, or in the top share."""

import numpy as np

from fairboot.data.table import Table
from fairboot.spec.columns import Decision

ROUNDING = 1e-9


def is_about_cut_off(note: str) -> bool:
    return note.startswith(("The top ", "The upper half "))


def above_cut_off(
    table: Table, model: Decision, score: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Tied scores are never parted, so the share selected may be less than was asked, not more."""
    counted = (weight > 0) & ~np.isnan(score)
    levels, level = np.unique(score[counted], return_inverse=True)
    shares = np.bincount(level, weight[counted]) / weight[counted].sum()
    above = 1 - shares.cumsum()
    at = int(np.argmax(above <= (model.top or 0.5) + ROUNDING))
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
