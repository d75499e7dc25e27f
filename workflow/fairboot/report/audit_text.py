"""An audit as a short text for a person to read."""

import textwrap
from collections import defaultdict
from dataclasses import dataclass

from fairboot.core.metrics import COMPLEMENTS, CRITERIA, RATES, SELECTION
from fairboot.core.tables import Tables
from fairboot.report.control_text import adjusted_sentences, adjusted_table, shown_adjusted
from fairboot.report.focus import Focus
from fairboot.report.formats import (
    counted,
    is_missing,
    number,
    p_value,
    percent,
    shown_verdict,
    signed,
    value_tolerance,
    with_limits,
    without_undefined,
)
from fairboot.report.gate import WITHOUT_CONTROLS, criterion_sentence
from fairboot.report.naming import metric_title, where
from fairboot.report.opening.answer import Answer
from fairboot.report.opening.claims import Claim, Gravity
from fairboot.report.plain import WIDTH, bullet, text_table, with_adjustment
from fairboot.report.quantity_text import quantity_sentences, quantity_table
from fairboot.report.ranking import Finding, ranked_findings
from fairboot.report.sentences import both_rates
from fairboot.report.threshold_summary import threshold_sentences
from fairboot.stats.verdicts import EXCEEDS, UNDEFINED, Standard

MOST_GROUPS = 12  # besides those that are shown to be harmed
MOST_OPEN = 3


def _in_brief(finding: Finding) -> str:
    gap = finding.gravest
    step = 1 if gap.sides[0] == finding.group else -1
    other, rates = gap.sides[::step][1], both_rates(*gap.values[::step])
    return f"{RATES[gap.metric].title} to {other} ({rates}: {gap.verdict})"


