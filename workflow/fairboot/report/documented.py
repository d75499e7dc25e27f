"""The tables that docs/tables.md describes. Those of comparisons are projections of contrasts."""

from collections import defaultdict
from dataclasses import replace

from fairboot.core.analysis import Analysis
from fairboot.core.contrast import EXCLUDED, Against, Contrast, Reason, Side, against, within
from fairboot.core.interval import Interval
from fairboot.core.metrics import CRITERIA, DENOMINATORS, NAMED_CRITERIA
from fairboot.core.quantities import CALIBRATION, is_quantity
from fairboot.core.records import MODEL_KEYS, PUBLIC, Record, Tables, is_missing, subject
from fairboot.core.scopes import (
    OVERALL,
    Adjusted,
    OneClass,
    Part,
    Period,
    Raw,
    Search,
    Spread,
    Stage,
    Stratum,
    Subgroup,
)
from fairboot.core.verdicts import EXCEEDS, WITHHELD
from fairboot.findings.claims import RATIOS
from fairboot.findings.gate import is_below_four_fifths, standing
from fairboot.report.definitions import TABLES
from fairboot.report.formats import in_own_units, quoted
from fairboot.report.reasons import why
from fairboot.report.sentences import sentence

PROJECTED = (
    "gaps",
    "impact",
    "harms",
    "spreads",
    "adjusted",
    "adjusted_extremes",
    "strata",
    "stages",
    "stage_gaps",
    "classes",
    "subgroups",
    "periods",
)
_OF_RAW = {Against.REFERENCE: "gaps", Against.SUREST: "harms", Against.HIGHEST: "impact"}
_OF_STAGE = {Against.REFERENCE: "stage_gaps", Against.HIGHEST: "stages"}
_OF_SCOPES = {Stratum: "strata", Subgroup: "subgroups", Period: "periods"}
_OF_JUDGED = {
    Raw: "spreads",
    Spread: "spreads",
    Adjusted: "adjusted",
    Search: "reach",
    Stage: "stage_gaps",
    OneClass: "classes",
}
_NO_RIVAL = Side("")
_NO_RATIO = {
    None: "",
    "undefined": "the metric is undefined in every resample",
    "all_withheld": "fairness is perfect in every resample, so all are withheld",
    "one_left": "only one resample is left",
    "constant_fairness": "fairness is the same in every resample",
    "constant_accuracy": "accuracy is the same in every resample",
    "beyond_logit": "a resample lies 0.5 or more from the mean, where the logit fails",
}


def table_of(contrast: Contrast) -> str | None:
    """The table in which it has a row. Some ratios only add columns to another's row."""
    scope = contrast.scope
    if isinstance(scope, Spread):
        criterion = NAMED_CRITERIA.get(contrast.metric)
        is_listed = criterion.form == "difference" if criterion else contrast.metric not in CRITERIA
        return "spreads" if is_listed and not contrast.decisions else None
    if isinstance(scope, Raw):
        return _OF_RAW.get(contrast.against)
    if isinstance(scope, Stage):
        return _OF_STAGE.get(contrast.against)
    if isinstance(scope, OneClass):
        return "classes" if contrast.against == Against.REFERENCE else None
    if isinstance(scope, Adjusted) and not contrast.decisions:
        return "adjusted" if contrast.against == Against.REFERENCE else "adjusted_extremes"
    return _OF_SCOPES.get(type(scope))


def _of_reason(reason: Reason | None) -> Record:
    if reason is None or reason.code == WITHHELD:
        return {}
    key = "lacks" if reason.code in DENOMINATORS else "declined"
    return {"lacking_group": reason.group, key: reason.code}


def _of_scope(contrast: Contrast) -> Record:
    group, other = contrast.group, contrast.other
    match scope := contrast.scope:
        case Spread():
            names = {"higher": group.name or None, "lower": other.name or None}
            return names | {
                "rate": scope.rate,
                "rate_spread": scope.rate_spread,
                "groups_undefined": scope.undefined,
            }
        case Adjusted():
            return vars(scope) | {"raw_estimate": scope.raw_gap}
        case Stratum(name, other_controls):
            return {"stratum": name, "other_controls": other_controls}
        case Stage(name):
            return {"stage": name}
        case OneClass(name):
            return {"class": name}
        case Subgroup(wider):
            return {"subgroup": group.name, "rest": other.value, "within": wider}
        case Period():
            return (
                {"period": scope.name, "alarm": scope.since is not None, "since": scope.since}
                | {"since_estimate": scope.since_gap, "recent_periods": scope.recent}
                | {"span_rate": group.value, "span_reference_rate": other.value}
                | {f"period_{end}": value for end, value in scope.gap.columns().items()}
                | scope.level.columns("rate")
                | scope.other_level.columns("reference_rate")
            )
    return {}


