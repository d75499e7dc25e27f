"""Each comparison of two groups in the tables, in one form: the worse off, and how surely."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from math import log

from fairboot.core.metrics import SELECTION
from fairboot.core.quantities import group_metric
from fairboot.core.tables import NAN, PUBLIC, Record
from fairboot.report.formats import is_missing
from fairboot.report.monitor_checks import series_of_all_models
from fairboot.report.naming import where
from fairboot.report.results import Results, about, grouped, subject
from fairboot.stats.critical import widening
from fairboot.stats.verdicts import EXCEEDS, INCONCLUSIVE, UNDEFINED, WITHHELD, WITHIN, verdict

GAP, ADJUSTED, SUBGROUP, PERIOD, CUT_OFF = "gap", "adjusted", "subgroup", "period", "cut-off"
REST = "everyone else"


class Gravity(IntEnum):
    BEYOND = 0
    REAL = 1  # and perhaps beyond the limit
    BEYOND_AS_OBSERVED = 2
    REAL_WITHIN = 3
    OPEN = 4
    NO_VALUE = 5
    INSIDE = 6


@dataclass(frozen=True, eq=False)
class Claim:
    """One group against another, in one metric of one model.

    Attributes
    ----------
    record
        The row that it comes from.
    sides, values
        The two groups and their metrics, the worse off first.
    interval
        A gap's size, or else the first value ÷ the second; and the limits of that.
    limit
        What that is held to.
    decisions
        For a ratio of selection rates, the kind that it counts: "favorable" or "adverse".
    """

    record: Record
    source: str
    metric: str
    sides: tuple[str, str]
    values: tuple[float, float]
    interval: tuple[float, float, float]
    limit: float
    verdict: str
    is_ratio: bool = False
    decisions: str | None = None

    @property
    def has_floor(self) -> bool:
        """Whether it must stay above its limit."""
        return self.is_ratio and self.limit < 1

    @property
    def _from_equality(self) -> tuple[float, float]:
        """How far the estimate lies from no difference, and its nearer limit."""
        estimate, low, high = self.interval
        if not self.is_ratio:
            return estimate, low
        ratio, near = (estimate, high) if estimate <= 1 else (1 / estimate, 1 / max(low, 1e-300))
        return (-log(ratio), -log(near)) if ratio > 0 else (1.0, 1 - near)

    def is_real(self, alpha: float, families: int = 1) -> bool:
        """Whether it stays apart from equality as the pick of so many families of intervals."""
        distance, near = self._from_equality
        stretch = widening(alpha / (self.record.get("adjusted_for") or 1), families)
        return bool(self.record.get("alarm")) or distance > stretch * (distance - near)

    @property
    def reach(self) -> float:
        """Its size, on a scale on which those of other metrics can be ranked."""
        distance = self._from_equality[0]
        return distance / self.limit if self.limit and not self.is_ratio else distance

    @property
    def stands_apart(self) -> bool:
        """Whether its own interval excludes equality."""
        return self.gravity in (Gravity.BEYOND, Gravity.REAL, Gravity.REAL_WITHIN)

    @property
    def standing(self) -> float:
        """The worse-off side's value, signed so that the lower is the worse."""
        worse, better = self.values
        return worse if worse < better else -worse

    @property
    def gravity(self) -> Gravity:
        if self.verdict in (EXCEEDS, UNDEFINED):
            return Gravity.BEYOND if self.verdict == EXCEEDS else Gravity.NO_VALUE
        if self._from_equality[1] > 0:
            return Gravity.REAL_WITHIN if self.verdict == WITHIN else Gravity.REAL
        if self.verdict == WITHIN:
            return Gravity.INSIDE
        estimate = self.interval[0]
        is_beyond = estimate < self.limit if self.has_floor else estimate > self.limit
        return Gravity.BEYOND_AS_OBSERVED if is_beyond else Gravity.OPEN


def _is_worse_off(row: Record, values: tuple[float, float], favorable: bool | None) -> bool:
    """Whether the first side is. An unsaid `favorable` is taken as true."""
    metric = group_metric(row["metric"])
    if row["metric"] == "calibration_bias":
        return not abs(values[0]) < abs(values[1])
    harmed = metric.harmed("higher", "lower", favorable is not False)
    return harmed is None or (harmed == "higher") == (row["estimate"] > 0)


def _of_gap(results: Results, row: Record, source: str, other: str = "reference") -> Claim:
    sides, values = (row["group"], row[other]), (row["rate"], row[f"{other}_rate"])
    if not _is_worse_off(row, values, results.favorable(row["dataset"])):
        sides, values = sides[::-1], values[::-1]
    size = row["estimate"], row["low"], row["high"]
    if row["estimate"] < 0:
        size = -row["estimate"], -row["high"], -row["low"]
    limit = row.get("tolerance", results.config["tolerance"])
    return Claim(row, source, row["metric"], sides, values, size, limit, row["verdict"])


def _as_ratio(gap: Claim, keys: tuple[str, str, str], floor: float) -> Claim:
    """The same two groups, as the lower ÷ the higher."""
    ratio, low, high = (gap.record[key] for key in keys)
    if is_missing(ratio) and not is_missing(low):  # its denominator is 0
        ratio, high = float("inf"), float("inf")
    if ratio > 1:
        ratio, low, high = 1 / ratio, 1 / high, 1 / low if low else float("inf")
    found = verdict(low, high, floor, 1 / floor)
    return replace(gap, interval=(ratio, low, high), limit=floor, verdict=found, is_ratio=True)


