"""What one metric is held to, and the step from an estimator's intervals to a contrast."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import log1p
from typing import Any

import numpy as np

from fairboot.core.contrast import Against, Contrast, Family, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.measures import is_own
from fairboot.core.metrics import IMPACT, RATES, SELECTION, Rate, divide, plain_form
from fairboot.core.quantities import NET_BENEFIT, quantity
from fairboot.core.sample import Outputs, Sample
from fairboot.core.scopes import Scope
from fairboot.core.standard import Standard
from fairboot.core.verdicts import NO_INTERVAL, Band, Gaps, Limits
from fairboot.errors import InputError
from fairboot.stats.estimators.deviations import Deviations
from fairboot.stats.estimators.estimated import Estimated, OfRate
from fairboot.stats.estimators.means import ROUNDING

SPARE = 5  # what is seen beside the judged gaps gets a further fifth of their error rate
OWN_SHARE = 0.2
POSITIVE = 0.8  # the least mean ÷ mean size of values that count as positive, despite a few


def _band(ceiling: float | None) -> Band | None:
    return (1 / ceiling, ceiling) if ceiling else None


def usual_band(standard: Standard) -> Band | None:
    floor = standard.ratio_tolerance
    return (floor, 1 / floor) if floor else None


def adverse_band(standard: Standard) -> Band | None:
    return _band(standard.max_adverse_ratio) or usual_band(standard)


def _limits_of_rate(rate: Rate, standard: Standard, favorable: bool | None) -> Limits:
    """Both decisions are held to a ratio: among everyone, and among those whom an error hurts."""
    usual = usual_band(standard)
    plain = plain_form(rate.name)
    if rate is SELECTION and not standard.assistive:
        bands = usual, adverse_band(standard)
        return Limits(standard.tolerance, None, *(bands[::-1] if favorable is False else bands))
    hurts = {"true_positive_rate": favorable is not False, "false_positive_rate": not favorable}
    if hurts.get(plain):
        return Limits(standard.tolerance, None, usual, usual)
    is_named = f"{rate.name}_ratio" in standard.judged
    return Limits(standard.tolerance, None, usual if is_named else None)


def _surplus(values: np.ndarray, sample: Sample) -> np.ndarray:
    """By group. The values of two groups count as positive if theirs add up to more than 0."""
    return sample.by_group(sample.total * (values - POSITIVE * np.abs(values)))


def _value_tolerance(tolerance: float | str, outputs: Outputs, standard: Standard) -> float:
    if not isinstance(tolerance, str) and not standard.log:
        return tolerance
    share = float(tolerance.removesuffix("%")) / 100 if isinstance(tolerance, str) else tolerance
    if standard.log:  # of the better-off group's value
        return abs(log1p(-share if outputs.outcomes.favorable else share))
    min_cell = standard.min_cell
    sample = outputs.sample
    reference = sample.attribute.reference
    is_reference = sample.group == reference
    people = sample.count[is_reference].sum()
    if sample.cluster is not None:
        people = len(np.unique(sample.cluster[is_reference]))
    if people < min_cell:  # the tolerance is handed on, and would give their mean away
        raise InputError(
            f"A tolerance of {tolerance} is a share of the mean of"
            f" {sample.attribute.groups[reference]!r} (in a monitor, in the first period), which"
            f" rests on fewer than {min_cell} people. Give the tolerance in the value's units, or"
            " name a larger reference."
        )
    weights = sample.total * is_reference
    mean = divide(weights @ outputs.known(outputs.value), weights.sum())
    return share * abs(float(mean))


def _is_rounding(gap: Interval, sides: tuple[Side, Side]) -> bool:
    """As where pay follows a fixed scale."""
    return all(abs(end) < ROUNDING * abs(sides[0].value) for end in gap)


def error_sets(metric: str, metrics: Collection[str], standard: Standard, parts: int) -> int:
    """Among how many sets of intervals the error rate is shared, as one of these `metrics` has it.

    Each metric has so many `parts`: one for each attribute, with and without any controls.
    """
    if not standard.joint or not standard.judged:
        return 1
    every = set(map(plain_form, metrics))
    judged = every & set(map(plain_form, standard.judged))
    if plain_form(metric) in judged or not judged:
        return parts * len(judged or every)
    return parts * len(every - judged) * SPARE


@dataclass(frozen=True)
class Judging:
    """What all the contrasts of one metric share.

    Attributes
    ----------
    sets
        Those that the error rate is shared among, of which it has one.
    deviations
        Of its values, if it has any. A tolerance in those units is each pair's own.
    surplus
        Tells which pairs have positive values, and so a ratio that means something.
    """

    metric: str
    limits: Limits
    favorable: bool | None
    standard: Standard
    sets: int = 1
    deviations: Deviations | None = None
    surplus: np.ndarray | None = None

    @classmethod
    def of_rate(
        cls, rate: Rate, standard: Standard, favorable: bool | None, sets: int
    ) -> "Judging":
        limits = _limits_of_rate(rate, standard, favorable)
        if standard.assistive and plain_form(rate.name) != "true_positive_rate":
            favorable = None  # help beyond the need harms nobody
        return cls(rate.name, limits, favorable, standard, sets)

    @classmethod
    def of(cls, name: str, outputs: Outputs, standard: Standard, sets: int = 1) -> "Judging":
        favorable = outputs.outcomes.favorable
        if name in RATES:
            return cls.of_rate(RATES[name], standard, favorable, sets)
        metric = quantity(name)
        band = usual_band(standard) if metric.has_ratio else None
        if is_own(name) or ("value" not in metric.needs and outputs.target is None):
            tolerance = max(standard.tolerance, metric.least_tolerance)
            if name == NET_BENEFIT:  # which is at most the prevalence
                label = outputs.known(outputs.outcomes.label)
                tolerance *= float(np.average(label, weights=outputs.sample.total))
            return cls(name, Limits(tolerance, ratio=band), favorable, standard, sets)
        values = outputs.by_row("mean_error" if "label" in metric.needs else name)
        limits = Limits(np.nan, standard.sd_tolerance, band)
        if standard.value_tolerance is not None:
            tolerance = _value_tolerance(standard.value_tolerance, outputs, standard)
            limits = Limits(tolerance, ratio=band)
        deviations = Deviations.of(outputs.sample, values)
        surplus = (
            _surplus(outputs.by_row(name), outputs.sample) if band and not standard.log else None
        )
        return cls(name, limits, favorable, standard, sets, deviations, surplus)

    def on_scale_of(self, own: Estimated) -> "Judging":
        """For a user's metric of values, whose scale is known only from the reference's figure."""
        tolerance = self.standard.value_tolerance
        if not isinstance(tolerance, float):
            share = float(tolerance.removesuffix("%")) / 100 if tolerance else OWN_SHARE
            tolerance = share * abs(own.side(own.attribute.reference).value)
        return replace(self, limits=Limits(tolerance))

    @property
    def alone_alpha(self) -> float:
        """The error rate of an interval that allows for no others."""
        return 1 - self.standard.confidence

    @property
    def alpha(self) -> float:
        """That of its set."""
        return self.alone_alpha / self.sets

    @property
    def is_judged(self) -> bool:
        return self.metric in self.standard.judged

    @property
    def has_impact(self) -> bool:
        """Whether the four-fifths rule was asked for by name."""
        return IMPACT in self.standard.judged

    def judges_impact(self, of_favorable: bool) -> bool:
        """For one decision's ratio by itself. With no direction, either may be the favorable."""
        if not of_favorable and self.standard.max_adverse_ratio and not self.is_judged:
            return True
        return self.has_impact and (of_favorable or self.favorable is None)

    def as_at_gate(self) -> "Judging":
        """If of the selection rate only the impact ratios are judged, with their limits alone."""
        if self.metric != SELECTION.name or self.is_judged or not self.has_impact:
            return self
        bands = (
            usual_band(self.standard),
            adverse_band(self.standard) if self.judges_impact(False) else None,
        )
        return replace(
            self, limits=Limits(None, None, *(bands[::-1] if self.favorable is False else bands))
        )

    def _ratio_band(self, one: Any, other: Any) -> Band | None:
        band = self.limits.ratio
        if band is None or self.surplus is None:
            return band
        is_positive = self.surplus[one] + self.surplus[other] > 0
        if not is_positive.any():
            return None
        floor, ceiling = (np.where(is_positive, end, np.nan) for end in band)
        return band if is_positive.all() else (floor, ceiling)

    def limits_of(self, one: Any, other: Any) -> Limits:
        """For the groups at these indexes."""
        if self.deviations is None:
            return self.limits
        limits = self.limits._replace(ratio=self._ratio_band(one, other))
        if limits.deviations is None:
            return limits
        tolerance = limits.deviations * self.deviations.of_pair(one, other)
        return limits._replace(tolerance=tolerance if np.ndim(tolerance) else float(tolerance))

    def standardized(self, gap: Interval, one: Any, other: Any, alpha: float) -> Interval:
        if self.deviations is None:
            return NO_INTERVAL
        return self.deviations.standardized(gap, one, other, alpha)

    def gaps(self, estimated: Estimated, one: Any, other: Any, alpha: float) -> Gaps:
        """Of the groups at two arrays of indexes, which broadcast."""
        difference, ratio = estimated.contrasts(one, other, alpha)
        if self.standard.log:
            ratio = difference.exponentiated()
        complement = NO_INTERVAL
        if self.limits.complement and isinstance(estimated.estimates, OfRate):
            complement = estimated.estimates.complement_ratios(one, other, alpha)
        return Gaps(difference, ratio, complement, self.standardized(difference, one, other, alpha))

    def family(self, against: Against, size: int = 1) -> Family:
        return Family(against, size, self.sets)

    def contrast(
        self,
        scope: Scope,
        family: Family,
        sides: tuple[Side, Side],
        gaps: Gaps,
        limits: Limits,
        declined: Reason | None = None,
    ) -> Contrast:
        """One that is `declined` loses its confidence limits."""
        if _is_rounding(gaps.difference, sides):
            gaps = gaps._replace(difference=Interval(0.0, 0.0, 0.0))
        if declined:
            gaps = Gaps(*(Interval(scale.estimate) for scale in gaps))
        return Contrast(
            self.metric,
            scope,
            family,
            *sides,
            limits,
            self.favorable,
            *gaps,
            declined,
            self.is_judged,
            self.standard.log,
        )
