"""Which models no other clearly beats on accuracy and fairness together."""

from collections import defaultdict

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.measures import measure
from fairboot.core.records import Record

NEGLIGIBLE = 0.01


def unbeaten(accuracy: Interval, fairness: Interval) -> np.ndarray:
    """One model clearly beats another if its whole interval is higher on one of the two, and on the
    other is shown to be lower by a point at most. A model with an undefined value is not marked."""
    clearly, no_worse = (
        [side.low[:, None] > side.high - margin for side in (accuracy, fairness)]
        for margin in (0, NEGLIGIBLE)
    )
    beats = (clearly[0] & no_worse[1]) | (clearly[1] & no_worse[0])
    return ~beats.any(axis=0) & ~np.isnan(accuracy.estimate + fairness.estimate)


def higher_is_better(records: list[Record]) -> Interval:
    """Records of one metric as arrays, as 1 − value if its ideal is 0."""
    values = Interval(*(np.array([row[key] for row in records]) for key in Interval._fields))
    name = records[0]["metric"]
    return values.complement() if name != "accuracy" and measure(name).ideal == 0 else values


def mark_unbeaten(fairness: list[Record]) -> None:
    """Add `unbeaten` to each record, among the models that share its rows."""
    fields: dict[tuple, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in fairness:
        record["unbeaten"] = None
        fields[record["dataset"], record["split"], record["attribute"]][record["metric"]].append(
            record
        )
    for metrics in fields.values():
        accuracy = metrics.pop("accuracy", None)
        for records in metrics.values() if accuracy else ():
            marks = unbeaten(higher_is_better(accuracy or []), higher_is_better(records))
            for record, mark in zip(records, marks.tolist(), strict=True):
                record["unbeaten"] = None if np.isnan(record["estimate"]) else mark
