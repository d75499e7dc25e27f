"""A certificate in words: the rule, its guarantee, what that assumes, and what it costs."""

from collections import defaultdict

from fairboot.core.contrast import Reason
from fairboot.core.metrics import RATES
from fairboot.core.records import Record, is_missing, where
from fairboot.report.formats import (
    counted,
    listed,
    number,
    percent,
    plain,
    quoted,
    rough,
    some_names,
)
from fairboot.report.reasons import why
from fairboot.report.report import Report
from fairboot.report.sentences import FEW_ROWS
from fairboot.report.words.findings import Sentence

MOST_NAMED = 5
LEAST_GAIN = 0.02  # of accuracy, on one decision for all
ASSUMPTION = (
    "That assumes that these rows are a random sample of those whom the rule will meet, that their"
    " labels are right, and that none of them was used to fit the {}."
)


def _kind(report: Report) -> str:
    if report.config["candidate"]:
        return "candidate"
    return "set of cut-offs by group" if report.config["by_group"] else "cut-off for everyone"


def _title(rate: str) -> str:
    return "the rate of negative decisions" if rate not in RATES else f"the {RATES[rate].title}"


def _limits(report: Report) -> str:
    """Such as "a gap of over 5 points in the selection rate, or a ratio under 0.8 in ..."."""
    by_limit = defaultdict(list)
    for rate in report.tables["limits"]:
        if rate["tolerance"] is not None:
            limit = f"a gap of over {plain(100 * rate['tolerance'])} points"
            by_limit[limit].append(_title(rate["metric"]))
        if rate["floor"]:
            by_limit[f"a ratio under {rate['floor']:.3g}"].append(_title(rate["metric"]))
    return ", or ".join(f"{limit} in {listed(rates, 'or')}" for limit, rates in by_limit.items())


def _figures(row: Record, prefix: str = "") -> str:
    said = f"{percent(row[f'{prefix}accuracy'])}% accurate, with a gap of"
    said += f" {percent(row[f'{prefix}gap'])} points"
    if rate := row[f"{prefix}ratio_of"]:
        said += f" and a ratio of {number(row[f'{prefix}ratio'])} in {_title(rate)}"
    return said


def _rule(report: Report, row: Record) -> Sentence:
    if row["model"]:
        count = len(report.config["candidate"])
        among = f", among {count:,} candidates" * (count > 1)
        return Sentence(f"{quoted(row['model'])} is certified", f"{among}.")
    rows = where(report.tables["rule"], metric=report.tables["rule"][0]["metric"])
    score = quoted(row["learner"])
    if not report.config["by_group"]:
        cut_off = next(
            (x["threshold"] for x in rows if not is_missing(x["threshold"])), rows[0]["threshold"]
        )
        return Sentence(
            "One cut-off for everyone is certified",
            f": the decision is positive where {score} is {cut_off:.15g} or more.",
        )
    cut_offs = [f"{x['threshold']:.15g} for {quoted(x['group'])}" for x in rows]
    return Sentence(
        "A cut-off for each group is certified",
        f": the decision is positive where {score} is at least"
        f" {some_names(cut_offs, 'cut-off', MOST_NAMED)}. The rule needs a person's group when it"
        " decides, which is often not allowed.",
    )


def _guarantee(report: Report, row: Record) -> Sentence:
    return Sentence(
        "",
        f"The chance of certifying a rule that is truly beyond a limit between any two groups by"
        f" {row['attribute']} is at most {100 * report.alpha:g}%, allowing for the search: that is,"
        f" one with {_limits(report)}. "
        + ASSUMPTION.format("models" if row["model"] else "scores"),
    )


def _best(row: Record) -> str:
    name = f", {quoted(row['best_model'])}," if row["best_model"] else ""
    return f"the most accurate rule{name}"


def _cost(row: Record) -> list[Sentence]:
    if is_missing(row["accuracy"]):
        return []
    said = f"On these rows it is {_figures(row)}."
    if row["accuracy"] >= row["best_accuracy"]:
        said += " It costs nothing, as it is the most accurate rule."
    else:
        cost = percent(row["best_accuracy"] - row["accuracy"], 2)
        said += (
            f" That costs {cost} points of accuracy against {_best(row).rstrip(',')}, whose gap is"
            f" {percent(row['best_gap'])} points."
        )
    if _is_accuracy_idle(row):
        said += (
            f" But it finds {percent(row['found'])}% of those with a positive label, and one"
            f" decision for all would be {percent(row['constant_accuracy'])}% accurate."
        )
    return [Sentence("", said)]


def _is_accuracy_idle(row: Record) -> bool:
    """As with a rare label, where it is high whatever the rule."""
    return row["accuracy"] < row["constant_accuracy"] + LEAST_GAIN


def _why_none(report: Report, row: Record) -> str:
    if row["cause"] == "no_better_than_chance":
        return "none is shown to tell the labels apart better than chance"
    if row["cause"] == "one_score":
        return f"everyone in {quoted(row['scarcest_group'])} has the same score"
    if row["cause"] == "undefined":
        lacks = RATES[row["scarcest_rate"]].shares[0].of
        return why(Reason(lacks, row["scarcest_group"]))
    limits = _limits(report)
    if row["cause"] == "beyond_limits":
        return f"as observed, each that is of any use has {limits}"
    return f"these rows are too few to rule out {limits}"


def _scarcest(row: Record) -> str:
    group, people = quoted(row["scarcest_group"]), row["scarcest_n"]
    among = RATES[row["scarcest_rate"]].shares[0].of.replace("_", " ")
    return f"{group} is the scarcest, with {counted(people, among.removesuffix('s'))}"


def _advice(report: Report, row: Record) -> str:
    if row["certified"] and not row["model"] and _is_accuracy_idle(row):
        return (
            "set the cut-off by what each error costs, since accuracy is a poor guide here, and"
            " certify that (--candidate, --threshold)"
        )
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
    if row["cause"] in ("undefined", "one_score", "too_few_rows"):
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
        sentences.append(Sentence("", f"On these rows {_best(row)} is {_figures(row, 'best_')}."))
    return [*sentences, advice]
