from snakemake.utils import min_version

min_version("9.27")


include: "workflow/setup.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/postprocess.smk"
include: "workflow/rules/bootstrap.smk"
include: "workflow/rules/aggregate.smk"
include: "workflow/rules/publish.smk"


rule all:
    default_target: True
    input:
        study.targets("write_tables", "write_ftest", "write_paper_table", "write_report"),
        study.targets("draw_figure", "write_manifest"),


# One named target a stage: `snakemake --cores 8 train`.
for stage, stage_rules in STAGES.items():

    rule:
        name:
            stage
        input:
            study.targets(*stage_rules),


onsuccess:
    study.succeeded()


onerror:
    study.failed()
