"""Every table that needs no resampling, for one model and attribute of an audit or a study."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import methodcaller

import numpy as np

from fairboot.core.metrics import RATES
from fairboot.core.quantities import OF_SCORES, OF_VALUES, QUANTITIES
from fairboot.core.sample import Outputs
from fairboot.core.summary import UNKNOWN, Summary, tally
from fairboot.core.tables import PUBLIC, Record, Tables
from fairboot.stats import scores
from fairboot.stats.adjusted import POOLED_RATES, Adjustment, beside_raw
from fairboot.stats.analysis import infer
from fairboot.stats.by_stratum import Cells
from fairboot.stats.cell_sizes import cell_sizes
from fairboot.stats.inference import Inference
from fairboot.stats.means import Means, mean_by_group, tolerance_of
from fairboot.stats.paired import conclude
from fairboot.stats.public_cut_offs import ROUNDED_AWAY, public_thresholds
from fairboot.stats.quantity_tables import Estimated, QuantityTables, Tolerance, gathered
from fairboot.stats.thresholds import SWEPT_RATES, Sweep
from fairboot.stats.verdicts import Standard

# The tables that can be long, and so are worked out only if they are wanted.
ALONG_SCORES = ("thresholds", "reliability")
DETAILS = ("strata", *ALONG_SCORES)
_OF_DECISIONS = ("counts", "groups", "gaps", "spreads", "impact", "harms", "fairness")


@dataclass(frozen=True)
class Examination:
    """One model's outputs, held to a standard.

    Attributes
    ----------
    measures, lead_rates
        The fairness metrics, and the rates that are shown by stratum and by cut-off.
    score_metrics
        Those that were asked for. Scores that are not probabilities get only ROC AUC.
    own
        The user's own metrics, which were resampled elsewhere.
    attributes
        How many the whole audit has, for `Standard.joint`.
    """

    outputs: Outputs
    standard: Standard
    measures: list[str]
    lead_rates: list[str]
    score_metrics: Sequence[str] = ()
    own: Sequence[Estimated] = ()
    attributes: int = 1

    @property
    def favorable(self) -> bool | None:
        return self.outputs.outcomes.favorable

    @property
    def _is_labelled(self) -> bool:
        return self.outputs.outcomes.label is not None

    @cached_property
    def quantities(self) -> list[str]:
        outputs = self.outputs
        if outputs.value is not None:
            return list(OF_VALUES[: 1 if outputs.target is None else None])
        if outputs.score is None or not self._is_labelled or not self.score_metrics:
            return []
        possible = OF_SCORES[: None if scores.are_probabilities(outputs.score) else 1]
        return [name for name in possible if name in self.score_metrics]

    @property
    def _parts(self) -> int:
        """With `joint`, rates and other quantities share the error rate, raw and adjusted."""
        kinds = self.outputs.decides + bool(self.quantities or self.own)
        return self.attributes * max(kinds, 1) * (1 if self.outputs.stratum is None else 2)

    def _alpha(self, metrics: int) -> float:
        families = self._parts * max(metrics, 1) if self.standard.joint else 1
        return (1 - self.standard.confidence) / families

    @property
    def _quantity_alpha(self) -> float:
        return self._alpha(len(self.quantities) + len(self.own))

    def _without_small(self, too_few: Collection[str] = ()) -> Summary | None:
        """Without the groups under `min_share`, and any that are named."""
        outcomes, attribute = self.outputs.outcomes, self.outputs.outcomes.attribute
        rows = outcomes.summary.rows.sum(axis=1)
        is_small = rows < (self.standard.min_share or 0) * rows.sum()
        is_small |= np.array([name in too_few for name in attribute.groups])
        if not is_small.any() or (too_few and np.count_nonzero(rows[~is_small]) < 2):
            return None
        codes = np.where(is_small[attribute.codes], UNKNOWN, attribute.codes)
        return replace(outcomes, attribute=replace(attribute, codes=codes)).summary

    @cached_property
    def inference(self) -> Inference:
        summary = self.outputs.outcomes.summary
        return Inference(summary, self.standard, self.favorable, self._parts, self._without_small())

    @cached_property
    def _tolerance(self) -> Tolerance:
        """For its quantities."""
        return tolerance_of(self.outputs, self.standard)

    def _estimated(self, name: str) -> Estimated:
        outputs, known = self.outputs, self.outputs.known
        if name in OF_SCORES:
            return scores.score_quality(
                name, outputs.sample, known(outputs.score), known(outputs.outcomes.label)
            )
        return mean_by_group(QUANTITIES[name], outputs.sample, self.outputs.by_row(name))

    def judge(self, every: list[Estimated]) -> Tables:
        """The quantities' tables, and rows of `fairness` for those that stand for fairness."""
        confidence, alpha = self.standard.confidence, self._quantity_alpha
        tables = gathered(
            [
                QuantityTables(own, confidence, alpha, self._tolerance, self.favorable)
                for own in every
            ]
        )
        keys = ("metric", "estimate", "low", "high", "verdict", "groups_undefined")
        tables["fairness"] = [
            {key: spread[key] for key in keys} | {"degenerate": self.inference.degenerate}
            for spread in tables["quantity_spreads"]
            if spread["metric"] in self.measures
        ]
        return tables

    @property
    def _means(self) -> list[str]:
        return [name for name in self.quantities if name != "roc_auc"]

    def _adjustments(self) -> Iterator[tuple[Adjustment, Callable[[Adjustment], list[Record]]]]:
        """For each metric: its rows, and how to get its records from them."""
        outputs, sample = self.outputs, self.outputs.sample
        if outputs.decides:
            label = outputs.known(outputs.outcomes.label) if self._is_labelled else 0
            merged, cell = sample.merged(label * 2 + outputs.known(outputs.outcomes.decision))
            adjustment = Adjustment(merged, self.standard, self.favorable, self.inference.alpha)
            for rate in (rate for rate in self.inference.rates if rate.name in POOLED_RATES):
                yield adjustment, methodcaller("of_rate", rate, cell)
        adjustment = Adjustment(sample, self.standard, self.favorable, self._quantity_alpha)
        for name in self._means:
            values = self.outputs.by_row(name)
            shape = Means.of(sample, values, name != "mean").shape
            yield (
                adjustment,
                methodcaller("of_mean", QUANTITIES[name], values, self._tolerance, shape),
            )

    def _people(self) -> list[Record]:
        outcomes = self.outputs.outcomes
        names, clusters = outcomes.attribute.groups, [None] * len(outcomes.attribute.groups)
        rows = tally(outcomes.attribute.codes + 1, len(names) + 1, outcomes.count)[1:]
        if outcomes.cluster is not None:
            clusters = np.bincount(self.outputs.sample.pieces[2], minlength=len(names)).tolist()
        return [
            {"group": name, "rows": int(rows[at]), "clusters": clusters[at]}
            for at, name in enumerate(names)
        ]

    @cached_property
    def tables(self) -> Tables:
        tables: Tables = {name: [] for name in (*_OF_DECISIONS, "adjusted", "adjusted_extremes")}
        tables["people"] = self._people()
        if self.outputs.decides:
            tables |= infer(self.inference, self.measures)
        for name, records in self.judge(
            [*map(self._estimated, self.quantities), *self.own]
        ).items():
            tables[name] = tables.get(name, []) + records
        for adjustment, records_of in self._adjustments() if self.outputs.stratum else ():
            records = records_of(adjustment)
            tables["adjusted"] += beside_raw(records, tables["gaps"] + tables["quantity_gaps"])
            if extremes := adjustment.of_extremes(records):
                tables["adjusted_extremes"] += records_of(extremes)
        return tables

    def against_scores(self, others: list[tuple[Record, np.ndarray]]) -> list[Record]:
        """Test its score against other models', whose records begin as given. They are a family."""
        outputs, known, alpha = self.outputs, self.outputs.known, 1 - self.standard.confidence
        metrics = [name for name in self.quantities if name in ("roc_auc", "brier_score")]
        alpha /= self._parts if self.standard.joint else 1
        records = [
            names
            | scores.compare_scores(
                metric,
                outputs.sample,
                [known(outputs.score), known(other)],
                known(outputs.outcomes.label),
                alpha,
            )
            for names, other in others
            for metric in metrics
            if metric == "roc_auc" or scores.are_probabilities(other)
        ]
        return conclude(records, alpha)

    def details(self, with_scores: bool) -> Tables:
        names = ["strata"]
        if with_scores:
            names += [prefix + name for prefix in ("", PUBLIC) for name in ALONG_SCORES]
        return {name: getattr(self, name)() for name in names}

    @cached_property
    def _sizes(self) -> Tables:
        return cell_sizes(self.outputs, self.outputs.stratum, self._means)

    @property
    def _too_few(self) -> list[str | None]:
        """The groups of too few people to be shown. None stands for those of unknown group."""
        sizes = self._sizes["group_sizes"]
        return [row["group"] for row in sizes if row["rows"] < self.standard.min_cell]

    def for_withholding(self) -> Tables:
        """The people behind each figure, and impact ratios that rest on no group of too few."""
        tables = self._sizes | {f"{PUBLIC}impact": []}
        too_few = set(filter(None, self._too_few))
        if self.outputs.decides and too_few and (rest := self._without_small(too_few)):
            tables[f"{PUBLIC}impact"] = replace(self.inference, without_small=rest).impact_table()
        return tables

    def strata(self) -> list[Record]:
        outputs, records = self.outputs, []
        if outputs.stratum is None:
            return []
        if outputs.decides:
            cells, rates = (
                Cells(outputs.outcomes.attribute, outputs.stratum),
                [RATES[x] for x in self.lead_rates],
            )
            records += cells.of_rates(
                outputs.outcomes, rates, Tolerance(self.standard.tolerance), self.inference.alpha
            )
        if not self._means:
            return records
        sample = outputs.sample
        assert sample.stratum is not None
        cells = Cells(sample.attribute, sample.stratum)
        for name in self._means:
            records += cells.of_mean(
                sample,
                QUANTITIES[name],
                self.outputs.by_row(name),
                self._tolerance,
                self.favorable,
                self._quantity_alpha,
            )
        return records

    @property
    def _sweep(self) -> tuple[list[str], float, float]:
        """The rates, their tolerance and the error rate of each."""
        rates = [name for name in self.lead_rates if name in SWEPT_RATES]
        rates = rates or SWEPT_RATES[: 3 if self._is_labelled else 1]
        return rates, self.standard.tolerance, self._alpha(len(rates))

    def thresholds(self) -> list[Record]:
        return [] if self.outputs.score is None else Sweep(self.outputs).table(*self._sweep)

    def public_thresholds(self) -> list[Record]:
        if self.outputs.score is None or self.standard.min_cell == 1:
            return self.thresholds()
        is_rounded = self.attributes > 1 and self._too_few
        spacing = self.standard.min_cell + (ROUNDED_AWAY if is_rounded else 0)
        return public_thresholds(self.outputs, *self._sweep, spacing)

    def public_reliability(self) -> list[Record]:
        return self.reliability(self.standard.min_cell)

    def reliability(self, min_cell: int = 1) -> list[Record]:
        score = self.outputs.score
        if score is None or not self._is_labelled or not scores.are_probabilities(score):
            return []
        return scores.reliability(self.outputs, 1 - self.standard.confidence, min_cell)
