"""Score confusion counts on every metric, for a sample or for all its resamples at once."""

from collections.abc import Iterator

import numpy as np

from fairboot.stats.metrics import CRITERIA, RATES, divide, extremes
from fairboot.stats.outcomes import FN, FP, Outcomes

# A metric's name and its group, which is None for a metric of all the rows.
Scored = tuple[str, str | None, np.ndarray]


def generalized_entropy(counts: np.ndarray) -> np.ndarray:
    """Speicher et al.'s index at α = 2, of the benefit decision − label + 1, from pooled counts."""
    rows = counts.sum(axis=-1)
    mean = divide(rows + counts[..., FP] - counts[..., FN], rows)
    mean_square = divide(rows + 3 * counts[..., FP] - counts[..., FN], rows)
    return (divide(mean_square, mean**2) - 1) / 2


def score(counts: np.ndarray, outcomes: Outcomes) -> Iterator[Scored]:
    """Overall rates, signed gaps to the reference, and the fairness criteria."""
    attribute, labelled = outcomes.attribute, outcomes.label is not None
    # With resamples innermost in memory, every sum below runs over long, contiguous rows.
    counts = np.asfortranarray(counts, dtype=float)
    everyone, ranges = counts.sum(axis=-2), {}
    for rate in RATES.values():
        if labelled or not rate.needs_label:
            by_group = rate(counts)
            ranges[rate.name] = extremes(by_group)
            yield rate.name, None, rate(everyone)
            for group in attribute.compared:
                gap = by_group[..., group] - by_group[..., attribute.reference]
                yield f"{rate.name}_gap", attribute.groups[group], gap
    for criterion in CRITERIA.values():
        if labelled or not criterion.needs_label:
            yield criterion.name, None, criterion.of_extremes([ranges[r] for r in criterion.rates])
    if labelled:
        yield "generalized_entropy", None, generalized_entropy(everyone)
