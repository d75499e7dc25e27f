"""From whatever an audit is given to a table: whole if it is small, and else summarised."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairboot.data.arrays import side_by_side
from fairboot.data.columns.cut_offs import Window
from fairboot.data.columns.totals import MOST_OTHER_COLUMNS, may_hold_totals
from fairboot.data.engines.interrupts import interruptible
from fairboot.data.files.pieces import (
    is_parquet,
    joined,
    read_pieces,
    reading,
    refuse_copies,
    refuse_unlike,
    with_progress,
)
from fairboot.data.files.sources import files_of, is_in_parts, partition_values, refuse_address
from fairboot.data.files.typed import from_arrow
from fairboot.data.loading import named_columns, window_of_cut_off
from fairboot.data.other_columns import is_text, total_words, with_other_columns
from fairboot.data.table import Request, Table, column_names, fold
from fairboot.data.text_type import TEXT
from fairboot.errors import InputError
from fairboot.spec.table import TableSpec

MOST_COUNTS = 5  # of a large table, to find its median
HELD_WHOLE = 1_000_000  # rows; below this, starting an engine takes longer than it saves
IN_MEMORY = "the DataFrame"


def _is_text(field: pa.Field | None) -> bool:
    """None is for a column that a folder's name gives."""
    return field is None or is_text(field.type)


def _other_names(texts: list[str], request: Request, spec: TableSpec) -> list[str]:
    """Those of the columns of text that an engine is to search for rows of totals."""
    copies = Counter(map(fold, texts))
    others = [name for name in texts if not request.names(name) and copies[fold(name)] == 1]
    others = [name for name in others if not _is_pattern(name)]
    return others[:MOST_OTHER_COLUMNS] if may_hold_totals(spec) else []


def _is_pattern(name: str) -> bool:
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def _large_parquet(
    path: Path, request: Request, spec: TableSpec, window: Window | None
) -> Table | None:
    """None if it is not Parquet, is small, or has names that DuckDB would confuse."""
    parts, rows, first, header = files_of(path), 0, list[str](), list[str]()
    if not all(map(is_parquet, parts)):
        return None
    import pyarrow.parquet as pq

    layouts: dict[tuple, list[Path]] = {}
    for file in parts:
        with reading(str(file)):
            about = pq.read_metadata(file)
        own = column_names((schema := about.schema.to_arrow_schema()).names)
        fields = dict(zip(map(fold, own), schema, strict=True))
        if is_in_parts(path):
            own += [name for name in partition_values(file) if fold(name) not in map(fold, own)]
        names = [own[at] for at in request.picked(own)]
        if len(set(map(fold, own))) < len(own) or "file_row_number" in fields:
            return None
        if file == parts[0]:
            first, header = names, own
            texts = [name for name in own if _is_text(fields.get(fold(name)))]
            others = _other_names(texts, request, spec)
        rows += about.num_rows
        refuse_unlike(names, first, file, parts[0])
        text_fields = {name: field for name, field in fields.items() if is_text(field.type)}
        layout = (
            *(fields.get(fold(name)) for name in first),
            *(text_fields.get(fold(name)) for name in others),
        )
        layouts.setdefault(layout, []).append(file)
    if rows <= HELD_WHOLE or not first:
        return None
    from fairboot.data.engines.streaming import collapse_parquet

    refuse_copies(parts, request)
    request.note_idle("separator", "encoding", "sheet", "columns", "skip")
    like = request.table(pd.DataFrame(columns=first + others), header)
    return collapse_parquet(layouts, rows, replace(like, files=parts), spec, window)


def _with_words(piece: Table, words: pd.DataFrame) -> Table:
    return piece if words.empty else replace(piece, frame=piece.frame.join(words))


def _from_path(path: Path, request: Request, spec: TableSpec, window: Window | None) -> Table:
    if table := _large_parquet(path, request, spec, window):
        return table
    pieces = with_progress(read_pieces(path, request), request.source)
    held, rows = [], 0
    for piece in pieces:
        held.append(piece)
        rows += len(piece.frame)
        if rows > HELD_WHOLE and all(dtype == TEXT for dtype in piece.frame.dtypes):
            from fairboot.data.engines.streaming import collapse_pieces

            words = total_words(held[0], path, request, spec)
            rest = (_with_words(later, words) for later in pieces)
            return collapse_pieces(_with_words(joined(held), words), rest, spec, window)
    return with_other_columns(joined(held), path, request, spec)


