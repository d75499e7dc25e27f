"""Coverage and width of macro F1, and of its gaps.

python -m benchmarks.class_calibration [trials a cell] [a word of the cells' names]
"""

from functools import partial
from itertools import product

import numpy as np

from benchmarks.cells import run
from fairboot.core.outcomes import Outcomes
from fairboot.core.quantities import MACRO_F1, QUANTITIES
from fairboot.core.sample import Outputs
from fairboot.core.summary import Attribute
from fairboot.stats.estimators.macro_f1 import macro_f1_by_group

GAP = 0.1  # in the chance that the model knows the class, and need not guess
CLUSTER_ROWS = 4


def true_macro_f1(shares, knows):
    """A guess is any class alike."""
    guess = (1 - knows) / len(shares)
    return np.mean(2 * shares * (knows + guess) / (shares + shares * knows + guess))


def macro_f1(rng, classes, rows, knows, rarest=1, kind="rows"):
    """`rows` are those of each group. The last class is `rarest` times as common as the first."""
    shares = np.geomspace(1, rarest, classes)
    shares /= shares.sum()
    group = np.repeat([0, 1], rows)
    label = rng.choice(classes, 2 * rows, p=shares)
    unit = np.arange(2 * rows) // CLUSTER_ROWS if kind == "clusters" else None
    luck = rng.random(2 * rows) if unit is None else rng.random(unit[-1] + 1)[unit]
    decision = np.where(luck < knows - GAP * group, label, rng.integers(classes, size=2 * rows))
    weight = rng.choice([1.0, 4.0], 2 * rows, p=[0.7, 0.3]) if kind == "weights" else None
    outcomes = Outcomes(Attribute("g", ("a", "b"), group), group < 0, None, weight, unit)
    sides = tuple(Attribute("", tuple(map(str, range(classes))), x) for x in (label, decision))
    estimated = macro_f1_by_group(QUANTITIES[MACRO_F1], Outputs(outcomes, False, classes=sides))
    if any(estimated.doubts):
        return {"declined": True}
    truth = [true_macro_f1(shares, knows - GAP * at) for at in (0, 1)]
    level, gap = estimated.levels(0.05)[0], estimated.contrasts(1, 0, 0.05)[0]
    return {
        "declined": False,
        "covered": level.low <= truth[0] <= level.high,
        "gap covered": gap.low <= truth[1] - truth[0] <= gap.high,
        "gap width": gap.high - gap.low,
        "real": gap.high < 0,
    }


CELLS = [
    *(
        partial(macro_f1, classes=classes, rows=rows, knows=knows, rarest=rarest)
        for classes, rows, knows, rarest in product(
            [3, 10], [40, 200, 2_000], [0.5, 0.97], [1, 0.03]
        )
    ),
    *(
        partial(macro_f1, classes=5, rows=400, knows=knows, rarest=0.2, kind=kind)
        for knows, kind in product([0.5, 0.97], ["weights", "clusters"])
    ),
]


if __name__ == "__main__":
    run(CELLS)
