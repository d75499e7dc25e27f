"""ROC AUC in each group, with limits that hold for few positives and near 1."""

from dataclasses import dataclass, replace

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.quantities import QUANTITIES
from fairboot.core.sample import Sample
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.influence import Errors, MoverEstimates, effective_units
from fairboot.stats.estimators.normal import student

FEWEST_OF_A_LABEL, FEWEST_CLUSTERS = 5, 10
PRIOR_UNITS = 4  # how far the model of the variance is trusted, against the rows' own evidence


def placements(
    sample: Sample, score: np.ndarray, label: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's AUC, and DeLong's influence of each row. Ties count half."""
    groups, levels = len(sample.attribute.groups), np.unique(score, return_inverse=True)[1]
    span = np.int64(levels.max() + 1)
    ties, tie = np.unique(sample.group * span + levels, return_inverse=True)
    start, share = np.searchsorted(ties // span, np.arange(groups)), []
    totals = [sample.by_group(sample.total * side) for side in (~label, label)]
    for side, total in zip((~label, label), totals, strict=True):
        own = np.bincount(tie, sample.total * side)
        below = own.cumsum() - own / 2 - np.r_[0, own.cumsum()][start][ties // span]
        share.append(divide(below, total[ties // span])[tie])
    placement = np.where(label, share[0], 1 - share[1])
    auc = divide(sample.by_group(sample.total * label * placement), totals[1]).clip(0, 1)
    own_total = np.where(label, totals[1][sample.group], totals[0][sample.group])
    return auc, np.nan_to_num((placement - auc[sample.group]) / own_total)


def _modelled(auc: np.ndarray, negatives: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """Hanley and McNeil's variance, made symmetric in the two labels as Newcombe does."""
    others = (negatives + positives) / 2 - 1
    factor = 1 + others * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return divide(auc * (1 - auc) * factor, negatives * positives)


@dataclass(frozen=True)
class _Limits:
    """The AUCs that lie within so many of their own standard errors of the estimate."""

    auc: np.ndarray
    negatives: np.ndarray
    positives: np.ndarray
    scale: np.ndarray  # of the modelled variance
    freedom: np.ndarray

    def __call__(self, alpha: float) -> Interval:
        reach = self.scale * student(alpha, self.freedom) ** 2
        inner, outer = np.array([self.auc, self.auc]), np.array([[0.0], [1.0]]) + 0 * self.auc
        for _ in range(40):
            middle = (inner + outer) / 2
            fits = (middle - self.auc) ** 2 <= reach * _modelled(
                middle, self.negatives, self.positives
            )
            inner, outer = np.where(fits, middle, inner), np.where(fits, outer, middle)
        return Interval(self.auc, *outer)


def auc_by_group(sample: Sample, score: np.ndarray, label: np.ndarray) -> Estimated:
    """DeLong's variance is noisy where few rows decide it, so it is pulled towards the model's."""
    auc, influence = placements(sample, score, label)
    errors, sides = Errors.of(sample, influence), (~label * 1.0, label * 1.0)
    people = replace(sample, cluster=None)
    negatives, positives = (effective_units(people, side) for side in sides)
    fewest = np.min([effective_units(sample, side) for side in sides], axis=0)
    evidence = effective_units(people, influence**2)
    of_people = Errors.of(people, influence).variance
    seen = np.nan_to_num(divide(of_people, _modelled(auc, negatives, positives)))
    scale = (evidence * seen + PRIOR_UNITS * np.maximum(seen, 1)) / (evidence + PRIOR_UNITS)
    freedom = np.full(len(auc), np.inf)
    if sample.cluster is not None:
        # With a perfect AUC the clusters cannot show their effect, so it is taken at its largest.
        largest = divide(np.minimum(negatives, positives), fewest)
        scale *= np.where(of_people > 0, np.fmax(divide(errors.variance, of_people), 1), largest)
        freedom = fewest - 1
    needed = FEWEST_OF_A_LABEL if sample.cluster is None else FEWEST_CLUSTERS
    doubts = [
        "one_label" if np.isnan(value) else "few_of_a_label" if units < needed - 1e-9 else None
        for value, units in zip(auc, fewest, strict=True)
    ]
    limits = _Limits(auc, negatives, positives, scale, freedom)
    estimates, rows = MoverEstimates(auc, limits, errors.correlation), sample.by_group(sample.count)
    return Estimated(QUANTITIES["roc_auc"], sample.attribute, estimates, rows, doubts)
