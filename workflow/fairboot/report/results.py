"""The tables of a study or an audit, as the report needs them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from fairboot.core.metrics import CRITERIA, SELECTION
from fairboot.core.tables import BASELINE_KEYS, GIVEN, MODEL_KEYS, Record, Tables
from fairboot.report.focus import IMPACT, Focus
from fairboot.report.naming import Naming, model_key

SCORING_RATE = "scoring rate"  # Local Law 144's name for the share above the median


def grouped(records: list[Record], *keys: str) -> dict[tuple, list[Record]]:
    found = defaultdict(list)
    for record in records:
        found[tuple(record[key] for key in keys)].append(record)
    return found


def subject(record: Record) -> tuple[str, ...]:
    """The model and attribute that a record is about."""
    return *model_key(record), record["attribute"]


def about(records: list[Record], like: Record) -> list[Record]:
    """Those of the same model and attribute as `like`."""
    wanted = subject(like)
    return [record for record in records if subject(record) == wanted]


class Withheld(NamedTuple):
    """What results that are to be handed on lack, in words; and the results that lack nothing."""

    notes: list[str]
    whole: "Results"


@dataclass(frozen=True)
class Results:
    """The first split's tables. `rates` are those that lead in an audit."""

    tables: Tables
    naming: Naming
    config: dict[str, Any]
    rates: list[str] = field(default_factory=list)
    unknown: dict[str, float] = field(default_factory=dict)  # by attribute, its share of rows
    selection_title: str = SELECTION.title
    withheld: Withheld | None = None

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
        found = defaultdict[str, list[str]](lambda: self.rates)
        for (dataset,), rows in grouped(self.tables["direction"], "dataset").items():
            rates = (rate for row in rows for rate in CRITERIA[row["metric"]].rates)
            found[dataset] = list(dict.fromkeys(rates))
        return found

    @property
    def chosen(self) -> list[str]:
        """The metrics that an audit was asked for."""
        return self.config.get("metric") or []

    @cached_property
    def focuses(self) -> dict[str, Focus]:
        """By dataset. A bias audit's preset stands for its impact ratios."""
        presets = {
            name: [IMPACT] if self.spec(name).get("preset") else [] for name in self.datasets
        }
        return {name: Focus(self.chosen or preset) for name, preset in presets.items()}

    @property
    def alpha(self) -> float:
        return 1 - self.config["confidence"]

    @property
    def level(self) -> str:
        return f"{100 * self.config['confidence']:g}%"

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

    def has_controls(self, dataset: str) -> bool:
        return dataset in self._controlled

    @cached_property
    def _controlled(self) -> set[str]:
        return {row["dataset"] for row in self.tables["adjusted"]}

    def pooled(self, table: str) -> list[Record]:
        """Groups or gaps; over all the splits, and then with no `split`, if there are several."""
        if self.splits == 1:
            return self.tables[table]
        across = grouped(self.tables["across_splits"], *MODEL_KEYS, "attribute", "metric", "group")
        records = []
        for row in self.tables[table]:
            of_gaps, key = "reference" in row, subject(row)
            found = across[*key, row["metric"] + ("_gap" if of_gaps else ""), row["group"]]
            if row["inputs"] != GIVEN and found:
                row = row | found[0] | {"metric": row["metric"], "split": None}
                sides = {"rate": "group", "reference_rate": "reference"} if of_gaps else {}
                for name, side in sides.items():
                    row[name] = across[*key, row["metric"], row[side]][0]["estimate"]
            records.append(row)
        return records

    def on_lead_measure(self, table: str) -> list[Record]:
        return [
            row for row in self.tables[table] if row["metric"] == self.measures[row["dataset"]][0]
        ]

    def on_lead_rates(self, table: str, lead: bool = True) -> list[Record]:
        return [
            row
            for row in self.tables[table]
            if (row["metric"] in self.lead_rates[row["dataset"]]) == lead
        ]

    def is_split_at_random(self, dataset: str) -> bool:
        spec = self.config.get("datasets", {}).get(dataset)
        return bool(spec) and not (spec.get("decisions") or spec.get("test"))

    @property
    def cross_fitted(self) -> list[str]:
        """The datasets that are."""
        return (
            list(filter(self.is_split_at_random, self.measures))
            if "cross_fit" in self.config
            else []
        )

    @cached_property
    def _models(self) -> set[tuple[str, ...]]:
        return {
            model_key(row) for name in ("people", "reach", "periods") for row in self.tables[name]
        }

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

    @cached_property
    def _indexes(self) -> dict[str, dict[tuple, Record]]:
        return {
            name: {
                (*subject(row), row["metric"], row.get("group")): row for row in self.tables[name]
            }
            for name in ("summary", "fairness", "ftest", "gaps", "harms")
        }

    def find(
        self, table: str, like: Record, metric: str, group: str | None = None
    ) -> Record | None:
        """The record of the same model and attribute as `like`."""
        return self._indexes[table].get((*subject(like), metric, group))

    def signed_gaps(self, like: Record) -> list[Record]:
        """The resampled signed gaps behind a record's measure."""
        rates = CRITERIA[like["metric"]].rates if like["metric"] in CRITERIA else ()
        return [row for rate in rates for row in self._summaries[*subject(like), f"{rate}_gap"]]

    @cached_property
    def _summaries(self) -> dict[tuple, list[Record]]:
        return grouped(self.tables["summary"], *MODEL_KEYS, "attribute", "metric")

    def place(self, record: Record) -> str:
        opening = f"{record['dataset']}, by" if len(self.datasets) > 1 else "By"
        return f"{opening} {record['attribute']}"


def of_one_model(
    dataset: str, model: str, tables: Tables, config: Record, rates: list[str]
) -> Results:
    """The tables of an audit, a scan or a monitor, as those of a study of that one model."""
    names = dict(zip(MODEL_KEYS, (dataset, model, GIVEN, "none"), strict=True))
    names |= {"attribute": ""}
    named: Tables = defaultdict(list)
    for name, records in tables.items():
        named[name] = [names | {"split": 0} | record for record in records]
    for row in named["comparisons"] + named["alternatives"]:
        row |= dict(zip(BASELINE_KEYS, (row["baseline"], GIVEN, "none"), strict=True))
    return Results(named, Naming(), config, rates)


def unknown_shares(data: Iterable[Record]) -> dict[str, float]:
    """From the datasets' records of provenance. An intersection lacks what its parts do."""
    shares: dict[str, float] = {}
    for record in data:
        for name, count in record["unknown"].items():
            if "+" not in name or len(record["unknown"]) == 1:
                shares[name] = max(shares.get(name, 0), count / max(record["rows_read"], 1))
    return shares
