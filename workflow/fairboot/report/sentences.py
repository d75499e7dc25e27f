"""Any contrast in words, for its table's row, the gate and the terminal."""

import re
from collections.abc import Callable

from fairboot.core.contrast import EXCLUDED, Against, Contrast, FurtherRows, Reason, within
from fairboot.core.metrics import CRITERIA, NON_SELECTION, RATES, SELECTION
from fairboot.core.quantities import group_metric
from fairboot.core.records import is_missing
from fairboot.core.scopes import Adjusted, Alarm, Period, Raw, Search, Spread, Stratum, Subgroup
from fairboot.core.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHHELD, WITHIN
from fairboot.findings.series import BLIND
from fairboot.report.formats import (
    capital,
    counted,
    figures,
    gap_size,
    level,
    number,
    p_value,
    percent,
    period_name,
    plain,
    rough,
    signed,
)

TOO_FEW = "Withheld, as it rests on too few people."
WITHOUT_CONTROLS = "Without controls: "
STRATA_DIFFER = 0.05
_REACHES = {EXCEEDS: "is beyond", WITHIN: "is within", INCONCLUSIVE: "may or may not exceed"}
_MISREAD = re.compile(r"yes|no|true|false|none|all|both|[+-]?[\d.]+", re.IGNORECASE)
_REASONS = {
    "rows": "{} has no rows",
    "positive_labels": "{} has no rows with a positive label",
    "negative_labels": "{} has no rows with a negative label",
    "positive_decisions": "{} has no positive decisions",
    "negative_decisions": "{} has no negative decisions",
    "positives": "{} has no rows with a positive label or decision",
    "undefined": "the metric is undefined for {}",
    "no_rows": "{} has no rows",
    "one_label": "{} does not have both labels",
    "few_of_a_label": "{} has too few rows or clusters with the rarer label",
    "too_skewed": "the values are so skewed that {} has too few rows for an interval to be trusted",
    "no_match": "no stratum holds both {} and the reference",
    "few_matched": "too few rows, clusters or strata compare {} with the reference",
    "few_units": "{} has too few rows or clusters for its interval to be trusted",
    "often_undefined": "the metric is undefined in many resamples of {}",
    "no_variation": "{} shows no variation to estimate an error from, and has few rows",
    "no_favorable": "no one in {} got the favorable decision",
    "no_usable_rows": "no usable rows: mend them, or leave it out until it is complete",
    "no_reference_rows": "no rows of the reference, {}: check its spelling, or name another",
}


def spoken(group: str) -> str:
    """A name that would read as part of the sentence, such as yes or 0, is set apart."""
    return f'group "{group}"' if _MISREAD.fullmatch(group) else group


def why(reason: Reason | None, name: Callable[[str], str] = spoken) -> str:
    """Such as "b has no positive decisions"; empty if there is nothing to say."""
    return _REASONS.get(reason.code, "").format(name(reason.group or "")) if reason else ""


def why_no_ratio(impact: Contrast) -> str:
    if impact.other.value == 0:
        return "no one got the favorable decision"
    return (
        "no other group has rows"
        if impact.group.rows
        else f"{spoken(impact.group.name)} has no rows"
    )


def both_rates(one: float, other: float) -> str:
    """Such as "8.0% against 2.0%, or 4.00 times as high", in the digits that a small rate needs."""
    digits = 1 if max(one, other) >= 0.01 else 3
    rates = f"{percent(one, digits)}% against {percent(other, digits)}%"
    return f"{rates}, or {number(one / other)} times as high" if other else rates


def rows_needed(
    further: FurtherRows, sides: tuple[str, str], name: Callable[[str], str] = spoken
) -> str:
    """Empty if nothing feasible would do."""
    if is_missing(further.rows):
        return ""
    has_clusters = not is_missing(further.clusters)
    counts = further[2:] if has_clusters else further[:2]
    unit = "clusters with" if has_clusters else "rows of"
    needs = dict(zip(sides, counts, strict=True))
    return " and ".join(
        f"{rough(count)} more {unit} {name(side)}" for side, count in needs.items() if count
    )


def further_rows(contrast: Contrast, name: Callable[[str], str] = spoken) -> str:
    return rows_needed(
        contrast.to_settle, (contrast.group.name, (contrast.rival or contrast.other).name), name
    )


