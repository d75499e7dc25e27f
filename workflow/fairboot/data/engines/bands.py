"""Numbers that all differ are counted in narrow bands, so that few rows come back.

A band of values comes with the sums that give its mean and variance exactly. Bands of scores show
where a median or a top share lies, and a second count then keeps each score in that *window*.
"""

from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from fairboot.data.columns.cut_offs import Window

BANDS_AN_E_FOLD = 32  # of the distance from the centre
SAMPLE = 10_000


class Banding(NamedTuple):
    """What the rows of a band share, what is summed over them, and what else is asked of them."""

    keys: list[nw.Expr]
    summed: dict[str, nw.Expr]
    extremes: dict[str, nw.Expr]


def _centre(sample: nw.LazyFrame, number: nw.Expr, share: float) -> float:
    """Any would do, but bands are narrowest near it."""
    seen = sample.head(SAMPLE).select(number).collect(backend="pyarrow").to_native()[0].to_numpy()
    seen = seen[np.isfinite(seen)]
    return float(np.quantile(seen, share, method="lower")) if len(seen) else 0.0


def _band(distance: nw.Expr) -> list[nw.Expr]:
    size = nw.when(distance != 0).then(distance.abs())
    return [distance > 0, (size.log() * BANDS_AN_E_FOLD).floor()]


def of_values(sample: nw.LazyFrame, value: nw.Expr, weight: nw.Expr, is_logged: bool) -> Banding:
    value = nw.when(value > 0).then(value).log() if is_logged else value
    centre = _centre(sample, value, 0.5)
    distance = value - centre
    summed = {"mass": weight, "first": weight * distance, "second": weight * distance * distance}
    about = {"lowest": value.min(), "highest": value.max(), "centre": nw.len() * 0.0 + centre}
    return Banding(_band(distance), summed, about)


def of_scores(sample: nw.LazyFrame, score: nw.Expr, top: float, window: Window | None) -> Banding:
    if window is None:
        keys = _band(score - _centre(sample, score, 1 - top))
    else:
        is_above = score > window.high
        keys = [is_above, nw.when((score >= window.low) & ~is_above).then(score)]
    return Banding(keys, {}, {"lowest": score.min(), "highest": score.max()})
