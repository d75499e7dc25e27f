"""Numeric controls, breaches in one stratum, and matched designs."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import fairboot
from benchmarks import like_calibration as study
from benchmarks.cells import means_of
from tests.findings.test_defaults import audit, counts
from tests.support import Folder


def loans(rows=1500, effect=0.0, seed=0):
    rng = np.random.default_rng(seed)
    score, debt = rng.normal(size=(2, rows))
    group = np.where(rng.random(rows) < stats.logistic.cdf(-1 - score), "b", "a")
    price = 10 - score + debt / 2 + effect * (group == "b") + rng.normal(0, 0.3, rows)
    frame = pd.DataFrame({"g": group, "score": score, "debt": debt, "price": price})
    return frame.assign(denied=price > 10.5, region=rng.choice(list("nesw"), rows))


def prices(frame, **options):
    options = {"value": "price", "group": "g", "favorable": False} | options
    return fairboot.audit(frame, **{"control": ["score", "debt"]} | options)


def test_a_linear_confounder_gives_what_least_squares_does():
    frame = loans(effect=0.3)
    ours = prices(frame, control=["score", "debt", "region"], joint=False).adjusted.iloc[0]
    theirs = smf.ols("price ~ g + score + debt + region", frame).fit(cov_type="HC3")
    error = theirs.bse["g[T.b]"]
    assert ours.estimate == pytest.approx(theirs.params["g[T.b]"], abs=error / 2)
    assert 0.95 < (ours.high - ours.low) / (2 * 1.96 * error) < 1.15
    assert ours.rate - ours.reference_rate == pytest.approx(ours.estimate)
    explained = theirs.tvalues["g[T.b]"] ** 2 / theirs.df_resid
    assert ours.robustness == pytest.approx(
        (np.sqrt(explained**2 + 4 * explained) - explained) / 2, abs=0.06
    )


def test_cuts_choose_only_the_strata_that_are_shown():
    frame = loans()
    plain = prices(frame)
    cut = prices(frame, cuts={"score": [0]}, gate_on="adjusted")
    assert cut.adjusted.estimate[0] == pytest.approx(plain.adjusted.estimate[0])
    assert not cut.adjusted.real[0] and cut.gaps.verdict[0] == "exceeds"
    strata = cut.table("strata")
    assert len(strata) == 2 and strata.real.all() and not cut.failures()
    assert plain.table("strata").empty


def test_a_few_values_are_matched_exactly_whatever_the_cuts():
    rows = [(g, x, 10 - x, 300 if (x % 2) == (g == "b") else 100) for g in "ab" for x in range(4)]
    frame = pd.DataFrame(rows, columns=["g", "x", "price", "n"])
    found = prices(frame, control="x", cuts={"x": [1]}, count="n").adjusted.iloc[0]
    assert (found.estimate, found.strata, found.verdict) == (0, 4, "within")


def test_counts_and_the_order_of_rows_change_nothing():
    frame = loans(400).assign(n=[1, 3] * 200)
    options = {"value": None, "decision": "denied"}
    counted = prices(frame, count="n", **options).adjusted
    rows = frame.loc[frame.index.repeat(frame.n)].sample(frac=1, random_state=0)
    columns = ["estimate", "low", "high", "ratio_low", "complement_ratio_high", "rows_used"]
    pd.testing.assert_frame_equal(counted[columns], prices(rows, **options).adjusted[columns])


def test_threads_and_blocks_change_nothing(monkeypatch):
    frame = loans(1200).assign(branch=np.arange(1200) * 7 % 150)
    frame.loc[::9, "debt"] = np.nan
    whole = prices(frame, cluster="branch", missing="group").adjusted
    monkeypatch.setattr("fairboot.stats.estimators.flexible_fit.ROWS_AT_ONCE", 70)
    monkeypatch.setattr("fairboot.stats.estimators.threads.FEWEST_ROWS", 0)
    pd.testing.assert_frame_equal(prices(frame, cluster="branch", missing="group").adjusted, whole)


def test_many_controls_of_categories_keep_a_gap_that_matching_would_lose():
    frame = loans(effect=0.5)
    rng = np.random.default_rng(0)
    names = [f"c{at}" for at in range(12)]
    frame[names] = rng.choice(list("pqrs"), (len(frame), 12))
    frame["score"] = frame.score.round().clip(-2, 2)
    frame["price"] = -frame.score + 0.5 * (frame.g == "b") + rng.normal(size=len(frame))
    found = prices(frame, control=["score", *names]).adjusted.iloc[0]
    assert 0 < found.low < 0.5 < found.high < found.low + 0.35 and found.rows_unmatched < 50


def test_codes_are_not_taken_for_quantities():
    frame = loans(1200).assign(branch=lambda rows: pd.qcut(rows.score, 60, labels=False) * 37 % 60)
    as_text = frame.assign(branch="b" + frame.branch.astype(str))
    for options in (
        {"control": "branch"},
        {"control": ["branch", "debt"], "categorical": "branch"},
    ):
        ours, theirs = (prices(x, **options).adjusted.estimate[0] for x in (frame, as_text))
        assert ours == pytest.approx(theirs, abs=0.02) and abs(ours) < 0.1
    assert "--categorical" in " ".join(prices(frame, control=["branch", "debt"]).warnings)
    with pytest.raises(fairboot.InputError, match="no control"):
        prices(frame, categorical="branch")


def test_poor_overlap_gives_no_all_clear():
    frame = loans(6000)
    is_apart = (frame.g == "b") & (frame.index % 2 == 0)
    frame.loc[is_apart, "score"] -= 6
    frame.loc[is_apart, "price"] += 6
    options = {"gate_on": "adjusted", "tolerance": 0.5}
    found = prices(frame, **options)
    assert found.adjusted.rows_unmatched[0] == pytest.approx(is_apart.sum(), rel=0.2)
    assert "have nobody comparable" in found.failures("inconclusive")[0]
    assert "people had nobody comparable" in " ".join(found.findings)
    assert not prices(frame[~is_apart], **options).failures("inconclusive")
    frame.loc[frame.g == "b", "score"] -= 10
    assert np.isnan(prices(frame).adjusted.low[0])


def test_a_missing_number_is_compared_with_no_one_unless_it_is_a_group():
    frame = loans()
    frame.loc[:99, "debt"] = np.nan
    assert prices(frame).adjusted.rows_unmatched[0] >= 100
    assert prices(frame, missing="group").adjusted.rows_unmatched[0] < 50


@pytest.mark.parametrize("shape", ["curved", "stepped", "interacting"])
def test_adjusted_gaps_cover_and_stay_narrow(shape):
    found = means_of(partial(study.confounded, shape=shape, rows=800, controls=3), 60)
    assert found.covered >= 88 and found.width < 17 and abs(found.bias) < 1.5


def test_a_stratum_that_breaks_a_limit_is_named_and_fails_the_gate(tmp_path):
    one = counts(f=(40, 2000), m=(160, 2000)).assign(job="R1")
    frame = pd.concat([one, counts(f=(2500, 5000), m=(2500, 5000)).assign(job="R2")])
    found = audit(frame, control="job", favorable=True)
    (failure,) = found.failures()
    assert "R1" in failure and "in “R1”, “f” is worse off" in found.findings[0]
    assert found.table("strata").verdict.tolist() == ["exceeds", "within"]
    assert not audit(frame, control="job", favorable=True, gate_on="raw").failures()
    found.report(tmp_path / "page.html")
    assert "in “R1”" in (tmp_path / "page.html").read_text("utf-8")


def test_a_stratum_can_break_a_limit_without_the_reference():
    even = counts(a=(10_000, 20_001), b=(10_000, 20_000), c=(10_000, 20_000)).assign(job="r")
    frame = pd.concat([even, counts(b=(90, 100), c=(10, 100)).assign(job="q")])
    found = audit(frame, control="job", favorable=True)
    assert "in “q”, “c” is worse off than “b”" in found.findings[0] and len(found.failures()) == 1


def test_a_strata_breach_stands_beside_a_number_that_does_not_explain_it(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"g": rng.choice(["a", "b"], 4000), "job": rng.choice(list("pqrstuvw"), 4000)}
    )
    frame["x"] = rng.normal(size=4000)
    frame["d"] = rng.random(4000) < np.where((frame.g == "b") & (frame.job == "q"), 0.15, 0.5)
    found = fairboot.audit(frame, decision="d", group="g", control=["job", "x"], favorable=True)
    assert "in “q”, like with like, “b” is worse off" in found.findings[0]
    strata = found.table("strata").set_index("stratum")
    assert strata.other_controls.to_dict() == dict.fromkeys("prstuvw", "ignored") | {
        "q": "adjusted"
    }
    assert "without the other controls" in strata.sentence["p"]
    found.report(tmp_path / "page.html")


def test_a_wild_code_in_a_control_leaves_the_others_adjusted():
    frame = loans()
    frame.loc[:9, "score"] = 999_999_999
    assert abs(prices(frame).adjusted.estimate[0]) < 0.08


@pytest.mark.parametrize("code", [9999, -99, 8888, 999.9])
def test_a_common_code_in_a_control_leaves_no_false_gap(code):
    frame = loans()
    frame.loc[:499, "score"] = code
    with pytest.raises(fairboot.InputError, match=f"--missing-value={code}"):
        prices(frame)
    with pytest.raises(fairboot.InputError, match="may be a code"):
        prices(frame[499:].assign(n=[301] + [2] * 1000), count="n")
    named = {"read": {"missing_values": [code]}}
    assert not prices(frame, **named).adjusted.real[0]
    assert "are not alike" in " ".join(prices(frame, missing="group", **named).warnings)


@pytest.mark.parametrize("control", [["score", "debt"], "region"])
def test_clusters_do_not_change_how_strong_an_omitted_factor_must_be(control):
    frame = loans(effect=0.3).assign(branch=np.arange(1500) % 50)
    plain, clustered = (prices(frame, control=control, cluster=x) for x in (None, "branch"))
    assert clustered.adjusted.robustness[0] == pytest.approx(plain.adjusted.robustness[0], abs=0.03)


def test_dates_are_quantities():
    frame = loans().assign(days=lambda rows: (3000 * rows.score).round())
    frame["date"] = pd.Timestamp("2000-01-01") + pd.to_timedelta(frame.days, "D")
    expected = prices(frame, control=["days", "debt"]).adjusted.estimate[0]
    for dates in (frame.date, frame.date.dt.strftime("%Y-%m-%d 12:00")):
        found = prices(frame.assign(date=dates), control=["date", "debt"]).adjusted.estimate[0]
        assert found == pytest.approx(expected, abs=1e-6)


def test_a_rare_value_of_a_control_names_no_stratum(tmp_path):
    frame = loans(600).assign(pay=lambda rows: 1000 * (rows.index % 12))
    frame.loc[[frame.g.eq(name).idxmax() for name in "ab"], "pay"] = 987_654
    found = prices(frame, control="pay")
    found.report(tmp_path / "page.html")
    assert {"11000", "rare value 1 of pay"} <= set(found.table("strata").stratum)
    assert "987654" not in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.slow
def test_strata_are_allowed_for_in_their_number():
    rng = np.random.default_rng(0)

    def fails():
        hits = rng.binomial(400, [0.451, 0.549], (40, 2))
        jobs = [counts(a=(a, 400), b=(b, 400)).assign(j=at) for at, (a, b) in enumerate(hits)]
        return "exceeds" in set(audit(pd.concat(jobs), control="j").table("strata").verdict)

    assert sum(fails() for _ in range(10)) <= 1


@pytest.mark.slow
def test_a_study_adjusts_as_an_audit_does(tmp_path):
    frame = loans(effect=0.3)
    frame.to_csv(tmp_path / "t.csv", index=False)
    dataset = {"path": "t.csv", "value": "price", "favorable": False, "sensitive": "g"}
    dataset["control"] = ["score", "debt", "region"]
    folder = Folder(tmp_path).configure({"datasets": {"t": dataset}})
    folder.run()
    ours = prices(frame, control=dataset["control"]).adjusted
    for column in ("estimate", "low", "high"):
        assert folder.table("adjusted")[column][0] == pytest.approx(ours[column][0])


def test_matched_pairs_give_what_the_paired_t_test_does():
    decisions = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [80, 24, 8, 88], axis=0)
    frame = pd.DataFrame({"d": decisions.ravel(), "g": list("ab") * 200})
    frame["pair"] = frame.index // 2
    gap = fairboot.audit(frame, decision="d", group="g", cluster="pair").gaps.iloc[0]
    paired = stats.ttest_rel(decisions[:, 1], decisions[:, 0]).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(paired, abs=0.003)


def test_the_ratio_of_matched_values_gains_too():
    rng = np.random.default_rng(0)
    values = rng.normal(10, 2, (200, 1)) + rng.normal(0, 0.3, (200, 2))
    frame = pd.DataFrame({"v": values.ravel(), "g": list("ab") * 200})
    frame["pair"] = frame.index // 2
    gap = fairboot.audit(frame, value="v", group="g", cluster="pair").gaps.iloc[0]
    paired = stats.ttest_rel(values[:, 1], values[:, 0]).confidence_interval()
    expected = 1 + np.array(paired) / values[:, 0].mean()
    assert (gap.ratio_low, gap.ratio_high) == pytest.approx(expected, abs=0.001)


def test_matched_designs_cover_and_keep_their_power():
    found = means_of(partial(study.matched, templates=200, gap=0.07), 150)
    assert min(found["covered"], found["ratio covered"]) >= 92
    assert found["real"] >= found["real by paired t"] - 8
