"""Summarise files that are too large to hold, on DuckDB, which needs no set-up and no network."""

import glob
import re
import sys
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import narwhals.stable.v2 as nw
import pandas as pd
import pyarrow as pa

from fairboot.data.columns.cut_offs import Window
from fairboot.data.engines.collapse import (
    ROW,
    collapse,
    compared_columns,
    other_columns,
    time_column,
)
from fairboot.data.engines.interrupts import interruptible
from fairboot.data.files.scratch import scratch_folder
from fairboot.data.files.sources import partition_values
from fairboot.data.files.typed import from_arrow
from fairboot.data.other_columns import is_text
from fairboot.data.progress import progress
from fairboot.data.table import ROWS_A_FILE, Table, fold
from fairboot.data.text_type import TEXT
from fairboot.errors import InputError
from fairboot.limits import MAX_GROUPS
from fairboot.spec.table import TableSpec

_SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,  # it would grow with the files
    "preserve_insertion_order": False,
}
_SAMPLE = 100_000
# DuckDB's usual names, such as `file_index`, give way to a user's column of the same name.
_PATH = f"path_{uuid.uuid4().hex}"


@contextmanager
def _engine(source: str) -> Iterator[Any]:
    with (
        scratch_folder() as spill,
        duckdb.connect(config=_SETTINGS | {"temp_directory": spill}) as connection,
    ):
        connection.execute("set enable_progress_bar_print = false")  # it would go to stdout
        try:
            with interruptible(connection):
                yield connection
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"Cannot read {source} ({cause}). Save or copy it again.") from None


def _refuse_ids(sample: Table, spec: TableSpec) -> None:
    """From the first rows, before the engine has counted millions of different values."""
    if spec.keep or spec.rest_negative:
        return
    free = {
        *compared_columns(sample, spec),
        *other_columns(sample, spec),
        *(sample.find(c) for c in [*spec.clusters, *spec.exact_columns, *spec.control] if c),
    }
    for name, column in sample.frame.head(_SAMPLE).items():
        if name not in free and (seen := column.astype(TEXT).nunique()) > 4 * MAX_GROUPS:
            raise sample.error(
                f"its first rows hold {seen:,} different values, too many for a decision or for"
                f" groups, whose limit is {MAX_GROUPS:,}. Give scores as `score` (--score), and"
                " `cuts` (--cut) for a number that divides groups.",
                str(name),
            )


def _as_text(column: pd.Series, decimal: str | None) -> pa.Array:
    """A number that was stored as one takes the mark that the text around it is read with."""
    text = column.astype(TEXT)
    if decimal == "," and column.dtype != TEXT:
        is_fraction = column.astype(object).map(lambda cell: isinstance(cell, float | Decimal))
        text = text.mask(is_fraction, text.str.replace(".", ","))
    return pa.array(text)


def collapse_pieces(
    first: Table, rest: Iterator[Table], spec: TableSpec, window: Window | None
) -> Table:
    """For pieces whose columns are mostly text."""
    _refuse_ids(first, spec)
    text = [(f"c{at}", pa.large_string()) for at in range(first.frame.shape[1])]
    schema = pa.schema([*text, (ROW, pa.int64())])
    failures: list[BaseException] = []

    def in_arrow(rows: pd.DataFrame) -> pa.Table:
        columns = [_as_text(column, spec.read.decimal) for _, column in rows.items()]
        return pa.table([*columns, rows.index.to_numpy()], schema)

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for piece in chain([first], rest):
                yield from in_arrow(piece.frame).to_batches()
        except BaseException as error:  # DuckDB would turn it into text
            failures.append(error)

    with _engine(first.source) as connection:
        stream = pa.RecordBatchReader.from_batches(schema, batches()).__arrow_c_stream__()
        sources = stream, in_arrow(first.frame.head(_SAMPLE))
        frame, sample = (nw.from_native(connection.from_arrow(source)) for source in sources)
        table = collapse(frame, first, spec, window, sample)
    if failures:
        raise failures[0]
    return table


