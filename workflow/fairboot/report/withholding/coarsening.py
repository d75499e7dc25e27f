"""Round the figures from which a withheld one would follow by subtraction.

A group's mean, less those of the departments that are shown, is the pay of the one person left.
So each is rounded to about a standard deviation ÷ its people. That is far less than its standard
error, and still blurs its cell's total by as much as one person differs from the next.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import copysign, isclose, isfinite

from fairboot.core.contrast import Contrast, Side, within
from fairboot.core.interval import Interval
from fairboot.core.records import Record, Subject, Tables, is_missing, subject
from fairboot.core.rounding import multiples, round_step
from fairboot.core.scopes import Adjusted, Period, Recent, Search, Spread, Stratum, Subgroup
from fairboot.core.verdicts import WITHHELD, Limits
from fairboot.findings.series import by_gap, period_of
from fairboot.report.formats import BLANK
from fairboot.report.withholding.cells import Cells, least, metric_of
from fairboot.report.withholding.contrasts import people_so_far

_OF_GROUPS = ("groups", "summary", "across_splits")
_ALONG_SCORES = {"thresholds": 2.0, "reliability": 0.3}  # enough to hide one person in a total
_FIGURES = ("estimate", "low", "high", "joint_low", "joint_high", "mean", "score")
_OF_REGRESSION = ["estimate", "low", "high", "std_error", "gap", "ratio", "ratio_low", "ratio_high"]
_OF_REGRESSION += ["raw", "unexplained", "unexplained_low", "unexplained_high"]


def _round(value: float, size: float, keeps_sign: bool = False) -> float:
    if not size > 0 or not isfinite(size) or not isfinite(value):
        return value
    step = round_step(size)
    rounded = float(multiples(round(value / step), step))
    return rounded or (copysign(step / 2, value) if value and keeps_sign else 0.0)


def _round_interval(interval: Interval, size: float) -> Interval:
    """A real gap's limits stay on their side of 0."""
    return Interval(*(_round(end, size, interval.excludes_zero) for end in interval))


def _steps(people: tuple[int, int], deviation: float) -> tuple[float, ...]:
    """For the group's level, the other's, and their gap."""
    return tuple(deviation / max(count, 1) for count in (*people, least(*people)))


def _base(side: Side) -> float:
    """What its ratio is beside: its value or, for a calibration bias, its mean score."""
    if is_missing(side.relative):
        return side.value
    return side.value / (1 - side.relative) if side.relative != 1 else 1.0


def _of_side(side: Side, step: float) -> Side:
    relative = _round(side.relative, step / abs(_base(side) or 1))
    return side._replace(value=_round(side.value, step), relative=relative)


def _of_limits(limits: Limits) -> Limits:
    """A tolerance can be a share of a mean, or of the standard deviation of two groups."""
    if limits.tolerance is None:
        return limits
    return limits._replace(tolerance=float(f"{limits.tolerance:.3g}"))


def _of_contrast(contrast: Contrast, people: tuple[int, int], deviation: float) -> Contrast:
    if contrast.verdict == WITHHELD:
        return contrast
    of_group, of_other, of_gap = _steps(people, deviation)
    group = _of_side(contrast.group, of_group)
    other = _of_side(contrast.other, of_other)
    difference = _round_interval(contrast.difference, of_gap)
    is_plain = isclose(contrast.difference.estimate, contrast.group.value - contrast.other.value)
    if is_plain and difference.low < group.value - other.value < difference.high:
        difference = difference._replace(estimate=round(group.value - other.value, 12))
    of_ratio = of_gap if contrast.is_logged else of_gap / abs(_base(contrast.other) or deviation)
    scope = contrast.scope
    if isinstance(scope, Spread):
        scope = replace(scope, rate_spread=_round(scope.rate_spread, of_gap))
    elif isinstance(scope, Adjusted):
        raw_gap = _round(scope.raw_gap, of_gap)
        scope = replace(scope, raw_gap=raw_gap, raw_ratio=_round(scope.raw_ratio, of_ratio))
    elif isinstance(scope, Period):
        scope = replace(scope, since_gap=_round(scope.since_gap, of_gap))
    return replace(
        contrast,
        scope=scope,
        group=group,
        other=other,
        limits=_of_limits(contrast.limits),
        difference=difference,
        ratio=_round_interval(contrast.ratio, of_ratio),
        complement=_round_interval(contrast.complement, of_ratio),
        standardized=_round_interval(contrast.standardized, of_gap / deviation),
        exact=contrast,
    )


