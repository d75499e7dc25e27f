rule write_tables:
    """Gather the tidy tables."""
    input:
        unpack(study.inputs("write_tables")),
    output:
        **{
            name: report(
                path,
                caption="../captions/tidy.rst",
                category="Tidy tables",
                labels={"table": name},
            )
            for name, path in OUTPUTS["write_tables"].items()
        },
    log:
        study.log("write_tables"),
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=study.memory("write_tables"),
        runtime=study.minutes("write_tables"),
    params:
        step=study.command("write_tables"),
    shell:
        "{params.step} {threads} {log:q}"


rule write_ftest:
    """Test each variance ratio at each significance level."""
    input:
        unpack(study.inputs("write_ftest")),
    output:
        ftest=report(
            OUTPUTS["write_ftest"]["ftest"],
            caption="../captions/ftest.rst",
            category="Tidy tables",
            labels={"table": "ftest"},
        ),
    log:
        study.log("write_ftest"),
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=study.memory("write_ftest"),
        runtime=study.minutes("write_ftest"),
    params:
        step=study.command("write_ftest"),
    shell:
        "{params.step} {threads} {log:q}"


rule write_paper_table:
    """Set one table in the paper's layout."""
    input:
        unpack(study.inputs("write_paper_table")),
    output:
        md=report(
            OUTPUTS["write_paper_table"]["md"],
            caption="../captions/paper.rst",
            category="The paper's tables",
            labels={"table": "{number}"},
        ),
        tex=OUTPUTS["write_paper_table"]["tex"],
    log:
        study.log("write_paper_table"),
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=study.memory("write_paper_table"),
        runtime=study.minutes("write_paper_table"),
    params:
        step=study.command("write_paper_table"),
    shell:
        "{params.step} {threads} {log:q}"


rule draw_figure:
    """Draw one page of histograms or scatter plots, or the frontier."""
    input:
        unpack(study.inputs("draw_figure")),
    output:
        png=report(
            OUTPUTS["draw_figure"]["png"],
            caption="../captions/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
        pdf=OUTPUTS["draw_figure"]["pdf"],
    log:
        study.log("draw_figure"),
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=study.memory("draw_figure"),
        runtime=study.minutes("draw_figure"),
    params:
        step=study.command("draw_figure"),
    shell:
        "{params.step} {threads} {log:q}"


rule write_manifest:
    """Record the config, the data's checksums and the package versions."""
    input:
        unpack(study.inputs("write_manifest")),
    output:
        **OUTPUTS["write_manifest"],
    log:
        study.log("write_manifest"),
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=study.memory("write_manifest"),
        runtime=study.minutes("write_manifest"),
    params:
        step=study.command("write_manifest"),
    shell:
        "{params.step} {threads} {log:q}"


rule write_report:
    """Write the page of findings."""
    input:
        unpack(study.inputs("write_report")),
    output:
        page=report(
            OUTPUTS["write_report"]["page"],
            caption="../captions/report.rst",
            category="Findings",
            labels={"page": "report"},
        ),
    log:
        study.log("write_report"),
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=study.memory("write_report"),
        runtime=study.minutes("write_report"),
    params:
        step=study.command("write_report"),
    shell:
        "{params.step} {threads} {log:q}"
