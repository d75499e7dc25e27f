"""From tables to a figure's bytes."""

import io

import matplotlib as mpl
import matplotlib.backends.backend_agg
import matplotlib.backends.backend_pdf
import numpy as np
from matplotlib.figure import Figure

from fairboot.figures import panels, style
from fairboot.figures.frontier import frontier
from fairboot.report.naming import Naming, axis_title, where
from fairboot.stats.frontier import higher_is_better, unbeaten
from fairboot.stats.measures import MEASURES
from fairboot.stats.outcomes import Record, Tables

# With no date in it, the same figure is the same file.
_SAVING: dict[str, dict] = {
    "png": {"dpi": 130, "pil_kwargs": {"compress_level": 4}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def _panel(points: Record, naming: Naming) -> panels.Panel:
    fairness, accuracy, harm = (
        None if points[key] is None else np.array(points[key], float)
        for key in ("fairness", "accuracy", "harm")
    )
    assert fairness is not None
    fairness = fairness if MEASURES[points["metric"]].ideal == 1 else 1 - fairness
    return panels.Panel(
        naming.model(points), 100 * fairness, None if accuracy is None else 100 * accuracy, harm
    )


def _figure(kind: str, tables: Tables, view: dict[str, str], naming: Naming) -> Figure:
    place, across = f"{view['dataset']}, by {view['attribute']}", axis_title(view["metric"])
    if kind == "frontier":
        rows = where(tables["fairness"], **view)
        accuracy = higher_is_better(where(tables["fairness"], **view | {"metric": "accuracy"}))
        fairness = higher_is_better(rows)
        names = [naming.model(each) for each in rows]
        return frontier(
            names,
            accuracy,
            fairness,
            unbeaten(accuracy, fairness),
            f"{place}: accuracy against fairness",
            across,
        )
    points = where(tables["points"], **view)
    shown, title = (
        [_panel(each, naming) for each in points],
        f"{place}: {len(points[0]['fairness']):,} resamples",
    )
    if kind == "histograms":
        return panels.histograms(shown, title, across)
    reference = where(tables["counts"], attribute=view["attribute"], reference=True)[0]["group"]
    if points[0]["assumed_favorable"] and points[0]["harm"] is not None:
        title += ", taking a positive decision to be favorable"
    return panels.scatter(shown, title, across, points[0]["group"], reference)


def draw(
    kind: str, tables: Tables, view: dict[str, str], naming: Naming, formats: list[str]
) -> dict[str, bytes]:
    """Draw `histograms`, `scatter` or `frontier` for one dataset, attribute and metric."""
    words = [*view.values(), *(naming.model(each) + each["group"] for each in tables["counts"])]
    drawn = {}
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(style.SETTINGS | {"font.family": style.families("".join(words))})
        figure = _figure(kind, tables, view, naming)
        for form in formats:
            figure.savefig(content := io.BytesIO(), format=form, **_SAVING[form])
            drawn[form] = content.getvalue()
    return drawn