def _from_pandas(frame: pd.DataFrame, request: Request) -> Table:
    taken = set(map(fold, frame.columns))
    levels = [n for n in frame.index.names if n is not None and fold(n) not in taken]
    if levels:
        frame = frame.reset_index(levels)
    header = column_names(frame.columns)
    numbered = frame.set_axis(header, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return request.table(numbered, header)


def _refuse_unaddressable(names: list[str], request: Request) -> None:
    """An engine would take the first of two columns, and some names for patterns."""
    wanted = [name for name in names if request.names(name)]
    for name in wanted:
        if wanted.count(name) > 1:
            raise InputError(f"{IN_MEMORY} has several columns called {name!r}. Keep one.")
        if _is_pattern(name):
            raise InputError(f"{IN_MEMORY}: its engine takes {name!r} for a pattern. Rename it.")


def _is_from(native: Any, *packages: str) -> bool:
    return type(native).__module__.startswith(packages)


def _by_place(frame: Any, places: list[int]) -> Any:
    """Those columns, as c0, c1 and so on. DuckDB may take a name with a dot for a table's."""
    import narwhals.stable.v2 as nw

    if frame.implementation.is_duckdb():
        columns = (f"#{place + 1} as c{at}" for at, place in enumerate(places))
        return nw.from_native(frame.to_native().select(", ".join(columns)))
    return frame.select(**{f"c{at}": nw.nth(place) for at, place in enumerate(places)})


def _from_other_frame(
    native: Any, request: Request, spec: TableSpec, window: Window | None
) -> Table:
    import narwhals.stable.v2 as nw

    from fairboot.data.engines.collapse import collapse

    if _is_from(native, "duckdb", "_duckdb", "pyspark"):
        _refuse_unaddressable(list(getattr(native, "columns", [])), request)
    frame = nw.from_native(native, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise InputError(
            f"A {type(native).__name__} is no table. Give a path, a dict of columns, a frame of"
            " pandas, Polars, Arrow, DuckDB, PySpark or Ibis, or arrays as `y_pred` and"
            " `sensitive_features`."
        )
    schema = frame.collect_schema()
    spelt = schema.names()
    _refuse_unaddressable(spelt, request)
    header = column_names(spelt)
    picked = request.picked(header)
    if not picked:
        return request.table(pd.DataFrame(), header)
    texts = [
        name
        for name, kind in zip(header, schema.dtypes(), strict=True)
        if kind in (nw.String, nw.Categorical, nw.Enum)
    ]
    picked += map(header.index, _other_names(texts, request, spec))
    like = request.table(pd.DataFrame(columns=[header[at] for at in picked]), header)
    if spec.monitor and frame.implementation.name.startswith(("DUCKDB", "PYSPARK")):
        kind = schema[spelt[header.index(like.find(spec.monitor.time))]]
        if zone := getattr(kind, "time_zone", None):
            request.note(
                f"The engine keeps no zone with {spec.monitor.time!r}, so days begin as in its"
                f" session's zone, {zone}. Set that zone, or give dates."
            )
    try:
        frame = _by_place(frame, picked)
        if isinstance(frame, nw.LazyFrame):
            return collapse(frame, like, spec, window)
        return replace(
            like, frame=from_arrow(frame.to_arrow()).set_axis(like.frame.columns, axis=1)
        )
    except InputError:
        raise
    except Exception as error:  # each engine has errors of its own
        cause = str(error).strip().partition("\n")[0]
        raise like.error(
            f"its engine could not give the named columns ({type(error).__name__}: {cause}). Check"
            " that they hold plain values, under plain names."
        ) from error


def _taken_in(given: Any, spec: TableSpec, member: str | None, window: Window | None) -> Table:
    request = Request(IN_MEMORY, named_columns(spec), spec.read, member=member)
    if isinstance(given, str | os.PathLike):
        refuse_address(source := os.fspath(given))
        with reading(source):
            return _from_path(Path(source), replace(request, source=source), spec, window)
    request.note_idle("separator", "encoding", "sheet", "columns", "skip")
    if isinstance(given, Mapping):
        given = side_by_side(given, request.note)
    if isinstance(given, pd.DataFrame):
        return _from_pandas(given, request)
    if isinstance(given, pa.Table):  # whose names may repeat
        header = column_names(given.column_names)
        texts = [name for name, field in zip(header, given.schema, strict=True) if _is_text(field)]
        picked = [*request.picked(header), *map(header.index, _other_names(texts, request, spec))]
        return request.table(from_arrow(given.select(picked)), header)
    # A DuckDB relation has no public way to its connection.
    connection = getattr(given, "_con", None) if _is_from(given, "duckdb", "_duckdb") else None
    with interruptible(connection):
        return _from_other_frame(given, request, spec, window)


def _recounted(table: Table, window: Window, inside: Table) -> Table:
    """With the rows of a finer count in place of those that lie in the window."""
    assert table.sums is not None and table.repeats is not None and inside.repeats is not None
    is_outside = ~window.holds(table)
    frame = pd.concat([table.frame[is_outside], inside.frame])
    sums = pd.concat([table.sums[is_outside], inside.sums])
    repeats = np.r_[table.repeats[is_outside], inside.repeats]
    if not table.numbered:
        frame.index = pd.RangeIndex(1, len(frame) + 1)
    order = frame.index.argsort()
    sums = sums.iloc[order].reset_index(drop=True)
    return replace(table, frame=frame.iloc[order], repeats=repeats[order], sums=sums)


def take_in(given: Any, spec: TableSpec, member: str | None) -> Table:
    """An engine counts again until it has pinned a median or a top share down."""
    table, counts = _taken_in(given, spec, member, None), 1
    while counts < MOST_COUNTS and (window := window_of_cut_off(table, spec)):
        counts += 1
        if counts == MOST_COUNTS:  # however many scores there are
            window = window._replace(keeps_each=True)
        table = _recounted(table, window, _taken_in(given, spec, member, window))
    return table
