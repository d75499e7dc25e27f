"""The gaps within each stratum."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from fairboot.core.contrast import Against, Contrast, Family, Reason
from fairboot.core.controls import are_alike
from fairboot.core.metrics import plain_form
from fairboot.core.sample import Outputs
from fairboot.core.scopes import Stratum
from fairboot.core.summary import Attribute
from fairboot.core.verdicts import EXCEEDS
from fairboot.stats.contrasts.judging import SPARE, Judging
from fairboot.stats.estimators.critical import reference_alpha
from fairboot.stats.estimators.estimated import Estimated
from fairboot.stats.estimators.quantities import of_metric

MOST_CONFIRMED = 20  # strata, each of which takes a fit of its own
MOST_SHARING = 1_000  # cells whose shared clusters are followed; beyond, each has its own


class Cells:
    """The groups within each stratum, taken as the groups of one attribute."""

    def __init__(self, outputs: Outputs) -> None:
        assert outputs.stratum is not None
        self._attribute = attribute = outputs.outcomes.attribute
        self._stratum = stratum = outputs.stratum
        self._other_controls = None if are_alike(stratum) else "ignored"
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

    def _contrasts(
        self,
        judging: Judging,
        cells: Estimated,
        pairs: tuple[np.ndarray, np.ndarray],
        family: Family,
        only_breaches: bool,
    ) -> Iterator[Contrast]:
        one, other = pairs
        strata, groups = np.divmod(self._keys, len(self._attribute.groups))
        alpha = reference_alpha(judging.alpha, family.size + 1)
        # A standard deviation is that of the two whole groups.
        gaps = replace(judging, deviations=None).gaps(cells, one, other, alpha)
        standardized = judging.standardized(gaps.difference, groups[one], groups[other], alpha)
        gaps = gaps._replace(standardized=standardized)
        names = [self._attribute.groups[group] for group in groups.tolist()]
        is_wanted = np.ones(len(one), bool)
        if only_breaches:
            is_sure = np.array([doubt is None for doubt in cells.doubts])
            is_wanted = is_sure[one] & is_sure[other]
            is_wanted &= judging.limits_of(groups[one], groups[other]).any_broken(gaps)
        for at in np.flatnonzero(is_wanted).tolist():
            cell = int(one[at])
            rival = int(other[at])
            doubtful = cell if cells.doubts[cell] else rival
            doubt = cells.doubts[doubtful]
            group, rest = (
                cells.side(x)._replace(name=names[x], is_small=False) for x in (cell, rival)
            )
            yield judging.contrast(
                Stratum(self._stratum.groups[strata[cell]], self._other_controls),
                family,
                (group, rest),
                gaps.item(at),
                judging.limits_of(groups[cell], groups[rival]),
                Reason(doubt, names[doubtful]) if doubt else None,
            )

    def _to_reference(
        self, judging: Judging, cells: Estimated, only_breaches: bool
    ) -> Iterator[Contrast]:
        values = cells.estimates.values
        defined = ~np.isnan(values[self._one] + values[self._other])
        if defined.any():
            family = judging.family(Against.REFERENCE, int(defined.sum()))
            pairs = self._one[defined], self._other[defined]
            yield from self._contrasts(judging, cells, pairs, family, only_breaches)

    def _between_others(self, judging: Judging, cells: Estimated) -> Iterator[Contrast]:
        """Besides the reference: each stratum's two groups that most surely differ."""
        strata, groups = np.divmod(self._keys, len(self._attribute.groups))
        is_other = (groups != self._attribute.reference) & ~np.isnan(cells.estimates.values)
        sizes = np.bincount(strata[is_other], minlength=strata.max() + 1)
        if not len(others := np.flatnonzero(is_other & (sizes[strata] > 1))):
            return
        _, low, high = cells.estimates.limits(judging.alone_alpha).at(others)
        first = np.unique(strata[others], return_index=True)[1]
        lowest, highest = (others[np.lexsort((end, strata[others]))][first] for end in (high, -low))
        is_pair = lowest != highest
        # The data chose them, so they pay for all such pairs.
        family = judging.family(Against.EXTREME, int(sizes @ (sizes - 1)) // 2)
        judging = replace(judging, sets=judging.sets * SPARE)
        yield from self._contrasts(
            judging, cells, (lowest[is_pair], highest[is_pair]), family, True
        )

    def gaps(self, judging: Judging) -> list[Contrast]:
        """To the reference. They hold together over all the strata in which both have a value."""
        if not len(self._one):
            return []
        return list(self._to_reference(judging, of_metric(judging.metric, self._outputs), False))

    def breaches(self, judging: Judging) -> list[Contrast]:
        """Those of them that are shown to break a limit, and any between two other groups."""
        if not len(self._keys):
            return []
        cells = of_metric(judging.metric, self._outputs)
        return [*self._to_reference(judging, cells, True), *self._between_others(judging, cells)]


def place_of(gap: Contrast) -> tuple:
    """Its stratum, its metric and its two groups."""
    assert isinstance(gap.scope, Stratum)
    return gap.scope.name, plain_form(gap.metric), frozenset((gap.group.name, gap.other.name))


def confirmed(
    breaches: list[Contrast], adjusted_within: Callable[[str], Iterable[Contrast]]
) -> list[Contrast]:
    """Those that stand once the other controls are adjusted for, as they then are."""
    raw = {place_of(gap): gap for gap in breaches}
    largest_first = sorted(breaches, key=lambda gap: -abs(gap.difference.estimate))
    names = dict.fromkeys(x.scope.name for x in largest_first if isinstance(x.scope, Stratum))
    standing = []
    for name in list(names)[:MOST_CONFIRMED]:
        for gap in adjusted_within(name):
            if gap.is_judged and gap.verdict == EXCEEDS and place_of(gap) in raw:
                before = raw.pop(place_of(gap))
                rows = {side.name: side.rows for side in (before.group, before.other)}
                group, other = (x._replace(rows=rows[x.name]) for x in (gap.group, gap.other))
                standing.append(replace(gap, group=group, other=other, family=before.family))
    return standing
