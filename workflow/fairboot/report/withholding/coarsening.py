"""Round the figures from which a withheld one would follow by subtraction.

A group's mean, less those of the departments that are shown, is the pay of the one person left.
So each is rounded to about a standard deviation ÷ its people. That is far less than its standard
error, and still blurs its cell's total by as much as one person differs from the next.
"""

from collections import Counter
from math import copysign, isfinite

from fairboot.core.rounding import multiples, round_step
from fairboot.core.tables import Record, Tables
from fairboot.report.formats import BLANK
from fairboot.report.results import Results, grouped
from fairboot.report.sentences import Wording
from fairboot.report.withholding.blanking import by_subject, people_so_far
from fairboot.report.withholding.cells import Cells, cells_by_subject, least, metric_of, sides
from fairboot.stats.verdicts import Standard

_OF_GROUPS = ("quantity_groups", "quantity_gaps", "quantity_spreads", "summary", "across_splits")
_ALONG_SCORES = {"thresholds": 2.0, "reliability": 0.3}  # enough to hide one person in a total
_OF_PARTS = ("strata", "adjusted", "adjusted_extremes", "periods")
_ENDS = ("", "_low", "_high")
_FIGURES = ("estimate", "low", "high", "joint_low", "joint_high", "mean", "score", "rate_spread")
_RATIOS = (*(f"ratio{end}" for end in _ENDS), "raw_ratio")
_PERIOD_GAP = ("period_estimate", "period_low", "period_high")


def _rounded(row: Record, keys: tuple[str, ...], size: float) -> Record:
    """A real gap's limits stay on their side of 0."""
    if not size > 0 or not isfinite(size):
        return {}
    step = round_step(size)
    figures = {key: row[key] for key in keys if isinstance(row.get(key), float)}
    return {
        key: float(multiples(round(value / step), step))
        or (copysign(step / 2, value) if value and row.get("real") else 0.0)
        for key, value in figures.items()
        if isfinite(value)
    }


def _of_row(row: Record, people: list[int], deviation: float) -> Record:
    steps = [deviation / max(count, 1) for count in people]
    gap = deviation / max(least(*people), 1)
    figures = _rounded(row, (*_FIGURES, *_PERIOD_GAP, "raw_estimate"), gap)
    figures |= _rounded(row, tuple(f"rate{end}" for end in _ENDS), steps[0])
    figures |= _rounded(row, tuple(f"reference_rate{end}" for end in _ENDS), steps[-1])
    figures |= _rounded(row, tuple(f"standardized{end}" for end in _ENDS), gap / deviation)
    if row.get("reference_rate"):
        figures |= _rounded(row, _RATIOS, gap / abs(row["reference_rate"]))
    return figures


def _of_periods(rows: list[Record], cells: Cells) -> list[Record]:
    rounded = []
    for series in grouped(rows, "metric", "group").values():
        deviation = cells.deviations.get(series[0]["metric"])
        for row, so_far in zip(series, people_so_far(series, cells), strict=True):
            if deviation:
                running = (
                    "estimate",
                    "low",
                    "high",
                    "since_estimate",
                    "span_rate",
                    "span_reference_rate",
                )
                step = deviation / max(least(*so_far), 1)
                of_period = _of_row(row, sides("periods", row, cells), deviation)
                row = row | of_period | _rounded(row, running, step)
            rounded.append(row)
    return rounded


def _of_subject(table: str, rows: list[Record], cells: Cells, wording: Wording) -> list[Record]:
    if table == "periods":
        return _of_periods(rows, cells)
    rounded = []
    for row in rows:
        deviation = _ALONG_SCORES.get(table) or cells.deviations.get(metric_of(row))
        if deviation and row["estimate"] is not BLANK:
            people = [row["n"]] if table == "reliability" else sides(table, row, cells)
            row = row | _of_row(row, people, deviation)
            if table.startswith("quantity_") or table in _OF_PARTS:
                (row,) = wording.added_to({table: [row]})[table]
        rounded.append(row)
    return rounded


def coarsened(results: Results, tables: Tables) -> tuple[Tables, set[str]]:
    """The `withheld_tables` of the results, and the attributes in which anything was rounded."""
    by_cells = cells_by_subject(tables, results.min_cell)
    attributes = Counter(subject[:-1] for subject in by_cells)
    coarse, changed = tables.copy(), set()
    for table in (*_OF_GROUPS, *_ALONG_SCORES, *_OF_PARTS):
        coarse[table] = []
        for subject, rows in by_subject(tables[table]).items():
            cells = by_cells[subject]
            # Another attribute's groups add up to the same people.
            is_exposed = cells.has_small_group and attributes[subject[:-1]] > 1
            rounded = rows
            if is_exposed or (table in _OF_PARTS and cells.has_small_part):
                # The sentences of means need no standard: each row has its own tolerance.
                wording = Wording(Standard(), results.favorable(subject[0]))
                rounded = _of_subject(table, rows, cells, wording)
            coarse[table] += rounded
            if rounded != rows:
                changed.add(subject[-1])
    return coarse, changed
