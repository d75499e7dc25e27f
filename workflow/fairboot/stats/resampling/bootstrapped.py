"""Estimates by group for a metric that only a bootstrap of rows can give the error of."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairboot.core.outcomes import Outcomes
from fairboot.core.quantities import is_quantity, quantity
from fairboot.core.summary import UNKNOWN
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.normal import Normal
from fairboot.stats.resampling.scoring import Scored

FEWEST_UNITS = 30
MOST_UNDEFINED = 0.01  # of the resamples


def _moments(values: np.ndarray, units: np.ndarray) -> Normal:
    """`values` are groups × (the estimate, then each resample)."""
    drawn = np.ma.masked_invalid(values[:, 1:])
    errors, counts = (drawn - drawn.mean(axis=1, keepdims=True)).filled(0), drawn.count(axis=1)
    errors /= np.sqrt(np.maximum(counts - 1, 1))[:, None]
    return Normal(values[:, 0], errors @ errors.T, units - 1.0)


def _doubt(values: np.ndarray, units: int) -> str | None:
    if np.isnan(values[0]):
        return "undefined"
    if units < FEWEST_UNITS:
        return "few_units"
    if np.isnan(values).mean() > MOST_UNDEFINED:
        return "often_undefined"
    return "no_variation" if np.nanmax(values) == np.nanmin(values) else None


def by_group(outcomes: Outcomes, rowwise: list[Scored]) -> list[Estimated]:
    """For each row-wise metric that has a value in every group."""
    attribute, found = outcomes.attribute, []
    known, groups = attribute.codes != UNKNOWN, len(attribute.groups)
    rows = units = np.bincount(attribute.codes[known], minlength=groups)
    if outcomes.cluster is not None:
        pieces = np.unique(outcomes.cluster[known] * groups + attribute.codes[known])
        units = np.bincount(pieces % groups, minlength=groups)
    for name in (metric for metric, group, _ in rowwise if group is None):
        if is_quantity(name):
            values = np.array([x for metric, group, x in rowwise if metric == name and group])
            doubts = list(map(_doubt, values, units))
            found.append(
                Estimated(quantity(name), attribute, _moments(values, units), rows, doubts)
            )
    return found


def _mean_of(splits: list[Any], overlap: float) -> Normal:
    mean = {name: np.mean([vars(x)[name] for x in splits], axis=0) for name in vars(splits[0])}
    return Normal(**mean | {"covariance": mean["covariance"] * overlap})


def averaged(splits: list[Estimated], overlap: float) -> Estimated:
    """The mean over splits, whose variance is `overlap` times one split's."""
    by_group = zip(*(split.doubts for split in splits), strict=True)
    return replace(
        splits[0],
        estimates=_mean_of([split.estimates for split in splits], overlap),
        doubts=[next(filter(None, doubts), None) for doubts in by_group],
        logged=splits[0].logged and _mean_of([split.logged for split in splits], overlap),
    )
