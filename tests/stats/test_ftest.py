import numpy as np
import pytest
from scipy import stats

from fairboot.core.metrics import CRITERIA
from fairboot.report.documented import worded
from fairboot.stats.resampling.ftest import at_levels, variance_ratio
from fairboot.stats.resampling.variances import harm, worst_off
from tests.support import sample

RNG = np.random.default_rng(0)
FAIRNESS, ACCURACY = RNG.normal(0.8, 0.022, 800), RNG.normal(0.6, 0.02, 800)
UNTESTED = {"metric": "degree_of_fairness", "low": np.nan, "high": np.nan}


def test_ratio_and_p_value_follow_the_protocol():
    fairness = np.r_[np.ones(10), FAIRNESS[10:]]
    shifted = [each[10:] - each[10:].mean() + 0.5 for each in (fairness, ACCURACY)]
    top, bottom = (np.var(np.log(each / (1 - each))) for each in shifted)
    found = variance_ratio(fairness, ACCURACY)
    assert (found["withheld"], found["df"]) == (10, 789)
    assert found["ratio"] == pytest.approx(top / bottom)
    assert found["p_value"] == pytest.approx(stats.f.sf(top / bottom, 789, 789))
    assert variance_ratio(1 - fairness, ACCURACY, ideal=0) == pytest.approx(found)


def test_critical_values_are_those_of_f_799_799():
    found = at_levels(variance_ratio(FAIRNESS, ACCURACY), [0.05, 0.025, 0.001])
    assert [round(found[f"critical_{a}"], 4) for a in (0.05, 0.025, 0.001)] == [
        1.1235,
        1.1489,
        1.2448,
    ]
    assert found["significant_0.05"] == (found["p_value"] < 0.05)


@pytest.mark.parametrize(
    ("fairness", "accuracy", "reason"),
    [
        (np.ones(800), ACCURACY, "perfect in every resample"),
        (np.full(800, 0.9), ACCURACY, "fairness is the same"),
        (FAIRNESS, np.ones(800), "accuracy is the same"),
        (np.full(800, np.nan), ACCURACY, "undefined"),
        (np.r_[0.1, FAIRNESS[1:]], ACCURACY, "logit"),
        (np.r_[0.5, np.ones(799)], ACCURACY, "only one"),
    ],
)
def test_a_degenerate_case_has_no_ratio_and_a_reason(fairness, accuracy, reason):
    found = at_levels(variance_ratio(fairness, accuracy), [0.05])
    assert np.isnan([found["ratio"], found["p_value"]]).all()
    assert found["significant_0.05"] is None
    (test,) = worded({"ftest": [UNTESTED | variance_ratio(fairness, accuracy)]})["ftest"]
    assert reason in test["reason"]


@pytest.mark.parametrize(("favorable", "sign"), [(True, 1), (False, -1)])
@pytest.mark.parametrize(
    "metric", ["degree_of_fairness", "false_negative_rate_difference", "equalized_odds_difference"]
)
def test_fewer_positive_decisions_harm_a_group_only_if_they_are_favorable(favorable, sign, metric):
    rows = sample()
    assert harm(rows.summary.totals, 0, favorable, CRITERIA[metric]).tolist() == [0, sign]


@pytest.mark.parametrize("favorable", [True, False])
def test_the_worst_off_group_is_sought_among_all_groups(favorable):
    counts = np.array([[[5, 5, 5, 5], [5, 5, 4, 6], [5, 5, 9, 1]], [[5, 5, 5, 5]] * 3])
    found = worst_off(counts, favorable, CRITERIA["degree_of_fairness"])
    assert found.tolist() == [2 if favorable else 1, -1]
