"""Every kind of input gives the same tables, whichever engine summarises it."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import duckdb
import ibis
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fairlearn.metrics import MetricFrame, selection_rate
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fairboot
from fairboot.data import intake
from fairboot.data.engines import collapse
from tests.data.untidy import DESIGNS, GROUPINGS, MODELS, assert_same_findings, untidy_table
from tests.support import people


def frames(table):
    arrow = pa.Table.from_pandas(table)
    return {
        "dict": {name: column.tolist() for name, column in table.items()},
        "index": table.set_index(["région", "age"]),
        "Arrow": arrow,
        "Polars": pl.from_arrow(arrow),
        "lazy Polars": pl.from_arrow(arrow).lazy(),
        "DuckDB": duckdb.from_arrow(arrow),
        "Ibis": ibis.memtable(arrow),
    }


def files(table, folder):
    table.to_csv(folder / "table.csv", index=False)
    table.to_csv(folder / "commas.csv.gz", index=False, sep=";", decimal=",")
    table.to_json(folder / "table.jsonl", orient="records", lines=True)
    table.to_parquet(folder / "table.parquet")
    table.to_parquet(folder / "parts", partition_cols=["approved"])
    for part in range(2):
        table[part::2].to_csv(folder / f"part {part}.csv", index=False)
    names = ["table.csv", "commas.csv.gz", "table.jsonl", "table.parquet", "parts", "part *.csv"]
    return [folder / name for name in names]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:ibis")
@pytest.mark.parametrize(
    "design",
    [pytest.param(each, marks=[pytest.mark.slow] if each else []) for each in DESIGNS],
    ids="+".join,
)
@settings(max_examples=2)
@given(st.integers(0, 999))
def test_every_kind_of_input_gives_the_same_tables(design, seed):
    table, turn = untidy_table(seed), seed + DESIGNS.index(design)
    options = MODELS[turn % 3] | GROUPINGS[turn // 3 % 3] | design
    options |= {"resamples": 20, "metric": "selection_rate"}
    expected = fairboot.audit(table, **options)
    with tempfile.TemporaryDirectory() as folder:
        paths = files(table, Path(folder))
        found = {name: fairboot.audit(frame, **options) for name, frame in frames(table).items()}
        found["whole folder"] = fairboot.audit(paths[-2], **options)
        with patch.object(intake, "HELD_WHOLE", 10):
            found |= {path.name: fairboot.audit(path, **options) for path in paths}
    for name, result in found.items():
        try:
            assert_same_findings(result, expected)
        except AssertionError as error:
            error.add_note(f"from {name}, with {options}")
            raise


ENGINES_NAMES = ["file_index", "filename", "file_row_number", "row", "rowid", "repeats", "count"]
ENGINES_NAMES += ["c0", "c1", "k0", "xc0", "weight", "people", "largest", "a.b", 'a"b', "select"]


@pytest.mark.slow
@settings(max_examples=4)
@given(st.permutations(ENGINES_NAMES))
@example(ENGINES_NAMES[:2] + ENGINES_NAMES[3:])
@example(ENGINES_NAMES[2:])
def test_no_name_of_a_column_is_special(names):
    table = people(60).assign(n=np.arange(60) % 3 + 1, zero=0)
    table = table[["zero", "group", "n", "town", "decision"]].set_axis(names[:5], axis=1)
    options = {"group": names[1], "count": names[2], "decision": names[4]}
    expected = fairboot.audit(table, **options)
    with tempfile.TemporaryDirectory() as name, patch.object(intake, "HELD_WHOLE", 10):
        folder = Path(name)
        table.to_csv(folder / "table.csv", index=False)
        table.rename(columns={names[1]: "sex"}).to_parquet(folder / "parts", partition_cols=["sex"])
        assert_same_findings(
            fairboot.audit(folder / "parts", **options | {"group": "sex"}),
            fairboot.audit(table.rename(columns={names[1]: "sex"}), **options | {"group": "sex"}),
        )
        table.to_parquet(folder / "table.parquet")
        lazy = [pl.from_pandas(table).lazy(), duckdb.from_arrow(pa.Table.from_pandas(table))]
        for each in [folder / "table.csv", folder / "table.parquet", *lazy]:
            assert_same_findings(fairboot.audit(each, **options), expected)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:ibis")
@settings(max_examples=2)
@given(st.sampled_from(["America/Los_Angeles", "Asia/Tokyo", "America/Sao_Paulo", "UTC"]))
@example("Asia/Kathmandu")
@example("-03:00")
@example(None)
def test_a_time_keeps_its_date_in_every_kind_of_input(zone):
    table = people(240)
    times = pd.date_range("2018-10-31 12:03", periods=len(table), freq="7min", tz=zone)
    table["at"] = times
    options = {"decision": "decision", "group": "group", "time": "at"}
    expected = fairboot.monitor(table.assign(at=times.strftime("%Y-%m")), **options).periods
    arrow = pa.Table.from_pandas(table)
    kinds = [table, arrow]
    if zone != "-03:00":  # which these engines do not take
        kinds += [pl.from_arrow(arrow).lazy(), ibis.memtable(arrow)]
    with tempfile.TemporaryDirectory() as name, patch.object(intake, "HELD_WHOLE", 10):
        table.to_parquet(parquet := Path(name) / "table.parquet")
        table.to_csv(text := Path(name) / "table.csv")
        # Far fewer than there are different times.
        with patch.object(collapse, "MAX_DISTINCT_ROWS", 8):
            results = [fairboot.monitor(path, **options) for path in (parquet, text)]
    for result in results + [fairboot.monitor(each, **options) for each in kinds]:
        pd.testing.assert_frame_equal(result.periods, expected)


def test_an_engine_that_forgets_zones_names_the_one_that_it_takes():
    with duckdb.connect() as connection:
        connection.execute("set timezone = 'Asia/Tokyo'")
        rows = connection.sql(
            "select timestamptz '2024-01-31 20:00:00+00' as t, i % 2 as d, i % 3 as g"
            " from range(30) r(i)"
        )
        result = fairboot.monitor(rows, decision="d", group="g", time="t")
    assert set(result.periods.period) == {"2024-02"}
    assert any("Asia/Tokyo" in warning for warning in result.warnings)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "options",
    [
        {"value": "x"},
        {"score": "x", "threshold": 1000},
        {"decision": "d", "keep": {"x": {"min": 1000}}},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "columns",
    [
        (["1.100", "2.5", "3000.5"], ["1.100", "2,5", "3000,5"]),
        (["$1,100.00", "($2.50)", "$ -"], ["$1,100.00", "7", "$3,000.50"]),
        (["1100%", "2.5%", "0"], ["1100%", "2,5%", "3000%"]),
    ],
    ids=["marks", "money", "percent"],
)
def test_large_files_keep_their_own_notations(tmp_path, monkeypatch, columns, options, suffix):
    for name, column in zip("ab", columns, strict=True):
        table = pd.DataFrame({"x": column * 4, "g": list("FM") * 6, "d": [0, 0, 1, 1] * 3})
        getattr(table, f"to_{suffix}")(tmp_path / f"{name}.{suffix}", index=False)
    expected = fairboot.audit(tmp_path, group="g", **options)
    monkeypatch.setattr(intake, "HELD_WHOLE", 1)
    result = fairboot.audit(tmp_path, group="g", **options)
    pd.testing.assert_frame_equal(result.groups, expected.groups)
    assert result.warnings == expected.warnings


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_stored_number_beside_text_has_no_thousands_mark(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(intake, "HELD_WHOLE", 1)
    table = pd.DataFrame({"g": list("FM") * 3, "x": "2,125", "remark": "none"})
    getattr(table, f"to_{suffix}")(tmp_path / f"a.{suffix}", index=False)
    table.assign(x=1.125, remark=[[1]] * 6).to_parquet(tmp_path / "b.parquet")
    result = fairboot.audit(tmp_path, value="x", group="g", metric="mean", read={"decimal": ","})
    assert result.groups.estimate.tolist() == [1.625, 1.625]


def test_a_large_file_that_is_there_twice_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "HELD_WHOLE", 10)
    for name in ("a.parquet", "b.parquet"):
        people().to_parquet(tmp_path / name)
    with pytest.raises(fairboot.InputError, match="count twice"):
        fairboot.audit(tmp_path, decision="decision", group="group")


def test_only_a_summary_leaves_a_lazy_frame():
    rows = duckdb.sql(
        "select i % 3 as g, hash(i) % 1000 / 1000 as s, 1 + hash(i + 1) % 997 / 100 as w"
        " from range(200000) t(i)"
    )
    found = fairboot.audit(rows, score="s", threshold=0.25, group="g", weight="w")
    assert found.rows == 200_000 and len(found.dataset) < 400
    rates = rows.aggregate("g, sum(w * (s >= 0.25)::int) / sum(w) as rate").order("g").df().rate
    assert found.groups.estimate.tolist() == pytest.approx(rates.tolist())


def test_arrays_are_taken_as_fairlearn_takes_them():
    table = people()
    weight, features = np.linspace(1, 3, len(table)), table[["group", "town"]]
    arrays = {"y_true": table.label.tolist(), "y_pred": table.decision.to_numpy()}
    expected = MetricFrame(
        metrics=selection_rate,
        sensitive_features=features,
        sample_params={"sample_weight": weight},
        **arrays,
    ).by_group
    for given_features in (features, features.to_numpy(), features.to_dict("list")):
        found = fairboot.audit(**arrays, sensitive_features=given_features, sample_weight=weight)
        rates = found.groups.query("metric == 'selection_rate'").set_index("group").estimate
        assert rates.to_dict() == pytest.approx({"+".join(k): v for k, v in expected.items()})


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"y_pred": [1, 0, 1], "sensitive_features": ["a", "b"]}, "differ in length"),
        ({"y_pred": np.ones((2, 2)), "sensitive_features": ["a", "b"]}, "one value a row"),
        ({"y_pred": [1, 0]}, "sensitive_features"),
        ({"frame": [1, 0], "decision": "d", "group": "g"}, "list is no table"),
        ({"frame": "s3://bucket/table", "decision": "d", "group": "g"}, "only local files"),
        ({"frame": pl.LazyFrame({"d": [1]}), "decision": "d", "group": "g"}, "no column 'g'"),
    ],
)
def test_what_is_no_table_is_refused(arguments, said):
    with pytest.raises(fairboot.InputError, match=said):
        fairboot.audit(**arguments)


@pytest.mark.parametrize(
    ("column", "value", "said"),
    [
        ("skill", "high", "column 'skill', row 202: 'high'"),
        ("skill", "inf", "column 'skill', row 202"),
        ("label", "2", "column 'label', row 202"),
        ("w", "-1", "column 'w', row 202: a weight cannot be negative"),
    ],
)
def test_a_streamed_file_is_checked_as_closely(tmp_path, monkeypatch, column, value, said):
    monkeypatch.setattr(intake, "HELD_WHOLE", 10)
    table = people().assign(w=1.5).astype("str")
    table.loc[200, column] = value
    table.to_csv(path := tmp_path / "table.csv", index=False)
    with pytest.raises(fairboot.InputError, match=said):
        fairboot.audit(path, "label", group="group", score="skill", threshold=0, weight="w")


def test_a_folder_of_unlike_files_is_refused(tmp_path):
    people().to_parquet(tmp_path / "a.parquet")
    people().drop(columns="group").to_parquet(tmp_path / "b.parquet")
    with pytest.raises(fairboot.InputError, match=r"b\.parquet lacks the column 'group'"):
        fairboot.audit(tmp_path, decision="decision", group="group")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(fairboot.InputError, match="deleted rows"):
        fairboot.audit(tmp_path, decision="decision", group="group")


def test_series_in_different_orders_get_a_warning():
    table = people()
    found = fairboot.audit(y_pred=table.decision, sensitive_features=table.group[::-1])
    assert any("matched by position" in warning for warning in found.warnings)
    assert isinstance(found.gaps, pd.DataFrame)
