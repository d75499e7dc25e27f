"""Put the rows of metrics that are no rates into words. They are in their own units."""

from fairboot.core.quantities import quantity
from fairboot.core.tables import Record
from fairboot.report.formats import REACHES, figures, is_missing, number, plain, with_limits
from fairboot.stats.verdicts import EXCEEDS, UNDEFINED, WITHIN

_DOUBTS = {
    "undefined": "the metric is undefined for {}",
    "no_rows": "{} has no rows",
    "one_label": "{} does not have both labels",
    "few_of_a_label": "{} has too few rows or clusters with the rarer label",
    "too_skewed": "the values are so skewed that {} has too few rows for an interval to be trusted",
    "no_match": "no stratum holds both {} and the reference",
    "few_matched": "too few rows, clusters or strata compare {} with the reference",
    "few_units": "{} has too few rows or clusters for its interval to be trusted",
    "often_undefined": "the metric is undefined in many resamples of {}",
    "no_variation": "{} shows no variation to estimate an error from, and has few rows",
}


def why_declined(record: Record) -> str:
    if not record.get("declined"):
        return ""
    return _DOUBTS[record["declined"]].format(record.get("lacking_group") or record["group"])


def _harms(metric: str, higher: str, lower: str, favorable: bool | None) -> str:
    measured = quantity(metric)
    if metric == "calibration_bias":
        return f" For their outcomes, {lower} is scored lower than {higher}."
    if measured.higher is None:
        return ""
    if who := measured.harmed(higher, lower, favorable):
        return f" It harms {who}."
    return f" It harms {lower} if a higher one is favorable, and {higher} if it is adverse."


def gap_sentence(gap: Record, favorable: bool | None) -> str:
    title, names = quantity(gap["metric"]).title, (gap["group"], gap["reference"])
    if gap["verdict"] == UNDEFINED:
        return f"The gap in {title} is undefined, because {why_declined(gap)}."
    estimate, limit = gap["estimate"], f"the tolerance of {plain(gap['tolerance'])}"
    opening = f"The {title} is the same for {names[0]} as for {names[1]}"
    if estimate:
        opening = (
            f"The {title} is {figures(abs(estimate))} {'higher' if estimate > 0 else 'lower'} for"
            f" {names[0]} than for {names[1]} ({figures(gap['rate'], estimate)} against"
            f" {figures(gap['reference_rate'], estimate)})"
        )
    if not is_missing(gap["standardized"]):
        opening += f", or {number(abs(gap['standardized']))} standard deviations"
    if gap["declined"]:
        return f"{opening}. There is no verdict, because {why_declined(gap)}."
    harms = _harms(gap["metric"], *(names if estimate > 0 else names[::-1]), favorable)
    if gap["verdict"] == EXCEEDS:
        return f"{opening}, which is beyond {limit}.{harms}"
    if gap["real"]:
        return f"{opening}: a real gap, which {REACHES[gap['verdict']]} {limit}.{harms}"
    if gap["verdict"] == WITHIN:
        return f"{opening}, which is within {limit}."
    return f"{opening}, but these rows cannot tell whether the gap is beyond {limit}."


def group_note(row: Record) -> str:
    """Why it has no verdict, or else whether its scores are shown to be miscalibrated."""
    is_off = row["joint_low"] > 0 or row["joint_high"] < 0
    if row["declined"] or row["metric"] != "calibration_bias" or not is_off:
        return why_declined(row)
    size = with_limits(row, lambda bias: f"{100 * bias:+.1f}")
    return (
        f"The scores of {row['group']} are miscalibrated: on average they are too"
        f" {'high' if row['estimate'] > 0 else 'low'}, and differ from its observed rate by {size}"
        " points."
    )


def spread_sentence(spread: Record, favorable: bool | None) -> str:
    title, why = quantity(spread["metric"]).title, why_declined(spread)
    if spread["verdict"] == UNDEFINED:
        return f"The {title} is defined for fewer than two groups, because {why}."
    opening = f"The {title} spans {figures(spread['estimate'])} across the groups"
    limit = f"the tolerance of {plain(spread['tolerance'])}"
    if spread["verdict"] == EXCEEDS:
        higher, lower = spread["higher"], spread["lower"]
        harms = _harms(spread["metric"], higher, lower, favorable)
        return (
            f"{opening}, which is beyond {limit}: most clearly, {lower} lies below {higher}.{harms}"
        )
    if spread["verdict"] == WITHIN:
        return f"{opening}, which is within {limit}."
    if why:
        return f"{opening}, but {why}, so it cannot be shown to be within {limit}."
    return f"{opening}, which may or may not exceed {limit}."
