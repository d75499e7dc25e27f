"""How often a certified rule is truly beyond its limit, and what it costs, in known populations.

python -m benchmarks.certify_calibration [trials a cell] [a word of the cells' names]

`lost` is accuracy, in points, against the best rule of the same kind that truly complies. Limits
are in points alone, unless a cell says `ratio`.
"""

from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from scipy.special import ndtr, ndtri
from sklearn.base import BaseEstimator

from benchmarks.cells import run
from fairboot.core.interval import Interval
from fairboot.core.metrics import RATES, metrics_behind
from fairboot.core.outcomes import Outcomes
from fairboot.core.sample import Outputs
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.stats.certifying.certificate import Certifying
from fairboot.stats.certifying.rules import Demand, Rules, gaps_between

TPR, FPR, SELECTED = "true_positive_rate", "false_positive_rate", "selection_rate"
ODDS = "equalized_odds_difference"
JUST_BEYOND = 1.002  # times the tolerance


@dataclass(frozen=True)
class Population:
    """By group. Scores are normal with a variance of 1, about the mean of their label."""

    shares: tuple
    base_rates: tuple
    negatives: tuple
    positives: tuple

    def draw(self, rng, rows):
        group = rng.choice(len(self.shares), rows, p=self.shares)
        label = rng.random(rows) < np.take(self.base_rates, group)
        score = rng.normal(np.where(label, *np.array([self.positives, self.negatives])[:, group]))
        return Attribute("g", tuple("abcde"[: len(self.shares)]), group), label, score

    def rules(self, cut_offs):
        """The truth about cut-offs, whose last axis is the groups."""
        base, share = np.array(self.base_rates), np.array(self.shares)
        fpr, tpr = (ndtr(np.subtract(x, cut_offs)) for x in (self.negatives, self.positives))
        cells = [(1 - base) * (1 - fpr), (1 - base) * fpr, base * (1 - tpr), base * tpr]
        return Rules(np.stack(cells, axis=-1) * share[:, None], cut_offs)


POPULATIONS = {
    "small": Population((0.6, 0.4), (0.51, 0.39), (0, -0.55), (0.8, 0.25)),
    "large": Population((0.33, 0.67), (0.11, 0.3), (-0.7, 0), (1.4, 1.7)),
    "three": Population((0.6, 0.3, 0.1), (0.5, 0.4, 0.3), (0, -0.4, -0.6), (1.5, 1, 0.7)),
    "five": Population(
        (0.2,) * 5, (0.6, 0.6, 0.4, 0.3, 0.3), (0.3, 0.3, 0, -0.5, -0.5), (1.8, 1.8, 1.5, 1, 1)
    ),
    "shifted": Population((0.5, 0.5), (0.5, 0.4), (0, -0.3), (1.5, 1.2)),
    "equal": Population((0.5, 0.5), (0.5, 0.5), (0, 0), (1.5, 1.5)),
}
# What is seen of a normal score, and the way back from a cut-off on that.
FORMS = {
    "normal": (lambda x: x, lambda x: x),
    "skewed": (lambda x: np.exp(3 * x), lambda x: np.log(x) / 3),
    "deciles": (lambda x: np.floor(x / 0.4).clip(-4, 5), lambda x: 0.4 * np.ceil(x)),
    "percent": (lambda x: np.floor(x / 0.06), lambda x: 0.06 * np.ceil(x)),
}


def demand_of(metric, tolerance, ratio=0):
    rates = list(metrics_behind(metric))
    return Demand.of(rates, Standard(tolerance, ratio, judged=rates), True)


def complies(rules, demand):
    held = True
    for name, limits in demand.limits.items():
        rates = RATES[name](rules.cells)
        ends = (Interval(x, x, x) for x in (rates.min(axis=-1), rates.max(axis=-1)))
        held &= limits.all_held(gaps_between(*ends))
    return held


@cache
def attainable(population, metric, tolerance, ratio, by_group):
    """For two groups and scores with no ties."""
    grid = np.linspace(-2, 3, 501)
    pairs = np.stack(np.meshgrid(grid, grid), axis=-1) if by_group else np.stack([grid, grid], 1)
    rules = POPULATIONS[population].rules(pairs)
    return rules.accuracy[complies(rules, demand_of(metric, tolerance, ratio))].max(initial=0)


def _outcome(truth, demand, best=None):
    if truth is None:
        return {"certified": False, "beyond": False}
    outcome = {"certified": True, "beyond": not complies(truth, demand)}
    return outcome | ({} if best is None else {"lost": best - truth.accuracy})


def _certifying(attribute, label, score, demand, by_group):
    outputs = Outputs(Outcomes(attribute, label, label), False, score)
    return Certifying.of_scores(outputs, demand, by_group)


def cut_offs(
    rng, population, rows, metric=TPR, tolerance=0.05, ratio=0, form="normal", by_group=True
):
    attribute, label, score = POPULATIONS[population].draw(rng, rows)
    seen, back = FORMS[form]
    demand = demand_of(metric, tolerance, ratio)
    search = _certifying(attribute, label, seen(score), demand, by_group)
    truth = search.rule and POPULATIONS[population].rules(
        back(np.array(search.cut_offs(search.rule)))
    )
    is_known = len(attribute.groups) == 2 and form in ("normal", "skewed")
    best = attainable(population, metric, tolerance, ratio, by_group) if is_known else None
    return _outcome(truth, demand, best)


