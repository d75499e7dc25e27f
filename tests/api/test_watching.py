"""The scan and the monitor."""

from functools import partial

import duckdb
import numpy as np
import pandas as pd
import pytest

import fairboot
from benchmarks import watch_calibration as study
from examples.generate import approvals
from fairboot import InputError, audit, monitor, scan
from tests.support import Folder, rules

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({name: RNG.choice(list("xyz"), 9000) for name in "abc"}).assign(
    age=RNG.integers(18, 70, 9000), w=RNG.choice([1.0, 2.5], 9000), luck=RNG.random(9000)
)
OVER = {"over": ["a", "b", "c", "age"], "favorable": True}
MONTHS = approvals(np.random.default_rng(1))
WATCH = {"decision": "approved", "count": "people", "group": "sex", "time": "month"}


def decided(loss):
    return ROWS.assign(ok=(ROWS.luck < 0.6 - loss) * 1)


def test_one_cause_is_listed_once_with_an_audits_figures_in_wider_limits():
    frame = decided(0.2 * ((ROWS.a == "x") & (ROWS.b == "y")))
    (found,) = scan(frame, decision="ok", weight="w", **OVER).subgroups.itertuples()
    inside = frame.assign(g=(frame.a == "x") & (frame.b == "y"))
    (gap,) = audit(inside, decision="ok", group="g", weight="w").gaps.itertuples()
    assert (found.subgroup, found.n) == ("a=x & b=y", inside.g.sum())
    assert (found.rate, found.rest) == pytest.approx((gap.rate, gap.reference_rate))
    assert 1.7 < (found.high - found.low) / (gap.high - gap.low) < 2.1  # z is 3.8, and not 1.96


def test_separate_and_nested_causes_are_all_listed():
    loss = 0.25 * (ROWS.a == "x") + 0.25 * ((ROWS.a == "x") & (ROWS.b == "y") & (ROWS.c == "z"))
    frame = decided(loss + 0.1 * (ROWS.age <= 30))
    found = scan(frame, decision="ok", **OVER, cuts={"age": [30]})
    assert set(found.subgroups.subgroup) == {"a=x", "a=x & b=y & c=z", "age <= 30"}
    with duckdb.connect() as engine:
        lazy = scan(engine.from_df(frame), decision="ok", **OVER, cuts={"age": [30]})
    pd.testing.assert_frame_equal(lazy.subgroups, found.subgroups)
    assert found.failures()


def test_a_value_is_scanned_and_a_number_is_cut_at_its_quartiles():
    frame = ROWS.assign(pay=100 + 30 * ROWS.luck - 8 * (ROWS.age <= ROWS.age.quantile(0.25)))
    (name,) = scan(frame, value="pay", **OVER).subgroups.subgroup
    assert name == f"age <= {ROWS.age.quantile(0.25):g}"


def test_finding_nothing_says_what_could_have_been_missed_and_passes_no_strict_gate():
    found = scan(decided(0), decision="ok", **OVER)
    assert found.subgroups.empty and "could have been missed" in str(found)
    assert found.reach.detectable_gap.is_monotonic_decreasing
    assert not found.failures() and found.failures("inconclusive")
    assert not scan(decided(0), decision="ok", **OVER, min_rows=2000).failures("inconclusive")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"over": [f"c{n}" for n in range(40)]}, "Lower `depth`"),
        ({"over": ["a", "ok"]}, "Remove it from `over`"),
        ({"over": "a", "metric": "fpr"}, "These columns allow: selection_rate"),
        ({"over": "a", "metric": "roc_auc"}, "a rate or a plain mean"),
        ({"over": "a", "group": "b"}, "no option 'group'"),
    ],
)
def test_a_scan_that_cannot_work_is_refused(options, said):
    with pytest.raises(InputError, match=said):
        scan(decided(0), decision="ok", **options)


def test_the_alarm_rings_soon_after_a_change_and_dates_it():
    found = monitor(MONTHS, **WATCH)
    rung = found.periods.query("alarm")
    assert "2025-01" <= rung.period.iloc[0] <= "2025-04" and rung.since.iloc[-1] == "2025-01"
    assert found.failures()[0].startswith("sex: Since about 2025-01")
    assert not monitor(MONTHS.query("month < '2025'"), **WATCH).failures("inconclusive")
    last = audit(
        MONTHS.query("month == '2025-06'"),
        decision="approved",
        count="people",
        group="sex",
        reference=rung.reference.iloc[0],
    )
    assert rung.period_low.iloc[-1] == pytest.approx(last.gaps.low[0])


