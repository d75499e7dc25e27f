"""From a table and its spec to a checked dataset, counting every row that is left out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairboot.config.dataset import TableSpec
from fairboot.data import groups
from fairboot.data.binary import Coding, binary
from fairboot.data.categories import Categories, categories
from fairboot.data.dataset import Dataset
from fairboot.data.features import read_features, warn_of_misleading
from fairboot.data.files import read_table
from fairboot.data.numbers import numbers
from fairboot.data.table import Table, fold

FEW_CLUSTERS = 20
SAMPLE = 100_000  # rows that are enough for a warning


def named_columns(spec: TableSpec) -> list[str]:
    aliases = {fold(name): how.column for name, how in spec.sensitive.items() if how.column}
    names = [
        how.column or "+".join(aliases.get(fold(part), part) for part in name.split("+"))
        for name, how in spec.sensitive.items()
    ]
    roles = [spec.label and spec.label.column, spec.weight, spec.cluster, *spec.keep]
    roles += [each for model in spec.decisions.values() for each in (model.column, model.score)]
    return list(
        dict.fromkeys(
            names + [each for each in roles if isinstance(each, str)] + (spec.features or [])
        )
    )


def load_file(
    path: Path, spec: TableSpec, member: str | None = None, source: str | None = None
) -> Dataset:
    wanted, training = named_columns(spec), not spec.decisions
    return load(
        read_table(path, wanted, spec.read, all_columns=training, member=member, source=source),
        spec,
    )


def _blank_rows(frame: pd.DataFrame) -> np.ndarray:
    blank = np.ones(len(frame), bool)
    for _, column in sorted(frame.items(), key=lambda item: item[1].dtype.kind not in "biuf"):
        if not blank.any():
            break
        rest = column if blank.all() else column[blank]
        empty = rest.isna().to_numpy()
        if rest.dtype.kind not in "biuf":
            empty = empty | (rest.astype("str").str.strip() == "").to_numpy(bool)
        blank = empty.copy() if rest is column else _narrow(blank, empty)
    return blank


def _narrow(marked: np.ndarray, still: np.ndarray) -> np.ndarray:
    marked[marked] = still
    return marked


class _Sieve:
    """Which rows are kept, and why the others are not. A row counts under its first reason."""

    def __init__(self, table: Table, policy: str, dropped: dict[str, int]) -> None:
        self.table, self.policy, self.dropped = table, policy, dropped
        self.kept = np.ones(len(table.frame), bool)

    def drop(self, rows: np.ndarray, reason: str) -> None:
        if rows.any() and (count := np.count_nonzero(rows & self.kept)):
            self.dropped[reason] = self.dropped.get(reason, 0) + int(count)
            self.kept &= ~rows
        if not self.kept.any():
            raise self.table.error(
                f"no rows are left, after leaving out {self.dropped}. Check those columns."
            )

    def missing(self, rows: np.ndarray, column: str) -> None:
        if self.policy == "error" and rows.any():
            problem = "the value is missing. Fill it in, or set `missing` (--missing) to drop."
            raise self.table.error(problem, column, rows)
        self.drop(rows, f"no value for {column!r}")

    def sift(self, values: np.ndarray) -> np.ndarray:
        return values if self.kept.all() else values[self.kept]


def _wanted_rows(table: Table, spec: TableSpec, dropped: dict[str, int]) -> Table:
    if table.frame.empty:
        raise table.error("there are no rows below the header. Check the file.")
    sieve = _Sieve(table, spec.missing, dropped)
    sieve.drop(_blank_rows(table.frame), "blank")
    for column, selection in sorted(spec.keep.items()):
        sieve.drop(
            groups.select(table, column, selection).codes != 1, f"outside `keep` for {column!r}"
        )
    return table.take(sieve.kept)


def _decisions(
    table: Table, spec: TableSpec, coding: Coding | None, sieve: _Sieve
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    decisions, scores = {}, {}
    for name, model in spec.decisions.items():
        if model.score is not None:
            scores[name] = numbers(table, model.score)
            sieve.missing(np.isnan(scores[name]), model.score)
        if model.column is not None:
            option = "`positive` (--decision-positive)" if spec.label else "`positive` (--positive)"
            found = binary(table, model.column, model.positive, option, coding)
            decisions[name] = found.positive
            sieve.missing(found.missing, model.column)
        else:
            decisions[name] = scores[name] >= scores[name].dtype.type(model.threshold)
    return decisions, scores


def _weights(table: Table, column: str, sieve: _Sieve) -> np.ndarray:
    weight = numbers(table, column).astype(float)
    if (weight < 0).any():
        raise table.error("a weight cannot be negative. Mend it.", column, weight < 0)
    sieve.missing(np.isnan(weight), column)
    sieve.drop(weight == 0, "a weight of 0")
    return weight


def _clusters(table: Table, column: str, sieve: _Sieve) -> np.ndarray:
    if table.is_complete(column, "iu"):
        codes = table.column(column).to_numpy()
    else:  # ids may well differ in letter case alone
        found = categories(table, column, fold_case=False)
        groups.note_doubtful_names(table, column, found)
        codes = found.codes
        sieve.missing(codes < 0, column)
    return codes


def load(table: Table, spec: TableSpec) -> Dataset:
    sources = {name: groups.source_columns(table, spec, name) for name in spec.sensitive}
    for name in named_columns(spec)[len(set(spec.sensitive)) :]:
        table.find(name)  # a misspelt column comes before any complaint about values
    rows_read, dropped = len(table.frame), dict[str, int]()
    table = _wanted_rows(table, spec, dropped)
    sieve = _Sieve(table, spec.missing, dropped)

    label = None
    if spec.label is not None:
        label = binary(table, spec.label.column, spec.label.positive, "`positive` (--positive)")
        sieve.missing(label.missing, spec.label.column)
    decisions, scores = _decisions(table, spec, label.coding if label else None, sieve)
    divisions = {name: groups.divide_rows(table, spec, name) for name in spec.sensitive}
    for name, division in divisions.items():
        sieve.missing(division.codes < 0, name)
    weight = _weights(table, spec.weight, sieve) if spec.weight else None
    cluster = _clusters(table, spec.cluster, sieve) if spec.cluster else None

    dataset = Dataset(
        [
            groups.attribute(
                table, name, spec.sensitive[name], Categories(sieve.sift(each.codes), each.names)
            )
            for name, each in divisions.items()
        ],
        label=None if label is None else sieve.sift(label.positive),
        favorable=spec.is_favorable,
        weight=None if weight is None else sieve.sift(weight),
        cluster=None if cluster is None else pd.factorize(sieve.sift(cluster))[0],
        decisions={name: sieve.sift(each) for name, each in decisions.items()},
        scores={name: sieve.sift(each) for name, each in scores.items()},
        sources=sources,
        rows_read=rows_read,
        dropped=dropped,
        warnings=table.notes,
    )
    _warn_of_doubts(table, spec, dataset)
    return dataset if spec.decisions else _with_features(table.take(sieve.kept), spec, dataset)


def _worse_than_chance(label: np.ndarray, decision: np.ndarray) -> bool:
    """Whether the two are negatively correlated, by over three standard errors."""
    together = np.mean(label & decision) - label.mean() * decision.mean()
    return bool(together * len(label) ** 0.5 < -3 * label.std() * decision.std() - 1e-9)


def _warn_of_doubts(table: Table, spec: TableSpec, dataset: Dataset) -> None:
    for name, decision in dataset.decisions.items():
        if decision.all() or not decision.any():
            table.note(
                f"{name!r} gives every row the same decision, so its gaps say nothing. Check its"
                " coding or threshold."
            )
        if dataset.label is not None and _worse_than_chance(
            dataset.label[:SAMPLE], decision[:SAMPLE]
        ):
            table.note(
                f"{name!r} is clearly worse than chance. Check that it and the label mean the same"
                " by positive."
            )
    if (
        dataset.weight is not None
        and dataset.weight.max() > 1
        and not (dataset.weight[:SAMPLE] % 1).any()
    ):
        table.note(
            f"{spec.weight!r} is read as sampling weights, not as counts of people: "
            "if a row stands for several who were each observed, repeat it instead."
        )
    if dataset.cluster is not None and (count := dataset.cluster.max() + 1) < FEW_CLUSTERS:
        table.note(
            f"{spec.cluster!r} has only {count} cluster(s): too few for resampled variances to be"
            " trusted."
        )


def _with_features(table: Table, spec: TableSpec, dataset: Dataset) -> Dataset:
    assert spec.label is not None and dataset.label is not None
    if dataset.label.all() or not dataset.label.any():
        raise table.error(
            "every row has the same label, so there is nothing to learn. Check `positive` and"
            " `keep`.",
            spec.label.column,
        )
    features = read_features(
        table, spec, [each for columns in dataset.sources.values() for each in columns]
    )
    warn_of_misleading(table, features, dataset.label)
    return replace(dataset, features=features)
