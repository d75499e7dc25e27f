"""Audit existing decisions. This enters the study's flow at "decisions"."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairboot.api.audit_result import Audit
from fairboot.api.options import (
    as_asked,
    checked_options,
    described,
    settings_of,
    table_spec,
)
from fairboot.core.measures import is_own
from fairboot.core.metrics import ALIASES
from fairboot.core.quantities import NEED, OF_SCORES, OF_VALUES, QUANTITIES, is_quantity
from fairboot.data.arrays import sensitive_columns
from fairboot.data.columns.categories import NO_VALUE, categories
from fairboot.data.columns.numbers import looks_numeric
from fairboot.data.dataset import Dataset
from fairboot.data.intake import take_in
from fairboot.data.loading import load
from fairboot.data.table import Table
from fairboot.errors import InputError
from fairboot.models.own_metrics import OwnMetric, own_metric
from fairboot.spec.audit_options import AuditOptions, AuditSettings
from fairboot.spec.section import as_list
from fairboot.spec.table import TableSpec
from fairboot.stats.estimators.scores import are_probabilities


def _are_amounts(values: Any) -> bool:
    """As scikit-learn tells a regressor's from a classifier's: some are no whole numbers."""
    array = np.asarray(values)
    return array.dtype.kind == "f" and bool((array[np.isfinite(array)] % 1).any())


def _role_of_predictions(arrays: dict[str, Any], given: dict[str, Any]) -> str:
    named = {ALIASES.get(x, x) for x in as_list(given.get("metric")) or [] if isinstance(x, str)}
    if given.get("threshold") is not None or given.get("top") is not None or named & set(OF_SCORES):
        return "score"
    truth = np.asarray(arrays.get("y_true", []))
    has_many = truth.dtype.kind in "iuf" and pd.Series(truth.ravel()).nunique() > 2
    is_regression = has_many and (_are_amounts(truth) or _are_amounts(arrays["y_pred"]))
    return "value" if is_regression or named & set(OF_VALUES) else "decision"


def _versus_arrays(versus: Any) -> dict[str, Any]:
    """Other models' predictions by name, from one array or a mapping or frame of them."""
    if isinstance(versus, Mapping | pd.DataFrame):
        return {str(name): values for name, values in versus.items()}
    is_named = versus is None or all(isinstance(name, str) for name in as_list(versus))
    return {} if is_named else {"versus": versus}


def _from_arrays(arrays: dict[str, Any], given: dict[str, Any]) -> tuple[dict, dict[str, Any]]:
    """The arrays as columns, and the options that name them."""
    if "y_pred" not in arrays or "sensitive_features" not in arrays:
        raise InputError("Give a table, or arrays as `y_pred` and `sensitive_features`.")
    sensitive = sensitive_columns(arrays["sensitive_features"])
    columns = {name: values for name, values in arrays.items() if name != "sensitive_features"}
    for name in columns.keys() & sensitive.keys():
        raise InputError(f"`sensitive_features` has a column called {name!r}. Rename it.")
    for name in (name for name in sensitive if "+" in name and len(sensitive) > 1):
        raise InputError(f"`sensitive_features` has {name!r}, but + joins columns. Rename it.")
    if others := _versus_arrays(given.get("versus")):
        if taken := others.keys() & (columns | sensitive).keys():
            raise InputError(f"`versus` has an array called {min(taken)!r}. Rename it.")
        columns |= others
        given = given | {"versus": list(others)}
    roles = {
        "label": "y_true",
        _role_of_predictions(arrays, given): "y_pred",
        "weight": "sample_weight",
    }
    named = {role: name for role, name in roles.items() if name in columns}
    for role in (role for role in named if given.get(role) is not None):
        raise InputError(f"`{role}` and `{named[role]}` say the same. Give only `{named[role]}`.")
    return columns | sensitive, given | named | {"group": given["group"] or [list(sensitive)]}


def _own_metrics(metrics: Any) -> tuple[list[OwnMetric], list | None]:
    """Those given as functions or import paths, and then the name of every metric."""
    own, names = {}, []
    for metric in as_list(metrics) or []:
        function = metric if callable(metric) else None
        if function is not None:
            named = getattr(function, "func", function)  # a partial
            metric = f"{named.__module__}.{getattr(named, '__name__', type(named).__name__)}"
            if metric in own:
                raise InputError(f"Two metrics are called {metric!r}. Give each a name with `def`.")
        if isinstance(metric, str) and is_own(metric):
            own[metric] = own_metric(metric, function)
        names.append(metric)
    return list(own.values()), None if metrics is None else names


def _holds_decisions(table: Table, column: str) -> bool:
    """Scores are numbers, of which there are more than two."""
    values = categories(
        replace(table, frame=table.frame.head(10_000), repeats=None, notes=[]), column
    ).keys
    values = [value for value in values if value not in NO_VALUE]
    return len(values) <= 2 or not looks_numeric(pd.Series(values)).any()


def _taken_in(
    frame: Any, options: AuditOptions, value_tolerance: Any, own_metrics: list[OwnMetric]
) -> tuple[TableSpec, Table]:
    """The spec is settled only once the table shows what `versus` holds."""
    spec = table_spec(options, value_tolerance)
    model, *others = spec.decisions.values()
    exact = [own.score for own in others]
    if set(options.metric or ()) & set(OF_SCORES):
        exact.append(options.score)
    for metric in own_metrics:
        if metric.on_scores and options.score is None:
            raise InputError(
                f"The metric {metric.name!r} needs scores. Name them as `score` (--score)."
            )
        if not metric.on_scores and not model.decides and not model.value:
            raise InputError(
                f"The metric {metric.name!r} needs decisions. Give `threshold` (--threshold)."
            )
        exact += [options.weight, options.value, options.score if metric.on_scores else None]
    table = take_in(frame, spec.with_exact(*exact), options.member)
    if model.decides:
        is_coded = options.decision_positive is not None
        decided = [
            own.score
            for own in others
            if own.score and (is_coded or _holds_decisions(table, own.score))
        ]
        spec = table_spec(options, value_tolerance, decided) if decided else spec
    return spec.with_exact(*exact), table


