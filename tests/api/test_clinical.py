"""Net benefit, and the need at equal score."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import fairboot
from benchmarks import like_calibration

NEED = "need_at_equal_score"


def patients(rows=4000, hidden=0.0):
    """B is sicker. The score knows that, but for the part that is `hidden`."""
    rng = np.random.default_rng(0)
    group = rng.choice(["A", "B"], rows, p=[0.6, 0.4])
    seen = rng.normal(0.8 * (group == "B"))
    sickness = seen + hidden * (group == "B")
    return pd.DataFrame(
        {
            "group": group,
            "risk": expit(seen - 1),
            "decile": np.digitize(seen, np.linspace(-1.5, 2, 9)),
            "sick": rng.random(rows) < expit(sickness - 1),
            "conditions": rng.poisson(np.exp(sickness / 2)),
        }
    )


def audited(table, **options):
    return fairboot.audit(table, group="group", assistive=True, **options)


@pytest.mark.parametrize("label", ["sick", "conditions"])
def test_need_is_compared_at_equal_score_and_not_overall(label):
    fair, unfair = (audited(patients(hidden=x), score="risk", label=label) for x in (0, 1))
    assert not fair.gaps.set_index("metric").real[NEED] and not fair.failures()
    gap = unfair.gaps.set_index("metric").loc[NEED]
    assert (gap.verdict, gap.harmed) == ("exceeds", "B")
    assert any("need at equal score" in sentence for sentence in unfair.failures())


def test_need_at_tied_scores_is_a_regression_on_them():
    table = patients(hidden=0.5)
    gap = audited(table, score="decile", label="conditions").gaps.iloc[0]
    theirs = smf.ols("conditions ~ group + C(decile)", table).fit(cov_type="HC1")
    assert gap.estimate == pytest.approx(theirs.params["group[T.B]"])
    assert (gap.high - gap.low) / 3.92 == pytest.approx(theirs.bse["group[T.B]"], rel=0.01)


@pytest.mark.parametrize("kind", ["rows", "clusters"])
def test_need_is_covered_and_a_gap_in_it_is_found(kind):
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(like_calibration.need(rng, 1500, gap=0.1, kind=kind) for _ in range(150))
    assert trials.covered.mean() > 0.9 and trials.real.mean() > 0.65


def test_groups_whose_scores_do_not_overlap_get_no_verdict_on_need():
    table = patients().assign(decile=lambda t: t.decile + 20 * (t.group == "B"))
    gap = audited(table, score="decile", label="conditions").gaps.iloc[0]
    assert (gap.verdict, gap.declined) == ("inconclusive", "scores_apart")


def test_net_benefit_is_vickers_and_elkins():
    table = patients()
    result = audited(table, score="risk", label="sick", threshold=0.2)
    ours = result.table("net_benefit").set_index("group")
    for group, rows in table.groupby("group"):
        flagged = rows.risk >= 0.2
        benefit = (flagged & rows.sick).mean() - (flagged & ~rows.sick).mean() / 4
        of_all = rows.sick.mean() - (~rows.sick).mean() / 4
        assert ours.loc[group, ["estimate", "treat_all", "gain"]].tolist() == pytest.approx(
            [benefit, of_all, benefit - of_all]
        )
        error = (flagged * np.where(rows.sick, 1, -0.25)).sem()
        assert (ours.high - ours.low)[group] == pytest.approx(3.92 * error, rel=0.05)
    assert not result.gaps.set_index("metric").judged["net_benefit"]


def test_a_score_that_does_worse_than_treating_everyone_is_named():
    result = audited(patients(hidden=2), score="risk", label="sick", threshold=0.2)
    assert "“B”, acting on the score brings less net benefit" in " ".join(result.findings)


def test_net_benefit_needs_a_risk_to_act_at():
    with pytest.raises(fairboot.InputError, match="threshold"):
        audited(patients(), score="risk", label="sick", metric="net_benefit")


def test_the_tolerance_of_net_benefit_is_a_share_of_the_most_that_it_can_be():
    table = patients()
    result = audited(table, label="sick", score="risk", threshold=0.2, metric="net_benefit")
    (tolerance,) = result.gaps.query("metric == 'net_benefit'").tolerance
    assert tolerance == pytest.approx(0.1 * table.sick.mean())
