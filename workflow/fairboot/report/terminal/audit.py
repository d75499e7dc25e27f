"""An audit as a short text for a person to read: what is judged, and then the findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fairboot.core.contrast import Against, Contrast, against, within
from fairboot.core.metrics import IMPACT, RATES, SELECTION
from fairboot.core.records import Record, Subject, about, where
from fairboot.core.scopes import Raw
from fairboot.core.standard import Standard
from fairboot.core.verdicts import EXCEEDS
from fairboot.findings.claims import Claim
from fairboot.report.documented import columns
from fairboot.report.formats import counted, plain, quoted
from fairboot.report.report import Report
from fairboot.report.sentences import FEW_ROWS
from fairboot.report.tables import controls, gaps, models, regression
from fairboot.report.tables.estimators import estimators
from fairboot.report.tables.people import net_benefit
from fairboot.report.terminal.plain import as_text, blocks, bullets, hanging
from fairboot.report.words.answer import Answer

MOST_GROUPS = 12  # unless more than that are in a breach, or in the findings
MOST_STRATUM_LINES = 24


@dataclass(frozen=True)
class AttributeText:
    """`said` is the whole report's answer."""

    report: Report
    subject: Subject
    said: Answer

    def _table(self, name: str) -> list[Record]:
        return about(self.report.table(name), self.subject)

    @cached_property
    def _judged(self) -> list[Contrast]:
        return [x for x in self.said.choice.at_gate if x.subject == self.subject]

    @cached_property
    def _shown(self) -> set[str]:
        """The groups in a breach or a finding, and then the largest."""
        people = sorted(self._table("people"), key=lambda row: -row["rows"])
        names = [row["group"] for row in people]
        findings = " ".join(map(str, self.said.sentences))
        needed = {name for name in names if quoted(name) in findings}
        needed |= {row["reference"] for row in self._table("gaps")}
        needed |= {row["highest"] for row in self._table("impact")}
        needed |= {name for x in self._judged if x.verdict == EXCEEDS for name in Claim(x).names}
        if len(names) > MOST_GROUPS:
            names = [row["group"] for row in people if row["rows"] >= FEW_ROWS]
        order = dict.fromkeys([*needed, *names])
        return set(list(order)[: max(MOST_GROUPS, len(needed))])

    def _of_metric(self, metric: str) -> list[Record]:
        """Each group beside the reference, and then any other pair in a breach or a finding."""
        by_group = {gap["group"]: gap for gap in where(self._table("gaps"), metric=metric)}
        levels = {row["group"]: row for row in where(self._table("groups"), metric=metric)}
        records = [row | {"gap": by_group.get(x)} for x, row in levels.items() if x in self._shown]
        stated = [claim.contrast for claim in self.said.claims]
        for pair in against(within(self._judged, Raw), Against.SUREST, Against.EXTREME):
            if pair.metric == metric and (pair.verdict == EXCEEDS or pair in stated):
                name = f"{pair.group.name} − {pair.other.name}"
                records.append(levels[pair.group.name] | {"group": name, "gap": columns(pair)})
        return records

    def _level_tables(self, metrics: list[str]) -> Iterator[str]:
        for is_rate in (True, False):
            of_kind = (metric for metric in metrics if (metric in RATES) == is_rate)
            if records := [row for metric in of_kind for row in self._of_metric(metric)]:
                note = gaps.ratio_note([row["gap"] for row in records if row["gap"]])
                yield f"{as_text(gaps.levels_and_gaps(self.report, records))}\n{note}".strip()

    def _impact_tables(self, metrics: list[str]) -> Iterator[str]:
        """If they are judged by themselves, or selection is all that there is."""
        if stages := [row for row in self._table("stages") if row["group"] in self._shown]:
            yield as_text(gaps.stages(self.report, stages))
            return
        impact = self._table("impact")
        if not self.report.under_law:
            impact = [row for row in impact if row["group"] in self._shown]
        is_hiring = metrics == [SELECTION.name] and self.report.favorable(self.subject.dataset)
        if (
            impact
            and impact[0]["verdict"]
            and (is_hiring or IMPACT in self.report.lead(self.subject.dataset))
        ):
            yield as_text(gaps.impact_ratios(self.report, impact))
        if against(self._judged, Against.LOWEST):
            yield as_text(gaps.adverse_ratios(self.report, impact))

    def _classes_table(self) -> str:
        """The worst, if they are many."""
        rows = [x for x in self._table("classes") if x["judged"] and x["group"] in self._shown]
        worst = gaps.worst_first(rows)[:MOST_STRATUM_LINES]
        shown = [row for row in rows if row in worst]
        text = f"{as_text(gaps.classes_in_brief(self.report, shown))}\n{gaps.ratio_note(shown)}"
        return text.strip() + f"\n… and {len(rows) - len(shown):,} more." * (rows != shown)

    def _adjusted_table(self) -> str:
        adjusted = about(controls.shown_adjusted(self.report), self.subject)
        adjusted = [row for row in adjusted if row["group"] in self._shown]
        names = "+".join(sorted(self.report.config.get("control", ())))
        grid = controls.stacked(self.report, adjusted, self._table("strata"), names)
        return f"{as_text(grid)}\n{gaps.ratio_note(grid.records)}".strip()

    def _regression_tables(self) -> Iterator[str]:
        """The groups' own terms; and what explains their gaps, if that is short."""
        terms = [row for row in self._table("regression") if row["group"] in self._shown]
        yield as_text(regression.coefficients(self.report, terms))
        if len(explained := self._table("explained")) <= MOST_STRATUM_LINES:
            yield as_text(regression.explained(self.report, explained))

    def text(self, unknown: int) -> str:
        judged = {row["metric"] for row in self._table("gaps") if row["judged"]}
        metrics = [x for x in self.report.lead(self.subject.dataset) if x in judged]
        criteria = [row for row in self._table("fairness") if row["metric"] in self.report.chosen]
        tables = [*self._level_tables(metrics), *self._impact_tables(metrics)]
        if self.report.under_law:
            tables[0] = (
                f"By {self.subject.attribute}, without {unknown:,} of unknown"
                f" category:\n{tables[0]}"
            )
        elif tables and (hidden := len(self._table("people")) - len(self._shown)):
            tables[-1] += f"\n… and {counted(hidden, 'smaller group')}, with no breach shown."
        return blocks(
            *tables,
            as_text(models.criteria(self.report, [x for x in criteria if x["metric"] != IMPACT])),
            self._classes_table(),
            as_text(net_benefit(self.report, self._table("net_benefit"))),
            self._adjusted_table(),
            as_text(
                estimators(
                    self.report, [x for x in self._table("estimators") if x["group"] in self._shown]
                )
            ),
            *self._regression_tables(),
            as_text(models.comparisons(self.report, self._table("comparisons"))),
            bullets([row["sentence"] for row in self._table("alternatives") if row["alternative"]]),
        )


