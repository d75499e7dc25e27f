"""Score confusion counts on every metric, for a sample or for all its resamples at once."""

from collections.abc import Iterator

import numpy as np

from fairboot.core.cells import FN, FP
from fairboot.core.metrics import CRITERIA, RATES, divide, extremes
from fairboot.core.summary import Summary

# A metric's name and its group, which is None for a metric of all the rows.
Scored = tuple[str, str | None, np.ndarray]


def generalized_entropy(counts: np.ndarray, favorable: bool | None) -> np.ndarray:
    """Speicher et al.'s index at α = 2, from pooled counts.

    A row's benefit is 2 for a mistake in its favour, 0 for one against it, and otherwise 1.
    """
    lucky, wronged = (counts[..., cell] for cell in ((FN, FP) if favorable is False else (FP, FN)))
    rows = counts.sum(axis=-1)
    mean, mean_square = (
        divide(rows + lucky - wronged, rows),
        divide(rows + 3 * lucky - wronged, rows),
    )
    return (divide(mean_square, mean**2) - 1) / 2


def score(counts: np.ndarray, summary: Summary, favorable: bool | None = None) -> Iterator[Scored]:
    """Overall rates, signed gaps to the reference, and the criteria, of totals like a summary's."""
    attribute, labelled = summary.attribute, summary.layout.labelled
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
        yield "generalized_entropy", None, generalized_entropy(everyone, favorable)
