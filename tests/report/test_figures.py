"""What models are called, and what the figures show of them."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml
from matplotlib.legend import Legend
from matplotlib.text import Text

from fairboot.config.design import Design
from fairboot.config.study import Study
from fairboot.core.interval import Interval
from fairboot.core.records import GIVEN
from fairboot.report.figures.drawing import figure_of
from fairboot.report.figures.rates import Course, Mark, Portrait, stacked
from fairboot.report.figures.saving import styled
from fairboot.report.figures.style import at_most, label
from fairboot.report.figures.watched import funnel
from fairboot.report.naming import Naming
from fairboot.report.sweeps import along_sweeps
from tests.support import ROOT, SMALL_STUDY

TREE = "sklearn.tree.DecisionTreeClassifier"
HOSTILE = ["<script>alert(1)</script>", "_hidden", "$x_1$", "50% & 'é'", "汉族", "{a}\\b|#~^"]
LONG = "a name that goes on and on " * 9


def design_of(**config):
    return Design(Study(datasets={"d": SMALL_STUDY["datasets"]["sgc"]}, **config), Path())


def designed(**config):
    """A study's naming, and its models."""
    design = design_of(**config)
    return Naming(design.titles), [design.names(model) for model in design.models()]


def test_the_papers_models_keep_its_row_names_and_are_spelt_out_in_sentences():
    naming, models = designed()
    assert list(dict.fromkeys(map(naming.method, models))) == [
        *("LogReg", "EqOpp", "EqOdds"),
        *("LogReg + L2", "EqOpp + L2", "EqOdds + L2"),
    ]
    assert naming.model(models[10]) == "EqOpp + L2, with sensitive columns"
    assert naming.in_words(models[0]) == "logistic regression, sensitive columns left out"
    assert naming.in_words(models[10]) == (
        "logistic regression with L2, sensitive columns included, after equal-opportunity"
        " post-processing"
    )


@pytest.mark.parametrize(
    ("mitigation", "words"),
    [
        ("none", "no mitigation"),
        (
            {"method": "demographic_parity", "fit_on": "scores"},
            "demographic-parity post-processing on scores",
        ),
        ("exponentiated_gradient", "exponentiated gradient for equal opportunity"),
        (
            {"method": "exponentiated_gradient", "sweep": {"constraint": ["equalized_odds"]}},
            "exponentiated gradient for equalized odds",
        ),
        (
            {"method": "correlation_remover", "sweep": {"alpha": [0.5]}},
            "correlation removal (strength = 0.5)",
        ),
        ({"name": "My_way", "method": "equalized_odds", "fit_on": "scores"}, "My_way"),
        (
            {"name": "My_way", "method": "equalized_odds", "sweep": {"fit_on": ["scores"]}},
            "My_way (fit_on = scores)",
        ),
    ],
)
def test_a_mitigation_is_named_with_its_options(mitigation, words):
    naming, models = designed(mitigations=[mitigation])
    assert naming.mitigation(models[0]) == words


@pytest.mark.parametrize(
    ("learner", "title"),
    [
        ({"estimator": "random_forest"}, "Random forest"),
        ({"name": "random_forest", "sweep": {"max_depth": [3]}}, "Random forest (max_depth = 3)"),
        ({"name": "logreg", "estimator": TREE}, "logreg"),
        ({"name": "LogRegish", "estimator": "logreg"}, "LogRegish"),
    ],
)
def test_only_a_preset_under_its_own_name_is_renamed(learner, title):
    naming, models = designed(learners=[learner])
    assert [naming.method(model) for model in models[:2]] == [title, f"{title}, EqOpp"]


def test_a_given_model_goes_by_its_name():
    given = {"learner": "logreg", "inputs": GIVEN, "mitigation": "none"}
    for naming in (Naming(), designed()[0]):
        assert naming.model(given) == naming.in_words(given) == "logreg"


def test_no_two_models_share_a_name():
    gradient = {"method": "exponentiated_gradient"}
    naming, models = designed(
        learners=[
            "random_forest",
            *({"name": name, "estimator": TREE} for name in ("Random forest", "A", "A, EqOpp")),
        ],
        mitigations=[
            *("none", "equal_opportunity", "equalized_odds"),
            {"method": "equal_opportunity", "fit_on": "labels"},
            {"name": "EqOdds", "method": "reweighing"},
            gradient,
            gradient | {"constraint": "equal_opportunity"},
        ],
    )
    for name in (naming.model, naming.in_words):
        assert len(set(map(name, models))) == len(models) == 56


def decided(models, spread=0.01, fairness="degree_of_fairness"):
    """A `fairness` table in which each model is less accurate and less fair than the last."""
    view = {"dataset": "d", "attribute": "group", "metric": fairness}
    rows = [
        model
        | view
        | {"metric": metric, "degenerate": False}
        | {"estimate": value, "low": value - spread, "high": value + spread}
        for model, value in zip(models, np.linspace(0.9, 0.6, len(models)), strict=True)
        for metric in ("accuracy", fairness)
    ]
    return {"fairness": rows, "counts": []}, view


def laid_out(make):
    with styled([*HOSTILE, LONG]):
        figure = make()
        figure.draw_without_rendering()
    return figure


def legend_of(figure):
    (legend,) = figure.findobj(Legend)
    return [" ".join(text.get_text().split()) for text in legend.get_texts()]


def fits(artist, figure):
    box = artist.get_window_extent()
    return figure.bbox.padded(1).contains(*box.p0) and figure.bbox.padded(1).contains(*box.p1)


