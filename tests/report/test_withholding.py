"""What is handed on rests on enough people, and says what it leaves out."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text

import fairboot
from fairboot.report.figures import saving
from tests.support import Folder, people

PAY, SCORE = 987_654.0, 0.876543  # far above anyone else's
NUMBER = re.compile(r"\d[\d,]*\.?\d*")


def staff(rows, seed):
    rng = np.random.default_rng(seed)
    score = rng.uniform(0.05, 0.6, rows)
    return pd.DataFrame(
        {
            "sex": rng.choice(["F", "M"], rows),
            "race": rng.choice(["Black", "White"], rows),
            "dept": rng.choice(["Ops", "Sales"], rows),
            "wave": rng.choice([1, 2, 4], rows),
            "person": np.arange(rows),
            "pay": rng.normal(50_000, 8_000, rows).round(2),
            "score": score,
            "label": (rng.random(rows) < score) * 1,
            "hired": rng.integers(0, 2, rows),
        }
    )


def planted(frame, rows, **cell):
    few = frame.head(rows).assign(pay=PAY, score=SCORE, sex="F", **cell)
    return pd.concat([frame, few.assign(person=few.person - rows)], ignore_index=True)


def drawn(figure):
    """Every number that a figure draws or writes."""
    numbers = [np.ravel(line.get_xydata()) for axes in figure.axes for line in axes.lines]
    for shapes in (shapes for axes in figure.axes for shapes in axes.collections):
        numbers += [np.ravel(path.vertices) for path in shapes.get_paths()]
    ticks = {id(tick) for axes in figure.axes for tick in axes.get_xticklabels()}
    ticks |= {id(tick) for axes in figure.axes for tick in axes.get_yticklabels()}
    words = " ".join(text.get_text() for text in figure.findobj(Text) if id(text) not in ticks)
    return np.concatenate([*numbers, written(words)])


def written(text):
    return np.array([float(word.replace(",", "")) for word in NUMBER.findall(text)])


def page_text(path):
    page = re.sub(
        r'base64,[^"]*|<style>.*</style>|\b[0-9a-f]{64}\b', "", path.read_text(), flags=re.S
    )
    return html.unescape(page)


def sheets_of(result, folder):
    result.to_excel(folder / "w.xlsx")
    return pd.read_excel(folder / "w.xlsx", None, engine="calamine")


def handed_on(result, folder):
    """Every number in the page, the workbook, the notebook's view and all their figures."""
    figures = []

    def keep(figure, form):
        figures.append(figure)
        return content(Figure(figsize=(1, 0.1)), form)

    with pytest.MonkeyPatch.context() as patch:
        content = saving._content
        patch.setattr(saving, "_content", keep)
        result.report(folder / "r.html")
        view = re.sub(r'base64,[^"]*', "", result._repr_html_())
    figures.append(result.plot(ax=Figure().subplots()).figure)
    sheets = sheets_of(result, folder)
    text = " ".join([page_text(folder / "r.html"), view, *(x.to_csv() for x in sheets.values())])
    return np.concatenate([written(text), *map(drawn, figures)])


def shows(numbers, secret):
    return bool(np.isclose(np.abs(numbers), secret, rtol=2e-5, atol=0).any())


JOBS = {
    "group": (fairboot.audit, {"race": "Few"}, {"value": "pay", "group": "race"}),
    "stratum": (fairboot.audit, {}, {"value": "pay", "group": "sex", "control": "dept"}),
    "intersection": (
        fairboot.audit,
        {"race": "Few"},
        {"value": "pay", "group": ["sex+race", "sex"]},
    ),
    "period": (
        fairboot.monitor,
        {"wave": 3},
        {"value": "pay", "group": "sex", "time": "wave", "tolerance": 900},
    ),
    "cut-offs": (fairboot.audit, {}, {"score": "score", "group": "sex", "label": "label"}),
    "bands": (
        fairboot.audit,
        {"race": "Few"},
        {"score": "score", "group": "race", "label": "label"},
    ),
    "ll144": (fairboot.audit, {}, {"score": "score", "group": ["sex", "race"], "preset": "ll144"}),
}


