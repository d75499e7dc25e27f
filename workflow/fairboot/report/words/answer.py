"""The findings that a result opens with, the most serious first."""

from dataclasses import dataclass

from fairboot.core.contrast import within
from fairboot.core.records import is_missing, subject
from fairboot.core.scopes import Subgroup
from fairboot.findings.choice import Choice
from fairboot.findings.claims import Claim
from fairboot.findings.resamples import swing_beside_accuracy
from fairboot.findings.series import BLIND
from fairboot.report.formats import capital, counted, gap_size, number, quoted
from fairboot.report.naming import metric_name
from fairboot.report.report import Report
from fairboot.report.sentences import both_levels, sentence
from fairboot.report.words.advice import next_step
from fairboot.report.words.caveats import caveats
from fairboot.report.words.certificate import certificate_sentences
from fairboot.report.words.findings import Sentence, findings, setting, voice
from fairboot.report.words.models import mitigation_in_brief, versus_in_brief
from fairboot.report.words.search import search_in_brief

MOST_SENTENCES = 5


@dataclass(frozen=True)
class Answer:
    """`claims` are those of the `choice` that the sentences state."""

    sentences: list[Sentence]
    claims: list[Claim]
    choice: Choice

    @property
    def lines(self) -> list[str]:
        """One a sentence, even if a name has a line break in it."""
        return [" ".join(str(sentence).split()) for sentence in self.sentences]


def _of_empty_scans(report: Report) -> list[Sentence]:
    reach = report.tables["reach"]
    if not reach or within(report.contrasts, Subgroup):
        return []
    lead = ", ".join(
        [*setting(report, subject(reach[0]), True), "no subgroup is shown to fare worse"]
    )
    known = [row for row in reach if row["searched"] and not is_missing(row["detectable_gap"])]
    rest = ", but the subgroups are too small for that to mean much."
    if row := next(iter(known), None):
        rest = (
            f", though a gap in {metric_name(row['metric'])} of under"
            f" {gap_size(row['metric'], row['detectable_gap'])} could have been missed in a"
            f" subgroup of {counted(row['n'], report.noun)}."
        )
    return [Sentence(capital(lead), rest)]


def _worst_subgroup(report: Report, choice: Choice) -> list[Sentence]:
    """The findings go by how sure a harm is, which favors large subgroups."""
    found = [claim for claim in choice.ranked if claim.scope is Subgroup]
    alike = [x for x in found if (x.subject, x.metric) == (found[0].subject, found[0].metric)]
    if len(alike) < 2:
        return []
    worst = max(alike, key=lambda claim: abs(claim.gaps.difference.estimate))
    lead = (
        f"of the {len(alike):,} subgroups found by {metric_name(worst.metric)},"
        f" {quoted(worst.contrast.group.name)}"
        f" {'fares worst' if worst.harms else 'differs most'} as observed"
    )
    return [
        Sentence(
            capital(", ".join([*setting(report, worst.subject, True), lead])),
            f": {both_levels(worst, voice(report, worst.subject.dataset))}.",
        )
    ]


def _steadiness(report: Report) -> list[Sentence]:
    if (times := swing_beside_accuracy(report)) is None:
        return []
    said = f"fairness typically swings {number(times, 1)} times as far as accuracy."
    said = f"From one test set to another, {said}"
    return [Sentence(said) if report.has_papers_data else Sentence("", said)]


def answer(report: Report) -> Answer:
    choice = Choice(report)
    if report.tables["certificate"]:
        return Answer(certificate_sentences(report), [], choice)
    room = MOST_SENTENCES - 1
    blind = [whole for whole in choice.wholes if whole.reason in BLIND]
    before = [Sentence(sentence(whole, setting(report, whole.subject))) for whole in blind[:1]]
    compared = search_in_brief(report) or mitigation_in_brief(report) or versus_in_brief(report)
    after = _of_empty_scans(report) + _worst_subgroup(report, choice)
    after += [Sentence(*compared)] if compared else []
    claims = choice.picked[: max(room - len(before + after), 1)]
    noted = caveats(report, choice, claims)
    is_full = len(before) + len(claims) + len(after) >= room
    if is_full and len(claims) > 1 and any(caveat.clause for caveat in noted):
        claims = claims[:-1]
        noted = caveats(report, choice, claims)
    stated = list(findings(report, choice, claims))
    if clauses := "; ".join(caveat.clause for caveat in noted if caveat.clause):
        stated.append(Sentence("", f"{capital(clauses)}."))
    # Whoever runs the paper's study came for the paper's finding.
    (before if report.has_papers_data else after).extend(_steadiness(report))
    sentences = (before + stated + after)[:room]
    return Answer([*sentences, next_step(report, choice, noted)], claims, choice)
