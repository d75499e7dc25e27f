"""The gaps within each stratum."""

from dataclasses import replace

import numpy as np

from fairboot.core.contrast import Against, Contrast, Reason
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Stratum
from fairboot.core.summary import Attribute
from fairboot.stats.contrasts.judging import Judging
from fairboot.stats.estimators.critical import reference_alpha
from fairboot.stats.estimators.quantities import of_metric

MOST_SHARING = 1_000  # cells whose shared clusters are followed; beyond, each has its own


class Cells:
    """The groups within each stratum, taken as the groups of one attribute."""

    def __init__(self, outputs: Outputs) -> None:
        assert outputs.stratum is not None
        self._attribute = attribute = outputs.outcomes.attribute
        self._stratum = stratum = outputs.stratum
        groups = len(attribute.groups)
        known = (attribute.codes >= 0) & (stratum.codes >= 0)
        joined = stratum.codes[known].astype(np.int64) * groups + attribute.codes[known]
        self._keys, place = np.unique(joined, return_inverse=True)
        codes = np.full(len(known), -1)
        codes[known] = place
        wanted = self._keys - self._keys % groups + attribute.reference
        reference = np.searchsorted(self._keys, wanted).clip(max=len(wanted) - 1)
        self._one = np.flatnonzero((self._keys[reference] == wanted) & (self._keys != wanted))
        self._other = reference[self._one]
        cluster = outputs.outcomes.cluster
        if cluster is not None and len(self._keys) > MOST_SHARING:
            pieces = cluster * np.int64(len(self._keys) + 1) + codes
            cluster = np.unique(pieces, return_inverse=True)[1]
        key = Attribute("", ("",) * len(self._keys), codes)
        outcomes = replace(outputs.outcomes, attribute=key, cluster=cluster)
        self._outputs = replace(outputs, outcomes=outcomes)

    def contrasts(self, judging: Judging, are_breaches: bool | None = None) -> list[Contrast]:
        """They hold together over all the strata in which both groups have a value.

        `are_breaches` picks those that are shown to break a limit, or those that are not.
        """
        if not len(self._one):
            return []
        cells = of_metric(judging.metric, self._outputs)
        values = cells.estimates.values
        defined = ~np.isnan(values[self._one] + values[self._other])
        one = self._one[defined]
        other = self._other[defined]
        strata, groups = np.divmod(self._keys, len(self._attribute.groups))
        family = judging.family(Against.REFERENCE, len(one))
        alpha = reference_alpha(judging.alpha, len(one) + 1)
        # A standard deviation is that of the two whole groups.
        gaps = replace(judging, deviations=None).gaps(cells, one, other, alpha)
        standardized = judging.standardized(gaps.difference, groups[one], groups[other], alpha)
        gaps = gaps._replace(standardized=standardized)
        names = [self._attribute.groups[group] for group in groups.tolist()]
        contrasts = []
        is_sure = np.array([doubt is None for doubt in cells.doubts])
        is_breach = judging.limits_of(groups[one], groups[other]).any_broken(gaps)
        is_breach = is_breach & is_sure[one] & is_sure[other]
        is_wanted = (is_breach == are_breaches) | (are_breaches is None)
        for at in np.flatnonzero(is_wanted).tolist():
            cell = int(one[at])
            reference = int(other[at])
            doubtful = cell if cells.doubts[cell] else reference
            doubt = cells.doubts[doubtful]
            group, rest = (
                cells.side(x)._replace(name=names[x], is_small=False) for x in (cell, reference)
            )
            contrast = judging.contrast(
                Stratum(self._stratum.groups[strata[cell]]),
                family,
                (group, rest),
                gaps.item(at),
                judging.limits_of(groups[cell], groups[reference]),
                Reason(doubt, names[doubtful]) if doubt else None,
            )
            contrasts.append(contrast)
        return contrasts
