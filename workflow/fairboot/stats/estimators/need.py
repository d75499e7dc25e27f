"""Each group's mean label if it had everyone's scores: a curve in the score, and a step a group."""

from typing import Any

import numpy as np

from fairboot.core.metrics import divide
from fairboot.core.quantities import Quantity
from fairboot.core.sample import Sample
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.means import Means
from fairboot.stats.estimators.normal import Normal

MOST_KNOTS = 40
LEAST_OVERLAP = 0.1  # of the information on a gap, that the scores must leave
RIDGE = 1e-9


def _curve(score: np.ndarray, count: np.ndarray) -> Any:
    """Rows × knots: the weights that join the knots by straight lines."""
    from scipy.sparse import csr_array

    levels, level = np.unique(score.astype(float), return_inverse=True)
    most = int(min(2 * count.sum() ** (1 / 3), MOST_KNOTS))
    knots = levels
    if len(levels) > most:
        people = np.bincount(level, count).cumsum()
        places = np.searchsorted(people, np.linspace(0, 1, most) * people[-1])
        knots = levels[np.unique(places)]
    place = np.interp(score, knots, np.arange(len(knots)))
    below = place.astype(int)
    shares = np.r_[below + 1 - place, place - below]
    rows = np.tile(np.arange(len(score)), 2)
    return csr_array((shares, (rows, np.r_[below, below + 1])))[:, : len(knots)]


def need_by_group(
    metric: Quantity, sample: Sample, score: np.ndarray, need: np.ndarray
) -> Estimated:
    from scipy.sparse import csr_array, diags_array, hstack

    from fairboot.stats.estimators.sandwich import sandwich

    groups = len(sample.attribute.groups)
    rows = np.arange(len(need))
    curve = _curve(score, sample.count)[:, 1:]
    steps = csr_array((np.ones(len(need)), (rows, sample.group)), (len(need), groups))
    terms = hstack([steps, curve], format="csr")
    weighted = diags_array(sample.total) @ terms
    gram = (terms.T @ weighted).toarray()
    bread = np.linalg.inv(gram + np.diag(RIDGE * np.diag(gram).clip(sample.total.min())))
    centre = np.average(need, weights=sample.total)
    slopes = bread @ (weighted.T @ (need - centre))
    residuals = need - centre - terms @ slopes
    everyone = curve.T @ sample.total / sample.total.sum()
    to_levels = np.hstack([np.eye(groups), np.tile(everyone, (groups, 1))])

    spread = Means.of(sample, residuals, is_error=True)
    units = spread.errors.units
    lost = (1 + curve.shape[1] * units / units.sum()).clip(max=units / 2)
    unbiased = np.sqrt(np.nan_to_num(divide(units, units - lost)))[sample.group]
    covariance = sandwich(sample, terms, residuals * unbiased, to_levels @ bread)
    totals = sample.by_group(sample.total)
    levels = np.where(totals > 0, centre + to_levels @ slopes, np.nan)

    reference = sample.attribute.reference
    with_scores = (
        np.diag(bread)[:groups] + bread[reference, reference] - 2 * bread[:groups, reference]
    )
    overlap = divide(divide(1, totals) + divide(1, totals[reference]), with_scores)
    doubts = [
        doubt or ("scores_apart" if share < LEAST_OVERLAP else None)
        for doubt, share in zip(spread.doubts(), overlap, strict=True)
    ]
    estimates = Normal(levels, covariance, units - 1)
    return Estimated(metric, sample.attribute, estimates, sample.by_group(sample.count), doubts)
