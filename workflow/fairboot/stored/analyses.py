"""Analyses on disk as JSON, which keeps text and numbers exactly."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from fairboot.core import scopes
from fairboot.core.analysis import Analysis, joined
from fairboot.core.contrast import Against, Contrast, Family, FurtherRows, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.records import Subject, Tables
from fairboot.core.verdicts import Limits
from fairboot.storage import FORMAT, write_text

_FIELDS = [field.name for field in fields(Contrast)]
# JSON gives each of these back as a list.
_TUPLES: dict[str, Any] = {
    "group": Side,
    "other": Side,
    "rival": Side,
    "difference": Interval,
    "ratio": Interval,
    "complement": Interval,
    "standardized": Interval,
    "to_rival": Interval,
    "declined": Reason,
    "to_settle": FurtherRows,
    "subject": Subject,
}


def _packed(contrast: Contrast) -> list:
    scope = [type(contrast.scope).__name__, *vars(contrast.scope).values()]
    return [scope if name == "scope" else getattr(contrast, name) for name in _FIELDS]


def _unpacked(values: list) -> Contrast:
    parts = dict(zip(_FIELDS, values, strict=True))
    for name, kind in _TUPLES.items():
        parts[name] = parts[name] and kind._make(parts[name])
    scope, *particulars = parts["scope"]
    particulars = [Interval._make(x) if isinstance(x, list) else x for x in particulars]
    parts["scope"] = getattr(scopes, scope)(*particulars)
    other_side, *sizes = parts["family"]
    parts["family"] = Family(Against(other_side), *sizes)
    tolerance, deviations, *bands = parts["limits"]
    parts["limits"] = Limits(tolerance, deviations, *(band and tuple(band) for band in bands))
    return Contrast(**parts)


def write_analysis(path: str, analysis: Analysis) -> None:
    tables = {
        name: {
            "columns": list(records[0]),
            "rows": [[record[key] for key in records[0]] for record in records],
        }
        for name, records in analysis.tables.items()
        if records
    }
    content = {
        "format": FORMAT,
        "tables": tables,
        "contrasts": list(map(_packed, analysis.contrasts)),
        "public": list(map(_packed, analysis.public)),
    }
    write_text(path, json.dumps(content, default=lambda array: array.tolist()))


def _tables(content: dict[str, Any], only: str | None = None) -> Tables:
    return {
        name: [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]
        for name, table in content["tables"].items()
        if only in (None, name)
    }


def read_analysis(paths: list[str]) -> Analysis:
    """The files' analyses, joined in order."""
    parts = []
    for path in paths:
        content = json.loads(Path(path).read_bytes())
        contrasts, public = (list(map(_unpacked, content[key])) for key in ("contrasts", "public"))
        parts.append(Analysis(contrasts, _tables(content), public))
    return joined(parts)


def read_tables(paths: list[str], only: str | None = None) -> Tables:
    """The same without the contrasts."""
    contents = (json.loads(Path(path).read_bytes()) for path in paths)
    return joined(Analysis(tables=_tables(content, only)) for content in contents).tables
