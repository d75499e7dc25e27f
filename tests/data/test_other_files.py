"""Files with no header, other formats, and those that could be misread without a word."""

import bz2
import json
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from fairboot.errors import InputError
from tests.data.test_file_forms import (
    CLEAN,
    LINES,
    SPECS,
    TEXT,
    content,
    expected,
    load,
    parquet,
    saved,
    text,
)

NAMES = ",".join(CLEAN.columns)
BARE = "\n".join(LINES[1:])
NUMBERED = CLEAN.assign(group=CLEAN.group.map({"Añejo": 1, "NA": 2, "None": 3}))
LABELS = {"group": {1: "Añejo", 2: "NA", 3: "None"}}


def twice_zipped(path):
    with zipfile.ZipFile(inner := path.with_name("inner.zip"), "w") as archive:
        archive.writestr("table.csv", TEXT)
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(inner, inner.name)


def decimals(path):
    exact = pa.decimal128(38, 10)
    columns = {
        name: pa.array(map(Decimal, CLEAN[name].tolist()), exact) for name in ("label", "decision")
    }
    pq.write_table(pa.table(CLEAN.to_dict("list") | columns), path)


FORMS = {
    "table.jsonl": lambda path: CLEAN.to_json(path, orient="records", lines=True),
    "lines.txt": lambda path: CLEAN.to_json(path, orient="records", lines=True, force_ascii=False),
    "table.dta": lambda path: CLEAN.to_stata(path, write_index=False, version=118),
    "labelled.dta": lambda path: pyreadstat.write_dta(NUMBERED, path, variable_value_labels=LABELS),
    "labelled.sav": lambda path: pyreadstat.write_sav(NUMBERED, path, variable_value_labels=LABELS),
    "table.xpt": lambda path: pyreadstat.write_xport(CLEAN, path),
    "level1.bz2": lambda path: path.write_bytes(bz2.compress(TEXT.encode(), 1)),
    "table.xz": lambda path: path.write_bytes(lzma.compress(TEXT.encode())),
    "nested.zip": twice_zipped,
    "repeated.csv": saved(CLEAN[[*CLEAN.columns, "skill", "label"]]),
    "decimals.parquet": decimals,
}


@pytest.mark.parametrize("kind", SPECS)
@pytest.mark.parametrize("name", FORMS)
def test_a_format_gives_the_clean_result(tmp_path, name, kind):
    assert content(load(tmp_path, FORMS[name], SPECS[kind], name=name)) == expected(kind)


@pytest.mark.parametrize("kind", SPECS)
@pytest.mark.parametrize(
    ("lines", "skip"), [(BARE, 0), (f"|1x3 Cross validator\n{BARE}", 1), (TEXT, 0)]
)
def test_columns_can_be_named(tmp_path, kind, lines, skip):
    found = load(tmp_path, text(lines), SPECS[kind], read={"columns": NAMES, "skip": skip})
    assert content(found) == expected(kind)


@pytest.mark.parametrize("options", ["--group sex --decision hired", "--group M --decision yes"])
def test_a_first_row_of_data_is_not_taken_for_the_header(tmp_path, cli, options):
    (path := tmp_path / "bare.csv").write_text("31,F,no\n40,M,yes\n52,F,yes\n29,M,no\n33,M,yes\n")
    status, _, said = cli("audit", path, *options.split())
    assert status == 2 and "--columns" in said


def test_too_few_names_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"5 field\(s\), but `columns` names 4"):
        load(tmp_path, text(BARE), SPECS["training"], read={"columns": "group,skill,town,label"})


def sheet(table, edit):
    def write(path):
        book = openpyxl.Workbook()
        for row in [list(table.columns), *table.to_numpy().tolist()]:
            book.active.append(row)
        edit(book.active)
        book.save(path)

    return write


def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path):
    def merge(cells):
        cells.merge_cells("A2:A61")
        cells.merge_cells("A62:A121")

    table = CLEAN.assign(group=np.repeat(["a", "b"], 60))
    found = load(tmp_path, sheet(table, merge), SPECS["decisions"])
    assert content(found)[0] == table.group.tolist() and not found.dropped


@pytest.mark.parametrize("cell", ["A9", "B9", "D9"])
def test_a_formula_error_is_not_taken_for_missing(tmp_path, cell):
    write = sheet(CLEAN, lambda cells: cells.__setitem__(cell, "#DIV/0!"))
    with pytest.raises(InputError, match=r"row 9.*#DIV/0!"):
        load(tmp_path, write, SPECS["decisions"])
    found = load(tmp_path, write, SPECS["decisions"], read={"missing_values": "#DIV/0!"})
    assert len(found) == 119


def test_a_far_stray_cell_makes_one_row(tmp_path):
    write = sheet(CLEAN, lambda cells: cells.__setitem__("Z1048576", "x"))
    assert content(load(tmp_path, write, SPECS["decisions"])) == expected("decisions")


def test_a_decimal_mark_does_not_apply_to_numeric_cells(tmp_path):
    write = sheet(CLEAN.assign(skill=[1.321, "0,5"] * 60), lambda cells: None)
    found = load(tmp_path, write, SPECS["decisions"], read={"decimal": ","})
    assert set(found.scores["b"]) == {1.321, 0.5}


@pytest.mark.parametrize("column", ["skill", "label", "group"])
def test_a_missing_value_is_found_in_single_precision(tmp_path, column):
    values = NUMBERED[column].mask(CLEAN.index < 5, -999.9).astype(np.float32)
    write = parquet(NUMBERED.assign(**{column: values}))
    found = load(tmp_path, write, SPECS["decisions"], read={"missing_values": [-999.9]})
    assert found.dropped == {f"no value for {column!r}": 5}


def test_a_broken_json_line_is_named(tmp_path):
    lines = pd.DataFrame(CLEAN).to_json(orient="records", lines=True).replace("}", "", 1)
    with pytest.raises(InputError, match="line 1: this is not one whole JSON object"):
        load(tmp_path, text(lines), SPECS["decisions"])


def nested_lines(*extra):
    records = [
        {"doc": {"who": {"group": row.pop("group")}}, **row} for row in CLEAN.to_dict("records")
    ]
    return text("\n".join(map(json.dumps, [*records, *extra])))


def test_a_nested_field_is_read_by_its_dotted_name(tmp_path):
    write = nested_lines({"doc": None})
    found = load(tmp_path, write, SPECS["decisions"], sensitive=["doc.who.group"])
    assert content(found) == expected("decisions")
    found = load(tmp_path, write, SPECS["training"], sensitive=["doc.who.group"])
    assert list(found.features) == ["doc.who.group", "skill", "town"]  # no copy of it in `doc`
    with pytest.raises(InputError, match=r"Did you mean 'doc\.who\.group'"):
        load(tmp_path, write, SPECS["decisions"], sensitive=["doc.who.grup"])


def test_a_dotted_name_with_two_meanings_is_refused(tmp_path):
    write = nested_lines({"doc": {"who": {"group": "a"}}, "doc.who.group": "b"})
    with pytest.raises(InputError, match=r"line 121: .* names both"):
        load(tmp_path, write, SPECS["decisions"], sensitive=["doc.who.group"])
