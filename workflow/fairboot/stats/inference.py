"""The tables of estimates, intervals and verdicts for one model and one attribute."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fairboot.stats import power, verdicts
from fairboot.stats.contrasts import Contrasts, contrast, criterion_interval, worst_of
from fairboot.stats.evidence import Evidence
from fairboot.stats.impact import NO_IMPACT, NO_SPREAD_IMPACT, SELECTION, Impact
from fairboot.stats.intervals import Interval
from fairboot.stats.metrics import NAMED_CRITERIA, RATES, Criterion, Rate, divide, total
from fairboot.stats.outcomes import CELLS, Outcomes, Record
from fairboot.stats.verdicts import INCONCLUSIVE, UNDEFINED, Standard, verdict

NOT_JUDGED: Record = {"verdict": None, "groups_undefined": 0}


def columns(interval: Interval, index: object = (), name: str | None = None) -> Record:
    keys = ("estimate", "low", "high") if name is None else (name, f"{name}_low", f"{name}_high")
    return {key: float(part) for key, part in zip(keys, interval.at(index), strict=True)}


@dataclass(frozen=True)
class Inference:
    outcomes: Outcomes
    standard: Standard
    attributes: int = 1  # in the whole audit, for `Standard.joint`
    _joint: dict[tuple[str, ...], Contrasts] = field(default_factory=dict, init=False)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.outcomes)

    @cached_property
    def overall(self) -> Evidence:
        return Evidence(self.outcomes.pooled)

    @cached_property
    def rates(self) -> list[Rate]:
        labelled = self.outcomes.label is not None
        return [rate for rate in RATES.values() if labelled or not rate.needs_label]

    @property
    def alpha(self) -> float:
        """The error rate for all the pairs of one rate."""
        families = len(self.rates) * self.attributes if self.standard.joint else 1
        return (1 - self.standard.confidence) / families

    @cached_property
    def contrasts(self) -> dict[str, Contrasts]:
        return {rate.name: contrast(self.evidence, rate, self.alpha) for rate in self.rates}

    def of_criterion(self, criterion: Criterion) -> Contrasts:
        if len(criterion.rates) == 1:
            return self.contrasts[criterion.rates[0]]
        if criterion.rates not in self._joint:
            rates = [RATES[name] for name in criterion.rates]
            self._joint[criterion.rates] = worst_of(self.evidence, rates, self.alpha)
        return self._joint[criterion.rates]

    @cached_property
    def _proportions(self) -> np.ndarray:
        """Values and effective sizes, as 2 × rates × groups."""
        return np.stack([self.evidence.as_proportion(rate) for rate in self.rates], axis=1)

    def counts(self) -> list[Record]:
        attribute, labelled = self.outcomes.attribute, self.outcomes.label is not None
        return [
            {"group": name, "protected": group == attribute.protected}
            | dict(zip(CELLS, cells if labelled else [None] * len(CELLS), strict=True))
            | {"rows": sum(rows), "reference": group == attribute.reference}
            for group, (name, cells, rows) in enumerate(
                zip(
                    attribute.groups,
                    self.outcomes.counts.tolist(),
                    self.outcomes.row_counts.tolist(),
                    strict=True,
                )
            )
        ]

    def _why_undefined(self, rate: Rate, group: int) -> str:
        rows = self.outcomes.row_counts[group]
        empty = [share.rows for share in rate.shares if total(rows, share.among) == 0]
        return f"{self.outcomes.attribute.groups[group]} has no {empty[0]}" if empty else ""

    def groups(self) -> list[Record]:
        names, records = self.outcomes.attribute.groups, []
        for rate, value, size in zip(self.rates, *self._proportions, strict=True):
            alone = self.evidence.limits(rate, 1 - self.standard.confidence)
            together = self.evidence.limits(rate, self.alpha / len(names))
            rows = rate.denominator(self.outcomes.row_counts)
            variance = divide(value * (1 - value), size)
            share = divide(variance, np.nansum(variance))
            records += [
                {"group": name, "metric": rate.name, "n": int(rows[group])}
                | columns(alone, group)
                | {
                    "joint_low": float(together.low[group]),
                    "joint_high": float(together.high[group]),
                    "effective_n": round(float(size[group]), 1),
                    "variance_share": float(share[group]),
                    "note": self._why_undefined(rate, group),
                }
                for group, name in enumerate(names)
            ]
        return records

    @cached_property
    def impact(self) -> Impact:
        return Impact(self.evidence, self.standard, self.alpha)

    def _sizing(self, unsettled: np.ndarray) -> dict[str, np.ndarray]:
        """By rate and group: the detectable gap, and further rows for it and for the reference."""
        reference, standard = self.outcomes.attribute.reference, self.standard
        own = power.Group(*self._proportions)
        other = own.at(np.s_[:, [reference] * unsettled.shape[1]])
        alpha = np.array([[each.alpha] for each in self.contrasts.values()]) * np.ones(
            unsettled.shape
        )
        growth = np.full((2, *unsettled.shape), np.nan)
        if unsettled.any():
            growth[:, unsettled] = power.growth_to_settle(
                own.at(unsettled),
                other.at(unsettled),
                alpha[unsettled],
                standard.power,
                standard.tolerance,
            )
        rows = self.outcomes.row_counts.sum(axis=1)
        return {
            "detectable_gap": power.detectable_gap(own.size, other, alpha, standard.power),
            "more_rows": np.ceil(rows * growth[0]),
            "more_reference_rows": np.ceil(rows[reference] * growth[1]),
        }

    def gaps(self) -> list[Record]:
        attribute = self.outcomes.attribute
        places = [(at, group) for at in range(len(self.rates)) for group in attribute.compared]
        records = [self._gap(self.rates[at], group) for at, group in places]
        unsettled = np.zeros((len(self.rates), len(attribute.groups)), bool)
        for place, record in zip(places, records, strict=True):
            unsettled[place] = record["verdict"] == INCONCLUSIVE
        sizing, impacts = self._sizing(unsettled), self.impact.against_reference()
        for place, record in zip(places, records, strict=True):
            record |= {name: float(values[place]) for name, values in sizing.items()}
            record |= impacts[place[1]] if record["metric"] == SELECTION.name else NO_IMPACT
        return records

    def _gap(self, rate: Rate, group: int) -> Record:
        attribute, favorable = self.outcomes.attribute, self.outcomes.favorable
        tolerance = self.standard.tolerance
        names = attribute.groups[group], attribute.groups[attribute.reference]
        gap = columns(self.contrasts[rate.name].gaps, group)
        ratio = columns(self.contrasts[rate.name].ratios, group, "ratio")
        estimate, low, high = gap.values()
        found = verdict(low, high, -tolerance, tolerance)
        if found == UNDEFINED:
            why = self._why_undefined(rate, group) or self._why_undefined(rate, attribute.reference)
            sentence = f"The {rate.title} gap is undefined, because {why}."
        else:
            sentence = verdicts.gap_sentence(
                rate, names, (estimate, low, high), tolerance, favorable
            )
        real = low > 0 or high < 0
        higher, lower = names if estimate > 0 else names[::-1]
        return (
            {"group": names[0], "reference": names[1], "metric": rate.name}
            | gap
            | {"verdict": found, "real": real}
            | {"harmed": verdicts.harmed(rate, higher, lower, favorable) if real else None}
            | {"sentence": sentence}
            | ratio
        )

    def applies(self, criterion: Criterion) -> bool:
        return self.outcomes.label is not None or not criterion.needs_label

    def _spread(self, name: str, contrasts: Contrasts, rates: tuple[str, ...]) -> Record:
        widest = max(rates, key=lambda rate: np.nan_to_num(self.contrasts[rate].spread.low, nan=2))
        higher, lower = (self.outcomes.attribute.groups[at] for at in self.contrasts[widest].surest)
        found, spread = contrasts.verdict(self.standard, "difference"), columns(contrasts.spread)
        sentence = verdicts.spread_sentence(
            RATES[widest],
            (higher, lower),
            float(self.contrasts[widest].spread.estimate),
            found,
            self.standard.tolerance,
            self.outcomes.favorable,
        )
        return (
            {"metric": name}
            | spread
            | {"verdict": found, "sentence": sentence}
            | columns(contrasts.spread_ratio, name="ratio")
            | {"groups_undefined": contrasts.undefined}
            | (self.impact.across_groups() if name == SELECTION.name else NO_SPREAD_IMPACT)
        )

    def spreads(self) -> list[Record]:
        return [self._spread(name, each, (name,)) for name, each in self.contrasts.items()] + [
            self._spread(name, self.of_criterion(criterion), criterion.rates)
            for name, criterion in NAMED_CRITERIA.items()
            if criterion.form == "difference" and self.applies(criterion)
        ]

    def headline(self, criteria: list[Criterion]) -> list[Record]:
        """Overall accuracy and each criterion, on its own scale, with its interval."""
        records = []
        if self.outcomes.label is not None:
            accuracy = self.overall.limits(RATES["accuracy"], 1 - self.standard.confidence)
            records.append({"metric": "accuracy"} | columns(accuracy, 0) | NOT_JUDGED)
        for criterion in filter(self.applies, criteria):
            contrasts = self.of_criterion(criterion)
            # A ratio of adverse decisions near 1 can hide one of favorable decisions far from it.
            misleads = criterion.name == "disparate_impact" and self.impact.rate is not SELECTION
            records.append(
                {"metric": criterion.name}
                | columns(criterion_interval(contrasts, criterion))
                | {
                    "verdict": (
                        None if misleads else contrasts.verdict(self.standard, criterion.form)
                    )
                }
                | {"groups_undefined": contrasts.undefined}
            )
        return records
