"""What an audit found: its tables, verdicts and gates, each worked out on first use."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import BeforeValidator

from fairboot.config.base import as_list, one_of
from fairboot.config.dataset import TableSpec
from fairboot.config.standard import Resamples, StandardSpec
from fairboot.data.dataset import UNSAID_FAVORABLE, Dataset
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
