"""What to do next, given what a report opens with."""

from collections.abc import Iterable

from fairboot.core.contrast import NOT_NOW, Against
from fairboot.core.metrics import RATES
from fairboot.core.quantities import CALIBRATION, NEED, SLOPE
from fairboot.core.records import GIVEN, about, is_missing, where
from fairboot.core.scopes import Adjusted, Alarm, Period, Raw, Stage, Stratum, Subgroup
from fairboot.core.verdicts import INCONCLUSIVE
from fairboot.findings.base_rates import explaining
from fairboot.findings.choice import Choice
from fairboot.findings.claims import Claim, Severity
from fairboot.findings.models import trials
from fairboot.findings.series import BLIND
from fairboot.report.formats import period_name, quoted, rough
from fairboot.report.reasons import further_rows
from fairboot.report.report import Report
from fairboot.report.words.caveats import CHECK_LABEL, RECALIBRATE, WIDER_CONTROLS, Caveat
from fairboot.report.words.findings import Sentence
from fairboot.spec.section import as_list

_LIKE_WITH_LIKE = "by comparing people who are alike in legitimate factors (an audit with controls)"
_CROSS_FIT = "test on everyone (cross_fit: 5 in the config)"


def _could_cross_fit(report: Report, datasets: Iterable[str]) -> bool:
    return not report.cross_fitted and any(map(report.is_split_at_random, datasets))


def _to_learn(report: Report, claim: Claim) -> str:
    """For groups that are estimated."""
    rows = about(report.tables["estimators"], claim.subject)
    needs = [row["known_needed"] for row in rows if row["metric"] == claim.metric]
    needed = max((x for x in needs if not is_missing(x)), default=None)
    people = sum(row["rows"] for row in about(report.tables["people"], claim.subject))
    how = "and give that as --group with --known-at-random"
    if needed is None:
        return f"learn the true group of more people, drawn at random, {how}"
    if needed > people:
        return (
            f"learn everyone's true group, {how}; even so, a gap this near its limit may take"
            f" {rough(needed)} people to settle"
        )
    return (
        f"learn the true group of about {rough(needed)} of these people, drawn at random, {how},"
        " which should settle this"
    )


def _to_settle(report: Report, claim: Claim) -> str:
    contrast = claim.contrast
    which = f"the gap of {' to '.join(map(quoted, claim.names))}"
    if contrast.reason == NOT_NOW:
        return "watch the next period; if each has few rows, make them longer (--every)"
    if contrast.reason == "many_unmatched":
        return WIDER_CONTROLS
    if contrast.is_assumed:
        return _to_learn(report, claim)
    if report.spec(claim.subject.dataset).get("known_at_random"):
        return f"learn the true group of more people, drawn at random, to settle {which}"
    if claim.scope is Period:
        return "keep monitoring, since each further period narrows the interval"
    if _could_cross_fit(report, [claim.subject.dataset]):
        return f"{_CROSS_FIT}, which narrows the intervals with no new data"
    if len(kinds := as_list(report.spec(claim.subject.dataset).get("cluster")) or []) > 1:
        both = " and ".join(map(quoted, kinds))
        return f"try more values of {both}, above all of the one with fewer, to settle {which}"
    is_sized = claim.scope in (Raw, Stage) and claim.metric in RATES and contrast.split is not None
    is_sized = is_sized and not is_missing(claim.size.estimate)
    if not is_sized or contrast.against not in (Against.REFERENCE, Against.HIGHEST):
        return f"gather more data, since these {report.nouns} cannot settle {which}"
    if needed := further_rows(contrast):
        return (
            f"gather more data: about {needed} should settle {which}, unless it is nearer its"
            " limit than it looks"
        )
    return f"judge {which} by its interval, as it lies too near the limit for more data to settle"


def _of_trained(report: Report) -> str:
    if where(report.tables["within_limits"], within=True):
        return "weigh the most accurate model that is within the limits against the one in use"
    tried = trials(report)
    unsettled = [row["dataset"] for row in where(tried, verdict=INCONCLUSIVE)]
    if where(tried, verdict="better"):
        return "weigh each mitigation's gain against its cost in accuracy"
    if _could_cross_fit(report, unsettled):
        return f"{_CROSS_FIT}, to learn with no new data whether a mitigation closes the gap"
    if unsettled:
        return "gather more data, to learn whether a mitigation closes the gap"
    which = "another" if tried else "a"
    return f"try {which} mitigation, to see whether it narrows the gap and at what cost"


def _of_breach(report: Report, choice: Choice, claim: Claim) -> str:
    scope = claim.contrast.scope
    if isinstance(scope, Alarm) and not scope.is_from_the_start:
        since = period_name(scope.since)
        return f"find out what changed around {since}: the model, its inputs or the people"
    if claim.scope is Subgroup:
        return f"find out why, on new data if you can, {_LIKE_WITH_LIKE}"
    if isinstance(scope, Stratum):
        return f"find out what is done differently in {quoted(scope.name)}"
    if isinstance(scope, Stage):
        return f"find out what is done differently at the stage {quoted(scope.name)}"
    if report.spec(claim.subject.dataset).get("multiclass"):
        return (
            "see which classes the errors fall on, since a group's mix of classes moves its"
            " accuracy too"
        )
    breaches = [other for other in choice.picked if other.severity == Severity.BEYOND]
    if any(other.metric in (CALIBRATION, SLOPE) for other in breaches):
        return RECALIBRATE
    if claim.metric == NEED:
        return "check what the score was trained to predict, since it understates one group's need"
    if report.is_matched(claim.subject):
        return "look for the cause in whatever decided, since every group was given the same cases"
    if explaining(report, choice.gaps, claim):
        return CHECK_LABEL
    adjusted = {other.severity for other in choice.candidates if other.scope is Adjusted}
    if Severity.BEYOND in adjusted:
        return "look for the cause in the model or the process, as the controls do not explain it"
    if adjusted - {Severity.NO_VALUE}:
        return "make sure that each control is legitimate, since one can itself carry the bias"
    if adjusted:
        return WIDER_CONTROLS
    if claim.subject.inputs != GIVEN:
        return _of_trained(report)
    if claim.subject.dataset in report.controlled:
        return "see whether the controls explain a related gap, as they cannot adjust this metric"
    return f"find out why, for instance {_LIKE_WITH_LIKE}"


def _advice(report: Report, choice: Choice, caveats: list[Caveat]) -> str:
    if any(whole.reason in BLIND for whole in choice.wholes):
        return "mend the latest period's data, and run the monitor again"
    if choice.picked and choice.picked[0].severity == Severity.BEYOND:
        return _of_breach(report, choice, choice.picked[0])
    for claim in choice.picked + choice.candidates:
        is_open = claim.verdict == INCONCLUSIVE or claim.contrast.reason == "hardly_varies"
        if is_open and claim in choice.ranked:
            return _to_settle(report, claim)
    for caveat in caveats:
        if caveat.advice:
            return caveat.advice
    if report.tables["reach"]:
        return "scan again when there is more data, and audit the groups that matter most"
    if not choice.picked:
        return "check the columns and gather more data, since no two groups could be compared"
    if report.is_matched(choice.picked[0].subject):
        return "test again whenever the model or the process changes, and with other kinds of case"
    return "keep watching as new decisions come in, since this holds only for data like these"


def next_step(report: Report, choice: Choice, caveats: list[Caveat]) -> Sentence:
    return Sentence("Next,", f" {_advice(report, choice, caveats)}.")
