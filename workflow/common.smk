from functools import partial
from pathlib import Path

# Snakemake puts this folder on the import path, so a checkout runs the package beside this file.
from fairboot.config.resources import Requests
from fairboot.config.slices import Slices
from fairboot.core.records import GIVEN
from fairboot.pipeline.session import Session
from fairboot.report.definitions import CERTIFICATE_TABLES, TABLES

session = Session(workflow, config)
design, study = session.design, session.design.study
slices = Slices(design, session.stated, session.results)
needs = Requests(design, session.results)

# `settings(RULE, key=value, …)` is a job's settings file. A value may be a function of the
# wildcards. The file also names the job's dataset, model, splits and shard, and its code.
settings = partial(session.settings, rules)

RESULTS = session.folder
DATA = RESULTS / "data" / "{dataset}"
LEARNER = RESULTS / "models" / "{dataset}" / "{learner}" / "{inputs}"
MODEL = LEARNER / "{mitigation}"
LOGS, BENCHMARKS = RESULTS / "logs", RESULTS / "benchmarks"
TRAINED = "unaware|aware"
WRITTEN_TABLES = [name for name in TABLES if name not in ("ftest", *CERTIFICATE_TABLES)]


def any_of(names):
    return "|".join(names) or "(?!)"


def of_models(pattern, models, **wildcards):
    """A file of each of these models, or one for each batch of its splits."""
    return [
        path
        for model in models
        for path in expand(pattern, splits=design.batches(model), **model, **wildcards)
    ]


def user_files(paths):
    files = [local(path) for path in paths]  # which no `prefix` moves
    # They count by their checksums, not their dates, unless an importing workflow may remake them.
    return files if session.host.is_module else ancient(files)


def source_table(wildcards):
    """A dataset's own files, or else its download."""
    if design.file(wildcards) is None:
        return rules.download_data.output.file
    return user_files(slices.sources(wildcards))


def shards_of_counts(wildcards):
    return of_models(rules.bootstrap_shard.output.counts, [wildcards], shard=design.shards)


def shards_of_rowwise_metrics(wildcards):
    models = [wildcards] if any(design.rowwise_metrics(wildcards).values()) else []
    return of_models(rules.bootstrap_rows.output.metrics, models, shard=design.shards)


def trained_models(*stages):
    """Those whose mitigation acts at one of these stages."""
    wanted = design.mitigations(*stages)
    return [m for m in design.models() if design.is_trained(m) and m["mitigation"] in wanted]


def ftests_shown(wildcards):
    figure = design.figure(wildcards)
    models = figure.models[:1] if figure.settings["kind"] == "histograms" else []
    return of_models(rules.ftest_models.output.ftests, models)


def further_analyses(_):
    """Of the models that give no decisions, and of scans and monitors."""
    return [
        *of_models(rules.examine_numbers.output.analysis, design.undecided),
        *of_models(rules.scan_model.output.analysis, design.scanned),
        *of_models(rules.monitor_model.output.analysis, design.monitored),
    ]


def rows_of_every_dataset(_):
    return [
        (rules.prepare_data if name in design.datasets else rules.join_parts).output.rows.format(
            dataset=name
        )
        for name in design.every_dataset
    ]
