"""A claim as a report opens with it: who, compared with whom, both rates, and how sure."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

from fairboot.core.contrast import REST
from fairboot.core.metrics import RATES, SELECTION
from fairboot.core.quantities import group_metric
from fairboot.core.records import GIVEN, Subject, is_missing
from fairboot.core.scopes import Adjusted, Alarm, CutOff, Period, Raw, Subgroup
from fairboot.core.verdicts import EXCEEDS, UNDEFINED, WITHIN
from fairboot.findings.choice import Choice, is_mitigated
from fairboot.findings.claims import Claim
from fairboot.report.formats import capital, counted, figures, number, percent, period_name, plain
from fairboot.report.naming import metric_name
from fairboot.report.report import Report
from fairboot.report.sentences import why, why_no_ratio

FEW_ROWS = 50
TELLING_RATIO = 1.5


class Sentence(NamedTuple):
    """A page sets its `lead` in bold."""

    lead: str
    rest: str = ""

    def __str__(self) -> str:
        return self.lead + self.rest


def quoted(group: str) -> str:
    return group if group == REST else f"“{group}”"


def setting(report: Report, subject: Subject, is_scan: bool = False) -> list[str]:
    """The dataset, if there are several, and the attribute, which a scan has none of."""
    dataset = [f"on {subject.dataset}"] if len(report.datasets) > 1 else []
    return dataset + ([] if is_scan else [f"by {subject.attribute.replace('+', ' and ')}"])


def measured(report: Report, claim: Claim) -> str:
    """What the claim's two values are."""
    decisions = claim.contrast.decisions
    favorable = claim.contrast.favorable is not False
    if claim.metric == SELECTION.name:
        if decisions == "adverse" or (decisions is None and not favorable):
            return "rate of adverse decisions"
        return report.selection_title if favorable else "rate of favorable decisions"
    if claim.metric == "mean":
        return f"mean {claim.subject.learner}"
    return metric_name(claim.metric)


def _with_size(report: Report, claim: Claim, group: str) -> str:
    """A subgroup's size is news, and a small group's is a caution."""
    level = report.level_of(claim.subject, claim.metric, group)
    rows = level["n"] if level and level["n"] < FEW_ROWS else None
    if claim.scope is Subgroup:
        rows = None if group == REST else claim.contrast.group.rows
    if rows is None or claim.contrast.split is None:
        return quoted(group)
    among = " in this rate" if claim.metric in RATES and RATES[claim.metric].needs_label else ""
    return f"{quoted(group)} ({counted(rows, 'row')}{among})"


def _standing(report: Report, claim: Claim, is_real: bool) -> str:
    worse, better = (_with_size(report, claim, name) for name in claim.names)
    metric = group_metric(claim.metric)
    if not is_real and claim.verdict == WITHIN:
        average = " on average" if claim.scope is Adjusted else ""
        return f"{worse} and {better} fare about alike{average}"
    if not is_real and claim.worse.value == claim.better.value:
        return f"{worse} and {better} are level as observed"
    verb = "has been" if claim.is_alarm else "is" if is_real else "may be"
    if claim.metric == "calibration_bias":
        side = "lower" if claim.worse.value < claim.better.value else "higher"
        return f"{worse} {verb} scored {side} for its outcomes than {better}"
    is_unsaid = metric.harmed("", "", claim.contrast.favorable) is None
    if metric.higher is None or (is_unsaid and claim.scope is Subgroup):
        return f"{worse} {verb} treated differently from {better}"
    what = "a positive decision" if claim.metric in RATES else "a higher value"
    proviso = f" if {what} is favorable" if is_unsaid else ""
    return f"{worse} {verb} worse off than {better}{proviso}"


def _circumstances(report: Report, claim: Claim) -> list[str]:
    words = setting(report, claim.subject, claim.scope is Subgroup)
    if claim.scope is Adjusted:
        words.append("like with like")
    elif claim.subject.dataset in report.controlled and claim.scope is not Subgroup:
        words.append("without the controls")
    match claim.contrast.scope:
        case CutOff(threshold):
            words.append(f"at a cut-off of {threshold:g}")
        case Alarm(since, is_from_the_start=False):
            words.append(f"since about {period_name(since)}")
        case Alarm() | Period():
            words.append("over all periods so far")
    return words


def _models(report: Report, claim: Claim, alike: int) -> str:
    """Which models it is about, if there are several."""
    models = report.models_of(claim.subject.dataset)
    said = ""
    if alike:
        count = sum((key[-1] != "none") == is_mitigated(claim) for key in models)
        sort = "mitigated " if is_mitigated(claim) else "unmitigated "
        everyone = "both" if count == 2 else f"all {count}"
        share = everyone if alike + 1 == count else f"{alike + 1} of {count}"
        said = f" under {share} {'' if count == len(models) else sort}models"
    elif len(models) > 1:
        said = f" under {report.naming.in_words(claim.subject._asdict())}"
    if report.splits > 1 and claim.subject.inputs != GIVEN:
        is_pooled = claim.contrast.split is None
        said += f", over {report.splits:,} splits" if is_pooled else ", on the first split"
    return said


def _writer(claim: Claim) -> Callable[[float], str]:
    """For its values and its gap: in points for a rate."""
    if claim.metric not in RATES:
        return partial(figures, beside=None if claim.is_ratio else claim.size.estimate)
    highest = max(claim.worse.value, claim.better.value)
    is_tiny = 0 < highest < 0.01 or 0 < claim.size.low < claim.size.high < 0.001
    return partial(percent, digits=3 if is_tiny else 1)


