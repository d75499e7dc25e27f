"""Put each row of the tables of estimates into words."""

from dataclasses import dataclass

from fairboot.core.metrics import NON_SELECTION, RATES, SELECTION, Rate
from fairboot.core.tables import PUBLIC, TABLES, Record, Tables
from fairboot.report.control_sentences import adjusted_impact_sentence, adjusted_sentence
from fairboot.report.formats import REACHES, is_missing, number, percent, ratio_band, spoken
from fairboot.report.quantity_sentences import (
    gap_sentence,
    group_note,
    spread_sentence,
    why_declined,
)
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHIN, Standard

_LACKS = {
    "rows": "rows",
    "positive_labels": "rows with a positive label",
    "negative_labels": "rows with a negative label",
    "positive_decisions": "positive decisions",
    "negative_decisions": "negative decisions",
    "positives": "rows with a positive label or decision",
}
_NAMES = {"group", "reference", "against", "highest", "rival", "adverse_rival", "higher", "lower"}
_NO_RATIO = {
    None: "",
    "undefined": "the metric is undefined in every resample",
    "all_withheld": "fairness is perfect in every resample, so all are withheld",
    "one_left": "only one resample is left",
    "constant_fairness": "fairness is the same in every resample",
    "constant_accuracy": "accuracy is the same in every resample",
    "beyond_logit": "a resample lies 0.5 or more from the mean, where the logit fails",
}


def why_undefined(record: Record) -> str:
    """Such as "b has no positive decisions"; empty if every rate in the record is defined."""
    if record["lacks"] is None:
        return ""
    return f"{record.get('lacking_group') or record['group']} has no {_LACKS[record['lacks']]}"


def why_no_ratio(impact: Record) -> str:
    if impact["highest_rate"] == 0:
        return "no one got the favorable decision"
    return "no other group has rows" if impact["rows"] else f"{spoken(impact['group'])} has no rows"


def _spoken(record: Record) -> Record:
    names = (key for key in (*_NAMES, "lacking_group") if isinstance(record.get(key), str))
    return record | {key: spoken(record[key]) for key in names}


def both_rates(own: float, other: float) -> str:
    """Such as "8.0% against 2.0%, or 4.00 times as high", in the digits that a small rate needs."""
    digits = 1 if max(own, other) >= 0.01 else 3
    rates = f"{percent(own, digits)}% against {percent(other, digits)}%"
    return f"{rates}, or {number(own / other)} times as high" if other else rates


