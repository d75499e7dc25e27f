"""A metric that is named by its import path, and has scikit-learn's signature."""

import inspect
import pkgutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairboot.errors import InputError

UNCALIBRATED = (
    "{} is your own metric. Its intervals come from a plain bootstrap of rows, and have none of"
    " fairboot's calibration."
)
_SCORES = ("y_score", "y_prob", "y_proba", "y_pred_proba", "score", "scores")


@dataclass(frozen=True)
class OwnMetric:
    """It is called for one group at a time, with decisions, or scores if it names them so."""

    name: str
    function: Callable
    on_scores: bool

    def __call__(self, label: np.ndarray, output: np.ndarray, weight: np.ndarray | None) -> float:
        """NaN where it is undefined, which scikit-learn only warns of."""
        if len(label) == 0:
            return np.nan
        weights = {} if weight is None else {"sample_weight": weight}
        if label.dtype == bool:
            label = label.astype(int)
            output = output if self.on_scores else output.astype(int)
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                value = float(self.function(label, output, **weights))
        except ZeroDivisionError:
            return np.nan
        except Exception as error:  # a user's function can raise anything
            raise InputError(
                f"the metric {self.name} failed on {len(label):,} rows ({type(error).__name__}:"
                f" {error}). It should take y_true and y_pred, and sample_weight if there are"
                " weights, and give one number, or NaN where it is undefined."
            ) from None
        is_undefined = any(w.category.__name__ == "UndefinedMetricWarning" for w in caught)
        return value if np.isfinite(value) and not is_undefined else np.nan


def own_metric(name: str, function: Callable | None = None) -> OwnMetric:
    """Import it, unless the function is given, and check its signature."""
    try:
        function = function or pkgutil.resolve_name(name)
        signature = inspect.signature(function)
    except Exception as error:  # importing a user's module can raise anything
        raise InputError(
            f"cannot import the metric {name!r} ({type(error).__name__}: {error}). Give the full"
            " import path of a function."
        ) from None
    try:
        signature.bind("y_true", "y_pred")
    except TypeError as error:
        raise InputError(
            f"the metric {name!r} cannot be called with y_true and y_pred alone ({error}). It is"
            " computed for one group at a time, and fairboot compares the groups."
        ) from None
    return OwnMetric(
        name, function, any(word in _SCORES for word in list(signature.parameters)[1:2])
    )
