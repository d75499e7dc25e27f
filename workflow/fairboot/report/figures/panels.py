"""The paper's Figures 2 and 3, with one panel a model."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, StepPatch
from matplotlib.ticker import MaxNLocator

from fairboot.report.figures.style import BLUE, GREEN, GREY, NAME_LINES, ORANGE, PINK, TITLE, label

WIDTH, COLUMNS, BINS = 10.0, 3, 60
LEFT, RIGHT, TOP, BOTTOM, ACROSS, BETWEEN = 0.75, 0.2, 1.0, 0.6, 0.3, 0.42  # inches
TITLE_LINE = 0.16  # which each line of a panel's title adds above it
GROUP_LOOKS = [("D", ORANGE), ("o", BLUE), ("^", GREEN)]
NO_GROUP, ANOTHER_GROUP = -1, -2
NARROWEST = 2.0  # percentage points on an axis


@dataclass(frozen=True)
class Panel:
    """One model's resamples, in percent."""

    title: list[str]  # its lines
    fairness: np.ndarray
    accuracy: np.ndarray | None
    harmed: np.ndarray | None  # the group that is worst off, or −1
    ftest: str


def _limits(values: list[np.ndarray | None]) -> tuple[float, float]:
    defined = np.concatenate([series[~np.isnan(series)] for series in values if series is not None])
    low, high = (defined.min(), defined.max()) if len(defined) else (0.0, 100.0)
    pad = max(0.03 * (high - low), (NARROWEST - (high - low)) / 2)
    return low - pad, high + pad


def _panel_width(count: int) -> float:
    columns = min(count, COLUMNS)
    return (WIDTH - LEFT - RIGHT - ACROSS * (columns - 1)) / columns