def _needs(metric: str) -> frozenset[str]:
    return QUANTITIES[metric].needs if metric in QUANTITIES else frozenset()


def _check_scores(dataset: Dataset, spec: TableSpec, options: AuditOptions) -> list[str]:
    """Refuse a metric that the scores cannot have, and warn of what they go without."""
    (name, model), *_ = spec.decisions.items()
    chosen, warnings = options.metric or [], []
    if not model.decides and (rates := [name for name in chosen if not is_quantity(name)]):
        warnings.append(
            f"With no `threshold`, {', '.join(rates)} is shown only along the cut-offs, and is"
            " not judged."
        )
    if dataset.target is not None and model.score and (others := set(chosen) - {NEED}):
        raise InputError(
            f"The metric {min(others)!r} needs a label of two values, and this one is an amount."
            f" Ask for {NEED}, or name the label's positive values with --positive."
        )
    if (
        name in dataset.scores
        and dataset.label is not None
        and not are_probabilities(dataset.scores[name])
    ):
        for metric in (metric for metric in chosen if "probability" in _needs(metric)):
            raise InputError(
                f"The metric {metric!r} needs probabilities, and {model.score!r} is not between 0"
                " and 1. Rescale it, or ask for roc_auc."
            )
        if not model.decides and not chosen:
            warnings.append(
                f"{model.score!r} holds no probabilities, so its calibration is not measured."
            )
    if spec.control and ("roc_auc" in chosen or not (model.decides or model.value or chosen)):
        warnings.append(
            "The controls do not adjust ROC AUC, the calibration slope, the need at equal score, or"
            " the gaps along the cut-offs."
        )
    return warnings


def audit(
    frame: Any = None,
    label: str | None = None,
    decision: str | None = None,
    group: str | Sequence[str | Sequence[str]] | None = None,
    *,
    y_true: Any = None,
    y_pred: Any = None,
    sensitive_features: Any = None,
    sample_weight: Any = None,
    **options: Any,
) -> Audit:
    """Say which gaps between groups in a model's decisions are real.

    Parameters
    ----------
    frame
        The path of a file, a folder or a pattern; a dict of columns; or a frame of pandas, Polars,
        Arrow, DuckDB, PySpark or Ibis. A lazy one is summarised by its own engine. Give
        `decision`, `score` or `value`.
    y_true, y_pred, sensitive_features, sample_weight
        Arrays in place of `frame`, as in fairlearn. Several sensitive features are intersected,
        unless `group` names them. With `threshold`, `top` or a metric of scores, `y_pred` holds
        scores. It holds values if the metric is one of values, or if `y_true` has over two
        numbers and either has a fraction. `versus` is then an array, or a dict of them by name.
    {options}

    Returns
    -------
    Audit
        The tables, the gate and the report. Rows that were left out are counted in its `dropped`
        and `unknown`, and doubts are in its `warnings`.

    Raises
    ------
    InputError
        For bad input, with the place and the remedy.

    Examples
    --------
    >>> import pandas as pd
    >>> hires = pd.DataFrame({"sex": list("FFMM"), "hired": [1, 0, 1, 0], "n": [30, 70, 90, 90]})
    >>> found = audit(hires, decision="hired", group="sex", count="n", favorable=True)
    >>> found.impact.ratio.round(2).tolist()
    [0.6, 1.0]
    """
    given = {"label": label, "decision": decision, "group": group} | options
    arrays = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight}
    arrays["sensitive_features"] = sensitive_features
    arrays = {name: values for name, values in arrays.items() if values is not None}
    if frame is not None and arrays:
        raise InputError(f"Give a table or arrays, not both. Name `{min(arrays)}` as a column.")
    stated = [*arrays, *["versus"] * bool(arrays and _versus_arrays(given.get("versus")))]
    source, call = described(
        "audit", frame, {x: given[x] for x in given if x not in stated}, stated
    )
    if frame is None:
        frame, given = _from_arrays(arrays, given)
    own_metrics, names = _own_metrics(given.get("metric"))
    checked, value_tolerance = checked_options(given | {"metric": names})
    spec, table = _taken_in(frame, checked, value_tolerance, own_metrics)

    def dataset_of(table: Table) -> Dataset:
        dataset = as_asked(load(table, spec), checked, spec)
        return replace(dataset, warnings=dataset.warnings + _check_scores(dataset, spec, checked))

    def with_exact_scores() -> Dataset:
        return dataset_of(take_in(frame, spec.with_exact(checked.score), checked.member))

    is_banded = table.repeats is not None and checked.score not in (None, *spec.exact_columns)
    exact = with_exact_scores if is_banded else None
    return Audit(dataset_of(table), spec, settings_of(checked), source, call, own_metrics, exact)


def _document_options() -> None:
    """Show each option in `help(audit)` and in an editor's hints."""
    fields, signature = AuditOptions.model_fields, inspect.signature(audit)
    positional = list(signature.parameters.values())[:-1]
    names = sorted(fields, key=lambda name: name in AuditSettings.model_fields)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=fields[name].default)
        for name in names
        if name not in signature.parameters
    ]
    vars(audit)["__signature__"] = signature.replace(parameters=positional + keywords)
    entries = "\n".join(f"{name}\n    {fields[name].description}" for name in names)
    audit.__doc__ = (inspect.getdoc(audit) or "").replace("{options}", entries)


_document_options()
