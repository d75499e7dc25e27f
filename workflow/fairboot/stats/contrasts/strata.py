"""The gaps within each stratum."""

from dataclasses import replace

import numpy as np

from fairboot.core.contrast import Against, Contrast, Family, Reason, Side
from fairboot.core.interval import Interval
from fairboot.core.metrics import Rate
from fairboot.core.outcomes import Outcomes
from fairboot.core.quantities import Quantity
from fairboot.core.sample import Sample
from fairboot.core.scopes import Stratum
from fairboot.core.summary import Attribute
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.estimators.critical import reference_alpha
from fairboot.stats.estimators.estimated import Estimated, Tolerance
from fairboot.stats.estimators.means import mean_by_group
from fairboot.stats.estimators.rates import Design, SampledRate

MOST_SHARING = 1_000  # cells whose shared clusters are followed; beyond, each has its own


class Cells:
    """The groups within each stratum, taken as the groups of one attribute."""

    def __init__(self, attribute: Attribute, stratum: Attribute) -> None:
        self._attribute, self._stratum, groups = attribute, stratum, len(attribute.groups)
        known = (attribute.codes >= 0) & (stratum.codes >= 0)
        joined = stratum.codes[known].astype(np.int64) * groups + attribute.codes[known]
        self._keys, place = np.unique(joined, return_inverse=True)
        codes = np.full(len(known), -1)
        codes[known] = place
        self.key = Attribute("", ("",) * len(self._keys), codes)
        wanted = self._keys - self._keys % groups + attribute.reference
        reference = np.searchsorted(self._keys, wanted).clip(max=len(wanted) - 1)
        self._one = np.flatnonzero((self._keys[reference] == wanted) & (self._keys != wanted))
        self._other = reference[self._one]

    def _clusters(self, cluster: np.ndarray | None) -> np.ndarray | None:
        if cluster is None or len(self._keys) <= MOST_SHARING:
            return cluster
        return np.unique(
            cluster * np.int64(len(self._keys) + 1) + self.key.codes, return_inverse=True
        )[1]

    def _contrasts(
        self, cells: Estimated, tolerance: Tolerance, favorable: bool | None, alpha: float
    ) -> list[Contrast]:
        """`alpha` is for all the strata in which both groups have a value."""
        values = cells.estimates.values
        defined = ~np.isnan(values[self._one] + values[self._other])
        one = self._one[defined]
        other = self._other[defined]
        family = Family(Against.REFERENCE, len(one))
        alpha = reference_alpha(alpha, len(one) + 1)
        judging = Judging(cells.quantity.name, family, tolerance, favorable, alpha)
        strata, groups = np.divmod(self._keys, len(self._attribute.groups))
        names = [self._attribute.groups[group] for group in groups.tolist()]
        sides = list(map(Side, names, values.tolist(), cells.rows.astype(int).tolist()))
        gaps, ratios = (
            map(Interval._make, np.transpose(intervals).tolist())
            for intervals in cells.estimates.contrasts(one, other, alpha)
        )
        contrasts = []
        for cell, reference, gap, ratio in zip(
            one.tolist(), other.tolist(), gaps, ratios, strict=True
        ):
            doubtful = cell if cells.doubts[cell] else reference
            doubt = cells.doubts[doubtful]
            declined = Reason(doubt, names[doubtful]) if doubt else None
            scope = Stratum(self._stratum.groups[strata[cell]])
            pair = sides[cell], sides[reference]
            contrasts.append(judging.contrast(scope, pair, gap, ratio, declined))
        return contrasts

    def of_rates(
        self, outcomes: Outcomes, rates: list[Rate], tolerance: Tolerance, alpha: float
    ) -> list[Contrast]:
        if not len(self._one):
            return []
        cells = replace(outcomes, attribute=self.key, cluster=self._clusters(outcomes.cluster))
        design = Design(cells.summary)
        return [
            contrast
            for rate in rates
            for contrast in self._contrasts(
                SampledRate(design, rate).by_group, tolerance, outcomes.favorable, alpha
            )
        ]

    def of_mean(
        self,
        sample: Sample,
        quantity: Quantity,
        values: np.ndarray,
        tolerance: Tolerance,
        favorable: bool | None,
        alpha: float,
    ) -> list[Contrast]:
        if not len(self._one):
            return []
        known = self.key.codes >= 0
        cells = replace(sample, attribute=self.key, cluster=self._clusters(sample.cluster))
        means = mean_by_group(quantity, cells.take(known), values[known])
        return self._contrasts(means, tolerance, favorable, alpha)
