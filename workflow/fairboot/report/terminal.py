"""An audit as a short text for a person to read."""

import textwrap
from typing import TYPE_CHECKING

from tabulate import tabulate

from fairboot.report.formats import is_missing, number, percent, rows_to_settle, signed, with_limits
from fairboot.stats.metrics import CRITERIA, RATES
from fairboot.stats.outcomes import Record
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, WORST_FIRST

if TYPE_CHECKING:
    from fairboot.auditing import Audit

MOST_GROUPS = 12
MOST_SENTENCES = 4
WIDTH = 100


def _table(rows: list[list[str]], headers: list[str]) -> str:
    align = ["left", *["right"] * (len(headers) - 2), "left"]
    return tabulate(rows, headers, disable_numparse=True, colalign=align, preserve_whitespace=True)


def _rates_table(groups: list[Record], gaps: list[Record], metrics: list[str]) -> str:
    by_place = {(gap["metric"], gap["group"]): gap for gap in gaps}
    rank = {group["group"]: -1 for group in groups} | {
        gap["group"]: len(WORST_FIRST) for gap in gaps
    }
    for each in gaps:
        rank[each["group"]] = min(rank[each["group"]], WORST_FIRST.index(each["verdict"]))
    shown = sorted(rank, key=rank.__getitem__)[:MOST_GROUPS]
    rows = []
    for metric in metrics:
        rows.append([RATES[metric].title, "", "", "", ""])
        for row in (each for each in groups if each["metric"] == metric and each["group"] in shown):
            gap = by_place.get((metric, row["group"]))
            compared = [with_limits(gap, signed), gap["verdict"]] if gap else ["reference", ""]
            rows.append(
                [f"  {row['group']}", f"{row['n']:,}", percent(row["estimate"], 2), *compared]
            )
    text = _table(rows, [groups[0]["attribute"], "n", "%", "gap, points", "verdict"])
    if hidden := len(rank) - len(shown):
        text += f"\n… and {hidden} more groups, none with a worse verdict."
    ratios = [
        [
            f"  {gap['group']}",
            with_limits(gap, number, "ratio"),
            gap["ratio_verdict"],
        ]
        for gap in gaps
        if gap["ratio_verdict"] and gap["group"] in shown and gap["metric"] in metrics
    ]
    return text + (
        "\n\n" + _table(ratios, ["impact ratio", "to the reference", "verdict"]) if ratios else ""
    )


def _sentences(gaps: list[Record], lead: list[str]) -> list[str]:
    exceeding = [gap for gap in gaps if gap["verdict"] == EXCEEDS]
    exceeding.sort(
        key=lambda gap: (gap["metric"] not in lead, -min(abs(gap["low"]), abs(gap["high"])))
    )
    lines = [gap["sentence"] for gap in exceeding]
    lines += [gap["ratio_sentence"] for gap in gaps if gap["ratio_verdict"] == EXCEEDS]
    lines += [
        gap["sentence"] for gap in gaps if is_missing(gap["estimate"]) and gap["metric"] in lead
    ]
    open_gaps = [gap for gap in gaps if gap["verdict"] == INCONCLUSIVE]
    open_gaps.sort(key=lambda gap: (not gap["real"], gap["metric"] not in lead))
    lines += [f"{gap['sentence']} {rows_to_settle(gap)}" for gap in open_gaps]
    return [
        textwrap.fill(line, WIDTH, initial_indent="- ", subsequent_indent="  ")
        for line in lines[:MOST_SENTENCES]
    ]


def _criteria_table(rows: list[Record]) -> str:
    lines = [
        [CRITERIA[row["metric"]].title, with_limits(row, lambda v: number(v, 3)), row["verdict"]]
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
    wanted = audit.lead_rates
    # ProPublica and others report false negatives, so they stand beside the true positives.
    metrics = wanted + ["false_negative_rate"] * (not chosen and audit.dataset.label is not None)
    for attribute in audit.dataset.attributes:
        own = {
            name: [row for row in rows if row["attribute"] == attribute.name]
            for name, rows in audit.inferred.items()
        }
        gaps = [gap for gap in own["gaps"] if not chosen or gap["metric"] in wanted]
        blocks.append(_rates_table(own["groups"], gaps, metrics))
        if criteria := [
            row
            for row in own["fairness"]
            if row["metric"] in CRITERIA and row["metric"] in (chosen or CRITERIA)
        ]:
            blocks.append(_criteria_table(criteria))
        if own["comparisons"]:
            blocks.append(_comparisons_table(own["comparisons"]))
        tally = [
            f"{count} {found}"
            for found in WORST_FIRST
            if (count := sum(gap["verdict"] == found for gap in gaps))
        ]
        closing = (
            f"Verdicts on all {len(gaps)} gap(s): {', '.join(tally)}. --format csv lists them."
        )
        blocks.append("\n".join([*_sentences(gaps, wanted), closing]))
    return "\n\n".join(blocks)
