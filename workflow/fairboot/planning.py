"""How many rows an audit needs, worked out before any data exist."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from fairboot.errors import InputError
from fairboot.limits import MAX_GROUPS
from fairboot.stats import intervals
from fairboot.stats import power as sizing
from fairboot.stats.critical import pair_alpha


def _require(holds: bool, name: str, value: object, rule: str) -> None:
    if not holds:
        raise InputError(f"{name} is {value}, but must be {rule}.")


def _shares(groups: int | Mapping[str, float]) -> pd.Series:
    count = groups if isinstance(groups, int) else len(groups)
    _require(2 <= count <= MAX_GROUPS, "The number of groups", count, f"from 2 to {MAX_GROUPS:,}")
    if isinstance(groups, int):
        groups = {f"group {number + 1}": 1.0 for number in range(count)}
    for name, share in groups.items():
        _require(0 < share < np.inf, f"The share of {name}", share, "above 0")
    shares = pd.Series(groups, dtype=float)
    return shares / shares.sum()


def plan(
    *,
    rate: float = 0.5,
    gap: float | None = None,
    margin: float | None = None,
    rows: int | None = None,
    tolerance: float = 0.0,
    groups: int | Mapping[str, float] = 2,
    prevalence: float = 1.0,
    design_effect: float = 1.0,
    power: float = 0.8,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """The rows needed in each group, for the intervals that `audit` gives.

    Give one of `gap` (the true group − reference gap, for the chance `power` of the right verdict
    against `tolerance`; a tolerance of 0 asks only whether the gap is real), `margin` (the wanted
    half-width of each gap's interval) or `rows` (a total, to learn what it can detect).

    `rate` is the rate in the reference group, which is the largest. `groups` is a number of equal
    groups, or each group's share. `prevalence` is the share of rows in the rate's denominator, such
    as the positive labels for a true positive rate. `design_effect` is the factor by which weights
    or clusters inflate the variance.
    """
    if sum(goal is not None for goal in (gap, margin, rows)) != 1:
        raise InputError("Give exactly one of gap, margin and rows.")
    for name, value in {"rate": rate, "power": power, "confidence": confidence}.items():
        _require(0 < value < 1, name, value, "between 0 and 1")
    _require(0 <= tolerance < 1, "tolerance", tolerance, "at least 0 and below 1")
    _require(0 < prevalence <= 1, "prevalence", prevalence, "above 0 and at most 1")
    _require(1 <= design_effect < np.inf, "design_effect", design_effect, "at least 1")
    _require(0 <= rate + (gap or 0) <= 1, "rate + gap", rate + (gap or 0), "from 0 to 1")
    _require(margin is None or 0 < margin < 1, "margin", margin, "between 0 and 1")
    _require(rows is None or rows > 0, "rows", rows, "above 0")

    shares = _shares(groups)
    alpha, reference = pair_alpha(1 - confidence, len(shares)), int(shares.argmax())
    others = np.arange(len(shares)) != reference
    base, true = np.full(len(shares), rate), np.full(len(shares), rate + (gap or 0))

    def groups_at(total: np.ndarray) -> tuple[sizing.Group, sizing.Group]:
        size = np.ceil(total * shares.to_numpy()) * prevalence / design_effect
        return sizing.Group(true, size), sizing.Group(base, np.full(len(size), size[reference]))

    def chance(total: np.ndarray) -> np.ndarray:
        return sizing.power(*groups_at(total), alpha, tolerance)

    def checked_chance(total: np.ndarray) -> np.ndarray:
        """Simulated for the smallest groups, which decide the plan."""
        counts = np.ceil(np.ceil(total * shares.to_numpy()) / design_effect).astype(int)
        hardest = counts[others].min()
        found = sizing.simulated_power(
            (true[0], rate), (hardest, counts[reference]), prevalence, alpha, tolerance
        )
        return np.where(counts == hardest, found, np.maximum(chance(total), found))

    def half_width(total: np.ndarray) -> np.ndarray:
        one, other = groups_at(total)
        _, low, high = intervals.gap(*one, *other, alpha)
        return (high - low) / 2

    def least_total(
        met: Callable[[np.ndarray], np.ndarray], low: float, high: float, steps: int
    ) -> np.ndarray:
        found = sizing.smallest(
            lambda total: np.asarray(met(total)[others].all()), np.array(low), np.array(high), steps
        )
        if np.isnan(found):
            raise InputError(
                "No number of rows is enough: the gap lies at the tolerance, or the margin is too "
                "small. Move the gap away from the tolerance, or widen the margin."
            )
        return found

    if margin is not None:
        total = least_total(lambda total: half_width(total) <= margin, 2, 1e10, 30)
    elif gap is not None:
        rough = float(least_total(lambda total: chance(total) >= power, 2, 1e10, 30))
        total = least_total(lambda total: checked_chance(total) >= power, rough / 3, rough * 3, 11)
    else:
        total = np.array(rows)
    one, other = groups_at(total)
    by_gap = {
        "power": checked_chance(total) if gap is not None else np.nan,
        "margin": half_width(total),
        "detectable_gap": sizing.detectable_gap(one.size, other, alpha, power, tolerance),
    }
    needed = np.ceil(total * shares.to_numpy())
    return pd.DataFrame(
        {
            "group": shares.index,
            "reference": ~others,
            "rows": needed.astype(int),
            "n": np.round(needed * prevalence).astype(int),
        }
        | {name: np.where(others, values, np.nan) for name, values in by_gap.items()}
    )