def _of_series(series: list[Contrast], cells: Cells, deviation: float) -> Iterator[Contrast]:
    for contrast, so_far in zip(series, people_so_far(series, cells), strict=True):
        rounded = _of_contrast(contrast, so_far, deviation)
        period = period_of(rounded)
        of_group, of_other, of_gap = _steps(cells.behind(contrast), deviation)
        period = replace(
            period,
            gap=_round_interval(period.gap, of_gap),
            level=_round_interval(period.level, of_group),
            other_level=_round_interval(period.other_level, of_other),
        )
        yield replace(rounded, scope=period, exact=contrast)


def coarse_contrasts(contrasts: list[Contrast], cells: Cells) -> list[Contrast]:
    """Of one model and attribute. Those that are rounded have their `exact` selves."""
    has_small_part = cells.has_small_part
    subgroups = Counter(contrast.metric for contrast in within(contrasts, Subgroup))

    def deviation(contrast: Contrast) -> float | None:
        """None if it may stay as it is."""
        match contrast.scope:
            case Search() | Recent():
                return None
            case Subgroup():
                is_exposed = subgroups[contrast.metric] > 1 or bool(cells.groups)
            case Adjusted() | Stratum() | Period():
                is_exposed = cells.is_subtractable or has_small_part
            case _:
                is_exposed = cells.is_subtractable
        return cells.deviations.get(contrast.metric) if is_exposed else None

    rounded: dict[Contrast, Contrast] = {}
    for series in by_gap(contrasts):
        if size := deviation(series[0]):
            rounded.update(zip(series, _of_series(series, cells, size), strict=True))
    for contrast in contrasts:
        if contrast not in rounded and (size := deviation(contrast)):
            rounded[contrast] = _of_contrast(contrast, cells.behind(contrast), size)
    return [rounded.get(contrast, contrast) for contrast in contrasts]


def _of_row(table: str, row: Record, cells: Cells) -> Record:
    deviation = _ALONG_SCORES.get(table) or cells.deviations.get(metric_of(row))
    if not cells.is_subtractable or not deviation:
        return row
    people = row["n"] if table == "reliability" else cells.behind_row(row)
    steps = dict.fromkeys(_FIGURES, deviation / max(people, 1))
    if table == "thresholds":
        for side, key in (("group", "rate"), ("reference", "reference_rate")):
            steps[key] = deviation / max(cells.in_smallest([row[side]], row["metric"]), 1)
        of_ratio = steps["estimate"] / (row["reference_rate"] or 1)
        steps |= dict.fromkeys(("ratio", "ratio_low", "ratio_high"), of_ratio)
    rounding = partial(_round, keeps_sign=bool(row.get("real")))
    return row | {key: rounding(row[key], step) for key, step in steps.items() if key in row}


def _of_regression(row: Record, cells: Cells) -> Record:
    """The coefficients that are shown, and a group's mean, would give away one that is not."""
    deviation = cells.deviations.get(row["metric"])
    if not deviation:
        return row
    people = max(cells.behind_row(row), 1)
    step = row["std_error"] / people**0.5 if "term" in row else deviation / people
    rounded = row | {key: _round(row[key], step) for key in _OF_REGRESSION if key in row}
    if "p_value" in row and not is_missing(row["p_value"]):
        rounded["p_value"] = float(f"{row['p_value']:.2g}")
    return rounded


def coarse_tables(tables: Tables, cells: dict[Subject, Cells]) -> Tables:
    """Those that may need it. A row that does not is the same object."""
    coarse = {
        table: [_of_row(table, row, cells[subject(row)]) for row in tables[table]]
        for table in (*_OF_GROUPS, *_ALONG_SCORES)
    }
    exposed = {subject(row) for row in tables["regression"] if row["estimate"] is BLANK}
    exposed |= {whose for whose, own in cells.items() if own.is_subtractable or own.has_small_part}
    for table in ("regression", "explained"):
        coarse[table] = [
            _of_regression(row, cells[subject(row)]) if subject(row) in exposed else row
            for row in tables[table]
        ]
    return coarse
