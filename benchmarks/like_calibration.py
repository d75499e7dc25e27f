"""Coverage, width and power of gaps with numeric controls, of matched designs, and of need.

python -m benchmarks.like_calibration [trials a cell] [a word of the cells' names]

Coverage is among the trials that get a verdict. Widths are in points, or hundredths of a value.
"""

from functools import partial
from itertools import product

import numpy as np
from scipy import stats
from scipy.special import expit, ndtr, ndtri

from benchmarks.cells import run
from fairboot.core.contrast import Contrast
from fairboot.core.controls import Control, Strata
from fairboot.core.metrics import SELECTION
from fairboot.core.outcomes import Outcomes
from fairboot.core.quantities import NEED, QUANTITIES
from fairboot.core.sample import Outputs
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.stats.contrasts.adjusted import Adjustment
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.estimators.quantities import estimate, of_metric

CLUSTER_ROWS = 4
# What drives both the group and the outcome.
CONFOUNDERS = {
    "linear": lambda x: x[:, :3].sum(axis=1) / 3**0.5,
    "curved": lambda x: (x[:, 0] ** 2 - 1) / 2 + np.sin(2 * x[:, 1]),
    "stepped": lambda x: 2.0 * (x[:, 0] > 0.6) - 1.0 * (x[:, 1] > -0.3),
    "interacting": lambda x: x[:, 0] * x[:, 1] + x[:, 2] / 2,
}


def adjusted(group, outcome, numbers, weight=None, cluster=None) -> Contrast:
    """As an audit has it, for one gap by itself."""
    controls = tuple(Control(str(at), column) for at, column in enumerate(numbers.T))
    strata = Strata("x", ("",), np.zeros(len(group), int), controls=controls, is_modelled=True)
    decides = outcome.dtype == bool
    outcomes = Outcomes(Attribute("g", ("a", "b"), group), outcome > 0, None, weight, cluster)
    outputs = Outputs(outcomes, decides, value=None if decides else outcome, stratum=strata)
    adjustment = Adjustment(outputs.sample)
    if decides:
        return adjustment.of_rate(Judging.of(SELECTION.name, outputs, Standard()), outcome * 1)[0]
    return adjustment.of_mean(Judging.of("mean", outputs, Standard()), outputs)[0]


def of_gap(gap, truth):
    _, low, high = gap.difference
    if np.isnan(low):
        return {"declined": True}
    error = gap.difference.estimate - truth
    return {"declined": False, "covered": low <= truth <= high, "width": high - low, "bias": error}


def shifted(rng, rows):
    """A quarter are in a group whose controls are shifted and stretched, and it has no effect."""
    group = (rng.random(rows) < 0.25) * 1
    x = rng.normal(size=(rows, 6))
    x[:, :3] = np.where(group[:, None], x[:, :3] * [1, 1.4, 1] + [0.7, 0, 0.5], x[:, :3])
    chance = 0.95 * expit(-3 + x[:, 0] + x[:, 1] ** 2 / 2 + 2 * (x[:, 2] > 1))
    return of_gap(adjusted(group, rng.random(rows) < chance, x), 0)


def confounded(rng, shape, rows, controls=6, kind="rows", strength=1.0):
    """The group adds 5 points for everyone. In a cluster, the group and the controls are fixed."""
    unit = np.arange(rows) // (CLUSTER_ROWS if kind == "clusters" else 1)
    x = rng.normal(size=(unit[-1] + 1, controls))
    drive = CONFOUNDERS[shape](x)
    group = (rng.random(len(x)) < expit(strength * drive - 0.8))[unit] * 1
    noise = (rng.normal(size=rows) + rng.normal(size=len(x))[unit]) / 2**0.5
    outcome = ndtr(noise) < 0.9 * expit(1.5 * drive[unit] - 0.5) + 0.05 * group
    if kind == "values":
        outcome = 10 + drive + 0.05 * group + np.exp(noise / 2)
    weight = rng.choice([1.0, 4.0], rows, p=[0.7, 0.3]) if kind == "weights" else None
    gap = adjusted(group, outcome, x[unit], weight, unit if kind == "clusters" else None)
    return of_gap(gap, 0.05)


def matched(rng, templates, repeats=1, rate=0.5, gap=0.0, alike=0.9):
    """Each template is tried under both groups' names. `alike` is their latent correlation."""
    template = np.repeat(np.arange(templates), 2 * repeats)
    group = np.tile(np.repeat([0, 1], repeats), templates)
    own = rng.normal(size=len(group)) + rng.normal(size=2 * templates)[2 * template + group]
    latent = alike**0.5 * rng.normal(size=templates)[template] + ((1 - alike) / 2) ** 0.5 * own
    decision = latent < ndtri(rate + gap * group)
    outcomes = Outcomes(Attribute("g", ("a", "b"), group), decision, cluster=template)
    difference, ratio = of_metric(SELECTION.name, Outputs(outcomes)).contrasts(1, 0, 0.05)
    by_template = np.diff(decision.reshape(templates, 2, repeats).mean(axis=2))[:, 0]
    margin = stats.t.isf(0.025, templates - 1) * stats.sem(by_template)
    return {
        "covered": difference.low <= gap <= difference.high,
        "ratio covered": ratio.low <= 1 + gap / rate <= ratio.high,
        "width": float(difference.high - difference.low),
        "real": difference.low > 0 or difference.high < 0,
        "real by paired t": abs(by_template.mean()) > margin,
    }