@pytest.mark.parametrize("job", JOBS)
@settings(max_examples=2)
@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from([80, 300]), st.booleans())
def test_a_planted_value_is_in_nothing_that_is_handed_on(
    job, tmp_path_factory, seed, few, rows, is_clustered
):
    examine, cell, options = JOBS[job]
    frame = planted(staff(rows, seed), few, **cell)
    if job == "stratum":  # with enough men to be compared with
        frame.loc[(frame.pay == PAY) | ((frame.sex == "M") & (frame.index < 30)), "dept"] = "Legal"
    if is_clustered:  # so that a few people have many rows
        frame, options = pd.concat([frame] * 6), options | {"cluster": "person"}
    secret, folder = PAY if "value" in options else SCORE, tmp_path_factory.mktemp("out")
    assert not shows(handed_on(examine(frame, **options), folder), secret)
    if few == 1:  # the search does find it where nothing is withheld
        assert shows(handed_on(examine(frame, min_cell=1, **options), folder), secret)


def test_nothing_in_a_workbook_hangs_on_a_small_groups_labels_or_decisions(tmp_path):
    frame = planted(staff(400, 1), 4, race="Few")
    frame.loc[frame.race == "White", "hired"] = np.sign(
        np.arange((frame.race == "White").sum()) % 5
    )
    books = []
    for label, hired in ([0, 0, 0, 0], [0, 0, 0, 0]), ([1, 0, 1, 1], [1, 1, 1, 1]):
        frame.loc[frame.race == "Few", ["label", "hired"]] = np.transpose([label, hired])
        result = fairboot.audit(frame, "label", "hired", "race", favorable=True, control="dept")
        books.append(sheets_of(result, tmp_path))
    for name in ("groups", "impact", "counts", "spreads", "people", "direction"):
        one, other = (book[name] for book in books)
        if name == "direction":  # resampled from all the rows
            one, other = (sheet[sheet.group == "Few"] for sheet in (one, other))
        pd.testing.assert_frame_equal(one, other)
    for name in ("gaps", "adjusted", "strata", "harms", "summary"):
        one, other = (book[name].query("group == 'Few'").reset_index(drop=True) for book in books)
        columns = one.columns.drop("adjusted_for", errors="ignore")
        pd.testing.assert_frame_equal(one[columns], other[columns])
    impact = books[1]["impact"].set_index("group")
    assert impact.rows["Few"] == 4 and impact.verdict["Few"] == "withheld"
    assert impact.highest["Black"] == "White" and impact.verdict["Black"] == "exceeds"
    assert result.impact.ratio.max() > 1


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(300, 900), st.sampled_from([3, 5]))
def test_neighbouring_cut_offs_differ_by_enough_people(tmp_path_factory, seed, rows, min_cell):
    frame = staff(rows, seed).assign(race=lambda f: f.race + f.dept)
    options = {"score": "score", "threshold": 0.4, "label": "label", "min_cell": min_cell}
    result = fairboot.audit(frame, group="race", resamples=2, **options)
    table = sheets_of(result, tmp_path_factory.mktemp("out"))["thresholds"]
    assert not table.threshold.isin(frame.score).any()
    for (group, _), persons in frame.groupby(["race", "label"]):
        shown = table[(table.group == group) | (table.reference == group)].threshold.unique()
        between = np.diff([0, *sorted((persons.score >= cut).sum() for cut in shown), len(persons)])
        to_decision = [
            abs((persons.score >= cut).sum() - (persons.score >= 0.4).sum()) for cut in shown
        ]
        assert not len(shown) or all(n == 0 or n >= min_cell for n in [*between, *to_decision])
    for row in table.query("metric == 'selection_rate'").itertuples():
        assert row.rate == pytest.approx(
            (frame[frame.race == row.group].score >= row.threshold).mean()
        )


def test_scores_that_many_share_keep_their_cut_offs(tmp_path):
    frame = staff(2000, 0).assign(score=lambda f: (f.score * 10).round())
    result = fairboot.audit(frame, score="score", group="sex")
    shown = sheets_of(result, tmp_path)["thresholds"]
    full = result.table("thresholds")[1:].reset_index(drop=True)
    pd.testing.assert_frame_equal(
        shown[["threshold", "rate"]], full[["threshold", "rate"]], check_dtype=False
    )


