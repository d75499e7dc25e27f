"""The tables of a certificate."""

from collections.abc import Sequence

from fairboot.core.metrics import RATES
from fairboot.core.records import NAN, Record, Tables
from fairboot.stats.certifying.certificate import Certifying
from fairboot.stats.certifying.rules import Demand, Rules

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


def _verdict(search: Certifying, groups: Sequence[str], candidates: Sequence[str]) -> Record:
    demand, best = search.demand, search.search.best
    group, rate, people = search.scarcest if best else (0, None, None)
    return (
        {"certified": search.rule is not None, "cause": search.cause}
        | {"model": _model(search.rule, candidates), "best_model": _model(best, candidates)}
        | _figures(search.rule, demand)
        | _figures(best, demand, "best_")
        | {"ideal_accuracy": _figures(search.ideal, demand)["accuracy"]}
        | {"rows_needed": search.rows_needed, "metric": _criterion(demand)}
        | {"scarcest_group": rate and groups[group], "scarcest_rate": rate, "scarcest_n": people}
    )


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
        "limits": [
            {"metric": name, "tolerance": x.tolerance, "floor": min(x.ratio or x.complement or [0])}
            for name, x in search.demand.limits.items()
        ],
    }
