"""A fairness metric as a scorer of scikit-learn's."""

import warnings
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from fairboot.api.auditing import audit
from fairboot.core.metrics import ALIASES, CRITERIA, RATES
from fairboot.errors import InputError
from fairboot.spec.section import Section, one_of, validate
from fairboot.stats.certifying.rules import Rules

LEAST_INFORMEDNESS = 0.1  # true less false positive rate, of a model that tells people apart


class _Scoring(Section):
    metric: Annotated[str, one_of([*CRITERIA, *RATES], ALIASES)]
    limit: float | None = Field(None, ge=0, le=1)


def fairness_score(
    y_true: Any,
    y_pred: Any,
    *,
    metric: str,
    limit: float | None,
    options: dict[str, Any],
    sensitive_features: Any = None,
    sample_weight: Any = None,
) -> float:
    if sensitive_features is None:
        raise InputError(
            "The scorer got no groups. Call sklearn.set_config(enable_metadata_routing=True), and"
            " give `sensitive_features` to `fit`, or in `params`."
        )
    arrays = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight}
    dataset = audit(**arrays, sensitive_features=sensitive_features, **options).dataset
    if "y_pred" not in dataset.decisions or len(dataset.attributes) > 1:
        raise InputError("A scorer takes binary decisions and one attribute. Use `audit` instead.")
    cells = dataset.outcomes(dataset.attributes[0], dataset.decisions["y_pred"]).summary.totals
    criterion, rule = CRITERIA[metric], Rules(cells, np.zeros(0))
    for rate in criterion.rates:
        for group in np.compress(np.isnan(RATES[rate](cells)), dataset.attributes[0].groups):
            lack = f"{str(group)!r} has no {RATES[rate].title} in these rows"
            warnings.warn(f"{lack}, so the score leaves that out.", stacklevel=1)
    is_gap = criterion.form == "difference"
    worst = -1.0 if is_gap or limit is not None else 0.0
    if not (rule.divides and rule.informedness >= LEAST_INFORMEDNESS):
        return worst
    fairness = float(criterion(cells))
    if limit is None:
        return -fairness if is_gap else fairness
    excess = fairness - limit if is_gap else limit - fairness
    return float(rule.accuracy) if excess <= 0 else -excess


def scorer(metric: str, limit: float | None = None, **options: Any) -> Any:
    """A scorer for `cross_validate` or `GridSearchCV`, for which greater is better.

    It asks for `sensitive_features` by metadata routing. A model that hardly tells people apart
    has no gap, and so gets the worst possible score. The score is a point estimate: `audit` or
    `certify` the chosen model on other rows.

    Parameters
    ----------
    metric
        A criterion, such as "equalized_odds_difference" or "demographic_parity_ratio". A rate
        stands for its difference. The score is a ratio as it is, or a difference negated.
    limit
        The largest acceptable difference, or the least ratio. The score is then the accuracy of a
        model within it, and for any other, minus how far it is beyond.
    **options
        Those of `audit` that say what the values mean, such as `positive`.

    Returns
    -------
    callable
        For `scoring`. To weight the rows, call its `set_score_request(sample_weight=True)`.
    """
    from sklearn import config_context
    from sklearn.metrics import make_scorer

    checked = validate(_Scoring, {"metric": metric, "limit": limit})
    name = checked.metric if checked.metric in CRITERIA else f"{checked.metric}_difference"
    made = make_scorer(fairness_score, metric=name, limit=checked.limit, options=options)
    with config_context(enable_metadata_routing=True):
        return made.set_score_request(sensitive_features=True)
