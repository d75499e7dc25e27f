"""The plain regression and its decomposition, against statsmodels' formulas."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.special import expit

import fairboot

CONTROLS = ["x", "dept"]


def staff(seed=0, rows=400):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["F", "M", "X"], rows, p=[0.3, 0.5, 0.2])
    x = rng.normal(20 + 2 * (sex == "F"), 3)
    dept = rng.choice(["a", "b", "c"], rows, p=[0.6, 0.25, 0.15])
    drive = (x - 20) / 4 + 0.5 * (dept == "b") - 0.6 * (sex == "F")
    return pd.DataFrame(
        {
            "sex": sex,
            "x": x.round(1),
            "dept": dept,
            "pay": np.exp(10 + drive / 5 + rng.normal(0, 0.1, rows)),
            "hired": (rng.random(rows) < expit(drive)) * 1,
            "team": rng.integers(40, size=rows),
            "n": rng.integers(1, 4, rows),
            "w": rng.uniform(0.5, 3, rows),
        }
    )


def audited(table, **options):
    options = {"control": CONTROLS, "reference": "M", "favorable": True} | options
    return fairboot.audit(table, group="sex", **options)


def named(figures):
    names = figures.index.str.replace(r"C\((\w+).*\[T\.(\w+)\]", r"\1=\2", regex=True)
    return figures.set_axis(names.str.replace("Intercept", "intercept"))


@settings(max_examples=20, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(
    seed=st.integers(0, 10_000),
    kind=st.sampled_from(["value", "log", "decision"]),
    design=st.sampled_from([None, "cluster", "count", "weight"]),
)
def test_the_coefficients_are_statsmodels(seed, kind, design):
    table = staff(seed)
    if (kind, design) == ("decision", "weight"):  # statsmodels has no robust errors for that
        design = None
    options = (
        {"decision": "hired"} if kind == "decision" else {"value": "pay", "log": kind == "log"}
    )
    options |= {design: {"cluster": "team", "count": "n", "weight": "w"}[design]} if design else {}
    ours = audited(table, **options).regression.set_index("term")

    rows = table.loc[table.index.repeat(table.n)] if design == "count" else table
    terms = "C(sex, Treatment('M')) + x + C(dept)"
    errors = {"cov_type": "HC0"} if kind == "decision" else {"cov_type": "HC1", "use_t": True}
    if design == "cluster":
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": rows.team}, "use_t": True}
    if kind == "decision":
        theirs = smf.logit(f"hired ~ {terms}", rows).fit(disp=0, **errors)
    else:
        outcome = "np.log(pay)" if kind == "log" else "pay"
        theirs = smf.wls(f"{outcome} ~ {terms}", rows, weights=rows.w ** (design == "weight")).fit(
            **errors
        )
    figures = {"estimate": theirs.params, "std_error": theirs.bse, "p_value": theirs.pvalues}
    figures |= dict(zip(("low", "high"), (x for _, x in theirs.conf_int().items()), strict=True))
    for name, expected in figures.items():
        assert ours[name].to_dict() == pytest.approx(named(expected).to_dict(), rel=1e-5, abs=1e-9)


def test_the_parts_are_gelbachs_and_as_wide_as_a_bootstraps():
    table = staff(rows=1500)
    ours = (
        audited(table, value="pay", log=True).explained.query("group == 'F'").set_index("control")
    )

    def parts(rows):
        terms = pd.get_dummies(rows[["sex", "x", "dept"]], dtype=float).drop(columns="sex_M")
        slopes = np.linalg.lstsq(terms, np.log(rows.pay))[0]
        by_term = (terms[rows.sex == "F"].mean() - terms[rows.sex == "M"].mean()) * slopes
        return by_term.filter(like="dept").sum(), by_term.x

    assert ours.estimate.tolist() == pytest.approx(parts(table))
    means = np.log(table.pay).groupby(table.sex).mean()
    assert ours.estimate.sum() + ours.unexplained.x == pytest.approx(means.F - means.M)
    draws = [
        parts(table.sample(frac=1, replace=True, random_state=at, ignore_index=True))
        for at in range(150)
    ]
    assert ((ours.high - ours.low) / 3.92).tolist() == pytest.approx(np.std(draws, axis=0), rel=0.2)


def test_what_has_no_finite_coefficient_says_why():
    table = staff().assign(copy=lambda t: 2 * t.x)
    table.loc[table.dept == "c", "hired"] = 1
    terms = audited(table, decision="hired", control=[*CONTROLS, "copy"]).regression.set_index(
        "term"
    )
    assert terms.declined.dropna().to_dict() == {"dept=c": "one_decision", "x": "collinear"}
    rest = audited(table[table.dept != "c"], decision="hired").regression.set_index("term")
    assert terms.estimate["sex=F"] == pytest.approx(rest.estimate["sex=F"])

    by_rule = audited(table.assign(hired=table.x > 20), decision="hired")
    assert set(by_rule.regression.declined) == {"separated"}
    assert by_rule.regression.estimate.isna().all() and "foretell" in repr(by_rule)


@pytest.mark.parametrize("bend", [0, 1])
def test_the_findings_say_when_straight_lines_mislead(bend):
    rng = np.random.default_rng(0)
    sex = rng.choice(["F", "M"], 2000)
    x = rng.normal(0, np.where(sex == "F", 1.5, 1))
    table = pd.DataFrame({"sex": sex, "x": x, "pay": x + bend * x**2 + rng.normal(size=2000)})
    result = audited(table, value="pay", control="x")
    assert not result.adjusted.real[0]
    assert (result.regression.p_value[0] < 0.05) == bool(bend)
    assert ("plain regression gives" in " ".join(result.findings)) == bool(bend)


def test_a_log_gives_the_ratio_of_geometric_means_and_gaps_in_percent():
    table = staff().query("sex != 'X'")
    result = audited(table, value="pay", log=True, tolerance="5%")
    means = np.log(table.pay).groupby(table.sex).mean()
    gap, adjusted = result.gaps.iloc[0], result.adjusted.iloc[0]
    assert gap.ratio == pytest.approx(np.exp(means.F - means.M))
    assert adjusted.ratio_high == pytest.approx(np.exp(adjusted.high))
    assert np.exp(-adjusted.tolerance) == pytest.approx(0.95)
    assert f"gap of {100 - 100 * adjusted.ratio:.1f}% " in result.findings[0]
    assert "beyond the tolerance of 5%" in result.findings[0]
    in_cents = audited(table.assign(pay=100 * table.pay), value="pay", log=True, tolerance=0.05)
    assert in_cents.adjusted.tolerance[0] == pytest.approx(adjusted.tolerance)
    assert in_cents.adjusted.ratio_low[0] == pytest.approx(adjusted.ratio_low)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": "hired"}, "row .*above 0"),
        ({"decision": "hired"}, "needs a `value`"),
        ({"value": "pay", "tolerance": 500}, "such as 5%"),
    ],
)
def test_a_log_of_what_has_none_is_refused(options, message):
    with pytest.raises(fairboot.InputError, match=message):
        audited(staff(), log=True, **options)


def test_a_page_has_no_coefficient_of_one_person(tmp_path):
    table = staff()
    table.loc[0, ["dept", "pay"]] = "board", 987_654
    result = audited(table, value="pay")
    terms = result.regression.set_index("term").estimate
    result.report(tmp_path / "page.html")
    result.to_excel(tmp_path / "book.xlsx")
    page = re.sub('base64,[^"]*', "", (tmp_path / "page.html").read_text())
    assert "dept=board" in page and f"{terms['dept=board']:,.0f}"[:6] not in page
    shown = (
        pd.read_excel(tmp_path / "book.xlsx", "regression", engine="openpyxl")
        .set_index("term")
        .estimate
    )
    assert np.isnan(shown["dept=board"]) and shown["intercept"] != terms["intercept"]


@pytest.mark.parametrize("log", [False, True])
def test_rounding_is_no_gap_where_pay_follows_a_scale(log):
    table = staff(rows=1200)
    table["pay"] = table.dept.map({"a": 41_234.57, "b": 52_345.67, "c": 70_000.01})
    result = audited(table, value="pay", control="dept", log=log)
    assert (result.adjusted.estimate == 0).all() and not result.adjusted.real.any()
    assert not (result.regression.query("group == group").p_value < 0.05).any()


def test_a_group_of_one_gets_no_error_and_blanks_in_a_control_are_named():
    table = staff().query("sex != 'X'")
    table = pd.concat([table, table[:1].assign(sex="X", pay=123_456)], ignore_index=True)
    table.loc[:20, "x"] = np.nan
    result = audited(table, value="pay")
    errors = result.regression.set_index("term").std_error
    assert np.isnan(errors["sex=X"]) and errors["sex=F"] > 0
    assert set(result.explained.group) == {"F"} and "of those with every control" in repr(result)
