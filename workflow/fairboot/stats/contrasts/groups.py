"""Any metric's levels and contrasts across the groups of one attribute, without controls."""

from dataclasses import replace

import numpy as np

from fairboot.core.contrast import Against, Contrast, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import Rate
from fairboot.core.records import Record
from fairboot.core.scopes import Raw, Spread
from fairboot.core.verdicts import EXCEEDS, WORST_FIRST
from fairboot.stats.contrasts.pairs import Pairs

_NOBODY = Side("")


def levels(pairs: Pairs) -> list[Record]:
    """Rows of the table `groups`."""
    estimated = pairs.estimated
    names = estimated.attribute.groups
    alone = estimated.levels(pairs.judging.alone_alpha)
    together = estimated.levels(pairs.judging.alpha / len(names))
    why = "lacks" if isinstance(estimated.quantity, Rate) else "declined"
    return [
        {"group": name, "metric": estimated.quantity.name, "n": int(estimated.rows[group])}
        | alone[group].columns()
        | {"joint_low": together[group].low, "joint_high": together[group].high}
        | {why: estimated.doubts[group], "logged": pairs.judging.standard.log}
        for group, name in enumerate(names)
    ]


def to_reference(pairs: Pairs) -> list[Contrast]:
    judging = pairs.judging
    attribute = pairs.estimated.attribute
    family = judging.family(Against.REFERENCE, pairs.reference_count)
    return [
        judging.contrast(
            Raw(),
            family,
            pairs.sides(group, attribute.reference),
            pairs.to_reference.item(group),
            judging.limits_of(group, attribute.reference),
            pairs.doubt([group, attribute.reference]),
        )
        for group in attribute.compared
    ]


def _picked(pairs: Pairs, against: Against, one: np.ndarray, other: np.ndarray) -> list[Contrast]:
    judging = pairs.judging
    family = judging.family(against, pairs.pair_count)
    gaps = pairs.picked(one, other)
    return [
        judging.contrast(Raw(), family, pairs.sides(*pair), gaps.item(at), judging.limits_of(*pair))
        for at, pair in enumerate(zip(one.tolist(), other.tolist(), strict=True))
    ]


def harms(pairs: Pairs) -> list[Contrast]:
    """Each group against the better-off group that it most surely trails, the worst off first.

    An unsaid `favorable` is taken as true for the order, and names nobody as harmed.
    """
    sign = 1 if pairs.estimated.quantity.higher_harms(pairs.judging.favorable is not False) else -1
    trails = pairs.are_sure & (sign * pairs.all_pairs.difference.estimate > 0)
    sureness = pairs.sureness if sign > 0 else pairs.sureness.T
    surest = np.where(trails, sureness, -np.inf).argmax(axis=1)
    order = np.argsort(-sign * pairs.values, kind="stable")
    trailing = order[trails[order].any(axis=1)]
    return _picked(pairs, Against.SUREST, trailing, surest[trailing])


def left_open(pairs: Pairs) -> list[Contrast]:
    """Two groups besides the reference, if it is they that keep a judged spread from `within`."""
    pair = pairs.open_pair if pairs.judging.is_judged else None
    if pair is None or pairs.estimated.attribute.reference in pair:
        return []
    return _picked(pairs, Against.EXTREME, *np.array(pair)[:, None])


def spread(pairs: Pairs) -> Contrast:
    """Its sides are the two that most surely differ."""
    judging = pairs.judging
    pair = pairs.surest_apart
    contrast = judging.contrast(
        Spread(judging.metric, pairs.spread.difference.estimate, pairs.undefined),
        judging.family(Against.EACH_OTHER, pairs.pair_count),
        pairs.sides(*pair) if pair else (_NOBODY, _NOBODY),
        pairs.spread,
        judging.limits_of(*pair or (0, -1)),
    )
    return replace(contrast, declined=pairs.doubt(list(range(len(pairs.defined)))))


def of_criterion(name: str, spreads: list[Contrast]) -> Contrast:
    """From the spreads of its rates: the widest, held to the limits of the one that decides."""
    difference = np.max([spread.difference for spread in spreads], axis=0)
    lacking = max(spreads, key=lambda spread: scope_of(spread).undefined)

    def gravity(spread: Contrast) -> tuple:
        size = spread.difference.low if spread.verdict == EXCEEDS else spread.difference.estimate
        return WORST_FIRST.index(spread.verdict), -np.nan_to_num(size, nan=2)

    behind = min(spreads, key=gravity)
    return replace(
        behind,
        metric=name,
        scope=replace(scope_of(behind), undefined=scope_of(lacking).undefined),
        difference=Interval(*difference.tolist()),
        declined=lacking.declined,
        is_judged=False,
    )


def scope_of(spread: Contrast) -> Spread:
    assert isinstance(spread.scope, Spread)
    return spread.scope


def as_fairness(spread: Contrast, interval: Interval) -> Record:
    """A row of the table `fairness`."""
    judged = {"verdict": spread.verdict, "groups_undefined": scope_of(spread).undefined}
    return {"metric": spread.metric} | interval.columns() | judged
