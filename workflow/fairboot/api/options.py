"""From an audit's options to the spec of its table, refusing those that do not go together."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairboot.core.measures import is_own, measure
from fairboot.core.metrics import CRITERIA, IMPACT, RATES
from fairboot.core.quantities import (
    MACRO_F1,
    MEANS,
    NET_BENEFIT,
    OF_CLASSES,
    OF_SCORES,
    OF_VALUES,
    is_quantity,
)
from fairboot.data.dataset import Dataset
from fairboot.data.table import fold
from fairboot.errors import InputError, suggest
from fairboot.findings.focus import behind
from fairboot.spec.audit_options import AuditOptions, AuditSettings
from fairboot.spec.columns import MEDIAN
from fairboot.spec.section import as_list, validate
from fairboot.spec.table import TableSpec

# Those of an audit's options that a scan, a monitor and a certificate all know.
READING_OPTIONS = ["label", "score", "threshold", "weight", "count", "cluster", "positive"]
READING_OPTIONS += ["decision_positive", "rest_negative", "favorable", "assistive", "cuts", "keep"]
READING_OPTIONS += ["missing", "read", "member", "tolerance", "ratio_tolerance"]
READING_OPTIONS += ["max_adverse_ratio", "confidence", "min_cell", "title", "about"]


def refuse_unknown(kind: str, given: Iterable[str], known: list[str]) -> None:
    for key in given:
        if key not in known:
            raise InputError(f"A {kind} has no option {key!r}. {suggest(key, known)}")


def described(
    function: str, frame: Any, given: dict[str, Any], arrays: Sequence[str] = ()
) -> tuple[str, str]:
    """What a result names as its source, and the Python call that repeats it."""
    is_path = isinstance(frame, str | os.PathLike)
    source = os.fspath(frame) if is_path else "DataFrame"
    stated = [f"{name}={name}" for name in arrays] or [repr(source) if is_path else "frame"]
    stated += [f"{name}={value!r}" for name, value in given.items() if value is not None]
    return source, f"fairboot.{function}({', '.join(stated)})"


def checked_options(given: dict[str, Any]) -> tuple[AuditOptions, Any]:
    """The tolerance of a `value` stands apart: it is in its units, and so has no upper bound."""
    given = dict(given)
    value_tolerance = given.pop("tolerance", None) if given.get("value") is not None else None
    return validate(AuditOptions, given), value_tolerance


def settings_of(options: AuditOptions) -> AuditSettings:
    settings = options.model_dump(include=set(AuditSettings.model_fields))
    if options.preset and not options.metric:
        settings["metric"] = ["disparate_impact"]
    return AuditSettings(**settings)


def attribute_names(group: Any) -> list[str]:
    names = [
        "+".join(map(str, columns)) if isinstance(columns, list | tuple) else str(columns)
        for columns in as_list(group) or []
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
            match = next((known for known in allowed if fold(known) == fold(name)), None)
            if match is None:
                raise InputError(
                    f"{option} names {name!r}, which is not a group or a control."
                    f" {suggest(name, names)}"
                )
            if option in sensitive.get(match, {}):
                raise InputError(f"{option} names {match!r} twice. Give it once.")
            sensitive.setdefault(match, {})[option] = (
                np.ravel(value).tolist() if option == "cuts" else value
            )
    return sensitive


def _names(columns: Any) -> list[str]:
    return list(dict.fromkeys(map(str, as_list(columns) or [])))


def _score_model(score: str, options: AuditOptions) -> tuple[str, dict]:
    threshold, top, name = options.threshold, options.top, score
    if threshold is None and top is None and options.preset:
        threshold = MEDIAN
    if threshold == MEDIAN:
        name = f"{score} > median"
    elif threshold is not None:
        name = f"{score} >= {threshold}".removesuffix(".0")
    elif top is not None:
        name = f"top {100 * top:g}% of {score}"
    return name, {"score": score, "threshold": threshold, "top": top}


def _models(options: AuditOptions, versus_decisions: Sequence[str]) -> dict[str, dict]:
    """The audited model, then those that it is compared with."""
    decision, score, value = options.decision, options.score, options.value
    stages = list(map(str, as_list(options.stage) or []))
    if stages or options.selected is not None:
        if options.versus:
            given = "stage" if stages else "selected"
            raise InputError(f"`versus` compares two decisions on each person. Remove `{given}`.")
        model = options.model_dump(include={"selected", "score", "value", "threshold", "top"})
        model["column"] = decision
        if stages:
            model |= {"stage": stages, "positive": options.decision_positive or options.positive}
        return {options.selected or stages[-1]: model}
    rules = sum(own is not None for own in (decision, options.threshold, options.top, value))
    if rules > 1 or (score, decision, value) == (None, None, None) or (value and score):
        raise InputError(
            "Give either a decision column (--decision); or a score (--score), with at most one of"
            " --threshold and --top; or a numeric result (--value)."
        )
    if value is not None and options.versus:
        if options.label is None:
            raise InputError("`versus` compares two values' errors. Name the truth as `label`.")
        return {name: {"value": name} for name in _names([value, *_names(options.versus)])}
    coded = options.decision_positive
    if coded is None and options.label is None:
        coded = options.positive
    if decision is not None:
        models = {decision: {"column": decision, "positive": coded, "score": score}}
    else:
        name, model = (value, {"value": value}) if score is None else _score_model(score, options)
        models = {str(name): model | {"positive": None if options.versus else coded}}
    for other in _names(options.versus):
        is_score = decision is None and other not in versus_decisions
        name, model = (
            _score_model(other, options)
            if is_score
            else (other, {"column": other, "positive": coded})
        )
        models.setdefault(name, model)
    for column in _names(options.needs_group):
        own = {model.get("column") or model.get("score"): model for model in models.values()}
        if column not in own:
            raise InputError(
                f"needs_group names {column!r}, which is no model. {suggest(column, own)}"
            )
        own[column]["needs_group"] = True
    return models


def _check_metric(name: str, options: AuditOptions) -> None:
    if options.multiclass and name not in OF_CLASSES:
        raise InputError(f"With `multiclass`, the metrics are {', '.join(OF_CLASSES)}. Name those.")
    if name == MACRO_F1 and not options.multiclass:
        raise InputError(f"The metric {name!r} is one of several classes. Add --multiclass.")
    if (name in OF_VALUES) != (options.value is not None) and not is_own(name):
        raise InputError(
            f"The metric {name!r} is {'not ' if options.value else ''}one of a numeric result"
            f" (--value), whose metrics are {', '.join(OF_VALUES)}."
        )
    is_of_rates = not (name in OF_SCORES or name in OF_VALUES or is_quantity(name))
    needs_label = (RATES.get(name) or measure(name)).needs_label if is_of_rates else name != "mean"
    if options.label is None and needs_label:
        raise InputError(
            f"The metric {name!r} needs true outcomes. Name their column as `label` (--label)."
        )
    if is_own(name) and len(_names(options.cluster)) > 1:
        raise InputError(f"The metric {name!r} is resampled, which takes one `cluster`. Give one.")
    if name in OF_SCORES and options.score is None:
        raise InputError(f"The metric {name!r} needs scores. Name them as `score` (--score).")
    if name == NET_BENEFIT and (
        options.threshold == MEDIAN or not 0 < (options.threshold or 0) < 1
    ):
        raise InputError(
            f"The metric {name!r} needs the risk at which you would act. Give one between 0 and 1"
            " as `threshold` (--threshold)."
        )


def _check_estimated(options: AuditOptions) -> None:
    if options.versus:
        raise InputError("`probability` does not go with `versus`. Audit each model by itself.")
    for name in behind(options.metric or []):
        is_share = name in RATES and name not in ("f1", "balanced_accuracy")
        if not (is_share or name in CRITERIA or name in set(MEANS) & set(OF_VALUES)):
            raise InputError(
                f"`probability` does not go with the metric {name!r}. Name a plain rate, or a mean."
            )


def table_spec(
    options: AuditOptions, value_tolerance: Any, versus_decisions: Sequence[str] = (), **more: Any
) -> TableSpec:
    """Beside a score, `versus` columns are scores too, but for `versus_decisions`.

    `more` are further keys of the spec.
    """
    if options.cuts is not None and not isinstance(options.cuts, Mapping):
        raise InputError("Give `cuts` as {column: [cut points]}.")
    label, models, cuts = (
        options.label,
        _models(options, versus_decisions),
        dict(options.cuts or {}),
    )
    for name in options.metric or []:
        _check_metric(name, options)
    if not options.ratio_tolerance and (options.preset or IMPACT in (options.metric or ())):
        raise InputError("Impact ratios need a limit. Give a `ratio_tolerance` above 0.")
    if options.gate_on != "both" and not options.control:
        raise InputError(
            "`gate_on` chooses between raw and adjusted gaps. Add `control` (--control)."
        )
    has_no_group = "scan" in more or (options.probability and options.group is None)
    attributes = [] if has_no_group else attribute_names(options.group)
    control: dict[str, dict] = {}
    reference = options.reference
    if options.probability:
        more["probability"] = options.probability
        _check_estimated(options)
    if options.probability and has_no_group:
        stated = list(reference.values()) if isinstance(reference, Mapping) else [reference]
        more["reference"], reference = stated[-1], None
    grouped = {fold(part) for name in attributes for part in name.split("+")}
    for column in _names(options.control):
        named = [name for name in cuts if fold(name) == fold(column)]
        control[column] = {"cuts": np.ravel(cuts[named[0]]).tolist()} if named else {}
        cuts = {
            name: own for name, own in cuts.items() if name not in named or fold(name) in grouped
        }
    for column in _names(options.categorical):
        if fold(column) not in map(fold, control):
            raise InputError(
                f"categorical names {column!r}, which is no control. {suggest(column, control)}"
            )
    same = (
        "favorable",
        "assistive",
        "rest_negative",
        "multiclass",
        "weight",
        "count",
        "cluster",
        "missing",
        "log",
        "known_at_random",
        "read",
    )
    described = {key: getattr(options, key) for key in (*same, "preset", "min_share")} | {
        "label": None if label is None else {"column": label, "positive": options.positive},
        "sensitive": _sensitive(attributes, reference, cuts),
        "decisions": models,
        "control": control,
        "categorical": _names(options.categorical),
        "keep": options.keep or {},
        "value_tolerance": value_tolerance,
    }
    if options.sd_tolerance is not None:
        described["sd_tolerance"] = options.sd_tolerance
    return validate(TableSpec, described | more)


def idle_options(options: AuditOptions, spec: TableSpec, has_amounts: bool) -> list[str]:
    """A warning for each option that was given and changes no figure.

    `has_amounts` says that the label is a number.
    """
    decides, given = next(iter(spec.decisions.values())).decides, options.model_fields_set
    idle = {
        (
            "Beside a decision column, `score` only leaves out the rows that lack one, and gives"
            " the gaps along its cut-offs. To judge it too, name a metric such as roc_auc."
        ): (
            options.decision is not None
            and options.score is not None
            and not spec.assistive
            and not any(map(is_quantity, options.metric or []))
        ),
        "`positive` has no effect beside `decision_positive`, as there is no label.": (
            options.label is None
            and options.positive is not None
            and options.decision_positive is not None
        ),
        "`versus` names the audited model, which is not compared with itself.": (
            (options.decision or options.score or options.value) in _names(options.versus)
        ),
        "`versus` has no effect on scores that have neither a label nor a threshold.": (
            options.versus and not decides and options.label is None
        ),
        "`sd_tolerance` has an effect only on a `value` that has no `tolerance`.": (
            options.sd_tolerance is not None
            and (not (spec.has_values or has_amounts) or spec.value_tolerance is not None)
        ),
        "`tolerance` has no effect on an amount of need; `sd_tolerance` does.": (
            "tolerance" in given and has_amounts
        ),
        "`accuracy_margin` has no effect without `versus`.": "accuracy_margin" in given
        and not options.versus,
    }
    for name in ("min_share", "max_adverse_ratio"):
        idle[f"`{name}` has no effect without decisions."] = (
            not decides and getattr(options, name) is not None
        )
    return [text for text, applies in idle.items() if applies]


def as_asked(dataset: Dataset, options: AuditOptions, spec: TableSpec) -> Dataset:
    """A column that is cut only to form an intersection is not examined, or gated on, by itself."""
    asked = dataset.attributes
    if not spec.preset and not spec.scan and not spec.probability:
        named = attribute_names(options.group)
        asked = [own for own in asked if own.name in named]
    idle = idle_options(options, spec, dataset.target is not None)
    return replace(dataset, attributes=asked, warnings=dataset.warnings + idle)
