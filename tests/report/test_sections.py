"""The page of each kind of result, in a real browser."""

import re

import numpy as np
import pandas as pd
import pytest

import fairboot
from tests.support import HOSTILE, column

JARGON = ["%²", "research questions", "Clearly beaten", "resample", r"\d \+ \d", "F-test"]


def values(page, table, key):
    return [float(value) for value, _ in column(page, table, key)]


def test_a_page_cites_only_the_methods_that_it_used(results):
    cited = {"audit": ["Clopper"], "value": ["skewness"], "score": ["skewness", "DeLong"]}
    for name, expected in cited.items():
        text = results[name][1].read_text("utf-8")
        assert [word for word in ("Clopper", "skewness", "DeLong") if word in text] == expected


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


def test_the_study_leads_with_the_papers_finding_and_counts_as_its_record_does(visit, paper):
    page = visit(paper.results / "report.html")
    assert "times as far as accuracy" in page.inner_text("#findings li >> nth=0")
    assert page.inner_text("#table3-caption").startswith("Table 3: F-test")
    counts = re.findall(
        r"([\d,]+) of [\d,]+ people were used, and ([\d,]+)", page.inner_text("#record")
    )
    used, tested = np.char.replace(counts, ",", "").astype(int).sum(axis=0)
    assert f"tested on {tested:,} of the {used:,} people" in page.inner_text("header")


def counts_table(**columns):
    """From each row's number of people, and how many of those were selected."""
    frame = pd.DataFrame(columns)
    return pd.concat([frame.assign(d=1, n=frame.hits), frame.assign(d=0, n=frame.n - frame.hits)])


def test_the_period_in_which_a_gap_began_is_not_called_within():
    hits = [800] * 32 + [800, 690] + [800, 650] * 5
    frame = counts_table(wave=np.arange(44) // 2, g=["a", "b"] * 22, n=1000, hits=hits)
    found = fairboot.monitor(frame, time="wave", group="g", decision="d", count="n", favorable=True)
    assert found.periods.since.iloc[-1] == "16"
    assert found.periods.verdict[15:17].tolist() == ["within", "inconclusive"]


def test_a_scan_says_which_subgroup_is_worst_though_another_is_surer():
    frame = counts_table(g=list("abc"), n=[20_000, 10_000, 40], hits=[14_000, 4000, 8])
    found = fairboot.scan(frame, over="g", decision="d", count="n", favorable=True)
    assert found.findings[0].startswith("“g=b” (10,000 people)")
    assert "“g=c” fares worst as observed: the selection rate is 20.0%" in found.findings[-2]
