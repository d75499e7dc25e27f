"""All that an audit or a study has shown, with the settings that say what counts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairboot.core.contrast import Against, Contrast, against
from fairboot.core.metrics import CRITERIA
from fairboot.core.records import GIVEN, Record, Subject, Tables, grouped, model_key, subject
from fairboot.core.scopes import Adjusted, Stage
from fairboot.findings.focus import judged_metrics, rates_among, with_studied


@dataclass(frozen=True)
class Evidence:
    """Of a study, it has the first split, and what is over all the splits.

    Attributes
    ----------
    tables
        Those that are no projections of the contrasts.
    unknown
        By attribute, the share of the rows that have no value for it.
    """

    contrasts: list[Contrast]
    tables: Tables
    config: dict[str, Any]
    unknown: dict[str, float] = field(default_factory=dict)

    @cached_property
    def measures(self) -> dict[str, list[str]]:
        """Each dataset's fairness metrics, the lead first."""
        return {
            dataset: list(dict.fromkeys(record["metric"] for record in points))
            for (dataset,), points in grouped(self.tables["points"], "dataset").items()
        }

    @cached_property
    def studied_rates(self) -> dict[str, list[str]]:
        """By dataset, those behind a study's fairness metrics."""
        studied = defaultdict[str, list[str]](list)
        for (dataset,), rows in grouped(self.tables["direction"], "dataset").items():
            rates = (rate for row in rows for rate in CRITERIA[row["metric"]].rates)
            studied[dataset] = list(dict.fromkeys(rates))
        return studied

    @property
    def chosen(self) -> list[str]:
        """The metrics that were asked for."""
        return self.config.get("metric") or self.config.get("gate_metrics") or []

    def lead(self, dataset: str) -> list[str]:
        """The metrics that are judged, in their order."""
        spec = self.spec(dataset)
        kind = spec.get("preset"), spec.get("multiclass", False)
        judged = judged_metrics(self.chosen, *self.direction(dataset), *kind)
        return judged if self.chosen else with_studied(judged, self.measures.get(dataset, []))

    def lead_rates(self, dataset: str) -> list[str]:
        return rates_among(self.lead(dataset))

    @cached_property
    def under_law(self) -> set[str]:
        """The datasets that have the preset of a bias audit."""
        return {name for name in self.datasets if self.spec(name).get("preset")}

    @property
    def alpha(self) -> float:
        return 1 - self.config["confidence"]

    @property
    def min_cell(self) -> int:
        return self.config["min_cell"]

    @property
    def splits(self) -> int:
        return self.config.get("splits", 1)

    def spec(self, dataset: str) -> Record:
        """How a dataset is described. An audit's settings hold that too."""
        return self.config.get("datasets", {}).get(dataset, self.config)

    def favorable(self, dataset: str) -> bool | None:
        spec = self.spec(dataset)
        said = (spec.get("label") or {}).get("favorable")
        said = spec.get("favorable") if said is None else said
        return True if said is None and (spec.get("assistive") or spec.get("multiclass")) else said

    def direction(self, dataset: str) -> tuple[bool | None, bool]:
        """Whether a positive decision is favorable, and whether it is assistive."""
        return self.favorable(dataset), bool(self.spec(dataset).get("assistive"))

    @cached_property
    def _references(self) -> dict[Subject, str]:
        return {x.subject: x.other.name for x in against(self.contrasts, Against.REFERENCE)}

    def named_reference(self, subject: Subject) -> str | None:
        """The reference, if the user named one."""
        attribute = self.spec(subject.dataset).get("sensitive", {}).get(subject.attribute, {})
        return None if attribute.get("reference") is None else self._references.get(subject)

    @cached_property
    def controlled(self) -> set[str]:
        """The datasets that have controls."""
        return {x.subject.dataset for x in self.contrasts if isinstance(x.scope, Adjusted)}

    def is_matched(self, about: Subject) -> bool:
        """Whether each of its cases was tried under every group, as in an experiment."""
        return any(row.get("matched") and subject(row) == about for row in self.tables["people"])

    @cached_property
    def funnels(self) -> set[Subject]:
        return {x.subject for x in self.contrasts if isinstance(x.scope, Stage)}

    def on_lead_measure(self, table: str) -> list[Record]:
        rows = self.tables[table]
        return [row for row in rows if row["metric"] == self.measures[row["dataset"]][0]]

    def is_split_at_random(self, dataset: str) -> bool:
        spec = self.config.get("datasets", {}).get(dataset)
        return bool(spec) and not (spec.get("decisions") or spec.get("test"))

    @property
    def cross_fitted(self) -> list[str]:
        """The datasets that are."""
        if "cross_fit" not in self.config:
            return []
        return list(filter(self.is_split_at_random, self.measures))

    @cached_property
    def _models(self) -> set[tuple[str, ...]]:
        models = {contrast.subject.model for contrast in self.contrasts}
        return models | set(map(model_key, self.tables["people"] + self.tables["certificate"]))

    @property
    def models(self) -> int:
        return len(self._models)

    def models_of(self, dataset: str) -> list[tuple[str, ...]]:
        return [key for key in self._models if key[0] == dataset]

    @cached_property
    def datasets(self) -> set[str]:
        return {key[0] for key in self._models}

    @property
    def trains(self) -> bool:
        """Whether it is a study of models that were trained here, and not only an audit."""
        return any(inputs != GIVEN for _, _, inputs, _ in self._models)


def unknown_shares(data: Iterable[Record]) -> dict[str, float]:
    """From the datasets' records of provenance. An intersection lacks what its parts do."""
    shares: dict[str, float] = {}
    for record in data:
        for name, count in record["unknown"].items():
            if "+" not in name or len(record["unknown"]) == 1:
                shares[name] = max(shares.get(name, 0), count / max(record["rows_read"], 1))
    return shares
