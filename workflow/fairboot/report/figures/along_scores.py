"""Figures of one model's scores: its gaps along the cut-offs, and its reliability curves."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fairboot.core.records import Record, grouped, where
from fairboot.report.figures.style import BLUE, GAP_IN_POINTS, GREY, NAME_LINES, at_most, label
from fairboot.report.naming import metric_title

MOST_GROUPS = 12
RATIO_REACH = 2.0  # the axis shows this factor beyond most of the ratios


def _columns(rows: list[Record], *keys: str) -> np.ndarray:
    return np.array([[row[key] for row in rows] for key in keys], float)


def _band(
    axes: Any, cut_offs: np.ndarray, estimate: np.ndarray, low: np.ndarray, high: np.ndarray
) -> None:
    # A cut-off stands for all those between it and the score below.
    axes.fill_between(cut_offs, low, high, step="pre", color=BLUE, alpha=0.2, lw=0)
    axes.step(cut_offs, estimate, where="pre", color=BLUE, lw=1.3)


def along_cut_offs(records: list[Record], title: str, tolerance: float, floor: float) -> Figure:
    """A line of panels a group: its gap in each rate, and its ratio in the first."""
    groups = sorted(
        grouped(records, "group").values(), key=lambda rows: -sum(row["real"] for row in rows)
    )
    groups, note = at_most(groups, MOST_GROUPS, "groups", "most affected")
    metrics = [name for (name,) in grouped(records, "metric")]
    figure = Figure(figsize=(10, 1.1 + 2.1 * len(groups)), layout="constrained")
    panels = figure.subfigures(len(groups), 1, squeeze=False)[:, 0]
    for panel, rows in zip(panels, groups, strict=True):
        panel.suptitle(
            label(f"{rows[0]['group']} against {rows[0]['reference']}", 100, NAME_LINES),
            size=10,
            weight="bold",
        )
        *grid, last = panel.subplots(1, len(metrics) + 1)
        for axes, metric in zip(grid, metrics, strict=True):
            cut_offs, *gap = _columns(
                where(rows, metric=metric), "threshold", "estimate", "low", "high"
            )
            _band(axes, cut_offs, *100 * np.array(gap))
            axes.axhspan(-100 * tolerance, 100 * tolerance, color=GREY, alpha=0.12, lw=0)
            axes.axhline(0, color=GREY, lw=0.7)
            axes.set(title=metric_title(metric), xlabel="cut-off", ylabel=GAP_IN_POINTS)
        ratio = _columns(
            where(rows, metric=metrics[0]), "threshold", "ratio", "ratio_low", "ratio_high"
        )
        shown = ratio[1][ratio[1] > 0] if (ratio[1] > 0).any() else np.ones(1)
        low, high = np.quantile(shown, [0.1, 0.9])
        reach = min(low / RATIO_REACH, floor), max(high * RATIO_REACH, 1 / floor)
        _band(last, ratio[0], *ratio[1:].clip(reach[0] / 2, reach[1] * 2))
        last.set_yscale("log", base=2)
        last.yaxis.set_major_formatter("{x:g}")
        last.axhspan(floor, 1 / floor, color=GREY, alpha=0.12, lw=0)
        last.axhline(1, color=GREY, lw=0.7)
        last.set(
            title=metric_title(metrics[0]),
            xlabel="cut-off",
            ylabel="ratio of the rates",
            ylim=reach,
        )
    figure.suptitle(label(title + note, 105), size=11)
    return figure


def reliability_curves(
    records: list[Record], title: str, names: tuple[str, str] = ("mean score", "observed rate")
) -> Figure:
    """One panel a group, the largest first."""
    groups = sorted(
        grouped(records, "group").values(), key=lambda rows: -sum(row["n"] for row in rows)
    )
    groups, note = at_most(groups, MOST_GROUPS, "groups", "largest")
    columns = min(len(groups), 3)
    lines = -(-len(groups) // columns)
    figure = Figure(figsize=(1.6 + 2.8 * columns, 0.8 + 3 * lines), layout="constrained")
    grid = figure.subplots(lines, columns, squeeze=False).ravel()
    reach = min(105 * _columns(records, "score", "high").max(), 100)
    for axes, rows in zip(grid, groups, strict=False):
        score, rate, low, high = 100 * _columns(rows, "score", "estimate", "low", "high")
        axes.plot([0, reach], [0, reach], color=GREY, lw=0.7, ls="--")
        axes.vlines(score, low, high, color=BLUE, alpha=0.4)
        axes.plot(score, rate, "o-", ms=4, color=BLUE, clip_on=False)
        axes.set(xlim=(0, reach), ylim=(0, reach), title=label(rows[0]["group"], 36, NAME_LINES))
        axes.set(xlabel=f"{names[0]}, %", ylabel=f"{names[1]}, %")
    for axes in grid[len(groups) :]:
        axes.set_visible(False)
    figure.suptitle(label(title + note, 20 + 28 * columns), size=11)
    return figure
