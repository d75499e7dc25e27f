"""A user's table after it has been read and checked."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from fairboot.core.outcomes import Outcomes
from fairboot.core.sample import Outputs
from fairboot.core.summary import Attribute
from fairboot.limits import check_expansion

if TYPE_CHECKING:
    import pandas as pd

# The arrays that may be None.
BY_ROW = ("label", "weight", "cluster", "crossed", "target", "test", "file", "row")
UNSAID_FAVORABLE = (
    "Who is harmed depends on whether a positive decision is good to get: "
    "set `favorable` (--favorable or --adverse), or `assistive` (--assistive) if it brings help"
    " to those in need."
)


@dataclass(frozen=True)
class Dataset:
    """The rows that were kept, with everything about them that a later stage needs."""

    attributes: list[Attribute]
    label: np.ndarray | None = None
    favorable: bool | None = None
    weight: np.ndarray | None = None
    weight_square: np.ndarray | None = None  # its mean, where a row stands for unequal weights
    cluster: np.ndarray | None = None  # codes from 0
    crossed: np.ndarray | None = None  # the same for a second kind of cluster
    count: np.ndarray | None = None  # how many people each row stands for
    decisions: dict[str, np.ndarray] = field(default_factory=dict)  # by model
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # by model, where it has them
    values: dict[str, np.ndarray] = field(default_factory=dict)  # by model, in place of decisions
    target: np.ndarray | None = None  # the numeric label of values, or an amount of need
    thresholds: dict[str, float] | None = None  # by model, where one is fixed
    stages: tuple[Attribute, ...] = ()  # of a funnel
    classes: tuple[Attribute, ...] = ()  # the true and the predicted, in place of decisions
    stratum: Attribute | None = None  # the controls' values together
    conditions: list[Attribute] = field(default_factory=list)  # of a scan, by column
    period: Attribute | None = None  # of a monitor
    # float64 with NaN for missing, or category of text; holds the sensitive columns too
    features: "pd.DataFrame | None" = None
    sources: dict[str, list[str]] = field(default_factory=dict)  # each attribute's columns
    test: np.ndarray | None = None  # marks the rows of a fixed test set
    # In a study, where each row was read: an index into `files`, and its place there, from 0.
    file: np.ndarray | None = None
    row: np.ndarray | None = None
    files: list[str] = field(default_factory=list)
    rows_read: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # rows, by reason
    unknown: dict[str, int] = field(default_factory=dict)  # rows with no group, by attribute
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.attributes[0].codes)

    @property
    def people(self) -> int:
        """The rows, each as often as its count says."""
        return len(self) if self.count is None else int(self.count.sum())

    def uncounted(self) -> "Dataset":
        """The same data with a row for each person, as splitting and fitting need."""
        if self.count is None:
            return self
        check_expansion(self.people)
        rows = np.repeat(np.arange(len(self)), self.count)
        return replace(self._take(rows), count=None, weight_square=None)

    def divided(self, selected: np.ndarray) -> "Dataset":
        """With a row for so many of each row's people, who were selected, and one for the rest."""
        assert self.count is not None
        count = np.column_stack([selected, self.count - selected]).ravel()
        places = np.flatnonzero(count)
        decisions = dict.fromkeys(self.decisions, places % 2 == 0)
        return replace(self._take(places // 2), count=count[places], decisions=decisions)

    def spread(self, mean: np.ndarray, deviation: np.ndarray) -> "Dataset":
        """With each row's people in two halves, whose values have this mean and deviation."""
        assert self.count is not None
        upper = np.where(deviation > 0, self.count // 2, 0)
        count = np.column_stack([upper, self.count - upper])
        steps = np.sqrt(count[:, ::-1] / count.clip(1)) * [1, -1] * deviation[:, None]
        places = np.flatnonzero(count)
        values = dict.fromkeys(self.values, (mean[:, None] + steps).ravel()[places])
        return replace(self._take(places // 2), count=count.ravel()[places], values=values)

    def _take(self, rows: np.ndarray) -> "Dataset":
        optional = {name: getattr(self, name) for name in (*BY_ROW, "weight_square", "count")}
        return replace(
            self,
            attributes=[attribute.take(rows) for attribute in self.attributes],
            period=self.period and self.period.take(rows),
            decisions={name: values[rows] for name, values in self.decisions.items()},
            scores={name: values[rows] for name, values in self.scores.items()},
            values={name: values[rows] for name, values in self.values.items()},
            stratum=self.stratum and self.stratum.take(rows),
            stages=tuple(stage.take(rows) for stage in self.stages),
            classes=tuple(side.take(rows) for side in self.classes),
            conditions=[column.take(rows) for column in self.conditions],
            features=None if self.features is None else self.features.iloc[rows],
            **{name: values[rows] for name, values in optional.items() if values is not None},
        )

    def outputs(self, attribute: Attribute, model: str) -> Outputs:
        """Of one of the models that it holds."""
        decides = model in self.decisions
        return Outputs(
            self.outcomes(attribute, self.decisions[model])
            if decides
            else self.undecided(attribute),
            decides,
            self.scores.get(model),
            self.values.get(model),
            self.target,
            self.stratum,
            (self.thresholds or {}).get(model),
            self.stages,
            self.classes,
        )

    def other_than(self, attribute: Attribute) -> list[Attribute]:
        return [other for other in self.attributes if other is not attribute]

    def undecided(self, attribute: Attribute) -> Outcomes:
        """What is known of every row, with no positive decision."""
        return self.outcomes(attribute, np.zeros(len(self), bool))

    def outcomes(
        self, attribute: Attribute, decision: np.ndarray, rows: np.ndarray | None = None
    ) -> Outcomes:
        """Decisions made on `rows` (all, if None), joined to what is known of those rows."""

        def pick(column: np.ndarray | None) -> np.ndarray | None:
            return column if column is None or rows is None else column[rows]

        return Outcomes(
            attribute if rows is None else attribute.take(rows),
            decision,
            pick(self.label),
            pick(self.weight),
            pick(self.cluster),
            self.favorable,
            pick(self.count),
            pick(self.weight_square),
            pick(self.crossed),
        )
