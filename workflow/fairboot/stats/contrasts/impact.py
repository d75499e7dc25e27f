"""The four-fifths rule: how often each group gets the favorable decision, as a ratio."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairboot.core.contrast import EXCLUDED, Against, Contrast, FurtherRows, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import NON_SELECTION, SELECTION, Rate, divide, total
from fairboot.core.records import NAN
from fairboot.core.scopes import Raw
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, Limits
from fairboot.stats.contrasts import groups
from fairboot.stats.contrasts.judging import Judging, adverse_band, usual_band
from fairboot.stats.contrasts.pairs import Pairs
from fairboot.stats.estimators.fisher import fisher_p_value
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.planning import sizing

_UNBOUNDED = Interval(1.0, 0.0, np.inf)  # where nobody got the adverse decision


@dataclass(frozen=True)
class ToBest:
    """Each group against the best off, as a ratio that is below 1 for the worse off.

    `sign` is 1 if the best has the highest rate, and −1 if the lowest.
    """

    pairs: Pairs
    sign: int

    @cached_property
    def _ratios(self) -> Interval:
        ratios = self.pairs.all_pairs.ratio
        return ratios if self.sign > 0 else Interval(*(end.T for end in ratios))

    @cached_property
    def _leaders(self) -> np.ndarray:
        """Those that may be the best. A small group must show a breach that no other does."""
        pairs = self.pairs
        leaders = pairs.defined & ~pairs.estimated.is_small
        if pairs.judging.standard.preset or np.array_equal(leaders, pairs.defined):
            return pairs.defined
        highs = np.where(pairs.are_defined, self._ratios.high, np.inf)
        is_breach = highs < (pairs.limits.ratio[0] if pairs.limits.ratio else 0)
        is_unexplained = ~is_breach[:, leaders].any(axis=1)
        return leaders | is_breach[is_unexplained].any(axis=0)

    @cached_property
    def best(self) -> int:
        standing = np.where(self._leaders, self.sign * self.pairs.values, -np.inf)
        return int(np.lexsort((self.pairs.estimated.rows, standing))[-1])

    @cached_property
    def _ends(self) -> list[np.ndarray]:
        """The limits of each group's ratio to each other leader."""
        counts = self.pairs.are_defined & self._leaders
        return [np.where(counts, end, np.inf) for end in self._ratios[1:]]

    @cached_property
    def ratios(self) -> Interval:
        """With limits that hold whichever leader is truly the best."""
        values = self.pairs.values
        best = values[self.best]
        estimate = divide(values, best)
        if self.sign < 0:
            estimate = np.where(values > 0, divide(best, values), np.where(best > 0, np.inf, 1))
        itself = np.where(self._leaders, 1, np.inf)
        low, high = (np.minimum(end.min(axis=1), itself) for end in self._ends)
        is_defined = self.pairs.are_defined.any(axis=1) & (np.nanmax(values, initial=0) > 0)
        return Interval(*np.where(is_defined, [estimate, low, high], np.nan))

    @cached_property
    def rivals(self) -> np.ndarray:
        """The group that shows a breach, or that leaves a ratio above the floor unsettled."""
        floor = self.pairs.limits.ratio[0] if self.pairs.limits.ratio else 0
        lows, highs = self._ends
        rival = np.where(self.ratios.estimate < floor, self.best, lows.argmin(axis=1))
        return np.where(self.ratios.high < floor, highs.argmin(axis=1), rival)


def held_to_ratio(judging: Judging, of_favorable: bool) -> Judging:
    """For one decision's ratio by itself. Help in need comes under the rule only if asked for."""
    standard = judging.standard
    band = usual_band(standard) if of_favorable else adverse_band(standard)
    is_asked = judging.has_impact or (not of_favorable and bool(standard.max_adverse_ratio))
    return replace(
        judging, limits=Limits(ratio=band if is_asked or not standard.assistive else None)
    )


def decision_rates(favorable: bool | None) -> tuple[Rate, Rate]:
    """Of the favorable decision, and of the adverse one."""
    return (NON_SELECTION, SELECTION) if favorable is False else (SELECTION, NON_SELECTION)


def ratios_to_best(to_best: ToBest, sides: list[Side], is_excluded: np.ndarray) -> list[Contrast]:
    pairs = to_best.pairs
    judging = pairs.judging
    is_favorable = to_best.sign > 0
    best = sides[to_best.best]._replace(value=float(pairs.values[to_best.best]))
    ratios = to_best.ratios if is_favorable else to_best.ratios.inverted()
    band = pairs.limits.ratio
    like = Contrast(
        SELECTION.name,
        Raw(),
        judging.family(Against.HIGHEST if is_favorable else Against.LOWEST, pairs.pair_count),
        best,
        best,
        Limits(ratio=band and ((band[0], np.inf) if is_favorable else (0, band[1]))),
        judging.favorable,
        decisions="favorable" if is_favorable else "adverse",
        is_judged=judging.judges_impact(is_favorable),
    )
    is_nobodys = not is_favorable and np.nanmax(pairs.values, initial=0) == 0
    contrasts = []
    for group, side in enumerate(sides):
        rival = int(to_best.rivals[group])
        contrast = replace(
            like,
            group=side,
            ratio=_UNBOUNDED if is_nobodys and pairs.defined[group] else ratios.item(group),
            declined=Reason(EXCLUDED, side.name) if is_excluded[group] else None,
        )
        if contrast.verdict in (EXCEEDS, INCONCLUSIVE):
            to_rival = pairs.all_pairs.ratio.item((group, rival))
            contrast = replace(contrast, rival=sides[rival], to_rival=to_rival)
        contrasts.append(contrast)
    return contrasts


