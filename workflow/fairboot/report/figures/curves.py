"""Accuracy against fairness along a sweep, with one panel a curve."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from fairboot.core.interval import Interval
from fairboot.report.figures.point_labels import name_points
from fairboot.report.figures.style import BLUE, ORANGE, at_most, fullest_legend, label

MOST_CURVES = 24


class Curve(NamedTuple):
    title: list[str]  # its lines
    values: list[str]
    fairness: Interval
    accuracy: Interval
    base: list[Interval] | None  # those two, without the mitigation


def _with_intervals(axes: Any, x: Interval, y: Interval, **look: Any) -> None:
    axes.hlines(100 * y.estimate, 100 * x.low, 100 * x.high, color=look["color"], lw=0.8, alpha=0.4)
    axes.vlines(100 * x.estimate, 100 * y.low, 100 * y.high, color=look["color"], lw=0.8, alpha=0.4)
    axes.plot(100 * x.estimate, 100 * y.estimate, ms=5, **look)


def trade_off_curves(curves: list[Curve], title: str, across: str) -> Figure:
    curves, note = at_most(curves, MOST_CURVES, "curves")
    columns = min(len(curves), 2)
    rows = -(-len(curves) // columns)
    figure = Figure(figsize=(4 + 3 * columns, 1.2 + 3.2 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, curve in zip(grid, curves, strict=False):
        look = {"marker": "o", "color": BLUE, "label": "each value, with its confidence intervals"}
        _with_intervals(axes, curve.fairness, curve.accuracy, **look)
        if curve.base:
            look = {"marker": "s", "ls": "", "color": ORANGE, "label": "without the mitigation"}
            _with_intervals(axes, curve.base[0], curve.base[1], **look)
        axes.set_title("\n".join(label(part, 62) for part in curve.title))
        axes.margins(0.08)  # room for the values' names
        axes.tick_params(labelbottom=True)
    for axes in grid[len(curves) :]:
        axes.set_visible(False)
    figure.suptitle(label(title + note, 40 + 30 * columns), size=11)
    figure.supylabel("accuracy, %", size=10)
    for axes in grid:
        axes.set_xlabel(f"{across}, % (fairer to the right)")
    figure.legend(*fullest_legend(grid), loc="outside lower center", ncols=2)
    figure.draw_without_rendering()  # the labels' places depend on the layout
    for axes, curve in zip(grid, curves, strict=False):
        points = 100 * np.column_stack([curve.fairness.estimate, curve.accuracy.estimate])
        defined = np.flatnonzero(~np.isnan(points).any(axis=1)).tolist()
        name_points(axes, points, {at: label(curve.values[at], 20, 1) for at in defined})
    return figure