def crossed(rng, names, templates=40, of_names=0.3, gap=0.0, rate=0.5, kind="every name"):
    """Each group has its own names, whose latent effects have the standard deviation `of_names`."""
    template, group, name = np.indices((templates, 2, names)).reshape(3, -1)
    if kind == "one name a try":
        kept = name == rng.integers(names, size=(templates, 2))[template, group]
        template, group, name = template[kept], group[kept], name[kept]
    name = name if kind == "shared names" else name + names * group
    luck = rng.normal(size=templates)[template] + 0.5 * rng.normal(size=len(group))
    luck += of_names * rng.normal(size=(2 * names, 2))[name, group]
    decision = luck / np.hypot(1.25**0.5, of_names) < ndtri(rate + gap * group)
    attribute = Attribute("g", ("a", "b"), group)
    outcomes = Outcomes(attribute, decision, cluster=template, crossed=name)
    outputs = Outputs(outcomes, value=luck + gap * group)
    return of_estimated(of_metric("mean" if kind == "values" else SELECTION.name, outputs), gap)


def of_estimated(estimated, gap):
    if any(estimated.doubts):
        return {"declined": True}
    _, low, high = estimated.contrasts(1, 0, 0.05)[0]
    return {
        "declined": False,
        "covered": low <= gap <= high,
        "width": float(high - low),
        "real": low > 0 or high < 0,
    }


def need(rng, rows, label="binary", gap=0.0, kind="rows"):
    """A third are sicker and score higher. At one score, they need `gap` more."""
    unit = np.arange(rows) // (CLUSTER_ROWS if kind == "clusters" else 1)
    group = (rng.random(unit[-1] + 1) < 1 / 3)[unit] * 1
    score = np.exp(rng.normal(0.8 * group, 1))
    score = np.digitize(score, np.geomspace(0.3, 6, 9)) if kind == "deciles" else score
    noise = (rng.normal(size=rows) + rng.normal(size=unit[-1] + 1)[unit]) / 2**0.5
    mean = 0.8 * score**2 / (9 + score**2) + gap * group
    weight = rng.choice([1.0, 4.0], rows, p=[0.7, 0.3]) if kind == "weights" else None
    cluster = unit if kind == "clusters" else None
    is_sick = ndtr(noise) < mean if label == "binary" else None
    outcomes = Outcomes(Attribute("g", ("a", "b"), group), group < 0, is_sick, weight, cluster)
    amount = None if label == "binary" else mean * np.exp(noise / 2 - 1 / 8)
    estimated = estimate(QUANTITIES[NEED], Outputs(outcomes, False, score * 1.0, target=amount))
    return of_estimated(estimated, gap)


CELLS = [
    partial(shifted, rows=2_000),
    *(
        partial(confounded, shape=shape, rows=rows, controls=controls)
        for shape, (rows, controls) in product(
            CONFOUNDERS, [(300, 3), (300, 20), (2_000, 20), (20_000, 3)]
        )
    ),
    *(
        partial(confounded, shape=shape, rows=1_200, kind=kind)
        for shape, kind in product(CONFOUNDERS, ["weights", "clusters", "values"])
    ),
    partial(confounded, shape="linear", rows=2_000, strength=4),
    *(
        partial(matched, templates=templates, rate=rate, gap=gap, alike=alike)
        for templates, (rate, gap), alike in product(
            [20, 50, 200], [(0.5, 0), (0.5, 0.07), (0.05, 0.04)], [0.9, 0.995]
        )
    ),
    *(
        partial(matched, templates=templates, repeats=10, rate=rate, gap=0.04, alike=alike)
        for templates, rate, alike in product([20, 50], [0.5, 0.1], [0.5, 0.98])
    ),
    *(
        partial(crossed, names=names, of_names=of_names, gap=0.15, rate=rate)
        for names, of_names, rate in product([2, 5, 20], [0, 0.3, 1], [0.4, 0.05])
    ),
    *(
        partial(crossed, names=names, templates=templates, gap=0.15, rate=0.4, kind=kind)
        for kind, (names, templates) in product(
            ["one name a try", "shared names", "values"], [(5, 200), (12, 20), (12, 200)]
        )
    ),
    *(
        partial(need, rows=rows, label=label, gap=0.05, kind=kind)
        for rows, label, kind in product(
            [400, 3_000], ["binary", "amount"], ["rows", "deciles", "weights", "clusters"]
        )
    ),
]


if __name__ == "__main__":
    run(CELLS)
