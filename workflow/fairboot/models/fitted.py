"""A study's model as it is saved: everything that it takes to decide on new, raw rows."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairboot.core.summary import UNKNOWN
from fairboot.data.columns.categories import categories
from fairboot.data.columns.groups import divide_rows
from fairboot.data.columns.numbers import numbers
from fairboot.data.table import Table, column_names
from fairboot.errors import InputError, suggest
from fairboot.models.learners import predict
from fairboot.models.task import Prediction, Predictor, Rows
from fairboot.pickles import load
from fairboot.spec.table import TableSpec


@dataclass(frozen=True)
class Stages:
    """One fit: its encoder, the learner if a post-processor follows it, and the predictor."""

    encode: Any
    base: Any
    predictor: Predictor

    def __call__(self, columns: pd.DataFrame, group: np.ndarray) -> Prediction:
        features = self.encode(columns)
        base = None if self.base is None else predict(self.base, features)
        return self.predictor(Rows(group, features, base))


def _read_like(table: Table, like: pd.DataFrame) -> pd.DataFrame:
    """The table's columns in the types of the study's. A new category follows the known ones."""
    columns: dict[str, Any] = {}
    for name, dtype in like.dtypes.items():
        if not isinstance(dtype, pd.CategoricalDtype):
            columns[name] = numbers(table, name).astype(float)
            continue
        found, known = categories(table, name), {x.casefold(): x for x in dtype.categories}
        spelt = [known.setdefault(word.casefold(), word) for word in found.names]
        values = pd.Categorical.from_codes(found.codes, spelt)
        columns[name] = values.set_categories(list(known.values()))
    return pd.DataFrame(columns)


@dataclass(frozen=True)
class FittedModel:
    """One model of a study, as it was fitted on the first split. `load_model` gives it.

    Attributes
    ----------
    names
        Its dataset, learner, inputs and mitigation.
    columns
        With no rows: the columns that it reads, and their types.
    fits
        By the attribute that they were mitigated for, the stages of each fold.
    examples
        By attribute, where it needs the group: the values that it knows, and the group of each.
    """

    names: dict[str, str]
    columns: pd.DataFrame = field(repr=False)
    spec: TableSpec = field(repr=False)
    fits: dict[str, list[Stages]] = field(repr=False)
    examples: dict[str, tuple[pd.DataFrame, np.ndarray]] = field(repr=False)
    coins: dict[str, Any] = field(repr=False)  # the seeds of the study's

    def _attribute(self, attribute: str | None) -> str:
        if attribute is None and (len(self.fits) == 1 or self.names["mitigation"] == "none"):
            return next(iter(self.fits))
        if attribute not in self.fits:
            raise InputError(
                "This model was mitigated for one attribute at a time. Name one as `attribute`."
                f" {suggest(attribute, self.fits)}"
            )
        return attribute

    def _groups(self, table: Table, attribute: str) -> np.ndarray:
        """New rows are divided together with the known examples, and take their groups."""
        if attribute not in self.examples:
            return np.full(len(table.frame), UNKNOWN)
        examples, known = self.examples[attribute]
        both = pd.concat([examples, _read_like(table, examples)], ignore_index=True)
        codes = divide_rows(replace(table, frame=both), self.spec, attribute).codes
        group = np.full(codes.max() + 2, UNKNOWN)
        group[codes[: len(known)]] = known
        return group[codes[len(known) :]]

    def predict_proba(
        self, rows: pd.DataFrame, *, attribute: str | None = None, fold: Any = None
    ) -> np.ndarray:
        """Each row's chances of a negative and a positive decision. See `predict`."""
        chance = self._predictions(rows, attribute, fold, "chance")
        return np.column_stack([1 - chance, chance])

    def scores(
        self, rows: pd.DataFrame, *, attribute: str | None = None, fold: Any = None
    ) -> np.ndarray:
        """The learner's score for each row; NaN for a model that has none. See `predict`."""
        return self._predictions(rows, attribute, fold, "score")

    def _predictions(self, rows: Any, attribute: str | None, fold: Any, part: str) -> np.ndarray:
        attribute, frame = self._attribute(attribute), pd.DataFrame(rows)
        header = column_names(frame.columns)
        frame = frame.set_axis(header, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
        table = Table(frame, "the DataFrame", self.spec.read, header)
        if frame.empty:
            raise table.error("there are no rows to decide on.")
        columns, group = _read_like(table, self.columns), self._groups(table, attribute)
        predictions = [getattr(fit(columns, group), part) for fit in self.fits[attribute]]
        by_fold = np.array([np.full(len(frame), np.nan) if x is None else x for x in predictions])
        if fold is None:
            return by_fold.mean(axis=0)
        if not np.isin(fold, range(len(by_fold))).all():
            raise InputError(f"`fold` should be from 0 to {len(by_fold) - 1}.")
        return by_fold[np.asarray(fold, int), np.arange(len(frame))]

    def predict(
        self,
        rows: pd.DataFrame,
        *,
        attribute: str | None = None,
        fold: Any = None,
        random_state: Any = None,
    ) -> np.ndarray:
        """Decide on new rows.

        Parameters
        ----------
        rows
            With the columns of the study's table, as they were in its file.
        attribute
            The one that it was mitigated for, if the study had several.
        fold
            With cross-fitting: the fold whose model decides, for all rows or for each. By default
            each row meets one at random, which is what the study's figures describe.
        random_state
            Seeds a randomised model's coins. "study" gives the coins that the study's held-out
            rows met, in their order.

        Returns
        -------
        numpy.ndarray
            1 for a positive decision, and 0 for a negative one.
        """
        chance = self._predictions(rows, attribute, fold, "chance")
        if isinstance(random_state, str) and random_state == "study":
            random_state = self.coins[self._attribute(attribute)]
        return (np.random.default_rng(random_state).random(len(chance)) < chance).astype(int)


def load_model(path: str | os.PathLike) -> FittedModel:
    """Load a model that a study saved. It is a pickle, so trust it as you would trust code.

    Parameters
    ----------
    path
        Its `model.pkl`. Any modules of your own that it uses must be importable.

    Returns
    -------
    FittedModel
    """
    if not Path(path).exists():
        raise InputError(
            f"Cannot open {path}: no such file. The study's target `models` saves them."
        )
    model = load(path)
    if not isinstance(model, FittedModel):
        raise InputError(f"{path} is not a model that fairboot saved. Name a model.pkl.")
    return model
