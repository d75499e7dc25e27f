"""An audit as a short text for a person to read."""

import textwrap
from collections import Counter
from typing import TYPE_CHECKING

from tabulate import tabulate

from fairboot.report.formats import (
    number,
    percent,
    rows_to_settle,
    signed,
    with_limits,
    without_undefined,
)
from fairboot.stats.metrics import CRITERIA, RATES
from fairboot.stats.outcomes import Record
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, WITHIN, WORST_FIRST

if TYPE_CHECKING:
    from fairboot.audit_result import Audit

MOST_GROUPS = 12
MOST_SENTENCES = 4
WIDTH = 100


def _table(rows: list[list[str]], headers: list[str]) -> str:
    align = ["left", *["right"] * (len(headers) - 2), "left"]
    return tabulate(rows, headers, disable_numparse=True, colalign=align, preserve_whitespace=True)


def _shown_groups(groups: list[Record], judged: list[Record]) -> list[str]:
    """The reference, then the groups with the worst verdicts."""
    worst: dict[str, int] = {}
    for each in (each for each in judged if "group" in each):
        worst[each["group"]] = min(
            worst.get(each["group"], len(WORST_FIRST)), WORST_FIRST.index(each["verdict"])
        )
    return sorted(
        dict.fromkeys(each["group"] for each in groups), key=lambda name: worst.get(name, -1)
    )[:MOST_GROUPS]


def _rates_table(
    groups: list[Record], gaps: list[Record], metrics: list[str], shown: list[str]
) -> str:
    by_place, rows = {(gap["metric"], gap["group"]): gap for gap in gaps}, []
    for metric in metrics:
        rows.append([RATES[metric].title, "", "", "", ""])
        for row in (each for each in groups if each["metric"] == metric and each["group"] in shown):
            gap = by_place.get((metric, row["group"]))
            compared = [with_limits(gap, signed), gap["verdict"]] if gap else ["reference", ""]
            rows.append(
                [f"  {row['group']}", f"{row['n']:,}", percent(row["estimate"], 2), *compared]
            )
    hidden = len({each["group"] for each in groups}) - len(shown)
    more = f"\n… and {hidden} more groups; --format csv lists them." * bool(hidden)
    return _table(rows, [groups[0]["attribute"], "n", "%", "gap, points", "verdict"]) + more


def _impact_table(judged: list[Record], shown: list[str], adverse: bool) -> str:
    rows = [
        [
            f"  {each.get('group', 'lowest ÷ highest')}",
            with_limits(each, number, "impact_ratio"),
            each["verdict"],
        ]
        for each in judged
        if each["kind"].startswith("impact") and each.get("group", shown[0]) in shown
    ]
    title = "impact ratio" + " (of negative decisions)" * adverse
    return _table(rows, [title, "to the reference", "verdict"]) if rows else ""


def _sentences(judged: list[Record], lead: list[str]) -> list[str]:
    def urgency(each: Record) -> tuple:
        unsure = each["verdict"] != EXCEEDS
        return (
            unsure,
            each["metric"] not in lead,
            "group" not in each,
            unsure and not each.get("real"),
        )

    lines = [
        (
            each["sentence"] + f" {rows_to_settle(each)}"
            if each["verdict"] == INCONCLUSIVE and "more_rows" in each
            else each["sentence"]
        )
        for each in sorted((each for each in judged if each["verdict"] != WITHIN), key=urgency)[
            :MOST_SENTENCES
        ]
    ]
    return [
        textwrap.fill(line, WIDTH, initial_indent="- ", subsequent_indent="  ") for line in lines
    ]


def _criteria_table(rows: list[Record]) -> str:
    lines = [
        [
            CRITERIA[row["metric"]].title + without_undefined(row),
            with_limits(row, lambda v: number(v, 3)),
            row["verdict"],
        ]
        for row in rows
    ]
    return _table(lines, ["across all groups", "value", "verdict"])


def _comparisons_table(rows: list[Record]) -> str:
    lines = [
        [
            f"{row['metric'].replace('_', ' ')}, less that of {row['baseline']}",
            with_limits(row, signed),
            number(row["p_adjusted"], 3),
            row["verdict"],
        ]
        for row in rows
    ]
    return _table(lines, ["on the same rows", "points", "adjusted p", "verdict"])


def audit_text(audit: "Audit") -> str:
    settings, chosen = audit.settings, audit.settings.metric
    left_out = f", {sum(audit.dropped.values()):,} left out" if audit.dropped else ""
    blocks = [
        f"{audit.model} on {audit.rows:,} rows{left_out}. Tolerance {100 * settings.tolerance:g}"
        f" points, {settings.ratio_tolerance:g} for impact ratios; [{100 * settings.confidence:g}%"
        " interval]."
    ]
    wanted, judgements = audit.lead_rates, audit.judgements()
    # ProPublica and others report false negatives, so they stand beside the true positives.
    metrics = wanted + ["false_negative_rate"] * (not chosen and audit.dataset.label is not None)
    for attribute in audit.dataset.attributes:
        own = {
            name: [row for row in rows if row["attribute"] == attribute.name]
            for name, rows in audit.inferred.items()
        }
        judged = [each for each in judgements if each["attribute"] == attribute.name]
        shown = _shown_groups(own["groups"], judged)
        blocks.append(_rates_table(own["groups"], own["gaps"], metrics, shown))
        blocks.append(_impact_table(judged, shown, audit.dataset.favorable is False))
        if criteria := [
            row
            for row in own["fairness"]
            if row["metric"] in (chosen or CRITERIA) and row["verdict"]
        ]:
            blocks.append(_criteria_table(criteria))
        if own["comparisons"]:
            blocks.append(_comparisons_table(own["comparisons"]))
        counts = Counter(each["verdict"] for each in judged)
        tally = ", ".join(f"{counts[found]} {found}" for found in WORST_FIRST if counts[found])
        closing = (
            f"All verdicts on {'the chosen' if chosen else 'all'} metrics: {tally}. --format json"
            " lists them."
        )
        blocks.append("\n".join([*_sentences(judged, wanted), closing]))
    return "\n\n".join(filter(None, blocks))
