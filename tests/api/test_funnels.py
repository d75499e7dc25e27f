"""Funnels, stage by stage."""

import numpy as np
import pandas as pd
import pytest

import fairboot

STAGES = ["screened", "interviewed", "offered"]


def funnel(women=(0.6, 0.3, 0.5), men=(0.6, 0.5, 0.5), people=(2000, 2000)):
    rows = []
    for sex, rates, left in zip("FM", (women, men), people, strict=True):
        for at, rate in enumerate(rates):
            rows.append([sex, *[1] * at, 0, *[None] * (2 - at), left - round(left * rate)])
            left = round(left * rate)
        rows.append([sex, 1, 1, 1, left])
    return pd.DataFrame(rows, columns=["sex", *STAGES, "n"])


def audited(table, **options):
    options = {"stage": STAGES, "favorable": True} | options
    return fairboot.audit(table, group="sex", count="n", **options)


def test_each_stage_is_among_those_who_reached_it():
    result = audited(funnel())
    women = result.stages.query("group == 'F'").set_index("stage")
    assert women.ratio.to_dict() == pytest.approx(
        {"screened": 1, "interviewed": 0.6, "offered": 1, "overall": 0.6}
    )
    assert women.rows.tolist() == [2000, 1200, 360, 2000]
    alone = fairboot.audit(
        funnel().query("screened == 1"), decision="interviewed", group="sex", count="n"
    )
    assert women.p_value["interviewed"] == alone.impact.p_value[0]
    assert women.low["interviewed"] < alone.impact.low[0]  # it allows for the other stages
    assert "stage “interviewed”" in result.findings[0]


def test_a_stage_fails_the_gate_though_the_next_makes_up_for_it():
    result = audited(funnel(women=(0.6, 0.3, 5 / 6)))
    assert result.gaps.verdict[0] != "exceeds"
    assert {stage for stage in STAGES if stage in " ".join(result.failures())} == set(STAGES[1:])
    assert not audited(funnel(women=(0.6, 0.5, 0.5), people=(20_000,) * 2)).failures("inconclusive")


def test_zeros_after_a_failed_stage_are_as_blanks():
    assert audited(funnel().fillna(0)).stages.equals(audited(funnel()).stages)


def test_those_who_withdraw_still_count_at_the_stages_before():
    withdrawn = pd.DataFrame([["F", 1, np.nan, np.nan, 500]], columns=funnel().columns)
    result = audited(pd.concat([funnel(), withdrawn]))
    women = result.stages.query("group == 'F'")
    assert women.rows.tolist() == [2500, 1200, 360, 2500] and women.selected.iloc[0] == 1700
    assert any("500 row(s) failed no earlier stage" in note for note in result.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stage": STAGES[::-1]}, "failed an earlier stage"),
        ({"stage": STAGES[:1]}, "two or more"),
        ({"decision": "offered"}, "in place of"),
        ({"label": "offered"}, "no label"),
    ],
)
def test_what_is_no_funnel_is_refused(options, message):
    with pytest.raises(fairboot.InputError, match=message):
        audited(funnel(), **options)


@pytest.mark.parametrize("men", [0.5, 0])
def test_a_stage_that_a_group_never_reached_has_no_verdict(men, tmp_path):
    result = audited(funnel(women=(0.6, 0, 0), men=(0.6, men, 0.5)))
    assert set(result.table("stage_gaps").query("stage == 'offered'").verdict) == {"undefined"}
    result.report(tmp_path / "page.html")


def test_a_stage_that_few_reached_is_withheld(tmp_path):
    audited(funnel(women=(0.5, 0.06, 1 / 3), people=(100, 2000))).to_excel(tmp_path / "book.xlsx")
    women = pd.read_excel(tmp_path / "book.xlsx", "stages", engine="openpyxl").query("group == 'F'")
    assert np.array_equal(women.rate.isna(), [False, False, True, False])


def test_each_stage_may_have_its_own_word_for_passing():
    table = funnel()
    words = {"screened": "pass", "interviewed": "advance", "offered": "Offer"}
    worded = table.assign(**{x: table[x].map({1: word, 0: "out"}) for x, word in words.items()})
    result = audited(worded, positive=list(words.values()))
    assert result.stages.ratio.tolist() == audited(table).stages.ratio.tolist()
    with pytest.raises(fairboot.InputError, match="'hired'"):
        audited(worded, positive=[*words.values(), "hired"])
