"""Audits whose truth is known. The calibration study and the tests both draw from here."""

from dataclasses import dataclass

import numpy as np

from fairboot.stats.contrasts import contrast
from fairboot.stats.evidence import Evidence
from fairboot.stats.metrics import RATES, extremes
from fairboot.stats.outcomes import Attribute, Outcomes
from fairboot.stats.resample import resample_counts

DESIGNS = ("independent", "weights", "clusters", "weights and clusters", "shared clusters")
ALIKE = 0.7  # the chance that a row copies its cluster's luck: a correlation of about 0.5
PERCENTILE_RESAMPLES = 800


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
        return np.where(rng.random(len(luck)) < ALIKE, shared, luck)

    def draw(self, rng: np.random.Generator) -> Outcomes:
        rows = self.rows(rng)
        return self.decide(rows, self.luck(rows, rng), self.rates)


def _misses(low: np.ndarray, high: np.ndarray, truth: np.ndarray) -> bool:
    """An interval that is withheld as undefined makes no claim, so cannot miss."""
    return bool(np.any((low > truth + 1e-12) | (high < truth - 1e-12)))


def coverage(
    scenario: Scenario, trials: int, rng: np.random.Generator, percentile: bool = False
) -> dict[str, float]:
    """The share of trials in which each kind of 95% interval covers the truth, and mean widths."""
    rate, truth, found = RATES[scenario.metric], scenario.truth, []
    for trial in range(trials):
        outcomes = scenario.draw(rng)
        evidence = Evidence(outcomes)
        ours, alone = contrast(evidence, rate, 0.05), evidence.limits(rate, 0.05)
        true_spread = (
            np.ptp(truth[~np.isnan(alone.estimate)]) if ours.undefined < len(truth) else np.nan
        )
        complete = ours.undefined == 0
        record = {
            "first_rate": not _misses(alone.low[0], alone.high[0], truth[0]),
            "last_rate": not _misses(alone.low[-1], alone.high[-1], truth[-1]),
            "gaps": not _misses(*ours.gaps.at(np.s_[1:])[1:], (truth - truth[0])[1:]),
            "ratios": not _misses(*ours.ratios.at(np.s_[1:])[1:], (truth / truth[0])[1:]),
            "spread": not _misses(*ours.spread[1:], true_spread),
            "spread_ratio": not (
                complete and _misses(*ours.spread_ratio[1:], truth.min() / truth.max())
            ),
            "width": ours.spread.high - ours.spread.low,
        }
        if percentile:
            counts = resample_counts(outcomes, ("percentile", trial), 0, PERCENTILE_RESAMPLES)
            smallest, largest = extremes(rate(counts))
            spreads = (largest - smallest)[~np.isnan(largest)]
            low, high = np.quantile(spreads, [0.025, 0.975]) if len(spreads) else (np.nan, np.nan)
            record |= {
                "percentile": not _misses(low, high, true_spread),
                "percentile_width": high - low,
            }
        found.append(record)
    return {name: float(np.nanmean([each[name] for each in found])) for name in found[0]}
