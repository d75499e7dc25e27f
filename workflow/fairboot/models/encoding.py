"""Turn feature columns into a matrix, learning everything from the training rows alone."""

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairboot.core.summary import Attribute
from fairboot.data.dataset import Dataset
from fairboot.data.table import fold
from fairboot.errors import InputError
from fairboot.models.task import swapped_groups

MOST_CATEGORIES = 100


class Encoder:
    """Numbers get the median where missing, and are standardised. Categories are one-hot, with
    "missing" as one of them; an unseen one, or one beyond the commonest hundred, is all zeros."""

    def __init__(self, training: pd.DataFrame) -> None:
        kinds = {
            name: isinstance(kind, pd.CategoricalDtype) for name, kind in training.dtypes.items()
        }
        self._numeric = [name for name in kinds if not kinds[name] and training[name].notna().any()]
        self._categorical = [name for name in kinds if kinds[name]]
        self._blocks = []
        if self._numeric:
            scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
            self._blocks.append((self._numbers, scaler.fit(self._numbers(training))))
        if self._categorical:
            codes = self._codes(training)
            one_hot = OneHotEncoder(
                categories=[_commonest(column) for column in codes.T],
                handle_unknown="ignore",
                sparse_output=False,
            )
            self._blocks.append((self._codes, one_hot.fit(codes)))

    # Arrays, because scikit-learn takes longer to check a DataFrame than to fit a small model.
    def _numbers(self, rows: pd.DataFrame) -> np.ndarray:
        return np.column_stack([rows[name].to_numpy() for name in self._numeric])

    def _codes(self, rows: pd.DataFrame) -> np.ndarray:
        return np.column_stack([rows[name].array.codes for name in self._categorical])

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        return np.hstack([fitted.transform(columns(rows)) for columns, fitted in self._blocks])


class RawColumns:
    """Leaves the columns as they are, but that a category is known only once a row has it."""

    def __init__(self, training: pd.DataFrame) -> None:
        self._seen = {
            name: column.cat.remove_unused_categories().cat.categories
            for name, column in training.items()
            if isinstance(column.dtype, pd.CategoricalDtype)
        }

    def __call__(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.reset_index(drop=True)
        for name, seen in self._seen.items():
            present = rows[name].cat.remove_unused_categories().cat.categories
            rows[name] = rows[name].cat.set_categories(seen.union(present, sort=False))
        return rows


def _commonest(codes: np.ndarray) -> np.ndarray:
    seen, rows = np.unique(codes, return_counts=True)
    return np.sort(seen[np.argsort(-rows, kind="stable")[:MOST_CATEGORIES]])


def inputs_of(dataset: Dataset, inputs: str) -> pd.DataFrame:
    """The columns that a model sees: `unaware` lacks those of every sensitive attribute."""
    assert dataset.features is not None
    sensitive = {column for columns in dataset.sources.values() for column in columns}
    return dataset.features[
        [c for c in dataset.features if inputs == "aware" or c not in sensitive]
    ]


def without(columns: pd.DataFrame, feature: str) -> pd.DataFrame:
    kept = [name for name in columns if fold(name) != fold(feature)]
    if not kept:
        raise InputError(f"{feature!r} is the only feature, so it cannot be left out. Add others.")
    return columns[kept]


def swapped_rows(
    features: pd.DataFrame, columns: list[str], attribute: Attribute, held: np.ndarray
) -> pd.DataFrame:
    """The held-out rows, each with the other group's typical training value in `columns`."""
    rows, target = features[held].copy(), swapped_groups(attribute, held)
    for name in (column for column in columns if column in features):
        for group in np.unique(target):
            values = features[name][~held & (attribute.codes == group)].dropna()
            if len(values):
                is_category = isinstance(values.dtype, pd.CategoricalDtype)
                typical = (
                    values.mode().iloc[0] if is_category else values.quantile(interpolation="lower")
                )
                rows[name] = rows[name].mask(target == group, typical)
    return rows
