"""What a hiring or a clinical audit needs before someone can sign it."""

import html
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

import fairboot
from tests.support import ROOT

WIDE = pd.DataFrame(
    [
        ("F", "Black", 250, 100),
        ("F", "White", 400, 200),
        ("M", "Black", 20, 0),
        ("M", "White", 9, 9),
    ],
    columns=["sex", "race", "applicants", "hires"],
)
HIRING = {"preset": "ll144", "group": ["sex", "race"]}


def page_of(found, tmp_path):
    found.report(tmp_path / "page.html")
    body = (
        (tmp_path / "page.html").read_text("utf-8").partition("<body>")[2].partition("<script")[0]
    )
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def test_a_table_of_applicants_and_hires_gives_what_its_people_would():
    people = WIDE.loc[WIDE.index.repeat(WIDE.applicants)]
    people = people.assign(hired=people.groupby(level=0).cumcount() < people.hires)
    ours = fairboot.audit(WIDE, count="applicants", selected="hires", **HIRING).impact
    theirs = fairboot.audit(people, decision="hired", **HIRING).impact
    pd.testing.assert_frame_equal(ours.select_dtypes("number"), theirs.select_dtypes("number"))


def test_an_engine_counts_rows_of_hires_that_are_the_same():
    duckdb = pytest.importorskip("duckdb")
    options = {"count": "applicants", "selected": "hires", "group": "sex"}
    found = fairboot.audit(duckdb.from_df(pd.concat([WIDE] * 3)), **options)
    assert found.impact.selected.tolist() == [900, 27]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"selected": "hires"}, "needs each row's number"),
        ({"selected": "applicants", "count": "hires"}, "from 0 to 'hires'"),
        ({"selected": "hires", "count": "applicants", "decision": "hires"}, "only one"),
        ({"selected": "hires", "count": "applicants", "min_share": 0.03}, "at most 0.02"),
    ],
)
def test_what_cannot_be_a_bias_audit_is_refused(options, said):
    with pytest.raises(fairboot.InputError, match=said):
        fairboot.audit(WIDE, **HIRING, **options)


def test_hispanic_people_are_one_category_whatever_their_race():
    kinds = [("Hispanic", "White"), ("Latino", None), ("Not Hispanic", "White"), ("no", "Asian")]
    kinds += [(None, "White")]
    rows = [(sex, *kind, hired) for sex in "FM" for kind in kinds for hired in (0, 1)]
    frame = pd.DataFrame(rows, columns=["sex", "ethnicity", "race", "hired"])
    options = {"preset": "ll144", "decision": "hired", "group": ["sex", "ethnicity+race"]}
    found = fairboot.audit(frame, **options)
    sizes = found.impact.set_index("group").rows
    assert sizes[["F", "Hispanic or Latino", "White", "F+Asian"]].tolist() == [10, 8, 4, 2]
    assert found.unknown == {"sex": 0, "ethnicity+race": 4, "sex+ethnicity+race": 4}
    frame["yes"] = frame.ethnicity.map(
        {"Hispanic": "Y", "Latino": "Y", "Not Hispanic": "N", "no": "N"}
    )
    official = frame.assign(race=frame.race + " (Not Hispanic or Latino)")
    turned = fairboot.audit(official, **options | {"group": ["sex", "race+yes"]})
    assert turned.impact.rows.tolist() == found.impact.rows.tolist()
    with pytest.raises(fairboot.InputError, match="'Declined' does not say"):
        fairboot.audit(frame.fillna({"ethnicity": "Declined"}), **options)


def test_the_bias_audits_page_states_its_facts_and_leaves_blanks_for_the_rest(tmp_path):
    about = {"audit date": "2026-01-05", "Auditor": "<b>A & B</b>"}
    options = {"score": "score", "min_share": 0.02, "keep": {"sex": ["Female", "Male"]}}
    found = fairboot.audit(
        ROOT / "examples/applicants.csv", **HIRING, **options, title="Our screen", about=about
    )
    text = page_of(found, tmp_path)
    assert text.startswith("Our screen") and "Audit date 2026-01-05" in text
    assert "Auditor <b>A & B</b>" in text and "Reason for exclusions to be stated" in text
    assert text.count("to be stated") == 4 and "strictly above the median" in text
    assert "whose sex is “Female” or “Male”" in text and not re.search(r"Next,|row\(s\)", text)


def test_any_page_takes_a_title_and_facts(tmp_path):
    options = {"count": "applicants", "selected": "hires", "group": "sex"}
    found = fairboot.audit(WIDE, **options, title="Review", about={"Model": 3})
    assert re.match("Review .* Model 3", page_of(found, tmp_path))


def risks(rng, rows, slope=1.0):
    group = np.repeat(["a", "b"], rows)
    odds = rng.normal(-1, 1.2, 2 * rows)
    label = rng.random(2 * rows) < expit(odds)
    return pd.DataFrame(
        {"g": group, "y": label, "s": expit(odds / np.where(group == "b", slope, 1))}
    )


def slopes(frame, **options):
    return fairboot.audit(frame, "y", group="g", score="s", metric="calibration_slope", **options)


def test_the_calibration_slope_and_its_error_are_statsmodels():
    frame = risks(np.random.default_rng(0), 2000, 0.6)
    ours = slopes(frame).groups.set_index("group")
    for name, rows in frame.groupby("g"):
        model = sm.Logit(rows.y, sm.add_constant(logit(rows.s)))
        theirs = model.fit(disp=False, cov_type="HC0")
        assert ours.estimate[name] == pytest.approx(theirs.params["s"])
        limits = ours.low[name], ours.high[name]
        assert limits == pytest.approx(theirs.conf_int().loc["s"].tolist(), abs=0.001)


def test_risks_that_are_too_extreme_fail_the_gate_though_their_mean_is_right():
    rows = [("a", 0.1, 200), ("a", 0.9, 1800), ("b", 0.01, 200), ("b", 0.99, 1800)]
    rows = [(g, s, y, n if y else 2000 - n) for g, s, n in rows for y in (0, 1)]
    frame = pd.DataFrame(rows, columns=["g", "s", "y", "n"])
    found = fairboot.audit(frame, "y", group="g", score="s", count="n")
    (failure,) = found.failures()
    assert "calibration slope" in failure and "recalibrate" in found.findings[-1]
    levels = found.groups.query("metric == 'calibration_slope'").estimate
    assert levels.tolist() == pytest.approx([1, logit(0.9) / logit(0.99)])


def test_scores_that_part_the_labels_have_no_slope():
    frame = risks(np.random.default_rng(0), 200)
    frame.loc[frame.g == "b", "y"] = frame.s > 0.3
    assert slopes(frame).gaps.verdict.tolist() == ["undefined"]
