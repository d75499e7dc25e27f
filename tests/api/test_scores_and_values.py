"""Audits of scores, cut-offs and numeric results."""

import html
import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score, root_mean_squared_error

from examples.generate import applicants, visits
from fairboot import InputError, audit
from tests.support import people

VISITS = visits(np.random.default_rng(1))
RISK = {"label": "readmitted", "score": "risk", "group": "sex", "cluster": "patient"}


@given(st.integers(0, 99), st.sampled_from([1, 3]), st.booleans())
def test_auc_and_brier_scores_equal_scikit_learns(seed, digits, weighted):
    rng = np.random.default_rng(seed)
    frame = people(200, seed, "abc").assign(
        p=rng.random(200).round(digits), n=rng.integers(1, 4, 200)
    )
    frame["w"] = rng.uniform(0.2, 3, 200) if weighted else 1.0
    found = audit(frame, label="label", score="p", group="group", weight="w", count="n").groups
    for metric in (roc_auc_score, brier_score_loss):
        expected = [
            metric(own.label, own.p, sample_weight=own.w * own.n)
            for _, own in frame.groupby("group")
        ]
        ours = found[found.metric.str[:5] == metric.__name__[:5]]
        assert ours.estimate.tolist() == pytest.approx(expected)


def test_halved_risks_are_miscalibrated_though_their_auc_is_the_same():
    halved, mended = (
        audit(frame, **RISK)
        for frame in (VISITS, VISITS.assign(risk=VISITS.risk * np.where(VISITS.sex == "F", 2, 1)))
    )
    assert halved.gaps.estimate[0] == pytest.approx(mended.gaps.estimate[0])
    assert "observed ÷ expected is 1.02 against 1.88" in halved.findings[0] and halved.gaps.real[2]
    assert "miscalibrated" not in str(mended) and mended.gaps.verdict[2] == "within"
    curve = halved.table("reliability").query("group == 'F'")
    assert (
        curve.n.sum() == (VISITS.sex == "F").sum() and (curve.estimate > curve.score).mean() >= 0.9
    )


def test_two_scores_are_compared_as_a_bootstrap_of_rows_would():
    frame = VISITS[:600]
    ours = audit(frame, **RISK | {"cluster": None}, versus="old_risk").comparisons.iloc[0]

    def difference(label, new, old):
        return (
            np.subtract(
                *(stats.mannwhitneyu(x[label == 1], x[label == 0]).statistic for x in (new, old))
            )
            / label.sum()
            / (1 - label).sum()
        )

    columns = [frame[name].to_numpy() for name in ("readmitted", "risk", "old_risk")]
    error = stats.bootstrap(
        columns, difference, paired=True, n_resamples=400, method="basic", rng=0
    ).standard_error
    assert ours.estimate == pytest.approx(difference(*columns))
    assert ours.high - ours.low == pytest.approx(3.92 * error, rel=0.12)


def test_scores_that_are_no_probabilities_get_auc_only():
    options = {"label": "label", "score": "skill", "group": "group"}
    found = audit(people(), **options)
    assert (
        set(found.gaps.metric) == {"roc_auc"} and "calibration is not measured" in found.warnings[0]
    )
    with pytest.raises(InputError, match="needs probabilities"):
        audit(people(), **options, metric="brier_score")
    with pytest.raises(InputError, match="nothing to judge"):
        audit(people(), score="skill", group="group").failures()


def test_each_cut_off_gives_that_audits_gaps_in_a_wider_band():
    frame = people().assign(
        skill=lambda f: f.skill.round().astype("float32") / 10, w=lambda f: f.index % 3 + 0.5
    )
    options = {"label": "label", "score": "skill", "group": "group", "weight": "w"}
    swept = audit(frame, **options).table("thresholds")
    assert swept.threshold.nunique() == frame.skill.nunique()
    for threshold in (-0.1, 0.1):
        own = swept[swept.threshold == threshold].set_index("metric")
        plain = audit(frame, **options, threshold=threshold).gaps.set_index("metric").loc[own.index]
        assert own.estimate.tolist() == pytest.approx(plain.estimate.tolist())
        assert ((own.high - own.low) / (plain.high - plain.low)).between(1.1, 1.7).all()


