"""Which claims a result opens with."""

from collections import Counter
from functools import cached_property

from fairboot.core.contrast import Against, Contrast, within
from fairboot.core.metrics import COMPLEMENTS, RATES, SELECTION
from fairboot.core.scopes import Adjusted, CutOff, Raw, Subgroup
from fairboot.core.verdicts import INCONCLUSIVE, WITHHELD
from fairboot.findings.claims import Claim, Severity, every_claim
from fairboot.findings.evidence import Evidence
from fairboot.findings.series import Series, beyond_single_gaps, every_series

MOST_CLAIMS = 3
# The gaps to the reference spend nearly all of a family's error rate, and leave other pairs this.
FOR_OTHER_PAIRS = 0.2


def place(claim: Claim) -> tuple[str, str]:
    return claim.subject.dataset, "" if claim.scope is Subgroup else claim.subject.attribute


def topic(claim: Claim) -> tuple:
    """Who is worse off, and in what."""
    return place(claim), claim.scope, claim.metric, claim.worse.name


def is_mitigated(claim: Claim) -> bool:
    return claim.subject.mitigation != "none"


def _point(claim: Claim) -> tuple:
    """What it says, whichever model of its sort it says it of."""
    return *topic(claim), claim.better.name, claim.is_ratio, is_mitigated(claim)


def _mentions(claim: Claim) -> list[tuple]:
    group = place(claim), claim.worse.name
    return [place(claim), group, (*group, claim.metric)]


def _kind(claim: Claim) -> tuple:
    """Claims of one kind differ only in their groups."""
    return claim.subject, claim.scope, claim.metric, claim.is_ratio, claim.severity