def _of_impact(contrast: Contrast) -> Record:
    """Against the highest. The row's limits are those of its ratio."""
    rival = contrast.rival or _NO_RIVAL
    further = contrast.to_settle
    is_shown = contrast.verdict != WITHHELD
    return {
        "rows": contrast.group.rows,
        "selected": contrast.group.hits,
        "highest": contrast.other.name or None,
        "highest_rate": contrast.other.value,
        "low": contrast.ratio.low,
        "high": contrast.ratio.high,
        "below_four_fifths": is_below_four_fifths(contrast) if is_shown else None,
        "rival": rival.name or None,
        "rival_rate": rival.value,
        "more_rival_rows": further.other_rows,
        "more_rival_clusters": further.other_clusters,
        "excluded": contrast.reason == EXCLUDED if is_shown else None,
    }


def _defined(ratio: Interval) -> Interval:
    """A ratio to 0 has a lower limit, which a verdict may rest on, but is no number."""
    return Interval(*[ratio.estimate] * 3) if is_missing(ratio.estimate) else ratio


def _decided_by(contrast: Contrast) -> str | None:
    limits = {"ratio" if scale in RATIOS else "tolerance" for scale in contrast.deciding}
    return "both" if len(limits) > 1 else min(limits, default=None)


def columns(contrast: Contrast) -> Record:
    """Its figures, under every name that some table gives them."""
    group, other = contrast.group, contrast.other
    further = contrast.to_settle
    record = {
        "group": group.name,
        "reference": other.name,
        "against": other.name,
        "metric": contrast.metric,
        "rate": group.value,
        "reference_rate": other.value,
        "against_rate": other.value,
        "n": group.rows,
        "reference_n": other.rows,
        "verdict": contrast.verdict if contrast.limits.bands else None,
        "decided_by": _decided_by(contrast),
        "judged": contrast.is_judged,
        "logged": contrast.is_logged,
        "tolerance": contrast.tolerance,
        "adjusted_for": contrast.family.size * contrast.family.sets,
        "p_value": contrast.p_value,
        "shortfall": contrast.shortfall,
        "detectable_gap": contrast.detectable_gap,
        "more_rows": further.rows,
        "more_reference_rows": further.other_rows,
        "more_clusters": further.clusters,
        "more_reference_clusters": further.other_clusters,
        **contrast.difference.columns(),
        **_defined(contrast.ratio).columns("ratio"),
        **_defined(contrast.complement).columns("complement_ratio"),
        **contrast.standardized.columns("standardized"),
        **_of_reason(contrast.declined),
        **_of_scope(contrast),
    }
    if contrast.against == Against.HIGHEST:
        record |= _of_impact(contrast)
    elif contrast.against != Against.EACH_OTHER and contrast.verdict != WITHHELD:
        record |= {"real": contrast.real, "harmed": contrast.harmed}
    return record


def judgement(contrast: Contrast) -> Record:
    """One that a gate looks at. Its `kind` is its table; those of `adverse` are in `impact`."""
    is_adverse = contrast.decisions == "adverse"
    kind = (
        "adverse"
        if is_adverse
        else table_of(contrast) or _OF_JUDGED.get(type(contrast.scope), "periods")
    )
    attribute = contrast.subject.attribute
    return ({"attribute": attribute} if attribute else {}) | {"kind": kind} | columns(contrast)


def _ratio_columns(contrast: Contrast) -> Record:
    """What a ratio of decisions adds to the row of the same groups."""
    prefix = "adverse" if contrast.decisions == "adverse" else "impact"
    ratio = contrast.ratio
    record: Record = {"shortfall": contrast.shortfall}
    if prefix == "adverse":
        rival = contrast.rival if contrast.verdict == EXCEEDS and contrast.rival else contrast.other
        record = {"adverse_rate": contrast.group.value, "lowest_adverse_rate": contrast.other.value}
        record |= {"adverse_rival": rival.name or None, "adverse_rival_rate": rival.value}
        ratio = Interval() if ratio.low == 0 else ratio  # nobody got the adverse decision
    record |= zip((f"{prefix}_ratio", f"{prefix}_low", f"{prefix}_high"), ratio, strict=True)
    if contrast.limits.bands and contrast.reason != EXCLUDED:
        record |= {f"{prefix}_verdict": contrast.verdict, f"{prefix}_sentence": sentence(contrast)}
    return record


