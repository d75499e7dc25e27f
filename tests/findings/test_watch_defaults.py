"""What a monitor and a study must show before they pass a gate."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairboot
from benchmarks import gate_calibration, watch_calibration
from fairboot.core.analysis import joined
from fairboot.core.records import Subject
from fairboot.core.standard import Standard
from fairboot.findings.gate import failures, judged
from fairboot.findings.many_models import allowing_for_models
from tests.findings.test_defaults import COUNTED, audit, counts
from tests.support import Folder, people


def monitor(*periods, **options):
    frame = pd.concat(period.assign(t=at) for at, period in enumerate(periods, 1))
    return fairboot.monitor(frame, time="t", favorable=True, **COUNTED | options)


def test_a_quiet_history_does_not_pass_for_the_present():
    quiet = [counts(a=(250, 500), b=(250, 500))] * 36
    assert not monitor(*quiet).failures("inconclusive")
    stale = monitor(*quiet, *[counts(a=(250, 500), b=(185, 500))] * 3)
    last = stale.periods.iloc[-1]
    assert not last.alarm and last.low > -0.1 and last.verdict == "inconclusive"
    assert "do not show that it is so now" in stale.failures("inconclusive")[0]
    assert "do not show that it is so now" in stale.findings[0]


def test_two_groups_on_either_side_of_the_reference_must_be_within_now_too():
    quiet = [counts(a=(2500, 5000), b=(2000, 4000), c=(2000, 4000))] * 36
    apart = monitor(*quiet, *[counts(a=(2500, 5000), b=(2210, 4000), c=(1790, 4000))] * 2)
    assert set(apart.periods.verdict[-2:]) == {"within"} and not monitor(*quiet).failures(
        "inconclusive"
    )
    assert "besides the reference" in apart.failures("inconclusive")[0]
    assert "not settled" in " ".join(apart.findings)


def test_an_alarm_rings_between_two_groups_besides_the_reference(tmp_path):
    quiet = [counts(a=(2500, 5000), b=(2000, 4000), c=(2000, 4000))] * 12
    apart = monitor(*quiet, *[counts(a=(2500, 5000), b=(2320, 4000), c=(1680, 4000))] * 3)
    (failure,) = apart.failures()
    for said in (failure, apart.findings[0]):
        assert "period 13" in said
        assert "“c” has been worse off than “b”" in said and "42.0% against 58.0%" in said
    rung = apart.periods.query("alarm")
    assert set(rung.group) | set(rung.reference) == {"b", "c"}
    apart.report(tmp_path / "page.html")
    assert "42.0% against 58.0%" in (tmp_path / "page.html").read_text()


def test_a_group_that_has_gone_is_not_within_the_limits_now():
    both = [counts(a=(2500, 5000), b=(2000, 4000))] * 6
    gone = monitor(*both, *[counts(a=(2500, 5000))] * 2)
    assert not monitor(*both).failures("inconclusive") and not gone.failures()
    assert "does not show that it is so now" in gone.failures("inconclusive")[0]
    assert gone.periods.verdict.tolist()[-3:] == ["within", "inconclusive", "inconclusive"]


def test_scans_and_monitors_see_four_times_the_error():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": ["a", "b"] * 3000, "t": np.repeat(range(6), 1000)})
    frame["y"] = rng.normal(100, 20, len(frame))
    frame["p"] = frame.y + rng.normal(0, np.where(frame.g == "b", 8, 2))
    options = {"value": "p", "label": "y", "favorable": True}
    scan = fairboot.scan(frame, over="g", **options)
    for found in (scan, fairboot.monitor(frame, time="t", group="g", **options)):
        assert "mean absolute error" in found.failures()[0]
        assert "mean absolute error" in found.findings[0]


@pytest.mark.parametrize(
    ("cases", "fails", "passes"), [(600, True, False), (235, False, False), (200, False, True)]
)
def test_a_scan_holds_small_risks_to_their_own_ratio(cases, fails, passes):
    rows = [("a", 0.5, 1, 20_000), ("a", 0.5, 0, 20_000)]
    rows += [("b", 0.005, 1, cases), ("b", 0.005, 0, 40_000 - cases)]
    frame = pd.DataFrame(rows, columns=["g", "s", "y", "n"])
    options = {"score": "s", "label": "y", "count": "n", "favorable": True}
    scan = fairboot.scan(frame, over="g", **options)
    for found in (scan, fairboot.audit(frame, group="g", metric="calibration_bias", **options)):
        assert bool(found.failures()) == fails
        assert (not found.failures("inconclusive")) == passes


@pytest.mark.parametrize(("gap", "least", "most"), [(0.15, 0, 0.1), (0, 0.7, 1)])
def test_the_strict_monitor_keeps_its_error_rate_and_its_power(gap, least, most):
    (share,) = gate_calibration.run(partial(gate_calibration.stale_monitor, rows=500, gap=gap), 10)
    assert least <= share <= most


def test_people_who_return_raise_no_false_alarm_and_a_true_one_still_rings():
    returning = partial(watch_calibration.monitored, kind="returning people", rows=200)
    quiet = watch_calibration.run(partial(returning, gap=0.099), 25)
    assert max(quiet.values()) <= 0.04
    assert watch_calibration.run(partial(returning, jump=0.4), 5)["alarms within four months"] == 1


def test_the_same_people_each_month_are_no_new_evidence():
    once = people(800).assign(person=range(800))
    frame = pd.concat(once.assign(t=at) for at in range(12))
    options = {"decision": "decision", "group": "group", "time": "t"}
    widths = [
        (periods.high - periods.low).to_numpy()
        for periods in (
            fairboot.monitor(frame, **options, cluster=x).periods for x in ("person", None)
        )
    ]
    assert widths[0][-1] / widths[1][-1] == pytest.approx(12**0.5, rel=0.05)
    assert widths[0][0] == pytest.approx(widths[1][0], rel=0.02)


def among(models, frame):
    analysis = audit(frame, favorable=True)._analysis
    every = joined(
        replace(
            analysis,
            tables={
                "people": [
                    {"group": g, "rows": n, "clusters": None}
                    for g, n in frame.groupby("g").n.sum().items()
                ]
            },
        ).about(Subject("d", str(at)))
        for at in range(models)
    )
    return judged(allowing_for_models(every, Standard()).contrasts)


def test_a_studys_intervals_allow_for_its_models_as_an_audits_would():
    frame = counts(a=(2500, 5000), b=(1880, 5000))
    (alone,) = among(1, frame)
    gap, *_ = among(24, frame)
    exact = audit(frame, favorable=True, confidence=1 - 0.05 / 24).gaps.iloc[0]
    assert (alone.verdict, gap.verdict, exact.verdict) == (
        "exceeds",
        "inconclusive",
        "inconclusive",
    )
    assert gap.difference[1:] == pytest.approx((exact.low, exact.high), abs=3e-4)
    assert gap.ratio[1:] == pytest.approx((exact.ratio_low, exact.ratio_high), abs=1e-3)
    assert exact.more_rows <= gap.to_settle.rows <= 3 * exact.more_rows
    half = (gap.difference.high - gap.difference.low) / (
        alone.difference.high - alone.difference.low
    )
    assert half == pytest.approx(stats.norm.isf(0.025 / 24) / stats.norm.isf(0.025))


def test_many_models_take_nothing_from_a_strict_pass():
    assert not failures(among(24, counts(a=(500, 1000), b=(460, 1000))), "inconclusive")


@pytest.mark.slow
def test_a_studys_fairness_metrics_have_the_gates_verdict(tmp_path):
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], 1000)})
    place = np.tile(range(1000), 2)
    for name, selected in {"d1": 352, "d2": 500, "d3": 500, "d4": 500}.items():
        frame[name] = (place < np.where(frame.g == "a", 500, selected)).astype(int)
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert fairboot.audit(frame, decision="d1", group="g", favorable=True).failures()
    dataset = {"path": "t.csv", "favorable": True, "sensitive": "g"}
    dataset["decisions"] = {name: name for name in frame.columns[1:]}
    config = {"datasets": {"t": dataset}, "fail_on": "exceeds", "bootstrap": {"resamples": 20}}
    study = Folder(tmp_path).configure(config)
    study.run()
    for name in ("fairness", "across_splits", "spreads", "gaps"):
        verdicts = set(study.table(name).verdict)
        assert "inconclusive" in verdicts and "exceeds" not in verdicts
    assert not re.search(r">exceeds</[^>]*>\s*</td>", (study.results / "report.html").read_text())


@pytest.mark.slow
def test_a_studys_gate_rests_on_all_its_splits_as_its_findings_do(tmp_path):
    people(1500).drop(columns="decision").to_csv(tmp_path / "t.csv", index=False)
    dataset = {
        "path": "t.csv",
        "label": {"column": "label", "favorable": True},
        "sensitive": ["group"],
    }
    config = {"datasets": {"t": dataset | {"test_size": 60}}, "splits": 12, "fail_on": "exceeds"}
    config |= {"tolerance": 0.2, "ratio_tolerance": 0}
    config |= {"learners": ["logreg"], "inputs": ["unaware"], "mitigations": ["none"]}
    study = Folder(tmp_path).configure(config | {"bootstrap": {"resamples": 20}})
    done = study.run(check=False)
    assert "exceeds" not in set(study.table("gaps").query("split == 0 and judged").verdict)
    assert "real, and beyond" in (study.results / "findings.txt").read_text("utf-8")
    assert "exceeds" in set(study.table("across_splits").verdict)
    assert done.returncode and "Over all the splits" in done.stderr
    assert 'id="pooled-gaps"' in (study.results / "report.html").read_text("utf-8")
