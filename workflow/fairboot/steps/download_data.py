from fairboot.data.files.download import download
from fairboot.steps.job import Job
from fairboot.storage import atomically


def run(job: Job) -> None:
    with atomically(job.outputs["file"]) as scratch:
        download(job.settings["url"], job.settings["sha256"], scratch)
