"""Intervals for each group against the reference, for every pair, and for their spread."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairboot.core.contrast import Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.verdicts import NO_INTERVAL, Gaps, Limits
from fairboot.stats.contrasts.judging import SPARE, Judging
from fairboot.stats.estimators.critical import pair_alpha, reference_alpha
from fairboot.stats.estimators.estimated import Estimated


class _Alone(NamedTuple):
    """All that is kept of each pair's intervals by themselves, since 1,000 groups have many."""

    is_open: np.ndarray  # not shown to be within the limits
    outer: tuple[np.ndarray, ...]  # on each scale of `Gaps`, the limit that lies away from equality


@dataclass(frozen=True)
class Pairs:
    """One metric across the groups of one attribute.

    There are two families of intervals, and each errs anywhere with the chance that its set has:
    those to the reference, and those of all pairs. To show that *every* pair is within the limits
    takes no adjustment, so that is read from each pair's interval by itself.

    Attributes
    ----------
    excluded
        How many groups were emptied on purpose, and so are not undefined.
    has_reference
        Whether a breach that a gap to the reference shows counts for that pair everywhere.
    """

    estimated: Estimated
    judging: Judging
    excluded: int = 0
    has_reference: bool = True

    @property
    def values(self) -> np.ndarray:
        return self.estimated.estimates.values

    @cached_property
    def defined(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def undefined(self) -> int:
        return int((~self.defined).sum()) - self.excluded

    def sides(self, one: int, other: int) -> tuple[Side, Side]:
        return self.estimated.side(one), self.estimated.side(other)

    def doubt(self, groups: list[int]) -> Reason | None:
        """About any of these groups. One that has no value comes before a doubtful one."""
        for group in sorted(groups, key=lambda group: bool(self.defined[group])):
            if code := self.estimated.doubts[group]:
                return Reason(code, self.estimated.attribute.groups[group])
        return None

    @cached_property
    def reference_alpha(self) -> float:
        """The error rate that is left for each gap to the reference."""
        return reference_alpha(self.judging.alpha, int(self.defined.sum()))

    @cached_property
    def pair_alpha(self) -> float:
        """The error rate that is left for each of all the pairs."""
        return pair_alpha(self.judging.alpha, int(self.defined.sum()))

    @cached_property
    def reference_count(self) -> int:
        """How many gaps to the reference hold together."""
        return max(int(self.defined.sum()) - 1, 1)

    @property
    def pair_count(self) -> int:
        return self.reference_count * (self.reference_count + 1) // 2

    @cached_property
    def _grid(self) -> tuple[np.ndarray, np.ndarray]:
        groups = np.arange(len(self.defined))
        return groups[:, None], groups[None, :]

    @cached_property
    def limits(self) -> Limits:
        """Of every pair."""
        return self.judging.limits_of(*self._grid)

    @cached_property
    def are_defined(self) -> np.ndarray:
        """Groups × groups: the places that hold two different groups that have values."""
        return np.outer(self.defined, self.defined) & ~np.eye(len(self.defined), dtype=bool)

    @cached_property
    def are_sure(self) -> np.ndarray:
        """Those of them in which neither group is in doubt."""
        sure = np.array([doubt is None for doubt in self.estimated.doubts])
        return self.are_defined & np.outer(sure, sure)

    @cached_property
    def _alone(self) -> _Alone:
        if self.pair_alpha == self.judging.alone_alpha:
            gaps = self._together
        else:
            gaps = self.judging.gaps(self.estimated, *self._grid, self.judging.alone_alpha)
        outer = gaps.difference.high, gaps.ratio.low, gaps.complement.low, gaps.standardized.high
        return _Alone(~np.asarray(self.limits.all_held(gaps)), outer)

    @cached_property
    def _are_cleared(self) -> np.ndarray:
        """All the pairs, if all are within the limits; or else likewise those of no small group."""
        is_large = ~self.estimated.is_small
        for among in (self.are_sure, self.are_sure & np.outer(is_large, is_large)):
            if not (self._alone.is_open & among).any():
                return among
        return np.zeros_like(self.are_sure)

    @cached_property
    def _together(self) -> Gaps:
        gaps = self.judging.gaps(self.estimated, *self._grid, self.pair_alpha)
        if self.pair_alpha == self.judging.alone_alpha or not self._are_cleared.any():
            return gaps
        return self.limits.cut(gaps).where(self._are_cleared, gaps)

    @cached_property
    def to_reference(self) -> Gaps:
        """By group."""
        reference = self.estimated.attribute.reference
        if self.reference_alpha == self.pair_alpha:
            return self._together.at(np.s_[:, reference])
        pairs = np.arange(len(self.defined)), np.array([reference])
        gaps = self.judging.gaps(self.estimated, *pairs, self.reference_alpha)
        cut = self.judging.limits_of(*pairs).cut(gaps)
        return cut.where(self._are_cleared[:, reference], gaps)

    @cached_property
    def all_pairs(self) -> Gaps:
        """Groups × groups: the row's group against the column's."""
        gaps = self._together
        if self.reference_alpha == self.pair_alpha or not self.has_reference:
            return gaps
        rows, columns = self._grid
        reference = self.estimated.attribute.reference
        to_reference = self.to_reference.at(rows)
        is_shown = self.limits.any_broken(to_reference) & (columns == reference)
        is_new = is_shown & self.are_sure & ~np.asarray(self.limits.any_broken(gaps))
        if not is_new.any():
            return gaps
        gaps = to_reference.where(is_new, gaps)
        return self.to_reference.turned().at(columns).where(is_new.T, gaps)

    def picked(self, one: np.ndarray, other: np.ndarray) -> Gaps:
        """Of pairs that the data picked, which get no verdict but that of `all_pairs`.

        The gaps to the reference spend nearly all the risk of a false `real`, so these get less.
        """
        gaps = self.all_pairs.at((one, other))
        if self.pair_count == 1 or not self.judging.standard.joint:
            return gaps
        alpha = pair_alpha(self.judging.alpha / SPARE, int(self.defined.sum()))
        limits = self.judging.limits_of(one, other)
        wide = self.judging.gaps(self.estimated, one, other, alpha)
        wide = limits.cut(wide).where(limits.all_held(gaps), wide)
        reference = self.estimated.attribute.reference
        return gaps.where(limits.any_broken(gaps) | (one == reference) | (other == reference), wide)

    @property
    def sureness(self) -> np.ndarray:
        """Groups × groups, to rank how surely the row's lies above the column's: breaches first."""
        gaps = self.all_pairs
        is_breach = self.limits.any_broken(gaps) & (gaps.difference.estimate > 0)
        lows = np.where(self.are_sure, np.nan_to_num(gaps.difference.low), 0)
        return np.where(self.are_sure, lows + is_breach * 2 * (np.ptp(lows) or 1), -np.inf)

    @cached_property
    def surest_apart(self) -> tuple[int, int] | None:
        """The higher and the lower of the two groups that most surely differ."""
        if not self.are_sure.any():
            return None
        return divmod(int(self.sureness.argmax()), len(self.defined))

    @property
    def open_pair(self) -> tuple[int, int] | None:
        """Small groups aside, the widest that is not shown to be within, even by itself."""
        is_large = ~self.estimated.is_small
        is_open = self._alone.is_open & self.are_sure & np.outer(is_large, is_large)
        if not is_open.any():
            return None
        largest_difference, *_ = self._alone.outer
        widths = np.where(is_open, largest_difference, -np.inf)
        return divmod(int(widths.argmax()), len(self.defined))

    def _widest(self, together: Interval, alone: np.ndarray) -> Interval:
        """A doubtful group could lie anywhere, so it shows no gap and leaves no upper limit."""
        estimate = np.fmax.reduce(together.estimate[self.are_defined])
        low = np.fmax.reduce(together.low[self.are_sure], initial=0)
        high = np.where(self.are_sure, alone, np.inf)[self.are_defined].max(initial=0)
        return Interval(float(estimate), float(low), float(high))

    def _lowest(self, together: Interval, alone: np.ndarray) -> Interval:
        """The same for a ratio, as the smallest ÷ the largest."""
        among = self.are_defined
        if self.limits.ratio:
            among = among & ~np.isnan(self.limits.ratio[0])
        estimate = np.fmin.reduce(together.estimate[among], initial=np.nan)
        if np.isnan(estimate):
            return Interval()
        low = np.where(self.are_sure, alone, 0)[among].min()
        high = np.fmin.reduce(together.high[self.are_sure & among], initial=1)
        return Interval(float(estimate), float(low), float(high))

    @cached_property
    def spread(self) -> Gaps:
        """The pairs' intervals, projected. That keeps the level even at a true spread of 0."""
        if not self.are_defined.any():
            return Gaps()
        projections = self._widest, self._lowest, self._lowest, self._widest
        scales = zip(projections, self.all_pairs, self._alone.outer, strict=True)
        return Gaps(
            *(
                NO_INTERVAL if together is NO_INTERVAL else project(together, alone)
                for project, together, alone in scales
            )
        )
