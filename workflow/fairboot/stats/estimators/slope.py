"""The calibration slope: that of a logistic regression of the label on the score's logit."""

import numpy as np
from scipy.special import expit, logit

from fairboot.core.metrics import divide
from fairboot.core.quantities import Quantity
from fairboot.core.sample import Sample
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.influence import Errors
from fairboot.stats.estimators.normal import Normal
from fairboot.stats.estimators.scores import fewest_of_a_label

MOST_ROUNDS = 40
FEWEST_OF_A_LABEL = 20


def _fitted(sample: Sample, logits: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By Newton's method, in all the groups at once: the slopes, and each row's influence."""
    group = sample.group
    intercept, slope = np.zeros((2, len(sample.attribute.groups)))
    for _ in range(MOST_ROUNDS):
        chance = expit(intercept[group] + slope[group] * logits)
        weight = sample.total * chance * (1 - chance)
        centre = np.nan_to_num(divide(sample.by_group(weight * logits), sample.by_group(weight)))
        centred = logits - centre[group]
        information = sample.by_group(weight * centred**2)
        residual = label - chance
        step = np.nan_to_num(
            divide(sample.by_group(sample.total * residual * centred), information)
        )
        shift = divide(sample.by_group(sample.total * residual), sample.by_group(weight))
        slope += step
        intercept += np.nan_to_num(shift) - step * centre
        if np.abs(step).max() < 1e-9:
            break
    # Scores that part the labels perfectly, or that do not vary, have no slope.
    is_found = (np.abs(step) < 1e-6) & (information > 1e-9 * sample.by_group(sample.total))
    influence = np.nan_to_num(divide(residual * centred, information[group])) * is_found[group]
    return np.where(is_found, slope, np.nan), influence


def slope_by_group(
    metric: Quantity, sample: Sample, score: np.ndarray, label: np.ndarray
) -> Estimated:
    logits = logit(score.astype(float))
    # A score of 0 or 1 is taken to be the most extreme of the others.
    furthest = np.abs(logits[np.isfinite(logits)]).max(initial=1)
    logits = logits.clip(-furthest, furthest)
    slopes, influence = _fitted(sample, logits, label)
    fewest = fewest_of_a_label(sample, label)
    doubts = [
        "undefined" if np.isnan(slope) else "few_of_a_label" if few < FEWEST_OF_A_LABEL else None
        for slope, few in zip(slopes, fewest, strict=True)
    ]
    estimates = Normal(slopes, Errors.of(sample, influence).covariance, fewest - 1)
    return Estimated(metric, sample.attribute, estimates, sample.by_group(sample.count), doubts)
