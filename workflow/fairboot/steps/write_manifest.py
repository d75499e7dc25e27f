import json
import os
from pathlib import Path

import yaml

from fairboot.report.provenance import study_record
from fairboot.steps.job import Job
from fairboot.storage import FORMAT, checksum, write_text
from fairboot.stored.parquet import read_about


def run(job: Job) -> None:
    record = study_record(job.settings["provenance"], list(map(read_about, job.inputs["rows"])))
    folder = Path(job.outputs["manifest"]).parent
    published = (path for name, paths in job.inputs.items() if name != "rows" for path in paths)
    files = {os.path.relpath(path, folder): checksum(path) for path in published}
    manifest = record | {"format": FORMAT, "files": files}
    config = yaml.safe_dump(
        job.settings["provenance"]["config"], allow_unicode=True, default_flow_style=None
    )
    write_text(job.outputs["config"], config)
    text = json.dumps(manifest, indent=2, sort_keys=True, ensure_ascii=False)
    write_text(job.outputs["manifest"], f"{text}\n")
