"""Certify one of a list of rules: candidate models, or cut-offs for everyone.

A rule passes if every pair of groups is shown to be within the limits. Candidates share the risk
equally. The most accurate cut-off is tried at half of it, as an audit would try it, and all the
cut-offs share the other half.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairboot.core.metrics import RATES
from fairboot.core.verdicts import Gaps, Limits
from fairboot.stats.certifying.rules import Demand, Rules, gaps_between, neighbours_correlation
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.critical import band_alpha

HOPELESS = 0.02  # the error rate at which a rule is so far beyond that it takes none of the risk


def _pairs(rules: Rules, demand: Demand, alpha: float) -> Iterator[tuple[Limits, Gaps]]:
    """Each group against the later ones."""
    for name, limits in demand.limits.items():
        rate = RATES[name]
        sizes = rate.denominator(rules.cells)
        levels = intervals.proportion(rate(rules.cells), sizes, alpha, intervals.PAIR_TRIM)
        for group in range(sizes.shape[1] - 1):
            one, others = np.s_[:, group, None], np.s_[:, group + 1 :]
            yield limits, gaps_between(levels.at(one), levels.at(others))


def _pass(rules: Rules, among: np.ndarray, demand: Demand, alpha: float) -> np.ndarray:
    """A rule beyond a limit passes with a chance of half `alpha`."""
    passing = among.copy()
    for limits, gaps in _pairs(rules.at(among), demand, alpha):
        passing[among] &= np.broadcast_to(limits.all_held(gaps), gaps.ratio.low.shape).all(axis=1)
    return passing


def _are_hopeless(rules: Rules, among: np.ndarray, demand: Demand) -> np.ndarray:
    hopeless = np.zeros(len(among), bool)
    for limits, gaps in _pairs(rules.at(among), demand, HOPELESS):
        hopeless[among] |= np.broadcast_to(limits.any_broken(gaps), gaps.ratio.low.shape).any(
            axis=1
        )
    return hopeless


@dataclass(frozen=True)
class Listed:
    """`are_cut_offs` says that the rules are in order, and that each is much like the next."""

    rules: Rules
    are_cut_offs: bool

    @cached_property
    def best(self) -> Rules | None:
        return self.rules.most_accurate(self.rules.divides)

    @cached_property
    def _are_useful(self) -> np.ndarray:
        assert self.best is not None
        return self.rules.are_useful(self.best)

    def _share(self, in_doubt: np.ndarray, demand: Demand) -> float:
        """The error rate of each of these rules' intervals, which can mislead on one side only."""
        if not self.are_cut_offs:
            return 2 * demand.alpha / max(int(in_doubt.sum()), 1)
        rates = np.array([RATES[name](self.rules.pooled[in_doubt]) for name in demand.limits])
        return band_alpha(neighbours_correlation(rates).min(axis=0), demand.alpha)

    def certified(self, demand: Demand, growth: float = 1) -> Rules | None:
        rules = self.rules.grown(growth)
        useful = self._are_useful
        is_best = np.arange(len(useful)) == np.where(useful, rules.accuracy, -1).argmax()
        if self.are_cut_offs and _pass(rules, is_best & useful, demand, demand.alpha).any():
            return self.rules.most_accurate(is_best)
        in_doubt = useful & ~_are_hopeless(rules, useful, demand)
        passed = _pass(rules, in_doubt, demand, self._share(in_doubt, demand))
        if passed.any():  # as in Holm's method, those take no more of the risk
            in_doubt &= ~passed
            passed |= _pass(rules, in_doubt, demand, self._share(in_doubt, demand))
        return self.rules.most_accurate(passed)

    def is_hopeless(self, demand: Demand) -> bool:
        return bool(_are_hopeless(self.rules, self._are_useful, demand)[self._are_useful].all())

    def examples(self, demand: Demand) -> Rules:
        return self.rules.at(self._are_useful if self.are_cut_offs else np.s_[:])
