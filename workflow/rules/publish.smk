# `update` leaves a last good result in place until its successor is whole.
rule write_tables:
    """Gather the tidy tables. They withhold nothing, so Snakemake's report leaves them out."""
    input:
        settings=settings(
            "write_tables",
            models=design.models() + design.undecided + design.monitored,
            scanned=design.scanned,
            origins=slices.origins,
            sweeps=design.sweeps,
            idle_keys=slices.idle_keys,
            standard=study.standard(),
            searched=slices.searched,
        ),
        analyses=of_models(rules.aggregate_model.output.analysis, design.models()),
        overviews=of_models(rules.aggregate_model.output.overview, design.models()),
        further=further_analyses,
        comparisons=expand(rules.compare_models.output.comparisons, dataset=design.datasets),
    output:
        **{name: update(RESULTS / "tables" / f"{name}.csv") for name in WRITTEN_TABLES},
    log:
        LOGS / "write_tables/study.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} write_tables --settings {input.settings:q} --threads {threads}"
        " --in-analyses {input.analyses:q} --in-overviews {input.overviews:q}"
        " --in-further {input.further:q} --in-comparisons {input.comparisons:q}"
        " --out {output:q} --log {log:q}"


rule write_ftest:
    """Gather the F-tests."""
    input:
        settings=settings("write_ftest", datasets=design.datasets),
        ftests=expand(rules.ftest_models.output.ftests, dataset=design.datasets),
    output:
        ftest=update(RESULTS / "tables/ftest.csv"),
    log:
        LOGS / "write_ftest/study.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} write_ftest --settings {input.settings:q} --threads {threads}"
        " --in-ftests {input.ftests:q}"
        " --out-ftest {output.ftest:q} --log {log:q}"


rule write_paper_table:
    """Set one table in the paper's layout."""
    input:
        settings=settings(
            "write_paper_table",
            titles=design.titles,
            split_count=study.splits,
            min_cell=study.min_cell,
            number=lambda wildcards: wildcards["number"],
            table=lambda wildcards: vars(design.table(wildcards)),
        ),
        overviews=lambda wildcards: of_models(
            rules.aggregate_model.output.overview, design.table(wildcards).models
        ),
    output:
        md=update(
            report(
                RESULTS / "tables/table{number}.md",
                caption="../captions/paper.rst",
                category="The paper's tables",
                labels={"table": "{number}"},
            )
        ),
        tex=update(RESULTS / "tables/table{number}.tex"),
        terminal=update(RESULTS / "terminal/table{number}.md"),
    log:
        LOGS / "write_paper_table/{number}.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} write_paper_table --settings {input.settings:q} --threads {threads}"
        " --in-overviews {input.overviews:q}"
        " --out-md {output.md:q} --out-tex {output.tex:q}"
        " --out-terminal {output.terminal:q} --log {log:q}"


rule draw_figure:
    """Draw one page of histograms, with their F-tests, or of scatter plots; or a trade-off."""
    input:
        settings=settings(
            "draw_figure",
            titles=design.titles,
            split_count=study.splits,
            sweeps=design.sweeps,
            min_cell=study.min_cell,
            figure=lambda wildcards: vars(design.figure(wildcards)),
        ),
        overviews=lambda wildcards: of_models(
            rules.aggregate_model.output.overview, design.figure(wildcards).models
        ),
        ftests=ftests_shown,
    output:
        png=update(
            report(
                RESULTS / "figures/{figure}.png",
                caption="../captions/figure.rst",
                category="Figures",
                labels={"figure": "{figure}"},
            )
        ),
        pdf=update(RESULTS / "figures/{figure}.pdf"),
    log:
        LOGS / "draw_figure/{figure}.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} draw_figure --settings {input.settings:q} --threads {threads}"
        " --in-overviews {input.overviews:q} --in-ftests {input.ftests:q}"
        " --out-png {output.png:q} --out-pdf {output.pdf:q} --log {log:q}"


rule write_summary:
    """Set the result across splits, or across datasets, as a table and a figure for a paper."""
    input:
        settings=settings(
            "write_summary",
            summary=lambda wildcards: wildcards["summary"],
            titles=design.titles,
            models=design.models(),
            metrics=slices.fairness_metrics,
            origins=slices.origins,
            split_count=study.splits,
            protocols=slices.protocols,
            confidence=study.confidence,
            min_cell=study.min_cell,
        ),
        overviews=of_models(rules.aggregate_model.output.overview, design.models()),
        comparisons=expand(rules.compare_models.output.comparisons, dataset=design.datasets),
    output:
        md=update(RESULTS / "tables/{summary}.md"),
        tex=update(RESULTS / "tables/{summary}.tex"),
        terminal=update(RESULTS / "terminal/{summary}.md"),
        png=update(
            report(
                RESULTS / "figures/{summary}.png",
                caption="../captions/summary.rst",
                category="Figures",
                labels={"figure": "{summary}"},
            )
        ),
        pdf=update(RESULTS / "figures/{summary}.pdf"),
    log:
        LOGS / "write_summary/{summary}.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} write_summary --settings {input.settings:q} --threads {threads}"
        " --in-overviews {input.overviews:q} --in-comparisons {input.comparisons:q}"
        " --out-md {output.md:q} --out-tex {output.tex:q} --out-terminal {output.terminal:q}"
        " --out-png {output.png:q} --out-pdf {output.pdf:q} --log {log:q}"


