"""Blank what rests on too few people, in the tables that compare no two groups."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from fairboot.core.metrics import DENOMINATORS, SELECTION
from fairboot.core.records import LEADING, PUBLIC, Record, Subject, Tables, grouped, subject
from fairboot.core.verdicts import WITHHELD
from fairboot.report.formats import BLANK
from fairboot.report.sentences import TOO_FEW
from fairboot.report.withholding.cells import ROWS, Cells, cells_by_subject, denominators, metric_of

# Any other column of a withheld row is blanked, so a new one is safe until it is listed here.
_NAMES = {
    *LEADING,
    "group",
    "reference",
    "metric",
    "groups",
    "term",
    "base",
    "control",
    "logged",
    "some_rows",
    "adjusted",
}
_OF_THE_MODEL = {"degenerate", "needs_group", "baseline_needs_group", "splits", "assumed_favorable"}
_OF_THE_MODEL |= {"certified", "cause", "model", "best_model", "scarcest_group", "scarcest_rate"}
_COUNTS = {"n", "rows"}
# Their rows hold no figure of a group, or are made for handing on.
_WHOLE = {"people", "hyperparameters", "reach", "scan_points", "thresholds"}
_WHOLE |= {"group_sizes", "part_sizes", "deviations", "subtractable", "certifications", "limits"}


def _blank(key: str, value: object) -> object:
    if value is None:
        return None
    if key.endswith("verdict"):
        return WITHHELD
    if key in ("sentence", "note", "reason"):
        return TOO_FEW
    if key in ("fairness", "accuracy") and not isinstance(
        value, float
    ):  # the resamples that a figure draws
        return []
    return BLANK if isinstance(value, int | float) and not isinstance(value, bool) else None


def _blanked(row: Record, also_kept: Collection[str]) -> Record:
    kept = {*_NAMES, *_OF_THE_MODEL, *also_kept}
    return {key: value if key in kept else _blank(key, value) for key, value in row.items()}


def _is_pooled_over_few(row: Record, cells: Cells) -> bool:
    """The sizes are the first split's, and a group that it lacks may have a row in another."""
    is_pooled = row.get("splits", 1) > 1
    return is_pooled and row["group"] is not None and row["group"] not in cells.groups


def _of_figures(row: Record, cells: Cells) -> Record:
    if not cells.is_few(cells.behind_row(row)) and not _is_pooled_over_few(row, cells):
        return row
    # The size of a denominator would tell the labels or decisions of a few people.
    tells = denominators(metric_of(row)) != ROWS and cells.is_small(row.get("group"))
    return _blanked(row, () if tells else _COUNTS)


def _of_groups(rows: list[Record], cells: Cells, is_law: bool) -> list[Record]:
    rows = [
        row if is_law and row["metric"] == SELECTION.name else _of_figures(row, cells)
        for row in rows
    ]
    # The other groups' shares of the variance would give away a withheld one.
    metrics = {row["metric"] for row in rows if row["estimate"] is BLANK}
    return [row | {"variance_share": BLANK} if row["metric"] in metrics else row for row in rows]


def _of_counts(rows: list[Record], cells: Cells, is_law: bool) -> Iterator[Record]:
    for row in rows:
        kept = {"rows", "protected"}
        if is_law or not cells.is_small(row["group"]):
            kept.add("selected")
        is_few = cells.is_few(cells.people(row["group"], tuple(DENOMINATORS)))
        yield _blanked(row, kept) if is_few else row


def _of_subject(table: str, rows: list[Record], cells: Cells, is_law: bool) -> list[Record]:
    match table:
        case "counts":
            return list(_of_counts(rows, cells, is_law))
        case "groups":
            return _of_groups(rows, cells, is_law)
        case "probabilities":
            return [row for row in rows if not cells.is_few(row["n"])]
        case "reliability":
            return [row for row in rows if not cells.is_small(row["group"])]
    return [_of_figures(row, cells) for row in rows]


def _by_subject(rows: list[Record]) -> dict[tuple, list[Record]]:
    return grouped(rows, *Subject._fields)


def _with_public_tables(tables: Tables) -> Tables:
    """With the tables that were worked out for handing on, in place of the full ones."""
    shown: Tables = defaultdict(list)
    shown |= {name: rows for name, rows in tables.items() if not name.startswith(PUBLIC)}
    for name in ("thresholds", "reliability"):
        shown[name] = tables[PUBLIC + name]
    for name in ("reach", "scan_points"):
        scans = _by_subject(tables[name]) | _by_subject(tables[PUBLIC + name])
        shown[name] = [row for rows in scans.values() for row in rows]
    return shown


def withheld_tables(tables: Tables, min_cell: int, under_law: Collection[str] = ()) -> Tables:
    """`under_law` are the datasets whose counts and selection rates Local Law 144 requires."""
    cells = cells_by_subject(tables, min_cell)
    shown = _with_public_tables(tables)
    for table in set(shown) - _WHOLE:
        shown[table] = [
            row
            for rows in _by_subject(shown[table]).values()
            for row in _of_subject(
                table, rows, cells[subject(rows[0])], rows[0]["dataset"] in under_law
            )
        ]
    return shown
