"""Rows of totals never count as people, and people are not mistaken for totals."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fairboot
from fairboot.cli.main import main
from fairboot.data import intake
from fairboot.data.study_rows import load_file
from fairboot.spec.table import TableSpec

COUNTED = {"decision": "hired", "group": "sex", "count": "n"}
PAID = {"value": "pay", "group": "sex"}
HIRES = pd.DataFrame(
    {
        "dept": ["Sales"] * 4 + ["Ops"] * 4,
        "sex": list("FFMM") * 2,
        "hired": ["yes", "no"] * 4,
        "n": [30, 70, 45, 55, 30, 70, 40, 60],
    }
)
STAFF = pd.DataFrame(
    {
        "dept": ["Sales"] * 20 + ["Ops"] * 20,
        "sex": (["F"] * 10 + ["M"] * 10) * 2,
        "pay": np.random.default_rng(0).integers(400, 700, 40) * 100,
    }
)


def with_total(table, column, word, amount="n"):
    others = [name for name in table if name not in (column, amount)]
    total = table.groupby(others, as_index=False, sort=False)[amount].sum()
    return pd.concat([table, total.assign(**{column: word})], ignore_index=True)


def with_subtotals(column, word, how="sum"):
    parts = []
    for _, part in STAFF.groupby(["dept", "sex"], sort=False):
        parts += [part, part.tail(1).assign(pay=part.pay.agg(how), **{column: word})]
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(params=["pandas", "Arrow", "lazy", "DuckDB", "csv", "large csv", "large parquet"])
def kind_of(request, tmp_path, monkeypatch):
    def given(table):
        if "large" in request.param:
            monkeypatch.setattr(intake, "HELD_WHOLE", 1)
        table.to_csv(tmp_path / "t.csv", index=False)
        table.to_parquet(tmp_path / "t.parquet")
        arrow = pa.Table.from_pandas(table)
        frames = {"pandas": table, "Arrow": arrow, "lazy": pl.from_arrow(arrow).lazy()}
        if request.param == "DuckDB":
            return duckdb.from_arrow(arrow)
        return frames.get(request.param, tmp_path / f"t.{request.param.split()[-1]}")

    return given


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (with_total(HIRES, "sex", "Total"), COUNTED),
        (with_total(HIRES, "dept", "Summe"), COUNTED),
        (with_total(HIRES, "dept", "Company"), COUNTED),
        (with_subtotals("dept", "Dept. total"), PAID),
    ],
)
def test_totals_are_refused_in_every_kind_of_input(kind_of, table, options):
    with pytest.raises(fairboot.InputError, match="a total, not people"):
        fairboot.audit(kind_of(table), **options)


@pytest.mark.parametrize("word", ["ALL", "Grand Total", "Итого", "合计", "(all)", "Firm", None])
@pytest.mark.parametrize("column", ["sex", "dept"])
def test_a_total_may_have_any_name(column, word):
    with pytest.raises(fairboot.InputError, match=r"row 9: .* row\(s\) 10, 11, 12\."):
        fairboot.audit(with_total(HIRES, column, word), **COUNTED)


YEARS = pd.concat([HIRES.assign(year=2023), HIRES.assign(year=2024, n=HIRES.n + 7)])
ROUNDED = with_total(HIRES, "dept", "Total").assign(n=lambda t: t.n + (t.dept == "Total"))
MARGINS = pd.crosstab(HIRES.sex, HIRES.hired, HIRES.n, aggfunc="sum", margins=True)
BY_SEX = STAFF.groupby("sex", as_index=False).pay
PEOPLE = HIRES.loc[HIRES.index.repeat(HIRES.n)].drop(columns="n")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (with_total(with_total(YEARS, "dept", "Total"), "year", "Total"), COUNTED),
        (with_total(YEARS, "dept", "Company"), COUNTED),
        (with_total(HIRES, "hired", "All"), COUNTED | {"rest_negative": True, "positive": "yes"}),
        (
            MARGINS.stack().rename("n").reset_index(),
            COUNTED | {"rest_negative": True, "positive": "yes"},
        ),
        (ROUNDED, COUNTED),
        (with_total(HIRES, "dept", "Total"), {"decision": "hired", "group": "sex", "weight": "n"}),
        (pd.concat([STAFF, BY_SEX.sum().assign(sex=["F Total", "M Total"])]), PAID),
        (pd.concat([STAFF, BY_SEX.mean().assign(dept="Average")]), PAID),
        (pd.concat([STAFF, BY_SEX.sum()]), PAID),
        (pd.concat([STAFF, STAFF.tail(1).assign(pay=STAFF.pay.sum())]), PAID),
        (with_subtotals("dept", None), PAID),
        (with_subtotals("dept", None)[::-1], PAID),
        (with_subtotals("sex", "Subtotal", "max"), PAID),
        (pd.concat([PEOPLE, PEOPLE.assign(sex="All")]), {"decision": "hired", "group": "sex"}),
    ],
)
def test_totals_of_every_shape_are_refused(table, options):
    with pytest.raises(fairboot.InputError, match="a total, not people"):
        fairboot.audit(table, **options)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (HIRES.replace({"Ops": "Total"}), COUNTED),
        (HIRES.replace({"Ops": "Total Rewards", "Sales": "Rewards"}), COUNTED),
        (YEARS.assign(dept=np.repeat(["Shell", "Total", "BP", "All"], 4)), COUNTED),
        (STAFF.replace({"Ops": "Total"}), PAID | {"group": "dept"}),
        (STAFF.assign(pay=[1, 2, 3, 6] * 10), PAID),
        (STAFF.assign(pay=[*STAFF.pay[:2], STAFF.pay[:2].sum(), *STAFF.pay[3:]]), PAID),
        (STAFF.assign(pay=STAFF.pay[:20].repeat(2).to_numpy()), PAID),
        (STAFF[7:13].assign(pay=[1, 2, 3, 5, 1, 4], dept=[*"AB", "Total", *"ABC"]), PAID),
        (PEOPLE.replace({"Ops": "All"}), {"decision": "hired", "group": "dept"}),
        (HIRES[:6].assign(sex=list("AABBCC"), n=[30, 70, 30, 70, 60, 140]), COUNTED),
    ],
)
def test_people_are_not_taken_for_totals(table, options):
    rows = table.n.sum() if "count" in options else len(table)
    assert fairboot.audit(table, **options).rows == rows


def test_a_word_that_the_numbers_do_not_bear_out_gets_a_note():
    warnings = fairboot.audit(HIRES.replace({"Ops": "Total"}), **COUNTED).warnings
    assert any("'Total' counts as people" in warning for warning in warnings)


def test_the_remedies_work(tmp_path, capsys):
    table = with_total(HIRES, "dept", "Total")
    table.to_excel(path := tmp_path / "hires.xlsx", index=False)
    words = ["audit", str(path), "--decision", "hired", "--group", "sex", "--count", "n"]
    assert main(words) == 2
    assert "column 'dept', row 10: 'Total'" in capsys.readouterr().err
    assert main([*words, "--no-totals"]) == 0
    assert "800" in capsys.readouterr().out
    assert fairboot.audit(path, **COUNTED, keep={"dept": ["Sales", "Ops"]}).rows == 400
    assert fairboot.audit(path, **COUNTED, keep={"dept": "Total"}).rows == 400


def test_a_folders_files_may_differ_in_their_other_columns(tmp_path):
    HIRES.assign(remark="none").to_csv(tmp_path / "a.csv", index=False)
    with_total(HIRES, "dept", "Total")[8:].to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(fairboot.InputError, match=r"b\.csv, column 'dept', row 2"):
        fairboot.audit(tmp_path, **COUNTED)


def test_scans_monitors_and_studies_refuse_them_too(tmp_path):
    with_total(YEARS, "dept", "Total").to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(fairboot.InputError, match="a total"):
        fairboot.scan(path, decision="hired", count="n", over="sex", favorable=True)
    with pytest.raises(fairboot.InputError, match="a total"):
        fairboot.monitor(path, **COUNTED, time="year")
    with pytest.raises(fairboot.InputError, match="a total"):  # by arithmetic, year by year
        fairboot.monitor(pd.read_csv(path).drop(columns="dept"), **COUNTED, time="year")
    for outcome in ({"decisions": "hired"}, {"label": "hired"}):
        with pytest.raises(fairboot.InputError, match="a total"):
            load_file(path, TableSpec(sensitive="sex", count="n", **outcome))
