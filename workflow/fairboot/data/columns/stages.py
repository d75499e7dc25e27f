"""Read a funnel: who reached each of its stages, and who passed."""

import numpy as np

from fairboot.core.summary import UNKNOWN, Attribute
from fairboot.data.columns.binary import binary
from fairboot.data.columns.categories import categories
from fairboot.data.sieve import Sieve
from fairboot.data.table import Table
from fairboot.spec.columns import Decision


def _positives(table: Table, stages: list[str], positive: list) -> dict[str, list]:
    """Each stage may have its own word for passing. One that none has is kept, to be refused."""
    if len(positive) < 2:
        return dict.fromkeys(stages, positive)
    own = {}
    for column in stages:
        values = categories(table, column)
        own[column] = [x for x in positive if values.index(x, table, column) is not None]
    unused = [x for x in positive if not any(x in words for words in own.values())]
    return {column: words + unused for column, words in own.items()}


def funnel(table: Table, model: Decision, rest_negative: bool, sieve: Sieve) -> list[Attribute]:
    """A person is at a stage if it has a value for them, and they failed none before it."""
    if not model.stage:
        return []
    stages = []
    has_failed = np.zeros(len(sieve.kept), bool)
    for column, positive in _positives(table, model.stage, model.positive or []).items():
        option = "`positive` (--positive)"
        read = binary(table, column, positive or None, option, rest_negative, is_due=~has_failed)
        if (wrong := read.positive & has_failed & sieve.kept).any():
            raise table.error(
                "this person passed it, but failed an earlier stage. Give the stages in order, and"
                " leave a stage blank for those who skipped it.",
                column,
                wrong,
            )
        is_lacking = read.missing & ~has_failed
        is_there = ~read.missing & ~has_failed
        sieve.refuse_missing(is_lacking, column)
        if people := sieve.people(is_lacking):
            table.note(
                f"{people:,} row(s) failed no earlier stage, and have no value for {column!r}. They"
                " are left out of that stage's rate, and count as selected overall only if they"
                " passed the last stage. If a blank means that they failed, write 0."
            )
        codes = np.where(is_there, read.positive, UNKNOWN).astype(np.int8)
        stages.append(Attribute(table.find(column), ("failed", "passed"), codes))
        has_failed |= codes == 0
    sieve.drop(np.all([stage.codes < 0 for stage in stages], axis=0), "no value for any stage")
    return stages