def at_the_edge(rng, rows, groups=2, form="normal", metric=TPR, tolerance=0.1):
    """At every cut-off of any use, the last group's rate is just too far behind."""
    group = rng.integers(groups, size=rows)
    label = rng.random(rows) < 0.5
    behind = JUST_BEYOND * tolerance * (np.arange(groups) == groups - 1)
    place = rng.random(rows) - behind[group] * (label | (metric == SELECTED))
    score = np.where(place > 0, ndtri(place.clip(1e-9)) + 1.5 * label, -9)
    attribute = Attribute("g", tuple("abcde"[:groups]), group)
    seen, back = FORMS[form]
    search = _certifying(attribute, label, seen(score), demand_of(metric, tolerance), False)
    if search.rule is None:
        return {"certified": False, "beyond": False}
    means = [[1.5], [0]] if metric == SELECTED else [[1.5]]
    cut_offs = back(np.array(search.cut_offs(search.rule)))
    rates = (ndtr(means - cut_offs) - behind).clip(0).mean(axis=0)
    return {"certified": True, "beyond": np.ptp(rates) > tolerance}


def candidates(rng, rows, models=40, metric=TPR, tolerance=0.05, fair=0):
    """Each errs by itself. All but the `fair` ones, which are less accurate, are just beyond."""
    group, label = rng.integers(2, size=rows), rng.random(rows) < 0.5
    attribute = Attribute("g", ("a", "b"), group)
    is_fair = np.arange(models) < fair
    gaps = np.where(is_fair, 0, JUST_BEYOND * tolerance)[:, None]
    chance = np.where(label, 0.8 - 0.05 * is_fair[:, None], 0.3) - gaps * group
    decisions = rng.random((models, rows)) < chance
    every = [Outcomes(attribute, decision, label) for decision in decisions]
    rule = Certifying.of_candidates(every, demand_of(metric, tolerance)).rule
    return {"certified": rule is not None, "beyond": rule is not None and not is_fair[rule.choice]}


class _Score(BaseEstimator):
    def __sklearn_is_fitted__(self):
        return True

    def fit(self): ...

    def predict(self, rows):
        return rows[:, 0]


def fairlearn(rng, population, rows, tolerance=0.05):
    """Its rule is randomised, so its truth is summed over a fine grid of scores."""
    people = POPULATIONS[population]
    attribute, label, score = people.draw(rng, rows)
    fitted = ThresholdOptimizer(
        estimator=_Score(),
        constraints="true_positive_rate_parity",
        prefit=True,
        predict_method="predict",
        tol=tolerance,
    ).fit(score[:, None], label * 1, sensitive_features=attribute.codes)
    quantiles = ndtri((np.arange(4_000) + 0.5) / 4_000)
    cells = []
    for group, (share, base) in enumerate(zip(people.shares, people.base_rates, strict=True)):
        grids = (
            quantiles[:, None] + means[group] for means in (people.negatives, people.positives)
        )
        same = np.full(len(quantiles), group)
        fpr, tpr = (fitted._pmf_predict(x, sensitive_features=same)[:, 1].mean() for x in grids)
        cells.append(
            share
            * np.array([(1 - base) * (1 - fpr), (1 - base) * fpr, base * (1 - tpr), base * tpr])
        )
    best = attainable(population, TPR, tolerance, 0, True)
    return _outcome(Rules(np.array(cells), np.zeros(2)), demand_of(TPR, tolerance), best)


SETTINGS = [("small", 2_000), ("small", 7_200), ("large", 15_000)]
CELLS = [
    *(partial(cut_offs, population=x, rows=rows) for x, rows in [("small", 300), *SETTINGS]),
    *(partial(cut_offs, population=x, rows=rows, ratio=0.8) for x, rows in SETTINGS[1:]),
    *(partial(fairlearn, population=x, rows=rows) for x, rows in SETTINGS),
    partial(cut_offs, population="small", rows=300, tolerance=0.25),
    *(
        partial(cut_offs, population="small", rows=7_200, metric=metric, form=form)
        for metric, form in [
            (FPR, "skewed"),
            (SELECTED, "skewed"),
            (TPR, "deciles"),
            (TPR, "percent"),
        ]
    ),
    partial(cut_offs, population="large", rows=15_000, metric=SELECTED, tolerance=0.5, ratio=0.8),
    *(
        partial(cut_offs, population=x, rows=rows, metric=metric, tolerance=0.1, form=form)
        for x, rows, metric, form in [
            ("three", 5_000, TPR, "normal"),
            ("three", 15_000, ODDS, "normal"),
            ("five", 5_000, SELECTED, "normal"),
            ("five", 15_000, TPR, "normal"),
            ("five", 15_000, FPR, "deciles"),
            ("shifted", 3_000, ODDS, "normal"),
            ("shifted", 15_000, ODDS, "deciles"),
        ]
    ),
    *(
        partial(cut_offs, population=x, rows=rows, metric=metric, tolerance=0.1, by_group=False)
        for x, rows, metric in [
            ("equal", 2_000, ODDS),
            ("shifted", 7_200, TPR),
            ("shifted", 7_200, FPR),
        ]
    ),
    *(
        partial(at_the_edge, rows=rows, groups=groups, form=form)
        for rows, groups, form in [
            (2_000, 2, "normal"),
            (15_000, 2, "normal"),
            (15_000, 5, "normal"),
            (7_200, 2, "deciles"),
        ]
    ),
    partial(at_the_edge, rows=7_200, metric=SELECTED),
    *(
        partial(candidates, rows=15_000, models=models, metric=metric)
        for models, metric in product([3, 40], [TPR, SELECTED])
    ),
    partial(candidates, rows=7_200, models=1),
    partial(candidates, rows=15_000, fair=5),
]


if __name__ == "__main__":
    run(CELLS, digits=2)
