"""Whether a gap in the selection rate comes from the labels, and not from the errors."""

from typing import NamedTuple

from fairboot.core.metrics import SELECTION
from fairboot.core.records import about
from fairboot.core.scopes import Raw
from fairboot.core.verdicts import WITHIN
from fairboot.findings.claims import Claim
from fairboot.findings.evidence import Evidence
from fairboot.findings.focus import FLAGGED, MISSED

MOST_FROM_ERRORS = 1 / 3  # of the gap


class BaseRates(NamedTuple):
    """Of a claim's two groups. It `is_sure` if both error rates are within the tolerance."""

    worse: float
    better: float
    is_sure: bool


def explaining(evidence: Evidence, gaps: list[Claim], claim: Claim) -> BaseRates | None:
    """`gaps` are those to the reference, in every metric."""
    if (claim.metric, claim.scope) != (SELECTION.name, Raw) or not claim.is_real:
        return None
    errors = {
        gap.metric: gap
        for gap in gaps
        if (gap.subject, gap.scope, set(gap.names)) == (claim.subject, Raw, set(claim.names))
        and gap.metric in (MISSED, FLAGGED)
    }
    if len(errors) < 2 or any(x.is_real and x.verdict != WITHIN for x in errors.values()):
        return None
    counts = {row["group"]: row for row in about(evidence.tables["counts"], claim.subject)}
    if not counts:  # as the groups are estimated
        return None
    worse, better = (
        (row["fn"] + row["tp"]) / (row["tn"] + row["fp"] + row["fn"] + row["tp"] or 1)
        for row in (counts[name] for name in claim.names)
    )
    missed, flagged = (
        errors[name].gaps.difference.estimate * (1 if errors[name].names == claim.names else -1)
        for name in (MISSED, FLAGGED)
    )
    from_errors = (1 - worse) * flagged - worse * missed
    if not abs(from_errors) <= MOST_FROM_ERRORS * abs(claim.worse.value - claim.better.value):
        return None
    held = (gap.contrast.limits.held(gap.contrast.gaps)["difference"] for gap in errors.values())
    return BaseRates(worse, better, all(held))
