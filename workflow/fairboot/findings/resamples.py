"""What a study's resamples show, for the paper's questions."""

from collections import Counter
from statistics import mean, median

from fairboot.core.contrast import Against
from fairboot.core.metrics import CRITERIA
from fairboot.core.records import Record, about, is_missing, subject, where
from fairboot.findings.evidence import Evidence

USUALLY = 0.95  # of the resamples
CHANGES = "changes"
NO_GAP = "no gap"
BY_CHANCE = "by chance"
NAMED = "named"


def typical_deviation(variances: list[float]) -> float:
    return mean(variances) ** 0.5


def swing_beside_accuracy(evidence: Evidence) -> float | None:
    """The paper's finding: how many times as far fairness typically swings as accuracy does."""
    tests = evidence.on_lead_measure("ftest") if evidence.trains else []
    ratios = [test["ratio"] for test in tests if not is_missing(test["ratio"])]
    return median(ratios) ** 0.5 if ratios else None


def usual_harm(evidence: Evidence, points: Record) -> tuple[str, str | None]:
    """Whether one group is `NAMED` as the worst off in a model's resamples, and which."""
    group, count = Counter[int](points["harmed"]).most_common(1)[0]
    if count < USUALLY * len(points["harmed"]):
        return CHANGES, None
    if group < 0:
        return NO_GAP, None
    # Resamples repeat the sample's own luck, so a tiny group can be last in all of them by chance.
    name = points["groups"][group]
    criterion = CRITERIA[points["metric"]]
    model = subject(points)
    (fairness,) = about(where(evidence.tables["fairness"], metric=criterion.name), model)
    is_unequal = fairness["low"] > 0 if criterion.ideal == 0 else fairness["high"] < 1
    is_harmed = any(
        harm.real
        for harm in evidence.contrasts
        if (harm.subject, harm.against, harm.group.name) == (model, Against.SUREST, name)
        and harm.metric in criterion.rates
    )
    return (NAMED, name) if is_unequal and is_harmed else (BY_CHANCE, None)
