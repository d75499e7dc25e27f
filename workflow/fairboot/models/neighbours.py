"""Nearest neighbours, for Zemel et al.'s consistency."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

NEIGHBOURS = 5


def nearest(features: np.ndarray) -> np.ndarray:
    """Each row's nearest other rows, as rows × neighbours."""
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(features) - 1)).fit(features)
    return np.asarray(search.kneighbors(return_distance=False))
