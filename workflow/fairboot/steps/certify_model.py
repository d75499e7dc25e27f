from fairboot.models.certified import certified
from fairboot.steps.job import Job
from fairboot.steps.train_mitigated import run as train_mitigated


def run(job: Job) -> None:
    train_mitigated(job, certified)
