"""The verdicts that a gate looks at, each with its sentence."""

from fairboot.core.metrics import CRITERIA, RATES, SELECTION
from fairboot.core.tables import Record, Tables
from fairboot.report.focus import Focus, metrics_behind
from fairboot.report.formats import REACHES, number
from fairboot.report.monitor_checks import beyond_single_gaps, every_series
from fairboot.report.monitor_text import series_sentence
from fairboot.report.naming import where
from fairboot.report.scan_text import scan_judgements
from fairboot.stats.verdicts import EXCEEDS, UNDEFINED, WITHIN, WORST_FIRST

WITHOUT_CONTROLS = "Without controls: "


def criterion_sentence(row: Record, spreads: list[Record]) -> str:
    criterion = CRITERIA[row["metric"]]
    name = criterion.name if len(criterion.rates) > 1 else criterion.rates[0]
    (spread,) = where(spreads, metric=name)
    if row["verdict"] == UNDEFINED:
        why = spread["sentence"] if spread["verdict"] == UNDEFINED else "Every group's rate is 0."
        return f"The {criterion.title} is undefined. {why}"
    value, reach = number(row["estimate"], 3), REACHES[row["verdict"]]
    said = f"The {criterion.title} is {value}, which {reach} its limit."
    return said if criterion.form == "ratio" else f"{said} {spread['sentence']}"


def _quantity_judgements(tables: Tables, focus: Focus) -> list[Record]:
    gaps = [row for row in tables["quantity_gaps"] if focus.names(row["metric"])]
    found = [row | {"kind": "gaps"} for row in gaps]
    for spread in tables["quantity_spreads"]:
        if len(where(gaps, metric=spread["metric"])) > 1:
            found.append(spread | {"kind": "spreads"})
    return found


def _adjusted_judgements(tables: Tables, focus: Focus) -> list[Record]:
    found = []
    for row in tables["adjusted"] + tables["adjusted_extremes"]:
        if focus.covers(row["metric"]):
            if not (focus.is_impact_alone and row["impact_verdict"]):
                found.append(row | {"kind": "adjusted"})
            if row["impact_verdict"]:
                own = {key: row[f"impact_{key}"] for key in ("verdict", "sentence")}
                found.append(row | own | {"kind": "adjusted"})
    return found


def _monitor_judgements(periods: list[Record]) -> list[Record]:
    """In the latest period. An alarm counts as `exceeds`."""
    return beyond_single_gaps(periods) + [
        rows[-1]
        | {"sentence": series_sentence(rows)}
        | ({"verdict": EXCEEDS} if rows[-1]["alarm"] else {})
        for rows in every_series(periods)
    ]


def judgements(tables: Tables, chosen: list[str] | None, gate_on: str = "both") -> list[Record]:
    """For one attribute, on the chosen metrics or on all: the worst verdicts and groups first."""
    focus = Focus(chosen or ())
    adjusted = [] if gate_on == "raw" else _adjusted_judgements(tables, focus)
    raw = _rate_judgements(tables, focus) if tables["gaps"] else []
    raw += _quantity_judgements(tables, focus)
    if gate_on == "adjusted" and tables["adjusted"]:
        raw = [row for row in raw if not _is_adjusted(row, tables["adjusted"], bool(chosen))]
    if tables["adjusted"]:
        raw = [row | {"sentence": WITHOUT_CONTROLS + row["sentence"]} for row in raw]
    watched = scan_judgements(tables) + _monitor_judgements(tables["periods"])
    watched = [row for row in watched if focus.covers(row["metric"]) or row.get("blind")]
    return sorted(adjusted + raw + watched, key=lambda row: WORST_FIRST.index(row["verdict"]))


def _is_adjusted(raw: Record, adjusted: list[Record], is_chosen: bool) -> bool:
    """What was asked for and cannot be adjusted counts as it is, as does a group with no match."""
    metrics = metrics_behind(raw["metric"])
    own = [row for row in adjusted if row["metric"] in metrics]
    if raw["kind"] == "adverse" or (is_chosen and not own):
        return False
    return not where(own, group=raw.get("group"), declined="no_match")


def failures(judged: list[Record], fail_on: str) -> list[Record]:
    """`exceeds` fails on shown harm, and `inconclusive` on all that is not shown to be within.

    A monitor that is `blind` in its latest period fails both.
    """
    failing = {EXCEEDS} if fail_on == EXCEEDS else set(WORST_FIRST) - {WITHIN}
    return [row for row in judged if row["verdict"] in failing or row.get("blind")]


def _rate_judgements(tables: Tables, focus: Focus) -> list[Record]:
    rates = list(filter(focus.names, RATES))
    harms = [row for row in tables["harms"] if row["metric"] in rates]
    place = {(row["metric"], row["group"]): at for at, row in enumerate(tables["harms"])}

    def worst_off_first(row: Record) -> int:
        return place.get((row.get("metric", SELECTION.name), row["group"]), len(place))

    found = []
    for row in sorted(where(tables["impact"], excluded=False), key=worst_off_first):
        row = row | {"metric": SELECTION.name}
        if focus.has_impact:
            found.append(row | {"kind": "impact"})
        if row["adverse_verdict"]:
            own = {key: row[f"adverse_{key}"] for key in ("verdict", "sentence")}
            found.append(row | own | {"kind": "adverse"})
    gaps = [row | {"kind": "gaps"} for row in tables["gaps"] if row["metric"] in rates]
    # Two groups on either side of the reference can be far apart, though neither is far from it.
    reference = tables["gaps"][0]["reference"]
    gaps += [
        row | {"kind": "harms"}
        for row in harms
        if row["verdict"] == EXCEEDS and reference not in (row["group"], row["against"])
    ]
    found += sorted(gaps, key=worst_off_first)
    if len(tables["counts"]) > 2:  # the spread of two groups is their gap again
        found += [row | {"kind": "spreads"} for row in tables["spreads"] if row["metric"] in rates]
    found += [
        row | {"kind": "criteria", "sentence": criterion_sentence(row, tables["spreads"])}
        for row in tables["fairness"]
        if row["metric"] in focus.criteria
    ]
    return found
