"""Each form in which people save a table gives the clean file's result."""

import csv
import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from fairboot.data.study_rows import load_file
from fairboot.errors import InputError
from fairboot.spec.table import TableSpec
from tests.support import people

CLEAN = people(120, groups=("Añejo", "NA", "None"))
TEXT = CLEAN.to_csv(index=False)
SPECS = {
    "training": {"label": "label", "sensitive": ["group"], "exclude": ["decision"]},
    "decisions": {
        "label": "label",
        "sensitive": ["group"],
        "decisions": {"a": "decision", "b": {"score": "skill", "threshold": 0.25}},
    },
}


def text(content, encoding="utf-8"):
    return lambda path: path.write_bytes(content.encode(encoding))


def saved(frame=CLEAN, **how):
    return lambda path: frame.to_csv(path, index=False, **how)


def coded(no, yes):
    return CLEAN.assign(
        **{name: CLEAN[name].map({0: no, 1: yes}) for name in ("label", "decision")}
    )


def parquet(frame):
    return lambda path: frame.to_parquet(path)


def workbook(frame, **how):
    def write(path):
        with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
            pd.DataFrame({"About": ["a cover sheet"]}).to_excel(book, sheet_name="Notes")
            frame.to_excel(book, sheet_name="Data", index=False, **how)

    return write


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("folder/table.csv", TEXT)


LINES = TEXT.splitlines()
FORMS = {
    "tabs": saved(sep="\t"),
    "pipes": saved(sep="|"),
    "spaces": saved(sep=" "),
    "aligned": text(
        "\n".join("  " + "   ".join(f'"{each}"' for each in line.split(",")) for line in LINES)
    ),
    "semicolons and decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "gzip": lambda path: path.write_bytes(gzip.compress(TEXT.encode())),
    "zip": zipped,
    "BOM": text(TEXT, "utf-8-sig"),
    "UTF-16": text(TEXT.replace(",", "\t"), "utf-16"),
    "UTF-16 without a BOM": text(TEXT, "utf-16-be"),
    "Windows-1252": text(TEXT, "cp1252"),
    "CRLF": text(TEXT.replace("\n", "\r\n")),
    "CR": text(TEXT.replace("\n", "\r")),
    "no last newline": text(TEXT.strip()),
    "Excel's sep line": text("sep=;\n" + TEXT.replace(",", ";")),
    "titles": text('Decisions, by group and label\n"Printed 5" wide\n\n,,,,\n' + TEXT),
    "blank rows": text("\n".join([LINES[0], "", *LINES[1:9], ",,,,", "   ", *LINES[9:], "", ""])),
    "trailing separators": text(TEXT.replace("\n", ",\n")),
    "stray spaces": text(TEXT.replace(",", " , ").replace("\n", "\u00a0\n")),
    "upper-case header": text("\n".join([LINES[0].upper(), *LINES[1:]])),
    "mixed case": saved(
        CLEAN.assign(group=CLEAN.group.mask(CLEAN.index % 9 == 0, CLEAN.group.str.lower()))
    ),
    "decomposed accents": saved(
        CLEAN.assign(group=CLEAN.group.mask(CLEAN.index % 2 == 0, CLEAN.group.str.normalize("NFD")))
    ),
    "1.0": saved(coded(0.0, 1.0)),
    "1,0": saved(coded(0.0, 1.0), sep=";", decimal=","),
    "-1 and 1": saved(coded(-1, 1)),
    "yes and no": saved(coded("No", " yes")),
    "TRUE and FALSE": saved(coded("FALSE", "TRUE")),
    "decisions coded unlike labels": saved(CLEAN.assign(decision=coded("n", "y").decision)),
    "Parquet": parquet(CLEAN),
    "Parquet with booleans": parquet(coded(False, True)),
    "Parquet with an index": parquet(CLEAN.set_axis(CLEAN.index[::-1].to_list())),
    "nullable types": parquet(CLEAN.convert_dtypes()),
    "categories": parquet(CLEAN.astype("category")),
    "workbook": workbook(CLEAN),
    "workbook with a margin": workbook(coded(False, True), startrow=3, startcol=1),
}


def load(tmp_path, write, spec, name="table.dat", **more):
    write(path := tmp_path / name)
    return load_file(path, TableSpec.model_validate(spec | more))


def content(dataset):
    features = (
        None
        if dataset.features is None
        else {name.lower(): column.tolist() for name, column in dataset.features.items()}
    )
    attribute = dataset.attributes[0]
    decisions = {name: each.tolist() for name, each in dataset.decisions.items()}
    return (
        [attribute.groups[code] for code in attribute.codes],
        dataset.label.tolist(),
        decisions,
        features,
    )


def expected(kind):
    decisions = {"a": (CLEAN.decision == 1).tolist(), "b": (CLEAN.skill >= 0.25).tolist()}
    features = CLEAN[["group", "skill", "town"]].to_dict("list")
    return (
        CLEAN.group.tolist(),
        (CLEAN.label == 1).tolist(),
        *(({}, features) if kind == "training" else (decisions, None)),
    )


@pytest.mark.parametrize("kind", SPECS)
@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(tmp_path, form, kind):
    assert content(load(tmp_path, FORMS[form], SPECS[kind])) == expected(kind)


