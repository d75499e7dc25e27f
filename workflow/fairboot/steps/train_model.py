from fairboot.models.learners import predict
from fairboot.steps.fitting import every_fit
from fairboot.steps.job import Job
from fairboot.steps.own_code import own_code
from fairboot.stored.datasets import read_dataset
from fairboot.stored.parquet import write_records


def run(job: Job) -> None:
    dataset, records = read_dataset(job.input("rows"), job.input("features")), []
    with own_code(job, "learner"):
        for fit in every_fit(job, dataset):
            with job.fitting():
                model = fit.learner.fit(fit.training_rows(dataset.attributes[0]))
                parts = {"training": predict(model, fit.training), "held": predict(model, fit.held)}
                for attribute in dataset.attributes:
                    swapped = fit.swapped(attribute)
                    parts[f"swapped {attribute.name}"] = (
                        parts["held"] if swapped is fit.held else predict(model, swapped)
                    )
            place = fit.place | {"chosen": fit.chosen}
            records += [place | {"part": part} | vars(found) for part, found in parts.items()]
    write_records(job.outputs["scores"], records)
