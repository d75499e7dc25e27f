"""One claim as one sentence: who, compared with whom, both rates, and how sure."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

from fairboot.core.metrics import RATES
from fairboot.core.quantities import group_metric
from fairboot.core.tables import GIVEN, Record
from fairboot.report.formats import (
    capital,
    counted,
    figures,
    is_missing,
    number,
    percent,
    period_name,
    plain,
)
from fairboot.report.naming import metric_name, where
from fairboot.report.opening.claims import ADJUSTED, CUT_OFF, PERIOD, REST, SUBGROUP, Claim
from fairboot.report.quantity_sentences import why_declined
from fairboot.report.results import Results, about
from fairboot.report.sentences import why_no_ratio, why_undefined
from fairboot.stats.verdicts import EXCEEDS, UNDEFINED, WITHIN

FEW_ROWS, TELLING_RATIO = 50, 1.5


class Sentence(NamedTuple):
    """A page sets its `lead` in bold."""

    lead: str
    rest: str = ""

    def __str__(self) -> str:
        return self.lead + self.rest


def quoted(group: str) -> str:
    return group if group == REST else f"“{group}”"


def setting(results: Results, record: Record) -> list[str]:
    """The dataset, if there are several, and the attribute, unless it is a scan's."""
    dataset = [f"on {record['dataset']}"] if len(results.datasets) > 1 else []
    is_scan = "subgroup" in record or "searched" in record
    return dataset + ([] if is_scan else [f"by {record['attribute'].replace('+', ' and ')}"])


def measured(results: Results, claim: Claim) -> str:
    """What the claim's two values are."""
    favorable = results.favorable(claim.record["dataset"]) is not False
    if claim.metric == "selection_rate":
        if claim.decisions == "adverse" or (claim.decisions is None and not favorable):
            return "rate of adverse decisions"
        return results.selection_title if favorable else "rate of favorable decisions"
    if claim.metric == "mean":
        return f"mean {claim.record['learner']}"
    return metric_name(claim.metric)


def _with_size(results: Results, claim: Claim, group: str) -> str:
    """A subgroup's size is news, and a small group's is a caution."""
    levels = results.tables["groups"] + results.tables["quantity_groups"]
    rows = [
        row["n"]
        for row in about(where(levels, group=group, metric=claim.metric), claim.record)
        if row["n"] < FEW_ROWS
    ]
    if claim.source == SUBGROUP:
        rows = [] if group == REST else [claim.record["n"]]
    is_shown = rows and claim.record["split"] is not None
    of_rate = claim.metric in RATES and RATES[claim.metric].needs_label
    among = " in this rate" if of_rate else ""
    return quoted(group) + (f" ({counted(rows[0], 'row')}{among})" if is_shown else "")


def _standing(results: Results, claim: Claim, is_real: bool) -> str:
    worse, better = (_with_size(results, claim, side) for side in claim.sides)
    metric = group_metric(claim.metric)
    if not is_real and claim.verdict == WITHIN:
        return f"{worse} and {better} fare about alike" + (
            " on average" if claim.source == ADJUSTED else ""
        )
    if claim.values[0] == claim.values[1]:
        return f"{worse} and {better} are level as observed"
    verb = "has been" if claim.record.get("alarm") else "is" if is_real else "may be"
    if claim.metric == "calibration_bias":
        side = "lower" if claim.values[0] < claim.values[1] else "higher"
        return f"{worse} {verb} scored {side} for its outcomes than {better}"
    is_unsaid = metric.harmed("", "", results.favorable(claim.record["dataset"])) is None
    if metric.higher is None or (is_unsaid and claim.source == SUBGROUP):
        return f"{worse} {verb} treated differently from {better}"
    what = "a positive decision" if claim.metric in RATES else "a higher value"
    proviso = f" if {what} is favorable" if is_unsaid else ""
    return f"{worse} {verb} worse off than {better}{proviso}"


def _circumstances(results: Results, claim: Claim) -> list[str]:
    record, words = claim.record, setting(results, claim.record)
    if claim.source == ADJUSTED:
        words.append("like with like")
    elif results.has_controls(record["dataset"]) and claim.source != SUBGROUP:
        words.append("without the controls")
    if claim.source == CUT_OFF:
        words.append(f"at a cut-off of {record['threshold']:g}")
    if record.get("alarm") and not record["from_the_start"]:
        words.append(f"since about {period_name(record['since'])}")
    elif claim.source == PERIOD:
        words.append("over all periods so far")
    return words


def _model(results: Results, record: Record, alike: int) -> str:
    """Which models it is about, if there are several."""
    models, said = results.models_of(record["dataset"]), ""
    if alike:
        is_plain = record["mitigation"] == "none"
        count = sum((key[-1] == "none") == is_plain for key in models)
        sort = "" if count == len(models) else "unmitigated " if is_plain else "mitigated "
        everyone = "both" if count == 2 else f"all {count}"
        share = everyone if alike + 1 == count else f"{alike + 1} of {count}"
        said = f" under {share} {sort}models"
    elif len(models) > 1:
        said = f" under {results.naming.in_words(record)}"
    if results.splits > 1 and record["inputs"] != GIVEN:
        said += (
            f", over {results.splits:,} splits"
            if record["split"] is None
            else ", on the first split"
        )
    return said


