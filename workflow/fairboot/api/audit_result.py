"""What an audit found: its tables, verdicts and gates, each worked out on first use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

from fairboot.api.result import Result
from fairboot.core.analysis import Analysis, joined
from fairboot.core.controls import are_alike
from fairboot.core.measures import MEASURES, applicable, group_criteria
from fairboot.core.metrics import CRITERIA, SELECTION, Criterion, usual_rates
from fairboot.core.quantities import is_quantity, usual_of_scores
from fairboot.core.records import BASELINE_KEYS, GIVEN, MODEL_KEYS, PUBLIC, Record, Tables
from fairboot.core.verdicts import WORST_FIRST
from fairboot.data.dataset import Dataset
from fairboot.errors import InputError, suggest
from fairboot.findings.focus import rates_among
from fairboot.limits import check_own_metric, check_resampling
from fairboot.models.own_metrics import UNCALIBRATED, OwnMetric
from fairboot.report.definitions import CERTIFICATE_TABLES, STUDY_TABLES
from fairboot.report.definitions import TABLES as DEFINITIONS
from fairboot.report.documented import with_words, worded
from fairboot.report.report import SCORING_RATE, Report
from fairboot.report.tables.controls import shown_adjusted
from fairboot.report.terminal.audit import (
    MOST_STRATUM_LINES,
    AttributeText,
    in_short,
    where_the_rest_is,
)
from fairboot.report.terminal.plain import blocks
from fairboot.report.tracked import flat_metrics
from fairboot.report.words.answer import answer
from fairboot.report.words.models import Named, alternatives
from fairboot.spec.columns import MEDIAN
from fairboot.stats.contrasts import paired
from fairboot.stats.contrasts.decisions import Decisions
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.examination import ALONG_SCORES, Examination
from fairboot.stats.likely_examination import examination_of
from fairboot.stats.resampling import bootstrapped
from fairboot.stats.resampling.resample import resample
from fairboot.stats.resampling.rowwise import Rowwise
from fairboot.stats.resampling.variances import Resampled, describe_resamples

REGRESSED = ("regression", "explained")
RESAMPLED = ("summary", "ftest", "direction")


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
    groups, gaps, impact, harms, spreads, fairness, comparisons, summary, ftest
        The tables of docs/tables.md, as DataFrames.
    adjusted, regression, explained, stages, classes
        Those of controls, of a funnel, and of several classes.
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
        """The rates that are followed by stratum and by cut-off."""
        if self.settings.metric:
            return rates_among(self.standard.judged)
        return [SELECTION.name] if self.dataset.label is None else usual_rates(self.spec.assistive)

    @cached_property
    def _examinations(self) -> list[Examination]:
        data = self.dataset
        named = self.settings.metric or usual_of_scores(self._decides, self.spec.assistive)
        return [
            examination_of(
                data.outputs(attribute, self.model),
                self.standard,
                self.measures,
                self.lead_rates,
                named,
                own,
                data.other_than(attribute),
            )
            for attribute, own in zip(data.attributes, self._own_estimates, strict=True)
        ]

    def _gather(self, by_attribute: Iterable[Analysis]) -> Analysis:
        parts = zip(self.dataset.attributes, by_attribute, strict=True)
        return joined(part.about(self._subject(attribute.name)) for attribute, part in parts)

    def _of_model(self, rows: list[Record]) -> list[Record]:
        """Published rows, with the keys that a report knows them by."""
        keys = dict(zip(MODEL_KEYS, self._subject("").model, strict=True)) | {"split": 0}
        return [keys | row for row in rows]

    @cached_property
    def _own_estimates(self) -> list[list[Estimated]]:
        return [self._of_own_metrics(at) for at in range(len(self.dataset.attributes))]

    def _of_own_metrics(self, attribute: int) -> list[Estimated]:
        if not self.own_metrics:
            return []
        check_own_metric(self.rows, self.settings.resamples)
        data = self.dataset.uncounted()
        outcomes = data.outputs(data.attributes[attribute], self.model).outcomes
        decided = data.values.get(self.model, outcomes.decision)
        own: dict[str, tuple] = {
            metric.name: (metric, data.scores[self.model] if metric.on_scores else decided)
            for metric in self.own_metrics
        }
        key = (self.settings.seed, "own metrics", outcomes.attribute.name)
        rowwise = Rowwise(outcomes, {}, [], own=own, target=data.target)
        scored = rowwise.bootstrap(key, 0, self.settings.resamples)
        return bootstrapped.by_group(outcomes, scored)

    @cached_property
    def _analysis(self) -> Analysis:
        analysis = self._gather(examination.analysis() for examination in self._examinations)
        needs_group = {"needs_group": self.spec.decisions[self.model].needs_group}
        analysis.tables["fairness"] = [row | needs_group for row in analysis.tables["fairness"]]
        analysis.tables["comparisons"] = self._of_model(self._compare())
        analysis = with_words(analysis)
        compared = analysis.tables["comparisons"]
        margin = self.standard.accuracy_margin
        analysis.tables["alternatives"] = alternatives(compared, margin, self._sides)
        return analysis

    @property
    def inferred(self) -> Tables:
        """The records of the tables that need no resampling."""
        on_demand = (*RESAMPLED, *ALONG_SCORES, *REGRESSED, "strata")
        return {name: self._records(name) for name in TABLES if name not in on_demand}

    def _resample(self, decisions: Decisions) -> Analysis:
        attribute = decisions.summary.attribute
        count = self.settings.resamples
        check_resampling(len(attribute.groups), count)
        key = (self.settings.seed, "audit", attribute.name)
        resampled = Resampled(resample(decisions.summary, key, 0, count), [])
        return Analysis(tables=describe_resamples(decisions, resampled, self.measures))

    @cached_property
    def resampled(self) -> Tables:
        """The records of the paper's tables."""
        if not self._decides or self.spec.probability:
            return {name: [] for name in RESAMPLED}
        analysis = self._gather(self._resample(x.decisions) for x in self._examinations)
        tables = worded(analysis.tables)
        return {name: self._published(name, tables[name]) for name in RESAMPLED}

    @cached_property
    def _strata(self) -> Analysis:
        return self._gather(examination.strata() for examination in self._examinations)

    @cached_property
    def _regression(self) -> Analysis:
        return with_words(self._gather(x.regression() for x in self._examinations))

    @cached_property
    def _details(self) -> Tables:
        """Those of `ALONG_SCORES` that have been wanted."""
        return {}

    @cached_property
    def _of_exact_scores(self) -> list[Examination]:
        if not self.with_exact_scores:
            return self._examinations
        exact = replace(self, dataset=self.with_exact_scores(), with_exact_scores=None)
        return replace(exact, own_metrics=())._examinations

    def _detail(self, name: str) -> list[Record]:
        if name not in self._details:
            parts = (Analysis(tables={name: getattr(x, name)()}) for x in self._of_exact_scores)
            rows = self._gather(parts).tables[name]
            self._details[name] = self._published(name.removeprefix(PUBLIC), rows)
        return self._details[name]

    def _along_scores(self, names: Iterable[str]) -> Analysis:
        return Analysis(tables={name: self._of_model(self._detail(name)) for name in names})

    def _sides(self, comparison: Record) -> tuple[Named, Named]:
        model, baseline = self.model, comparison["baseline"]
        needs_group = {name: own.needs_group for name, own in self.spec.decisions.items()}
        return (model, needs_group[model]), (baseline, needs_group[baseline])

    def _compare(self) -> list[Record]:
        data = self.dataset
        pairs = []
        scored = []
        for examination in self._examinations:
            outcomes = examination.outputs.outcomes
            scores = []
            for other in list(self.spec.decisions)[1:]:
                names = {"attribute": outcomes.attribute.name, "baseline": other}
                names |= dict(zip(BASELINE_KEYS, (other, GIVEN, "none"), strict=True))
                if self._decides:
                    pairs.append((names, outcomes.beside(data.decisions[other])))
                if other in (numbers := data.scores | data.values):
                    scores.append((names, numbers[other]))
            scored += examination.against_numbers(scores)
        return paired.compare_all(pairs, self._compared_criteria, self.standard) + scored

    @property
    def _compared_criteria(self) -> list[Criterion]:
        """Those asked for; or else one for each rate that is judged, so that no harm is missed."""
        criteria = group_criteria(self.measures, self.dataset.label is not None)
        if self.settings.metric:
            return criteria
        covered = {rate for criterion in criteria for rate in criterion.rates}
        return criteria + [CRITERIA[f"{x}_difference"] for x in self.lead_rates if x not in covered]

    def _records(self, name: str) -> list[Record]:
        if name not in TABLES:
            raise InputError(f"There is no table {name!r}. {suggest(name, TABLES)}")
        if name in ALONG_SCORES:
            return self._detail(name)
        if name in RESAMPLED:
            return self.resampled[name]
        if name in REGRESSED:
            return self._published(name, self._regression.tables[name])
        report = self._whole
        if name == "strata":
            report = self._report(joined([self._analysis, self._strata]))
        return self._published(name, report.table(name))

    groups = cached_property(lambda self: self.table("groups"))
    gaps = cached_property(lambda self: self.table("gaps"))
    impact = cached_property(lambda self: self.table("impact"))
    harms = cached_property(lambda self: self.table("harms"))
    spreads = cached_property(lambda self: self.table("spreads"))
    fairness = cached_property(lambda self: self.table("fairness"))
    comparisons = cached_property(lambda self: self.table("comparisons"))
    adjusted = cached_property(lambda self: self.table("adjusted"))
    regression = cached_property(lambda self: self.table("regression"))
    explained = cached_property(lambda self: self.table("explained"))
    stages = cached_property(lambda self: self.table("stages"))
    classes = cached_property(lambda self: self.table("classes"))
    summary = cached_property(lambda self: self.table("summary"))
    ftest = cached_property(lambda self: self.table("ftest"))

    def metrics(self) -> dict[str, float]:
        """The judged figures as a flat dict of finite floats, for an experiment tracker.

        Its keys are such as `sex/selection_rate/F`, and `sex/selection_rate/F/gap` with `gap_low`
        and `gap_high`. Like a page, it leaves out what rests on fewer than `min_cell` people.
        """
        counts = {
            f"verdicts/{x}": sum(y.verdict == x for y in self._judged) for x in WORST_FIRST[:4]
        }
        return flat_metrics(self._public(self._analysis), {"rows": self.rows} | counts)

    def _for_opening(self) -> Analysis:
        """For a score with no decisions, it says what the cut-offs would give."""
        is_score = not self._decides and not self.dataset.values
        if not is_score or (self.settings.metric and not self.lead_rates):
            return joined([self._analysis, self._regression])
        return joined([self._analysis, self._along_scores(["thresholds", f"{PUBLIC}thresholds"])])

    def _for_page(self) -> Analysis:
        along_scores = self._along_scores(() if self.with_exact_scores else ALONG_SCORES)
        return joined([self._analysis, self._strata, self._regression, along_scores])

    def _for_workbook(self) -> tuple[Analysis, list[str]]:
        parts = [self._analysis, self._strata, self._regression]
        left_out = []
        for name in (*RESAMPLED, "thresholds", "reliability"):
            try:
                if name in RESAMPLED:
                    parts.append(Analysis(tables={name: self._of_model(self.resampled[name])}))
                else:
                    parts.append(self._along_scores([name, PUBLIC + name]))
            except InputError as error:  # past a limit, which the other tables need not be
                left_out.append(f"The table {name!r} is left out. {error}")
        return joined(parts), left_out

    @cached_property
    def _for_withholding(self) -> Analysis:
        return self._gather(examination.for_withholding() for examination in self._examinations)

    @property
    def _title(self) -> str:
        if self.settings.title or not (stages := self.dataset.stages):
            return super()._title
        return f"Fairness audit of the funnel from {stages[0].name} to {stages[-1].name}"

    def _report(self, analysis: Analysis) -> Report:
        report = super()._report(analysis)
        is_scored = self.spec.preset and self.spec.decisions[self.model].threshold == MEDIAN
        return replace(report, selection_title=SCORING_RATE) if is_scored else report

    def _page(self, manifest: Record) -> str:
        from fairboot.report.pages.ll144 import ll144_page

        if not self.spec.preset:
            return super()._page(manifest)
        (record,) = manifest["data"].values()
        spec = self.spec.model_dump()
        model = spec["decisions"][self.model]
        notes = self._public_warnings
        return ll144_page(self._whole, self.standard, model, spec["keep"], record, notes)

    def __getstate__(self) -> dict[str, Any]:
        """Keep what was found, but not the user's functions and frames, which may not pickle."""
        state = {"_analysis": self._analysis} | super().__getstate__()
        state["own_metrics"] = [replace(own, function=_not_kept) for own in self.own_metrics]
        state["with_exact_scores"] = self.with_exact_scores and _not_kept
        return {
            name: value
            for name, value in state.items()
            if name not in ("_examinations", "_of_exact_scores")
        }

    def __repr__(self) -> str:
        analysis = self._for_opening()
        stratum = self.dataset.stratum
        has_strata = stratum is not None and (len(stratum.groups) > 1 or are_alike(stratum))
        strata = (
            len(stratum.groups) * len(shown_adjusted(self._whole)) if stratum and has_strata else 0
        )
        is_cut = any(control.cuts for control in self.spec.control.values())
        if stratum and 0 < strata <= MOST_STRATUM_LINES and (is_cut or are_alike(stratum)):
            analysis = joined([analysis, self._strata])
        report = self._report(analysis)
        said = answer(report)
        texts = [
            AttributeText(report, self._subject(name), said).text(unknown)
            for name, unknown in self.unknown.items()
        ]
        has_scores = self.model in self.dataset.scores or self.with_exact_scores
        tables = {
            "gaps": report.table("gaps"),
            "impact": self._decides and not self.spec.assistive,
            "strata": strata and not self.spec.probability,
            "estimators": report.tables["estimators"],
            "probabilities": report.tables["probabilities"],
            "stages": self.dataset.stages,
            "classes": self.dataset.classes,
            "regression": report.tables["regression"],
            "thresholds": has_scores and not self.spec.probability,
        }
        rest = where_the_rest_is([name for name, is_there in tables.items() if is_there])
        heading = self._heading(", which allow for all that is judged" * self.standard.joint)
        return blocks(heading, *texts, rest, in_short(said))


TABLES = tuple(name for name in DEFINITIONS if name not in STUDY_TABLES | CERTIFICATE_TABLES)
