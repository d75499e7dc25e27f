"""A contrast as a claim: that one group is worse off than the other, and how surely."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from math import inf, log
from operator import attrgetter

from fairboot.core.contrast import EXCLUDED, Against, Contrast, Limits, Side, against, by, within
from fairboot.core.interval import Interval
from fairboot.core.quantities import group_metric, is_quantity
from fairboot.core.records import Subject, is_missing, subject
from fairboot.core.scopes import Adjusted, Alarm, CutOff, Period, Raw, Subgroup
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHIN
from fairboot.findings.evidence import Evidence
from fairboot.findings.series import every_series
from fairboot.stats.estimators.critical import widening


class Severity(IntEnum):
    BEYOND = 0
    REAL = 1  # and perhaps beyond the limit
    BEYOND_AS_OBSERVED = 2
    REAL_WITHIN = 3
    OPEN = 4
    NO_VALUE = 5
    INSIDE = 6


def _comes_first(contrast: Contrast) -> bool:
    """Whether its group is the worse off. An unsaid `favorable` is taken as true.

    A subgroup comes first in any case, since it is what was found.
    """
    if contrast.against in (Against.HIGHEST, Against.LOWEST, Against.REST):
        return True
    if contrast.metric == "calibration_bias":
        return not abs(contrast.group.value) < abs(contrast.other.value)
    is_higher = contrast.difference.estimate > 0
    if contrast.decisions == "favorable":
        return not is_higher
    harmed = group_metric(contrast.metric).harmed(
        "higher", "lower", contrast.favorable is not False
    )
    return harmed is None or (harmed == "higher") == is_higher


def _size(contrast: Contrast) -> Interval:
    """A gap without its sign; or a ratio, as the lower ÷ the higher unless it has a ceiling."""
    if contrast.band is None:
        difference = contrast.difference
        return (
            difference.negated()
            if (contrast.exact or contrast).difference.estimate < 0
            else difference
        )
    ratio, low, high = contrast.ratio
    if is_missing(ratio) and not is_missing(low):  # its denominator is 0
        ratio = high = inf
    if ratio > 1 and contrast.against != Against.LOWEST:
        return Interval(1 / ratio, 1 / high, 1 / low if low else inf)
    return Interval(ratio, low, high)


@dataclass(frozen=True, eq=False)
class Claim:
    contrast: Contrast

    @property
    def subject(self) -> Subject:
        return self.contrast.subject

    @property
    def metric(self) -> str:
        return self.contrast.metric

    @property
    def verdict(self) -> str:
        return self.contrast.verdict

    @cached_property
    def scope(self) -> type:
        """Its kind: `Raw`, `Adjusted`, `CutOff`, `Subgroup` or `Period`."""
        scope = self.contrast.scope
        return Raw if isinstance(scope, Raw) else Period if self.is_alarm else type(scope)

    @property
    def is_alarm(self) -> bool:
        return isinstance(self.contrast.scope, Alarm)

    @property
    def is_ratio(self) -> bool:
        return self.contrast.band is not None

    @property
    def reference(self) -> str | None:
        """The group that was fixed beforehand as the one to compare with, if it has one."""
        is_fixed = self.contrast.against in (Against.REFERENCE, Against.EXTREME)
        return self.contrast.other.name if is_fixed else None

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        group = self.contrast.group
        other = self.contrast.other
        return (
            (group, other) if _comes_first(self.contrast.exact or self.contrast) else (other, group)
        )

    @property
    def worse(self) -> Side:
        return self._sides[0]

    @property
    def better(self) -> Side:
        return self._sides[1]

    @property
    def names(self) -> tuple[str, str]:
        return self.worse.name, self.better.name

    @cached_property
    def size(self) -> Interval:
        return _size(self.contrast)

    @property
    def limit(self) -> float:
        """What its size is held to."""
        if self.contrast.band is None:
            return self.contrast.tolerance
        floor, ceiling = self.contrast.band
        return floor or ceiling

    @property
    def has_floor(self) -> bool:
        """Whether it must stay above its limit."""
        return self.is_ratio and self.limit < 1

    @cached_property
    def _from_equality(self) -> tuple[float, float]:
        """How far the estimate lies from no difference, and its nearer limit."""
        estimate, low, high = _size(self.contrast.exact or self.contrast)
        if not self.is_ratio:
            return estimate, low
        ratio, near = (estimate, high) if estimate <= 1 else (1 / estimate, 1 / max(low, 1e-300))
        return (-log(ratio), -log(near)) if ratio > 0 else (1.0, 1 - near)

    def is_real(self, alpha: float, families: int = 1) -> bool:
        """Whether it stays apart from equality as the pick of so many families of intervals."""
        distance, near = self._from_equality
        stretch = widening(alpha / self.contrast.family.size, families)
        return self.is_alarm or distance > stretch * (distance - near)

    @property
    def reach(self) -> float:
        """Its size, on a scale on which those of other metrics can be ranked."""
        distance = self._from_equality[0]
        return distance / self.limit if self.limit and not self.is_ratio else distance

    @property
    def stands_apart(self) -> bool:
        """Whether its own interval excludes equality."""
        return self.severity in (Severity.BEYOND, Severity.REAL, Severity.REAL_WITHIN)

    @property
    def standing(self) -> float:
        """The worse-off side's value, signed so that the lower is the worse."""
        return self.worse.value if self.worse.value < self.better.value else -self.worse.value

    @cached_property
    def severity(self) -> Severity:
        if self.verdict in (EXCEEDS, UNDEFINED):
            return Severity.BEYOND if self.verdict == EXCEEDS else Severity.NO_VALUE
        if self._from_equality[1] > 0:
            return Severity.REAL_WITHIN if self.verdict == WITHIN else Severity.REAL
        if self.verdict == WITHIN:
            return Severity.INSIDE
        estimate = self.size.estimate
        is_beyond = estimate < self.limit if self.has_floor else estimate > self.limit
        return Severity.BEYOND_AS_OBSERVED if is_beyond else Severity.OPEN


