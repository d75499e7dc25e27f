"""Any contrast in words: for the findings, its table's row and the gate."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import NamedTuple

from fairboot.core.contrast import EXCLUDED, NOT_NOW, Against, Contrast, by, within
from fairboot.core.metrics import CRITERIA, RATES, SELECTION
from fairboot.core.quantities import CALIBRATION, NEED, SLOPE, group_metric
from fairboot.core.records import is_missing
from fairboot.core.scopes import (
    Adjusted,
    Alarm,
    OneClass,
    Period,
    Raw,
    Recent,
    Search,
    Spread,
    Stage,
    Stratum,
    Subgroup,
)
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHHELD, WITHIN
from fairboot.findings.claims import DIFFERENCE, Claim, is_of_a_pair
from fairboot.findings.gate import why_unadjusted
from fairboot.findings.series import BLIND
from fairboot.report.formats import (
    capital,
    counted,
    figures,
    in_percent,
    number,
    p_value,
    percent,
    period_name,
    plain,
    quoted,
    share_of_better,
    signed,
    unlogged,
)
from fairboot.report.reasons import why, why_no_value

TOO_FEW = "Withheld, as it rests on too few people."
ASSUMING = (
    "assuming that the probabilities are calibrated, and that whatever else they reflect, such as"
    " the area, pushes the same way as the group"
)
END_TO_END = "from end to end"
STRATA_DIFFER = 0.05
FEW_ROWS = 50
VAST_RATIO = 1_000  # an upper limit beyond it says nothing
_REACHES = {EXCEEDS: "is beyond", WITHIN: "is within", INCONCLUSIVE: "is not shown to be within"}
_DENIAL = re.compile("den[yi]|declin|reject|refus", re.IGNORECASE)
_OPPOSITES = {
    "true_positive_rate": "false_negative_rate",
    "false_negative_rate": "true_positive_rate",
    "false_positive_rate": "true_negative_rate",
    "true_negative_rate": "false_positive_rate",
}


class Voice(NamedTuple):
    """What a report knows that a contrast does not. `level` is such as "95%"."""

    level: str = ""
    selection_title: str = SELECTION.title
    is_assistive: bool = False
    noun: str = "row"


NO_VOICE = Voice()


def selection_name(model: str, is_positive: bool, favorable: bool | None, voice: Voice) -> str:
    """For the rate of a model's positive decisions, or of its negative ones."""
    if favorable is False and is_positive:
        return "denial rate" if _DENIAL.search(model) else "rate of adverse decisions"
    if favorable is False:
        return "rate of favorable decisions"
    if is_positive:
        return voice.selection_title
    return "denial rate" if favorable else "rate of negative decisions"


def counts_negatives(claim: Claim) -> bool:
    """Whether its values are 1 less those of its metric."""
    contrast = claim.contrast
    negative = "favorable" if contrast.favorable is False else "adverse"
    return (contrast.decisions == negative) != (claim.scale == "complement")


def _told_metric(claim: Claim) -> str:
    return _OPPOSITES.get(claim.metric, claim.metric) if counts_negatives(claim) else claim.metric


def measured(claim: Claim, voice: Voice = NO_VOICE) -> str:
    """What the claim's two values are."""
    model = claim.subject.learner
    if claim.metric == SELECTION.name:
        return selection_name(model, not counts_negatives(claim), claim.contrast.favorable, voice)
    if claim.metric == "mean":
        return f"{'geometric ' * claim.contrast.is_logged}mean {model}".strip()
    return group_metric(_told_metric(claim)).title


