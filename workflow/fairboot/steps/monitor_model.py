from fairboot.core.table_spec import TableSpec
from fairboot.stats.monitoring import monitored, monitored_sizes
from fairboot.stats.verdicts import Standard
from fairboot.steps.job import Job
from fairboot.stored.analyses import write_tables
from fairboot.stored.datasets import read_dataset


def run(job: Job) -> None:
    spec, standard = (
        TableSpec.model_validate(job.settings["table"]),
        Standard(**job.settings["standard"]),
    )
    dataset = read_dataset(job.input("rows"))
    outputs = dataset.by_attribute(job.names["learner"])
    tables = monitored_sizes(outputs, dataset.period, spec)
    tables["periods"] = monitored(outputs, dataset.period, spec, standard)
    place = job.names | {"split": 0}
    write_tables(
        job.outputs["analysis"],
        {name: [place | row for row in rows] for name, rows in tables.items()},
    )
