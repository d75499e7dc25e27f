"""Do verdicts, paired tests, the planner and the variance ratio's interval keep their promises?

python -m benchmarks.error_rates [--trials 2000]
"""

import argparse
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from benchmarks.hard_designs import Branches, Downsampled, HeavyUsers
from benchmarks.simulation import DESIGNS, Scenario, pairs_of, to_highest
from fairboot import plan
from fairboot.core.metrics import CRITERIA
from fairboot.core.outcomes import Outcomes
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.seeds import generator
from fairboot.stats.contrasts import groups, paired
from fairboot.stats.contrasts.decisions import Decisions
from fairboot.stats.resampling.ratio_interval import ratio_interval

INSIDE, OUTSIDE, TOLERANCE = 0.099, 0.101, 0.1
FAIRNESS = CRITERIA["degree_of_fairness"]
Rng = np.random.Generator


def verdict_rate(
    scenario: Any, word: str, trials: int, rng: Rng, tolerance: float = TOLERANCE
) -> float:
    """The share of audits in which any gap of the metric, or its spread, gets the verdict."""
    seen = 0
    for _ in range(trials):
        pairs = pairs_of(scenario.draw(rng), scenario.metric, tolerance)
        seen += any(
            gap.verdict == word for gap in [*groups.to_reference(pairs), groups.spread(pairs)]
        )
    return seen / trials


def impact_rate(scenario: Any, word: str, trials: int, rng: Rng) -> float:
    """The share of audits in which any impact ratio `exceeds`, or the first is `within`."""
    seen = 0
    for _ in range(trials):
        _, low, high = to_highest(scenario.draw(rng), scenario.metric)
        seen += (high < 0.8).any() if word == "exceeds" else low[0] >= 0.8
    return seen / trials


def paired_rejections(
    scenario: Scenario, other_rates: np.ndarray, trials: int, rng: Rng
) -> tuple[float, float]:
    """How often accuracy, and fairness, differ at 5% for models that share half their luck."""
    p_values = []
    for _ in range(trials):
        rows = scenario.rows(rng)
        luck = scenario.luck(rows, rng)
        other = np.where(rng.random(len(luck)) < 0.5, luck, scenario.luck(rows, rng))
        models = (
            scenario.decide(rows, luck, scenario.rates),
            scenario.decide(rows, other, other_rates),
        )
        p_values.append(_p_values(models[0], models[1].decision, FAIRNESS))
    accuracy, fairness = (np.array(p_values) < 0.05).mean(axis=0)
    return accuracy, fairness


def _p_values(model: Outcomes, baseline: np.ndarray, criterion: Any) -> list[float]:
    return [row["p_value"] for row in paired.compare(model.beside(baseline), [criterion], 0.05)]


def noisy_rejections(scenario: Any, trials: int, rng: Rng, second_keeps: float = 1.0) -> float:
    """How often the test of fairness rejects, for two noisy copies of a scenario's model.

    Each withdraws a share of the positive decisions that differs between clusters. The second also
    keeps only `second_keeps` of those of the groups after the first.
    """
    criterion, rejected = CRITERIA[f"{scenario.metric}_difference"], 0
    for _ in range(trials):
        rows = scenario.draw(rng)
        unit = np.arange(len(rows.decision)) if rows.cluster is None else rows.cluster
        first, second = (
            rows.decision & (rng.random(len(unit)) > rng.beta(2, 18, unit.max() + 1)[unit])
            for _ in range(2)
        )
        second &= (rows.attribute.codes == 0) | (rng.random(len(unit)) < second_keeps)
        rejected += _p_values(replace(rows, decision=first), second, criterion)[-1] < 0.05
    return rejected / trials


def _planned_sample(table: Any, asked: dict, rng: Rng) -> Outcomes:
    rates = asked["rate"] + asked["gap"] * ~table.reference.to_numpy()
    group = np.repeat(np.arange(len(table)), rng.binomial(table.rows, asked.get("prevalence", 1.0)))
    chance, cluster = rates[group], None
    if size := asked.get("cluster_size"):
        cluster = np.arange(len(group)) // size
        strength = (size - 1) / (asked["design_effect"] - 1) - 1
        chance = rng.beta(chance[::size] * strength, (1 - chance[::size]) * strength)[cluster]
    attribute = Attribute("g", tuple(table.group), group, int(table.reference.argmax()))
    return Outcomes(attribute, rng.random(len(group)) < chance, cluster=cluster)


def planned_power(trials: int, rng: Rng, **asked: Any) -> tuple[float, float]:
    """How often the planned sizes give the right verdict: on the hardest gap, and on all."""
    table, tolerance, found = plan(**asked), asked.get("tolerance", 0.0), []
    wanted = "exceeds" if abs(asked["gap"]) > tolerance else "within"
    for _ in range(trials):
        pairs = pairs_of(_planned_sample(table, asked, rng), "selection_rate", tolerance)
        right = {gap.group.name: gap.verdict == wanted for gap in groups.to_reference(pairs)}
        spread_too = wanted == "exceeds" or groups.spread(pairs).verdict == wanted
        found.append([right[table.group[table.power.idxmin()]], all(right.values()) and spread_too])
    hardest, together = np.mean(found, axis=0)
    return hardest, together


def ratio_coverage(scenario: Scenario, trials: int, rng: Rng) -> float:
    rates = (
        rng.binomial(scenario.sizes, scenario.rates, (200_000, len(scenario.sizes)))
        / scenario.sizes
    )
    truth = np.ptp(rates, axis=1).var() / np.average(rates, 1, scenario.sizes).var()
    limits = [
        ratio_interval(Decisions(scenario.draw(rng).summary, Standard()), FAIRNESS)
        for _ in range(trials)
    ]
    return float(np.mean([low <= truth <= high for low, high in limits]))


