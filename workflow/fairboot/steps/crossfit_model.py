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
                found = fit.learner.out_of_fold(fit.training_rows(dataset.attributes[0]))
            records.append(fit.place | {"part": "training"} | vars(found))
    write_records(job.outputs["scores"], records)
