"""The report, in a real browser."""

import csv
import shutil
import subprocess

import pytest

import fairboot
from tests.support import HOSTILE, Folder, column, people


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("hostile"))
    column, model = "=<b>$g_1$ 组 %&", "@SUM(1) `id` $(id)"
    people(600, groups=HOSTILE).rename(columns={"group": column, "decision": model}).to_csv(
        folder.path / "t.csv", index=False
    )
    spec = {"path": "t.csv", "label": "label", "sensitive": column, "decisions": model}
    folder.configure({"datasets": {'../<script> =1+1 $x_1$ 5% & "é" 汉': spec}}).run()
    return folder


def test_figures_in_the_page_equal_the_csv_tables(visit, paper):
    page = visit(paper.results / "report.html")
    shown = {
        ("gaps", "estimate"): (
            paper.table("gaps")
            .query("judged")
            .sort_values(["verdict", "real"], ascending=[True, False], kind="stable"),
            "{0:+.1f} [{1:+.1f}, {2:+.1f}]",
        ),
        ("overview", "estimate"): (
            paper.table("fairness").query("metric == 'degree_of_fairness'"),
            "{0:.1f} [{1:.1f}, {2:.1f}]",
        ),
        ("comparisons", "estimate"): (paper.table("comparisons"), "{0:+.1f} [{1:+.1f}, {2:+.1f}]"),
    }
    for (table, key), (rows, form) in shown.items():
        assert [text for _, text in column(page, table, key)] == [
            form.format(*100 * each) for each in rows[["estimate", "low", "high"]].to_numpy()
        ]
    assert [float(value) for value, _ in column(page, "overview", "ratio")] == pytest.approx(
        paper.table("ftest").ratio.tolist()
    )
    for row in (
        paper.table("summary").query("dataset == 'compas' and metric == 'accuracy'").itertuples()
    ):
        assert f"{100 * row.mean:.2f} ({1e4 * row.variance:.2f})" in page.inner_text("#table1")
    assert f"{paper.table('ftest').ratio.median() ** 0.5:.1f} times as far" in page.inner_text(
        "#findings"
    )
    assert page.locator("#questions h3").count() == 4 and page.locator("#components").count() == 0
    assert page.evaluate("[...document.images].every(i => i.alt && i.naturalWidth)")


def test_a_long_table_unfolds(visit, paper):
    page = visit(paper.results / "report.html")
    page.click("#compared summary")
    assert page.locator("#comparisons tbody tr:visible").count() == 24
    page.click("#compared .more")
    assert page.locator("#comparisons tbody tr:visible").count() == 32


@pytest.mark.parametrize("width", [1280, 360])
def test_nothing_is_wider_than_the_screen(visit, paper, hostile, tmp_path, width):
    many = people(4000, groups=[f"group number {n}" for n in range(40)])
    many.loc[many.group == "group number 7", "label"] = 0
    fairboot.audit(many, "label", "decision", "group").report(tmp_path / "audit.html")
    for path in (
        paper.results / "report.html",
        hostile.results / "report.html",
        tmp_path / "audit.html",
    ):
        page = visit(path, width)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate(
            "[document.documentElement, ...document.querySelectorAll('.scroll')].every(e =>"
            " e.scrollWidth <= e.clientWidth + 1)"
        )
    assert "“group number 7” has nobody with a positive label" in page.text_content("#gaps")
    page.select_option("select[name=group]", label="group number 7")
    shown = page.locator("#people tbody tr:visible td:first-child")
    assert shown.all_text_contents() == ["group number 7"]


def test_names_stay_text_in_the_page(visit, hostile):
    page = visit(hostile.results / "report.html")
    assert all(name in page.inner_text("#people") for name in HOSTILE)
    assert page.locator("script").count() == 1


def test_names_cannot_run_as_formulas_or_leave_their_folder(hostile):
    for path in hostile.results.rglob("*.csv"):
        with path.open(encoding="utf-8") as file:
            for cell in (
                cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))
            ):
                assert float(cell) <= 0
    assert "'=1+1" in set(hostile.table("counts").group)
    assert {each.name for each in hostile.path.iterdir()} == {
        "t.csv",
        "study.yaml",
        "results",
        ".snakemake",
    }


def test_names_stay_text_in_latex_and_plots(hostile):
    assert r"\textless{}script\textgreater{} =1+1 \$x\_1\$ 5\% \&" in (
        hostile.results / "tables/table1.tex"
    ).read_text("utf-8")
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed (Debian: apt-get install poppler-utils)")
    figure = next(hostile.results.glob("figures/*scatter.pdf"))
    assert r"off: {a}\b|#~^" in subprocess.check_output(["pdftotext", figure, "-"], text=True)
    assert "<script> =1+1 $x_1$ 5% &" in subprocess.check_output(["pdfinfo", figure], text=True)


def test_an_audit_without_labels_leaves_out_what_does_not_apply(visit, cli, tmp_path):
    people().to_csv(tmp_path / "t.csv")
    words = ["audit", tmp_path / "t.csv", "--decision", "decision", "--group", "group", "--report"]
    assert cli(*words, tmp_path / "r.html")[0] == 0 and cli(*words, tmp_path / "t.csv")[0] == 2
    page = visit(tmp_path / "r.html")
    assert page.locator("#impact").count() == 1 and page.locator("#compared").count() == 0
    assert "fairboot audit" in page.inner_text("#record") and "swings" not in page.inner_text(
        "#findings"
    )
