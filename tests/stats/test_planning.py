import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairboot
from benchmarks.error_rates import PLANS, planned_power


@pytest.mark.slow
@pytest.mark.parametrize("asked", [PLANS[0], PLANS[3], PLANS[6], PLANS[7]], ids=str)
def test_planned_rows_give_the_promised_power(asked):
    power, _ = planned_power(2500, np.random.default_rng(0), **asked)
    assert power == pytest.approx(asked.get("power", 0.8), abs=0.03)


@pytest.mark.parametrize("asked", PLANS[-5:-2], ids=str)
def test_plans_for_clusters_and_for_all_gaps_give_the_power_shown(asked):
    table, found = fairboot.plan(**asked), planned_power(700, np.random.default_rng(0), **asked)
    assert found == pytest.approx((table.power.min(), table.power_all[0]), abs=0.05)
    assert 0.8 <= (table.power_all[0] if "all_gaps" in asked else table.power.min()) < 0.87


def test_a_plan_says_that_its_power_is_for_one_gap(cli):
    out = cli("plan", "--gap", 0, "--tolerance", 0.1, "--groups", 6, "--design-effect", 2)[1]
    assert "The power is for one gap" in out and "--all-gaps" in out and "--cluster-size" in out


def test_large_plans_approach_the_textbook_formulas():
    z, z_power = stats.norm.isf([0.025, 0.2])
    assert fairboot.plan(margin=0.01).rows[0] == pytest.approx(z**2 * 0.5 / 0.01**2, rel=0.02)
    assert fairboot.plan(gap=0.01).rows[0] == pytest.approx(
        (z + z_power) ** 2 * 0.5 / 0.01**2, rel=0.02
    )
    assert fairboot.plan(rows=200_000).detectable_gap[1] == pytest.approx(
        (z + z_power) * np.sqrt(0.5 / 1e5), rel=0.02
    )


def test_an_audit_asks_for_the_rows_that_the_planner_would():
    frame = pd.DataFrame(
        {"g": ["a"] * 100 + ["b"] * 100, "d": [1] * 40 + [0] * 60 + [1] * 60 + [0] * 40}
    )
    gap = fairboot.audit(frame, decision="d", group="g", ratio_tolerance=0).gaps.iloc[0]
    planned = fairboot.plan(rate=0.4, gap=0.2, tolerance=0.1).rows[0]
    assert [100 + gap.more_rows, 100 + gap.more_reference_rows] == pytest.approx(
        [planned] * 2, rel=0.01
    )
    assert gap.detectable_gap == pytest.approx(
        fairboot.plan(rate=0.4, rows=200).detectable_gap[1], rel=0.01
    )


def test_the_command(cli):
    status, out, _ = cli(
        "plan", "--gap", 0.1, "--group", "old=4", "--group", "young=1", "--format", "json"
    )
    old, young = json.loads(out)
    assert (
        status == 0 and old["reference"] and old["rows"] == pytest.approx(4 * young["rows"], abs=4)
    )
    assert "rows in all" in cli("plan", "--margin", 0.05)[1]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--gap 0.1 --tolerance 0.1", "at the tolerance"),
        ("--gap 0.7", "rate + gap"),
        ("--gap 0.1 --group a", "NAME=SHARE"),
        ("--gap 0.1 --gap 0.2", "both 0.1 and 0.2"),
        ("--gap 0.1 --group a=1 --group b=1 --group a=2", "--group a is given as both"),
        ("--rows 0", "above 0"),
    ],
)
def test_an_impossible_plan_is_refused(cli, words, said):
    status, _, err = cli("plan", *words.split())
    assert status == 2 and said in err
