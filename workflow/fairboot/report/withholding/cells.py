"""The people behind each figure."""

from collections import defaultdict
from functools import cache

from fairboot.core.contrast import Contrast, Side
from fairboot.core.measures import INDIVIDUAL
from fairboot.core.metrics import RATES, metrics_behind
from fairboot.core.records import Record, Subject, Tables, subject
from fairboot.core.scopes import Adjusted, Part, Period, Spread, Stratum, Subgroup

ROWS = ("rows",)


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


def metric_of(row: Record) -> str:
    return row.get("metric", "").removesuffix("_gap")


def _part(contrast: Contrast) -> str | None:
    return contrast.scope.name if isinstance(contrast.scope, Stratum | Period) else None


class Cells:
    """One model and attribute's groups, whole and in each *part*: a stratum or a period.

    Attributes
    ----------
    is_subtractable
        Whether its totals, less another attribute's, can leave a few people's.
    """

    def __init__(self, min_cell: int) -> None:
        self.min_cell = min_cell
        self.reference: str | None = None
        self.groups: dict[str | None, Record] = {}
        self.parts: dict[str | None, dict[str | None, Record]] = defaultdict(dict)
        self.deviations: dict[str, float] = {}
        self.is_subtractable = False

    @property
    def names(self) -> list[str]:
        return [name for name in self.groups if name is not None]

    @property
    def has_small_part(self) -> bool:
        return any(
            self.is_few(sizes["rows"]) for parts in self.parts.values() for sizes in parts.values()
        )

    def is_few(self, people: int) -> bool:
        return 0 < people < self.min_cell

    def is_small(self, group: str | None, part: str | None = None) -> bool:
        return self.is_few(self.people(group, ROWS, part))

    def people(self, group: str | None, kinds: tuple[str, ...], part: str | None = None) -> int:
        """In its smallest denominator. A group of a few is so in every metric, defined or not."""
        sizes = self.groups.get(group) if part is None else self.parts[group].get(part)
        return least(*(sizes[kind] for kind in (*ROWS, *kinds))) if sizes else 0

    def in_smallest(self, groups: list[str], metric: str) -> int:
        return least(*(self.people(name, denominators(metric)) for name in groups))

    def _matched(self, group: str, other: str, kinds: tuple[str, ...]) -> int:
        """Those who have someone of the other group in their stratum."""
        others = self.parts[other]
        people = sum(
            sizes[kinds[0]]
            for part, sizes in self.parts[group].items()
            if part is not None and part in others and others[part][kinds[0]]
        )
        return least(people, self.people(group, kinds))

    def _in_part(self, sides: list[Side]) -> int:
        return least(*(min(side.rows or 0, self.people(side.name, ROWS)) for side in sides))

    def behind(self, contrast: Contrast) -> tuple[int, int]:
        """On each side. A spread may rest on any group."""
        kinds = denominators(contrast.metric)
        group = contrast.group.name
        other = contrast.other.name
        match contrast.scope:
            case Spread():
                smallest = self.in_smallest(self.names, contrast.metric)
                return smallest, smallest
            case Adjusted() if contrast.group.rows and contrast.other.rows:
                return (
                    least(contrast.group.rows, self.people(group, kinds)),
                    least(contrast.other.rows, self.people(other, kinds)),
                )
            case Adjusted():
                return self._matched(group, other, kinds), self._matched(other, group, kinds)
            case Part():
                others = [x for x in (contrast.other, contrast.rival) if x]
                return self._in_part([contrast.group]), self._in_part(others)
            case Subgroup():
                return contrast.group.rows or 0, contrast.other.rows or 0
        return self.people(group, kinds, _part(contrast)), self.people(
            other, kinds, _part(contrast)
        )

    def count_tells(self, contrast: Contrast, group: str) -> bool:
        """Whether the size of a denominator would tell the labels or decisions of a few people."""
        is_of_some = denominators(contrast.metric) != ROWS or isinstance(contrast.scope, Part)
        return is_of_some and self.is_small(group, _part(contrast))

    def behind_row(self, row: Record) -> int:
        """The fewest people that a record's figures rest on."""
        metric = metric_of(row)
        if "term" in row and row["group"] is None:
            return row["n"]
        if "term" in row:
            return least(row["n"], self.people(row["reference"], ROWS))
        if row.get("group") is not None:
            is_compared = metric != row.get("metric", "") or "against_reference" in row
            other = row.get("reference") or (self.reference if is_compared else None)
            return self.in_smallest([row["group"], *filter(None, [other])], metric)
        if metric in (*RATES, *INDIVIDUAL, "roc_auc", "brier_score"):  # of everyone
            return sum(sizes["rows"] for sizes in self.groups.values())
        left_out = f", {row.get('groups_left_out') or ''}, "
        return self.in_smallest([x for x in self.names if f", {x}, " not in left_out], metric)


def cells_by_subject(tables: Tables, min_cell: int) -> dict[Subject, Cells]:
    cells: dict[Subject, Cells] = defaultdict(lambda: Cells(min_cell))
    for row in tables["group_sizes"]:
        cells[subject(row)].groups[row["group"]] = row
    for row in tables["part_sizes"]:
        cells[subject(row)].parts[row["group"]][row["part"]] = row
    for row in tables["deviations"]:
        cells[subject(row)].deviations[row["metric"]] = row["deviation"]
    for row in tables["subtractable"]:
        cells[subject(row)].is_subtractable = True
    for row in tables["counts"]:
        if row["reference"]:
            cells[subject(row)].reference = row["group"]
    return cells
