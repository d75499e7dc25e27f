"""Audits whose truth is known. The calibration study and the tests both draw from here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, extremes
from fairboot.core.outcomes import Outcomes
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.core.verdicts import Limits
from fairboot.stats.contrasts.impact import ToBest
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.contrasts.pairs import Pairs
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.resampling.resample import resample

DESIGNS = ("independent", "weights", "clusters", "weights and clusters", "shared clusters")
COPIED = 0.7  # the chance that a row copies its cluster's luck: a correlation of about 0.5
PERCENTILE_RESAMPLES = 800
COVERAGES = ["first_rate", "last_rate", "gaps", "ratios", "spread", "spread_ratio", "to_highest"]


@dataclass(frozen=True)
class Scenario:
    """Group 0, the reference, has `rate`; every other group's is `gap` nearer one half."""

    sizes: tuple[int, ...]
    rate: float
    gap: float
    design: str = "independent"
    metric: str = "true_positive_rate"

    @property
    def rates(self) -> np.ndarray:
        shift = self.gap if self.rate <= 0.5 else -self.gap
        return self.rate + shift * (np.arange(len(self.sizes)) > 0)

    @property
    def truth(self) -> np.ndarray:
        hit, miss = self.rates, 1 - self.rates
        return RATES[self.metric](np.stack([hit, miss, miss, hit], axis=1))

    def rows(self, rng: np.random.Generator) -> Outcomes:
        """Groups, labels, weights and clusters, with decisions still to be drawn."""
        group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        weight = cluster = None
        if "weights" in self.design:
            weight = rng.choice([0.5, 1, 2, 8], len(group), p=[0.4, 0.3, 0.2, 0.1])
        if self.design == "shared clusters":
            cluster = rng.integers(max(2, len(group) // 4), size=len(group))
        elif "clusters" in self.design:  # of 1, 2, 3… rows, 3 on average, each within one group
            cluster = np.cumsum((rng.random(len(group)) < 1 / 3) | (np.diff(group, prepend=0) > 0))
        label = np.ones(len(group), bool)
        if self.metric != "true_positive_rate":
            label = rng.random(len(group)) < 0.5
        names = tuple(map(str, range(len(self.sizes))))
        return Outcomes(Attribute("g", names, group, 0), label, label, weight, cluster)

    def decide(self, rows: Outcomes, luck: np.ndarray, rates: np.ndarray) -> Outcomes:
        right = luck < rates[rows.attribute.codes]
        return Outcomes(rows.attribute, right == rows.label, rows.label, rows.weight, rows.cluster)

    def luck(self, rows: Outcomes, rng: np.random.Generator) -> np.ndarray:
        """A uniform number a row. In shared clusters, one group's good luck is another's bad."""
        luck = rng.random(len(rows.decision))
        if rows.cluster is None:
            return luck
        shared = rng.random(rows.cluster.max() + 1)[rows.cluster]
        shared = np.where(rows.attribute.codes % 2, 1 - shared, shared)
        return np.where(rng.random(len(luck)) < COPIED, shared, luck)

    def draw(self, rng: np.random.Generator) -> Outcomes:
        rows = self.rows(rng)
        return self.decide(rows, self.luck(rows, rng), self.rates)


def pairs_of(outcomes: Outcomes, metric: str, tolerance: float = 0.1) -> Pairs:
    """Of one metric by itself, held to a tolerance in points."""
    judging = Judging(metric, Limits(tolerance), True, Standard())
    return Pairs(SampledRate(Design(outcomes.summary), RATES[metric]).by_group, judging)


def to_highest(outcomes: Outcomes, metric: str) -> Interval:
    """With any group as the highest, however small."""
    judging = Judging(metric, Limits(ratio=(0.8, 1.25)), True, Standard(preset="ll144"))
    pairs = replace(pairs_of(outcomes, metric), judging=judging, has_reference=False)
    return ToBest(pairs, 1).ratios


def _covers(interval: Interval, truth: np.ndarray) -> bool:
    """An interval that is withheld as undefined makes no claim, so cannot miss."""
    return not np.any((interval.low > truth + 1e-12) | (interval.high < truth - 1e-12))


def coverage(
    scenario: Any, trials: int, rng: np.random.Generator, percentile: bool = False
) -> dict[str, float]:
    """The share of trials in which each kind of 95% interval covers the truth, and mean widths."""
    rate, truth, found, others = RATES[scenario.metric], scenario.truth, [], np.s_[1:]
    for trial in range(trials):
        outcomes = scenario.draw(rng)
        ours = pairs_of(outcomes, scenario.metric)
        alone = ours.estimated.estimates.limits(0.05)
        spread = ours.spread
        gaps, ratios, *_ = ours.to_reference
        seen = truth[ours.defined] if ours.defined.any() else np.full(1, np.nan)
        record = {
            "first_rate": _covers(alone.at(0), truth[0]),
            "last_rate": _covers(alone.at(-1), truth[-1]),
            "gaps": _covers(gaps.at(others), (truth - truth[0])[others]),
            "ratios": _covers(ratios.at(others), (truth / truth[0])[others]),
            "spread": _covers(spread.difference, np.ptp(seen)),
            "spread_ratio": _covers(spread.ratio, seen.min() / seen.max()),
            "to_highest": _covers(to_highest(outcomes, scenario.metric), truth / seen.max()),
            "width": spread.difference.high - spread.difference.low,
            "gap_width": gaps.high[-1] - gaps.low[-1],
        }
        if percentile:
            totals = resample(outcomes.summary, ("percentile", trial), 0, PERCENTILE_RESAMPLES)
            smallest, largest = extremes(rate(totals))
            spreads = (largest - smallest)[~np.isnan(largest)]
            low, high = np.quantile(spreads, [0.025, 0.975]) if len(spreads) else (np.nan, np.nan)
            record |= {
                "percentile": _covers(Interval(np.nan, low, high), np.ptp(seen)),
                "percentile_width": high - low,
            }
        found.append(record)
    return {name: float(np.nanmean([record[name] for record in found])) for name in found[0]}
