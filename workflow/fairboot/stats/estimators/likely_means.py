"""Groups' rates and means from a table of membership, as they are or adjusted for controls."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairboot.core.controls import Strata, compared_within
from fairboot.core.interval import Interval
from fairboot.core.metrics import divide
from fairboot.core.sample import Sample
from fairboot.core.summary import unit_of
from fairboot.stats.estimators.estimated import OfRate
from fairboot.stats.estimators.influence import MoverEstimates
from fairboot.stats.estimators.means import skewed_limits

UNSEEN_ROWS = 1  # with the other outcome, whose variance a rate gets besides that which was seen
LEAST_OVERLAP = 0.1  # of the information on a group, that the controls must leave


@dataclass(frozen=True)
class Moments:
    """Of each group's estimate. Its `units` are the people or clusters that it rests on."""

    values: np.ndarray
    covariance: np.ndarray
    third: np.ndarray
    units: np.ndarray

    @classmethod
    def of(
        cls,
        sample: Sample,
        values: np.ndarray,
        influence: np.ndarray,
        pull: np.ndarray,
        is_rate: bool,
    ) -> "Moments":
        """By row and group: its part in the error, and in the estimate, for a weight of 1."""
        if sample.cluster is None:
            weighted = influence * sample.square[:, None]
            covariance = weighted.T @ influence
            third = (sample.square / sample.total) @ (weighted * influence * influence)
            squares = pull * pull
            second, fourth = (
                sample.square @ squares,
                (sample.square**2 / sample.count) @ (squares * squares),
            )
        else:
            cluster = unit_of(len(pull), sample.cluster)
            errors, pulls = (
                np.array([np.bincount(cluster, sample.total * x) for x in table.T])
                for table in (influence, pull)
            )
            covariance, third = errors @ errors.T, (errors**3).sum(axis=1)
            second, fourth = (pulls**2).sum(axis=1), (pulls**4).sum(axis=1)
        units = np.nan_to_num(divide(second**2, fourth))
        unbiased = np.sqrt(np.nan_to_num(divide(units, units - 1)))
        covariance = covariance * np.outer(unbiased, unbiased)
        if is_rate:
            of_rows = second if sample.cluster is None else sample.square @ pull**2
            covariance += UNSEEN_ROWS * np.diag(np.nan_to_num(divide(of_rows, units)))
        return cls(values, covariance, third, units)

    def complement(self) -> "Moments":
        return Moments(1 - self.values, self.covariance, -self.third, self.units)

    def limits(self, alpha: float) -> Interval:
        variance = np.diag(self.covariance)
        skewness = np.nan_to_num(divide(self.third, variance**1.5))
        return skewed_limits(self.values, variance, skewness, self.units - 1, alpha)

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]:
        variance = np.diag(self.covariance)
        correlation = np.nan_to_num(divide(self.covariance, np.sqrt(np.outer(variance, variance))))
        return MoverEstimates(self.values, self.limits, correlation).contrasts(one, other, alpha)


def raw_moments(sample: Sample, members: np.ndarray, outcome: np.ndarray, is_rate: bool) -> Moments:
    totals = sample.total @ members
    pull = members * np.nan_to_num(divide(1, totals))
    values = np.where(totals > 0, (sample.total * outcome) @ pull, np.nan)
    influence = pull * (outcome[:, None] - np.nan_to_num(values))
    return Moments.of(sample, values, influence, pull, is_rate)


