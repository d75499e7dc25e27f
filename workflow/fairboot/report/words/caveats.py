"""What the opening's claims leave unsaid, and would mislead without."""

from collections.abc import Iterator
from typing import NamedTuple

from fairboot.core.contrast import EXCLUDED, Against, against, within
from fairboot.core.metrics import RATES
from fairboot.core.records import model_key, where
from fairboot.core.scopes import Adjusted, CutOff, Raw, Subgroup
from fairboot.core.verdicts import WITHHELD, WITHIN
from fairboot.findings.choice import Choice, is_mitigated, place, topic
from fairboot.findings.claims import Claim, Severity
from fairboot.findings.gate import judged
from fairboot.findings.series import period_of
from fairboot.report.formats import counted, percent, period_name, some_names
from fairboot.report.naming import metric_name
from fairboot.report.report import Report
from fairboot.report.sentences import STRATA_DIFFER
from fairboot.report.words.findings import quoted, why_no_value

MANY_UNKNOWN = 0.1  # of the rows
MORE_ROWS = "gather more rows, to settle the gaps that are open"
WIDER_CONTROLS = "use fewer or wider controls, so that the groups share some strata"
READ_WITHHELD = "read the withheld figures in the terminal or the CSV tables before relying on this"


class Caveat(NamedTuple):
    """A clause; and what to do about it, if no claim calls for more."""

    clause: str
    advice: str = ""


def _groups(names: list[str]) -> str:
    return some_names(list(map(quoted, names)), "group")


