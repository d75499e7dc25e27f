"""Which metrics are judged, by the findings and by a gate alike."""

from collections.abc import Sequence

from fairboot.core.measures import is_own
from fairboot.core.metrics import CRITERIA, IMPACT, RATES, SELECTION, metrics_behind, plain_form
from fairboot.core.quantities import MACRO_F1

MISSED = "false_negative_rate"
FLAGGED = "false_positive_rate"
# By whether a positive decision is favorable, and led by the error that hurts.
_HARMS = {
    True: [MISSED, SELECTION.name, FLAGGED],
    False: [FLAGGED, SELECTION.name, MISSED],
    None: [SELECTION.name, FLAGGED, MISSED],
}
# Precision, accuracy and the Brier score are absent, since they move with a group's base rate.
_OF_NUMBERS = [
    "calibration_bias",
    "calibration_slope",
    "need_at_equal_score",
    "roc_auc",
    "mean_absolute_error",
    "mean_error",
    "mean",
]


def harms(favorable: bool | None, assistive: bool) -> list[str]:
    """Where the direction makes a gap a harm. A sicker group should get more care."""
    return ([MISSED] if assistive else _HARMS[favorable]) + _OF_NUMBERS


def behind(chosen: Sequence[str]) -> list[str]:
    """A criterion stands for its rates, and one that is a ratio holds them to the ratio's limit."""
    metrics: list[str] = []
    for name in chosen:
        metrics += [name] if name == IMPACT else metrics_behind(name)
        if name != IMPACT and name in CRITERIA and CRITERIA[name].form == "ratio":
            metrics += [f"{rate}_ratio" for rate in metrics_behind(name)]
    return list(dict.fromkeys(metrics))


def rates_among(judged: Sequence[str]) -> list[str]:
    metrics = (SELECTION.name if name == IMPACT else name for name in judged)
    return list(dict.fromkeys(name for name in metrics if name in RATES))


def certified_metrics(chosen: Sequence[str] | None, favorable: bool | None) -> list[str]:
    """By default, the harm that leads."""
    return behind(chosen or _HARMS[favorable][:1])


def with_studied(judged: list[str], measures: Sequence[str]) -> list[str]:
    """A study's fairness metrics are judged too, since it was run for them."""
    studied = behind([name for name in measures if name in CRITERIA or is_own(name)])
    there = set(map(plain_form, judged))
    return judged + [name for name in studied if plain_form(name) not in there]


def judged_metrics(
    chosen: Sequence[str] | None,
    favorable: bool | None,
    assistive: bool,
    preset: str | None = None,
    multiclass: bool = False,
) -> list[str]:
    """In the order in which they lead. A model is judged on those of them that it has."""
    if chosen:
        return behind(chosen)
    if multiclass:
        return ["accuracy", MACRO_F1, "true_positive_rate"]
    return [IMPACT] if preset else harms(favorable, assistive)
