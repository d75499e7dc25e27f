"""What the opening's picture shows: the groups behind each of its claims."""

from math import expm1

from fairboot.core.contrast import EXCLUDED, REST, Against, Contrast, against, within
from fairboot.core.interval import Interval
from fairboot.core.metrics import ALIASES, RATES, metrics_behind
from fairboot.core.records import about, grouped, is_missing, where
from fairboot.core.scopes import Adjusted, OneClass, Period, Raw, Stage, Stratum, Subgroup
from fairboot.errors import InputError, suggest
from fairboot.findings.choice import Choice
from fairboot.findings.claims import Claim, Severity
from fairboot.findings.series import period_of
from fairboot.report.figures.price import Price
from fairboot.report.figures.rates import Course, Drawn, Mark, Portrait
from fairboot.report.formats import BLANK, capital, share_of_better
from fairboot.report.naming import metric_name
from fairboot.report.report import Report
from fairboot.report.sentences import END_TO_END, counts_negatives, measured
from fairboot.report.tables.grids import title_in
from fairboot.report.words.findings import setting, voice

MOST_PORTRAITS = 2
MOST_GROUPS = 12


def _beside(report: Report, claim: Claim, scope: type) -> list[Contrast]:
    """The contrasts of the claim's model, attribute, metric and split."""
    wanted = claim.subject, claim.metric, claim.contrast.split
    return [x for x in within(report.contrasts, scope) if (x.subject, x.metric, x.split) == wanted]


def _scale(metric: str) -> int:
    return 100 if metric in RATES else 1


def _axis(report: Report, claim: Claim) -> str:
    return measured(claim, voice(report, claim.subject.dataset)) + (
        ", %" if claim.metric in RATES else ""
    )


def _place(report: Report, claim: Claim) -> str:
    return ", ".join(setting(report, claim.subject, claim.scope is Subgroup))


def _told(claim: Claim, level: Interval) -> Interval:
    if claim.contrast.is_logged:
        return level.exponentiated()
    return level.complement() if counts_negatives(claim) else level


def _levels(report: Report, claim: Claim) -> dict[str, Interval]:
    """By group, of what the claim counts."""
    contrast = claim.contrast
    table = "across_splits" if contrast.split is None else "groups"
    ratios = against(_beside(report, claim, Raw), Against.HIGHEST) if contrast.decisions else []
    excluded = {ratio.group.name for ratio in ratios if ratio.reason == EXCLUDED}
    levels = {}
    for row in about(where(report.tables[table], metric=claim.metric), claim.subject):
        if row["group"] not in (None, *excluded) and row["estimate"] is not BLANK:
            level = Interval(row["estimate"], row["low"], row["high"])
            levels[row["group"]] = _told(claim, level)
    return levels


def _of_groups(report: Report, claims: list[Claim]) -> Portrait:
    claim = claims[0]
    worse = {other.worse.name for other in claims if other.severity != Severity.INSIDE}
    marks = [Mark(name, level, name in worse) for name, level in _levels(report, claim).items()]
    marks.sort(key=lambda mark: (is_missing(mark.value[0]), mark.value[0]))
    title = _place(report, claim)
    if len(report.models_of(claim.subject.dataset)) > 1:
        title += f": {report.naming.in_words(claim.subject._asdict())}"
    elif claim.subject.dataset in report.controlled:
        title += ", without the controls"
    elif claim.subject in report.funnels:
        title += f", {END_TO_END}"
    if len(marks) > MOST_GROUPS:
        title += f" ({MOST_GROUPS} of {len(marks):,} groups)"
        ends = [mark.name for pair in zip(marks, marks[::-1], strict=True) for mark in pair]
        shown = list(dict.fromkeys([*(name for other in claims for name in other.names), *ends]))
        marks = [mark for mark in marks if mark.name in shown[:MOST_GROUPS]]
    return Portrait(capital(title), _axis(report, claim), _scale(claim.metric), marks)


