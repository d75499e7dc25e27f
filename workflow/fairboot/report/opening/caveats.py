"""What the opening's claims leave unsaid, and would mislead without."""

from collections.abc import Iterator
from typing import NamedTuple

from fairboot.core.metrics import RATES
from fairboot.report.control_sentences import STRATA_DIFFER
from fairboot.report.formats import counted, percent, period_name, some_names
from fairboot.report.monitor_checks import series_of_all_models
from fairboot.report.naming import metric_name, model_key, where
from fairboot.report.opening.choice import Choice, place
from fairboot.report.opening.claims import ADJUSTED, CUT_OFF, SUBGROUP, Claim, Gravity
from fairboot.report.opening.wording import quoted, why_no_value
from fairboot.report.results import Results
from fairboot.stats.verdicts import EXCEEDS, WITHHELD, WITHIN, verdict

MANY_UNKNOWN = 0.1  # of the rows
MORE_ROWS = "gather more rows, to settle the gaps that are open"
WIDER_CONTROLS = "use fewer or wider controls, so that the groups share some strata"


class Caveat(NamedTuple):
    """A clause; and what to do about it, if no claim calls for more."""

    clause: str
    advice: str = ""


def _groups(names: list[str]) -> str:
    return some_names(list(map(quoted, names)), "group")


def _kind(claim: Claim) -> str:
    return "impact ratio" if claim.decisions == "favorable" else metric_name(claim.metric)


def _of_data(results: Results) -> Iterator[Caveat]:
    if marked := {model_key(row) for row in where(results.tables["fairness"], degenerate=True)}:
        source = f" from {counted(len(marked), 'model')}" if results.models > 1 else ""
        yield Caveat(
            f"nearly everyone gets the same decision{source}, which closes any gap by itself",
            "check why nearly everyone gets the same decision",
        )
    impact = where(results.tables["impact"], excluded=True)
    if excluded := [row["group"] for row in impact if row["verdict"] != WITHHELD]:
        yield Caveat(
            f"the ratios leave out {_groups(excluded)} as too few",
            "look at the rates of the groups that were left out",
        )
    if results.unknown and (share := max(results.unknown.values())) >= MANY_UNKNOWN:
        attribute = max(results.unknown, key=results.unknown.__getitem__)
        yield Caveat(
            f"{percent(share, 0)}% of the rows have no value for {attribute}",
            "find out who the people of unknown group are, since they may fare differently",
        )


def _breaches(choice: Choice) -> set[tuple]:
    beyond = (claim for claim in choice.candidates if claim.gravity == Gravity.BEYOND)
    return {(place(claim), claim.source, claim.metric, claim.sides[0]) for claim in beyond}


def _of_withheld(results: Results, choice: Choice) -> Iterator[Caveat]:
    """What is handed on must not read as an all-clear where the gate sees a breach."""
    if results.withheld is None:
        return
    advice = "read the withheld figures in the terminal or the CSV tables before relying on this"
    few = f"fewer than {results.min_cell:,} people"
    if choice.withheld:
        groups = _groups([claim.record["group"] for claim in choice.withheld])
        yield Caveat(f"gaps of {groups} are withheld, as they rest on {few}", advice)
    if _breaches(Choice(results.withheld.whole)) - _breaches(choice):
        yield Caveat("a gap that is beyond the limit is among what is withheld", advice)


