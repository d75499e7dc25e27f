"""A model's decisions on the held-out rows, on disk, with the units that resampling needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fairboot.core.outcomes import Outcomes
from fairboot.core.records import Record
from fairboot.core.summary import Attribute
from fairboot.data.dataset import Dataset
from fairboot.models.task import Prediction
from fairboot.seeds import Key, generator
from fairboot.stats.resampling.resample import distinct_units
from fairboot.stored import parquet
from fairboot.stored.datasets import Fold


class Predicted(NamedTuple):
    """What one fit says of its held-out rows, as they are and with their groups swapped."""

    fold: Fold
    real: Prediction
    swapped: Prediction
    chosen: str = "{}"  # the parameters that its search chose, as JSON


def decide(key: Key, attribute: Attribute, parts: list[Predicted]) -> Record:
    """Pool a split's folds, and draw one decision a row. Swapped, a row meets the same coin."""
    first = parts[0].fold
    order = np.argsort(np.concatenate([np.flatnonzero(part.fold.held) for part in parts]))

    def pooled(pieces: list) -> Any:
        return None if any(piece is None for piece in pieces) else np.concatenate(pieces)[order]

    chance = pooled([part.real.chance for part in parts])
    coin = generator(*key, first.split, attribute.name).random(len(chance))
    decision = coin < chance
    folds = [np.full(len(part.real.chance), at, np.int8) for at, part in enumerate(parts)]
    return {
        "split": first.split,
        "attribute": attribute.name,
        "held": np.any([part.fold.held for part in parts], axis=0),
        "fold": None if first.number is None else pooled(folds),
        "decision": decision,
        "chance": chance,
        "score": pooled([part.real.score for part in parts]),
        "flipped": decision != (coin < pooled([part.swapped.chance for part in parts])),
        "chosen": [part.chosen for part in parts],
    }


@dataclass(frozen=True)
class Decided:
    """One model on one split, for one attribute."""

    split: int
    outcomes: Outcomes
    record: Record

    @property
    def place(self) -> Record:
        return {"split": self.split, "attribute": self.outcomes.attribute.name}


def _join(dataset: Dataset, records: list[Record]) -> Iterator[Decided]:
    attributes = {attribute.name: attribute for attribute in dataset.attributes}
    for record in records:
        outcomes = dataset.outcomes(
            attributes[record["attribute"]], record["decision"], record["held"]
        )
        yield Decided(record["split"], outcomes, record)


def write_decisions(dataset: Dataset, records: list[Record], decisions: str, units: str) -> None:
    parquet.write_records(decisions, records)
    distinct = [
        decided.place
        | {"names": list(decided.outcomes.attribute.groups)}
        | vars(distinct_units(decided.outcomes.summary))
        for decided in _join(dataset, records)
    ]
    parquet.write_records(units, distinct)


def read_decisions(dataset: Dataset, paths: list[str]) -> Iterator[Decided]:
    for path in paths:
        yield from _join(dataset, parquet.read_records(path))