PLANS = [
    {"rate": 0.5, "gap": 0.1},
    {"rate": 0.5, "gap": 0.3},
    {"rate": 0.02, "gap": 0.05},
    {"rate": 0.9, "gap": -0.2, "prevalence": 0.3},
    {"rate": 0.3, "gap": 0.15, "groups": {"a": 0.9, "b": 0.1}},
    {"rate": 0.4, "gap": 0.15, "groups": 6},
    {"rate": 0.4, "gap": 0.2, "tolerance": 0.1, "power": 0.9},
    {"rate": 0.4, "gap": 0.0, "tolerance": 0.1},
    {"rate": 0.1, "gap": 0.04, "tolerance": 0.1, "prevalence": 0.5},
    {"rate": 0.1, "gap": -0.1, "prevalence": 0.2, "groups": {"a": 0.9, "b": 0.1}},
    {"rate": 0.02, "gap": 0.0, "tolerance": 0.1},
    {"rate": 0.5, "gap": 0.4, "prevalence": 0.1, "groups": {"a": 0.9, "b": 0.1}},
    {"rate": 0.4, "gap": 0.0, "tolerance": 0.1, "groups": 6},
    {"rate": 0.4, "gap": 0.0, "tolerance": 0.1, "groups": 6, "all_gaps": True},
    {"rate": 0.4, "gap": 0.2, "cluster_size": 30, "design_effect": 2.45},
    {"rate": 0.4, "gap": 0.1, "cluster_size": 30, "design_effect": 6.8},
    {"rate": 0.3, "gap": 0.2, "tolerance": 0.1, "cluster_size": 30, "design_effect": 1.6},
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials, rng = parser.parse_args().trials, generator("error rates")
    shapes = [(30, 30), (2000, 2000), (2000, 8), (500,) * 6, (500,) * 12, (200,) * 40]
    for word, gap in (("exceeds", INSIDE), ("within", OUTSIDE)):
        cells = [Scenario(shape, rate, gap) for shape, rate in product(shapes, (0.02, 0.45))]
        cells += [Scenario((1000,) * 2, 0.45, gap, design) for design in DESIGNS[1:]]
        cells += [Branches(count, gap=gap, interaction=0.5) for count in (5, 10, 30)]
        worst = max(verdict_rate(cell, word, trials, rng) for cell in cells)
        print(f"`{word}` with every gap at {gap}, worst of {len(cells)} cells: {worst:.1%}")
        ratio = 0.801 if word == "exceeds" else 0.799
        cells = [Scenario(shape, 0.5 * ratio, 0.5 * (1 - ratio)) for shape in shapes]
        worst = max(impact_rate(cell, word, trials, rng) for cell in cells)
        print(f"`{word}` with an impact ratio of {ratio}, worst of {len(cells)} cells: {worst:.1%}")
    cells = [Downsampled(rate=rate) for rate in (0.002, 0.005)] + [
        HeavyUsers(),
        HeavyUsers(rate=0.2, heavy_rate=0.9, correlation=0.01),
    ]
    worst = max(verdict_rate(cell, "exceeds", trials, rng) for cell in cells)
    print(f"`exceeds` with no gap, for weights by outcome and heavy users: {worst:.1%}")
    settled = verdict_rate(Branches(), "exceeds", trials, rng)
    print(f"`exceeds` for ten branches and a gap of 20 points: {settled:.1%}")

    cells = [
        Scenario(s, r, g)
        for s in [(8, 8), (2000, 8), (50, 50), (1000,) * 2, (100,) * 6]
        for r, g in [(0.5, 0), (0.4, 0.3), (0.02, 0.1)]
    ]
    cells += [
        Scenario(s, 0.4, 0.3, design) for s in [(30, 30), (500, 500)] for design in DESIGNS[1:]
    ]
    same = np.array([paired_rejections(cell, cell.rates, trials, rng) for cell in cells])
    mirrored = [paired_rejections(cell, 1 - cell.rates, trials, rng)[1] for cell in cells]
    print(
        f"Paired tests at 5%, worst of {len(cells)} cells: accuracy {same[:, 0].max():.1%},"
        f" fairness {same[:, 1].max():.1%}, with opposite gaps {max(mirrored):.1%}"
    )

    cells = [
        Branches(5),
        Branches(),
        Downsampled(),
        HeavyUsers(),
        Scenario((1000, 1000, 3), 0.3, 0.2),
    ]
    worst = max(noisy_rejections(cell, trials, rng) for cell in cells)
    print(f"The test of fairness on {len(cells)} hard designs: {worst:.1%}")
    for cell in (cells[1], cells[-1]):
        print(f"  Its power for {cell}: {noisy_rejections(cell, trials // 4, rng, 0.6):.1%}")

    for asked in PLANS:
        table, (hardest, together) = plan(**asked), planned_power(2 * trials, rng, **asked)
        print(
            f"Plan {asked}: {table.rows.sum():,} rows give {hardest:.1%} for a promised"
            f" {table.power.min():.1%}, and at once {together:.1%} for {table.power_all[0]:.1%}"
        )
    cells = [
        Scenario(s, r, g)
        for s in [(30, 30), (300, 100), (100,) * 6]
        for r, g in [(0.5, 0), (0.5, 0.1), (0.1, 0.3)]
    ]
    print(
        "Variance ratio's coverage:",
        *(f"{ratio_coverage(cell, trials // 2, rng):.1%}" for cell in cells),
    )


if __name__ == "__main__":
    main()
