"""Groups that are probabilities."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import fairboot
from benchmarks import likely_calibration as known
from tests.support import ROOT

EXAMPLE = pd.read_csv(ROOT / "examples/estimated.csv")
COLUMNS = {"White": "white", "Black": "black", "Hispanic": "hispanic"}
FIGURES = ["estimate", "low", "high"]


def audited(table=EXAMPLE, **options):
    usual = {"decision": "approved", "favorable": True, "probability": COLUMNS}
    return fairboot.audit(table, **usual | options)


def drawn(rows=3_000, seed=0):
    """With no gap at all."""
    rng = np.random.default_rng(seed)
    group, _, chances = known.people(rng, rows, 3)
    return pd.DataFrame(chances, columns=list(COLUMNS.values())).assign(
        race=np.array(list(COLUMNS))[group],
        approved=rng.integers(2, size=rows),
        label=rng.integers(2, size=rows),
        price=rng.normal(100, 10, rows),
        site=rng.choice(list("xyz"), rows),
        w=rng.uniform(1, 3, rows),
        c=np.arange(rows) // 3,
    )


def trials(count, **settings):
    rng = np.random.default_rng(0)
    return pd.DataFrame(known.gaps(rng, **settings) for _ in range(count)).astype(float).mean()


@pytest.mark.parametrize(
    "options",
    [
        {"label": "label"},
        {"weight": "w", "cluster": "c", "control": "site"},
        {"decision": None, "value": "price"},
    ],
)
def test_probabilities_of_0_and_1_give_the_ordinary_estimates(options):
    table = drawn()
    table = table.assign(**{x: (table.race == name) * 1 for name, x in COLUMNS.items()})
    estimated = audited(table, **options)
    ordinary = audited(table, probability=None, group="race", **options)
    for name in ("groups", "gaps", "adjusted"):
        ours, theirs = (
            getattr(x, name).set_index(["metric", "group"]).sort_index()[FIGURES]
            for x in (estimated, ordinary)
        )
        pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("seed", range(3))
def test_the_two_estimates_are_least_squares_and_weighting(seed):
    table = drawn(seed=seed)
    result = audited(table, weight="w")
    chances = table[list(COLUMNS.values())]
    fitted = sm.WLS(table.approved, chances, table.w).fit(cov_type="HC0")
    weighted = (table.w * table.approved) @ chances / (table.w @ chances)
    rows = result.table("estimators").set_index("group")
    gaps = result.gaps.set_index("group")
    for group in ("Black", "Hispanic"):
        row, column = rows.loc[group], COLUMNS[group]
        test = fitted.t_test(f"{column} - white")
        assert row.least_squares == pytest.approx(test.effect[0])
        assert row.weighted == pytest.approx(weighted[column] - weighted.white)
        width = row.least_squares_high - row.least_squares_low
        assert width == pytest.approx(2 * 2.21 * test.sd.item(), rel=0.1)  # Dunnett's, for two
        assert gaps.low[group] == pytest.approx(min(row.least_squares_low, row.weighted_low))
        assert gaps.high[group] == pytest.approx(max(row.least_squares_high, row.weighted_high))


@pytest.mark.parametrize("world", ["group", "area"])
def test_the_envelope_covers_under_either_cause(world):
    found = trials(100, groups=2, world=world)
    assert found.covered >= 0.92 and found.width < 0.25


def test_known_rows_cover_with_no_assumption_and_beat_themselves_alone():
    found = trials(150, groups=2, world="opposed", known=300, kind="miscalibrated")
    assert found.covered >= 0.91 and found.width < 0.95 * found["of known alone"]


def test_probabilities_alone_never_clear_and_say_how_many_known_rows_would():
    table = drawn(40_000)
    alone = audited(table)
    assert set(alone.gaps.verdict) == set(alone.impact.verdict) == {"inconclusive"}
    assert alone.failures("inconclusive") and not alone.failures()
    assert "assuming that the probabilities are calibrated" in alone.findings[0]
    needed = int(alone.table("estimators").known_needed.max())
    assert 300 < needed < 5_000 and "learn the true group of about" in alone.findings[-1]
    sample = table.assign(race=table.race.where(table.index < 2 * needed))
    assert audited(sample, group="race").failures("inconclusive")
    settled = audited(sample, group="race", known_at_random=True)
    assert not settled.failures("inconclusive") and "assuming" not in settled.findings[0]


def test_the_example_finds_the_gap_that_was_put_in():
    for options in ({}, {"group": "race"}, {"group": "race", "known_at_random": True}):
        result = audited(**options)
        gap = result.gaps.set_index("group").loc["Black"]
        assert gap.low < -0.22 < gap.high and gap.verdict == "exceeds"
    assert " ".join(audited(group="race").findings).count("assuming that") == 1


def test_miscalibration_on_the_known_rows_is_shown():
    table = drawn(6_000)
    wrong = table.assign(white=table.white / 2, black=table.black + table.white / 2)
    wrong["race"] = wrong.race.where(wrong.index < 1_000)
    result = audited(wrong, group="race")
    assert "are not calibrated" in " ".join(result.findings)
    assert set(result.table("probabilities").group) == set(COLUMNS)


def test_swapped_columns_are_refused_where_known_rows_show_them():
    with pytest.raises(fairboot.InputError, match="known to be 'White' have a lower probability"):
        audited(group="race", probability=COLUMNS | {"White": "black", "Black": "white"})


@pytest.mark.parametrize("rule", ["0.3 < white < 0.7", "approved == 1 or price > 100"])
def test_known_rows_that_are_plainly_no_random_sample_are_refused(rule):
    table = drawn()
    table["race"] = table.race.where(table.eval(rule))
    with pytest.raises(fairboot.InputError, match="no random sample"):
        audited(table, group="race", known_at_random=True)
    assert "within" not in set(audited(table, group="race").gaps.verdict)


@pytest.mark.parametrize("seed", range(5))
def test_a_random_sample_of_whole_clusters_is_not_refused(seed):
    table = drawn(300, seed).sample(frac=1, random_state=seed).assign(c=range(300))
    table["race"] = table.race.where(table.c < 100)
    table = table.loc[table.index.repeat(30)]
    assert len(audited(table, group="race", known_at_random=True, cluster="c").gaps)


def test_probabilities_that_hardly_vary_give_no_verdict():
    result = audited(EXAMPLE.assign(white=0.6 + EXAMPLE.white / 100, black=0.2, hispanic=0.19))
    assert result.gaps.low.isna().all() and "hardly vary" in result.findings[0]
    assert result.failures("inconclusive")


def test_percentages_rounding_counts_and_a_rest():
    def gaps(table, **options):
        return audited(table, **options).gaps[FIGURES].to_numpy()

    columns = list(COLUMNS.values())
    assert gaps(EXAMPLE.assign(**100 * EXAMPLE[columns])) == pytest.approx(gaps(EXAMPLE))
    assert gaps(EXAMPLE.round(2)) == pytest.approx(gaps(EXAMPLE), abs=0.002)
    twice = gaps(pd.concat([EXAMPLE] * 2))
    assert gaps(EXAMPLE.assign(n=2), count="n") == pytest.approx(twice, abs=1e-4)
    assert set(audited(probability={"Black": "black"}).groups.group) == {"Black", "other"}


def test_rows_with_no_probability_are_counted():
    table = EXAMPLE.copy()
    table.loc[:9, "black"] = np.nan
    table.loc[10:14, list(COLUMNS.values())] = 0
    assert audited(table).gaps.estimate.tolist() == pytest.approx(
        audited(table[15:]).gaps.estimate.tolist()
    )
    assert "15 left out" in repr(audited(table))


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        ({"black": -9}, {}, "'black'.*lies from 0 to 1"),
        ({"black": 0.9}, {}, "add up to"),
        ({"race": "Blak"}, {"group": "race"}, "'Blak' is no group"),
        ({}, {"known_at_random": True}, "column of known groups"),
        ({}, {"versus": "white"}, "`probability` does not go with `versus`"),
        ({}, {"reference": "Asian"}, "reference 'Asian'"),
    ],
)
def test_refusals(change, options, said):
    with pytest.raises(fairboot.InputError, match=said):
        audited(EXAMPLE.assign(**change), **options)


@pytest.mark.parametrize("command", [fairboot.scan, fairboot.monitor, fairboot.certify])
def test_other_commands_refuse_by_name(command):
    with pytest.raises(fairboot.InputError, match="probability"):
        command(EXAMPLE, probability=COLUMNS)


def test_the_page_shows_both_estimates_and_withholds_a_group_of_one(tmp_path):
    table = EXAMPLE.assign(rare=0.0)
    table.loc[0, [*COLUMNS.values(), "rare"]] = 0, 0, 0, 1
    result = audited(table, probability=COLUMNS | {"Rare": "rare"})
    result.report(tmp_path / "page.html")
    result.to_excel(tmp_path / "book.xlsx")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Least squares" in page and "Weighting" in page
    book = pd.read_excel(tmp_path / "book.xlsx", None, engine="openpyxl")
    for name, figure in (("groups", "estimate"), ("estimators", "weighted"), ("impact", "rate")):
        shown = pd.to_numeric(book[name].set_index("group")[figure], "coerce")
        assert np.isnan(shown["Rare"]) and np.isfinite(shown["Black"])