def what_would_settle(contrast: Contrast) -> str:
    if not (needed := further_rows(contrast)):
        return "It lies so near the limit that no feasible number of rows would settle it."
    advice = f"If it is as observed, about {needed} would settle it."
    if not is_missing(contrast.to_settle.clusters):
        advice += " More rows from the same clusters may not."
    return advice


def _amount(metric: str, value: float) -> str:
    """A gap's size: in points for a rate, and otherwise in its own units."""
    return f"{percent(value)} points" if metric in RATES else figures(value)


def _levels(contrast: Contrast) -> str:
    values = contrast.group.value, contrast.other.value
    if contrast.metric in RATES:
        return both_rates(*values)
    return " against ".join(figures(value, contrast.difference.estimate) for value in values)


def _tolerance(metric: str, tolerance: float) -> str:
    if metric in RATES:
        return f"the {100 * tolerance:g}-point tolerance"
    return f"the tolerance of {plain(tolerance)}"


def _harms(contrast: Contrast, name: str, higher: str, lower: str, link: str = " and") -> str:
    """The end of a sentence about a real gap in the metric of this `name`."""
    metric = group_metric(name)
    if name == "calibration_bias":
        return f". For their outcomes, {lower} is scored lower than {higher}."
    if metric.higher is None:
        return "."
    if harmed := metric.harmed(higher, lower, contrast.favorable):
        return f"{link} harms {harmed}."
    if_good, if_bad = (metric.harmed(higher, lower, good) for good in (True, False))
    what = "a positive decision" if name in RATES else "a higher value"
    return f"{link} harms {if_good} if {what} is favorable and {if_bad} if it is adverse."


def _gap(contrast: Contrast) -> str:
    metric = contrast.metric
    title = group_metric(metric).title
    because = why(contrast.declined)
    if contrast.verdict == UNDEFINED:
        because = because or "no period has rows of both in its denominator"
        return f"the gap in {title} is undefined, because {because}."
    group = spoken(contrast.group.name)
    other = spoken(contrast.other.name)
    if isinstance(contrast.scope, Subgroup):
        group += f" ({counted(contrast.group.rows or 0, 'row')})"
    said = f"the {title} is the same for {group} as for {other}"
    if estimate := contrast.difference.estimate:
        size = f"{_amount(metric, abs(estimate))} {'higher' if estimate > 0 else 'lower'}"
        said = f"the {title} is {size} for {group} than for {other} ({_levels(contrast)})"
    if not is_missing(contrast.standardized.estimate):
        said += f", or {number(abs(contrast.standardized.estimate))} standard deviations"
    if because:
        return f"{said}. There is no verdict, because {because}."
    reach = f"{_REACHES[contrast.verdict]} {_tolerance(metric, contrast.tolerance)}"
    names = spoken(contrast.higher.name), spoken(contrast.lower.name)
    if contrast.verdict == EXCEEDS:
        return f"{said}, which {reach}{_harms(contrast, metric, *names)}"
    if contrast.real:
        return f"{said}: a real gap, which {reach}{_harms(contrast, metric, *names, ', and')}"
    if contrast.verdict == WITHIN:
        return f"{said}, which {reach}."
    limit = _tolerance(metric, contrast.tolerance)
    return f"{said}, but these rows cannot tell whether the gap is beyond {limit}."


def _spread(contrast: Contrast, scope: Spread) -> str:
    """The extremes may be tiny groups, so it names the pair that the verdict rests on."""
    title = group_metric(scope.rate).title
    criterion = CRITERIA.get(contrast.metric)
    because = why(contrast.declined)
    if is_missing(contrast.difference.estimate):
        return f"the {title} is defined for fewer than two groups, because {because}."
    if criterion and contrast.band:
        if contrast.verdict == UNDEFINED:
            return f"the {criterion.title} is undefined, because every group's rate is 0."
        ratio = number(contrast.ratio.estimate, 3)
        return f"the {criterion.title} is {ratio}, which {_REACHES[contrast.verdict]} its limit."
    said = f"the {title} spans {_amount(scope.rate, scope.rate_spread)} across the groups"
    said = f"for {criterion.title}, {said}" if criterion else said
    limit = _tolerance(scope.rate, contrast.tolerance)
    if contrast.verdict == EXCEEDS:
        higher, lower = spoken(contrast.group.name), spoken(contrast.other.name)
        harms = _harms(contrast, scope.rate, higher, lower, ", which")
        return f"{said}, which is beyond {limit}: most clearly, {lower} lies below {higher}{harms}"
    if because:
        return f"{said}, but {because}, so it cannot be shown to be within {limit}."
    link = "and the criterion" if criterion and contrast.verdict != WITHIN else "which"
    return f"{said}, {link} {_REACHES[contrast.verdict]} {limit}."


