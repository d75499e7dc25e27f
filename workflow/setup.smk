# Snakemake puts this folder on the import path, so a checkout runs the package beside this file.
from fairboot.pipeline.layout import OUTPUTS, STAGES
from fairboot.pipeline.run import Run

study = Run(workflow, config)


report: "captions/study.rst"


wildcard_constraints:
    dataset=r"[\w-]+",
    learner=r"[\w-]+",
    inputs=r"\w+",
    mitigation=r"[\w-]+",
    splits=r"splits\d+-\d+",
    shard=r"shard\d+-\d+",
    number=r"\d+",


# Every node that is not proven current waits for this marker, and so runs.
rule mark_outdated:
    output:
        study.marker,
    log:
        "results/logs/mark_outdated.log",
    localrule: True
    conda:
        study.environment
    shell:
        "touch {output:q} 2> {log:q}"
