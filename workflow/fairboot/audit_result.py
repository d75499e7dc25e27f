"""What an audit found: its tables, verdicts and gates, each worked out on first use."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

from fairboot.core.column_specs import MEDIAN
from fairboot.core.measures import MEASURES, applicable, group_criteria
from fairboot.core.metrics import RATES
from fairboot.core.quantities import OF_SCORES, is_quantity
from fairboot.core.tables import PUBLIC, STUDY_TABLES, Record, Tables, published
from fairboot.core.tables import TABLES as DEFINITIONS
from fairboot.data.dataset import Dataset
from fairboot.errors import InputError, suggest
from fairboot.limits import check_own_metric, check_resampling
from fairboot.models.own_metrics import UNCALIBRATED, OwnMetric
from fairboot.report.alternatives import Side, alternatives
from fairboot.report.control_text import MOST_STRATUM_LINES, shown_adjusted
from fairboot.report.focus import Focus
from fairboot.report.gate import judgements
from fairboot.report.opening.answer import answer
from fairboot.report.opening.claims import GAP
from fairboot.report.results import SCORING_RATE, Results
from fairboot.report.sentences import Wording, worded_comparisons
from fairboot.result import Result
from fairboot.stats import bootstrapped, paired
from fairboot.stats.analysis import Resampled, describe_resamples
from fairboot.stats.examination import ALONG_SCORES, DETAILS, Examination
from fairboot.stats.quantity_tables import Estimated
from fairboot.stats.resample import resample
from fairboot.stats.rowwise import Rowwise
from fairboot.stats.verdicts import WORST_FIRST


def _not_kept(*_: Any) -> NoReturn:
    raise InputError(
        "This needs the table's exact scores, which a pickled audit does not hold. Ask for it"
        " before pickling, or audit the table again."
    )


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """The findings on one model, as `audit` returns them.

    Attributes
    ----------
    groups, gaps, impact, harms, spreads, fairness, comparisons, adjusted, summary, ftest
        The tables of docs/tables.md, as DataFrames.
    rows, dropped, unknown, warnings
        How many rows were used, which were not, and what is in doubt.
    """

    own_metrics: Sequence[OwnMetric] = ()
    # Reads the table again, if its engine has kept only each score's side of the threshold.
    with_exact_scores: Callable[[], Dataset] | None = None

    @property
    def _decides(self) -> bool:
        return self.model in self.dataset.decisions

    @property
    def warnings(self) -> list[str]:
        own = [UNCALIBRATED.format(metric.name) for metric in self.own_metrics]
        return super().warnings + own

    @cached_property
    def measures(self) -> list[str]:
        wanted = [
            name if name in MEASURES else f"{name}_difference"
            for name in self.settings.metric or []
            if not is_quantity(name)
        ]
        return applicable(
            list(dict.fromkeys(wanted)), self.dataset.label is not None, trained=False
        )

    @cached_property
    def lead_rates(self) -> list[str]:
        """The rates that are shown first: those asked for, or the usual three."""
        if chosen := self.settings.metric:
            return [name for name in Focus(chosen).metrics if name in RATES]
        usual = ["selection_rate", "true_positive_rate", "false_positive_rate"]
        return usual if self.dataset.label is not None else usual[:1]

    @cached_property
    def _examinations(self) -> list[Examination]:
        data, chosen = self.dataset, self.settings.metric
        score_metrics = [name for name in chosen or () if name in OF_SCORES]
        if not chosen and not self._decides:
            score_metrics = list(OF_SCORES)
        return [
            Examination(
                data.outputs(attribute, self.model),
                self.standard,
                self.measures,
                self.lead_rates,
                score_metrics,
                self._own_estimates[at],
                len(data.attributes),
            )
            for at, attribute in enumerate(data.attributes)
        ]

    def _gather(self, by_attribute: list[Tables]) -> Tables:
        wording = Wording(self.standard, self.dataset.favorable)
        by_attribute = [wording.added_to(tables) for tables in by_attribute]
        return {
            name: [
                {"attribute": attribute.name} | record
                for attribute, tables in zip(self.dataset.attributes, by_attribute, strict=True)
                for record in tables[name]
            ]
            for name in by_attribute[0]
        }

    @cached_property
    def _own_estimates(self) -> list[list[Estimated]]:
        return [self._of_own_metrics(at) for at in range(len(self.dataset.attributes))]

    def _of_own_metrics(self, attribute: int) -> list[Estimated]:
        if not self.own_metrics:
            return []
        check_own_metric(self.rows, self.settings.resamples)
        data = self.dataset.uncounted()
        outcomes = data.outputs(data.attributes[attribute], self.model).outcomes
        own: dict[str, tuple] = {
            metric.name: (
                metric,
                data.scores[self.model] if metric.on_scores else outcomes.decision,
            )
            for metric in self.own_metrics
        }
        key = (self.settings.seed, "own metrics", outcomes.attribute.name)
        scored = Rowwise(outcomes, {}, [], own=own).bootstrap(key, 0, self.settings.resamples)
        return bootstrapped.by_group(outcomes, scored)

    @cached_property
    def inferred(self) -> Tables:
        """The records of the tables that need no resampling."""
        tables = self._gather([examination.tables for examination in self._examinations])
        needs_group = self.spec.decisions[self.model].needs_group
        tables["fairness"] = [row | {"needs_group": needs_group} for row in tables["fairness"]]
        compared = self._compare()
        found = alternatives(compared, self.standard.accuracy_margin, self._sides)
        return tables | {"comparisons": compared, "alternatives": found}

    @cached_property
    def resampled(self) -> Tables:
        """The records of the paper's tables."""
        if not self._decides:
            return {name: [] for name in ("summary", "ftest", "direction", "fairness")}
        found, count = [], self.settings.resamples
        for inference in (examination.inference for examination in self._examinations):
            attribute = inference.summary.attribute
            check_resampling(len(attribute.groups), count)
            key = (self.settings.seed, "audit", attribute.name)
            resampled = Resampled(resample(inference.summary, key, 0, count), [])
            found.append(describe_resamples(inference, resampled, self.measures))
        return self._gather(found)

    @cached_property
    def _details(self) -> Tables:
        return {}

    @cached_property
    def _of_exact_scores(self) -> list[Examination]:
        if not self.with_exact_scores:
            return self._examinations
        exact = replace(self, dataset=self.with_exact_scores(), with_exact_scores=None)
        return replace(exact, own_metrics=())._examinations

    def _detail(self, name: str) -> list[Record]:
        """One of the tables that can be long, and are worked out only if they are wanted."""
        if name not in self._details:
            examinations = self._examinations if name == "strata" else self._of_exact_scores
            self._details.update(
                self._gather([{name: getattr(own, name)()} for own in examinations])
            )
        return self._details[name]

    def _sides(self, comparison: Record) -> tuple[Side, Side]:
        model, baseline = self.model, comparison["baseline"]
        needs_group = {name: own.needs_group for name, own in self.spec.decisions.items()}
        return (model, needs_group[model]), (baseline, needs_group[baseline])

    def _compare(self) -> list[Record]:
        data, others = self.dataset, list(self.spec.decisions)[1:]
        pairs, scored = [], []
        for examination in self._examinations:
            outcomes = examination.outputs.outcomes
            names = [{"attribute": outcomes.attribute.name, "baseline": name} for name in others]
            if self._decides:
                pairs += [(own, outcomes.beside(data.decisions[own["baseline"]])) for own in names]
            scores = [
                (own, data.scores[own["baseline"]])
                for own in names
                if own["baseline"] in data.scores
            ]
            scored += examination.against_scores(scores)
        criteria = group_criteria(self.measures, data.label is not None)
        return worded_comparisons(paired.compare_all(pairs, criteria, self.standard) + scored)

    def records(self, name: str) -> list[Record]:
        """A table's rows as dicts. See `table`."""
        if name not in TABLES:
            raise InputError(f"There is no table {name!r}. {suggest(name, TABLES)}")
        if name in DETAILS:
            return self._detail(name)
        return published(self.inferred if name in self.inferred else self.resampled, name)

    groups = cached_property(lambda self: self.table("groups"))
    gaps = cached_property(lambda self: self.table("gaps"))
    impact = cached_property(lambda self: self.table("impact"))
    harms = cached_property(lambda self: self.table("harms"))
    spreads = cached_property(lambda self: self.table("spreads"))
    fairness = cached_property(lambda self: self.table("fairness"))
    comparisons = cached_property(lambda self: self.table("comparisons"))
    adjusted = cached_property(lambda self: self.table("adjusted"))
    summary = cached_property(lambda self: self.table("summary"))
    ftest = cached_property(lambda self: self.table("ftest"))

    def _by_attribute(self, *details: str) -> list[Tables]:
        found: dict[str, Tables] = {own.name: defaultdict(list) for own in self.dataset.attributes}
        for name, records in (self.inferred | {own: self._detail(own) for own in details}).items():
            for record in records:
                found[record["attribute"]][name].append(record)
        return list(found.values())

    def judgements(self) -> list[Record]:
        """Every verdict on the chosen metrics, the worst first."""
        chosen, gate_on = self.settings.metric, self.standard.gate_on
        found = [row for own in self._by_attribute() for row in judgements(own, chosen, gate_on)]
        return sorted(found, key=lambda row: WORST_FIRST.index(row["verdict"]))

    @property
    def _own_cut_offs(self) -> list[str]:
        """The table of cut-offs, for a score that is judged along them."""
        is_score = not self._decides and not self.dataset.values
        return ["thresholds"] if is_score and (self.lead_rates or not self.settings.metric) else []

    def _tables_of_page(self, with_details: bool) -> Tables:
        details = ["strata"] if self.with_exact_scores else list(DETAILS)
        if not with_details:
            details = [prefix + name for name in self._own_cut_offs for prefix in ("", PUBLIC)]
        return self.inferred | {name: self._detail(name) for name in details}

    def _tables_of_workbook(self) -> tuple[Tables, list[str]]:
        tables, left_out = dict(self.inferred), []
        for name in (name for name in TABLES if name not in tables):
            try:
                if name in ALONG_SCORES:
                    self._detail(PUBLIC + name)
                tables[name] = self.records(name)
            except InputError as error:  # past a limit, which the other tables need not be
                left_out.append(f"The table {name!r} is left out. {error}")
        return tables, left_out

    @cached_property
    def _sizes(self) -> Tables:
        return self._gather([examination.for_withholding() for examination in self._examinations])

    def _for_withholding(self, tables: Tables) -> Tables:
        names = [PUBLIC + name for name in ALONG_SCORES if name in tables]
        return self._sizes | {name: self._detail(name) for name in names}

    def _results(self, tables: Tables | None = None) -> Results:
        results = super()._results(tables)
        is_scored = self.spec.preset and self.spec.decisions[self.model].threshold == MEDIAN
        return replace(results, selection_title=SCORING_RATE) if is_scored else results

    def _page(self, manifest: Record) -> str:
        from fairboot.report.pages.ll144 import ll144_page

        if not self.spec.preset:
            return super()._page(manifest)
        (record,), score = manifest["data"].values(), self.spec.decisions[self.model].score
        return ll144_page(
            score or self.model, self._results(), self.standard, record, self._public_warnings
        )

    def __getstate__(self) -> dict[str, Any]:
        """Keep what was found, but not the user's functions and frames, which may not pickle."""
        state = {"inferred": self.inferred} | vars(self)
        state["own_metrics"] = [replace(own, function=_not_kept) for own in self.own_metrics]
        state["with_exact_scores"] = self.with_exact_scores and _not_kept
        return {
            name: value
            for name, value in state.items()
            if name not in ("_examinations", "_of_exact_scores")
        }

    def __repr__(self) -> str:
        from fairboot.report.audit_text import AuditText, heading, in_short

        chosen, data, standard = self.settings.metric, self.dataset, self.standard
        kind = "decisions" if self._decides else "values" if data.values else "scores"
        adjusted = shown_adjusted(self.inferred["adjusted"], self.lead_rates)
        has_few_strata = 0 < sum(row["strata"] for row in adjusted) <= MOST_STRATUM_LINES
        details = self._own_cut_offs + (["strata"] if has_few_strata else [])
        blocks = [heading(self.model, self.rows, sum(self.dropped.values()), standard, kind)]
        said, claims = answer(self._results()), defaultdict(list)
        for claim in (own for own in said.every if own.source == GAP):
            claims[claim.record["attribute"]].append(claim)
        focus, controls = Focus(chosen or ()), data.stratum.name if data.stratum else ""
        for attribute, own in zip(data.attributes, self._by_attribute(*details), strict=True):
            name = attribute.name
            text = AuditText(
                own, claims[name], standard, data.favorable, self.lead_rates, focus, controls
            )
            is_plain_preset = (
                self.spec.preset
                and {row["kind"] for row in judgements(own, chosen, standard.gate_on)} == {"impact"}
                and not own["comparisons"]
            )
            blocks.append(text.of_impact(self.unknown[name]) if is_plain_preset else str(text))
        return "\n\n".join([*blocks, in_short(said, chosen and [*chosen, *self.lead_rates])])


TABLES = tuple(name for name in DEFINITIONS if name not in STUDY_TABLES)
