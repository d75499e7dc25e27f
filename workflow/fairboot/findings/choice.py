"""Which claims a result opens with. They are picked from those that a gate looks at."""

from collections import Counter
from functools import cached_property

from fairboot.core.contrast import Against, Contrast, against
from fairboot.core.metrics import plain_form
from fairboot.core.scopes import Adjusted, Raw, Stage, Subgroup
from fairboot.core.verdicts import EXCEEDS, WITHHELD, WORST_FIRST
from fairboot.findings.claims import Claim, Severity, is_of_a_pair
from fairboot.findings.evidence import Evidence
from fairboot.findings.focus import harms
from fairboot.findings.gate import judged, standing
from fairboot.findings.series import Series, every_series

MOST_CLAIMS = 3


def place(claim: Claim) -> tuple[str, str]:
    return claim.subject.dataset, "" if claim.scope is Subgroup else claim.subject.attribute


def topic(claim: Claim) -> tuple:
    """Who is worse off, and in what."""
    return place(claim), claim.scope, plain_form(claim.metric), claim.worse.name


def is_mitigated(claim: Claim) -> bool:
    return claim.subject.mitigation != "none"


def _point(claim: Claim) -> tuple:
    """What it says, whichever model of its sort it says it of."""
    return *topic(claim), claim.better.name, is_mitigated(claim), claim.verdict, claim.is_real


class Choice:
    """What some evidence shows.

    Attributes
    ----------
    withheld
        The claims that rest on too few people to be handed on.
    wholes
        The judged contrasts that are of no one pair, such as a spread or a monitor's blindness.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._judged = judged(evidence.contrasts, evidence.config["gate_on"])
        claims = [Claim(x) for x in self._judged if is_of_a_pair(x) or x.verdict == WITHHELD]
        self.withheld = [claim for claim in claims if claim.verdict == WITHHELD]
        self._claims = [claim for claim in claims if claim.verdict != WITHHELD]
        self.wholes = [x for x in self._judged if not is_of_a_pair(x) and x.verdict != WITHHELD]

    @cached_property
    def series(self) -> list[Series]:
        return every_series(self._evidence.contrasts)

    @cached_property
    def _gravest(self) -> dict[tuple, float]:
        """For each group of a model: the harm that is surely there, whoever shows it."""
        gravest: dict[tuple, float] = {}
        for claim in self._claims:
            key = claim.subject, topic(claim), claim.severity
            gravest[key] = max(gravest.get(key, claim.sure_harm), claim.sure_harm)
        return gravest

    def _harm(self, claim: Claim) -> float:
        return self._gravest.get((claim.subject, topic(claim), claim.severity), claim.sure_harm)

    def _rank(self, claim: Claim) -> tuple:
        """What no wish for variety overrules."""
        return claim.severity, claim.has_small_group, is_mitigated(claim)

    @cached_property
    def _leads(self) -> dict[str, list[str]]:
        evidence = self._evidence
        return {name: list(map(plain_form, evidence.lead(name))) for name in evidence.datasets}

    def _order(self, claim: Claim) -> tuple:
        """One group's claims are told against the named reference, or else the surest."""
        lead = self._leads[claim.subject.dataset]
        metric = plain_form(claim.metric)
        return (
            *self._rank(claim),
            claim.scope not in (Adjusted, Stage),
            lead.index(metric) if metric in lead else len(lead),
            -self._harm(claim),
            self._evidence.named_reference(claim.subject) not in claim.names,
            -claim.evidence,
        )

    @cached_property
    def ranked(self) -> list[Claim]:
        return sorted(self._claims, key=self._order)

    @cached_property
    def at_gate(self) -> list[Contrast]:
        """All that is judged: the worst verdicts first, and among them the gravest."""
        contrasts = [claim.contrast for claim in self.ranked] + self.wholes
        return sorted(contrasts, key=lambda contrast: WORST_FIRST.index(contrast.verdict))

    @cached_property
    def candidates(self) -> list[Claim]:
        """Beside their base models, mitigated ones have a sentence only for a breach."""
        plain = {claim.subject.dataset for claim in self.ranked if not is_mitigated(claim)}
        return [
            claim
            for claim in self.ranked
            if not is_mitigated(claim)
            or claim.subject.dataset not in plain
            or claim.severity == Severity.BEYOND
        ]

    @property
    def breaches(self) -> set[tuple]:
        """The topics that are beyond their limit."""
        return {topic(claim) for claim in self.ranked if claim.severity == Severity.BEYOND}

    @cached_property
    def gaps(self) -> list[Claim]:
        """To the reference, in every metric and whether or not they are judged."""
        contrasts = against(standing(self._evidence.contrasts), Against.REFERENCE)
        return [
            Claim(gap)
            for gap in contrasts
            if type(gap.scope) in (Raw, Adjusted) and not gap.decisions and gap.verdict != WITHHELD
        ]

    @cached_property
    def unjudged_harms(self) -> list[Claim]:
        """The breaches in metrics that would be judged, if no others had been chosen."""
        there = {(claim.subject, plain_form(claim.metric)) for claim in self.ranked + self.withheld}
        return [
            claim
            for claim in self.gaps
            if claim.verdict == EXCEEDS
            and claim.metric in harms(*self._evidence.direction(claim.subject.dataset))
            and (claim.subject, plain_form(claim.metric)) not in there
        ]

    def _counterpart(self, claim: Claim) -> Claim | None:
        """With controls, the same comparison without them, or the other way round."""
        others = [
            other
            for other in self.ranked + self.gaps
            if {other.scope, claim.scope} == {Raw, Adjusted}
            and (other.subject, other.metric) == (claim.subject, claim.metric)
        ]
        return min(others, key=lambda x: set(x.names) != set(claim.names), default=None)

    @cached_property
    def picked(self) -> list[Claim]:
        """The first is in the metric that leads. The others are the gravest, each place in turn."""
        if not self.candidates:
            return []
        first = self.candidates[0]
        picked = [first, *filter(None, [self._counterpart(first)])]
        left = self.candidates
        while len(picked) < MOST_CLAIMS and (left := [x for x in left if self._adds_to(x, picked)]):
            named = Counter(map(place, picked))
            picked.append(min(left, key=lambda x: (self._rank(x), named[place(x)], -self._harm(x))))
        return picked

    def _adds_to(self, claim: Claim, picked: list[Claim]) -> bool:
        here = [other for other in picked if place(other) == place(claim)]
        if claim.severity >= Severity.NO_VALUE:
            return False
        if not claim.is_real and any(other.severity != Severity.REAL_WITHIN for other in here):
            return False
        if len(self._evidence.models_of(claim.subject.dataset)) > 1 and here:
            is_new_group = all(other.worse.name != claim.worse.name for other in here)
            return is_new_group and claim.severity == Severity.BEYOND
        return topic(claim) not in map(topic, here)

    def alike(self, claim: Claim) -> int:
        """The other models of which the same can be said."""
        same = {other.subject for other in self.candidates if _point(other) == _point(claim)}
        return len(same - {claim.subject})