@pytest.mark.parametrize(
    ("scores", "options", "selected", "said"),
    [
        ([1, 2, 3, 3, 3, 3, 4, 5], {"threshold": "median"}, 2, "above the median, 3: 25.0%"),
        ([1, 2, 3, 4, 5, 6, 7, 8], {"threshold": "median"}, 4, "above the median, 4.5: 50.0%"),
        ([1, 2, 3, 4, 5, 6, 7, 8], {"top": 0.25}, 2, "above 6: 25.0%"),
        ([1, 2, 3, 4, 5, 7, 7, 8], {"top": 0.25}, 1, "The 25.0% at that very score are not"),
    ],
)
def test_a_relative_cut_off_never_parts_ties_and_says_where_it_fell(
    scores, options, selected, said
):
    found = audit({"s": scores, "g": list("ab" * 4)}, score="s", group="g", **options)
    assert found.impact.selected.sum() == selected and said in found.warnings[0]


def test_the_bias_audits_page_has_no_notes_for_the_auditor(tmp_path):
    frame = people(600).assign(adjusted=lambda f: f.group.replace({"a": "n/a"}))
    options = {"decision": "decision", "group": ["adjusted", "town"], "control": "label"}
    found = audit(frame, preset="ll144", **options)
    found.report(tmp_path / "r.html")
    page = html.unescape((tmp_path / "r.html").read_text("utf-8"))
    assert [note in page for note in found.warnings] == [False, False]


def test_the_bias_audit_counts_unknowns_and_excludes_small_groups_from_the_ratios_only(tmp_path):
    frame = applicants(np.random.default_rng(1))
    frame.loc[frame.race == "Pacific Islander", "score"] = 100
    frame.loc[(frame.race == "") & (frame.sex == ""), "score"] = 0
    frame["race"] = frame.race.replace("Black", "<b>Black")
    found = audit(frame, score="score", group=["sex", "race"], preset="ll144", min_share=0.02)
    above, impact = frame.score > frame.score.median(), found.impact.set_index("group")
    rates = above.groupby(frame.race).mean().drop(["", "Pacific Islander"])
    assert impact.ratio[rates.index].tolist() == pytest.approx((rates / rates.max()).tolist())
    assert impact.loc["Pacific Islander"][["rate", "excluded"]].tolist() == [1, True]
    assert list(found.unknown.values()) == [
        (frame.sex == "").sum(),
        (frame.race == "").sum(),
        (frame == "").any(axis=1).sum(),
    ]
    assert all("Black" in sentence for sentence in found.failures()) and found.failures()
    found.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert (
        len(re.findall("<table", page)) == 3 and "<b>Black" not in page and "Scoring rate" in page
    )


def test_means_equal_welchs_and_the_tolerance_is_in_units_or_deviations():
    frame = people(2000).assign(
        pay=lambda f: 1000 + 100 * f.skill, fair=lambda f: 1000 + 50 * f.label
    )
    options = {"value": "pay", "group": "group", "reference": "a", "favorable": True}
    found = audit(frame, **options, label="fair", joint=False)
    b, a = (frame[frame.group == name] for name in "ba")
    gap, error, absolute = found.gaps.itertuples()
    assert (gap.low, gap.high) == pytest.approx(
        stats.ttest_ind(b.pay, a.pay, equal_var=False).confidence_interval(), abs=0.2
    )
    deviation = np.sqrt(((len(a) - 1) * a.pay.var() + (len(b) - 1) * b.pay.var()) / 1998)
    assert (gap.standardized, gap.tolerance) == pytest.approx(
        (gap.estimate / deviation, 0.2 * deviation)
    )
    assert (gap.verdict, gap.harmed) == ("exceeds", "b")
    assert error.estimate == pytest.approx((b.pay - b.fair).mean() - (a.pay - a.fair).mean())
    assert absolute.rate == pytest.approx((b.pay - b.fair).abs().mean())
    assert not audit(frame, **options, tolerance=150).failures("inconclusive")
    assert not audit(frame, **options, sd_tolerance=1.5).failures("inconclusive")


