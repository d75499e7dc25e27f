"""The LaTeX tables, compiled in a document of two columns."""

import re
import shutil
import subprocess

import pytest

from fairboot.report.tables.latex import latex
from fairboot.report.tables.paper import PaperTable
from tests.support import HOSTILE
from tests.workflow.test_research import research  # noqa: F401

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("pdflatex") and shutil.which("pdftotext")),
        reason="needs Debian's texlive-latex-recommended and poppler-utils",
    ),
]


def compiled(folder, tables, packages=""):
    """The text of a document with these tables, by label. Without graphicx, none is shrunk."""
    body = "".join(rf"See \ref{{tab:{name}}}. {table}" for name, table in tables.items())
    document = rf"\documentclass[twocolumn]{{article}}{packages}\begin{{document}}{body}"
    (folder / "d.tex").write_text(document + r"\end{document}", "utf-8")
    for _ in range(2):  # the second knows the labels
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "d.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(r"Overfull.*|.*Warning.*", done.stdout)
    return subprocess.check_output(["pdftotext", "-layout", folder / "d.pdf", "-"], text=True)


@pytest.mark.parametrize("packages", [r"\usepackage{booktabs}", ""])
def test_a_studys_tables_fit_at_full_size(paper, research, tmp_path, packages):  # noqa: F811
    files = [*paper.results.glob("tables/*.tex"), research.results / "tables/across_splits.tex"]
    text = compiled(tmp_path, {file.stem: file.read_text("utf-8") for file in files}, packages)
    assert re.findall(r"Table (\d):", text) == ["1", "2", "3", "4"]
    assert "mine (strength = 1)" in text and "??" not in text


def test_a_long_and_wide_table_continues_and_loses_no_cell(tmp_path):
    names = [name for name in HOSTILE if name != "汉族"] + ["a name that goes on and on " * 4]
    rows = [["A heading"]] + [
        [names[row % len(names)], *(f"{row}.{at}x [−10.5, +10.5]" for at in range(7))]
        for row in range(400)
    ]
    header = [("", "Model"), *(("", f"A long title of metric_{at} ↓") for at in range(7))]
    table = latex(PaperTable("100% of $x_1$", "", header, rows), "long")
    text = compiled(tmp_path, {"long": table}, r"\usepackage{booktabs}")
    assert len(set(re.findall(r"\d+\.\dx", text))) == 400 * 7
    assert text.count("Table 1, continued.") + 1 == text.count("A heading") > 16
    assert "<script>alert(1)</script>" in text