def _row_key(contrast: Contrast) -> tuple:
    against = Against.HIGHEST if contrast.against == Against.LOWEST else contrast.against
    group = None if against == Against.EACH_OTHER else contrast.group.name
    scope = contrast.scope if isinstance(contrast.scope, Part) else type(contrast.scope)
    return contrast.subject, contrast.split, scope, against, contrast.metric, group


def rates_first(name: str, rows: list[Record]) -> list[Record]:
    """The order of a table that holds both rates and other quantities."""
    if name not in ("groups", "gaps", "harms", "spreads"):
        return rows
    return sorted(rows, key=lambda row: is_quantity(row["metric"]))


def projected(contrasts: list[Contrast]) -> Tables:
    ratios = {_row_key(x): x for x in contrasts if x.decisions and table_of(x) is None}
    tables: Tables = {name: [] for name in PROJECTED}
    for contrast in contrasts:
        if (name := table_of(contrast)) is None:
            continue
        blank = TABLES[name].blank
        record = columns(contrast)
        if "sentence" in blank:
            record["sentence"] = sentence(contrast)
        if ratio := ratios.get(_row_key(contrast)):
            record |= _ratio_columns(ratio)
        row: Record = dict(zip(MODEL_KEYS, contrast.subject.model, strict=True))
        row |= {"split": contrast.split, "attribute": contrast.subject.attribute}
        row |= {key: record.get(key, missing) for key, missing in blank.items()}
        tables[name].append(row)
    if funnels := set(map(subject, tables["stages"])):
        overall = (row for row in tables["impact"] if subject(row) in funnels)
        tables["stages"] = TABLES["stages"].conform(
            [*tables["stages"], *(row | {"stage": OVERALL} for row in overall)]
        )
    return {name: rates_first(name, rows) for name, rows in tables.items()}


def is_miscalibrated(level: Record) -> bool:
    """For a row of `groups`."""
    return level["metric"] == CALIBRATION and (level["joint_low"] > 0 or level["joint_high"] < 0)


def _note(level: Record) -> str:
    """Why a group's metric has no interval, or else whether its scores are miscalibrated."""
    if code := level["lacks"] or level["declined"]:
        return why(Reason(code, level["group"]))
    if not is_miscalibrated(level):
        return ""
    size = in_own_units(level, sign=True)
    return (
        f"The scores of {quoted(level['group'])} are miscalibrated: on average they are too"
        f" {'high' if level['estimate'] > 0 else 'low'}, and differ from its observed rate by"
        f" {size}."
    )


def _words(name: str, row: Record) -> Record:
    match name:
        case "groups":
            return {"note": _note(row)}
        case "ftest":
            return {"reason": _NO_RATIO[row["cause"]]}
        case "comparisons" | "across_comparisons":
            return {"groups_left_out": ", ".join(row["groups_left_out"])}
    return {}


def worded(tables: Tables) -> Tables:
    """The estimators' own tables, with their columns of words, and every column in its place."""
    whole: Tables = defaultdict(list, tables)
    for name, rows in tables.items():
        if definition := TABLES.get(name.removeprefix(PUBLIC)):
            filled = (definition.blank | row for row in rates_first(name, rows))
            whole[name] = definition.conform([row | _words(name, row) for row in filled])
    return whole


def with_standing_gaps(across_splits: list[Record], contrasts: list[Contrast]) -> list[Record]:
    """That table, with each gap as the findings and the gate have it."""
    gaps = {
        (gap.subject, f"{gap.metric}_gap", gap.group.name): gap
        for gap in against(within(standing(contrasts), Raw), Against.REFERENCE)
    }
    rows = []
    for row in across_splits:
        if gap := gaps.get((subject(row), row["metric"], row["group"])):
            judged = {"verdict": gap.verdict, "real": gap.real, "harmed": gap.harmed}
            row = row | gap.difference.columns() | judged | {"sentence": sentence(gap)}
        rows.append(row)
    return rows


def every_table(analysis: Analysis) -> Tables:
    """Of an analysis that is `with_words`."""
    return defaultdict(list, analysis.tables | projected(analysis.contrasts))


def with_words(analysis: Analysis) -> Analysis:
    return replace(analysis, tables=worded(analysis.tables))
