"""Scan for subgroups that fare worse, and monitor a gap over time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fairboot.api.options import (
    READING_OPTIONS,
    as_asked,
    checked_options,
    described,
    refuse_unknown,
    settings_of,
    table_spec,
)
from fairboot.api.result import Result
from fairboot.core.analysis import Analysis, joined
from fairboot.data.columns.conditions import refuse_many_column_sets
from fairboot.data.intake import take_in
from fairboot.data.loading import load
from fairboot.errors import InputError
from fairboot.report.documented import with_words
from fairboot.report.terminal.audit import in_short
from fairboot.report.terminal.plain import blocks
from fairboot.report.terminal.watch import monitor_text, scan_text
from fairboot.report.words.answer import answer
from fairboot.spec.section import validate
from fairboot.spec.watch import MonitorSpec, ScanSpec
from fairboot.stats.watch import search
from fairboot.stats.watch.monitoring import monitored, monitored_sizes

_SHARED = [*READING_OPTIONS, "decision", "value", "selected", "sd_tolerance"]
# Those of an audit's options that each takes, besides its own.
SCAN_OPTIONS = [*_SHARED, "top", "power"]
MONITOR_OPTIONS = [*_SHARED, "group", "reference", "joint"]


@dataclass(frozen=True, eq=False, repr=False)
class _Watch(Result):
    def _text(self, intervals: str, tables: str) -> str:
        return blocks(self._heading(intervals), tables, in_short(answer(self._whole)))


class Scan(_Watch):
    """What `scan` found. `subgroups` and `reach` are tables of docs/tables.md, as DataFrames."""

    _TABLES = ("reach", "subgroups")

    subgroups = cached_property(lambda self: self.table("subgroups"))
    reach = cached_property(lambda self: self.table("reach"))

    def _searched(self, how: Callable[..., Analysis]) -> Analysis:
        data = self.dataset
        outputs = data.outputs(data.attributes[0], self.model)
        analysis = how(outputs, data.conditions, self.spec.scan, self.standard)
        return with_words(analysis.about(self._subject("")))

    @cached_property
    def _analysis(self) -> Analysis:
        return self._searched(search.scan)

    @cached_property
    def _for_withholding(self) -> Analysis:
        return self._searched(search.public_scan)

    def __repr__(self) -> str:
        return self._text(", which allow for the whole search", scan_text(self._whole))


class Monitor(_Watch):
    """What `monitor` found. `periods` is a table of docs/tables.md, as a DataFrame."""

    _TABLES = ("periods",)

    periods = cached_property(lambda self: self.table("periods"))

    def _by_attribute(self, how: Callable[..., Analysis], *settings: Any) -> Analysis:
        data = self.dataset
        parts = []
        for attribute in data.attributes:
            part = how(data.outputs(attribute, self.model), data.period, self.spec, *settings)
            parts.append(part.about(self._subject(attribute.name)))
        return joined(parts)

    @cached_property
    def _analysis(self) -> Analysis:
        return self._by_attribute(monitored, self.standard, len(self.dataset.attributes))

    @cached_property
    def _for_withholding(self) -> Analysis:
        return self._by_attribute(monitored_sizes)

    def __repr__(self) -> str:
        return self._text(", which so far hold at every look", monitor_text(self._whole))


W = TypeVar("W", bound=_Watch)


def _watch(kind: type[W], frame: Any, given: dict[str, Any]) -> W:
    name, given = kind.__name__.lower(), {key: x for key, x in given.items() if x is not None}
    schema, shared = (ScanSpec, SCAN_OPTIONS) if kind is Scan else (MonitorSpec, MONITOR_OPTIONS)
    refuse_unknown(name, given, [*schema.model_fields, *shared])
    if (needed := "over" if kind is Scan else "time") not in given:
        raise InputError(f"A {name} needs `{needed}` (--{needed}). Name a column as that.")
    source, call = described(name, frame, given)
    own = {key: given.pop(key) for key in schema.model_fields if key in given}
    if isinstance(own.get("cuts"), dict):
        own["cuts"] = {column: np.ravel(cuts).tolist() for column, cuts in own["cuts"].items()}
    watched = validate(schema, own)
    if isinstance(watched, ScanSpec):
        refuse_many_column_sets(watched)
    options, value_tolerance = checked_options(given)
    spec = table_spec(options, value_tolerance, (), **{name: watched})
    dataset = as_asked(load(take_in(frame, spec, options.member), spec), options, spec)
    result = kind(dataset, spec, settings_of(options), source, call)
    result.judgements()  # so that a metric that does not apply is refused now
    return result


def scan(
    frame: Any,
    *,
    over: Any = None,
    decision: str | None = None,
    label: str | None = None,
    depth: int = 3,
    metric: Any = None,
    **options: Any,
) -> Scan:
    """Search combinations of conditions for subgroups that fare worse than everyone else.

    Parameters
    ----------
    frame
        A path or a frame, as for `audit`.
    over, depth
        The columns to search, and the most conditions in a subgroup. A numeric column is cut at its
        quartiles, unless `cuts` names it.
    decision, label, metric
        As for `audit`. The metrics are rates, or means of a `value` or a `score`.
    **options
        `min_rows`, the smallest subgroup; and `audit`'s options for columns, meaning and reading,
        with the tolerances, `confidence`, `power` and `min_cell`.

    Returns
    -------
    Scan
        The chance that any of its `subgroups` is a false finding is at most 1 − `confidence`.

    Examples
    --------
    >>> rows = {"sex": list("FFMM") * 2, "town": list("ABAB") * 2, "hired": [1] * 4 + [0] * 4}
    >>> rows["n"] = [20, 50, 50, 50, 80, 50, 50, 50]
    >>> found = scan(rows, decision="hired", over=["sex", "town"], count="n", favorable=True)
    >>> found.subgroups.subgroup[0]
    'sex=F & town=A'
    """
    return _watch(
        Scan,
        frame,
        {"over": over, "decision": decision, "label": label, "depth": depth, "metric": metric}
        | options,
    )


def monitor(
    frame: Any,
    *,
    time: str | None = None,
    group: Any = None,
    decision: str | None = None,
    label: str | None = None,
    every: str | None = None,
    **options: Any,
) -> Monitor:
    """Follow each group's gap to the reference from period to period.

    Parameters
    ----------
    frame
        A path or a frame, as for `audit`, with every period so far.
    time, every
        The column of dates or numbered periods; and for dates "day", "week", "month" (the
        default), "quarter" or "year".
    group, decision, label
        As for `audit`. The reference is by default the first period's largest group.
    **options
        `day_first` and `year_first`, for dates such as 01/02/24; `metric`; and `audit`'s options
        for columns, meaning and reading, with the tolerances, `confidence`, `joint` and `min_cell`.

    Returns
    -------
    Monitor
        Its intervals and alarms hold their error rate over all looks, past and to come.

    Examples
    --------
    >>> rows = {"wave": [1] * 4 + [2] * 4, "sex": list("FFMM") * 2, "hired": [1, 0] * 4}
    >>> rows["n"] = [500, 500, 500, 500, 200, 800, 500, 500]
    >>> monitor(rows, time="wave", group="sex", decision="hired", count="n").periods.alarm.tolist()
    [False, True]
    """
    return _watch(
        Monitor,
        frame,
        {"time": time, "group": group, "decision": decision, "label": label, "every": every}
        | options,
    )
