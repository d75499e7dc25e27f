"""Where the plain regression tells another story than the flexible figure."""

from typing import NamedTuple

from fairboot.core.contrast import Against, Contrast, against, within
from fairboot.core.records import subject
from fairboot.core.scopes import Adjusted
from fairboot.findings.evidence import Evidence

# They disagree if they are further apart than each of these shares.
OF_WIDTH = 0.25  # of the flexible interval, which is a standard error or more
OF_GAP = 0.25
OF_TOLERANCE = 0.1


class Disagreement(NamedTuple):
    flexible: Contrast
    plain: float


def disagreements(evidence: Evidence) -> list[Disagreement]:
    plain = {
        (subject(row), row["metric"], row["group"]): row["gap"]
        for row in evidence.tables["regression"]
    }
    found = []
    for gap in against(within(evidence.contrasts, Adjusted), Against.REFERENCE):
        implied = plain.get((gap.subject, gap.metric, gap.group.name))
        if implied is None or gap.decisions or gap.split != 0:
            continue
        estimate, low, high = gap.difference
        sizes = OF_WIDTH * (high - low), OF_GAP * abs(estimate), OF_TOLERANCE * gap.tolerance
        if all(abs(implied - estimate) > size for size in sizes):
            found.append(Disagreement(gap, implied))
    return found