def _further_breaches(results: Results, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    named = {(place(claim), claim.source, claim.metric, claim.sides[0]) for claim in said}
    further = [
        claim
        for claim in choice.candidates
        if (place(claim), claim.source, claim.metric, claim.sides[0]) not in named
    ]
    # A study's many models have some gap in nearly every metric, which says little beside a breach.
    is_moot = results.trains and any(claim.gravity == Gravity.BEYOND for claim in said)
    unchosen = choice.beside if choice.is_narrowed and not is_moot else []
    for claims, opening, advice in (
        (further, "the tables show further gaps", ""),
        (unchosen, "outside the chosen metrics, there are gaps", "decide whether those matter"),
    ):
        if unsaid := [claim for claim in claims if claim.gravity == Gravity.BEYOND]:
            metrics = some_names(list(map(_kind, unsaid)), "metric")
            groups = _groups([claim.sides[0] for claim in unsaid])
            yield Caveat(f"{opening} beyond the limit for {groups}, in {metrics}", advice)
    mitigated = {
        model_key(claim.record)
        for claim in choice.lead
        if claim.gravity == Gravity.BEYOND and claim.record["mitigation"] != "none"
    }
    if mitigated and all(claim.record["mitigation"] == "none" for claim in said):
        yield Caveat(
            f"a gap stays beyond the limit in {counted(len(mitigated), 'mitigated model')}"
        )


def _of_controls(results: Results, choice: Choice) -> Iterator[Caveat]:
    adjusted = [claim for claim in choice.lead if claim.source == ADJUSTED]
    if differ := [own for own in adjusted if own.record["heterogeneity_p"] < STRATA_DIFFER]:
        yield Caveat(
            f"the like-with-like gap of {_groups([claim.sides[0] for claim in differ])} is an"
            " average of strata that differ, and can hide larger gaps in some",
            "look at the gap in each stratum",
        )
    if adjusted and (gate_on := results.config["gate_on"]) != "both":
        kind = "like-with-like gaps" if gate_on == "adjusted" else "gaps without the controls"
        yield Caveat(f"only the {kind} count towards passing or failing")


def _of_cut_offs(said: list[Claim]) -> Iterator[Caveat]:
    if any(claim.source == CUT_OFF and claim.gravity == Gravity.BEYOND for claim in said):
        yield Caveat(
            "a cut-off counts towards passing or failing only once it is set as the threshold"
        )


def _of_monitors(results: Results) -> Iterator[Caveat]:
    quiet = [rows for rows in series_of_all_models(results) if not rows[-1]["alarm"]]
    if stopped := [rows[-1]["group"] for rows in quiet if any(row["alarm"] for row in rows)]:
        yield Caveat(f"an earlier alarm for {_groups(stopped)} has stopped")
    latest = [rows[-1] for rows in quiet]
    if gone := [row["group"] for row in latest if row["reference_n"] and not row["n"]]:
        yield Caveat(
            f"the latest period has no rows of {_groups(gone)} to compare",
            "find out why those rows are missing",
        )
    for row in latest:
        is_apart = verdict(row["period_low"], row["period_high"], 0, 0) == EXCEEDS
        if (
            is_apart
            and row["verdict"] != EXCEEDS
            and abs(row["period_estimate"]) > row["tolerance"]
        ):
            size = abs(row["period_estimate"])
            gap = f"{percent(size)} points" if row["metric"] in RATES else f"{size:.3g}"
            yield Caveat(
                f"in {period_name(row['period'])} alone {quoted(row['group'])} is {gap} from"
                f" {quoted(row['reference'])}, which is too little evidence for an alarm",
                "watch the next period closely",
            )
            return


def _no_value(choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    if lacking := [claim for claim in choice.lead if claim.gravity == Gravity.NO_VALUE]:
        advice = "gather the rows that are lacking, or merge the groups that are too small"
        if lacking[0].source == ADJUSTED:
            advice = WIDER_CONTROLS
        clause = f"some gaps cannot be measured, because {why_no_value(lacking[0])}"
        yield Caveat("" if any(c.gravity == Gravity.NO_VALUE for c in said) else clause, advice)


def _of_other_places(results: Results, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    """Of each dataset and attribute: that its gaps are all within, or else that some are open."""
    places: dict[tuple, list[Claim]] = {}
    for claim in choice.candidates:
        if claim.source != SUBGROUP:
            places.setdefault(place(claim), []).append(claim)
    cleared, unsettled, settled = [], [], list[Claim]()
    for key, claims in places.items():
        here = [own for own in said if place(own) == key]
        name = f"on {key[0]} by {key[1]}" if len(results.datasets) > 1 else f"by {key[1]}"
        if all(claim.verdict == WITHIN for claim in claims) and key not in choice.open_places:
            if len({(claim.metric, frozenset(claim.sides)) for claim in claims}) > len(here):
                cleared.append(name)
                settled += claims
        elif all(own.verdict == WITHIN for own in here) and claims[0].gravity != Gravity.BEYOND:
            unsettled.append(name)
    if unsettled:
        clause = f"some gaps {some_names(unsettled, 'attribute')} are not settled"
        yield Caveat(clause, MORE_ROWS)
    if cleared:
        metrics = some_names([metric_name(claim.metric) for claim in settled], "metric")
        found = f"every gap in {metrics} is within the tolerance"
        if all(claim.has_floor for claim in settled):
            found = "every ratio is shown to be above the floor"
        if choice.withheld:
            found = f"of the rest, {found}"
        yield Caveat(f"{some_names(cleared, 'attribute')}, {found}")


def _of_other_metrics(results: Results, choice: Choice, said: list[Claim]) -> Iterator[Caveat]:
    """A gate on all metrics looks at these too, so they qualify an all-clear."""
    if choice.is_narrowed or any(claim.verdict != WITHIN for claim in said):
        return
    metrics = {claim.metric for claim in choice.beside}
    spreads = [row for row in results.tables["spreads"] if row["metric"] in metrics]
    rows = [claim.record for claim in choice.beside] + spreads
    if unsettled := [
        metric_name(row["metric"]) for row in rows if row["verdict"] not in (WITHIN, WITHHELD)
    ]:
        yield Caveat(f"some gaps in {some_names(unsettled, 'metric')} are not settled", MORE_ROWS)


def caveats(results: Results, choice: Choice, said: list[Claim]) -> list[Caveat]:
    return [
        *_further_breaches(results, choice, said),
        *_of_withheld(results, choice),
        *_of_controls(results, choice),
        *_of_cut_offs(said),
        *_of_data(results),
        *_of_monitors(results),
        *_no_value(choice, said),
        *_of_other_places(results, choice, said),
        *_of_other_metrics(results, choice, said),
    ]
