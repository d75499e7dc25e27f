"""How much each row counts towards each group, when the groups are probabilities.

Every estimator here is a table of rows × groups whose rows add up to 1. A group's figure is then
the ordinary one with those as weights, though some are negative.
"""

import numpy as np

from fairboot.core.controls import Strata
from fairboot.core.likely import Likely
from fairboot.core.metrics import divide
from fairboot.core.sample import Sample

LEAST_VARIATION = 0.02  # of a group's own variance, that its probabilities must have
RIDGE = 3  # known people, by whom a correction of the probabilities is held back
MOST_PREDICTORS = 12


def explained_shares(chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By group: the variance of its probabilities, as a share of that of belonging to it."""
    shares = weights @ chances / weights.sum()
    variances = np.einsum("i,ij,ij->j", weights, chances, chances) / weights.sum() - shares**2
    return np.nan_to_num(divide(variances, shares * (1 - shares)))


def by_least_squares(chances: np.ndarray, weights: np.ndarray, varies: np.ndarray) -> np.ndarray:
    """A group whose probabilities hardly vary is taken to be like everyone."""
    totals = weights @ chances
    kept = chances if varies.all() else chances[:, varies]
    inverse = np.linalg.pinv((kept * weights[:, None]).T @ kept, 1e-10, hermitian=True)
    if varies.all():
        return kept @ (inverse * totals)
    shares = totals / totals.sum()
    members = np.tile(shares, (len(kept), 1))
    own = kept @ (inverse * totals[varies])
    members[:, varies] += own - weights @ own / weights.sum()
    return members


def _predictors(sample: Sample, outcome: np.ndarray) -> np.ndarray:
    """Rows × the outcome and any controls, standardised."""
    columns = [np.ones(len(outcome)), outcome]
    for control in sample.stratum.controls if isinstance(sample.stratum, Strata) else ():
        if control.levels is None:
            columns.append(np.nan_to_num(control.values - np.nanmean(control.values)))
        else:
            commonest = np.argsort(-np.bincount(control.values, sample.count))[:3]
            columns += [control.values == level for level in commonest]
    table = np.column_stack(columns[:MOST_PREDICTORS]).astype(float)
    table[:, 1:] -= np.average(table[:, 1:], axis=0, weights=sample.count)
    spread = np.sqrt(np.average(table**2, axis=0, weights=sample.count))
    return np.nan_to_num(divide(table, spread)).clip(-4, 4)


def prediction_powered(sample: Sample, outcome: np.ndarray) -> np.ndarray:
    """Predict the group from its probability and the outcome, and correct that by the known rows.

    A known row is predicted without itself, so the correction is sound however poor the prediction.
    """
    likely = sample.attribute
    assert isinstance(likely, Likely)
    known, count = likely.is_known, sample.count[likely.is_known]
    truth = np.eye(len(likely.groups))[likely.codes[known]]
    predictors = _predictors(sample, outcome)
    predicted = likely.chances.copy()
    for group, chance in enumerate(likely.chances.T):
        doubt = 4 * chance * (1 - chance)  # where more evidence moves a probability most
        terms = np.column_stack([np.ones(len(chance)), 2 * chance, doubt[:, None] * predictors])
        seen = terms[known]
        inverse = np.linalg.inv((seen.T * count) @ seen + RIDGE * np.eye(terms.shape[1]))
        errors = truth[:, group] - chance[known]
        corrections = terms @ (inverse @ (seen.T @ (count * errors)))
        leverage = ((seen @ inverse) * seen).sum(axis=1)
        corrections[known] = (corrections[known] - leverage * errors) / (1 - leverage)
        predicted[:, group] = (chance + corrections).clip(1e-6, 1)
    predicted /= predicted.sum(axis=1, keepdims=True)
    predicted[known] += (truth - predicted[known]) * sample.count.sum() / count.sum()
    return predicted
