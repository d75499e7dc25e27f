rule download_data:
    """Fetch a dataset from its URL. Local, because compute nodes may have no network."""
    input:
        unpack(study.inputs("download_data")),
    output:
        **OUTPUTS["download_data"],
    log:
        study.log("download_data"),
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=study.memory("download_data"),
        runtime=study.minutes("download_data"),
    params:
        step=study.command("download_data"),
    shell:
        "{params.step} {threads} {log:q}"


rule prepare_data:
    """Read and check a dataset."""
    input:
        unpack(study.inputs("prepare_data")),
    output:
        **OUTPUTS["prepare_data"],
    log:
        study.log("prepare_data"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("prepare_data"),
        runtime=study.minutes("prepare_data"),
    params:
        step=study.command("prepare_data"),
    shell:
        "{params.step} {threads} {log:q}"


rule split_rows:
    """Choose the held-out rows of a batch of splits."""
    input:
        unpack(study.inputs("split_rows")),
    output:
        **OUTPUTS["split_rows"],
    log:
        study.log("split_rows"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("split_rows"),
        runtime=study.minutes("split_rows"),
    params:
        step=study.command("split_rows"),
    shell:
        "{params.step} {threads} {log:q}"


rule find_neighbours:
    """Find each held-out row's nearest neighbours, for consistency."""
    input:
        unpack(study.inputs("find_neighbours")),
    output:
        **OUTPUTS["find_neighbours"],
    log:
        study.log("find_neighbours"),
    conda:
        study.environment
    resources:
        mem_mb=study.memory("find_neighbours"),
        runtime=study.minutes("find_neighbours"),
    params:
        step=study.command("find_neighbours"),
    shell:
        "{params.step} {threads} {log:q}"
