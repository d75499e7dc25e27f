"""Intervals for every pair of groups at once, and for the spreads that follow from them."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from fairboot.stats import intervals
from fairboot.stats.critical import pair_alpha
from fairboot.stats.evidence import Evidence
from fairboot.stats.intervals import Interval
from fairboot.stats.metrics import Criterion, Rate, divide, extremes
from fairboot.stats.verdicts import INCONCLUSIVE, WITHIN, Standard, verdict


@dataclass(frozen=True)
class Contrasts:
    """One rate across the groups of one attribute. All of its intervals hold together."""

    gaps: Interval  # each group − the reference
    ratios: Interval  # each group ÷ the reference
    spread: Interval  # largest − smallest
    spread_ratio: Interval  # smallest ÷ largest
    # The higher and lower group of the pair that is most surely far apart, by gap and by ratio.
    surest: tuple[int, int]
    surest_ratio: tuple[int, int]
    undefined: int  # groups in which the rate is undefined
    alpha: float  # the error rate that is left for each pair

    def verdict(self, standard: Standard, form: str) -> str:
        """On the spread. A group whose rate is undefined rules out `within`."""
        _, low, high = self.spread_ratio if form == "ratio" else self.spread
        band = (standard.ratio_tolerance, 1.0) if form == "ratio" else (0.0, standard.tolerance)
        found = verdict(float(low), float(high), *band)
        return INCONCLUSIVE if found == WITHIN and self.undefined else found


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
        divmod(int(np.where(pairs, gaps.low, -np.inf).argmax()), len(values)),
        divmod(int(np.where(pairs, ratios.low, -np.inf).argmax()), len(values)),
        int((~defined).sum()),
        each,
    )


def worst_of(evidence: Evidence, rates: list[Rate], alpha: float) -> Contrasts:
    """The spreads of a criterion such as equalized odds, whose rates share the error rate."""
    parts = [contrast(evidence, rate, alpha / len(rates)) for rate in rates]
    return replace(
        parts[0],
        spread=Interval(*reduce(np.maximum, (np.array(part.spread) for part in parts))),
        spread_ratio=Interval(*reduce(np.minimum, (np.array(part.spread_ratio) for part in parts))),
        undefined=max(part.undefined for part in parts),
    )


def criterion_interval(contrasts: Contrasts, criterion: Criterion) -> Interval:
    if criterion.form == "ratio":
        return contrasts.spread_ratio
    return contrasts.spread.complement() if criterion.form == "degree" else contrasts.spread
