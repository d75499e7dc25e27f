rule aggregate_model:
    """Compute all of one model's statistics."""
    input:
        settings=settings(
            "aggregate_model",
            seed=study.seed,
            standard=slices.standard,
            score_metrics=study.score_metrics,
            needs_group=design.needs_group,
            measures=design.measures,
            inapplicable=design.inapplicable_metrics,
            favorable=lambda wildcards: design.dataset(wildcards).is_favorable,
            batches=design.batches,
            shards=design.shards,
        ),
        rows=rules.prepare_data.output.rows,
        decisions=lambda wildcards: of_models(rules.postprocess_model.output.decisions, [wildcards]),
        counts=shards_of_counts,
        rowwise=shards_of_rowwise_metrics,
    output:
        summary=update(MODEL / "summary.csv"),
        analysis=MODEL / "analysis.json",
        overview=MODEL / "overview.json",
    log:
        LOGS / "aggregate_model/{dataset}.{learner}.{inputs}.{mitigation}.log",
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} aggregate_model --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-decisions {input.decisions:q}"
        " --in-counts {input.counts:q} --in-rowwise {input.rowwise:q}"
        " --out-summary {output.summary:q} --out-analysis {output.analysis:q}"
        " --out-overview {output.overview:q} --log {log:q}"


rule examine_numbers:
    """Compute the statistics of an existing model that the paper's resampling does not suit."""
    input:
        settings=settings(
            "examine_numbers",
            standard=slices.standard,
            score_metrics=study.score_metrics,
            value_metrics=slices.gated_values,
            favorable=lambda wildcards: design.dataset(wildcards).is_favorable,
        ),
        rows=rules.prepare_data.output.rows,
    output:
        analysis=MODEL / "numbers.json",
    log:
        LOGS / "examine_numbers/{dataset}.{learner}.{inputs}.{mitigation}.log",
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(per_megabyte=20),
        runtime=needs.time(per_megabyte=0.5),
    params:
        step=session.command,
    shell:
        "{params.step} examine_numbers --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q}"
        " --out-analysis {output.analysis:q} --log {log:q}"


rule compare_models:
    """Test pairs of one dataset's models on the same rows."""
    input:
        settings=settings(
            "compare_models",
            comparisons=slices.comparisons,
            measures=design.measures,
            confidence=study.confidence,
            joint=study.joint,
            accuracy_margin=study.accuracy_margin,
            titles=design.titles,
            folds=design.folds,
            batches=design.batches,
        ),
        rows=rules.prepare_data.output.rows,
        decisions=lambda wildcards: of_models(
            rules.postprocess_model.output.decisions, design.comparisons(wildcards)[0]
        ),
    output:
        comparisons=RESULTS / "models/{dataset}/comparisons.json",
    log:
        LOGS / "compare_models/{dataset}.log",
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(per_megabyte=0.5),
    params:
        step=session.command,
    shell:
        "{params.step} compare_models --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-decisions {input.decisions:q}"
        " --out-comparisons {output.comparisons:q} --log {log:q}"


rule ftest_models:
    """Test the variance ratios of one dataset's models at each significance level."""
    input:
        settings=settings(
            "ftest_models",
            alphas=study.ftest.alphas,
            models=lambda wildcards: design.models(wildcards["dataset"]),
        ),
        analyses=lambda wildcards: of_models(
            rules.aggregate_model.output.analysis, design.models(wildcards.dataset)
        ),
    output:
        ftests=RESULTS / "models/{dataset}/ftest.json",
    log:
        LOGS / "ftest_models/{dataset}.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} ftest_models --settings {input.settings:q} --threads {threads}"
        " --in-analyses {input.analyses:q}"
        " --out-ftests {output.ftests:q} --log {log:q}"