def _spread_so_far(contrast: Contrast) -> str:
    """Of a monitor's groups, on either side of the reference."""
    metric = contrast.metric
    title = group_metric(metric).title
    limit = f"the tolerance of {gap_size(metric, contrast.tolerance)}"
    if contrast.verdict != EXCEEDS:
        return f"In {title}, the groups besides the reference may differ by more than {limit}."
    lower, higher = (
        level(metric, side.value, contrast.difference.estimate)
        for side in (contrast.other, contrast.group)
    )
    return (
        f"So far the {title} of {contrast.other.name} is below that of {contrast.group.name} by"
        f" more than {limit} ({lower} against {higher})."
    )


def _search(contrast: Contrast, scope: Search) -> str:
    return (
        f"In {group_metric(contrast.metric).title}, {scope.unsettled:,} of"
        f" {counted(scope.searched, 'subgroup')} are not shown to be within the tolerance."
        " `min_rows` (--min-rows) sets how small a subgroup counts."
    )


def _favored(contrast: Contrast) -> str:
    if contrast.favorable is False:
        return NON_SELECTION.title.replace("negative", "favorable (negative)")
    return SELECTION.title


def _harms_if_favorable(contrast: Contrast, group: str) -> str:
    proviso = ", if a positive decision is favorable" if contrast.favorable is None else ""
    return f"harms {spoken(group)}{proviso}"


def _to_highest(contrast: Contrast, floor: float) -> str:
    group, highest = contrast.group, contrast.other
    name = spoken(group.name)
    if contrast.reason == EXCLUDED:
        return f"{name} has too small a share of the rows, and is left out of the impact ratios."
    if contrast.verdict == UNDEFINED:
        return f"The impact ratio of {name} is undefined, because {why_no_ratio(contrast)}."
    said = f"{name} has the highest {_favored(contrast)}, {percent(group.value)}%"
    if group.name != highest.name:
        said = (
            f"The {_favored(contrast)} of {name} is {contrast.ratio.estimate:.3f} of the highest,"
            f" that of {spoken(highest.name)} ({percent(group.value)}% against"
            f" {percent(highest.value)}%)"
        )
    if contrast.rival is None:
        return f"{said}, and its impact ratio is shown to be at least {floor:g}."
    rival = spoken(contrast.rival.name)
    if contrast.verdict == EXCEEDS:
        harms = _harms_if_favorable(contrast, group.name)
        said += f", which is shown to be below {floor:g} and {harms}."
        if contrast.rival.name != highest.name:
            rates = both_rates(group.value, contrast.rival.value)
            said += f" The firmest evidence is against {rival} ({rates})."
        return said
    if contrast.ratio.estimate < floor:
        return f"{said}: below {floor:g} as observed, but the true ratio may not be."
    return f"{said}, but these rows cannot rule out a ratio below {floor:g} to {rival}."


def _to_lowest(contrast: Contrast, ceiling: float) -> str:
    name = spoken(contrast.group.name)
    limit = f"the limit of {ceiling:g} times"
    if not contrast.ratio.low > 0 or contrast.rival is None:
        return f"The rate of adverse decisions for {name} has no ratio to hold to {limit}."
    rates = both_rates(contrast.group.value, contrast.rival.value)
    said = f"Beside {spoken(contrast.rival.name)}, {name} gets adverse decisions at {rates}"
    said += f", which {_REACHES[contrast.verdict]} {limit}"
    if contrast.verdict == EXCEEDS:
        said += f" and {_harms_if_favorable(contrast, contrast.group.name)}"
    return f"{said}."


def _lowest_impact(contrast: Contrast, floor: float) -> str:
    if contrast.verdict == UNDEFINED:
        return "The impact ratio is undefined, because no one got the favorable decision."
    said = f"The lowest {_favored(contrast)} is {contrast.ratio.estimate:.2f} times the highest"
    if contrast.verdict == EXCEEDS:
        harms = _harms_if_favorable(contrast, contrast.other.name)
        return f"{said}, which is below the floor of {floor:g} and most clearly {harms}."
    reach = "is above" if contrast.verdict == WITHIN else "may or may not be below"
    return f"{said}, which {reach} the floor of {floor:g}."


