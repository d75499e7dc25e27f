"""The value labels of Stata and SPSS, which let one column serve as names and as numbers.

Such a column is categorical. A category is a `Label`, or a code that has none.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairboot.data.table import Table, fold

_SHOWN = 12  # labels in a note
_NO_ANSWER = re.compile(
    r"missing|refus|declin.* to |unknown|undisclosed|unsure|undecided|\bskip|inapplicable"
    r"|invalid|prefer not|^(?:n\.?/?a|d\.?/?k|iap|nap|niu)\b|(?:don.?t|do not) know"
    r"|can.?(?:no)?t (?:say|choose)"
    r"|\bno (?:answer|response|opinion|data|reply)|non.?response|\bnot (?:applicable|answered"
    r"|asked|ascertained|available|given|in universe|known|rated|reported|specified|stated|sure)"
    r"|keine angabe|weiss nicht|verweiger|ne sait pas|sans réponse|no sabe|no contesta"
)
_UNDECIDED = re.compile("undecided|unsure|not sure")  # which may be the middle of a scale
_STOCK_CODE = re.compile(r"-[1-9]|-?9+[6-9]|[789]|-?77+|-?88+|-?66+")  # surveys' for no answer


@dataclass(frozen=True)
class Label:
    code: float
    name: str

    @property
    def digits(self) -> str:
        return f"{self.code:.12g}"

    def __str__(self) -> str:
        return self.name

    def __float__(self) -> float:
        return self.code


def _categorical(codes: np.ndarray, values: list, unused: list[Label]) -> pd.Categorical:
    """`codes` index `values`, which may repeat."""
    places, distinct = pd.factorize(pd.Index([*values, *unused], dtype=object))
    return pd.Categorical.from_codes(np.r_[places, -1][codes], distinct)


def labelled(column: pd.Series, names: dict[float, str]) -> pd.Series:
    """A column of codes, with the labels that its file gives them."""
    labels = {code: Label(float(code), name) for code, name in names.items()}
    codes, values = pd.factorize(column, sort=True)
    in_use = [labels.get(value, value) for value in values.tolist()]
    return pd.Series(_categorical(codes, in_use, list(labels.values())), column.index)


def labels_of(column: pd.Series) -> list[Label]:
    """Whether or not any row has them."""
    if not isinstance(column.dtype, pd.CategoricalDtype) or column.cat.categories.dtype != object:
        return []
    labels = [value for value in column.cat.categories if isinstance(value, Label)]
    return sorted(labels, key=float)


def values_in_use(column: pd.Series) -> list:
    return column.cat.remove_unused_categories().cat.categories.tolist()


def _labels_by_code(labels: list[Label]) -> dict[float, list[Label]]:
    """A code has several only if files disagree."""
    by_code = defaultdict[float, dict[str, Label]](dict)
    for label in labels:
        by_code[label.code].setdefault(fold(label), label)
    return {code: list(names.values()) for code, names in by_code.items()}


def _as_code(value: object) -> Any:
    """A text file holds its codes as text."""
    is_code = isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]+(\.0)?\s*", value)
    return float(str(value)) if is_code else value


def stacked_labels(columns: list[pd.Series]) -> pd.Categorical:
    """Of several files. A code that lacks a label takes the one that the other files agree on."""
    labels = list(dict.fromkeys(label for column in columns for label in labels_of(column)))
    agreed = {code: same[0] for code, same in _labels_by_code(labels).items() if len(same) == 1}
    codes, values = pd.factorize(pd.concat([column.astype(object) for column in columns]))
    return _categorical(codes, [agreed.get(_as_code(value), value) for value in values], labels)


def _rows_with(column: pd.Series, value: object) -> np.ndarray:
    return (column.cat.codes == column.cat.categories.tolist().index(value)).to_numpy()


def check_names(table: Table, name: str) -> None:
    """For a column that is read as its labels, which several files may give differently."""
    column = table.column(name)
    by_code = _labels_by_code(labels_of(column))
    disputed = {code: labels for code, labels in by_code.items() if len(labels) > 1}
    for code, labels in disputed.items():
        names = [label.name for label in labels]
        for value in values_in_use(column):
            if _as_code(value) == code:
                raise table.error(
                    f"the code {labels[0].digits} has no label here, and the other files call it"
                    f" {names}. Label it in this file.",
                    name,
                    _rows_with(column, value),
                )
        # Labels that only swap their codes still name the same groups.
        if any(len(_codes_named(by_code, label)) == 1 for label in labels):
            table.note(
                f"In {name!r}, the files label the code {labels[0].digits} as {names}, which count"
                " apart. If they mean the same, label them alike."
            )


def _codes_named(by_code: dict[float, list[Label]], label: Label) -> list[float]:
    return [code for code, labels in by_code.items() if fold(label) in map(fold, labels)]


def _may_mean_missing(label: Label, labels: list[Label], scale: set[float]) -> bool:
    """By its words, or as a code such as 99 that lies apart from the rest, in any language."""
    if _NO_ANSWER.search(fold(label)):
        is_midpoint = len(scale) > 2 and label.code == (min(scale) + max(scale)) / 2
        return not (is_midpoint and _UNDECIDED.fullmatch(fold(label)))
    if not _STOCK_CODE.fullmatch(label.digits) or label.digits in label.name:  # "99 or older"
        return False
    if label.code < 0:
        return -label.code not in scale or min(scale) != -max(scale)  # unlike a scale of −2 to 2
    if label.code < 10 and [end.code for end in labels] == [min(scale), label.code]:
        return False  # a scale with labels at its two ends
    lowest = label.code  # of a run of such codes, as in 97, 98, 99
    while lowest - 1 in scale:
        lowest -= 1
    return label.code - lowest < 4 and lowest > min(scale)


def checked_codes(table: Table, name: str) -> pd.Series:
    """The codes of a labelled column, if they are fit to be added up."""
    column = table.column(name)
    labels = labels_of(column)
    by_code = _labels_by_code(labels)
    values = [_as_code(value) for value in column.cat.categories]
    for value, category in zip(values, column.cat.categories, strict=True):
        if isinstance(value, str) and (rows := _rows_with(column, category)).any():
            raise table.error(
                f"{value!r} is text, where another file has labelled numbers. Give its code.",
                name,
                rows,
            )
    codes = pd.to_numeric(pd.Series([getattr(x, "code", x) for x in values]), errors="coerce")
    scale = set(codes.dropna())
    in_use = [value for value in values_in_use(column) if isinstance(value, Label)]
    for label in sorted(in_use, key=lambda label: -abs(label.code)):  # the likeliest first
        if len(by_code[label.code]) > 1 and len(others := _codes_named(by_code, label)) > 1:
            raise table.error(
                f"the files give {label.name!r} different codes, {others}. Code them alike.",
                name,
                _rows_with(column, label),
            )
        if _may_mean_missing(label, labels, scale):
            raise table.error(
                f"the code {label.digits} is labelled {label.name!r}, and may be no quantity. If it"
                f" means missing, name it in `missing_values` (--missing-value {label.digits})."
                " If it is a quantity, remove its label.",
                name,
                _rows_with(column, label),
            )
    shown = ", ".join(f"{label.digits} is {label.name!r}" for label in labels[:_SHOWN])
    table.note(
        f"{name!r} is read as its codes: {shown}{'…' if len(labels) > _SHOWN else '.'} Name any"
        " that means missing in `missing_values` (--missing-value)."
    )
    return pd.Series(np.r_[codes, np.nan][column.cat.codes], column.index)