def _gloss(claim: Claim, voice: Voice) -> str:
    """Whom the error that hurts befalls; or which way is worse, where that may surprise."""
    metric = _told_metric(claim)
    harmed = group_metric(metric).harmed("higher", "lower", claim.contrast.favorable)
    if claim.scope is OneClass:
        return ""
    if metric == SLOPE:
        return " (which should be 1, and is lower where risks are too extreme)"
    if metric == NEED:
        return " (how much need people have when their scores are the same)"
    if metric == "false_negative_rate" and harmed == "higher":
        return (
            " (those in need who are missed)"
            if voice.is_assistive
            else " (the qualified who are refused)"
        )
    if metric == "false_positive_rate" and harmed == "higher":
        return " (the innocent who are flagged)"
    if metric == "true_positive_rate" and harmed == "lower":
        return (
            " (those in need who are helped)"
            if voice.is_assistive
            else " (the qualified who are accepted)"
        )
    is_surprise = metric in _OPPOSITES and (harmed == "higher") != metric.startswith("false")
    return f" ({harmed} is worse)" if harmed and is_surprise else ""


def _with_size(claim: Claim, at: int, voice: Voice) -> str:
    """A subgroup's size is news, and a small group's is a caution."""
    side = (claim.worse, claim.better)[at]
    is_news = claim.scope is Subgroup and at == 0
    is_few = (
        claim.scope in (Raw, Stage, OneClass)
        and claim.contrast.split is not None
        and (side.rows or inf) < FEW_ROWS
    )
    if not is_news and not is_few:
        return quoted(side.name)
    among = " in this rate" if claim.metric in RATES and RATES[claim.metric].needs_label else ""
    return f"{quoted(side.name)} ({counted(side.rows or 0, voice.noun)}{among})"


def standing(claim: Claim, voice: Voice = NO_VOICE) -> str:
    """Who it is about, and how they stand."""
    if claim.verdict == UNDEFINED:
        return f"the {measured(claim, voice)} cannot be compared"
    worse = _with_size(claim, 0, voice)
    better = _with_size(claim, 1, voice)
    if not claim.is_real and claim.verdict == WITHIN:
        return f"{worse} and {better} fare about alike{' on average' * (claim.scope is Adjusted)}"
    if not claim.is_real and claim.values[0] == claim.values[1]:
        return f"{worse} and {better} are level as observed"
    verb = "has been" if claim.is_alarm else "is" if claim.is_real else "may be"
    if claim.metric == CALIBRATION:
        side = "higher" if claim.worse.name == claim.contrast.higher.name else "lower"
        harm = ", and so worse off" if claim.harms else ""
        return f"{worse} {verb} scored {side} for its outcomes than {better}{harm}"
    if claim.harms:
        return f"{worse} {verb} worse off than {better}"
    verb = "has differed" if claim.is_alarm else "differs" if claim.is_real else "may differ"
    return f"{worse} {verb} from {better}"


def _writer(claim: Claim) -> Callable[[float], str]:
    """For its values and its gap: in points for a rate."""
    if claim.contrast.is_logged:
        return lambda gap: (
            f"{percent(share_of_better(gap, claim.gaps.difference.estimate < 0))}%".replace(
                "-", "−"
            )
        )
    if claim.metric not in RATES:
        return lambda value: figures(value, claim.gaps.difference.estimate).replace("-", "−")
    is_tiny = 0 < max(claim.values) < 0.01 or 0 < claim.size.low < claim.size.high < 0.001
    return lambda value: percent(value, 3 if is_tiny else 1).replace("-", "−")


def _ratio_writer(claim: Claim) -> Callable[[float], str]:
    is_near = any(0 < abs(end - claim.limit) < 0.005 for end in claim.size)
    return partial(number, digits=3 if is_near else 2)


def level_of(claim: Claim, value: float) -> str:
    """Such as its own two values."""
    if claim.contrast.is_logged:
        return figures(
            unlogged(value), unlogged(claim.better.value) * claim.gaps.difference.estimate
        )
    return _writer(claim)(value) + ("%" if claim.metric in RATES else "")


def both_levels(claim: Claim, voice: Voice) -> str:
    if claim.metric == CALIBRATION and claim.is_ratio:
        return f"observed ÷ expected is {' against '.join(map(number, claim.values))}"
    values = " against ".join(level_of(claim, value) for value in claim.values)
    return f"the {measured(claim, voice)}{_gloss(claim, voice)} is {values}"


