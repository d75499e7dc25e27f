"""Compare two models on the same rows, in accuracy and in fairness."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from fairboot.stats.critical import holm
from fairboot.stats.evidence import cross_products, mask
from fairboot.stats.metrics import RATES, Criterion, Rate, divide
from fairboot.stats.outcomes import Outcomes, Record

NAN = float("nan")
JOINT_CELLS = 8  # label × first decision × second decision
# Maps joint cells to each model's own tn, fp, fn, tp.
_MARGINS = [np.eye(4)[np.arange(8) // 2], np.eye(4)[np.arange(8) // 4 * 2 + np.arange(8) % 2]]
PSEUDO_ROWS = 0.5  # added to each joint cell, after Agresti and Min
CANDIDATES = 5


@dataclass(frozen=True)
class _Joint:
    """Both models' rates by group, flattened from model × rate × group, and their covariance."""

    value: np.ndarray
    covariance: np.ndarray
    defined: np.ndarray
    freedom: float


def _joint(first: Outcomes, second: Outcomes, rates: list[Rate]) -> _Joint:
    groups = len(first.attribute.groups)
    cell, cells = first.cell.astype(np.int32) * 2 + second.decision, groups * JOINT_CELLS
    counts = np.bincount(cell, first.weight, minlength=cells).reshape(groups, -1).astype(float)
    products = cross_products(cell, cells, first.weight, first.cluster).reshape(counts.shape * 2)
    squares = np.einsum("gcgc->g", products)
    # A pseudo-row weighs what a typical unit adds to a cell of its group.
    typical = np.nan_to_num(divide(squares, counts.sum(axis=1)), nan=1.0)[:, None]
    pseudo = PSEUDO_ROWS * typical * np.ones(JOINT_CELLS)
    if first.label is None:
        pseudo[:, JOINT_CELLS // 2 :] = 0
    np.einsum("gcgc->gc", products)[...] += pseudo * typical

    def values(table: np.ndarray) -> np.ndarray:
        return np.array([rate(table @ margin) for margin in _MARGINS for rate in rates])

    smoothed, step = counts + pseudo, 1e-4 * typical
    nudges = np.eye(JOINT_CELLS)[:, None, :] * step
    slope = (values(smoothed + nudges) - values(smoothed - nudges)) / (2 * step[:, 0])
    covariance = np.einsum("acg,gchd,bdh->agbh", slope, products, slope, optimize=groups > 8)
    among = np.array([m @ mask(s.among) for m in _MARGINS for r in rates for s in r.shares])
    units = divide((among @ smoothed.T) ** 2, np.einsum("sc,gcgd,sd->sg", among, products, among))
    return _Joint(
        values(smoothed).ravel(),
        covariance.reshape(2 * len(rates) * groups, -1),
        ~np.isnan(values(counts)),
        max(1.0, float(np.min(units[among @ counts.T > 0], initial=1e9)) - 3),
    )


@dataclass(frozen=True)
class _Terms:
    """For ordered pairs of groups: how unequal each is, and its slope on the two rates in it."""

    value: np.ndarray
    index: np.ndarray  # 2 × pairs
    slope: np.ndarray  # 2 × pairs

    def covariance(self, joint: _Joint, other: "_Terms", pick: int | slice) -> np.ndarray:
        index, slope = self.index[:, pick], self.slope[:, pick]
        return np.sum(
            [
                slope[a] * other.slope[b] * joint.covariance[index[a], other.index[b]]
                for a in range(2)
                for b in range(2)
            ],
            axis=0,
        )


def _terms(joint: _Joint, model: int, as_ratio: bool) -> _Terms:
    rows, groups = joint.defined.shape
    pairs = []
    for row in range(model * rows // 2, (model + 1) * rows // 2):
        both = np.outer(joint.defined[row], joint.defined[row]) & ~np.eye(groups, dtype=bool)
        pairs.append(np.array(np.nonzero(both)) + row * groups)
    index = np.concatenate(pairs, axis=1)
    top, bottom = joint.value[index]
    if as_ratio:
        return _Terms(1 - bottom / top, index, np.array([bottom / top**2, -1 / top]))
    return _Terms(top - bottom, index, np.array([[1.0], [-1.0]]) * np.ones(index.shape))


def _less_fair(joint: _Joint, one: _Terms, other: _Terms, alpha: float) -> tuple[float, float]:
    """A lower limit for how much less fair `one` is, and the two-sided p-value on that side.

    A model is less fair if some pair of its groups is more unequal than every pair of the other
    model's. "Every" needs no adjustment; "some" is paid for by Bonferroni.
    """
    pairs = len(one.value) / 2
    critical = -stdtrit(joint.freedom, alpha / 2 / pairs)
    own, others = one.covariance(joint, one, np.s_[:]), other.covariance(joint, other, np.s_[:])
    limit, statistic = -np.inf, -np.inf
    for pair in np.argsort(critical * np.sqrt(np.abs(own)) - one.value)[:CANDIDATES]:
        error = np.sqrt(np.abs(own[pair] + others - 2 * one.covariance(joint, other, pair)))
        excess = one.value[pair] - other.value
        limit = max(limit, np.min(excess - critical * error))
        statistic = max(statistic, np.min(excess / error))
    return float(limit), min(1.0, float(2 * pairs * stdtr(joint.freedom, -statistic)))


def _record(metric: str, model: float, baseline: float, test: Callable[[], tuple]) -> Record:
    estimate = model - baseline
    low, high, p_value = (NAN, NAN, NAN) if np.isnan(estimate) else test()
    return {
        "metric": metric,
        "value": model,
        "baseline_value": baseline,
        "estimate": estimate,
        "low": max(min(float(low), estimate), -1.0),
        "high": min(max(float(high), estimate), 1.0),
        "p_value": float(p_value),
    }


def compare_accuracy(model: Outcomes, baseline: Outcomes, alpha: float) -> Record:
    both, rate = (model.pooled, baseline.pooled), RATES["accuracy"]

    def test() -> tuple[float, float, float]:
        joint, sign = _joint(*both, [rate]), np.array([1.0, -1.0])
        centre, error = joint.value @ sign, np.sqrt(sign @ joint.covariance @ sign)
        margin = -stdtrit(joint.freedom, alpha / 2) * error
        return centre - margin, centre + margin, 2 * stdtr(joint.freedom, -abs(centre) / error)

    first, second = (float(rate(each.counts)[0]) for each in both)
    return _record(rate.name, first, second, test)


def compare_fairness(
    model: Outcomes, baseline: Outcomes, criterion: Criterion, alpha: float
) -> Record:
    def test() -> tuple[float, float, float]:
        joint = _joint(model, baseline, [RATES[name] for name in criterion.rates])
        ours, theirs = (_terms(joint, side, criterion.form == "ratio") for side in range(2))
        worse, p_worse = _less_fair(joint, ours, theirs, alpha)
        better, p_better = _less_fair(joint, theirs, ours, alpha)
        limits = (worse, -better) if criterion.ideal == 0 else (better, -worse)
        return *limits, min(p_worse, p_better)

    first, second = (float(criterion(each.counts)) for each in (model, baseline))
    # Refusing a whole group leaves its precision undefined, which must not pass for fairness.
    undefined = [
        [np.isnan(RATES[name](each.counts)) for name in criterion.rates]
        for each in (model, baseline)
    ]
    if not np.array_equal(undefined[0], undefined[1]):
        return _record(criterion.name, NAN, NAN, test) | {"value": first, "baseline_value": second}
    return _record(criterion.name, first, second, test) | {"lower_is_better": criterion.ideal == 0}


def compare(
    model: Outcomes, baseline: Outcomes, criteria: list[Criterion], alpha: float
) -> list[Record]:
    """Model − baseline on each metric. Pass the records of one family to `conclude`."""
    records = [] if model.label is None else [compare_accuracy(model, baseline, alpha)]
    return records + [compare_fairness(model, baseline, each, alpha) for each in criteria]


def conclude(records: list[Record], alpha: float) -> list[Record]:
    """Adjust one family of comparisons for multiplicity, and say what each shows."""
    adjusted = holm(np.array([record["p_value"] for record in records]))
    for record, p_value in zip(records, adjusted.tolist(), strict=True):
        improved = (record["estimate"] < 0) == record.pop("lower_is_better", False)
        found = ("better" if improved else "worse") if p_value < alpha else "inconclusive"
        record |= {"p_adjusted": p_value, "verdict": "undefined" if np.isnan(p_value) else found}
    return records
