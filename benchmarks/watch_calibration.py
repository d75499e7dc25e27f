"""The error rates and the power of the scan and the monitor.

python -m benchmarks.watch_calibration [trials a cell]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.special import ndtr
from tabulate import tabulate

from benchmarks.audit_calibration import name_of
from fairboot.core.contrast import within
from fairboot.core.outcomes import Outcomes
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Period, Subgroup
from fairboot.core.standard import Standard
from fairboot.core.summary import Attribute
from fairboot.findings.series import period_of
from fairboot.seeds import generator
from fairboot.spec.watch import ScanSpec
from fairboot.stats.watch.over_time import over_time
from fairboot.stats.watch.search import scan

MONTHS, QUIET = 36, 12
RETURNING = {"returning people": 1, "returning branches": 50}  # with so many rows a month


def outputs(attribute, noise, rate, kind, cluster=None, weight=None):
    """Decisions at these rates; or log-normal values, with those as their means."""
    outcomes = Outcomes(attribute, ndtr(noise) < rate, weight=weight, cluster=cluster)
    value = rate * np.exp(noise - 0.5) if kind == "values" else None
    return Outputs(outcomes, value is None, value=value)


def scanned(rng, rows=5_000, rate=0.3, kind="rows", planted=0.0):
    """Eight columns of four levels. With `favorable` unsaid, both directions are searched."""
    people = rows // 5 if kind == "clusters" else rows
    codes, noise = rng.integers(4, size=(8, people)), rng.normal(size=rows)
    if kind == "correlated":
        codes = np.where(rng.random(codes.shape) < 0.7, codes[0], codes)
    cluster = np.arange(rows) // 5 if kind == "clusters" else None
    if cluster is not None:
        codes, noise = codes[:, cluster], (noise + rng.normal(size=people)[cluster]) / 2**0.5
    weight = rng.choice([1.0, 4.0], rows, p=[0.7, 0.3]) if kind == "weights" else None
    columns = [
        Attribute(name, tuple(f"{name}={n}" for n in range(4)), own)
        for name, own in zip("abcdefgh", codes, strict=True)
    ]
    rates = rate + planted * (codes[:3] == 0).all(axis=0)
    model = outputs(columns[0], noise, rates, kind, cluster, weight)
    found = within(scan(model, columns, ScanSpec(over=["a"]), Standard()).contrasts, Subgroup)
    if not planted:
        return {"finds anything": bool(found)}
    is_first = bool(found) and found[0].group.name == "a=0 & b=0 & c=0"
    return {"ranks it first of five at most": is_first and len(found) <= 5}


def monitored(rng, rows=500, rate=0.5, gap=0.0, jump=None, groups=2, kind="rows", floor=0.0):
    month, group = np.divmod(np.arange(MONTHS * groups * rows) // rows, groups)
    gaps = np.where(np.arange(MONTHS) >= QUIET, gap if jump is None else jump, gap)
    noise, cluster = rng.normal(size=len(month)), None
    if kind == "clusters":
        cluster = np.arange(len(month)) // 5
        noise = (noise + rng.normal(size=len(month))[cluster]) / 2**0.5
    if kind in RETURNING:
        cluster = np.arange(len(month)) % (groups * rows) // RETURNING[kind]
        lasting = 0.8 if kind == "returning people" else 0.05
        noise = noise * (1 - lasting) ** 0.5 + rng.normal(size=len(month))[cluster] * lasting**0.5
    attribute = Attribute("g", tuple("abcdef"[:groups]), group)
    model = outputs(attribute, noise, rate + gaps[month] * (group > 0), kind, cluster)
    period, metric = (
        Attribute("t", tuple(map(str, range(MONTHS))), month),
        "mean" if kind == "values" else "selection_rate",
    )
    standard = Standard(value_tolerance=0.1, ratio_tolerance=floor)
    gaps_so_far = within(over_time(model, period, [metric], standard, True), Period)
    _, low, high = np.transpose([gap.difference for gap in gaps_so_far]).reshape(3, -1, MONTHS)
    alarm = np.reshape([period_of(gap).since is not None for gap in gaps_so_far], (-1, MONTHS))
    truth = gaps.cumsum() / np.arange(1, MONTHS + 1)
    found = {"ever misses": ((low > truth) | (high < truth)).any()}
    if jump is not None:
        return found | {"alarms within four months": alarm[0, QUIET : QUIET + 4].any()}
    if kind == "rows" and rows == 500:
        variance = rate * (1 - rate) + (rate + gap) * (1 - rate - gap)
        single = 2 * 1.96 * np.sqrt(variance / rows / np.arange(1, MONTHS + 1))
        found |= (
            {"widest from the sixth month": ((high - low)[0] / single)[5:].max()}
            if groups == 2
            else {}
        )
    return found | {"ever alarms": alarm.any()}


CELLS = [
    *(
        partial(scanned, kind=kind)
        for kind in ("rows", "correlated", "clusters", "weights", "values")
    ),
    *(partial(scanned, rate=0.01, kind=kind) for kind in ("rows", "clusters")),
    partial(scanned, rows=20_000, planted=0.2),
    partial(scanned, rows=20_000, planted=0.4, kind="clusters"),
    partial(monitored, gap=0.099),
    partial(monitored, jump=0.2),
    partial(monitored, gap=0.099, groups=6),
    partial(monitored, gap=0.099, rate=0.01),
    partial(monitored, gap=0.099, rate=0.05, rows=10),
    partial(monitored, gap=0.099, kind="clusters"),
    partial(monitored, gap=0.099, rows=100, kind="values"),
    partial(monitored, gap=0.099, rate=0.4, floor=0.8),
    partial(monitored, gap=0.0099, rate=0.04, floor=0.8),
    *(partial(monitored, gap=0.099, kind=kind) for kind in RETURNING),
    partial(monitored, jump=0.3, kind="returning people"),
]


def run(cell, trials):
    found = [cell(generator(name_of(cell), trial)) for trial in range(trials)]
    return {key: float(np.mean([trial[key] for trial in found])) for key in found[0]}


def main(trials=1_000):
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(run, trials=int(trials)), CELLS)
        rows = [
            [name_of(cell), *pair]
            for cell, found in zip(CELLS, results, strict=True)
            for pair in found.items()
        ]
    print(tabulate(rows, ["cell", "outcome", "share"], floatfmt=".3f"))


if __name__ == "__main__":
    main(*sys.argv[1:])
