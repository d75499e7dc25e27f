"""Whether each mitigation helped, and at what cost in accuracy; and how given models compare."""

from dataclasses import dataclass
from statistics import mean

from fairboot.core.metrics import CRITERIA
from fairboot.core.tables import BASELINE_KEYS, MODEL_KEYS, Record
from fairboot.report.formats import capital, counted, is_missing, listed, number, percent
from fairboot.report.naming import metric_name, metric_title, model_key, where
from fairboot.report.results import Results, grouped
from fairboot.stats.verdicts import WITHHELD

MOST_PLACES = 2


def trials(results: Results) -> list[Record]:
    """Each mitigated model against a model with none, in its dataset's first fairness metric.

    `accuracy` is that comparison in accuracy, `degenerate` marks one decision for nearly all, and
    `better_in` are all the criteria in which it is shown to be fairer.
    """
    marked = {
        (*model_key(row), row["attribute"])
        for row in results.tables["fairness"]
        if row["degenerate"]
    }
    pairs = grouped(
        where(results.tables["across_comparisons"], baseline_mitigation="none"),
        *MODEL_KEYS,
        "attribute",
        *BASELINE_KEYS,
    )
    return [
        next(row for row in rows if row["metric"] in CRITERIA)
        | {"accuracy": where(rows, metric="accuracy")[0], "degenerate": key[:5] in marked}
        | {
            "better_in": [
                x["metric"] for x in where(rows, verdict="better") if x["metric"] in CRITERIA
            ]
        }
        for key, rows in pairs.items()
        if rows[0]["mitigation"] != "none" and not where(rows, verdict=WITHHELD)
    ]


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


@dataclass(frozen=True)
class Effect:
    """What one mitigation did to the models of one dataset, for one attribute."""

    rows: list[Record]

    @property
    def helped(self) -> int:
        return len(where(self.rows, verdict="better", degenerate=False))

    @property
    def hurt(self) -> int:
        return len(where(self.rows, verdict="worse"))

    @property
    def cost(self) -> float:
        return -mean(row["accuracy"]["estimate"] for row in self.rows)

    @property
    def gain(self) -> float:
        """The mean move towards fairness, in the models for which that means anything."""
        sign = 1 if CRITERIA[self.rows[0]["metric"]].ideal else -1
        moves = [sign * row["estimate"] for row in self.rows if not row["degenerate"]]
        return mean([move for move in moves if not is_missing(move)] or [-1.0])

    def _in(self, count: int) -> str:
        return "" if count == len(self.rows) else f" in {count} of {len(self.rows)} models"

    @property
    def verdict(self) -> str:
        said = [f"is shown to help{self._in(self.helped)}"] if self.helped else []
        said += [f"made fairness worse{self._in(self.hurt)}"] if self.hurt else []
        said = said or [f"is not shown to help{_except_where_it_helps(self.rows)}"]
        if count := len(where(self.rows, degenerate=True)):
            said.append(f"gave nearly everyone the same decision{self._in(count)}")
        return listed(said)

    @property
    def change(self) -> str:
        """Such as "took the observed gap … from 20.4 to 6.4 points, at a cost of 4.9 …"."""
        metric = self.rows[0]["metric"]
        rows = [row for row in self.rows if not is_missing(row["estimate"])]
        title = disparity_title(metric)
        said = f"left the {title} undefined"
        if rows:
            before, after = (
                disparity(metric, mean(row[key] for row in rows))
                for key in ("baseline_value", "value")
            )
            unit = "" if CRITERIA[metric].form == "ratio" else " points"
            said = f"took the observed {title} from {before} to {after}{unit}"
        size = f"{percent(abs(self.cost))} points of accuracy"
        is_shown = any(row["accuracy"]["verdict"] in ("better", "worse") for row in self.rows)
        cost = f"at a cost of {size}" if self.cost > 0 else f"with a gain of {size}"
        return f"{said}, {cost}{'' if is_shown else ' that could be chance'}"


def _name(results: Results, row: Record) -> str:
    """A name of the user's own is quoted, as it may be any word."""
    name = results.naming.mitigation(row)
    return f"“{name}”" if name == row["mitigation"] else name


def _effects(results: Results) -> list[list[Effect]]:
    """By dataset and attribute."""
    return [
        list(map(Effect, grouped(rows, "mitigation").values()))
        for rows in grouped(trials(results), "dataset", "attribute").values()
    ]


def mitigation_sentences(results: Results) -> list[str]:
    sentences = []
    for effect in (effect for effects in _effects(results) for effect in effects):
        first, count = effect.rows[0], len(effect.rows)
        subject = f"On average over {counted(count, 'model')}, it" if count > 1 else "It"
        sentences.append(
            f"{results.place(first)}: {_name(results, first)} {effect.verdict}."
            f" {subject} {effect.change}."
        )
    return sentences


def _tally(results: Results, effects: list[Effect]) -> str:
    if len(effects) == 1:
        return f"{_name(results, effects[0].rows[0])} {effects[0].verdict}"
    helped, hurt = (sum(bool(getattr(own, key)) for own in effects) for key in ("helped", "hurt"))
    count = f"{helped} of {len(effects)} mitigations {'is' if helped == 1 else 'are'}"
    subject = {0: "no mitigation is", len(effects): "every mitigation is"}.get(helped, count)
    partly = any(0 < own.helped < len(own.rows) for own in effects)
    return (
        f"{subject} shown to help{' at least one model' if partly else ''}"
        f"{_except_where_it_helps([row for own in effects for row in own.rows])}"
        f"{f', and {hurt} made fairness worse' if hurt else ''}"
    )


def mitigation_in_brief(results: Results) -> tuple[str, str] | None:
    """One sentence, as its main clause and the rest."""
    places = sorted(_effects(results), key=lambda own: -max(e.helped or e.gain for e in own))
    if not places:
        return None

    def clause(effects: list[Effect]) -> str:
        row = effects[0].rows[0]
        dataset = f"on {row['dataset']}, " if len(results.datasets) > 1 else ""
        is_alone = len({own[0].rows[0]["dataset"] for own in places}) == len(places)
        return dataset + ("" if is_alone else f"by {row['attribute']}, ") + _tally(results, effects)

    first, *others = places
    best = max(first, key=lambda own: (own.helped / len(own.rows), own.gain))
    name = "it" if len(first) == 1 else _name(results, best.rows[0])
    average = "on average " if len(best.rows) > 1 else ""
    link = ", though" if best.gain > 0 and not (best.helped or best.hurt) else ":"
    rest = [f"{link} {average}{name} {best.change}"]
    rest += map(clause, others[: MOST_PLACES - 1])
    if len(places) > MOST_PLACES:
        rest.append(f"the tables have {len(places) - MOST_PLACES} more such results")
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


def versus_in_brief(results: Results) -> tuple[str, str] | None:
    """The same for the first two models that are compared, where neither is a mitigation."""
    rows = results.tables["across_comparisons"] or results.tables["comparisons"]
    if not rows:
        return None
    (pair, *others) = grouped(rows, *MODEL_KEYS, *BASELINE_KEYS).values()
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
    model, baseline = results.naming.model(pair[0]), results.naming.baseline(pair[0])
    more = f"; the tables compare {counted(len(others), 'more pair')}" if others else ""
    return "", f"Beside “{baseline}” on the same rows, “{model}” is {', and '.join(clauses)}{more}."
