"""Compare two models on the same rows, in accuracy and in fairness."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from fairboot.core.metrics import CRITERIA, RATES, SELECTION, Criterion, Rate, Share, divide
from fairboot.core.records import NAN, Record
from fairboot.core.standard import Standard
from fairboot.core.summary import Summary
from fairboot.stats.estimators.critical import holm
from fairboot.stats.estimators.estimated import too_small
from fairboot.stats.estimators.rates import Design, SampledRate

_CELLS = np.arange(8)  # label × first decision × second decision
# Maps those cells to each model's own tn, fp, fn, tp.
_MARGINS = [np.eye(4)[_CELLS // 2], np.eye(4)[_CELLS // 4 * 2 + _CELLS % 2]]
_FIRST_SELECTION = replace(SELECTION, shares=(Share((2, 3, 6, 7), tuple(range(8)), "rows"),))
PSEUDO_ROWS = 0.5  # added to each cell, after Agresti and Min
_SIGNED = (
    "gap_rate",
    "gap_group",
    "gap_against",
    "gap",
    "baseline_gap",
    "gap_change",
    "gap_change_low",
    "gap_change_high",
)
CANDIDATES = 5
# Rows that are tested also train the models that test the others, so each pair of rows errs twice.
REFITTED = 2
LEANS = 0.5  # the p-value below which the test on all groups is not overruled by one on fewer


@dataclass(frozen=True)
class _Estimates:
    """Both models' rates by group, flattened from model × rate × group, and their covariance."""

    value: np.ndarray
    covariance: np.ndarray
    freedom: np.ndarray
    defined: np.ndarray  # (model × rate) × group


def _rates(totals: np.ndarray, rates: list[Rate]) -> np.ndarray:
    return np.array([rate(totals @ margin) for margin in _MARGINS for rate in rates])


def _denominators(rates: list[Rate]) -> np.ndarray:
    """The cells in each denominator, in the order of `_rates`. A criterion's shares are merged."""
    among = [[cell for share in rate.shares for cell in share.among] for rate in rates]
    return np.array([margin[:, cells].sum(axis=1) for margin in _MARGINS for cells in among])


def _estimates(summary: Summary, rates: list[Rate], alpha: float) -> _Estimates:
    design, totals, groups = Design(summary), summary.totals.astype(float), len(summary.totals)
    # A pseudo-row is one effective row: it weighs more where rows are weighted or come in clumps.
    effect = SampledRate(design, _FIRST_SELECTION).design_effect(alpha)
    row_weight = design.weights * effect[:, None]
    pseudo = PSEUDO_ROWS * row_weight * summary.layout.possible
    smoothed, step = totals + pseudo, 1e-4 * row_weight.min(axis=1, keepdims=True)
    nudges = np.eye(len(_CELLS))[:, None, :] * step
    slope = (_rates(smoothed + nudges, rates) - _rates(smoothed - nudges, rates)) / (2 * step[:, 0])

    among, clusters = _denominators(rates), design.clusters
    variance = pseudo * row_weight + (summary.squares if clusters is None else 0)
    blocks = np.zeros((len(slope), groups) * 2)
    np.einsum("agbg->agb", blocks)[...] = np.einsum("acg,gc,bcg->agb", slope, variance, slope)
    covariance, squares = blocks.reshape(len(slope) * groups, -1), among @ variance.T
    if clusters is not None:
        errors = np.einsum("acp,pc->ap", slope[:, :, clusters.group], clusters.sums)
        covariance += clusters.cross_products(errors)
        squares += [clusters.by_group(size**2) for size in among @ clusters.sums.T]
    units = divide((among @ smoothed.T) ** 2, squares)
    return _Estimates(
        _rates(smoothed, rates).ravel(),
        covariance,
        np.maximum(units.ravel() - 3, 1),
        ~np.isnan(_rates(totals, rates)),
    )


@dataclass(frozen=True)
class _Disparities:
    """For ordered pairs of groups: how unequal each is, and its slope on the two rates in it."""

    value: np.ndarray
    index: np.ndarray  # 2 × pairs
    slope: np.ndarray  # 2 × pairs

    def covariance(self, of: _Estimates, other: "_Disparities", pick: int | slice) -> np.ndarray:
        index, slope = self.index[:, pick], self.slope[:, pick]
        return np.sum(
            [
                slope[a] * other.slope[b] * of.covariance[index[a], other.index[b]]
                for a in range(2)
                for b in range(2)
            ],
            axis=0,
        )


