"""Like with like."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import StratifiedTable

from fairboot import InputError, audit
from tests.support import people

OPTIONS = {"decision": "ok", "group": "g", "count": "n", "control": "s", "reference": "b"}


def counts(tables):
    """From strata × (a, b) × (selected, not)."""
    tables = np.reshape(tables, (-1, 2, 2))
    rows = [(s, "ab"[g], 1 - no, n) for (s, g, no), n in np.ndenumerate(tables)]
    return pd.DataFrame(rows, columns=["s", "g", "ok", "n"])


BERKELEY = counts(
    [
        [89, 19, 512, 313],
        [17, 8, 353, 207],
        [202, 391, 120, 205],
        [131, 244, 138, 279],
        [94, 299, 53, 138],
        [24, 317, 22, 351],
    ]
)
MASKED = counts([[1350, 1650, 600, 400], [100, 900, 840, 2160]])


def test_berkeley_changes_sign_but_shows_no_gap_the_other_way():
    found = audit(BERKELEY, **OPTIONS, favorable=True, joint=False)
    (row,) = found.adjusted.itertuples()
    assert (row.raw_estimate, row.estimate, row.ratio) == pytest.approx(
        (-0.1416, 0.0184, 1.058), abs=5e-4
    )
    assert (row.p_value, row.heterogeneity_p) == pytest.approx((0.217, 0.0021), rel=0.02)
    assert row.verdict == "within" and row.high - row.low < 0.062
    assert row.reversed and "move the gap" in row.sentence and "carry the bias" in found.warnings[0]
    (failure,) = audit(BERKELEY, **OPTIONS, gate_on="adjusted").failures()
    assert "In “0”" in failure and len(found.failures()) > 1  # that department refused more men


@pytest.mark.parametrize(("times", "is_real"), [(1, False), (10, True)])
def test_only_a_real_gap_is_called_reversed(times, is_real, tmp_path):
    found = audit(BERKELEY.assign(n=BERKELEY.n * times), **OPTIONS, favorable=True)
    (row,) = found.adjusted.itertuples()
    found.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert row.reversed and row.real == is_real
    assert ("reverse the gap" in row.sentence) == ("controls reverse" in page) == is_real


def test_a_gap_that_the_raw_figures_mask_fails_the_gate():
    found = audit(MASKED, **OPTIONS, favorable=True)
    assert found.table("strata").ratio.tolist() == pytest.approx([0.75, 100 / 280])
    (row,) = found.adjusted.itertuples()
    assert (row.ratio, row.estimate, row.shortfall) == pytest.approx((0.625, -0.165, 450 + 180))
    assert (
        "Like with like" in found.failures()[0]
        and not audit(MASKED, **OPTIONS, gate_on="raw").failures()
    )
    refused = audit(MASKED.assign(ok=1 - MASKED.ok), **OPTIONS, favorable=False).adjusted.iloc[0]
    assert (refused.impact_ratio, refused.shortfall) == pytest.approx((0.625, 630))


@given(st.lists(st.lists(st.integers(8, 200), min_size=4, max_size=4), min_size=2, max_size=8))
def test_pooled_figures_equal_statsmodels(tables):
    theirs = StratifiedTable(list(np.reshape(tables, (-1, 2, 2))))
    (ours,) = audit(counts(tables), **OPTIONS).adjusted.itertuples()
    assert ours.ratio == pytest.approx(theirs.riskratio_pooled)
    assert ours.p_value == pytest.approx(theirs.test_null_odds().pvalue, abs=1e-9)
    if abs(theirs.oddsratio_pooled - 1) > 1e-6:  # where statsmodels divides by 0
        assert ours.heterogeneity_p == pytest.approx(theirs.test_equal_odds().pvalue, abs=1e-6)


@pytest.mark.parametrize("column", ["decision", "skill"])
def test_the_gap_and_its_error_are_those_of_a_regression_with_fixed_effects(column):
    rng = np.random.default_rng(0)
    frame = people(4000).assign(w=rng.uniform(1, 3, 4000), person=np.arange(4000) // 2)
    frame = pd.concat([frame[::2]] * 2)
    role = {"decision" if column == "decision" else "value": column}
    found = audit(
        frame,
        **role,
        group="group",
        reference="a",
        control="town",
        weight="w",
        cluster="person",
        joint=False,
    )
    fit = smf.wls(f"{column} ~ group + town", frame, weights=frame.w).fit(
        cov_type="cluster", cov_kwds={"groups": frame.person}
    )
    (ours,) = found.adjusted.itertuples()
    assert ours.estimate == pytest.approx(fit.params["group[T.b]"])
    assert 0.99 < (ours.high - ours.low) / (3.92 * fit.bse["group[T.b]"]) < 1.06


def test_rows_with_no_one_to_compare_with_are_counted_and_leave_the_raw_gap_alone():
    frame = people().assign(years=np.arange(300.0))
    frame.loc[:9, "years"], frame.loc[280:, "group"] = np.nan, "a"
    options = {"decision": "decision", "group": "group", "joint": False}
    frame["band"] = pd.cut(frame.years, [0, 100, 279, 300], labels=list("xyz"))
    found = audit(frame, **options, control="band")
    assert found.gaps.equals(audit(frame, **options).gaps)
    assert found.adjusted[["rows_used", "rows_unmatched", "strata"]].values.tolist() == [
        [270, 30, 2]
    ]
    alone = audit(frame, **options, control="years", categorical="years", gate_on="adjusted")
    assert alone.adjusted.verdict[0] == "undefined"
    assert "is like anyone in the reference" in alone.failures("inconclusive")[-1]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"control": "group"}, "both a group and a control"),
        ({"control": "twon"}, "Did you mean 'town'"),
        ({"gate_on": "adjusted"}, "Add `control`"),
        ({"control": "skill", "cuts": {"skill": [1, 0]}}, "must rise"),
    ],
)
def test_controls_that_cannot_work_are_refused(options, said):
    with pytest.raises(InputError, match=said):
        audit(people(), decision="decision", group="group", **options)


def test_the_adjusted_gate_misses_nothing_that_it_cannot_adjust():
    options = OPTIONS | {"gate_on": "adjusted"}
    layoffs = counts([[80, 920, 20, 980]] * 2)
    four_fifths = options | {"favorable": False, "metric": "disparate_impact"}
    assert audit(layoffs, **options, favorable=False).failures()
    assert not audit(layoffs, **four_fifths).failures()
    failures = audit(layoffs, **four_fifths, max_adverse_ratio=1.25).failures()
    (failure,) = (failure for failure in failures if "In “" not in failure)
    assert failure.endswith("This raw gap counts, because the controls cannot adjust it.")
    unmatched = audit(MASKED.assign(s=range(8), ok=[1, 1, 0, 0] * 2), **options)
    assert "raw gap counts, because nobody in" in unmatched.failures()[0]
    assert "counts towards passing or failing, because nobody in" in " ".join(unmatched.findings)


def test_groups_on_either_side_of_the_reference_are_compared_with_each_other():
    low = counts([[4200, 5800, 5000, 5000]] * 2)
    high = low.query("g == 'a'").assign(g="c", ok=lambda f: 1 - f.ok)
    found = audit(pd.concat([low, high]), **OPTIONS, gate_on="adjusted")
    assert set(found.adjusted.verdict) == {"within"}
    assert "“c” differs from “a”: the selection rate is 58.0% against 42.0%" in found.failures()[0]


@pytest.mark.parametrize(
    "options", [{}, {"tolerance": 5}, {"control": "town", "gate_on": "adjusted"}]
)
def test_a_price_that_is_fixed_by_group_fails_the_gate(options):
    frame = people().assign(price=lambda f: 100 + 50 * (f.group == "b"))
    if "control" in options:
        frame["price"] += 20 * frame.town.str.len()
    assert audit(frame, value="price", group="group", **options).failures()