def _tolerance(contrast: Contrast) -> str:
    if contrast.metric in RATES:
        return f"the tolerance of {plain(100 * contrast.tolerance)} points"
    deviations = contrast.limits.deviations
    how = "" if deviations is None else f" ({deviations:g} standard deviations)"
    if contrast.is_logged:
        share = share_of_better(contrast.tolerance, bool(contrast.favorable))
        return f"the tolerance of {share * 100:.2g}%{how}"
    return f"the tolerance of {plain(contrast.tolerance)}{how}"


def _limit(claim: Claim) -> tuple[str, str, str]:
    """The limit that decides, and the words for outside it and inside."""
    if not claim.is_ratio:
        return _tolerance(claim.contrast), "beyond", "within"
    if claim.limit < 1:
        return f"the floor of {claim.limit:.3g}", "below", "above"
    return f"the limit of {claim.limit:.3g}", "beyond", "within"


def _size(claim: Claim, voice: Voice) -> str:
    """The gap or the ratio, with its interval."""
    estimate, low, high = claim.size
    write = _ratio_writer(claim) if claim.is_ratio else _writer(claim)
    said = f"that gap of {write(estimate)}{' points' * (claim.metric in RATES)}"
    if claim.is_ratio:
        is_impact = claim.contrast.decisions == "favorable"
        said = f"that {'impact ' * is_impact}ratio{f' of {write(estimate)}' * (estimate < inf)}"
    interval = f"{voice.level} interval".strip()
    if high == inf or (claim.is_ratio and high > VAST_RATIO):
        return f"{said} ({interval} from {write(low)} upwards)"
    return said if is_missing(low) else f"{said} ({interval} {write(low)} to {write(high)})"


def _other_limits(claim: Claim) -> str:
    """What the ratios add to a verdict in points."""
    contrast = claim.contrast
    if claim.is_ratio or not contrast.limits.ratio:
        return ""
    if claim.verdict == WITHIN:
        return ", and the ratio is within its limits too"
    if claim.verdict != EXCEEDS or "ratio" not in contrast.deciding:
        return ""
    ratio = claim.gaps.ratio.estimate
    if claim.metric == CALIBRATION:
        relative = " against ".join(number(side.relative) for side in (claim.worse, claim.better))
        return f"; observed ÷ expected is {relative}"
    side = "below" if ratio < 1 else "beyond"
    return (
        f"; the ratio{f' of {number(ratio)}' * (ratio < inf)} is {side}"
        f" {claim.limit_on('ratio'):.3g} too"
    )


def _sureness(claim: Claim) -> str:
    contrast = claim.contrast
    limit, beyond, inside = _limit(claim)
    if contrast.reason == NOT_NOW and isinstance(contrast.scope, Period):
        return f"is within the limits, but {_not_now(contrast.scope.recent)} that it is so now"
    if because := why(contrast.declined):
        return f"gets no verdict, because {because}"
    if contrast.is_assumed and contrast.limits.all_held(contrast.gaps):
        return (
            f"{'is real, and ' * claim.is_real}lies {inside} {limit}, which probabilities alone"
            " cannot confirm"
        )
    if claim.is_alarm:
        return f"has rung the alarm, as it is shown to be {beyond} {limit}"
    if claim.verdict == EXCEEDS:
        return f"is real, and {beyond} {limit}{_other_limits(claim)}"
    if claim.verdict == WITHIN:
        return f"is {'real, but ' * claim.is_real}{inside} {limit}{_other_limits(claim)}"
    if claim.is_real:
        return f"is real, but may lie on either side of {limit}"
    if claim.is_picked_pair:
        return f"is not shown to be {inside} {limit}"
    return f"could be chance, and could also be {beyond} {limit}"


def _not_now(periods: int) -> str:
    return (
        "the latest period does not show"
        if periods == 1
        else f"the last {periods} periods do not show"
    )


