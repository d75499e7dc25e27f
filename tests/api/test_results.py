"""What every result can do: show in a notebook, plot, pickle, and save a workbook."""

import pickle
import zipfile

import duckdb
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from nbclient import NotebookClient
from statsmodels.stats.proportion import proportion_confint

import fairboot
from tests.support import HOSTILE, ROOT, people

FRAME = people(1200, groups=[HOSTILE[0], "$\\bad$"]).assign(wave=np.arange(1200) // 400)
USUAL = {"decision": "decision", "favorable": True}
MAKERS = {
    "gaps": lambda: fairboot.audit(
        FRAME,
        "label",
        group="group",
        metric=["tpr", lambda y, d: (y == d).mean()],
        resamples=20,
        **USUAL,
    ),
    "subgroups": lambda: fairboot.scan(FRAME, over=["group", "town"], **USUAL),
    "reach": lambda: fairboot.scan(FRAME, over="town", **USUAL),
    "periods": lambda: fairboot.monitor(FRAME, group="group", time="wave", **USUAL),
}


@pytest.mark.parametrize("table", MAKERS)
def test_a_result_shows_plots_and_pickles_before_and_after_it_is_read(table, tmp_path):
    found = MAKERS[table]()
    unread, rows, html = pickle.dumps(found), getattr(found, table), found._repr_html_()
    assert "<li>" in html and "<script" not in html and "<style" not in html
    axes = found.plot()
    assert isinstance(axes, Axes)
    axes.figure.canvas.draw()  # a name that looks like mathematics would fail here
    pyplot.close(axes.figure)
    for copy in map(pickle.loads, (unread, pickle.dumps(found))):
        assert getattr(copy, table).equals(rows) and str(copy) == str(found)
    copy.to_excel(tmp_path / "t.xlsx")
    assert len(pd.read_excel(tmp_path / "t.xlsx", table, engine="calamine")) == len(rows)


def test_a_plan_shows_plots_and_pickles_and_is_still_a_dataframe():
    options = {"tolerance": 0.05, "groups": {"$\\bad$": 1, HOSTILE[0]: 2, "most": 5}}
    planned = fairboot.plan(rows=8000, **options)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(planned)), planned)
    pd.testing.assert_frame_equal(planned, pd.DataFrame(planned.to_dict("list")))
    for copy in (planned.copy(), pickle.loads(pickle.dumps(planned))):
        assert copy._repr_html_() == planned._repr_html_()
    assert "8,000 rows in all" in planned._repr_html_() and "<script" not in planned._repr_html_()
    axes = planned.plot(ax=Figure().subplots())
    axes.figure.draw_without_rendering()
    totals, gaps = axes.lines[0].get_data()
    for at in (0, 12, -1):
        alone = fairboot.plan(rows=totals[at], **options)
        assert gaps[at] == pytest.approx(100 * alone.detectable_gap[0], rel=0.01)
    bars = planned.plot.bar(y="rows", ax=Figure().subplots()).patches
    assert [bar.get_height() for bar in bars] == [1000, 2000, 5000]
    planned["cost"] = 123
    assert "<td>123</td>" in planned._repr_html_()


def test_an_audit_of_a_lazy_frame_pickles_without_it():
    connection = duckdb.connect()
    lazy = connection.from_df(FRAME)
    found = fairboot.audit(lazy, score="skill", threshold=0, group="group")
    copy = pickle.loads(pickle.dumps(found))
    assert copy.gaps.equals(found.gaps)
    with pytest.raises(fairboot.InputError, match="before pickling"):
        copy.table("thresholds")
    assert found.table("thresholds").equals(pickle.loads(pickle.dumps(found)).table("thresholds"))


def test_the_plot_draws_the_rates_that_were_asked_for():
    found = fairboot.audit(FRAME, "label", group=["town", "group"], **USUAL)
    axes = found.plot("fpr", "town", Figure().subplots())
    rows = found.groups.query("metric == 'false_positive_rate' and attribute == 'town'")
    rows = rows.sort_values("estimate")
    assert [text.get_text() for text in axes.get_yticklabels()] == rows.group.tolist()
    assert [line.get_xdata()[0] for line in axes.lines] == pytest.approx(100 * rows.estimate)
    drawn = [own.get_segments()[0][:, 0] for own in axes.collections]
    assert drawn == pytest.approx(100 * rows[["low", "high"]].to_numpy())
    with pytest.raises(fairboot.InputError, match="no attribute 'twon'"):
        found.plot(attribute="twon")


def test_a_monitors_rates_are_each_periods_own():
    periods = MAKERS["periods"]().periods
    own = FRAME[FRAME.group == periods.group[0]].groupby("wave").decision
    low, high = proportion_confint(own.sum(), own.size(), method="beta")
    expected = np.column_stack([own.mean(), low, high])
    assert periods[["rate", "rate_low", "rate_high"]].to_numpy() == pytest.approx(expected)


def test_a_workbook_holds_every_table_and_no_formula(cli, tmp_path):
    names = [*HOSTILE, "@SUM(A1)", "+1", "#N/A x", "a\x07b", "_x0041_"]
    people(2200, groups=names).to_csv(tmp_path / "t.csv", index=False)
    words = ["--label", "label", "--decision", "decision", "--group", "group", "--control", "town"]
    assert cli("audit", tmp_path / "t.csv", *words, "--excel", tmp_path / "t.xlsx")[0] == 0
    found = fairboot.audit(tmp_path / "t.csv", "label", "decision", "group", control="town")
    sheets = pd.read_excel(tmp_path / "t.xlsx", None, engine="calamine")
    assert set(found.findings) < set(sheets["about"].text)
    for name in ("groups", "gaps", "impact", "people", "adjusted", "strata", "summary"):
        table = found.table(name)
        assert sheets[name].group.fillna("").tolist() == table.group.fillna("").tolist()
        numbers = table.select_dtypes("number")
        assert sheets[name][numbers.columns].to_numpy(float) == pytest.approx(
            numbers.to_numpy(float), nan_ok=True
        )
    with zipfile.ZipFile(tmp_path / "t.xlsx") as parts:
        assert not any(b"<f>" in parts.read(name) for name in parts.namelist())


def test_a_workbook_never_replaces_the_data(cli, tmp_path):
    FRAME.to_excel(data := tmp_path / "t.xlsx", index=False)
    before, words = data.read_bytes(), ["--decision", "decision", "--group", "town", "--excel"]
    for target, said in ((data, "would overwrite"), (tmp_path / "t.csv", "End its name in .xlsx")):
        status, _, error = cli("audit", data, *words, target)
        assert status == 2 and said in error
    assert data.read_bytes() == before


def test_a_name_cannot_steer_the_terminal(cli, tmp_path):
    people(3000, groups=["a", "\x1b[2Jb"]).to_csv(tmp_path / "t.csv")
    words = ["--decision", "decision", "--group", "group", "--fail-on", "exceeds"]
    _, *printed = cli("audit", tmp_path / "t.csv", *words)
    assert all("\x1b" not in text and r"\x1b[2Jb" in text for text in printed)


@pytest.mark.slow
def test_the_example_notebook_runs_in_a_kernel(tmp_path, monkeypatch):
    for name in ("examples", "resources"):
        (tmp_path / name).mkdir()
        for file in (ROOT / name).glob("*.csv"):
            (tmp_path / name / file.name).symlink_to(file)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "examples" / "audit.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path / "examples"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert sum("worse off" in own.get("text/html", "") for own in shown) == 3
    assert sum("image/png" in own for own in shown) == 2
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert (tmp_path / "examples" / "audit.xlsx").exists()
