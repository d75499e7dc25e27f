"""Rules of decision, by what they do to each group's rows, and what they must meet."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from fairboot.core.cells import FN, TP
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, SELECTION, divide, extremes, plain_form, total
from fairboot.core.standard import Standard
from fairboot.core.verdicts import Gaps, Limits
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.estimators import intervals

# A rule is of use if its rarer decision has one of these shares,
OF_EVERYONE = 0.05
OF_RARER_LABEL = 0.25
# it keeps this share of the best rule's true less false positive rate,
KEPT_INFORMEDNESS = 0.5
# and this share of its gain in accuracy on one decision for all, or else comes this near to it.
KEPT_GAIN = 0.25
NEAR_BEST = 0.02
CLEAR = 3  # standard errors, by which the best rule must beat chance
OPPOSITE = {
    "selection_rate": "rejection_rate",
    "true_positive_rate": "false_negative_rate",
    "false_positive_rate": "true_negative_rate",
}


@dataclass(frozen=True)
class Demand:
    """The `limits` by rate, and the acceptable chance of certifying a rule that breaks one."""

    limits: dict[str, Limits]
    alpha: float

    @classmethod
    def of(cls, rates: list[str], standard: Standard, favorable: bool | None) -> "Demand":
        """With the limits that a gate has."""
        limits = {}
        for name in rates:
            held = Judging.of_rate(RATES[name], standard, favorable, 1).as_at_gate().limits
            if plain_form(name) != name:
                held = held._replace(ratio=held.complement, complement=held.ratio)
            limits[plain_form(name)] = held
        return cls(limits, 1 - standard.confidence)


def gaps_between(one: Interval, other: Interval) -> Gaps:
    """From the limits of two independent rates."""
    complement = intervals.ratio(one.complement(), other.complement())
    return Gaps(intervals.difference(one, other), intervals.ratio(one, other), complement)


def neighbours_correlation(rates: np.ndarray) -> np.ndarray:
    """Of a rate's errors at one cut-off and the next. Its last axis is in their order."""
    low = np.minimum(rates[..., 1:], rates[..., :-1])
    high = np.maximum(rates[..., 1:], rates[..., :-1])
    return np.where(low == high, 1, np.sqrt(divide(low * (1 - high), high * (1 - low))))


@dataclass(frozen=True)
class Rules:
    """One rule, or several along the first axis.

    Attributes
    ----------
    cells
        Groups × confusion cells.
    choice
        By group, the lowest score that is selected; or for a candidate, its number.
    """

    cells: np.ndarray
    choice: np.ndarray

    def at(self, index: Any) -> "Rules":
        return Rules(self.cells[index], self.choice[index])

    def grown(self, growth: float) -> "Rules":
        return replace(self, cells=self.cells * growth)

    @cached_property
    def pooled(self) -> np.ndarray:
        return self.cells.sum(axis=-2)

    @cached_property
    def accuracy(self) -> np.ndarray:
        return RATES["accuracy"](self.pooled)

    @property
    def informedness(self) -> np.ndarray:
        return 2 * RATES["balanced_accuracy"](self.pooled) - 1

    @property
    def _base_rate(self) -> np.ndarray:
        return total(self.pooled, (FN, TP)) / self.pooled.sum(axis=-1)

    @property
    def constant_accuracy(self) -> np.ndarray:
        """That of one decision for all."""
        return np.maximum(self._base_rate, 1 - self._base_rate)

    @property
    def divides(self) -> np.ndarray:
        """Whether each decision goes to more than a few."""
        shares = SELECTION(self.pooled), self._base_rate
        decision, label = (np.minimum(share, 1 - share) for share in shares)
        return (decision > 0) & (decision >= np.minimum(OF_EVERYONE, OF_RARER_LABEL * label))

    @property
    def beats_chance(self) -> bool:
        """For one rule."""
        selected = SELECTION(self.pooled)
        people = self.pooled.sum() * self._base_rate * (1 - self._base_rate)
        return bool(self.informedness > CLEAR * np.sqrt(divide(selected * (1 - selected), people)))

    def are_useful(self, best: "Rules") -> np.ndarray:
        """Any gap can be closed by hardly deciding at all, which is no answer."""
        gain = best.accuracy - self.constant_accuracy
        is_accurate = best.accuracy - self.accuracy <= np.maximum((1 - KEPT_GAIN) * gain, NEAR_BEST)
        is_accurate |= gain < -NEAR_BEST  # so accuracy was not their aim
        is_informed = self.informedness >= KEPT_INFORMEDNESS * best.informedness
        return self.divides & is_accurate & is_informed

    def most_accurate(self, among: np.ndarray) -> "Rules | None":
        return self.at(np.where(among, self.accuracy, -1).argmax()) if among.any() else None

    def widest_gap(self, demand: Demand) -> np.ndarray:
        """As observed, in any of the rates."""
        ends = (extremes(RATES[name](self.cells)) for name in demand.limits)
        return np.max([high - low for low, high in ends], axis=0)

    def lowest_ratio(self, demand: Demand) -> tuple[float, str | None]:
        """For one rule, as observed: the ratio that is worst against its limit, and of what."""
        worst: list[tuple[float, float, str | None]] = [(np.inf, np.nan, None)]
        for name, limits in demand.limits.items():
            rates = RATES[name](self.cells)
            sides = (limits.ratio, rates, name), (limits.complement, 1 - rates, OPPOSITE[name])
            for band, own, of in sides:
                if band and own.max() > 0:
                    worst.append((own.min() / own.max() / band[0], own.min() / own.max(), of))
        _, ratio, rate = min(worst, key=lambda place: place[0])
        return float(ratio), rate


class Search(Protocol):
    """A family of rules, and a way to certify one of them."""

    @property
    def best(self) -> Rules | None:
        """The most accurate that divides people at all, whatever its gaps."""

    def certified(self, demand: Demand, growth: float = 1) -> Rules | None:
        """With `growth`, as if there were so many times the rows."""

    def is_hopeless(self, demand: Demand) -> bool:
        """Where none complies as observed: whether that is more than the rows' luck."""

    def examples(self, demand: Demand) -> Rules:
        """Useful rules that show what accuracy each gap allows."""
