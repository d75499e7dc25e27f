from pathlib import Path

from fairboot.data.columns.value_labels import labelled
from fairboot.data.files.pieces import refuse_copies, refuse_unlike, stacked
from fairboot.data.loading import load, named_columns
from fairboot.data.table import ROWS_A_FILE, Notation, Request, Table, fold
from fairboot.spec.table import TableSpec
from fairboot.steps.job import Job
from fairboot.storage import digest
from fairboot.stored.datasets import write_dataset
from fairboot.stored.parquet import read_about, read_table


def run(job: Job) -> None:
    spec, abouts = (
        TableSpec.model_validate(job.settings["table"]),
        list(map(read_about, job.inputs["parts"])),
    )
    files, frames, spelt = [Path(about["source"]) for about in abouts], [], dict[str, str]()
    member = job.settings["member"]
    request = Request(job.settings["path"], named_columns(spec), spec.read, member=member)
    refuse_copies(files, request)
    for number, path in enumerate(job.inputs["parts"]):
        frame = read_table(path).to_pandas().set_index(" row")
        for name, labels in abouts[number]["labels"].items():
            frame[name] = labelled(frame[name], dict(labels))
        frame = frame.rename(columns=lambda name: spelt.setdefault(fold(name), name))
        frames.append(frame.set_axis(frame.index + number * ROWS_A_FILE))
        named, first = ([name for name in own if request.names(name)] for own in (frame, frames[0]))
        refuse_unlike(named, first, files[number], files[0])
    frame = stacked([own for own in frames if len(own)] or frames[:1])
    table = Table(
        frame.drop(columns=" repeats"),
        job.settings["path"],
        spec.read,
        list(frame),
        list(dict.fromkeys(note for about in abouts for note in about["notes"])),
        notations={Path(about["source"]): Notation(**about["notation"]) for about in abouts},
        files=files,
        repeats=frame[" repeats"].to_numpy(),
    )
    dataset = load(table, spec)
    job.warn_of_reading(dataset.dropped, dataset.warnings)
    write_dataset(dataset, digest([about["sha256"] for about in abouts]), job.outputs["rows"], None)
