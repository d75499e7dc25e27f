"""Each gap and ratio along a score's cut-offs, with a band that holds at all of them at once."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from fairboot.core.cells import FN, FP, TN, TP
from fairboot.core.contrast import Against, Contrast, Family, Limits, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, Rate, divide
from fairboot.core.records import Record
from fairboot.core.sample import Outputs
from fairboot.core.scopes import CutOff
from fairboot.core.verdicts import UNDEFINED, verdict
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.critical import reference_alpha
from fairboot.stats.estimators.intervals import PAIR_TRIM, WeightedCount
from fairboot.stats.estimators.rates import Design, SampledRate

# The rates whose denominator is the same at every cut-off.
SWEPT_RATES = ["selection_rate", "true_positive_rate", "false_positive_rate"]
SWEPT_RATES += ["false_negative_rate", "true_negative_rate"]
MOST_CUT_OFFS, MOST_POINTS = 1_000, 20_000  # the second is for all the groups together
PROBES = (0.25, 0.5, 0.75)  # the quantiles at which the clusters' effect is measured


def cut_offs(score: np.ndarray, count: np.ndarray, groups: int) -> np.ndarray:
    """Every distinct score, or if there are too many, evenly spaced quantiles."""
    most = min(MOST_CUT_OFFS, max(MOST_POINTS // groups, 20))
    levels, level = np.unique(score, return_inverse=True)
    if len(levels) <= most:
        return levels
    reach = np.bincount(level, count).cumsum()
    return np.unique(levels[np.searchsorted(reach, np.arange(most) * reach[-1] / most, "right")])


def band_alpha(correlations: np.ndarray, alpha: float) -> float:
    """The error rate at each point of a path, at which it errs anywhere with probability `alpha`.

    This is Siegmund's approximation, from the correlation of each point with the next.
    """
    steps = -2 * np.log(correlations[correlations < 1 - 1e-12].clip(1e-9))
    low, high = float(-ndtri(alpha / 2)), 10.0
    for _ in range(25):
        critical = (low + high) / 2
        half = critical * np.sqrt(steps) / 2
        overshoot = (ndtr(half) - 0.5) / half / (half * ndtr(half) + _density(half))
        risk = 2 * ndtr(-critical) + critical * _density(critical) * (steps @ overshoot)
        low, high = (critical, high) if risk > alpha else (low, critical)
    return float(2 * ndtr(-high))


def _density(x: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.square(x) / 2) / np.sqrt(2 * np.pi)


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

        self._totals, self._squares = running(sample.total), running(sample.square)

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
        self, counts: list[WeightedCount], effects: np.ndarray, group: int, alpha: float
    ) -> list[Interval]:
        sides, (hits, misses) = [group, self._sample.attribute.reference], counts
        whole = hits.total + misses.total
        rates, sizes = (
            divide(hits.total, whole)[:, sides],
            divide(whole**2, hits.variance + misses.variance)[0, sides] / effects,
        )
        variance = (rates * (1 - rates) / sizes).sum(axis=1)
        shared = ((np.minimum(rates[1:], rates[:-1]) - rates[1:] * rates[:-1]) / sizes).sum(axis=1)
        correlations = divide(shared, np.sqrt(variance[1:] * variance[:-1]))
        pointwise = band_alpha(correlations[~np.isnan(correlations)], alpha)
        return [
            intervals.weighted_proportion(
                hits.at(np.s_[:, side], effect),
                misses.at(np.s_[:, side], effect),
                pointwise,
                PAIR_TRIM,
            )
            for side, effect in zip(sides, effects, strict=True)
        ]

    def table(self, rates: list[str], tolerance: float, alpha: float) -> list[Record]:
        """`alpha` is for one metric, over all its groups and cut-offs."""
        attribute, records = self._sample.attribute, []
        alpha = reference_alpha(alpha, len(attribute.groups))
        names = ("threshold", "estimate", "low", "high", "ratio", "ratio_low", "ratio_high")
        names_and_rates = (*names, "rate", "reference_rate")
        shown = self.cut_offs.astype(str).astype(float)  # a single-precision 0.7 stays 0.7
        for rate in (RATES[name] for name in rates):
            counts, effects = self._counts(rate), self._design_effects(rate, alpha / 10)
            for group in attribute.compared:
                own, others = self._band(counts, effects[:, group], group, alpha)
                gap, ratio = intervals.difference(own, others), intervals.ratio(own, others)
                shared = {"group": attribute.groups[group], "metric": rate.name}
                shared["reference"] = attribute.groups[attribute.reference]
                for row in np.column_stack([shown, *gap, *ratio, own[0], others[0]]).tolist():
                    low, high = row[2:4]
                    found = {
                        "verdict": verdict(low, high, -tolerance, tolerance),
                        "real": low > 0 or high < 0,
                    }
                    records.append(shared | dict(zip(names_and_rates, row, strict=True)) | found)
        return records


def _nearer_limit(row: Record) -> float:
    return -row["high"] if row["estimate"] < 0 else row["low"]


def telling_cut_offs(
    table: list[Record], tolerance: float, favorable: bool | None, is_round: bool
) -> list[Contrast]:
    """That table is too long to be contrasts. These are each gap's surest of each kind."""
    kinds = defaultdict(list)
    for row in table:
        if row["verdict"] != UNDEFINED:
            is_beyond = abs(row["estimate"]) > tolerance
            kinds[row["metric"], row["group"], row["verdict"], row["real"], is_beyond].append(row)
    return [
        Contrast(
            row["metric"],
            CutOff(row["threshold"], is_round),
            Family(Against.REFERENCE),
            Side(row["group"], row["rate"]),
            Side(row["reference"], row["reference_rate"]),
            Limits(tolerance),
            favorable,
            Interval(row["estimate"], row["low"], row["high"]),
            Interval(row["ratio"], row["ratio_low"], row["ratio_high"]),
        )
        for row in (max(rows, key=_nearer_limit) for rows in kinds.values())
    ]
