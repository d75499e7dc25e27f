"""Random streams keyed by what they are for, never by position or by job order."""

import hashlib
import json

import numpy as np

Key = tuple[str | int, ...]


def _entropy(key: Key) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(key).encode()).digest()[:16])


def generator(*key: str | int) -> np.random.Generator:
    """The stream for a key such as (seed, "split", dataset, 0)."""
    return np.random.default_rng(_entropy(key))


def integer_seed(*key: str | int) -> int:
    """The same, as the `random_state` that scikit-learn takes."""
    return _entropy(key) % 2**31
