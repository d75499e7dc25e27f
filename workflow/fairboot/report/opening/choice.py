"""Which claims a result opens with."""

from collections import Counter
from functools import cached_property

from fairboot.core.metrics import COMPLEMENTS, RATES, SELECTION
from fairboot.core.tables import Record
from fairboot.report.focus import Focus
from fairboot.report.monitor_checks import beyond_single_gaps, by_model
from fairboot.report.naming import where
from fairboot.report.opening.claims import (
    ADJUSTED,
    CUT_OFF,
    GAP,
    SUBGROUP,
    Claim,
    Gravity,
    every_claim,
)
from fairboot.report.results import Results, subject
from fairboot.stats.verdicts import INCONCLUSIVE, WITHHELD

MOST_CLAIMS = 3
# The gaps to the reference spend nearly all of a family's error rate, and leave other pairs this.
FOR_OTHER_PAIRS = 0.2


def place(claim: Claim) -> tuple[str, str]:
    return claim.record["dataset"], "" if claim.source == SUBGROUP else claim.record["attribute"]


def _point(claim: Claim) -> tuple:
    """What it says, whichever model of its sort it says it of."""
    is_plain = claim.record["mitigation"] == "none"
    return place(claim), claim.source, claim.metric, claim.sides, claim.is_ratio, is_plain


def _topics(claim: Claim) -> list[tuple]:
    return [
        place(claim),
        (place(claim), claim.sides[0]),
        (place(claim), claim.sides[0], claim.metric),
    ]


def _kind(claim: Claim) -> tuple:
    """Claims of one kind differ only in their groups."""
    return subject(claim.record), claim.source, claim.metric, claim.is_ratio, claim.gravity


