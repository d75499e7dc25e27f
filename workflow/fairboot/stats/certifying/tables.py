"""The tables of a certificate."""

from collections.abc import Iterator, Sequence

from fairboot.core.metrics import RATES
from fairboot.core.records import NAN, Record, Tables
from fairboot.stats.certifying.certificate import Certifying
from fairboot.stats.certifying.rules import OPPOSITE, Demand, Rules

SHOWN = ("selection_rate", "true_positive_rate", "false_positive_rate")


def _criterion(demand: Demand) -> str:
    """One that rests on the same people."""
    first, *others = demand.limits
    return "equalized_odds_difference" if others else f"{first}_difference"


def _figures(rule: Rules | None, demand: Demand, prefix: str = "") -> Record:
    accuracy, gap = (NAN, NAN) if rule is None else (rule.accuracy, rule.widest_gap(demand))
    return {f"{prefix}accuracy": float(accuracy), f"{prefix}gap": float(gap)}


def _model(rule: Rules | None, candidates: Sequence[str]) -> str | None:
    return candidates[int(rule.choice)] if rule and candidates else None


def _ratio(rule: Rules | None, demand: Demand, prefix: str = "") -> Record:
    ratio, rate = (NAN, None) if rule is None else rule.lowest_ratio(demand)
    return {f"{prefix}ratio": ratio, f"{prefix}ratio_of": rate}


def _verdict(search: Certifying, groups: Sequence[str], candidates: Sequence[str]) -> Record:
    demand, rule, best = search.demand, search.rule, search.search.best
    group, rate, people = search.scarcest if best else (search.tied_group, None, None)
    return (
        {"certified": rule is not None, "cause": search.cause}
        | {"model": _model(rule, candidates), "best_model": _model(best, candidates)}
        | _figures(rule, demand)
        | _ratio(rule, demand)
        | {"found": float(RATES["true_positive_rate"](rule.pooled)) if rule else NAN}
        | _figures(best, demand, "best_")
        | _ratio(best, demand, "best_")
        | {"constant_accuracy": float(best.constant_accuracy) if best else NAN}
        | {"ideal_accuracy": _figures(search.ideal, demand)["accuracy"]}
        | {"rows_needed": search.rows_needed, "metric": _criterion(demand)}
        | {"scarcest_group": None if group is None else groups[group]}
        | {"scarcest_rate": rate, "scarcest_n": people}
    )


def _limits(demand: Demand) -> Iterator[Record]:
    for name, limits in demand.limits.items():
        yield {"metric": name, "tolerance": limits.tolerance, "floor": None}
        for rate, band in ((name, limits.ratio), (OPPOSITE[name], limits.complement)):
            if band:
                yield {"metric": rate, "tolerance": None, "floor": band[0]}


def _by_group(search: Certifying, groups: Sequence[str]) -> list[Record]:
    rule, best = search.rule, search.search.best
    if best is None:
        return []
    cut_offs = search.cut_offs(rule) if rule else []
    return [
        {"group": name, "metric": metric, "threshold": cut_offs[group] if cut_offs else NAN}
        | {"n": int(RATES[metric].denominator(best.cells)[group])}
        | {"rate": float(RATES[metric](rule.cells)[group]) if rule else NAN}
        | {"best_rate": float(RATES[metric](best.cells)[group])}
        | {"certified": rule is not None and metric in search.demand.limits}
        for metric in sorted(SHOWN, key=lambda metric: metric not in search.demand.limits)
        for group, name in enumerate(groups)
    ]


def _examples(search: Certifying, candidates: Sequence[str]) -> list[Record]:
    if search.obstacle or search.search.best is None:
        return []
    rules = search.search.examples(search.demand)
    return [
        {"model": _model(rule, candidates), "metric": _criterion(search.demand)}
        | _figures(rule, search.demand)
        | {"useful": bool(rule.are_useful(search.search.best))}
        for rule in map(rules.at, range(len(rules.cells)))
    ]


def tables_of(search: Certifying, groups: Sequence[str], candidates: Sequence[str]) -> Tables:
    return {
        "certificate": [_verdict(search, groups, candidates)],
        "rule": _by_group(search, groups),
        "trade_off": _examples(search, candidates),
        "limits": list(_limits(search.demand)),
    }
