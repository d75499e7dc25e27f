"""An audit as a short text for a person to read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fairboot.core.contrast import Against, Contrast, against
from fairboot.core.metrics import COMPLEMENTS, CRITERIA, RATES, SELECTION
from fairboot.core.records import Record, Subject, about
from fairboot.core.scopes import Raw
from fairboot.core.standard import Standard
from fairboot.core.verdicts import EXCEEDS
from fairboot.findings.claims import Claim, Severity
from fairboot.findings.focus import Focus
from fairboot.findings.gate import judged
from fairboot.findings.ranking import Finding, ranked_findings
from fairboot.report.formats import counted, plain
from fairboot.report.report import Report
from fairboot.report.sentences import WITHOUT_CONTROLS, both_rates, sentence, what_would_settle
from fairboot.report.tables import controls, gaps, models
from fairboot.report.terminal.plain import as_text, blocks, bullets, hanging
from fairboot.report.words import sections
from fairboot.report.words.answer import Answer

MOST_GROUPS = 12  # besides those that are shown to be harmed
MOST_STRATUM_LINES = 24


def _in_full(finding: Finding) -> str:
    said = []
    for claim in finding.claims:
        said.append(sentence(claim.contrast))
        if finding.needs_advice(claim):
            said.append(what_would_settle(claim.contrast))
    return " ".join(said)


def _in_brief(finding: Finding) -> str:
    gap = finding.gravest
    group, other = (
        (gap.worse, gap.better) if gap.worse.name == finding.group else (gap.better, gap.worse)
    )
    rates = both_rates(group.value, other.value)
    return f"{RATES[gap.metric].title} to {other.name} ({rates}: {gap.verdict})"


@dataclass(frozen=True)
class AttributeText:
    """`claims` are the whole report's."""

    report: Report
    subject: Subject
    claims: list[Claim]

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        return [contrast for contrast in self.report.contrasts if contrast.subject == self.subject]

    def _table(self, name: str) -> list[Record]:
        return about(self.report.table(name), self.subject)

    @cached_property
    def _focus(self) -> Focus:
        return Focus(self.report.chosen)

    @property
    def _has_impact(self) -> bool:
        return bool(self._focus.has_impact or self.report.config["max_adverse_ratio"])

    @cached_property
    def _findings(self) -> list[Finding]:
        claims = [x for x in self.claims if x.subject == self.subject and x.scope is Raw]
        rates = list(self.report.rates)
        if not self._focus.chosen:
            rates += [rate for rate in RATES if rate not in rates and rate not in COMPLEMENTS]
        if self._has_impact and SELECTION.name not in rates:
            rates.append(SELECTION.name)
        return ranked_findings(claims, rates)

    def _levels(self, metrics: list[str], shown: set[str], others: str) -> str:
        """`others` says why the groups that are not `shown` matter less."""
        levels = [
            row for metric in metrics for row in self._table("groups") if row["metric"] == metric
        ]
        if not levels:
            return ""
        compared = [
            row for row in self._table("gaps") if (row["metric"] in RATES) == (metrics[0] in RATES)
        ]
        text = as_text(
            gaps.levels_and_gaps([row for row in levels if row["group"] in shown], compared)
        )
        if hidden := len(self._table("people")) - len(shown):
            text += f"\n… and {hidden} more groups, {others}; --format csv lists them."
        return text

    def _rate_tables(self) -> Iterator[str]:
        if not (impact := self._table("impact")):
            return
        needed = {self._table("gaps")[0]["reference"], impact[0]["highest"]}
        needed |= {finding.group for finding in self._findings if not finding.is_open}
        everyone = [row["group"] for row in impact]
        order = dict.fromkeys([*needed, *(finding.group for finding in self._findings), *everyone])
        shown = set(list(order)[: max(MOST_GROUPS, len(needed))])
        rates = self.report.rates
        if len(rates) > 1 and not self._focus.chosen:
            rates = [*rates, "false_negative_rate"]  # which ProPublica and others report
        yield self._levels(rates, shown, "none shown to be harmed")
        impact = [row for row in impact if row["group"] in shown]
        if self._has_impact:
            yield as_text(gaps.impact_ratios(self.report, impact))
        yield as_text(gaps.adverse_ratios(self.report, impact))

    def _quantity_table(self) -> str:
        compared = [row for row in self._table("gaps") if row["metric"] not in RATES]
        shown = {row["group"] for row in self._table("people")[:MOST_GROUPS]}
        shown |= {row["group"] for row in compared if row["real"]}
        shown |= {row["reference"] for row in compared}
        metrics = list(dict.fromkeys(row["metric"] for row in compared))
        return self._levels(metrics, shown, "with no real gap")

    def _model_tables(self) -> Iterator[str]:
        wanted = self._focus.chosen or CRITERIA
        fairness = [
            row for row in self._table("fairness") if row["metric"] in wanted and row["verdict"]
        ]
        yield as_text(models.criteria(self.report, fairness))
        yield as_text(models.comparisons(self.report, self._table("comparisons")))

    def _adjusted_table(self) -> str:
        adjusted = about(controls.shown_adjusted(self.report), self.subject)
        strata = self._table("strata")
        text = as_text(
            controls.stacked(
                adjusted, strata, "+".join(sorted(self.report.config.get("control", ())))
            )
        )
        return (
            f"{text}\n--table strata lists the gap in each stratum."
            if text and not strata
            else text
        )

    def _rate_sentences(self) -> list[str]:
        """Every group that is shown to be harmed, however many; then a few open gaps."""
        lines = [
            sentence(spread)
            for spread in against(self._contrasts, Against.EACH_OTHER)
            if spread.metric in self._focus.criteria and spread.band and spread.verdict == EXCEEDS
        ]
        briefly = defaultdict(list)
        unsettled = []
        for finding in self._findings:
            is_in_full = finding.gravest.metric in (*self.report.rates, SELECTION.name)
            if finding.is_open:
                unsettled += [finding] if is_in_full else []
            elif is_in_full or finding.gravest.severity == Severity.BEYOND:
                lines.append(_in_full(finding))
            elif finding.gravest.stands_apart:
                briefly[finding.group].append(_in_brief(finding))
        lines += [
            f"Further real gaps for {group}: {'; '.join(said)}." for group, said in briefly.items()
        ]
        unsettled = unsettled[: sections.MOST_OPEN]
        lines += map(_in_full, unsettled)
        if more := sum(finding.is_open for finding in self._findings) - len(unsettled):
            noun = "more comparison" if unsettled else "comparison"
            lines.append(f"The rows do not settle {counted(more, noun)}; see --table gaps.")
        return lines

    def _sentences(self) -> list[str]:
        raw = self._rate_sentences() + sections.miscalibrations(self._table("groups"))
        raw += sections.of_quantities(self._contrasts)
        lines = sections.of_controls(self._contrasts, self.report.rates)
        lines += (
            [WITHOUT_CONTROLS + line for line in raw] if self.report.config.get("control") else raw
        )
        lines += [row["sentence"] for row in self._table("alternatives")]
        return lines + sections.of_cut_offs(self._table("thresholds"))

    def _beyond_the_gate(self) -> str:
        if not self._table("gaps"):
            return "--table thresholds lists every cut-off. Give --threshold for a verdict."
        ratios = against(self._contrasts, Against.HIGHEST)
        if not self._focus.has_impact and any(ratio.verdict == EXCEEDS for ratio in ratios):
            return "An impact ratio `exceeds` too; --metric disparate_impact adds it to the gate."
        return ""

    def _bias_audit(self, unknown: int) -> str:
        """Only what a bias audit publishes."""
        impact = self._table("impact")
        opening = f"By {self.subject.attribute}, without {unknown:,} of unknown category:"
        lines = bullets([row["sentence"] for row in impact if row["below_four_fifths"]])
        return "\n".join(
            filter(None, [opening, as_text(gaps.impact_ratios(self.report, impact)), lines])
        )

    def text(self, unknown: int) -> str:
        if self.report.under_law and not self._table("comparisons"):
            at_gate = judged(self._contrasts, self.report.chosen, self.report.config["gate_on"])
            if {contrast.against for contrast in at_gate} == {Against.HIGHEST}:
                return self._bias_audit(unknown)
        lines = "\n".join(filter(None, [bullets(self._sentences()), self._beyond_the_gate()]))
        tables = [*self._rate_tables(), self._quantity_table(), *self._model_tables()]
        return blocks(*tables, self._adjusted_table(), lines)


