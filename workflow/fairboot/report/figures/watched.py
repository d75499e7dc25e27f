"""The figures of a scan and of a monitor."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from fairboot.core.metrics import RATES
from fairboot.core.records import Record, where
from fairboot.report.figures.point_labels import name_in_margin
from fairboot.report.figures.style import (
    BLUE,
    GAP_IN_POINTS,
    GREY,
    NAME_LINES,
    ORANGE,
    at_most,
    fullest_legend,
    label,
)
from fairboot.report.naming import metric_title

MOST_PANELS = 6


def _unit(metric: str) -> tuple[int, str]:
    return (100, GAP_IN_POINTS) if metric in RATES else (1, "gap")


def funnel(points: list[Record], found: list[Record], title: str) -> Figure:
    """Every subgroup's gap against its size, with one panel a metric."""
    names = {
        own["metric"]: [
            label(row["subgroup"], 42, NAME_LINES) for row in where(found, metric=own["metric"])
        ]
        for own in points
    }
    lines = max(sum(name.count("\n") + 1.4 for name in own) for own in names.values())
    figure = Figure(
        figsize=(10, 0.8 + max(3.8, 0.8 + 0.15 * lines) * len(points)),
        layout=ConstrainedLayoutEngine(rect=(0, 0, 0.69 if lines else 1, 1)),
    )
    grid, marked = figure.subplots(len(points), squeeze=False)[:, 0], []
    for axes, own in zip(grid, points, strict=True):
        (scale, unit), rows = _unit(own["metric"]), where(found, metric=own["metric"])
        n, gap, bar = (np.array(own[key], float) for key in ("n", "gap", "bar"))
        axes.plot(
            n,
            scale * gap,
            ".",
            ms=7 if len(n) < 500 else 4,
            color=GREY,
            alpha=0.45,
            mew=0,
            label="a subgroup",
        )
        # With weights or clusters the bar differs among subgroups of one size.
        bands = [band for band in np.array_split(np.argsort(n), 40) if len(band)]
        sizes, bars = (np.array([np.median(x[band]) for band in bands]) for x in (n, scale * bar))
        for sign in [own["worse"]] if own["worse"] else [1, -1]:
            name = "about as far as chance reaches" if sign == (own["worse"] or 1) else None
            axes.plot(sizes, sign * bars, color=BLUE, lw=1.2, label=name)
        size, estimate, low, high = (
            np.array([row[key] for row in rows], float) for key in ("n", "estimate", "low", "high")
        )
        axes.vlines(size, scale * low, scale * high, color=ORANGE)
        axes.plot(
            size,
            scale * estimate,
            "D",
            ms=5,
            color=ORANGE,
            label="a finding, with its confidence interval" if rows else None,
        )
        axes.axhline(0, color=GREY, lw=0.7)
        axes.set(
            title=f"{metric_title(own['metric'])}: each subgroup against everyone else",
            xlabel="rows in the subgroup",
            ylabel=unit,
        )
        if len(n):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.xaxis.set_minor_formatter("")
        marked.append((np.column_stack([size, scale * estimate]), names[own["metric"]]))
    figure.suptitle(label(title, 105), size=11)
    figure.legend(*fullest_legend(grid), loc="outside lower center", ncols=3)
    figure.draw_without_rendering()  # the names' places depend on the layout
    for axes, (places, own_names) in zip(grid, marked, strict=True):
        name_in_margin(axes, places, own_names)
    return figure


def timeline(series: list[list[Record]], title: str) -> Figure:
    """Each period's gap and the gap so far, with one panel for each group and metric."""
    series, note = at_most(series, MOST_PANELS, "gaps", "most serious")
    figure = Figure(figsize=(10, 1 + 2.8 * len(series)), layout="constrained")
    grid = figure.subplots(len(series), squeeze=False)[:, 0]
    for axes, rows in zip(grid, series, strict=True):
        last, x = rows[-1], np.arange(len(rows))
        scale, unit = _unit(last["metric"])
        keys = ("estimate", "low", "high", "period_estimate", "period_low", "period_high")
        estimate, low, high, own, own_low, own_high = scale * np.array(
            [[row[key] for row in rows] for key in keys], float
        )
        alarm, tolerance = np.array([row["alarm"] for row in rows]), scale * last["tolerance"]
        axes.axhspan(-tolerance, tolerance, color=GREY, alpha=0.12, lw=0, label="tolerance")
        axes.fill_between(x, low, high, color=BLUE, alpha=0.2, lw=0)
        axes.plot(x, estimate, color=BLUE, label="all periods so far, with their interval")
        axes.vlines(x, own_low, own_high, color=GREY, lw=0.6, alpha=0.6)
        axes.plot(x[~alarm], own[~alarm], "o", ms=3, color=GREY, label="one period")
        axes.plot(
            x[alarm],
            np.where(np.isnan(own), estimate, own)[alarm],
            "D",
            ms=5,
            color=ORANGE,
            label="alarm",
        )
        axes.axhline(0, color=GREY, lw=0.7)
        if last["alarm"]:
            since = [row["period"] for row in rows].index(last["since"])
            axes.axvline(since - 0.5, color=ORANGE, ls="--", lw=1, label="likely start")
        ticks = [
            int(at)
            for at in MaxNLocator(8, integer=True).tick_values(0, len(rows))
            if 0 <= at < len(rows)
        ]
        axes.set_xticks(ticks, [label(rows[at]["period"].partition("/")[0], 14, 1) for at in ticks])
        axes.set(
            title=label(
                f"{metric_title(last['metric'])}: {last['group']} against {last['reference']}",
                100,
                NAME_LINES,
            ),
            ylabel=unit,
        )
    figure.suptitle(label(title + note, 105), size=11)
    figure.legend(*fullest_legend(grid), loc="outside lower center", ncols=5)
    return figure
