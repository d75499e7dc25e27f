"""The contrasts that a gate looks at, and those that fail it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from fairboot.core.contrast import EXCLUDED, Against, Contrast, against, by, within
from fairboot.core.metrics import CRITERIA, RATES, metrics_behind
from fairboot.core.scopes import Adjusted, Raw, Search, Subgroup
from fairboot.core.verdicts import EXCEEDS, WITHIN, WORST_FIRST
from fairboot.findings.focus import Focus
from fairboot.findings.series import BLIND, beyond_single_gaps, every_series

FOUR_FIFTHS = 0.8
ROUNDING = 1e-12  # a ratio of exactly four fifths is not below it


def is_below_four_fifths(impact: Contrast) -> bool:
    """The plain flag on the ratio as observed."""
    return impact.ratio.estimate < FOUR_FIFTHS - ROUNDING


def worst_first(contrasts: Iterable[Contrast]) -> list[Contrast]:
    return sorted(contrasts, key=lambda contrast: WORST_FIRST.index(contrast.verdict))


def _adjusted(adjusted: list[Contrast], focus: Focus) -> list[Contrast]:
    """Where impact ratios alone count, a ratio stands for its gap."""
    ratios = {(x.metric, x.against, x.group.name) for x in adjusted if x.decisions}
    return [
        contrast
        for contrast in against(adjusted, Against.REFERENCE, Against.EXTREME)
        if focus.covers(contrast.metric)
        and (
            contrast.decisions
            or not focus.is_impact_alone
            or (contrast.metric, contrast.against, contrast.group.name) not in ratios
        )
    ]


def _raw(raw: list[Contrast], focus: Focus) -> list[Contrast]:
    """Ratios, then gaps, then spreads; and within each metric, the worst-off group first."""
    harms = against(raw, Against.SUREST)
    places = {(harm.metric, harm.group.name): at for at, harm in enumerate(harms)}

    def place(contrast: Contrast) -> int:
        return places.get((contrast.metric, contrast.group.name), len(places))

    ratios = against(raw, Against.HIGHEST) if focus.has_impact else []
    ratios += [ratio for ratio in against(raw, Against.LOWEST) if ratio.limits]
    ratios = [ratio for ratio in ratios if ratio.reason != EXCLUDED]
    gaps = [gap for gap in against(raw, Against.REFERENCE) if focus.names(gap.metric)]
    gaps_by_metric = Counter(gap.metric for gap in gaps)
    # Such a gap breaks its criterion, though the wider limits of all pairs may not show that.
    broken = {x.metric for x in against(raw, Against.EACH_OTHER) if x.verdict == EXCEEDS}
    gaps += [
        gap
        for gap in against(raw, Against.REFERENCE)
        if gap.verdict == EXCEEDS
        and focus.covers_gaps(gap.metric)
        and not focus.names(gap.metric)
        and broken.isdisjoint(focus.criteria)
    ]
    # Two groups on either side of the reference can be far apart, though neither is far from it.
    others = [
        harm
        for harm in harms
        if harm.verdict == EXCEEDS
        and harm.metric in gaps_by_metric
        and gaps[0].other.name not in (harm.group.name, harm.other.name)
    ]
    spreads = [
        spread
        for spread in against(raw, Against.EACH_OTHER)
        # The spread of two groups is their gap again, and impact ratios count group by group.
        if (gaps_by_metric[spread.metric] > 1 and not spread.decisions)
        or spread.metric in focus.criteria
    ]
    judged = sorted(ratios, key=place) + sorted(gaps + others, key=place) + spreads
    return sorted(judged, key=lambda x: x.metric not in RATES and x.metric not in CRITERIA)


def _is_replaced(raw: Contrast, adjusted: list[Contrast], focus: Focus) -> bool:
    """What was asked for and cannot be adjusted counts as it is, as does a group with no match."""
    alike = [gap for gap in adjusted if gap.metric in metrics_behind(raw.metric)]
    if raw.decisions == "adverse" or (focus.chosen and not alike):
        return False
    unmatched = {gap.group.name for gap in alike if gap.reason == "no_match"}
    return raw.against == Against.EACH_OTHER or raw.group.name not in unmatched


def _of_subject(contrasts: list[Contrast], focus: Focus, gate_on: str) -> list[Contrast]:
    adjusted = within(contrasts, Adjusted)
    raw = _raw(within(contrasts, Raw), focus)
    if gate_on == "adjusted" and adjusted:
        raw = [contrast for contrast in raw if not _is_replaced(contrast, adjusted, focus)]
    series = every_series(contrasts)
    watched = within(contrasts, Subgroup) + within(contrasts, Search)
    watched += beyond_single_gaps(series) + [gap.standing for gap in series]
    watched = [x for x in watched if focus.covers(x.metric) or x.reason in BLIND]
    return ([] if gate_on == "raw" else _adjusted(adjusted, focus)) + raw + watched


def judged(
    contrasts: list[Contrast], chosen: Sequence[str] | None, gate_on: str = "both"
) -> list[Contrast]:
    """On the chosen metrics or on all, in the first split: the worst verdicts and groups first."""
    focus = Focus(chosen or ())
    first_split = (contrast for contrast in contrasts if contrast.split == 0)
    return worst_first(
        contrast
        for of_subject in by(first_split, lambda x: x.subject).values()
        for contrast in _of_subject(of_subject, focus, gate_on)
    )


def failures(contrasts: list[Contrast], fail_on: str) -> list[Contrast]:
    """`exceeds` fails on shown harm, and `inconclusive` on all that is not shown to be within.

    A monitor that is blind in its latest period fails both.
    """
    failing = {EXCEEDS} if fail_on == EXCEEDS else set(WORST_FIRST) - {WITHIN}
    return [x for x in contrasts if x.verdict in failing or x.reason in BLIND]
