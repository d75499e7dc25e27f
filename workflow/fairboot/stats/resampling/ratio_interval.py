"""An interval for var(fairness) ÷ var(accuracy) that reflects the held-out sample.

Plausible true rates are drawn given the sample. Under each, the two sampling variances are worked
out. The absolute value folds a small gap's distribution and cuts its variance, and a sample cannot
show how small a small gap is, so each draw is also tried at both ends of the spread's interval.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from fairboot.core.metrics import Criterion, divide
from fairboot.core.records import NAN
from fairboot.seeds import generator
from fairboot.stats.contrasts.decisions import Decisions

TRUTHS = 200
SAMPLES = 256
MOST_RATES = 100  # groups × rates; the noise below needs far more samples than dimensions
NO_LIMITS = NAN, NAN


@cache
def _noise(dimensions: int) -> np.ndarray:
    """Normal draws with mean 0 and covariance I exactly, so that few of them are enough."""
    half = generator("noise", dimensions).standard_normal((dimensions, SAMPLES // 2))
    noise = np.concatenate([half, -half], axis=1)
    return np.linalg.solve(np.linalg.cholesky(noise @ noise.T / SAMPLES), noise)


def _plausible(
    value: np.ndarray, size: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rates and their sampling variances, as groups × TRUTHS, from Jeffreys' posterior."""
    hits, misses = (
        rng.gamma((share * size + 0.5)[:, None], size=(len(size), TRUTHS))
        for share in (value, 1 - value)
    )
    rate = hits / (hits + misses)
    return rate, rate * (1 - rate) / np.maximum(hits + misses - 1, 1)


def ratio_interval(decisions: Decisions, criterion: Criterion) -> tuple[float, float]:
    alone = replace(decisions, standard=replace(decisions.standard, joint=False))
    spread = alone.spread_of(criterion).difference
    groups = len(decisions.names)
    if np.isnan(spread.estimate) or groups * len(criterion.rates) > MOST_RATES:
        return NO_LIMITS
    rng, truths = generator("plausible rates"), []
    alpha = 1 - decisions.standard.confidence
    for name in criterion.rates:
        sampled = decisions.sampled[name]
        value, size = sampled.as_proportion[0], sampled.effective_size(alpha)
        truths.append(_plausible(value[~np.isnan(value)], size[~np.isnan(value)], rng))
    accuracy, rows = decisions.accuracy.as_proportion[0], decisions.accuracy.effective_size(alpha)
    plausible = rng.beta(accuracy * rows + 0.5, (1 - accuracy) * rows + 0.5, TRUTHS)
    accuracy_variance = plausible * (1 - plausible) / rows

    noise = _noise(groups * len(truths)).reshape(len(truths), groups, 1, SAMPLES)
    drawn_spread = np.max([np.ptp(rate, axis=0) for rate, _ in truths], axis=0)
    ratios = []
    for stretch in (spread.low / drawn_spread, 1.0, spread.high / drawn_spread):
        ranges = []
        for (rate, variance), errors in zip(truths, noise, strict=True):
            centre = rate.mean(axis=0)
            moved = centre + (rate - centre) * stretch
            samples = moved[..., None] + np.sqrt(variance)[..., None] * errors[: len(rate)]
            ranges.append((samples.min(axis=0), samples.max(axis=0)))
        if criterion.form == "ratio":
            ranges = [(low.clip(1e-9), high.clip(1e-9)) for low, high in ranges]
        ratios.append(divide(criterion.of_extremes(ranges).var(axis=1), accuracy_variance))
    tail = alpha / 2
    return (
        float(np.quantile(np.min(ratios, axis=0), tail)),
        float(np.quantile(np.max(ratios, axis=0), 1 - tail)),
    )
