"""Accuracy against fairness, with each model's intervals, narrow enough for a paper's column.

Models that share a panel differ in their marker's shape, so that colour only repeats it.
"""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from fairboot.core.interval import Interval
from fairboot.core.records import Record
from fairboot.report.figures.point_labels import name_points
from fairboot.report.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    TITLE,
    at_most,
    label,
)
from fairboot.report.naming import INPUTS, is_better_higher, metric_title

WIDTH, MOST_PANELS, SIZE = 6.0, 12, 11
FAINT = "#c4c4c4"
_COLOURS = ["black", ORANGE, BLUE, GREEN, PINK, RED, SKY]
_SHAPES = ["o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "p", "d"]
_SCALES = {"s": 0.85, "D": 0.8, "*": 1.45, "P": 1.1, "X": 1.1}  # to look equally large
LOOKS = [
    {"marker": shape, "color": _COLOURS[at % len(_COLOURS)], "ms": 8.5 * _SCALES.get(shape, 1)}
    for at, shape in enumerate(_SHAPES)
]
_UNNAMED = {"marker": "o", "color": GREY, "ms": 4}
_SHADE = {"marker": "o", "ms": 17, "color": "#d9d9d9", "mew": 0, "zorder": 0.5}
_OUTLINE = {"mec": "black", "mew": 0.5}  # pale colours fade in greyscale
_NO_LINE: dict[str, Any] = {"ls": ""}
_DAGGER = {"marker": "$†$", "ms": 9, "mew": 0, "color": "black"}


class Point(NamedTuple):
    """One model. `series` gets a marker of its own, which is the same in every panel.

    Those of a series that have a swept `value` are joined into a curve, in their order.
    """

    panel: str
    series: str
    inputs: str
    beaten: bool
    degenerate: bool
    value: str = ""


def _marker_looks(points: list[Point], merit: np.ndarray) -> dict[str, dict[str, Any]]:
    """If the looks run out, they go to the first series, which is the base, and then the best."""
    series = list(dict.fromkeys(point.series for point in points))
    ranked = sorted(range(len(points)), key=lambda at: (at > 0, points[at].beaten, -merit[at]))
    chosen = list(dict.fromkeys(points[at].series for at in ranked))[: len(LOOKS)]
    return dict(zip((name for name in series if name in chosen), LOOKS, strict=False))


def _mark(axes: Any, point: Point, x: float, y: float, look: dict[str, Any], hollow: bool) -> None:
    # A hollow marker lies on top, so that one which it covers shows through.
    fill = {"mfc": "none", "mew": 1.3, "zorder": 4} if hollow else _OUTLINE
    axes.plot(x, y, ls="", alpha=0.9, label=point.series, **look | fill)
    if point.beaten:
        axes.plot(x, y, **_SHADE)
    if point.degenerate:
        axes.annotate("†", (x, y), (6, 3), textcoords="offset points", size=SIZE)


def _legend(
    points: list[Point], looks: dict[str, dict[str, Any]], inputs: set[str]
) -> list[tuple[str, dict[str, Any]]]:
    swept = {point.series for point in points if point.value}
    entries = [
        (name, look | _OUTLINE | ({"ls": "-"} if name in swept else {}))
        for name, look in looks.items()
    ]
    if unnamed := {point.series for point in points} - looks.keys():
        entries.append((f"{len(unnamed)} more, which the tables list", _UNNAMED))
    if len(inputs) > 1:
        both = {"marker": "o", "color": GREY, "ms": 8.5, "mew": 1.3}
        entries.append((f"hollow: {INPUTS['unaware']}", both | {"mfc": "none"}))
        entries.append((f"filled: {INPUTS['aware']}", both))
    if any(point.beaten for point in points):
        better = "another model is shown to be fairer or more accurate"
        entries.append((f"shaded: {better}, and about as good otherwise", _SHADE))
    if any(point.degenerate for point in points):
        entries.append(("nearly everyone gets the same decision", _DAGGER))
    if len({point.panel for point in points}) > 1:
        entries.append(("a model of another panel", {"marker": ".", "color": FAINT, "ms": 7}))
    return [*entries, ("confidence interval", {"ls": "-", "color": FAINT, "lw": 1})]


def _in_percent(rows: list[Record]) -> Interval:
    return Interval(*(100 * np.array([row[key] for row in rows]) for key in Interval._fields))


def trade_off(
    points: list[Point], accuracy: list[Record], fairness: list[Record], title: str
) -> Figure:
    """`accuracy` and `fairness` have a record for each point."""
    x, y, metric = _in_percent(fairness), _in_percent(accuracy), fairness[0]["metric"]
    merit = y.estimate + (x.estimate if is_better_higher(metric) else 100 - x.estimate)
    defined, inputs = ~np.isnan(merit), {point.inputs for point in points}
    panels, note = at_most(list(dict.fromkeys(p.panel for p in points)), MOST_PANELS, "panels")
    looks = _marker_looks(points, np.nan_to_num(merit))
    entries = _legend(points, looks, inputs)
    if not defined.all():
        entries.append((f"not drawn: {(~defined).sum()} with an undefined value", {}))
    if note:
        entries.append((f"drawn: {note.strip(' ()')}", {}))
    handles = [
        Line2D([], [], label=label(name, 62, 3), **_NO_LINE | look) for name, look in entries
    ]
    # Many markers need the whole width to stay apart.
    columns = 2 if len(panels) > 3 or (len(panels) == 2 and len(looks) <= 6) else 1
    rows = -(-len(panels) // columns)
    legend_lines = sum(str(handle.get_label()).count("\n") + 1 for handle in handles)
    heights = [1.1 + rows * (3.1 if rows == 1 else 2.2), 0.1 + 0.21 * legend_lines]
    figure = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    plots, key = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]
    grid = plots.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    valued = {}
    for axes, panel in zip(grid, panels, strict=False):
        own = np.array([point.panel == panel for point in points]) & defined
        axes.plot(x.estimate[~own], y.estimate[~own], ".", color=FAINT, ms=7, mew=0)
        axes.hlines(y.estimate[own], x.low[own], x.high[own], color=FAINT, lw=0.7, zorder=1)
        axes.vlines(x.estimate[own], y.low[own], y.high[own], color=FAINT, lw=0.7, zorder=1)
        for at in np.flatnonzero(own):
            point = points[at]
            hollow = len(inputs) > 1 and point.inputs == "unaware"
            look = looks.get(point.series, _UNNAMED)
            _mark(axes, point, x.estimate[at], y.estimate[at], look, hollow)
        swept = [at for at in np.flatnonzero(own).tolist() if points[at].value]
        for series in dict.fromkeys(points[at].series for at in swept):
            along = [at for at in swept if points[at].series == series]
            colour = looks.get(series, _UNNAMED)["color"]
            axes.plot(x.estimate[along], y.estimate[along], color=colour, lw=1.4, zorder=1.5)
        if swept:
            valued[axes] = {at: label(points[at].value, 20, 1) for at in swept}
        axes.set_title(label(panel, 60 // columns, 4), size=SIZE)
        axes.tick_params(labelsize=SIZE - 1, labelbottom=True)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    for axes in grid[len(panels) :]:
        axes.set_visible(False)
    plots.suptitle(label(title, 58, 4), size=SIZE + 1, gid=TITLE)
    fairer = "higher" if is_better_higher(metric) else "lower"
    plots.supxlabel(label(f"{metric_title(metric)}, % ({fairer} is fairer)", 66), size=SIZE)
    plots.supylabel("accuracy, %", size=SIZE)
    key.legend(handles=handles, loc="center", fontsize=SIZE - 0.5, labelspacing=0.35, borderpad=0)
    if valued:
        figure.draw_without_rendering()  # the values' places depend on the layout
    for axes, values in valued.items():
        name_points(axes, np.column_stack([x.estimate, y.estimate]), values)
    return figure