def _residuals(sample: Sample, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows × targets, once the controls' prediction is taken out; and each row's leverage."""
    assert sample.stratum is not None
    stratum = compared_within(sample.stratum)
    if isinstance(stratum, Strata):
        from fairboot.stats.estimators.flexible_fit import Fit, Terms

        terms = Terms.of(stratum.controls, sample.count)
        fit = Fit(terms, targets.T, np.eye(targets.shape[1]), sample).left_out()
        residuals = fit.residuals.T * ~fit.is_alone[:, None] / fit.sharing
        return residuals, np.where(fit.is_alone, 1, 1 - 1 / fit.sharing)
    codes = stratum.codes
    totals = np.bincount(codes, sample.total)[codes]
    sums = np.array([np.bincount(codes, sample.total * target) for target in targets.T])
    return targets - sums.T[codes] / totals[:, None], sample.square / sample.total / totals


def adjusted_moments(
    sample: Sample, members: np.ndarray, outcome: np.ndarray, is_rate: bool
) -> Moments:
    """Each group's mean if it had everyone's controls, by least squares with a step a group."""
    weights, reference = sample.total, sample.attribute.reference
    residuals, leverage = _residuals(sample, np.column_stack([members, outcome]))
    of_members, of_outcome = residuals[:, :-1], residuals[:, -1]
    free = (1 - leverage)[:, None] * members
    # Membership varies more than the groups that it stands for, and the first two terms mend that.
    information = np.diag(weights @ free) - (free.T * weights) @ members
    information += (members.T * weights) @ of_members
    shares = weights @ members / weights.sum()
    is_kept = np.diag(information) > LEAST_OVERLAP * weights.sum() * (shares * (1 - shares)).clip(
        1e-12
    )
    is_stepped = is_kept & (np.arange(len(shares)) != reference)
    bread = np.zeros_like(information)
    bread[np.ix_(is_stepped, is_stepped)] = np.linalg.pinv(
        information[np.ix_(is_stepped, is_stepped)]
    )
    steps = bread @ ((weights * of_outcome) @ of_members)
    scores = of_members * (of_outcome - of_members @ steps)[:, None]
    scores -= free * (steps - (members @ steps)[:, None])
    to_levels = bread - shares @ bread
    mean = weights @ outcome / weights.sum()
    values = np.where(is_kept & is_kept[reference], mean + steps - shares @ steps, np.nan)
    influence = np.nan_to_num(divide(scores, (1 - leverage)[:, None])) @ to_levels.T
    influence += ((outcome - mean) / weights.sum())[:, None]
    return Moments.of(
        sample, values, influence, of_members @ to_levels.T + 1 / weights.sum(), is_rate
    )


def _spanning(every: list[Interval]) -> Interval:
    """With the first one's estimate."""
    _, lows, highs = np.stack(every, axis=1)
    return Interval(every[0].estimate, np.fmin.reduce(lows), np.fmax.reduce(highs))


@dataclass(frozen=True)
class Envelope:
    """Intervals that span those of several estimators, around the first one's estimates."""

    parts: list[Moments]

    @property
    def values(self) -> np.ndarray:
        return self.parts[0].values

    def limits(self, alpha: float) -> Interval:
        return _spanning([part.limits(alpha) for part in self.parts])

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]:
        gaps, ratios = zip(*(part.contrasts(one, other, alpha) for part in self.parts), strict=True)
        # Where an estimator has no ratio, nothing bounds it.
        ratios = (
            Interval(x.estimate, np.nan_to_num(x.low), np.where(np.isnan(x.high), np.inf, x.high))
            for x in ratios
        )
        return _spanning(list(gaps)), _spanning(list(ratios))


class RateEnvelope(Envelope, OfRate):
    """The same for a rate, which an estimator may put outside 0 to 1."""

    @cached_property
    def values(self) -> np.ndarray:
        return self.parts[0].values.clip(0, 1)

    def limits(self, alpha: float) -> Interval:
        return Interval(*(end.clip(0, 1) for end in super().limits(alpha)))

    def contrasts(self, one: Any, other: Any, alpha: float) -> tuple[Interval, Interval]:
        inside = Envelope([replace(part, values=part.values.clip(0, 1)) for part in self.parts])
        gaps, ratios = inside.contrasts(one, other, alpha)
        return Interval(*(end.clip(-1, 1) for end in gaps)), ratios

    def complement(self) -> "RateEnvelope":
        return RateEnvelope([part.complement() for part in self.parts])

    def complement_ratios(self, one: Any, other: Any, alpha: float) -> Interval:
        return self.complement().contrasts(one, other, alpha)[1]
