"""Widen each model's intervals for the number of models in its study.

That is done here, so that adding a model leaves the others' own results as they are.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import ndtri

from fairboot.core.analysis import Analysis
from fairboot.core.contrast import Against, Contrast, FurtherRows, within
from fairboot.core.interval import Interval
from fairboot.core.metrics import CRITERIA, IMPACT, RATES
from fairboot.core.records import NAN, Record, is_missing, subject
from fairboot.core.scopes import Period, Recent, Search, Spread, Subgroup
from fairboot.core.standard import Standard
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN, Gaps
from fairboot.findings.gate import standing
from fairboot.stats.contrasts.decisions import on_scale_of

_OWN_RISK = Period | Recent | Search  # a monitor's looks are past, and a search only clears


@cache
def _critical(alpha: float, intervals: int) -> float:
    return float(-ndtri(alpha / intervals / 2))


def _stretched(interval: Interval, factor: float, reach: float) -> Interval:
    estimate, low, high = interval
    if is_missing(low) or not np.isfinite(estimate):
        return interval
    low, high = (estimate + factor * (end - estimate) for end in (low, high))
    return Interval(estimate, max(low, -reach), min(high, reach))


def _stretched_ratio(ratio: Interval, factor: float) -> Interval:
    estimate, low, high = ratio
    if 0 < estimate < np.inf:
        return Interval(estimate, *(estimate * (end / estimate) ** factor for end in (low, high)))
    # A group with no cases has a limit that grows as the square of the critical value.
    return Interval(estimate, low / factor**2, high * factor**2)


def _gaps(contrast: Contrast, factor: float) -> Gaps:
    gaps = contrast.gaps
    wide = Gaps(
        _stretched(gaps.difference, factor, 1 if contrast.metric in RATES else np.inf),
        _stretched_ratio(gaps.ratio, factor),
        _stretched_ratio(gaps.complement, factor),
        _stretched(gaps.standardized, factor, np.inf),
    )
    if isinstance(contrast.scope, Spread):  # whose outer limits need no adjustment
        return Gaps(
            gaps.difference._replace(low=max(wide.difference.low, 0.0)),
            gaps.ratio._replace(high=min(wide.ratio.high, 1.0)),
            gaps.complement._replace(high=min(wide.complement.high, 1.0)),
            gaps.standardized._replace(low=max(wide.standardized.low, 0.0)),
        )
    if contrast.against == Against.HIGHEST and gaps.ratio.high <= 1:
        wide = wide._replace(ratio=wide.ratio._replace(high=min(wide.ratio.high, 1.0)))
    if contrast.against == Against.LOWEST and gaps.ratio.low >= 1:
        wide = wide._replace(ratio=wide.ratio._replace(low=max(wide.ratio.low, 1.0)))
    return contrast.limits.cut(wide).item() if contrast.verdict == WITHIN else wide


def _further_rows(contrast: Contrast, growth: float, people: dict[tuple, Record]) -> FurtherRows:
    """What makes each side `growth` times as large as it had to be."""
    sides = contrast.group, contrast.rival or contrast.other
    rows = [people[contrast.subject, side.name] for side in sides]
    has = [row[key] or NAN for key in ("rows", "clusters") for row in rows]
    needs = np.zeros(4) if contrast.verdict == EXCEEDS else np.array(contrast.to_settle)
    return FurtherRows(*np.ceil((has + needs) * growth - has).tolist())


def _widened(
    contrast: Contrast, models: int, standard: Standard, people: dict[tuple, Record]
) -> Contrast:
    if isinstance(contrast.scope, _OWN_RISK):
        return contrast
    family = contrast.family
    alpha = 1 - standard.confidence
    before = _critical(alpha, family.size * family.sets)
    after = _critical(alpha, family.size * family.sets * models)
    wide = replace(
        contrast,
        **_gaps(contrast, after / before)._asdict(),
        family=family._replace(sets=family.sets * models),
        to_rival=_stretched_ratio(contrast.to_rival, after / before),
        detectable_gap=contrast.detectable_gap * after / before,
    )
    is_sized = not is_missing(contrast.detectable_gap) or contrast.against == Against.HIGHEST
    observed = Gaps(*(Interval(*[scale.estimate] * 3) for scale in contrast.gaps))
    if wide.verdict != INCONCLUSIVE or not is_sized or not contrast.limits.any_broken(observed):
        return wide
    luck = float(ndtri(standard.power))
    growth = ((after + luck) / (before + luck * (contrast.verdict != EXCEEDS))) ** 2
    return replace(wide, to_settle=_further_rows(contrast, growth, people))


def _measures(spreads: list[Contrast]) -> Iterator[tuple[str, Contrast, Interval]]:
    """The rows of `fairness` that these stand for."""
    for spread in spreads:
        if spread.decisions and spread.favorable is not False:
            yield IMPACT, spread, spread.ratio
        elif spread.metric in CRITERIA:
            yield spread.metric, spread, on_scale_of(CRITERIA[spread.metric], spread)
        elif spread.metric not in RATES:
            yield spread.metric, spread, spread.difference


def with_measures_of(rows: list[Record], contrasts: list[Contrast]) -> list[Record]:
    """Rows of fairness metrics, with the intervals and verdicts that these contrasts have."""
    judged = {
        (spread.subject, name): interval.columns() | {"verdict": spread.verdict}
        for name, spread, interval in _measures(within(contrasts, Spread))
    }
    return [
        row | judged.get((subject(row), row["metric"]), {}) if _is_measure(row) else row
        for row in rows
    ]


def _is_measure(row: Record) -> bool:
    return bool(row["verdict"]) and not row.get("group")


def allowing_for_models(analysis: Analysis, standard: Standard) -> Analysis:
    """Each interval grows as Bonferroni's share would make a normal one. `within` needs none."""
    judged = (x for x in analysis.contrasts if x.is_judged and not isinstance(x.scope, _OWN_RISK))
    models = len({contrast.subject.model for contrast in judged})
    if models < 2 or not standard.joint:
        return analysis
    people = {(subject(row), row["group"]): row for row in analysis.tables["people"]}

    def widened(contrasts: list[Contrast]) -> list[Contrast]:
        wide = (_widened(contrast, models, standard, people) for contrast in contrasts)
        return [x for x in wide if x.real or not isinstance(x.scope, Subgroup)]

    contrasts = widened(analysis.contrasts)
    tables = analysis.tables.copy()
    tables["fairness"] = with_measures_of(
        tables["fairness"], [x for x in contrasts if x.split == 0]
    )
    tables["across_splits"] = with_measures_of(tables["across_splits"], standing(contrasts))
    return Analysis(contrasts, tables, widened(analysis.public))
