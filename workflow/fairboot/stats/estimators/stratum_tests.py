"""Tests on a pair of groups in strata: of any gap at all, and of whether the strata differ."""

import numpy as np
from scipy.special import chdtrc

from fairboot.core.metrics import divide
from fairboot.core.records import NAN
from fairboot.stats.estimators.stratified import Stratified

FEWEST_EXPECTED = 5  # in each cell of a stratum, where many are small
FEWEST_VALUES = 30
MOST_BIAS = 0.25  # of Breslow and Day's statistic, in its standard deviations


def cochran_mantel_haenszel(strata: Stratified) -> float:
    """The p-value, without a continuity correction."""
    sizes, hits = strata.totals, strata.totals * strata.means
    rows, all_hits = sizes.sum(axis=1), hits.sum(axis=1)
    excess = (hits[:, 1] - sizes[:, 1] * all_hits / rows).sum()
    variance = (sizes.prod(axis=1) * all_hits * (rows - all_hits) / rows**2 / (rows - 1)).sum()
    return float(chdtrc(1, divide(excess**2, variance)))


def breslow_day(strata: Stratified) -> float:
    """The p-value for equal odds ratios. Weights and clusters give way to effective counts."""
    sizes = strata.totals if strata.sample.is_plain else strata.units
    hits, rows = sizes * strata.means, sizes.sum(axis=1)
    rarer = np.minimum(hits.sum(axis=1), rows - hits.sum(axis=1))
    used = rarer > 1e-9
    if (1 / (rows[used] - 1)).sum() > MOST_BIAS * np.sqrt(2 * max(used.sum() - 1, 0)):
        used = sizes.min(axis=1) * rarer / rows >= FEWEST_EXPECTED
    if used.sum() < 2:
        return NAN
    (others, own), (other_hits, own_hits), rows = sizes[used].T, hits[used].T, rows[used]
    all_hits = own_hits + other_hits
    odds = divide(
        (own_hits * (others - other_hits) / rows).sum(),
        (other_hits * (own - own_hits) / rows).sum(),
    )
    if not odds > 0:
        return NAN
    # The expected hits are a root of a quadratic, in the form that is stable at an odds ratio of 1.
    b, c = odds * (own + all_hits) + others - all_hits, odds * own * all_hits
    expected = 2 * c / (b + np.sqrt(b**2 - 4 * (odds - 1) * c))
    cells = [expected, own - expected, all_hits - expected, others - all_hits + expected]
    statistic = ((own_hits - expected) ** 2 * (1 / np.array(cells)).sum(axis=0)).sum()
    return float(chdtrc(used.sum() - 1, statistic))


def cochran_q(strata: Stratified) -> float:
    """The p-value for equal gaps in means, among the strata that are large enough."""
    variance = strata.variances.sum(axis=1)
    used = (strata.units.min(axis=1) >= FEWEST_VALUES) & (variance > 0)
    if used.sum() < 2:
        return NAN
    gaps, weights = np.diff(strata.means[used])[:, 0], 1 / variance[used]
    return float(chdtrc(used.sum() - 1, weights @ (gaps - np.average(gaps, weights=weights)) ** 2))
