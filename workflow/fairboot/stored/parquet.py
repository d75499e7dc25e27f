"""Parquet files that carry a format version and a little JSON."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fairboot.core.records import Record
from fairboot.storage import FORMAT, atomically


def write_table(path: str, table: pa.Table | dict[str, Any], **about: Any) -> None:
    table = pa.table(table) if isinstance(table, dict) else table
    described = table.replace_schema_metadata({"fairboot": json.dumps({"format": FORMAT} | about)})
    with atomically(path) as scratch:
        pq.write_table(described, scratch)


def write_pieces(path: str, tables: Iterator[pa.Table]) -> None:
    """As one table, one after another, so that only one is in memory."""
    first = next(tables)
    schema = first.schema.with_metadata({"fairboot": json.dumps({"format": FORMAT})})
    with atomically(path) as scratch, pq.ParquetWriter(scratch, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def read_table(path: str) -> pa.Table:
    return pq.ParquetFile(path).read(use_threads=False)


def read_about(path: str) -> dict[str, Any]:
    return json.loads(pq.read_schema(path).metadata[b"fairboot"])


def read_columns(path: str) -> dict[str, np.ndarray]:
    table = read_table(path)
    return {name: table[name].to_numpy() for name in table.column_names}


def write_records(path: str, records: list[Record]) -> None:
    """One row a record, with an array as a list."""
    write_table(path, {name: [record[name] for record in records] for name in records[0]})


def read_records(*paths: str) -> list[Record]:
    def value(scalar: Any) -> Any:
        is_array = isinstance(scalar, pa.ListScalar) and scalar.is_valid
        return scalar.values.to_numpy(zero_copy_only=False) if is_array else scalar.as_py()

    return [
        {name: value(table[name][row]) for name in table.column_names}
        for table in map(read_table, paths)
        for row in range(len(table))
    ]
