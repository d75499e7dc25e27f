"""Blank every figure that rests on too few people."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from fairboot.core.metrics import SELECTION
from fairboot.core.tables import LEADING, PUBLIC, Record, Tables
from fairboot.report.formats import BLANK
from fairboot.report.results import grouped
from fairboot.report.withholding.cells import (
    ROWS,
    Cells,
    cells_by_subject,
    denominators,
    least,
    metric_of,
    sides,
    subject_of,
)
from fairboot.stats.cell_sizes import DENOMINATORS
from fairboot.stats.verdicts import WITHHELD

# Any other column of a withheld row is blanked, so a new one is safe until it is listed here.
_NAMES = {*LEADING, "group", "reference", "metric", "stratum", "period", "groups", "excluded"}
_OF_THE_MODEL = {"adjusted_for", "degenerate", "needs_group", "baseline_needs_group", "splits"}
_COUNTS = {"n", "reference_n", "rows", "rows_used", "rows_unmatched", "strata"}
_KEPT = _NAMES | _OF_THE_MODEL | {"assumed_favorable"}
# Their rows hold no figure of a group, or are made for handing on.
_WHOLE = ("people", "hyperparameters", "subgroups", "reach", "scan_points", "thresholds")
_SIZES = ("group_sizes", "part_sizes", "deviations")
_OF_A_PERIOD = ("period_estimate", "period_low", "period_high")
_SO_FAR = ("estimate", "low", "high", "since_estimate", "span_rate", "span_reference_rate")


def reason(min_cell: int) -> str:
    return f"Withheld, as it rests on fewer than {min_cell:,} people."


def _blank(key: str, value: object, min_cell: int) -> object:
    if value is None:
        return None
    if key.endswith("verdict"):
        return WITHHELD
    if key.endswith(("sentence", "note", "reason")):
        return reason(min_cell)
    if key in ("fairness", "accuracy"):  # the resamples that a figure draws
        return []
    return BLANK if isinstance(value, int | float) and not isinstance(value, bool) else None


def blanked(row: Record, min_cell: int, kept: Collection[str] = _COUNTS) -> Record:
    return {
        key: value if key in _KEPT or key in kept else _blank(key, value, min_cell)
        for key, value in row.items()
    }


def _counts_tell(row: Record, cells: Cells, group: str | None) -> bool:
    """Whether the size of a denominator would tell the labels or decisions of a few people."""
    people = cells.people(group, ROWS, row.get("stratum") or row.get("period"))
    return denominators(metric_of(row)) != ROWS and cells.is_few(people)


def _is_pooled_over_few(row: Record, cells: Cells) -> bool:
    """The sizes are the first split's, and a group that it lacks may have a row in another."""
    return (
        row.get("splits", 1) > 1 and row["group"] is not None and row["group"] not in cells.groups
    )


def _of_figures(table: str, rows: list[Record], cells: Cells, is_law: bool) -> Iterator[Record]:
    for row in rows:
        is_few = cells.is_few(least(*sides(table, row, cells))) or _is_pooled_over_few(row, cells)
        if row.get("groups_left_out"):
            left_out = row["groups_left_out"]
            kinds = denominators(row["metric"])
            names = [name for name in cells.names if f", {name}, " not in f", {left_out}, "]
            is_few = cells.is_few(least(*(cells.people(name, kinds) for name in names)))
        is_required = is_law and table == "groups" and row["metric"] == SELECTION.name
        if not is_few or is_required:
            yield row
            continue
        tells = any(
            _counts_tell(row, cells, row[key]) for key in ("group", "reference") if row.get(key)
        )
        # That such a row is there at all says who is behind, or who has which label.
        if table != "harms" and not (tells and table == "strata"):
            yield blanked(row, cells.min_cell, () if tells else _COUNTS)


def _of_groups(rows: list[Record]) -> list[Record]:
    """The other groups' shares of the variance would give away a withheld one."""
    metrics = {row["metric"] for row in rows if row["estimate"] is BLANK}
    return [row | {"variance_share": BLANK} if row["metric"] in metrics else row for row in rows]


def _of_counts(rows: list[Record], cells: Cells, is_law: bool) -> Iterator[Record]:
    for row in rows:
        kept = {"rows", "protected"}
        if is_law or not cells.is_few(cells.people(row["group"], ROWS)):
            kept.add("selected")
        is_few = cells.is_few(cells.people(row["group"], tuple(DENOMINATORS)))
        yield blanked(row, cells.min_cell, kept) if is_few else row


def _of_impact(rows: list[Record], cells: Cells) -> list[Record]:
    """These ratios already leave out the groups of too few, if two others are left."""
    few = {name for name in cells.names if cells.is_few(cells.people(name, ROWS))}
    is_mixed = any(row["group"] in few and not row["excluded"] for row in rows)
    return [
        blanked(row, cells.min_cell) if is_mixed or row["group"] in few else row for row in rows
    ]


