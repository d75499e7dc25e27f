"""Coverage and width of the intervals for controls, values, scores and thresholds.

python -m benchmarks.audit_calibration [trials a cell] [a word of the cells' names]

Coverage is among the trials that get a verdict. The width is a ratio to that of the usual
large-sample interval, in the cells of 500 rows a group.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.timing import ROOT
from fairboot.core.metrics import SELECTION
from fairboot.core.outcomes import Outcomes
from fairboot.core.sample import Outputs
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.report.documented import columns, every_table
from fairboot.seeds import generator
from fairboot.stats.contrasts.adjusted import Adjustment
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.examination import Examination

Z, CLUSTER_ROWS = 1.959964, 4


def outputs(group, label=None, cluster=None, weight=None, stratum=None, **more):
    attribute = Attribute("g", ("a", "b"), group)
    outcomes = Outcomes(attribute, np.zeros(len(group), bool), label, weight, cluster)
    strata = None if stratum is None else Attribute("s", ("",) * (stratum.max() + 1), stratum)
    return Outputs(outcomes, False, stratum=strata, **more)


def examined(rows, metrics=()):
    return Examination(rows, Standard(), [], ["selection_rate"], metrics)


def tables_of(rows, metrics=()):
    return every_table(examined(rows, metrics).analysis())


def design(rng, sizes, kind):
    """Groups, normal noise, and the clusters or weights. Rows of a cluster correlate 0.5."""
    group = np.repeat([0, 1], sizes)
    noise = rng.normal(size=len(group))
    if kind == "weights":
        return group, noise, {"weight": rng.choice([1.0, 4.0], len(group), p=[0.7, 0.3])}
    if kind == "rows":
        return group, noise, {}
    cluster = np.arange(len(group)) // CLUSTER_ROWS
    cluster = rng.permutation(cluster) if kind == "shared clusters" else cluster
    return group, (noise + rng.normal(size=len(group))[cluster]) / 2**0.5, {"cluster": cluster}


def usual(influence, how):
    """The half-width of the sandwich interval, from each row's part in the error."""
    cluster = how.get("cluster")
    return Z * np.linalg.norm(influence if cluster is None else np.bincount(cluster, influence))


def gap_influence(values, cell, how, share=1.0):
    """For the mean of odd cells less that of even ones."""
    weight = how.get("weight", np.ones(len(cell)))
    totals = np.bincount(cell, weight).clip(1e-9)
    residual = values - (np.bincount(cell, weight * values) / totals)[cell]
    return (cell % 2 * 2 - 1) * share * weight * residual / totals[cell]


def result(record, truth, half_width=np.nan, prefix=""):
    low, high = record[f"{prefix}low"], record[f"{prefix}high"]
    declined = bool(record.get("declined")) or np.isnan(low)
    return declined, low <= truth <= high, (high - low) / 2 / half_width


