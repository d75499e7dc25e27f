"""Dates in short are put in their true order, or refused."""

import pandas as pd
import pytest

import fairboot
from fairboot.data import intake

WATCH = {"decision": "ok", "group": "sex", "time": "date"}


def dated(dates):
    return pd.DataFrame(
        [(date, sex, ok) for date in dates for sex in "FM" for ok in (0, 1)],
        columns=["date", "sex", "ok"],
    )


def periods_of(given, **options):
    periods = fairboot.monitor(given, **WATCH, **options).periods
    return periods.period[periods.n > 0].tolist()


@pytest.mark.parametrize(
    "dates",
    [
        ["1123", "1223", "0124"],
        [1123, 1223, 124],
        ["1230", "1231", "0101"],
        ["3012", "3112", "0101"],
        ["Q323", "Q423", "Q124"],
        ["wk5123", "wk5223", "wk0124"],
        ["24/12/30", "24/12/31", "25/01/01"],
        ["24.01.01", "24.02.01", "25.01.01"],
        ["24-Nov-01", "24-Dec-01", "25-Jan-01"],
    ],
)
def test_dates_that_may_be_in_several_orders_are_refused(dates):
    with pytest.raises(fairboot.InputError, match="four digits"):
        periods_of(dated(dates))


@pytest.mark.parametrize(
    ("dates", "options"),
    [
        (["25/01/01", "24/12/31"], {"year_first": True}),
        (["25-Jan-01", "24-Dec-31"], {"year_first": True}),
        (["01/01/25", "31/12/24"], {"day_first": True}),
        (["1-Jan-25", "31-Dec-24"], {}),
        (pd.date_range("2024-12-01", "2025-01-09").strftime("%d/%m/%y"), {}),
    ],
)
def test_an_order_that_is_named_or_shown_is_followed(dates, options):
    assert periods_of(dated(dates), **options) == ["2024-12", "2025-01"]


@pytest.mark.parametrize("numbers", [[100, 200, 1000], [199, 200, 201], [2311, 2312, 2401]])
def test_long_numbers_that_are_in_order_are_kept(numbers):
    assert periods_of(dated(numbers)) == list(map(str, numbers))


@pytest.mark.parametrize("held", [1, 1000])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_each_file_has_its_own_order(tmp_path, monkeypatch, suffix, held):
    def save(name, dates):
        getattr(dated(dates), f"to_{suffix}")(tmp_path / f"{name}.{suffix}", index=False)

    monkeypatch.setattr(intake, "HELD_WHOLE", held)
    save("uk", ["05/01/2024", "20/01/2024"])
    save("us", ["05/01/2024", "02/09/2024"])
    with pytest.raises(fairboot.InputError, match=rf"us\.{suffix}, .*day or the month first"):
        periods_of(tmp_path)
    save("us", ["05/01/2024", "02/19/2024"])
    assert periods_of(tmp_path) == ["2024-01", "2024-02", "2024-05"]
