"""The evidence as it is shown: with its tables, and with names for its models."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from fairboot.core.metrics import CRITERIA, SELECTION
from fairboot.core.records import MODEL_KEYS, Record, Subject, Tables, grouped, subject
from fairboot.findings.evidence import Evidence
from fairboot.report.documented import PROJECTED, projected, table_of
from fairboot.report.formats import plural
from fairboot.report.naming import Naming

SCORING_RATE = "scoring rate"  # Local Law 144's name for the share above the median


class Withheld(NamedTuple):
    """What a report that is to be handed on lacks, in words; and the one that lacks nothing."""

    notes: list[str]
    whole: "Report"


@dataclass(frozen=True)
class Report(Evidence):
    naming: Naming = field(default_factory=Naming)
    selection_title: str = SELECTION.title
    withheld: Withheld | None = None
    has_papers_data: bool = False

    @cached_property
    def _projected(self) -> Tables:
        first_split = [contrast for contrast in self.contrasts if contrast.split == 0]
        return projected(first_split)

    @cached_property
    def _with_rows(self) -> set[str | None]:
        return set(map(table_of, self.contrasts))

    def table(self, name: str) -> list[Record]:
        if name not in PROJECTED:
            return self.tables[name]
        # Projecting words every contrast, which is wasted on a table that has none.
        return self._projected[name] if name in self._with_rows else []

    @property
    def level(self) -> str:
        return f"{100 * self.config['confidence']:g}%"

    @cached_property
    def noun(self) -> str:
        """What is counted. With clusters, several rows may be of one person."""
        return "row" if any(self.spec(name).get("cluster") for name in self.datasets) else "person"

    @property
    def nouns(self) -> str:
        return plural(self.noun)

    def is_lead_rate(self, row: Record) -> bool:
        return row["metric"] in self._lead_rates[row["dataset"]]

    @cached_property
    def _lead_rates(self) -> dict[str, list[str]]:
        return {dataset: self.lead_rates(dataset) for dataset in self.datasets}

    @cached_property
    def _indexes(self) -> dict[str, dict[tuple, Record]]:
        return {
            name: {(subject(row), row["metric"], row.get("group")): row for row in self.table(name)}
            for name in ("summary", "fairness", "ftest", "gaps")
        }

    def find(
        self, table: str, like: Record, metric: str, group: str | None = None
    ) -> Record | None:
        """The record of the same model and attribute as `like`."""
        return self._indexes[table].get((subject(like), metric, group))

    def signed_gaps(self, like: Record) -> list[Record]:
        """The resampled signed gaps behind a record's measure."""
        rates = CRITERIA[like["metric"]].rates if like["metric"] in CRITERIA else ()
        return [row for rate in rates for row in self._summaries[*subject(like), f"{rate}_gap"]]

    @cached_property
    def _summaries(self) -> dict[tuple, list[Record]]:
        return grouped(self.tables["summary"], *MODEL_KEYS, "attribute", "metric")

    def place(self, about: Record | Subject) -> str:
        dataset, *_, attribute = about if isinstance(about, Subject) else subject(about)
        return f"{dataset}, by {attribute}" if len(self.datasets) > 1 else f"By {attribute}"