@dataclass(frozen=True)
class Impact:
    """Where positive decisions are adverse, the rule is about the negative ones.

    `included` is `everyone`, with no rows for the groups that are left out of the ratios.
    `judging` is that of the selection rate.
    """

    included: Design
    everyone: Design
    judging: Judging
    favorable: bool | None

    @property
    def _rates(self) -> tuple[Rate, Rate]:
        return decision_rates(self.favorable)

    @cached_property
    def _is_excluded(self) -> np.ndarray:
        return self.everyone.summary.rows.sum(axis=1) > self.included.summary.rows.sum(axis=1)

    @cached_property
    def _sampled(self) -> SampledRate:
        return SampledRate(self.included, self._rates[0])

    def _pairs(self, sampled: SampledRate, of_favorable: bool) -> Pairs:
        judging = replace(held_to_ratio(self.judging, of_favorable), favorable=self.favorable)
        return Pairs(sampled.by_group, judging, int(self._is_excluded.sum()), judging.is_judged)

    @cached_property
    def favored(self) -> Pairs:
        return self._pairs(self._sampled, True)

    @cached_property
    def adverse(self) -> Pairs:
        return self._pairs(SampledRate(self.included, self._rates[1]), False)

    @property
    def selection(self) -> Pairs:
        return self.adverse if self.favorable is False else self.favored

    def _sides(self, rate: Rate) -> list[Side]:
        """A group that is excluded keeps its counts and its rate."""
        summary = self.everyone.summary
        values = rate(summary.totals).tolist()
        rows = summary.rows.sum(axis=1).tolist()
        hits = total(summary.rows, rate.shares[0].hits).tolist()
        is_small = self.favored.estimated.is_small.tolist()
        return list(map(Side, summary.attribute.groups, values, rows, hits, is_small))

    def _to_best(self, to_best: ToBest) -> list[Contrast]:
        sides = self._sides(self._rates[0 if to_best.sign > 0 else 1])
        return ratios_to_best(to_best, sides, self._is_excluded)

    def _p_value(self, group: int, highest: int) -> float:
        """Fisher's. With weights or clusters, it is of the counts that are worth as much."""
        sampled = self._sampled
        sides = np.array([group, highest])
        if group == highest or not self.favored.defined[sides].all():
            return NAN
        effect = sampled.design_effect(self.judging.alone_alpha, sides, sides[::-1])
        size = (sampled.as_proportion[1][sides] / effect).round().clip(1)
        counts = np.column_stack([(sampled.values[sides] * size).round(), size])
        return fisher_p_value(*counts.astype(int).ravel().tolist())

    def _to_settle(self, contrasts: list[Contrast], rival: np.ndarray) -> list[FurtherRows]:
        unsettled = np.flatnonzero([contrast.verdict == INCONCLUSIVE for contrast in contrasts])
        pairs = self.favored
        batch = sizing.Batch(
            self._sampled,
            unsettled,
            rival[unsettled],
            pairs.pair_alpha,
            pairs.pair_alpha,
            pairs.judging.limits,
            is_floor=True,
        )
        further = np.full((len(contrasts), 4), NAN)
        further[unsettled] = sizing.to_settle([batch], self.judging.standard.power)
        return list(map(FurtherRows._make, further.tolist()))

    @cached_property
    def _highest(self) -> ToBest:
        return ToBest(self.favored, 1)

    def _to_highest(self) -> list[Contrast]:
        values = self.favored.values
        rows = self.favored.estimated.rows
        highest = self._highest.best
        contrasts = self._to_best(self._highest)
        further = self._to_settle(contrasts, self._highest.rivals)
        return [
            replace(
                contrast,
                p_value=self._p_value(group, highest),
                shortfall=float(np.maximum(values[highest] - values[group], 0) * rows[group]),
                to_settle=further[group],
            )
            for group, contrast in enumerate(contrasts)
        ]

    def contrasts(self) -> list[Contrast]:
        """Each group against the most often favored, and then against the least often refused."""
        return self._to_highest() + self._to_best(ToBest(self.adverse, -1))

    @cached_property
    def spread(self) -> Contrast:
        """The lowest impact ratio."""
        spread = groups.spread(self.favored)
        return replace(
            spread,
            favorable=self.favorable,
            declined=spread.declined if self.favored.undefined else None,
            is_judged=False,
            decisions="favorable",
        )
