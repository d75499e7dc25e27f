"""Every metric that is a function of the confusion counts, each defined once.

Counts have the shape (..., groups, 4), so one call scores a sample or all its resamples.
A rate with an empty denominator is NaN, never 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from fairboot.core.cells import FN, FP, TN, TP

Form = Literal["difference", "degree", "ratio"]
ALL = (TN, FP, FN, TP)


def divide(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """The quotient, NaN where the denominator is 0 or missing."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def total(counts: np.ndarray, cells: tuple[int, ...]) -> np.ndarray:
    return reduce(np.add, (counts[..., cell] for cell in cells))


@dataclass(frozen=True)
class Share:
    """A proportion: the `hits` cells among the `among` cells, which are rows `of` one kind."""

    hits: tuple[int, ...]
    among: tuple[int, ...]
    of: str

    @property
    def misses(self) -> tuple[int, ...]:
        return tuple(cell for cell in self.among if cell not in self.hits)

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        return divide(total(counts, self.hits), total(counts, self.among))


@dataclass(frozen=True)
class Rate:
    """A group's metric: the mean of shares with disjoint denominators, through a rising function.

    `higher` says what a higher value means for a group, which decides who is harmed. A gap that
    `can_mislead` often comes from base rates alone, and falls on the better-treated group.
    """

    name: str
    title: str
    shares: tuple[Share, ...]
    higher: Literal["more positives", "fewer positives", "better"]
    transform: Callable[[np.ndarray], np.ndarray] = lambda share: share
    needs_label: bool = True
    can_mislead: bool = False

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        summed = reduce(np.add, (share(counts) for share in self.shares))
        return self.transform(summed if len(self.shares) == 1 else summed / len(self.shares))

    def denominator(self, counts: np.ndarray) -> np.ndarray:
        return reduce(np.add, (total(counts, share.among) for share in self.shares))

    def higher_harms(self, favorable: bool) -> bool:
        """Whether, of two groups, the one with the higher value is the one that is harmed."""
        return self.higher == ("fewer positives" if favorable else "more positives")

    def harmed(self, higher: str, lower: str, favorable: bool | None) -> str | None:
        """Which of two groups a gap harms; None if that hangs on something that was not said."""
        if self.can_mislead or (favorable is None and self.higher != "better"):
            return None
        return higher if self.higher_harms(bool(favorable)) else lower


_POSITIVES = (FN, TP), "positive_labels"
_NEGATIVES = (TN, FP), "negative_labels"
_TPR = Share((TP,), *_POSITIVES)
_TNR = Share((TN,), *_NEGATIVES)

RATES: dict[str, Rate] = {
    rate.name: rate
    for rate in (
        Rate("accuracy", "accuracy", (Share((TN, TP), ALL, "rows"),), "better"),
        Rate("balanced_accuracy", "balanced accuracy", (_TPR, _TNR), "better"),
        Rate(
            "selection_rate",
            "selection rate",
            (Share((FP, TP), ALL, "rows"),),
            "more positives",
            needs_label=False,
        ),
        Rate("true_positive_rate", "true positive rate", (_TPR,), "more positives"),
        Rate(
            "false_positive_rate",
            "false positive rate",
            (Share((FP,), *_NEGATIVES),),
            "more positives",
        ),
        Rate(
            "false_negative_rate",
            "false negative rate",
            (Share((FN,), *_POSITIVES),),
            "fewer positives",
        ),
        Rate("true_negative_rate", "true negative rate", (_TNR,), "fewer positives"),
        # Higher precision means that the group had to clear a higher bar for a positive decision.
        Rate(
            "precision",
            "precision",
            (Share((TP,), (FP, TP), "positive_decisions"),),
            "fewer positives",
            can_mislead=True,
        ),
        Rate(
            "negative_predictive_value",
            "negative predictive value",
            (Share((TN,), (TN, FN), "negative_decisions"),),
            "more positives",
            can_mislead=True,
        ),
        # F1 is a rising function of the Jaccard index, which is a true proportion.
        Rate(
            "f1",
            "F1 score",
            (Share((TP,), (FP, FN, TP), "positives"),),
            "better",
            transform=lambda jaccard: 2 * jaccard / (1 + jaccard),
            can_mislead=True,
        ),
    )
}
# The confusion cells of each kind of row that a rate can be taken among.
DENOMINATORS = {share.of: share.among for rate in RATES.values() for share in rate.shares}
SELECTION = RATES["selection_rate"]
# Each is 1 less the rate that it maps to, and so shows nothing new.
COMPLEMENTS = {
    "false_negative_rate": "true_positive_rate",
    "true_negative_rate": "false_positive_rate",
}
NON_SELECTION = Rate(
    "non_selection_rate",
    "rate of negative decisions",
    (Share((TN, FN), ALL, "rows"),),
    "fewer positives",
    needs_label=False,
)


