rule scan_model:
    """Search for subgroups that fare worse under one model, on the first split's rows."""
    input:
        settings=settings(
            "scan_model",
            scan=lambda wildcards: design.dataset(wildcards).scan.model_dump(),
            standard=slices.standard,
            favorable=lambda wildcards: design.dataset(wildcards).is_favorable,
        ),
        rows=rules.prepare_data.output.rows,
        decisions=lambda wildcards: (
            of_models(rules.postprocess_model.output.decisions, [wildcards])[0]
            if design.is_trained(wildcards)
            else []
        ),
    output:
        analysis=MODEL / "scan.json",
    log:
        LOGS / "scan_model/{dataset}.{learner}.{inputs}.{mitigation}.log",
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=20),
        runtime=needs.time(per_megabyte=0.5),
    params:
        step=session.command,
    shell:
        "{params.step} scan_model --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-decisions {input.decisions:q}"
        " --out-analysis {output.analysis:q} --log {log:q}"


rule count_part:
    """Read one file of a monitored dataset, and count its rows that are alike."""
    input:
        settings=settings(
            "count_part",
            table=slices.reading,
            member=lambda wildcards: design.dataset(wildcards).member,
        ),
        source=lambda wildcards: user_files([slices.parts(wildcards)[wildcards.part]]),
    output:
        counted=DATA / "parts/{part}.parquet",
    log:
        LOGS / "count_part/{dataset}.{part}.log",
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=20),
        runtime=needs.time(per_megabyte=0.5),
    params:
        step=session.command,
    shell:
        "{params.step} count_part --settings {input.settings:q} --threads {threads}"
        " --in-source {input.source:q} --out-counted {output.counted:q} --log {log:q}"


rule join_parts:
    """Check a monitored dataset's counts as one table, and put them in periods."""
    input:
        settings=settings(
            "join_parts",
            table=slices.reading,
            member=lambda wildcards: design.dataset(wildcards).member,
            path=slices.path,
            files=slices.sources,
        ),
        parts=lambda wildcards: expand(
            rules.count_part.output.counted,
            dataset=wildcards.dataset,
            part=slices.parts(wildcards),
        ),
    output:
        rows=DATA / "periods.parquet",
    log:
        LOGS / "join_parts/{dataset}.log",
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=20),
        runtime=needs.time(per_megabyte=0.5),
    params:
        step=session.command,
    shell:
        "{params.step} join_parts --settings {input.settings:q} --threads {threads}"
        " --in-parts {input.parts:q} --out-rows {output.rows:q} --log {log:q}"


rule monitor_model:
    """Follow one model's gaps over the periods."""
    input:
        settings=settings(
            "monitor_model",
            table=slices.reading,
            standard=slices.standard,
        ),
        rows=rules.join_parts.output.rows,
    output:
        analysis=MODEL / "monitor.json",
    log:
        LOGS / "monitor_model/{dataset}.{learner}.{inputs}.{mitigation}.log",
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=20),
        runtime=needs.time(per_megabyte=0.5),
    params:
        step=session.command,
    shell:
        "{params.step} monitor_model --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --out-analysis {output.analysis:q} --log {log:q}"
