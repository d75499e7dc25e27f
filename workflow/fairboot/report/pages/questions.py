"""The paper's four research questions, answered from this run's figures."""

from collections import Counter

from fairboot.core.metrics import CRITERIA
from fairboot.core.records import Record, grouped, is_missing
from fairboot.findings import resamples
from fairboot.report.formats import counted, listed, percent, span
from fairboot.report.naming import INPUTS, metric_title
from fairboot.report.report import Report

MOST_PLACES = 6


def _by_place(records: list[Record]) -> list[list[Record]]:
    return list(grouped(records, "dataset", "attribute").values())[:MOST_PLACES]


def _measured(report: Report) -> list[Record]:
    return [row for row in report.on_lead_measure("summary") if not is_missing(row["variance"])]


def _deviation(variances: list[float]) -> str:
    return percent(resamples.typical_deviation(variances))


def _stability(report: Report) -> list[str]:
    paragraphs = []
    for rows in _by_place(_measured(report)):
        swings = [200 * row["variance"] ** 0.5 for row in rows]
        criterion, config = CRITERIA.get(rows[0]["metric"]), report.config
        allowed = (
            1 - config["ratio_tolerance"]
            if criterion and criterion.form == "ratio"
            else config["tolerance"]
        )
        paragraphs.append(
            f"{report.place(rows[0])}: across test sets of this size, the"
            f" {metric_title(rows[0]['metric'])} would usually lie within {span(swings)} points of"
            " its mean (two standard deviations)."
        )
        if criterion:
            paragraphs[-1] += f" The tolerance allows {100 * allowed:g} points in all."
    return paragraphs


def _against_accuracy(report: Report) -> list[str]:
    paragraphs, alpha = [], min(report.config["ftest"]["alphas"])
    for rows in _by_place(
        [row for row in report.on_lead_measure("ftest") if not is_missing(row["ratio"])]
    ):
        sure = [row["low"] > 1 for row in rows if not is_missing(row["low"])]
        paragraphs.append(
            f"{report.place(rows[0])}: its variance is {span([row['ratio'] for row in rows])}"
            f" times that of accuracy. The paper's F-test finds it larger, at α = {alpha:g}, for"
            f" {sum(row['p_value'] < alpha for row in rows)} of {counted(len(rows), 'model')}"
        )
        if sure:
            paragraphs[-1] += "; the interval, which allows for the size of the test set,"
            paragraphs[-1] += f" does so for {sum(sure)}"
        paragraphs[-1] += "."
    return paragraphs


def _choice(report: Report, key: str, row: Record) -> str:
    naming = report.naming
    return INPUTS.get(row[key], "as given") if key == "inputs" else getattr(naming, key)(row)


def _choices(report: Report) -> list[str]:
    paragraphs = []
    for rows in _by_place(_measured(report)):
        sentences = []
        for key in ("mitigation", "learner", "inputs"):
            if 1 < len(levels := grouped(rows, key)) <= 12:
                variances = [
                    f"{_deviation([row['variance'] for row in alike])}"
                    f"{'' if key == 'inputs' else ' for'} {_choice(report, key, alike[0])}"
                    for alike in levels.values()
                ]
                sentences.append(f"By {key}, it is about {listed(variances)}.")
        base, mitigated = (
            [
                gap["variance"]
                for row in rows
                if (row["mitigation"] == "none") == plain
                for gap in report.signed_gaps(row)
                if not is_missing(gap["variance"])
            ]
            for plain in (True, False)
        )
        if base and mitigated:
            sentences.append(
                f"That of the signed gap is {_deviation(base)} without mitigation and"
                f" {_deviation(mitigated)} with it. This is the fairer comparison, since"
                " an absolute value hides noise once a gap is near zero."
            )
        if len(rows) > 1:
            reach = span([100 * row["variance"] ** 0.5 for row in rows])
            opening = f"{report.place(rows[0])}: its standard deviation is {reach} points."
            paragraphs.append(" ".join([opening, *sentences]))
    return paragraphs


def _usual_harm(report: Report, points: Record) -> str:
    standing, group = resamples.usual_harm(report, points)
    return {
        resamples.CHANGES: "the group that is worst off changes from resample to resample",
        resamples.NO_GAP: "there is no gap",
        resamples.BY_CHANCE: "the group that comes last may do so by chance",
        resamples.NAMED: f"{group} is worst off",
    }[standing]


def _direction(report: Report) -> list[str]:
    paragraphs = []
    for rows in _by_place([row for row in report.tables["points"] if row["harmed"] is not None]):
        rows, sentences = [row for row in rows if row["metric"] == rows[0]["metric"]], []
        kinds = {"Without mitigation, ": [row for row in rows if row["mitigation"] == "none"]}
        kinds["With it, "] = [row for row in rows if row["mitigation"] != "none"]
        for opening, alike in kinds.items() if all(kinds.values()) else [("Here ", rows)]:
            found = Counter(_usual_harm(report, points) for points in alike).most_common()
            said = [
                f"{words} ({counted(count, 'model')})" if len(rows) > 1 else words
                for words, count in found
            ]
            sentences.append(f"{opening}{listed(said)}.")
        if rows[0]["assumed_favorable"]:
            sentences.append("This takes a positive decision to be favorable.")
        paragraphs.append(f"{report.place(rows[0])}. {' '.join(sentences)}")
    if paragraphs:
        paragraphs.append(
            f"A group is named if it is worst off in at least {resamples.USUALLY:.0%} of the"
            " resamples, and its gap is real."
        )
    return paragraphs


def answers(report: Report) -> dict[str, list[str]]:
    questions = {
        "1. Is the fairness metric stable when the test data vary?": _stability,
        "2. How does its variation compare with that of accuracy?": _against_accuracy,
        "3. Do the model, its inputs or a mitigation change that?": _choices,
        "4. Does the unfairness fall on the same group each time?": _direction,
    }
    return {question: found for question, answer in questions.items() if (found := answer(report))}