def _of_periods(report: Report, claim: Claim) -> Course:
    contrast = claim.contrast
    gaps = _beside(report, claim, Period)
    periods = [period_of(gap) for gap in gaps if gap.group.name == contrast.group.name]
    levels = {
        name: [_told(claim, period_of(gap).level) for gap in gaps if gap.group.name == name]
        for name in claim.names
    }
    if contrast.against == Against.REFERENCE:
        levels[contrast.other.name] = [_told(claim, period.other_level) for period in periods]
    shared = min(map(len, levels.values()))
    return Course(
        capital(_place(report, claim)),
        _axis(report, claim),
        _scale(claim.metric),
        [period.name for period in periods][-shared:],
        {name: levels[name][-shared:] for name in claim.names},
        periods[-1].since,
    )


def _of_subgroups(report: Report, claim: Claim) -> Portrait:
    marks = []
    for gap in _beside(report, claim, Subgroup)[:MOST_GROUPS]:
        rest = gap.other.value
        level = Interval(gap.group.value, rest + gap.difference.low, rest + gap.difference.high)
        rest = 1 - rest if counts_negatives(claim) else rest
        marks.append(Mark(gap.group.name, _told(claim, level), True, rest))
    title = f"{_place(report, claim) or 'subgroups that were found'}, against {REST} (rings)"
    return Portrait(capital(title), _axis(report, claim), _scale(claim.metric), marks)


def _of_classes(report: Report, claim: Claim) -> Portrait:
    """The classes in which the two groups are furthest apart."""
    marks = {}
    for gap in [*_beside(report, claim, OneClass), claim.contrast]:
        names = gap.group.name, gap.other.name
        if set(names) == set(claim.names) and not is_missing(gap.difference.estimate):
            assert isinstance(gap.scope, OneClass)
            size = gap.difference if names[0] == claim.worse.name else gap.difference.negated()
            marks[gap.scope] = Mark(gap.scope.name, size, gap.scope == claim.contrast.scope)
    widest = sorted(marks.values(), key=lambda mark: -abs(mark.value[0]))[:MOST_GROUPS]
    title = f"{capital(_place(report, claim))}: {' less '.join(claim.names)}, in each class"
    axis = f"gap in {title_in(report, claim.metric)}, points"
    return Portrait(title, axis, 100, widest, claim.contrast.tolerance)


def _of_gaps(report: Report, claim: Claim) -> Portrait:
    """With and without controls."""
    contrast = claim.contrast
    pair = contrast.group.name, contrast.other.name
    gaps = {
        name: gap
        for name, scope in (("without controls", Raw), ("like with like", Adjusted))
        for gap in _beside(report, claim, scope)
        if (gap.group.name, gap.other.name) == pair
        and gap.against in (Against.REFERENCE, Against.EXTREME)
        and not gap.decisions
    }
    is_turned = claim.worse.name != contrast.group.name
    marks = [
        Mark(name, gap.difference.negated() if is_turned else gap.difference)
        for name, gap in gaps.items()
    ]
    axis = f"gap in {title_in(report, claim.metric)}{', points' if claim.metric in RATES else ''}"
    is_below = claim.worse.name == contrast.lower.name
    link = " is below " if is_below else " is above "
    title = f"{capital(_place(report, claim))}: how far {link.join(claim.names)}"
    tolerance = [*gaps.values()][-1].tolerance
    if contrast.is_logged:
        marks = [mark._replace(value=Interval(*map(expm1, mark.value))) for mark in marks]
    if is_below:  # as the sentence beside it gives the gap's size
        marks = [mark._replace(value=mark.value.negated()) for mark in marks]
    if not contrast.is_logged:
        return Portrait(title, axis, _scale(claim.metric), marks, tolerance)
    return Portrait(
        title, f"{axis}, %", 100, marks, share_of_better(tolerance, bool(contrast.favorable))
    )


