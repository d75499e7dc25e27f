"""Round numbers, which say less about any one person than exact ones do."""

import math
from typing import Any

import numpy as np


def round_step(size: float) -> float:
    """The nearest of …, 0.5, 1, 2, 5, 10, …"""
    power = 10.0 ** math.floor(math.log10(size))
    return min((power * step for step in (1, 2, 5, 10)), key=lambda x: abs(math.log(x / size)))


def multiples(counts: Any, step: float) -> Any:
    """So many of a `round_step`, with 3 × 0.1 as 0.3 and not 0.30000000000000004."""
    return np.round(counts * step, 1 - math.floor(math.log10(step))) + 0.0
