"""The paper's F-test: does fairness vary more than accuracy across the resamples?"""

import numpy as np
from scipy.special import fdtrc, fdtri, logit

from fairboot.core.records import NAN, Record

ROUNDING = 1e-12  # weighted sums that are equal on paper may differ by this much


def variance_ratio(fairness: np.ndarray, accuracy: np.ndarray, ideal: float = 1.0) -> Record:
    """Withhold perfectly fair resamples, shift both metrics to mean 0.5, and compare logits."""
    undefined = np.isnan(fairness) | np.isnan(accuracy)
    withheld = ~undefined & (np.abs(fairness - ideal) < ROUNDING)
    kept = np.stack([fairness, accuracy])[:, ~undefined & ~withheld]
    ratio, cause = NAN, None
    if undefined.all():
        cause = "undefined"
    elif kept.shape[1] == 0:
        cause = "all_withheld"
    elif kept.shape[1] == 1:
        cause = "one_left"
    elif (constant := np.ptp(kept, axis=1) < ROUNDING).any():
        cause = "constant_fairness" if constant[0] else "constant_accuracy"
    else:
        shifted = kept - kept.mean(axis=1, keepdims=True) + 0.5
        if ((shifted <= 0) | (shifted >= 1)).any():
            cause = "beyond_logit"
        else:
            variances = logit(shifted).var(axis=1, ddof=1)
            ratio = float(variances[0] / variances[1])
    freedom = max(kept.shape[1] - 1, 0)
    return {
        "ratio": ratio,
        "p_value": float(fdtrc(freedom, freedom, ratio)),
        "withheld": int(withheld.sum()),
        "undefined": int(undefined.sum()),
        "df": freedom,
        "cause": cause,
    }


def at_levels(record: Record, alphas: list[float]) -> Record:
    """The test with its one-sided critical value and outcome at each significance level."""
    outcomes: Record = {}
    for alpha in alphas:
        critical = float(fdtri(record["df"], record["df"], 1 - alpha))
        outcomes[f"critical_{alpha}"] = critical
        outcomes[f"significant_{alpha}"] = (
            None if np.isnan(record["ratio"]) else record["ratio"] > critical
        )
    passed = [alpha for alpha in alphas if outcomes[f"significant_{alpha}"]]
    return record | outcomes | {"smallest_alpha": min(passed, default=None)}