def grounds(claim: Claim, voice: Voice = NO_VOICE, before: str = "", after: str = "") -> str:
    """What follows its `standing`: both values, between these words, and then their gap."""
    if claim.verdict == UNDEFINED:
        return f", because {why_no_value(claim)}."
    said = f"{_size(claim, voice)} {_sureness(claim)}"
    if claim.is_ratio and is_missing(claim.size.estimate):
        said = "no ratio can be shown to be within its limits, as there is nothing to divide by"
    elif claim.is_ratio and claim.verdict == INCONCLUSIVE and not claim.contrast.is_ratio_alone:
        is_held = {DIFFERENCE, "standardized"}.isdisjoint(claim.contrast.deciding)
        said = (
            f"the gap is within the tolerance, but {said}"
            if is_held and not claim.is_real
            else said
        )
    if claim.contrast.is_assumed and not claim.contrast.declined:
        before += "by least squares, which can overstate a gap, "
        said += f", {ASSUMING}"
    return f": {before}{both_levels(claim, voice)}{after}. {capital(said)}."


def _spread(contrast: Contrast, scope: Spread) -> str:
    title = group_metric(scope.rate).title
    criterion = CRITERIA.get(contrast.metric)
    because = why(contrast.declined)
    if is_missing(contrast.difference.estimate):
        return f"the {title} is defined for fewer than two groups, because {because}."
    if contrast.is_ratio_alone:
        name = criterion.title if criterion else "lowest impact ratio"
        if contrast.verdict == UNDEFINED:
            return f"the {name} has no verdict, as it has no limit or every group's rate is 0."
        ratio = number(contrast.ratio.estimate, 3)
        return f"the {name} is {ratio}, which {_REACHES[contrast.verdict]} its limit."
    size = (
        f"{percent(scope.rate_spread)} points"
        if scope.rate in RATES
        else figures(scope.rate_spread)
    )
    if contrast.is_logged:
        size = f"{percent(share_of_better(scope.rate_spread, bool(contrast.favorable)))}%"
    said = f"the {title} spans {size} across the groups"
    said = f"for {criterion.title}, {said}" if criterion else said
    limit = _tolerance(replace(contrast, metric=scope.rate))
    if contrast.verdict == WITHIN and contrast.limits.ratio:
        limit += " and the limits on its ratio"
    elif contrast.deciding and {DIFFERENCE, "standardized"}.isdisjoint(contrast.deciding):
        limit = "the limit on its ratio"
    if contrast.verdict == EXCEEDS:
        pair = f"{quoted(contrast.other.name)} lies below {quoted(contrast.group.name)}"
        return f"{said}, which is beyond {limit}: most clearly, {pair}."
    if because:
        return f"{said}, but {because}, so it cannot be shown to be within {limit}."
    return f"{said}, which {_REACHES[contrast.verdict]} {limit}."


def _of_best(contrast: Contrast) -> str:
    """An impact ratio that compares a group with no other."""
    name = quoted(contrast.group.name)
    if contrast.reason == EXCLUDED:
        return f"{name} has too small a share of the rows, and is left out of the impact ratios."
    if not contrast.limits.bands:
        return "No limit applies to this ratio."
    claim = Claim(contrast)
    end = "highest" if contrast.against == Against.HIGHEST else "lowest"
    said = f"{name} has the {end} {measured(claim)}, {percent(contrast.group.value)}%"
    return f"{said}, and its ratio {_REACHES[contrast.verdict]} the limit."


def signed_gap(contrast: Contrast, gap: float) -> str:
    """On the contrast's scale."""
    if contrast.is_logged:
        return in_percent(gap)
    return (
        f"{signed(gap)} points"
        if contrast.metric in RATES
        else f"{'+' if gap > 0 else ''}{figures(gap)}"
    )


def do_strata_differ(contrast: Contrast) -> bool:
    """Allowing for the other gaps of its audit."""
    tests = contrast.family.size * contrast.family.sets
    scope = contrast.scope
    return isinstance(scope, Adjusted) and scope.heterogeneity_p < STRATA_DIFFER / tests