@dataclass(frozen=True)
class AuditText:
    """The text for one attribute.

    Attributes
    ----------
    claims
        Its comparisons of groups, without any controls.
    lead
        The rates that are shown in full.
    controls
        Their columns, if there are any.
    """

    tables: Tables
    claims: list[Claim]
    standard: Standard
    favorable: bool | None
    lead: list[str]
    focus: Focus
    controls: str = ""

    @property
    def _has_impact(self) -> bool:
        is_judged = self.focus.has_impact or self.standard.max_adverse_ratio
        return bool(self.tables["impact"] and is_judged)

    def _findings(self) -> list[Finding]:
        rates = list(self.lead)
        if not self.focus.chosen:
            present = dict.fromkeys(gap["metric"] for gap in self.tables["gaps"])
            rates += [rate for rate in present if rate not in rates and rate not in COMPLEMENTS]
        if self._has_impact and SELECTION.name not in rates:
            rates.append(SELECTION.name)
        return ranked_findings(self.claims, rates)

    def _shown_groups(self, findings: list[Finding]) -> list[str]:
        everyone = [row["group"] for row in self.tables["counts"]]
        needed = {self.tables["gaps"][0]["reference"], self.tables["impact"][0]["highest"]}
        needed |= {found.group for found in findings if not found.is_open}
        order = dict.fromkeys([*needed, *(found.group for found in findings), *everyone])
        shown = set(list(order)[: max(MOST_GROUPS, len(needed))])
        return [name for name in everyone if name in shown]

    def _rates_table(self, shown: list[str]) -> str:
        groups, rows = self.tables["groups"], []
        gaps = {(gap["metric"], gap["group"]): gap for gap in self.tables["gaps"]}
        # ProPublica and others report false negatives, so they stand beside the true positives.
        beside = ["false_negative_rate"] if len(self.lead) > 1 and not self.focus.chosen else []
        for metric in self.lead + beside:
            rows.append([RATES[metric].title, "", "", "", ""])
            for row in (row for row in groups if row["metric"] == metric and row["group"] in shown):
                compared = ["reference", ""]
                if gap := gaps.get((metric, row["group"])):
                    compared = [with_limits(gap, signed), shown_verdict(gap)]
                rate = percent(row["estimate"], 2)
                rows.append([f"  {row['group']}", f"{row['n']:,}", rate, *compared])
        gap_title = with_adjustment("gap, points", self.tables["gaps"])
        table = text_table(rows, [groups[0]["attribute"], "n", "%", gap_title, "verdict"])
        if hidden := len(self.tables["counts"]) - len(shown):
            table += (
                f"\n… and {hidden} more groups, none shown to be harmed; --format csv lists them."
            )
        return table

    def _impact_table(self, shown: list[str]) -> str:
        impact = [row for row in self.tables["impact"] if row["group"] in shown]
        rows = [
            [
                f"  {row['group']}",
                f"{row['selected']:,} of {row['rows']:,}",
                percent(row["rate"], 2),
                ""
                if row["excluded"]
                else "highest"
                if row["group"] == row["highest"] and row["verdict"] != UNDEFINED
                else with_limits(row, lambda ratio: number(ratio, 3), "ratio"),
                p_value(row["p_value"], missing=""),
                "" if is_missing(row["p_value"]) else number(row["shortfall"], 0),
                "excluded" if row["excluded"] else row["verdict"],
            ]
            for row in impact
        ]
        selected = "negative decisions" if self.favorable is False else "selected"
        ratio = with_adjustment("÷ the highest", impact)
        weighted = any(
            row["rows"] and abs(row["rate"] * row["rows"] - row["selected"]) > 0.5 for row in impact
        )
        return text_table(
            rows,
            [
                "impact ratio",
                selected,
                "%, weighted" if weighted else "%",
                ratio,
                "p",
                "shortfall",
                "verdict",
            ],
        )

    def _adverse_table(self, shown: list[str]) -> str:
        impact = [row for row in self.tables["impact"] if row["group"] in shown]
        rows = [
            [
                f"  {row['group']}",
                percent(row["adverse_rate"], 2),
                with_limits(row, number, "adverse_ratio"),
                row["adverse_verdict"] or "excluded",
            ]
            for row in impact
        ]
        return text_table(
            rows, ["adverse decisions", "%", with_adjustment("÷ the lowest", impact), "verdict"]
        )

    def _criteria_table(self) -> str:
        rows = [
            [
                CRITERIA[row["metric"]].title + without_undefined(row),
                with_limits(row, lambda value: number(value, 3)),
                row["verdict"],
            ]
            for row in self.tables["fairness"]
            if row["metric"] in (self.focus.chosen or CRITERIA) and row["verdict"]
        ]
        return text_table(rows, ["across all groups", "value", "verdict"]) if rows else ""

    def _comparisons_table(self) -> str:
        comparisons = self.tables["comparisons"]
        rows = [
            [
                f"{metric_title(row['metric'])}, less that of {row['baseline']}",
                with_limits(row, signed),
                p_value(row["p_adjusted"]),
                row["verdict"] + (" *" if row["groups_left_out"] else ""),
            ]
            for row in comparisons
        ]
        notes = dict.fromkeys(
            row["groups_left_out"] for row in comparisons if row["groups_left_out"]
        )
        lines = [f"* Without {names}, whose rows are too few to tell." for names in notes]
        headers = ["on the same rows", "points", "adjusted p", "verdict"]
        return "\n".join([text_table(rows, headers), *lines]) if rows else ""

    def _sentences(self, findings: list[Finding]) -> list[str]:
        """Every group that is shown to be harmed, however many; then a few open gaps."""
        lines = [
            criterion_sentence(row, self.tables["spreads"])
            for row in where(self.tables["fairness"], verdict=EXCEEDS)
            if row["metric"] in self.focus.criteria and CRITERIA[row["metric"]].form == "ratio"
        ]
        briefly, unsettled = defaultdict(list), []
        for finding in findings:
            in_full = finding.gravest.metric in (*self.lead, SELECTION.name)
            if finding.is_open:
                unsettled += [" ".join(finding.sentences)] if in_full else []
            elif in_full or finding.gravest.gravity == Gravity.BEYOND:
                lines.append(" ".join(finding.sentences))
            elif finding.gravest.stands_apart:
                briefly[finding.group].append(_in_brief(finding))
        lines += [
            f"Further real gaps for {group}: {'; '.join(gaps)}." for group, gaps in briefly.items()
        ]
        lines += unsettled[:MOST_OPEN]
        if more := sum(finding.is_open for finding in findings) - len(unsettled[:MOST_OPEN]):
            noun = "more comparison" if unsettled else "comparison"
            lines.append(f"The rows do not settle {counted(more, noun)}; see --table gaps.")
        return lines

    def _of_gate(self) -> list[str]:
        """What a gate would not see."""
        if not self.tables["gaps"] and not self.tables["quantity_gaps"]:
            return ["--table thresholds lists every cut-off. Give --threshold for a verdict."]
        if not self.focus.has_impact and where(self.tables["impact"], verdict=EXCEEDS):
            return ["An impact ratio `exceeds` too; --metric disparate_impact adds it to the gate."]
        return []

    def of_impact(self, unknown: int) -> str:
        """Only what a bias audit publishes."""
        impact = self.tables["impact"]
        table = self._impact_table([row["group"] for row in impact])
        lines = [bullet(row["sentence"]) for row in impact if row["below_four_fifths"]]
        attribute = impact[0]["attribute"]
        opening = f"By {attribute}, without {unknown:,} of unknown category:"
        return "\n".join([opening, table, *lines])

    def __str__(self) -> str:
        tables, blocks, raw = self.tables, [], []
        if tables["gaps"]:
            findings = self._findings()
            shown, raw = self._shown_groups(findings), self._sentences(findings)
            blocks.append(self._rates_table(shown) if self.lead else "")
            if self._has_impact:
                blocks.append(self._impact_table(shown))
            if self.standard.max_adverse_ratio is not None:
                blocks.append(self._adverse_table(shown))
        blocks += [quantity_table(tables), self._criteria_table(), self._comparisons_table()]
        raw += quantity_sentences(tables)
        if adjusted := shown_adjusted(tables["adjusted"], self.lead):
            gaps = tables["gaps"] + tables["quantity_gaps"]
            blocks.append(adjusted_table(adjusted, gaps, tables["strata"], self.controls))
        lines = adjusted_sentences(tables["adjusted"], tables["adjusted_extremes"], self.lead)
        lines += [WITHOUT_CONTROLS + line for line in raw] if self.controls else raw
        lines += [row["sentence"] for row in tables["alternatives"]]
        lines += threshold_sentences(tables["thresholds"])
        blocks.append("\n".join([*map(bullet, lines), *self._of_gate()]))
        return "\n\n".join(filter(None, blocks))


