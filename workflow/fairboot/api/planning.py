"""How many rows an audit needs, worked out before any data exist."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fairboot.api.plan_result import Plan, Planned
from fairboot.core.standard import Standard
from fairboot.core.verdicts import Limits
from fairboot.errors import InputError
from fairboot.limits import MAX_GROUPS
from fairboot.report.terminal.plan import plan_findings
from fairboot.stats.contrasts.judging import usual_band
from fairboot.stats.estimators import intervals
from fairboot.stats.estimators.clusters import allow_for_few
from fairboot.stats.estimators.critical import reference_alpha
from fairboot.stats.planning import power as sizing


def _require(holds: bool, name: str, value: object, rule: str) -> None:
    if not holds:
        raise InputError(f"{name} is {value}, but must be {rule}.")


def _shares(groups: int | Mapping[str, float]) -> pd.Series:
    count = groups if isinstance(groups, int) else len(groups)
    _require(2 <= count <= MAX_GROUPS, "The number of groups", count, f"from 2 to {MAX_GROUPS:,}")
    if isinstance(groups, int):
        groups = {f"group {number + 1}": 1.0 for number in range(count)}
    for name, share in groups.items():
        _require(0 < share < np.inf, f"The share of {name}", share, "above 0")
    shares = pd.Series(groups, dtype=float)
    return shares / shares.sum()


@dataclass(frozen=True)
class _Sample:
    """A sample that is yet to be drawn, of any total size. Group 0 is the reference."""

    shares: np.ndarray
    rates: np.ndarray
    prevalence: float
    design_effect: float
    cluster_size: float | None
    confidence: float
    tolerance: float

    @property
    def alpha(self) -> float:
        return reference_alpha(1 - self.confidence, len(self.shares))

    def rows(self, total: np.ndarray) -> np.ndarray:
        step = self.cluster_size or 1
        return np.ceil(np.ceil(total * self.shares / step) * step)

    def _effective_rows(self, total: np.ndarray) -> np.ndarray:
        """With few clusters, the audit allows for not knowing their design effect."""
        rows, effect = self.rows(total), np.array(self.design_effect)
        if self.cluster_size is not None:
            clusters = rows / self.cluster_size
            ceiling = max(self.design_effect, 1 + (self.cluster_size - 1) * self.prevalence)
            effect = allow_for_few(effect, np.array(ceiling), (clusters - 1).clip(0), self.alpha)
        return rows / effect

    def sides(self, total: np.ndarray) -> tuple[sizing.Group, sizing.Group]:
        """Each group but the reference, and the reference beside each."""
        groups = sizing.Group(self.rates, self._effective_rows(total) * self.prevalence)
        return groups.at(np.s_[1:]), groups.at(np.zeros(len(self.rates) - 1, int))

    def power(self, total: np.ndarray) -> np.ndarray:
        return sizing.power(*self.sides(total), self.alpha, (1.0, self.tolerance))

    def simulated_power(self, total: np.ndarray) -> tuple[np.ndarray, float]:
        """Of each gap, and of all at once."""
        rows = np.ceil(self._effective_rows(total)).astype(int)
        alphas = self.alpha, 1 - self.confidence
        own, together = sizing.simulated_power(
            self.rates, rows, self.prevalence, alphas, self.tolerance
        )
        # Groups of one size have one power, so their simulations are pooled.
        return pd.Series(own).groupby(rows[1:]).transform("mean").to_numpy(), together

    def margin(self, total: np.ndarray) -> np.ndarray:
        one, other = self.sides(total)
        _, low, high = intervals.gap(*one, *other, self.alpha)
        return (high - low) / 2

    def detectable_gap(self, total: np.ndarray, power: float) -> np.ndarray:
        one, other = self.sides(total)
        return sizing.detectable_gap(one.size, other, self.alpha, power, self.tolerance)


def _outlook(sample: _Sample, names: list[str], total: np.ndarray, power: float) -> tuple:
    """What `Outlook` draws: the smallest group, from a quarter of the rows to four times them."""
    at, totals = sample.shares[1:].argmin(), total * 2 ** np.linspace(-2, 2, 25)
    rows = np.array([sample.rows(own).sum() for own in totals])
    gaps = np.array([sample.detectable_gap(own, power)[at] for own in totals])
    return names[1 + at], power, sample.tolerance, rows, gaps


def _least_total(
    met: Callable[[np.ndarray], np.ndarray | bool], low: float, high: float, steps: int
) -> np.ndarray:
    found = sizing.smallest(
        lambda total: np.asarray(np.all(met(total))), np.array(low), np.array(high), steps
    )
    if np.isnan(found):
        raise InputError(
            "No number of rows is enough: the gap lies at the tolerance, or the margin is too "
            "small. Move the gap away from the tolerance, or widen the margin."
        )
    return found


def _rows_with_ratio(sample: _Sample, power: float) -> float | None:
    """In all, under an audit's usual limits on ratios; None if the tolerance is the tighter."""
    band = usual_band(Standard())
    line = sizing.binding_line(Limits(sample.tolerance, None, band, band), *sample.rates[:2])
    if not sample.tolerance or np.isclose(
        line[0] * sample.rates[:2].min() + line[1], sample.rates[:2].min() + sample.tolerance
    ):
        return None

    def is_enough(total: np.ndarray) -> np.ndarray:
        return np.asarray(np.all(sizing.power(*sample.sides(total), sample.alpha, line) >= power))

    least = sizing.smallest(is_enough, np.array(2.0), np.array(1e10), 30)
    return float(sample.rows(least).sum())


