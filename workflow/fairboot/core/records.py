"""Tables as lists of records, and the keys that say what a record is about."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

NAN = float("nan")
Record = dict[str, Any]
Tables = dict[str, list[Record]]

MODEL_KEYS = ("dataset", "learner", "inputs", "mitigation")
GIVEN = "given"  # the `inputs` of a model that was not trained here
PUBLIC = "public_"  # begins the name of a table that takes another's place in what is handed on
STUDY_KEYS = (*MODEL_KEYS, "split", "attribute")
BASELINE_KEYS = tuple(f"baseline_{key}" for key in MODEL_KEYS[1:])
# Those that a record has come before its table's own columns.
LEADING = (*STUDY_KEYS, *BASELINE_KEYS, "baseline")


class Subject(NamedTuple):
    """A model, and the attribute that it is examined by."""

    dataset: str = ""
    learner: str = ""
    inputs: str = GIVEN
    mitigation: str = "none"
    attribute: str = ""

    @property
    def model(self) -> tuple[str, ...]:
        return self[:-1]


def subject(record: Record) -> Subject:
    return Subject._make(record[key] for key in Subject._fields)


def model_key(record: Record) -> tuple[str, ...]:
    return tuple(record[key] for key in MODEL_KEYS)


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def where(records: list[Record], **wanted: object) -> list[Record]:
    return [row for row in records if all(row[key] == value for key, value in wanted.items())]


def about(records: list[Record], wanted: Subject) -> list[Record]:
    return [record for record in records if subject(record) == wanted]


def grouped(records: list[Record], *keys: str) -> dict[tuple, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[tuple(record[key] for key in keys)].append(record)
    return groups
