"""Each group's rate with its interval: side by side, or from period to period."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from fairboot.core.interval import Interval
from fairboot.core.records import is_missing
from fairboot.report.figures.outlook import Outlook
from fairboot.report.figures.price import Price
from fairboot.report.figures.saving import styled
from fairboot.report.figures.style import BLUE, GREY, NAME_LINES, ORANGE, families, label
from fairboot.report.formats import figures, percent

WIDTH, INCHES_A_LINE, MARGINS = 5.2, 0.27, 0.85


class Mark(NamedTuple):
    """`rest` is everyone else's value, where that is what it is compared with."""

    name: str
    value: Interval
    is_named: bool = False
    rest: float | None = None


class Portrait(NamedTuple):
    """With a `tolerance`, its marks are gaps."""

    title: str
    axis: str
    scale: int
    marks: list[Mark]
    tolerance: float | None = None

    @property
    def _names(self) -> list[str]:
        return [label(mark.name, 28, NAME_LINES) for mark in self.marks]

    @property
    def _heights(self) -> np.ndarray:
        """Of each mark's line, which grows with its name."""
        return np.array([1 + 0.55 * name.count("\n") for name in self._names])

    @property
    def height(self) -> float:
        return MARGINS + INCHES_A_LINE * max(float(self._heights.sum()), 2)

    @property
    def words(self) -> list[str]:
        return [self.title, self.axis, *(mark.name for mark in self.marks)]

    def _shown(self, value: float) -> str:
        if is_missing(value) or self.scale == 100:
            return percent(value, 3 if max(abs(m.value[0]) for m in self.marks) < 0.01 else 1)
        return figures(value, max(abs(mark.value[0]) for mark in self.marks))

    def _beside(self, mark: Mark) -> str:
        rest = "" if mark.rest is None else f" against {self._shown(mark.rest)}"
        return self._shown(mark.value[0]) + rest

    @property
    def description(self) -> str:
        marks = [
            f"{name} {self._shown(value)} [{self._shown(low)}, {self._shown(high)}]"
            for name, (value, low, high), *_ in self.marks
        ]
        return f"{self.title}: {self.axis}. {'; '.join(marks)}."

    def draw(self, axes: Any) -> None:
        places = self._heights.cumsum() - self._heights / 2
        for y, mark in zip(places, self.marks, strict=True):
            value, low, high = self.scale * np.array(mark.value)
            color, marker = (ORANGE, "D") if mark.is_named else (BLUE, "o")
            axes.hlines(y, low, high, color=color, lw=1.8)
            axes.plot(value, y, marker, ms=5.5, color=color, clip_on=False)
            if mark.rest is not None:
                axes.plot(self.scale * mark.rest, y, "o", ms=5.5, mfc="white", color=BLUE)
        if self.tolerance is not None:
            reach = self.scale * self.tolerance
            axes.axvspan(-reach, reach, color=GREY, alpha=0.12, lw=0)
            axes.axvline(0, color=GREY, lw=0.7)
        elif self.scale == 100:
            axes.set_xlim(0, min(axes.get_xlim()[1], 100) if axes.get_xlim()[1] > 0 else 100)
        axes.set_yticks(places, self._names)
        values = axes.secondary_yaxis("right")
        values.set_yticks(places, [self._beside(mark).replace("-", "−") for mark in self.marks])
        values.spines["right"].set_visible(False)
        for own in (axes, values):
            own.tick_params(axis="y", length=0)
        axes.set(ylim=(self._heights.sum() + 0.1, -0.1), xlabel=label(self.axis, 44))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(axis="x", color="#e6e6e6")
        axes.set_axisbelow(True)


class Course(NamedTuple):
    """Two groups, period by period. `since` is where an alarm puts the change."""

    title: str
    axis: str
    scale: int
    periods: list[str]
    series: dict[str, list[Interval]]
    since: str | None

    @property
    def _names(self) -> list[str]:
        return [label(name, 60, NAME_LINES) for name in self.series]

    @property
    def _stacked_lines(self) -> int:
        """The legend's, if its names are too long to lie side by side."""
        if max(map(len, self._names)) <= 18:
            return 0
        return sum(name.count("\n") + 1 for name in self._names)

    @property
    def height(self) -> float:
        return 2.7 + 0.18 * self._stacked_lines

    @property
    def words(self) -> list[str]:
        return [self.title, self.axis, *self.periods, *self.series]

    @property
    def description(self) -> str:
        return f"{self.title}: {self.axis}, for {' and '.join(self.series)} in each period."

    def draw(self, axes: Any) -> None:
        x = np.arange(len(self.periods))
        looks = (ORANGE, "D"), (BLUE, "o")
        lines = []
        for values, (color, marker) in zip(self.series.values(), looks, strict=True):
            value, low, high = self.scale * np.array(values, float).T
            axes.vlines(x, low, high, color=color, alpha=0.5)
            lines += axes.plot(x, value, marker=marker, ms=3.5, lw=1, color=color)
        names = self._names
        if self.since:
            at = self.periods.index(self.since) - 0.5
            lines.append(axes.axvline(at, color=GREY, ls="--", lw=1))
            names.append("the change")
        ticks = x[:: -(-len(x) // 5)]
        axes.set_xticks(ticks, [label(self.periods[at].partition("/")[0], 10, 1) for at in ticks])
        axes.set_ylabel(label(self.axis, 30))
        columns = 1 if self._stacked_lines else 3
        # A fixed way below the axes, whose height the layout has yet to settle.
        below = axes.transAxes + ScaledTranslation(0, -0.22, axes.figure.dpi_scale_trans)
        axes.legend(
            lines,
            names,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            ncols=columns,
        )


Drawn = Portrait | Course | Price


def plotted(portrait: Drawn | Outlook, axes: Any = None) -> Any:
    """On these axes, or on a new figure of pyplot's, which a notebook shows by itself."""
    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots(figsize=(6.4, portrait.height + 0.3), layout="constrained")
    with styled(portrait.words):
        portrait.draw(axes)
        axes.set_title(label(portrait.title, 62, NAME_LINES), size=10)
    fonts = families("".join(portrait.words))
    for text in axes.findobj(Text):  # they are drawn later, under the user's own settings
        text.set(parse_math=False, family=fonts)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def stacked(portraits: list[Drawn]) -> Figure:
    titles = [label(portrait.title, 58, NAME_LINES) for portrait in portraits]
    heights = [
        own.height + 0.16 * title.count("\n") for own, title in zip(portraits, titles, strict=True)
    ]
    figure = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    panels = figure.subfigures(len(portraits), height_ratios=heights, squeeze=False)[:, 0]
    for panel, portrait, title in zip(panels, portraits, titles, strict=True):
        panel.suptitle(title, x=0.01, ha="left", size=9.5, weight="bold")
        portrait.draw(panel.subplots())
    return figure
