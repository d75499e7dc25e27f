rule train_model:
    """Fit one learner on one set of inputs, and score every row."""
    input:
        unpack(study.inputs("train_model")),
    output:
        **OUTPUTS["train_model"],
    log:
        study.log("train_model"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("train_model"),
        runtime=study.minutes("train_model"),
    params:
        step=study.command("train_model"),
    shell:
        "{params.step} {threads} {log:q}"


rule crossfit_model:
    """Score the training rows out of fold, for post-processing to fit on."""
    input:
        unpack(study.inputs("crossfit_model")),
    output:
        **OUTPUTS["crossfit_model"],
    log:
        study.log("crossfit_model"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("crossfit_model"),
        runtime=study.minutes("crossfit_model"),
    params:
        step=study.command("crossfit_model"),
    shell:
        "{params.step} {threads} {log:q}"


rule train_mitigated:
    """Fit a learner with a mitigation that acts before or during training."""
    input:
        unpack(study.inputs("train_mitigated")),
    output:
        **OUTPUTS["train_mitigated"],
    log:
        study.log("train_mitigated"),
    wildcard_constraints:
        inputs=study.trained_inputs,
        mitigation=study.mitigations("before", "during"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("train_mitigated"),
        runtime=study.minutes("train_mitigated"),
    params:
        step=study.command("train_mitigated"),
    shell:
        "{params.step} {threads} {log:q}"
