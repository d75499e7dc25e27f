"""From a table and its spec to a checked dataset, counting every row that is left out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fairboot.core.summary import Attribute
from fairboot.data.columns import groups
from fairboot.data.columns.binary import Coding, binary
from fairboot.data.columns.categories import Categories
from fairboot.data.columns.classes import classes
from fairboot.data.columns.clusters import cluster_codes, kinds_of_cluster
from fairboot.data.columns.conditions import conditions
from fairboot.data.columns.controls import strata
from fairboot.data.columns.cut_offs import Window, above_cut_off, window_of
from fairboot.data.columns.features import is_numeric
from fairboot.data.columns.known_groups import check_known_groups
from fairboot.data.columns.numbers import numbers
from fairboot.data.columns.periods import kept_periods, periods
from fairboot.data.columns.probabilities import Probabilities
from fairboot.data.columns.stages import funnel
from fairboot.data.dataset import Dataset
from fairboot.data.doubts import warn_of_doubts, warn_of_uneven_losses
from fairboot.data.sieve import Sieve
from fairboot.data.table import Request, Table, fold
from fairboot.data.text_type import TEXT
from fairboot.data.totals_check import check_totals
from fairboot.limits import MAX_PEOPLE, MAX_WEIGHT
from fairboot.spec.columns import MEDIAN, Label, Selection
from fairboot.spec.table import TableSpec

_FEW_SCORES = 100_000  # beyond which one more row changes nothing, and the search takes time


def named_columns(spec: TableSpec) -> list[str]:
    aliases = {fold(name): how.column for name, how in spec.sensitive.items() if how.column}
    names = [
        how.column or "+".join(aliases.get(fold(part), part) for part in name.split("+"))
        for name, how in spec.sensitive.items()
    ]
    roles = [spec.label and spec.label.column, spec.weight, spec.count, *spec.clusters, *spec.keep]
    for model in spec.decisions.values():
        roles += [model.column, model.score, model.value, model.selected, *(model.stage or ())]
    roles += [
        *spec.probability.values(),
        *spec.control,
        *(spec.scan.over if spec.scan else ()),
        spec.monitor.time if spec.monitor else None,
    ]
    return list(
        dict.fromkeys(
            names + [role for role in roles if isinstance(role, str)] + (spec.features or [])
        )
    )


def _blank_rows(frame: pd.DataFrame) -> np.ndarray:
    blank = np.ones(len(frame), bool)
    for _, column in sorted(frame.items(), key=lambda item: item[1].dtype.kind not in "biuf"):
        if not blank.any():
            break
        rest = column if blank.all() else column[blank]
        empty = rest.isna().to_numpy()
        if rest.dtype.kind not in "biuf":
            empty = empty | (rest.astype(TEXT).str.strip() == "").to_numpy(bool)
        blank = empty.copy() if rest is column else _narrow(blank, empty)
    return blank


def _narrow(marked: np.ndarray, still: np.ndarray) -> np.ndarray:
    marked[marked] = still
    return marked


def _counts(table: Table, column: str, sieve: Sieve) -> np.ndarray:
    count = numbers(table, column).astype(float)
    sieve.missing(np.isnan(count) & sieve.kept, column)
    count = np.nan_to_num(count)
    if (wrong := (count < 0) | (count % 1 != 0)).any():
        problem = "a count should be a whole number, 0 or more. For sampling weights, use `weight`."
        raise table.error(problem, column, wrong)
    if table.repeats is not None:
        summed = np.where(count > 0, table.summed("count"), 0)
        count = np.where(summed > 0, summed, count * table.repeats)
    if not 0 < count.sum() <= MAX_PEOPLE:
        problem = f"the counts add up to {count.sum():,.0f}, but should to 1 to {MAX_PEOPLE:,}."
        raise table.error(f"{problem} Check the column.", column)
    return count.astype(np.int64)


def _check_selected(table: Table, column: str, count: str) -> None:
    selected = numbers(table, column)
    if (wrong := (selected < 0) | (selected > numbers(table, count)) | (selected % 1 > 0)).any():
        problem = f"it should be a whole number from 0 to {table.find(count)!r}. Mend it."
        raise table.error(problem, column, wrong)


def _wanted_rows(table: Table, spec: TableSpec) -> Sieve:
    """A sieve over the rows that `keep` asks for, which has counted the others."""
    if table.frame.empty:
        raise table.error("there are no rows below the header. Check the file.")
    sieve = Sieve(table, spec.missing, {}, table.repeats)
    sieve.drop(_blank_rows(table.frame), "blank")
    if spec.count:
        sieve.count = _counts(table, spec.count, sieve)
        for column in filter(None, (model.selected for model in spec.decisions.values())):
            _check_selected(table, column, spec.count)
        sieve.kept &= sieve.count > 0  # such a row stands for nobody
    for column, selection in sorted(spec.keep.items()):
        sieve.drop(
            groups.select(table, column, selection).codes != 1, f"outside `keep` for {column!r}"
        )
    count = None if sieve.count is None else sieve.sift(sieve.count)
    kept = replace(table.take(sieve.kept), repeats=count)
    return Sieve(kept, spec.missing, sieve.dropped, count)


def _unknown_groups(divisions: dict[str, Categories], sieve: Sieve) -> dict[str, int]:
    """Count each attribute's unknowns. A row is dropped only if no attribute can use it."""
    lacking = {name: division.codes < 0 for name, division in divisions.items()}
    for name, rows in lacking.items():
        sieve.refuse_missing(rows, name)
    unknown = {name: sieve.people(rows) for name, rows in lacking.items()}
    if unknown and all(unknown.values()):
        names = " or ".join(map(repr, lacking))
        sieve.drop(np.all(list(lacking.values()), axis=0), f"no value for {names}")
    for name, rows in lacking.items():
        if people := sieve.people(rows):
            sieve.table.note(
                f"{people:,} row(s) have no value for {name!r}, and count for the other attributes"
                " only."
            )
    return unknown


