"""Intervals for each group against the reference, for every pair, and for what follows."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from fairboot.core.contrast import Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import Criterion, Rate, divide, extremes
from fairboot.stats.estimators.critical import pair_alpha, reference_alpha
from fairboot.stats.estimators.estimated import Estimated


class Range(NamedTuple):
    """How far apart the groups lie, in one metric or in the worst of several."""

    difference: Interval  # largest − smallest
    ratio: Interval  # smallest ÷ largest, for a rate
    undefined: int  # groups that have no value

    def on_scale_of(self, criterion: Criterion) -> Interval:
        if criterion.form == "ratio":
            return self.ratio
        return self.difference.complement() if criterion.form == "degree" else self.difference


def worst_of(ranges: list[Range]) -> Range:
    """That of a criterion such as equalized odds."""
    return Range(
        Interval(*reduce(np.maximum, (np.array(part.difference) for part in ranges)).tolist()),
        Interval(*reduce(np.minimum, (np.array(part.ratio) for part in ranges)).tolist()),
        max(part.undefined for part in ranges),
    )


@dataclass(frozen=True)
class Pairs:
    """One metric across the groups of one attribute.

    There are two families of intervals, and each errs anywhere with a chance of `alpha`: those to
    the reference, and those of all pairs.
    """

    estimated: Estimated
    alpha: float
    excluded: int = 0  # groups that were emptied on purpose, and so are not undefined

    @property
    def values(self) -> np.ndarray:
        return self.estimated.estimates.values

    @cached_property
    def defined(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def side(self, group: int) -> Side:
        name = self.estimated.attribute.groups[group]
        return Side(name, float(self.values[group]), int(self.estimated.rows[group]))

    def doubt(self, groups: list[int]) -> Reason | None:
        """About any of these groups. One that has no value comes before a doubtful one."""
        for group in sorted(groups, key=lambda group: bool(self.defined[group])):
            if code := self.estimated.doubts[group]:
                return Reason(code, self.estimated.attribute.groups[group])
        return None

    @cached_property
    def reference_alpha(self) -> float:
        """The error rate that is left for each gap to the reference."""
        return reference_alpha(self.alpha, int(self.defined.sum()))

    @cached_property
    def pair_alpha(self) -> float:
        """The error rate that is left for each of all the pairs."""
        return pair_alpha(self.alpha, int(self.defined.sum()))

    @cached_property
    def reference_count(self) -> int:
        """How many gaps to the reference hold together."""
        return max(int(self.defined.sum()) - 1, 1)

    @property
    def pair_count(self) -> int:
        return self.reference_count * (self.reference_count + 1) // 2

    @cached_property
    def to_reference(self) -> tuple[Interval, Interval]:
        """Each group − the reference, and each group ÷ the reference."""
        reference = self.estimated.attribute.reference
        if self.reference_alpha == self.pair_alpha:
            gaps, ratios = (family.at(np.s_[:, reference]) for family in self.all_pairs)
        else:
            groups = np.arange(len(self.defined))
            estimates = self.estimated.estimates
            gaps, ratios = estimates.contrasts(groups, np.array([reference]), self.reference_alpha)
        return gaps, Interval(*np.where(np.isnan(ratios.estimate), np.nan, ratios))

    @cached_property
    def all_pairs(self) -> tuple[Interval, Interval]:
        """Groups × groups: the row's group − the column's, and the row's ÷ the column's."""
        groups = np.arange(len(self.defined))
        return self.estimated.estimates.contrasts(groups[:, None], groups[None, :], self.pair_alpha)

    @cached_property
    def are_defined(self) -> np.ndarray:
        """Which places of `all_pairs` hold two different groups that have values."""
        return np.outer(self.defined, self.defined) & ~np.eye(len(self.defined), dtype=bool)

    @cached_property
    def _are_sure(self) -> np.ndarray:
        """Those of them in which neither group is in doubt."""
        sure = np.array([doubt is None for doubt in self.estimated.doubts])
        return self.are_defined & np.outer(sure, sure)

    @cached_property
    def surest_apart(self) -> tuple[int, int] | None:
        """The higher and the lower of the two groups that most surely differ."""
        if not self._are_sure.any():
            return None
        lows = np.where(self._are_sure, self.all_pairs[0].low, -np.inf)
        return divmod(int(lows.argmax()), len(self.defined))

    @cached_property
    def range(self) -> Range:
        """The pairs' intervals, projected. That keeps the level even at a true spread of 0.

        A doubtful group could lie anywhere, so it shows no gap and leaves no upper limit.
        """
        undefined = int((~self.defined).sum()) - self.excluded
        if not self.are_defined.any():
            return Range(Interval(), Interval(), undefined)
        gaps, ratios = self.all_pairs
        smallest, largest = extremes(self.values)
        low = gaps.low[self._are_sure].max(initial=0)
        high = np.where(self._are_sure, gaps.high, np.inf)[self.are_defined].max(initial=0)
        ratio = Interval()
        if isinstance(self.estimated.quantity, Rate) and largest > 0:
            ratio = Interval(
                divide(smallest, largest),
                ratios.low[self.are_defined].min(),
                ratios.high[self.are_defined].min().clip(0, 1),
            ).item()
        return Range(Interval(largest - smallest, low, high).item(), ratio, undefined)

    @cached_property
    def to_highest(self) -> Interval:
        """Each group ÷ the highest, with limits that hold whichever group is truly the highest."""
        ends = self.all_pairs[1][1:]
        low, high = (np.where(self.are_defined, end, 1).min(axis=1).clip(max=1) for end in ends)
        estimate = divide(self.values, extremes(self.values)[1])
        return Interval(*np.where(np.isnan(estimate), np.nan, [estimate, low, high]))

    @cached_property
    def to_lowest(self) -> Interval:
        """Each group ÷ the lowest, likewise. Over a lowest rate of 0, a higher one is infinite."""
        values = self.values
        ends = self.all_pairs[1][1:]
        low, high = (np.where(self.are_defined, end, 1).max(axis=1).clip(min=1) for end in ends)
        lowest, highest = extremes(values)
        estimate = np.where(lowest > 0, divide(values, lowest), np.where(values > 0, np.inf, 1))
        return Interval(*np.where(self.defined & (highest > 0), [estimate, low, high], np.nan))
