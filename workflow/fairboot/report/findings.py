"""The first screen: what was found, in plain words."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from fairboot.report.formats import counted, is_missing, number, percent, rows_to_settle
from fairboot.report.naming import MODEL_KEYS, metric_title, model_key
from fairboot.report.results import Results, grouped, subject
from fairboot.stats.outcomes import Record
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHIN

MOST_PLACES, MOST_NAMES = 3, 3


@dataclass(frozen=True)
class Passage:
    heading: str
    paragraphs: list[str]


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def span(values: list[float], digits: int = 1) -> str:
    low, high = number(min(values), digits), number(max(values), digits)
    return low if low == high else f"{low} to {high}"


def _example(results: Results, gap: Record, sentence: str = "sentence") -> str:
    model = f" ({results.naming.model(gap)}, on {gap['dataset']})" * (results.models > 1)
    return f"{gap[sentence].removesuffix('.')}{model}."


def _rates(gaps: list[Record]) -> str:
    return listed(list(dict.fromkeys(metric_title(gap["metric"]) for gap in gaps)))


def _surest(gaps: list[Record]) -> Record:
    return max(gaps, key=lambda gap: max(gap["low"], -gap["high"]))


def _real(results: Results, gaps: list[Record]) -> Passage:
    tally, real = Counter(gap["verdict"] for gap in gaps), sum(gap["real"] for gap in gaps)
    paragraphs = [
        f"Of {counted(len(gaps), 'gap')} in {_rates(gaps)}, {real or 'none'}"
        f" {'is' if real < 2 else 'are'} shown to be real and not sampling noise."
        " Against a tolerance of"
        f" {100 * results.config['tolerance']:g} points: {tally[EXCEEDS]} beyond it,"
        f" {tally[WITHIN]} within it, {tally[INCONCLUSIVE]} inconclusive"
        + f", {tally[UNDEFINED]} undefined" * bool(tally[UNDEFINED])
        + "."
    ]
    others = sum(gap["verdict"] == EXCEEDS for gap in results.on_lead_rates("gaps", lead=False))
    impacts = [gap["impact_verdict"] for gap in results.tables["gaps"] if gap["impact_verdict"]]
    paragraphs.append(
        f"Impact ratios shown to be outside the {results.config['ratio_tolerance']:g} rule:"
        f" {impacts.count(EXCEEDS)} of {len(impacts)}."
        + f" Gaps in other metrics that are beyond the tolerance: {others}."
        * bool(others)
    )
    return Passage("Which gaps are real", paragraphs)


def _extent(results: Results, gaps: list[Record]) -> str:
    """Rate by rate, since one group may be harmed in precision and the other in selection."""
    if results.models == 1:
        return f"in {_rates(gaps)}"
    tally = Counter(metric for metric, *_ in grouped(gaps, "metric", *MODEL_KEYS))
    return ", ".join(
        f"{metric_title(metric)} in {counted(count, 'model')}"
        for metric, count in tally.most_common()
    )


def _harmed(results: Results, gaps: list[Record]) -> Passage:
    places = list(grouped([gap for gap in gaps if gap["real"]], "dataset", "attribute").values())
    places.sort(key=lambda real: -sum(gap["verdict"] == EXCEEDS for gap in real))
    paragraphs = []
    for real in places[:MOST_PLACES]:
        unit = model_key if results.models > 1 else lambda gap: (gap["metric"], gap["group"])
        harmed = Counter(
            name for name, _ in dict.fromkeys((gap["harmed"], unit(gap)) for gap in real) if name
        )
        names = [
            f"{name} ({_extent(results, grouped(real, 'harmed')[name,])})"
            for name, _ in harmed.most_common(MOST_NAMES)
        ]
        names += [counted(len(harmed) - MOST_NAMES, "other group")] * (len(harmed) > MOST_NAMES)
        who = f"{results.place(real[0])}: {listed(names)}. " if names else ""
        paragraphs.append(f"{who}The clearest case: {_example(results, _surest(real))}")
    paragraphs += [f"Real gaps occur in {counted(len(places) - MOST_PLACES, 'more place')}."] * (
        len(places) > MOST_PLACES
    )
    # Two groups on either side of the reference can be far apart, though neither is far from it.
    flagged = {subject(gap) for gap in gaps if gap["verdict"] == EXCEEDS}
    for spread in results.tables["spreads"]:
        lead = spread["metric"] in results.lead_rates[spread["dataset"]]
        shown = [
            s
            for v, s in (("verdict", "sentence"), ("impact_verdict", "impact_sentence"))
            if spread[v] == EXCEEDS
        ]
        if lead and shown and subject(spread) not in flagged:
            paragraphs.append(f"{results.place(spread)}: {_example(results, spread, shown[0])}")
            break
    return Passage(
        "Who is harmed",
        paragraphs
        or ["No gap here is shown to be real. That does not show that nobody is harmed."],
    )


def _unsettled(results: Results, gaps: list[Record]) -> Passage:
    open_gaps = [gap for gap in gaps if gap["verdict"] == INCONCLUSIVE]
    paragraphs = []
    if open_gaps:
        open_gaps.sort(
            key=lambda gap: (
                float("inf")
                if is_missing(gap["more_rows"])
                else gap["more_rows"] + gap["more_reference_rows"]
            )
        )
        middle = open_gaps[(len(open_gaps) - 1) // 2]
        opening = f"{counted(len(open_gaps), 'gap')} could lie on either side of the tolerance. "
        paragraphs.append(
            f"{opening}{'A typical one: ' * (len(open_gaps) > 1)}{_example(results, middle)}"
            f" {rows_to_settle(middle)}"
        )
    if undefined := [gap for gap in gaps if gap["verdict"] == UNDEFINED]:
        paragraphs.append(
            f"{counted(len(undefined), 'gap')} cannot be measured."
            f" {_example(results, undefined[0])}"
        )
    return Passage(
        "What is inconclusive",
        paragraphs or ["Nothing: there are enough rows to place each of these gaps."],
    )


def _steadiness(results: Results) -> Passage | None:
    tests = results.on_lead_measure("ftest")
    if not tests:
        return None
    defined, paragraphs = [each for each in tests if not is_missing(each["ratio"])], []
    if defined:
        ratios, only = [each["ratio"] for each in defined], defined[0]
        reach = f" (from {span(ratios)} across {len(ratios)} cases)" if len(ratios) > 1 else ""
        if len(ratios) == 1 and not is_missing(only["low"]):
            reach = f" (interval {span([only['low'], only['high']])})"
        paragraphs.append(
            f"When the rows are resampled, the {metric_title(only['metric'])} has"
            f" {'typically ' * (len(ratios) > 1)}{number(median(ratios), 1)} times the variance of"
            f" accuracy{reach}. So it swings about {number(median(ratios) ** 0.5, 1)} times as far."
        )
    if missing := [each for each in tests if is_missing(each["ratio"])]:
        paragraphs.append(
            f"The paper's F-test gives no ratio in {counted(len(missing), 'case')}:"
            f" {missing[0]['reason']}."
        )
    if not defined:
        plain = [
            results.find("summary", tests[0], metric) for metric in (tests[0]["metric"], "accuracy")
        ]
        fairness, accuracy = (percent(each["variance"] ** 0.5) for each in plain if each)
        said = (
            "When the rows are resampled, the standard deviation of the"
            f" {metric_title(tests[0]['metric'])} is {fairness} points, and that of accuracy"
            f" {accuracy}."
        )
        paragraphs[:0] = [said] * (len(tests) == 1 and fairness != "undefined")
    return Passage("How steady fairness is", paragraphs)


def findings(results: Results) -> list[Passage]:
    gaps = results.on_lead_rates("gaps")
    passages = [
        _real(results, gaps),
        _harmed(results, gaps),
        _unsettled(results, gaps),
        _steadiness(results),
    ]
    return [each for each in passages if each]