@pytest.mark.parametrize("role", ["decision", "value"])
def test_adding_a_period_changes_nothing_that_was_said(role):
    late = MONTHS.query("month >= '2025-03' and sex == 'F'")
    frame = pd.concat([MONTHS, late.assign(sex="X", people=late.people * 50)]).query(
        "month != '2024-05'"
    )
    options = {key: WATCH[key] for key in ("count", "group", "time")} | {role: "approved"}
    whole, early = (monitor(own, **options) for own in (frame, frame.query("month < '2025-03'")))
    pd.testing.assert_frame_equal(whole.periods[: len(early.periods)], early.periods)
    assert "no usable rows for 2024-05" in whole.warnings[0]
    assert whole.periods.estimate[4] == whole.periods.estimate[3] and whole.periods.n[4] == 0


def counted(cells, *keys):
    """From the keys, the people and the rate of each cell."""
    rows = [
        (*own, d, round(n * (rate if d else 1 - rate))) for *own, n, rate in cells for d in (0, 1)
    ]
    return pd.DataFrame(rows, columns=[*keys, "d", "n"])


@pytest.mark.parametrize(
    "cells",
    [
        [
            ("F", "a", 20_000, 0.41),
            ("F", "b", 60_000, 0.45),
            ("F", "c", 300, 0.2),
            ("M", "a", 100_000, 0.5),
            ("M", "b", 300_000, 0.5),
            ("M", "c", 3000, 0.53),
        ],
        [
            *(("M", f"r{n}", 100_000, 0.42) for n in range(14)),
            ("M", "z", 20_000_000, 0.5),
            ("M", "c", 300, 0.2),
        ],
    ],
)
def test_surer_small_gaps_do_not_crowd_out_one_beyond_the_tolerance(cells):
    found = scan(counted(cells, "s", "r"), decision="d", count="n", over=["s", "r"], favorable=True)
    assert "r=c” (300 rows)" in found.failures()[0]


@pytest.mark.parametrize(
    ("later", "said"),
    [
        ([("B", 2000, 0.8), ("C", 2000, 0.2)], "no rows of the reference, “A”"),
        ([(None, 2000, 0.5)], "no usable rows"),
        (
            [("A", 90_000, 0.5), ("B", 90_000, 0.58), ("C", 90_000, 0.42)],
            "“B” has differed from “C”",
        ),
    ],
)
def test_the_gate_fails_where_the_gaps_to_the_reference_show_nothing(later, said):
    cells = [
        (1, "A", 3000, 0.5),
        (1, "B", 2000, 0.5),
        (1, "C", 2000, 0.5),
        *((2, *own) for own in later),
    ]
    found = monitor(counted(cells, "t", "g"), decision="d", count="n", group="g", time="t")
    assert said in " ".join(found.failures()) and said in " ".join(str(found).split())


def periods_of(times, **options):
    rows = {
        "t": list(times) * 2,
        "g": ["a"] * len(times) + ["b"] * len(times),
        "d": [0, 1] * len(times),
    }
    found = monitor(rows, decision="d", group="g", time="t", **options).periods
    return found.period[found.n > 0].tolist()


@pytest.mark.parametrize(
    "times",
    [
        ["2024-02-01", "2023-12-31T23:30:00-05:00"],
        ["01/02/2024", "31/12/2023"],
        ["2/1/24 9:05 AM", "12/31/23"],
        ["1.2.2024", "31.12.2023"],
        ["1 Feb 2024", "December 31, 2023"],
        ["Feb 2024", "Dec 2023"],
        ["Thu 01/02/2024 3pm", "31.12.2023. 10h30"],
        ["2/2024", "2023M12"],
        [20240201, 20231231],
        [202402, 202312],
        pd.to_datetime(["2024-02-01 00:10", "2023-12-31 23:50"]).tz_localize("Asia/Tokyo"),
    ],
)
def test_dates_come_as_people_write_them(times):
    assert periods_of(times) == ["2023-12", "2024-02"]


