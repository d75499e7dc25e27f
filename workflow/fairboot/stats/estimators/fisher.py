"""Fisher's exact test. scipy.stats has it, but importing that takes longer than an audit."""

import numpy as np
from scipy.special import gammaln

REACH = 40  # standard deviations, beyond which no table's chance fits in a float
ROUNDING = 1e-7


def fisher_p_value(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """The two-sided p-value: the chance of the tables that are no likelier than the one seen."""
    everyone, all_hits = size + other_size, hits + other_hits
    expected = all_hits * size / everyone
    reach = REACH * (1 + np.sqrt(expected * (1 - all_hits / everyone) * other_size / everyone))
    tables = np.arange(
        max(0, all_hits - other_size, int(expected - reach)),
        min(size, all_hits, int(expected + reach)) + 1,
    )
    own = np.append(tables, hits)
    cells = own, size - own, all_hits - own, other_size - all_hits + own
    log_chance = -np.sum([gammaln(cell + 1.0) for cell in cells], axis=0)
    chance = np.exp(log_chance - log_chance.max())
    return float(chance[:-1][chance[:-1] <= chance[-1] * (1 + ROUNDING)].sum() / chance[:-1].sum())
