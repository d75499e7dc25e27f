"""A plan's summary and figure, for a notebook."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from pandas.plotting import PlotAccessor

from fairboot.report.plan_text import plan_html


class _Plotter(PlotAccessor):
    """Given any of pandas' own options, it plots as any DataFrame does."""

    def __init__(self, table: pd.DataFrame, outlook: Callable[[], tuple]) -> None:
        super().__init__(table)
        self._outlook = outlook

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if arguments or options.keys() - {"ax"}:
            return super().__call__(*arguments, **options)
        from fairboot.report.figures.outlook import Outlook
        from fairboot.report.figures.rates import plotted

        return plotted(Outlook(*self._outlook()), options.get("ax"))


def with_views(
    table: pd.DataFrame, findings: list[str], outlook: Callable[[], tuple]
) -> pd.DataFrame:
    """Set on this one table: a subclass would fail users' `assert_frame_equal(own, plan())`."""
    as_planned = table.copy()

    def summary() -> str | None:
        if not table.equals(as_planned):  # the user has changed it since
            return pd.DataFrame._repr_html_(table)
        return plan_html(table.to_dict("records"), findings)

    vars(table).update(plot=_Plotter(table, outlook), _repr_html_=summary)
    return table