def test_other_periods_keep_their_order():
    assert periods_of(["wave 10", "wave 2"]) == ["wave 2", "wave 10"]
    assert periods_of([0, -1, -2]) == ["-2", "-1", "0"]
    assert periods_of(["2024H1", "2023H2"]) == ["2023H2", "2024H1"]
    assert periods_of(["2024-W5", "2024-W10"])[0] == "2024-01-29/2024-02-04"
    assert periods_of(["Q1 2024", "2023-Q4"]) == ["2023Q4", "2024Q1"]
    assert periods_of(["01/02/2024", "01/03/2024"], day_first=False, every="day") == [
        "2024-01-02",
        "2024-01-03",
    ]


@pytest.mark.parametrize(
    ("times", "options", "said"),
    [
        (["01/02/2024", "01/03/2024"], {}, "--day-first or --month-first"),
        (["2024-01-05", "2024-13-01"], {}, "row 2: '2024-13-01' is no date"),
        (["Jan", "Feb"], {}, "with their year"),
        (["Jan-24", "Jan-25"], {}, "with their year"),
        (["31012024", "01072024"], {}, "is no date"),
        (["H1 2024", "H2 2023"], {}, "is no date"),
        (["24-01-05", "24-02-20"], {}, "needs four digits"),
        (["01 02 2024", "01 03 2024"], {}, "--day-first"),
        ([2024.01, 2024.10], {}, "as text"),
        (["2024", "2025-01-01"], {}, "'2024' is no date"),
        (["2024-Q1", "2024-Q2"], {"every": "month"}, "holds quarters"),
        (["2024-01-05", "1824-01-05"], {}, "limit is 2,000"),
    ],
)
def test_periods_that_would_mislead_are_refused(times, options, said):
    with pytest.raises(InputError, match=said):
        periods_of(times, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "limits"),
    [
        (partial(study.scanned, kind="clusters"), {"finds anything": (0, 0.1)}),
        (
            partial(study.scanned, rows=20_000, planted=0.2),
            {"ranks it first of five at most": (0.85, 1)},
        ),
        (
            partial(study.monitored, gap=0.099),
            {
                "ever misses": (0, 0.1),
                "ever alarms": (0, 0.1),
                "widest from the sixth month": (1, 1.8),
            },
        ),
        (partial(study.monitored, jump=0.2), {"alarms within four months": (0.85, 1)}),
    ],
)
def test_error_rates_and_power(cell, limits):
    found = study.run(cell, 50)
    assert all(low <= found[name] <= high for name, (low, high) in limits.items()), found


@pytest.mark.slow
def test_a_study_scans_its_models_and_reads_only_a_new_periods_file(tmp_path):
    (tmp_path / "months").mkdir()
    for month in ("2024-12", "2025-01"):
        MONTHS[MONTHS.month == month].to_csv(tmp_path / f"months/{month}.csv", index=False)
    decided(0.4 * (ROWS.a == "x"))[:1500].to_csv(tmp_path / "t.csv", index=False)
    followed = {
        "path": "months",
        "decisions": "approved",
        "count": "people",
        "sensitive": "sex",
        "monitor": "month",
    }
    trained = {
        "path": "t.csv",
        "label": {"column": "ok", "favorable": True},
        "sensitive": "b",
        "features": "a",
        "scan": {"over": ["a", "c"], "metric": "selection_rate"},
    }
    config = {"learners": "logreg", "inputs": "unaware", "mitigations": "none"}
    folder = Folder(tmp_path).configure(config | {"datasets": {"m": followed, "t": trained}})
    folder.run("aggregate")
    assert folder.table("subgroups").subgroup.tolist() == ["a=x"]
    expected = fairboot.monitor(tmp_path / "months", **WATCH).periods
    assert folder.table("periods").low.tolist() == pytest.approx(expected.low.tolist())
    MONTHS[MONTHS.month == "2025-02"].to_csv(tmp_path / "months/2025-02.csv", index=False)
    planned = folder.planned("--", "aggregate")
    assert sum(node.startswith("count_part") for node in planned) == 1
    assert rules(planned) == {"count_part", "join_parts", "monitor_model", "write_tables"}
