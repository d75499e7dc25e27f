"""A plan's table, which has a summary and a figure of its own."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
from pandas.plotting import PlotAccessor

from fairboot.report.terminal.plan import plan_html


class Planned(NamedTuple):
    """The table as it was worked out, what it says, and how to work out its figure."""

    table: pd.DataFrame
    findings: list[str]
    outlook: Callable[[], tuple]


class _Plotter(PlotAccessor):
    """Given any of pandas' own options, it plots as any DataFrame does."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        planned = self._parent.unchanged()
        if planned is None or arguments or options.keys() - {"ax"}:
            return super().__call__(*arguments, **options)
        from fairboot.report.figures.outlook import Outlook
        from fairboot.report.figures.rates import plotted

        return plotted(Outlook(*planned.outlook()), options.get("ax"))


class Plan(pd.DataFrame):
    """Once its values are changed, it is shown and plotted as any DataFrame is."""

    _metadata = ["_planned"]  # noqa: RUF012 (pandas' own convention)
    _planned: Planned | None = None

    @classmethod
    def of(cls, planned: Planned) -> "Plan":
        plan = cls(planned.table.copy())
        plan._planned = planned
        return plan

    @property
    def _constructor(self) -> type["Plan"]:
        return Plan

    @property
    def plot(self) -> PlotAccessor:
        return _Plotter(self)

    def unchanged(self) -> Planned | None:
        is_unchanged = self._planned is not None and self._planned.table.equals(self)
        return self._planned if is_unchanged else None

    def _repr_html_(self) -> str | None:
        if (planned := self.unchanged()) is None:
            return super()._repr_html_()
        return plan_html(self.to_dict("records"), planned.findings)
