"""The paper's analysis of the resamples, for one model, split and attribute."""

from dataclasses import dataclass

import numpy as np

from fairboot.core.measures import group_criteria, is_own, measure
from fairboot.core.metrics import CRITERIA, ON_REQUEST, RATES, Criterion, extremes
from fairboot.core.records import NAN, Record, Tables
from fairboot.core.summary import Attribute, Summary
from fairboot.stats.contrasts.decisions import NOT_JUDGED, Decisions
from fairboot.stats.resampling.ftest import ROUNDING, variance_ratio
from fairboot.stats.resampling.ratio_interval import NO_LIMITS, ratio_interval
from fairboot.stats.resampling.scoring import Scored, score

POINTS_DRAWN = 2_000


@dataclass(frozen=True)
class Resampled:
    """What the bootstrap gave. Row-wise values hold the estimate, then each resample."""

    counts: np.ndarray
    rowwise: list[Scored]

    def values(self, summary: Summary, favorable: bool | None) -> "list[Scored]":
        """Each metric once: its estimate, then its value in each resample."""
        from_counts = score(np.concatenate([summary.totals[None], self.counts]), summary, favorable)
        return [*from_counts, *(scored for scored in self.rowwise if scored[0] != "accuracy")]


def _moments(metric: str, group: str | None, values: np.ndarray) -> Record:
    drawn = values[1:]
    defined = drawn[~np.isnan(drawn)]
    return {
        "metric": metric,
        "estimate": float(values[0]),
        "mean": float(defined.mean()) if len(defined) else NAN,
        "variance": float(defined.var(ddof=1)) if len(defined) > 1 else NAN,
        "resamples": len(defined),
        "undefined": len(drawn) - len(defined),
        "group": group,
    }


def harm(
    counts: np.ndarray, reference: int, favorable: bool | None, criterion: Criterion
) -> np.ndarray:
    """Resamples × groups: 1 where a group is harmed, −1 where the reference is, 0 for a tie.

    Of several rates, the one with the widest gap decides. An unsaid `favorable` is taken as true.
    """
    harms = []
    for rate in (RATES[name] for name in criterion.rates):
        values = rate(counts)
        gap = values - values[..., [reference]]
        harms.append(gap if rate.higher_harms(favorable is not False) else -gap)
    widest = harms[0]
    for other in harms[1:]:
        widest = np.where((np.abs(other) > np.abs(widest)) | np.isnan(other), other, widest)
    return np.sign(np.where(np.abs(widest) < ROUNDING, 0, widest))


def _directions(signs: np.ndarray, attribute: Attribute, metric: str) -> list[Record]:
    shares = {"against_protected": 1, "against_reference": -1, "tied": 0}
    return [
        {name: float(np.mean(signs[:, group] == sign)) for name, sign in shares.items()}
        | {"undefined": float(np.isnan(signs[:, group]).mean())}
        | {"metric": metric, "group": attribute.groups[group]}
        for group in attribute.compared
    ]


def worst_off(counts: np.ndarray, favorable: bool | None, criterion: Criterion) -> np.ndarray:
    """For each resample, the group that the criterion's widest rate harms most; −1 for none."""
    worst, widest = np.full(len(counts), -1), np.full(len(counts), ROUNDING)
    for rate in (RATES[name] for name in criterion.rates):
        harms = rate(counts) * (1 if rate.higher_harms(favorable is not False) else -1)
        width = np.subtract(*extremes(harms)[::-1])
        worst = np.where(width > widest, np.nan_to_num(harms, nan=-np.inf).argmax(axis=1), worst)
        widest = np.fmax(width, widest)
    return worst


def _ftest(decisions: Decisions, name: str, fairness: np.ndarray, accuracy: np.ndarray) -> Record:
    test = variance_ratio(fairness, accuracy, measure(name).ideal)
    low, high = NO_LIMITS
    if name in CRITERIA and not np.isnan(test["ratio"]):
        low, high = ratio_interval(decisions, CRITERIA[name])
    # The ratio itself carries the noise of a finite number of resamples.
    reach = {"low": np.minimum(low, test["ratio"]), "high": np.maximum(high, test["ratio"])}
    return {"metric": name} | test | {end: float(value) for end, value in reach.items()}


def _percentile_interval(metric: str, values: np.ndarray, confidence: float) -> Record:
    """Right for the individual measures, which are smooth means and have no fold at zero."""
    low, high = (
        np.nanquantile(values[1:], [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
        if not np.isnan(values[1:]).all()
        else NO_LIMITS
    )
    return {"metric": metric, "estimate": float(values[0]), "low": low, "high": high} | NOT_JUDGED


def describe_resamples(decisions: Decisions, resampled: Resampled, measures: list[str]) -> Tables:
    """The paper's tables for each measure, and the points that its figures show."""
    summary, favorable = decisions.summary, decisions.favorable
    values = resampled.values(summary, favorable)
    overall = {metric: drawn[1:] for metric, group, drawn in values if group is None}
    by_row = {metric: drawn[1:] for metric, group, drawn in resampled.rowwise if group is None}
    listed = [scored for scored in values if scored[0] != ON_REQUEST or ON_REQUEST in measures]
    tables: Tables = {"summary": [_moments(*scored) for scored in listed]}
    tables |= {"ftest": [], "direction": [], "points": []}
    tables["fairness"] = [
        _percentile_interval(metric, drawn, decisions.standard.confidence)
        | {"degenerate": decisions.degenerate}
        for metric, _, drawn in values
        if metric in measures and metric not in CRITERIA and not is_own(metric)
    ]
    for criterion in group_criteria(measures, summary.layout.labelled):
        signs = harm(resampled.counts, summary.attribute.reference, favorable, criterion)
        tables["direction"] += _directions(signs, summary.attribute, criterion.name)
    for name in measures:
        source = by_row if name in by_row else overall
        if "accuracy" in source:
            tables["ftest"].append(_ftest(decisions, name, source[name], source["accuracy"]))
        if is_own(name):
            continue
        drawn = resampled.counts[:POINTS_DRAWN]
        tables["points"].append(
            {
                "metric": name,
                "fairness": source[name][:POINTS_DRAWN],
                "accuracy": source["accuracy"][:POINTS_DRAWN] if "accuracy" in source else None,
                "harmed": worst_off(drawn, favorable, CRITERIA[name]) if name in CRITERIA else None,
                "groups": decisions.names,
                "assumed_favorable": favorable is None,
            }
        )
    return tables
