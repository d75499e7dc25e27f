"""Prompts and names, both as samples."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairboot
from benchmarks import like_calibration


def tries(names=12, cvs=40, of_names=0.4, gap=0.0):
    rng = np.random.default_rng(0)
    cv, group, name = np.indices((cvs, 2, names)).reshape(3, -1)
    rating = rng.normal(size=cvs)[cv] + rng.normal(0, of_names, (2, names))[group, name]
    rating += rng.normal(0, 0.3, len(cv)) - gap * group
    columns = {"cv": cv, "group": np.array(["A", "B"])[group], "name": name + names * group}
    return pd.DataFrame(columns | {"rating": rating, "yes": rating > 0})


def audited(table, **options):
    options = {"decision": "yes", "cluster": ["cv", "name"]} | options
    return fairboot.audit(table, group="group", favorable=True, **options)


@pytest.mark.parametrize("column", ["yes", "rating"])
def test_where_names_differ_the_interval_is_a_t_tests_over_names(column):
    table = tries()
    options = {"decision": None, "value": column} if column == "rating" else {}
    gap = audited(table, **options).gaps.iloc[0]
    by_name = table.groupby(["group", "name"])[column].mean()
    low, high = stats.ttest_ind(by_name.B, by_name.A, equal_var=False).confidence_interval()
    assert 0.98 < (gap.high - gap.low) / (high - low) < 1.3
    turned = audited(table, cluster=["name", "cv"], **options).gaps.iloc[0]
    assert (turned.low, turned.high) == (gap.low, gap.high)


def test_five_names_are_covered_and_keep_their_power():
    rng = np.random.default_rng(0)
    differing, alike = (
        pd.DataFrame(like_calibration.crossed(rng, 5, of_names=x, gap=0.15) for _ in range(100))
        for x in (0.5, 0)
    )
    assert differing.covered.mean() > 0.9 and alike.real.mean() > 0.85


def test_one_name_a_group_shows_nothing():
    result = audited(tries(names=1, cvs=200, gap=2))
    assert not result.gaps.real[0] and "only 1 different 'name'" in " ".join(result.warnings)


def test_a_new_name_in_every_row_adds_nothing():
    table = tries().assign(name=lambda t: t.index)
    assert audited(table).gaps.low[0] == audited(table, cluster="cv").gaps.low[0]


def test_a_few_discordant_pairs_have_a_paired_tests_power():
    yes = np.zeros((200, 2), bool)
    yes[:10] = True
    yes[10:16, 0] = True
    table = pd.DataFrame({"cv": np.arange(400) // 2, "group": ["A", "B"] * 200, "yes": yes.ravel()})
    assert stats.binomtest(0, 6).pvalue < 0.05
    assert audited(table, cluster="cv").gaps.real[0]


def test_the_advice_fits_an_experiment():
    table = tries(gap=2)
    by_cv = audited(table, cluster="cv").findings
    assert "second cluster" in by_cv[-2] and "same cases" in by_cv[-1]
    assert "second cluster" not in " ".join(audited(table).findings)
    observed = table.sample(frac=0.7, random_state=0)
    assert "controls" in audited(observed, cluster="cv").findings[-1]
    notes = " ".join(audited(table, cluster=None, control="cv").warnings)
    assert "give it as `cluster`" in notes and "carry the bias" not in notes


@pytest.mark.parametrize(
    "options",
    [{"control": "rating"}, {"versus": "rating"}, {"cluster": ["cv", "name", "rating"]}],
)
def test_what_takes_one_kind_of_cluster_refuses_more(options):
    with pytest.raises(fairboot.InputError, match="kinds of"):
        audited(tries(), **options)
