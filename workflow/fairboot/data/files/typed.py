"""Read the files that store their columns' types: Parquet, Stata, SPSS and SAS."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fairboot.data.columns.categories import key
from fairboot.data.columns.value_labels import labelled
from fairboot.data.table import Request, Table, column_names
from fairboot.data.text_type import TEXT, as_text
from fairboot.errors import InputError

STATISTICAL = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".por": "por"}
STATISTICAL |= {".sas7bdat": "sas7bdat", ".xpt": "xport"}


def from_arrow(columns: pa.Table) -> pd.DataFrame:
    """With whole numbers kept exact beside missing values, and rows numbered from 1."""
    frame = columns.to_pandas(
        ignore_metadata=True, split_blocks=True, integer_object_nulls=True, types_mapper=as_text
    )
    numbered = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return numbered.set_axis(column_names(columns.column_names), axis=1)


def read_parquet(path: Path, request: Request) -> Iterator[Table]:
    import pyarrow.parquet as pq

    request.note_idle("separator", "encoding", "sheet", "columns", "skip")
    schema = pq.read_schema(path)
    fields = [schema.field(at) for at in request.picked(schema.names)]
    names = list(dict.fromkeys(f.name for f in fields if not f.name.startswith("__index_level_")))
    # Text is read as codes and distinct values, which is how everything after this works on it.
    text = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
    with pq.ParquetFile(path, read_dictionary=text) as file:
        yield request.table(from_arrow(file.read(names)), schema.names)


def _with_labels(column: pd.Series, labels: dict, request: Request) -> pd.Series:
    """`missing_values` may name a labelled value by its code or by its label."""
    missing = set(map(key, request.reading.missing_values or []))
    absent = [code for code, name in labels.items() if {key(code), key(name)} & missing]
    column = column.mask(column.isin(absent))
    labels = {code: name for code, name in labels.items() if code not in absent and name.strip()}
    if not pd.api.types.is_numeric_dtype(column):  # its codes are text, such as F and M
        return column.replace(labels)
    # Stata also labels its kinds of missing value, whose codes are letters.
    labels = {code: name for code, name in labels.items() if not isinstance(code, str)}
    if column.dtype == np.float32 and labels:
        column = column.astype(TEXT).astype(float)  # so that 0.7 stays 0.7
    return labelled(column, labels) if labels else column


def read_statistical(path: Path, request: Request, suffix: str) -> Iterator[Table]:
    import pyreadstat

    request.note_idle("separator", "sheet", "columns", "skip")
    read = getattr(pyreadstat, f"read_{STATISTICAL[suffix]}")
    options = {"encoding": request.reading.encoding} if request.reading.encoding else {}
    if suffix == ".por":  # which has a table of its own characters
        request.note_idle("encoding")
        options = {}
    try:
        header = read(path, metadataonly=True, **options)[1].column_names
        picked = [header[at] for at in request.picked(header)]
        frame, about = read(path, usecols=picked or header[:1], **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        remedy = "" if suffix == ".por" else ", or name its `encoding` (--encoding)"
        raise InputError(
            f"{request.source} is not a readable {suffix} file ({error}). Save it again{remedy}."
        ) from None
    for name in frame:
        if about.readstat_variable_types[name] == "float":
            frame[name] = frame[name].astype(np.float32)
        if labels := about.variable_value_labels.get(name):
            frame[name] = _with_labels(frame[name], labels, request)
    yield request.table(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), header)