def heading(model: str, rows: int, left_out: int, standard: Standard, kind: str) -> str:
    """`kind` is what the model gives: `decisions`, `scores` or `values`."""
    dropped = f", {left_out:,} left out" if left_out else ""
    joint = ", for all metrics and attributes at once" if standard.joint else ""
    tolerance = (
        f"{100 * standard.tolerance:g} points, {standard.ratio_tolerance:g} for impact ratios"
    )
    if kind == "scores":
        tolerance = f"{standard.tolerance:g}"
    elif kind == "values":
        tolerance = value_tolerance(standard.value_tolerance, standard.sd_tolerance)
    return (
        f"{model} on {rows:,} rows{dropped}. Tolerance {tolerance};"
        f" [{100 * standard.confidence:g}% interval{joint}]."
    )


def in_short(said: Answer, shown: list[str] | None) -> str:
    """The report's opening comes last, where a terminal leaves it on the screen.

    `shown` are the metrics above it, if not all are.
    """
    is_doubtful = any(shown is None or claim.metric in shown for claim in said.marginal)
    lines = (
        textwrap.fill(
            line, WIDTH, initial_indent=f"{at}. ", subsequent_indent="   ", break_on_hyphens=False
        )
        for at, line in enumerate(said.lines, 1)
    )
    caution = " (above, `real` holds for one metric of one attribute; here it allows for them all)"
    return "\n".join([f"In short{caution if is_doubtful else ''}:", *lines])