@pytest.mark.parametrize(
    "options", [{"group": ["sex", "race"]}, {"group": "race", "control": "dept"}]
)
def test_a_withheld_value_does_not_follow_by_subtraction(options, tmp_path):
    errors = []
    for seed in range(6):
        frame = staff(120, seed)
        frame.loc[0, "race" if "control" not in options else "dept"] = "Alone"
        result = fairboot.audit(frame, value="pay", **options)
        sheets = sheets_of(result, tmp_path)
        totals = sheets["groups"].assign(total=lambda f: f.n * f.estimate)
        if "control" in options:
            side = "" if (sheets["strata"].group == frame.race[0]).any() else "reference_"
            parts = (sheets["strata"][f"{side}n"] * sheets["strata"][f"{side}rate"]).sum()
            guess = totals.set_index("group").total[frame.race[0]] - parts
        else:
            guess = -totals.groupby("attribute").total.sum()[["sex", "race"]].diff().iloc[1]
        errors.append(guess - frame.pay[0])
        shown, exact = sheets["gaps"].dropna(subset="estimate"), result.gaps
        for row in shown.itertuples():  # and the answer is as good as before
            assert row.verdict == exact.verdict[row.Index]
            assert abs(row.estimate - exact.estimate[row.Index]) < (row.high - row.low) / 30
    assert np.std(errors) > 0.25 * frame.pay.std()


def test_a_page_says_what_it_withholds_and_gives_no_all_clear(cli, tmp_path):
    counts = {"g": list("AABBC"), "ok": [1, 0, 1, 0, 0], "n": [9800, 200, 9800, 200, 4]}
    pd.DataFrame(counts).to_csv(data := tmp_path / "t.csv", index=False)
    words = ["--decision", "ok", "--count", "n", "--group", "g", "--favorable"]
    status, printed, _ = cli(
        "audit", data, *words, "--report", tmp_path / "r.html", "--fail-on", "exceeds"
    )
    assert status == 1 and "0 of 4" in printed and "withheld" not in printed
    page = page_text(tmp_path / "r.html")
    opening = page.partition('id="findings"')[2].partition("</ol>")[0]
    assert "“C” are withheld" in opening and "beyond a limit is among" in opening
    assert "0 of 4" not in page and "withheld of 4" in page and "undefined" not in page


def test_the_counts_and_rates_of_a_bias_audit_stay(tmp_path):
    frame = planted(staff(120, 0), 1, race="Few")
    result = fairboot.audit(frame, score="score", group=["sex", "race"], preset="ll144")
    keys = ["group", "rows", "selected", "rate", "ratio"]
    pd.testing.assert_frame_equal(sheets_of(result, tmp_path)["impact"][keys], result.impact[keys])
    result.report(tmp_path / "r.html")
    assert "withheld" not in page_text(tmp_path / "r.html")
    assert f"{frame.score.median():.4f}"[:-1] not in page_text(tmp_path / "r.html")


def test_running_gaps_do_not_give_away_a_thin_period(tmp_path):
    frame = pd.concat([staff(600, 0), staff(200, 1).assign(wave=5), staff(99, 2).assign(wave=3)])
    frame = frame[(frame.wave != 3) | (frame.sex == "M") | (frame.index < 3)]
    result = fairboot.monitor(frame, time="wave", group="sex", decision="hired", reference="M")
    shown = sheets_of(result, tmp_path)["periods"]
    assert shown.n.tolist() == result.periods.n.tolist() and 0 < shown.n[2] < 5
    assert shown.period_estimate.isna().tolist() == [False, False, True, False, False]
    assert shown.estimate.isna().tolist() == [True, True, True, True, False]
    assert shown.estimate[4] == pytest.approx(result.periods.estimate[4])


def test_a_scans_page_names_no_subgroup_of_too_few(tmp_path):
    frame = staff(2000, 0)
    frame.loc[:19, ["dept", "hired"]] = "Legal", 0
    options = {"over": ["dept", "sex"], "decision": "hired", "favorable": True, "min_rows": 10}
    result = fairboot.scan(frame, min_cell=25, **options)
    result.report(tmp_path / "r.html")
    assert result.subgroups.subgroup[0] == "dept=Legal"
    page = page_text(tmp_path / "r.html")
    assert "Legal" not in page and "beyond a limit is among" in page


def test_a_page_and_a_workbook_name_the_data_and_not_its_folder(cli, tmp_path):
    (folder := tmp_path / "a private place").mkdir()
    staff(100, 0).to_csv(data := folder / "t.csv", index=False)
    words = ["--decision", "hired", "--group", "sex", f"--report={folder / 'r.html'}"]
    assert cli("audit", data, *words, "--excel", folder / "w.xlsx")[0] == 0
    fairboot.audit(data, decision="hired", group="sex").report(folder / "p.html")
    about = pd.read_excel(folder / "w.xlsx", engine="calamine").to_csv()
    for text in (about, (folder / "r.html").read_text(), (folder / "p.html").read_text()):
        assert "private" not in text and "t.csv" in text and re.search("[0-9a-f]{64}", text)


