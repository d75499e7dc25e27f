"""Predict some columns from the controls, with curves and products, leaving each person out.

It is a ridge regression, for which leaving one out has a closed form. So there are no random folds,
and a table of counts gives what its rows would.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import iadd
from typing import NamedTuple, TypeVar

import numpy as np
import scipy  # which loads its parts on first use

from fairboot.core.controls import Control
from fairboot.core.sample import Sample
from fairboot.stats.estimators.threads import in_threads

T = TypeVar("T")

ROWS_AT_ONCE = 2_000  # whose terms stay in the processor's cache
FURTHEST = 6  # standard deviations, beyond which a value is no further out
MOST_KNOTS = 160  # of all the numbers together
MOST_KNOTS_EACH = 60
MOST_IN_PRODUCTS = 20
STEP_PLACES = 4_096
MOST_STEPS = 3  # for each guide
BENDS = np.array([-1.5, -0.75, 0, 0.75, 1.5])  # of a prediction, in standard deviations
# Penalties, in people. Straight lines and categories have next to none.
FREE = 1e-4
OF_A_KNOT = 0.3
OF_PRODUCTS = 5  # for each product that there is, unless its own part is clear
CLEAR = 3  # standard errors
MANY_PER_TERM = 200  # people or clusters, of whom no one sways the fit
MOST_LEVERAGE = 0.9


def _standardized(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = values - weights @ values / weights.sum()
    deviation = np.sqrt(weights @ centred**2 / weights.sum())
    return centred / deviation if deviation > 1e-12 * np.abs(values).max() else 0 * centred


def _without_chasms(levels: np.ndarray) -> np.ndarray:
    """Bring wild values, such as a code of 999999, to within the others' own range of them."""
    if len(levels) < 3:
        return levels
    widths = np.diff(levels[np.unique(np.linspace(0, len(levels) - 1, 21).astype(int))])
    widest = 20 * np.quantile(widths, 0.5, method="lower")
    if (steps := np.diff(levels)).max() <= widest:
        return levels
    return np.r_[0, steps.clip(max=widest).cumsum()]


def _with_knots(values: np.ndarray, count: np.ndarray, knots: int) -> tuple[np.ndarray, np.ndarray]:
    """The values standardised, with the mean for what is missing; and evenly spaced quantiles."""
    from pandas import factorize  # which most jobs never import

    place, levels = factorize(values, sort=True)
    levels = _without_chasms(levels)
    if (is_missing := place < 0).any():
        mean = np.average(levels[place[~is_missing]], weights=count[~is_missing])
        at = int(np.searchsorted(levels, mean))
        place = np.where(is_missing, at, place + (place >= at))
        levels = np.insert(levels, at, mean)
    people = np.bincount(place, count)
    for _ in range(2):  # so that a long tail does not squash the other values together
        levels = _standardized(levels, people).clip(-FURTHEST, FURTHEST)
    shares = np.linspace(0, 1, knots + 2)[1:-1]
    return levels[place], levels[np.searchsorted(people.cumsum(), shares * people.sum(), "right")]


