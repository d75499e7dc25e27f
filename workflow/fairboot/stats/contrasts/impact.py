"""The four-fifths rule: how often each group gets the favorable decision, as a ratio."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fairboot.core.contrast import (
    EXCLUDED,
    Against,
    Contrast,
    Family,
    FurtherRows,
    Limits,
    Reason,
    Side,
)
from fairboot.core.interval import Interval
from fairboot.core.metrics import NON_SELECTION, SELECTION, Rate, total
from fairboot.core.records import NAN
from fairboot.core.scopes import Raw
from fairboot.core.standard import Standard
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE
from fairboot.stats.contrasts import groups
from fairboot.stats.contrasts.pairs import Pairs
from fairboot.stats.estimators.estimated import Tolerance
from fairboot.stats.estimators.fisher import fisher_p_value
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.planning import power, sizing

_UNBOUNDED = Interval(1.0, 0.0, np.inf)  # where nobody got the adverse decision


@dataclass(frozen=True)
class Impact:
    """Where positive decisions are adverse, the rule is about the negative ones.

    `included` is `everyone`, with no rows for the groups that are left out of the ratios.
    """

    included: Design
    everyone: Design
    standard: Standard
    favorable: bool | None
    alpha: float

    @property
    def _rates(self) -> tuple[Rate, Rate]:
        """Of the favorable decision, and of the adverse one."""
        return (NON_SELECTION, SELECTION) if self.favorable is False else (SELECTION, NON_SELECTION)

    @cached_property
    def _is_excluded(self) -> np.ndarray:
        return self.everyone.summary.rows.sum(axis=1) > self.included.summary.rows.sum(axis=1)

    @cached_property
    def _sampled(self) -> SampledRate:
        return SampledRate(self.included, self._rates[0])

    @cached_property
    def favored(self) -> Pairs:
        return Pairs(self._sampled.by_group, self.alpha, int(self._is_excluded.sum()))

    @cached_property
    def adverse(self) -> Pairs:
        return replace(self.favored, estimated=SampledRate(self.included, self._rates[1]).by_group)

    @property
    def selection(self) -> Pairs:
        return self.adverse if self.favorable is False else self.favored

    def _sides(self, rate: Rate) -> list[Side]:
        """A group that is excluded keeps its counts and its rate."""
        summary = self.everyone.summary
        values = rate(summary.totals).tolist()
        rows = summary.rows.sum(axis=1).tolist()
        hits = total(summary.rows, rate.shares[0].hits).tolist()
        return list(map(Side, summary.attribute.groups, values, rows, hits))

    def _contrast(self, group: int, sides: list[Side], other: int, ratio: Interval) -> Contrast:
        """Of favorable decisions, against the highest."""
        other_side = sides[other]._replace(value=float(self.favored.values[other]))
        return Contrast(
            SELECTION.name,
            Raw(),
            Family(Against.HIGHEST, self.favored.pair_count),
            sides[group],
            other_side,
            Limits(ratio=(self.standard.ratio_tolerance, np.inf)),
            self.favorable,
            ratio=ratio,
            declined=Reason(EXCLUDED, sides[group].name) if self._is_excluded[group] else None,
            decisions="favorable",
        )

    def _p_value(self, group: int, highest: int) -> float:
        """Fisher's. With weights or clusters, it is of the counts that are worth as much."""
        sampled = self._sampled
        sides = np.array([group, highest])
        if group == highest or not self.favored.defined[sides].all():
            return NAN
        effect = sampled.design_effect(1 - self.standard.confidence, sides, sides[::-1])
        size = (sampled.as_proportion[1][sides] / effect).round().clip(1)
        counts = np.column_stack([(sampled.values[sides] * size).round(), size])
        return fisher_p_value(*counts.astype(int).ravel().tolist())

    def _rivals(self, highest: int) -> np.ndarray:
        """A ratio above the floor stays unsettled while any group might yet prove far higher."""
        pairs = self.favored
        floor = self.standard.ratio_tolerance
        lows, highs = (np.where(pairs.are_defined, end, np.inf) for end in pairs.all_pairs[1][1:])
        rival = np.where(pairs.to_highest.estimate < floor, highest, lows.argmin(axis=1))
        return np.where(pairs.to_highest.high < floor, highs.argmin(axis=1), rival)

    def _to_settle(self, contrasts: list[Contrast], rival: np.ndarray) -> list[FurtherRows]:
        unsettled = np.flatnonzero([contrast.verdict == INCONCLUSIVE for contrast in contrasts])
        alpha = self.favored.pair_alpha
        batch = sizing.Batch(self._sampled, unsettled, rival[unsettled], alpha, relative=True)
        chance = partial(power.floor_power, floor=self.standard.ratio_tolerance)
        further = np.full((len(contrasts), 4), NAN)
        further[unsettled] = sizing.to_settle([batch], self.standard.power, chance)
        return list(map(FurtherRows._make, further.tolist()))

    def _to_highest(self) -> list[Contrast]:
        values = self.favored.values
        sides = self._sides(self._rates[0])
        rows = self.included.summary.rows.sum(axis=1)
        highest = int(np.lexsort((rows, np.nan_to_num(values, nan=-1)))[-1])
        contrasts = [
            self._contrast(group, sides, highest, self.favored.to_highest.item(group))
            for group in range(len(sides))
        ]
        rival = self._rivals(highest)
        further = self._to_settle(contrasts, rival)
        return [
            replace(
                contrast,
                p_value=self._p_value(group, highest),
                shortfall=float((values[highest] - values[group]) * rows[group]),
                rival=sides[rival[group]] if contrast.verdict in (EXCEEDS, INCONCLUSIVE) else None,
                to_settle=further[group],
            )
            for group, contrast in enumerate(contrasts)
        ]

    def _to_lowest(self) -> list[Contrast]:
        """Of adverse decisions. They have limits only if the standard sets one."""
        pairs = self.adverse
        sides = self._sides(self._rates[1])
        lowest = int(np.nan_to_num(pairs.values, nan=np.inf).argmin())
        ceiling = self.standard.max_adverse_ratio
        is_nobodys = np.nanmax(pairs.values, initial=0) == 0
        contrasts = []
        for group in range(len(sides)):
            ratio = (
                _UNBOUNDED if is_nobodys and pairs.defined[group] else pairs.to_lowest.item(group)
            )
            contrast = replace(
                self._contrast(group, sides, lowest, ratio),
                family=Family(Against.LOWEST, pairs.pair_count),
                other=pairs.side(lowest),
                limits=Limits(ratio=(0, ceiling))
                if ceiling and not self._is_excluded[group]
                else None,
                decisions="adverse",
            )
            lows = np.where(pairs.are_defined[group], pairs.all_pairs[1].low[group], -np.inf)
            rival = int(lows.argmax()) if contrast.verdict == EXCEEDS else lowest
            contrasts.append(replace(contrast, rival=pairs.side(rival)))
        return contrasts

    def contrasts(self) -> list[Contrast]:
        """Each group against the most often favored, and then against the least often refused."""
        return self._to_highest() + self._to_lowest()

    @cached_property
    def spread(self) -> Contrast:
        """The lowest impact ratio. Its other side is the group that is most surely below."""
        tolerance = Tolerance(self.standard.tolerance)
        spread = groups.spread(SELECTION.name, [self.favored], tolerance, self.favorable)
        surest = int(np.nan_to_num(self.favored.to_highest.high, nan=np.inf).argmin())
        return replace(
            spread,
            other=self.favored.side(surest),
            limits=Limits(ratio=(self.standard.ratio_tolerance, 1.0)),
            declined=spread.declined if self.favored.range.undefined else None,
            decisions="favorable",
        )
