rule postprocess_model:
    """Turn a trained model's scores into decisions on the held-out rows."""
    input:
        unpack(study.inputs("postprocess_model")),
    output:
        **OUTPUTS["postprocess_model"],
    log:
        study.log("postprocess_model"),
    wildcard_constraints:
        inputs=study.trained_inputs,
        mitigation=study.mitigations("after"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("postprocess_model"),
        runtime=study.minutes("postprocess_model"),
    params:
        step=study.command("postprocess_model"),
    shell:
        "{params.step} {threads} {log:q}"


rule adopt_decisions:
    """Take the decisions of a model that the dataset already holds."""
    input:
        unpack(study.inputs("adopt_decisions")),
    output:
        **OUTPUTS["adopt_decisions"],
    log:
        study.log("adopt_decisions"),
    wildcard_constraints:
        inputs=study.given_inputs,
    conda:
        study.environment
    resources:
        mem_mb=study.memory("adopt_decisions"),
        runtime=study.minutes("adopt_decisions"),
    params:
        step=study.command("adopt_decisions"),
    shell:
        "{params.step} {threads} {log:q}"