def _kind(claim: Claim) -> str:
    return "impact ratio" if claim.contrast.decisions == "favorable" else metric_name(claim.metric)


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
            f"the ratios leave out {_groups(excluded)} as too few",
            "look at the rates of the groups that were left out",
        )
    if report.unknown and (share := max(report.unknown.values())) >= MANY_UNKNOWN:
        attribute = max(report.unknown, key=report.unknown.__getitem__)
        yield Caveat(
            f"{percent(share, 0)}% of the rows have no value for {attribute}",
            "find out who the people of unknown group are, since they may fare differently",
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
        yield Caveat("a gap that is beyond the limit is among what is withheld", READ_WITHHELD)


def _further_breaches(report: Report, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    named = set(map(topic, said))
    further = [claim for claim in choice.candidates if topic(claim) not in named]
    # A study's many models have some gap in nearly every metric, which says little beside a breach.
    is_moot = report.trains and _beyond(said)
    unchosen = choice.beside if choice.is_narrowed and not is_moot else []
    for claims, opening, advice in (
        (further, "the tables show further gaps", ""),
        (unchosen, "outside the chosen metrics, there are gaps", "decide whether those matter"),
    ):
        if unsaid := _beyond(claims):
            metrics = some_names(list(map(_kind, unsaid)), "metric")
            groups = _groups([claim.worse.name for claim in unsaid])
            yield Caveat(f"{opening} beyond the limit for {groups}, in {metrics}", advice)
    mitigated = {claim.subject.model for claim in _beyond(choice.lead) if is_mitigated(claim)}
    if mitigated and not any(map(is_mitigated, said)):
        yield Caveat(
            f"a gap stays beyond the limit in {counted(len(mitigated), 'mitigated model')}"
        )


def _has_raw_at_gate(report: Report) -> bool:
    contrasts = [x for x in report.contrasts if x.subject.dataset in report.controlled]
    return bool(within(judged(contrasts, report.chosen, report.config["gate_on"]), Raw))


def _of_controls(report: Report, choice: Choice) -> Iterator[Caveat]:
    differ = [
        claim.worse.name
        for claim in choice.lead
        if isinstance(scope := claim.contrast.scope, Adjusted)
        and scope.heterogeneity_p < STRATA_DIFFER
    ]
    if differ:
        yield Caveat(
            f"the like-with-like gap of {_groups(differ)} is an average of strata that differ, and"
            " can hide larger gaps in some",
            "look at the gap in each stratum",
        )
    is_adjusted = any(claim.scope is Adjusted for claim in choice.lead)
    if is_adjusted and (gate_on := report.config["gate_on"]) != "both":
        kind = "like-with-like gaps" if gate_on == "adjusted" else "gaps without the controls"
        if gate_on == "adjusted" and _has_raw_at_gate(report):
            kind += ", and the gaps that cannot be adjusted,"
        yield Caveat(f"only the {kind} count towards passing or failing")


def _of_cut_offs(said: list[Claim]) -> Iterator[Caveat]:
    if any(claim.scope is CutOff for claim in _beyond(said)):
        yield Caveat(
            "a cut-off counts towards passing or failing only once it is set as the threshold"
        )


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
        gap = f"{percent(size)} points" if jumped.metric in RATES else f"{size:.3g}"
        yield Caveat(
            f"in {period_name(period.name)} alone {quoted(jumped.group.name)} is {gap} from"
            f" {quoted(jumped.other.name)}, which is too little evidence for an alarm",
            "watch the next period closely",
        )


def _no_value(choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    if lacking := [claim for claim in choice.lead if claim.severity == Severity.NO_VALUE]:
        advice = "gather the rows that are lacking, or merge the groups that are too small"
        if lacking[0].scope is Adjusted:
            advice = WIDER_CONTROLS
        clause = f"some gaps cannot be measured, because {why_no_value(lacking[0])}"
        is_said = any(claim.severity == Severity.NO_VALUE for claim in said)
        yield Caveat("" if is_said else clause, advice)


def _of_other_places(report: Report, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    """Of each dataset and attribute: that its gaps are all within, or else that some are open."""
    places: dict[tuple, list[Claim]] = {}
    for claim in choice.candidates:
        if claim.scope is not Subgroup:
            places.setdefault(place(claim), []).append(claim)
    cleared, unsettled = [], []
    settled: list[Claim] = []
    for (dataset, attribute), claims in places.items():
        here = [claim for claim in said if place(claim) == (dataset, attribute)]
        name = f"on {dataset} by {attribute}" if len(report.datasets) > 1 else f"by {attribute}"
        is_open = (dataset, attribute) in choice.open_places
        if not is_open and all(claim.verdict == WITHIN for claim in claims):
            if len({(claim.metric, frozenset(claim.names)) for claim in claims}) > len(here):
                cleared.append(name)
                settled += claims
        elif all(claim.verdict == WITHIN for claim in here) and not _beyond(claims[:1]):
            unsettled.append(name)
    if unsettled:
        yield Caveat(f"some gaps {some_names(unsettled, 'attribute')} are not settled", MORE_ROWS)
    if cleared:
        metrics = some_names([metric_name(claim.metric) for claim in settled], "metric")
        clause = f"every gap in {metrics} is within the tolerance"
        if all(claim.has_floor for claim in settled):
            clause = "every ratio is shown to be above the floor"
        if choice.withheld:
            clause = f"of the rest, {clause}"
        yield Caveat(f"{some_names(cleared, 'attribute')}, {clause}")


def _of_other_metrics(choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    """A gate on all metrics looks at these too, so they qualify an all-clear."""
    if choice.is_narrowed or any(claim.verdict != WITHIN for claim in said):
        return
    metrics = {claim.metric for claim in choice.beside}
    contrasts = [claim.contrast for claim in choice.beside]
    contrasts += [spread for spread in choice.spreads if spread.metric in metrics]
    if unsettled := [
        metric_name(x.metric) for x in contrasts if x.verdict not in (WITHIN, WITHHELD)
    ]:
        yield Caveat(f"some gaps in {some_names(unsettled, 'metric')} are not settled", MORE_ROWS)


def caveats(report: Report, choice: Choice, said: list[Claim]) -> list[Caveat]:
    return [
        *_further_breaches(report, choice, said),
        *_of_withheld(report, choice),
        *_of_controls(report, choice),
        *_of_cut_offs(said),
        *_of_data(report),
        *_of_monitors(choice),
        *_no_value(choice, said),
        *_of_other_places(report, choice, said),
        *_of_other_metrics(choice, said),
    ]