@pytest.mark.parametrize("kind", SPECS)
@pytest.mark.parametrize(
    ("no", "yes"), [(1, 2), (2, 1), ("bad", "Good"), ("none", "fraud"), (1, 0)]
)
def test_other_codings_need_the_positive_value(tmp_path, kind, no, yes):
    write = saved(coded(no, yes))
    if {no, yes} != {0, 1}:
        with pytest.raises(InputError, match=r"column 'label'.*--positive"):
            load(tmp_path, write, SPECS[kind])
    assert content(
        load(tmp_path, write, SPECS[kind], label={"column": "label", "positive": yes})
    ) == expected(kind)


def with_line(number, line):
    return text("\n".join([*LINES[: number - 1], line, *LINES[number:]]))


@pytest.mark.parametrize("kind", SPECS)
@pytest.mark.parametrize(
    ("write", "said"),
    [
        (with_line(7, "NA,0.5,Köln,1"), "line 7: 4 fields"),
        (with_line(7, "NA,0,5,Köln,1,1"), "line 7: 6 fields"),
        (with_line(7, 'NA,0.5,Köln,1,"1'), "line 7: a quotation mark"),
        (with_line(7, "NA,0.5,Köln,2,1"), "column 'label', row 7"),
        (with_line(7, "NA,high,Köln,1,1"), "column 'skill', row 7: 'high'"),
        (with_line(7, "NA,inf,Köln,1,1"), "column 'skill', row 7"),
        (with_line(7, LINES[0]), "row 7"),
        (saved(CLEAN.assign(skill=["$1.50", "€2.50"] * 60)), "column 'skill'"),
        (saved(CLEAN.assign(skill="1,234")), "--decimal"),
        (saved(CLEAN.assign(skill="1.234"), sep=";"), "--decimal"),
        (text(TEXT.replace("label", "lable", 1)), "no column 'label'. Did you mean 'lable'"),
        (text(TEXT.replace("town", "label", 1)), "2 columns are called 'label'"),
        (
            lambda path: path.write_bytes(
                TEXT.encode() + LINES[1].replace("N", "Ñ").encode("cp1252") + b"\xf1"
            ),
            "--encoding",
        ),
        (lambda path: path.write_bytes(gzip.compress(TEXT.encode())[:-40]), "damaged"),
        (lambda path: path.write_bytes(CLEAN.to_parquet()[:-40]), "damaged"),
        (lambda path: path.write_bytes(bytes(range(128)) * 9), "not text"),
        (text(""), "empty"),
        (text(LINES[0]), "no rows"),
        (lambda path: None, "Cannot open"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_place(tmp_path, kind, write, said):
    with pytest.raises(InputError, match=r"table\.dat") as refusal:
        load(tmp_path, write, SPECS[kind])
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("written", "mark", "value"),
    [
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("1.234,5", None, 1234.5),
        ("1 234,5", None, 1234.5),
        ("−2e3", None, -2000),
    ],
)
def test_numbers_in_any_notation(tmp_path, written, mark, value):
    found = load(
        tmp_path, saved(CLEAN.assign(skill=written)), SPECS["decisions"], read={"decimal": mark}
    )
    assert set(found.scores["b"]) == {value}


def test_groups_that_look_like_numbers_keep_their_names(tmp_path):
    names = ["01", "1", "1.0", "10", "2", "1.10", "1.1"]
    found = load(tmp_path, saved(CLEAN.assign(group=np.resize(names, 120))), SPECS["decisions"])
    assert found.attributes[0].groups == ("01", "1", "1.1", "1.10", "2", "10")


def test_a_single_precision_score_at_the_threshold_is_positive(tmp_path):
    spec = SPECS["decisions"] | {"decisions": {"b": {"score": "skill", "threshold": 0.7}}}
    assert load(tmp_path, parquet(CLEAN.assign(skill=np.float32(0.7))), spec).decisions["b"].all()


def test_a_huge_file_is_refused_unread(tmp_path):
    def sparse(path):
        with path.open("wb") as file:
            file.truncate(21 * 2**30)

    with pytest.raises(InputError, match="20 GiB"):
        load(tmp_path, sparse, SPECS["decisions"])


def test_stray_quotation_marks_do_not_swallow_rows(tmp_path):
    notes = ["note", '"', "", '"', *[""] * 117]
    write = text("\n".join(f"{line},{note}" for line, note in zip(LINES, notes, strict=True)))
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        load(tmp_path, write, SPECS["decisions"])
    assert len(load(tmp_path, saved(CLEAN.assign(note="two\nlines")), SPECS["decisions"])) == 120


def test_a_point_beside_decimal_commas_is_not_taken_for_a_decimal_mark(tmp_path):
    frame = CLEAN.assign(w=["1.250", "900"] * 60)
    assert (
        load(tmp_path, saved(frame, sep=";", decimal=","), SPECS["decisions"], weight="w").weight[0]
        == 1250
    )
    with pytest.raises(InputError, match="--decimal"):
        load(tmp_path, saved(frame, sep="\t", decimal=","), SPECS["decisions"], weight="w")


def test_rs_row_numbers_are_recognised(tmp_path):
    write = text(CLEAN.set_axis(range(1, 121)).to_csv(sep=" ", index_label=False))
    assert content(load(tmp_path, write, SPECS["decisions"])) == expected("decisions")
