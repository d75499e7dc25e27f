"""Audit existing decisions. This enters the study's flow at "decisions"."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairboot.audit_result import Audit, AuditSettings
from fairboot.config.base import as_list, validate
from fairboot.config.dataset import TableSpec
from fairboot.data.loading import load, load_file
from fairboot.data.table import fold, from_frame
from fairboot.errors import InputError, suggest
from fairboot.stats.metrics import CRITERIA, RATES


def _attribute_names(group: Any) -> list[str]:
    names = [
        "+".join(map(str, each)) if isinstance(each, list | tuple) else str(each)
        for each in as_list(group) or []
    ]
    if not names:
        raise InputError("Name at least one column as `group`.")
    return names


def _sensitive(
    names: list[str], reference: Any, cuts: Mapping[str, Sequence[float | str]]
) -> dict[str, dict]:
    if reference is not None and not isinstance(reference, Mapping):
        if len(names) > 1:
            raise InputError("With several attributes, give `reference` as {attribute: group}.")
        reference = {names[0]: reference}
    sensitive: dict[str, dict] = {name: {} for name in names}
    parts = [part.strip() for name in names for part in name.split("+")]
    for option, given, allowed in (
        ("reference", reference or {}, names),
        ("cuts", cuts, names + parts),
    ):
        for name, value in given.items():
            match = next((each for each in allowed if fold(each) == fold(name)), None)
            if match is None:
                raise InputError(
                    f"{option} names {name!r}, which is not a group. {suggest(name, names)}"
                )
            sensitive.setdefault(match, {})[option] = (
                np.ravel(value).tolist() if option == "cuts" else value
            )
    return sensitive


def audit(
    frame: pd.DataFrame | str | os.PathLike,
    label: str | None = None,
    decision: str | None = None,
    group: str | Sequence[str | Sequence[str]] | None = None,
    *,
    positive: object = None,
    decision_positive: object = None,
    favorable: bool | None = None,
    reference: Mapping[str, object] | object = None,
    cuts: Mapping[str, Sequence[float | str]] | None = None,
    keep: Mapping[str, object] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    versus: str | Sequence[str] = (),
    weight: str | None = None,
    cluster: str | None = None,
    missing: str = "drop",
    read: Mapping[str, object] | None = None,
    member: str | None = None,
    **settings: Any,
) -> Audit:
    """Say which gaps between groups in a model's decisions are real.

    `frame` is a DataFrame or a file. Give `decision`, or `score` and `threshold`. `group` is a
    column or several; "a+b" is an intersection. Without `label`, only selection rates and impact
    ratios are reported. `versus` names other models' decision columns to compare with. `settings`
    are `tolerance`, `ratio_tolerance`, `confidence`, `power`, `joint`, `metric`, `resamples` and
    `seed`. docs/audit.md describes each, and docs/methods.md the statistics.

    Raises `InputError` for bad input. Rows that are left out are counted in `Audit.dropped`.
    """
    arguments = {name: value for name, value in locals().items() if name != "frame"}
    checked = validate(AuditSettings, settings)
    named = {
        "label": label,
        "decision": decision,
        "group": group,
        "score": score,
        "versus": versus,
        "weight": weight,
        "cluster": cluster,
    }
    for option, value in named.items():
        if any(
            isinstance(each, pd.Series | pd.DataFrame | np.ndarray) for each in as_list(value) or []
        ):
            raise InputError(
                f"`{option}` takes a column's name, not its values. Add the column to the frame."
            )
    if cuts is not None and not isinstance(cuts, Mapping):
        raise InputError("Give `cuts` as {column: [cut points]}.")
    if (decision is None) == (threshold is None) or (decision is None and score is None):
        raise InputError(
            "Give either a decision column (--decision), or a score and a threshold (--score,"
            " --threshold)."
        )
    for name in checked.metric or []:
        if label is None and (RATES.get(name) or CRITERIA[name]).needs_label:
            raise InputError(
                f"The metric {name!r} needs true outcomes. Name their column as `label` (--label)."
            )
    coded = decision_positive if label is not None or decision_positive is not None else positive
    model = decision if decision is not None else f"{score} >= {threshold}".removesuffix(".0")
    decisions = {
        str(model): {"column": decision, "positive": coded, "score": score, "threshold": threshold}
    }
    decisions |= {
        str(name): {"column": name, "positive": coded}
        for name in as_list(versus) or []
        if name != model
    }
    attributes = _attribute_names(group)
    described = {
        "label": None if label is None else {"column": label, "positive": positive},
        "favorable": favorable,
        "sensitive": _sensitive(attributes, reference, cuts or {}),
        "decisions": decisions,
        "keep": keep or {},
        "weight": weight,
        "cluster": cluster,
        "missing": missing,
        "read": read,
    }
    spec = validate(TableSpec, described)
    arguments |= arguments.pop("settings")
    stated = ", ".join(
        f"{name}={value!r}"
        for name, value in arguments.items()
        if value is not None and (name != "versus" or value)
    )
    if isinstance(frame, str | os.PathLike):
        dataset, source, given = load_file(Path(frame), spec, member), str(frame), repr(str(frame))
    elif isinstance(frame, pd.DataFrame):
        dataset = load(from_frame(frame, "the DataFrame", spec.read), spec)
        source, given = "DataFrame", "frame"
    else:
        raise InputError(f"Give a pandas DataFrame or a file's path, not a {type(frame).__name__}.")
    # A column that is cut only to form an intersection is not audited, or gated on, by itself.
    asked = [each for each in dataset.attributes if each.name in attributes]
    call = f"fairboot.audit({given}, {stated})"
    return Audit(replace(dataset, attributes=asked), spec, checked, source, call)