@dataclass(frozen=True)
class Terms:
    """A constant, lines and categories; then hinges at each number's knots; then products.

    Attributes
    ----------
    numbers, flags
        Rows × columns: the standardised numbers, and whether a row is in each category.
    """

    numbers: np.ndarray
    flags: np.ndarray
    knots: np.ndarray
    people: float

    @classmethod
    def of(cls, controls: Sequence[Control], count: np.ndarray) -> "Terms":
        flags = []
        for control in controls:
            if control.levels is not None:
                people = np.bincount(control.values, count)
                others = np.argsort(-people, kind="stable")[1 : np.count_nonzero(people)]
                flags += [control.values == level for level in others]
            elif (is_missing := np.isnan(control.values)).any():
                flags.append(is_missing)
        flags.sort(key=lambda flag: -(count @ flag))
        given = [x.values for x in controls if x.levels is None and not np.isnan(x.values).all()]
        each = min(round(count.sum() ** (1 / 3)), MOST_KNOTS_EACH, MOST_KNOTS // max(len(given), 1))
        numbers = np.empty((len(given), len(count)))
        knots = np.empty((len(given), each))
        prepared = in_threads(partial(_with_knots, count=count, knots=each), given, len(count))
        for at, parts in enumerate(prepared):
            numbers[at], knots[at] = parts
        return cls(numbers.T, np.array(flags, bool).reshape(-1, len(count)).T, knots, count.sum())

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Of numbers and the commonest categories. Only a number has a square."""
        numbers = self.numbers.shape[1]
        one, other = np.triu_indices(min(numbers + self.flags.shape[1], MOST_IN_PRODUCTS))
        is_new = (one < other) | (one < numbers)
        return one[is_new], other[is_new]

    @cached_property
    def penalties(self) -> np.ndarray:
        """The fewer people there are for each knot, the smoother the curves."""
        lines = 1 + self.numbers.shape[1] + self.flags.shape[1]
        crowding = 1 + 20 * self.knots.size / self.people
        products = len(self._pairs[0])
        penalties = [FREE, OF_A_KNOT * crowding, OF_PRODUCTS * products]
        return np.repeat(penalties, [lines, self.knots.size, products])

    @property
    def is_product(self) -> np.ndarray:
        return np.arange(len(self.penalties))[::-1] < len(self._pairs[0])

    def _block(self, rows: slice) -> np.ndarray:
        one, other = self._pairs
        first_hinge = 1 + self.numbers.shape[1] + self.flags.shape[1]
        first_product = first_hinge + self.knots.size
        numbers = self.numbers[rows].T
        block = np.empty((len(self.penalties), numbers.shape[1]))
        block[0] = 1
        lines = block[1:first_hinge]
        np.concatenate([numbers, 2.0 * self.flags[rows].T], out=lines)
        # Each is a hinge plus its knot, which the constant takes up.
        hinges = block[first_hinge:first_product].reshape(*self.knots.shape, block.shape[1])
        np.clip(numbers[:, None], self.knots[..., None], np.inf, out=hinges)  # beats `maximum`
        at = first_product
        for line, count in enumerate(np.bincount(one)):  # by slices, which copy nothing
            factors = lines[other[-1] + 1 - count :][:count]
            np.multiply(lines[line], factors, out=block[at : at + count])
            at += count
        return block

    def by_block(self, work: Callable[[slice, np.ndarray], T]) -> Iterator[T]:
        """What `work` makes of some rows at a time, and of their terms × rows."""
        size = len(self.numbers)
        parts = [np.s_[start : start + ROWS_AT_ONCE] for start in range(0, size, ROWS_AT_ONCE)]

        def of_rows(rows: slice) -> T:
            with np.errstate():  # which restores the size
                np.setbufsize(1024)  # NumPy would copy a block's rows to fill a longer buffer
                return work(rows, self._block(rows))

        return in_threads(of_rows, parts, size)


class LeftOut(NamedTuple):
    """The `residuals` are targets × rows, and a row `is_alone` if nobody else is like it.

    Rows' residuals share the fit's errors, which raises a variance by the factor `sharing`.
    """

    residuals: np.ndarray
    is_alone: np.ndarray
    sharing: float


def _ridge(gram: np.ndarray, penalties: np.ndarray) -> tuple[np.ndarray, bool]:
    return np.linalg.cholesky(gram + np.diag(penalties)), True


@dataclass(frozen=True)
class Fit:
    """Of targets × rows. `guides` are the combinations of them that choose among the terms."""

    terms: Terms
    targets: np.ndarray
    guides: np.ndarray
    sample: Sample

    @cached_property
    def _weights(self) -> np.ndarray:
        """In effective people."""
        sample = self.sample
        return sample.total * sample.total.sum() / sample.square.sum()

    @cached_property
    def _sums(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the products of the terms with each other, and with the targets."""

        def of_block(rows: slice, block: np.ndarray) -> np.ndarray:
            weights = self._weights[rows]
            moments = block @ (weights * self.targets[:, rows]).T
            if (weights != 1).any():
                block *= np.sqrt(weights)
            return np.hstack([block @ block.T, moments])

        sums = reduce(iadd, self.terms.by_block(of_block))
        return sums[:, : len(sums)], sums[:, len(sums) :]

    @cached_property
    def _penalties(self) -> np.ndarray:
        """A product that clearly predicts a guide is not shrunk."""
        gram, moments = self._sums
        inverse = scipy.linalg.cho_solve(_ridge(gram, self.terms.penalties), np.eye(len(gram)))
        of_guides = moments @ self.guides.T
        slopes = inverse @ of_guides
        squares = (self.guides @ self.targets) ** 2 @ self._weights
        noise = (squares - (slopes * of_guides).sum(axis=0)) / self._weights.sum()
        variances = np.outer(((inverse @ gram) * inverse).sum(axis=1), noise).clip(1e-20)
        is_clear = (slopes**2 > CLEAR**2 * variances).any(axis=1)
        return np.where(is_clear & self.terms.is_product, FREE, self.terms.penalties)

    @cached_property
    def _predictions(self) -> np.ndarray:
        """Of the guides, by the terms alone."""
        gram, moments = self._sums
        slopes = scipy.linalg.cho_solve(_ridge(gram, self._penalties), moments @ self.guides.T)
        return np.hstack(list(self.terms.by_block(lambda _, block: slopes.T @ block)))

    @cached_property
    def _steps(self) -> list[tuple[int, float]]:
        """Numbers, and values at which a guide may jump: its residuals' running sum peaks there."""
        edges = np.linspace(-FURTHEST, FURTHEST, STEP_PLACES + 1)
        residuals = (self.guides @ self.targets - self._predictions) * self._weights
        peaks: list[list] = [[] for _ in residuals]
        for at, values in enumerate(self.terms.numbers.T):
            place = (
                ((values + FURTHEST) / (edges[1] - edges[0])).astype(int).clip(max=STEP_PLACES - 1)
            )
            for of_guide, left in zip(peaks, residuals, strict=True):
                running = np.abs(np.bincount(place, left).cumsum()).round(9)
                of_guide.append((-running.max(), at, edges[running.argmax() + 1]))
        return sorted({peak[1:] for of_guide in peaks for peak in sorted(of_guide)[:MOST_STEPS]})

    @cached_property
    def _indexes(self) -> np.ndarray:
        return np.array([_standardized(row, self._weights) for row in self._predictions])

    def _further(self, rows: slice) -> np.ndarray:
        """Terms for the steps; and bends, as a chance levels off where a sum of terms does not."""
        indexes = self._indexes[:, rows].clip(-FURTHEST, FURTHEST)
        bends = np.maximum(indexes[:, None], BENDS[:, None]).reshape(-1, indexes.shape[1])
        steps = [self.terms.numbers[rows, at] >= edge for at, edge in self._steps]
        return np.vstack([bends, *steps])

    @cached_property
    def _solved(self) -> tuple[np.ndarray, np.ndarray]:
        """With the further terms last: Cholesky's factor, and the slopes."""
        gram, moments = self._sums
        size = len(gram)
        more = len(self.guides) * len(BENDS) + len(self._steps)

        def of_block(rows: slice, block: np.ndarray) -> np.ndarray:
            further = self._further(rows)
            weighted = further * self._weights[rows]
            return np.hstack([weighted @ x.T for x in (block, further, self.targets[:, rows])])

        across = reduce(iadd, self.terms.by_block(of_block))
        gram = np.vstack([np.hstack([gram, across[:, :size].T]), across[:, : size + more]])
        factor = _ridge(gram, np.r_[self._penalties, [OF_A_KNOT] * more])
        return factor[0], scipy.linalg.cho_solve(
            factor, np.vstack([moments, across[:, size + more :]])
        )

    @cached_property
    def _cluster(self) -> np.ndarray | None:
        cluster = self.sample.cluster
        return None if cluster is None else np.unique(cluster, return_inverse=True)[1]

    def left_out(self) -> LeftOut:
        factor, slopes = self._solved
        cluster = self._cluster
        units = int(self.terms.people if cluster is None else cluster.max() + 1)
        is_swayed = units < MANY_PER_TERM * len(slopes)

        def of_block(rows: slice, block: np.ndarray) -> tuple[slice, np.ndarray, np.ndarray | None]:
            further = self._further(rows)
            predicted = slopes[: len(block)].T @ block + slopes[len(block) :].T @ further
            if not is_swayed:
                return rows, predicted, None
            terms = np.vstack([block, further])
            return rows, predicted, scipy.linalg.solve_triangular(factor, terms, lower=True)

        residuals = self.targets.copy()
        leverage = np.zeros(len(self._weights))
        sums = np.zeros((units if is_swayed and cluster is not None else 0, len(slopes)))
        for rows, predicted, whitened in self.terms.by_block(of_block):
            residuals[:, rows] -= predicted
            if whitened is None:
                continue
            weights = self._weights[rows]
            leverage[rows] = (whitened**2).sum(axis=0) * weights / self.sample.count[rows]
            if cluster is not None:
                present, place = np.unique(cluster[rows], return_inverse=True)
                members = scipy.sparse.csr_array((weights, (place, np.arange(len(place)))))
                sums[present] += members @ whitened.T
        is_alone = leverage > MOST_LEVERAGE
        leverage = leverage.clip(max=MOST_LEVERAGE)
        left_out = residuals / (1 - leverage)
        if is_swayed and cluster is not None:  # whose mean is left out as a whole
            totals = np.bincount(cluster, self._weights)
            of_clusters = ((sums**2).sum(axis=1) / totals).clip(max=MOST_LEVERAGE)[cluster]
            means = np.array([np.bincount(cluster, self._weights * x) / totals for x in residuals])
            left_out += means[:, cluster] * (1 / (1 - of_clusters) - 1 / (1 - leverage)).clip(0)
            # A cluster that is a control too has no mean left to err in.
            leverage = np.where(of_clusters < MOST_LEVERAGE, of_clusters, 0).clip(leverage)
        return LeftOut(left_out, is_alone, 1 / (1 - np.average(leverage, weights=self._weights)))
