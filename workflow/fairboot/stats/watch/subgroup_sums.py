"""Sums for every subgroup that a few conditions make, and a quick screen of their gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from fairboot.core.metrics import divide
from fairboot.core.summary import Attribute

Conditions = tuple[tuple[int, int], ...]  # a subgroup's, each a column and a value


class Lattice:
    """Numbers all the subgroups of up to `depth` conditions, the simplest first."""

    def __init__(self, columns: list[Attribute], depth: int) -> None:
        self.columns, self._levels = columns, [len(column.groups) for column in columns]
        sizes = range(1, min(depth, len(columns)) + 1)
        self.sets = [own for size in sizes for own in combinations(range(len(columns)), size)]
        self._starts = np.cumsum([0, *(prod(self._shape(own)) for own in self.sets)])

    def _shape(self, columns: tuple[int, ...]) -> list[int]:
        return [self._levels[at] for at in columns]

    def conditions(self, number: int) -> Conditions:
        place = int(np.searchsorted(self._starts, number, "right")) - 1
        values = np.unravel_index(number - self._starts[place], self._shape(self.sets[place]))
        return tuple(zip(self.sets[place], map(int, values), strict=True))

    def number(self, conditions: Conditions) -> int:
        columns, values = zip(*conditions, strict=True)
        return int(
            self._starts[self.sets.index(columns)]
            + np.ravel_multi_index(values, self._shape(columns))
        )

    def name(self, conditions: Conditions) -> str:
        return " & ".join(self.columns[column].groups[value] for column, value in conditions)

    def rows(self, conditions: Conditions) -> np.ndarray:
        return np.logical_and.reduce(
            [self.columns[column].codes == value for column, value in conditions]
        )

    def narrowing(self, conditions: Conditions) -> np.ndarray:
        """Marks the subgroups that have a condition on each of its columns, and more."""
        own = {column for column, _ in conditions}
        return np.repeat([own < set(columns) for columns in self.sets], np.diff(self._starts))

    def places(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
        """For each set of columns: these rows' subgroups within it, and how many it has."""
        codes = [column.codes[rows].astype(np.intp) for column in self.columns]
        shared: tuple[int, ...] = ()
        start = np.zeros(len(rows), np.intp)
        for columns in self.sets:
            if columns[:-1] != shared:  # neighbouring sets differ in their last column only
                shared = columns[:-1]
                start = np.ravel_multi_index([codes[at] for at in shared], self._shape(shared))
            yield start * self._levels[columns[-1]] + codes[columns[-1]], prod(self._shape(columns))


@dataclass(frozen=True)
class Terms:
    """The rows in a metric's denominator: places, people, weights, and values less the mean."""

    rows: np.ndarray
    count: np.ndarray
    total: np.ndarray
    square: np.ndarray
    residual: np.ndarray

    def take(self, kept: np.ndarray) -> "Terms":
        return Terms(*(column[kept] for column in vars(self).values()))

    @property
    def variance(self) -> float:
        return float(divide(self.square @ self.residual**2, self.square.sum()))

    def sums(self, lattice: Lattice) -> np.ndarray:
        """People, weights, their squares and weighted residuals × (subgroups, then all rows)."""
        amounts = [self.count, self.total, self.square, self.total * self.residual]
        is_plain, parts = all((amount == 1).all() for amount in amounts[:3]), []
        for place, size in lattice.places(self.rows):
            if is_plain:
                parts.append(
                    [
                        *[np.bincount(place, minlength=size)] * 3,
                        np.bincount(place, amounts[3], size),
                    ]
                )
            else:
                parts.append([np.bincount(place, amount, size) for amount in amounts])
        return np.hstack([*parts, [[amount.sum()] for amount in amounts]])

    def fewest_clusters(self, lattice: Lattice, cluster: np.ndarray) -> np.ndarray:
        """For each subgroup: the clusters that have rows in it or, if fewer, outside it."""
        cluster = cluster[self.rows]
        rows_of_cluster = np.bincount(cluster)
        fewest = []
        for place, size in lattice.places(self.rows):
            pieces, rows = np.unique(cluster * np.int64(size) + place, return_counts=True)
            inside = np.bincount(pieces % size, minlength=size)
            only_inside = np.bincount(pieces % size, rows == rows_of_cluster[pieces // size], size)
            fewest.append(np.minimum(inside, np.count_nonzero(rows_of_cluster) - only_inside))
        return np.concatenate(fewest)

    def design_effects(self, lattice: Lattice, cluster: np.ndarray) -> np.ndarray:
        """For each subgroup, how much its clusters raise the variance."""
        effects, errors = [], self.total * self.residual
        for place, size in lattice.places(self.rows):
            piece, pieces = pd.factorize(cluster[self.rows] * np.int64(size) + place)
            together = np.bincount(pieces % size, np.bincount(piece, errors) ** 2, size)
            effects.append(
                np.fmax(
                    divide(together, np.bincount(place, self.square * self.residual**2, size)), 1
                )
            )
        return np.concatenate(effects)


def gaps_and_errors(
    inside: np.ndarray, whole: np.ndarray, variance: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Each subgroup's gap to the rest of `whole`, and its standard error if there is no gap."""
    rest = np.where(whole[0] - inside[0] > 0.5, whole - inside, np.nan)
    inside = np.where(inside[0] > 0.5, inside, np.nan)
    gap = inside[3] / inside[1] - rest[3] / rest[1]
    return gap, np.sqrt(variance * (inside[2] / inside[1] ** 2 + rest[2] / rest[1] ** 2).clip(0))


def log_ratios_and_errors(
    observed: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each subgroup's observed ÷ expected over the rest's, as a logarithm, and its standard error.

    `observed` are the sums of the labels. Half a case is added, for the subgroups that have none.
    """
    ratios = []
    variance = np.zeros(len(expected) - 1)
    inside = observed[:, :-1], expected[:-1]
    rest = observed[:, -1:] - inside[0], expected[-1] - inside[1]
    for (_, total, square, cases), due in (inside, rest):
        weight = divide(square, total)
        cases = cases + weight / 2
        ratios.append(np.log(divide(cases, due).clip(1e-300)))
        variance += weight * (1 / cases - 1 / (total + weight))
    return ratios[0] - ratios[1], np.sqrt(variance.clip(1e-300))
