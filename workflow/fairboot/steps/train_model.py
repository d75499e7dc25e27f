from fairboot.models.learners import predict
from fairboot.models.task import training_rows
from fairboot.pipeline.job import Job
from fairboot.steps.fitting import Fit
from fairboot.stored.datasets import read_dataset, read_splits
from fairboot.stored.parquet import write_records


def run(job: Job) -> None:
    dataset, records = read_dataset(job), []
    for split, held in read_splits(job):
        fit = Fit(job, dataset, split, held)
        with job.fitting():
            model = fit.learner.fit(
                training_rows(dataset, dataset.attributes[0], held, fit.training)
            )
            parts = {"training": predict(model, fit.training), "held": predict(model, fit.held)}
            for attribute in dataset.attributes:
                swapped = fit.swapped(attribute)
                parts[f"swapped {attribute.name}"] = (
                    parts["held"] if swapped is fit.held else predict(model, swapped)
                )
        records += [{"split": split, "part": part} | vars(each) for part, each in parts.items()]
    write_records(job.outputs["scores"], records)
