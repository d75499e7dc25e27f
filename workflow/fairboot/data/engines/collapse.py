"""Have a table's own engine count the rows that are alike, so that only those counts come back.

Rows are alike if an audit cannot tell them apart: equal in each column of categories, and on the
same side of every threshold and cut point. One of them then stands for all, and is read and
checked like a row of any other table.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from functools import reduce
from operator import add, mul, or_

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from fairboot.core.summary import BANDS_AN_E_FOLD
from fairboot.data.columns.cut_offs import Window
from fairboot.data.columns.groups import parts_of
from fairboot.data.columns.numbers import stand_ins
from fairboot.data.columns.totals import TOTAL_WORD
from fairboot.data.engines import bands
from fairboot.data.files.typed import from_arrow
from fairboot.data.loading import named_columns
from fairboot.data.table import ROWS_A_FILE, Request, Table, fold
from fairboot.limits import MAX_DISTINCT_ROWS
from fairboot.spec.columns import Selection
from fairboot.spec.table import TableSpec

ROW = "row"  # a column of row numbers, if the frame has one
_MOST_EDGES = 100
_TIME_OF_DAY = r"[T ][0-9]{1,2}:[0-9]{2}.*$"
# Text that is the same number whichever is the decimal mark. 1.234 is not, and is kept as text.
_PLAIN = (
    r"^-?([0-9]+|[0-9]+[.,]([0-9]{1,2}|[0-9]{4,})|(0|[0-9]{4,})[.,][0-9]{3})([eE][+-]?[0-9]+)?$"
)


def compared_columns(table: Table, spec: TableSpec) -> dict[str, list[float]]:
    """The columns that are only summed, or compared with a few numbers, with those numbers."""
    edges, by_value = (
        defaultdict[str, list](list),
        {*spec.clusters, spec.label and spec.label.column},
    )

    def select(column: str, selection: Selection | None) -> None:
        if selection is None or selection.values is not None:
            by_value.add(column)
        else:
            edges[table.find(column)] += [selection.min, selection.max]

    for column, how in (part for name in spec.sensitive for part in parts_of(table, spec, name)):
        if how.cuts:
            edges[column] += how.cuts
        else:
            select(column, how.protected)
    for column, selection in spec.keep.items():
        select(column, selection)
    for column, cuts in spec.scan.cuts.items() if spec.scan else ():
        edges[table.find(column)] += cuts
    by_value.update(spec.control)
    for model in spec.decisions.values():
        by_value.add(model.column)
        if model.score is not None:
            edges[table.find(model.score)].append(
                None if model.has_relative_cut else model.threshold
            )
        if model.value is not None:
            edges[table.find(model.value)].append(0.0)
    for column in filter(None, (spec.weight, spec.count)):
        edges[table.find(column)].append(0.0)
    exact = {
        table.find(column) for column in [*by_value, *spec.exact_columns] if isinstance(column, str)
    }
    copies = Counter(map(fold, table.frame.columns))  # whose every value must be compared
    return {
        column: sorted({*stand_ins(table), *own} - {None})
        for column, own in edges.items()
        if column not in exact and copies[fold(column)] == 1 and len(own) <= _MOST_EDGES
    }


def _as_number(name: str, dtype: nw.dtypes.DType) -> tuple[nw.Expr, list[nw.Expr]]:
    """A column's numbers, and what else must be equal in rows that are alike."""
    if dtype.is_numeric():
        number = nw.col(name).cast(nw.Float64)
        return number.fill_nan(None) if dtype.is_float() else number, []
    text = nw.col(name).str.strip_chars()
    plain, marks = text.str.contains(_PLAIN), [text.str.contains(m, literal=True) for m in ".,"]
    number = nw.when(plain).then(text.str.replace_all(",", ".", literal=True)).cast(nw.Float64)
    # Beside percentages, 0 is the one number that needs no sign.
    return number, [nw.when(~plain).then(text), number == 0, *marks]


