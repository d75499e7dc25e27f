"""Decisions of several classes: their accuracy, and each class against the rest."""

from dataclasses import replace

import numpy as np

from fairboot.core.analysis import Analysis
from fairboot.core.contrast import Contrast
from fairboot.core.metrics import RATES
from fairboot.core.outcomes import Outcomes
from fairboot.core.quantities import CLASS_RATES, OF_CLASSES
from fairboot.core.sample import Outputs
from fairboot.core.scopes import OneClass
from fairboot.core.standard import Standard
from fairboot.stats.contrasts import groups
from fairboot.stats.contrasts.judging import Judging, error_sets
from fairboot.stats.contrasts.pairs import Pairs
from fairboot.stats.estimators.rates import Design, SampledRate


def _pairs(outcomes: Outcomes, name: str, standard: Standard, parts: int) -> Pairs:
    """No class is said to be good to get, but to be told one's own class is."""
    favorable = True if name == "true_positive_rate" else None
    sets = error_sets(name, OF_CLASSES, standard, parts)
    judging = Judging.of_rate(RATES[name], standard, favorable, sets)
    return Pairs(SampledRate(Design(outcomes.summary), RATES[name]).by_group, judging)


def _gaps(pairs: Pairs) -> list[Contrast]:
    return groups.to_reference(pairs) + groups.harms(pairs) + groups.left_open(pairs)


def of_classes(outputs: Outputs, standard: Standard, parts: int) -> Analysis:
    true, predicted = outputs.classes
    is_right = true.codes == predicted.codes
    overall = replace(outputs.outcomes, label=np.ones_like(is_right), decision=is_right)
    accuracy = _pairs(overall, "accuracy", standard, parts)
    contrasts = [*_gaps(accuracy), groups.spread(accuracy)]
    labelled = np.unique(true.codes).tolist()
    for code in labelled:
        outcomes = outputs.against_rest(code)
        for name in CLASS_RATES:
            pairs = _pairs(outcomes, name, standard, parts * len(labelled))
            contrasts += [replace(x, scope=OneClass(true.groups[code])) for x in _gaps(pairs)]
    return Analysis(contrasts, {"groups": groups.levels(accuracy)})
