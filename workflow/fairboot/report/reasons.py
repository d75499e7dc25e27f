"""Why a contrast has no verdict, and what would give it one."""

from fairboot.core.contrast import Contrast, FurtherRows, Reason
from fairboot.core.records import is_missing
from fairboot.core.scopes import Part, Period
from fairboot.findings.claims import Claim
from fairboot.limits import MAX_REGRESSION_CELLS, MAX_REGRESSION_TERMS
from fairboot.report.formats import quoted, rough

_REASONS = {
    "rows": "{} has no rows",
    "positive_labels": "{} has nobody with a positive label",
    "negative_labels": "{} has nobody with a negative label",
    "positive_decisions": "{} has no positive decisions",
    "negative_decisions": "{} has no negative decisions",
    "positives": "{} has nobody with a positive label or decision",
    "undefined": "the metric has no value for {}",
    "no_rows": "{} has no rows",
    "one_label": "{} does not have both labels",
    "few_of_a_label": "{} has too few rows or clusters with the rarer label",
    "too_skewed": "the values are so skewed that {} has too few rows for an interval to be trusted",
    "no_match": "nobody in {} is like anyone in the reference",
    "little_overlap": "the controls all but tell {} from the reference, so too few are alike",
    "many_unmatched": "over a quarter of {} have nobody comparable",
    "scores_apart": "the scores of {} hardly overlap with the reference's",
    "hardly_varies": "the probabilities of {} hardly vary, and so do not tell it from the others",
    "too_unsure": "too few of the rows that count are likely to be {}",
    "other_classes": "{} and the reference do not have the same classes to average over",
    "collinear": "other terms imply it",
    "one_decision": "everyone in it who could be compared got the same decision",
    "separated": "the group and the controls foretell some decisions perfectly",
    "no_reference": "no row of the reference has every control",
    "too_large": (
        f"it would take over {MAX_REGRESSION_TERMS:,} terms, or {MAX_REGRESSION_CELLS:,} rows ×"
        " terms"
    ),
    "not_adjustable": "the controls cannot adjust it",
    "few_matched": "too few rows, clusters or strata compare {} with the reference",
    "few_units": "{} has too few rows or clusters for its interval to be trusted",
    "often_undefined": "the metric is undefined in many resamples of {}",
    "no_variation": "{} shows no variation to estimate an error from, and has few rows",
    "too_early": "there are too few rows so far",
    "no_usable_rows": "no usable rows: mend them, or leave it out until it is complete",
    "no_reference_rows": "no rows of the reference, {}: check its spelling, or name another",
}


def why(reason: Reason | None) -> str:
    """Such as "“b” has no positive decisions"; empty if there is nothing to say."""
    return _REASONS.get(reason.code, "").format(quoted(reason.group or "")) if reason else ""


def why_no_value(claim: Claim) -> str:
    contrast = claim.contrast
    if claim.scope is Period:
        return f"no period has rows of both {' and '.join(map(quoted, claim.names))} for it"
    where = f" for {quoted(contrast.scope.name)}" if isinstance(contrast.scope, Part) else ""
    if because := why(contrast.declined):
        return because + where
    if contrast.group.rows == 0:
        return f"{quoted(contrast.group.name)} has no rows{where}"
    if contrast.other.value == 0:
        return f"no one got the {contrast.decisions} decision"
    return "no other group has rows"


def rows_needed(further: FurtherRows, sides: tuple[str, str]) -> str:
    """Empty if nothing feasible would do."""
    if is_missing(further.rows):
        return ""
    has_clusters = not is_missing(further.clusters)
    counts = further[2:] if has_clusters else further[:2]
    unit = "clusters with" if has_clusters else "people in"
    needs = dict(zip(sides, counts, strict=True))
    return " and ".join(
        f"{rough(count)} more {unit} {quoted(side)}" for side, count in needs.items() if count
    )


def further_rows(contrast: Contrast) -> str:
    sides = contrast.group.name, (contrast.rival or contrast.other).name
    return rows_needed(contrast.to_settle, sides)
