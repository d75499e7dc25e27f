"""Whether some rows' numbers are the sums of others', and how unlikely that is by chance."""

import math
from dataclasses import dataclass

import numpy as np

LONG_ODDS = 300  # against a sum's being chance, at which it needs no word
_FAIR_ODDS = 20  # the same, at which a word is enough
_ROUNDED = (0.98, 1.1)  # a published total, as a share of parts that are rounded or withheld


@dataclass(frozen=True)
class Summands:
    """What a row of totals would add up. One row of a table may stand for several of the file.

    Attributes
    ----------
    column
        None where rows are only counted.
    sums, smallest, largest
        Over the rows of the file that each row stands for; 0 where there is no number.
    rows
        How many those are.
    """

    column: str | None
    sums: np.ndarray
    smallest: np.ndarray
    largest: np.ndarray
    rows: np.ndarray
    are_counts: bool = False

    @classmethod
    def of(cls, column: str | None, numbers: np.ndarray, rows: np.ndarray) -> "Summands":
        """Where all the rows that one stands for have its number."""
        numbers = np.nan_to_num(numbers).astype(float, copy=False)
        return cls(column, numbers * rows, numbers, numbers, rows)

    @classmethod
    def counted(cls, rows: np.ndarray) -> "Summands":
        ones = np.broadcast_to(1, len(rows))
        return cls(None, rows, ones, ones, rows)


def _is_close(one: np.ndarray | float, other: np.ndarray | float) -> np.ndarray:
    return np.isclose(one, other, rtol=1e-9, atol=0)


def _step(numbers: np.ndarray) -> float:
    """The largest amount of which they are all multiples, down to a hundredth."""
    cents = np.abs(numbers).clip(max=2**55) * 100
    return max(int(np.gcd.reduce(cents.round().astype(np.int64))), 1) / 100


def odds_against_chance(totals: np.ndarray, smallest_parts: np.ndarray | float) -> float:
    """Roughly, against these sums' being chance. Round numbers and equal halves prove little."""
    # A round total is a quota or a sample's size, which its parts were chosen to fill.
    roundness = math.gcd(round(100 * _step(totals)), 10**15) / 100
    step = max(_step(np.r_[totals, smallest_parts]), roundness if roundness >= 50 else 0)
    telling = np.unique(totals[totals > 2 * smallest_parts])
    return float(math.prod((telling[-20:] / step).tolist()))


def _closing_rows(amounts: np.ndarray) -> np.ndarray:
    """The places of rows that each add up those since the last such row, down to the end."""
    places = np.flatnonzero(amounts)
    nothing = places[:0]
    if len(places) < 3 or np.abs(amounts).max() * len(places) > 2**53 / 100:
        return nothing
    cents = (amounts[places] * 100).round().astype(np.int64)
    so_far = np.cumsum(cents)
    before_parts = so_far - 2 * cents  # what the sum so far was, if this row is a total
    is_closed = before_parts[-1] in (0, cents[-1]) or before_parts[-1] in so_far
    if not is_closed or not (before_parts == 0).any():
        return nothing
    ends, previous = {0: -1}, dict[int, int]()
    for at, (start, end) in enumerate(zip(before_parts.tolist(), so_far.tolist(), strict=True)):
        if start in ends:
            previous[at] = ends[start]
            ends[end] = at
    last = len(cents) - 1
    if last not in previous and 3 * cents[last] == so_far[last]:  # a total of the subtotals
        previous[last] = last - 1
    chain = [last]
    while chain[-1] in previous:
        chain.append(previous[chain[-1]])
    if chain[-1] != -1 or len(cents) < 2.5 * (len(chain) - 1):  # or mere pairs of equal rows
        return nothing
    return places[chain[-2::-1]]