class Choice:
    """`lead` are the claims in the metrics that are shown in full, and `beside` the others."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self.lead: list[Claim] = []
        self.beside: list[Claim] = []
        claims = every_claim(results)
        self.every = [claim for claim in claims if claim.verdict != WITHHELD]
        self.withheld = [x for x in claims if x.verdict == WITHHELD and self._is_lead(x)]
        for claim in self.every:
            if self._is_lead(claim):
                self.lead.append(claim)
            elif claim.metric not in COMPLEMENTS and not self._focus(claim).is_impact_alone:
                self.beside.append(claim)
        if (
            not self.lead and not self.withheld
        ):  # such as a ratio of two equal rates, which no table lists
            self.lead, self.beside = self.beside, []

    @property
    def is_narrowed(self) -> bool:
        """Whether the lead metrics were asked for, as a study's are, and so alone count."""
        return bool(self._results.chosen or self._results.trains)

    def _focus(self, claim: Claim) -> Focus:
        return self._results.focuses[claim.record["dataset"]]

    def _is_lead(self, claim: Claim) -> bool:
        """If metrics were chosen, these are the claims that a gate looks at."""
        is_of_rates = claim.source in (GAP, ADJUSTED) and claim.metric in RATES
        if not is_of_rates or claim.decisions == "adverse":
            return True
        if not (focus := self._focus(claim)).chosen:
            return claim.metric in self._results.lead_rates[claim.record["dataset"]]
        if claim.source == ADJUSTED and not focus.is_impact_alone:
            return focus.covers(claim.metric)
        if claim.decisions:
            return focus.has_impact
        return claim.is_ratio or focus.covers_gaps(claim.metric)

    @cached_property
    def monitor_checks(self) -> list[Record]:
        return [row for periods in by_model(self._results) for row in beyond_single_gaps(periods)]

    @cached_property
    def open_places(self) -> set[tuple[str, str]]:
        """Where some pair of groups is unsettled, though it may be no claim's."""
        tables = self._results.tables
        kinds = {(subject(own.record), own.metric, own.is_ratio) for own in self.candidates}
        rows = self.monitor_checks + [
            row
            for name in ("spreads", "quantity_spreads", "impact")
            for row in tables[name]
            if (subject(row), row.get("metric", SELECTION.name), name == "impact") in kinds
        ]
        return {(row["dataset"], row["attribute"]) for row in where(rows, verdict=INCONCLUSIVE)}

    @cached_property
    def _families(self) -> list[int]:
        """The sets of intervals that have an error rate each: of the lead, and of all."""

        def family(claim: Claim) -> tuple:
            model = subject(claim.record)[:-1]
            if claim.source == SUBGROUP:  # a scan allows for all its metrics
                return model, SUBGROUP
            if self._results.config["joint"]:
                return (model,)
            return subject(claim.record), claim.source, claim.metric

        return [len(set(map(family, own))) for own in (self.lead, self.lead + self.beside)]

    @cached_property
    def _has_gaps(self) -> bool:
        return any("reference" in claim.record for claim in self.lead)

    def families(self, claim: Claim) -> int:
        """How many it was picked from, and so how many share the error rate."""
        is_other = "reference" not in claim.record and claim.record.get("adjusted_for", 1) > 1
        share = FOR_OTHER_PAIRS if is_other and self._has_gaps else 1
        return round(self._families[not self._is_lead(claim)] / share)

    def is_real(self, claim: Claim) -> bool:
        return claim.is_real(self._results.alpha, self.families(claim))

    @property
    def marginal(self) -> list[Claim]:
        """The gaps that are real by themselves, and not as one of so many."""
        alone = (claim for claim in self.every if claim.is_real(self._results.alpha))
        return [claim for claim in alone if not claim.is_ratio and not self.is_real(claim)]

    @cached_property
    def candidates(self) -> list[Claim]:
        """Other metrics count if none was chosen, and mitigated models if something shows."""
        plain = {c.record["dataset"] for c in self.lead if c.record["mitigation"] == "none"}
        found = [
            claim
            for claim in self.lead
            if claim.record["mitigation"] == "none"
            or claim.record["dataset"] not in plain
            or claim.gravity == Gravity.BEYOND
        ]
        if not self.is_narrowed:
            found += [claim for claim in self.beside if claim.gravity == Gravity.BEYOND]
        return sorted(found, key=self._order)

    @cached_property
    def _widest(self) -> dict[tuple, float]:
        found: dict[tuple, float] = {}
        for claim in self.lead + self.beside:
            found[_kind(claim)] = max(found.get(_kind(claim), 0), claim.reach)
        return found

    @cached_property
    def _has_named_reference(self) -> bool:
        specs = map(self._results.spec, self._results.datasets)
        attributes = (own for spec in specs for own in spec.get("sensitive", {}).values())
        return any(own.get("reference") is not None for own in attributes)

    def _order(self, claim: Claim) -> tuple:
        """Within a metric the worst off comes first, though another may be the surer."""
        lead = [*self._results.lead_rates[claim.record["dataset"]], SELECTION.name]
        is_ranked = claim.source != SUBGROUP and claim.gravity != Gravity.NO_VALUE
        return (
            claim.gravity,
            not self._is_lead(claim),
            not self.is_real(claim),
            claim.record["mitigation"] != "none",
            self._results.splits > 1 and claim.record["split"] is not None,
            claim.source != ADJUSTED,
            claim.source == CUT_OFF,
            lead.index(claim.metric) if claim.metric in lead else len(lead),
            claim.is_ratio,
            -self._widest[_kind(claim)] if is_ranked else 0,
            claim.standing if is_ranked else 0,
            self._has_named_reference and claim.sides[1] != claim.record.get("reference"),
            -claim.interval[1] if is_ranked else 0,
        )

    def _counterpart(self, claim: Claim) -> Claim | None:
        """With controls, the same comparison without them, or the other way round."""
        others = [
            other
            for other in self.lead + self.beside
            if {other.source, claim.source} == {GAP, ADJUSTED}
            and (subject(other.record), other.metric) == (subject(claim.record), claim.metric)
        ]
        return min(
            others,
            key=lambda other: (
                set(other.sides) != set(claim.sides),
                other.is_ratio != claim.is_ratio,
                self._order(other),
            ),
            default=None,
        )

    @cached_property
    def picked(self) -> list[Claim]:
        """The most serious; among equals, those of places, groups and metrics not yet named."""
        left, picked, named = self.candidates, list[Claim](), Counter[object]()
        orders = {claim: self._order(claim)[:3] for claim in left}
        while left and len(picked) < MOST_CLAIMS:
            claim = min(left, key=lambda c: (orders[c], *(named[topic] for topic in _topics(c))))
            picked.append(claim)
            if len(picked) == 1 and (counterpart := self._counterpart(claim)):
                picked.append(counterpart)
            named.update(_topics(claim))
            left = [other for other in left if self._adds_to(other, picked)]
        return picked

    def _adds_to(self, claim: Claim, picked: list[Claim]) -> bool:
        here = [own for own in picked if place(own) == place(claim)]
        if claim.gravity >= Gravity.NO_VALUE:
            return False
        if claim.gravity == Gravity.OPEN and any(own.gravity < Gravity.REAL_WITHIN for own in here):
            return False
        if len(self._results.models_of(claim.record["dataset"])) > 1 and here:
            is_new = all(own.sides[0] != claim.sides[0] for own in here)
            return is_new and claim.gravity == Gravity.BEYOND
        if claim.source == CUT_OFF and any(own.source == CUT_OFF for own in here):
            return all(own.sides[0] != claim.sides[0] for own in here)
        return all(
            (own.source, own.metric, own.sides[0]) != (claim.source, claim.metric, claim.sides[0])
            for own in here
        )

    def ratio_beside(self, claim: Claim) -> Claim | None:
        """For a gap: its group's impact ratio, if that is or looks below the floor."""
        ratios = (
            other
            for other in self.lead
            if other.decisions == "favorable"
            and (subject(other.record), other.source) == (subject(claim.record), claim.source)
            and (other.metric, other.sides[0]) == (claim.metric, claim.sides[0])
            and other.interval[0] < other.limit
        )
        return None if claim.is_ratio or claim.record["split"] is None else next(ratios, None)

    def alike(self, claim: Claim) -> int:
        """The other models of which the same can be said."""
        same = {
            subject(other.record)
            for other in self.candidates
            if (_point(other), other.verdict) == (_point(claim), claim.verdict)
            and self.is_real(other) == self.is_real(claim)
        }
        return len(same - {subject(claim.record)})
