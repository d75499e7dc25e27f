"""Sorting, choosing, printing and the keyboard, in Chromium and in Firefox."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from tests.report.firefox import launched

IN_FIREFOX = [pytest.mark.slow, pytest.mark.xdist_group("firefox")]
NUMBER = r"\d[\d,]*(?:\.\d+)?"
TOO_WIDE = """(document.querySelectorAll("details").forEach((part) => (part.open = true)),
  [...document.querySelectorAll("table")]
    .filter((table) => table.offsetWidth > table.parentElement.clientWidth + 1).map((x) => x.id))"""
SORTED_COLUMNS = """[...document.querySelectorAll("th:not(.bar)")].map((heading) => {
  const body = heading.closest("table").tBodies[0];
  const sorted = () => {
    heading.click();
    return [...body.rows].map((row) => row.cells[heading.cellIndex].textContent);
  };
  return [heading.textContent, heading.className, sorted(), sorted()];
})"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("Firefox is not installed (Debian: apt-get install firefox-esr)")
    with launched(program, tmp_path_factory.mktemp("firefox")) as page:
        yield page


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=IN_FIREFOX)])
def show(request):
    if request.param == "firefox":
        return request.getfixturevalue("firefox").visit
    return request.getfixturevalue("visit")


@pytest.fixture
def pages(paper, results):
    return {"study": paper.results / "report.html"} | {x: path for x, (_, path) in results.items()}


def texts(page, selector):
    """Of what can be seen."""
    return page.evaluate(
        f"[...document.querySelectorAll({selector!r})]"
        ".filter((part) => part.checkVisibility()).map((part) => part.textContent)"
    )


def as_read(kind, cells):
    """A figure is read by its first number, after any tick; text by its words and numbers."""
    if kind == "number":
        found = (re.match(rf"(✓ |no |)(?:< )?([-+]?{NUMBER})", cell) for cell in cells)
        return [(x[1] == "no ", float(x[2].replace(",", ""))) for x in found if x]
    # Where punctuation falls is the browser's own affair.
    words = (re.match(r"([a-z]+)|(\d+)", cell.lower()) for cell in cells)
    return [(x[1] or "", int(x[2] or 0)) for x in words if x]


@pytest.mark.slow
def test_every_column_fits_a_tablet_and_sorts_by_what_it_shows(show, pages):
    moved = set()
    for name, path in pages.items():
        page = show(path, 768)
        assert page.evaluate(TOO_WIDE) == [], name
        for title, kind, up, down in page.evaluate(SORTED_COLUMNS):
            read = as_read(kind, up)
            assert read == sorted(read) == as_read(kind, down)[::-1], (name, title)
            moved |= {title} if up != down else set()
    assert {"Before", "After", "α = 0.05", "Verdict", "Period", "Impact ratio"} <= moved


@pytest.mark.slow
def test_every_findings_evidence_is_in_the_printed_page(show, pages):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed (Debian: apt-get install poppler-utils)")
    for name, path in pages.items():
        page = show(path)
        said = " ".join(texts(page, "#findings li"))
        closed = texts(page, "details:not([open]) > summary")
        # What is left must be the tables' own figures, and not a sentence that repeats them.
        page.evaluate(
            "document.querySelectorAll('#findings, section > p').forEach(x => x.remove())"
        )
        done = subprocess.run(["pdftotext", "-", "-"], input=page.pdf(), capture_output=True)
        printed = set(re.findall(NUMBER, done.stdout.decode()))
        gaps = re.findall(rf"of ({NUMBER})[a-z ]* \(95% interval −?({NUMBER}) to ({NUMBER})", said)
        levels = re.findall(rf"is ({NUMBER})% against ({NUMBER})%", said)
        assert gaps or levels, name
        needed = {figure for found in gaps + levels for figure in found}
        if name == "monitor":  # whose finding is an average of the table's periods
            needed = set(re.findall(NUMBER, " ".join(texts(page, "#periods td"))))
        # A table gives an impact ratio one digit more than a sentence does.
        longer = np.array([float(x) for x in printed if re.fullmatch(r"0\.\d{3}", x)])
        for figure in needed - printed:
            assert (abs(longer - float(figure)) < 0.0051).any(), (name, figure)
        assert texts(page, "details:not([open]) > summary") == closed
        assert closed or name != "study"


def tab_to(page, selector):
    for _ in range(100):
        page.keyboard.press("Tab")
        if page.evaluate(f"document.activeElement.matches({selector!r})"):
            return
    raise AssertionError(f"Tab does not reach {selector}")


@pytest.mark.slow
def test_the_page_works_by_keyboard(show, pages):
    page = show(pages["study"])
    assert page.evaluate("document.querySelector('nav').getBoundingClientRect().bottom") < 250
    tab_to(page, "select[name=dataset]")
    page.keyboard.press("ArrowDown")
    assert set(texts(page, "#people td:first-child")) == {"compas, by race"}

    tab_to(page, "#findings .zoom")
    width = "document.querySelector('#findings img').width"
    small = page.evaluate(width)
    page.keyboard.press("Enter")
    assert page.evaluate(width) > 1.3 * small
    page.keyboard.press("Escape")
    assert page.evaluate(width) == small

    tab_to(page, "#people th[data-key=rows] .sorts")
    page.keyboard.press(" ")
    assert len(set(texts(page, "#people td[data-label=People]"))) == 1
    tab_to(page, "#people-caption ~ .more")
    page.keyboard.press("Enter")
    assert len(texts(page, "#people tbody tr")) == 24

    page.evaluate("document.querySelector('a[href=\"#compared\"]').focus()")
    page.keyboard.press("Enter")
    tab_to(page, "#compared summary")
    page.keyboard.press("Enter")
    assert len(texts(page, "#comparisons tbody tr")) == 16


@pytest.mark.slow
def test_one_choice_serves_tables_and_figures_and_outlasts_back(show, pages):
    page = show(pages["study"])
    model = "EqOdds + L2, with sensitive columns"
    for name, title in (("dataset", "sgc"), ("model", model)):
        page.evaluate(
            f"[...document.getElementsByName({name!r})[0].options]"
            f".find((option) => option.text === {title!r}).selected = true"
        )
    page.evaluate("dispatchEvent(new Event('change'))")
    for _ in range(2):
        assert texts(page, "#overview td:nth-child(-n + 2)") == ["sgc, by age", model]
        rows = [len(texts(page, f"#table{number} tbody tr")) for number in (1, 2, 3)]
        assert rows == [0, 1, 1]
        figures = texts(page, "#paper-figures summary")
        assert [title.partition(", by")[0] for title in figures] == [
            "Figure 2, histograms: sgc",
            "Figure 3, scatter plots: sgc",
        ]
        page.goto(pages["value"].as_uri())
        page.go_back()
        page.evaluate("new Promise((done) => setTimeout(done))")
