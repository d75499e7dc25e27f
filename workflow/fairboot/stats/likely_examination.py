"""The examination of an attribute whose groups are probabilities."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from fairboot.core.analysis import Analysis, joined
from fairboot.core.contrast import Contrast, Side
from fairboot.core.interval import Interval
from fairboot.core.likely import Likely
from fairboot.core.metrics import RATES, SELECTION
from fairboot.core.quantities import group_metric
from fairboot.core.records import Record
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Adjusted
from fairboot.core.summary import Attribute
from fairboot.stats.contrasts import groups
from fairboot.stats.contrasts.adjusted import as_impact, beside_raw
from fairboot.stats.contrasts.impact import ToBest, decision_rates, held_to_ratio, ratios_to_best
from fairboot.stats.contrasts.judging import Judging, error_sets
from fairboot.stats.contrasts.pairs import Pairs
from fairboot.stats.estimators import scores
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.likely_groups import LikelyGroups
from fairboot.stats.estimators.likely_means import Envelope
from fairboot.stats.examination import Examination
from fairboot.stats.planning.known_rows import known_to_settle


def examination_of(outputs: Outputs, *settings: Any, **more: Any) -> Examination:
    is_likely = isinstance(outputs.outcomes.attribute, Likely)
    return (LikelyExamination if is_likely else Examination)(outputs, *settings, **more)


class LikelyExamination(Examination):
    """It has the selection rate, the judged rates and the means, and no strata or cut-offs."""

    @cached_property
    def _groups(self) -> LikelyGroups:
        return LikelyGroups(self.outputs)

    @cached_property
    def _is_certain(self) -> bool:
        return bool((self._groups.chances.max(axis=1) == 1).all())

    @cached_property
    def _every_judging(self) -> list[Judging]:
        is_labelled = self.outputs.outcomes.label is not None
        names = [metric.name for metric in self._means if "value" in metric.needs]
        if self.outputs.decides:
            rates = dict.fromkeys([SELECTION.name, *self.standard.judged])
            names = [x for x in rates if x in RATES and (is_labelled or not RATES[x].needs_label)]
        return [
            Judging.of(
                x, self.outputs, self.standard, error_sets(x, names, self.standard, self._parts)
            )
            for x in names
        ]

    def _impact(self, selection: Estimated, judging: Judging) -> Iterator[Contrast]:
        for is_favorable, rate in zip((True, False), decision_rates(self.favorable), strict=True):
            estimated = selection if rate is SELECTION else self._groups.complement(selection, rate)
            pairs = Pairs(estimated, held_to_ratio(judging, is_favorable), 0, judging.is_judged)
            sides = map(estimated.side, range(len(estimated.rows)))
            expected = [_with_hits(side) for side in sides]
            to_best = ToBest(pairs, 1 if is_favorable else -1)
            for group, ratio in enumerate(
                ratios_to_best(to_best, expected, np.zeros(len(expected), bool))
            ):
                if reason := pairs.doubt([group, to_best.best]):
                    ratio = replace(
                        ratio, declined=reason, ratio=Interval(ratio.ratio.estimate), rival=None
                    )
                yield ratio

    def _both_estimates(self, pairs: Pairs, gaps: list[Contrast]) -> Iterator[Record]:
        """The rows of the table `estimators`."""
        envelope = pairs.estimated.estimates
        if not isinstance(envelope, Envelope) or not self._groups.likely.is_assumed:
            return
        attribute = pairs.estimated.attribute
        for group, gap in zip(attribute.compared, gaps, strict=True):
            pair = group, attribute.reference
            fitted, weighted = (
                x.contrasts(*pair, pairs.reference_alpha)[0].item() for x in envelope.parts
            )
            yield (
                {"group": gap.group.name, "reference": gap.other.name, "metric": gap.metric}
                | {"adjusted": isinstance(gap.scope, Adjusted), "logged": gap.is_logged}
                | (Interval(fitted.estimate) if gap.declined else fitted).columns("least_squares")
                | weighted.columns("weighted")
                | {"known_needed": known_to_settle(gap, self._groups, pair, pairs.reference_alpha)}
            )

    def _raw(self, judging: Judging) -> Analysis:
        pairs = Pairs(self._groups.raw(group_metric(judging.metric)), judging)
        gaps = groups.to_reference(pairs)
        tables = {
            "groups": groups.levels(pairs),
            "estimators": list(self._both_estimates(pairs, gaps)),
        }
        contrasts = [*gaps, *groups.harms(pairs), *groups.left_open(pairs), groups.spread(pairs)]
        if judging.metric == SELECTION.name:
            contrasts += self._impact(pairs.estimated, judging)
        return Analysis(contrasts, tables)

    def _like_with_like(self, judging: Judging, raw: list[Contrast]) -> Analysis:
        if (estimated := self._groups.adjusted(group_metric(judging.metric))) is None:
            return Analysis()
        pairs = Pairs(estimated, judging)
        gaps = [
            replace(gap, scope=Adjusted((gap.group.rows or 0) + (gap.other.rows or 0), 0, 0))
            for gap in groups.to_reference(pairs)
        ]
        contrasts = list(beside_raw(gaps, raw))
        if judging.metric == SELECTION.name:
            contrasts += [as_impact(gap, judging) for gap in gaps]
        return Analysis(contrasts, {"estimators": list(self._both_estimates(pairs, gaps))})

    def _calibration(self) -> Iterator[Record]:
        """Of each group's probabilities, on the known rows."""
        likely = self._groups.likely
        known = self.outputs.outcomes.take(np.flatnonzero(likely.is_known))
        everyone = replace(known, attribute=Attribute.of_everyone(len(known.decision)))
        alpha = 1 - self.standard.confidence
        for group, name in enumerate(likely.groups if likely.is_known.any() else ()):
            outcomes = replace(everyone, label=known.attribute.codes == group)
            outputs = Outputs(outcomes, score=likely.chances[likely.is_known, group])
            for band in scores.reliability(outputs, alpha, self.standard.min_cell):
                yield band | {"group": name}

    def _people(self) -> list[Record]:
        """As many as the probabilities add up to."""
        people = (self.outputs.sample.count @ self._groups.chances).round().astype(int).tolist()
        names = self._groups.likely.groups
        return [{"group": name, "rows": rows} for name, rows in zip(names, people, strict=True)]

    def _estimated(self) -> Analysis:
        parts = [Analysis(tables={"people": self._people()})]
        for judging in self._every_judging:
            parts.append(raw := self._raw(judging))
            if self.outputs.stratum:
                parts.append(self._like_with_like(judging, raw.contrasts))
        return joined(parts)

    def analysis(self) -> Analysis:
        analysis = super().analysis() if self._is_certain else self._estimated()
        is_assumed = self._groups.likely.is_assumed
        contrasts = [replace(contrast, is_assumed=is_assumed) for contrast in analysis.contrasts]
        tables = analysis.tables | {"probabilities": list(self._calibration())}
        return Analysis(contrasts, tables)

    def strata(self) -> Analysis:
        return super().strata() if self._is_certain else Analysis()

    def regression(self) -> Analysis:
        return Analysis()

    def thresholds(self) -> list[Record]:
        return []

    public_thresholds = thresholds

    def reliability(self, min_cell: int = 1) -> list[Record]:
        return []

    def for_withholding(self) -> Analysis:
        if self._is_certain:
            return super().for_withholding()
        return Analysis(tables={"group_sizes": self._groups.group_sizes()})


def _with_hits(side: Side) -> Side:
    """As many as its rate would give."""
    return side._replace(hits=round(np.nan_to_num(side.value) * (side.rows or 0)))
