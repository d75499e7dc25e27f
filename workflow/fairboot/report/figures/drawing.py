"""From tables to a figure's bytes."""

from collections import Counter
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from fairboot.core.measures import measure
from fairboot.core.records import GIVEN, MODEL_KEYS, Record, Tables, is_missing, model_key, where
from fairboot.findings.frontier import higher_is_better, unbeaten
from fairboot.report.figures import panels
from fairboot.report.figures.saving import saved
from fairboot.report.figures.style import TITLE, label
from fairboot.report.figures.trade_off import Point, trade_off
from fairboot.report.formats import BLANK, number
from fairboot.report.naming import INPUTS, Naming, axis_title, which_split


def _ftest_note(tests: list[Record], points: Record) -> str:
    """The paper's test of how much wider the one histogram is than the other."""
    for test in where(tests, **{key: points[key] for key in (*MODEL_KEYS, "attribute", "metric")}):
        if not is_missing(test["ratio"]):
            level = test.get("smallest_alpha")
            return f"variance ratio {number(test['ratio'], 1)}" + (
                f", significant at {level:g}" if level else ""
            )
    return ""


def _titles(models: list[Record], naming: Naming) -> tuple[list[list[str]], str]:
    """The lines of each panel's title, and what all panels share, to end the figure's title."""
    if models[0]["inputs"] == GIVEN:
        return [[naming.learner(model)] for model in models], ""
    parts = [[naming.learner(own), INPUTS[own["inputs"]], naming.mitigation(own)] for own in models]
    varying = [at for at in range(3) if len({own[at] for own in parts}) > 1] or [0, 1, 2]
    shared = "".join(f", {part}" for at, part in enumerate(parts[0]) if at not in varying)
    return [[own[at] for at in varying] for own in parts], shared


def _panel(points: Record, tests: list[Record], title: list[str]) -> panels.Panel:
    fairness = np.array(points["fairness"])
    return panels.Panel(
        title,
        100 * (fairness if measure(points["metric"]).ideal == 1 else 1 - fairness),
        None if points["accuracy"] is None else 100 * np.array(points["accuracy"]),
        None if points["harmed"] is None else np.array(points["harmed"]),
        _ftest_note(tests, points),
    )


def _marked_groups(counts: list[Record], shown: list[panels.Panel]) -> dict[int, str]:
    """The groups that get markers of their own: the protected, then the most often harmed."""
    harmed = Counter(
        group for panel in shown if panel.harmed is not None for group in panel.harmed.tolist()
    )
    order = sorted(range(len(counts)), key=lambda at: (not counts[at]["protected"], -harmed[at]))
    chosen = sorted(
        order[: len(panels.GROUP_LOOKS)],
        key=lambda at: counts[at]["reference"] and len(counts) == 2,
    )
    return {at: counts[at]["group"] for at in chosen}


def _sweep(tables: Tables, view: dict[str, str], naming: Naming, place: str) -> Figure:
    """Each sweep is a curve among its rivals: the other mitigations, or the other learners."""
    overall = where(tables["across_splits"], attribute=view["attribute"], group=None)
    rows = where(overall, metric=view["metric"])
    degenerate = set(map(model_key, where(tables["fairness"], **view, degenerate=True)))
    swept = {(row["key"], row[row["key"]]): row for row in tables["sweeps"]}
    keys = list(dict.fromkeys(key for key, _ in swept))
    titles = {"learner": naming.learner, "mitigation": naming.mitigation}
    points = []
    for key, row in product(keys, rows):
        sweep = swept.get((key, row[key]))
        held = titles["mitigation" if key == "learner" else "learner"](row)
        points.append(
            Point(
                panel=f"{held}, {INPUTS[row['inputs']]}",
                series=titles[key](row | {key: sweep["sweep"]} if sweep else row),
                inputs="",  # the panel's title says them
                beaten=False,
                degenerate=model_key(row) in degenerate,
                value=sweep["value"] if sweep else "",
            )
        )
    if len({point.panel for point in points}) == 1:
        place += f", {points[0].panel}"
        points = [point._replace(panel="") for point in points]
    accuracy = where(overall, metric="accuracy")
    return trade_off(points, accuracy * len(keys), rows * len(keys), place)


def _frontier(tables: Tables, view: dict[str, str], naming: Naming, place: str) -> Figure:
    """Learners get the panels and mitigations the markers, unless there are more learners."""
    rows = where(tables["fairness"], **view)
    accuracies = where(tables["fairness"], **view | {"metric": "accuracy"})
    accuracy = higher_is_better(accuracies)
    fairness = higher_is_better(rows)
    beaten = ~unbeaten(accuracy, fairness) & ~np.isnan(accuracy.estimate + fairness.estimate)
    series = [naming.mitigation(row) for row in rows]
    panel = ["" if row["inputs"] == GIVEN else naming.learner(row) for row in rows]
    if rows[0]["inputs"] == GIVEN:
        series = [naming.learner(row) for row in rows]
    elif len(set(panel)) > len(set(series)):
        series, panel = panel, series
    if len(inputs := {row["inputs"] for row in rows}) == 1 and GIVEN not in inputs:
        place += f", {INPUTS[inputs.pop()]}"
    points = [
        Point(panel[at], series[at], row["inputs"], beaten[at], row["degenerate"])
        for at, row in enumerate(rows)
    ]
    return trade_off(points, accuracies, rows, place)


def _notice(title: str) -> Figure:
    figure = Figure(figsize=(10, 1.2), layout="constrained")
    figure.suptitle(label(title, 105), size=11, gid=TITLE)
    text = "This figure is withheld, as a group has fewer people in its rate than min_cell allows."
    figure.text(0.5, 0.35, text, ha="center")
    return figure


def figure_of(
    kind: str, tables: Tables, view: dict[str, str], naming: Naming, splits: int = 1
) -> Figure:
    """The `histograms`, `scatter`, `frontier` or `sweep` of one dataset, attribute and metric."""
    place, across = f"{view['dataset']}, by {view['attribute']}", axis_title(view["metric"], kind)
    if any(row["estimate"] is BLANK for row in where(tables["fairness"], **view)):
        return _notice(f"{place}: {across}")
    if kind == "sweep":
        return _sweep(
            tables, view, naming, place + (f", over {splits} splits" if splits > 1 else "")
        )
    place += which_split(tables["counts"], splits)
    if kind == "frontier":
        return _frontier(tables, view, naming, place)
    points = where(tables["points"], **view)
    titles, shared = _titles(points, naming)
    shown = [_panel(own, tables["ftest"], lines) for own, lines in zip(points, titles, strict=True)]
    title = f"{place}{shared}: {len(points[0]['fairness']):,} resamples"
    if kind == "histograms":
        return panels.histograms(shown, title, across)
    if points[0]["assumed_favorable"] and points[0]["harmed"] is not None:
        title += ", taking a positive decision to be favorable"
    counts = where(tables["counts"], attribute=view["attribute"])[: len(points[0]["groups"])]
    return panels.scatter(shown, title, across, _marked_groups(counts, shown))


def draw(
    kind: str,
    tables: Tables,
    view: dict[str, str],
    naming: Naming,
    formats: list[str],
    splits: int = 1,
) -> dict[str, bytes]:
    """That figure, in each of the formats."""
    words = [*view.values(), *(naming.model(row) + row["group"] for row in tables["counts"])]
    return saved(lambda: figure_of(kind, tables, view, naming, splits), words, formats)
