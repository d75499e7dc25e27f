"""The sentences that a result opens with, the most serious first."""

from dataclasses import dataclass
from statistics import median

from fairboot.report.formats import capital, counted, gap_size, is_missing, number
from fairboot.report.mitigation_text import mitigation_in_brief, versus_in_brief
from fairboot.report.naming import metric_name
from fairboot.report.opening.advice import next_step
from fairboot.report.opening.caveats import caveats
from fairboot.report.opening.choice import Choice
from fairboot.report.opening.claims import Claim
from fairboot.report.opening.wording import Sentence, claim_sentence, setting
from fairboot.report.results import Results, subject
from fairboot.stats.verdicts import INCONCLUSIVE

MOST_SENTENCES = 5


@dataclass(frozen=True)
class Answer:
    """`claims` are those of `every` that the sentences state. For `marginal`, see `Choice`."""

    sentences: list[Sentence]
    claims: list[Claim]
    every: list[Claim]
    marginal: list[Claim]

    @property
    def lines(self) -> list[str]:
        """One a sentence, even if a name has a line break in it."""
        return [" ".join(str(sentence).split()) for sentence in self.sentences]


def _of_empty_scans(results: Results) -> list[Sentence]:
    found = set(map(subject, results.tables["subgroups"]))
    reach = results.tables["reach"]
    if not reach or any(subject(row) in found for row in reach):
        return []
    lead = ", ".join([*setting(results, reach[0]), "no subgroup is shown to fare worse"])
    known = [row for row in reach if row["searched"] and not is_missing(row["detectable_gap"])]
    rest = ", but the subgroups are too small for that to mean much."
    if row := next(iter(known), None):
        rest = (
            f", though a gap in {metric_name(row['metric'])} of under"
            f" {gap_size(row, 'detectable_gap')} could have been missed in a subgroup of"
            f" {counted(row['n'], 'row')}."
        )
    return [Sentence(capital(lead), rest)]


def _steadiness(results: Results) -> list[Sentence]:
    """The paper's finding, for a study that trains models."""
    tests = results.on_lead_measure("ftest") if results.trains else []
    if not (ratios := [test["ratio"] for test in tests if not is_missing(test["ratio"])]):
        return []
    times = number(median(ratios) ** 0.5, 1)
    return [
        Sentence(
            "",
            f"From one test set to another, fairness typically swings {times} times as far as"
            " accuracy.",
        )
    ]


def answer(results: Results) -> Answer:
    choice, room = Choice(results), MOST_SENTENCES - 1
    faults = [row for row in choice.monitor_checks if row["verdict"] != INCONCLUSIVE]
    before = [
        Sentence(
            capital(
                ", ".join(
                    [*setting(results, row), row["sentence"][0].lower() + row["sentence"][1:]]
                )
            )
        )
        for row in faults[:1]
    ]
    compared = mitigation_in_brief(results) or versus_in_brief(results)
    after = _of_empty_scans(results) + ([Sentence(*compared)] if compared else [])
    claims = choice.picked[: max(room - len(before + after), 1)]
    noted = caveats(results, choice, claims)
    if any(own.clause for own in noted) and len(before + claims + after) >= room and claims[1:]:
        noted = caveats(results, choice, claims := claims[:-1])
    stated = [
        claim_sentence(
            results, claim, choice.families(claim), choice.alike(claim), choice.ratio_beside(claim)
        )
        for claim in claims
    ]
    if clauses := "; ".join(own.clause for own in noted if own.clause):
        stated.append(Sentence("", f"{capital(clauses)}."))
    sentences = (before + stated + after + _steadiness(results))[:room]
    sentences.append(next_step(results, choice, noted, faults))
    return Answer(sentences, claims, choice.every, choice.marginal)