def plan(
    *,
    rate: float = 0.5,
    gap: float | None = None,
    margin: float | None = None,
    rows: int | None = None,
    tolerance: float = 0.0,
    groups: int | Mapping[str, float] = 2,
    prevalence: float = 1.0,
    design_effect: float = 1.0,
    cluster_size: float | None = None,
    all_gaps: bool = False,
    power: float = 0.8,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """The rows needed in each group, for the intervals that `audit` gives.

    Give one of `gap`, `margin` and `rows`.

    Parameters
    ----------
    rate
        The rate in the reference group, which is the largest.
    gap
        The true gap, group − reference, that the audit should give the right verdict on.
    margin
        The wanted half-width of each gap's interval.
    rows
        A total, to learn what it can detect.
    tolerance
        What `gap` is held to. With 0, the question is only whether it is real.
    groups
        A number of equal groups, or each group's share by name.
    prevalence
        The share of rows in the rate's denominator, such as the positive labels.
    design_effect
        The factor by which weights or clusters inflate the variance.
    cluster_size
        The rows in a cluster, each of which lies in one group. Few clusters need more rows than
        their design effect alone says.
    all_gaps
        Aim `power` at the right verdict on all the gaps at once, and not on each.
    power, confidence
        The wanted chance of the right verdict, and the level of the intervals.

    Returns
    -------
    pandas.DataFrame
        For each `group`: whether it is the `reference`; its `rows`, and the `n` of them in the
        denominator; its gap's `power`, `margin` and `detectable_gap`; the `power_all` of all the
        gaps and their spread at once; and its `clusters`. The detectable gap is towards a rate of
        50%, which is the harder direction. The table shows in a notebook as a summary, and its
        `.plot()` draws the detectable gap against the rows in all. With any argument but `ax`,
        `.plot()` is pandas' own, as it is once the table's values are changed.

    Examples
    --------
    >>> bool(plan(rate=0.5, gap=0.1).power[1] >= 0.8)
    True
    """
    if sum(goal is not None for goal in (gap, margin, rows)) != 1:
        raise InputError("Give exactly one of gap, margin and rows.")
    for name, value in {"rate": rate, "power": power, "confidence": confidence}.items():
        _require(0 < value < 1, name, value, "between 0 and 1")
    _require(0 <= tolerance < 1, "tolerance", tolerance, "at least 0 and below 1")
    _require(0 < prevalence <= 1, "prevalence", prevalence, "above 0 and at most 1")
    _require(1 <= design_effect < np.inf, "design_effect", design_effect, "at least 1")
    _require(0 <= rate + (gap or 0) <= 1, "rate + gap", rate + (gap or 0), "from 0 to 1")
    _require(margin is None or 0 < margin < 1, "margin", margin, "between 0 and 1")
    _require(rows is None or rows > 0, "rows", rows, "above 0")

    _require(
        cluster_size is None or 1 <= cluster_size < np.inf,
        "cluster_size",
        cluster_size,
        "at least 1",
    )
    if all_gaps and gap is None:
        raise InputError("all_gaps is about the power to settle a gap. Give gap too, or omit it.")

    shares = _shares(groups)
    if rows is not None and cluster_size is not None:
        least = cluster_size / shares.min()
        _require(rows >= least, "rows", rows, f"at least {least:,.0f}, for a cluster of each group")
    order = np.argsort(np.arange(len(shares)) != shares.argmax(), kind="stable")
    rates = rate + (gap or 0) * (np.arange(len(shares)) > 0)
    sample = _Sample(
        shares.to_numpy()[order],
        rates,
        prevalence,
        design_effect,
        cluster_size,
        confidence,
        tolerance,
    )
    each_gap, together = np.full(len(shares) - 1, np.nan), np.nan
    if margin is not None:
        total = _least_total(lambda total: sample.margin(total) <= margin, 2, 1e10, 30)
    elif gap is not None:
        rough = float(_least_total(lambda total: sample.power(total) >= power, 2, 1e10, 30))
        total = _least_total(
            lambda total: sample.simulated_power(total)[all_gaps] >= power,
            rough / 3,
            rough * (27 if all_gaps else 3),
            12 if all_gaps else 11,
        )
        each_gap, together = sample.simulated_power(total)
    else:
        total = np.array(rows)
    needed = sample.rows(total)
    by_gap = {
        "power": each_gap,
        "margin": sample.margin(total),
        "detectable_gap": sample.detectable_gap(total, power),
    }
    table = pd.DataFrame(
        {
            "group": shares.index[order],
            "reference": order == order[0],
            "rows": needed.astype(int),
            "n": np.round(needed * prevalence).astype(int),
        }
        | {name: np.r_[np.nan, values] for name, values in by_gap.items()}
        | {"power_all": together, "clusters": np.round(needed / (cluster_size or np.nan))},
        index=order,
    )
    with_ratio = None if gap is None else _rows_with_ratio(sample, power)
    findings = plan_findings(
        table.to_dict("records"), rate, design_effect > 1, all_gaps, with_ratio
    )
    outlook = partial(_outlook, sample, list(table["group"]), total, power)
    return Plan.of(Planned(table.sort_index().reset_index(drop=True), findings, outlook))
