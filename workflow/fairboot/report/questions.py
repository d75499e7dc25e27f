"""The paper's four research questions, answered from this run's figures."""

from statistics import mean

from fairboot.report.findings import Passage, listed, span
from fairboot.report.formats import counted, is_missing, number, percent
from fairboot.report.naming import metric_title
from fairboot.report.results import Results, grouped
from fairboot.stats.outcomes import Record

MOST_PLACES = 6
RARE = 0.05


def _by_place(records: list[Record]) -> list[list[Record]]:
    return list(grouped(records, "dataset", "attribute").values())[:MOST_PLACES]


def _measured(results: Results) -> list[Record]:
    return [each for each in results.on_lead_measure("summary") if not is_missing(each["variance"])]


def _stability(results: Results) -> list[str]:
    paragraphs = []
    for rows in _by_place(_measured(results)):
        swings = [200 * each["variance"] ** 0.5 for each in rows]
        tolerance = 100 * results.config["tolerance"]
        paragraphs.append(
            f"{results.place(rows[0])}: another test set of this size would usually move the"
            f" {metric_title(rows[0]['metric'])} by up to {span(swings)} points either way (two"
            f" standard deviations), beside a tolerance of {tolerance:g}."
        )
    return paragraphs


def _against_accuracy(results: Results) -> list[str]:
    paragraphs, alpha = [], min(results.alphas)
    for rows in _by_place(
        [each for each in results.on_lead_measure("ftest") if not is_missing(each["ratio"])]
    ):
        sure = [each["low"] > 1 for each in rows if not is_missing(each["low"])]
        paragraphs.append(
            f"{results.place(rows[0])}: its variance is {span([each['ratio'] for each in rows])}"
            f" times that of accuracy. The paper's F-test finds it larger, at α = {alpha:g}, for"
            f" {sum(each['p_value'] < alpha for each in rows)} of {counted(len(rows), 'model')}"
            + f"; the interval, which allows for the size of the test set, does so for {sum(sure)}"
            * bool(sure)
            + "."
        )
    return paragraphs


def _choices(results: Results) -> list[str]:
    paragraphs = []
    for rows in _by_place(_measured(results)):
        sentences = []
        for key in ("mitigation", "learner", "inputs"):
            if 1 < len(levels := grouped(rows, key)) <= 12:
                variances = [
                    f"{number(1e4 * mean(each['variance'] for each in alike), 1)} for {name}"
                    for (name,), alike in levels.items()
                ]
                sentences.append(f"Its mean by {key}: {listed(variances)}.")
        base, mitigated = (
            [
                gap["variance"]
                for each in rows
                if (each["mitigation"] == "none") == plain
                for gap in results.signed_gaps(each)
                if not is_missing(gap["variance"])
            ]
            for plain in (True, False)
        )
        if base and mitigated:
            sentences.append(
                f"The signed gap's variance is {number(1e4 * mean(base), 1)} without mitigation and"
                f" {number(1e4 * mean(mitigated), 1)} with it. That is the fairer comparison, since"
                " an absolute value hides variance once a gap is near zero."
            )
        if len(rows) > 1:
            reach = span([1e4 * each["variance"] for each in rows])
            opening = f"{results.place(rows[0])}: the variance runs from {reach} %²."
            paragraphs.append(" ".join([opening, *sentences]))
    return paragraphs


def _direction(results: Results) -> list[str]:
    paragraphs = []
    for rows in _by_place(results.tables["direction"]):
        followed = next(
            each
            for each in results.tables["points"]
            if (each["dataset"], each["attribute"]) == (rows[0]["dataset"], rows[0]["attribute"])
        )
        rows = [
            each
            for each in rows
            if (each["group"], each["metric"]) == (followed["group"], rows[0]["metric"])
        ]
        kinds = {"without mitigation": True, "with it": False}
        shares = {
            words: [
                each["against_protected"]
                for each in rows
                if (each["mitigation"] == "none") == plain and each["undefined"] < 1
            ]
            for words, plain in kinds.items()
        }
        both = all(shares.values())
        said = [
            f"{percent(mean(values), 0)}% of resamples{f' {words}' * both}"
            for words, values in shares.items()
            if values
        ]
        if said:
            turning = sum(
                min(each["against_protected"], each["against_reference"]) > RARE for each in rows
            )
            paragraphs.append(
                f"{results.place(rows[0])}: the gap goes against {followed['group']} in"
                f" {listed(said)}"
                + ", if a positive decision is favorable"
                * followed["assumed_favorable"]
                + f". Its direction turns, in over {RARE:.0%} of resamples, for {turning} of"
                f" {counted(len(rows), 'model')}."
            )
    return paragraphs


def answers(results: Results) -> list[Passage]:
    questions = {
        "1. Is the fairness metric stable when the test data vary?": _stability,
        "2. How does its variation compare with that of accuracy?": _against_accuracy,
        "3. Do the model, its inputs or a mitigation change that?": _choices,
        "4. Does the unfairness fall on the same group each time?": _direction,
    }
    return [
        Passage(question, found)
        for question, answer in questions.items()
        if (found := answer(results))
    ]
