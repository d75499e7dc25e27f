from fairboot.pipeline.job import Job
from fairboot.stats import paired
from fairboot.stats.measures import group_criteria
from fairboot.stored.analyses import write_tables
from fairboot.stored.datasets import read_dataset
from fairboot.stored.decisions import read_decisions


def run(job: Job) -> None:
    dataset, models, paths = read_dataset(job), job.settings["models"], job.inputs["decisions"]
    criteria = group_criteria(job.settings["measures"], dataset.label is not None)
    alpha, batches, records = 1 - job.settings["confidence"], len(paths) // max(len(models), 1), []
    streams = [
        read_decisions(dataset, paths[at * batches : (at + 1) * batches])
        for at in range(len(models))
    ]
    for decided in zip(*streams, strict=True):  # every model on one split and attribute: one family
        family = [
            models[model]
            | decided[model].place
            | {
                f"baseline_{key}": value
                for key, value in models[baseline].items()
                if key != "dataset"
            }
            | record
            for model, baseline in job.settings["pairs"]
            for record in paired.compare(
                decided[model].outcomes, decided[baseline].outcomes, criteria, alpha
            )
        ]
        records += paired.conclude(family, alpha)
    write_tables(job.outputs["comparisons"], {"comparisons": records})
