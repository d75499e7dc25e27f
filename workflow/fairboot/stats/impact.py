"""The four-fifths rule: how often each group gets the favorable decision, as a ratio."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairboot.stats import power
from fairboot.stats.contrasts import Contrasts, contrast
from fairboot.stats.evidence import Evidence
from fairboot.stats.metrics import ALL, RATES, Rate, Share
from fairboot.stats.outcomes import FN, TN, Record
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHIN, Standard, verdict

SELECTION = RATES["selection_rate"]
_SPARED = replace(
    SELECTION,
    title="rate of favorable (negative) decisions",
    shares=(Share((TN, FN), ALL, "rows"),),
)
NO_IMPACT: Record = dict.fromkeys(
    f"impact_{name}"
    for name in ("ratio", "low", "high", "verdict", "sentence", "more_rows", "more_reference_rows")
)
NO_SPREAD_IMPACT: Record = dict.fromkeys(list(NO_IMPACT)[:5])


@dataclass(frozen=True)
class Impact:
    """Where positive decisions are adverse, the rule is about the negative ones."""

    evidence: Evidence
    standard: Standard
    alpha: float

    @property
    def rate(self) -> Rate:
        return _SPARED if self.evidence.outcomes.favorable is False else SELECTION

    @cached_property
    def contrasts(self) -> Contrasts:
        return contrast(self.evidence, self.rate, self.alpha)

    def against_reference(self) -> dict[int, Record]:
        outcomes, floor = self.evidence.outcomes, self.standard.ratio_tolerance
        attribute, ratios = outcomes.attribute, self.contrasts.ratios
        found = [
            verdict(low, high, floor, 1 / floor) for low, high in zip(*ratios[1:], strict=True)
        ]
        more = np.full((2, len(found)), np.nan)
        if unsettled := [group for group in attribute.compared if found[group] == INCONCLUSIVE]:
            sides = unsettled, [attribute.reference] * len(unsettled)
            one, other = map(power.Group(*self.evidence.as_proportion(self.rate)).at, sides)
            growth = power.growth_to_settle(
                one, other, self.contrasts.alpha, self.standard.power, 0.0, floor
            )
            more[:, unsettled] = np.ceil(outcomes.row_counts.sum(axis=1)[np.array(sides)] * growth)
        return {
            group: dict(
                zip(
                    NO_IMPACT,
                    [
                        *map(float, ratios.at(group)),
                        found[group],
                        self._sentence(group, found[group]),
                        *more[:, group].tolist(),
                    ],
                    strict=True,
                )
            )
            for group in attribute.compared
        }

    def _sentence(self, group: int, found: str) -> str:
        outcomes, floor = self.evidence.outcomes, self.standard.ratio_tolerance
        name, reference = (
            outcomes.attribute.groups[at] for at in (group, outcomes.attribute.reference)
        )
        ratio, band = (
            self.contrasts.ratios.estimate[group],
            f"the band from {floor:.2f} to {1 / floor:.2f}",
        )
        opening = f"The {self.rate.title} of {name} is {ratio:.2f} times that of {reference}"
        harmed = (name if ratio < 1 else reference) + self._proviso
        empty = name if outcomes.row_counts[group].sum() == 0 else None
        why = (
            f"{empty} has no rows" if empty else f"no one in {reference} got the favorable decision"
        )
        return {
            UNDEFINED: f"The impact ratio of {name} is undefined, because {why}.",
            EXCEEDS: f"{opening}, which is outside {band} and harms {harmed}.",
            WITHIN: f"{opening}, which is inside {band}.",
            INCONCLUSIVE: f"{opening}, but these rows cannot tell whether that is inside {band}.",
        }[found]

    def across_groups(self) -> Record:
        """The lowest group against the highest, which is how hiring audits apply the rule."""
        ratio, found = self.contrasts.spread_ratio, self.contrasts.verdict(self.standard, "ratio")
        higher, lower = (
            self.evidence.outcomes.attribute.groups[at] for at in self.contrasts.surest_ratio
        )
        floor = f"the floor of {self.standard.ratio_tolerance:g}"
        opening = f"The lowest {self.rate.title} is {ratio.estimate:.2f} times the highest, which"
        sentence = {
            UNDEFINED: "The impact ratio is undefined, because no one got the favorable decision.",
            EXCEEDS: (
                f"{opening} is below {floor}: most clearly, {lower} lies below {higher}, which"
                f" harms {lower}{self._proviso}."
            ),
            WITHIN: f"{opening} is above {floor}.",
            INCONCLUSIVE: f"{opening} may or may not be below {floor}.",
        }[found]
        return dict(zip(NO_SPREAD_IMPACT, [*map(float, ratio), found, sentence], strict=True))

    @property
    def _proviso(self) -> str:
        return ", if a positive decision is favorable" * (self.evidence.outcomes.favorable is None)
