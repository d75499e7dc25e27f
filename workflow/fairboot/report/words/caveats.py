"""What the opening's claims leave unsaid, and would mislead without."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from fairboot.core.contrast import EXCLUDED, Against, against, within
from fairboot.core.metrics import RATES, SELECTION
from fairboot.core.quantities import CALIBRATION, OF_VALUES, group_metric
from fairboot.core.records import about, grouped, model_key, subject, where
from fairboot.core.scopes import Adjusted, Raw, Search, Stage, Stratum, Subgroup
from fairboot.core.verdicts import EXCEEDS, UNDEFINED, WITHIN
from fairboot.findings.base_rates import explaining
from fairboot.findings.choice import Choice, is_mitigated, place, topic
from fairboot.findings.claims import Claim, Severity
from fairboot.findings.focus import FLAGGED
from fairboot.findings.gate import why_unadjusted
from fairboot.findings.regression import disagreements
from fairboot.findings.series import period_of
from fairboot.report.documented import is_miscalibrated
from fairboot.report.formats import counted, figures, percent, period_name, quoted, some_names
from fairboot.report.naming import metric_name
from fairboot.report.reasons import why, why_no_value
from fairboot.report.report import Report
from fairboot.report.sentences import (
    NO_VOICE,
    do_strata_differ,
    selection_name,
    signed_gap,
)

MISCALIBRATED = 0.05  # how far a probability must be shown to be off
MANY_UNKNOWN = 0.1  # of the rows
MORE_ROWS = "gather more data, to settle the gaps that are open"
WIDER_CONTROLS = "use fewer or coarser controls, so that more people have somebody comparable"
CHECK_LABEL = "check that the label is itself fair, since the gap follows from it"
RECALIBRATE = "recalibrate the scores before anyone acts on them, and audit them again"
GIVE_THRESHOLD = "give the cut-off that will be used (--threshold), to judge its decisions"
READ_WITHHELD = "read the withheld figures in the terminal or the CSV tables before relying on this"


class Caveat(NamedTuple):
    """A clause; and what to do about it, if no claim calls for more."""

    clause: str
    advice: str = ""


def _groups(names: list[str]) -> str:
    return some_names(list(map(quoted, names)), "group")


def _kind(claim: Claim) -> str:
    is_impact = claim.contrast.decisions == "favorable"
    if is_impact or claim.metric != SELECTION.name:
        return "impact ratio" if is_impact else metric_name(claim.metric)
    return selection_name(claim.subject.learner, True, claim.contrast.favorable, NO_VOICE)


def _beyond(claims: list[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim.severity == Severity.BEYOND]


def _of_data(report: Report) -> Iterator[Caveat]:
    if marked := set(map(model_key, where(report.tables["fairness"], degenerate=True))):
        source = f" from {counted(len(marked), 'model')}" if report.models > 1 else ""
        yield Caveat(
            f"nearly everyone gets the same decision{source}, which closes any gap by itself",
            "check why nearly everyone gets the same decision",
        )
    ratios = against(report.contrasts, Against.HIGHEST)
    if excluded := [ratio.group.name for ratio in ratios if ratio.reason == EXCLUDED]:
        yield Caveat(
            f"the table of impact ratios leaves out {_groups(excluded)} as too few",
            "look at the rates of the groups that were left out",
        )
    if report.unknown and (share := max(report.unknown.values())) >= MANY_UNKNOWN:
        attribute = max(report.unknown, key=report.unknown.__getitem__)
        yield Caveat(
            f"{percent(share, 0)}% of the {report.nouns} have no value for {attribute}",
            "find out who the people of unknown group are, since they may fare differently",
        )


def _of_probabilities(report: Report) -> Iterator[Caveat]:
    """Only where the answer rests on their being calibrated."""
    assumed = {contrast.subject for contrast in report.contrasts if contrast.is_assumed}
    off = [
        row["group"]
        for row in report.tables["probabilities"]
        if subject(row) in assumed
        and max(row["low"] - row["score"], row["score"] - row["high"]) > MISCALIBRATED
    ]
    if off:
        yield Caveat(
            f"on the rows of known group, the probabilities of {_groups(off)} are not calibrated",
            "find the true group of a random sample, which needs no calibration",
        )


def _of_certifying(report: Report) -> Iterator[Caveat]:
    for (name,), rows in grouped(report.tables["certifications"], "mitigation").items():
        fits = sum(row["fits"] for row in rows)
        if failed := fits - sum(row["certified"] for row in rows):
            yield Caveat(
                f"{quoted(name)} could certify no cut-offs in {failed:,} of {counted(fits, 'fit')},"
                " where the base model's decisions stand instead",
                f"give {quoted(name)} a wider tolerance, or more rows",
            )


def _of_withheld(report: Report, choice: Choice) -> Iterator[Caveat]:
    """What is handed on must not read as an all-clear where the gate sees a breach."""
    if report.withheld is None:
        return
    whole = Choice(report.withheld.whole)
    few = f"fewer than {report.min_cell:,} people"
    reasons = (claim.contrast.declined for claim in choice.withheld)
    if small := [reason.group for reason in reasons if reason and reason.group]:
        yield Caveat(f"gaps to {_groups(small)} are withheld, as they rest on {few}", READ_WITHHELD)
    elif whole.picked and not choice.picked:
        yield Caveat(f"every comparison is withheld, as it would show {few}", READ_WITHHELD)
    if whole.breaches - choice.breaches:
        yield Caveat("a gap that is beyond a limit is among what is withheld", READ_WITHHELD)


def _further_breaches(report: Report, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    named = set(map(topic, said))
    further = [claim for claim in _beyond(choice.candidates) if topic(claim) not in named]
    unjudged = [x for x in choice.unjudged_harms if x.subject.dataset not in report.under_law]
    for claims, opening, advice in (
        (further, "further gaps are", ""),
        (unjudged, "outside the chosen metrics, gaps are", "decide whether those matter"),
    ):
        if claims:
            metrics = some_names(list(map(_kind, claims)), "metric")
            groups = _groups([claim.worse.name for claim in claims])
            yield Caveat(f"{opening} beyond a limit for {groups}, in {metrics}", advice)
    mitigated = {claim.subject.model for claim in _beyond(choice.ranked) if is_mitigated(claim)}
    if mitigated and not any(map(is_mitigated, said)):
        yield Caveat(f"a gap stays beyond a limit in {counted(len(mitigated), 'mitigated model')}")


def _of_direction(report: Report, choice: Choice) -> Iterator[Caveat]:
    for contrast in [claim.contrast for claim in choice.ranked] + within(choice.wholes, Search):
        is_unsaid = report.favorable(contrast.subject.dataset) is None
        harmed = partial(group_metric(contrast.metric).harmed, "a", "b")
        if is_unsaid and harmed(True) and not harmed(None):
            ask = (
                "a positive decision is good to get (--favorable), bad (--adverse) or help in"
                " need (--assistive)"
            )
            if contrast.metric in OF_VALUES:
                ask = "a higher value is good to get (--favorable) or bad (--adverse)"
            yield Caveat(f"both readings are judged until you say whether {ask}")
            return


def _of_base_rates(report: Report, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    for claim in said:
        if rates := explaining(report, choice.gaps, claim):
            worse, better = map(quoted, claim.names)
            how = (
                "are alike, so base rates"
                if rates.is_sure
                else "are not shown to differ, so base rates may"
            )
            yield Caveat(
                f"the error rates {how} explain the gap in decisions: the label is positive for"
                f" {percent(rates.worse)}% of {worse} and {percent(rates.better)}% of {better}",
                CHECK_LABEL,
            )
            return


def _of_false_alarms(report: Report, choice: Choice) -> Iterator[Caveat]:
    """Help that was not needed is no harm, though it has a cost."""
    for claim in choice.gaps:
        is_assistive = report.direction(claim.subject.dataset)[1]
        is_beside = claim.metric == FLAGGED and not claim.contrast.is_judged
        if is_assistive and is_beside and claim.is_real and claim.verdict != WITHIN:
            rates = " against ".join(f"{percent(x.value)}%" for x in (claim.worse, claim.better))
            yield Caveat(
                f"{quoted(claim.worse.name)} gets more false alarms than"
                f" {quoted(claim.better.name)}"
                f" (a false positive rate of {rates}), which is not judged as a harm"
            )
            return


def _of_calibration(report: Report, said: list[Claim]) -> Iterator[Caveat]:
    """Scores can be wrong for every group alike, which no gap shows."""
    if any(claim.metric == CALIBRATION for claim in _beyond(said)):
        return
    levels = [
        row for row in where(report.tables["groups"], metric=CALIBRATION) if is_miscalibrated(row)
    ]
    for word, sign in (("low", -1), ("high", 1)):
        if groups := [row["group"] for row in levels if row["estimate"] * sign > 0]:
            yield Caveat(
                f"the scores of {_groups(groups)} are miscalibrated: on average they are too"
                f" {word}",
                RECALIBRATE,
            )


def _of_adjusted(report: Report, claim: Claim, scope: Adjusted) -> Iterator[Caveat]:
    if scope.rows_unmatched > 0 and claim.contrast.split is not None:
        rows = scope.rows_used + scope.rows_unmatched
        blank = ", or lack a control" * bool(where(report.tables["explained"], some_rows=True))
        share = f"{scope.rows_unmatched:,} of {counted(rows, report.noun)}"
        sides = claim.contrast.group.name, claim.contrast.other.name
        if len(about(report.tables["people"], claim.subject)) > 2:
            share += f" in {quoted(sides[0])} and {quoted(sides[1])}"
        yield Caveat(f"{share} had nobody comparable{blank}")
    if claim.is_real and scope.robustness > 0:
        yield Caveat(
            "to account for the like-with-like gap, a factor that was left out would have to"
            f" explain {100 * scope.robustness:.2g}% of what remains of both the group and the"
            " outcome"
        )


def _of_controls(report: Report, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    breaching = [x.contrast.scope for x in _beyond(choice.ranked) if x not in said]
    if names := [quoted(scope.name) for scope in breaching if isinstance(scope, Stratum)]:
        yield Caveat(f"a limit is broken in {some_names(names, 'stratum')} too")
    for claim in said:
        if isinstance(claim.contrast.scope, Adjusted) and claim.verdict != UNDEFINED:
            yield from _of_adjusted(report, claim, claim.contrast.scope)
            break
    differ = [claim.worse.name for claim in choice.ranked if do_strata_differ(claim.contrast)]
    if differ and all(claim.scope is not Stratum for claim in choice.ranked):
        yield Caveat(
            f"the like-with-like gap of {_groups(differ)} is an average of strata that differ, and"
            " can hide larger gaps in some",
            "look at the gap in each stratum",
        )
    if not report.controlled or (gate_on := report.config["gate_on"]) == "both":
        return
    raw = [x for x in choice.ranked if x.scope is Raw and x.subject.dataset in report.controlled]
    if gate_on == "adjusted" and raw:
        adjusted = [x for x in within(report.contrasts, Adjusted) if x.subject == raw[0].subject]
        because = why(why_unadjusted(raw[0].contrast, adjusted))
        yield Caveat(
            f"the raw gap in {_kind(raw[0])} counts towards passing or failing, because {because}"
        )
    else:
        kind = "like-with-like gaps" if gate_on == "adjusted" else "gaps without the controls"
        yield Caveat(f"only the {kind} count towards passing or failing")


def _of_stages(choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    named = {claim.contrast.scope for claim in _beyond(said) if claim.scope is Stage}
    breaching = [claim.contrast.scope for claim in _beyond(choice.ranked)]
    if names := [quoted(x.name) for x in breaching if isinstance(x, Stage) and x not in named]:
        yield Caveat(f"a limit is broken at {some_names(names, 'stage')} too")


def _of_regression(report: Report) -> Iterator[Caveat]:
    for flexible, plain in disagreements(report)[:1]:
        sizes = (signed_gap(flexible, gap) for gap in (plain, flexible.difference.estimate))
        yield Caveat(
            f"for {quoted(flexible.group.name)} the plain regression gives {next(sizes)} against"
            f" the like-with-like {next(sizes)}, so its straight lines do not suit these controls"
        )


def _of_matched_test(report: Report, said: list[Claim]) -> Iterator[Caveat]:
    for claim in said[:1]:
        has_one_kind = isinstance(report.spec(claim.subject.dataset).get("cluster"), str)
        if claim.is_real and has_one_kind and report.is_matched(claim.subject):
            yield Caveat(
                "if a few names stood for each group, the gap may be due to those names, unless you"
                " give them as a second cluster (--cluster)"
            )


def _of_net_benefit(report: Report) -> Iterator[Caveat]:
    for limit, whom in (("gain_high", "everyone"), ("high", "nobody")):
        if groups := [row["group"] for row in report.tables["net_benefit"] if row[limit] < 0]:
            yield Caveat(
                f"for {_groups(groups)}, acting on the score brings less net benefit than treating"
                f" {whom}",
                RECALIBRATE,
            )


def _of_cut_offs(report: Report) -> Iterator[Caveat]:
    """Of a score that has no threshold."""
    decided = set(map(subject, report.tables["counts"]))
    rows = [row for row in report.tables["thresholds"] if subject(row) not in decided]
    if beyond := [metric_name(row["metric"]) for row in where(rows, verdict=EXCEEDS)]:
        yield Caveat(
            "decisions are not judged without a threshold, and some cut-offs would give a gap in"
            f" {some_names(beyond, 'metric')} beyond a limit",
            GIVE_THRESHOLD,
        )
    elif rows:
        yield Caveat("decisions are not judged without a threshold", GIVE_THRESHOLD)


def _of_monitors(choice: Choice) -> Iterator[Caveat]:
    quiet = [series for series in choice.series if not series.rings]
    if stopped := [series.latest.group.name for series in quiet if series.alarms]:
        yield Caveat(f"an earlier alarm for {_groups(stopped)} has stopped")
    latest = [series.latest for series in quiet]
    if gone := [gap.group.name for gap in latest if gap.other.rows and not gap.group.rows]:
        yield Caveat(
            f"the latest period has no rows of {_groups(gone)} to compare",
            "find out why those rows are missing",
        )
    if jumped := next((series.latest for series in quiet if series.has_jumped), None):
        period = period_of(jumped)
        size = abs(period.gap.estimate)
        gap = f"{percent(size)} points" if jumped.metric in RATES else figures(size)
        yield Caveat(
            f"in {period_name(period.name)} alone {quoted(jumped.group.name)} is {gap} from"
            f" {quoted(jumped.other.name)}, which is too little evidence for an alarm",
            "watch the next period closely",
        )


def _no_value(choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    if lacking := [claim for claim in choice.ranked if claim.severity == Severity.NO_VALUE]:
        advice = "gather the rows that are lacking, or merge the groups that are too small"
        if lacking[0].scope is Adjusted:
            advice = WIDER_CONTROLS
        clause = f"some gaps cannot be measured, because {why_no_value(lacking[0])}"
        is_said = any(claim.severity == Severity.NO_VALUE for claim in said)
        yield Caveat("" if is_said else clause, advice)


def _of_small_groups(report: Report, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    named = {name for claim in said + _beyond(choice.ranked) for name in claim.names}
    small = [
        side.name
        for claim in choice.ranked
        for side in (claim.worse, claim.better)
        if claim.severity == Severity.TOO_SMALL and side.is_small and side.name not in named
    ]
    if small:
        verb = "has" if len(set(small)) == 1 else "have"
        yield Caveat(f"{_groups(small)} {verb} too few {report.nouns} to judge")


def _of_other_places(report: Report, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    """Of each dataset and attribute: that its gaps are all within, or else that some are open."""
    places: dict[tuple, list[Claim]] = {}
    for claim in choice.ranked:
        if claim.scope is not Subgroup:
            places.setdefault(place(claim), []).append(claim)
    open_wholes = {
        (whole.subject.dataset, whole.subject.attribute)
        for whole in choice.wholes
        if whole.verdict != WITHIN and not isinstance(whole.scope, Search)
    }
    cleared = []
    unsettled = []
    settled: list[Claim] = []
    has_others = bool(choice.withheld)
    for (dataset, attribute), every in places.items():
        claims = [claim for claim in every if claim.severity != Severity.TOO_SMALL]
        here = [claim for claim in said if place(claim) == (dataset, attribute)]
        name = f"on {dataset} by {attribute}" if len(report.datasets) > 1 else f"by {attribute}"
        if (dataset, attribute) not in open_wholes and all(x.verdict == WITHIN for x in claims):
            if len({(claim.metric, frozenset(claim.names)) for claim in claims}) > len(here):
                cleared.append(name)
                settled += claims
                has_others |= len(claims) < len(every)
        elif all(claim.verdict == WITHIN for claim in here) and not _beyond(claims):
            unsettled.append(name)
    if unsettled:
        yield Caveat(f"some gaps {some_names(unsettled, 'attribute')} are not settled", MORE_ROWS)
    if cleared:
        metrics = some_names(list(map(_kind, settled)), "metric")
        clause = f"every {'other ' * has_others}gap in {metrics} is within the limits"
        if all(claim.contrast.is_ratio_alone for claim in settled):
            clause = f"every {'other ' * has_others}ratio is shown to be within its limit"
        yield Caveat(f"{some_names(cleared, 'attribute')}, {clause}")


def caveats(report: Report, choice: Choice, said: list[Claim]) -> list[Caveat]:
    return [
        *_of_base_rates(report, choice, said),
        *_further_breaches(report, choice, said),
        *_of_false_alarms(report, choice),
        *_of_calibration(report, said),
        *_of_withheld(report, choice),
        *_of_controls(report, choice, said),
        *_of_regression(report),
        *_of_stages(choice, said),
        *_of_matched_test(report, said),
        *_of_net_benefit(report),
        *_of_cut_offs(report),
        *_of_probabilities(report),
        *_of_certifying(report),
        *_of_data(report),
        *_of_monitors(choice),
        *_no_value(choice, said),
        *_of_small_groups(report, choice, said),
        *_of_other_places(report, choice, said),
        *_of_direction(report, choice),
    ]
