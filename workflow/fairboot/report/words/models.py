"""Comparisons of models in words: whether each mitigation helped, and how given models compare."""

from collections.abc import Callable

from fairboot.core.metrics import CRITERIA
from fairboot.core.quantities import OF_VALUES
from fairboot.core.records import (
    BASELINE_KEYS,
    LEADING,
    MODEL_KEYS,
    Record,
    grouped,
    where,
)
from fairboot.findings.models import Effect, effects, less_disparate
from fairboot.report.definitions import TABLES
from fairboot.report.formats import capital, counted, listed, number, percent
from fairboot.report.naming import metric_name, metric_title
from fairboot.report.report import Report

MOST_PLACES = 2


def disparity(metric: str, value: float) -> str:
    """A criterion as people speak of it: a gap in points, or a ratio."""
    form = CRITERIA[metric].form
    return number(value) if form == "ratio" else percent(1 - value if form == "degree" else value)


def disparity_title(metric: str) -> str:
    rates = " or ".join(map(metric_title, CRITERIA[metric].rates))
    if CRITERIA[metric].form == "ratio":
        return f"ratio of the lowest {rates} to the highest"
    return f"gap in {rates}"


def _except_where_it_helps(rows: list[Record]) -> str:
    """For trials of which none is shown to help in the first metric, where some do in another."""
    metrics = [name for row in where(rows, degenerate=False) for name in row["better_in"]]
    if not metrics or rows[0]["metric"] in metrics:
        return ""
    titles = dict.fromkeys(f"the {disparity_title(name)}" for name in metrics)
    helped = sum(bool(row["better_in"]) for row in where(rows, degenerate=False))
    share = "" if helped == len(rows) else f" in {helped} of {len(rows)} models"
    return f" except with {listed(list(titles))}{share}"


def _in(count: int, effect: Effect) -> str:
    return "" if count == len(effect.trials) else f" in {count} of {len(effect.trials)} models"


def _side_effects(tried: list[Effect]) -> list[str]:
    """The worst in each further criterion."""
    harms = [harm for effect in tried for harm in effect.side_effects]
    said = []
    for (metric,), rows in grouped(harms, "metric").items():
        worst = max(rows, key=lambda row: abs(row["estimate"]))
        before, after = (disparity(metric, worst[key]) for key in ("baseline_value", "value"))
        unit = "" if CRITERIA[metric].form == "ratio" else " points"
        where_worst = " at worst" * (len(rows) > 1)
        said.append(
            f"made the {disparity_title(metric)} worse, from {before} to {after}{unit}{where_worst}"
        )
    return said


def _outcome(effect: Effect) -> str:
    said = [f"is shown to help{_in(effect.helped, effect)}"] if effect.helped else []
    said += [f"made fairness worse{_in(effect.hurt, effect)}"] if effect.hurt else []
    said = said or [f"is not shown to help{_except_where_it_helps(effect.trials)}"]
    said += _side_effects([effect])
    if count := len(where(effect.trials, degenerate=True)):
        said.append(f"gave nearly everyone the same decision{_in(count, effect)}")
    return listed(said)


def _change(effect: Effect) -> str:
    """Such as "took the observed gap … from 20.4 to 6.4 points, at a cost of 4.9 …"."""
    title = disparity_title(effect.metric)
    said = f"left the {title} undefined"
    if effect.before_and_after:
        before, after = (disparity(effect.metric, value) for value in effect.before_and_after)
        unit = "" if CRITERIA[effect.metric].form == "ratio" else " points"
        said = f"took the observed {title} from {before} to {after}{unit}"
    size = f"{percent(abs(effect.cost))} points of accuracy"
    cost = f"at a cost of {size}" if effect.cost > 0 else f"with a gain of {size}"
    return f"{said}, {cost}{'' if effect.is_cost_shown else ' that could be chance'}"


def _name(report: Report, row: Record) -> str:
    """A name of the user's own is quoted, as it may be any word."""
    name = report.naming.mitigation(row)
    return f"“{name}”" if name == row["mitigation"] else name


def mitigation_sentences(report: Report) -> list[str]:
    sentences = []
    for effect in (effect for of_place in effects(report) for effect in of_place):
        first, count = effect.trials[0], len(effect.trials)
        subject = f"On average over {counted(count, 'model')}, it" if count > 1 else "It"
        sentences.append(
            f"{report.place(first)}: {_name(report, first)} {_outcome(effect)}."
            f" {subject} {_change(effect)}."
        )
    return sentences


def _tally(report: Report, tried: list[Effect]) -> str:
    if len(tried) == 1:
        return f"{_name(report, tried[0].trials[0])} {_outcome(tried[0])}"
    helped, hurt = (
        sum(bool(getattr(effect, key)) for effect in tried) for key in ("helped", "hurt")
    )
    count = f"{helped} of {len(tried)} mitigations {'is' if helped == 1 else 'are'}"
    subject = {0: "no mitigation is", len(tried): "every mitigation is"}.get(helped, count)
    partly = any(0 < effect.helped < len(effect.trials) for effect in tried)
    harmful = [effect for effect in tried if effect.side_effects]
    names = listed([_name(report, effect.trials[0]) for effect in harmful] or [""])
    harms = f", but {names} {listed(_side_effects(harmful))}" if harmful else ""
    return (
        f"{subject} shown to help{' at least one model' if partly else ''}"
        f"{_except_where_it_helps([row for effect in tried for row in effect.trials])}"
        f"{f', and {hurt} made fairness worse' if hurt else ''}{harms}"
    )