def _gaps(evidence: Evidence, raw: list[Contrast]) -> Iterator[Contrast]:
    """Those over all of a study's splits take the place of the first split's."""
    gaps = against(raw, Against.REFERENCE)
    key = attrgetter("subject", "metric", "group.name")
    pooled = {key(gap): gap for gap in gaps if gap.split is None}
    first_split = sorted((x for x in gaps if x.split == 0), key=lambda x: is_quantity(x.metric))
    yield from (pooled.get(key(gap), gap) for gap in first_split)
    references = {gap.subject: gap.other.name for gap in gaps}

    def has_reference(contrast: Contrast) -> bool:
        """Such a gap is there already, with a narrower interval."""
        return references[contrast.subject] in (contrast.group.name, contrast.other.name)

    floor = evidence.config["ratio_tolerance"]
    for harm in against(raw, Against.SUREST):
        if not has_reference(harm):
            yield harm
        if f"{harm.metric}_ratio" in evidence.chosen:
            yield replace(harm, limits=Limits(ratio=(floor, 1 / floor)))
    for spread in against(raw, Against.EACH_OTHER):
        if is_quantity(spread.metric) and spread.verdict == EXCEEDS and not has_reference(spread):
            gap = spread.difference._replace(estimate=spread.group.value - spread.other.value)
            # Another group may be too small to judge, which takes nothing from this pair's breach.
            yield replace(spread, difference=gap, declined=None)


def _ratios(raw: list[Contrast]) -> Iterator[Contrast]:
    """Each group's impact ratio, and then its ratio of adverse decisions."""
    adverse = {(x.subject, x.group.name): x for x in against(raw, Against.LOWEST)}
    for impact in against(raw, Against.HIGHEST):
        if impact.reason == EXCLUDED:
            continue
        if impact.group.name != impact.other.name or impact.verdict == UNDEFINED:
            yield impact
        ratio = adverse[impact.subject, impact.group.name]
        if ratio.verdict in (EXCEEDS, INCONCLUSIVE) and ratio.group.value > ratio.other.value:
            yield ratio


def _adjusted(adjusted: list[Contrast]) -> Iterator[Contrast]:
    for contrast in against(adjusted, Against.REFERENCE, Against.EXTREME):
        if not (contrast.decisions and contrast.declined):
            yield contrast


def _cut_offs(evidence: Evidence, raw: list[Contrast]) -> Iterator[Claim]:
    """For a score with no decisions, and no breach of its own: each gap where it is gravest.

    A round cut-off comes first if it shows as much, so that a page can say the same.
    """
    gaps = against(raw, Against.REFERENCE)
    measured = {gap.subject for gap in gaps if is_quantity(gap.metric)}
    answered = set(map(subject, evidence.tables["counts"]))
    answered |= {gap.subject for gap in gaps if gap.verdict == EXCEEDS}
    cut_offs = [x for x in within(evidence.contrasts, CutOff) if x.subject not in answered]
    if evidence.chosen and measured:
        cut_offs = [x for x in cut_offs if x.metric in evidence.rates]

    def order(claim: Claim) -> tuple:
        assert isinstance(claim.contrast.scope, CutOff)
        return claim.severity, not claim.contrast.scope.is_round, -claim.size.low

    for path in by(cut_offs, lambda x: (x.subject, x.metric, x.group.name)).values():
        claim = min(map(Claim, path), key=order)
        if claim.severity <= Severity.REAL or claim.subject not in measured:
            yield claim


def every_claim(evidence: Evidence) -> list[Claim]:
    contrasts = evidence.contrasts
    raw = within(contrasts, Raw)
    claimed = [series.standing for series in every_series(contrasts)]
    claimed += within(contrasts, Subgroup)
    claimed += [*_gaps(evidence, raw), *_ratios(raw), *_adjusted(within(contrasts, Adjusted))]
    return [*map(Claim, claimed), *_cut_offs(evidence, raw)]