class Choice:
    """The claims of some evidence, sorted by what they count for.

    Attributes
    ----------
    lead, beside
        Those in the metrics that are shown in full, and the others.
    withheld
        Those that would lead, if they did not rest on too few people to be handed on.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        claims = every_claim(evidence)
        self.every = [claim for claim in claims if claim.verdict != WITHHELD]
        self.withheld = [x for x in claims if x.verdict == WITHHELD and self._is_lead(x)]
        self.lead: list[Claim] = []
        self.beside: list[Claim] = []
        for claim in self.every:
            focus = evidence.focus(claim.subject.dataset)
            if self._is_lead(claim):
                self.lead.append(claim)
            elif claim.metric not in COMPLEMENTS and not focus.is_impact_alone:
                self.beside.append(claim)
        if not self.lead and not self.withheld:  # such as a ratio of two equal rates
            self.lead, self.beside = self.beside, []

    @property
    def is_narrowed(self) -> bool:
        """Whether the lead metrics were asked for, as a study's are, and so alone count."""
        return bool(self._evidence.chosen or self._evidence.trains)

    def _is_lead(self, claim: Claim) -> bool:
        """If metrics were chosen, these are the claims that a gate looks at."""
        if claim.scope not in (Raw, Adjusted) or claim.contrast.decisions == "adverse":
            return True
        if claim.metric not in RATES:
            return not self._evidence.chosen or claim.metric in self._evidence.chosen
        focus = self._evidence.focus(claim.subject.dataset)
        if not focus.chosen:
            return claim.metric in self._evidence.lead_rates[claim.subject.dataset]
        if claim.scope is Adjusted and not focus.is_impact_alone:
            return focus.covers(claim.metric)
        if claim.contrast.decisions:
            return focus.has_impact
        return claim.is_ratio or focus.covers_gaps(claim.metric)

    @cached_property
    def series(self) -> list[Series]:
        return every_series(self._evidence.contrasts)

    @cached_property
    def monitor_checks(self) -> list[Contrast]:
        return beyond_single_gaps(self.series)

    @cached_property
    def spreads(self) -> list[Contrast]:
        """Of each metric's gaps."""
        raw = within(self._evidence.contrasts, Raw)
        return [x for x in raw if x.against == Against.EACH_OTHER and x.band is None]

    @cached_property
    def open_places(self) -> set[tuple[str, str]]:
        """Where some pair of groups is unsettled, though it may be no claim's."""
        kinds = {(claim.subject, claim.metric, claim.is_ratio) for claim in self.candidates}
        ratios = [x for x in self._evidence.contrasts if x.against == Against.HIGHEST]
        contrasts = self.monitor_checks + [
            x for x in self.spreads + ratios if (x.subject, x.metric, x.band is not None) in kinds
        ]
        return {
            (x.subject.dataset, x.subject.attribute) for x in contrasts if x.verdict == INCONCLUSIVE
        }

    def _family(self, claim: Claim) -> tuple:
        """The set of intervals that it shares an error rate with."""
        if claim.scope is Subgroup:  # a scan allows for all its metrics
            return claim.subject.model, Subgroup
        if self._evidence.config["joint"]:
            return (claim.subject.model,)
        return claim.subject, claim.scope, claim.metric

    @cached_property
    def _lead_families(self) -> int:
        return len(set(map(self._family, self.lead)))

    @cached_property
    def _all_families(self) -> int:
        return len(set(map(self._family, self.lead + self.beside)))

    @cached_property
    def _has_gaps(self) -> bool:
        return any(claim.reference is not None for claim in self.lead)

    def families(self, claim: Claim) -> int:
        """How many it was picked from, and so how many share the error rate."""
        families = self._lead_families if self._is_lead(claim) else self._all_families
        is_other_pair = claim.reference is None and claim.contrast.family.size > 1
        return round(families / FOR_OTHER_PAIRS) if is_other_pair and self._has_gaps else families

    def is_real(self, claim: Claim) -> bool:
        return claim.is_real(self._evidence.alpha, self.families(claim))

    @property
    def marginal(self) -> list[Claim]:
        """The gaps that are real by themselves, and not as one of so many."""
        alone = (claim for claim in self.every if claim.is_real(self._evidence.alpha))
        return [claim for claim in alone if not claim.is_ratio and not self.is_real(claim)]

    @cached_property
    def candidates(self) -> list[Claim]:
        """Other metrics count if none was chosen, and mitigated models if something shows."""
        plain = {claim.subject.dataset for claim in self.lead if not is_mitigated(claim)}
        candidates = [
            claim
            for claim in self.lead
            if not is_mitigated(claim)
            or claim.subject.dataset not in plain
            or claim.severity == Severity.BEYOND
        ]
        if not self.is_narrowed:
            candidates += [claim for claim in self.beside if claim.severity == Severity.BEYOND]
        return sorted(candidates, key=self._order)

    @property
    def breaches(self) -> set[tuple]:
        """The topics that are beyond their limit."""
        return {topic(claim) for claim in self.candidates if claim.severity == Severity.BEYOND}

    @cached_property
    def _widest(self) -> dict[tuple, float]:
        widest: dict[tuple, float] = {}
        for claim in self.lead + self.beside:
            widest[_kind(claim)] = max(widest.get(_kind(claim), 0), claim.reach)
        return widest

    @cached_property
    def _has_named_reference(self) -> bool:
        specs = map(self._evidence.spec, self._evidence.datasets)
        attributes = (x for spec in specs for x in spec.get("sensitive", {}).values())
        return any(attribute.get("reference") is not None for attribute in attributes)

    def _rank(self, claim: Claim) -> tuple:
        """What no wish for variety overrules."""
        return claim.severity, not self._is_lead(claim), not self.is_real(claim)

    def _order(self, claim: Claim) -> tuple:
        """Within a metric the worst off comes first, though another may be the surer."""
        lead = [*self._evidence.lead_rates[claim.subject.dataset], SELECTION.name]
        is_ranked = claim.scope is not Subgroup and claim.severity != Severity.NO_VALUE
        return (
            *self._rank(claim),
            is_mitigated(claim),
            self._evidence.splits > 1 and claim.contrast.split is not None,
            claim.scope is not Adjusted,
            claim.scope is CutOff,
            lead.index(claim.metric) if claim.metric in lead else len(lead),
            claim.is_ratio,
            -self._widest[_kind(claim)] if is_ranked else 0,
            claim.standing if is_ranked else 0,
            self._has_named_reference and claim.better.name != claim.reference,
            -claim.size.low if is_ranked else 0,
        )

    def _counterpart(self, claim: Claim) -> Claim | None:
        """With controls, the same comparison without them, or the other way round."""
        others = [
            other
            for other in self.lead + self.beside
            if {other.scope, claim.scope} == {Raw, Adjusted}
            and (other.subject, other.metric) == (claim.subject, claim.metric)
        ]
        return min(
            others,
            key=lambda other: (
                set(other.names) != set(claim.names),
                other.is_ratio != claim.is_ratio,
                self._order(other),
            ),
            default=None,
        )

    @cached_property
    def picked(self) -> list[Claim]:
        """The most serious; among equals, those of places, groups and metrics not yet named."""
        left = self.candidates
        ranks = {claim: self._rank(claim) for claim in left}
        picked: list[Claim] = []
        named = Counter[tuple]()
        while left and len(picked) < MOST_CLAIMS:
            claim = min(left, key=lambda x: (ranks[x], *(named[key] for key in _mentions(x))))
            picked.append(claim)
            if len(picked) == 1 and (counterpart := self._counterpart(claim)):
                picked.append(counterpart)
            named.update(_mentions(claim))
            left = [other for other in left if self._adds_to(other, picked)]
        return picked

    def _adds_to(self, claim: Claim, picked: list[Claim]) -> bool:
        here = [other for other in picked if place(other) == place(claim)]
        is_new_group = all(other.worse.name != claim.worse.name for other in here)
        if claim.severity >= Severity.NO_VALUE:
            return False
        if claim.severity == Severity.OPEN and any(x.severity < Severity.REAL_WITHIN for x in here):
            return False
        if len(self._evidence.models_of(claim.subject.dataset)) > 1 and here:
            return is_new_group and claim.severity == Severity.BEYOND
        if claim.scope is CutOff and any(other.scope is CutOff for other in here):
            return is_new_group
        return topic(claim) not in map(topic, here)

    def ratio_beside(self, claim: Claim) -> Claim | None:
        """For a gap: its group's impact ratio, if that is or looks below the floor."""
        if claim.is_ratio or claim.contrast.split is None:
            return None
        for other in self.lead:
            is_its = other.subject == claim.subject and topic(other) == topic(claim)
            if (
                is_its
                and other.contrast.decisions == "favorable"
                and other.size.estimate < other.limit
            ):
                return other
        return None

    def alike(self, claim: Claim) -> int:
        """The other models of which the same can be said."""
        same = {
            other.subject
            for other in self.candidates
            if (_point(other), other.verdict) == (_point(claim), claim.verdict)
            and self.is_real(other) == self.is_real(claim)
        }
        return len(same - {claim.subject})
