"""Read a label or a decision, whose two values may be spelt in any way."""

from dataclasses import dataclass, replace

import numpy as np

from fairboot.data.columns.categories import NO_VALUE, Categories, categories, key, truth
from fairboot.data.columns.value_labels import Label, labels_of, values_in_use
from fairboot.data.table import Table
from fairboot.errors import suggest

Coding = dict[str, bool]


@dataclass(frozen=True)
class Binary:
    positive: np.ndarray
    missing: np.ndarray
    coding: Coding


def _values(table: Table, name: str) -> Categories:
    if table.is_complete(name, "biu"):
        values = table.column(name).to_numpy()
        if np.bitwise_or.reduce(values) == 1:  # all 0 or 1, the usual case, needs no hashing
            codes = values.astype(np.int8)
            if not codes.all():
                return Categories(codes, [str(values.dtype.type(bit)) for bit in (0, 1)])
    column = table.column(name)
    if labels_of(column):
        in_use = values_in_use(column)
        unlabelled = [value for value in in_use if not isinstance(value, Label)]
        codes_in_use = [getattr(value, "code", value) for value in in_use]
        if unlabelled and codes_in_use in ([0, 1], [1, 0]):  # such as 0, and 1 for "Hired"
            frame = column.astype(object).astype(float).to_frame()
            return categories(replace(table, frame=frame), name)
    return categories(table, name)


def _present(keys: list[str], positive: list | None, like: Coding) -> list[str]:
    """The real values. Among other words, "None" and "-" are words too, not missing values."""
    named = {*map(key, positive or []), *like}
    real = [word for word in keys if word not in NO_VALUE or word in named]
    if any(truth(word) is None and not word.isdigit() for word in real):
        return [word for word in keys if word in real or word in ("none", "-")]
    return real


def _by_convention(keys: list[str], positive: list | None) -> Coding | None:
    """The coding of a column of 0 and 1, yes and no, and their like."""
    truths = [truth(word) for word in keys]
    meant = {truth(key(word)) for word in positive or [True]}
    # −1 beside 0 is a third value; so is F beside T and M, which `truth` does not know.
    if None in truths or None in meant or len(meant) > 1 or {"-1", "0"} <= set(keys):
        return None
    return {word: value in meant for word, value in zip(keys, truths, strict=True)}


def _like_the_label(keys: list[str], label: Coding) -> Coding | None:
    if set(keys) <= set(label):
        return label
    if len(label) == 1 and len({*keys, *label}) == 2 and _by_convention(list(label), None) is None:
        ((only, value),) = label.items()
        return {word: value == (word == only) for word in keys}
    if _by_convention(list(label), None) is not None:
        return _by_convention(keys, [truth(word) == value for word, value in label.items()][:1])
    return None


def _refuse_blank_as_value(
    table: Table, name: str, values: Categories, keys: list[str], is_due: np.ndarray | bool
) -> None:
    """A file that has one value beside blanks or dashes may mean the other value by them."""
    if table.reading.missing_values:
        return
    is_blank = is_due & (values.codes < 0)
    is_dash = is_due & values.where([word == "-" and word not in keys for word in values.keys])
    is_real = values.where([word in keys for word in values.keys])
    # A row that stands for several may stand for those of other files too.
    files = table.by_file() if table.repeats is None else [(slice(None), table)]
    for rows, file in files:
        real = values.codes[rows][is_real[rows]]
        if len(real) == 0 or real.min() < real.max():
            continue
        for gaps, word, gap in ((is_blank[rows], "blank", ""), (is_dash[rows], "dash", "-")):
            if gaps.any():
                raise file.error(
                    f"it holds only {values.names[real[0]]!r} and {'dashes' if gap else 'blanks'}."
                    f" If a {word} is the other value, fill it in; if it means missing, name"
                    f" {gap!r} in `missing_values` (--missing-value {gap!r}).",
                    name,
                    gaps,
                )


def binary(
    table: Table,
    name: str,
    positive: list | None,
    option: str,
    rest_negative: bool,
    like: Coding | None = None,
    is_due: np.ndarray | bool = True,
) -> Binary:
    """`like` is the label's coding, which a decision follows unless `positive` is given.

    `is_due` marks the rows that should have a value.
    """
    values = _values(table, name)
    keys = _present(values.keys, positive, like or {})
    shown = [word for word in values.names if word.casefold() in keys]
    coding = _like_the_label(keys, like) if like and not positive else None
    if coding is None:
        coding = _by_convention(keys, positive)
        if coding and like and not positive:
            table.note(
                f"{name!r} is coded unlike the label, so 1, true or yes is taken to predict the "
                f"label's positive value; {option} overrides that."
            )
    if coding is None and len(keys) > 2 and not (positive and (rest_negative or len(positive) > 1)):
        rarest = (
            min(keys, key=lambda word: values.where([k == word for k in values.keys]).sum())
            if len(keys) < 20
            else keys[2]
        )
        if positive:
            remedy = (
                f"If several mean positive, list them all as {option}. To set {positive[0]!r}"
                " against the rest, add"
            )
        else:
            remedy = (
                "For several classes, give `multiclass` (--multiclass). If they are scores, give"
                " `score` and `threshold` (--score, --threshold). To set"
                f" one value against the rest, name it as {option} and add"
            )
        raise table.error(
            f"it should hold two values, but holds {len(keys):,}, such as {shown[:5]}. {remedy}"
            " `rest_negative` (--rest-negative). To leave some out, name them in `missing_values`"
            " (--missing-value).",
            name,
            values.where([word == rarest for word in values.keys]),
        )
    if coding is None:
        if not positive:
            raise table.error(f"which of {shown} is positive? Name it as {option}.", name)
        chosen = [values.index(word, table, name) for word in positive]
        for word, at in zip(positive, chosen, strict=True):
            if at is None:
                raise table.error(
                    f"no row has the positive value {word!r}. {suggest(word, shown)}", name
                )
        coding = {word: values.keys.index(word) in chosen for word in keys}
        if len(keys) > 2:
            negative = [word for word in shown if not coding[word.casefold()]]
            table.note(f"In {name!r}, these count as negative: {negative[:12]}.")
    if values.codes.min() < 0 or "-" in values.keys:
        _refuse_blank_as_value(table, name, values, keys, is_due)
    meanings = [coding.get(word) if word in keys else None for word in values.keys]
    if meanings == [False, True] and values.codes.min() >= 0:
        return Binary(values.codes == 1, np.zeros(len(values.codes), bool), coding)
    state = np.array([*(-1 if meaning is None else meaning for meaning in meanings), -1], np.int8)[
        values.codes
    ]
    return Binary(state == 1, state < 0, coding)
