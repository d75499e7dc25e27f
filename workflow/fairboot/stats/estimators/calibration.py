"""Observed ÷ expected in each group: its positive labels, over the sum of its scores."""

import numpy as np

from fairboot.core.metrics import divide
from fairboot.core.quantities import CALIBRATION
from fairboot.core.sample import Outputs, Sample
from fairboot.stats.estimators.means import Means
from fairboot.stats.estimators.normal import Normal


def relative_of(metric: str, outputs: Outputs) -> np.ndarray | None:
    """For the calibration bias: values whose mean in a group is that ratio, and errs as it does."""
    if metric != CALIBRATION:
        return None
    sample = outputs.sample
    score = outputs.known(outputs.score)
    label = outputs.known(outputs.outcomes.label)
    totals = sample.by_group(sample.total)
    expected, observed = (divide(sample.by_group(sample.total * x), totals) for x in (score, label))
    relative = np.nan_to_num(divide(observed, expected))[sample.group]
    return relative + np.nan_to_num(divide(label - relative * score, expected[sample.group]))


def logged_by_group(sample: Sample, relative: np.ndarray) -> Normal:
    """Its logarithm, which is nearer to normal where the outcome is rare."""
    means = Means.of(sample, relative, is_error=True)
    values = np.where(means.values > 1e-12, means.values, np.nan)
    covariance = np.nan_to_num(means.errors.covariance / np.outer(values, values))
    return Normal(np.log(values), covariance, means.errors.units - 1)
