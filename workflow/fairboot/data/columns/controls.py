"""Read the controls, divide the rows into strata, and choose how people are to be compared."""

import re

import numpy as np
import pandas as pd

from fairboot.core.controls import Control, Strata
from fairboot.core.summary import Attribute, is_balanced
from fairboot.data.columns.categories import Categories, categories
from fairboot.data.columns.conditions import FEW_NUMBERS
from fairboot.data.columns.features import is_numeric
from fairboot.data.columns.groups import NO_GROUP, cut, note_doubtful_names
from fairboot.data.columns.numbers import is_typed, numbers
from fairboot.data.columns.twins import note_twins
from fairboot.data.sieve import MISSING_REFUSED
from fairboot.data.table import Table
from fairboot.data.text_type import TEXT
from fairboot.limits import MAX_MODELLED_LEVELS, MAX_STRATA
from fairboot.spec.table import TableSpec

CONTROL_MAY_BE_BIASED = (
    "A control can itself carry the bias. If the groups were steered into different values of {},"
    " or rated unfairly in it, the adjusted gap hides that."
)
AS_IN_A_MATCHED_TEST = (
    "Each {} holds the groups in equal numbers, as in a matched test. As a control, it gives an"
    " answer about these very cases. For one about cases like them, give it as `cluster`"
    " (--cluster)."
)
FEWEST_TRIED = 10  # strata, which are not all balanced by chance
NO_STRATUM = (
    "Rows with no value for {} count in the raw gaps, and are compared with no one in the adjusted"
    " ones."
)
AS_NUMBERS = (
    "The controls {} are adjusted for as quantities. If one holds codes, such as a branch's number,"
    " name it as `categorical` (--categorical)."
)
AMONG_THEMSELVES = (
    "Those with no value for {} are compared with each other. If the decision drew on a value that"
    " the table lacks, they are not alike, and the adjusted gap keeps a part of the raw one."
)
_CODE_FOR_MISSING = re.compile(r"-?9+[789](\.9+)?|-?(777+|888+|1111+)")
LEAST_CODED = 0.01  # of the people; fewer can leave no gap that matters
EVERYONE = "everyone"
FEW_CONTROLS = 3  # of categories, which are always matched exactly and shown
# Exact matching needs no model, and is used if it keeps this share of the information.
KEPT = 0.8
KEPT_OF_CODES = 0.25  # whole numbers may be codes, for which a curve would be wrong
LARGE_STRATA = 10  # people on average, so that it is not their size that loses information


def _refuse_many(table: Table, name: str, count: int) -> None:
    if count > MAX_STRATA:
        raise table.error(
            f"{name!r} makes {count:,} strata, and the limit is {MAX_STRATA:,}. Use coarser or"
            " fewer controls."
        )


def _is_number(table: Table, spec: TableSpec, column: str) -> bool:
    if spec.control[column].cuts:
        return True
    if table.find(column) in map(table.find, spec.categorical):
        return False
    values = table.column(column)
    if values.head(1000).nunique() <= FEW_NUMBERS and values.nunique() <= FEW_NUMBERS:
        return False
    return _is_dated(values) or is_numeric(table, column)


def _is_dated(column: pd.Series) -> bool:
    """Typed dates are written in this way too."""
    if is_typed(column):
        return False
    written = column.dropna().head(1000).astype(TEXT).str.strip()
    return bool(written[written != ""].str.match(r"\d{4}-\d\d-\d\d([ T]|$)").mean() > 0.5)


def _days(table: Table, column: str) -> np.ndarray:
    """The time of day is ignored."""
    written = categories(table, column)
    dates = pd.to_datetime(
        [name[:10] for name in written.names], format="%Y-%m-%d", errors="coerce"
    )
    if (wrong := np.isin(written.codes, np.flatnonzero(dates.isna()))).any():
        problem = "among dates, it should be one such as 2024-01-31. Mend it, or name it in"
        raise table.error(f"{problem} `missing_values` (--missing-value).", column, wrong)
    return np.r_[dates.to_numpy("datetime64[D]").astype(float), np.nan][written.codes]