def mitigation_in_brief(report: Report) -> tuple[str, str] | None:
    """One sentence, as its main clause and the rest."""
    places = sorted(effects(report), key=lambda own: -max(e.helped or e.gain for e in own))
    if not places:
        return None

    def clause(tried: list[Effect]) -> str:
        row = tried[0].trials[0]
        dataset = f"on {row['dataset']}, " if len(report.datasets) > 1 else ""
        is_alone = len({own[0].trials[0]["dataset"] for own in places}) == len(places)
        return dataset + ("" if is_alone else f"by {row['attribute']}, ") + _tally(report, tried)

    first, *others = places
    best = max(first, key=lambda own: (own.helped / len(own.trials), own.gain))
    name = "it" if len(first) == 1 else _name(report, best.trials[0])
    average = "on average " if len(best.trials) > 1 else ""
    link = ", though" if best.gain > 0 and not (best.helped or best.hurt) else ":"
    rest = [f"{link} {average}{name} {_change(best)}"]
    said = [
        tried
        for at, tried in enumerate(others, 1)
        if at < MOST_PLACES or any(effect.hurt or effect.side_effects for effect in tried)
    ]
    rest += map(clause, said)
    if len(others) > len(said):
        rest.append(f"the tables have {len(others) - len(said)} more such results")
    return capital(clause(first)), f"{'; '.join(rest)}."


def _difference(row: Record, by_attribute: bool) -> str:
    """The metric, and its value under the model and under the baseline."""
    metric, values = row["metric"], (row["value"], row["baseline_value"])
    if metric not in CRITERIA:
        shown = [f"{percent(x)}%" if metric == "accuracy" else number(x, 3) for x in values]
        return f"{metric_name(metric)} ({' against '.join(shown)})"
    unit = "" if CRITERIA[metric].form == "ratio" else " points"
    return (
        f"the {disparity_title(metric)}{' by ' + row['attribute'] if by_attribute else ''}"
        f" ({' against '.join(disparity(metric, x) for x in values)}{unit})"
    )


def versus_in_brief(report: Report) -> tuple[str, str] | None:
    """The same for two models of which neither is a mitigation. Any shown harm comes first."""
    rows = report.tables["across_comparisons"] or report.tables["comparisons"]
    if not rows:
        return None
    pairs = grouped(rows, *MODEL_KEYS, *BASELINE_KEYS).values()
    pair, *others = sorted(pairs, key=lambda rows: not where(rows, verdict="worse"))
    by_attribute = len(grouped(pair, "attribute")) > 1
    clauses = []
    for found, words in (
        ("worse", "worse"),
        ("better", "better"),
        ("inconclusive", "not shown to differ"),
    ):
        titles = [_difference(row, by_attribute) for row in where(pair, verdict=found)]
        clauses += [f"{words} in {listed(list(dict.fromkeys(titles)))}"] if titles else []
    if not clauses:
        return None
    model, baseline = report.naming.model(pair[0]), report.naming.baseline(pair[0])
    more = f"; the tables compare {counted(len(others), 'more pair')}" if others else ""
    if worse := sum(bool(where(rows, verdict="worse")) for rows in others):
        more += f", and show harm in {worse}"
    if all(row["metric"] in OF_VALUES for row in pair):
        more += f"; that is over everyone, so audit “{baseline}” too for its gaps"
    return "", f"Beside “{baseline}” on the same rows, “{model}” is {', and '.join(clauses)}{more}."


Named = tuple[str, bool | None]  # a model's name, and whether it needs the group to decide


def _alternative(
    fairness: Record, pair: list[Record], sides: tuple[Named, Named], margin: float
) -> Record:
    """`pair` are all the comparisons of the two models."""
    accuracy = next(iter(where(pair, metric="accuracy")), None)
    title = metric_title(fairness["metric"])
    if (fairer := less_disparate(fairness, accuracy)) is None:
        neither = (
            f"Neither {sides[0][0]} nor {sides[1][0]} is shown to be less disparate in {title}."
        )
        return {"alternative": None, "sentence": neither}
    (name, needs_group), (other, _) = sides if fairer.side == "model" else sides[::-1]
    said = f"{name} is less disparate than {other} in {title}"
    allowed = f"the margin of {100 * margin:g}"
    match fairer.loss:
        case None:
            said += ", but without a label nothing shows whether it is as accurate."
        case (_, most) if fairer.is_as_accurate(margin):
            said += (
                f", and about as accurate: it loses at most {percent(max(most, 0))} points, which"
                f" is within {allowed}."
            )
        case (least, most) if least > margin:
            said += (
                f", but loses {percent(least)} to {percent(most)} points of accuracy, which is"
                f" beyond {allowed}."
            )
        case (_, most):
            said += f", but may lose up to {percent(most)} points of accuracy, against {allowed}."
    opposite = where(pair, verdict="worse" if fairer.side == "model" else "better")
    if harms := [metric_title(row["metric"]) for row in opposite if row["metric"] in CRITERIA]:
        said += f" It is more disparate in {listed(harms)}."
    if needs_group:
        said += " It needs a person's group to decide."
    is_alternative = fairer.is_as_accurate(margin) and not harms
    return {"alternative": fairer.side if is_alternative else None, "sentence": said}


def alternatives(
    comparisons: list[Record], margin: float, sides_of: Callable[[Record], tuple[Named, Named]]
) -> list[Record]:
    """That table. `margin` is the accuracy that an alternative may lose."""
    keys = [key for key in LEADING if comparisons and key in comparisons[0]]
    records = []
    for pair in grouped(comparisons, *keys).values():
        for row in pair:
            if row["metric"] in CRITERIA:
                sides = sides_of(row)
                needs = {"needs_group": sides[0][1], "baseline_needs_group": sides[1][1]}
                names = {key: row[key] for key in (*keys, "metric")}
                records.append(names | needs | _alternative(row, pair, sides, margin))
    return TABLES["alternatives"].conform(records)