def _shown(claim: Claim) -> tuple[Callable[[float], str], Callable[[float], str], str]:
    """How to write a value and a gap, and the gap's unit."""
    if claim.metric not in RATES:
        show = partial(figures, beside=claim.interval[0] if not claim.is_ratio else None)
        return show, show, ""
    is_tiny = 0 < max(claim.values) < 0.01 or (0 < claim.interval[1] < claim.interval[2] < 0.001)
    digits = 3 if is_tiny else 1
    return lambda x: f"{percent(x, digits)}%", partial(percent, digits=digits), " points"


def _ratio_text(claim: Claim) -> Callable[[float], str]:
    return partial(number, digits=3 if abs(claim.interval[0] - claim.limit) < 0.01 else 2)


def _size(results: Results, claim: Claim) -> tuple[str, str]:
    """The gap or ratio with its interval, and the limit that it is held to."""
    _, show, unit = _shown(claim)
    estimate, low, high = claim.interval
    noun, limit = "gap", f"the tolerance of {plain(claim.limit * (100 if unit else 1))}{unit}"
    if claim.is_ratio:
        noun, show, unit = "ratio", _ratio_text(claim), ""
        limit = f"the {'floor' if claim.has_floor else 'limit'} of {claim.limit:g}"
        if estimate < 1 and claim.values[0] > claim.values[1]:
            noun = "ratio (the lower ÷ the higher)"
    said = f"that {noun} of {show(estimate)}{unit}"
    if high == inf:
        said += f" ({results.level} interval from {show(low)} upwards)"
    elif not is_missing(low):
        said += f" ({results.level} interval {show(low)} to {show(high)})"
    return said.replace("-", "−"), limit


def _sureness(claim: Claim, limit: str, is_real: bool, stands_out: bool) -> str:
    beyond, inside = ("below", "above") if claim.has_floor else ("beyond", "within")
    if why := why_declined(claim.record):
        return f"gets no verdict, because {why}"
    if claim.record.get("alarm"):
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


def _direction(results: Results, claim: Claim) -> str:
    """Said where it would surprise, as when a higher true positive rate is more adverse."""
    metric = group_metric(claim.metric)
    harmed = metric.harmed("higher", "lower", results.favorable(claim.record["dataset"]))
    is_error = claim.metric in ("false_positive_rate", "false_negative_rate")
    is_said = harmed and (harmed == "higher" or is_error) and claim.metric != "selection_rate"
    return f" ({harmed} is worse)" if is_said else ""


def why_no_value(claim: Claim) -> str:
    record = claim.record
    if claim.source == PERIOD:
        return f"no period has rows of both {' and '.join(map(quoted, claim.sides))} for it"
    if claim.decisions:
        return why_no_ratio(record)
    return why_declined(record) or why_undefined(record)


def _levels(results: Results, claim: Claim) -> str:
    """Both values; and how many times one is the other, where points alone would understate it."""
    title = measured(results, claim) + _direction(results, claim)
    worse, better = (_shown(claim)[0](value).replace("-", "−") for value in claim.values)
    times = claim.values[0] / claim.values[1] if claim.values[1] else 0
    is_telling = (
        claim.metric in RATES
        and not claim.is_ratio
        and times
        and max(times, 1 / times) >= TELLING_RATIO
    )
    ratio = (
        f", or {times:.{1 if times > 1 else 2}f} times as high"
        if is_telling and claim.verdict != EXCEEDS
        else ""
    )
    return f"the {title} is {worse} against {better}{ratio}"


def _impact(claim: Claim, ratio: Claim) -> str:
    floor = f"the floor of {ratio.limit:g}"
    against = "" if ratio.sides == claim.sides else f" to {quoted(ratio.sides[1])}"
    found = f"is shown to be below {floor}"
    if ratio.verdict != EXCEEDS:
        found = f"looks below {floor}, though these rows cannot confirm it"
    return f"; the impact ratio{against}, {_ratio_text(ratio)(ratio.interval[0])}, {found}"


def claim_sentence(
    results: Results, claim: Claim, families: int, alike: int, ratio: Claim | None
) -> Sentence:
    """It was picked from so many `families` of intervals; `alike` other models show the same."""
    record, words = claim.record, _circumstances(results, claim)
    if claim.verdict == UNDEFINED:
        lead = ", ".join([*words, f"the {measured(results, claim)} cannot be compared"])
        return Sentence(
            capital(lead), f"{_model(results, record, 0)}, because {why_no_value(claim)}."
        )
    is_real, (size, limit) = claim.is_real(results.alpha, families), _size(results, claim)
    levels = ("at the widest, " if alike else "") + _levels(results, claim)
    sureness = _sureness(claim, limit, is_real, claim.is_real(results.alpha))
    return Sentence(
        capital(", ".join([*words, _standing(results, claim, is_real)])),
        f"{_model(results, record, alike)}: {levels}, and {size} {sureness}"
        f"{_impact(claim, ratio) if ratio else ''}.",
    )
