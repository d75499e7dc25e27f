from pathlib import Path

from fairboot.data.files.sources import fingerprint
from fairboot.data.study_rows import load_file
from fairboot.errors import InputError
from fairboot.spec.dataset import FixedTest
from fairboot.spec.table import TableSpec
from fairboot.steps.job import Job
from fairboot.stored.datasets import write_dataset


def run(job: Job) -> None:
    file, stated = Path(job.input("source")), job.settings["sha256"]
    # An importing workflow may have put another input in place of the config's.
    if job.inputs["source"] == job.settings["files"]:
        file = Path(job.settings["path"])
    found = fingerprint(file)
    if stated and stated.lower() != found:
        raise InputError(
            f"{file} has the SHA-256 {found}, not {stated}. If the file is right, update `sha256`."
        )
    spec = TableSpec.model_validate(job.settings["table"])
    test = job.settings["test"] and FixedTest.model_validate(job.settings["test"])
    test_found = fingerprint(Path(test.path)) if test and test.path else None
    dataset = load_file(file, spec, job.settings["member"], job.settings["url"], test)
    for path, before in ((file, found), (test and test.path, test_found)):
        if path and fingerprint(Path(path)) != before:
            raise InputError(f"{path} changed while it was read. Run again.")
    if dataset.target is not None and dataset.decisions:
        raise InputError(
            "the label is an amount, so a study cannot test decisions on it. Remove the"
            " threshold, or use `fairboot audit`."
        )
    job.warn_of_reading(dataset.dropped, dataset.warnings)
    rows, features = job.outputs["rows"], job.outputs["features"]
    write_dataset(dataset.uncounted(), found, rows, features, test_found)
