"""What the metrics that were asked for put under judgement, at a gate and in the findings alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fairboot.core.metrics import CRITERIA, IMPACT, SELECTION, metrics_behind


@dataclass(frozen=True)
class Focus:
    """If nothing is `chosen`, everything is judged."""

    chosen: Sequence[str]

    @cached_property
    def metrics(self) -> list[str]:
        """Those of single groups that are chosen, by name or through a criterion."""
        return list(dict.fromkeys(own for name in self.chosen for own in metrics_behind(name)))

    @property
    def criteria(self) -> list[str]:
        """Those that are judged across all groups. Impact ratios are judged group by group."""
        return [name for name in self.chosen if name in CRITERIA and name != IMPACT]

    @property
    def has_impact(self) -> bool:
        return self.names(SELECTION.name) or IMPACT in self.chosen

    @property
    def is_impact_alone(self) -> bool:
        """As a bias audit's is."""
        return set(self.chosen) == {IMPACT}

    def names(self, metric: str) -> bool:
        return not self.chosen or metric in self.chosen

    def covers(self, metric: str) -> bool:
        """By name, or through any criterion."""
        return not self.chosen or metric in self.metrics

    def covers_gaps(self, metric: str) -> bool:
        """By name, or through a criterion that is a difference."""
        differences = (CRITERIA[name] for name in self.criteria if CRITERIA[name].form != "ratio")
        return self.names(metric) or any(metric in own.rates for own in differences)
