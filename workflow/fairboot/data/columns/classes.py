"""Read labels and decisions of several classes."""

import numpy as np

from fairboot.core.summary import UNKNOWN, Attribute
from fairboot.data.columns.categories import NO_VALUE, categories
from fairboot.data.sieve import Sieve
from fairboot.data.table import Table
from fairboot.limits import MAX_CLASSES
from fairboot.spec.table import TableSpec


def classes(table: Table, spec: TableSpec, sieve: Sieve) -> list[Attribute]:
    """The true ones and the predicted ones, with the same codes."""
    assert spec.label is not None
    (model,) = spec.decisions.values()
    columns = spec.label.column, str(model.column)
    true, predicted = (categories(table, column) for column in columns)
    names = dict(zip(true.keys, true.names, strict=True))
    names |= {
        key: x for key, x in zip(predicted.keys, predicted.names, strict=True) if key not in names
    }
    if len(names) > MAX_CLASSES:
        raise table.error(
            f"with {columns[1]!r} it holds {len(names):,} classes, and the limit is {MAX_CLASSES}."
            " Merge some; or if they are amounts, give the predictions as `value` (--value).",
            columns[0],
        )
    if set(true.keys).isdisjoint(predicted.keys):
        raise table.error(
            f"its classes, such as {predicted.names[:3]}, are none of the label's, such as"
            f" {true.names[:3]}. Write both in one way.",
            columns[1],
        )
    if never_true := [names[key] for key in predicted.keys if key not in true.keys]:
        table.note(
            f"{never_true[:12]} are predicted, but are no row's label. They count as errors."
        )
    for key in sorted(NO_VALUE & set(names)):
        table.note(
            f"{names[key]!r} counts as a class. If it means missing, name it in `missing_values`"
            " (--missing-value)."
        )
    sides = []
    for column, side in zip(columns, (true, predicted), strict=True):
        sieve.missing(side.codes < 0, column)
        codes = np.array([*map(list(names).index, side.keys), UNKNOWN], np.int16)[side.codes]
        sides.append(Attribute(table.find(column), tuple(names.values()), codes))
    return sides