def _of_stages(report: Report, claim: Claim) -> Portrait:
    """The worse-off group's impact ratio at each."""
    rows = where(about(report.table("stages"), claim.subject), group=claim.worse.name)
    stage = claim.contrast.scope
    assert isinstance(stage, Stage)
    marks = [
        Mark(
            row["stage"],
            Interval(row["ratio"], row["low"], row["high"]),
            row["stage"] == stage.name,
        )
        for row in rows
        if row["ratio"] is not BLANK
    ]
    title = f"{capital(_place(report, claim))}: {claim.worse.name}, stage by stage"
    return Portrait(title, "impact ratio", 1, marks)


def _of_strata(report: Report, claim: Claim) -> Portrait:
    """The two groups in the one stratum, with the interval of their gap."""
    assert isinstance(claim.contrast.scope, Stratum)
    other = claim.better.value
    level = Interval(*(other + end for end in claim.gaps.difference))
    other = _told(claim, Interval(other)).estimate
    title = f"in {claim.contrast.scope.name}, against {claim.better.name} (the ring)"
    mark = Mark(claim.worse.name, _told(claim, level), True, other)
    return Portrait(capital(title), _axis(report, claim), _scale(claim.metric), [mark])


def _portrait(report: Report, claims: list[Claim]) -> Drawn:
    claim = claims[0]
    if claim.scope is Period:
        return _of_periods(report, claim)
    if claim.scope is Subgroup:
        return _of_subgroups(report, claim)
    if claim.scope is OneClass:
        return _of_classes(report, claim)
    if claim.scope is Stage:
        return _of_stages(report, claim)
    if claim.scope is Stratum:
        return _of_strata(report, claim)
    return _of_groups(report, claims) if claim.scope is Raw else _of_gaps(report, claim)


def _could_be_missed(report: Report) -> list[Drawn]:
    """For a scan that found nothing."""
    reach = [row for row in report.tables["reach"] if not is_missing(row["detectable_gap"])]
    if not reach:
        return []
    metric = reach[0]["metric"]
    marks = [
        Mark(
            f"a subgroup of {row['n']:,}", Interval(row["detectable_gap"], 0, row["detectable_gap"])
        )
        for row in next(iter(grouped(reach, "dataset", "learner", "metric").values()))
    ]
    axis = f"gap in {metric_name(metric)}{', points' if metric in RATES else ''}"
    return [Portrait("How large a gap could have been missed", axis, _scale(metric), marks)]


def portraits(report: Report, claims: list[Claim]) -> list[Drawn]:
    """One for each model, attribute and metric that the claims are about."""
    if rules := [row for row in report.tables["trade_off"] if row["gap"] is not BLANK]:
        tolerance = report.tables["limits"][0]["tolerance"]
        return [Price(report.tables["certificate"][0], rules, tolerance)]
    if not claims:
        return _could_be_missed(report)
    alike: dict[tuple, list[Claim]] = {}
    for claim in claims:
        pair = claim.names if claim.scope is Period else None
        alike.setdefault((claim.subject, claim.scope, claim.metric, pair), []).append(claim)
    return [_portrait(report, named) for named in list(alike.values())[:MOST_PORTRAITS]]


def portrait_of(report: Report, metric: str | None, attribute: str | None) -> Drawn:
    """That of the most serious claim, among those in this metric and attribute."""
    choice = Choice(report)
    claims = choice.picked + choice.ranked + sorted(choice.gaps, key=lambda x: x.severity)
    if metric is not None and claims:
        rates = metrics_behind(ALIASES.get(metric, metric))
        if not (known := dict.fromkeys(claim.metric for claim in claims)).keys() & rates:
            raise InputError(f"There is no metric {metric!r} to draw. {suggest(metric, known)}")
        claims = [claim for claim in claims if claim.metric in rates]
    if attribute is not None and claims:
        if attribute not in (known := dict.fromkeys(claim.subject.attribute for claim in claims)):
            raise InputError(f"There is no attribute {attribute!r}. {suggest(attribute, known)}")
        claims = [claim for claim in claims if claim.subject.attribute == attribute]
    named = [claim for claim in choice.picked if claim in claims] or claims[:1]
    nothing = (
        "Withheld: too few people for min_cell" if report.withheld else "Too few rows to compare"
    )
    return (portraits(report, named) or [Portrait(nothing, "", 1, [])])[0]