def sums_by_cell(
    cells: np.ndarray, rows: np.ndarray, parts: np.ndarray, amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the rows and of their supposed parts, in each cell that has both."""
    size = cells.max() + 1
    totals = np.bincount(cells[rows], amounts[rows], size)
    sums = np.bincount(cells[parts], amounts[parts], size)
    shared = (totals != 0) & (sums != 0)
    if not shared.any():  # a total leaves the other columns empty, or has the word there too
        return totals.sum(keepdims=True), sums.sum(keepdims=True)
    return totals[shared], sums[shared]


def are_totals_of(
    cells: np.ndarray, rows: np.ndarray, parts: np.ndarray, amounts: Summands
) -> bool:
    totals, sums = sums_by_cell(cells, rows, parts, amounts.sums)
    if not sums.all():
        return False
    shares = totals / sums
    if amounts.are_counts:
        if len(shares) == 1:
            return bool(shares[0] == 1)
        low, high = _ROUNDED
        # Where there are layers of subtotals, each holds everyone once.
        is_layered = shares[0] in (2, 3, 4) and (shares == shares[0]).all()
        return bool(is_layered or ((low <= shares) & (shares <= high)).all())
    if amounts.column is None:
        return bool((shares == 1).all() and odds_against_chance(totals, np.ones(1)) > 3 * LONG_ODDS)
    odds = odds_against_chance(totals, _step(amounts.largest[parts]))
    if np.allclose(shares, 1, rtol=1e-4):
        is_fewer = 2 * amounts.rows[rows].sum() <= amounts.rows[parts].sum()
        return bool(is_fewer and odds >= _FAIR_ODDS)
    alone, many = sums_by_cell(cells, rows, parts, amounts.rows)
    is_one_for_many = len(alone) == len(totals) and (alone == 1).all() and (many > 2).all()
    is_spread = np.ptp(amounts.largest[parts]) > 0.05 * abs(totals).max()
    is_average = is_one_for_many and np.allclose(totals, sums / many, rtol=1e-4)
    return bool(is_average and is_spread and odds >= LONG_ODDS)


def close_their_runs(marked: np.ndarray, amounts: Summands) -> np.ndarray:
    """The marked rows that add up all since the last one, or up to the next, if most do."""
    runs = np.cumsum(marked)[~marked]
    size = np.count_nonzero(marked) + 1
    sums = np.bincount(runs, amounts.sums[~marked], size)
    is_run = (np.bincount(runs, minlength=size) > 1) & (sums != 0)
    closing = np.zeros(len(marked), bool)
    for side in (np.s_[:-1], np.s_[1:]):
        matches = _is_close(amounts.sums[marked], sums[side]) & is_run[side]
        odds = odds_against_chance(sums[side][matches], _step(amounts.sums[~marked]))
        if 2 * matches.sum() > is_run[side].sum() and odds >= _FAIR_ODDS:
            closing[marked] |= matches
    return closing


def halves(cells: np.ndarray, amounts: Summands) -> np.ndarray:
    """Each cell's largest row, if in most cells that is the sum of the rest, in whatever order."""
    size = cells.max() + 1
    largest, smallest = np.zeros(size), np.full(size, np.inf)
    np.maximum.at(largest, cells, amounts.largest)
    sums = np.bincount(cells, amounts.sums, size)
    is_half = _is_close(2 * largest, sums) & (largest > 0)
    nothing = np.zeros(len(cells), bool)
    if not is_half.any() or 2 * is_half.sum() <= np.count_nonzero(sums > largest):
        return nothing
    np.minimum.at(smallest, cells, np.where(amounts.sums > 0, amounts.smallest, np.inf))
    if odds_against_chance(largest[is_half], smallest[is_half]) < LONG_ODDS:
        return nothing
    return is_half[cells] & (amounts.largest == largest[cells])


def subtotals(amounts: np.ndarray) -> np.ndarray:
    """Rows that divide the whole table into runs, and add each up, below it or above it."""
    rows = np.zeros(len(amounts), bool)
    for direction in (1, -1):
        ordered = amounts[::direction]
        closing = _closing_rows(ordered)
        if len(closing):
            starts = np.r_[0, closing[:-1] + 1]
            smallest = np.minimum.reduceat(np.where(ordered > 0, ordered, np.inf), starts)
            if (
                odds_against_chance(ordered[closing], np.minimum(smallest, ordered[closing]))
                >= LONG_ODDS
            ):
                rows[::direction][closing] = True
    return rows