@contextmanager
def _watched(connection: Any, source: str, rows: int) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        shown = 0
        with progress(f"Reading {source}", " rows", rows) as advance:
            while not done.wait(0.2):
                reached = max(shown, int(connection.query_progress() / 100 * rows))
                advance(reached - shown)
                shown = reached

    if sys.stderr.isatty():
        connection.execute("set enable_progress_bar = true; set progress_bar_time = 0")
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _list_sql(values: Iterable[object]) -> str:
    return f"[{', '.join(str(duckdb.ConstantExpression(value)) for value in values)}]"


def _by_file_sql(values: Iterable[object], files: list[Path]) -> str:
    """The value that goes with each row's file."""
    place = f"list_position({_list_sql(str(file.absolute()) for file in files)}, {_PATH})"
    return f"{_list_sql(values)}[coalesce({place}, error('unknown file ' || {_PATH}))]"


def _local_time_sql(column: str, zone: str) -> str:
    """DuckDB forgets a column's zone, and would take the machine's."""
    if re.fullmatch(r"[+-]\d\d:\d\d", zone):
        sign, offset = zone[0], zone[1:]
        return f"timezone('UTC', {column}) {sign} interval '{offset}:00'"
    return f"timezone({duckdb.ConstantExpression(zone)}, {column})"


def _column_sql(
    column: pa.Field, types: set[pa.DataType], is_time: bool, decimal: str | None
) -> str:
    """`types` are those that the column has in all the files."""
    quoted = '"{}"'.format(column.name.replace('"', '""'))
    if is_time and (zone := getattr(column.type, "tz", None)):
        return _local_time_sql(quoted, zone)
    is_fraction = pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
    if is_fraction and decimal == "," and any(map(is_text, types)):
        return f"replace({quoted}::varchar, '.', ',')"
    if len(types) > 1 and column.type == pa.float32():
        return f"{quoted}::varchar::double"  # by way of text, a single-precision 0.7 stays 0.7
    return quoted


def _folder_sql(name: str, files: list[Path]) -> str:
    """The value that each file's folder gives for a column that the file lacks."""
    folders = ({fold(key): x for key, x in partition_values(file).items()} for file in files)
    return _by_file_sql((values.get(fold(name)) for values in folders), files) + "::varchar"


def _union_sql(layouts: dict[tuple, list[Path]], like: Table, spec: TableSpec) -> str:
    types = [
        {field.type if field else pa.string() for field in fields}
        for fields in zip(*layouts, strict=True)
    ]
    offsets = {file: place * ROWS_A_FILE for place, file in enumerate(like.files)}
    time = time_column(like, spec)
    selects = []
    for layout, files in layouts.items():
        columns = []
        for at, name in enumerate(like.frame.columns):
            if layout[at] is None:
                value = _folder_sql(name, files)
            else:
                value = _column_sql(layout[at], types[at], name == time, spec.read.decimal)
            columns.append(f"{value} as c{at}")
        offset = _by_file_sql(map(offsets.get, files), files)
        columns.append(f'{offset}::bigint + file_row_number + 1 as "{ROW}"')
        paths = _list_sql(glob.escape(str(file.absolute())) for file in files)
        options = f"union_by_name = true, hive_partitioning = false, filename = '{_PATH}'"
        selects.append(f"select {', '.join(columns)} from read_parquet({paths}, {options})")
    return " union all ".join(selects)


def collapse_parquet(
    layouts: dict[tuple, list[Path]], rows: int, like: Table, spec: TableSpec, window: Window | None
) -> Table:
    """`like` has the wanted columns and no rows. A layout is a file's field for each, or None."""
    with _engine(like.source) as connection:
        relation = connection.sql(_union_sql(layouts, like, spec))
        sample = from_arrow(relation.limit(_SAMPLE // 10).to_arrow_table())
        sample = sample.iloc[:, : like.frame.shape[1]].set_axis(like.frame.columns, axis=1)
        _refuse_ids(replace(like, frame=sample), spec)
        with _watched(connection, like.source, rows):
            table = collapse(nw.from_native(relation), like, spec, window)
    for name, field in zip(table.frame.columns, next(iter(layouts)), strict=True):
        if field and isinstance(table.frame[name].dtype, pd.DatetimeTZDtype):
            table.frame[name] = table.frame[name].dt.tz_convert(getattr(field.type, "tz", None))
    return table
