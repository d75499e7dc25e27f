"""What one row weighs in each cell, including cells in which few rows or none were seen."""

import numpy as np
from scipy.special import fdtri

from fairboot.core.metrics import divide
from fairboot.core.summary import Summary

# Weights are taken to differ between cells only on strong evidence.
SIGNIFICANCE = 0.001
ROUNDING = 1e-9


def _shared_weight(summary: Summary, levels: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's weight if the cells of one level share theirs, and the groups that fit that.

    The fit is a one-way analysis of variance of the weights, between the cells of a level.
    """
    same = np.equal.outer(levels, levels).astype(float)
    rows, totals, squares = summary.rows, summary.totals, summary.squares
    mean, level_mean = divide(totals, rows), divide(totals @ same, rows @ same)
    between = np.nansum(rows * (mean - level_mean) ** 2, axis=1)
    within = np.nansum(squares - totals * mean, axis=1).clip(0)
    filled = (rows > 0).sum(axis=1)
    freedom_between = filled - np.round(((rows @ same > 0) / same.sum(axis=0)).sum(axis=1))
    freedom_within = (rows.sum(axis=1) - filled).clip(1)
    critical = fdtri(freedom_between.clip(1), freedom_within, 1 - SIGNIFICANCE)
    allowed = critical * freedom_between * within / freedom_within
    fits = between <= allowed + ROUNDING * squares.sum(axis=1)
    return divide(squares @ same, totals @ same), fits


def cell_weights(summary: Summary) -> np.ndarray:
    """Groups × cells: the variance that a unit of a cell's total brings, which is Σw² ÷ Σw.

    A few rows rarely show the heaviest that a cell can hold, so it gets at least the weight of the
    cells that were sampled like it: all of its group's, or those of its label or its decision.
    Where the rows cannot tell which, it gets the heavier.
    """
    if not summary.weighted:
        return np.ones(summary.totals.shape)
    own = divide(summary.squares, summary.totals)
    heaviest = np.fmax.reduce(own, axis=1, keepdims=True)
    shared = np.full(own.shape, np.nan)
    for levels in summary.layout.factors:
        weight, fits = _shared_weight(summary, levels)
        weight = np.where(np.isnan(weight), heaviest, weight)
        shared[fits] = np.fmax(shared, weight)[fits]
    weight, fits = _shared_weight(summary, (0,) * own.shape[1])
    found = np.fmax(own, np.where(fits[:, None], weight, shared))
    return np.nan_to_num(np.where(np.isnan(found), heaviest, found), nan=1.0)
