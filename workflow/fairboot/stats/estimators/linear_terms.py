"""The terms of a plain regression: a line for each number, and a step for each category."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from fairboot.core.controls import Control, Strata
from fairboot.core.sample import Sample
from fairboot.core.summary import people_in

INTERCEPT = "intercept"
COLLINEAR = 1e-9  # the share of a term that the earlier ones may leave unexplained


class Term(NamedTuple):
    """`source` is its control or attribute, and `code` its category there, if it has one.

    A category is set against the `base`.
    """

    name: str
    source: Control | None = None
    code: int | None = None
    base: str | None = None

    def values(self, rows: int) -> np.ndarray:
        if self.source is None:
            return np.ones(rows)
        if self.code is not None:
            return self.source.values == self.code
        return self.source.values


def _of_number(control: Control, weights: np.ndarray) -> list[Term]:
    """A missing value is set to the mean, and gets a step of its own."""
    is_missing = np.isnan(control.values)
    if not is_missing.any():
        return [Term(control.name, control)]
    mean = np.nansum(weights * control.values) / (weights[~is_missing].sum() or 1)
    filled = control._replace(values=np.where(is_missing, mean, control.values))
    flag = control._replace(values=is_missing)
    return [Term(control.name, filled), Term(f"{control.name} is missing", flag, 1)]


def _steps(control: Control, count: np.ndarray, base: int | None = None) -> list[Term]:
    """For each category that has rows but the base, which is by default the largest."""
    assert control.levels is not None
    people = np.bincount(control.values, count, len(control.levels))
    base = int(people.argmax()) if base is None else base
    return [
        Term(f"{control.name}={control.levels[code]}", control, code, control.levels[base])
        for code in np.flatnonzero(people).tolist()
        if code != base
    ]


class Design(NamedTuple):
    """Of the `terms` that the earlier ones do not imply.

    Attributes
    ----------
    matrix, gram
        Rows × terms, with numbers standardised; and the weighted sums of their products.
    unscale
        Takes the coefficients of that matrix to the numbers' own units.
    """

    terms: list[Term]
    matrix: np.ndarray
    gram: np.ndarray
    unscale: np.ndarray


@dataclass(frozen=True)
class LinearTerms:
    """For a sample all of whose rows have a group and every control."""

    sample: Sample

    @cached_property
    def of_groups(self) -> list[Term]:
        attribute = self.sample.attribute
        groups = Control(attribute.name, attribute.codes, attribute.groups)
        return _steps(groups, self.sample.count, attribute.reference)

    @cached_property
    def controls(self) -> tuple[Control, ...]:
        assert isinstance(self.sample.stratum, Strata)
        return self.sample.stratum.controls

    @cached_property
    def of_controls(self) -> dict[str, list[Term]]:
        sample = self.sample
        return {
            x.name: _of_number(x, sample.total) if x.levels is None else _steps(x, sample.count)
            for x in self.controls
        }

    @cached_property
    def every(self) -> list[Term]:
        """The groups come last, so it is they that are undefined if the controls imply them."""
        return [Term(INTERCEPT), *chain(*self.of_controls.values()), *self.of_groups]

    def people(self, term: Term) -> int:
        """Those of its category; all, for a number."""
        sample = self.sample
        is_in = np.ones(len(sample.count), int) if term.code is None else term.values(0) * 1
        return int(people_in(is_in, 2, sample.count, sample.cluster)[1])

    @cached_property
    def design(self) -> Design:
        weights = self.sample.total
        columns = np.empty((len(self.every), len(weights)))
        unscale = np.eye(len(self.every))
        for at, term in enumerate(self.every):
            columns[at] = term.values(len(weights))
            if term.source is not None and term.code is None:
                mean = weights @ columns[at] / weights.sum()
                columns[at] -= mean
                size = np.sqrt(weights @ columns[at] ** 2 / weights.sum())
                scale = 1 / size if size > 1e-12 * abs(mean) else 0
                columns[at] *= scale
                unscale[[0, at], at] = -mean * scale, scale
        gram = (columns * weights) @ columns.T
        kept = _independent(gram)
        matrix = columns.T if len(kept) == len(columns) else columns[kept].T
        square = np.ix_(kept, kept)
        return Design([self.every[at] for at in kept], matrix, gram[square], unscale[square])

    def places(self, terms: list[Term]) -> list[int]:
        """Of those of them that are defined."""
        wanted = set(map(id, terms))
        return [at for at, term in enumerate(self.design.terms) if id(term) in wanted]


def _independent(gram: np.ndarray) -> list[int]:
    left = gram.copy()
    kept = []
    for at in range(len(gram)):
        if left[at, at] > COLLINEAR * gram[at, at]:
            kept.append(at)
            left[at:, at:] -= np.outer(left[at:, at], left[at, at:]) / left[at, at]
    return kept
