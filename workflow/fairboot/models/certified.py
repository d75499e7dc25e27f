"""The mitigation `certified`: fit on some of the training rows, and certify on the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairboot.core.outcomes import Outcomes
from fairboot.core.sample import Outputs
from fairboot.core.standard import Standard
from fairboot.core.summary import UNKNOWN, Attribute
from fairboot.models.learners import Learner, predict
from fairboot.models.task import Prediction, Rows, Training
from fairboot.seeds import generator
from fairboot.stats.certifying.certificate import Certifying
from fairboot.stats.certifying.rules import Demand


@dataclass(frozen=True)
class CutOffs:
    """By group; none if nothing was certified. The model decides where there is no cut-off."""

    model: Any
    by_name: dict[str, float]
    needs_group: bool

    @property
    def chosen(self) -> dict[str, Any]:
        return {"certified": bool(self.by_name), "thresholds": self.by_name}

    def __call__(self, rows: Rows) -> Prediction:
        own = predict(self.model, rows.features)
        if not self.by_name or own.score is None:
            return own
        cut_offs = np.array(list(self.by_name.values()))
        decision = own.score >= cut_offs[rows.group]
        is_unknown = (rows.group == UNKNOWN) & self.needs_group
        return Prediction(np.where(is_unknown, own.chance, decision), own.score)


def certified(
    training: Training,
    learner: Learner,
    rates: list[str],
    standard: dict[str, Any],
    favorable: bool | None,
    by_group: bool,
    share: float,
) -> CutOffs:
    """The model is not fitted again afterwards, as the guarantee is for these very scores."""
    is_kept_back = generator(*learner.key, "certifying").random(len(training.label)) < share
    model = learner.fit(training.take(~is_kept_back))
    rows = training.take(is_kept_back)
    outcomes = Outcomes(Attribute("", training.group_names, rows.group), rows.label, rows.label)
    outputs = Outputs(outcomes, False, predict(model, rows.features).score)
    search = Certifying.of_scores(
        outputs, Demand.of(rates, Standard(**standard), favorable), by_group
    )
    if search.rule is None:
        return CutOffs(learner.fit(training), {}, False)
    cut_offs = zip(training.group_names, search.cut_offs(search.rule), strict=True)
    return CutOffs(model, dict(cut_offs), by_group)