def _by_value(
    table: Table, column: str, control: Control, kept: np.ndarray, people: np.ndarray
) -> Categories:
    """A quantity's own values. Names are handed on, so those of few people are not told."""
    written = categories(table, column)
    codes, values = pd.factorize(control.values, sort=True)
    is_known = codes >= 0
    spelling = np.zeros(len(values), int)
    spelling[codes[is_known]] = written.codes[kept][is_known]
    is_rare = np.bincount(codes[is_known], people[is_known]) < LARGE_STRATA
    places = is_rare.cumsum()
    names = [
        f"rare value {places[at]} of {control.name}" if is_rare[at] else written.names[code]
        for at, code in enumerate(spelling.tolist())
    ]
    return Categories(codes, names)


def _with_missing(part: Categories, spec: TableSpec) -> Categories:
    return part.with_missing_as(NO_GROUP) if spec.missing == "group" else part


def _refuse_code(table: Table, control: Control, kept: np.ndarray, people: np.ndarray) -> None:
    """People who have one in place of a number would be taken for alike, and leave a false gap."""
    known = control.values[~np.isnan(control.values)]
    for end in (known.min(), known.max()) if len(known) else ():
        if not _CODE_FOR_MISSING.fullmatch(code := f"{end:.12g}"):
            continue
        others = known[known != end]
        is_far = len(others) > 0 and np.abs(others - end).min() > np.ptp(others)
        if is_far and people[control.values == end].sum() >= max(LEAST_CODED * people.sum(), 2):
            rows = kept.copy()
            rows[kept] = control.values == end
            raise table.error(
                f"{code} lies far from this control's other values, and may be a code for missing."
                f" If so, name it in `missing_values` (--missing-value={code}). To compare its rows"
                " with each other, set `missing` to group as well (--missing group).",
                control.name,
                rows,
            )


def _control(table: Table, spec: TableSpec, column: str, kept: np.ndarray) -> Control:
    if _is_number(table, spec, column):
        is_dated = not spec.control[column].cuts and _is_dated(table.column(column))
        values = _days(table, column) if is_dated else numbers(table, column).astype(float)
        is_lacking = np.isnan(values)
        if spec.missing == "group" and (kept & is_lacking).any():
            table.note(AMONG_THEMSELVES.format(repr(column)))
        levels = None
    else:
        if len(table.frame) > MAX_STRATA:  # before each value is looked at
            _refuse_many(table, column, table.column(column).head(2 * MAX_STRATA).nunique())
        found = categories(table, column)
        note_doubtful_names(table, column, found)
        note_twins(table, column, found.names)
        found = _with_missing(found, spec)
        values = found.codes
        is_lacking = values < 0
        levels = tuple(found.names)
    if spec.missing == "error" and (kept & is_lacking).any():
        raise table.error(MISSING_REFUSED, column, kept & is_lacking)
    return Control(table.find(column), values[kept], levels)


