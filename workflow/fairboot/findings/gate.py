"""The contrasts that are judged, and those of them that fail a gate."""

from collections.abc import Iterable

from fairboot.core.contrast import EXCLUDED, Against, Contrast, Reason, against, by, within
from fairboot.core.scopes import Adjusted, Part, Raw, Recent, Search, Stratum, Subgroup
from fairboot.core.verdicts import EXCEEDS, WITHIN, WORST_FIRST
from fairboot.findings.series import BLIND, beyond_single_gaps, every_series

FOUR_FIFTHS = 0.8
ROUNDING = 1e-12  # a ratio of exactly four fifths is not below it


def is_below_four_fifths(impact: Contrast) -> bool:
    """The plain flag on the ratio as observed."""
    return impact.ratio.estimate < FOUR_FIFTHS - ROUNDING


def worst_first(contrasts: Iterable[Contrast]) -> list[Contrast]:
    return sorted(contrasts, key=lambda contrast: WORST_FIRST.index(contrast.verdict))


def _of_metric(raw: list[Contrast]) -> list[Contrast]:
    """The gaps to the reference, and whatever the other pairs add to them."""
    gaps = against(raw, Against.REFERENCE)
    reference = {gap.other.name for gap in gaps}
    # Two groups on either side of the reference can be far apart, though neither is far from it.
    gaps += [
        harm
        for harm in against(raw, Against.SUREST)
        if harm.real and reference.isdisjoint((harm.group.name, harm.other.name))
    ]
    if all(gap.verdict == WITHIN or gap.group.is_small for gap in gaps):
        gaps += against(raw, Against.EXTREME)
    verdicts = {gap.verdict for gap in gaps}
    return gaps + [
        spread
        for spread in against(raw, Against.EACH_OTHER)
        if spread.family.size > 1 and verdicts == {WITHIN}
    ]


def _raw(raw: list[Contrast]) -> list[Contrast]:
    ratios = [x for x in against(raw, Against.HIGHEST, Against.LOWEST) if x.reason != EXCLUDED]
    by_metric = by(raw, lambda contrast: contrast.metric).values()
    return ratios + [contrast for of_metric in by_metric for contrast in _of_metric(of_metric)]


def why_unadjusted(raw: Contrast, adjusted: list[Contrast]) -> Reason | None:
    """Why it counts as it is, where the adjusted gaps of its model are asked for."""
    alike = [gap for gap in adjusted if gap.metric == raw.metric]
    if raw.decisions == "adverse" or not alike:
        return Reason("not_adjustable")
    for gap in alike:
        if gap.reason == "no_match" and gap.group.name in (raw.group.name, raw.other.name):
            return gap.declined
    return None


def _standing(contrasts: list[Contrast]) -> list[Contrast]:
    """Those over all of a study's splits take the place of the first split's."""
    pooled = {(type(x.scope), x.metric) for x in contrasts if x.split is None}
    pooled |= {(Stratum, x.metric) for x in contrasts if pooled}
    return [
        contrast
        for contrast in contrasts
        if contrast.split == (None if (type(contrast.scope), contrast.metric) in pooled else 0)
    ]


def standing(contrasts: list[Contrast]) -> list[Contrast]:
    """What is known of each model at last."""
    by_subject = by(contrasts, lambda contrast: contrast.subject).values()
    return [contrast for of_subject in by_subject for contrast in _standing(of_subject)]


def _of_subject(contrasts: list[Contrast], gate_on: str) -> list[Contrast]:
    every_adjusted = within(contrasts, Adjusted)
    contrasts = [contrast for contrast in contrasts if contrast.is_judged]
    raw = _raw(within(contrasts, Raw))
    if gate_on == "adjusted" and every_adjusted:
        raw = [contrast for contrast in raw if why_unadjusted(contrast, every_adjusted)]
    adjusted = [] if gate_on == "raw" else within(contrasts, Adjusted)
    adjusted += [gap for gap in within(contrasts, Stratum) if gap.verdict == EXCEEDS]
    for stage in by(within(contrasts, Part), lambda contrast: contrast.scope).values():
        raw += _raw(stage)
    series = every_series(contrasts)
    watched = [x for x in contrasts if isinstance(x.scope, Subgroup | Search | Recent)]
    return adjusted + raw + beyond_single_gaps(series) + [gap.standing for gap in series] + watched


def judged(contrasts: list[Contrast], gate_on: str = "both") -> list[Contrast]:
    """The findings are chosen from these, and a gate looks at them all."""
    by_subject = by(standing(contrasts), lambda contrast: contrast.subject).values()
    return [contrast for of_subject in by_subject for contrast in _of_subject(of_subject, gate_on)]


def failures(contrasts: list[Contrast], fail_on: str) -> list[Contrast]:
    """`exceeds` fails on shown harm, and `inconclusive` on all that is not shown to be within.

    A monitor that is blind in its latest period fails both.
    """
    failing = {EXCEEDS} if fail_on == EXCEEDS else set(WORST_FIRST) - {WITHIN}
    return [x for x in contrasts if x.verdict in failing or x.reason in BLIND]
