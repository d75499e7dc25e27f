"""Audit existing decisions. This enters the study's flow at "decisions"."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from fairboot.config.base import as_list, one_of, validate
from fairboot.config.dataset import TableSpec
from fairboot.config.standard import Resamples, StandardSpec
from fairboot.data.dataset import UNSAID_FAVORABLE, Dataset
from fairboot.data.loading import load, load_file
from fairboot.data.table import fold, from_frame
from fairboot.errors import InputError, suggest
from fairboot.limits import check_resampling
from fairboot.stats import paired
from fairboot.stats.analysis import Resampled, infer, steadiness
from fairboot.stats.inference import Inference
from fairboot.stats.measures import MEASURES, applicable, group_criteria
from fairboot.stats.metrics import ALIASES, CRITERIA, RATES
from fairboot.stats.outcomes import Record, Tables
from fairboot.stats.resample import resample_counts
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN, Standard


class AuditSettings(StandardSpec):
    metric: (
        Annotated[
            list[Annotated[str, one_of([*RATES, *CRITERIA], ALIASES)]], BeforeValidator(as_list)
        ]
        | None
    ) = None
    resamples: Resamples = 800


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The findings on one model. Each table is a DataFrame, described in docs/outputs.md."""

    dataset: Dataset
    spec: TableSpec
    settings: AuditSettings
    source: str
    call: str  # how it was asked for, in Python

    @property
    def model(self) -> str:
        return next(iter(self.dataset.decisions))

    @property
    def rows(self) -> int:
        return len(self.dataset)

    @property
    def dropped(self) -> dict[str, int]:
        """The rows that were left out, by reason."""
        return self.dataset.dropped

    @property
    def warnings(self) -> list[str]:
        return self.dataset.warnings + [UNSAID_FAVORABLE] * (self.dataset.favorable is None)

    @cached_property
    def measures(self) -> list[str]:
        wanted = [
            name if name in MEASURES else f"{name}_difference"
            for name in self.settings.metric or []
        ]
        return applicable(
            list(dict.fromkeys(wanted)), self.dataset.label is not None, trained=False
        )

    @cached_property
    def lead_rates(self) -> list[str]:
        """The rates that are shown first: those asked for, or the usual three."""
        if chosen := self.settings.metric:
            behind = (CRITERIA[name].rates if name in CRITERIA else [name] for name in chosen)
            return list(dict.fromkeys(rate for rates in behind for rate in rates))
        usual = ["selection_rate", "true_positive_rate", "false_positive_rate"]
        return usual if self.dataset.label is not None else usual[:1]

    @cached_property
    def _inferences(self) -> list[Inference]:
        data, standard = self.dataset, Standard(**self.settings.standard())
        return [
            Inference(
                data.outcomes(attribute, data.decisions[self.model]), standard, len(data.attributes)
            )
            for attribute in data.attributes
        ]

    def _gather(self, by_attribute: list[Tables]) -> Tables:
        return {
            name: [
                {"attribute": attribute.name} | record
                for attribute, tables in zip(self.dataset.attributes, by_attribute, strict=True)
                for record in tables[name]
            ]
            for name in by_attribute[0]
        }

    @cached_property
    def inferred(self) -> Tables:
        """The records of the tables that need no resampling."""
        return self._gather(
            [
                infer(each, self.measures) | {"comparisons": self._compare(each)}
                for each in self._inferences
            ]
        )

    @cached_property
    def resampled(self) -> Tables:
        """The records of the paper's tables."""
        found, count = [], self.settings.resamples
        for inference in self._inferences:
            attribute = inference.outcomes.attribute
            check_resampling(len(attribute.groups), count)
            key = (self.settings.seed, "audit", attribute.name)
            resampled = Resampled(resample_counts(inference.outcomes, key, 0, count), [])
            found.append(steadiness(inference, resampled, self.measures))
        return self._gather(found)

    def _compare(self, inference: Inference) -> list[Record]:
        ours, alpha = inference.outcomes, 1 - self.settings.confidence
        criteria = group_criteria(self.measures, ours.label is not None)
        records = [
            {"baseline": name} | record
            for name, decision in self.dataset.decisions.items()
            if name != self.model
            for record in paired.compare(
                ours, self.dataset.outcomes(ours.attribute, decision), criteria, alpha
            )
        ]
        return paired.conclude(records, alpha)

    def table(self, name: str) -> pd.DataFrame:
        """Any table by name; `summary`, `ftest` and `direction` are resampled on first use."""
        if name not in TABLES:
            raise InputError(f"There is no table {name!r}. {suggest(name, TABLES)}")
        return pd.DataFrame((self.inferred if name in self.inferred else self.resampled)[name])

    groups = cached_property(lambda self: self.table("groups"))
    gaps = cached_property(lambda self: self.table("gaps"))
    spreads = cached_property(lambda self: self.table("spreads"))
    fairness = cached_property(lambda self: self.table("fairness"))
    comparisons = cached_property(lambda self: self.table("comparisons"))
    summary = cached_property(lambda self: self.table("summary"))
    ftest = cached_property(lambda self: self.table("ftest"))

    def judgements(self) -> list[Record]:
        """Every verdict on the chosen metrics: each gap's, impact ratio's and spread's."""
        chosen, found = self.settings.metric, []
        impact = not chosen or {"selection_rate", "disparate_impact"} & set(chosen)
        groups = {each.name: len(each.groups) for each in self.dataset.attributes}
        for kind in ("gaps", "spreads"):
            for row in self.inferred[kind]:
                if row["metric"] not in RATES:
                    continue
                # Two groups' spread is their gap again, but a reference rate of 0 has no ratio.
                repeats = kind == "spreads" and groups[row["attribute"]] == 2
                if (not chosen or row["metric"] in chosen) and not repeats:
                    found.append(row | {"kind": kind})
                if impact and row["impact_verdict"] and not (repeats and row["impact_ratio"] > 0):
                    own = {
                        k.removeprefix("impact_"): v
                        for k, v in row.items()
                        if k.startswith("impact_")
                    }
                    found.append(row | own | {"kind": f"impact {kind}"})
        for row in self.inferred["fairness"]:
            if row["metric"] in CRITERIA and row["metric"] in set(chosen or []) - {
                "disparate_impact"
            }:
                said = (
                    f"The {CRITERIA[row['metric']].title} is {row['estimate']:.3f}:"
                    f" {row['verdict']}."
                )
                found.append(row | {"kind": "criteria", "sentence": said.replace("nan:", "")})
        return found

    def failures(self, fail_on: str = EXCEEDS) -> list[str]:
        """Why a gate fails, if it does. `inconclusive` passes only what is shown to be within."""
        if fail_on not in (EXCEEDS, INCONCLUSIVE):
            raise InputError(f"{fail_on!r} is no gate. {suggest(fail_on, [EXCEEDS, INCONCLUSIVE])}")
        return [
            f"{each['attribute']}: {each['sentence']}"
            for each in self.judgements()
            if each["verdict"] == EXCEEDS or (fail_on == INCONCLUSIVE and each["verdict"] != WITHIN)
        ]

    def report(self, path: str | os.PathLike, command: str | None = None) -> None:
        """Write the findings as one HTML page."""
        from fairboot.report.audit import write_audit_report

        write_audit_report(self, Path(path), command or self.call)

    def __repr__(self) -> str:
        from fairboot.report.terminal import audit_text

        return audit_text(self)


TABLES = (
    "groups",
    "gaps",
    "spreads",
    "fairness",
    "counts",
    "comparisons",
    "summary",
    "ftest",
    "direction",
)


def _sensitive(
    group: Any, reference: Any, cuts: Mapping[str, Sequence[float | str]]
) -> dict[str, dict]:
    names = [
        "+".join(map(str, each)) if isinstance(each, list | tuple) else str(each)
        for each in as_list(group) or []
    ]
    if not names:
        raise InputError("Name at least one column as `group`.")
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
    described = {
        "label": None if label is None else {"column": label, "positive": positive},
        "favorable": favorable,
        "sensitive": _sensitive(group, reference, cuts or {}),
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
        call = f"fairboot.audit({str(frame)!r}, {stated})"
        return Audit(load_file(Path(frame), spec, member), spec, checked, str(frame), call)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Give a pandas DataFrame or a file's path, not a {type(frame).__name__}.")
    return Audit(
        load(from_frame(frame, "the DataFrame", spec.read), spec),
        spec,
        checked,
        "DataFrame",
        f"fairboot.audit(frame, {stated})",
    )
