"""A contrast as it is told: who comes first, on which scale, and how grave it is."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from math import inf, log

from fairboot.core.contrast import Against, Contrast, Side
from fairboot.core.interval import Interval
from fairboot.core.quantities import SLOPE, group_metric
from fairboot.core.records import Subject, is_missing
from fairboot.core.scopes import Alarm, Period, Recent, Search, Spread
from fairboot.core.verdicts import EXCEEDS, UNDEFINED, WITHIN, Gaps
from fairboot.findings.series import BLIND

DIFFERENCE = "difference"
RATIOS = ("ratio", "complement")


class Severity(IntEnum):
    BEYOND = 0
    REAL = 1  # and perhaps beyond the limit
    BEYOND_AS_OBSERVED = 2
    REAL_WITHIN = 3
    OPEN = 4
    NO_VALUE = 5
    INSIDE = 6
    TOO_SMALL = 7


def is_of_a_pair(contrast: Contrast) -> bool:
    """Whether it sets one group against another, and so can be a claim."""
    if isinstance(contrast.scope, Spread | Search | Recent) or contrast.reason in BLIND:
        return False
    is_itself = contrast.group.name == (contrast.rival or contrast.other).name
    return not is_itself or contrast.verdict == UNDEFINED


def _log(ratio: float) -> float:
    return log(ratio) if ratio > 0 else -inf


def _pair(contrast: Contrast) -> tuple[Side, Side, Gaps]:
    """An impact ratio is told against the group that its verdict rests on."""
    if contrast.rival is None or contrast.rival.name == contrast.other.name:
        return contrast.group, contrast.other, contrast.gaps
    return contrast.group, contrast.rival, Gaps(ratio=contrast.to_rival)


@dataclass(frozen=True, eq=False)
class Claim:
    """Its `worse` side comes first. Where no harm is known, that is the higher."""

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
        """Its kind, such as `Raw`, `Adjusted`, `Subgroup` or `Period`."""
        return Period if self.is_alarm else type(self.contrast.scope)

    @property
    def is_alarm(self) -> bool:
        return isinstance(self.contrast.scope, Alarm)

    @property
    def _exact(self) -> Contrast:
        return self.contrast.exact or self.contrast

    @cached_property
    def harms(self) -> str | None:
        """Which of its sides is the worse off, "higher" or "lower", if that is known."""
        contrast = self.contrast
        if contrast.decisions and contrast.favorable is not None:
            return "lower" if contrast.decisions == "favorable" else "higher"
        return group_metric(self.metric).harmed("higher", "lower", contrast.favorable)

    @cached_property
    def _is_turned(self) -> bool:
        exact = self._exact
        group, other, _ = _pair(exact)
        if exact.against == Against.REST or is_missing(group.value - other.value):
            return False
        if group.value == other.value and exact.verdict != EXCEEDS:
            return False
        if self.metric == SLOPE:  # the one that is further from 1 comes first
            return abs(group.value - 1) < abs(other.value - 1)
        is_above = group.value > other.value if exact.is_ratio_alone else exact.is_above
        is_lower_first = self.harms == "lower" or exact.against == Against.HIGHEST
        return is_above == is_lower_first

    def _oriented(self, contrast: Contrast) -> tuple[Side, Side, Gaps]:
        group, other, gaps = _pair(contrast)
        if is_missing(gaps.ratio.estimate) and gaps.ratio.low > 0:  # over 0
            gaps = gaps._replace(ratio=gaps.ratio._replace(estimate=inf))
        if is_missing(gaps.complement.estimate) and gaps.complement.low > 0:
            gaps = gaps._replace(complement=gaps.complement._replace(estimate=inf))
        return (other, group, gaps.turned().item()) if self._is_turned else (group, other, gaps)

    @cached_property
    def _shown(self) -> tuple[Side, Side, Gaps]:
        return self._oriented(self.contrast)

    @property
    def worse(self) -> Side:
        return self._shown[0]

    @property
    def better(self) -> Side:
        return self._shown[1]

    @property
    def names(self) -> tuple[str, str]:
        return self.worse.name, self.better.name

    @property
    def gaps(self) -> Gaps:
        """The worse against the better."""
        return self._shown[2]

    def limit_on(self, scale: str) -> float:
        """The end of that scale's band which it lies towards."""
        if scale == DIFFERENCE:
            return self.contrast.tolerance
        floor, ceiling = self.contrast.limits.bands[scale]
        floor = floor or 1 / ceiling
        return floor if getattr(self.gaps, scale).estimate < 1 else 1 / floor

    @cached_property
    def _reaches(self) -> dict[str, tuple[float, float]]:
        """By scale, as shares of its limit: how far it lies from equality, and at least."""
        exact = self._exact
        gaps = self._oriented(exact)[2]
        reaches = {}
        for scale in exact.limits.bands:
            scale = scale if scale in RATIOS else DIFFERENCE
            ends: list[float] = list(getattr(gaps, scale))
            limit = exact.tolerance
            if scale in RATIOS:
                ends = [end if is_missing(end) else _log(end) for end in ends]
                limit = abs(log(self.limit_on(scale)))
            estimate, low, high = ends
            near = low if estimate >= 0 else -high
            if self.is_alarm:  # which has no interval
                near = abs(estimate)
            reaches[scale] = (
                0.0 if is_missing(estimate) else abs(estimate) / (limit or 1e-9),
                -inf if is_missing(near) else near / (limit or 1e-9),
            )
        return reaches

    @property
    def sure_harm(self) -> float:
        """Above 1 if a limit is shown to be broken, and above 0 if it is real."""
        return max((near for _, near in self._reaches.values()), default=-inf)

    @cached_property
    def evidence(self) -> float:
        """How many of its own margins of error it lies from equality."""
        reach, near = self._reaches.get(DIFFERENCE) or self._reaches.get("ratio") or (0.0, -inf)
        return reach / (reach - near) if inf > reach > near else 0.0

    @cached_property
    def scale(self) -> str:
        """That of the limit that decides. Points come first, unless only a ratio looks wrong."""
        deciding = [x if x in RATIOS else DIFFERENCE for x in self.contrast.deciding]
        if not deciding or self.contrast.declined:
            return "ratio" if self.contrast.is_ratio_alone else DIFFERENCE
        furthest = max(deciding, key=lambda scale: self._reaches[scale][self.verdict == EXCEEDS])
        if DIFFERENCE not in deciding:
            return furthest
        is_only_ratio = self._reaches[DIFFERENCE][0] <= 1 < self._reaches[furthest][0]
        return furthest if is_only_ratio and self.contrast.real else DIFFERENCE

    @property
    def is_ratio(self) -> bool:
        return self.scale in RATIOS

    @property
    def limit(self) -> float:
        return self.limit_on(self.scale)

    @cached_property
    def size(self) -> Interval:
        """The ratio, or the gap without its sign."""
        size: Interval = getattr(self.gaps, self.scale)
        return size.negated() if not self.is_ratio and size.estimate < 0 else size

    @property
    def values(self) -> tuple[float, float]:
        """Those that its scale compares."""
        if self.scale == "complement":
            return 1 - self.worse.value, 1 - self.better.value
        if self.is_ratio and not is_missing(self.worse.relative):
            return self.worse.relative, self.better.relative
        return self.worse.value, self.better.value

    @property
    def is_picked_pair(self) -> bool:
        """Whether a monitor has it only for being the widest, with no share of the error rate."""
        is_other_pair = self.contrast.against == Against.EXTREME and self.scope is Period
        return is_other_pair and self.verdict != EXCEEDS

    @property
    def is_real(self) -> bool:
        if self.contrast.rival is not None:
            return self.sure_harm > 0
        return self.contrast.real and not self.is_picked_pair

    @property
    def has_small_group(self) -> bool:
        return self.worse.is_small or self.better.is_small

    @cached_property
    def severity(self) -> Severity:
        if self.verdict == EXCEEDS:
            return Severity.BEYOND
        if self.verdict == WITHIN:
            return Severity.REAL_WITHIN if self.is_real else Severity.INSIDE
        is_harm_shown = self.is_real and self.harms and not self.better.is_small
        if self.has_small_group and not is_harm_shown:
            return Severity.TOO_SMALL
        if self.is_real:
            return Severity.REAL
        if self.verdict == UNDEFINED:
            return Severity.NO_VALUE
        is_beyond = any(reach > 1 for reach, _ in self._reaches.values())
        return Severity.BEYOND_AS_OBSERVED if is_beyond else Severity.OPEN
