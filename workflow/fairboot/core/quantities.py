"""The metrics of a group that are not rates of the confusion counts, and are in their own units."""

from dataclasses import dataclass
from typing import Literal

from fairboot.core.measures import is_own
from fairboot.core.metrics import RATES, Rate


@dataclass(frozen=True)
class Quantity:
    """`higher` says what a higher value means for a group; None if that is not known."""

    name: str
    title: str
    higher: Literal["more", "better", "worse"] | None

    def harmed(self, higher: str, lower: str, favorable: bool | None) -> str | None:
        """Which of two groups a gap harms; None if that hangs on something that was not said."""
        if self.higher is None or (self.higher == "more" and favorable is None):
            return None
        is_good = favorable if self.higher == "more" else self.higher == "better"
        return lower if is_good else higher


QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        Quantity("roc_auc", "ROC AUC", "better"),
        Quantity("brier_score", "Brier score", "worse"),
        # Too high a risk wrongs a defendant, and too low a risk a patient.
        Quantity("calibration_bias", "calibration bias", None),
        Quantity("mean", "mean", "more"),
        Quantity("mean_error", "mean error", "more"),
        Quantity("mean_absolute_error", "mean absolute error", "worse"),
    )
}
OF_SCORES = ("roc_auc", "brier_score", "calibration_bias")
OF_VALUES = ("mean", "mean_error", "mean_absolute_error")
MEANS = (*OF_VALUES, "brier_score", "calibration_bias")
WATCHABLE = [*RATES, *MEANS]  # by a scan or a monitor


def quantity(name: str) -> Quantity:
    return Quantity(name, name.rpartition(".")[2], None) if is_own(name) else QUANTITIES[name]


def group_metric(name: str) -> Rate | Quantity:
    return RATES.get(name) or quantity(name)


def is_quantity(name: str) -> bool:
    return is_own(name) or name in QUANTITIES
