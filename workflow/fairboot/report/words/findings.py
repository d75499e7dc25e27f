"""A claim as a report opens with it: of which data and models it is said."""

from collections.abc import Iterator
from typing import NamedTuple

from fairboot.core.records import GIVEN, Subject, is_missing
from fairboot.core.scopes import Adjusted, Raw, Stage, Subgroup
from fairboot.core.verdicts import UNDEFINED
from fairboot.findings.choice import Choice, is_mitigated
from fairboot.findings.claims import Claim
from fairboot.report.formats import capital, listed, quoted
from fairboot.report.report import Report
from fairboot.report.sentences import (
    ASSUMING,
    END_TO_END,
    Voice,
    circumstance,
    counts_negatives,
    grounds,
    level_of,
    standing,
)


class Sentence(NamedTuple):
    """A page sets its `lead` in bold."""

    lead: str
    rest: str = ""

    def __str__(self) -> str:
        return self.lead + self.rest


def voice(report: Report, dataset: str) -> Voice:
    return Voice(report.level, report.selection_title, report.direction(dataset)[1], report.noun)


def setting(report: Report, subject: Subject, is_scan: bool = False) -> list[str]:
    """The dataset, if there are several, and the attribute, which a scan has none of."""
    dataset = [f"on {subject.dataset}"] if len(report.datasets) > 1 else []
    return dataset + ([] if is_scan else [f"by {listed(subject.attribute.split('+'))}"])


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


def _named_reference(report: Report, choice: Choice, claim: Claim) -> str:
    """Where it stands, if the claim is of two other groups."""
    reference = report.named_reference(claim.subject)
    if reference is None or reference in claim.names:
        return ""
    gaps = [gap.contrast for gap in choice.gaps] + [series.latest for series in choice.series]
    levels = [
        gap.other.value
        for gap in gaps
        if (gap.subject, gap.metric) == (claim.subject, claim.metric)
        and isinstance(gap.scope, Adjusted) == (claim.scope is Adjusted)
        and gap.group.name in claim.names
    ]
    if not levels or is_missing(levels[0]) or claim.values[0] == claim.worse.relative:
        return f"; the tables set both against the reference, {quoted(reference)}"
    level = 1 - levels[0] if counts_negatives(claim) else levels[0]
    return f", with {level_of(claim, level)} for the reference, {quoted(reference)}"


def _finding(report: Report, choice: Choice, claim: Claim) -> Sentence:
    words = setting(report, claim.subject, claim.scope is Subgroup) + circumstance(claim.contrast)
    if claim.subject.dataset in report.controlled and claim.scope is Raw:
        words.append("without the controls")
    if claim.subject in report.funnels and claim.scope is not Stage:
        words.append(END_TO_END)
    spoken = voice(report, claim.subject.dataset)
    alike = 0 if claim.verdict == UNDEFINED else choice.alike(claim)
    said = grounds(
        claim, spoken, "at the widest, " * bool(alike), _named_reference(report, choice, claim)
    )
    lead = capital(", ".join([*words, standing(claim, spoken)]))
    return Sentence(lead, _models(report, claim, alike) + said)


def findings(report: Report, choice: Choice, claims: list[Claim]) -> Iterator[Sentence]:
    """What estimated groups assume is said once."""
    is_said = False
    for claim in claims:
        lead, rest = _finding(report, choice, claim)
        yield Sentence(lead, rest.replace(ASSUMING, "on the same assumption") if is_said else rest)
        is_said |= ASSUMING in rest
