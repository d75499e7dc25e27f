"""A plan's table, with its summary and its figure for a notebook."""

from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from pandas.plotting import PlotAccessor

from fairboot.report.plan_text import COLUMNS_EXPLAINED


class _Plotter(PlotAccessor):
    """Given any of pandas' own options, it plots as any DataFrame does."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if arguments or options.keys() - {"ax"}:
            return super().__call__(*arguments, **options)
        from fairboot.report.figures.outlook import Outlook
        from fairboot.report.figures.rates import plotted

        return plotted(Outlook(*self._parent._outlook()), options.get("ax"))


class Plan(pd.DataFrame):
    """The DataFrame that `plan` returns, with a row for each group.

    Its `.plot()` draws the smallest gap that can be detected against the rows in all, and returns
    the matplotlib axes. With any argument but `ax`, it is pandas' own.

    Attributes
    ----------
    findings
        The rows in all, and what they are enough for, in sentences.
    """

    _metadata = ["findings", "_outlook"]  # noqa: RUF012  (pandas pickles these with the table)
    findings: list[str]
    _outlook: Callable[[], tuple[str, float, float, np.ndarray, np.ndarray]]

    @property
    def plot(self) -> _Plotter:
        return _Plotter(self)

    def _repr_html_(self) -> str:
        table = self.dropna(axis="columns", how="all").to_html(
            index=False, na_rep="", float_format="{:.3g}".format, max_rows=60
        )
        # The classes keep a notebook from setting a name such as $x$ as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(" ".join(self.findings))}</p>'
            f"{table}<p><small>{escape(COLUMNS_EXPLAINED)}</small></p></div>"
        )
