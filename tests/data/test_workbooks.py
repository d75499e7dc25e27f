"""What a workbook holds besides its cells' values."""

import zipfile

import openpyxl
import pytest
import xlwt

ROWS = [["sex", "hired"], *[["F", 1], ["M", 0], ["F", 0], ["M", 1]] * 5]


@pytest.fixture
def audit(cli):
    return lambda path: cli("audit", path, "--group", "sex", "--decision", "hired", "--favorable")


def xlsx(folder, rows=ROWS, hidden=(), merged=(), sheets=1, replacing=("", "")):
    book = openpyxl.Workbook()
    for sheet in [book.create_sheet() for _ in range(sheets)]:
        for row in rows:
            sheet.append(row)
        for row in hidden:
            sheet.row_dimensions[row].hidden = True
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(folder / "draft.xlsx")
    path = folder / "table.xlsx"
    with zipfile.ZipFile(folder / "draft.xlsx") as draft, zipfile.ZipFile(path, "w") as final:
        for name in draft.namelist():
            final.writestr(name, draft.read(name).decode().replace(" />", "/>").replace(*replacing))
    return path


def xls(folder, hidden):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for at, row in enumerate(ROWS):
        for column, value in enumerate(row):
            sheet.write(at, column, value)
        sheet.row(at).hidden = at + 1 in hidden
    book.save(folder / "table.xls")
    return folder / "table.xls"


def ods(folder, hidden=(), rows=ROWS):
    def cell(value):
        if str(value).startswith("="):
            return f'<table:table-cell table:formula="of:{value}"/>'
        return (
            '<table:table-cell office:value-type="string">'
            f"<text:p>{value}</text:p></table:table-cell>"
        )

    body = "".join(
        f'<table:table-row table:visibility="{"filter" if at in hidden else "visible"}">'
        f"{''.join(map(cell, row))}</table:table-row>"
        for at, row in enumerate(rows, 1)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(folder / "table.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return folder / "table.ods"


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_hidden_rows_count_with_a_note(tmp_path, audit, write):
    _, out, said = audit(write(tmp_path, hidden=[4, 5, 9, 30]))
    assert "on 20 rows" in out and str(tmp_path) not in said
    assert "3 row(s) of table." in said and "row 4. They count" in said
    assert "hidden" not in audit(write(tmp_path, hidden=[]))[2]


def test_it_is_said_when_hidden_rows_cannot_be_known(tmp_path, audit, monkeypatch):
    monkeypatch.setattr("openpyxl.load_workbook", None)  # as if it had refused the file's styles
    assert "Any hidden or filtered rows" in audit(xlsx(tmp_path))[2]


def test_an_escaped_line_end_makes_no_group(tmp_path, audit):
    plain = audit(xlsx(tmp_path))
    rows = [["sex_x000D_", "hired"], ["F_x000D_\n", 1], ["M_x000a_", "0_x000D_"], *ROWS[3:]]
    assert audit(xlsx(tmp_path, rows))[:2] == plain[:2]


TWO_ROWS = [["sex", "Outcome"], [None, "hired", "screened"], *[[*row, 1] for row in ROWS[1:]]]


def test_a_merged_header_of_two_rows_is_read(tmp_path, audit):
    plain = audit(xlsx(tmp_path))[1]
    assert audit(xlsx(tmp_path, TWO_ROWS, merged=["A1:A2", "B1:C1"]))[1] == plain
    assert "--sheet" in audit(xlsx(tmp_path, TWO_ROWS, merged=["A1:A2"], sheets=2))[2]
    assert "If the header spans both" in audit(xlsx(tmp_path, TWO_ROWS))[2]


def test_a_remark_merged_beside_the_header_costs_no_rows(tmp_path, audit):
    path = xlsx(tmp_path, [["sex", "hired", "Draft"], *ROWS[1:]], merged=["C1:C6"])
    assert "on 20 rows" in audit(path)[1]


@pytest.mark.parametrize("saved", ["<v/>", "<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_refused(tmp_path, audit, saved):
    status, _, said = audit(xlsx(tmp_path, [*ROWS, ["F", "=1"]], replacing=("<v/>", saved)))
    assert status == 2 and "column 'hired', row 22: 1 formula(s)" in said


def test_so_is_one_in_an_ods_file(tmp_path, audit):
    status, _, said = audit(ods(tmp_path, rows=[*ROWS, ["F", "=1"]]))
    assert status == 2 and "never calculated" in said


def test_other_formulas_are_no_obstacle(tmp_path, audit):
    unused = [[*row, "=1"] for row in ROWS]
    assert "on 20 rows" in audit(xlsx(tmp_path, unused))[1]
    rows = [*ROWS, ["F", "=1"]]
    assert "on 21 rows" in audit(xlsx(tmp_path, rows, replacing=("<v/>", "<v>1</v>")))[1]
    empty_text = xlsx(tmp_path, rows, replacing=('r="B22"', 'r="B22" t="str"'))
    assert "on 20 rows" in audit(empty_text)[1]


@pytest.mark.parametrize("start", ["<html><body>", "\n<!DOCTYPE html>", '<?xml version="1.0"?>'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_web_page_called_xls_is_refused_as_one(tmp_path, audit, start, encoding):
    path = tmp_path / "export.xls"
    path.write_text(f"{start}<table>\n<tr><th>sex</th><th>hired</th></tr>\n</table>", encoding)
    assert "is a web page or XML" in audit(path)[2]