def extremes(by_group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smallest and largest value over the last axis; NaN unless two groups have one."""
    groups = [by_group[..., group] for group in range(by_group.shape[-1])]
    if len(groups) == 2:
        return np.minimum(groups[0], groups[1]), np.maximum(groups[0], groups[1])
    enough = reduce(np.add, (~np.isnan(group) * 1 for group in groups)) >= 2
    return (
        np.where(enough, reduce(np.fmin, groups), np.nan),
        np.where(enough, reduce(np.fmax, groups), np.nan),
    )


@dataclass(frozen=True)
class Criterion:
    """One number for how unequal the groups are, on the worst of its `rates`.

    A difference is largest − smallest, a degree is 1 − that, a ratio is smallest ÷ largest.
    """

    name: str
    title: str
    rates: tuple[str, ...]
    form: Form

    @property
    def ideal(self) -> float:
        return 0.0 if self.form == "difference" else 1.0

    @property
    def needs_label(self) -> bool:
        return any(RATES[rate].needs_label for rate in self.rates)

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        return self.of_extremes([extremes(RATES[rate](counts)) for rate in self.rates])

    def of_extremes(self, ranges: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The criterion, from the `extremes` of each of its rates."""
        if self.form == "ratio":
            return reduce(np.minimum, (divide(low, high) for low, high in ranges))
        difference = reduce(np.maximum, (high - low for low, high in ranges))
        return 1 - difference if self.form == "degree" else difference


def _criterion(name: str, form: Form, *rates: str) -> Criterion:
    return Criterion(name, name.replace("_", " "), rates, form)


NAMED_CRITERIA: dict[str, Criterion] = {
    criterion.name: criterion
    for criterion in (
        _criterion("degree_of_fairness", "degree", "true_positive_rate"),
        _criterion("equal_opportunity_difference", "difference", "true_positive_rate"),
        _criterion("demographic_parity_difference", "difference", "selection_rate"),
        _criterion(
            "equalized_odds_difference", "difference", "true_positive_rate", "false_positive_rate"
        ),
        _criterion("predictive_parity_difference", "difference", "precision"),
        _criterion("disparate_impact", "ratio", "selection_rate"),
    )
}

CRITERIA: dict[str, Criterion] = NAMED_CRITERIA | {
    f"{rate.name}_{form}": Criterion(
        f"{rate.name}_{form}",
        f"{rate.title} {form}",
        (rate.name,),
        form,
    )
    for rate in RATES.values()
    for form in ("difference", "ratio")
}
ON_REQUEST = "equalized_odds_ratio"  # a study's summary lists it only if `metrics` names it
CRITERIA[ON_REQUEST] = _criterion(ON_REQUEST, "ratio", "true_positive_rate", "false_positive_rate")

IMPACT = "disparate_impact"


def usual_rates(assistive: bool) -> list[str]:
    """Those that are followed by stratum, cut-off, subgroup or period, unless others are named."""
    if assistive:
        return ["true_positive_rate"]
    return [SELECTION.name, "true_positive_rate", "false_positive_rate"]


def plain_form(name: str) -> str:
    """One name for a rate and its complement. Impact ratios are of the selection rate."""
    return SELECTION.name if name == IMPACT else COMPLEMENTS.get(name, name)


def metrics_behind(name: str) -> tuple[str, ...]:
    """A criterion stands for the gaps in its rates."""
    return CRITERIA[name].rates if name in CRITERIA else (name,)


_OF_RATES = {
    "tpr": "true_positive_rate",
    "fpr": "false_positive_rate",
    "fnr": "false_negative_rate",
    "tnr": "true_negative_rate",
    "npv": "negative_predictive_value",
    "ppv": "precision",
    "recall": "true_positive_rate",
    "sensitivity": "true_positive_rate",
    "specificity": "true_negative_rate",
    "recall_score": "true_positive_rate",
} | {f"{name}_score": name for name in ("accuracy", "balanced_accuracy", "precision", "f1")}
# Other names that users may write for a metric, such as scikit-learn's and fairlearn's.
ALIASES = {
    "equal_opportunity": "degree_of_fairness",
    "demographic_parity": "demographic_parity_difference",
    "equalized_odds": "equalized_odds_difference",
    "predictive_parity": "predictive_parity_difference",
    "demographic_parity_ratio": IMPACT,
    "equal_opportunity_ratio": "true_positive_rate_ratio",
    "auc": "roc_auc",
    "roc_auc_score": "roc_auc",
    "brier_score_loss": "brier_score",
    "mean_prediction": "mean",
    "mae": "mean_absolute_error",
    "rmse": "root_mean_squared_error",
    "f1_macro": "macro_f1",
} | {
    f"{other}{form}": f"{name}{form}"
    for other, name in _OF_RATES.items()
    for form in ("", "_difference", "_ratio")
}
