"""Every group's finding in every rate, for one model and attribute, the most serious first."""

from dataclasses import dataclass
from math import inf

from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN
from fairboot.findings.claims import Claim, Severity


@dataclass(frozen=True)
class Finding:
    """What is known of how one group fares in one rate.

    Attributes
    ----------
    claims
        A gap, and the ratios that add to it, in the order in which they are said.
    is_worst_off
        Whether it fares worst of all, where some group is shown to be harmed.
    """

    group: str
    claims: list[Claim]
    is_worst_off: bool

    @property
    def gravest(self) -> Claim:
        return min(self.claims, key=lambda claim: (not claim.stands_apart, claim.severity))

    @property
    def is_open(self) -> bool:
        return not (self.gravest.stands_apart or self.is_worst_off)

    def needs_advice(self, claim: Claim) -> bool:
        """Whether to say what would settle it. A ratio's is said only if no gap's is."""
        is_only_ratios = all(other.is_ratio for other in self.claims)
        is_lone_impact = claim.contrast.decisions == "favorable" and is_only_ratios
        return claim.verdict == INCONCLUSIVE and (claim.reference is not None or is_lone_impact)


def _gaps_by_group(gaps: list[Claim]) -> dict[str, Claim]:
    """For each group, the strongest evidence that it is harmed, or else its unsettled gap."""
    by_group: dict[str, Claim] = {}
    gaps = sorted(gaps, key=lambda gap: (gap.severity, -gap.size.low))
    for gap in gaps:
        if gap.stands_apart:
            by_group.setdefault(gap.worse.name, gap)
    said = set(by_group.values())
    for gap in gaps:
        # With `favorable` unsaid, either side of a real gap may be the harmed one.
        is_open = gap.contrast.harmed is None if gap.stands_apart else gap.verdict != WITHIN
        if is_open and gap.reference is not None and gap not in said:
            by_group.setdefault(gap.contrast.group.name, gap)
    return by_group


def _adds_to(ratio: Claim, gap: Claim | None) -> bool:
    if ratio.verdict != INCONCLUSIVE:
        return ratio.verdict == EXCEEDS
    is_adverse = ratio.contrast.decisions == "adverse"
    return gap is None or is_adverse or ratio.size.estimate < ratio.limit


def _of_rate(claims: list[Claim]) -> list[Finding]:
    """From the worst-off group up."""
    gaps = [claim for claim in claims if not claim.is_ratio]
    measured = [gap for gap in gaps if gap.severity != Severity.NO_VALUE]
    by_group = _gaps_by_group(gaps)
    worst_off = None
    if any(gap.stands_apart for gap in gaps):
        widest = min(measured, key=lambda gap: (gap.standing, -gap.reach))
        worst_off = widest.worse.name
        by_group.setdefault(worst_off, widest)
    said = {group: [gap] for group, gap in by_group.items()}
    for ratio in claims:
        if ratio.contrast.decisions and _adds_to(ratio, by_group.get(ratio.worse.name)):
            said.setdefault(ratio.worse.name, []).append(ratio)
    places = {gap.worse.name: gap.standing for gap in measured}
    return [
        Finding(group, sorted(said[group], key=lambda x: x.verdict != EXCEEDS), group == worst_off)
        for group in sorted(said, key=lambda group: places.get(group, inf))
    ]


def ranked_findings(claims: list[Claim], rates: list[str]) -> list[Finding]:
    """By severity, and then in the order of `rates`."""
    findings = [
        finding
        for rate in rates
        for finding in _of_rate([claim for claim in claims if claim.metric == rate])
    ]
    return sorted(
        findings, key=lambda x: (x.is_open, not x.gravest.stands_apart, x.gravest.severity)
    )
