import json
from pathlib import Path

from fairboot.pipeline.job import Job
from fairboot.report.naming import Naming
from fairboot.report.page import Picture, render
from fairboot.report.results import Results
from fairboot.storage import write_text
from fairboot.stored.analyses import read_tables


def run(job: Job) -> None:
    manifest = json.loads(Path(job.input("manifest")).read_bytes())
    tables = read_tables(job.inputs["overviews"] + job.inputs["comparisons"])
    tables["comparisons"] = [each for each in tables["comparisons"] if each["split"] == 0]
    results = Results(
        tables, Naming(job.settings["titles"]), manifest["config"], job.settings["alphas"]
    )
    pictures = [
        Picture(**figure, png=Path(path).read_bytes())
        for figure, path in zip(job.settings["figures"], job.inputs["figures"], strict=True)
    ]
    write_text(
        job.outputs["page"], render("Fairness study", results, pictures, manifest, job.warnings)
    )
