"""Every group's finding in every rate, for one model and attribute, the most serious first."""

from dataclasses import dataclass
from math import inf

from fairboot.report.formats import what_would_settle
from fairboot.report.opening.claims import Claim, Gravity
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN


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
        return min(self.claims, key=lambda claim: (not claim.stands_apart, claim.gravity))

    @property
    def is_open(self) -> bool:
        return not (self.gravest.stands_apart or self.is_worst_off)

    @property
    def sentences(self) -> list[str]:
        said, has_gap = [], not all(claim.is_ratio for claim in self.claims)
        for claim in self.claims:
            record = claim.record
            said.append(record["adverse_sentence" if claim.decisions == "adverse" else "sentence"])
            if claim.verdict == INCONCLUSIVE and "reference" in record:
                said.append(what_would_settle(record))
            elif claim.verdict == INCONCLUSIVE and claim.decisions == "favorable" and not has_gap:
                said.append(what_would_settle(record, "rival"))
        return said


def _gaps_by_group(gaps: list[Claim]) -> dict[str, Claim]:
    """For each group, the strongest evidence that it is harmed, or else its unsettled gap."""
    found: dict[str, Claim] = {}
    gaps = sorted(gaps, key=lambda gap: (gap.gravity, -gap.interval[1]))
    for gap in gaps:
        if gap.stands_apart:
            found.setdefault(gap.sides[0], gap)
    said = set(found.values())
    for gap in (own for own in gaps if "reference" in own.record and own not in said):
        # With `favorable` unsaid, either side of a real gap may be the harmed one.
        if gap.record["harmed"] is None if gap.stands_apart else gap.verdict != WITHIN:
            found.setdefault(gap.record["group"], gap)
    return found


def _adds_to(ratio: Claim, gap: Claim | None) -> bool:
    if ratio.verdict != INCONCLUSIVE:
        return ratio.verdict == EXCEEDS
    return gap is None or ratio.decisions == "adverse" or ratio.interval[0] < ratio.limit


def _of_rate(claims: list[Claim]) -> list[Finding]:
    """From the worst-off group up."""
    gaps = [claim for claim in claims if not claim.is_ratio]
    by_group, worst_off = _gaps_by_group(gaps), None
    if any(gap.stands_apart for gap in gaps):
        measured = (gap for gap in gaps if gap.gravity != Gravity.NO_VALUE)
        widest = min(measured, key=lambda gap: (gap.standing, -gap.reach))
        by_group.setdefault(worst_off := widest.sides[0], widest)
    found = {group: [gap] for group, gap in by_group.items()}
    for ratio in (claim for claim in claims if claim.decisions):
        if _adds_to(ratio, by_group.get(group := ratio.sides[0])):
            found.setdefault(group, []).append(ratio)
    places = {gap.sides[0]: gap.standing for gap in gaps if gap.gravity != Gravity.NO_VALUE}
    return [
        Finding(group, sorted(found[group], key=lambda c: c.verdict != EXCEEDS), group == worst_off)
        for group in sorted(found, key=lambda group: places.get(group, inf))
    ]


def ranked_findings(claims: list[Claim], rates: list[str]) -> list[Finding]:
    """By gravity, and then in the order of `rates`."""
    findings = [
        finding
        for rate in rates
        for finding in _of_rate([claim for claim in claims if claim.metric == rate])
    ]
    return sorted(
        findings, key=lambda own: (own.is_open, not own.gravest.stands_apart, own.gravest.gravity)
    )
