"""Numbers that all differ are counted in narrow bands, so that few rows come back.

A band of values comes with the sums that give its mean and variance exactly. Bands of scores show
where a median or a top share lies, and further counts of that *window* alone narrow it until each
score in it can be kept.
"""

from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from fairboot.data.columns.cut_offs import Window

BANDS_AN_E_FOLD = 32  # of a value's distance from the centre
BANDS_OF_SCORES = 1_000  # on each side of the centre, or within a window
SAMPLE = 10_000


class Banding(NamedTuple):
    """What the rows of a band share, what is summed over them, and what else is asked of them."""

    keys: list[nw.Expr]
    summed: dict[str, nw.Expr]
    extremes: dict[str, nw.Expr]


def _quantiles(sample: nw.LazyFrame, number: nw.Expr, *shares: float) -> list[float]:
    """Of the first rows. Any would do, but bands are narrowest near them."""
    seen = sample.head(SAMPLE).select(number).collect(backend="pyarrow").to_native()[0].to_numpy()
    seen = seen[np.isfinite(seen)]
    return [float(np.quantile(seen, x, method="lower")) if len(seen) else 0.0 for x in shares]


def _band(distance: nw.Expr) -> list[nw.Expr]:
    size = nw.when(distance != 0).then(distance.abs())
    return [distance > 0, (size.log() * BANDS_AN_E_FOLD).floor()]


def of_values(sample: nw.LazyFrame, value: nw.Expr, weight: nw.Expr, is_logged: bool) -> Banding:
    value = nw.when(value > 0).then(value).log() if is_logged else value
    (centre,) = _quantiles(sample, value, 0.5)
    distance = value - centre
    summed = {"mass": weight, "first": weight * distance, "second": weight * distance * distance}
    about = {"lowest": value.min(), "highest": value.max(), "centre": nw.len() * 0.0 + centre}
    return Banding(_band(distance), summed, about)


def of_scores(sample: nw.LazyFrame, score: nw.Expr, top: float, window: Window | None) -> Banding:
    if window is None:
        low, centre, high = _quantiles(sample, score, 0.25, 1 - top, 0.75)
        squeezed = (score - centre) / ((score - centre).abs() + (high - low or 1.0))
        keys = [(squeezed * BANDS_OF_SCORES).floor()]
    elif window.keeps_each:
        keys = [score]
    else:
        keys = [((score - window.low) / (window.high - window.low) * BANDS_OF_SCORES).floor()]
    return Banding(keys, {}, {"lowest": score.min(), "highest": score.max()})
