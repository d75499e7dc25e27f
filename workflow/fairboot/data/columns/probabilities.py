"""Read each row's probabilities of belonging to the groups, and any groups that are known."""

import numpy as np

from fairboot.core.likely import Likely
from fairboot.data.columns.categories import Categories, key
from fairboot.data.columns.groups import divide_rows
from fairboot.data.columns.numbers import numbers
from fairboot.data.sieve import Sieve
from fairboot.data.table import Table
from fairboot.errors import suggest
from fairboot.spec.columns import Sensitive
from fairboot.spec.table import TableSpec

OTHER = "other"
ROUNDING = 0.00501  # of one probability, if it has two decimals
EXPECTED = 10  # known rows of a group, so many that having none is no chance


def _in_shares(table: Table, columns: list[str], chances: np.ndarray) -> np.ndarray:
    """Percentages are known by values above 1 in more than a stray row."""
    is_above = chances > 1 + ROUNDING
    if is_above.any(axis=1).mean() < 0.05:
        return chances
    largest = np.fmax.reduce(chances, axis=0)
    is_whole = np.nanmedian(chances.sum(axis=1)) > 99
    for column, most in zip(columns, largest, strict=True):
        if 0.2 < most <= 1 and not is_whole:
            problem = "it may hold shares of 1, where other columns hold percentages."
            raise table.error(f"{problem} Write them all in one way.", column)
    table.note("The probabilities are read as percentages.")
    return chances / 100


def _chances(table: Table, spec: TableSpec) -> np.ndarray:
    """Rows × named groups, with NaN in the rows that lack any."""
    columns = list(spec.probability.values())
    chances = np.array([numbers(table, column) for column in columns], float).T
    chances = _in_shares(table, columns, chances)
    for column, chance in zip(columns, chances.T, strict=True):
        if (wrong := (chance < 0) | (chance > 1 + ROUNDING)).any():
            problem = "a probability lies from 0 to 1, or to 100 in percent. Mend it, or name it in"
            raise table.error(f"{problem} `missing_values` (--missing-value).", column, wrong)
    sums = chances.sum(axis=1)
    if (wrong := sums > 1 + ROUNDING * len(columns)).any():
        problem = f"the probabilities add up to {sums[wrong.argmax()]:.3g}, which is over 1."
        raise table.error(f"{problem} Give each group one column.", columns[0], wrong)
    is_whole = sums > 1 - ROUNDING * len(columns)
    if is_whole.any() and len(columns) > 1 and not (~is_whole & (sums > 0)).any():
        chances[sums == 0] = np.nan  # as a tool writes for a name that it could not match
    return np.where(np.isnan(sums)[:, None], np.nan, chances)


def _with_the_rest(names: list[str], chances: np.ndarray) -> tuple[list[str], np.ndarray]:
    """What is left of 1 is another group's, unless it is only rounding."""
    rest = (1 - chances.sum(axis=1)).clip(0)
    if np.fmax.reduce(rest) > ROUNDING * len(names):
        if OTHER not in map(key, names):
            names = [*names, OTHER]
            chances = np.column_stack([chances, np.zeros(len(rest))])
        chances[:, list(map(key, names)).index(OTHER)] += rest
    return names, chances / chances.sum(axis=1, keepdims=True)


def _known(table: Table, name: str, read: Categories, names: list[str]) -> np.ndarray:
    """Each row's place among the `names`; −1 if it is not known."""
    places = {key(group): at for at, group in enumerate(names)}
    if others := [value for value in read.names if key(value) not in places]:
        if OTHER not in places:
            raise table.error(
                f"{others[0]!r} is no group that has a probability. {suggest(others[0], names)} If"
                " it means unknown, name it in `missing_values` (--missing-value).",
                name,
            )
        table.note(f"In {name!r}, these count as {OTHER!r}: {others[:12]}.")
    codes = [places.get(key(value), places.get(OTHER)) for value in read.names]
    return np.array([*codes, -1])[read.codes]


class Probabilities:
    """Reading them drops the rows that lack any, unless their group is known and not at random."""

    def __init__(self, table: Table, spec: TableSpec, sieve: Sieve) -> None:
        self._table, self._spec = table, spec
        self._names, self._chances = _with_the_rest(list(spec.probability), _chances(table, spec))
        self.name = next(iter(spec.sensitive), "group")
        self._known = np.full(len(sieve.kept), -1)
        if spec.sensitive:
            self._known = _known(table, self.name, divide_rows(table, spec, self.name), self._names)
        is_lacking = np.isnan(self._chances[:, 0])
        is_spared = is_lacking & (self._known >= 0) & (not spec.known_at_random)
        self._chances[is_spared] = np.eye(len(self._names))[self._known[is_spared]]
        sieve.missing(is_lacking & ~is_spared, " or ".join(spec.probability.values()))

    def _check_known(self, known: np.ndarray, chances: np.ndarray, people: np.ndarray) -> None:
        is_known = known >= 0
        if self._spec.known_at_random and not is_known.any():
            raise self._table.error("no row has a known group. Check the column.", self.name)
        seen = np.bincount(known[is_known], minlength=len(self._names))
        for group, expected in enumerate(people[is_known] @ chances[is_known]):
            if expected >= EXPECTED and not seen[group] and self._names[group] != OTHER:
                problem = f"no row has the value {self._names[group]!r}."
                raise self._table.error(
                    f"{problem} Name each group as this column does.", self.name
                )

    def attribute(self, kept: np.ndarray, count: np.ndarray | None) -> Likely:
        names = self._names
        known, chances = self._known[kept], self._chances if kept.all() else self._chances[kept]
        people = np.ones(len(known)) if count is None else count
        self._check_known(known, chances, people)
        sizes = people @ chances
        if len(names) < 2 or not sizes.all():
            problem = (
                f"nobody is likely to be {names[sizes.argmin()] if len(names) > 1 else OTHER!r}."
            )
            raise self._table.error(f"{problem} Check the probabilities, and `keep`.")
        stated = self._spec.sensitive.get(self.name, Sensitive()).reference or self._spec.reference
        reference = int(sizes.argmax())
        if stated is not None:
            if key(stated) not in map(key, names):
                raise self._table.error(
                    f"the reference {stated!r} is no group. {suggest(stated, names)}"
                )
            reference = list(map(key, names)).index(key(stated))
        return Likely(
            self.name,
            tuple(names),
            np.where(known >= 0, known, chances.argmax(axis=1)),
            reference,
            chances=chances,
            is_known=known >= 0,
            are_at_random=self._spec.known_at_random,
        )