def _grid(
    panels: list[Panel], height: float, title: str, across: str, up: str, legend_lines: int = 1
) -> tuple[Figure, list[Any]]:
    """Laid out by arithmetic, since a layout engine takes longer than the drawing."""
    columns, width = min(len(panels), COLUMNS), _panel_width(len(panels))
    rows = -(-len(panels) // columns)
    titles = ["\n".join(label(part, int(width * 14), 3) for part in own.title) for own in panels]
    above = TITLE_LINE * max(own.count("\n") + 1 for own in titles)
    top = TOP + TITLE_LINE * (legend_lines - 1)
    tall = top + BOTTOM + rows * (above + height) + (rows - 1) * BETWEEN
    figure, grid = Figure(figsize=(WIDTH, tall)), []
    for at, panel in enumerate(panels):
        row, column = divmod(at, columns)
        corner = (
            (LEFT + column * (width + ACROSS)) / WIDTH,
            1 - (top + row * BETWEEN + (row + 1) * (above + height)) / tall,
        )
        axes = figure.add_axes((*corner, width / WIDTH, height / tall))
        axes.set_title(titles[at], size=9)
        axes.xaxis.set_major_locator(MaxNLocator(5 if columns > 1 else 10, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if column:
            axes.yaxis.set_visible(False)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_label_coords(
                0, 0
            )  # it has no label, but would measure every tick to place one
        if np.isnan(panel.fairness).all():
            axes.text(0.5, 0.5, "fairness is undefined", ha="center", transform=axes.transAxes)
        grid.append(axes)
    figure.text(0.5, 1 - 0.12 / tall, label(title, 105), ha="center", va="top", size=11, gid=TITLE)
    figure.text(0.5, 0.12 / tall, across, ha="center", size=10)
    figure.text(
        0.1 / WIDTH, (BOTTOM + tall - top) / 2 / tall, up, va="center", rotation=90, size=10
    )
    return figure, grid


def _legend(figure: Figure, handles: list[Any]) -> None:
    place = (0.5, 1 - 0.5 / figure.get_figheight())
    figure.legend(handles=handles, loc="upper center", bbox_to_anchor=place, ncols=len(handles))


def histograms(panels: list[Panel], title: str, fairness: str) -> Figure:
    across = f"{fairness}, % (higher is better)"
    if panels[0].accuracy is not None:
        across = f"accuracy or {across}"
    height = 1.5 if len(panels) > 1 else 2.4
    figure, grid = _grid(panels, height, title, across, "number of resamples")
    low, high = _limits([series for p in panels for series in (p.fairness, p.accuracy)])
    # A bin that reached past 100% would be part empty, and show a dip that is not there.
    edges = np.linspace(low, min(high, 100.001), BINS + 1)
    looks: dict[str, dict[str, Any]] = {
        "accuracy": {"fill": False, "edgecolor": BLUE, "linewidth": 1.3},
        "fairness": {"fill": True, "facecolor": ORANGE, "linewidth": 0},
    }
    shown = ["fairness"] if panels[0].accuracy is None else ["fairness", "accuracy"]
    counts = [
        {name: np.histogram(getattr(panel, name), edges)[0] for name in shown} for panel in panels
    ]
    tallest = max(1, *(series.max() for panel in counts for series in panel.values()))
    for axes, panel, own in zip(grid, panels, counts, strict=True):
        axes.set(xlim=(low, high), ylim=(0, 1.16 * tallest))
        axes.text(0.5, 1, panel.ftest, ha="center", va="top", size=8, transform=axes.transAxes)
        for name, heights in own.items():
            axes.add_artist(StepPatch(heights, edges, **looks[name]))
    _legend(
        figure,
        [Patch(label=fairness if name == "fairness" else name, **looks[name]) for name in shown],
    )
    return figure


def scatter(panels: list[Panel], title: str, fairness: str, groups: dict[int, str]) -> Figure:
    """Both axes have the same scale, so that a wider cloud is a larger variance."""
    (left, right), (low, high) = (
        _limits([p.fairness for p in panels]),
        _limits([p.accuracy for p in panels]),
    )
    width = _panel_width(len(panels))
    height = float(np.clip(width * (high - low) / (right - left), 1.1, min(width, 3.2)))
    scale = max((right - left) / width, (high - low) / height)  # points an inch
    which, width_of_name = ("worse", 45) if len(groups) == 2 else ("worst", 28)
    looks: dict[int, dict[str, Any]] = {
        group: {
            "marker": marker,
            "color": color,
            "label": label(f"{which} off: {name}", width_of_name, NAME_LINES),
        }
        for (group, name), (marker, color) in zip(groups.items(), GROUP_LOOKS, strict=False)
    }
    looks[ANOTHER_GROUP] = {"marker": "v", "color": PINK, "label": "another group"}
    looks[NO_GROUP] = {
        "marker": "s",
        "color": GREY,
        "label": "a resample" if panels[0].harmed is None else "no gap",
    }
    legend_lines = max(look["label"].count("\n") + 1 for look in looks.values())
    across = f"{fairness}, % (higher is fairer)"
    figure, grid = _grid(panels, height, title, across, "accuracy, %", legend_lines)
    seen = set()
    for axes, panel in zip(grid, panels, strict=True):
        axes.set(
            xlim=(right - scale * width, right),
            ylim=(high + low + scale * height * np.array([-1, 1])) / 2,
        )
        harmed = np.full(len(panel.fairness), NO_GROUP) if panel.harmed is None else panel.harmed
        harmed = np.where(np.isin(harmed, list(looks)), harmed, ANOTHER_GROUP)
        for kind, _ in Counter(harmed.tolist()).most_common():  # the rarest ends up on top
            seen.add(kind)
            points = (
                np.asarray(series)[harmed == kind] for series in (panel.fairness, panel.accuracy)
            )
            axes.plot(*points, ls="", ms=2.6, mew=0, alpha=0.65, **looks[kind])
    _legend(figure, [Line2D([], [], ls="", **look) for kind, look in looks.items() if kind in seen])
    return figure
