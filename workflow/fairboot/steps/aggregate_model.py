import json
from collections import defaultdict
from dataclasses import replace

import numpy as np

from fairboot.core.analysis import Analysis, joined
from fairboot.core.measures import group_criteria, is_own
from fairboot.core.metrics import RATES, plain_form
from fairboot.core.quantities import usual_of_scores
from fairboot.core.records import GIVEN, Record, Tables, grouped, where
from fairboot.core.sample import Outputs
from fairboot.core.standard import Standard
from fairboot.data.dataset import UNSAID_FAVORABLE, Dataset
from fairboot.findings.focus import rates_among
from fairboot.models.own_metrics import UNCALIBRATED
from fairboot.report.definitions import TABLES
from fairboot.report.documented import every_table, with_words
from fairboot.report.formats import counted, csv_text
from fairboot.stats.examination import Examination
from fairboot.stats.resampling import components
from fairboot.stats.resampling.variances import Resampled
from fairboot.stats.splits import Splits
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import write_analysis
from fairboot.stored.datasets import read_dataset
from fairboot.stored.decisions import Decided
from fairboot.stored.shards import read_resampled


def _warn(job: Job, dataset: Dataset, tables: Tables, rates: set[str]) -> None:
    place = job.names["dataset"]
    when = " in some splits" if len(job.inputs["decisions"]) > 1 else ""
    if dataset.favorable is None:
        job.warn(UNSAID_FAVORABLE, place)
    for metric in job.settings["inapplicable"]:
        job.warn(
            f"{metric} is left out where there are no labels, scores or trained model for it.",
            place,
        )
    for metric in filter(is_own, job.settings["measures"]):
        job.warn(UNCALIBRATED.format(metric), place)
    if job.names["mitigation"] != "none" and len(dataset.attributes) > 1:
        job.warn(
            "Each mitigation is fitted for one attribute at a time, so no single model is shown to "
            "close every gap. To mitigate for two at once, add their intersection, `a+b`.",
            place,
        )
    degenerate = [row for row in tables["fairness"] if row["degenerate"]]
    for attribute in dict.fromkeys(row["attribute"] for row in degenerate):
        job.warn(
            f"by {attribute}, it gives nearly everyone the same decision{when}. That closes any"
            " gap, so its fairness figures say nothing."
        )
    for record in tables["groups"]:
        if record["note"] and record["metric"] in rates:
            job.warn(
                f"{record['note']}{when}, so fairness figures by {record['attribute']} leave that"
                " group out.",
                place,
            )


def _hyperparameters(decided: Decided) -> list[Record]:
    is_cross_fitted = decided.record["fold"] is not None
    return [
        {"fold": fold if is_cross_fitted else None, "parameter": name, "value": json.dumps(value)}
        for fold, chosen in enumerate(decided.record["chosen"])
        for name, value in json.loads(chosen).items()
    ]


def _lead_rates(job: Job, dataset: Dataset, studied: list[str]) -> list[str]:
    """Those that are followed by stratum and by cut-off."""
    judged = map(plain_form, rates_among(job.settings["standard"]["judged"]))
    rates = dict.fromkeys([*studied, *judged])
    return [name for name in rates if dataset.label is not None or not RATES[name].needs_label]


def _of_model(job: Job, dataset: Dataset, lead_rates: list[str]) -> dict[str, Splits]:
    """By attribute."""
    standard = Standard(**job.settings["standard"])
    score_metrics = job.settings["score_metrics"]
    if job.names["inputs"] == GIVEN:
        score_metrics = score_metrics or usual_of_scores(True, standard.assistive)
    return {
        attribute.name: Splits(
            Examination(
                Outputs(dataset.undecided(attribute), stratum=dataset.stratum),
                standard,
                job.settings["measures"],
                lead_rates,
                score_metrics,
                others=dataset.other_than(attribute),
            )
        )
        for attribute in dataset.attributes
    }


