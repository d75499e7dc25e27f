"""A metric in each period and group, and how far returning clusters tie the periods together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairboot.core.cells import cell_of
from fairboot.core.metrics import RATES, divide
from fairboot.core.records import NAN
from fairboot.core.sample import Outputs, Sample
from fairboot.core.summary import Attribute
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.calibration import relative_of
from fairboot.stats.estimators.influence import effective_units
from fairboot.stats.estimators.means import FEWEST_UNITS, Means
from fairboot.stats.estimators.normal import student
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.watch.sequential import Series


@dataclass(frozen=True)
class Returns:
    """Rows whose clusters occur in several periods, with each row's part in its period's error."""

    sample: Sample
    period: np.ndarray
    errors: np.ndarray

    @cached_property
    def _matrix(self) -> Any:
        """Clusters × (groups, and within each its periods)."""
        from scipy.sparse import csc_array

        assert self.sample.cluster is not None
        periods = self.period.max() + 1
        column = self.sample.group.astype(np.int64) * periods + self.period
        shape = self.sample.cluster.max() + 1, len(self.sample.attribute.groups) * periods
        return csc_array((self.sample.total * self.errors, (self.sample.cluster, column)), shape)

    def correlations(self, periods: np.ndarray, group: int) -> np.ndarray:
        """Of two periods, from their own rows alone."""
        errors = self._matrix[:, group * (self.period.max() + 1) + periods]
        products = (errors.T @ errors).toarray()
        sizes = np.sqrt(np.diag(products))
        correlations = np.nan_to_num(divide(products, np.outer(sizes, sizes)))
        np.fill_diagonal(correlations, 1)
        return correlations


@dataclass(frozen=True)
class PeriodCells:
    """Each array is periods × groups. See `Series`."""

    rows: np.ndarray
    mean: np.ndarray
    size: np.ndarray
    second: np.ndarray | None = None
    third: np.ndarray | None = None
    returns: Returns | None = None

    def hold(self, sides: list[int]) -> np.ndarray:
        """Which periods have a value for each of these groups."""
        return (self.size[:, sides] > 0).all(axis=1) & ~np.isnan(self.mean[:, sides]).any(axis=1)

    def series(self, periods: np.ndarray, sides: list[int]) -> Series:
        cells = np.ix_(periods, np.array(sides))
        second, third = (x if x is None else x[cells] for x in (self.second, self.third))
        alike = None
        if self.returns:
            alike = np.stack([self.returns.correlations(periods, side) for side in sides], axis=-1)
        return Series(self.mean[cells], self.size[cells], second, third, alike)

    def levels(self, alpha: float) -> np.ndarray:
        """Periods × groups × the metric and its two limits."""
        if self.second is None:
            return np.stack(intervals.proportion(self.mean, self.size, alpha), axis=-1)
        margin = student(alpha, self.size - 1) * np.sqrt(divide(self.second, self.size - 1))
        return np.stack([self.mean, self.mean - margin, self.mean + margin], axis=-1)


def _rows_by_period(codes: np.ndarray, period: Attribute) -> list[np.ndarray]:
    ends = np.bincount(codes, minlength=len(period.groups)).cumsum()
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])


def _by_period_and_group(outputs: Outputs, period: Attribute) -> Attribute:
    attribute = outputs.outcomes.attribute
    groups = len(attribute.groups)
    codes = np.where(attribute.codes < 0, -1, period.codes * groups + attribute.codes)
    return Attribute("", ("",) * (groups * len(period.groups)), codes)


def _returns(
    outputs: Outputs, period: Attribute, parts: list[tuple[np.ndarray, np.ndarray]]
) -> Returns | None:
    """The metric is a sum of means, each of some values among some rows."""
    sample = outputs.sample
    codes = outputs.known(period.codes)
    if sample.cluster is None:
        return None
    some_period = np.zeros(sample.cluster.max() + 1, codes.dtype)
    some_period[sample.cluster] = codes
    if np.array_equal(some_period[sample.cluster], codes):
        return None
    cell = outputs.known(_by_period_and_group(outputs, period).codes)
    errors = np.zeros(len(cell))
    for values, among in parts:
        totals = np.bincount(cell, sample.total * among)
        means = divide(np.bincount(cell, sample.total * among * values), totals)
        errors += np.nan_to_num(divide(among * (values - means[cell]), totals[cell]))
    return Returns(sample, codes, errors)


def _of_rate(outputs: Outputs, period: Attribute, metric: str, alpha: float) -> PeriodCells:
    outcomes = outputs.outcomes
    rate = RATES[metric]
    cells = np.full((3, len(period.groups), len(outcomes.attribute.groups)), NAN)
    cells[0] = 0
    for at, rows in enumerate(_rows_by_period(period.codes, period)):
        if (outcomes.attribute.codes[rows] >= 0).any():
            summary = outcomes.take(rows).summary
            sampled = SampledRate(Design(summary), rate)
            cells[:, at] = (
                rate.denominator(summary.rows),
                sampled.values,
                sampled.effective_size(alpha),
            )
    if outcomes.cluster is None:
        return PeriodCells(*cells)
    cell = outputs.known(cell_of(outcomes.label, outcomes.decision))
    parts = [(np.isin(cell, share.hits), np.isin(cell, share.among)) for share in rate.shares]
    return replace(PeriodCells(*cells), returns=_returns(outputs, period, parts))


def _of_values(outputs: Outputs, period: Attribute, values: np.ndarray) -> PeriodCells:
    sample = outputs.sample
    cells = np.full((5, len(period.groups), len(sample.attribute.groups)), NAN)
    cells[0] = 0
    for at, rows in enumerate(_rows_by_period(outputs.known(period.codes), period)):
        if len(rows):
            part = sample.take(rows)
            means = Means.of(part, values[rows], is_error=True)
            residual = values[rows] - means.values[part.group]
            totals = part.by_group(part.total)
            moments = [divide(part.by_group(part.total * residual**k), totals) for k in (2, 3)]
            # Few clusters cannot show how alike their rows are.
            is_few = means.errors.units < FEWEST_UNITS
            size = np.where(is_few, effective_units(part), means.errors.size)
            cells[:, at] = part.by_group(part.count), means.values, size, *moments
    returns = _returns(outputs, period, [(values, np.ones(len(values)))])
    return replace(PeriodCells(*cells), returns=returns)


def period_cells(
    outputs: Outputs, period: Attribute, metric: str, alpha: float
) -> tuple[PeriodCells, PeriodCells | None]:
    """With those that its ratio is of, if they are others. No period can change an earlier one."""
    if metric in RATES:
        return _of_rate(outputs, period, metric, alpha), None
    cells = _of_values(outputs, period, outputs.by_row(metric))
    relative = relative_of(metric, outputs.by(_by_period_and_group(outputs, period)))
    return cells, None if relative is None else _of_values(outputs, period, relative)