def _of_gaps(results: Results) -> Iterator[Claim]:
    floor, references = results.config["ratio_tolerance"], {}
    for row in results.pooled("gaps") + results.pooled("quantity_gaps"):
        references[subject(row)] = row["reference"]
        yield _of_gap(results, row, GAP)
    for row in results.tables["harms"]:
        gap = _of_gap(results, row, GAP, "against")
        # A gap to the reference is there already, with a narrower interval.
        if references[subject(row)] not in gap.sides:
            yield gap
        if f"{row['metric']}_ratio" in results.chosen:
            yield _as_ratio(gap, ("ratio", "ratio_low", "ratio_high"), floor)
    groups = grouped(results.tables["quantity_groups"], "metric", "group")
    for row in results.tables["quantity_spreads"]:
        pair = row["higher"], row["lower"]
        if row["verdict"] == EXCEEDS and references[subject(row)] not in pair:
            high, low = (
                own["estimate"] for name in pair for own in about(groups[row["metric"], name], row)
            )
            sides = {"group": pair[0], "rate": high, "against": pair[1], "against_rate": low}
            # Another group may be too small to judge, which takes nothing from this pair's breach.
            shown = {"estimate": high - low, "declined": None}
            yield _of_gap(results, row | sides | shown, GAP, "against")


def _of_impact(results: Results) -> Iterator[Claim]:
    least_adverse = {
        subject(row): row["group"]
        for row in reversed(results.tables["impact"])
        if row["adverse_rate"] == row["lowest_adverse_rate"]
    }
    for row in results.tables["impact"]:
        if row["excluded"] and row["verdict"] != WITHHELD:
            continue
        if row["group"] != row["highest"] or row["verdict"] == UNDEFINED:
            yield Claim(
                row,
                GAP,
                SELECTION.name,
                (row["group"], row["highest"]),
                (row["rate"], row["highest_rate"]),
                (row["ratio"], row["low"], row["high"]),
                results.config["ratio_tolerance"],
                row["verdict"],
                True,
                "favorable",
            )
        lowest = row["lowest_adverse_rate"]
        if row["adverse_verdict"] in (EXCEEDS, INCONCLUSIVE) and row["adverse_rate"] > lowest:
            ratio = row["adverse_rate"] / lowest if lowest else float("inf")
            yield Claim(
                row,
                GAP,
                SELECTION.name,
                (row["group"], least_adverse[subject(row)]),
                (row["adverse_rate"], lowest),
                (ratio, row["adverse_low"], row["adverse_high"]),
                results.config["max_adverse_ratio"],
                row["adverse_verdict"],
                True,
                "adverse",
            )


def _of_controls(results: Results) -> Iterator[Claim]:
    for row in results.tables["adjusted"] + results.tables["adjusted_extremes"]:
        yield (gap := _of_gap(results, row, ADJUSTED))
        if row["impact_verdict"] not in (None, UNDEFINED, WITHHELD) and not row["declined"]:
            keys = ("impact_ratio", "impact_low", "impact_high")
            ratio = _as_ratio(gap, keys, results.config["ratio_tolerance"])
            if results.favorable(row["dataset"]) is False:
                ratio = replace(ratio, values=(1 - gap.values[0], 1 - gap.values[1]))
            yield replace(ratio, decisions="favorable")


def _of_scans(results: Results) -> Iterator[Claim]:
    """A subgroup comes first even if it is the better off, since it is what was found."""
    for row in results.tables["subgroups"]:
        sides = {"group": row["subgroup"], "against": REST, "against_rate": row["rest"]}
        claim = _of_gap(results, row | sides, SUBGROUP, "against")
        yield replace(claim, sides=(row["subgroup"], REST), values=(row["rate"], row["rest"]))


def _of_monitors(results: Results) -> Iterator[Claim]:
    for rows in series_of_all_models(results):
        compared = [row for row in rows if row["n"] and row["reference_n"]]
        row = (compared or rows)[-1]
        row = row | {"rate": row["span_rate"], "reference_rate": row["span_reference_rate"]}
        if row["alarm"] and row["verdict"] != WITHHELD:
            row |= {"estimate": row["since_estimate"], "low": NAN, "high": NAN}
            row |= {"verdict": EXCEEDS, "from_the_start": row["since"] == compared[0]["period"]}
        yield _of_gap(results, row, PERIOD)


def _of_cut_offs(results: Results) -> Iterator[Claim]:
    """For a score with no decisions, and no breach of its own: each gap where it is gravest.

    A round cut-off comes first if it shows as much, so that a page can say the same.
    """
    gaps = results.tables["quantity_gaps"]
    measured = set(map(subject, gaps))
    answered = set(map(subject, results.tables["counts"] + where(gaps, verdict=EXCEEDS)))
    rows = [row | {"is_round": False} for row in results.tables["thresholds"]]
    rows += [row | {"is_round": True} for row in results.tables[f"{PUBLIC}thresholds"]]
    rows = [row for row in rows if subject(row) not in answered and row["verdict"] != UNDEFINED]
    if results.chosen:
        rows = [row for row in rows if row["metric"] in results.rates or not measured]
    for path in grouped(rows, "dataset", "learner", "attribute", "metric", "group").values():
        claims = [_of_gap(results, row, CUT_OFF) for row in path]
        claim = min(claims, key=lambda x: (x.gravity, not x.record["is_round"], -x.interval[1]))
        if claim.gravity <= Gravity.REAL or subject(claim.record) not in measured:
            yield claim


def every_claim(results: Results) -> list[Claim]:
    sources = (_of_monitors, _of_scans, _of_gaps, _of_impact, _of_controls, _of_cut_offs)
    return [claim for source in sources for claim in source(results)]
