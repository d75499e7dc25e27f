rule aggregate_model:
    """Compute all of one model's statistics."""
    input:
        unpack(study.inputs("aggregate_model")),
    output:
        **OUTPUTS["aggregate_model"],
    log:
        study.log("aggregate_model"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("aggregate_model"),
        runtime=study.minutes("aggregate_model"),
    params:
        step=study.command("aggregate_model"),
    shell:
        "{params.step} {threads} {log:q}"


rule export_resamples:
    """Write every metric in every resample of one model."""
    input:
        unpack(study.inputs("export_resamples")),
    output:
        **OUTPUTS["export_resamples"],
    log:
        study.log("export_resamples"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("export_resamples"),
        runtime=study.minutes("export_resamples"),
    params:
        step=study.command("export_resamples"),
    shell:
        "{params.step} {threads} {log:q}"


rule compare_models:
    """Test pairs of one dataset's models on the same rows."""
    input:
        unpack(study.inputs("compare_models")),
    output:
        **OUTPUTS["compare_models"],
    log:
        study.log("compare_models"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("compare_models"),
        runtime=study.minutes("compare_models"),
    params:
        step=study.command("compare_models"),
    shell:
        "{params.step} {threads} {log:q}"
