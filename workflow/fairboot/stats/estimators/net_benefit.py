"""Net benefit: true positives a person, less false ones at the cut-off's odds."""

import numpy as np

from fairboot.core.metrics import divide
from fairboot.core.quantities import NET_BENEFIT, QUANTITIES
from fairboot.core.records import Record
from fairboot.core.sample import Outputs
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.means import mean_by_group
from fairboot.stats.estimators.scores import with_doubts_of_labels


def _worth(outputs: Outputs) -> np.ndarray:
    """Of treating each row."""
    assert outputs.threshold is not None
    odds = outputs.threshold / (1 - outputs.threshold)
    return np.where(outputs.known(outputs.outcomes.label), 1, -odds)


def _mean(outputs: Outputs, values: np.ndarray) -> Estimated:
    means = mean_by_group(QUANTITIES[NET_BENEFIT], outputs.sample, values)
    return with_doubts_of_labels(means, outputs.sample, outputs.known(outputs.outcomes.label))


def net_benefit_by_group(outputs: Outputs) -> Estimated:
    return _mean(outputs, _worth(outputs) * outputs.known(outputs.outcomes.decision))


def beside_treating_everyone(outputs: Outputs, alpha: float) -> list[Record]:
    """The rows of the table `net_benefit`."""
    sample = outputs.sample
    worth = _worth(outputs)
    of_everyone = divide(sample.by_group(sample.total * worth), sample.by_group(sample.total))
    gains = _mean(outputs, -worth * ~outputs.known(outputs.outcomes.decision))
    benefits = net_benefit_by_group(outputs)
    columns = zip(benefits.levels(alpha), gains.levels(alpha), of_everyone.tolist(), strict=True)
    return [
        {"group": name, "threshold": outputs.threshold, "treat_all": treat_all}
        | benefit.columns()
        | gain.columns("gain")
        for name, (benefit, gain, treat_all) in zip(sample.attribute.groups, columns, strict=True)
    ]