@pytest.mark.parametrize("example", [None, "extended", "sweep"])
def test_without_colour_each_model_on_the_frontier_has_a_look_of_its_own(example):
    config = yaml.safe_load((ROOT / f"examples/{example}.yaml").read_text()) if example else {}
    naming, models = designed(**config)
    figure = laid_out(lambda: figure_of("frontier", *decided(models), naming))
    drawn = {
        (axes.get_title(), line.get_marker(), line.get_markerfacecolor() == "none"): line
        for axes in figure.axes
        for line in axes.get_legend_handles_labels()[0]
    }
    assert len(drawn) == len(models)
    (legend,) = figure.findobj(Legend)
    shapes = dict(zip(legend_of(figure), legend.legend_handles, strict=True))
    for model, value in zip(models, np.linspace(90, 60, len(models)), strict=True):
        hollow = example is None and model["inputs"] == "unaware"
        shape = shapes[naming.mitigation(model)].get_marker()
        line = drawn[naming.learner(model), shape, hollow]
        assert line.get_xydata()[0] == pytest.approx([value, value])
    assert fits(legend, figure)


def test_the_frontier_explains_only_the_marks_that_it_uses():
    naming, models = designed()
    tables, view = decided(models, spread=0.4)
    said = " ".join(legend_of(laid_out(lambda: figure_of("frontier", tables, view, naming))))
    assert not any(words in said for words in ("shaded", "same decision", "not drawn"))
    tables, view = decided(models)
    tables["fairness"][1]["degenerate"], tables["fairness"][3]["estimate"] = True, np.nan
    said = " ".join(legend_of(laid_out(lambda: figure_of("frontier", tables, view, naming))))
    assert all(words in said for words in ("shaded", "same decision", "not drawn: 1 "))


def test_a_frontier_of_many_given_models_names_as_many_as_it_has_shapes():
    names = [*HOSTILE, *(f"{LONG} v{version}" for version in range(10))]
    models = [{"learner": name, "inputs": GIVEN, "mitigation": "none"} for name in names]
    figure = laid_out(lambda: figure_of("frontier", *decided(models), Naming()))
    said = legend_of(figure)
    assert said[0] == HOSTILE[0] and said[11].endswith("v5") and said[12].startswith("4 more")
    assert fits(figure.findobj(Legend)[0], figure)


@pytest.mark.parametrize(
    "config",
    [
        {"mitigations": ["none", {"method": "correlation_remover", "sweep": {"alpha": [1, 0.5]}}]},
        {"learners": ["random_forest", {"name": "logreg", "sweep": {"C": [1, 0.5]}}]},
    ],
)
def test_a_sweep_is_a_curve_among_the_other_methods_on_the_tables_scale(config):
    design = design_of(**{"learners": "logreg", "inputs": "aware", "mitigations": "none"} | config)
    models = [design.names(model) for model in design.models()]
    tables, view = decided(models, fairness="demographic_parity_difference")
    tables["across_splits"] = [
        row | {"group": None, "estimate": row["estimate"] - 0.005} for row in tables["fairness"]
    ]
    tables["sweeps"] = along_sweeps(tables["across_splits"], design.sweeps)
    figure = laid_out(lambda: figure_of("sweep", tables, view, Naming(design.titles)))
    (axes,) = figure.axes
    (curve,) = (
        line for line in axes.lines if line.get_linestyle() == "-" and len(line.get_xdata()) > 1
    )
    assert curve.get_xdata() == pytest.approx([74.5, 59.5])
    assert [text.get_text() for text in axes.texts] == ["1", "0.5"]
    assert axes.get_legend_handles_labels()[0][0].get_xdata() == pytest.approx([89.5])
    assert legend_of(figure)[1].endswith("varied)")
    assert figure.subfigs[0].get_supxlabel() == "demographic parity difference, % (lower is fairer)"


def test_long_names_of_groups_are_whole_and_cover_nothing():
    names = [
        f"Native Hawaiian or Other Pacific Islander (not Hispanic or Latino) + {sex} + over 45"
        for sex in ("Female", "Male")
    ]
    level = Interval(0.5, 0.4, 0.6)
    portrait = Portrait("Rates", "rate", 100, [Mark(name, level) for name in names])
    course = Course("Months", "rate", 100, ["1", "2"], {x: [level] * 2 for x in names}, "2")
    figure = laid_out(lambda: stacked([portrait, course]))
    texts = figure.axes[0].get_yticklabels()
    assert [" ".join(text.get_text().split()) for text in texts] == legend_of(figure)[:2] == names
    assert not texts[0].get_window_extent().overlaps(texts[1].get_window_extent())
    assert all(fits(text, figure) for text in texts + figure.axes[1].get_legend().get_texts())


def test_the_funnel_names_each_finding_and_no_name_covers_another():
    n = np.geomspace(20, 2000, 50)
    points = [{"metric": "selection_rate", "n": n, "gap": 0 * n, "bar": n**-0.5, "worse": -1}]
    found = [
        {"metric": "selection_rate", "subgroup": name, "n": 100 + at}
        | {"estimate": -0.2, "low": -0.3, "high": -0.1}
        for at, name in enumerate([*HOSTILE, *(f"{LONG} v{version}" for version in range(4))])
    ]
    figure = laid_out(lambda: funnel(points, found, "A scan"))
    names = figure.axes[0].texts
    assert {text.xy[0]: text.get_text() for text in names}[100] == HOSTILE[0]
    boxes = [Text.get_window_extent(text) for text in names]
    assert len(boxes) == len(found)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(fits(text, figure) for text in names)


def test_a_name_that_is_cut_keeps_both_its_ends():
    assert label("x" * 50 + "_v2", 11, 1) == "xxxxx…xx_v2"


def test_a_title_says_what_there_was_no_room_for():
    assert at_most([1, 2], 2, "groups") == ([1, 2], "")
    assert at_most([1, 2, 3], 2, "groups", "largest") == ([1, 2], " (the largest 2 of 3 groups)")