def _side(number: nw.Expr, edges: list[float], dtype: nw.dtypes.DType) -> nw.Expr:
    """Numbers that lie between the same two edges, or on the same one, get the same value."""
    if dtype == nw.Float32:
        with np.errstate(over="ignore"):
            edges = np.array(edges, np.float32).clip(-1e38, 1e38).tolist()
    tests = [test for edge in edges for test in (number > edge, number >= edge)]
    tests += [number > sys.float_info.max / 2, number > -sys.float_info.max / 2]  # infinities
    return reduce(add, (test.cast(nw.Int32) for test in tests))


def other_columns(like: Table, spec: TableSpec) -> list[str]:
    """Those that nobody named, which are there only to show rows of totals."""
    request = Request(like.source, named_columns(spec), spec.read)
    return [name for name in like.frame.columns if not request.names(name)]


def time_column(like: Table, spec: TableSpec) -> str | None:
    """A monitor's, unless it has another use, for which the time of day would matter."""
    unmonitored = named_columns(spec.model_copy(update={"monitor": None}))
    if spec.monitor is None or Request("", unmonitored, spec.read).names(spec.monitor.time):
        return None
    return like.find(spec.monitor.time)


def _same_day(column: str, dtype: nw.dtypes.DType) -> list[nw.Expr]:
    """What is equal only in times of one day; nothing for a type that has no time of day."""
    time = nw.col(column)
    if dtype == nw.String:
        has_time = time.str.contains(":", literal=True)
        return [nw.when(has_time).then(time.str.replace_all(_TIME_OF_DAY, "")).otherwise(time)]
    if not isinstance(dtype, nw.Datetime):
        return []
    if dtype.time_zone is None:
        return [time.dt.date()]
    # Engines differ in whose midnight they take, but every zone's is on a quarter of an hour.
    return [time.dt.truncate("1h"), (time.dt.minute() / 15).floor()]


def _total_word(column: str) -> nw.Expr:
    text = nw.col(column).cast(nw.String)
    return nw.when(text.str.to_lowercase().str.contains(TOTAL_WORD)).then(text)


def _file_key(like: Table, spec: TableSpec, texts: dict[str, str]) -> list[nw.Expr]:
    """Each file has its own decimal mark and order of dates, so such text stays with its file."""
    numeric = [*compared_columns(like, spec), *spec.exact_columns, spec.weight, spec.count]
    numeric += [model.score for model in spec.decisions.values()]
    numeric += [*spec.keep, *spec.control, *(spec.scan.cuts if spec.scan else ())]
    numeric += [
        column
        for attribute in spec.sensitive
        for column, how in parts_of(like, spec, attribute)
        if how.cuts or how.protected
    ]
    patterns = {like.find(name): "[.,]" for name in numeric if name}
    if spec.monitor:
        patterns[like.find(spec.monitor.time)] = "^[^0-9]*[0-9]{1,2}[^0-9]"  # no year of 4 digits
    tests = [
        nw.col(column).cast(nw.String).str.contains(patterns[name]).fill_null(False)
        for column, name in texts.items()
        if name in patterns
    ]
    return [nw.when(reduce(or_, tests)).then((nw.col(ROW) / ROWS_A_FILE).floor())] if tests else []


def _in_its_zone(column: pd.Series, dtype: nw.dtypes.DType) -> pd.Series:
    """An engine may hand times back in UTC."""
    if isinstance(dtype, nw.Datetime) and isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(dtype.time_zone or column.dt.tz)
    return column


