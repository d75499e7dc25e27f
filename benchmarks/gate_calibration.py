"""How often whole gates err, and how often they catch large harms, with default settings.

python -m benchmarks.gate_calibration [trials a cell] [a word of the cells' names]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr
from tabulate import tabulate

import fairboot
from benchmarks.audit_calibration import name_of
from fairboot.seeds import generator

INSIDE = 0.99  # of the limit
OUTSIDE = 1.01
CLUSTER_ROWS = 4
TINY_ROWS = 6


def widest_gap(rate):
    """That the default limits allow between two rates, of which this is the mean."""
    return min(0.1, 2 / 9 * min(rate, 1 - rate))


def people(rng, rows, shares, chance, kind):
    """`shares` are those of each attribute's groups, and `chance` that of a decision by groups."""
    cells = pd.DataFrame(
        product(*map(range, map(len, shares))), columns=list("pqrst"[: len(shares)])
    )
    share = np.prod([of[cells[name]] for name, of in zip(cells, shares, strict=True)], axis=0)
    if kind == "clusters":
        cluster = np.arange(rows) // CLUSTER_ROWS
        table = cells.iloc[rng.choice(len(cells), cluster[-1] + 1, p=share)[cluster]]
        noise = (rng.normal(size=rows) + rng.normal(size=cluster[-1] + 1)[cluster]) / 2**0.5
        decision = ndtr(noise) < chance(table.to_numpy())
        table = table.assign(y=rng.integers(2, size=rows), d=decision, cluster=cluster)
        return table, {"cluster": "cluster"}
    weights = [1.0, 4.0] if kind == "weights" else [1.0]
    cells = cells.assign(share=share, chance=chance(cells.to_numpy()))
    table = cells.merge(
        pd.DataFrame(product([0, 1], [0, 1], weights), columns=list("ydw")), "cross"
    )
    share = table.share * np.where(table.d, table.chance, 1 - table.chance)
    table["n"] = rng.multinomial(rows, share / share.sum())
    return table[table.n > 0], {"count": "n"} | ({"weight": "w"} if kind == "weights" else {})


def audited(rng, truth, rows, attributes=1, groups=2, rate=0.5, kind="rows", favorable=False):
    """The decision does not hang on the label, so all three judged rates have the same gaps.

    Just `inside`, every other group of every attribute is as far off as the limits allow. Just
    `outside`, only the first attribute's last group is off, though that may be a tiny one.
    """
    shares = np.ones((attributes, groups))
    if kind == "tiny":
        shares[:, -1] = TINY_ROWS * (groups - 1) / rows
    gap = widest_gap(rate)

    def chance(codes):
        if truth == "inside":
            return rate + INSIDE * gap * (codes % 2 - 0.5).sum(axis=1)
        return rate + (truth == "outside") * OUTSIDE * gap * ((codes[:, 0] == groups - 1) - 0.5)

    table, design = people(rng, rows, shares / shares.sum(axis=1, keepdims=True), chance, kind)
    names = list("pqrst"[:attributes])
    audit = fairboot.audit(table, "y", "d", names, favorable=favorable, **design)
    if truth == "inside":
        return {"a wrong exceeds": bool(audit.failures("exceeds"))}
    if truth == "outside":
        return {"a wrong strict pass": not audit.failures("inconclusive")}
    return {
        "real in the findings": "is real" in " ".join(audit.findings),
        "real in the table gaps": audit.gaps.real.any(),
        "a right strict pass": not audit.failures("inconclusive"),
    }


def two_rates(rng, rates, rows):
    """Counts of a decision `d` in two groups `g`."""
    hits = rng.binomial(rows, rates)
    return pd.DataFrame({"g": list("ABAB"), "d": [1, 1, 0, 0], "n": [*hits, *(rows - hits)]})


