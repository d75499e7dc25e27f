"""Put the gaps with controls into words."""

from fairboot.core.metrics import RATES
from fairboot.core.tables import Record
from fairboot.report.formats import figures, number, p_value, ratio_band, signed
from fairboot.report.quantity_sentences import why_declined
from fairboot.stats.verdicts import EXCEEDS, UNDEFINED, WITHIN

LIKE_WITH_LIKE = "Like with like, "
STRATA_DIFFER = 0.05


def in_units(record: Record, key: str = "estimate") -> str:
    """A signed gap: in points for a rate."""
    if record["metric"] in RATES:
        return f"{signed(record[key])} points"
    return f"{'+' if record[key] > 0 else ''}{figures(record[key])}"


def adjusted_sentence(record: Record, as_a_gap: str) -> str:
    """`as_a_gap` is what would be said of the same figures without controls."""
    said = [f"{LIKE_WITH_LIKE}t{as_a_gap[1:]}"]
    if record["reversed"]:
        said.append(
            f"The controls reverse the gap, from {in_units(record, 'raw_estimate')} to"
            f" {in_units(record)}."
        )
    if record["heterogeneity_p"] < STRATA_DIFFER:
        shown = p_value(record["heterogeneity_p"])
        said.append(
            f"The strata differ (p {shown if shown[0] == '<' else f'= {shown}'}), so this average"
            " may hide larger gaps in some."
        )
    if record["rows_unmatched"] and record["rows_used"]:
        rows = record["rows_used"] + record["rows_unmatched"]
        said.append(f"{record['rows_unmatched']:,} of {rows:,} rows had no one to compare with.")
    if record["rows_unmatched"] > record["rows_used"]:
        said.append("Wider strata, such as bands of a number (--cut), would compare more rows.")
    return " ".join(said)


def adjusted_impact_sentence(record: Record, floor: float) -> str | None:
    name, reference, found = record["group"], record["reference"], record["impact_verdict"]
    if found is None:
        return None
    if found == UNDEFINED:
        why = why_declined(record) or f"no one in {reference} got the favorable decision"
        return f"{LIKE_WITH_LIKE}the ratio of {name} to {reference} is undefined, because {why}."
    if (ratio := record["impact_ratio"]) > 1:  # the worse off comes first
        name, reference, ratio = reference, name, 1 / ratio
    opening = (
        f"{LIKE_WITH_LIKE}{name} gets the favorable decision {ratio:.3f} times as often as"
        f" {reference}"
    )
    if record["shortfall"] >= 0.5:
        opening += f", a shortfall of {number(record['shortfall'], 0)}"
    band = ratio_band(floor)
    if found in (EXCEEDS, WITHIN):
        return f"{opening}. That is {'outside' if found == EXCEEDS else 'inside'} {band}."
    return f"{opening}. These rows cannot tell whether that is inside {band}."
