rule train_model:
    """Fit one learner on one set of inputs, and score every row."""
    input:
        settings=settings(
            "train_model",
            seed=study.seed,
            learner=slices.learner,
        ),
        rows=rules.prepare_data.output.rows,
        features=rules.prepare_data.output.features,
        held=rules.split_rows.output.held,
    output:
        scores=LEARNER / "scores.{splits}.parquet",
    log:
        LOGS / "train_model/{dataset}.{learner}.{inputs}.{splits}.log",
    benchmark:
        BENCHMARKS / "train_model/{dataset}.{learner}.{inputs}.{splits}.tsv"
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=30),
        runtime=needs.time(per_megabyte=needs.fitting),
    params:
        step=session.command,
    shell:
        "{params.step} train_model --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-features {input.features:q} --in-held {input.held:q}"
        " --out-scores {output.scores:q} --log {log:q}"


rule crossfit_model:
    """Score the training rows out of fold, for post-processing to fit on."""
    input:
        settings=settings(
            "crossfit_model",
            seed=study.seed,
            learner=slices.learner,
        ),
        rows=rules.prepare_data.output.rows,
        features=rules.prepare_data.output.features,
        held=rules.split_rows.output.held,
    output:
        scores=LEARNER / "out_of_fold.{splits}.parquet",
    log:
        LOGS / "crossfit_model/{dataset}.{learner}.{inputs}.{splits}.log",
    benchmark:
        BENCHMARKS / "crossfit_model/{dataset}.{learner}.{inputs}.{splits}.tsv"
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=30),
        runtime=needs.time(per_megabyte=needs.out_of_fold),
    params:
        step=session.command,
    shell:
        "{params.step} crossfit_model --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-features {input.features:q} --in-held {input.held:q}"
        " --out-scores {output.scores:q} --log {log:q}"


rule train_mitigated:
    """Fit a learner with a mitigation that acts before or during training."""
    input:
        settings=settings(
            "train_mitigated",
            seed=study.seed,
            learner=slices.learner,
            mitigation=slices.mitigation,
        ),
        rows=rules.prepare_data.output.rows,
        features=rules.prepare_data.output.features,
        held=rules.split_rows.output.held,
    output:
        decisions=MODEL / "decisions.{splits}.parquet",
        units=MODEL / "units.{splits}.parquet",
    log:
        LOGS / "train_mitigated/{dataset}.{learner}.{inputs}.{mitigation}.{splits}.log",
    benchmark:
        BENCHMARKS / "train_mitigated/{dataset}.{learner}.{inputs}.{mitigation}.{splits}.tsv"
    wildcard_constraints:
        inputs=TRAINED,
        mitigation=any_of(design.mitigations("before", "during")),
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=40),
        runtime=needs.time(per_megabyte=needs.mitigating),
    params:
        step=session.command,
    shell:
        "{params.step} train_mitigated --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-features {input.features:q} --in-held {input.held:q}"
        " --out-decisions {output.decisions:q} --out-units {output.units:q} --log {log:q}"


rule certify_model:
    """Fit a learner on some training rows, and certify its cut-offs on the others."""
    input:
        settings=settings(
            "certify_model",
            seed=study.seed,
            learner=slices.learner,
            mitigation=slices.mitigation,
        ),
        rows=rules.prepare_data.output.rows,
        features=rules.prepare_data.output.features,
        held=rules.split_rows.output.held,
    output:
        decisions=MODEL / "decisions.{splits}.parquet",
        units=MODEL / "units.{splits}.parquet",
    log:
        LOGS / "certify_model/{dataset}.{learner}.{inputs}.{mitigation}.{splits}.log",
    benchmark:
        BENCHMARKS / "certify_model/{dataset}.{learner}.{inputs}.{mitigation}.{splits}.tsv"
    wildcard_constraints:
        inputs=TRAINED,
        mitigation=any_of(design.mitigations("certifying")),
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=40),
        runtime=needs.time(per_megabyte=needs.mitigating),
    params:
        step=session.command,
    shell:
        "{params.step} certify_model --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-features {input.features:q} --in-held {input.held:q}"
        " --out-decisions {output.decisions:q} --out-units {output.units:q} --log {log:q}"
