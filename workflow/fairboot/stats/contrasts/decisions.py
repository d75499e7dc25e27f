"""All that one model's decisions show of one attribute without resampling."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from fairboot.core.analysis import Analysis
from fairboot.core.cells import CELLS, FN, FP, TP
from fairboot.core.contrast import Contrast, FurtherRows, Limits
from fairboot.core.metrics import (
    CRITERIA,
    IMPACT,
    NAMED_CRITERIA,
    RATES,
    SELECTION,
    Criterion,
    Rate,
    divide,
    total,
)
from fairboot.core.records import Record
from fairboot.core.standard import Standard
from fairboot.core.summary import Summary
from fairboot.core.verdicts import INCONCLUSIVE
from fairboot.stats.contrasts import groups
from fairboot.stats.contrasts.impact import Impact
from fairboot.stats.contrasts.pairs import Pairs, Range, worst_of
from fairboot.stats.estimators.estimated import Tolerance
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.planning import power, sizing

NOT_JUDGED: Record = {"verdict": None, "groups_undefined": 0}
# A model is degenerate if its rarer decision is under both this share of the rows, and this share
# of the rarer label.
RARE_DECISION = 0.01
RARE_BESIDE_LABEL = 0.1


@dataclass(frozen=True)
class Decisions:
    """The rates of a summary's groups, held to a standard.

    Attributes
    ----------
    favorable
        Whether a positive decision is good to get; None if that was not said.
    attributes
        How many the whole audit has, for `Standard.joint`.
    without_small
        The groups that are in the impact ratios, if not all are.
    """

    summary: Summary
    standard: Standard
    favorable: bool | None = None
    attributes: int = 1
    without_small: Summary | None = None
    _of_criteria: dict[tuple[str, ...], list[Pairs]] = field(default_factory=dict, init=False)

    @property
    def names(self) -> tuple[str, ...]:
        return self.summary.attribute.groups

    @cached_property
    def rates(self) -> list[Rate]:
        labelled = self.summary.layout.labelled
        return [rate for rate in RATES.values() if labelled or not rate.needs_label]

    @property
    def alpha(self) -> float:
        """The error rate for one family of intervals of one rate."""
        families = len(self.rates) * self.attributes if self.standard.joint else 1
        return (1 - self.standard.confidence) / families

    @property
    def _tolerance(self) -> Tolerance:
        return Tolerance(self.standard.tolerance)

    @cached_property
    def sampled(self) -> dict[str, SampledRate]:
        design = Design(self.summary)
        return {rate.name: SampledRate(design, rate) for rate in self.rates}

    @cached_property
    def pairs(self) -> dict[str, Pairs]:
        return {name: Pairs(rate.by_group, self.alpha) for name, rate in self.sampled.items()}

    @cached_property
    def accuracy(self) -> SampledRate:
        """Of all the rows as one group."""
        return SampledRate(Design(self.summary.pooled()), RATES["accuracy"])

    @cached_property
    def impact(self) -> Impact:
        everyone = self.sampled[SELECTION.name].design
        included = everyone if self.without_small is None else Design(self.without_small)
        return Impact(included, everyone, self.standard, self.favorable, self.alpha)

    def _parts(self, rates: tuple[str, ...]) -> list[Pairs]:
        """A criterion's rates, which share its error rate."""
        if len(rates) == 1:
            return [self.pairs[rates[0]]]
        if rates not in self._of_criteria:
            alpha = self.alpha / len(rates)
            self._of_criteria[rates] = [replace(self.pairs[name], alpha=alpha) for name in rates]
        return self._of_criteria[rates]

    def range_of(self, criterion: Criterion) -> Range:
        return worst_of([part.range for part in self._parts(criterion.rates)])

    @cached_property
    def degenerate(self) -> bool:
        """Whether nearly everyone gets one decision, which closes any gap and decides nothing."""
        everyone = self.summary.totals.sum(axis=0)
        shares = (divide(total(everyone, cells), everyone.sum()) for cells in ((FP, TP), (FN, TP)))
        decision, label = (min(share, 1 - share) for share in shares)
        return bool(decision <= min(RARE_DECISION, RARE_BESIDE_LABEL * label))

    def counts(self) -> list[Record]:
        attribute = self.summary.attribute
        rows = self.summary.rows
        cells = self.summary.totals.tolist()
        if not self.summary.layout.labelled:
            cells = [[None] * len(CELLS)] * len(rows)
        return [
            {"group": name, "protected": group == attribute.protected}
            | dict(zip(CELLS, cells[group], strict=True))
            | {"rows": int(rows[group].sum()), "reference": group == attribute.reference}
            | {"selected": int(total(rows[group], (FP, TP)))}
            for group, name in enumerate(self.names)
        ]

    def levels(self) -> list[Record]:
        """With what each group's rows are worth."""
        records = []
        confidence = self.standard.confidence
        for name, sampled in self.sampled.items():
            value = sampled.as_proportion[0]
            sizes = sampled.effective_size(1 - confidence)
            variance = divide(value * (1 - value), sizes)
            shares = divide(variance, np.nansum(variance))
            levels = groups.levels(self.pairs[name], confidence)
            for level, size, share in zip(levels, sizes.tolist(), shares.tolist(), strict=True):
                records.append(level | {"effective_n": round(size, 1), "variance_share": share})
        return records

    def _against_reference(self, rate: str, chosen: np.ndarray) -> sizing.Batch:
        reference = np.full(len(chosen), self.summary.attribute.reference)
        return sizing.Batch(self.sampled[rate], chosen, reference, self.pairs[rate].reference_alpha)

    def gaps(self) -> list[Contrast]:
        """To the reference, with what each could detect, and the rows that would settle it."""
        standard = self.standard
        compared = np.array(self.summary.attribute.compared)
        gaps, every, unsettled = [], [], []
        for name, pairs in self.pairs.items():
            of_rate = groups.to_reference(pairs, self._tolerance, self.favorable)
            is_open = [gap.verdict == INCONCLUSIVE for gap in of_rate]
            gaps += of_rate
            every.append(self._against_reference(name, compared))
            unsettled.append(self._against_reference(name, compared[is_open]))
        one, other, alpha = sizing.stacked(every)
        detectable = power.detectable_gap(one.size, other, alpha, standard.power).tolist()
        chance = partial(power.power, tolerance=standard.tolerance)
        further = iter(sizing.to_settle(unsettled, standard.power, chance).tolist())
        return [
            replace(
                gap,
                detectable_gap=least,
                to_settle=FurtherRows(*next(further) if gap.verdict == INCONCLUSIVE else ()),
            )
            for gap, least in zip(gaps, detectable, strict=True)
        ]

    def harms(self) -> list[Contrast]:
        return [
            harm
            for rate in self.rates
            for harm in groups.harms(self.pairs[rate.name], rate, self._tolerance, self.favorable)
        ]

    def _spread(self, name: str, rates: tuple[str, ...]) -> Contrast:
        spread = groups.spread(name, self._parts(rates), self._tolerance, self.favorable)
        if name in CRITERIA and CRITERIA[name].form == "ratio":
            return replace(spread, limits=Limits(ratio=(self.standard.ratio_tolerance, 1.0)))
        return spread

    def _disparate_impact(self) -> Record:
        """A ratio of adverse decisions near 1 can hide one of favorable decisions far from it."""
        selection = self.impact.selection.range
        verdict = None if self.favorable is False else self.impact.spread.verdict
        judged = {"verdict": verdict, "groups_undefined": selection.undefined}
        return {"metric": IMPACT} | selection.ratio.columns() | judged

    def analysis(self, measures: list[str]) -> Analysis:
        """With the named criteria, and any others among `measures`."""
        contrasts = [*self.gaps(), *self.harms(), *self.impact.contrasts(), self.impact.spread]
        contrasts += [self._spread(name, (name,)) for name in self.pairs]
        fairness = []
        if labelled := self.summary.layout.labelled:
            accuracy = self.accuracy.limits(1 - self.standard.confidence).item(0)
            fairness.append({"metric": "accuracy"} | accuracy.columns() | NOT_JUDGED)
        chosen = {name: CRITERIA[name] for name in measures if name in CRITERIA}
        for name, criterion in (NAMED_CRITERIA | chosen).items():
            if name == IMPACT:
                fairness.append(self._disparate_impact())
            elif labelled or not criterion.needs_label:
                contrasts.append(spread := self._spread(name, criterion.rates))
                on_its_scale = self.range_of(criterion).on_scale_of(criterion)
                fairness.append(groups.as_fairness(spread, on_its_scale))
        fairness = [row | {"degenerate": self.degenerate} for row in fairness]
        tables = {"counts": self.counts(), "groups": self.levels(), "fairness": fairness}
        return Analysis(contrasts, tables)
