"""Certify a cut-off for each group.

The true rate at a group's k-th highest score has a beta distribution, whatever the scores. So the
groups' sizes alone say how wide a *band* of observed rates may be, if every rule inside it is to be
within the limits. The search inside a band is then free, and only the choice of band takes risk.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairboot.core.cells import TN, TP
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, total
from fairboot.core.verdicts import Limits
from fairboot.stats.certifying.rules import Demand, Rules, gaps_between, neighbours_correlation
from fairboot.stats.certifying.scores import Scores
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.critical import band_alpha, smallest_pair_alpha
from fairboot.stats.estimators.estimated import SMALL

LEVELS = np.sin(np.linspace(0, np.pi / 2, 1_001)) ** 2  # closer together near 0 and 1
HALVINGS = 15  # in the search for a band's width
MOST_CUT_OFFS = 4_000  # of one group
SPARSER = 4  # times, are the bands of each of several rates
STEPS_A_GROUP = 1.5  # of tied scores, that it may take to find a band which suits every group
MOST_STEPS = 9
LEAST_REACH = 0.01
SMOOTHING = 160  # levels, ÷ the fifth root of the rows
EXAMPLES = 16


class Bands(NamedTuple):
    """The least and the greatest observed rate of each."""

    low: np.ndarray
    high: np.ndarray

    @property
    def middle(self) -> np.ndarray:
        return (self.low + self.high) / 2

    def at(self, index: np.ndarray | slice) -> "Bands":
        return Bands(self.low[index], self.high[index])


def _at_rates(by_level: Interval, rates: np.ndarray) -> Interval:
    return Interval(*(np.interp(rates, LEVELS, end) for end in by_level))


def widest_bands(sizes: np.ndarray, limits: Limits, alpha: float) -> Bands:
    """From each level at which equal observed rates would do."""
    smallest, next_smallest = (
        intervals.proportion(LEVELS, size, alpha, intervals.PAIR_TRIM)
        for size in np.sort(sizes)[:2]
    )

    def fits(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        corners = (
            (_at_rates(smallest, low), _at_rates(next_smallest, high)),
            (_at_rates(next_smallest, low), _at_rates(smallest, high)),
        )
        return np.logical_and(*(limits.all_held(gaps_between(*corner)) for corner in corners))

    low = high = LEVELS[fits(LEVELS, LEVELS)]
    for step in 0.5 ** np.arange(1, HALVINGS):
        further = (high + step).clip(max=1)
        high = np.where(fits(low, further), further, high)
    return Bands(low, high)


def _greatest(values: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The place of the greatest value in each span."""
    order = np.argsort(values, kind="stable")
    ranks = np.r_[np.argsort(order), 0]
    return order[np.maximum.reduceat(ranks, np.column_stack([start, stop]).ravel())[::2]]


def _longest_step(rates: np.ndarray, level: float) -> float:
    """From one cut-off's rate to the next one's, near this level."""
    ends = np.r_[0, rates, 1]
    is_near = (ends[1:] >= level - 0.1) & (ends[:-1] <= level + 0.1)
    return float(np.diff(ends)[is_near].max())


