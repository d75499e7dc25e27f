"""Metrics that need more than confusion counts, and so are resampled row by row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from fairboot.core.metrics import divide, extremes
from fairboot.core.outcomes import Outcomes
from fairboot.core.sample import score_errors
from fairboot.core.summary import UNKNOWN, unit_of
from fairboot.seeds import Key
from fairboot.stats.resampling.resample import CHUNK_VALUES, draw_units
from fairboot.stats.resampling.scoring import Scored


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return divide((weights * values).sum(axis=-1), weights.sum(axis=-1))


def consistency(decision: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """For each row, the share of its neighbours that get the same decision."""
    return (decision[neighbours.reshape(len(decision), -1)] == decision[:, None]).mean(axis=1)


def roc_auc(score: np.ndarray, label: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a positive outscores a negative, ties counting half, for each weighting."""
    if len(score) == 0:
        return np.full(len(weights), np.nan)
    order = np.argsort(score, kind="stable")
    ties = np.unique(score[order], return_index=True)[1]
    positive, negative = (
        np.add.reduceat((weights * side)[:, order], ties, axis=1) for side in (label, ~label)
    )
    wins = (positive * (negative.cumsum(axis=1) - negative / 2)).sum(axis=1)
    return divide(wins, positive.sum(axis=1) * negative.sum(axis=1))


@dataclass(frozen=True)
class Rowwise:
    """A model's rows with what the wanted metrics need."""

    outcomes: Outcomes
    means: dict[str, np.ndarray]  # metrics that are a mean of one value a row
    score_metrics: list[str]
    score: np.ndarray | None = None
    # The user's functions of label, decision or score, and weight, with that second column.
    own: dict[str, tuple[Callable, np.ndarray]] = field(default_factory=dict)
    target: np.ndarray | None = None  # the label of a value

    def _of_own(self, metric: str, rows: np.ndarray, copies: np.ndarray) -> np.ndarray:
        function, output = self.own[metric]
        label = self.outcomes.label if self.target is None else self.target
        weight = self.outcomes.weight
        assert label is not None
        picks = (np.repeat(rows, drawn[rows].astype(int)) for drawn in copies)
        return np.array(
            [
                function(label[at], output[at], None if weight is None else weight[at])
                for at in picks
            ]
        )

    def _on_scores(self, metric: str, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        assert self.score is not None and self.outcomes.label is not None
        score, label = self.score[rows], self.outcomes.label[rows]
        if metric == "roc_auc":
            return roc_auc(score, label, weights[:, rows])
        return weighted_mean(score_errors(metric, score, label), weights[:, rows])

    def evaluate(self, copies: np.ndarray) -> Iterator[Scored]:
        """Every metric, for resamples × rows copies of each row."""
        outcomes, attribute = self.outcomes, self.outcomes.attribute
        weights = copies * (1.0 if outcomes.weight is None else outcomes.weight)
        weights *= attribute.codes != UNKNOWN
        if outcomes.label is not None:
            yield "accuracy", None, weighted_mean(outcomes.decision == outcomes.label, weights)
        for metric, values in self.means.items():
            yield metric, None, weighted_mean(values, weights)
        for metric in [*self.score_metrics, *self.own]:
            evaluate, given = (
                (self._of_own, copies) if metric in self.own else (self._on_scores, weights)
            )
            by_group = [
                evaluate(metric, np.flatnonzero(attribute.codes == group), given)
                for group in range(len(attribute.groups))
            ]
            if metric in self.own:
                smallest, largest = extremes(np.array(by_group).T)
                yield metric, None, largest - smallest
            else:
                yield metric, None, self._on_scores(metric, np.arange(copies.shape[1]), weights)
            for name, values in zip(attribute.groups, by_group, strict=True):
                yield metric, name, values
            for group in attribute.compared:
                gap = by_group[group] - by_group[attribute.reference]
                yield f"{metric}_gap", attribute.groups[group], gap

    def estimate(self) -> list[Scored]:
        return list(self.evaluate(np.ones((1, len(self.outcomes.decision)))))

    def resample(self, key: Key, start: int, stop: int) -> list[Scored]:
        unit = unit_of(len(self.outcomes.decision), self.outcomes.cluster)
        step = max(1, CHUNK_VALUES // len(unit))  # few clusters may hold many rows
        chunks = [
            list(self.evaluate(np.ascontiguousarray(drawn[at : at + step, unit])))
            for drawn in draw_units(np.ones(unit.max() + 1, int), key, start, stop)
            for at in range(0, len(drawn), step)
        ]
        return [
            (parts[0][0], parts[0][1], np.concatenate([values for _, _, values in parts]))
            for parts in zip(*chunks, strict=True)
        ]

    def bootstrap(self, key: Key, start: int, stop: int) -> list[Scored]:
        """Each metric's estimate, followed by its resamples."""
        both = zip(self.estimate(), self.resample(key, start, stop), strict=True)
        return [(*own[:2], np.concatenate([own[2], drawn[2]])) for own, drawn in both]