rule write_report:
    """Write the page of findings, and its opening sentences as text."""
    input:
        settings=settings(
            "write_report",
            standard=study.standard(),
            searched=slices.searched,
            has_papers_data=design.has_papers_data,
            titles=design.titles,
            provenance=slices.provenance,
            idle_keys=slices.idle_keys,
            figures=[design.figures[name].settings for name in design.embedded_figures],
        ),
        rows=rows_of_every_dataset,
        overviews=of_models(rules.aggregate_model.output.overview, design.models()),
        comparisons=expand(rules.compare_models.output.comparisons, dataset=design.datasets),
        further=further_analyses,
        figures=expand(rules.draw_figure.output.png, figure=design.embedded_figures),
    output:
        page=update(
            report(
                RESULTS / "report.html",
                caption="../captions/report.rst",
                category="Findings",
                labels={"page": "report"},
            )
        ),
        findings=update(RESULTS / "findings.txt"),
    log:
        LOGS / "write_report/study.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} write_report --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-overviews {input.overviews:q} --in-further {input.further:q}"
        " --in-comparisons {input.comparisons:q} --in-figures {input.figures:q}"
        " --out-page {output.page:q} --out-findings {output.findings:q} --log {log:q}"


rule write_ll144:
    """Write the bias-audit page of a model whose dataset has that preset."""
    input:
        settings=settings(
            "write_ll144",
            standard=slices.standard,
            favorable=lambda wildcards: design.dataset(wildcards).is_favorable,
            source=lambda wildcards: slices.path(wildcards) or design.dataset(wildcards).url,
            model=lambda wildcards: design.given(wildcards).model_dump(),
            keep=lambda wildcards: design.dataset(wildcards).model_dump()["keep"],
            heading=study.model_dump(include={"title", "about"}),
        ),
        rows=rules.prepare_data.output.rows,
        overview=rules.aggregate_model.output.overview,
    output:
        page=update(MODEL / "ll144.html"),
    log:
        LOGS / "write_ll144/{dataset}.{learner}.{inputs}.{mitigation}.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} write_ll144 --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-overview {input.overview:q}"
        " --out-page {output.page:q} --log {log:q}"


rule write_manifest:
    """Last of all, record the config, the versions, and the checksums of data and results."""
    input:
        settings=settings("write_manifest", provenance=slices.provenance),
        rows=rows_of_every_dataset,
        tables=[*rules.write_tables.output, *rules.write_ftest.output],
        paper=expand(rules.write_paper_table.output, number=design.tables),
        figures=expand(rules.draw_figure.output, figure=design.figures),
        summaries=expand(rules.write_summary.output, summary=design.summaries),
        predictions=of_models(rules.export_predictions.output.predictions, design.models()),
        ll144=of_models(
            rules.write_ll144.output.page, [m for m in design.models() if design.dataset(m).preset]
        ),
        page=rules.write_report.output,
    output:
        manifest=update(RESULTS / "manifest.json"),
        config=update(RESULTS / "resolved_config.yaml"),
    log:
        LOGS / "write_manifest/study.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} write_manifest --settings {input.settings:q} --threads {threads}"
        " --in-rows {input.rows:q} --in-tables {input.tables:q} --in-paper {input.paper:q}"
        " --in-figures {input.figures:q} --in-page {input.page:q}"
        " --in-summaries {input.summaries:q} --in-predictions {input.predictions:q}"
        " --in-ll144 {input.ll144:q}"
        " --out-manifest {output.manifest:q} --out-config {output.config:q} --log {log:q}"


rule check_gate:
    """Once all is written, fail if a verdict that the findings rest on does."""
    input:
        settings=settings(
            "check_gate",
            fail_on=study.fail_on,
            standard=study.standard(),
        ),
        manifest=rules.write_manifest.output.manifest,
        overviews=rules.write_report.input.overviews,
        further=further_analyses,
    output:
        passed=RESULTS / "gate.txt",
    log:
        LOGS / "check_gate/study.log",
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=needs.memory(),
        runtime=needs.time(),
    params:
        step=session.command,
    shell:
        "{params.step} check_gate --settings {input.settings:q} --threads {threads}"
        " --in-overviews {input.overviews:q} --in-further {input.further:q}"
        " --out-passed {output.passed:q} --log {log:q}"