def limits_in_words(standard: Standard, kind: str) -> str:
    """`kind` is what the model gives: `decisions`, `scores` or `values`."""
    tolerance = f"{100 * standard.tolerance:g} points"
    if kind == "scores":
        tolerance = f"{standard.tolerance:g}"
    elif kind == "values" and isinstance(standard.value_tolerance, str):
        tolerance = f"{standard.value_tolerance}" + " of the reference's mean" * (not standard.log)
    elif kind == "values" and isinstance(standard.value_tolerance, float):
        tolerance = plain(standard.value_tolerance) + " in logarithms" * standard.log
    elif kind == "values":
        tolerance = f"{standard.sd_tolerance:g} standard deviations"
    floor = standard.ratio_tolerance
    ratio = f", and a ratio of {floor:g} to {1 / floor:.3g}" if floor else ""
    return f"Limits: a gap of {tolerance}{ratio}."


def where_the_rest_is(tables: list[str]) -> str:
    named = ", ".join(f"--table {name}" for name in tables)
    return hanging(
        f"For all the rest: {named}; --report for a page, or --excel for a workbook.", ""
    )


def in_short(said: Answer) -> str:
    """The findings come last, where a terminal leaves them on the screen."""
    lines = (hanging(line, f"{at}. ") for at, line in enumerate(said.lines, 1))
    return "\n".join(["In short:", *lines])