def _disparities(
    estimates: _Estimates, model: int, as_ratio: bool, kept: np.ndarray
) -> _Disparities:
    rows, groups = estimates.defined.shape
    pairs = []
    for row in range(model * rows // 2, (model + 1) * rows // 2):
        usable = estimates.defined[row] & kept
        both = np.outer(usable, usable) & ~np.eye(groups, dtype=bool)
        pairs.append(np.array(np.nonzero(both)) + row * groups)
    index = np.concatenate(pairs, axis=1)
    top, bottom = estimates.value[index]
    if as_ratio:
        return _Disparities(1 - bottom / top, index, np.array([bottom / top**2, -1 / top]))
    return _Disparities(top - bottom, index, np.array([[1.0], [-1.0]]) * np.ones(index.shape))


def _less_fair(
    of: _Estimates, one: _Disparities, other: _Disparities, alpha: float
) -> tuple[float, float]:
    """A lower limit for how much less fair `one` is, and the two-sided p-value on that side.

    A model is less fair if some pair of its groups is more unequal than every pair of the other
    model's. "Every" needs no adjustment; "some" is paid for by Bonferroni.
    """
    tails = len(one.value)
    own, others = one.covariance(of, one, np.s_[:]), other.covariance(of, other, np.s_[:])
    own_freedom, other_freedom = (of.freedom[side.index].min(axis=0) for side in (one, other))
    lowest = one.value + stdtrit(own_freedom, alpha / tails) * np.sqrt(np.abs(own))
    limit, tail = -np.inf, 1.0
    for pair in np.argsort(-lowest)[:CANDIDATES]:
        error = np.sqrt(np.abs(own[pair] + others - 2 * one.covariance(of, other, pair)))
        excess, freedom = (
            one.value[pair] - other.value,
            np.minimum(own_freedom[pair], other_freedom),
        )
        limit = max(limit, np.min(excess + stdtrit(freedom, alpha / tails) * error))
        tail = min(tail, np.max(stdtr(freedom, -excess / error)))
    return float(limit), min(1.0, float(tails * tail))


def _record(metric: str, values: np.ndarray, test: tuple[float, float, float]) -> Record:
    (model, baseline), (low, high, p_value) = values.tolist(), test
    estimate = NAN if np.isnan(p_value) else model - baseline
    return {
        "metric": metric,
        "value": model,
        "baseline_value": baseline,
        "estimate": estimate,
        "low": max(min(float(low), estimate), -1.0),
        "high": min(max(float(high), estimate), 1.0),
        "p_value": float(p_value),
        "groups_left_out": [],
    } | dict.fromkeys(_SIGNED)


def compare_accuracy(summary: Summary, alpha: float, is_refitted: bool = False) -> Record:
    """The first model's accuracy less the second's."""
    everyone, rates, sign = summary.pooled(), [RATES["accuracy"]], np.array([1.0, -1.0])
    estimates = _estimates(everyone, rates, alpha)
    centre, error = estimates.value @ sign, np.sqrt(sign @ estimates.covariance @ sign)
    error *= np.sqrt(REFITTED if is_refitted else 1)
    freedom = estimates.freedom.min()
    margin = -stdtrit(freedom, alpha / 2) * error
    test = centre - margin, centre + margin, 2 * stdtr(freedom, -abs(centre) / error)
    return _record("accuracy", _rates(everyone.totals, rates)[:, 0], test)


def _large_groups(summary: Summary, rates: list[Rate], defined: np.ndarray) -> np.ndarray:
    """Chosen by size alone, so that the choice tells nothing of which model is fairer."""
    sizes = np.where(defined, _denominators(rates) @ summary.rows.T, np.inf).min(axis=0)
    return ~too_small(np.where(defined.any(axis=0), sizes, 0))


def _signed_change(
    summary: Summary, rates: list[Rate], estimates: _Estimates, kept: np.ndarray, alpha: float
) -> Record:
    """How the baseline's widest gap moved, which its size hides if it crossed zero.

    The gap is chosen by the data, so its interval holds for every gap that might have been.
    """
    attribute, (model, baseline) = summary.attribute, np.split(_rates(summary.totals, rates), 2)
    usable = np.where(kept & ~np.isnan(model), baseline, np.nan)
    widths = np.nan_to_num(np.abs(usable[:, :, None] - usable[:, None, :]), nan=-1)
    widths[:, np.tri(len(kept), dtype=bool)] = -1
    if not (candidates := np.count_nonzero(widths >= 0)):
        return {}
    rate, group, against = map(int, np.unravel_index(widths.argmax(), widths.shape))
    if group == attribute.reference:
        group, against = against, group
    contrast = np.zeros((2, *model.shape))
    contrast[:, rate, [group, against]] = [[1, -1], [-1, 1]]
    contrast = contrast.ravel()
    centre, error = contrast @ estimates.value, np.sqrt(contrast @ estimates.covariance @ contrast)
    margin = -stdtrit(estimates.freedom[contrast != 0].min(), alpha / candidates / 2) * error
    gap, before = (float(side[rate, group] - side[rate, against]) for side in (model, baseline))
    change = (
        gap - before,
        min(float(centre - margin), gap - before),
        max(float(centre + margin), gap - before),
    )
    names = rates[rate].name, attribute.groups[group], attribute.groups[against]
    return dict(zip(_SIGNED, (*names, gap, before, *change), strict=True))


def compare_fairness(summary: Summary, criterion: Criterion, alpha: float) -> Record:
    """The first model's criterion less the second's.

    A tiny group could always hide a large gap, so if there is one, the other groups are tested by
    themselves too. The two tests share the error rate, and the one on all groups comes first.
    """
    rates = [RATES[name] for name in criterion.rates]
    estimates, everyone = _estimates(summary, rates, alpha), np.ones(len(summary.rows), bool)

    def among(kept: np.ndarray, tests: int) -> Record:
        values = np.array([criterion(summary.totals[kept] @ margin) for margin in _MARGINS])
        # Refusing a whole group leaves its precision undefined, which must not pass for fairness.
        if np.isnan(values).any() or np.not_equal(*np.split(estimates.defined, 2)).any():
            return _record(criterion.name, values, (NAN, NAN, NAN))
        ours, theirs = (
            _disparities(estimates, at, criterion.form == "ratio", kept) for at in (0, 1)
        )
        worse, p_worse = _less_fair(estimates, ours, theirs, alpha / tests)
        better, p_better = _less_fair(estimates, theirs, ours, alpha / tests)
        low, high = (worse, -better) if criterion.ideal == 0 else (better, -worse)
        return _record(
            criterion.name, values, (low, high, min(1, tests * p_worse, tests * p_better))
        )

    large = _large_groups(summary, rates, estimates.defined)
    small = ~large & estimates.defined.any(axis=0)
    signed = _signed_change(summary, rates, estimates, large, alpha)
    record = among(everyone, 2 if small.any() else 1) | signed
    if not small.any() or not record["p_value"] >= alpha:
        return record
    rest = among(large, 2)
    opposed = record["p_value"] < LEANS and record["estimate"] * rest["estimate"] < 0
    if opposed or not rest["p_value"] < alpha:
        return record
    names = summary.attribute.groups
    return rest | signed | {"groups_left_out": [names[group] for group in np.flatnonzero(small)]}


def compare(
    summary: Summary, criteria: list[Criterion], alpha: float, is_refitted: bool = False
) -> list[Record]:
    """The first model less the second on each metric. Pass one family's records to `conclude`."""
    records = [compare_accuracy(summary, alpha, is_refitted)] if summary.layout.labelled else []
    return records + [compare_fairness(summary, criterion, alpha) for criterion in criteria]


def is_improvement(record: Record) -> bool:
    name = record["metric"]
    lower_is_better = name in ("brier_score", "mean_absolute_error")
    lower_is_better |= name in CRITERIA and CRITERIA[name].ideal == 0
    return bool(record["estimate"] < 0) == lower_is_better


def conclude(records: list[Record], alpha: float) -> list[Record]:
    """Adjust one family of comparisons for multiplicity, and say what each shows."""
    adjusted = holm(np.array([record["p_value"] for record in records]))
    for record, p_value in zip(records, adjusted.tolist(), strict=True):
        found = "better" if is_improvement(record) else "worse"
        found = found if p_value < alpha else "inconclusive"
        record |= {"p_adjusted": p_value, "verdict": "undefined" if np.isnan(p_value) else found}
    return records


def compare_all(
    pairs: list[tuple[Record, Summary]],
    criteria: list[Criterion],
    standard: Standard,
    is_refitted: bool = False,
) -> list[Record]:
    """Test each pair of models, whose records begin as given.

    The comparisons of one attribute are a family. With `Standard.joint` all are one family, and the
    intervals hold together too. `is_refitted` is for cross-fitting, or several splits.
    """
    alpha, records = 1 - standard.confidence, []
    families: dict[object, list[Record]] = defaultdict(list)
    for names, summary in pairs:
        tests = len(pairs) * (len(criteria) + summary.layout.labelled) if standard.joint else 1
        own = [names | record for record in compare(summary, criteria, alpha / tests, is_refitted)]
        families[standard.joint or summary.attribute.name] += own
        records += own
    for family in families.values():
        conclude(family, alpha)
    return records
