"""All that one model's decisions show of one attribute without resampling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairboot.core.analysis import Analysis
from fairboot.core.cells import CELLS, FN, FP, TP
from fairboot.core.contrast import Contrast, FurtherRows
from fairboot.core.interval import Interval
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
from fairboot.core.verdicts import INCONCLUSIVE, Limits
from fairboot.stats.contrasts import groups
from fairboot.stats.contrasts.impact import Impact
from fairboot.stats.contrasts.judging import Judging, error_sets, usual_band
from fairboot.stats.contrasts.pairs import Pairs
from fairboot.stats.estimators.rates import Design, SampledRate
from fairboot.stats.planning import sizing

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
    parts
        The whole audit's attributes, times the scopes in which each is judged.
    quantities
        The model's other metrics, which share the error rate.
    without_small
        The groups that are in the impact ratios, if not all are.
    """

    summary: Summary
    standard: Standard
    favorable: bool | None = None
    parts: int = 1
    quantities: Sequence[str] = ()
    without_small: Summary | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.summary.attribute.groups

    @cached_property
    def rates(self) -> list[Rate]:
        labelled = self.summary.layout.labelled
        return [rate for rate in RATES.values() if labelled or not rate.needs_label]

    @cached_property
    def judgings(self) -> dict[str, Judging]:
        metrics = [*(rate.name for rate in self.rates), *self.quantities]
        return {
            rate.name: Judging.of_rate(
                rate,
                self.standard,
                self.favorable,
                error_sets(rate.name, metrics, self.standard, self.parts),
            )
            for rate in self.rates
        }

    @cached_property
    def sampled(self) -> dict[str, SampledRate]:
        design = Design(self.summary)
        return {rate.name: SampledRate(design, rate) for rate in self.rates}

    @cached_property
    def pairs(self) -> dict[str, Pairs]:
        return {
            name: Pairs(rate.by_group, self.judgings[name]) for name, rate in self.sampled.items()
        }

    @cached_property
    def accuracy(self) -> SampledRate:
        """Of all the rows as one group."""
        return SampledRate(Design(self.summary.pooled()), RATES["accuracy"])

    @cached_property
    def impact(self) -> Impact:
        everyone = self.sampled[SELECTION.name].design
        included = everyone if self.without_small is None else Design(self.without_small)
        return Impact(included, everyone, self.judgings[SELECTION.name], self.favorable)

    def spread_of(self, criterion: Criterion) -> Contrast:
        """Its rates share an error rate."""
        spreads = [groups.spread(self.pairs[name]) for name in criterion.rates]
        if spreads[0].family.sets < len(spreads):
            parts = (self.pairs[name] for name in criterion.rates)
            shared = (replace(x, judging=replace(x.judging, sets=len(spreads))) for x in parts)
            spreads = list(map(groups.spread, shared))
        spread = groups.of_criterion(criterion.name, spreads)
        if criterion.form == "ratio":
            return replace(spread, limits=Limits(ratio=usual_band(self.standard)))
        return spread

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
            levels = groups.levels(self.pairs[name])
            for level, size, share in zip(levels, sizes.tolist(), shares.tolist(), strict=True):
                records.append(level | {"effective_n": round(size, 1), "variance_share": share})
        return records

    def gaps(self) -> list[Contrast]:
        """To the reference, with what each could detect, and the rows that would settle it."""
        wanted = self.standard.power
        compared = np.array(self.summary.attribute.compared)
        reference = np.full(len(compared), self.summary.attribute.reference)
        gaps = []
        every = []
        unsettled = []
        for name, pairs in self.pairs.items():
            of_rate = groups.to_reference(pairs)
            alpha = pairs.reference_alpha
            # The only pair needs no adjustment to be shown within its limits.
            within_alpha = pairs.judging.alone_alpha if pairs.pair_count == 1 else alpha
            limits = pairs.judging.limits
            batch = sizing.Batch(
                self.sampled[name], compared, reference, alpha, within_alpha, limits
            )
            gaps += of_rate
            every.append(batch)
            unsettled.append(batch.among([gap.verdict == INCONCLUSIVE for gap in of_rate]))
        detectable = sizing.detectable_gaps(every, wanted).tolist()
        further = iter(sizing.to_settle(unsettled, wanted).tolist())
        return [
            replace(
                gap,
                detectable_gap=least,
                to_settle=FurtherRows(*next(further) if gap.verdict == INCONCLUSIVE else ()),
            )
            for gap, least in zip(gaps, detectable, strict=True)
        ]

    def _disparate_impact(self) -> Record:
        """A ratio of adverse decisions near 1 can hide one of favorable decisions far from it."""
        selection = self.impact.selection
        spread = self.impact.spread
        verdict = spread.verdict if self.favorable is not False and spread.limits.bands else None
        judged = {"verdict": verdict, "groups_undefined": selection.undefined}
        return {"metric": IMPACT} | selection.spread.ratio.columns() | judged

    def of_pairs(self) -> list[Contrast]:
        """All its contrasts but the spreads."""
        contrasts = self.gaps()
        for pairs in self.pairs.values():
            contrasts += groups.harms(pairs) + groups.left_open(pairs)
        return contrasts + self.impact.contrasts()

    def analysis(self, measures: list[str]) -> Analysis:
        """With the named criteria, and any others among `measures`."""
        contrasts = [*self.of_pairs(), self.impact.spread]
        contrasts += map(groups.spread, self.pairs.values())
        fairness = []
        if labelled := self.summary.layout.labelled:
            accuracy = self.accuracy.limits(1 - self.standard.confidence).item(0)
            fairness.append({"metric": "accuracy"} | accuracy.columns() | NOT_JUDGED)
        chosen = {name: CRITERIA[name] for name in measures if name in CRITERIA}
        for name, criterion in (NAMED_CRITERIA | chosen).items():
            if name == IMPACT:
                fairness.append(self._disparate_impact())
            elif labelled or not criterion.needs_label:
                contrasts.append(spread := self.spread_of(criterion))
                fairness.append(groups.as_fairness(spread, on_scale_of(criterion, spread)))
        fairness = [row | {"degenerate": self.degenerate} for row in fairness]
        tables = {"counts": self.counts(), "groups": self.levels(), "fairness": fairness}
        return Analysis(contrasts, tables)


def on_scale_of(criterion: Criterion, spread: Contrast) -> Interval:
    if criterion.form == "ratio":
        return spread.ratio
    return spread.difference.complement() if criterion.form == "degree" else spread.difference