def _of_split(
    job: Job, dataset: Dataset, splits: Splits, decided: Decided, resampled: Resampled
) -> Analysis:
    held = decided.record["held"]
    stratum = dataset.stratum and dataset.stratum.take(held)
    outputs = Outputs(decided.outcomes, score=decided.record["score"], stratum=stratum)
    if job.names["inputs"] == GIVEN:  # which is tested on every row
        outputs = dataset.outputs(decided.outcomes.attribute, job.names["learner"])
    with_scores = job.names["inputs"] == GIVEN or bool(job.settings["score_metrics"])
    analysis = splits.add(held, outputs, resampled, with_scores)
    tables = analysis.tables | {"hyperparameters": _hyperparameters(decided)}
    needs_group = {"needs_group": job.settings["needs_group"]}
    tables["fairness"] = [row | needs_group for row in tables["fairness"]]
    if decided.split:
        del tables["points"]
    return replace(analysis, tables=tables).about(
        job.subject(decided.outcomes.attribute.name), decided.split
    )


def _components(job: Job, within_splits: dict[tuple, list], held_out_share: float) -> Analysis:
    confidence = job.settings["standard"]["confidence"]
    records = [
        job.names
        | {"split": None, "attribute": attribute, "metric": metric, "group": group}
        | components.decompose(np.array(values), held_out_share, confidence)
        for (attribute, metric, group), values in within_splits.items()
    ]
    return Analysis(tables={"components": records})


def _certifications(job: Job, chosen: list[Record]) -> Analysis:
    """In how many of its fits `certified` found a rule."""
    records = []
    for (attribute,), rows in grouped(where(chosen, parameter="certified"), "attribute").items():
        found = len(where(rows, value="true"))
        keys = job.names | {"split": None, "attribute": attribute}
        records.append(keys | {"fits": len(rows), "certified": found})
        if found < len(rows):
            job.warn(
                f"by {attribute}, no rule could be certified in {len(rows) - found:,} of"
                f" {counted(len(rows), 'fit')}, where the base model's decisions stand."
            )
    return Analysis(tables={"certifications": records})


def _write(job: Job, analysis: Analysis) -> None:
    # Figures and the report show the first split, and need not load the others.
    overview = Analysis(
        [contrast for contrast in analysis.contrasts if not contrast.split],
        {name: [x for x in rows if not x["split"]] for name, rows in analysis.tables.items()},
        analysis.public,
    )
    write_analysis(job.outputs["overview"], overview)
    # With one split, the tables have the contrasts as they are judged, among the study's models.
    is_pooled = any(contrast.split is None for contrast in analysis.contrasts)
    by_split = [x for x in analysis.contrasts if is_pooled and x.split is not None]
    tables = every_table(replace(analysis, contrasts=by_split))
    documented = {name: rows for name, rows in tables.items() if name in TABLES}
    write_analysis(job.outputs["analysis"], Analysis(tables=documented))
    write_text(job.outputs["summary"], csv_text(tables["summary"]))


def run(job: Job) -> None:
    dataset = replace(read_dataset(job.input("rows")), favorable=job.settings["favorable"])
    criteria = group_criteria(job.settings["measures"], dataset.label is not None)
    studied = [rate for criterion in criteria for rate in criterion.rates]
    by_attribute = _of_model(job, dataset, _lead_rates(job, dataset, studied))
    parts = []
    within_splits = defaultdict(list)
    files = [job.inputs[name] for name in ("decisions", "counts", "rowwise")]
    for decided, resampled in read_resampled(dataset, *files):
        outcomes = decided.outcomes
        attribute = outcomes.attribute.name
        parts.append(_of_split(job, dataset, by_attribute[attribute], decided, resampled))
        if len(job.inputs["decisions"]) > 1:
            key = job.key("redraw", *decided.place.values())
            coins = components.redraw_coins(outcomes, decided.record["chance"], key)
            variances = components.within_split(outcomes.summary, resampled.counts, coins, criteria)
            for metric, values in variances.items():
                within_splits[attribute, *metric].append(values)
    # Splits that all test the same rows differ in no test sampling.
    held_out_share = len(outcomes.decision) / len(dataset) if dataset.test is None else 1
    parts.append(_components(job, within_splits, held_out_share))
    for attribute, splits in by_attribute.items():
        parts.append(splits.across().about(job.subject(attribute), split=None))
    parts.append(_certifications(job, joined(parts).tables["hyperparameters"]))
    analysis = with_words(joined(parts))
    _warn(job, dataset, analysis.tables, set(studied))
    _write(job, analysis)
