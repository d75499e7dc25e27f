"""Every table for one model, split and attribute: the paper's analysis, and the inference."""

from dataclasses import dataclass

import numpy as np

from fairboot.stats.ftest import ROUNDING, variance_ratio
from fairboot.stats.inference import NOT_JUDGED, Inference
from fairboot.stats.measures import MEASURES, group_criteria
from fairboot.stats.metrics import CRITERIA, NAMED_CRITERIA, RATES, Criterion, extremes
from fairboot.stats.outcomes import Outcomes, Record, Tables
from fairboot.stats.ratio_interval import UNKNOWN, ratio_interval
from fairboot.stats.scoring import Scored, score

NAN = float("nan")
POINTS_DRAWN = 2_000


@dataclass(frozen=True)
class Resampled:
    """What the bootstrap gave. Row-wise values hold the estimate, then each resample."""

    counts: np.ndarray
    rowwise: list[Scored]

    def values(self, outcomes: Outcomes) -> "list[Scored]":
        """Each metric once: its estimate, then its value in each resample."""
        from_counts = score(np.concatenate([outcomes.counts[None], self.counts]), outcomes)
        return [*from_counts, *(each for each in self.rowwise if each[0] != "accuracy")]


def summarise(metric: str, group: str | None, values: np.ndarray) -> Record:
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


def harm(counts: np.ndarray, outcomes: Outcomes, criterion: Criterion) -> np.ndarray:
    """Resamples × groups: 1 where a group is harmed, −1 where the reference is, 0 for a tie.

    Of several rates, the one with the widest gap decides. An unsaid `favorable` is taken as true.
    """
    harms = []
    for rate in (RATES[name] for name in criterion.rates):
        values = rate(counts)
        gap = values - values[..., [outcomes.attribute.reference]]
        harms.append(gap if rate.higher_harms(outcomes.favorable is not False) else -gap)
    widest = harms[0]
    for other in harms[1:]:
        widest = np.where((np.abs(other) > np.abs(widest)) | np.isnan(other), other, widest)
    return np.sign(np.where(np.abs(widest) < ROUNDING, 0, widest))


def _directions(signs: np.ndarray, outcomes: Outcomes, metric: str) -> list[Record]:
    shares = {"against_protected": 1, "against_reference": -1, "tied": 0}
    return [
        {name: float(np.mean(signs[:, group] == sign)) for name, sign in shares.items()}
        | {"undefined": float(np.isnan(signs[:, group]).mean())}
        | {"metric": metric, "group": outcomes.attribute.groups[group]}
        for group in outcomes.attribute.compared
    ]


def worst_off(counts: np.ndarray, outcomes: Outcomes, criterion: Criterion) -> np.ndarray:
    """For each resample, the group that the criterion's widest rate harms most; −1 for none."""
    worst, widest = np.full(len(counts), -1), np.full(len(counts), ROUNDING)
    for rate in (RATES[name] for name in criterion.rates):
        harms = rate(counts) * (1 if rate.higher_harms(outcomes.favorable is not False) else -1)
        width = np.subtract(*extremes(harms)[::-1])
        worst = np.where(width > widest, np.nan_to_num(harms, nan=-np.inf).argmax(axis=1), worst)
        widest = np.fmax(width, widest)
    return worst


def _ftest(inference: Inference, name: str, fairness: np.ndarray, accuracy: np.ndarray) -> Record:
    test = variance_ratio(fairness, accuracy, MEASURES[name].ideal)
    low, high = UNKNOWN
    if name in CRITERIA and not np.isnan(test["ratio"]):
        low, high = ratio_interval(inference, CRITERIA[name])
    # The ratio itself carries the noise of a finite number of resamples.
    reach = {"low": np.minimum(low, test["ratio"]), "high": np.maximum(high, test["ratio"])}
    return {"metric": name} | test | {end: float(value) for end, value in reach.items()}


def infer(inference: Inference, measures: list[str]) -> Tables:
    """The tables that need no resampling."""
    chosen = {name: CRITERIA[name] for name in measures if name in CRITERIA}
    return {
        "counts": inference.counts(),
        "groups": inference.groups(),
        "gaps": inference.gaps(),
        "spreads": inference.spreads(),
        "fairness": inference.headline(list((NAMED_CRITERIA | chosen).values())),
    }


def _percentile_interval(metric: str, values: np.ndarray, confidence: float) -> Record:
    """Right for the individual measures, which are smooth means and have no fold at zero."""
    low, high = (
        np.nanquantile(values[1:], [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
        if not np.isnan(values[1:]).all()
        else UNKNOWN
    )
    return {"metric": metric, "estimate": float(values[0]), "low": low, "high": high} | NOT_JUDGED


def steadiness(inference: Inference, resampled: Resampled, measures: list[str]) -> Tables:
    """The paper's tables for each measure, and the points that its figures show."""
    outcomes = inference.outcomes
    values = resampled.values(outcomes)
    overall = {metric: each[1:] for metric, group, each in values if group is None}
    by_row = {metric: each[1:] for metric, group, each in resampled.rowwise if group is None}
    tables: Tables = {"summary": [summarise(*each) for each in values]}
    tables |= {"ftest": [], "direction": [], "points": []}
    tables["fairness"] = [
        _percentile_interval(metric, each, inference.standard.confidence)
        for metric, _, each in values
        if metric in measures and metric not in CRITERIA
    ]
    for criterion in group_criteria(measures, outcomes.label is not None):
        signs = harm(resampled.counts, outcomes, criterion)
        tables["direction"] += _directions(signs, outcomes, criterion.name)
    for name in measures:
        source = by_row if name in by_row else overall
        if "accuracy" in source:
            tables["ftest"].append(_ftest(inference, name, source[name], source["accuracy"]))
        drawn = resampled.counts[:POINTS_DRAWN]
        tables["points"].append(
            {
                "metric": name,
                "fairness": source[name][:POINTS_DRAWN],
                "accuracy": source["accuracy"][:POINTS_DRAWN] if "accuracy" in source else None,
                "harmed": worst_off(drawn, outcomes, CRITERIA[name]) if name in CRITERIA else None,
                "groups": outcomes.attribute.groups,
                "assumed_favorable": outcomes.favorable is None,
            }
        )
    return tables
