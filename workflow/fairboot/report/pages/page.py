"""Put the report together as one HTML file that needs nothing else."""

from collections.abc import Sequence
from typing import Any

import yaml

from fairboot.report.formats import counted, listed
from fairboot.report.opening.answer import Answer
from fairboot.report.pages import evidence, model_grids, quantity_grids, variances, watch_grids
from fairboot.report.pages.grids import from_paper
from fairboot.report.pages.mitigation_grids import mitigations
from fairboot.report.pages.notes import section_notes
from fairboot.report.pages.people import people
from fairboot.report.pages.questions import answers
from fairboot.report.pages.rendering import rendered
from fairboot.report.pages.study_pictures import Picture, study_pictures
from fairboot.report.pages.table_pictures import table_pictures
from fairboot.report.paper_tables import ftest_table, means_table
from fairboot.report.results import Results, grouped, subject

PICTURES_OPEN = 6


def _of_study(results: Results, pictures: Sequence[Picture]) -> dict[str, Any]:
    """What only the page of trained models has."""
    keys, splits, naming = ("dataset", "attribute", "metric"), results.splits, results.naming
    views = [dict(zip(keys, key, strict=True)) for key in grouped(results.tables["points"], *keys)]
    paper = [means_table(results.tables, view, naming, splits) for view in views]
    alphas = results.config["ftest"]["alphas"]
    paper.append(ftest_table(results.tables["ftest"], alphas, naming, splits))
    return {
        "mitigations": mitigations(results),
        "overview": model_grids.overview(results),
        "across_splits": splits > 1 and model_grids.across_splits(results),
        "across_comparisons": splits > 1 and model_grids.comparisons(results, "across_comparisons"),
        "shares": variances.variance_shares(results),
        "folding": variances.folding(results),
        "components": variances.components(results),
        "scores": variances.scores(results),
        "answers": answers(results),
        "paper": list(filter(None, (from_paper(f"table{n}", x) for n, x in enumerate(paper, 1)))),
        "pictures": study_pictures(results, list(pictures)),
        "many_pictures": len(pictures) > PICTURES_OPEN,
        "pictures_left_out": any(view not in [own.view for own in pictures] for view in views),
    }


def study_scope(results: Results, manifest: dict[str, Any]) -> str:
    first = {row["dataset"]: subject(row) for row in reversed(results.tables["people"])}
    tested = grouped(
        [row for row in results.tables["people"] if subject(row) == first[row["dataset"]]],
        "dataset",
    )
    rows = sum(
        sum(row["rows"] for row in tested[name,]) or data["rows_used"]
        for name, data in manifest["data"].items()
    )
    return (
        f"{counted(results.models, 'model')}, tested on {counted(rows, 'row')} of"
        f" {counted(len(manifest['data']), 'dataset')}."
    )


def _scope(results: Results, tested: str) -> str:
    specs = map(results.spec, sorted(results.datasets))
    controls = list(dict.fromkeys(name for spec in specs for name in spec.get("control") or ()))
    like = [f"Like with like means alike in {listed(controls)}."] if controls else []
    return " ".join([tested, *_meanings(results), *like])


def _meanings(results: Results) -> list[str]:
    """Whether a positive decision is good to get, where that was said."""
    deciding = {row["dataset"] for row in results.tables["counts"]} | {
        row["dataset"]
        for row in results.tables["reach"] + results.tables["periods"]
        if not row["metric"].startswith("mean")
    }
    said = {name: results.favorable(name) for name in sorted(deciding)}
    if set(said.values()) <= {True, None} or set(said.values()) == {False}:
        return ["A positive decision is adverse."] if False in said.values() else []
    adverse = " and ".join(name for name, favorable in said.items() if favorable is False)
    return [f"In {adverse}, a positive decision is adverse."]


def render(
    title: str,
    scope: str,
    results: Results,
    answer: Answer,
    manifest: dict[str, Any],
    warnings: list[list[str]],
    pictures: Sequence[Picture] = (),
) -> str:
    """`scope` says what was tested, and each of the `warnings` is a place and a text."""
    for claim in answer.marginal:  # so that a table's remark says no more than the opening
        claim.record["marginal"] = True
    return rendered(
        "report.html",
        results,
        answer,
        title=title,
        scope=_scope(results, scope),
        config=results.config,
        cross_fitted=results.cross_fitted,
        fixed=[name for name in sorted(results.datasets) if results.spec(name).get("test")],
        notes=section_notes(results),
        grids={
            "people": people(results),
            "gaps": evidence.gaps(results, lead=True),
            "other_gaps": evidence.gaps(results, lead=False),
            "harms": evidence.harms(results),
            "adverse": evidence.adverse_ratios(results),
            "impact": evidence.impact_ratios(results),
            "criteria": model_grids.criteria(results),
            "comparisons": model_grids.comparisons(results),
            "quantity_gaps": quantity_grids.quantity_gaps(results),
            "adjusted": quantity_grids.adjusted(results),
            "strata": quantity_grids.strata(results),
            "subgroups": watch_grids.subgroups(results),
            "periods": watch_grids.periods(results),
        },
        pictures=table_pictures(results),
        study=results.trains and _of_study(results, pictures),
        has_rates=bool(results.tables["gaps"]),
        many_models=results.models > 1,
        manifest=manifest,
        config_text=yaml.safe_dump(manifest["config"], allow_unicode=True, default_flow_style=None),
        warnings=warnings,
    )


def notebook_summary(
    title: str, scope: str, results: Results, answer: Answer, warnings: list[str]
) -> str:
    """The page's opening, as a fragment that takes its notebook's style."""
    table = people(results) or watch_grids.subgroups(results) or watch_grids.periods(results)
    scope = _scope(results, scope)
    warnings = warnings + (results.withheld.notes if results.withheld else [])
    values = {"title": title, "scope": scope, "grid": table, "warnings": warnings}
    return rendered("notebook.html", results, answer, **values)
