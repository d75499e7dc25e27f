"""The robust errors of a regression, with weights, counts and clusters."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse

from fairboot.core.sample import Sample
from fairboot.core.summary import unit_of


def by_unit(sample: Sample) -> Any:
    """Sums rows' influences into parts that are independent, so that their squares add up."""
    if sample.cluster is None:
        return diags_array(np.sqrt(sample.square))
    rows = len(sample.total)
    return csr_array((sample.total, (unit_of(rows, sample.cluster), np.arange(rows))))


def sandwich(sample: Sample, terms: Any, residuals: np.ndarray, bread: np.ndarray) -> np.ndarray:
    """`terms` are rows × terms, and `bread` is the inverse of their information."""
    scores = by_unit(sample) @ diags_array(residuals) @ terms
    meat = scores.T @ scores
    return bread @ (meat.toarray() if issparse(meat) else meat) @ bread.T
