"""What the opening's picture shows: the groups behind each of its claims."""

from fairboot.core.metrics import ALIASES, RATES
from fairboot.core.tables import Record
from fairboot.errors import InputError, suggest
from fairboot.report.figures.rates import Course, Mark, Portrait
from fairboot.report.focus import metrics_behind
from fairboot.report.formats import BLANK, capital, is_missing
from fairboot.report.naming import metric_name, where
from fairboot.report.opening.choice import Choice
from fairboot.report.opening.claims import (
    ADJUSTED,
    CUT_OFF,
    PERIOD,
    REST,
    SUBGROUP,
    Claim,
    Gravity,
)
from fairboot.report.opening.wording import measured, setting
from fairboot.report.results import Results, about, grouped, subject

MOST_PORTRAITS, MOST_GROUPS = 2, 12


def _beside(rows: list[Record], claim: Claim) -> list[Record]:
    """Those of the claim's model, attribute and metric."""
    return about(where(rows, metric=claim.metric), claim.record)


def _limits(row: Record, *keys: str) -> tuple[float, float, float]:
    estimate, low, high = (row[key] for key in keys or ("estimate", "low", "high"))
    return estimate, low, high


def _groups(results: Results, claim: Claim, named: list[Claim]) -> tuple[list[Mark], str]:
    tables = results.pooled if claim.record["split"] is None else results.tables.__getitem__
    marks, worse = [], {own.sides[0] for own in named if own.gravity != Gravity.INSIDE}
    impact = about(results.tables["impact"], claim.record) if claim.decisions else []
    excluded = {row["group"] for row in where(impact, excluded=True)}
    is_negative = results.favorable(claim.record["dataset"]) is False
    for row in _beside(tables("groups") + tables("quantity_groups"), claim):
        if row["group"] in excluded or row["estimate"] is BLANK:
            continue
        estimate, low, high = _limits(row)
        if claim.decisions == ("favorable" if is_negative else "adverse"):
            estimate, low, high = 1 - estimate, 1 - high, 1 - low
        marks.append(Mark(row["group"], (estimate, low, high), row["group"] in worse))
    marks.sort(key=lambda mark: (is_missing(mark.value[0]), mark.value[0]))
    if len(marks) <= MOST_GROUPS:
        return marks, ""
    ends = [mark.name for pair in zip(marks, marks[::-1], strict=True) for mark in pair]
    shown = list(dict.fromkeys([*(name for own in named for name in own.sides), *ends]))
    kept = [mark for mark in marks if mark.name in shown[:MOST_GROUPS]]
    return kept, f" ({MOST_GROUPS} of {len(marks):,} groups)"


def _with_controls(results: Results, claim: Claim) -> list[Mark]:
    row = claim.record
    raw = where(
        _beside(results.tables["gaps"] + results.tables["quantity_gaps"], claim),
        group=row["group"],
        reference=row["reference"],
    )
    return [
        *(Mark("without controls", _limits(own)) for own in raw),
        Mark("like with like", _limits(row)),
    ]


def _portrait(results: Results, named: list[Claim]) -> Portrait | Course:
    claim, row = named[0], named[0].record
    place, title = ", ".join(setting(results, row)), measured(results, claim)
    scale, unit = (100, ", %") if claim.metric in RATES else (1, "")
    if claim.source == PERIOD:
        rows = _beside(results.tables["periods"], claim)
        own = grouped(rows, "group")[row["group"],]
        series = {
            row[side]: [_limits(at, key, f"{key}_low", f"{key}_high") for at in own]
            for side, key in (("group", "rate"), ("reference", "reference_rate"))
        }
        periods = [at["period"] for at in own]
        worse = {name: series[name] for name in claim.sides}
        return Course(capital(place), title + unit, scale, periods, worse, row["since"])
    if claim.source == SUBGROUP:
        marks = [
            Mark(
                own["subgroup"],
                (own["rate"], *(own["rest"] + own[end] for end in ("low", "high"))),
                True,
                own["rest"],
            )
            for own in _beside(results.tables["subgroups"], claim)[:MOST_GROUPS]
        ]
        found = f"{place or 'subgroups that were found'}, against {REST} (rings)"
        return Portrait(capital(found), title + unit, scale, marks)
    if claim.source in (ADJUSTED, CUT_OFF):
        if claim.source == ADJUSTED:
            marks = _with_controls(results, claim)
        else:
            marks = [Mark(f"at a cut-off of {row['threshold']:g}", _limits(row))]
        axis = f"gap in {metric_name(claim.metric)}{', points' if unit else ''}"
        tolerance = row.get("tolerance", results.config["tolerance"])
        if claim.sides[0] != row["group"]:
            marks = [Mark(name, (-value, -high, -low)) for name, (value, low, high), *_ in marks]
        pair = " less ".join(claim.sides)
        return Portrait(f"{capital(place)}: {pair}", axis, scale, marks, tolerance)
    marks, part = _groups(results, claim, named)
    if len(results.models_of(row["dataset"])) > 1:
        place += f": {results.naming.in_words(row)}"
    elif results.has_controls(row["dataset"]):
        place += ", without the controls"
    return Portrait(capital(place) + part, title + unit, scale, marks)


def _could_be_missed(results: Results) -> list[Portrait | Course]:
    """For a scan that found nothing."""
    reach = [row for row in results.tables["reach"] if not is_missing(row["detectable_gap"])]
    if not reach:
        return []
    first, rows = reach[0], next(iter(grouped(reach, "dataset", "learner", "metric").values()))
    scale, unit = (100, ", points") if first["metric"] in RATES else (1, "")
    marks = [
        Mark(f"a subgroup of {row['n']:,}", (row["detectable_gap"], 0, row["detectable_gap"]))
        for row in rows
    ]
    axis = f"gap in {metric_name(first['metric'])}{unit}"
    return [Portrait("How large a gap could have been missed", axis, scale, marks)]


def portraits(results: Results, claims: list[Claim]) -> list[Portrait | Course]:
    """One for each model, attribute and metric that the claims are about."""
    if not claims:
        return _could_be_missed(results)
    alike: dict[tuple, list[Claim]] = {}
    for claim in claims:
        pair = claim.sides if claim.source == PERIOD else None
        alike.setdefault((subject(claim.record), claim.source, claim.metric, pair), []).append(
            claim
        )
    return [_portrait(results, named) for named in list(alike.values())[:MOST_PORTRAITS]]


def portrait_of(results: Results, metric: str | None, attribute: str | None) -> Portrait | Course:
    """That of the most serious claim, among those in this metric and attribute."""
    choice = Choice(results)
    claims = choice.picked + choice.candidates + sorted(choice.every, key=lambda c: c.gravity)
    if metric is not None and claims:
        name = ALIASES.get(metric, metric)
        rates = metrics_behind(name)
        if not (known := dict.fromkeys(claim.metric for claim in claims)).keys() & rates:
            raise InputError(f"There is no metric {metric!r} to draw. {suggest(metric, known)}")
        claims = [claim for claim in claims if claim.metric in rates]
    if attribute is not None and claims:
        if attribute not in (known := dict.fromkeys(claim.record["attribute"] for claim in claims)):
            raise InputError(f"There is no attribute {attribute!r}. {suggest(attribute, known)}")
        claims = [claim for claim in claims if claim.record["attribute"] == attribute]
    named = [claim for claim in choice.picked if claim in claims] or claims[:1]
    return (portraits(results, named) or [Portrait("Too few rows to compare", "", 1, [])])[0]
