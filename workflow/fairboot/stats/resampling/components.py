"""Divide the variance of a metric across repeated splits among its three sources."""

import numpy as np
from scipy.special import chdtri

from fairboot.core.cells import CELLS, FN, TN, TP
from fairboot.core.metrics import Criterion, divide
from fairboot.core.outcomes import Outcomes
from fairboot.core.records import NAN, Record
from fairboot.core.summary import UNKNOWN, Summary
from fairboot.seeds import Key, generator
from fairboot.stats.resampling.resample import CHUNK_VALUES
from fairboot.stats.resampling.scoring import score

COIN_DRAWS = 200
RESAMPLES_USED = 2_000


def redraw_coins(outcomes: Outcomes, probability: np.ndarray, key: Key) -> np.ndarray:
    """Counts for fresh draws of a randomised model's decisions on the very same rows."""
    assert outcomes.label is not None
    known = outcomes.attribute.codes != UNKNOWN
    weight = np.ones(len(probability)) if outcomes.weight is None else outcomes.weight
    # Each row's cell, were its decision negative.
    refused = outcomes.attribute.codes.astype(int) * len(CELLS) + np.where(outcomes.label, FN, TN)
    weight, probability, refused = weight[known], probability[known], refused[known]
    order = np.lexsort((weight, probability, refused))
    kinds = np.stack([refused, probability, weight])[:, order]
    first = np.flatnonzero(np.r_[True, (np.diff(kinds) != 0).any(axis=0)])
    (cell, chance, weight), rows = kinds[:, first], np.diff(first, append=len(order))
    rng, size = generator(*key), outcomes.summary.totals.size
    draws = COIN_DRAWS if ((chance > 0) & (chance < 1)).any() else 2
    counts = []
    for chunk in np.array_split(
        np.arange(draws), min(draws, 1 + draws * len(rows) // CHUNK_VALUES)
    ):
        heads = rng.binomial(rows, chance, (len(chunk), len(rows)))
        cells = np.r_[cell, cell + 1].astype(int) + size * np.arange(len(chunk))[:, None]
        added = np.hstack([(rows - heads) * weight, heads * weight])
        counts.append(np.bincount(cells.ravel(), added.ravel(), size * len(chunk)))
    return np.concatenate(counts).reshape(-1, *outcomes.summary.totals.shape)


def _variance_given(values: np.ndarray, fixed: np.ndarray) -> float:
    """The variance that is left once `fixed` is held constant."""
    defined = ~np.isnan(values)
    if defined.sum() < 3:
        return NAN
    (variance, covariance), (_, fixed_variance) = np.cov(values[defined], fixed[defined])
    return float(variance - np.nan_to_num(divide(covariance**2, fixed_variance)))


def within_split(
    summary: Summary, counts: np.ndarray, coins: np.ndarray, criteria: list[Criterion]
) -> dict[tuple[str, str | None], tuple[float, float, float]]:
    """For each metric: its estimate, its bootstrap variance, and its variance over coin flips."""
    metrics = {"accuracy", *(criterion.name for criterion in criteria)}
    metrics |= {f"{rate}_gap" for criterion in criteria for rate in criterion.rates}
    counts = counts[:RESAMPLES_USED]
    # Splits are stratified by label, so they lack the variance that a changing base rate adds.
    base_rate = counts[..., [FN, TP]].sum(axis=(1, 2)) / counts.sum(axis=(1, 2))
    stacked = np.concatenate([summary.totals[None], counts, coins])
    return {
        (metric, group): (
            float(values[0]),
            _variance_given(values[1 : 1 + len(counts)], base_rate),
            float(np.var(values[1 + len(counts) :], ddof=1)),
        )
        for metric, group, values in score(stacked, summary)
        if metric in metrics
    }


def decompose(splits: np.ndarray, held_out_share: float, confidence: float) -> Record:
    """Split the variance between splits, given each split's row of `within_split`.

    The bootstrap variance holds the coin flips, and the variance between splits holds both, so
    each is subtracted in turn. Splits draw from one table without replacement, which shrinks
    their share of test sampling by the share held out.
    """
    estimate, bootstrap, coins = splits[~np.isnan(splits).any(axis=1)].T
    record: Record = {"splits": len(estimate)}
    names = "mean minimum maximum total test_sampling coin_flips training_split"
    names += " training_low training_high"
    if len(estimate) < 2:
        return record | dict.fromkeys(names.split(), NAN)
    between, freedom, tail = estimate.var(ddof=1), len(estimate) - 1, (1 - confidence) / 2
    test = (1 - held_out_share) * max(bootstrap.mean() - coins.mean(), 0)
    totals = between * np.array(
        [1, freedom / chdtri(freedom, tail), freedom / chdtri(freedom, 1 - tail)]
    )
    values = [estimate.mean(), estimate.min(), estimate.max(), between, test, coins.mean()]
    values += list((totals - test - coins.mean()).clip(0))
    return record | {name: float(value) for name, value in zip(names.split(), values, strict=True)}
