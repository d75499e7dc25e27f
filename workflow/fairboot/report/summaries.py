"""The results across splits and across datasets, set for a paper as a table and a figure."""

from dataclasses import dataclass, replace

from fairboot.core.interval import Interval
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
from fairboot.report.figures.forest import Line, forest
from fairboot.report.figures.saving import saved
from fairboot.report.formats import BLANK, capital, counted, percent, signed
from fairboot.report.naming import INPUTS, Naming, metric_title
from fairboot.report.tables.paper import PaperTable

SHOWN = "*"


@dataclass(frozen=True)
class _Entry:
    """One line. With no cells, it is a heading; a cell is a record with an estimate and limits."""

    name: str
    cells: tuple[Record | None, ...] = ()


@dataclass(frozen=True)
class Summarised:
    """`columns` are each one's heading, its own title, and whether it is signed."""

    title: str
    notes: str
    columns: list[tuple[str, str, bool]]
    entries: list[_Entry]

    def table(self) -> PaperTable:
        rows = []
        for entry in self.entries:
            estimates, limits = [entry.name], [""]
            for cell, (_, _, is_change) in zip(entry.cells, self.columns, strict=False):
                show, mark = signed if is_change else percent, ""
                if cell and cell.get("verdict") in ("better", "worse"):
                    mark = SHOWN
                estimates.append(show(cell["estimate"]) + mark if cell else "")
                has_limits = cell is not None and not is_missing(cell["low"])
                limits.append(
                    f"[{show(cell['low'])}, {show(cell['high'])}]" if cell and has_limits else ""
                )
            for row in [estimates, limits] if entry.cells else [estimates]:
                rows.append([row[0], *(text.replace("-", "−") for text in row[1:])])
        header = [("", "Model"), *(column[:2] for column in self.columns)]
        return PaperTable(self.title, self.notes, header, rows)

    def figure(self, formats: list[str]) -> dict[str, bytes]:
        def limits(cell: Record | None) -> Interval | None:
            return Interval(*(100 * cell[key] for key in Interval._fields)) if cell else None

        lines = [Line(entry.name, list(map(limits, entry.cells))) for entry in self.entries]
        panels: list[tuple[str, float | None]] = [
            (f"{heading}: {own}, in points", 0.0) if is_change else (f"{heading}, %", None)
            for heading, own, is_change in self.columns
        ]
        words = [line.name for line in lines]
        title = self.title
        if any(
            cell and cell["estimate"] is BLANK for entry in self.entries for cell in entry.cells
        ):
            title += ". What rests on too few people for min_cell is withheld"
        return saved(lambda: forest(lines, panels, title), words, formats)


def _signed_gap(comparison: Record | None) -> tuple[Record | None, Record | None]:
    """The gap under the model, and its change."""
    if comparison is None or is_missing(comparison["gap_change"]):
        return None, None
    ends = {"estimate": "gap_change", "low": "gap_change_low", "high": "gap_change_high"}
    after = {"estimate": comparison["gap"], "low": NAN, "high": NAN}
    return after, {end: comparison[key] for end, key in ends.items()}


def _inputs_said_once(tables: Tables, naming: Naming, protocol: str) -> tuple[Naming, str]:
    """If all the models have the same inputs, the title says so in place of every line."""
    inputs, *others = {row["inputs"] for row in tables["across_splits"]}
    if others or inputs not in INPUTS:
        return naming, protocol
    return replace(naming, with_inputs=False), f"{INPUTS[inputs]}, {protocol}"


def _name(naming: Naming, comparison: Record) -> str:
    own_base = (comparison["learner"], comparison["inputs"], "none")
    if tuple(comparison[key] for key in BASELINE_KEYS) == own_base:
        return naming.model(comparison)
    return f"{naming.model(comparison)} vs {naming.baseline(comparison)}"


def _changes(comparisons: list[Record], metric: str) -> list[Record | None]:
    return [next(iter(where(comparisons, metric=name)), None) for name in ("accuracy", metric)]


def _model_entries(
    rows: list[Record], compared: list[Record], metric: str, naming: Naming
) -> list[_Entry]:
    accuracy, fairness = _changes(rows, metric)
    entries = []
    for pair in grouped(compared, *BASELINE_KEYS).values() or [[]]:
        in_accuracy, in_fairness = _changes(pair, metric)
        cells = accuracy, in_accuracy, fairness, in_fairness, *_signed_gap(in_fairness)
        entries.append(_Entry(_name(naming, pair[0]) if pair else naming.model(rows[0]), cells))
    return entries


def across_splits(
    tables: Tables, leads: dict[str, str], naming: Naming, protocol: str
) -> Summarised:
    """`leads` is each dataset's first fairness metric."""
    naming, protocol = _inputs_said_once(tables, naming, protocol)
    entries, overall = [], where(tables["across_splits"], group=None)
    comparisons = grouped(tables["across_comparisons"], *MODEL_KEYS, "attribute")
    for (dataset, attribute), own in grouped(overall, "dataset", "attribute").items():
        entries.append(_Entry(f"{dataset}, by {attribute}: {metric_title(leads[dataset])}"))
        for rows in grouped(own, *MODEL_KEYS).values():
            compared = comparisons[*model_key(rows[0]), attribute]
            entries += _model_entries(rows, compared, leads[dataset], naming)
    columns = [("Accuracy", "mean", False), ("Accuracy", "change", True)]
    columns += [("Fairness", "mean", False), ("Fairness", "change", True)]
    columns += [("Signed gap", "after", True), ("Signed gap", "change", True)]
    notes = (
        "Means are in %, and changes from the baseline in points. The intervals count a row once,"
        f" however many splits held it out. {SHOWN} marks a change that is significant after Holm's"
        " adjustment. The signed gap is the baseline's widest, as group − reference."
    )
    return Summarised(f"Accuracy and fairness, {protocol}", notes, columns, entries)


def across_datasets(
    tables: Tables, means: list[Record], metric: str, naming: Naming, protocol: str
) -> Summarised:
    naming, protocol = _inputs_said_once(tables, naming, protocol)
    entries, keys = [], (*MODEL_KEYS[1:], *BASELINE_KEYS)
    comparisons = grouped(tables["across_comparisons"], *keys)
    for key, pair in grouped(means, *keys).items():
        entries.append(_Entry(_name(naming, pair[0])))
        for (dataset, attribute), own in grouped(comparisons[key], "dataset", "attribute").items():
            entries.append(_Entry(f"{dataset}, by {attribute}", tuple(_changes(own, metric))))
        mean = f"mean of {counted(pair[0]['datasets'], 'dataset')}"
        entries.append(_Entry(mean, tuple(_changes(pair, metric))))
    title = metric_title(metric)
    columns = [("Accuracy", "change", True), (capital(title), "change", True)]
    notes = (
        f"Changes from the baseline, in points. {SHOWN} marks one that is significant: for a"
        " dataset after Holm's adjustment, and for a mean without. A mean is of these alone."
    )
    return Summarised(f"Changes across datasets, {protocol}", notes, columns, entries)
