import numpy as np
import pyarrow as pa

from fairboot.core.cells import CELLS
from fairboot.core.summary import Units
from fairboot.limits import check_resampling
from fairboot.stats.resampling.resample import resample_units
from fairboot.steps.job import Job
from fairboot.stored import parquet


def _repeated(names: list[str], codes: np.ndarray) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), list(names))


def run(job: Job) -> None:
    (start, stop), tables, blocks = job.settings["shard"], [], []
    for record in parquet.read_records(job.input("units")):
        split, attribute, names = (record.pop(key) for key in ("split", "attribute", "names"))
        check_resampling(len(names), stop)
        counts = resample_units(
            Units(**record),
            (len(names), len(CELLS)),
            job.key("bootstrap", split, attribute),
            start,
            stop,
        )
        resample, group = np.indices(counts.shape[:2]).reshape(2, -1)
        place = {
            "split": np.full(len(group), split),
            "attribute": _repeated([attribute], np.zeros(len(group))),
            "resample": resample + start,
            "group": _repeated(names, group),
        }
        tables.append(
            pa.table(place | dict(zip(CELLS, counts.reshape(-1, len(CELLS)).T, strict=True)))
        )
        blocks.append([split, attribute, len(group)])
    parquet.write_table(job.outputs["counts"], pa.concat_tables(tables), blocks=blocks)
