"""What the comparisons of whole models show: of mitigations, and of less disparate alternatives."""

from dataclasses import dataclass
from statistics import mean
from typing import NamedTuple

from fairboot.core.metrics import CRITERIA
from fairboot.core.records import (
    BASELINE_KEYS,
    MODEL_KEYS,
    Record,
    grouped,
    is_missing,
    subject,
    where,
)
from fairboot.core.verdicts import WITHHELD
from fairboot.findings.evidence import Evidence


def trials(evidence: Evidence) -> list[Record]:
    """Each mitigated model against a model with none, in its dataset's first fairness metric.

    `accuracy` is that comparison in accuracy, `degenerate` marks one decision for nearly all, and
    `better_in` are all the criteria in which it is shown to be fairer. `worse_in` are the
    comparisons in which it is shown to be less so.
    """
    degenerate = set(map(subject, where(evidence.tables["fairness"], degenerate=True)))
    compared = where(evidence.tables["across_comparisons"], baseline_mitigation="none")
    records = []
    for rows in grouped(compared, *MODEL_KEYS, "attribute", *BASELINE_KEYS).values():
        if rows[0]["mitigation"] == "none" or where(rows, verdict=WITHHELD):
            continue
        criteria = [row for row in rows if row["metric"] in CRITERIA]
        records.append(
            criteria[0]
            | {"accuracy": where(rows, metric="accuracy")[0]}
            | {"degenerate": subject(rows[0]) in degenerate}
            | {"better_in": [row["metric"] for row in where(criteria, verdict="better")]}
            | {"worse_in": where(criteria, verdict="worse")}
        )
    return records


@dataclass(frozen=True)
class Effect:
    """What one mitigation did to the models of one dataset, for one attribute."""

    trials: list[Record]

    @property
    def metric(self) -> str:
        return self.trials[0]["metric"]

    @property
    def helped(self) -> int:
        return len(where(self.trials, verdict="better", degenerate=False))

    @property
    def hurt(self) -> int:
        return len(where(self.trials, verdict="worse"))

    @property
    def side_effects(self) -> list[Record]:
        """The comparisons in further criteria that show it to do harm."""
        harms = (harm for row in self.trials for harm in row["worse_in"])
        return [harm for harm in harms if harm["metric"] != self.metric]

    @property
    def cost(self) -> float:
        return -mean(row["accuracy"]["estimate"] for row in self.trials)

    @property
    def is_cost_shown(self) -> bool:
        return any(row["accuracy"]["verdict"] in ("better", "worse") for row in self.trials)

    @property
    def gain(self) -> float:
        """The mean move towards fairness, in the models for which that means anything."""
        sign = 1 if CRITERIA[self.metric].ideal else -1
        moves = [sign * row["estimate"] for row in self.trials if not row["degenerate"]]
        return mean([move for move in moves if not is_missing(move)] or [-1.0])

    @property
    def before_and_after(self) -> list[float]:
        """The criterion's two means; none if it is undefined."""
        rows = [row for row in self.trials if not is_missing(row["estimate"])]
        return [mean(row[key] for row in rows) for key in ("baseline_value", "value") if rows]


def effects(evidence: Evidence) -> list[list[Effect]]:
    """By dataset and attribute."""
    return [
        list(map(Effect, grouped(rows, "mitigation").values()))
        for rows in grouped(trials(evidence), "dataset", "attribute").values()
    ]


class Alternative(NamedTuple):
    """The less disparate of two models, and the least and the most accuracy that it loses."""

    side: str  # "model" or "baseline"
    loss: tuple[float, float] | None

    def is_as_accurate(self, margin: float) -> bool:
        return self.loss is not None and self.loss[1] <= margin


def less_disparate(fairness: Record, accuracy: Record | None) -> Alternative | None:
    """From two rows of `comparisons`."""
    if fairness["verdict"] == "better":
        return Alternative("model", (-accuracy["high"], -accuracy["low"]) if accuracy else None)
    if fairness["verdict"] == "worse":
        return Alternative("baseline", (accuracy["low"], accuracy["high"]) if accuracy else None)
    return None
