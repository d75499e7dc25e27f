"""The rows of a study's results that lie along each of its sweeps."""

from fairboot.core.records import GIVEN, Record


def along_sweeps(across_splits: list[Record], sweeps: list[Record]) -> list[Record]:
    """Besides the table's columns, `key` is what is swept: the learner, or the mitigation."""
    return [
        row
        | {name: sweep[name] for name in ("key", "sweep", "parameter")}
        | {"value": sweep["values"][row[sweep["key"]]]}
        for sweep in sweeps
        for row in across_splits
        if row["group"] is None and row["inputs"] != GIVEN and row[sweep["key"]] in sweep["values"]
    ]