def _shown_so_far(rows: list[Record], cells: Cells) -> list[bool]:
    """For one series. Two running figures must not differ by only a few withheld people."""
    hidden = []
    shown: list[bool] = []
    for row in rows:
        people = sides("periods", row, cells)
        is_withheld = all(people) and cells.is_few(min(people))
        hidden.append([count * is_withheld for count in people])
    before = [sum(side) for side in zip(*hidden, strict=True)]
    between = [0, 0]
    for people in reversed(hidden):
        is_safe = not any(map(cells.is_few, between + before))
        # The latest is the monitor's answer. It needs only to rest on enough people.
        shown.append(is_safe or not shown)
        between = [
            count + (0 if shown[-1] else more) for count, more in zip(people, between, strict=True)
        ]
        before = [total - count for total, count in zip(before, people, strict=True)]
    return shown[::-1]


def people_so_far(rows: list[Record], cells: Cells) -> list[list[int]]:
    """For one series: each side's people in the running gap, or in an alarm's span."""
    places = {row["period"]: at for at, row in enumerate(rows)}
    running = [[0, 0]]
    for row in rows:
        is_compared = bool(row["n"] and row["reference_n"])
        people = sides("periods", row, cells)
        running.append(
            [total + count * is_compared for total, count in zip(running[-1], people, strict=True)]
        )
    return [
        [
            now - then
            for now, then in zip(running[at + 1], running[places.get(row["since"], 0)], strict=True)
        ]
        for at, row in enumerate(rows)
    ]


def _of_series(rows: list[Record], cells: Cells) -> Iterator[Record]:
    running = zip(rows, _shown_so_far(rows, cells), people_so_far(rows, cells), strict=True)
    for row, is_shown, so_far in running:
        keys: list[str] = []
        people = sides("periods", row, cells)
        for side, prefix, count in zip(
            ("group", "reference"), ("", "reference_"), people, strict=True
        ):
            if cells.is_few(count):
                keys += [*_OF_A_PERIOD, *(f"{prefix}rate{end}" for end in ("", "_low", "_high"))]
            if _counts_tell(row, cells, row[side]):
                keys.append(f"{prefix}n")
        row = row | dict.fromkeys(keys, BLANK)
        if not is_shown or cells.is_few(least(*so_far)):
            row |= dict.fromkeys(_SO_FAR, BLANK) | {"verdict": WITHHELD}
        yield row


def _of_subject(table: str, rows: list[Record], cells: Cells, is_law: bool) -> list[Record]:
    if table == "counts":
        return list(_of_counts(rows, cells, is_law))
    if table == "impact":
        return rows if is_law else _of_impact(rows, cells)
    if table == "periods":
        series = grouped(rows, "metric", "group").values()
        return [row for periods in series for row in _of_series(periods, cells)]
    if table == "reliability":
        return [row for row in rows if not cells.is_few(cells.people(row["group"], ROWS))]
    rows = list(_of_figures(table, rows, cells, is_law))
    return _of_groups(rows) if table == "groups" else rows


def by_subject(rows: list[Record]) -> dict[tuple, list[Record]]:
    subjects = defaultdict(list)
    for row in rows:
        subjects[subject_of(row)].append(row)
    return subjects


def _with_public_tables(tables: Tables, under_law: Collection[str]) -> Tables:
    """With the tables that were worked out for handing on, in place of the full ones."""
    shown: Tables = defaultdict(list)
    shown |= {name: rows for name, rows in tables.items() if not name.startswith(PUBLIC)}
    for name in ("thresholds", "reliability"):
        shown[name] = tables[PUBLIC + name]
    scanned = set(map(subject_of, tables[f"{PUBLIC}reach"]))
    ratios = {
        subject_of(row) for row in tables[f"{PUBLIC}impact"] if row["dataset"] not in under_law
    }
    replaced = dict.fromkeys(("subgroups", "reach", "scan_points"), scanned) | {"impact": ratios}
    for name, subjects in replaced.items():
        full, public = by_subject(tables[name]), by_subject(tables[PUBLIC + name])
        shown[name] = [
            row
            for subject in full | public
            for row in (public if subject in subjects else full)[subject]
        ]
    return shown


def withheld_tables(tables: Tables, min_cell: int, under_law: Collection[str] = ()) -> Tables:
    """`under_law` are the datasets whose counts and impact ratios Local Law 144 requires."""
    tables = defaultdict(list, tables)
    cells = cells_by_subject(tables, min_cell)
    shown = _with_public_tables(tables, under_law)
    for table in set(shown) - {*_WHOLE, *_SIZES}:
        shown[table] = [
            row
            for subject, rows in by_subject(shown[table]).items()
            for row in _of_subject(table, rows, cells[subject], subject[0] in under_law)
        ]
    return shown
