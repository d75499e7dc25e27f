"""Do verdicts, paired tests, the planner and the variance ratio's interval keep their promises?

python -m benchmarks.error_rates [--trials 2000]
"""

import argparse
from itertools import product

import numpy as np

from benchmarks.simulation import DESIGNS, Scenario
from fairboot import plan
from fairboot.seeds import generator
from fairboot.stats import paired
from fairboot.stats.contrasts import contrast
from fairboot.stats.evidence import Evidence
from fairboot.stats.inference import Inference
from fairboot.stats.metrics import CRITERIA, RATES
from fairboot.stats.ratio_interval import ratio_interval
from fairboot.stats.verdicts import Standard, verdict

INSIDE, OUTSIDE, TOLERANCE = 0.099, 0.101, 0.1
FAIRNESS = CRITERIA["degree_of_fairness"]
Rng = np.random.Generator


def verdict_rate(
    scenario: Scenario, word: str, trials: int, rng: Rng, tolerance: float = TOLERANCE
) -> float:
    """The share of audits in which any gap of the metric, or its spread, gets the verdict."""
    seen = 0
    for _ in range(trials):
        found = contrast(Evidence(scenario.draw(rng)), RATES[scenario.metric], 0.05)
        limits = [*zip(found.gaps.low[1:], found.gaps.high[1:], strict=True), found.spread[1:]]
        seen += any(verdict(low, high, -tolerance, tolerance) == word for low, high in limits)
    return seen / trials


def whole_audit_rate(sizes: tuple[int, ...], joint: bool, trials: int, rng: Rng) -> float:
    """The share of audits with `exceeds` on any of the ten metrics, five being just inside."""
    scenario, seen = Scenario(sizes, 0.45, INSIDE, metric="accuracy"), 0
    for _ in range(trials):
        rows = scenario.rows(rng)
        chance = scenario.rates[rows.attribute.codes] + np.where(rows.label, 0.2, -0.2)
        outcomes = type(rows)(rows.attribute, rng.random(len(chance)) < chance, rows.label)
        contrasts = Inference(outcomes, Standard(joint=joint)).contrasts.values()
        seen += any(
            ((c.gaps.low > TOLERANCE) | (c.gaps.high < -TOLERANCE))[1:].any() for c in contrasts
        )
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
        p_values.append([each["p_value"] for each in paired.compare(*models, [FAIRNESS], 0.05)])
    accuracy, fairness = (np.array(p_values) < 0.05).mean(axis=0)
    return accuracy, fairness


def planned_power(trials: int, rng: Rng, **asked: object) -> tuple[float, int]:
    """How often the hardest gap gets the right verdict at the planned sizes, and their total."""
    table = plan(**asked)
    rate, gap, tolerance = asked["rate"], asked["gap"], asked.get("tolerance", 0.0)
    hardest, right = int(table.power.idxmin()), 0
    for _ in range(trials):
        sizes = rng.binomial(table.rows, asked.get("prevalence", 1.0))
        scenario = Scenario(tuple(sizes), rate, gap if rate <= 0.5 else -gap)
        _, low, high = contrast(Evidence(scenario.draw(rng)), RATES[scenario.metric], 0.05).gaps.at(
            hardest
        )
        right += verdict(low, high, -tolerance, tolerance) == (
            "exceeds" if abs(gap) > tolerance else "within"
        )
    return right / trials, int(table.rows.sum())


def ratio_coverage(scenario: Scenario, trials: int, rng: Rng) -> float:
    rates = (
        rng.binomial(scenario.sizes, scenario.rates, (200_000, len(scenario.sizes)))
        / scenario.sizes
    )
    truth = np.ptp(rates, axis=1).var() / np.average(rates, 1, scenario.sizes).var()
    limits = [
        ratio_interval(Inference(scenario.draw(rng), Standard()), FAIRNESS) for _ in range(trials)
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
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials, rng = parser.parse_args().trials, generator("error rates")
    shapes = [(30, 30), (2000, 2000), (2000, 8), (500,) * 6, (500,) * 12, (200,) * 40]
    for word, gap in (("exceeds", INSIDE), ("within", OUTSIDE)):
        cells = [Scenario(shape, rate, gap) for shape, rate in product(shapes, (0.02, 0.45))]
        cells += [Scenario((1000,) * 2, 0.45, gap, design) for design in DESIGNS[1:]]
        worst = max(verdict_rate(cell, word, trials, rng) for cell in cells)
        print(f"`{word}` with every gap at {gap}, worst of {len(cells)} cells: {worst:.1%}")
    for sizes, joint in product([(500,) * 2, (5000,) * 2, (1000,) * 6], (False, True)):
        print(
            f"`exceeds` on any metric, {sizes}, {joint=}:"
            f" {whole_audit_rate(sizes, joint, trials, rng):.1%}"
        )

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

    for asked in PLANS:
        power, rows = planned_power(2 * trials, rng, **asked)
        promised = plan(**asked).power.min()
        print(f"Plan {asked}: {rows:,} rows give power {power:.1%}, for a promised {promised:.1%}")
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
