"""The answer is right when the user sets nothing but the direction."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import fairboot
from benchmarks import gate_calibration as study
from tests.support import COMPAS

COUNTED = {"decision": "d", "group": "g", "count": "n"}
ON_COMPAS = {"score": "decile_score", "threshold": 5, "group": "race"}


def counts(**groups):
    """From each group's (positive decisions, rows)."""
    rows = [(g, d, hits if d else n - hits) for g, (hits, n) in groups.items() for d in (0, 1)]
    return pd.DataFrame(rows, columns=["g", "d", "n"]).query("n > 0")


def cells(**groups):
    """From each group's (tn, fp, fn, tp)."""
    rows = [(g, at // 2, at % 2, n) for g, row in groups.items() for at, n in enumerate(row)]
    return pd.DataFrame(rows, columns=["g", "y", "d", "n"]).query("n > 0")


def audit(frame, **options):
    return fairboot.audit(frame, label="y" if "y" in frame else None, **COUNTED | options)


@pytest.mark.parametrize("kind", study.HARMS)
def test_large_harms_that_are_few_points_fail_the_gate(kind):
    assert study.run(partial(study.harm, kind=kind), 4)["caught"] >= 0.75


@pytest.mark.parametrize("favorable", [True, False, None])
@pytest.mark.parametrize("hits", [(900, 300), (9100, 9700)])
def test_the_ratio_holds_for_either_decision_whatever_the_tolerance(favorable, hits):
    frame = counts(a=(hits[0], 10_000), b=(hits[1], 10_000))
    found = audit(frame, favorable=favorable, tolerance=0.2)
    assert found.gaps[["verdict", "decided_by"]].values.tolist() == [["exceeds", "ratio"]]
    assert re.search(r"That ratio of (3\.00|0\.33)", found.failures()[0])
    assert not audit(frame, favorable=favorable, ratio_tolerance=0).failures("inconclusive")


def test_a_rate_of_denials_is_called_one():
    frame = counts(a=(900, 10_000), b=(300, 10_000)).rename(columns={"d": "denied"})
    found = audit(frame, decision="denied", favorable=False)
    assert "the denial rate is 9.0%" in found.findings[0] and "selection" not in str(found)


@pytest.mark.parametrize(
    ("options", "fails"),
    [
        ({"favorable": False}, True),
        ({}, True),
        ({"favorable": True}, False),
        ({"assistive": True}, False),
    ],
)
def test_only_the_error_that_hurts_is_held_to_a_ratio(options, fails):
    found = audit(cells(a=(4950, 50, 1500, 3500), b=(4850, 150, 1500, 3500)), **options)
    assert bool(found.failures()) == fails


def test_where_a_flag_brings_care_it_is_the_missed_who_are_worse_off():
    found = audit(cells(a=(810, 90, 20, 80), b=(540, 60, 200, 200)), assistive=True)
    assert re.search(
        "“b” is worse off .* in need who are missed. is 50.0% against 20.0%", found.findings[0]
    )
    assert found.impact.verdict.isna().all() and len(found.judgements()) == 1


def test_false_alarms_are_stated_and_harm_nobody_in_need():
    found = audit(cells(a=(810, 90, 20, 80), b=(450, 450, 20, 80)), assistive=True)
    text = " ".join(found.findings)
    assert not found.failures() and "“b” gets more false alarms" in text and "is worse" not in text
    harmed = found.gaps.set_index("metric").harmed
    assert harmed[["selection_rate", "false_positive_rate", "precision", "f1"]].isna().all()


@pytest.mark.parametrize(
    ("options", "said"),
    [({"favorable": False}, "neither --adverse"), ({"label": None}, "a `label`")],
)
def test_help_needs_a_label_and_is_never_adverse(options, said):
    with pytest.raises(fairboot.InputError, match=said):
        fairboot.audit(
            cells(a=(9,) * 4, b=(9,) * 4), **COUNTED | {"label": "y", "assistive": True} | options
        )


def test_base_rates_are_said_to_explain_a_gap_only_if_the_errors_are_alike():
    found = audit(cells(a=(8100, 900, 200, 800), b=(4500, 500, 1000, 4000)), favorable=True)
    assert "base rates explain" in " ".join(found.findings) and found.failures()
    assert "positive for 10.0% of “a” and 50.0% of “b”" in " ".join(found.findings)
    precision = found.gaps.set_index("metric").loc["precision"]
    assert precision.verdict == "exceeds" and not precision.judged and pd.isna(precision.harmed)
    assert "precision" not in str(found) + " ".join(found.failures())
    unlike = audit(cells(a=(8100, 900, 600, 400), b=(4500, 500, 1000, 4000)), favorable=True)
    assert "base rates" not in " ".join(unlike.findings)


def test_compas_opens_with_the_false_positives_of_african_american_defendants():
    found = fairboot.audit(COMPAS, "two_year_recid", **ON_COMPAS, favorable=False)
    assert re.match(
        "By race, “African-American” is worse off than “Caucasian”: the false pos",
        found.findings[0],
    )
    assert len(str(found).splitlines()) <= 55


def test_with_no_direction_nobody_is_called_worse_off_and_it_is_asked_for():
    text = " ".join(fairboot.audit(COMPAS, "two_year_recid", **ON_COMPAS).findings)
    assert text.startswith("By race, “African-American” differs from")
    assert "worse" not in text and "--adverse" in text


def test_the_named_reference_is_never_left_out():
    frame = counts(ref=(5000, 10_000), high=(5700, 10_000), low=(4300, 10_000))
    first = audit(frame, favorable=True, reference="ref").findings[0]
    assert "“low” is worse off than “high”" in first and "50.0% for the reference, “ref”" in first


def test_a_tiny_group_blocks_nobody_elses_verdict():
    found = audit(counts(a=(1000, 2000), b=(1000, 2000), few=(6, 6)), favorable=True)
    assert found.impact.verdict.tolist()[:2] == ["within"] * 2 and not found.failures()
    assert "fare about alike" in found.findings[0] and "“few” has too few" in found.findings[1]
    assert all("“few”" in failure for failure in found.failures("inconclusive"))


def test_a_tiny_group_leads_if_its_harm_is_shown():
    found = audit(counts(a=(1800, 2000), b=(1800, 2000), few=(1, 20)), favorable=True)
    assert "“few” (20 people) is worse off" in found.findings[0] and found.failures()


def test_every_group_that_a_finding_names_is_in_the_terminal():
    tiny = {f"t{at}": (at % 3 + 1, 4) for at in range(14)}
    found = audit(counts(**tiny, c=(6800, 9000), b=(2460, 3000), d=(900, 1500)), favorable=True)
    table, _, findings = str(found).partition("In short")
    assert all(f"  {name} " in table for name in re.findall("“(.+?)”", findings))


def values(**groups):
    rows = [(g, value) for g, own in groups.items() for value in own]
    return pd.DataFrame(rows, columns=["g", "v"])


def test_a_third_group_does_not_set_a_pairs_tolerance_or_its_interval():
    rng = np.random.default_rng(0)
    pair = {"a": rng.normal(100, 10, 400), "b": rng.normal(108, 10, 400)}
    frame = values(**pair, ref=rng.normal(104, 10, 900), x=[100, 110, 1e7])
    found = fairboot.audit(frame, value="v", group="g", favorable=True)
    harm = found.harms.set_index("group").loc["a"]
    assert harm.against == "b" and harm.verdict == "exceeds"
    assert harm.tolerance == pytest.approx(
        0.2 * np.sqrt(np.mean([x.var(ddof=1) for x in pair.values()]))
    )
    low, high = map(float, re.search(r"interval (\S+) to (\S+)\)", found.findings[0]).groups())
    assert (low, high) == pytest.approx((-harm.high, -harm.low), abs=0.01) and high - low < 4


def test_the_tolerance_of_an_error_is_in_the_errors_standard_deviations():
    rng = np.random.default_rng(0)
    frame = values(a=rng.normal(0, 5, 500), b=rng.normal(4, 5, 500)).assign(
        y=rng.normal(0, 900, 1000)
    )
    found = fairboot.audit(frame.assign(v=frame.v + frame.y), "y", value="v", group="g")
    gap = found.gaps.set_index("metric").loc["mean_error"]
    assert gap.tolerance == pytest.approx(1, rel=0.1) and gap.verdict == "exceeds"


@pytest.mark.parametrize(("share", "verdict"), [("5%", "exceeds"), ("12 %", "within")])
def test_a_tolerance_can_be_a_share_of_the_references_mean(share, verdict):
    frame = values(a=[190, 210] * 300, b=[170, 190] * 200)
    (gap,) = fairboot.audit(frame, value="v", group="g", tolerance=share).gaps.itertuples()
    assert (gap.verdict, gap.tolerance) == (verdict, pytest.approx(2 * float(share[:-1])))


def test_values_on_both_sides_of_zero_have_no_limit_on_their_ratio():
    frame = values(a=[-1, 1.02] * 9000, b=[-1, 1.12] * 9000)
    assert not fairboot.audit(frame, value="v", group="g").failures("inconclusive")


def test_observed_over_expected_has_katzs_interval():
    rows = [(g, s, y, n) for g, s in (("a", 0.04), ("b", 0.02)) for y, n in ((1, 800), (0, 19_200))]
    frame = pd.DataFrame(rows, columns=list("gsyn"))
    options = {"score": "s", "group": "g", "count": "n", "metric": "calibration_bias"}
    (gap,) = fairboot.audit(frame, "y", **options, assistive=True).gaps.itertuples()
    katz = stats.contingency.relative_risk(800, 20_000, 800, 20_000).confidence_interval()
    assert (gap.ratio_low, gap.ratio_high) == pytest.approx(2 * np.array(katz), rel=1e-3)
    assert (gap.verdict, gap.decided_by, gap.harmed) == ("exceeds", "ratio", "b")


def test_scores_that_are_wrong_for_everyone_are_said_to_be():
    frame = pd.DataFrame(
        [(g, 0.1, y, n) for g in "ab" for y, n in ((1, 2000), (0, 8000))], columns=list("gsyn")
    )
    found = fairboot.audit(frame, "y", score="s", group="g", count="n", assistive=True)
    assert "“a” and “b” are miscalibrated" in " ".join(found.findings)


def test_another_model_is_no_alternative_if_it_harms_in_another_rate():
    old = cells(a=(900, 100, 200, 800), b=(900, 100, 400, 600))
    rows = old.loc[old.index.repeat(old.n)].reset_index(drop=True)
    rows["new"] = rows.d | ((rows.g == "b") & (rows.index % np.where(rows.y, 2, 5) == 0))
    found = fairboot.audit(rows, "y", "new", "g", versus="d", favorable=False, accuracy_margin=0.05)
    assert "worse in the gap in false positive rate" in " ".join(found.findings)
    assert found.table("alternatives").alternative.isna().all()


@pytest.mark.parametrize(
    "groups",
    [
        {"a": (1000, 2000), "b": (1, 6)},
        {"a": (1000, 2000), "b": (1010, 2000), "c": (2, 6)},
        {"a": (30, 1000), "b": (32, 1000)},
        {"a": (300, 1000), "b": (45, 200), "c": (310, 1000)},
    ],
)
def test_the_rows_that_are_asked_for_settle_the_gap(groups):
    gap = audit(counts(**groups), favorable=True).gaps.query("verdict == 'inconclusive'").iloc[0]
    rates = {name: hits / rows for name, (hits, rows) in groups.items()}
    sizes = {name: rows for name, (_, rows) in groups.items()}
    sizes[gap.group] += int(gap.more_rows)
    sizes[gap.reference] += int(gap.more_reference_rows)
    truths = [rates] + [rates | {gap.group: rates[gap.reference]}] * (groups[gap.group][1] < 30)
    for truth in truths:
        grown = counts(**{name: (round(truth[name] * n), n) for name, n in sizes.items()})
        again = audit(grown, favorable=True, reference=gap.reference).gaps.set_index("group")
        assert again.verdict[gap.group] != "inconclusive"


def test_the_strict_gate_pays_nothing_for_the_number_of_gaps():
    """Two groups 5 points apart are within by their own interval, and not by one of 15."""
    frame = counts(**dict.fromkeys("abcd", (490, 700)), e=(508, 700), f=(474, 700))
    found = audit(frame, favorable=True, ratio_tolerance=0, reference="e")
    assert not found.failures("inconclusive") and set(found.gaps.verdict) == {"within"}
    assert found.gaps.low.min() == -0.1 and found.spreads.high[0] < 0.1


@pytest.mark.slow
def test_a_gate_over_five_attributes_keeps_its_error_rate_and_its_power():
    inside = partial(study.audited, truth="inside", rows=40_000, attributes=5)
    assert study.run(inside, 25)["a wrong exceeds"] <= 0.12
    equal = study.run(partial(inside, truth="equal"), 10)
    assert equal["a right strict pass"] == 1 and equal["real in the table gaps"] <= 0.2


def test_the_table_of_cut_offs_counts_groups_on_either_side_of_the_reference():
    frame = counts(a=(5000, 10_000), b=(5200, 9000), c=(3800, 9000))
    found = fairboot.audit(frame, score="d", threshold=1, group="g", count="n", favorable=True)
    rows = found.table("thresholds").query("threshold == 1")
    assert found.failures() and rows[["verdict", "rival"]].values.tolist() == [
        ["exceeds", "c"],
        ["exceeds", "b"],
    ]


RATE = st.sampled_from([0, 0.02, 0.04, 0.3, 0.33, 0.36, 0.42, 0.5, 0.97, 1])
GROUP = st.tuples(RATE, RATE, st.sampled_from([2, 12, 150, 1500, 40_000]))
DIRECTIONS = [{"favorable": True}, {"favorable": False}, {}, {"assistive": True}]
OPTIONS = [{}, {}, {"ratio_tolerance": 0}, {"joint": False}, {"tolerance": 0.03}]
OPTIONS += [{"metric": name} for name in ("equalized_odds", "precision", "disparate_impact")]


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.lists(GROUP, min_size=2, max_size=5),
    st.booleans(),
    st.sampled_from(DIRECTIONS),
    st.sampled_from(OPTIONS),
)
def test_the_gate_the_findings_and_the_tables_never_disagree(groups, are_alike, direction, options):
    table = {}
    for at, (false, true, n) in enumerate(groups):
        false, true = (0.3 + x / 10 for x in (false, true)) if are_alike else (false, true)
        table[f"g{at}"] = np.round(np.array([1 - false, false, 1 - true, true]) * n).astype(int)
    frame = cells(**table).rename(columns={"d": "s"})
    found = fairboot.audit(
        frame,
        "y",
        score="s",
        threshold=1,
        group="g",
        count="n",
        read={"no_totals": True},
        **direction | options,
    )
    lines = found.findings
    text = " ".join(lines)
    assert 2 <= len(lines) <= 5 and not re.search(r"nan|None|undefined|∞", text)

    tables = [x[x.judged] for x in (found.gaps, found.harms, found.spreads) if len(x)]
    verdicts = {verdict for table in tables for verdict in table.verdict}
    if options.get("metric") == "disparate_impact":
        verdicts = {*found.impact.verdict, *([] if direction else found.impact.adverse_verdict)}
    fails = bool(found.failures())
    passes = not found.failures("inconclusive")
    assert fails == ("exceeds" in verdicts) == bool(re.search("real, and (beyond|below)", lines[0]))
    assert passes == (verdicts == {"within"})
    is_doubt = re.search(
        "may |could|cannot|too few|not settled|not shown|no ratio|no verdict", text
    )
    assert passes or fails or is_doubt
    assert passes or "keep watching" not in text
    if "metric" not in options and min(n for *_, n in groups) > 12:
        assert ("is real" in text) == any(
            table.real.any() for table in tables[:2] if "real" in table
        )
        assert fails or "exceeds" not in {*found.impact.verdict, *found.impact.adverse_verdict}

    at_threshold = set(found.table("thresholds").query("threshold == 1").verdict)
    if options.get("metric") != "precision" and at_threshold:
        assert fails or "exceeds" not in at_threshold
        assert not fails or at_threshold != {"within"}


def prices(**means):
    rng = np.random.default_rng(0)
    parts = (pd.DataFrame({"g": g, "v": rng.normal(mean, 1, 400)}) for g, mean in means.items())
    return pd.concat(parts).assign(c=["p", "q"] * 200 * len(means))


def test_means_of_opposite_signs_have_no_limit_on_their_ratio():
    found = fairboot.audit(prices(a=1, b=-1), value="v", group="g", control="c", favorable=True)
    assert found.adjusted.decided_by.tolist() == ["tolerance"] and "like with like" in str(found)


def test_negative_values_in_a_third_group_leave_the_ratio_of_two_others_limited():
    options = {"value": "v", "group": "g", "reference": {"g": "a"}, "tolerance": 1000}
    found = fairboot.audit(prices(a=10, b=20, c=-100), favorable=True, **options)
    assert found.gaps.set_index("group").verdict.to_dict() == {"b": "exceeds", "c": "within"}
    alike = fairboot.audit(prices(a=10, b=10, c=-100), favorable=True, **options)
    assert not alike.failures("inconclusive") and alike.spreads.verdict.tolist() == ["within"]


def test_a_tolerance_is_no_share_of_one_persons_value():
    frame = pd.concat([prices(a=10, b=10), pd.DataFrame({"g": ["chief"], "v": [246_000]})])
    with pytest.raises(fairboot.InputError, match=r"'chief'.* fewer than 5 people"):
        fairboot.audit(frame, value="v", group="g", reference={"g": "chief"}, tolerance="5%").table(
            "gaps"
        )
