"""Read a column as categories. All the work on text is done once for each distinct value."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from fairboot.core.summary import PIECE
from fairboot.data.columns.value_labels import check_names, labels_of
from fairboot.data.table import Table, tidy

# What tools write for "no value". In a column of groups these are names like any other.
NO_VALUE = {"na", "n/a", "nan", "null", "none", "<na>", "#n/a", "?", ".", "-", "\\n"}
FORMULA_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"}
TRUE_WORDS = {"1", "true", "t", "yes", "y", "positive", "ja", "wahr", "oui", "vrai", "sí", "si"}
FALSE_WORDS = {"0", "false", "f", "no", "n", "negative", "nein", "falsch", "non", "faux", "-1"}
_YAML_TRUTHS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(
    ("false", "no", "off"), False
)
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)[.,](?:0{1,2}|0{4,})")  # 1.000 may be a thousand


def spell(value: object) -> str:
    """A value as text, the same whether it came typed or as text: 1, 1.0 and " 1 " are "1"."""
    if isinstance(value, Decimal):  # whose zero, with ten places, would be 0E-10
        return re.sub(r"(\.\d*?)0+$", r"\1", format(value, "f")).rstrip(".")
    text = tidy(value.decode(errors="replace") if isinstance(value, bytes) else str(value))
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def key(value: object) -> str:
    return spell(value).casefold()


def truth(word: str) -> bool | None:
    word = re.sub(r"([.,]0+)?(e\+0+)?$", "", word).removeprefix("+")
    return True if word in TRUE_WORDS else False if word in FALSE_WORDS else None


def _natural(name: str) -> tuple[float, str, str]:
    """Numbers first, by value; then text, with "site 2" before "site 10"."""
    value = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else float("inf")
    return value, re.sub(r"\d+", lambda run: run[0].zfill(20), name.casefold()), name


@dataclass(frozen=True)
class Categories:
    """Each row's index into `names`, or −1 where it has no value."""

    codes: np.ndarray
    names: list[str]

    @cached_property
    def keys(self) -> list[str]:
        return [name.casefold() for name in self.names]

    def _alike(self, word: str) -> list[int]:
        """The values that are the same number, or the same truth, in another spelling."""
        if _DECIMAL.fullmatch(word):
            return [
                at
                for at, known in enumerate(self.keys)
                if _DECIMAL.fullmatch(known) and float(known) == float(word)
            ]
        # Among other names, such as countries' codes, NO and SI are no truth values.
        keys = set(self.keys) - NO_VALUE
        plain = keys <= {"0", "1", "true", "false"}
        two_truths = len(keys) <= 2 and None not in map(truth, keys)
        meant = _YAML_TRUTHS.get(word) if plain or word not in ("on", "off") else None
        if meant is None or not two_truths:
            return []
        return [at for at, word in enumerate(self.keys) if truth(word) is meant]

    def index(self, value: object, table: Table, column: str) -> int | None:
        """Where a value from a config or a flag is. If no row spells it so, a note says which."""
        if key(value) in self.keys:
            return self.keys.index(key(value))
        labels = labels_of(table.column(column)) if table.has(column) else []
        coded = {key(label) for label in labels if key(label.code) == key(value)}
        alike = [at for at, known in enumerate(self.keys) if known in coded]
        if len(alike := alike or self._alike(key(value))) != 1:
            return None
        table.note(
            f"No row of {column!r} has {value!r}, so {self.names[alike[0]]!r} stands for it."
        )
        return alike[0]

    def with_missing_as(self, name: str) -> "Categories":
        """With one more category, for the rows that have no value, if there are any."""
        if not (missing := self.codes < 0).any():
            return self
        return Categories(np.where(missing, len(self.names), self.codes), [*self.names, name])

    def where(self, chosen: list[bool]) -> np.ndarray:
        return np.array([*chosen, False])[self.codes]


def factorize(column: pd.Series) -> tuple[np.ndarray, list]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
    else:
        try:
            codes, values = pd.factorize(column)
        except TypeError:  # lists or dicts in cells
            codes, values = pd.factorize(column.map(str, na_action="ignore"))
    # As a Python float, a single-precision 0.1 would be spelt 0.10000000149011612.
    return codes, list(values.to_numpy(np.float32)) if is_single(values) else values.tolist()


def is_single(values: pd.Series | pd.Index) -> bool:
    return str(values.dtype).lower().startswith(("float32", "float["))


def _note_unseen_differences(table: Table, name: str, values: list) -> None:
    texts = {" ".join(value.split()) for value in values if isinstance(value, str)}
    if len({tidy(text).casefold() for text in texts}) < len({text.casefold() for text in texts}):
        table.note(
            f"In {name!r}, values that differ only in the width or form of their characters, or in"
            " invisible ones, count as one."
        )


def categories(table: Table, name: str, *, fold_case: bool = True) -> Categories:
    """Sorted categories, merging values that differ only in spaces, width or letter case."""
    codes, values = factorize(table.column(name))
    spellings = [spell(value) for value in values]
    if labels_of(table.column(name)):
        check_names(table, name)
    missing = {"", *map(key, table.reading.missing_values or [])}
    identities = [spelling.casefold() if fold_case else spelling for spelling in spellings]
    # Counting is slow on millions of rows; a sample mostly shows that every value occurs.
    rows = np.bincount(codes[:100_000].astype(int) + 1, minlength=len(values) + 1)[1:]
    if not rows.all() or len(set(identities)) < len(identities):
        rows = np.bincount(codes.astype(int) + 1, table.repeats, len(values) + 1)[1:]
        _note_unseen_differences(table, name, values)
    for at, spelling in enumerate(spellings):
        if spelling in FORMULA_ERRORS and rows[at] and spelling.casefold() not in missing:
            raise table.error(
                f"{spelling} is a formula's error. Mend it, or name it in `missing_values`"
                " (--missing-value).",
                name,
                codes == at,
            )
    merged: dict[str, dict[str, int]] = {}
    for identity, spelling, count in zip(identities, spellings, rows.tolist(), strict=True):
        if count and spelling.casefold() not in missing:
            forms = merged.setdefault(identity, {})
            forms[spelling] = forms.get(spelling, 0) + count
    if mixed := next((forms for forms in merged.values() if len(forms) > 1), None):
        table.note(
            f"In {name!r}, values that differ only in letter case count as one, such as"
            f" {sorted(mixed)}."
        )
    commonest = {
        identity: max(sorted(forms), key=forms.__getitem__) for identity, forms in merged.items()
    }
    order = sorted(commonest, key=lambda identity: _natural(commonest[identity]))
    position = {identity: at for at, identity in enumerate(order)}
    lookup = [position.get(identity, -1) for identity in identities] + [-1]
    narrow = np.int16 if len(order) < 2**15 else np.int32
    # In pieces, because indexing first widens all the codes to eight bytes.
    pieces = np.array_split(codes, 1 + len(codes) // PIECE)
    in_order = np.concatenate(list(map(np.array(lookup, narrow).take, pieces)))
    return Categories(in_order, [commonest[identity] for identity in order])
