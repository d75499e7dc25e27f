"""What scores allow without a threshold: their quality by group, and a test of two of them."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from fairboot.core.metrics import SELECTION
from fairboot.core.records import NAN, Record
from fairboot.core.sample import Outputs, Sample, score_errors
from fairboot.core.summary import Attribute, people_in
from fairboot.stats.estimators.auc import (
    FEWEST_CLUSTERS,
    FEWEST_OF_A_LABEL,
    placements,
)
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.influence import Errors, effective_units
from fairboot.stats.estimators.means import Means
from fairboot.stats.estimators.normal import student
from fairboot.stats.estimators.rates import Design, SampledRate

MOST_BANDS, ROWS_A_BAND = 10, 50
COMPARED = ("roc_auc", "brier_score", "mean_absolute_error")
FEWEST_TO_COMPARE = 20  # of each label


def are_probabilities(score: np.ndarray) -> bool:
    return bool(0 <= score.min() <= score.max() <= 1)


def fewest_of_a_label(sample: Sample, label: np.ndarray) -> np.ndarray:
    return np.min([effective_units(sample, side * 1.0) for side in (label, ~label)], axis=0) + 1e-9


def with_doubts_of_labels(means: Estimated, sample: Sample, label: np.ndarray) -> Estimated:
    """For the mean of a score's errors."""
    # Nearly all the variance comes from the rarer label.
    needed = FEWEST_OF_A_LABEL if sample.cluster is None else FEWEST_CLUSTERS
    is_few = fewest_of_a_label(sample, label) < needed
    doubts = [
        doubt or ("few_of_a_label" if few else None)
        for doubt, few in zip(means.doubts, is_few, strict=True)
    ]
    return replace(means, doubts=doubts)


def _bands(sample: Sample, score: np.ndarray, min_cell: int) -> np.ndarray:
    """Each row's band, for one group: fewer bands, if some would have too few people."""
    level = np.unique(score, return_inverse=True)[1]
    people = np.bincount(level, sample.count)
    place = (people.cumsum() - people / 2) / people.sum()
    for bands in range(int(np.clip(people.sum() // ROWS_A_BAND, 1, MOST_BANDS)), 0, -1):
        band = np.unique((place * bands).astype(int), return_inverse=True)[1][level]
        if people_in(band, band.max() + 1, sample.count, sample.cluster).min() >= min_cell:
            break
    return band


def reliability(outputs: Outputs, alpha: float, min_cell: int = 1) -> list[Record]:
    """Each group's rows in bands of about equal size, which never part tied scores."""
    outcomes, sample, score = outputs.outcomes, outputs.sample, outputs.known(outputs.score)
    band, groups = np.zeros(len(score), int), list[str]()
    for group, name in enumerate(sample.attribute.groups):
        if len(rows := np.flatnonzero(sample.group == group)):
            in_group = _bands(sample.take(rows), score[rows], min_cell)
            band[rows] = len(groups) + in_group
            groups += [name] * (in_group.max() + 1)
    codes = np.full(len(outcomes.decision), -1)
    codes[outcomes.attribute.codes >= 0] = band
    assert outcomes.label is not None
    banded = replace(
        outcomes, attribute=Attribute("", tuple(groups), codes), decision=outcomes.label
    )
    limits = SampledRate(Design(banded.summary), SELECTION).limits(alpha)
    means = np.bincount(band, sample.total * score) / np.bincount(band, sample.total)
    people = np.bincount(band, sample.count)
    return [
        {"group": name, "n": int(people[at]), "score": float(means[at])} | limits.item(at).columns()
        for at, name in enumerate(groups)
    ]


def _with_influence(
    metric: str, sample: Sample, score: np.ndarray, label: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if metric == "roc_auc":
        return placements(sample, score, label)
    errors = score_errors(metric, score, label)
    means = Means.of(sample, errors if metric == "brier_score" else np.abs(errors), is_error=True)
    return means.values, means.influence


def _units(sample: Sample, label: np.ndarray) -> np.ndarray:
    """By group, those that a comparison rests on."""
    return fewest_of_a_label(sample, label) if label.dtype == bool else effective_units(sample)


def _signed_change(
    metric: str, sample: Sample, scores: list[np.ndarray], label: np.ndarray, alpha: float
) -> Record:
    """Of the baseline's widest gap, with an interval that allows for that choice."""
    (own, influence), (before, others) = (_with_influence(metric, sample, x, label) for x in scores)
    fewest, attribute = _units(sample, label), sample.attribute
    if len(kept := np.flatnonzero(fewest >= FEWEST_TO_COMPARE)) < 2:
        return {}
    ranked = kept[np.argsort(before[kept], kind="stable")]
    group, against = sorted(ranked[[0, -1]], key=lambda at: at == attribute.reference)
    errors = Errors.of(sample, influence - others)
    shared = 0 if errors.correlation is None else errors.correlation[group, against]
    variances = errors.variance[[group, against]]
    error = np.sqrt(max(variances.sum() - 2 * shared * np.sqrt(variances.prod()), 0))
    pairs = len(kept) * (len(kept) - 1) / 2
    margin = float(student(alpha / pairs, fewest[[group, against]].min() - 1) * error)
    gap, was = (float(values[group] - values[against]) for values in (own, before))
    return {
        "gap_rate": metric,
        "gap_group": attribute.groups[group],
        "gap_against": attribute.groups[against],
        "gap": gap,
        "baseline_gap": was,
        "gap_change": gap - was,
        "gap_change_low": gap - was - margin,
        "gap_change_high": gap - was + margin,
    }


def compare_scores(
    metric: str, sample: Sample, scores: list[np.ndarray], label: np.ndarray, alpha: float
) -> Record:
    """The first score's or value's metric less the second's, over everyone, by a paired test."""
    everyone = replace(sample, attribute=Attribute.of_everyone(len(label)))
    (own, influence), (other, others) = (
        _with_influence(metric, everyone, x, label) for x in scores
    )
    change, fewest = float(own[0] - other[0]), _units(everyone, label)[0]
    error = float(np.sqrt(Errors.of(everyone, influence - others).variance[0]))
    error = error if fewest >= FEWEST_TO_COMPARE else NAN
    margin = float(student(alpha, fewest - 1)) * error
    p_value = float(2 * stdtr(fewest - 1, -abs(change) / error)) if error else float(change == 0)
    record = {"metric": metric, "value": float(own[0]), "baseline_value": float(other[0])}
    record |= {"estimate": change, "low": change - margin, "high": change + margin}
    return (
        record
        | {"p_value": p_value, "groups_left_out": []}
        | _signed_change(metric, sample, scores, label, alpha)
    )
