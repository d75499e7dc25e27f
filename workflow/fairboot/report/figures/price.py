"""What accuracy each gap allows, and where the certified rule lies."""

from typing import Any, NamedTuple

import numpy as np

from fairboot.core.records import Record, is_missing
from fairboot.report.figures.style import BLUE, GREY, ORANGE, label
from fairboot.report.formats import percent

CAPTION = (
    "The rules that were searched, as they do on these rows. A certified rule lies inside the"
    " tolerance by a margin for chance."
)


class Price(NamedTuple):
    """From the tables `certificate` and `trade_off`."""

    chosen: Record
    rules: list[Record]
    tolerance: float | None

    @property
    def title(self) -> str:
        return f"By {self.chosen['attribute']}: accuracy against the gap"

    @property
    def height(self) -> float:
        return 3.0

    @property
    def words(self) -> list[str]:
        return [self.title, self.chosen["model"] or ""]

    @property
    def description(self) -> str:
        best = f"{percent(self.chosen['best_accuracy'])}% at {percent(self.chosen['best_gap'])}"
        return f"{self.title}, for {len(self.rules):,} rules. The most accurate has {best} points."

    def draw(self, axes: Any) -> None:
        gap, accuracy = 100 * np.array([[row["gap"], row["accuracy"]] for row in self.rules]).T
        axes.plot(gap, accuracy, "o", ms=3, color=GREY, alpha=0.6, clip_on=False)
        chosen = self.chosen
        best = 100 * chosen["best_gap"], 100 * chosen["best_accuracy"]
        axes.plot(*best, "o", ms=9, mfc="none", mew=1.5, color=BLUE, label="most accurate")
        if not is_missing(chosen["accuracy"]):
            name = label(f"certified: {chosen['model']}" if chosen["model"] else "certified", 24, 1)
            place = 100 * chosen["gap"], 100 * chosen["accuracy"]
            axes.plot(*place, "D", ms=6, color=ORANGE, label=name, clip_on=False)
        if self.tolerance is not None:
            axes.axvspan(0, 100 * self.tolerance, color=GREY, alpha=0.12, lw=0, label="tolerance")
        axes.set(xlabel="widest observed gap, points", ylabel="accuracy, %", xlim=0)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=3, handletextpad=0.3)
