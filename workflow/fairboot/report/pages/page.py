"""Put the report together as one HTML file that needs nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import yaml

from fairboot.core.measures import is_own
from fairboot.core.metrics import RATES, SELECTION
from fairboot.core.quantities import MACRO_F1, NEED, OF_VALUES, SLOPE
from fairboot.core.records import grouped, is_missing, subject, where
from fairboot.report.formats import counted, listed
from fairboot.report.pages.chooser import menus
from fairboot.report.pages.notes import section_notes
from fairboot.report.pages.questions import answers
from fairboot.report.pages.rendering import rendered
from fairboot.report.pages.study_pictures import Picture, study_pictures
from fairboot.report.pages.table_pictures import table_pictures
from fairboot.report.report import Report
from fairboot.report.tables import certificate, controls, gaps, models, regression, variances, watch
from fairboot.report.tables.estimators import estimators
from fairboot.report.tables.grids import Grid
from fairboot.report.tables.mitigations import mitigations
from fairboot.report.tables.paper import PaperTable, ftest_table, means_table
from fairboot.report.tables.people import net_benefit, people
from fairboot.report.words.answer import Answer

PICTURES_OPEN = 6
_OF_MEANS = "Means have Student's intervals, corrected for skewness."
_METHODS = {
    "roc_auc": "Areas under a curve have a score interval on DeLong's variance.",
    SLOPE: "A calibration slope is that of a logistic regression, with a robust variance.",
    NEED: "The need at equal score is from least squares on a broken line in the score.",
    MACRO_F1: "Macro F1's interval joins those of the classes, with their correlation.",
}


def _numbered(table: PaperTable, number: int) -> Grid:
    return replace(table, title=f"Table {number}: {table.title}").grid(f"table{number}")


def _of_study(report: Report, pictures: Sequence[Picture]) -> dict[str, Any]:
    """What only the page of trained models has."""
    keys, splits, naming = ("dataset", "attribute", "metric"), report.splits, report.naming
    views = [dict(zip(keys, key, strict=True)) for key in grouped(report.tables["points"], *keys)]
    means = [
        (_numbered(means_table(report.tables, view, naming, splits), number), view)
        for number, view in enumerate(views, 1)
    ]
    alphas = report.config["ftest"]["alphas"]
    ftest = ftest_table(report.tables["ftest"], alphas, naming, splits)
    return {
        "mitigations": mitigations(report),
        "overview": models.overview(report),
        "across_splits": splits > 1 and models.across_splits(report),
        "pooled_gaps": splits > 1 and gaps.pooled_gaps(report),
        "across_comparisons": splits > 1
        and models.comparisons(report, report.tables["across_comparisons"], "across_comparisons"),
        "shares": variances.variance_shares(report),
        "folding": variances.folding(report),
        "components": variances.components(report),
        "scores": variances.scores(report),
        "answers": answers(report),
        "means": means,
        "ftest": _numbered(ftest, len(views) + 1),
        "pictures": study_pictures(report, list(pictures)),
        "many_pictures": len(pictures) > PICTURES_OPEN,
        "pictures_left_out": any(view not in [own.view for own in pictures] for view in views),
    }


def _tested(report: Report, manifest: dict[str, Any]) -> dict[str, int]:
    """By dataset, how many of those who were used are in the tables."""
    first = {row["dataset"]: subject(row) for row in reversed(report.tables["people"])}
    tested = grouped(
        [row for row in report.tables["people"] if subject(row) == first[row["dataset"]]],
        "dataset",
    )
    return {
        name: sum(row["rows"] for row in tested[name,]) or data["rows_used"]
        for name, data in manifest["data"].items()
    }


def study_scope(report: Report, manifest: dict[str, Any]) -> str:
    tested = sum(_tested(report, manifest).values())
    used = sum(data["rows_used"] for data in manifest["data"].values())
    share = f"{tested:,} of the " * (tested < used)
    return (
        f"{counted(report.models, 'model')}, tested on {share}{counted(used, report.noun)} in"
        f" {counted(len(manifest['data']), 'dataset')}."
    )


def _scope(report: Report, tested: str) -> str:
    specs = map(report.spec, sorted(report.datasets))
    names = list(dict.fromkeys(name for spec in specs for name in spec.get("control") or ()))
    like = [f"Like with like means alike in {listed(names)}."] if names else []
    if any(report.spec(name).get("probability") for name in report.datasets):
        like.append(
            "The groups are estimated from probabilities, and so are their numbers of people."
        )
    return " ".join([tested, *_meanings(report), *like])


def _meanings(report: Report) -> list[str]:
    """Whether a positive decision is good to get, where that was said."""
    deciding = {row["dataset"] for row in where(report.tables["groups"], metric=SELECTION.name)} | {
        row["dataset"]
        for row in report.tables["reach"] + report.table("periods")
        if row["metric"] not in OF_VALUES
    }
    said = {name: report.favorable(name) for name in sorted(deciding)}
    if set(said.values()) <= {True, None} or set(said.values()) == {False}:
        if any(report.direction(name)[1] for name in said):
            return ["A positive decision brings help to those in need."]
        return ["A positive decision is adverse."] if False in said.values() else []
    adverse = " and ".join(name for name, favorable in said.items() if favorable is False)
    return [f"In {adverse}, a positive decision is adverse."]


def _methods_of_quantities(report: Report) -> list[str]:
    """Only those that were used."""
    metrics = (row["metric"] for row in report.tables["groups"] if row["metric"] not in RATES)
    methods = (
        "A metric of your own is resampled." if is_own(name) else _METHODS.get(name, _OF_MEANS)
        for name in metrics
    )
    return list(dict.fromkeys(methods))


def _periods(report: Report) -> Grid:
    return watch.periods(report, watch.latest_first(report.table("periods")))


def render(
    title: str,
    scope: str,
    report: Report,
    answer: Answer,
    manifest: dict[str, Any],
    warnings: list[list[str]],
    pictures: Sequence[Picture] = (),
) -> str:
    """`scope` says what was tested, and each of the `warnings` is a place and a text."""
    impact = sorted(
        (row for row in report.table("impact") if row["verdict"]),
        key=lambda x: 2 if is_missing(x["ratio"]) else x["ratio"],
    )
    return rendered(
        "report.html",
        report,
        answer,
        title=title,
        scope=_scope(report, scope),
        config=report.config,
        cross_fitted=report.cross_fitted,
        fixed=[name for name in sorted(report.datasets) if report.spec(name).get("test")],
        menus=menus(report),
        notes=section_notes(report),
        grids={
            "people": people(report),
            "gaps": gaps.rate_gaps(report, lead=True),
            "other_gaps": gaps.rate_gaps(report, lead=False),
            "harms": gaps.harms(report),
            "adverse": gaps.adverse_ratios(report, impact),
            "impact": gaps.impact_ratios(report, gaps.worst_first(impact)),
            "criteria": models.criteria(report, report.tables["fairness"]),
            "comparisons": models.comparisons(report, report.tables["comparisons"]),
            "quantity_gaps": gaps.quantity_gaps(report),
            "adjusted": controls.adjusted(report),
            "strata": controls.strata(report),
            "regression": regression.coefficients(report, report.tables["regression"]),
            "explained": regression.explained(report, report.tables["explained"]),
            "stages": gaps.stages(report, report.table("stages")),
            "stage_gaps": gaps.stage_gaps(report),
            "classes": gaps.classes(report, report.table("classes")),
            "other_classes": gaps.classes(report, report.table("classes"), lead=False),
            "net_benefit": net_benefit(report, report.tables["net_benefit"]),
            "estimators": estimators(report, report.tables["estimators"]),
            "rule": certificate.rule(report),
            "candidates": certificate.candidates(report),
            "within_limits": models.within_limits(report),
            "subgroups": watch.subgroups(report),
            "periods": _periods(report),
        },
        pictures=table_pictures(report),
        study=report.trains and _of_study(report, pictures),
        is_certificate=bool(report.tables["certificate"]),
        has_rates=any(row["metric"] in RATES for row in report.tables["groups"]),
        methods_of_quantities=_methods_of_quantities(report),
        are_alike=controls.are_strata_alike(report),
        many_models=report.models > 1,
        manifest=manifest,
        nouns=report.nouns,
        tested=_tested(report, manifest) if report.trains else {},
        config_text=yaml.safe_dump(manifest["config"], allow_unicode=True, default_flow_style=None),
        warnings=warnings,
    )


def notebook_summary(
    title: str, scope: str, report: Report, answer: Answer, warnings: list[str]
) -> str:
    """The page's opening, as a fragment that takes its notebook's style."""
    table = people(report) or watch.subgroups(report) or _periods(report)
    table = table or certificate.rule(report)
    scope = _scope(report, scope)
    warnings = warnings + (report.withheld.notes if report.withheld else [])
    values = {"title": title, "scope": scope, "grid": table, "warnings": warnings}
    return rendered("notebook.html", report, answer, **values)