@dataclass(frozen=True)
class Wording:
    """The sentences for one model and attribute."""

    standard: Standard
    favorable: bool | None

    @property
    def _limit(self) -> str:
        return f"the {100 * self.standard.tolerance:g}-point tolerance"

    @property
    def _favored(self) -> str:
        if self.favorable is False:
            return NON_SELECTION.title.replace("negative", "favorable (negative)")
        return SELECTION.title

    def _harms_if_favorable(self, group: str) -> str:
        proviso = ", if a positive decision is favorable" if self.favorable is None else ""
        return f"harms {group}{proviso}"

    def _harmed(self, rate: Rate, higher: str, lower: str) -> str:
        if (group := rate.harmed(higher, lower, self.favorable)) is not None:
            return group
        if_good, if_bad = (rate.harmed(higher, lower, good) for good in (True, False))
        return f"{if_good} if a positive decision is favorable and {if_bad} if it is adverse"

    def gap(self, gap: Record, other: str) -> str:
        """`other` is the column that names the group it is compared with."""
        rate, names, estimate = RATES[gap["metric"]], (gap["group"], gap[other]), gap["estimate"]
        if gap["verdict"] == UNDEFINED:
            return (
                f"The {rate.title} gap is undefined, because"
                f" {why_declined(gap) or why_undefined(gap)}."
            )
        opening = f"The {rate.title} is the same for {names[0]} as for {names[1]}"
        if estimate:
            size = f"{percent(abs(estimate))} points {'higher' if estimate > 0 else 'lower'}"
            rates = both_rates(gap["rate"], gap[f"{other}_rate"])
            opening = f"The {rate.title} is {size} for {names[0]} than for {names[1]} ({rates})"
        if why := why_declined(gap):
            return f"{opening}. There is no verdict, because {why}."
        who = self._harmed(rate, *(names if estimate >= 0 else names[::-1]))
        if gap["verdict"] == EXCEEDS:
            return f"{opening}, which is beyond {self._limit} and harms {who}."
        if gap["real"]:
            reach = REACHES[gap["verdict"]]
            return f"{opening}: a real gap, which {reach} {self._limit}, and harms {who}."
        if gap["verdict"] == WITHIN:
            return f"{opening}, and neither group is harmed by more than {self._limit}."
        return (
            f"{opening}, but these rows cannot tell whether either is harmed beyond {self._limit}."
        )

    def spread(self, spread: Record) -> str:
        """The extremes may be tiny groups, so it names the pair that the verdict rests on."""
        rate, found, why = RATES[spread["rate"]], spread["verdict"], why_undefined(spread)
        if found == UNDEFINED:
            return f"The {rate.title} is defined for fewer than two groups, because {why}."
        opening = (
            f"The {rate.title} spans {percent(spread['rate_spread'])} points across the groups"
        )
        if spread["metric"] != rate.name:
            opening = f"For {spread['metric'].replace('_', ' ')}, t{opening[1:]}"
        if found == EXCEEDS:
            higher, lower = spread["higher"], spread["lower"]
            return (
                f"{opening}, which is beyond {self._limit}: most clearly, {lower} lies below"
                f" {higher}, which harms {self._harmed(rate, higher, lower)}."
            )
        if found == WITHIN:
            return f"{opening}, which is within {self._limit}."
        if why:
            return f"{opening}, but {why}, so it cannot be shown to be within {self._limit}."
        if spread["metric"] != rate.name:
            return f"{opening}, and the criterion may or may not exceed {self._limit}."
        return f"{opening}, which may or may not exceed {self._limit}."

    def impact(self, row: Record) -> str:
        name, found, floor = row["group"], row["verdict"], f"{self.standard.ratio_tolerance:g}"
        if row["excluded"]:
            share = f"{100 * (self.standard.min_share or 0):g}%"
            return f"{name} has under {share} of the rows, and is left out of the impact ratios."
        if found == UNDEFINED:
            return f"The impact ratio of {name} is undefined, because {why_no_ratio(row)}."
        if name == row["highest"]:
            opening = f"{name} has the highest {self._favored}, {percent(row['rate'])}%"
        else:
            opening = (
                f"The {self._favored} of {name} is {row['ratio']:.3f} of the highest, that of"
                f" {row['highest']} ({percent(row['rate'])}% against"
                f" {percent(row['highest_rate'])}%)"
            )
        if found == EXCEEDS:
            harms = self._harms_if_favorable(name)
            said = f"{opening}, which is shown to be below {floor} and {harms}."
            if row["rival"] != row["highest"]:
                rates = both_rates(row["rate"], row["rival_rate"])
                said += f" The firmest evidence is against {row['rival']} ({rates})."
            return said
        if found == WITHIN:
            return f"{opening}, and its impact ratio is shown to be at least {floor}."
        if row["ratio"] < self.standard.ratio_tolerance:
            return f"{opening}: below {floor} as observed, but the true ratio may not be."
        return f"{opening}, but these rows cannot rule out a ratio below {floor} to {row['rival']}."

    def adverse(self, row: Record) -> str | None:
        name, found = row["group"], row["adverse_verdict"]
        if found is None:
            return None
        limit = f"the limit of {self.standard.max_adverse_ratio:g} times"
        if is_missing(row["adverse_ratio"]):
            return f"The rate of adverse decisions for {name} has no ratio to hold to {limit}."
        rates = both_rates(row["adverse_rate"], row["adverse_rival_rate"])
        opening = f"Beside {row['adverse_rival']}, {name} gets adverse decisions at {rates}, which"
        return {
            EXCEEDS: f"{opening} is beyond {limit} and {self._harms_if_favorable(name)}.",
            WITHIN: f"{opening} is within {limit}.",
            INCONCLUSIVE: f"{opening} may or may not exceed {limit}.",
        }[found]

    def impact_on_reference(self, gap: Record) -> str | None:
        name, reference, found = gap["group"], gap["reference"], gap["impact_verdict"]
        if found is None:
            return None
        if found == UNDEFINED:
            why = why_undefined(gap) or f"no one in {reference} got the favorable decision"
            return f"The ratio of {name} to the reference is undefined, because {why}."
        ratio, band = gap["impact_ratio"], ratio_band(self.standard.ratio_tolerance)
        opening = (
            f"The {self._favored} of {name} is {ratio:.2f} times that of the reference, {reference}"
        )
        harms = self._harms_if_favorable(name if ratio < 1 else reference)
        return {
            EXCEEDS: f"{opening}, which is outside {band} and {harms}.",
            WITHIN: f"{opening}, which is inside {band}.",
            INCONCLUSIVE: f"{opening}, but these rows cannot tell whether that is inside {band}.",
        }[found]

    def lowest_impact(self, spread: Record, impact: list[Record]) -> str | None:
        found, floor = spread["impact_verdict"], f"the floor of {self.standard.ratio_tolerance:g}"
        if found is None:
            return None
        if found == UNDEFINED:
            return "The impact ratio is undefined, because no one got the favorable decision."
        opening = f"The lowest {self._favored} is {spread['impact_ratio']:.2f} times the highest"
        if found == EXCEEDS:
            surest = min(
                (row for row in impact if row["verdict"] == EXCEEDS), key=lambda r: r["high"]
            )
            harms = self._harms_if_favorable(spoken(surest["group"]))
            return f"{opening}, which is below {floor} and most clearly {harms}."
        reach = "is above" if found == WITHIN else "may or may not be below"
        return f"{opening}, which {reach} {floor}."

    def _any_gap(self, gap: Record) -> str:
        if gap["metric"] in RATES:
            return self.gap(gap, "reference")
        return gap_sentence(gap, self.favorable)

    def _of(self, name: str, record: Record, tables: Tables) -> Record:
        match name:
            case "groups":
                return {"note": why_undefined(record)}
            case "gaps":
                return {
                    "sentence": self.gap(record, "reference"),
                    "impact_sentence": self.impact_on_reference(record),
                }
            case "harms":
                return {"sentence": self.gap(record, "against")}
            case "impact":
                return {"sentence": self.impact(record), "adverse_sentence": self.adverse(record)}
            case "spreads":
                return {
                    "sentence": self.spread(record),
                    "impact_sentence": self.lowest_impact(record, tables["impact"]),
                }
            case "quantity_groups":
                return {"note": group_note(record)}
            case "quantity_gaps":
                return {"sentence": gap_sentence(record, self.favorable)}
            case "strata":
                return {"sentence": f"In {record['stratum']}, t{self._any_gap(record)[1:]}"}
            case "adjusted" | "adjusted_extremes":
                return {
                    "sentence": adjusted_sentence(record, self._any_gap(record)),
                    "impact_sentence": adjusted_impact_sentence(
                        record, self.standard.ratio_tolerance
                    ),
                }
            case "quantity_spreads":
                return {"sentence": spread_sentence(record, self.favorable)}
            case "ftest":
                return {"reason": _NO_RATIO[record["cause"]]}
        return {}

    def added_to(self, tables: Tables) -> Tables:
        """The tables with their columns of words, which complete their definitions."""
        worded = {}
        for name, records in tables.items():
            worded[name] = records
            kind = name.removeprefix(PUBLIC)
            if table := TABLES.get(kind.removeprefix("quantity_")):
                whole = map(table.filled, records)
                worded[name] = table.conform(
                    [row | self._of(kind, _spoken(row), tables) for row in whole]
                )
        return worded


def worded_comparisons(records: list[Record]) -> list[Record]:
    table = TABLES["comparisons"]
    return table.conform(
        [
            table.filled(row) | {"groups_left_out": ", ".join(row["groups_left_out"])}
            for row in records
        ]
    )
