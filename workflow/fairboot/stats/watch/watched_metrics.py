"""The metrics that a scan searches, or a monitor follows."""

from fairboot.core.metrics import ALIASES, RATES, usual_rates
from fairboot.core.quantities import WATCHABLE
from fairboot.core.sample import Outputs
from fairboot.errors import InputError, suggest
from fairboot.stats.estimators import quantities


def watched_metrics(outputs: Outputs, chosen: list[str] | None, assistive: bool) -> list[str]:
    """Those of a scan or a monitor: the chosen, which must apply, or else the usual ones."""
    labelled = outputs.outcomes.label is not None
    rates = [name for name, rate in RATES.items() if labelled or not rate.needs_label]
    possible = rates if outputs.decides else []
    usual = [name for name in usual_rates(assistive) if name in possible]
    means = [metric.name for metric in quantities.possible(outputs) if metric.is_mean]
    possible += means
    # The Brier score moves with a group's base rate.
    usual = usual or [name for name in means if name != "brier_score"]
    chosen = chosen and [ALIASES.get(name, name) for name in chosen]
    for name in chosen or ():
        if name not in WATCHABLE:
            raise InputError(
                f"A scan or a monitor takes a rate or a plain mean, which {name!r} is not."
                f" {suggest(name, WATCHABLE, are_metrics=True)}"
            )
    metrics = chosen or usual
    if not metrics:
        raise InputError(
            "These scores leave a scan or a monitor nothing to compare. Add a threshold or, if"
            " they are probabilities, a label."
        )
    for name in metrics:
        if name not in possible:
            raise InputError(
                f"The metric {name!r} needs a label, decisions, probabilities or a value that were"
                " not given. These columns allow:"
                f" {', '.join(possible) or 'none; add a threshold'}."
            )
    return list(dict.fromkeys(metrics))
