rule bootstrap_shard:
    """Draw one shard of resampled confusion counts."""
    input:
        unpack(study.inputs("bootstrap_shard")),
    output:
        **OUTPUTS["bootstrap_shard"],
    log:
        study.log("bootstrap_shard"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("bootstrap_shard"),
        runtime=study.minutes("bootstrap_shard"),
    params:
        step=study.command("bootstrap_shard"),
    shell:
        "{params.step} {threads} {log:q}"


rule bootstrap_rows:
    """Draw one shard of the metrics that need more than counts."""
    input:
        unpack(study.inputs("bootstrap_rows")),
    output:
        **OUTPUTS["bootstrap_rows"],
    log:
        study.log("bootstrap_rows"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("bootstrap_rows"),
        runtime=study.minutes("bootstrap_rows"),
    params:
        step=study.command("bootstrap_rows"),
    shell:
        "{params.step} {threads} {log:q}"
