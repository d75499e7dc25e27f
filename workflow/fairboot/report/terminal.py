"""An audit as a short text for a person to read."""

import textwrap
from typing import TYPE_CHECKING

from tabulate import tabulate

from fairboot.report.formats import is_missing, number, percent, signed
from fairboot.stats.metrics import CRITERIA, RATES
from fairboot.stats.outcomes import Record
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, WORST_FIRST

if TYPE_CHECKING:
    from fairboot.auditing import Audit

SHOWN = ("selection_rate", "true_positive_rate", "false_positive_rate", "false_negative_rate")
MOST_GROUPS = 12
MOST_SENTENCES = 4
WIDTH = 100


def _table(rows: list[list[str]], headers: list[str]) -> str:
    align = ["left", *["right"] * (len(headers) - 2), "left"]
    return tabulate(rows, headers, disable_numparse=True, colalign=align, preserve_whitespace=True)


def _with_limits(
    row: Record, show: object, keys: tuple[str, ...] = ("estimate", "low", "high")
) -> str:
    estimate, low, high = (show(row[key]) for key in keys)  # type: ignore[operator]
    return estimate if is_missing(row[keys[0]]) else f"{estimate} [{low}, {high}]"


def _rates_table(groups: list[Record], gaps: list[Record], metrics: list[str]) -> str:
    by_place = {(gap["metric"], gap["group"]): gap for gap in gaps}
    rank = {group["group"]: -1 for group in groups} | {
        gap["group"]: len(WORST_FIRST) for gap in gaps
    }
    for gap in gaps:
        rank[gap["group"]] = min(rank[gap["group"]], WORST_FIRST.index(gap["verdict"]))
    shown = sorted(rank, key=rank.__getitem__)[:MOST_GROUPS]
    rows = []
    for metric in metrics:
        rows.append([RATES[metric].title, "", "", "", ""])
        for row in (each for each in groups if each["metric"] == metric and each["group"] in shown):
            gap = by_place.get((metric, row["group"]))
            compared = [_with_limits(gap, signed), gap["verdict"]] if gap else ["reference", ""]
            rows.append(
                [f"  {row['group']}", f"{row['n']:,}", percent(row["estimate"], 2), *compared]
            )
    text = _table(rows, [groups[0]["attribute"], "n", "%", "gap, points", "verdict"])
    if hidden := len(rank) - len(shown):
        text += f"\n… and {hidden} more groups, none with a worse verdict."
    ratios = [
        [
            f"  {gap['group']}",
            _with_limits(gap, number, ("ratio", "ratio_low", "ratio_high")),
            gap["ratio_verdict"],
        ]
        for gap in gaps
        if gap["ratio_verdict"] and gap["group"] in shown and gap["metric"] in metrics
    ]
    return text + (
        "\n\n" + _table(ratios, ["impact ratio", "to the reference", "verdict"]) if ratios else ""
    )


def rows_to_settle(gap: Record) -> str:
    if is_missing(gap["more_rows"]):
        return "It lies so near the tolerance that no feasible number of rows would settle it."
    needs = {gap["group"]: gap["more_rows"], gap["reference"]: gap["more_reference_rows"]}
    # The observed rates stand in for the true ones, so two digits are all that is known.
    listed = [
        f"{float(f'{count:.2g}'):,.0f} more rows of {name}"
        for name, count in needs.items()
        if count
    ]
    return f"If it is as observed, about {' and '.join(listed) or 'one more row'} would settle it."


def _sentences(gaps: list[Record]) -> list[str]:
    exceeding = [gap for gap in gaps if gap["verdict"] == EXCEEDS]
    exceeding.sort(
        key=lambda gap: (gap["metric"] not in SHOWN[:3], -min(abs(gap["low"]), abs(gap["high"])))
    )
    lines = [gap["sentence"] for gap in exceeding]
    lines += [gap["ratio_sentence"] for gap in gaps if gap["ratio_verdict"] == EXCEEDS]
    lines += [
        gap["sentence"]
        for gap in gaps
        if is_missing(gap["estimate"]) and gap["metric"] in SHOWN[:3]
    ]
    open_gaps = [gap for gap in gaps if gap["verdict"] == INCONCLUSIVE]
    open_gaps.sort(key=lambda gap: (not gap["real"], gap["metric"] not in SHOWN[:3]))
    lines += [f"{gap['sentence']} {rows_to_settle(gap)}" for gap in open_gaps]
    return [
        textwrap.fill(line, WIDTH, initial_indent="- ", subsequent_indent="  ")
        for line in lines[:MOST_SENTENCES]
    ]


def _criteria_table(rows: list[Record]) -> str:
    lines = [
        [CRITERIA[row["metric"]].title, _with_limits(row, lambda v: number(v, 3)), row["verdict"]]
        for row in rows
    ]
    return _table(lines, ["across all groups", "value", "verdict"])


def _comparisons_table(rows: list[Record]) -> str:
    lines = [
        [
            f"{row['metric'].replace('_', ' ')}, less that of {row['baseline']}",
            _with_limits(row, signed),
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
        f"{audit.model} on {audit.rows:,} rows{left_out}. Tolerance {100 * settings.tolerance:g} points, "
        f"{settings.ratio_tolerance:g} for impact ratios; [{100 * settings.confidence:g}% interval]."
    ]
    wanted = [
        r for name in chosen or [] for r in (CRITERIA[name].rates if name in CRITERIA else [name])
    ]
    for attribute in audit.dataset.attributes:
        own = {
            name: [row for row in rows if row["attribute"] == attribute.name]
            for name, rows in audit.inferred.items()
        }
        gaps = [gap for gap in own["gaps"] if not chosen or gap["metric"] in wanted]
        metrics = [
            m for m in dict.fromkeys(wanted or SHOWN) if any(gap["metric"] == m for gap in gaps)
        ]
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
        blocks.append("\n".join([*_sentences(gaps), closing]))
    return "\n\n".join(blocks)
