"""Read the columns that nobody named, since a row of totals may say so only there."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from fairboot.data.columns.totals import MOST_OTHER_COLUMNS, has_total_word, may_hold_totals
from fairboot.data.files.pieces import is_parquet, read_pieces
from fairboot.data.files.sources import files_of, is_in_parts, partition_values
from fairboot.data.table import ROWS_A_FILE, Request, Table, fold
from fairboot.data.text_type import TEXT
from fairboot.spec.table import TableSpec


def is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _pieces(path: Path, table: Table, request: Request) -> Iterator[pd.DataFrame]:
    """Indexed like the table. Files of one folder may differ in these columns."""
    names = [name for name in table.header if not request.names(name)]
    for number, file in enumerate(files_of(path)):
        in_folders = partition_values(file) if is_in_parts(path) else {}
        wanted = [name for name in table.frame if fold(name) not in map(fold, in_folders)]
        optional = names
        if is_parquet(file):
            import pyarrow.parquet as pq

            optional = [field.name for field in pq.read_schema(file) if is_text(field.type)]
        source = str(file) if is_in_parts(path) else request.source
        again = Request(source, wanted, request.reading, member=request.member)
        again = replace(again, optional=optional[:MOST_OTHER_COLUMNS])
        for piece in read_pieces(file, again):
            frame = piece.frame.loc[:, ~piece.frame.columns.duplicated()].assign(**in_folders)
            frame = frame[[name for name in frame if not request.names(name)]]
            yield frame.set_axis(frame.index + number * ROWS_A_FILE)


def _has_others(table: Table, request: Request) -> bool:
    has_named = not table.frame.empty and all(
        table.has(name) or "+" in name for name in request.wanted
    )
    return has_named and not request.all_columns and not all(map(request.names, table.header))


def with_other_columns(table: Table, path: Path, request: Request, spec: TableSpec) -> Table:
    """For a table that is held whole."""
    if not (may_hold_totals(spec, len(table.frame)) and _has_others(table, request)):
        return table
    others = pd.concat(_pieces(path, table, request))
    return replace(table, frame=table.frame.join(others))


def total_words(first: Table, path: Path, request: Request, spec: TableSpec) -> pd.DataFrame:
    """For a table that is too large to hold: only the cells that have such a word."""
    marked = []
    if may_hold_totals(spec) and _has_others(first, request):
        for piece in _pieces(path, first, request):
            words = piece.where(piece.apply(has_total_word)).dropna(how="all")
            if len(words):
                marked.append(words.dropna(how="all", axis=1))
            # Subtotals of a value recur, and one at the very end shows in the arithmetic.
            if not marked and not spec.count:
                break
    return pd.concat(marked).astype(TEXT) if marked else pd.DataFrame()
