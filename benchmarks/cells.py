"""Run cells of simulated trials side by side, and print their means in percent."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.audit_calibration import name_of
from fairboot.seeds import generator


def means_of(cell, trials):
    with threadpool_limits(1):
        found = [cell(generator(name_of(cell), trial)) for trial in range(trials)]
    return 100 * pd.DataFrame(found).astype(float).mean()


def run(cells, digits=1):
    """The command's arguments are the trials a cell, and a word of the names of those to run."""
    trials, word = [*sys.argv[1:], *["1000", ""][len(sys.argv) - 1 :]]
    cells = [cell for cell in cells if word in name_of(cell)]
    with ProcessPoolExecutor() as pool:
        means = pool.map(partial(means_of, trials=int(trials)), cells)
        table = pd.DataFrame(means, map(name_of, cells))
    print(table.round(digits).to_string(na_rep=""))
