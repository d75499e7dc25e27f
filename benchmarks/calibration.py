"""Do the 95% intervals cover the truth? Writes docs/calibration.csv and docs/calibration.png.

python -m benchmarks.calibration [--trials 2000] [--plot-only]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.simulation import DESIGNS, Scenario, coverage
from fairboot.seeds import generator

DOCS = Path(__file__).parents[1] / "docs"
OURS = ["first_rate", "last_rate", "gaps", "ratios", "spread", "spread_ratio"]


def scenarios() -> list[Scenario]:
    shapes = [(size,) * groups for groups in (2, 6, 12) for size in (8, 30, 200, 5000)]
    shapes += [(5000, 8), (5000, 200), (5000, 200, 30, 8)]
    cells = [Scenario(*each) for each in product(shapes, (0.02, 0.2, 0.5, 0.98), (0, 0.1, 0.3))]
    shapes = [(8, 8), (200, 200), (1000, 1000), (30,) * 6, (30,) * 12, (5000, 8)]
    truths = [(0.02, 0), (0.5, 0), (0.2, 0.1), (0.98, 0.3)]
    cells += [Scenario(s, *t, design) for s, t, design in product(shapes, truths, DESIGNS[1:])]
    return cells + [
        Scenario(shape, *truth, design, metric)
        for shape, truth in product([(16, 16), (400, 400)], truths)
        for design in ("independent", "weights and clusters")
        for metric in ("balanced_accuracy", "f1")
    ]


def measure(scenario: Scenario, trials: int) -> dict:
    found = coverage(scenario, trials, generator("calibration", repr(scenario)), percentile=True)
    return vars(scenario) | {"sizes": " ".join(map(str, scenario.sizes)), "trials": trials} | found


def plot(cells: pd.DataFrame) -> None:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    designs = [cells[cells.design == design] for design in DESIGNS]
    jitter = np.random.default_rng(0)
    for axes, gap in zip(figure.subplots(1, 3, sharey=True), (0, 0.1, 0.3), strict=True):
        for at, design in enumerate(designs):
            shown = design[design.gap == gap]
            x = at + jitter.uniform(-0.14, 0.14, len(shown))
            first = at == 0 and gap == 0
            axes.plot(
                x - 0.18,
                100 * shown[OURS].min(axis=1),
                "o",
                ms=3,
                color="#0072b2",
                label="fairboot (the worst of its intervals)" * first or None,
            )
            axes.plot(
                x + 0.18,
                100 * shown.percentile,
                "x",
                ms=4,
                color="#d55e00",
                label="percentile interval for the spread" * first or None,
            )
        axes.axhline(93, color="black", lw=0.8, ls="--", label="93%" * (gap == 0) or None)
        axes.set_xticks(range(len(DESIGNS)), DESIGNS, rotation=25, ha="right")
        axes.set_title(f"true gap {gap}")
    figure.supylabel("coverage of 95% intervals, %", fontsize="medium")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(DOCS / "calibration.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--plot-only", action="store_true")
    options = parser.parse_args()
    if not options.plot_only:
        with ProcessPoolExecutor() as pool:
            found = pd.DataFrame(pool.map(partial(measure, trials=options.trials), scenarios()))
        found.round(4).to_csv(DOCS / "calibration.csv", index=False)
    cells = pd.read_csv(DOCS / "calibration.csv")
    plot(cells)
    print(
        f"{len(cells)} cells. Lowest"
        f" coverage:\n{cells.groupby('design')[[*OURS, 'percentile']].min().to_string()}"
    )
    sizes = cells.sizes.str.split().map(lambda words: list(map(int, words)))
    # A gap is clear where the percentile interval stays well away from 0.
    clear = cells[
        (sizes.map(len) == 2)
        & (sizes.map(min) >= 200)
        & (cells.gap > cells.percentile_width * 0.75)
    ]
    widths = (clear.width / clear.percentile_width).groupby([clear.metric, clear.design])
    print(
        "Width ÷ percentile width, for two groups of 200 or more and a clear"
        f" gap:\n{widths.agg(['count', 'max'])}"
    )


if __name__ == "__main__":
    main()
