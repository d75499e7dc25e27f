from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import pyarrow as pa

from fairboot.data.columns.value_labels import labels_of
from fairboot.data.files.pieces import read_part
from fairboot.data.loading import named_columns
from fairboot.data.other_columns import total_words
from fairboot.data.table import Request
from fairboot.data.text_type import TEXT
from fairboot.spec.table import TableSpec
from fairboot.steps.job import Job
from fairboot.storage import checksum
from fairboot.stored.parquet import write_table


def run(job: Job) -> None:
    file, spec = Path(job.input("source")), TableSpec.model_validate(job.settings["table"])
    request = Request(str(file), named_columns(spec), spec.read, member=job.settings["member"])
    table = read_part(file, request)
    frame = table.without_copies().frame
    frame = frame.join(total_words(table, file, request, spec))
    labels = {name: labels_of(column) for name, column in frame.items() if labels_of(column)}
    frame = frame.astype(dict.fromkeys(labels, object)).astype(dict.fromkeys(labels, float))
    frame = frame.astype({name: TEXT for name, kind in frame.dtypes.items() if kind.kind == "O"})
    kind = frame.groupby(list(frame), dropna=False, sort=False).ngroup()
    first = ~kind.duplicated()
    counted = pa.Table.from_pandas(frame[first], preserve_index=False)
    counted = counted.append_column(" row", pa.array(frame.index[first], pa.int64()))
    counted = counted.append_column(
        " repeats", pa.array(kind.value_counts()[kind[first]], pa.int64())
    )
    about: dict[str, Any] = {"sha256": checksum(file), "notation": asdict(table.notation)}
    about["labels"] = {name: list(map(astuple, of_column)) for name, of_column in labels.items()}
    write_table(job.outputs["counted"], counted, source=str(file), notes=table.notes, **about)