def _crossed(table: Table, name: str, parts: list[Categories], is_known: np.ndarray) -> Categories:
    """The combinations that occur."""
    codes = np.where(is_known, 0, -1)
    names = [""]
    for at, part in enumerate(parts):
        size = len(part.names)
        found, joined = pd.factorize(codes[is_known] * size + part.codes[is_known], sort=True)
        _refuse_many(table, name, len(joined))
        codes[is_known] = found
        link = " & " if at else ""
        names = [names[code // size] + link + part.names[code % size] for code in joined.tolist()]
    return Categories(codes, names if parts else [EVERYONE])


def _alike(controls: list[Control], is_known: np.ndarray) -> np.ndarray:
    """Codes that are equal for the rows that are equal in every control."""
    found = np.zeros(is_known.sum(), np.int64)
    for control in controls:
        part, values = pd.factorize(control.values[is_known], use_na_sentinel=False)
        found, joined = pd.factorize(found * len(values) + part)
        if len(joined) == len(found):
            break
    codes = np.full(len(is_known), -1)
    codes[is_known] = found
    return codes


def _information_kept(alike: np.ndarray, attribute: Attribute, people: np.ndarray) -> float:
    """How mixed the groups are within the strata, as a share of how mixed they are in all."""
    is_known = (alike >= 0) & (attribute.codes >= 0)
    stratum = alike[is_known]
    group = attribute.codes[is_known]
    people = people[is_known]
    cell, cells = pd.factorize(stratum * len(attribute.groups) + group)
    of_stratum = np.bincount(stratum, people)[cells // len(attribute.groups)]
    of_cell = np.bincount(cell, people)
    of_group = np.bincount(group, people)
    within = of_cell @ (1 - of_cell / of_stratum)
    in_all = of_group @ (1 - of_group / (people.sum() or 1))
    return float(within / in_all) if in_all else 1.0


def _are_whole(values: np.ndarray) -> bool:
    return not (np.floor(values) < values).any()


def _needs_model(
    controls: list[Control],
    may_be_codes: bool,
    alike: np.ndarray,
    attributes: list[Attribute],
    people: np.ndarray,
) -> bool:
    """The outcomes have no say in this."""
    quantities = [control.values for control in controls if control.levels is None]
    is_few = len(controls) <= FEW_CONTROLS
    if is_few and not quantities:
        return False
    if sum(len(control.levels or ()) for control in controls) > MAX_MODELLED_LEVELS:
        return False
    is_whole = is_few and len(quantities) == 1 and _are_whole(quantities[0])
    are_large = people[alike >= 0].sum() >= LARGE_STRATA * (alike.max() + 1)
    enough = KEPT_OF_CODES if is_whole and may_be_codes else KEPT / 2 if are_large else KEPT
    return any(_information_kept(alike, attribute, people) < enough for attribute in attributes)


def strata(
    table: Table,
    spec: TableSpec,
    kept: np.ndarray,
    sources: dict[str, list[str]],
    attributes: list[Attribute],
    count: np.ndarray | None,
) -> Strata:
    """On the rows that are kept, which are those of `attributes` and `count`."""
    columns = sorted(spec.control)
    name = "+".join(map(table.find, columns))
    for attribute, own in sources.items():
        if all(column in map(table.find, columns) for column in own):
            raise table.error(
                f"{attribute!r} is both a group and a control, which leaves no one to compare with."
                " Remove one."
            )
    controls = [_control(table, spec, column, kept) for column in columns]
    people = np.ones(kept.sum()) if count is None else count * 1.0
    quantities = [control for control in controls if control.levels is None]
    for control in quantities:
        _refuse_code(table, control, kept, people)
    is_known = np.ones(kept.sum(), bool)
    for control in controls if spec.missing != "group" else ():
        is_known &= ~np.isnan(control.values) if control.levels is None else control.values >= 0
    if not is_known.any():
        raise table.error(f"no row has a value for {name!r}. Check the column and `keep`.")
    if not is_known.all():
        table.note(NO_STRATUM.format(repr(name)))
    alike = _alike(controls, is_known)
    is_tried = alike.max() >= FEWEST_TRIED and bool(attributes)
    is_experiment = is_tried and is_balanced(alike, attributes[0], count)
    if is_experiment and not spec.cluster:
        table.note(AS_IN_A_MATCHED_TEST.format(repr(name)))
    elif not is_experiment:
        table.note(CONTROL_MAY_BE_BIASED.format(repr(name)))
    may_be_codes = not any(spec.control[x].cuts or _is_dated(table.column(x)) for x in columns)
    is_modelled = _needs_model(controls, may_be_codes, alike, attributes, people)
    whole = [repr(x.name) for x in quantities if _are_whole(x.values)]
    if is_modelled and whole and may_be_codes:
        table.note(AS_NUMBERS.format(", ".join(whole)))

    parts = []
    for column, control in zip(columns, controls, strict=True):
        if cuts := spec.control[column].cuts:
            part = _with_missing(cut(table, column, cuts), spec)
            parts.append(Categories(part.codes[kept], part.names))
        elif control.levels is not None:
            if not is_modelled or len(controls) - len(quantities) <= FEW_CONTROLS:
                parts.append(Categories(control.values, list(control.levels)))
        elif not is_modelled and alike.max() < MAX_STRATA:
            parts.append(_with_missing(_by_value(table, column, control, kept, people), spec))
    shown = _crossed(table, name, parts, is_known)
    is_finer = not is_modelled and alike.max() + 1 > len(shown.names)
    return Strata(
        name,
        tuple(shown.names),
        shown.codes,
        controls=tuple(controls),
        finer=alike if is_finer else None,
        is_modelled=is_modelled,
    )
