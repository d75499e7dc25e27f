"""All that needs no resampling, for one model and attribute of an audit or a study."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fairboot.core.analysis import Analysis, joined
from fairboot.core.cells import cell_of
from fairboot.core.contrast import Contrast
from fairboot.core.controls import Strata, are_alike, compared_within
from fairboot.core.metrics import SELECTION, plain_form
from fairboot.core.quantities import NET_BENEFIT, OF_CLASSES, Quantity
from fairboot.core.records import PUBLIC, Record
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Stage, Stratum
from fairboot.core.standard import Standard
from fairboot.core.summary import UNKNOWN, Attribute, Summary, is_balanced, tally
from fairboot.stats.cell_sizes import cell_sizes, differs_by_few
from fairboot.stats.contrasts import groups
from fairboot.stats.contrasts.adjusted import POOLED_RATES, Adjustment, beside_raw
from fairboot.stats.contrasts.classes import of_classes
from fairboot.stats.contrasts.decisions import Decisions
from fairboot.stats.contrasts.judging import Judging, error_sets
from fairboot.stats.contrasts.paired import conclude
from fairboot.stats.contrasts.pairs import Pairs
from fairboot.stats.contrasts.public_cut_offs import ROUNDED_AWAY, public_thresholds
from fairboot.stats.contrasts.strata import Cells, confirmed, place_of
from fairboot.stats.contrasts.thresholds import SWEPT_RATES, Sweep
from fairboot.stats.estimators import quantities, scores
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.net_benefit import beside_treating_everyone

# The tables of a score, which can be long. Each is the method of that name.
ALONG_SCORES = ("thresholds", "reliability", f"{PUBLIC}thresholds", f"{PUBLIC}reliability")


@dataclass(frozen=True)
class Examination:
    """One model's outputs, held to a standard.

    Attributes
    ----------
    measures, lead_rates
        The fairness metrics, and the rates that are shown by stratum and by cut-off.
    named
        The quantities that were asked for. A value gets its usual ones in any case.
    own
        The user's own metrics, which were resampled elsewhere.
    others
        The audit's other attributes, on the same rows.
    """

    outputs: Outputs
    standard: Standard
    measures: list[str]
    lead_rates: list[str]
    named: Sequence[str] = ()
    own: Sequence[Estimated] = ()
    others: Sequence[Attribute] = ()

    @property
    def favorable(self) -> bool | None:
        return self.outputs.outcomes.favorable

    @property
    def _is_labelled(self) -> bool:
        return self.outputs.outcomes.label is not None

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [
            metric
            for metric in quantities.possible(self.outputs)
            if metric.name in self.named
            or (metric.needs & {"value", "classes"} and metric.is_usual)
        ]

    @property
    def _means(self) -> list[Quantity]:
        return [metric for metric in self.quantities if metric.is_mean]

    @property
    def _parts(self) -> int:
        """Each metric is judged for every attribute: as it is, with controls, and by stage."""
        is_twice = self.outputs.stratum is not None and self.standard.gate_on == "both"
        return (1 + len(self.others)) * (1 + is_twice + len(self.outputs.stages))

    @cached_property
    def _quantity_names(self) -> list[str]:
        return [metric.name for metric in self.quantities] + [x.quantity.name for x in self.own]

    @cached_property
    def _judgings(self) -> dict[str, Judging]:
        """Of its quantities."""
        rates = [rate.name for rate in self.decisions.rates] if self.outputs.decides else []
        metrics = OF_CLASSES if self.outputs.classes else rates + self._quantity_names
        judgings = {
            name: Judging.of(
                name,
                self.outputs,
                self.standard,
                error_sets(name, metrics, self.standard, self._parts),
            )
            for name in self._quantity_names
        }
        for own in self.own if self.outputs.value is not None else ():
            judgings[own.quantity.name] = judgings[own.quantity.name].on_scale_of(own)
        return judgings

    def _without_small(self, too_few: Collection[str] = ()) -> Summary | None:
        """Without the groups under `min_share`, and any that are named."""
        outcomes = self.outputs.outcomes
        attribute = outcomes.attribute
        rows = outcomes.summary.rows.sum(axis=1)
        is_small = rows < (self.standard.min_share or 0) * rows.sum()
        is_small |= np.array([name in too_few for name in attribute.groups])
        if not is_small.any() or (too_few and np.count_nonzero(rows[~is_small]) < 2):
            return None
        codes = np.where(is_small[attribute.codes], UNKNOWN, attribute.codes)
        return replace(outcomes, attribute=replace(attribute, codes=codes)).summary

    @cached_property
    def decisions(self) -> Decisions:
        summary = self.outputs.outcomes.summary
        return Decisions(
            summary,
            self.standard,
            self.favorable,
            self._parts,
            self._quantity_names,
            self._without_small(),
        )

    def of_quantity(self, estimated: Estimated) -> Analysis:
        """With a row of `fairness`, if it stands for fairness."""
        name = estimated.quantity.name
        pairs = Pairs(estimated, self._judgings[name])
        spread = groups.spread(pairs)
        tables = {"groups": groups.levels(pairs)}
        if name in self.measures:
            fairness = groups.as_fairness(spread, spread.difference)
            tables["fairness"] = [fairness | {"degenerate": self.decisions.degenerate}]
        if name == NET_BENEFIT:
            alpha = 1 - self.standard.confidence
            tables[name] = beside_treating_everyone(self.outputs, alpha)
        contrasts = groups.to_reference(pairs) + groups.harms(pairs) + groups.left_open(pairs)
        return Analysis([*contrasts, spread], tables)

    def _adjusted(self, stratum: Attribute) -> Iterator[Contrast]:
        """A model is fitted only for the rates that are judged or shown."""
        outputs = self.outputs
        sample = outputs.sample
        assert sample.stratum is not None
        sample = replace(sample, stratum=compared_within(sample.stratum))
        is_modelled = isinstance(sample.stratum, Strata)
        adjustment = Adjustment(sample, are_alike(stratum))
        if outputs.decides:
            cell = outputs.known(cell_of(outputs.outcomes.label, outputs.outcomes.decision))
            if not is_modelled:
                sample, cell = sample.merged(cell)
            of_rates = replace(adjustment, sample=sample)
            for name, judging in self.decisions.judgings.items():
                is_wanted = not is_modelled or judging.is_judged or name == SELECTION.name
                if name in POOLED_RATES and is_wanted:
                    yield from of_rates.of_rate(judging, cell)
        for metric in self._means:
            yield from adjustment.of_mean(self._judgings[metric.name], outputs)

    def _people(self) -> list[Record]:
        outcomes = self.outputs.outcomes
        names = outcomes.attribute.groups
        rows = tally(outcomes.attribute.codes + 1, len(names) + 1, outcomes.count)[1:]
        clusters = [None] * len(names)
        is_matched = False
        if outcomes.cluster is not None:
            is_matched = is_balanced(outcomes.cluster, outcomes.attribute, outcomes.count)
            clusters = np.bincount(self.outputs.sample.pieces[2], minlength=len(names)).tolist()
        return [
            {"group": name, "rows": int(rows[at]), "clusters": clusters[at], "matched": is_matched}
            for at, name in enumerate(names)
        ]

    def analysis(self) -> Analysis:
        """Without the parts that can be long."""
        parts = [Analysis(tables={"people": self._people()})]
        if self.outputs.decides:
            parts.append(self.decisions.analysis(self.measures))
        if self.outputs.classes:
            parts.append(of_classes(self.outputs, self.standard, self._parts))
        every = [quantities.estimate(metric, self.outputs) for metric in self.quantities]
        parts += map(self.of_quantity, [*every, *self.own])
        analysis = joined(parts)
        if self.outputs.stratum:
            analysis.contrasts += list(
                beside_raw(list(self._adjusted(self.outputs.stratum)), analysis.contrasts)
            )
            analysis.contrasts += self._breaches
        for stage in self.outputs.stages:
            decisions = replace(self, outputs=self.outputs.at(stage)).decisions
            scope = Stage(stage.name)
            analysis.contrasts += [replace(x, scope=scope) for x in decisions.of_pairs()]
        return analysis

    def regression(self) -> Analysis:
        """With controls, for decisions or values."""
        outputs = self.outputs
        if not isinstance(outputs.stratum, Strata) or not (
            outputs.decides or outputs.value is not None
        ):
            return Analysis()
        from fairboot.stats.contrasts.plain_regression import PlainRegression

        plain = PlainRegression.of(outputs, self.standard)
        return Analysis(tables={"regression": plain.coefficients(), "explained": plain.explained()})

    def against_numbers(self, others: list[tuple[Record, np.ndarray]]) -> list[Record]:
        """Test its score or value against other models', whose records begin as given."""
        outputs = self.outputs
        metrics = [x.name for x in self.quantities if x.name in scores.COMPARED]
        ours, truth = outputs.score, outputs.outcomes.label
        if outputs.value is not None:
            ours, truth = outputs.value, outputs.target
        alpha = (1 - self.standard.confidence) / (1 + len(self.others) * self.standard.joint)
        records = [
            names
            | scores.compare_scores(
                metric,
                outputs.sample,
                [outputs.known(ours), outputs.known(other)],
                outputs.known(truth),
                alpha,
            )
            for names, other in others
            for metric in metrics
            if metric != "brier_score" or scores.are_probabilities(other)
        ]
        return conclude(records, alpha)

    @cached_property
    def _by_stratum(self) -> list[Judging]:
        """The metrics that are followed in each."""
        stratum = self.outputs.stratum
        if stratum is None or (len(stratum.groups) == 1 and not are_alike(stratum)):
            return []
        rates = self.lead_rates if self.outputs.decides else []
        judgings = [self.decisions.judgings[name].as_at_gate() for name in rates]
        return judgings + [self._judgings[metric.name] for metric in self._means]

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.outputs)

    def _adjusted_within(self, strata: Strata, name: str) -> Iterator[Contrast]:
        """One stratum's gaps, allowing for the number of strata."""
        alone = strata.only(name)
        alpha = (1 - self.standard.confidence) / len(strata.groups)
        standard = replace(self.standard, confidence=1 - alpha)
        outputs = replace(self.outputs, stratum=alone)
        for gap in replace(self, outputs=outputs, standard=standard)._adjusted(alone):
            yield replace(gap, scope=Stratum(name, "adjusted"))

    @cached_property
    def _breaches(self) -> list[Contrast]:
        """The strata that count at a gate. What their people still differ in is adjusted for."""
        counted = set(map(plain_form, self.standard.judged))
        breaches = [
            replace(gap, is_judged=True)
            for judging in self._by_stratum
            if plain_form(judging.metric) in counted and self.standard.gate_on != "raw"
            for gap in self._cells.breaches(judging)
        ]
        stratum = self.outputs.stratum
        if not isinstance(stratum, Strata) or are_alike(stratum):
            return breaches
        return confirmed(breaches, partial(self._adjusted_within, stratum))

    def strata(self) -> Analysis:
        """Without the breaches, which are in the `analysis`."""
        said = set(map(place_of, self._breaches))
        gaps = (gap for judging in self._by_stratum for gap in self._cells.gaps(judging))
        return Analysis([replace(x, is_judged=False) for x in gaps if place_of(x) not in said])

    @property
    def _swept(self) -> list[Judging]:
        """The rates that are shown along the cut-offs, with the error rate that a gate's have."""
        names = [name for name in self.lead_rates if name in SWEPT_RATES]
        names = names or SWEPT_RATES[: 3 if self._is_labelled else 1]
        sets = self._parts * len(names) if self.standard.joint else 1
        judgings = (self.decisions.judgings[name].as_at_gate() for name in names)
        return [replace(judging, sets=max(sets, judging.sets)) for judging in judgings]

    def thresholds(self) -> list[Record]:
        return [] if self.outputs.score is None else Sweep(self.outputs).table(self._swept)

    def public_thresholds(self) -> list[Record]:
        if self.outputs.score is None or self.standard.min_cell == 1:
            return self.thresholds()
        spacing = self.standard.min_cell + (ROUNDED_AWAY if self._is_subtractable else 0)
        return public_thresholds(self.outputs, self._swept, spacing)

    def reliability(self, min_cell: int = 1) -> list[Record]:
        score = self.outputs.score
        if score is None or not self._is_labelled or not scores.are_probabilities(score):
            return []
        return scores.reliability(self.outputs, 1 - self.standard.confidence, min_cell)

    def public_reliability(self) -> list[Record]:
        return self.reliability(self.standard.min_cell)

    def along_scores(self) -> Analysis:
        return Analysis(tables={name: getattr(self, name)() for name in ALONG_SCORES})

    @cached_property
    def _sizes(self) -> dict[str, list[Record]]:
        metrics = [metric.name for metric in self.quantities]
        return cell_sizes(self.outputs, self.outputs.stratum, metrics)

    @property
    def _too_few(self) -> list[str | None]:
        """The groups of too few people to be shown. None stands for those of unknown group."""
        sizes = self._sizes["group_sizes"]
        return [row["group"] for row in sizes if row["rows"] < self.standard.min_cell]

    @cached_property
    def _is_subtractable(self) -> bool:
        """Whether its groups' totals, less another attribute's, can leave a few people's."""
        if not self.others or (self.outputs.score is None and not self._means):
            return False
        outcomes = self.outputs.outcomes
        return bool(self._too_few) or any(
            differs_by_few(outcomes.attribute, other, outcomes.count, self.standard.min_cell)
            for other in self.others
        )

    def for_withholding(self) -> Analysis:
        """The people behind each figure, and impact ratios that rest on no group of too few."""
        too_few = set(filter(None, self._too_few))
        public = []
        if self.outputs.decides and too_few and (rest := self._without_small(too_few)):
            public = replace(self.decisions, without_small=rest).impact.contrasts()
        subtractable: list[Record] = [{}] if self._is_subtractable else []
        return Analysis([], self._sizes | {"subtractable": subtractable}, public)
