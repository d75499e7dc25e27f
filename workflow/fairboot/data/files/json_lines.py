"""Read JSON Lines, with every value as it was written, and a nested field as `outer.inner`."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairboot.data.files.text import Text
from fairboot.data.table import Request, Table, column_names, coverage
from fairboot.data.text_type import TEXT
from fairboot.errors import InputError

_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield prefix + key, value
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")


def _flattened(record: dict[str, Any], line: int, request: Request) -> dict[str, Any]:
    """The record, with its nested fields beside the others."""
    flat: dict[str, Any] = {}
    for name, value in _fields(record):
        if flat.setdefault(name, value) != value and replace(request, optional=[]).picked([name]):
            raise InputError(
                f"{request.source}, line {line}: {name!r} names both a key and a nested field, and"
                " they differ. Rename one."
            )
    return flat


def _blocks(path: Path, request: Request, nested: bool) -> Iterator[dict[int, dict]]:
    """The records of each block, by line, and with their `nested` fields if those are needed."""
    with closing(Text(path, request)) as text:
        while (first := text.line) and (block := text.read()):
            records = {}
            for at, line in enumerate(block.split("\n"), first):
                try:
                    if line.strip() and at > request.reading.skip:
                        records[at] = {**_decode(line)}
                        if nested and line.count("{") > 1:
                            records[at] = _flattened(records[at], at, request)
                except InputError:
                    raise
                except (ValueError, TypeError, RecursionError):
                    raise InputError(
                        f"{request.source}, line {at}: this is not one whole JSON object. JSON"
                        ' Lines has one a line, such as {"sex": "F", "hired": 1}.'
                    ) from None
            yield records


def _keys(path: Path, request: Request) -> list[str]:
    """The columns. An object is none, since its fields are, unless it is asked for by name."""
    seen: dict[str, None] = {}
    objects: set[str] = set()
    plain: set[str] = set()
    for records in _blocks(path, request, nested=True):  # a key may be absent from the first lines
        for record in records.values():
            for key, value in record.items():
                seen[key] = None
                if isinstance(value, dict):
                    objects.add(key)
                elif value is not None:
                    plain.add(key)
        if not request.all_columns and coverage(seen, request.wanted) == len(request.wanted):
            break
    return [key for key in seen if key in plain or key not in objects or request.names(key)]


def read_json_lines(path: Path, request: Request) -> Iterator[Table]:
    request.note_idle("separator", "decimal", "sheet", "columns")
    request = replace(request, reading=request.reading.model_copy(update={"decimal": None}))
    if not (keys := _keys(path, request)):
        raise InputError(f"{request.source} is empty. It needs an object on each line.")
    header = column_names(keys)
    picked = [keys[at] for at in request.picked(header)]
    for records in _blocks(path, request, nested=any("." in key for key in picked)):
        columns = {key: [record.get(key) for record in records.values()] for key in picked}
        frame = pd.DataFrame(columns, list(records), dtype=object).astype(TEXT)
        yield request.table(frame.set_axis(column_names(picked), axis=1), header)
