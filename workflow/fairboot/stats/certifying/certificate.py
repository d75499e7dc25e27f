"""A search's outcome: the rule, what it costs, and the rows that would give a better one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fairboot.core.metrics import RATES
from fairboot.core.outcomes import Outcomes
from fairboot.core.records import NAN
from fairboot.core.sample import Outputs
from fairboot.stats.certifying.by_group import ByGroup, widest_bands
from fairboot.stats.certifying.listed import Listed
from fairboot.stats.certifying.rules import Demand, Rules, Search
from fairboot.stats.certifying.scores import Ranked, Scores

MOST_FOR_EVERYONE = 400  # cut-offs
MOST_GROWTH = 1_000
NEARLY = 0.01  # of accuracy: a rule this near to what any number of rows would give needs no more
FOR_LUCK = 2  # times the rows that would just do, if the next sample were exactly like this one


def _least_growth(is_enough: Callable[[float], bool]) -> float:
    too_little, enough = 1.0, float(MOST_GROWTH)
    while enough > 1.1 * too_little:
        growth = (too_little * enough) ** 0.5
        too_little, enough = (too_little, growth) if is_enough(growth) else (growth, enough)
    return enough


@dataclass(frozen=True)
class Certifying:
    """`scales` are each group's scores, or none for candidates."""

    search: Search
    demand: Demand
    scales: list[Ranked]

    @classmethod
    def of_scores(cls, outputs: Outputs, demand: Demand, by_group: bool) -> "Certifying":
        scores = Scores(outputs)
        if by_group:
            return cls(ByGroup(scores), demand, scores.by_group)
        search = Listed(scores.for_everyone(MOST_FOR_EVERYONE), are_cut_offs=True)
        return cls(search, demand, [scores.everyone] * len(scores.by_group))

    @classmethod
    def of_candidates(cls, candidates: list[Outcomes], demand: Demand) -> "Certifying":
        cells = np.array([outcomes.summary.totals for outcomes in candidates], float)
        return cls(Listed(Rules(cells, np.arange(len(cells))), are_cut_offs=False), demand, [])

    @cached_property
    def scarcest(self) -> tuple[int, str, int]:
        """The group and the rate with the fewest people, and how many."""
        assert self.search.best is not None
        return min(
            (
                (group, name, int(people))
                for name in self.demand.limits
                for group, people in enumerate(RATES[name].denominator(self.search.best.cells))
            ),
            key=lambda place: place[2],
        )

    @property
    def tied_group(self) -> int | None:
        """One with a single score, which no cut-off of its own can divide, though others' can."""
        is_tied = [len(scale.levels) == 1 for scale in self.scales]
        return is_tied.index(True) if any(is_tied) and not all(is_tied) else None

    @cached_property
    def obstacle(self) -> str | None:
        """Why there is nothing to search."""
        best = self.search.best
        if self.tied_group is not None:
            return "one_score"
        if best is None or not best.beats_chance:
            return "no_better_than_chance"
        return None if self.scarcest[2] else "undefined"

    @cached_property
    def rule(self) -> Rules | None:
        return None if self.obstacle else self.search.certified(self.demand)

    def cut_offs(self, rule: Rules) -> list[float]:
        """By group; none for a candidate."""
        return [x.rounded(float(rule.choice[group])) for group, x in enumerate(self.scales)]

    @cached_property
    def ideal(self) -> Rules | None:
        """What could be certified with very many rows, if the true rates are the observed ones."""
        return None if self.obstacle else self.search.certified(self.demand, MOST_GROWTH)

    def _is_nearly_ideal(self, rule: Rules | None) -> bool:
        assert self.ideal is not None
        return rule is not None and bool(rule.accuracy >= self.ideal.accuracy - NEARLY)

    def _suits_equal_rates(self, growth: float) -> bool:
        """Whether so many times the rows could certify the best rule, if it had no gap."""
        best = self.search.best
        assert best is not None
        for name, limits in self.demand.limits.items():
            sizes = RATES[name].denominator(best.cells) * growth
            levels = widest_bands(sizes, limits, self.demand.alpha).low
            if not (np.abs(levels - RATES[name](best.pooled)) < 0.01).any():
                return False
        return True

    @cached_property
    def cause(self) -> str | None:
        """Why nothing is certified."""
        if self.rule or self.obstacle:
            return self.obstacle
        is_hopeless = self.ideal is None and self.search.is_hopeless(self.demand)
        return "beyond_limits" if is_hopeless else "too_few_rows"

    @cached_property
    def rows_needed(self) -> float:
        """In all, for a rule that is nearly ideal. With no such rule, for one that has no gap."""
        if self.ideal is None and self.cause == "too_few_rows":
            growth = FOR_LUCK * _least_growth(self._suits_equal_rates)
        elif self.ideal is None or self._is_nearly_ideal(self.rule):
            return NAN
        else:
            certified = partial(self.search.certified, self.demand)
            growth = _least_growth(lambda growth: self._is_nearly_ideal(certified(growth)))
            is_by_design = isinstance(self.search, ByGroup) and len(self.demand.limits) == 1
            growth *= 1 if is_by_design else FOR_LUCK
        assert self.search.best is not None
        return float(np.ceil(self.search.best.cells.sum() * growth))
