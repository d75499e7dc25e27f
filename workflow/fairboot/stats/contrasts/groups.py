"""Any metric's levels and contrasts across the groups of one attribute, without controls."""

import numpy as np

from fairboot.core.contrast import Against, Contrast, Family, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import Rate
from fairboot.core.records import Record
from fairboot.core.scopes import Raw, Spread
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.contrasts.pairs import Pairs, worst_of
from fairboot.stats.estimators.estimated import Tolerance

_NOBODY = Side("")


def levels(pairs: Pairs, confidence: float) -> list[Record]:
    """Rows of the table `groups`."""
    estimated = pairs.estimated
    names = estimated.attribute.groups
    alone = estimated.estimates.limits(1 - confidence)
    together = estimated.estimates.limits(pairs.alpha / len(names))
    why = "lacks" if isinstance(estimated.quantity, Rate) else "declined"
    records = []
    for group, name in enumerate(names):
        level, joint = alone.item(group), together.item(group)
        if doubt := estimated.doubts[group]:
            level = joint = Interval(level.estimate)
        records.append(
            {"group": name, "metric": estimated.quantity.name, "n": int(estimated.rows[group])}
            | level.columns()
            | {"joint_low": joint.low, "joint_high": joint.high, why: doubt}
        )
    return records


def to_reference(pairs: Pairs, tolerance: Tolerance, favorable: bool | None) -> list[Contrast]:
    attribute = pairs.estimated.attribute
    family = Family(Against.REFERENCE, pairs.reference_count)
    metric = pairs.estimated.quantity.name
    judging = Judging(metric, family, tolerance, favorable, pairs.reference_alpha)
    gaps, ratios = pairs.to_reference
    reference = pairs.side(attribute.reference)
    return [
        judging.contrast(
            Raw(),
            (pairs.side(group), reference),
            gaps.item(group),
            ratios.item(group),
            pairs.doubt([group, attribute.reference]),
        )
        for group in attribute.compared
    ]


def harms(pairs: Pairs, rate: Rate, tolerance: Tolerance, favorable: bool | None) -> list[Contrast]:
    """Each group against the better-off group that it most surely trails, the worst off first.

    An unsaid `favorable` is taken as true for the order, and names nobody as harmed.
    """
    family = Family(Against.SUREST, pairs.pair_count)
    judging = Judging(rate.name, family, tolerance, favorable, pairs.pair_alpha)
    gaps, ratios = pairs.all_pairs
    sign = 1 if rate.higher_harms(favorable is not False) else -1
    trails = pairs.are_defined & (sign * gaps.estimate > 0)
    surest = np.where(trails, gaps.low if sign > 0 else -gaps.high, -np.inf).argmax(axis=1)
    contrasts = []
    for group in np.argsort(-sign * pairs.values, kind="stable").tolist():
        if trails[group].any():
            pair = group, int(surest[group])
            sides = pairs.side(pair[0]), pairs.side(pair[1])
            contrasts.append(judging.contrast(Raw(), sides, gaps.item(pair), ratios.item(pair)))
    return contrasts


def spread(name: str, parts: list[Pairs], tolerance: Tolerance, favorable: bool | None) -> Contrast:
    """Of one metric, or of a criterion's rates. Its sides are the two that most surely differ."""
    whole = worst_of([part.range for part in parts])
    # A breach rests on the rate with the highest lower limit, and the estimate on the widest.
    end = "low" if whole.difference.low > tolerance.in_units else "estimate"
    behind = max(parts, key=lambda part: np.nan_to_num(getattr(part.range.difference, end), nan=2))
    lacking = max(parts, key=lambda part: part.range.undefined)
    higher, lower = map(behind.side, behind.surest_apart) if behind.surest_apart else [_NOBODY] * 2
    return Contrast(
        name,
        Spread(behind.estimated.quantity.name, behind.range.difference.estimate, whole.undefined),
        Family(Against.EACH_OTHER),
        higher,
        lower,
        tolerance.limits,
        favorable,
        whole.difference,
        whole.ratio,
        tolerance.standardized(whole.difference, behind.pair_alpha),
        lacking.doubt(list(range(len(lacking.defined)))),
    )


def as_fairness(spread: Contrast, interval: Interval) -> Record:
    """A row of the table `fairness`."""
    assert isinstance(spread.scope, Spread)
    judged = {"verdict": spread.verdict, "groups_undefined": spread.scope.undefined}
    return {"metric": spread.metric} | interval.columns() | judged
