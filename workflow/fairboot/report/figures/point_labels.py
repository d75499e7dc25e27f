"""Write names next to points. Call these once the figure is laid out."""

from typing import Any

import numpy as np
import scipy  # which loads its parts on first use

from fairboot.report.figures.style import GREY

SIZE = 8.5
ENOUGH_ROOM = 11  # typographic points
STRETCH = 1.6  # a name is wider than it is tall
_PLACES = [
    (x * reach, y * reach)
    for reach in (1, 2, 3)
    for x, y in ((9, 8), (-9, 8), (9, -8), (-9, -8), (0, 12), (0, -12), (13, 0), (-13, 0))
]
_LEADER = {"arrowstyle": "-", "lw": 0.5, "color": GREY, "shrinkA": 0, "shrinkB": 3}


def name_points(axes: Any, points: np.ndarray, names: dict[int, str]) -> None:
    """Put each short name in the nearest free place beside its point."""
    at = axes.transData.transform(points) * 72 / axes.figure.dpi / [STRETCH, 1]
    taken = [point for point in at if not np.isnan(point).any()]
    for point, name in names.items():
        room = [
            min(np.linalg.norm(np.array(taken) - (at[point] + place), axis=1).min(), ENOUGH_ROOM)
            for place in _PLACES
        ]
        place = _PLACES[int(np.argmax(room))]
        taken.append(at[point] + place)
        axes.annotate(
            name,
            points[point],
            (place[0] * STRETCH, place[1]),
            textcoords="offset points",
            ha="center",
            va="center",
            size=SIZE,
            arrowprops=_LEADER if np.hypot(*place) > 15 else None,
        )


def name_in_margin(axes: Any, points: np.ndarray, names: list[str]) -> None:
    """Stack long names to the right of the axes, each joined to its point and about as high."""
    inside = (axes.transData + axes.transAxes.inverted()).transform(points)
    line = 1.25 * SIZE / (axes.bbox.height * 72 / axes.figure.dpi)
    order = np.argsort(inside[:, 1], kind="stable")
    heights = np.array([line * (names[at].count("\n") + 1.4) for at in order])
    below = heights.cumsum() - heights / 2  # each one's middle, if they were stacked from the foot
    # Lifts that never fall keep the names apart, and these are the closest such to the points.
    lifts = scipy.optimize.isotonic_regression(inside[order, 1] - below).x.clip(
        0, max(1 - heights.sum(), 0)
    )
    for at, middle in zip(order, below + lifts, strict=True):
        axes.annotate(
            names[at],
            points[at],
            (1.02, middle),
            textcoords="axes fraction",
            va="center",
            size=SIZE,
            arrowprops=_LEADER | {"relpos": (0, 0.5), "patchA": None, "shrinkA": 2},
            annotation_clip=False,
        ).set_in_layout(False)