def _ratio_writer(claim: Claim) -> Callable[[float], str]:
    return partial(number, digits=3 if abs(claim.size.estimate - claim.limit) < 0.01 else 2)


def _limit(claim: Claim) -> str:
    if claim.is_ratio:
        return f"the {'floor' if claim.has_floor else 'limit'} of {claim.limit:g}"
    if claim.metric in RATES:
        return f"the tolerance of {plain(100 * claim.limit)} points"
    return f"the tolerance of {plain(claim.limit)}"


def _size(report: Report, claim: Claim) -> str:
    """The gap or the ratio, with its interval."""
    estimate, low, high = claim.size
    if claim.is_ratio:
        write = _ratio_writer(claim)
        is_turned = estimate < 1 and claim.worse.value > claim.better.value
        said = f"that ratio{' (the lower ÷ the higher)' if is_turned else ''} of {write(estimate)}"
    else:
        write = _writer(claim)
        said = f"that gap of {write(estimate)}{' points' if claim.metric in RATES else ''}"
    if high == inf:
        said += f" ({report.level} interval from {write(low)} upwards)"
    elif not is_missing(low):
        said += f" ({report.level} interval {write(low)} to {write(high)})"
    return said.replace("-", "−")


def _sureness(claim: Claim, is_real: bool, stands_out: bool) -> str:
    limit = _limit(claim)
    beyond, inside = ("below", "above") if claim.has_floor else ("beyond", "within")
    if because := why(claim.contrast.declined, str):
        return f"gets no verdict, because {because}"
    if claim.is_alarm:
        return f"has rung the alarm, as it is shown to be {beyond} {limit}"
    if stands_out and not is_real:
        place = {EXCEEDS: f"is {beyond}", WITHIN: f"is {inside}"}.get(claim.verdict)
        alone = f"{place} {limit}" if place else "stands out"
        link = "and" if claim.verdict == WITHIN else "by itself, but"
        return f"{alone} {link} could be chance among so many comparisons"
    if claim.verdict == EXCEEDS:
        return f"is real, and {beyond} {limit}"
    if claim.verdict == WITHIN:
        return f"is real, but {inside} {limit}" if is_real else f"is {inside} {limit}"
    if is_real:
        return f"is real, but may lie on either side of {limit}"
    return f"could be chance, and could also be {beyond} {limit}"


def _direction(claim: Claim) -> str:
    """Said where it would surprise, as when a higher true positive rate is more adverse."""
    harmed = group_metric(claim.metric).harmed("higher", "lower", claim.contrast.favorable)
    is_error = claim.metric in ("false_positive_rate", "false_negative_rate")
    is_said = harmed and (harmed == "higher" or is_error) and claim.metric != SELECTION.name
    return f" ({harmed} is worse)" if is_said else ""


def why_no_value(claim: Claim) -> str:
    if claim.scope is Period:
        return f"no period has rows of both {' and '.join(map(quoted, claim.names))} for it"
    if claim.contrast.decisions and claim.scope is Raw:
        return why_no_ratio(claim.contrast)
    return why(claim.contrast.declined, str)


def _levels(report: Report, claim: Claim) -> str:
    """Both values; and how many times one is the other, where points alone would understate it."""
    is_rate = claim.metric in RATES
    worse, better = (
        _writer(claim)(side.value).replace("-", "−") + ("%" if is_rate else "")
        for side in (claim.worse, claim.better)
    )
    said = f"the {measured(report, claim)}{_direction(claim)} is {worse} against {better}"
    times = claim.worse.value / claim.better.value if claim.better.value else 0
    is_telling = times and max(times, 1 / times) >= TELLING_RATIO
    if is_telling and is_rate and not claim.is_ratio and claim.verdict != EXCEEDS:
        said += f", or {times:.{1 if times > 1 else 2}f} times as high"
    return said


def _impact(claim: Claim, ratio: Claim) -> str:
    against = "" if ratio.names == claim.names else f" to {quoted(ratio.better.name)}"
    standing = f"is shown to be below {_limit(ratio)}"
    if ratio.verdict != EXCEEDS:
        standing = f"looks below {_limit(ratio)}, though these rows cannot confirm it"
    return f"; the impact ratio{against}, {_ratio_writer(ratio)(ratio.size.estimate)}, {standing}"


def finding(report: Report, choice: Choice, claim: Claim) -> Sentence:
    words = _circumstances(report, claim)
    if claim.verdict == UNDEFINED:
        lead = ", ".join([*words, f"the {measured(report, claim)} cannot be compared"])
        return Sentence(
            capital(lead), f"{_models(report, claim, 0)}, because {why_no_value(claim)}."
        )
    is_real = choice.is_real(claim)
    alike = choice.alike(claim)
    levels = ("at the widest, " if alike else "") + _levels(report, claim)
    sureness = _sureness(claim, is_real, claim.is_real(report.alpha))
    ratio = choice.ratio_beside(claim)
    return Sentence(
        capital(", ".join([*words, _standing(report, claim, is_real)])),
        f"{_models(report, claim, alike)}: {levels}, and {_size(report, claim)} {sureness}"
        f"{_impact(claim, ratio) if ratio else ''}.",
    )