def _ratio(contrast: Contrast, floor: float, ceiling: float) -> str:
    """Of two groups' favorable decisions, against a band."""
    group, other = spoken(contrast.group.name), spoken(contrast.other.name)
    ratio = contrast.ratio.estimate
    if contrast.verdict == UNDEFINED:
        return f"the ratio of {group} to {other} is undefined, because {why(contrast.declined)}."
    if ratio > 1:  # the worse off comes first
        group, other, ratio = other, group, 1 / ratio
    said = f"{group} gets the favorable decision {ratio:.3f} times as often as {other}"
    if contrast.shortfall >= 0.5:
        said += f", a shortfall of {number(contrast.shortfall, 0)}"
    band = f"the band from {floor:.2f} to {ceiling:.2f}"
    if contrast.verdict == INCONCLUSIVE:
        return f"{said}. These rows cannot tell whether that is inside {band}."
    return f"{said}. That is {'outside' if contrast.verdict == EXCEEDS else 'inside'} {band}."


def _signed(metric: str, gap: float) -> str:
    return f"{signed(gap)} points" if metric in RATES else f"{'+' if gap > 0 else ''}{figures(gap)}"


def _of_controls(contrast: Contrast, scope: Adjusted) -> str:
    said = ""
    if scope.reversed:
        before, after = (
            _signed(contrast.metric, gap) for gap in (scope.raw_gap, contrast.difference.estimate)
        )
        said += f" The controls reverse the gap, from {before} to {after}."
    if scope.heterogeneity_p < STRATA_DIFFER:
        shown = p_value(scope.heterogeneity_p)
        said += (
            f" The strata differ (p {shown if shown[0] == '<' else f'= {shown}'}), so this average"
            " may hide larger gaps in some."
        )
    if scope.rows_unmatched and scope.rows_used:
        rows = scope.rows_used + scope.rows_unmatched
        said += f" {scope.rows_unmatched:,} of {rows:,} rows had no one to compare with."
    if scope.rows_unmatched > scope.rows_used:
        said += " Wider strata, such as bands of a number (--cut), would compare more rows."
    return said


def _of_decisions(contrast: Contrast) -> str:
    assert contrast.band is not None
    floor, ceiling = contrast.band
    match contrast.against:
        case Against.HIGHEST:
            return _to_highest(contrast, floor)
        case Against.LOWEST:
            return _to_lowest(contrast, ceiling)
        case Against.EACH_OTHER:
            return _lowest_impact(contrast, floor)
    return f"Like with like, {_ratio(contrast, floor, ceiling)}"


def sentence(contrast: Contrast) -> str:
    if contrast.verdict == WITHHELD:
        return TOO_FEW
    if contrast.decisions:
        return _of_decisions(contrast)
    match scope := contrast.scope:
        case Spread():
            return capital(_spread(contrast, scope))
        case Adjusted():
            return f"Like with like, {_gap(contrast)}{_of_controls(contrast, scope)}"
        case Stratum(name):
            return f"In {name}, {_gap(contrast)}"
        case Subgroup(wider) if wider:
            return f"{capital(_gap(contrast))} They fare worse even than the others of {wider}."
        case Search():
            return _search(contrast, scope)
        case Period(name) if contrast.reason in BLIND:
            lack = why(contrast.declined, str)
            return f"The monitor sees nothing in {period_name(name)}, which has {lack}."
        case Period() if contrast.against == Against.EACH_OTHER:
            return _spread_so_far(contrast)
        case Period(name):
            return f"Up to {period_name(name)}, {_gap(contrast)}"
        case Alarm(since):
            return f"Alarm: since about {period_name(since)}, {_gap(contrast)}"
    return capital(_gap(contrast))


def gate_sentences(judged: list[Contrast], every: list[Contrast]) -> list[str]:
    """Where a model has controls among `every` contrast, a raw one says that it has none."""
    controlled = {contrast.subject for contrast in within(every, Adjusted)}
    return [
        (WITHOUT_CONTROLS if isinstance(x.scope, Raw) and x.subject in controlled else "")
        + sentence(x)
        for x in judged
    ]
