"""What a plan could detect with fewer rows, or with more."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import StrMethodFormatter

from fairboot.report.figures.style import BLUE, GREY, ORANGE


class Outlook(NamedTuple):
    """The detectable `gaps` of one group, at several `totals` of rows. The plan's is the middle."""

    group: str
    power: float
    tolerance: float
    totals: np.ndarray
    gaps: np.ndarray

    @property
    def title(self) -> str:
        aim = "beyond the tolerance" if self.tolerance else "real"
        gap = f"The smallest gap of “{self.group}”, in the harder direction,"
        return f"{gap} that can be shown to be {aim} with {self.power:.0%} power"

    @property
    def height(self) -> float:
        return 3.2

    @property
    def words(self) -> list[str]:
        return [self.title]

    def draw(self, axes: Any) -> None:
        total, gap = (own[len(own) // 2] for own in (self.totals, 100 * self.gaps))
        axes.plot(self.totals, 100 * self.gaps, color=BLUE)
        reach = "too few for any gap" if np.isnan(gap) else f"{gap:.3g} points"
        axes.axvline(total, color=ORANGE, lw=1.2, label=f"the plan: {total:,.0f} rows, {reach}")
        if self.tolerance:
            axes.axhline(100 * self.tolerance, color=GREY, ls="--", lw=1, label="the tolerance")
        axes.set(xlabel="rows in all", ylabel="points, towards a rate of 50%", xlim=0, ylim=0)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.locator_params(axis="x", nbins=5, integer=True)
        axes.legend(loc="upper right")