class ByGroup:
    def __init__(self, scores: Scores) -> None:
        self._cut_offs = [group.cut_offs(MOST_CUT_OFFS) for group in scores.by_group]
        self._cells = [x.cells(at) for x, at in zip(scores.by_group, self._cut_offs, strict=True)]

    def _rates(self, name: str) -> list[np.ndarray]:
        """By group, rising."""
        return [RATES[name](cells) for cells in self._cells]

    def _sizes(self, name: str) -> np.ndarray:
        return np.array([RATES[name].denominator(cells[0]) for cells in self._cells])

    def _best_inside(self, bands: dict[str, Bands]) -> Rules:
        """For each choice of one band a rate that leaves every group a cut-off: the best rule."""
        start = np.zeros((len(self._cells), 1), int)
        stop = np.array([[len(cells)] for cells in self._cells])
        for name, (low, high) in bands.items():
            first = np.array([np.searchsorted(rates, low) for rates in self._rates(name)])
            last = np.array([np.searchsorted(rates, high, "right") for rates in self._rates(name)])
            earlier, later = np.indices((start.shape[1], len(low))).reshape(2, -1)
            for group in range(len(start)):
                starts = np.maximum(start[group, earlier], first[group, later])
                is_open = starts < np.minimum(stop[group, earlier], last[group, later])
                earlier, later = earlier[is_open], later[is_open]
            start = np.maximum(start[:, earlier], first[:, later])
            stop = np.minimum(stop[:, earlier], last[:, later])
        cells = []
        choices = []
        for group, of_group in enumerate(self._cells):
            places = _greatest(total(of_group, (TN, TP)), start[group], stop[group])
            cells.append(of_group[places])
            choices.append(self._cut_offs[group][places])
        return Rules(np.stack(cells, axis=1), np.stack(choices, axis=1))

    @cached_property
    def best(self) -> Rules | None:
        if not all(map(len, self._cells)):
            return None
        rule = self._best_inside({})
        if not rule.divides.all():  # as with a rare label
            rule = self._best_inside({"selection_rate": Bands(LEVELS, np.ones(len(LEVELS)))})
        return rule.most_accurate(rule.divides)

    def _at_parity(self, name: str) -> Rules:
        """At each level, with tied scores parted in proportion."""
        cells = [
            [np.interp(LEVELS, rates, cell) for cell in of_group.T]
            for rates, of_group in zip(self._rates(name), self._cells, strict=True)
        ]
        return Rules(np.transpose(cells, (2, 0, 1)), LEVELS)

    def _promise(self, name: str) -> np.ndarray:
        """By level: the accuracy, smoothed so that no group's luck chooses the level."""
        assert self.best is not None
        rules = self._at_parity(name)
        reach = SMOOTHING / self._sizes(name).sum() ** 0.2
        kernel = np.exp(-(np.linspace(-3, 3, 2 * int(3 * reach) + 1) ** 2) / 2)
        padded = np.pad(rules.accuracy, len(kernel) // 2, "edge")
        return np.where(rules.are_useful(self.best), np.convolve(padded, kernel, "valid"), 0)

    def _bands(self, name: str, limits: Limits, alpha: float, span: tuple, growth: float) -> Bands:
        """That all hold together, among the levels of this span."""
        reached = np.unique(np.concatenate(self._rates(name)))
        reached = reached[(reached >= span[0]) & (reached <= span[1])]
        sizes = self._sizes(name)
        alpha = band_alpha(neighbours_correlation(reached), smallest_pair_alpha(alpha, sizes))
        return widest_bands(sizes * growth, limits, alpha)

    def _around_best_level(self, name: str, demand: Demand, growth: float) -> Bands:
        """One band is enough, but for tied scores, which not every band suits."""
        promise = self._promise(name)
        level = LEVELS[promise.argmax()]
        coarsest = max(_longest_step(rates, level) for rates in self._rates(name))
        reach = max(coarsest * min(STEPS_A_GROUP * len(self._cells), MOST_STEPS), LEAST_REACH)
        span = level - reach, level + reach
        bands = self._bands(name, demand.limits[name], demand.alpha, span, growth)
        promises = promise[np.searchsorted(LEVELS, bands.middle)]
        if not promises.any():
            return bands.at(np.s_[:0])
        return bands.at(np.abs(bands.middle - bands.middle[promises.argmax()]) <= reach)

    def _over_useful_levels(self, name: str, demand: Demand, growth: float) -> Bands:
        """No level suits two rates by design, so the whole of each is searched."""
        useful = LEVELS[self._promise(name) > 0]
        span = useful.min(initial=1), useful.max(initial=0)
        alpha = demand.alpha / len(demand.limits)
        bands = self._bands(name, demand.limits[name], alpha, span, growth).at(np.s_[::SPARSER])
        return bands.at((bands.middle >= span[0]) & (bands.middle <= span[1]))

    def _most_accurate(self, bands: dict[str, Bands]) -> Rules | None:
        assert self.best is not None
        rules = self._best_inside(bands)
        return rules.most_accurate(rules.are_useful(self.best))

    def certified(self, demand: Demand, growth: float = 1) -> Rules | None:
        choose = self._around_best_level if len(demand.limits) == 1 else self._over_useful_levels
        return self._most_accurate({name: choose(name, demand, growth) for name in demand.limits})

    def is_hopeless(self, demand: Demand) -> bool:
        return all(self._sizes(name).min() >= SMALL for name in demand.limits)

    def examples(self, demand: Demand) -> Rules:
        """The best at each width of band."""
        assert self.best is not None
        low = LEVELS[:: 2 * SPARSER]
        widths = np.linspace(0, self.best.widest_gap(demand), EXAMPLES)
        bests = (
            self._most_accurate(dict.fromkeys(demand.limits, Bands(low, low + x))) for x in widths
        )
        rules = [*filter(None, bests), self.best]
        return Rules(np.array([x.cells for x in rules]), np.array([x.choice for x in rules]))
