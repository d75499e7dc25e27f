"""Intervals for every pair of groups at once, and for the spreads that follow from them."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from fairboot.stats import intervals
from fairboot.stats.critical import pair_alpha
from fairboot.stats.evidence import Evidence
from fairboot.stats.intervals import Interval
from fairboot.stats.metrics import Criterion, Rate, divide, extremes


@dataclass(frozen=True)
class Contrasts:
    """One rate across the groups of one attribute. All of its intervals hold together."""

    gaps: Interval  # each group − the reference
    ratios: Interval  # each group ÷ the reference
    spread: Interval  # largest − smallest
    spread_ratio: Interval  # smallest ÷ largest
    defined: int  # groups in which the rate is defined
    alpha: float  # the error rate that is left for each pair


def contrast(evidence: Evidence, rate: Rate, alpha: float) -> Contrasts:
    """Project the all-pairs intervals onto the spread, which keeps the level at a spread of 0."""
    values = rate(evidence.outcomes.counts)
    defined = ~np.isnan(values)
    each = pair_alpha(alpha, int(defined.sum()))
    limits, correlation = (
        evidence.limits(rate, each, intervals.PAIR_TRIM),
        evidence.correlation(rate),
    )
    rows, columns = limits.at(np.s_[:, None]), limits.at(np.s_[None, :])
    gaps = intervals.difference(rows, columns, correlation)
    ratios = intervals.ratio(rows, columns, correlation)

    pairs = np.outer(defined, defined) & ~np.eye(len(values), dtype=bool)
    smallest, largest = extremes(values)
    spread = spread_ratio = Interval(*np.full(3, np.nan))
    if pairs.any():
        spread = Interval(
            largest - smallest, gaps.low[pairs].max().clip(0), gaps.high[pairs].max().clip(0, 1)
        )
        if largest > 0:
            spread_ratio = Interval(
                divide(smallest, largest),
                ratios.low[pairs].min(),
                ratios.high[pairs].min().clip(0, 1),
            )
    against = np.s_[:, evidence.outcomes.attribute.reference]
    to_reference = ratios.at(against)
    return Contrasts(
        Interval(*(part.clip(-1, 1) for part in gaps.at(against))),
        Interval(*np.where(np.isnan(to_reference.estimate), np.nan, to_reference)),
        spread,
        spread_ratio,
        int(defined.sum()),
        each,
    )


def worst_of(evidence: Evidence, rates: list[Rate], alpha: float) -> Contrasts:
    """The spreads of a criterion such as equalized odds, whose rates share the error rate."""
    parts = [contrast(evidence, rate, alpha / len(rates)) for rate in rates]
    return Contrasts(
        parts[0].gaps,
        parts[0].ratios,
        Interval(*reduce(np.maximum, (np.array(part.spread) for part in parts))),
        Interval(*reduce(np.minimum, (np.array(part.spread_ratio) for part in parts))),
        min(part.defined for part in parts),
        parts[0].alpha,
    )


def criterion_interval(contrasts: Contrasts, criterion: Criterion) -> Interval:
    if criterion.form == "ratio":
        return contrasts.spread_ratio
    return contrasts.spread.complement() if criterion.form == "degree" else contrasts.spread
