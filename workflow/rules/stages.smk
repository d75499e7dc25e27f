# One named target a stage: `snakemake --cores 8 train`.
rule split:
    input:
        expand(rules.prepare_data.output, dataset=design.datasets),
        of_models(
            rules.split_rows.output.held, trained_models("before", "during", "after", "certifying")
        ),


rule train:
    input:
        of_models(rules.train_model.output.scores, trained_models("after")),
        of_models(
            rules.crossfit_model.output.scores,
            filter(design.needs_out_of_fold, trained_models("after")),
        ),
        of_models(rules.train_mitigated.output, trained_models("before", "during")),
        of_models(rules.certify_model.output, trained_models("certifying")),


rule postprocess:
    input:
        of_models(rules.postprocess_model.output, design.models()),


rule bootstrap:
    input:
        lambda _: [path for model in design.models() for path in shards_of_counts(model)],
        lambda _: [path for model in design.models() for path in shards_of_rowwise_metrics(model)],


rule aggregate:
    input:
        rules.write_tables.output,


rule ftest:
    input:
        rules.write_ftest.output,


rule tables:
    input:
        rules.write_manifest.input.tables,
        rules.write_manifest.input.paper,
        rules.write_manifest.input.summaries,


rule figures:
    input:
        rules.write_manifest.input.figures,


rule report:
    input:
        rules.write_manifest.output,


rule resamples:
    input:
        lambda _: of_models(rules.export_resamples.output, design.models()),


rule models:
    input:
        of_models(
            rules.save_model.output, trained_models("before", "during", "after", "certifying")
        ),
