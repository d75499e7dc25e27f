"""Estimates with their intervals: one line a model, and one panel a quantity."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fairboot.core.interval import Interval
from fairboot.report.figures.style import BLUE, GREY, at_most, label

MOST_LINES = 150
INCHES_A_LINE = 0.21


class Line(NamedTuple):
    """With no values, it is a heading. A value is an estimate and its limits, or None."""

    name: str
    values: list[Interval | None]


def forest(lines: list[Line], panels: list[tuple[str, float | None]], title: str) -> Figure:
    """`panels` are each one's title, and where to rule it."""
    lines, note = at_most(lines, MOST_LINES, "lines")
    names = [label(line.name, 56, 3) for line in lines]
    heights = np.array([1 + 0.7 * name.count("\n") for name in names])
    places = heights.cumsum() - heights / 2
    figure = Figure(figsize=(10, 1.4 + INCHES_A_LINE * heights.sum()), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for at, (axes, (name, rule)) in enumerate(zip(grid, panels, strict=True)):
        shown = {
            y: line.values[at]
            for y, line in zip(places, lines, strict=True)
            if line.values and line.values[at]
        }
        estimate, low, high = np.array(list(shown.values()), float).reshape(-1, 3).T
        axes.hlines(list(shown), low, high, color=BLUE, lw=1.2)
        axes.plot(estimate, list(shown), "o", ms=4, color=BLUE)
        if rule is not None:
            axes.axvline(rule, color=GREY, lw=0.7)
        axes.set_xlabel(label(name, 100 // len(panels), 3))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.grid(axis="y", color="#eeeeee")
        axes.tick_params(axis="y", length=0)
    grid[0].set_yticks(places, names)
    grid[0].set_ylim(heights.sum() + 0.1, -0.1)
    for text, line in zip(grid[0].get_yticklabels(), lines, strict=True):
        text.set_fontweight("normal" if line.values else "bold")
    figure.suptitle(label(title + note, 105), size=11)
    return figure