def _count_alike(
    frame: nw.LazyFrame, like: Table, spec: TableSpec, window: Window | None, sample: nw.LazyFrame
) -> tuple[nw.LazyFrame, list]:
    """The query, and the names of the sums in it."""
    schema = frame.collect_schema()
    compared = compared_columns(like, spec)
    names = {f"c{at}": name for at, name in enumerate(like.frame.columns)}
    others = other_columns(like, spec)
    derived: dict[str, nw.Expr] = {}
    keys: list[nw.Expr] = []
    binned: dict[str, str] = {}
    for column, name in names.items():
        if name in others:
            derived[column] = _total_word(column)
        elif name in compared and (schema[column].is_numeric() or schema[column] == nw.String):
            derived[f"x{column}"], more = _as_number(column, schema[column])
            keys += [_side(nw.col(f"x{column}"), compared[name], schema[column]), *more]
            binned[name] = column
        elif name == time_column(like, spec) and (day := _same_day(column, schema[column])):
            keys += day
            binned[name] = column
    if len(like.files) > 1:
        texts = {c: name for c, name in names.items() if schema[c] in (nw.String, nw.Categorical)}
        keys += _file_key(like, spec, texts)
    count, weight = (
        nw.col(f"x{binned[found]}") if column and (found := like.find(column)) in binned else None
        for column in (spec.count, spec.weight)
    )
    summed = {}
    extremes = {}
    if count is not None:
        keys.append(count % 1 == 0)
        summed["count"] = count
        extremes = {"smallest": count.min(), "largest": count.max()}  # to tell rows of totals
    if weight is not None:
        people = nw.lit(1.0) if count is None else count.fill_null(1.0)
        summed |= {"people": people, "weight": people * weight, "square": people * weight * weight}
        if not spec.cluster:  # the bootstrap draws rows of about one weight together
            usable = (weight > 0) & (weight < sys.float_info.max)
            keys.append((nw.when(usable).then(weight).log() * BANDS_AN_E_FOLD + 0.5).floor())
    model = next(iter(spec.decisions.values()))
    banded = model.value or (model.score if model.has_relative_cut else None)
    if banded and (found := like.find(banded)) in binned:
        number, sample = nw.col(f"x{binned[found]}"), sample.with_columns(**derived)
        if model.value:
            # Where the engine cannot read an amount, it is the same in all the rows that are alike.
            amounts = [x.fill_null(1.0) for x in (count, weight) if x is not None]
            banding = bands.of_values(sample, number, reduce(mul, amounts, nw.lit(1.0)), spec.log)
        else:
            banding = bands.of_scores(sample, number, model.top or 0.5, window)
        keys += banding.keys
        summed |= banding.summed
        extremes |= banding.extremes
    named_keys = {f"k{at}": key for at, key in enumerate(keys)}
    if derived:
        frame = frame.with_columns(**derived)
    if window is not None:
        frame = frame.filter(number.is_between(window.low, window.high))
    if named_keys:
        frame = frame.with_columns(**named_keys, **summed)
    least = [*binned.values(), *([ROW] if ROW in schema else [])]
    counted = frame.group_by(*(c for c in names if c not in least), *named_keys).agg(
        nw.len().alias("repeats"),
        *(nw.col(column).min() for column in least),
        *(nw.col(column).sum() for column in summed),
        **extremes,
    )
    return counted, [*summed, *extremes]


def collapse(
    frame: nw.LazyFrame,
    like: Table,
    spec: TableSpec,
    window: Window | None,
    sample: nw.LazyFrame | None = None,
) -> Table:
    """`frame` has the columns of `like`, named c0, c1…, and perhaps `ROW`.

    If it can be read only once, `sample` has some of its rows.
    """
    schema = frame.collect_schema()
    query, sums = _count_alike(frame, like, spec, window, frame if sample is None else sample)
    if not spec.cluster:
        query = query.head(MAX_DISTINCT_ROWS + 1)
    counted = query.collect(backend="pyarrow").to_native()
    if not spec.cluster and len(counted) > MAX_DISTINCT_ROWS:
        raise like.error(
            f"the named columns make over {MAX_DISTINCT_ROWS:,} different rows, which is the limit."
            " Give `cuts` (--cut) for a number that divides groups, and scores as `score`."
            " Round a `value` that has a label, a numeric control, or a score that has no"
            " threshold."
            + (f" Give {spec.monitor.time!r} as dates or timestamps." if spec.monitor else "")
        )
    if ROW in schema:
        counted = counted.sort_by(ROW)
    rows = from_arrow(counted.select([f"c{at}" for at in range(like.frame.shape[1])]))
    rows = rows.assign(**{column: _in_its_zone(rows[column], schema[column]) for column in rows})
    if ROW in schema:
        rows.index = counted[ROW].to_numpy()
    return replace(
        like,
        frame=rows.set_axis(like.frame.columns, axis=1),
        numbered=ROW in schema,
        repeats=counted["repeats"].to_numpy().astype(np.int64),
        sums=pd.DataFrame({name: counted[name].to_numpy() for name in sums}, dtype=float),
    )