def strata_of(rng, strata, rows, kind):
    """Strata of one size, in which the second group's share runs from 0.25 to 0.75."""
    share, block = np.linspace(0.25, 0.75, strata), CLUSTER_ROWS if kind == "clusters" else 1
    stratum = np.repeat(np.arange(strata), rows)
    _, noise, how = design(rng, [len(stratum), 0], kind)
    group = (rng.random(len(stratum) // block).repeat(block) < share[stratum]) * 1
    sizes = np.bincount(stratum * 2 + group, minlength=2 * strata).reshape(-1, 2)
    weights = sizes.prod(axis=1) / rows
    return stratum, group, noise, how, weights / max(weights.sum(), 1e-9)


def adjusted_results(record, means, value, stratum, group, how, weights, rows):
    if not weights.any():
        return {"gap": (True, False, np.nan), "ratio": (True, False, np.nan)}
    truth = weights @ means
    half = usual(gap_influence(value, stratum * 2 + group, how, weights[stratum]), how)
    return {
        "gap": result(
            record, truth[1] - truth[0], half if rows >= 50 and len(group) == 1000 else np.nan
        ),
        "ratio": result(record, truth[1] / truth[0], prefix="ratio_"),
    }


def controls(rng, strata, rows, rate, kind):
    stratum, group, noise, how, weights = strata_of(rng, strata, rows, kind)
    base = logit(rate) + np.linspace(-1, 1, strata)
    rates = expit(np.column_stack([base, base - 0.5 + 0.8 * (-1) ** np.arange(strata)]))
    decision = ndtr(noise) < rates[stratum, group]
    sample = outputs(group, stratum=stratum, **how).sample
    judging = Judging.of_rate(SELECTION, Standard(), True, 1)
    gap, *_ = Adjustment(sample).of_rate(judging, decision * 1)
    record = columns(gap)
    return adjusted_results(record, rates, decision, stratum, group, how, weights, rows)


def adjusted_values(rng, strata, rows, sigma, kind):
    stratum, group, noise, how, weights = strata_of(rng, strata, rows, kind)
    base = np.linspace(-0.5, 0.5, strata)
    means = np.exp(np.column_stack([base, base + 0.2 + 0.3 * (-1) ** np.arange(strata)]))
    value = means[stratum, group] * np.exp(sigma * noise - sigma**2 / 2)
    (record,) = tables_of(outputs(group, stratum=stratum, value=value, **how))["adjusted"]
    return adjusted_results(record, means, value, stratum, group, how, weights, rows)


def values(rng, sizes, sigma, kind):
    group, noise, how = design(rng, sizes, kind)
    means = np.array([1, 1.3])
    value = means[group] * np.exp(sigma * noise - sigma**2 / 2)
    tables = tables_of(outputs(group, value=value, **how))
    half = usual(gap_influence(value, group, how), how) if sizes == (500, 500) else np.nan
    deviation = np.sqrt(np.average(means**2, weights=sizes) * np.expm1(sigma**2))
    (gap,) = tables["gaps"]
    return {
        "mean": result(tables["groups"][1], means[1]),
        "gap": result(gap, 0.3, half),
        "ratio": result(gap, 1.3, prefix="ratio_"),
        "standardised": result(gap, 0.3 / deviation, prefix="standardized_"),
    }


def squared_errors(rng, sizes, tail, kind):
    """Errors are normal, or have the longer `tail` of a Laplace distribution."""
    group, noise, how = design(rng, sizes, kind)
    if tail == "long":
        noise = -np.sign(noise) * np.log(2 * ndtr(-np.abs(noise))) / 2**0.5
    roots = np.array([1, 1.3])
    error = roots[group] * noise
    rows = outputs(group, value=error, target=np.zeros(len(group)), **how)
    tables = tables_of(rows, ["root_mean_squared_error"])
    half = np.nan
    if sizes == (500, 500):
        half = usual(gap_influence(error**2 / (2 * roots[group]), group, how), how)
    return {
        "root": result(tables["groups"][-1], roots[1]),
        "gap": result(tables["gaps"][-1], 0.3, half),
    }


def auc(rng, sizes, positives, area, kind):
    """Normal scores, whose AUC is `area` in the second group and 0.75 in the first."""
    group, noise, how = design(rng, sizes, kind)
    place = np.concatenate([np.arange(size) for size in sizes])
    label = place < np.array([sizes[0] // 3, positives])[group]
    score = noise + label * 2**0.5 * ndtri(np.array([0.75, area]))[group]
    tables = tables_of(outputs(group, label, score=score, **how), ["roc_auc"])
    half = np.nan
    if sizes == (500, 500) and positives > 100:
        weight, placement = how.get("weight", np.ones(len(group))), np.zeros(len(group))
        for own in (0, 1):
            ones, zeros = (np.flatnonzero((group == own) & side) for side in (label, ~label))
            wins = score[ones, None] > score[zeros]
            placement[ones] = np.average(wins, 1, weight[zeros])
            placement[zeros] = np.average(wins, 0, weight[ones])
        half = usual(gap_influence(placement, label * 2 + group, how), how)
    return {
        "AUC": result(tables["groups"][1], area),
        "gap": result(tables["gaps"][0], area - 0.75, half),
    }


def probabilities(rng, sizes, rate, kind):
    """Risks are uniform up to twice the rate, and the second group's are reported halved."""
    group, noise, how = design(rng, sizes, kind)
    risk = 2 * rate * rng.random(len(group))
    label, score = ndtr(noise) < risk, risk / (1 + group)
    rows = outputs(group, label, score=score, **how)
    brier, bias = tables_of(rows, ["brier_score", "calibration_bias"])["gaps"]
    halves = [
        usual(gap_influence(own, group, how), how) if sizes == (500, 500) else np.nan
        for own in ((score - label) ** 2, score - label)
    ]
    return {
        "Brier gap": result(brier, rate**2 / 3, halves[0]),
        "bias gap": result(bias, -rate / 2, halves[1]),
        "ratio of observed ÷ expected": result(bias, 2, prefix="ratio_"),
    }


def slopes(rng, sizes, rate, kind):
    """The second group's log odds are stretched by a quarter, so that its slope is 0.8."""
    group, noise, how = design(rng, sizes, kind)
    odds = rng.normal(logit(rate), 1.2, len(group))
    rows = outputs(group, ndtr(noise) < expit(odds), score=expit(odds * (1 + group / 4)), **how)
    (gap,) = tables_of(rows, ["calibration_slope"])["gaps"]
    return {"slope gap": result(gap, -0.2), "slope ratio": result(gap, 0.8, prefix="ratio_")}


def thresholds(rng, sizes, levels, kind):
    """The usual band is the normal one, with the critical value that a Brownian bridge needs."""
    group, noise, how = design(rng, sizes, kind)
    step = 6 / levels
    score = np.floor((noise - 0.4 * group) / step) * step
    table = pd.DataFrame(examined(outputs(group, score=score, **how)).thresholds())[1:]
    own, others = (ndtr(-table.threshold - shift) for shift in (0.4, 0))
    gap, ratio, half = own - others, own / others, np.nan
    middle = table.iloc[np.abs(table.threshold).argmin()]
    if sizes == (500, 500):
        cuts = table.threshold.to_numpy()
        rate = ndtr(-cuts - 0.2).clip(1e-9, 1 - 1e-9)
        walk = rng.normal(size=(400, len(cuts) + 1)) * np.sqrt(
            -np.diff(np.r_[1, rate, 0]).clip(max=0)
        )
        bridge = walk.cumsum(axis=1)[:, :-1] - (1 - rate) * walk.sum(axis=1, keepdims=True)
        critical = np.quantile(np.abs(bridge / np.sqrt(rate * (1 - rate))).max(axis=1), 0.95)
        half = usual(gap_influence(score >= middle.threshold, group, how), how) * critical / Z
    width = (middle.high - middle.low) / 2 / half
    return {
        "gap's band": (False, bool(((table.low <= gap) & (gap <= table.high)).all()), width),
        "ratio's band": (
            False,
            not ((table.ratio_low > ratio) | (ratio > table.ratio_high)).any(),
            np.nan,
        ),
    }


KINDS = ["rows", "weights", "clusters", "shared clusters"]
STRATA = [(2, 8), (2, 500), (5, 20), (10, 100), (50, 4), (50, 20), (250, 4), (2000, 4)]
SIZES = [(20, 20), (60, 60), (1000, 40), (500, 500)]
CELLS = [
    *(
        partial(controls, strata=k, rows=n, rate=p, kind="rows")
        for (k, n), p in product(STRATA, [0.03, 0.4])
    ),
    *(
        partial(controls, strata=k, rows=n, rate=p, kind=kind)
        for (k, n), p, kind in product(
            [(2, 500), (10, 100), (50, 20), (500, 8)], [0.03, 0.4], KINDS[1:]
        )
    ),
    *(
        partial(adjusted_values, strata=k, rows=n, sigma=s, kind="rows")
        for (k, n), s in product(STRATA[1:], [0.5, 1])
    ),
    *(
        partial(adjusted_values, strata=k, rows=n, sigma=1, kind=kind)
        for (k, n), kind in product([(10, 100), (500, 8)], KINDS[1:])
    ),
    *(
        partial(values, sizes=n, sigma=s, kind="rows")
        for n, s in product(SIZES, [0.25, 0.5, 1, 1.5])
    ),
    *(
        partial(values, sizes=n, sigma=s, kind=kind)
        for n, s, kind in product(SIZES[1::2], [0.5, 1], KINDS[1:])
    ),
    *(
        partial(squared_errors, sizes=n, tail=tail, kind="rows")
        for n, tail in product(SIZES, ["normal", "long"])
    ),
    *(partial(squared_errors, sizes=(500, 500), tail="normal", kind=kind) for kind in KINDS[1:]),
    *(
        partial(auc, sizes=n, positives=m, area=a, kind="rows")
        for (n, m), a in product(
            [((60, 30), 10), ((500, 500), 10), ((500, 500), 160)], [0.55, 0.75, 0.9, 0.98, 0.995]
        )
    ),
    *(
        partial(auc, sizes=(500, 500), positives=m, area=a, kind=kind)
        for m, a, kind in product([48, 160], [0.75, 0.98], KINDS[1:])
    ),
    *(
        partial(probabilities, sizes=n, rate=p, kind="rows")
        for n, p in product(SIZES[1:], [0.03, 0.3])
    ),
    *(
        partial(probabilities, sizes=(500, 500), rate=p, kind=kind)
        for p, kind in product([0.03, 0.3], KINDS[1:])
    ),
    *(partial(slopes, sizes=(n, 1000), rate=p, kind="rows") for n, p in [(100, 0.4), (500, 0.05)]),
    *(partial(slopes, sizes=(500, 500), rate=0.2, kind=kind) for kind in KINDS),
    *(partial(thresholds, sizes=n, levels=k, kind="rows") for n, k in product(SIZES, [10, 10_000])),
    *(
        partial(thresholds, sizes=n, levels=100, kind=kind)
        for n, kind in product(SIZES[1::2], KINDS[1:])
    ),
]


def name_of(cell):
    return ", ".join(
        [cell.func.__name__, *(f"{key} {value}" for key, value in cell.keywords.items())]
    )


def run(cell, trials):
    found = [cell(generator(name_of(cell), trial)) for trial in range(trials)]
    rows = []
    for interval in found[0]:
        declined, covered, width = np.array([trial[interval] for trial in found], float).T
        judged = declined == 0
        rows.append(
            {"cell": name_of(cell), "interval": interval, "declined": declined.mean()}
            | {"coverage": covered[judged].mean() if judged.any() else np.nan}
            | {"missed": (judged & (covered == 0)).mean(), "width": np.median(width)}
        )
    return rows


def main(trials=2_000, word=""):
    cells = [cell for cell in CELLS if word in name_of(cell)]
    with ProcessPoolExecutor() as pool:
        table = pd.DataFrame(
            [row for rows in pool.map(partial(run, trials=int(trials)), cells) for row in rows]
        )
    if not word:
        table.round(4).to_csv(ROOT / "docs/audit_calibration.csv", index=False)
    print(table.round(3).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