def _decisions(
    table: Table, spec: TableSpec, coding: Coding | None, sieve: Sieve
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    decisions, scores = {}, {}
    for name, model in spec.decisions.items():
        if model.score is not None:
            scores[name] = _complete_numbers(table, model.score, sieve)
        if model.column is not None and not spec.multiclass:
            option = "`positive` (--decision-positive)" if spec.label else "`positive` (--positive)"
            found = binary(table, model.column, model.positive, option, spec.rest_negative, coding)
            decisions[name] = found.positive
            sieve.missing(found.missing, model.column)
        elif model.selected:  # whose rows are divided at last
            decisions[name] = np.ones(len(sieve.kept), bool)
        elif model.threshold not in (None, MEDIAN):
            decisions[name] = scores[name] >= scores[name].dtype.type(model.threshold)
    return decisions, scores


def _selected(table: Table, spec: TableSpec, column: str, sieve: Sieve) -> np.ndarray:
    """How many of each row's people were. An engine may have joined rows that are the same."""
    assert spec.count is not None and sieve.count is not None
    selected = np.nan_to_num(_complete_numbers(table, column, sieve).astype(float))
    return np.rint(selected * (sieve.count / numbers(table, spec.count))).astype(np.int64)


def _complete_numbers(table: Table, column: str, sieve: Sieve) -> np.ndarray:
    found = numbers(table, column)
    sieve.missing(np.isnan(found), column)
    return found


def _values(table: Table, column: str, sieve: Sieve) -> np.ndarray:
    found = _complete_numbers(table, column, sieve).astype(float)
    if (huge := np.abs(found) > MAX_WEIGHT).any():
        raise table.error(f"the value is beyond {MAX_WEIGHT:g}. Mend or rescale it.", column, huge)
    return found


def _logarithms(table: Table, column: str, sieve: Sieve) -> np.ndarray:
    values = _values(table, column, sieve)
    if (wrong := (values <= 0) & sieve.kept).any():
        problem = "`log` needs values above 0. Mend it, name it in `missing_values`"
        raise table.error(f"{problem} (--missing-value), or leave out `log`.", column, wrong)
    return np.log(values, out=np.zeros(len(values)), where=sieve.kept)


def _is_amount_of_need(table: Table, spec: TableSpec, label: Label) -> bool:
    if not spec.may_weigh_need or label.positive or not is_numeric(table, label.column):
        return False
    if (different := pd.Series(numbers(table, label.column)).nunique()) > 2:
        table.note(
            f"{label.column!r} holds {different:,} different numbers, so it is read as an amount of"
            " need, and the scores are judged on the need at equal score alone."
        )
    return different > 2


def _weights(table: Table, column: str, sieve: Sieve) -> tuple[np.ndarray, np.ndarray | None]:
    """Each row's weight; for one that stands for several, their mean, and their mean square."""
    weight = numbers(table, column).astype(float)
    if (weight < 0).any():
        raise table.error("a weight cannot be negative. Mend it.", column, weight < 0)
    if (extreme := (weight > MAX_WEIGHT) | ((weight > 0) & (weight < 1 / MAX_WEIGHT))).any():
        problem = f"weights should lie from {1 / MAX_WEIGHT:g} to {MAX_WEIGHT:g}. Rescale them."
        raise table.error(problem, column, extreme)
    sieve.missing(np.isnan(weight), column)
    sieve.drop(weight == 0, "a weight of 0")
    if table.sums is None:
        return weight, None
    people = np.where(table.summed("people") > 0, table.summed("people"), np.nan)
    mean, square = (table.summed(name) / people for name in ("weight", "square"))
    return np.where(mean > 0, mean, weight), np.where(mean > 0, square, weight**2)


def _weighted(sieve: Sieve, weight: np.ndarray | None) -> np.ndarray:
    people = np.ones(len(sieve.kept)) if sieve.count is None else sieve.count
    return people if weight is None else people * np.nan_to_num(weight)


def window_of_cut_off(table: Table, spec: TableSpec) -> Window | None:
    """Where an engine must keep each score apart, for a median or a top share to be exact."""
    model = next(iter(spec.decisions.values()))
    if not model.has_relative_cut or table.sums is None or "lowest" not in table.sums:
        return None
    sieve = _wanted_rows(replace(table, notes=[]).without_copies(), spec)
    weight = _weights(sieve.table, spec.weight, sieve)[0] if spec.weight else None
    score = numbers(sieve.table, str(model.score))
    return window_of(sieve.table, model, score, _weighted(sieve, weight))


def _of_bands(table: Table, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where an engine's row stands for a band of values: their mean and standard deviation."""
    lowest, highest = table.summed("lowest"), table.summed("highest")
    is_band = (lowest < highest) & (table.summed("mass") > 0) & ~np.isnan(values)
    mass = np.where(is_band, table.summed("mass"), np.nan)
    first, second = table.summed("first") / mass, table.summed("second") / mass
    deviation = np.sqrt((second - first**2).clip(0)).clip(max=(highest - lowest) / 2)
    return np.where(is_band, table.summed("centre") + first, values), np.nan_to_num(deviation)


def _judged_by(spec: TableSpec) -> list[str]:
    columns = [
        name for own in spec.decisions.values() for name in (own.column, own.score, own.value)
    ]
    return list(filter(None, [*columns, spec.label.column if spec.label else None]))


def _named_only(table: Table, spec: TableSpec, test: list[str]) -> Table:
    """So that a frame is read as a file is. A study's other columns are its features."""
    if not spec.decisions:
        return table
    request = Request(table.source, [*named_columns(spec), *test], spec.read)
    return replace(table, frame=table.frame.iloc[:, request.picked(list(table.frame))])


def load(table: Table, spec: TableSpec) -> Dataset:
    """The dataset, without features."""
    return sifted(table, spec)[0]


def sifted(
    table: Table, spec: TableSpec, test: dict[str, Selection] | None = None
) -> tuple[Dataset, Callable[[], Table]]:
    """The dataset, and a way to get the rows that it kept. `test` selects a fixed test set."""
    whole = table.without_copies()
    table = _named_only(whole, spec, list(test or {}))
    sources = {name: groups.source_columns(table, spec, name) for name in spec.sensitive}
    for name in named_columns(spec)[len(set(spec.sensitive)) :]:
        table.find(name)  # a misspelt column comes before any complaint about values
    sieve = _wanted_rows(table, spec)
    table, dropped = sieve.table, sieve.dropped
    rows_read = sieve.people(sieve.kept) + sum(dropped.values())
    is_wanted = sieve.kept.copy()

    label = target = None
    sides_of_classes = classes(table, spec, sieve) if spec.multiclass else []
    if spec.label is not None and (spec.has_values or _is_amount_of_need(table, spec, spec.label)):
        target = _values(table, spec.label.column, sieve)
    elif spec.label is not None and not spec.multiclass:
        label = binary(
            table,
            spec.label.column,
            spec.label.positive,
            "`positive` (--positive)",
            spec.rest_negative,
        )
        sieve.missing(label.missing, spec.label.column)
    decisions, scores = _decisions(table, spec, label.coding if label else None, sieve)
    models = spec.decisions.items()
    stages = [x for _, model in models for x in funnel(table, model, spec.rest_negative, sieve)]
    decisions |= {name: stages[-1].codes == 1 for name, model in models if model.stage}
    selected = [_selected(table, spec, x.selected, sieve) for _, x in models if x.selected]
    values = {name: _values(table, model.value, sieve) for name, model in models if model.value}
    likely = Probabilities(table, spec, sieve) if spec.probability else None
    divisions = {x: groups.divide_rows(table, spec, x) for x in spec.sensitive if not likely}
    warn_of_uneven_losses(divisions, sieve, is_wanted)
    unknown = _unknown_groups(divisions, sieve)
    weight, square = _weights(table, spec.weight, sieve) if spec.weight else (None, None)
    for name, model in models:
        if model.has_relative_cut:  # among all who were scored, whatever else they lack
            decisions[name] = above_cut_off(table, model, scores[name], _weighted(sieve, weight))
    clusters = {column: cluster_codes(table, column, sieve) for column in spec.clusters}
    period = periods(table, spec.monitor) if spec.monitor else None
    is_banded = table.sums is not None and "mass" in table.sums
    if not spec.read.no_totals:
        summable = {model.value: values[name] for name, model in models if model.value}
        if is_banded and not spec.log:
            summable = {column: _of_bands(table, own)[0] for column, own in summable.items()}
        if spec.weight and weight is not None:
            summable[spec.weight] = weight
        if table.repeats is None and len(table.frame) <= _FEW_SCORES:
            summable |= {model.score: scores[name] for name, model in models if model.score}
        check_totals(whole, table, spec, decisions, summable, period)
    if spec.log:
        values = {name: _logarithms(table, str(model.value), sieve) for name, model in models}
    if period:
        sieve.missing(period.codes < 0, period.name)
    sides = {
        column: groups.select(table, column, how).codes for column, how in (test or {}).items()
    }
    for column, side in sides.items():
        sieve.missing(side < 0, column)
    count = None if sieve.count is None else sieve.sift(sieve.count)

    attributes = [
        groups.attribute(
            table,
            name,
            spec.sensitive[name],
            Categories(sieve.sift(division.codes), division.names),
            count,
        )
        for name, division in divisions.items()
    ]
    if likely:
        attributes = [likely.attribute(sieve.kept, count)]
        unknown = {likely.name: 0}
    # An engine returns its rows in any order, and the order of clusters decides the resamples.
    for column, codes in clusters.items():
        clusters[column] = pd.factorize(sieve.sift(codes), bool(spec.decisions))[0]
    clusters = kinds_of_cluster(table, clusters, attributes)
    cluster, crossed, *_ = *clusters.values(), None, None
    stratum = strata(table, spec, sieve.kept, sources, attributes, count) if spec.control else None
    dataset = Dataset(
        attributes or [Attribute.of_everyone(sieve.kept.sum())],  # a scan needs no groups
        label=None if label is None else sieve.sift(label.positive),
        favorable=spec.is_favorable,
        weight=None if weight is None else sieve.sift(weight),
        weight_square=None if square is None else sieve.sift(square),
        cluster=cluster,
        crossed=crossed,
        count=count,
        decisions={name: sieve.sift(own) for name, own in decisions.items()},
        scores={name: sieve.sift(own) for name, own in scores.items()},
        values={name: sieve.sift(own) for name, own in values.items()},
        target=None if target is None else sieve.sift(target),
        thresholds={name: x.threshold for name, x in models if x.threshold not in (None, MEDIAN)},
        stages=tuple(stage.take(sieve.kept) for stage in stages),
        classes=tuple(side.take(sieve.kept) for side in sides_of_classes),
        stratum=stratum,
        conditions=conditions(table, spec.scan, sieve.kept, _judged_by(spec)) if spec.scan else [],
        period=period and kept_periods(table, period, sieve.kept),
        sources=sources,
        test=sieve.sift(np.all(list(sides.values()), axis=0)) if sides else None,
        rows_read=rows_read,
        dropped=dropped,
        unknown=unknown,
        warnings=table.notes,
    )
    if is_banded:
        dataset = dataset.spread(*map(sieve.sift, _of_bands(table, *values.values())))
    if selected:
        dataset = dataset.divided(sieve.sift(selected[0]))
    check_known_groups(table, dataset)
    warn_of_doubts(table, spec, dataset)
    return dataset, partial(table.take, sieve.kept)