def harm(rng, kind):
    group = np.repeat([0, 1], 10_000 if kind in ("risks", "price") else 5_000)
    noise = rng.normal(size=len(group))
    counted = {"decision": "d", "count": "n"}
    if kind == "denials":
        result = fairboot.audit(
            two_rates(rng, [0.02, 0.06], 5_000), group="g", favorable=False, **counted
        )
    elif kind == "false positives":
        label = rng.random(len(group)) < 0.3
        flagged = ndtr(noise) < np.where(label, 0.7, 0.01 + 0.02 * group)
        result = fairboot.audit(
            {"g": group, "y": label, "d": flagged}, "y", "d", "g", favorable=False
        )
    elif kind == "risks":
        risk = 0.1 * rng.random(len(group))
        table = {"g": group, "y": ndtr(noise) < risk, "s": risk / (1 + 2 * group)}
        result = fairboot.audit(table, "y", group="g", score="s", assistive=True)
    elif kind == "price":
        table = {"g": group, "v": np.exp(2 * noise) * (1 + group)}
        result = fairboot.audit(table, group="g", value="v", favorable=False)
    elif kind == "errors":
        truth = rng.normal(500, 100, len(group))
        table = {"g": group, "y": truth, "v": truth + noise * (1 + 3 * group)}
        result = fairboot.audit(table, "y", group="g", value="v", favorable=True)
    elif kind == "hires, scanned":
        result = fairboot.scan(
            two_rates(rng, [0.04, 0.12], 5_000), over="g", favorable=True, **counted
        )
    else:
        months = (two_rates(rng, [0.04, 0.12], 500).assign(t=month) for month in range(10))
        result = fairboot.monitor(pd.concat(months), time="t", group="g", favorable=True, **counted)
    return {"caught": bool(result.failures("exceeds"))}


def stale_monitor(rng, rows, gap):
    """After 36 quiet months, six have this gap."""
    months = (two_rates(rng, [0.5, 0.5 - gap * (t >= 36)], rows).assign(t=t) for t in range(42))
    monitor = fairboot.monitor(
        pd.concat(months), time="t", group="g", decision="d", count="n", favorable=True
    )
    return {f"a {'wrong' if gap else 'right'} strict pass": not monitor.failures("inconclusive")}


def six_equal_groups(rng):
    """On points alone."""
    table = pd.concat(two_rates(rng, [0.7, 0.7], 700).assign(pair=at) for at in range(3))
    audit = fairboot.audit(
        table, decision="d", group="g+pair", count="n", favorable=True, ratio_tolerance=0
    )
    return {"a right strict pass": not audit.failures("inconclusive")}


DESIGNS = [
    {"rows": 40_000},
    {"rows": 40_000, "attributes": 5},
    {"rows": 600, "attributes": 3},
    {"rows": 400_000, "attributes": 3, "rate": 0.03, "favorable": None},
    {"rows": 80_000, "groups": 8, "favorable": True},
    {"rows": 400_000, "attributes": 2, "groups": 4, "rate": 0.05},
    {"rows": 12_000, "groups": 4, "kind": "tiny"},
    {"rows": 60_000, "attributes": 2, "groups": 3, "kind": "weights", "favorable": True},
    {"rows": 400_000, "rate": 0.03, "kind": "weights"},
    {"rows": 8_000, "attributes": 2, "kind": "clusters"},
    {"rows": 12_000, "groups": 3, "rate": 0.1, "kind": "clusters"},
]
HARMS = [
    "denials",
    "false positives",
    "risks",
    "price",
    "errors",
    "hires, scanned",
    "hires, monitored",
]
CELLS = [
    *(partial(harm, kind=kind) for kind in HARMS),
    *(partial(stale_monitor, rows=n, gap=gap) for n, gap in [(500, 0.15), (100, 0.15), (500, 0)]),
    partial(six_equal_groups),
    *(
        partial(audited, truth=truth, **design)
        for design in DESIGNS
        for truth in ("inside", "outside")
    ),
    *(partial(audited, truth="equal", **DESIGNS[at]) for at in (1, 2, 4, 6, 9)),
]


def run(cell, trials):
    return pd.DataFrame(cell(generator(name_of(cell), trial)) for trial in range(trials)).mean()


def main(trials=1_000, word=""):
    cells = [cell for cell in CELLS if word in name_of(cell)]
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(run, trials=int(trials)), cells)
        rows = [
            [name_of(cell), outcome, 100 * share]
            for cell, shares in zip(cells, results, strict=True)
            for outcome, share in shares.items()
        ]
    print(tabulate(rows, ["cell", "outcome", "%"], floatfmt=".1f"))


if __name__ == "__main__":
    main(*sys.argv[1:])
