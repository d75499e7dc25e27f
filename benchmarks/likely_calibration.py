"""Coverage and width of gaps between groups that are known as probabilities.

python -m benchmarks.likely_calibration [trials a cell] [a word of the cells' names]

A trial covers if every gap to the reference does. Coverage is among the trials that get a verdict.
"""

from functools import cache, partial
from itertools import product

import numpy as np

from benchmarks.cells import run
from fairboot.core.controls import Control, Strata
from fairboot.core.likely import Likely
from fairboot.core.metrics import RATES
from fairboot.core.outcomes import Outcomes
from fairboot.core.quantities import QUANTITIES
from fairboot.core.sample import Outputs
from fairboot.stats.estimators.critical import reference_alpha
from fairboot.stats.estimators.likely_groups import LikelyGroups

SHARES = {2: [0.8, 0.2], 3: [0.65, 0.2, 0.15], 5: [0.5, 0.2, 0.15, 0.1, 0.05]}
EFFECTS = np.array([0, 1, 0.5, 0, 0.8])  # of each group, as shares of the second's
# How far the group itself moves the outcome, and how far its share of the area does.
WORLDS = {"group": (1, 0), "area": (0, 3), "both": (1, 3), "opposed": (1, -1.5)}
CLUSTER_ROWS = 4


def people(rng, rows, groups, is_calibrated=True):
    """As in BISG, a probability joins an area's shares with a name that may point to one group."""
    area = rng.dirichlet(1.5 * np.array(SHARES[groups]), rows)
    group = (rng.random(rows)[:, None] > area.cumsum(axis=1)[:, :-1]).sum(axis=1)
    says = np.where(rng.random(rows) < 0.3, group, rng.integers(groups, size=rows))
    chances = area * (0.7 / groups + 0.3 * np.eye(groups)[says])
    if not is_calibrated:
        chances = chances**2 * np.arange(1, groups + 1)
    return group, area, chances / chances.sum(axis=1, keepdims=True)


def chance_of(group, area, world, rate):
    of_group, of_area = WORLDS[world]
    effects = EFFECTS[: area.shape[1]]
    return rate * (1 + (of_group * effects[group] + of_area * area @ effects) / 2)


@cache
def true_gaps(groups, world, rate):
    group, area, _ = people(np.random.default_rng(0), 2_000_000, groups)
    means = np.bincount(group, chance_of(group, area, world, rate)) / np.bincount(group)
    return means[1:] - means[0]


def gaps(rng, groups, world, rate=0.2, rows=5_000, known=0, kind="rows"):
    unit = np.arange(rows) // (CLUSTER_ROWS if kind == "clusters" else 1)
    group, area, chances = (
        x[unit] for x in people(rng, unit[-1] + 1, groups, kind != "miscalibrated")
    )
    chance = chance_of(group, area, world, rate)
    luck = np.where(rng.random(rows) < 0.6, rng.random(unit[-1] + 1)[unit], rng.random(rows))
    strata = None
    if "control" in kind:
        x = rng.normal(-0.7 * (group > 0))
        x = np.digitize(x, [-1, 0, 1]) if kind == "banded control" else x
        chance = chance + rate * np.tanh(x - 1) / 2
        codes = x if kind == "banded control" else np.zeros(rows, int)
        strata = Strata(
            "x", ("",) * 4, codes, controls=(Control("x", x * 1.0),), is_modelled=kind == "control"
        )
    is_known = rng.permutation(rows) < known
    likely = Likely(
        "g",
        tuple("abcde"[:groups]),
        np.where(is_known, group, chances.argmax(axis=1)),
        chances=chances,
        is_known=is_known,
        are_at_random=bool(known),
    )
    outcomes = Outcomes(
        likely,
        luck < chance,
        rng.random(rows) < 0.3 + 0.3 * (group == 0) if kind == "error rate" else None,
        rng.choice([1.0, 4.0], rows, p=[0.7, 0.3]) if kind == "weights" else None,
        unit if kind == "clusters" else None,
    )
    value = chance * rng.lognormal(-0.125, 0.5, rows) if kind == "values" else None
    estimator = LikelyGroups(Outputs(outcomes, value=value, stratum=strata))
    metric = RATES["true_positive_rate" if kind == "error rate" else "selection_rate"]
    metric = QUANTITIES["mean"] if kind == "values" else metric
    estimated = estimator.adjusted(metric) if strata else estimator.raw(metric)
    if any(estimated.doubts):
        return {"declined": True}
    compared = np.arange(1, groups), 0, reference_alpha(0.05, groups)
    _, low, high = estimated.contrasts(*compared)[0]
    truth = true_gaps(groups, world, rate)
    found = {
        "declined": False,
        "covered": ((low <= truth) & (truth <= high)).all(),
        "width": (high - low).mean(),
    }
    if known and not strata:
        _, low, high = estimator.of_known(metric).contrasts(*compared)[0]
        found["of known alone"] = (high - low).mean()
    return found


KINDS = ["weights", "clusters", "values", "error rate", "control", "banded control"]
CELLS = [
    *(partial(gaps, groups=2, world=world) for world in WORLDS),
    *(
        partial(gaps, groups=groups, world=world, rate=rate)
        for (groups, rate), world in product(
            [(2, 0.01), (3, 0.2), (5, 0.2), (5, 0.02)], ["group", "area", "both"]
        )
    ),
    partial(gaps, groups=2, world="group", rows=500),
    partial(gaps, groups=2, world="group", kind="miscalibrated"),
    *(partial(gaps, groups=3, world="group", kind=kind) for kind in KINDS),
    *(partial(gaps, groups=2, world=world, known=300) for world in WORLDS),
    *(
        partial(gaps, groups=groups, world="opposed", rate=rate, known=known, kind="miscalibrated")
        for (groups, rate), known in product(
            [(2, 0.2), (2, 0.02), (5, 0.2), (5, 0.02)], [300, 1_500]
        )
    ),
    *(partial(gaps, groups=2, world="group", known=300, kind=kind) for kind in KINDS),
]


if __name__ == "__main__":
    run(CELLS)
