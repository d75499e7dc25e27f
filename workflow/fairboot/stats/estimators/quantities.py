"""The estimator of each metric that is no rate, and which of them a model's outputs allow."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fairboot.core.metrics import RATES
from fairboot.core.quantities import MACRO_F1, MEANS, NEED, NET_BENEFIT, QUANTITIES, Quantity
from fairboot.core.sample import Outputs
from fairboot.stats.estimators.auc import auc_by_group
from fairboot.stats.estimators.calibration import logged_by_group, relative_of
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.macro_f1 import macro_f1_by_group
from fairboot.stats.estimators.means import mean_by_group
from fairboot.stats.estimators.need import need_by_group
from fairboot.stats.estimators.net_benefit import net_benefit_by_group
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.estimators.root_mean_square import root_mean_square_by_group
from fairboot.stats.estimators.scores import are_probabilities, with_doubts_of_labels
from fairboot.stats.estimators.slope import slope_by_group


def possible(outputs: Outputs) -> list[Quantity]:
    is_labelled = outputs.outcomes.label is not None
    has = {
        "value": outputs.value is not None,
        "score": outputs.score is not None,
        "probability": outputs.score is not None and are_probabilities(outputs.score),
        "label": is_labelled if outputs.value is None else outputs.target is not None,
        "need": is_labelled or outputs.target is not None,
        "classes": bool(outputs.classes),
        "threshold": 0 < (outputs.threshold or 0) < 1,
    }
    return [metric for metric in QUANTITIES.values() if all(has[need] for need in metric.needs)]


def mean_of(metric: Quantity, outputs: Outputs) -> Estimated:
    means = mean_by_group(metric, outputs.sample, outputs.by_row(metric.name))
    if (relative := relative_of(metric.name, outputs)) is None:
        return means
    return replace(means, logged=logged_by_group(outputs.sample, relative))


def _mean(metric: Quantity, outputs: Outputs) -> Estimated:
    means = mean_of(metric, outputs)
    if "score" not in metric.needs:
        return means
    return with_doubts_of_labels(means, outputs.sample, outputs.known(outputs.outcomes.label))


def _auc(_: Quantity, outputs: Outputs) -> Estimated:
    label = outputs.known(outputs.outcomes.label)
    return auc_by_group(outputs.sample, outputs.known(outputs.score), label)


def _slope(metric: Quantity, outputs: Outputs) -> Estimated:
    label = outputs.known(outputs.outcomes.label)
    return slope_by_group(metric, outputs.sample, outputs.known(outputs.score), label)


def _need(metric: Quantity, outputs: Outputs) -> Estimated:
    sample = outputs.sample
    need = need_by_group(metric, sample, outputs.known(outputs.score), outputs.by_row(NEED))
    label = outputs.outcomes.label
    return need if label is None else with_doubts_of_labels(need, sample, outputs.known(label))


def _root_mean_square(metric: Quantity, outputs: Outputs) -> Estimated:
    return root_mean_square_by_group(metric, outputs.sample, outputs.by_row("mean_error"))


# Of those that are no means.
_ESTIMATORS: dict[str, Callable[[Quantity, Outputs], Estimated]] = {
    "roc_auc": _auc,
    "calibration_slope": _slope,
    NEED: _need,
    MACRO_F1: macro_f1_by_group,
    NET_BENEFIT: lambda _, outputs: net_benefit_by_group(outputs),
    "root_mean_squared_error": _root_mean_square,
}


def share_of_each_row(name: str, outputs: Outputs) -> np.ndarray | None:
    """What the metric moves with the mean of, if its groups' totals add up."""
    if name == "root_mean_squared_error":
        squares = outputs.by_row("mean_error") ** 2
        return squares / (2 * np.sqrt(squares.mean()) or 1)
    return outputs.by_row(name) if name in (*MEANS, NEED) else None


def of_metric(name: str, outputs: Outputs) -> Estimated:
    """A rate or a mean, for groups that are subgroups or the cells of strata."""
    if name in RATES:
        return SampledRate(Design(outputs.outcomes.summary), RATES[name]).by_group
    return mean_of(QUANTITIES[name], outputs)


def estimate(metric: Quantity, outputs: Outputs) -> Estimated:
    estimator = _mean if metric.is_mean else _ESTIMATORS[metric.name]
    return estimator(metric, outputs)
