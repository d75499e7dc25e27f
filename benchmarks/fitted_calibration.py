"""Coverage and level of cross-fitted and across-split results, with real fitting.

python -m benchmarks.fitted_calibration [trials a cell]

The truth is the fitted models' mean value in the population. The test's null is two runs of
one procedure that differ in their seeds and in which of two equally good features they see.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from fairboot.core.metrics import CRITERIA, RATES
from fairboot.core.outcomes import Outcomes
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.data.splitting import cross_fit, hold_out
from fairboot.models.learners import Learner, predict
from fairboot.models.mitigations import MITIGATIONS
from fairboot.models.task import Rows, Training
from fairboot.seeds import generator
from fairboot.stats.contrasts import paired
from fairboot.stats.contrasts.decisions import Decisions, on_scale_of
from fairboot.stats.contrasts.pooling import Pool

ROWS, POPULATION, ALPHA = 1_000, 20_000, 0.05
LEARNERS = {
    "logistic": "sklearn.linear_model.LogisticRegression",
    "full tree": "sklearn.tree.DecisionTreeClassifier",
}
PROTOCOLS = {"5 folds": (1, 5), "10 splits": (10, None), "3 × 5 folds": (3, 5)}
TWINS = ([0, 2, 3], [1, 2, 3])
FAIRNESS = CRITERIA["degree_of_fairness"]


@cache
def population():
    """Each person occurs twice, with the two equally good features swapped."""
    rng, rows = generator("population"), POPULATION // 2
    group = (rng.random(rows) < 0.35).astype(int)
    talent, *blur = rng.normal(size=(6, rows))
    features = [talent - 0.5 * group + 0.6 * own for own in blur[:2]] + [blur[2], group + blur[3]]
    features, label = np.column_stack(features), talent - 0.3 * group + 0.6 * blur[4] > 0
    both = np.vstack([features, features[:, [1, 0, 2, 3]]])
    return Training(np.tile(group, 2), both, label=np.tile(label, 2), group_names=("a", "b"))


def fitted(learner, method, training, columns, key):
    """A function from rows to their chances, fitted as the workflow fits it."""
    learner = Learner(LEARNERS[learner], {}, {}, None, 5, key)
    training = replace(training, features=training.features[:, columns])
    model = learner.fit(training)
    is_stable = "Logistic" in learner.estimator or method == "none"
    base = predict(model, training.features) if is_stable else learner.out_of_fold(training)
    mitigation = MITIGATIONS[method]
    predictor = mitigation.fit(replace(training, base=base), None, **mitigation.options)
    return lambda rows: (
        predictor(Rows(rows.group, base=predict(model, rows.features[:, columns]))).chance
    )


def true_counts(chance, everybody):
    cell = everybody.group * 4 + everybody.label * 2
    return (np.bincount(cell, 1 - chance, 8) + np.bincount(cell + 1, chance, 8)).reshape(2, 4)


def trial(protocol, learner, method, number):
    (splits, folds), rng = PROTOCOLS[protocol], generator(protocol, learner, method, number)
    everybody, counts = population(), [[], []]
    data = everybody.take(rng.integers(POPULATION, size=ROWS))
    everyone = Outcomes(Attribute("g", ("a", "b"), data.group), np.zeros(ROWS, bool), data.label)
    alone, together = Pool(everyone), Pool(everyone, models=2)
    for split in range(splits):
        marks = (
            cross_fit(data.label, None, folds, rng)
            if folds
            else [hold_out(data.label, None, 0.3, rng)]
        )
        decisions = np.zeros((2, ROWS), bool)
        for (fold, held), twin in product(enumerate(marks), range(2)):
            decide = fitted(
                learner, method, data.take(~held), TWINS[twin], (number, split, fold, twin)
            )
            decisions[twin, held] = rng.random(held.sum()) < decide(data.take(held))
            counts[twin].append(true_counts(decide(everybody), everybody))
        held = np.any(marks, axis=0)
        alone.add(held, decisions[0, held])
        together.add(held, *decisions[:, held])
    if splits == 1:
        outcomes = replace(everyone, decision=decisions[0])
        summary, pair = outcomes.summary, outcomes.beside(decisions[1])
    else:
        summary, pair = alone.summary(), together.summary()
    decisions, (truth, other) = Decisions(summary, Standard()), np.mean(counts, axis=1)
    rates = RATES["true_positive_rate"](truth)
    intervals = [
        decisions.accuracy.limits(ALPHA).at(0),
        decisions.pairs["true_positive_rate"].to_reference.difference.at(1),
        on_scale_of(FAIRNESS, decisions.spread_of(FAIRNESS)),
    ]
    tests = paired.compare(pair, [FAIRNESS], ALPHA, is_refitted=True)
    intervals += [[test[key] for key in ("estimate", "low", "high")] for test in tests]
    accuracy, others = (RATES["accuracy"](own.sum(axis=0)) for own in (truth, other))
    truths = [accuracy, rates[1] - rates[0], FAIRNESS(truth)]
    truths += [accuracy - others, FAIRNESS(truth) - FAIRNESS(other)]
    rejected = [test["p_value"] < ALPHA for test in tests]
    return np.array(intervals, float), np.array(truths, float), rejected


def cell(protocol, learner, method, trials):
    with threadpool_limits(1):
        found = [trial(protocol, learner, method, number) for number in range(trials)]
    intervals, truths, rejected = map(np.array, zip(*found, strict=True))
    low, high = intervals[..., 1], intervals[..., 2]
    expected = truths.mean(axis=0)
    return {
        "covers": ((low <= truths) & (truths <= high)).mean(axis=0),
        "covers expected": ((low <= expected) & (expected <= high)).mean(axis=0)[:2],
        "width": (high - low).mean(axis=0)[1],
        "rejects": rejected.mean(axis=0),
    }


def main(trials=1_000):
    cells = list(product(PROTOCOLS, LEARNERS, ["none", "equal_opportunity"]))
    with ProcessPoolExecutor() as pool:
        results = pool.map(cell, *zip(*cells, strict=True), [trials] * len(cells))
        rows = [
            [*own, *(100 * np.hstack(list(found.values())))]
            for own, found in zip(cells, results, strict=True)
        ]
    headers = ["protocol", "learner", "mitigation", "accuracy", "gap", "fairness"]
    headers += ["accuracy's change", "fairness's change", "expected accuracy", "expected gap"]
    headers += ["gap's width", "rejects accuracy", "rejects fairness"]
    print(tabulate(rows, headers, "pipe", floatfmt=".1f"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