@pytest.mark.slow
def test_a_study_hands_on_no_small_cell_and_no_folder(tmp_path):
    (private := tmp_path / "private").mkdir()
    (tmp_path / "work").mkdir()
    planted(staff(300, 0), 1, race="Few", wave=3).to_csv(private / "t.csv", index=False)
    trained = people(400).drop(columns="decision")
    trained.loc[:5, "group"] = "c"
    trained.to_csv(private / "u.csv", index=False)
    table = {"path": str(private / "t.csv"), "sensitive": ["race"]}
    datasets = {
        "pay": table | {"value": "pay", "control": ["dept"], "scan": ["sex", "dept"]},
        "risk": table | {"score": "score", "label": "label"},
        "waves": table | {"value": "pay", "monitor": "wave"},
        "fit": {"path": str(private / "u.csv"), "label": "label", "sensitive": ["group"]},
    }
    config = {"datasets": datasets, "learners": ["logreg"], "inputs": ["aware"], "splits": 2}
    config |= {"mitigations": ["none", "reweighing"], "fairness_metrics": ["demographic_parity"]}
    study = Folder(tmp_path / "work").configure(config | {"bootstrap": {"resamples": 50}})
    study.run()
    page = page_text(study.results / "report.html")
    assert not shows(written(page), PAY) and not shows(written(page), SCORE)
    assert shows(study.table("groups").estimate, PAY) and "“c”" in page
    assert "withheld" in (study.results / "tables/table1.md").read_text()
    assert "withheld" not in (study.results / "terminal/table1.md").read_text()
    manifest = (study.results / "manifest.json").read_text()
    assert str(tmp_path) not in page + manifest
    assert json.loads(manifest)["data"]["pay"]["source"] == "t.csv"
    repeated = yaml.safe_load((study.results / "resolved_config.yaml").read_text())
    assert repeated["datasets"]["pay"]["path"] == table["path"]


def test_attributes_that_differ_by_one_person_do_not_give_that_person_away(tmp_path):
    errors = []
    for seed in range(6):
        frame = staff(120, seed)
        frame["gender"] = frame.sex
        frame.loc[0, ["sex", "gender"]] = "F", "M"
        levels = sheets_of(fairboot.audit(frame, value="pay", group=["sex", "gender"]), tmp_path)
        of_women = levels["groups"].query("group == 'F'")
        errors.append(-(of_women.n * of_women.estimate).diff().iloc[1] - frame.pay[0])
    assert np.std(errors) > 0.25 * frame.pay.std()


def test_a_scan_hands_on_no_exact_mean_of_nested_subgroups_and_no_persons_value(tmp_path):
    frame = staff(2000, 0)
    frame["pay"] -= 9000 * (frame.sex == "F") + 9000 * (frame.score < 0.2)
    result = fairboot.scan(
        frame, value="pay", over=["sex", "score"], cluster="person", favorable=True
    )
    shown, exact = sheets_of(result, tmp_path)["subgroups"], result.subgroups
    assert len(exact) > 1 and (shown.rate != exact.rate).all()
    assert (abs(shown.rate - exact.rate) < (exact.high - exact.low) / 30).all()
    cuts = written(" ".join(exact.subgroup))
    assert len(cuts) and not np.isin(cuts, frame.score).any()


def test_a_persons_error_does_not_follow_from_root_mean_squares(tmp_path):
    misses = []
    for seed in range(6):
        frame = planted(staff(120, seed), 1, race="Few")
        frame["due"] = frame.pay - np.random.default_rng(seed).normal(0, 1000, len(frame))
        options = {"label": "due", "group": ["sex", "race"], "metric": "root_mean_squared_error"}
        levels = sheets_of(fairboot.audit(frame, value="pay", **options), tmp_path)["groups"]
        levels = levels[levels.metric == options["metric"]]
        totals = (levels.n * levels.estimate**2).groupby(levels.attribute).sum()
        misses.append(totals["sex"] - totals["race"] - (frame.pay - frame.due).iloc[-1] ** 2)
    assert np.std(misses) > 0.25 * 1000**2
