"""Choose the feature columns, tell numbers from categories, and warn of those that mislead."""

import numpy as np
import pandas as pd

from fairboot.data.columns.categories import categories
from fairboot.data.columns.groups import parts_of
from fairboot.data.columns.numbers import as_written, has_codes, is_typed, looks_numeric, numbers
from fairboot.data.columns.value_labels import Label, values_in_use
from fairboot.data.table import Table
from fairboot.data.text_type import TEXT
from fairboot.spec.table import TableSpec

FEW_VALUES = 5
GIVEAWAY = 0.98  # balanced accuracy from one column alone


def is_numeric(table: Table, name: str) -> bool:
    column = table.column(name)
    if is_typed(column):
        return True
    if has_codes(column):  # a quantity has labels for only a few values, such as a scale's ends
        values = values_in_use(column)
        return sum(isinstance(value, Label) for value in values) <= len(values) / 2
    text = pd.Series(column.astype(TEXT).unique()).str.strip().str.lower().drop_duplicates()
    written = as_written(table, text)
    has_value = written.by_row(written.digits != "")
    has_value |= written.where(lambda form: not form.is_readable)
    numeric = looks_numeric(text, written)[has_value]
    # Many numbers beside a few words is a damaged numeric column, for `numbers` to refuse.
    return bool(numeric.all() or (numeric.sum() >= FEW_VALUES and numeric.mean() > 0.5))


def _labelled_groups(table: Table, spec: TableSpec) -> dict[str, bool]:
    """Whether each is numeric: a saved model must divide new rows as the study did."""
    return {
        column: bool(how.cuts or (how.protected and how.protected.values is None))
        for name in spec.sensitive
        for column, how in parts_of(table, spec, name)
        if has_codes(table.column(column))
    }


def feature_names(table: Table, spec: TableSpec) -> set[str]:
    assert spec.label is not None
    roles = {
        table.find(column)
        for column in (spec.label.column, spec.weight, spec.count, *spec.clusters)
        if column
    }
    wanted = {table.find(column) for column in spec.features or table.frame.columns}
    if spec.features and (label := table.find(spec.label.column)) in wanted:
        raise table.error("the label cannot be a feature. Remove it from `features`.", label)
    return wanted - {table.find(x) for x in spec.exclude} - (set() if spec.features else roles)


def read_features(table: Table, spec: TableSpec, sensitive: list[str]) -> pd.DataFrame:
    """The features and the sensitive columns, in the table's order."""
    wanted = feature_names(table, spec)
    stated = _labelled_groups(table, spec)
    stated |= {table.find(column): True for column in spec.numeric}
    stated |= {table.find(column): False for column in spec.categorical}
    columns: dict[str, object] = {}
    for name in (
        column for column in table.frame.columns if column in wanted or column in sensitive
    ):
        if stated[name] if name in stated else is_numeric(table, name):
            values = numbers(table, name).astype(float)
            empty = int(np.isnan(values).sum())
        else:
            found = categories(table, name)
            values = pd.Categorical.from_codes(found.codes, found.names)
            empty = int((found.codes < 0).sum())
        if empty == len(values):
            table.note(f"{name!r} is empty, and is not used as a feature.")
            continue
        if empty:
            table.note(
                f"Feature {name!r} lacks {empty:,} value(s), which each fit imputes unless"
                " its learner is `raw`."
            )
        columns[name] = values
    if set(columns) <= set(sensitive):
        raise table.error(
            "there is no feature but the sensitive columns. Add some, or name `decisions`."
        )
    return pd.DataFrame(columns)


def _is_id(column: pd.Series) -> bool:
    distinct, rows = column.nunique(), len(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return rows >= 20 and distinct > rows / 2
    return rows >= 20 and distinct == rows and bool((column % 1 == 0).all())


def _best_alone(column: pd.Series, label: np.ndarray) -> float:
    """The balanced accuracy of the best rule on one column: a threshold, or a choice of values."""
    codes, values = pd.factorize(column, sort=True, use_na_sentinel=False)
    lead = np.subtract(
        *(np.bincount(codes[side], minlength=len(values)) / side.sum() for side in (label, ~label))
    )
    few = len(values) <= len(column) / 10
    return 0.5 + float(lead.clip(0).sum() if few else np.abs(lead.cumsum()).max()) / 2


def warn_of_misleading(table: Table, features: pd.DataFrame, label: np.ndarray) -> None:
    for name, column in features.items():
        if _is_id(column):
            table.note(
                f"Feature {name!r} looks like an id: nearly every row has its own value. Consider"
                " `exclude`."
            )
        if _best_alone(column, label) >= GIVEAWAY:
            table.note(
                f"Feature {name!r} gives away the label almost alone. Put it in `exclude` if it is"
                " known only afterwards."
            )
