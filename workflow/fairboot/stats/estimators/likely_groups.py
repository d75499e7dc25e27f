"""A rate or a mean in groups that are probabilities: its estimators, and their doubts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairboot.core.cells import cell_of
from fairboot.core.likely import Likely
from fairboot.core.metrics import DENOMINATORS, Rate, divide
from fairboot.core.quantities import Quantity
from fairboot.core.records import Record
from fairboot.core.sample import Outputs
from fairboot.core.summary import UNKNOWN, Attribute, people_in
from fairboot.stats.estimators import membership
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.likely_means import (
    Envelope,
    RateEnvelope,
    adjusted_moments,
    raw_moments,
)
from fairboot.stats.estimators.means import FEWEST_UNITS, MOST_SKEWNESS, Means, mean_by_group
from fairboot.stats.estimators.rates import Design, SampledRate

FEWEST_KNOWN = 5  # of a group with each outcome, below which the known rows are used by themselves


@dataclass(frozen=True)
class LikelyGroups:
    """For outputs whose attribute is `Likely`."""

    outputs: Outputs

    @property
    def likely(self) -> Likely:
        attribute = self.outputs.outcomes.attribute
        assert isinstance(attribute, Likely)
        return attribute

    @cached_property
    def chances(self) -> np.ndarray:
        return self.likely.with_known

    @cached_property
    def explained(self) -> np.ndarray:
        return membership.explained_shares(self.chances, self.outputs.sample.total)

    @cached_property
    def _assumed(self) -> list[np.ndarray]:
        """The membership by least squares, and that by weighting."""
        varies = self.explained >= membership.LEAST_VARIATION
        weights = self.outputs.sample.total
        return [membership.by_least_squares(self.chances, weights, varies), self.chances]

    def _people(self, among: np.ndarray) -> np.ndarray:
        """By group, those behind a figure. One person of a high probability may bear it all."""
        sample = self.outputs.sample
        if not self.likely.is_assumed:
            known = np.where(among & self.likely.is_known, self.likely.codes + 1, 0)
            return people_in(known, len(self.likely.groups) + 1, sample.count, sample.cluster)[1:]
        members = self._assumed[0] * (sample.total * among)[:, None]
        squares = (1 / sample.count) @ (members * members)
        if sample.cluster is not None:
            squares = np.array([(np.bincount(sample.cluster, x) ** 2).sum() for x in members.T])
        effective = divide(members.sum(axis=0) ** 2, squares)
        expected = (sample.count * among) @ self.chances
        return np.fmin(expected, effective).round().clip(among.any()).astype(int)

    def group_sizes(self) -> list[Record]:
        """As `cell_sizes` has them."""
        people = {
            kind: self._people(np.isin(self._cell, among)).tolist()
            for kind, among in DENOMINATORS.items()
        }
        return [
            {"group": name, "part": None} | {kind: sizes[group] for kind, sizes in people.items()}
            for group, name in enumerate(self.likely.groups)
        ]

    @cached_property
    def _cell(self) -> np.ndarray:
        return cell_of(self.outputs.outcomes.label, self.outputs.outcomes.decision)

    def rows_of(self, metric: Rate | Quantity) -> tuple[np.ndarray, np.ndarray]:
        """Those that it is taken among, and each row's outcome."""
        if isinstance(metric, Quantity):
            outcome = self.outputs.by_row(metric.name)
            return np.ones(len(outcome), bool), outcome
        (share,) = metric.shares
        return np.isin(self._cell, share.among), np.isin(self._cell, share.hits) * 1.0

    def of_known(self, metric: Rate | Quantity) -> Estimated:
        likely = self.likely
        codes = np.where(likely.is_known, likely.codes, UNKNOWN)
        known = self.outputs.by(Attribute(likely.name, likely.groups, codes, likely.reference))
        if isinstance(metric, Rate):
            return SampledRate(Design(known.outcomes.summary), metric).by_group
        return mean_by_group(metric, known.sample, known.by_row(metric.name))

    def _doubts(self, envelope: Envelope, shape: float, is_adjusted: bool) -> list[str | None]:
        units = np.min([part.units for part in envelope.parts], axis=0)
        is_flat = (self.explained < membership.LEAST_VARIATION) & self.likely.is_assumed
        reasons = {
            "hardly_varies": is_flat,
            "little_overlap" if is_adjusted else "too_unsure": np.isnan(envelope.values),
            "few_units": units < FEWEST_UNITS,
            "too_skewed": abs(shape) > MOST_SKEWNESS * np.sqrt(units),
        }
        groups = range(len(units))
        return [next((why for why, own in reasons.items() if own[at]), None) for at in groups]

    def _estimated(self, metric: Rate | Quantity, is_adjusted: bool) -> Estimated | None:
        """None if it has no rows to go by."""
        among, outcome = self.rows_of(metric)
        sample = self.outputs.sample
        if is_adjusted and sample.stratum is not None:
            among = among & (sample.stratum.codes >= 0)
        if not (among if self.likely.is_assumed else among & self.likely.is_known).any():
            return None
        rows: Any = np.s_[:] if among.all() else np.flatnonzero(among)
        sample, outcome = sample.take(rows), outcome[rows]
        if self.likely.is_assumed:
            tables = [table[rows] for table in self._assumed]
        else:
            tables = [
                membership.prediction_powered(
                    sample if is_adjusted else replace(sample, stratum=None), outcome
                )
            ]
        is_rate = isinstance(metric, Rate)
        moments = adjusted_moments if is_adjusted else raw_moments
        parts = [moments(sample, table, outcome, is_rate) for table in tables]
        if self.likely.is_assumed:
            varies = self.explained >= membership.LEAST_VARIATION
            parts[0] = replace(parts[0], values=np.where(varies, parts[0].values, np.nan))
        envelope = RateEnvelope(parts) if is_rate else Envelope(parts)
        shape = 0.0 if is_rate else Means.of(sample, outcome, is_error=True).shape
        people = (sample.count @ self.chances[rows]).round()
        return Estimated(
            metric, self.likely, envelope, people, self._doubts(envelope, shape, is_adjusted)
        )

    def _has_few_known(self, metric: Rate | Quantity) -> bool:
        among, outcome = self.rows_of(metric)
        sample = self.outputs.sample
        known = sample.count * (among & self.likely.is_known)
        kinds = [outcome, 1 - outcome] if isinstance(metric, Rate) else [0.5]
        return any(sample.by_group(known * kind).min() < FEWEST_KNOWN for kind in kinds)

    def raw(self, metric: Rate | Quantity) -> Estimated:
        """With a random sample of known rows, it is never less sure than they are by themselves."""
        estimated = self._estimated(metric, False)
        if estimated and self.likely.is_assumed:
            return estimated
        of_known = self.of_known(metric)
        if estimated is None or any(estimated.doubts) or self._has_few_known(metric):
            return of_known
        pairs = np.array(self.likely.compared), self.likely.reference
        ours, theirs = (x.contrasts(*pairs, 0.05)[0] for x in (estimated, of_known))
        return estimated if (ours.high - ours.low <= theirs.high - theirs.low).all() else of_known

    def complement(self, estimated: Estimated, rate: Rate) -> Estimated:
        """Of 1 − its rate, which is this one."""
        if not isinstance(estimated.estimates, RateEnvelope):
            return self.of_known(rate)
        return replace(estimated, quantity=rate, estimates=estimated.estimates.complement())

    def adjusted(self, metric: Rate | Quantity) -> Estimated | None:
        return self._estimated(metric, True)
