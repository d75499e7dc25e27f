"""The people behind each row of the tables."""

from collections import defaultdict
from functools import cache

from fairboot.core.measures import INDIVIDUAL, is_own
from fairboot.core.metrics import RATES
from fairboot.core.tables import MODEL_KEYS, Record, Tables
from fairboot.report.focus import metrics_behind

ROWS = ("rows",)


def subject_of(row: Record) -> tuple:
    """Its model and attribute."""
    return tuple(row.get(key) for key in (*MODEL_KEYS, "attribute"))


def metric_of(row: Record) -> str:
    name = row.get("metric", "")
    return name if is_own(name.removesuffix("_gap")) else name.removesuffix("_gap")


@cache
def denominators(metric: str) -> tuple[str, ...]:
    """The kinds of row that a metric is taken among."""
    if metric == "roc_auc":
        return "positive_labels", "negative_labels"
    rates = [RATES[name] for name in metrics_behind(metric) if name in RATES]
    return tuple(share.of for rate in rates for share in rate.shares) or ROWS


def least(*people: int) -> int:
    """An empty cell exposes nobody, so it does not count; 0 if all are empty."""
    return min(filter(None, people), default=0)


class Cells:
    """One model and attribute's groups, whole and in each *part*: a stratum or a period."""

    def __init__(self, min_cell: int) -> None:
        self.min_cell = min_cell
        self.reference: str | None = None
        self.groups: dict[str | None, Record] = {}
        self.parts: dict[str | None, dict[str | None, Record]] = defaultdict(dict)
        self.deviations: dict[str, float] = {}

    def is_few(self, people: int) -> bool:
        return 0 < people < self.min_cell

    def people(self, group: str | None, kinds: tuple[str, ...], part: str | None = None) -> int:
        """In its smallest denominator. A group of a few is so in every metric, defined or not."""
        sizes = self.groups.get(group) if part is None else self.parts[group].get(part)
        return least(*(sizes[kind] for kind in (*ROWS, *kinds))) if sizes else 0

    def matched(self, group: str, other: str, kinds: tuple[str, ...]) -> int:
        """Those who have someone of the other group in their stratum."""
        others = self.parts[other]
        people = sum(
            sizes[kinds[0]]
            for part, sizes in self.parts[group].items()
            if part is not None and part in others and others[part][kinds[0]]
        )
        return least(people, self.people(group, kinds))

    def of_all_groups(self, metric: str, is_spread: bool) -> int:
        """Behind a figure of the whole model. A spread may rest on any group."""
        if not is_spread and metric in (*RATES, *INDIVIDUAL, "roc_auc", "brier_score"):
            return sum(sizes["rows"] for sizes in self.groups.values())
        return least(*(self.people(name, denominators(metric)) for name in self.names))

    @property
    def names(self) -> list[str]:
        return [name for name in self.groups if name is not None]

    @property
    def has_small_group(self) -> bool:
        """The people of unknown group count as one."""
        return any(self.is_few(sizes["rows"]) for sizes in self.groups.values())

    @property
    def has_small_part(self) -> bool:
        return any(
            self.is_few(sizes["rows"]) for parts in self.parts.values() for sizes in parts.values()
        )


def cells_by_subject(tables: Tables, min_cell: int) -> dict[tuple, Cells]:
    cells: dict[tuple, Cells] = defaultdict(lambda: Cells(min_cell))
    for row in tables["group_sizes"]:
        cells[subject_of(row)].groups[row["group"]] = row
    for row in tables["part_sizes"]:
        cells[subject_of(row)].parts[row["group"]][row["part"]] = row
    for row in tables["deviations"]:
        cells[subject_of(row)].deviations[row["metric"]] = row["deviation"]
    for row in tables["gaps"] + tables["quantity_gaps"]:
        cells[subject_of(row)].reference = row["reference"]
    return cells


def sides(table: str, row: Record, cells: Cells) -> list[int]:
    """The people behind a row: of its group, and then of any that it is compared with."""
    metric = metric_of(row)
    kinds = denominators(metric)
    group = row.get("group")
    if group is None:
        return [cells.of_all_groups(metric, is_spread=table.endswith("spreads"))]
    other = row.get("reference") or row.get("against")
    if table == "direction" or row.get("metric", "").endswith("_gap"):
        other = cells.reference
    if other is None:
        return [cells.people(group, kinds)]
    if table.startswith("adjusted"):
        return [cells.matched(group, other, kinds), cells.matched(other, group, kinds)]
    part = row.get("stratum") or row.get("period")
    return [cells.people(group, kinds, part), cells.people(other, kinds, part)]
