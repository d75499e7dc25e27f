"""Pay and prices are read as people export them, or refused by row."""

import numpy as np
import pandas as pd
import pytest

from fairboot import InputError, audit
from fairboot.data import intake
from fairboot.data.columns.features import is_numeric
from fairboot.data.columns.numbers import numbers
from fairboot.data.study_rows import load_file
from fairboot.data.table import Table
from fairboot.spec.reading import Reading
from fairboot.spec.table import TableSpec
from tests.support import people


def column(values, **reading):
    frame = pd.DataFrame({"pay": values}, index=range(2, len(values) + 2))
    return Table(frame, "t.csv", Reading(**reading), ["pay"])


@pytest.mark.parametrize(
    ("written", "expected", "noted"),
    [
        (["$50,000.00 ", "-$5", "$-5", "$.50", "12"], [50000, -5, -5, 0.5, 12], "name no currency"),
        (["$50,000", "$900"], [50000, 900], "mark thousands"),
        (["1.234,50 €", "EUR 5", "1\u202f200,00\u00a0€"], [1234.5, 5, 1200], "in €"),
        (["USD 5", "5usd", "$5 USD", "US$5"], [5] * 4, "in USD"),
        (["CHF 1'200.–", "CHF 7.50"], [1200, 7.5], "in CHF"),
        (["kr.50", "1.200,- kr."], [50, 1200], "in KR"),
        (["₹12,34,567", "₹1,00,000"], [1234567, 100000], "in ₹"),
        (["￥１，２００", "￥５"], [1200, 5], "in ¥"),
        (["1.93%", "5 %", "(2%)", "%7", "0"], [1.93, 5, -2, 7, 0], "in percent"),
        (["(2.50)", "2.50-", "–3", "4"], [-2.5, -2.5, -3, 4], "is negative"),
        (["($1,200.00)", "$ (5.00)", "$5.00-"], [-1200, -5, -5], "is negative"),
        ([" $ -   ", "$5.00", "n/a", ""], [0, 5, np.nan, np.nan], "is zero"),
        (["5%_x000D_", "\u200e6%"], [5, 6], "in percent"),
    ],
)
def test_an_amount_is_read_with_a_note(written, expected, noted):
    table = column(written)
    np.testing.assert_array_equal(numbers(table, "pay"), expected)
    assert noted in " ".join(table.notes)
    assert not any(map(str.isdigit, "".join(table.notes)))
    assert is_numeric(table, "pay")


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (["$5", "€6"], "is not in $"),
        (["$5", "C$6"], "is not in $"),
        (["5%", "$6"], "is not in %"),
        (["5%", "0.06"], "no percent sign"),
        (["5%", 0.06], "no percent sign"),
        (["5.5", " - "], "write 0 in its place"),
        (["$5.50", "—"], "--missing-value '—'"),
        (["€900", "€1.200"], "thousands mark"),
        (["€900", "€1,200"], "thousands mark"),
        *((["$5", text], "not a plain number") for text in ("(-5)", "(5", "$5k", "5-6", "$")),
    ],
)
def test_a_doubtful_amount_is_refused_by_row(written, said):
    with pytest.raises(InputError, match=r"t\.csv, column 'pay', row 3") as refusal:
        numbers(column(written), "pay")
    assert said in str(refusal.value)


def test_what_is_named_as_missing_needs_no_unit():
    table = column(["5%", "–", "-", "-99.0"], missing_values=["-", -99])
    np.testing.assert_array_equal(numbers(table, "pay"), [5, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    "codes", [["R1", "R2"], ["TOP 10", "TOP 20"], ["rs12", "rs13"], ["+", "-"]]
)
def test_codes_are_no_amounts(codes):
    assert not is_numeric(column(codes), "pay")


@pytest.mark.parametrize("held_whole", [10**6, 1])
def test_amounts_serve_as_scores_cuts_and_weights(tmp_path, monkeypatch, held_whole):
    monkeypatch.setattr(intake, "HELD_WHOLE", held_whole)
    plain = people(80).assign(score=np.arange(80), pay=np.arange(80) * 50, w=np.arange(80) % 3 + 1)
    dressed = plain.assign(
        score=plain.score.map("{}%".format),
        pay=plain.pay.map("${:,.2f}".format).replace("$0.00", "$ -"),
        w=plain.w.map("{} €".format),
    )
    dressed.to_csv(file := tmp_path / "t.csv", index=False)
    options = {"score": "score", "threshold": 30, "group": "pay", "cuts": {"pay": [2000]}}
    results = [audit(rows, weight="w", **options).table("groups") for rows in (file, plain)]
    pd.testing.assert_frame_equal(*results)


def test_a_summarised_zero_hides_no_bare_number_among_percentages(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "HELD_WHOLE", 1)
    (file := tmp_path / "t.csv").write_text("g,x\nF,5%\nM,0\nM,3\nF,90%\n")
    with pytest.raises(InputError, match="no percent sign"):
        audit(file, score="x", threshold=50, group="g")


def test_a_feature_may_be_money_but_hides_no_dash(tmp_path):
    spec = TableSpec.model_validate({"label": "label", "sensitive": "group"})
    people(40).assign(pay=["$1,200.50", "($3.00)"] * 20).to_csv(file := tmp_path / "t.csv")
    assert set(load_file(file, spec).features.pay) == {1200.5, -3}
    people(40).assign(pay=["1.5", "-"] * 20).to_csv(file)
    with pytest.raises(InputError, match="'pay', row 3: does '-' mean zero"):
        load_file(file, spec)


def test_a_dash_that_may_be_the_other_decision_is_not_dropped():
    with pytest.raises(InputError, match="only '1' and dashes"):
        audit({"g": list("abab"), "d": ["1", "1", " - ", "1"]}, decision="d", group="g")
