"""All that an audit or a study has shown, with the settings that say what counts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairboot.core.contrast import Contrast
from fairboot.core.metrics import CRITERIA, IMPACT
from fairboot.core.records import GIVEN, Record, Tables, grouped, model_key
from fairboot.core.scopes import Adjusted
from fairboot.findings.focus import Focus


@dataclass(frozen=True)
class Evidence:
    """Of a study, it has the first split, and what is over all the splits.

    Attributes
    ----------
    tables
        Those that are no projections of the contrasts.
    rates
        Those that lead in an audit.
    unknown
        By attribute, the share of the rows that have no value for it.
    """

    contrasts: list[Contrast]
    tables: Tables
    config: dict[str, Any]
    rates: list[str] = field(default_factory=list)
    unknown: dict[str, float] = field(default_factory=dict)

    @cached_property
    def measures(self) -> dict[str, list[str]]:
        """Each dataset's fairness metrics, the lead first."""
        return {
            dataset: list(dict.fromkeys(record["metric"] for record in points))
            for (dataset,), points in grouped(self.tables["points"], "dataset").items()
        }

    @cached_property
    def lead_rates(self) -> dict[str, list[str]]:
        """By dataset, the rates that are shown in full."""
        lead = defaultdict[str, list[str]](lambda: self.rates)
        for (dataset,), rows in grouped(self.tables["direction"], "dataset").items():
            rates = (rate for row in rows for rate in CRITERIA[row["metric"]].rates)
            lead[dataset] = list(dict.fromkeys(rates))
        return lead

    @property
    def chosen(self) -> list[str]:
        """The metrics that an audit was asked for."""
        return self.config.get("metric") or []

    @cached_property
    def under_law(self) -> set[str]:
        """The datasets that have the preset of a bias audit."""
        return {name for name in self.datasets if self.spec(name).get("preset")}

    def focus(self, dataset: str) -> Focus:
        """A bias audit's preset stands for its impact ratios."""
        return Focus(self.chosen or ([IMPACT] if dataset in self.under_law else []))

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
        return spec.get("favorable") if said is None else said

    @cached_property
    def controlled(self) -> set[str]:
        """The datasets that have controls."""
        return {x.subject.dataset for x in self.contrasts if isinstance(x.scope, Adjusted)}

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
        return models | set(map(model_key, self.tables["people"]))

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
