"""Each gap and ratio along a score's cut-offs, with a band that holds at all of them at once."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from fairboot.core.cells import FN, FP, TN, TP
from fairboot.core.metrics import RATES, Rate, divide
from fairboot.core.records import Record
from fairboot.core.sample import Outputs
from fairboot.core.verdicts import Gaps, verdict
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.critical import band_alpha, pair_alpha, reference_alpha
from fairboot.stats.estimators.estimated import too_small
from fairboot.stats.estimators.intervals import PAIR_TRIM, WeightedCount
from fairboot.stats.estimators.rates import Design, SampledRate

# The rates whose denominator is the same at every cut-off.
SWEPT_RATES = ["selection_rate", "true_positive_rate", "false_positive_rate"]
SWEPT_RATES += ["false_negative_rate", "true_negative_rate"]
MOST_CUT_OFFS, MOST_POINTS = 1_000, 20_000  # the second is for all the groups together
MOST_RIVALS = 8
_FIGURES = (
    "threshold",
    "estimate",
    "low",
    "high",
    "ratio",
    "ratio_low",
    "ratio_high",
    "rate",
    "reference_rate",
)
PROBES = (0.25, 0.5, 0.75)  # the quantiles at which the clusters' effect is measured


def cut_offs(score: np.ndarray, count: np.ndarray, groups: int) -> np.ndarray:
    """Every distinct score, or if there are too many, evenly spaced quantiles."""
    most = min(MOST_CUT_OFFS, max(MOST_POINTS // groups, 20))
    levels, level = np.unique(score, return_inverse=True)
    if len(levels) <= most:
        return levels
    reach = np.bincount(level, count).cumsum()
    return np.unique(levels[np.searchsorted(reach, np.arange(most) * reach[-1] / most, "right")])


class Sweep:
    """The confusion cells of every group at every cut-off, as running sums.

    The cut-offs may be `chosen`, with no score below the first.
    """

    def __init__(self, outputs: Outputs, chosen: np.ndarray | None = None) -> None:
        self._outputs, self._sample, score = outputs, outputs.sample, outputs.known(outputs.score)
        sample, groups = self._sample, len(self._sample.attribute.groups)
        self.cut_offs = cut_offs(score, sample.count, groups) if chosen is None else chosen
        label = 0 if outputs.outcomes.label is None else outputs.known(outputs.outcomes.label)
        place = (np.searchsorted(self.cut_offs, score, "right") - 1) * groups + sample.group

        def running(amounts: np.ndarray) -> np.ndarray:
            size = len(self.cut_offs) * groups * 2
            sums = np.bincount(place * 2 + label, amounts, size).reshape(-1, groups, 2)
            cells = np.empty((*sums.shape[:2], 4))
            cells[..., [FP, TP]] = sums[::-1].cumsum(axis=0)[::-1]
            cells[..., [TN, FN]] = np.concatenate([0 * sums[:1], sums[:-1].cumsum(axis=0)])
            return cells

        self._totals = running(sample.total)
        self._squares = running(sample.square)
        self._rows = running(sample.count)[0]

    def _counts(self, rate: Rate) -> list[WeightedCount]:
        """The hits and the misses, as cut-offs × groups."""
        (share,) = rate.shares
        weights = np.nan_to_num(divide(self._squares[0], self._totals[0]))
        heaviest = weights[:, share.among].max(axis=1)
        counts = []
        for cells in (share.hits, share.misses):
            total, variance = (
                own[..., cells].sum(axis=-1) for own in (self._totals, self._squares)
            )
            counts.append(
                WeightedCount(total, variance, np.fmax(divide(variance, total), heaviest))
            )
        return counts

    def _design_effects(self, rate: Rate, alpha: float) -> np.ndarray:
        """Sides × groups, for each group against the reference: the largest at any probe."""
        outputs, attribute = self._outputs, self._sample.attribute
        groups = np.arange(len(attribute.groups))
        effects, reference = np.ones((2, len(groups))), np.full(len(groups), attribute.reference)
        if self._sample.cluster is None:
            return effects
        assert outputs.score is not None
        for cut_off in np.unique(
            np.quantile(
                outputs.score, PROBES, method="inverted_cdf", weights=outputs.outcomes.count
            )
        ):
            decided = replace(outputs.outcomes, decision=outputs.score >= cut_off)
            sampled = SampledRate(Design(decided.summary), rate)
            sides = (groups, reference), (reference, groups)
            effects = np.fmax(effects, [sampled.design_effect(alpha, *side) for side in sides])
        return effects

    def _band(
        self, counts: list[WeightedCount], effects: np.ndarray, pair: list[int], alpha: float
    ) -> Gaps:
        hits, misses = counts
        whole = hits.total + misses.total
        rates = divide(hits.total, whole)[:, pair]
        sizes = divide(whole**2, hits.variance + misses.variance)[0, pair] / effects
        variance = (rates * (1 - rates) / sizes).sum(axis=1)
        shared = ((np.minimum(rates[1:], rates[:-1]) - rates[1:] * rates[:-1]) / sizes).sum(axis=1)
        correlations = divide(shared, np.sqrt(variance[1:] * variance[:-1]))
        pointwise = band_alpha(correlations[~np.isnan(correlations)], alpha)
        group, other = (
            intervals.weighted_proportion(
                hits.at(np.s_[:, side], effect),
                misses.at(np.s_[:, side], effect),
                pointwise,
                PAIR_TRIM,
            )
            for side, effect in zip(pair, effects, strict=True)
        )
        complement = intervals.ratio(group.complement(), other.complement())
        return Gaps(intervals.difference(group, other), intervals.ratio(group, other), complement)

    def _other_pairs(self, rate: Rate, rates: np.ndarray) -> list[tuple[int, int]]:
        """Besides the reference: each group with those that are somewhere the highest or lowest."""
        is_rival = ~too_small(rate.denominator(self._rows)) & ~np.isnan(rates[0])
        is_rival[self._sample.attribute.reference] = False
        rivals = np.flatnonzero(is_rival)
        if len(rivals) < 2:
            return []
        ends = np.r_[rates[:, rivals].argmin(axis=1), rates[:, rivals].argmax(axis=1)]
        extreme = rivals[[at for at, _ in Counter(ends.tolist()).most_common(MOST_RIVALS)]].tolist()
        pairs = product(rivals.tolist(), extreme)
        return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})

    def _of_rate(self, judging: Judging) -> Iterator[Record]:
        """A group's verdict is its worst beside any other, as a gate would have it."""
        attribute = self._sample.attribute
        names = attribute.groups
        rate = RATES[judging.metric]
        limits = judging.limits
        alpha = reference_alpha(judging.alpha, len(names))
        counts = self._counts(rate)
        rates = divide(counts[0].total, counts[0].total + counts[1].total)
        effects = self._design_effects(rate, alpha / 10)
        # By cut-off and group: another that it is shown, or not shown not, to be too far from.
        breaching, unsettling = np.full((2, *rates.shape), -1)
        for pair in self._other_pairs(rate, rates):
            sides = list(pair)
            gaps = self._band(
                counts, effects[0, sides], sides, pair_alpha(judging.alpha, len(names))
            )
            for group, rival in (pair, pair[::-1]):
                breaching[limits.any_broken(gaps), group] = rival
                unsettling[~limits.all_held(gaps), group] = rival
        shown = self.cut_offs.astype(str).astype(float)  # a single-precision 0.7 stays 0.7
        for group in attribute.compared:
            sides = [group, attribute.reference]
            gaps = self._band(counts, effects[:, group], sides, alpha)
            is_broken = limits.any_broken(gaps)
            is_held = limits.all_held(gaps)
            rivals = np.where(
                is_held & (breaching[:, group] < 0), unsettling[:, group], breaching[:, group]
            )
            rivals[is_broken] = -1
            is_broken |= breaching[:, group] >= 0
            figures = np.column_stack([shown, *gaps.difference, *gaps.ratio, rates[:, sides]])
            shared = {"group": names[group], "reference": names[sides[1]], "metric": rate.name}
            for row, broken, held, rival in zip(
                figures.tolist(), is_broken.tolist(), is_held.tolist(), rivals.tolist(), strict=True
            ):
                record: Record = shared | dict(zip(_FIGURES, row, strict=True))
                record["verdict"] = verdict(
                    broken, held and rival < 0, not math.isnan(record["low"])
                )
                record["real"] = record["low"] > 0 or record["high"] < 0
                record["rival"] = names[rival] if rival >= 0 else None
                yield record

    def table(self, judgings: list[Judging]) -> list[Record]:
        """Each rate's intervals hold together, over all its groups and cut-offs."""
        return [record for judging in judgings for record in self._of_rate(judging)]
