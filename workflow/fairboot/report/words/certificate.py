"""A certificate in words: the rule, its guarantee, what that assumes, and what it costs."""

from collections import defaultdict

from fairboot.core.contrast import Reason
from fairboot.core.metrics import RATES
from fairboot.core.records import Record, is_missing, where
from fairboot.report.formats import counted, listed, percent, plain, quoted, rough, some_names
from fairboot.report.reasons import why
from fairboot.report.report import Report
from fairboot.report.sentences import FEW_ROWS
from fairboot.report.words.findings import Sentence

MOST_NAMED = 5
ASSUMPTION = (
    "That assumes that these rows are a random sample of those whom the rule will meet, that their"
    " labels are right, and that none of them was used to fit the {}."
)


def _kind(report: Report) -> str:
    if report.config["candidate"]:
        return "candidate"
    return "set of cut-offs by group" if report.config["by_group"] else "cut-off for everyone"


def _limits(report: Report) -> str:
    """Such as "a gap of over 5 points or a ratio under 0.8 in the true positive rate"."""
    by_limits = defaultdict(list)
    for rate in report.tables["limits"]:
        limits = (
            []
            if rate["tolerance"] is None
            else [f"a gap of over {plain(100 * rate['tolerance'])} points"]
        )
        limits += [f"a ratio under {rate['floor']:.3g}"] if rate["floor"] else []
        by_limits[" or ".join(limits)].append(f"the {RATES[rate['metric']].title}")
    return ", or ".join(f"{limits} in {listed(rates, 'or')}" for limits, rates in by_limits.items())


def _rule(report: Report, row: Record) -> Sentence:
    if row["model"]:
        count = counted(len(report.config["candidate"]), "candidate")
        return Sentence(f"{quoted(row['model'])} is certified", f", of {count}.")
    rows = where(report.tables["rule"], metric=report.tables["rule"][0]["metric"])
    score = quoted(row["learner"])
    if not report.config["by_group"]:
        cut_off = next(
            (x["threshold"] for x in rows if not is_missing(x["threshold"])), rows[0]["threshold"]
        )
        return Sentence(
            "One cut-off for everyone is certified",
            f": a {score} of {cut_off:.15g} or more is positive.",
        )
    cut_offs = [f"{x['threshold']:.15g} for {quoted(x['group'])}" for x in rows]
    return Sentence(
        "A cut-off for each group is certified",
        f": a {score} is positive from {some_names(cut_offs, 'cut-off', MOST_NAMED)}. The rule"
        " needs"
        " a person's group when it decides, which is often not allowed.",
    )


def _guarantee(report: Report, row: Record) -> Sentence:
    return Sentence(
        "",
        f"The chance of certifying a rule that truly has {_limits(report)} between any two"
        f" groups by {row['attribute']} is at most {100 * report.alpha:g}%, allowing for the"
        " search. " + ASSUMPTION.format("models" if row["model"] else "scores"),
    )


def _best(row: Record) -> str:
    name = f", {quoted(row['best_model'])}," if row["best_model"] else ""
    return f"the most accurate rule{name}"


def _cost(row: Record) -> list[Sentence]:
    if is_missing(row["accuracy"]):
        return []
    said = (
        f"On these rows it is {percent(row['accuracy'])}% accurate, with a gap of"
        f" {percent(row['gap'])} points"
    )
    if row["accuracy"] >= row["best_accuracy"]:
        return [Sentence("", f"{said}. It costs nothing, as it is the most accurate rule.")]
    cost = percent(row["best_accuracy"] - row["accuracy"], 2)
    return [
        Sentence(
            "",
            f"{said}. That costs {cost} points of accuracy against {_best(row).rstrip(',')}, whose"
            " gap is"
            f" {percent(row['best_gap'])} points.",
        )
    ]


def _why_none(report: Report, row: Record) -> str:
    if row["cause"] == "no_better_than_chance":
        return "none is shown to tell the labels apart better than chance"
    if row["cause"] == "undefined":
        lacks = RATES[row["scarcest_rate"]].shares[0].of
        return why(Reason(lacks, row["scarcest_group"]))
    limits = _limits(report)
    if row["cause"] == "beyond_limits":
        return f"as observed, each that is of any use has {limits}"
    return f"these rows are too few to rule out {limits}"


def _scarcest(row: Record) -> str:
    group, people = quoted(row["scarcest_group"]), row["scarcest_n"]
    return f"{group} is the scarcest, with {people:,} in the {RATES[row['scarcest_rate']].title}"


def _advice(report: Report, row: Record) -> str:
    if not is_missing(row["rows_needed"]):
        aim = "certify a rule"
        if row["certified"]:
            gain = percent(row["ideal_accuracy"] - row["accuracy"])
            aim += f" that is up to {gain} points more accurate"
        rates = "equal" if is_missing(row["ideal_accuracy"]) else "the observed ones"
        instead = ", and could be left out (--keep)" * (row["scarcest_n"] < FEW_ROWS)
        return (
            f"gather more data: about {rough(row['rows_needed'])} rows in all should {aim}, if the"
            f" true rates are {rates}; {_scarcest(row)}{instead}"
        )
    if row["certified"]:
        return "audit the rule for the metrics that are not certified, and monitor it in use"
    if row["cause"] == "no_better_than_chance":
        return "check that a higher score, or a positive decision, stands for a positive label"
    if row["cause"] in ("undefined", "too_few_rows"):
        return f"gather rows of {quoted(row['scarcest_group'])}, or leave that group out (--keep)"
    other = "try a cut-off for each group (--by-group), if that is allowed, or " * (
        _kind(report) == "cut-off for everyone"
    )
    return f"{other}change the model or the limits, since more rows would not help"


def certificate_sentences(report: Report) -> list[Sentence]:
    (row,) = report.tables["certificate"]
    advice = Sentence("Next,", f" {_advice(report, row)}.")
    if row["certified"]:
        return [_rule(report, row), _guarantee(report, row), *_cost(row), advice]
    sentences = [Sentence(f"No {_kind(report)} can be certified", f": {_why_none(report, row)}.")]
    if not is_missing(row["best_gap"]) and row["cause"] != "no_better_than_chance":
        said = f"{_best(row)} is {percent(row['best_accuracy'])}% accurate, with a gap of"
        sentences.append(Sentence("", f"On these rows {said} {percent(row['best_gap'])} points."))
    return [*sentences, advice]
