"""How many people's true group would settle a gap that rests on probabilities."""

import numpy as np
from scipy.special import ndtri

from fairboot.core.contrast import Contrast
from fairboot.core.metrics import divide
from fairboot.core.quantities import group_metric
from fairboot.core.records import NAN
from fairboot.core.verdicts import EXCEEDS
from fairboot.stats.estimators.likely_groups import LikelyGroups

FEWEST = 300  # known rows, with which the intervals were checked
POWER = 0.8


def _room(gap: Contrast, mean: float) -> float:
    """How far the estimate is inside every limit, or beyond one. With none, there is no gap."""
    lower, higher = sorted(np.nan_to_num([gap.group.value, gap.other.value], nan=mean))
    lines = gap.limits.lines.values()
    return abs(min((slope * lower + height - higher for slope, height in lines), default=NAN))


def known_to_settle(
    gap: Contrast, groups: LikelyGroups, pair: tuple[int, int], alpha: float
) -> float:
    """Drawn at random from all the rows. It may be more than there are."""
    if gap.verdict == EXCEEDS or not gap.is_judged:
        return NAN
    among, outcome = groups.rows_of(group_metric(gap.metric))
    count = groups.outputs.sample.count
    people = count * among
    mean = np.average(outcome, weights=people)
    variance = np.average((outcome - mean) ** 2, weights=people)
    sizes = (people @ groups.chances)[list(pair)]
    if_all_known = variance * divide(1, sizes).sum()
    unexplained = 1 - groups.explained[pair[np.argmin(sizes)]]
    wanted = (_room(gap, mean) / (ndtri(1 - alpha / 2) + ndtri(POWER))) ** 2
    # The variance grows by the unexplained share for each unknown row to a known one.
    growth = divide(wanted, if_all_known)
    share = divide(1, growth) if growth < 1 else divide(unexplained, unexplained + growth - 1)
    return float(np.maximum(np.ceil(share * count.sum()), min(FEWEST, count.sum())))
