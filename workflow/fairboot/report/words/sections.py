"""The sentences that sum up one model and attribute's contrasts, in a page or a terminal."""

from collections import Counter

from fairboot.core.contrast import Against, Contrast, within
from fairboot.core.records import Record, grouped, is_missing
from fairboot.core.scopes import Adjusted, Recent, Subgroup
from fairboot.core.verdicts import EXCEEDS, UNDEFINED, WITHHELD, WITHIN
from fairboot.findings.gate import standing, worst_first
from fairboot.findings.series import Series, beyond_single_gaps, every_series, period_of
from fairboot.limits import MOST_LISTED
from fairboot.report.formats import counted, gap_size, listed, signed, with_limits
from fairboot.report.naming import metric_title
from fairboot.report.report import Report
from fairboot.report.sentences import sentence

MOST_OPEN = 3
MOST_CUT_OFFS = 4


def _some_open(sentences: list[str], noun: str, ending: str) -> list[str]:
    more = len(sentences) - MOST_OPEN
    return sentences[:MOST_OPEN] + ([f"{counted(more, noun)}{ending}"] if more > 0 else [])


def miscalibrations(levels: list[Record]) -> list[str]:
    return [row["note"] for row in levels if row["note"] and not is_missing(row["low"])]


def of_controls(contrasts: list[Contrast]) -> list[str]:
    """Every breach, real gap and reversal in what is judged; then a few of the others."""
    adjusted = [x for x in within(contrasts, Adjusted) if x.is_judged and x.verdict != WITHHELD]
    lines = []
    others = []
    for gap in worst_first(standing(adjusted)):
        assert isinstance(gap.scope, Adjusted)
        if gap.real or gap.scope.reversed:
            lines.append(sentence(gap))
        elif gap.against == Against.REFERENCE:
            others.append(sentence(gap))
    return lines + _some_open(others, "more adjusted gap", ", none of them real.")


def _of_series(series: Series) -> str:
    said = sentence(series.standing)
    if series.compared and series.compared[-1] is not series.latest:
        said += f" No period after {period_of(series.compared[-1]).name} has rows of both."
    if not series.rings and (rung := series.alarms):
        periods = counted(len(rung), "period")
        said += f" An alarm rang in {periods}, last in {rung[-1]}, and has stopped."
    return said


def of_monitor(contrasts: list[Contrast]) -> list[str]:
    """Every alarm and breach, and then a few of the others."""
    every = every_series(contrasts)
    lines = list(map(sentence, beyond_single_gaps(every) + within(contrasts, Recent)))
    others: list[str] = []
    for series in every:
        if series.standing.verdict == WITHHELD:
            continue
        is_serious = series.latest.verdict == EXCEEDS or series.alarms
        (lines if is_serious else others).append(_of_series(series))
    return lines + _some_open(others, "more gap", ", with no alarm.")


def _of_reach(report: Report, rows: list[Record]) -> str:
    """For one metric."""
    metric = rows[0]["metric"]
    title = metric_title(metric)
    known = [row for row in rows if not is_missing(row["detectable_gap"])]
    if not rows[0]["searched"]:
        fewest = counted(rows[0]["n"], report.noun)
        return f"No subgroup has the {fewest} that a search of the {title} needs."
    if not known:
        return f"The subgroups are so small that any gap in {title} could have been missed."
    shown = [known[at] for at in sorted({0, len(known) // 2, len(known) - 1})]
    gaps = [
        f"under {gap_size(metric, row['detectable_gap'])} in {counted(row['n'], report.noun)}"
        for row in shown
    ]
    return (
        f"Among {counted(rows[0]['searched'], 'subgroup')}, a gap in {title} could have been"
        f" missed, by the subgroup's size: {listed(gaps)}."
    )


def limits_of_scan(report: Report, contrasts: list[Contrast], reach: list[Record]) -> list[str]:
    """What the list may lack."""
    listed_by_metric = Counter(subgroup.metric for subgroup in within(contrasts, Subgroup))
    is_full = max(listed_by_metric.values(), default=0) >= MOST_LISTED
    full = ["The list is full, so further subgroups may fare worse too."] if is_full else []
    return full + [_of_reach(report, rows) for rows in grouped(reach, "metric").values()]


def _surest(row: Record) -> float:
    return max(row["low"], -row["high"])


def _of_path(rows: list[Record]) -> str:
    """One gap, along the cut-offs."""
    worst = max(rows, key=_surest)
    gap = f"gap in {metric_title(worst['metric'])} of {worst['group']} to {worst['reference']}"
    if not any(row["real"] or row["verdict"] == EXCEEDS for row in rows):
        if all(row["verdict"] == WITHIN for row in rows):
            return f"The {gap} is within the limits at every cut-off."
        return f"The {gap} is not shown to be real at any cut-off."
    reach = "No limit is shown to be broken at any cut-off."
    if beyond := [row["threshold"] for row in rows if row["verdict"] == EXCEEDS]:
        reach = (
            f"A limit is broken at {len(beyond):,} of the {counted(len(rows), 'cut-off')},"
            f" between {min(beyond):g} and {max(beyond):g}."
        )
    return (
        f"The {gap} is clearest at a cut-off of {worst['threshold']:g}, where it is"
        f" {with_limits(worst, signed)} points. {reach}"
    )


def of_cut_offs(thresholds: list[Record]) -> list[str]:
    """The surest gaps first."""
    paths = grouped([row for row in thresholds if row["verdict"] != UNDEFINED], "metric", "group")
    lines = list(map(_of_path, sorted(paths.values(), key=lambda rows: -max(map(_surest, rows)))))
    if len(lines) > MOST_CUT_OFFS:
        rest = counted(len(lines) - MOST_CUT_OFFS, "less sure gap")
        lines[MOST_CUT_OFFS:] = [f"The table `thresholds` has {rest}."]
    return lines