def test_a_small_group_of_skewed_values_gets_no_verdict_and_the_reason():
    rng = np.random.default_rng(0)
    frame = {"g": ["a"] * 2000 + ["b"] * 15, "v": rng.lognormal(0, 1.5, 2015)}
    (gap,) = audit(frame, value="v", group="g", tolerance=100).gaps.itertuples()
    assert (gap.verdict, gap.declined) == ("inconclusive", "too_skewed") and np.isnan(gap.low)
    assert "so skewed that “b” has too few rows" in gap.sentence


def test_a_less_disparate_alternative_must_be_about_as_accurate():
    frame = people(20_000).assign(
        fair=lambda f: (f.skill + 0.9 * (f.group == "b") > 0.15) * 1, coin=lambda f: f.index % 2
    )
    found = audit(frame, "label", "decision", "group", versus=["fair", "coin"], needs_group="fair")
    fair, coin = found.table("alternatives").query("metric == 'degree_of_fairness'").itertuples()
    assert fair.alternative == "baseline" and fair.sentence.endswith(
        "needs a person's group to decide."
    )
    assert pd.isna(coin.alternative) and "points of accuracy, which is beyond" in coin.sentence


@pytest.mark.parametrize(
    ("options", "tables"),
    [
        (
            {"label": "readmitted", "score": "risk", "versus": "old_risk"},
            ["gaps", "comparisons", "reliability"],
        ),
        (
            {"score": "risk", "threshold": 0.3, "control": "old_risk", "cuts": {"old_risk": [0.2]}},
            ["adjusted", "strata", "thresholds"],
        ),
        ({"score": "risk", "top": 0.2, "versus": "old_risk"}, ["gaps", "comparisons"]),
        (
            {"value": "risk", "label": "old_risk", "control": "readmitted"},
            ["gaps", "adjusted", "strata"],
        ),
    ],
)
@pytest.mark.parametrize("design", [{}, {"cluster": "patient"}])
def test_counts_and_an_engine_give_the_tables_of_the_rows(options, tables, design):
    counted = VISITS[:500].round(1).assign(n=np.arange(500) % 3 + 1)
    rows, options = (
        counted.loc[counted.index.repeat(counted.n)],
        options | design | {"group": "sex"},
    )
    expected = audit(rows, **options)
    with duckdb.connect() as engine:
        for found in (audit(counted, **options, count="n"), audit(engine.from_df(rows), **options)):
            for name in tables:
                pd.testing.assert_frame_equal(found.table(name), expected.table(name))


def test_a_root_mean_squared_error_reaches_the_gate_the_findings_and_the_page(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], [900, 600]), "w": rng.uniform(1, 3, 1500)})
    frame["cost"] = rng.normal(1000, 100, 1500)
    frame["quote"] = frame.cost + rng.normal(0, np.where(frame.g == "b", 90, 30))
    options = {"value": "quote", "label": "cost", "group": "g", "weight": "w", "favorable": False}
    assert "root_mean_squared_error" not in set(audit(frame, **options).gaps.metric)
    found = audit(frame, metric="root_mean_squared_error", **options)
    expected = [
        root_mean_squared_error(rows.cost, rows.quote, sample_weight=rows.w)
        for _, rows in frame.groupby("g")
    ]
    levels = found.groups.query("metric == 'root_mean_squared_error'")
    assert list(levels.estimate) == pytest.approx(expected)
    (judged,) = found.judgements()
    assert (judged["metric"], judged["verdict"], judged["harmed"]) == (
        "root_mean_squared_error",
        "exceeds",
        "b",
    )
    found.report(tmp_path / "r.html")
    for text in (*found.failures(), found.findings[0], (tmp_path / "r.html").read_text("utf-8")):
        assert "root mean squared error" in text


def test_the_findings_on_a_value_lead_with_the_metric_that_the_gate_looks_at():
    frame = people(2000).assign(cost=lambda rows: 100 + 50 * (rows.group == "b"))
    frame["quote"] = frame.cost + np.random.default_rng(1).normal(0, 3, len(frame))
    options = {"value": "quote", "label": "cost", "group": "group", "favorable": False}
    found = audit(frame, metric="root_mean_squared_error", **options)
    assert not found.failures() and "root mean squared error" in found.findings[0]
    assert "beyond" in " ".join(found.findings[1:])  # the mean, which was not asked for
