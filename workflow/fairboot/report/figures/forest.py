"""Estimates with their intervals: one line a model, and one panel a quantity."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fairboot.core.interval import Interval
from fairboot.report.figures.style import BLUE, GREY, NAME_LINES, TITLE, at_most, label

MOST_LINES = 150
INCHES_A_LINE = 0.21


class Line(NamedTuple):
    """With no values, it is a heading. A value is an estimate and its limits, or None."""

    name: str
    values: list[Interval | None]


class Band(NamedTuple):
    """Panels side by side, which share their lines. Each has a title, and where to rule it."""

    lines: list[Line]
    panels: list[tuple[str, float | None]]


def _names(lines: list[Line]) -> list[str]:
    return [label(line.name, 40, NAME_LINES) for line in lines]


def _heights(lines: list[Line]) -> np.ndarray:
    return np.array([1 + 0.7 * name.count("\n") for name in _names(lines)])


def _draw(grid: Any, band: Band) -> None:
    lines, heights = band.lines, _heights(band.lines)
    places = heights.cumsum() - heights / 2
    for at, (axes, (name, rule)) in enumerate(zip(grid, band.panels, strict=False)):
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
        axes.set_xlabel(label(name, max(76 // len(grid), 19), NAME_LINES))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.set_ylim(heights.sum() + 0.1, -0.1)
        axes.set_yticks([])
        # Rules of its own, since a tick for each line of each panel is slow to lay out.
        across = axes.get_yaxis_transform()
        axes.hlines(places, 0, 1, transform=across, color="#eeeeee", lw=0.8, zorder=0)
    for axes in grid[len(band.panels) :]:
        axes.set_visible(False)
    grid[0].set_yticks(places, _names(lines))
    grid[0].tick_params(axis="y", length=0)
    for text, line in zip(grid[0].get_yticklabels(), lines, strict=True):
        text.set_fontweight("normal" if line.values else "bold")


def forest(bands: list[Band], title: str, notes: Sequence[str] = ()) -> Figure:
    """The `notes` go at the foot, where they outlast the title."""
    _, cut = at_most(max((band.lines for band in bands), key=len), MOST_LINES, "lines")
    notes = [*notes, f"Not all is drawn{cut}."] if cut else notes
    bands = [band._replace(lines=band.lines[:MOST_LINES]) for band in bands]
    heights = [INCHES_A_LINE * _heights(band.lines).sum() for band in bands]
    columns = max(len(band.panels) for band in bands)
    size = max(8.5, 3.1 + 1.35 * columns), 0.6 + 0.8 * len(bands) + sum(heights)
    figure = Figure(figsize=size, layout="constrained")
    grids = figure.subplots(len(bands), columns, height_ratios=heights, squeeze=False)
    for grid, band in zip(grids, bands, strict=True):
        _draw(grid, band)
    figure.suptitle(label(title, 90, 3), size=11, gid=TITLE)
    if notes:
        figure.supxlabel(label(" ".join(notes), 120, 3), size=9)
    return figure
