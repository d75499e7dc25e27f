"""The page of each kind of result, in a real browser."""

import re

import numpy as np
import pandas as pd
import pytest

import fairboot
from tests.support import HOSTILE, column, people

JARGON = ["%²", "research questions", "Clearly beaten", "resample", r"\d \+ \d", "F-test"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Each has hostile names for its groups, and the worst off has the most hostile."""
    frame = people(3000, groups=[HOSTILE[1], HOSTILE[0], HOSTILE[2]])
    frame = frame.assign(
        risk=1 / (1 + np.exp(-frame.skill)),
        pay=1000 + 100 * frame.skill,
        patient=np.arange(3000) // 3,
        wave=np.arange(3000) // 750,
        town=frame.town.replace("Köln", "<img src=x onerror=alert(1)>"),
    )
    usual = {"group": "group", "favorable": True}
    decided = usual | {"decision": "decision"}
    found = {
        "audit": fairboot.audit(frame, label="label", versus="label", **decided),
        "ll144": fairboot.audit(frame, score="risk", group=["group", "town"], preset="ll144"),
        "controls": fairboot.audit(frame, control="town", **decided),
        "score": fairboot.audit(frame, score="risk", label="label", cluster="patient", **usual),
        "value": fairboot.audit(frame, value="pay", **usual),
        "scan": fairboot.scan(frame, decision="decision", over=["group", "town"], favorable=True),
        "monitor": fairboot.monitor(frame, time="wave", **decided),
    }
    folder = tmp_path_factory.mktemp("pages")
    for name, result in found.items():
        result.report(folder / f"{name}.html")
    return {name: (result, folder / f"{name}.html") for name, result in found.items()}


def values(page, table, key):
    return [float(value) for value, _ in column(page, table, key)]


@pytest.mark.parametrize("width", [1280, 360])
def test_the_first_screen_names_the_worst_off_as_text(visit, results, width):
    for name, (result, path) in results.items():
        page = visit(path, width)
        said = page.locator("#findings li")
        findings = result.findings[:-1] if name == "ll144" else result.findings  # it has no advice
        assert said.all_inner_texts() == findings and len(result.findings) <= 5, name
        assert HOSTILE[0] in result.findings[0] and " against " in result.findings[0], name
        assert said.first.evaluate("li => li.getBoundingClientRect().bottom < innerHeight")
        assert page.locator("script").count() == 1 and page.locator("img[onerror]").count() == 0
        assert page.locator("#findings img").evaluate("image => image.naturalWidth > 0")
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        assert not re.search("|".join(JARGON), page.inner_text("main").partition("Settings")[0])


def test_the_people_and_the_picture_equal_the_tables(visit, results):
    found, path = results["audit"]
    page, rates = visit(path), found.groups.query("metric == 'selection_rate'")
    assert values(page, "people", "rows") == found.impact.rows.tolist()
    assert values(page, "people", "selected") == found.impact.selected.tolist()
    shown = [
        f"{e:.1f} [{a:.1f}, {b:.1f}]" for e, a, b in 100 * rates[["estimate", "low", "high"]].values
    ]
    assert [text for _, text in column(page, "people", "selection_rate")] == shown
    described = page.get_attribute("#findings img", "alt")
    assert all(f"{name} {text}" in described for name, text in zip(rates.group, shown, strict=True))


def test_people_are_counted_as_well_as_rows(visit, results):
    found, path = results["score"]
    data, page = found.dataset, visit(path)
    patients = pd.Series(data.cluster).groupby(data.attributes[0].codes).nunique()
    assert values(page, "people", "clusters") == patients.tolist()
    assert "3,000 rows, from 1,000 people" in page.inner_text("header")


@pytest.mark.parametrize(
    ("name", "grid", "table", "key"),
    [
        ("controls", "adjusted", "adjusted", "estimate"),
        ("controls", "strata", "strata", "estimate"),
        ("score", "quantity-gaps", "gaps", "estimate"),
        ("value", "people", "groups", "mean"),
        ("scan", "subgroups", "subgroups", "estimate"),
        ("monitor", "periods", "periods", "estimate"),
        ("audit", "comparisons", "comparisons", "estimate"),
    ],
)
def test_each_section_shows_its_tables_figures(visit, results, name, grid, table, key):
    found, path = results[name]
    cells = sorted((float(value), text) for value, text in column(visit(path), grid, key))
    assert [value for value, _ in cells] == sorted(found.table(table).estimate)
    for value, text in cells:
        shown = text.split()[0].replace(",", "")
        scale = 1 if name in ("score", "value") else 100
        assert float(shown) == pytest.approx(
            scale * value, abs=0.51 * 0.1 ** len(shown.partition(".")[2])
        )


def test_the_bias_audit_has_its_three_tables(visit, results):
    found, path = results["ll144"]
    page = visit(path)
    shown = [value for n in (1, 2, 3) for value in values(page, f"impact{n}", "ratio")]
    assert sorted(shown) == sorted(found.impact.ratio)


def test_a_term_is_explained_once_and_where_it_first_appears(visit, results):
    page = visit(results["score"][1])
    terms = page.locator("dt:visible").all_inner_texts()
    assert len(terms) == len(set(terms)) and {"ROC AUC", "interval", "cut-off"} <= set(terms)
    assert "interval" in page.locator("#findings dt").all_inner_texts()


def test_the_mitigations_equal_the_comparisons(visit, paper):
    page, rows = visit(paper.results / "report.html"), paper.table("comparisons")
    for key, metric in (("gain", "degree_of_fairness"), ("accuracy_change", "accuracy")):
        expected = rows[rows.metric == metric].estimate.tolist()
        assert values(page, "mitigations", key) == pytest.approx(expected)
    assert page.locator("#helped > p").count() == 4 and "%²" not in page.inner_text("main")
    lines = (paper.results / "findings.txt").read_text("utf-8").splitlines()
    assert page.locator("#findings li").all_inner_texts() == lines
