"""The metrics of a group that are not rates of the confusion counts, and are in their own units."""

from dataclasses import dataclass
from typing import Literal

from fairboot.core.measures import is_own
from fairboot.core.metrics import RATES, Rate


@dataclass(frozen=True)
class Quantity:
    """A metric's definition. Its estimator is in stats/estimators/quantities.py.

    Attributes
    ----------
    higher
        What a higher value means for a group; None if that is not known.
    needs
        Among "value", "score", "probability", "label", "need" (a label of either kind) and
        "threshold".
    is_mean
        Whether it is the mean of something in each row, and so can be adjusted, scanned and
        monitored.
    is_usual
        Whether it is worked out without being named.
    has_ratio
        Whether the ratio of two groups means something, if their values are positive.
    least_tolerance
        For a metric on whose scale a tolerance that suits a rate would be far too tight.
    """

    name: str
    title: str
    higher: Literal["more", "better", "worse"] | None
    needs: frozenset[str] = frozenset()
    is_mean: bool = True
    is_usual: bool = True
    has_ratio: bool = True
    least_tolerance: float = 0.0

    def higher_harms(self, favorable: bool) -> bool:
        """Whether, of two groups, the one with the higher value is the one that is harmed."""
        return not favorable if self.higher == "more" else self.higher == "worse"

    def harmed(self, higher: str, lower: str, favorable: bool | None) -> str | None:
        """Which of two groups a gap harms; None if that hangs on something that was not said."""
        if self.higher is None or (self.higher == "more" and favorable is None):
            return None
        return higher if self.higher_harms(bool(favorable)) else lower


CALIBRATION = "calibration_bias"  # whose ratio is that of observed ÷ expected
SLOPE = "calibration_slope"
NEED = "need_at_equal_score"
NET_BENEFIT = "net_benefit"
MACRO_F1 = "macro_f1"
_VALUE = frozenset({"value"})
_ERRORS = frozenset({"value", "label"})
_RANKING = frozenset({"score", "label"})
_RISKS = _RANKING | {"probability"}

QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        Quantity("roc_auc", "ROC AUC", "better", _RANKING, is_mean=False, has_ratio=False),
        Quantity("brier_score", "Brier score", "worse", _RISKS),
        Quantity(CALIBRATION, "calibration bias", "more", _RISKS),
        Quantity(SLOPE, "calibration slope", None, _RISKS, is_mean=False, least_tolerance=0.25),
        Quantity(NEED, "need at equal score", "worse", frozenset({"score", "need"}), is_mean=False),
        Quantity(
            NET_BENEFIT, "net benefit", None, _RISKS | {"threshold"}, is_mean=False, has_ratio=False
        ),
        Quantity(
            MACRO_F1, "macro F1", "better", frozenset({"classes"}), is_mean=False, has_ratio=False
        ),
        Quantity("mean", "mean", "more", _VALUE),
        Quantity("mean_error", "mean error", "more", _ERRORS, has_ratio=False),
        Quantity("mean_absolute_error", "mean absolute error", "worse", _ERRORS),
        Quantity(
            "root_mean_squared_error",
            "root mean squared error",
            "worse",
            _ERRORS,
            is_mean=False,
            is_usual=False,
        ),
    )
}
OF_SCORES = tuple(name for name, metric in QUANTITIES.items() if "score" in metric.needs)
RESAMPLED_SCORES = ("roc_auc", "brier_score", CALIBRATION)  # of trained models
OF_VALUES = tuple(name for name, metric in QUANTITIES.items() if "value" in metric.needs)
MEANS = tuple(name for name in (*OF_VALUES, *OF_SCORES) if QUANTITIES[name].is_mean)
# With several classes: those of each against the rest.
CLASS_RATES = ("true_positive_rate", "precision", "false_positive_rate", "selection_rate")
OF_CLASSES = ("accuracy", MACRO_F1, *CLASS_RATES)
WATCHABLE = [*RATES, *MEANS]  # by a scan or a monitor


def usual_of_scores(decides: bool, assistive: bool) -> list[str]:
    """Those that an existing model's score gets, where they are possible, unless any are named."""
    if assistive:
        return list(OF_SCORES)
    return [] if decides else [*RESAMPLED_SCORES, SLOPE]


def quantity(name: str) -> Quantity:
    if is_own(name):
        return Quantity(name, name.rpartition(".")[2], None, is_mean=False, has_ratio=False)
    return QUANTITIES[name]


def group_metric(name: str) -> Rate | Quantity:
    return RATES.get(name) or quantity(name)


def is_quantity(name: str) -> bool:
    return is_own(name) or name in QUANTITIES
