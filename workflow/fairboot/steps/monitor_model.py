from fairboot.core.analysis import joined
from fairboot.core.standard import Standard
from fairboot.spec.table import TableSpec
from fairboot.stats.watch.monitoring import monitored, monitored_sizes
from fairboot.steps.job import Job
from fairboot.stored.analyses import write_analysis
from fairboot.stored.datasets import read_dataset


def run(job: Job) -> None:
    spec = TableSpec.model_validate(job.settings["table"])
    standard = Standard(**job.settings["standard"])
    dataset = read_dataset(job.input("rows"))
    parts = []
    for attribute in dataset.attributes:
        outputs = dataset.outputs(attribute, job.names["learner"])
        gaps = monitored(outputs, dataset.period, spec, standard, len(dataset.attributes))
        sizes = monitored_sizes(outputs, dataset.period, spec)
        parts.append(joined([gaps, sizes]).about(job.subject(attribute.name)))
    write_analysis(job.outputs["analysis"], joined(parts))
