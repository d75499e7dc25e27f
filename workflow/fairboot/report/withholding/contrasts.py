"""Blank the contrasts that rest on too few people."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fairboot.core.contrast import (
    EXCLUDED,
    Against,
    Contrast,
    FurtherRows,
    Reason,
    Side,
)
from fairboot.core.interval import Interval
from fairboot.core.scopes import (
    Adjusted,
    Part,
    Period,
    Raw,
    Recent,
    Scope,
    Search,
    Spread,
    Stratum,
    Subgroup,
)
from fairboot.core.verdicts import WITHHELD
from fairboot.findings.series import by_gap, period_of
from fairboot.report.formats import BLANK
from fairboot.report.withholding.cells import Cells, least

_NO_COUNT: Any = BLANK
_NO_FIGURES = Interval(BLANK, BLANK, BLANK)
_NOBODY = Side("", BLANK)


_OF_BEST = Against.HIGHEST, Against.LOWEST


def is_impact(contrast: Contrast) -> bool:
    """Of all the rows. These are worked out again without the groups of too few."""
    return contrast.against in _OF_BEST and isinstance(contrast.scope, Raw)


def _blank_scope(scope: Scope, has_counts: bool) -> Scope:
    match scope:
        case Spread():
            return Spread("", BLANK, _NO_COUNT)
        case Adjusted():
            counts = scope.rows_used, scope.rows_unmatched, scope.strata
            used, unmatched, strata = counts if has_counts else [_NO_COUNT] * 3
            return Adjusted(used, unmatched, strata, BLANK, BLANK, BLANK, None, BLANK)
    return scope


def _blanked(contrast: Contrast, small: str | None, has_counts: bool = True) -> Contrast:
    """It is built anew, so a field that is not named here shows nothing."""
    group, other = (
        Side(side.name, BLANK, side.rows if has_counts else _NO_COUNT, _NO_COUNT)
        for side in (contrast.group, contrast.other)
    )
    # Who is the highest or the lowest is a finding too.
    return Contrast(
        contrast.metric,
        _blank_scope(contrast.scope, has_counts),
        contrast.family,
        _NOBODY if isinstance(contrast.scope, Spread) else group,
        _NOBODY if isinstance(contrast.scope, Spread) or contrast.against in _OF_BEST else other,
        contrast.limits if contrast.is_ratio_alone else contrast.limits._replace(tolerance=BLANK),
        contrast.favorable,
        difference=_NO_FIGURES,
        ratio=_NO_FIGURES,
        complement=_NO_FIGURES,
        standardized=_NO_FIGURES,
        is_judged=contrast.is_judged,
        is_logged=contrast.is_logged,
        declined=Reason(WITHHELD, small),
        decisions=contrast.decisions,
        p_value=BLANK,
        shortfall=BLANK,
        detectable_gap=BLANK,
        to_settle=FurtherRows(BLANK, BLANK, BLANK, BLANK),
        subject=contrast.subject,
        split=contrast.split,
    )


def _of_gap(contrast: Contrast, cells: Cells) -> Iterator[Contrast]:
    names = contrast.group.name, contrast.other.name
    people = cells.behind(contrast)
    # The sizes are the first split's, and a group that it lacks may have a row in another.
    is_unseen = contrast.split is None and names[0] not in cells.groups
    if not is_unseen and not cells.is_few(least(*people)):
        yield contrast
        return
    tells = any(cells.count_tells(contrast, name) for name in names)
    # That it is there at all says who is behind, or who has which label.
    is_picked = isinstance(contrast.scope, Raw | Part) and contrast.against in (
        Against.SUREST,
        Against.EXTREME,
    )
    if is_picked or (tells and isinstance(contrast.scope, Stratum)):
        return
    small = names[0] if is_unseen or cells.is_few(people[0]) else names[1]
    # Those who reach a stage are those who passed the one before, which may be withheld too.
    has_counts = not tells and not isinstance(contrast.scope, Part)
    yield _blanked(contrast, None if isinstance(contrast.scope, Spread) else small, has_counts)


def _of_impact(ratios: list[Contrast], cells: Cells) -> Iterator[Contrast]:
    """These already leave out the groups of too few, if two others are left."""
    small = [ratio for ratio in ratios if cells.is_small(ratio.group.name)]
    included = [ratio.group.name for ratio in small if ratio.reason != EXCLUDED]
    for ratio in ratios:
        if ratio in small:
            yield _blanked(ratio, ratio.group.name)
        elif included:
            yield replace(_blanked(ratio, included[0]), group=ratio.group)
        else:
            yield ratio


def people_so_far(series: list[Contrast], cells: Cells) -> list[tuple[int, int]]:
    """By period: each side's people in the running gap, or in an alarm's span."""
    before: dict[str | None, tuple[int, int]] = {None: (0, 0)}
    group = other = 0
    spans = []
    for contrast in series:
        period = period_of(contrast)
        before[period.name] = group, other
        if contrast.group.rows and contrast.other.rows:
            more, more_others = cells.behind(contrast)
            group += more
            other += more_others
        earlier, earlier_others = before[period.since]
        spans.append((group - earlier, other - earlier_others))
    return spans


def _shown_so_far(series: list[Contrast], cells: Cells) -> list[bool]:
    """By period. Two running figures must not differ by only a few withheld people."""
    hidden = []
    for people in map(cells.behind, series):
        is_withheld = all(people) and cells.is_few(min(people))
        hidden.append([count * is_withheld for count in people])
    before = [sum(side) for side in zip(*hidden, strict=True)]
    between = [0, 0]
    shown: list[bool] = []
    for counts in reversed(hidden):
        is_safe = not any(map(cells.is_few, between + before))
        # The latest is the monitor's answer. It needs only to rest on enough people.
        shown.append(is_safe or not shown)
        if shown[-1]:
            between = [0, 0]
        between = [total + count for total, count in zip(between, counts, strict=True)]
        before = [total - count for total, count in zip(before, counts, strict=True)]
    return shown[::-1]


def _of_period(contrast: Contrast, cells: Cells, withheld_for: str | None) -> Contrast:
    """The running gap is withheld too, if that is for some group."""
    period = period_of(contrast)
    people, others = cells.behind(contrast)
    if cells.is_few(people):
        period = replace(period, gap=_NO_FIGURES, level=_NO_FIGURES)
    if cells.is_few(others):
        period = replace(period, gap=_NO_FIGURES, other_level=_NO_FIGURES)
    shown = contrast
    if withheld_for is not None:
        shown = _blanked(contrast, withheld_for)
        period = replace(period, since_gap=BLANK)
    group, other = (
        side._replace(rows=_NO_COUNT) if cells.count_tells(contrast, side.name) else side
        for side in (shown.group, shown.other)
    )
    return replace(shown, scope=period, group=group, other=other, limits=contrast.limits)


def _of_series(series: list[Contrast], cells: Cells) -> Iterator[Contrast]:
    running = zip(series, _shown_so_far(series, cells), people_so_far(series, cells), strict=True)
    for contrast, is_shown, so_far in running:
        fewer = contrast.group if so_far[0] <= so_far[1] else contrast.other
        is_withheld = not is_shown or cells.is_few(least(*so_far))
        yield _of_period(contrast, cells, fewer.name if is_withheld else None)


def withheld_contrasts(contrasts: list[Contrast], cells: Cells, is_law: bool) -> Iterator[Contrast]:
    """Of one model and attribute. Local Law 144 requires every impact ratio."""
    for contrast in contrasts:
        if isinstance(contrast.scope, Subgroup | Search | Recent):  # fit for handing on
            yield contrast
        elif not isinstance(contrast.scope, Period) and not is_impact(contrast):
            yield from _of_gap(contrast, cells)
    ratios = list(filter(is_impact, contrasts))
    yield from ratios if is_law else _of_impact(ratios, cells)
    for series in by_gap(contrasts):
        yield from _of_series(series, cells)