def _of_controls(contrast: Contrast, scope: Adjusted) -> str:
    said = ""
    if scope.reversed:
        before, after = (
            signed_gap(contrast, gap) for gap in (scope.raw_gap, contrast.difference.estimate)
        )
        verb = "reverse" if contrast.real else "move"  # the new sign may be noise
        said += f" The controls {verb} the gap, from {before} to {after}."
    if do_strata_differ(contrast):
        shown = p_value(scope.heterogeneity_p)
        said += (
            f" The strata differ (p {shown if shown[0] == '<' else f'= {shown}'}), so this average"
            " may hide larger gaps in some."
        )
    if scope.rows_unmatched and scope.rows_used and contrast.split is not None:
        rows = scope.rows_used + scope.rows_unmatched
        said += f" {scope.rows_unmatched:,} of {rows:,} had nobody comparable."
    return said


def circumstance(contrast: Contrast) -> list[str]:
    """Among which rows."""
    match contrast.scope:
        case Adjusted():
            return ["like with like"]
        case Stratum(name, "ignored"):
            return [f"in {quoted(name)}", "without the other controls"]
        case Stratum(name, "adjusted"):
            return [f"in {quoted(name)}", "like with like"]
        case Stratum(name):
            return [f"in {quoted(name)}"]
        case OneClass(name):
            return [f"for the class {quoted(name)} against the rest"]
        case Stage(name):
            return [f"among those who reached the stage {quoted(name)}"]
        case Alarm(since, is_from_the_start=False):
            return [f"since about {period_name(since)}"]
        case Alarm() | Period():
            return ["over all periods so far"]
    return []


def _of_whole(contrast: Contrast) -> str:
    title = group_metric(contrast.metric).title if contrast.metric not in CRITERIA else ""
    match scope := contrast.scope:
        case Spread():
            return _spread(contrast, scope)
        case Search(searched=0):
            return f"in {title}, no subgroup has the rows that `min_rows` (--min-rows) asks for."
        case Search(searched, unsettled):
            return (
                f"in {title}, {unsettled:,} of {counted(searched, 'subgroup')} are not shown to be"
                " within the limits; `min_rows` (--min-rows) sets how small a subgroup counts."
            )
        case Recent(periods):
            return (
                f"in {title}, {_not_now(periods)} that the groups besides the reference are"
                " within the limits of each other."
            )
        case Period(name) if contrast.reason in BLIND:
            return (
                f"the monitor sees nothing in {period_name(name)}, which has"
                f" {why(contrast.declined)}."
            )
    return _of_best(contrast)


def sentence(contrast: Contrast, opening: Sequence[str] = ()) -> str:
    """`opening` are words that set the scene."""
    if contrast.verdict == WITHHELD:
        return TOO_FEW
    if not is_of_a_pair(contrast) or contrast.reason == EXCLUDED or not contrast.limits.bands:
        return capital(", ".join([*opening, _of_whole(contrast)]))
    claim = Claim(contrast)
    said = capital(", ".join([*opening, *circumstance(contrast), standing(claim)])) + grounds(claim)
    match scope := contrast.scope:
        case Adjusted() if not contrast.decisions:
            return said + _of_controls(contrast, scope)
        case Subgroup(wider) if wider:
            return f"{said} They fare worse even than the others of {quoted(wider)}."
    return said


def gate_sentences(judged: list[Contrast], every: list[Contrast], gate_on: str) -> list[str]:
    """Where a model has controls among `every` contrast, a raw one says that it has none."""
    adjusted = by(within(every, Adjusted), lambda contrast: contrast.subject)
    funnels = {contrast.subject for contrast in within(every, Stage)}
    sentences = []
    for contrast in judged:
        is_raw = isinstance(contrast.scope, Raw) and contrast.subject in adjusted
        opening = ["over all the splits"] * (contrast.split is None)
        opening += [END_TO_END] * (isinstance(contrast.scope, Raw) and contrast.subject in funnels)
        said = sentence(contrast, opening + ["without the controls"] * is_raw)
        if is_raw and gate_on == "adjusted":
            reason = why_unadjusted(contrast, adjusted[contrast.subject])
            said += f" This raw gap counts, because {why(reason)}."
        sentences.append(said)
    return sentences
