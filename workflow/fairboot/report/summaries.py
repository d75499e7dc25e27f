"""The results across splits and across datasets, set for a paper as a table and a figure."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from fairboot.core.interval import Interval
from fairboot.core.measures import is_own
from fairboot.core.metrics import CRITERIA
from fairboot.core.records import (
    BASELINE_KEYS,
    MODEL_KEYS,
    NAN,
    Record,
    Tables,
    grouped,
    is_missing,
    model_key,
    where,
)
from fairboot.report.figures.forest import Band, Line, forest
from fairboot.report.figures.saving import saved
from fairboot.report.formats import BLANK, capital, counted, in_own_units, percent, signed
from fairboot.report.naming import (
    INPUTS,
    NEEDS_GROUP,
    Naming,
    is_better_higher,
    metric_title,
    with_arrow,
)
from fairboot.report.tables.paper import MARKS, PaperTable

SHOWN = "*"
SIGNED_GAP = "signed gap"  # a column beside those of the metrics
PANELS_A_BAND = 5


class _Entry(NamedTuple):
    """One line, whose cells are by metric: records with an estimate and limits.

    With no cells, it is a heading. With a `baseline`, it is the change in the model above it.
    """

    name: str
    cells: dict[str, Record] | None = None
    is_change: bool = False
    baseline: str = ""


def _text(metric: str, cell: Record | None, is_change: bool) -> str:
    if cell is None:
        return ""
    if is_own(metric):
        return in_own_units(cell)
    show = signed if is_change or metric == SIGNED_GAP else percent
    text = show(cell["estimate"]) + (SHOWN if cell.get("verdict") in ("better", "worse") else "")
    if not is_missing(cell["low"]):
        text += f" [{show(cell['low'])}, {show(cell['high'])}]"
    return text.replace("-", "−")


def _limits(metric: str, cell: Record | None) -> Interval | None:
    scale = 1 if is_own(metric) else 100
    return Interval(*(scale * cell[key] for key in Interval._fields)) if cell else None


def _panel(metric: str, is_change: bool) -> tuple[str, float | None]:
    if metric == SIGNED_GAP:
        return f"{'change in ' if is_change else ''}{SIGNED_GAP}, points", 0.0
    better = "(higher is better)" if is_better_higher(metric) else "(lower is better)"
    if is_change:
        return f"change in {metric_title(metric)}, points {better}", 0.0
    return f"{metric_title(metric)}{'' if is_own(metric) else ', %'} {better}", None


@dataclass(frozen=True)
class Summarised:
    title: str
    notes: str
    metrics: list[str]
    entries: list[_Entry]

    def _among(self, entries: list[_Entry]) -> list[str]:
        return [name for name in self.metrics if any(name in (x.cells or ()) for x in entries)]

    def table(self) -> PaperTable:
        metrics, rows = self._among(self.entries), []
        for name, cells, is_change, baseline in self.entries:
            row = [f" vs {baseline}" if baseline else name]
            if cells is not None:
                row += [_text(metric, cells.get(metric), is_change) for metric in metrics]
            rows.append(row)
        titles = [name if name == SIGNED_GAP else with_arrow(name) for name in metrics]
        header = [
            ("", title if is_own(name) else capital(title))
            for name, title in zip(metrics, titles, strict=True)
        ]
        return PaperTable(self.title, self.notes, [("", "Model"), *header], rows)

    def _bands(self, is_change: bool) -> list[Band]:
        entries = [x for x in self.entries if x.cells is None or x.is_change == is_change]
        metrics, bands = self._among(entries), []
        for start in range(0, len(metrics), PANELS_A_BAND):
            own = metrics[start : start + PANELS_A_BAND]
            lines = [
                Line(name, [] if cells is None else [_limits(x, cells.get(x)) for x in own])
                for name, cells, *_ in entries
            ]
            bands.append(Band(lines, [_panel(metric, is_change) for metric in own]))
        return bands

    def figure(self, formats: list[str]) -> dict[str, bytes]:
        bands = self._bands(is_change=False) + self._bands(is_change=True)
        words = [entry.name for entry in self.entries]
        notes = []
        if NEEDS_GROUP in "".join(words):
            notes.append(f"{NEEDS_GROUP} {MARKS[NEEDS_GROUP]}")
        cells = [cell for entry in self.entries for cell in (entry.cells or {}).values()]
        if any(cell["estimate"] is BLANK for cell in cells):
            notes.append("What rests on too few people for min_cell is withheld.")
        return saved(lambda: forest(bands, self.title, notes), [*words, *self.metrics], formats)


def _inputs_said_once(tables: Tables, naming: Naming, protocol: str) -> tuple[Naming, str]:
    """If all the models have the same inputs, the title says so in place of every line."""
    inputs, *others = {row["inputs"] for row in tables["across_splits"]}
    if others or inputs not in INPUTS:
        return naming, protocol
    return replace(naming, with_inputs=False), f"{INPUTS[inputs]}, {protocol}"


def _is_against_own_base(comparison: Record) -> bool:
    own_base = (comparison["learner"], comparison["inputs"], "none")
    return tuple(comparison[key] for key in BASELINE_KEYS) == own_base


def _baseline(naming: Naming, comparison: Record) -> str:
    if _is_against_own_base(comparison):
        return "no mitigation"
    mark = naming.mark({"mitigation": comparison["baseline_mitigation"]})
    return naming.baseline(comparison) + mark


def _name(naming: Naming, comparison: Record) -> str:
    name = naming.model(comparison) + naming.mark(comparison)
    return (
        name if _is_against_own_base(comparison) else f"{name} vs {_baseline(naming, comparison)}"
    )


def _by_metric(rows: list[Record]) -> dict[str, Record]:
    return {row["metric"]: row for row in rows}


def _model_entries(rows: list[Record], compared: list[Record], naming: Naming) -> list[_Entry]:
    """The model, and its change from each baseline."""
    values, entries = _by_metric(rows), list[_Entry]()
    for pair in grouped(compared, *BASELINE_KEYS).values():
        changes = _by_metric(pair)
        lead = next(row for row in pair if row["metric"] != "accuracy")
        if not is_missing(lead["gap_change"]):
            ends = {"estimate": "gap_change", "low": "gap_change_low", "high": "gap_change_high"}
            changes[SIGNED_GAP] = {end: lead[key] for end, key in ends.items()}
            # Another baseline's widest gap may be between other groups.
            if not entries:
                values[SIGNED_GAP] = {"estimate": lead["gap"], "low": NAN, "high": NAN}
        entries.append(_Entry(_name(naming, lead), changes, True, _baseline(naming, lead)))
    return [_Entry(naming.model(rows[0]) + naming.mark(rows[0]), values), *entries]


def across_splits(tables: Tables, metrics: list[str], naming: Naming, protocol: str) -> Summarised:
    """`metrics` are the study's fairness metrics."""
    naming, protocol = _inputs_said_once(tables, naming, protocol)
    entries, overall = [], where(tables["across_splits"], group=None)
    comparisons = grouped(tables["across_comparisons"], *MODEL_KEYS, "attribute")
    for (dataset, attribute), own in grouped(overall, "dataset", "attribute").items():
        entries.append(_Entry(f"{dataset}, by {attribute}"))
        for rows in grouped(own, *MODEL_KEYS).values():
            entries += _model_entries(rows, comparisons[*model_key(rows[0]), attribute], naming)
    notes = "Means are in %"
    if any(map(is_own, metrics)):
        notes += ", but a spread is in its own units"
    notes += ". The intervals count a row once, however many splits held it out."
    if tables["across_comparisons"]:
        lead = metric_title(next(name for name in metrics if name in CRITERIA))
        notes += (
            f" Below a model is its change from a baseline, in points. {SHOWN} marks a change that"
            " is significant after Holm's adjustment. The signed gap is the baseline's widest in"
            f" {lead}, as group − reference."
        )
    columns = ["accuracy", *metrics, SIGNED_GAP]
    return Summarised(f"Accuracy and fairness, {protocol}", notes, columns, entries)


def across_datasets(
    tables: Tables, means: list[Record], naming: Naming, protocol: str
) -> Summarised:
    naming, protocol = _inputs_said_once(tables, naming, protocol)
    entries, keys = [], (*MODEL_KEYS[1:], *BASELINE_KEYS)
    comparisons = grouped(tables["across_comparisons"], *keys)
    for key, pair in grouped(means, *keys).items():
        entries.append(_Entry(_name(naming, pair[0])))
        for (dataset, attribute), own in grouped(comparisons[key], "dataset", "attribute").items():
            entries.append(_Entry(f"{dataset}, by {attribute}", _by_metric(own), is_change=True))
        mean = f"mean of {counted(pair[0]['datasets'], 'dataset')}"
        entries.append(_Entry(mean, _by_metric(pair), is_change=True))
    notes = (
        f"Changes from the baseline, in points. {SHOWN} marks one that is significant: for a"
        " dataset after Holm's adjustment, and for a mean without. A mean is of these alone."
    )
    metrics = list(_by_metric(means))
    return Summarised(f"Changes across datasets, {protocol}", notes, metrics, entries)
