from itertools import groupby

from fairboot.core.analysis import Analysis
from fairboot.core.measures import group_criteria
from fairboot.core.records import BASELINE_KEYS, MODEL_KEYS, Record
from fairboot.core.standard import Standard
from fairboot.core.summary import Summary
from fairboot.report.documented import worded
from fairboot.report.naming import Naming
from fairboot.report.words.models import Named, alternatives
from fairboot.stats.contrasts import paired
from fairboot.stats.contrasts.pooling import Pool
from fairboot.steps.job import Job
from fairboot.stored.analyses import write_analysis
from fairboot.stored.datasets import read_dataset
from fairboot.stored.decisions import read_decisions


def run(job: Job) -> None:
    dataset, paths = read_dataset(job.input("rows")), job.inputs["decisions"]
    models, pairs = (job.settings["comparisons"][key] for key in ("models", "pairs"))
    criteria = group_criteria(job.settings["measures"], dataset.label is not None)
    standard = Standard(confidence=job.settings["confidence"], joint=job.settings["joint"])

    def compare(summaries: dict[tuple, Summary], place: Record, is_refitted: bool) -> list[Record]:
        named = [
            (
                models[model]
                | place
                | {"attribute": attribute}
                | {f"baseline_{key}": models[baseline][key] for key in MODEL_KEYS[1:]},
                summary,
            )
            for (attribute, model, baseline), summary in summaries.items()
        ]
        return paired.compare_all(named, criteria, standard, is_refitted)

    pools = {
        (attribute.name, *pair): Pool(dataset.undecided(attribute), models=2)
        for attribute in dataset.attributes
        for pair in pairs
    }
    batches, records = len(paths) // max(len(models), 1), []
    streams = [
        read_decisions(dataset, paths[at * batches : (at + 1) * batches])
        for at in range(len(models))
    ]
    summaries: dict[tuple, Summary] = {}
    for split, of_split in groupby(zip(*streams, strict=True), lambda decided: decided[0].split):
        for decided in of_split:
            for model, baseline in pairs:
                own, other = decided[model].outcomes, decided[baseline].outcomes.decision
                key = own.attribute.name, model, baseline
                summaries[key] = own.beside(other)
                pools[key].add(decided[model].record["held"], own.decision, other)
        records += compare(summaries, {"split": split}, bool(job.settings["folds"]))
    if batches > 1:
        summaries = {key: pool.summary() for key, pool in pools.items()}
    across = compare(summaries, {}, batches > 1 or bool(job.settings["folds"]))
    naming = Naming(job.settings["titles"])
    needs_group = {
        tuple(own.values())[1:]: need
        for own, need in zip(models, job.settings["comparisons"]["needs_group"], strict=True)
    }

    def sides(row: Record) -> tuple[Named, Named]:
        model, baseline = (
            tuple(row[key] for key in keys) for keys in (MODEL_KEYS[1:], BASELINE_KEYS)
        )
        return (naming.model(row), needs_group[model]), (
            naming.baseline(row),
            needs_group[baseline],
        )

    tables = worded({"comparisons": records, "across_comparisons": across})
    tables["alternatives"] = alternatives(
        tables["across_comparisons"], job.settings["accuracy_margin"], sides
    )
    write_analysis(job.outputs["comparisons"], Analysis(tables=tables))