def heading(model: str, rows: int, left_out: int, standard: Standard, kind: str) -> str:
    """`kind` is what the model gives: `decisions`, `scores` or `values`."""
    dropped = f", {left_out:,} left out" if left_out else ""
    joint = ", for all metrics and attributes at once" if standard.joint else ""
    tolerance = (
        f"{100 * standard.tolerance:g} points, {standard.ratio_tolerance:g} for impact ratios"
    )
    if kind == "scores":
        tolerance = f"{standard.tolerance:g}"
    elif kind == "values" and standard.value_tolerance is None:
        tolerance = f"{standard.sd_tolerance:g} standard deviations"
    elif kind == "values" and standard.value_tolerance is not None:
        tolerance = plain(standard.value_tolerance)
    return (
        f"{model} on {rows:,} rows{dropped}. Tolerance {tolerance};"
        f" [{100 * standard.confidence:g}% interval{joint}]."
    )


def in_short(report: Report, said: Answer) -> str:
    """The report's opening comes last, where a terminal leaves it on the screen."""
    shown = [*report.chosen, *report.rates]
    is_doubtful = any(not report.chosen or claim.metric in shown for claim in said.choice.marginal)
    caution = " (above, `real` holds for one metric of one attribute; here it allows for them all)"
    lines = (hanging(line, f"{at}. ") for at, line in enumerate(said.lines, 1))
    return "\n".join([f"In short{caution if is_doubtful else ''}:", *lines])
