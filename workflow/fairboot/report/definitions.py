"""Every table that fairboot gives, with its columns. docs/tables.md is written from this."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple

from fairboot.core.records import BASELINE_KEYS, LEADING, MODEL_KEYS, NAN, STUDY_KEYS, Record


class Column(NamedTuple):
    """Columns that share a type and a meaning. Any of them may be missing, as None or NaN."""

    names: str
    type: type
    meaning: str


@dataclass(frozen=True)
class TableDefinition:
    about: str
    columns: tuple[Column, ...]
    leading: tuple[str, ...] = STUDY_KEYS  # in a study

    @cached_property
    def types(self) -> dict[str, type]:
        return {name: column.type for column in self.columns for name in column.names.split()}

    @cached_property
    def blank(self) -> Record:
        """A record in which every column is missing."""
        return {name: NAN if kind is float else None for name, kind in self.types.items()}

    def conform(self, records: list[Record]) -> list[Record]:
        """The records with their columns in order. A column too many or too few is a fault."""
        if not records:
            return []
        names = [key for key in LEADING if key in records[0]] + list(self.types)
        for record in records:
            if len(record) != len(names):
                raise KeyError(f"columns out of place: {sorted(record.keys() ^ set(names))}")
        return [{name: record[name] for name in names} for record in records]


def _table(
    about: str, *columns: tuple[str, type, str], leading: tuple[str, ...] = STUDY_KEYS
) -> TableDefinition:
    return TableDefinition(about, tuple(Column(*column) for column in columns), leading)


_GROUP = ("group", str, "The group.")
_METRIC = ("metric", str, "The metric.")
_VERDICT = ("verdict", str, "`exceeds`, `within`, `inconclusive` or `undefined`.")
_DECIDED = (
    "decided_by",
    str,
    "The limit that is broken or, if it is `inconclusive`, not shown to hold: `tolerance`,"
    " `ratio` or `both`.",
)
_JUDGED = ("judged", bool, "Whether the findings and a gate look at its metric.")
_COMPLEMENT = (
    "complement_ratio complement_ratio_low complement_ratio_high",
    float,
    "The ratio of 1 − each rate, where a limit applies to that too.",
)
_LOGGED = ("logged", bool, "Whether its values and gaps are natural logarithms, as with `log`.")
_SENTENCE = ("sentence", str, "The row in words.")
_REAL = ("real", bool, "Whether the interval excludes 0.")
_HARMED = ("harmed", str, "Whom a real gap harms, if that is known.")
_ADJUSTED = ("adjusted_for", int, "How many comparisons the interval is widened for.")
_LACKS = (
    "lacks",
    str,
    "Why a rate is undefined: the group has no `rows`, `positive_labels`, `negative_labels`,"
    " `positive_decisions`, `negative_decisions`, or `positives` of either kind.",
)
_LACKING = ("lacking_group", str, "A group whose rate is undefined.")
_UNDEFINED = ("groups_undefined", int, "Groups left out because their rate is undefined.")
_DECLINED = (
    "declined",
    str,
    "Why it gets no verdict, if the interval cannot bear one. The sentence or note says it"
    " in words.",
)
_TOLERANCE = ("tolerance", float, "The one that it is held to, in its own units.")
_STANDARDIZED = (
    "standardized standardized_low standardized_high",
    float,
    "For a `value`: the gap ÷ the two groups' standard deviation, of the values or of their"
    " errors.",
)
_COMPARED = (
    _METRIC,
    ("value baseline_value", float, "The metric under each model."),
    ("estimate low high", float, "Model − baseline. For a criterion, the change in a gap's size."),
    ("p_value p_adjusted", float, "Before and after Holm's adjustment."),
    ("verdict", str, "`better`, `worse`, `inconclusive` or `undefined`."),
    ("groups_left_out", str, "Small groups that all of this row's figures leave out."),
    ("gap_rate gap_group gap_against", str, "The baseline's widest gap, small groups aside."),
    ("gap baseline_gap", float, "That gap under each model: group − against."),
    ("gap_change gap_change_low gap_change_high", float, "Its signed change."),
)
_OF_A_MODEL = (*MODEL_KEYS, "attribute")

TABLES: dict[str, TableDefinition] = {
    "groups": _table(
        "Each rate in each group.",
        _GROUP,
        _METRIC,
        ("n", int, "Rows in the denominator."),
        ("estimate low high", float, "The rate, with an interval for it alone."),
        ("joint_low joint_high", float, "Limits that hold for all the groups at once."),
        ("effective_n", float, "The equal, independent rows that would measure it as well."),
        ("variance_share", float, "The group's share of the variance of all groups' rates."),
        ("note", str, "Why the rate is undefined, in words."),
        _LACKS,
        _DECLINED,
        _LOGGED,
    ),
    "gaps": _table(
        "Each group against the reference.",
        _GROUP,
        ("reference", str, "The group that it is compared with."),
        _METRIC,
        ("estimate low high", float, "Group − reference."),
        _VERDICT,
        _REAL,
        _HARMED,
        _SENTENCE,
        (
            "ratio ratio_low ratio_high",
            float,
            "Group ÷ reference. For a calibration bias, of observed ÷ expected.",
        ),
        ("detectable_gap", float, "The least gap that these rows would probably show to be real."),
        ("more_rows more_reference_rows", float, "What would settle an inconclusive gap."),
        ("rate reference_rate", float, "The two rates."),
        _ADJUSTED,
        (
            "more_clusters more_reference_clusters",
            float,
            "With clusters: the new ones that `more_rows` must come from.",
        ),
        _LACKING,
        _LACKS,
        _TOLERANCE,
        _DECLINED,
        _STANDARDIZED,
        _COMPLEMENT,
        _DECIDED,
        _JUDGED,
        _LOGGED,
    ),
    "impact": _table(
        "The four-fifths rule: each group against the one that most often gets the favorable"
        " decision.",
        _GROUP,
        ("rows selected", int, "The group's rows, and those that got the favorable decision."),
        ("rate", float, "Their share, by weight if there are weights."),
        (
            "highest",
            str,
            "The group with the highest rate. Outside the preset `ll144`, a small group counts"
            " only if it shows a breach.",
        ),
        ("ratio low high", float, "Rate ÷ the highest, whichever group's truly is."),
        _VERDICT,
        ("below_four_fifths", bool, "Whether the ratio as observed is under 0.8."),
        ("p_value", float, "Fisher's, against `highest`: two-sided, and not adjusted."),
        ("shortfall", float, "How many more of its rows the highest rate would have selected."),
        ("highest_rate", float, "The rate of `highest`."),
        _SENTENCE,
        _ADJUSTED,
        (
            "rival",
            str,
            "The group that `exceeds` or `inconclusive` hangs on: `highest` may be tiny.",
        ),
        ("rival_rate", float, "Its rate."),
        ("more_rows more_rival_rows", float, "What would settle the ratio of those two."),
        ("more_clusters more_rival_clusters", float, "With clusters: the new ones that it takes."),
        ("adverse_rate lowest_adverse_rate", float, "1 − rate, and the lowest of any group."),
        ("adverse_ratio adverse_low adverse_high", float, "The first ÷ the second."),
        ("adverse_rival", str, "The group that shows a breach of that limit, or else the lowest."),
        ("adverse_rival_rate", float, "Its rate of adverse decisions."),
        ("adverse_verdict adverse_sentence", str, "Against the limit on that ratio."),
        ("excluded", bool, "Whether it is under `min_share`, and so has no ratio."),
    ),
    "harms": _table(
        "Each group against the better-off group that it most surely trails, whatever the"
        " reference. Within a metric, the worst off come first.",
        _GROUP,
        ("against", str, "That better-off group."),
        _METRIC,
        ("estimate low high", float, "Group − against."),
        _VERDICT,
        _REAL,
        _HARMED,
        _SENTENCE,
        ("ratio ratio_low ratio_high", float, "Group ÷ against."),
        ("rate against_rate", float, "The two rates."),
        _ADJUSTED,
        _TOLERANCE,
        _COMPLEMENT,
        _DECIDED,
        _JUDGED,
        _LOGGED,
    ),
    "spreads": _table(
        "How far apart the groups lie, for each rate and each named difference.",
        _METRIC,
        ("estimate low high", float, "Largest − smallest."),
        _VERDICT,
        _SENTENCE,
        ("ratio ratio_low ratio_high", float, "Smallest ÷ largest."),
        _UNDEFINED,
        (
            "impact_ratio impact_low impact_high",
            float,
            "For `selection_rate`: the lowest ratio in `impact`.",
        ),
        ("impact_verdict impact_sentence", str, "That, against `ratio_tolerance`."),
        ("rate", str, "The rate that the sentence is about."),
        ("rate_spread", float, "That rate's own spread."),
        ("higher lower", str, "The two groups that are most surely apart in it."),
        _LACKING,
        _LACKS,
        _TOLERANCE,
        _DECLINED,
        _COMPLEMENT,
        _DECIDED,
        _JUDGED,
        _LOGGED,
    ),
    "fairness": _table(
        "Accuracy and each criterion, on its own scale and for that model by itself."
        " `disparate_impact` is a ratio of positive"
        " decisions, as in fairlearn, so it gets no verdict where those are adverse. A study adds"
        " `unbeaten`.",
        _METRIC,
        ("estimate low high", float, "The value."),
        _VERDICT,
        _UNDEFINED,
        ("degenerate", bool, "Whether the model gives nearly everyone the same decision."),
        ("needs_group", bool, "Whether it needs a person's group to decide, if that is known."),
    ),
    "counts": _table(
        "The rows that were tested.",
        _GROUP,
        ("protected", bool, "Whether it is the protected group."),
        ("tn fp fn tp", Real, "The confusion cells, by weight if there are weights."),
        ("rows", int, "Its rows."),
        ("reference", bool, "Whether it is the reference."),
        ("selected", int, "Its rows with a positive decision."),
    ),
    "people": _table(
        "How many were tested in each group, whether the model gives decisions, scores or values.",
        _GROUP,
        ("rows", int, "Its rows, each as often as a `count` says."),
        ("clusters", int, "With clusters: how many, such as people, those rows belong to."),
        ("matched", bool, "Whether the clusters hold every group equally often, as in a test."),
    ),
    "comparisons": _table(
        "Two models on the same rows. An audit names the second as `baseline`, and a study as"
        " `baseline_learner`, `baseline_inputs` and `baseline_mitigation`.",
        *_COMPARED,
        leading=(*STUDY_KEYS, *BASELINE_KEYS),
    ),
    "summary": _table(
        "Each metric across the resamples.",
        _METRIC,
        ("estimate", float, "Its value on the rows as they are."),
        ("mean variance", float, "Over the resamples in which it is defined."),
        ("resamples undefined", int, "The resamples in which it is, and is not, defined."),
        ("group", str, "For a gap, or a group's own score metric."),
    ),
    "ftest": _table(
        "The paper's F-test. A study adds `critical_α` and `significant_α` for each α, and the"
        " `smallest_alpha` at which the ratio is significant.",
        _METRIC,
        ("ratio p_value", float, "var(fairness) ÷ var(accuracy), and its one-sided p-value."),
        ("withheld undefined", int, "Resamples left out as perfectly fair, and as undefined."),
        ("df", int, "The degrees of freedom."),
        ("reason", str, "Why there is no ratio, in words."),
        ("low high", float, "The ratio's interval."),
        (
            "cause",
            str,
            "The same as a code: `undefined`, `all_withheld`, `one_left`, `constant_fairness`,"
            " `constant_accuracy` or `beyond_logit`.",
        ),
    ),
    "direction": _table(
        "Whom the gap harms across the resamples.",
        ("against_protected against_reference tied undefined", float, "Shares of the resamples."),
        _METRIC,
        ("group", str, "The group that stands as protected, each in turn."),
    ),
    "adjusted": _table(
        "With controls: each group against the reference, among people who are alike.",
        _GROUP,
        ("reference", str, "The group that it is compared with."),
        _METRIC,
        (
            "estimate low high",
            float,
            "Group − reference, weighted by where the two groups overlap.",
        ),
        ("ratio ratio_low ratio_high", float, "Group ÷ reference, likewise."),
        _VERDICT,
        ("p_value", float, "For no gap in any stratum, and not adjusted."),
        ("heterogeneity_p", float, "For strata that do not differ; empty if they are too small."),
        ("rows_used", int, "The two groups' rows that have somebody comparable."),
        ("rows_unmatched", int, "Their other rows, which had no one to compare with."),
        ("strata", int, "How many strata hold both; 0 if a model compares them."),
        ("rate reference_rate", float, "The two rates or means, over the same mix of strata."),
        (
            "shortfall",
            float,
            "For `selection_rate`: how many more of the group would have got the favorable"
            " decision, at the reference's rate in their own stratum.",
        ),
        ("impact_ratio impact_low impact_high", float, "For it too: the ratio of such decisions."),
        ("impact_verdict impact_sentence", str, "That, against `ratio_tolerance` and its inverse."),
        ("raw_estimate raw_ratio", float, "The same without controls."),
        ("reversed", bool, "Whether the two gaps differ in sign, and either is real."),
        (
            "robustness",
            float,
            "The share of what remains of both the group and the outcome that a further control"
            " would have to explain, to account for the gap.",
        ),
        _REAL,
        _HARMED,
        _SENTENCE,
        _ADJUSTED,
        _TOLERANCE,
        _DECLINED,
        _STANDARDIZED,
        _COMPLEMENT,
        _DECIDED,
        _JUDGED,
        _LOGGED,
    ),
    "regression": _table(
        "With controls: a logit of the positive decision, or least squares of the value, on the"
        " group and the controls. The errors are robust, or clustered. An interval allows for no"
        " others, and none counts at a gate.",
        ("term", str, "`intercept`, a number's name, or a category such as `sex=F`."),
        (
            "estimate std_error low high",
            float,
            "The coefficient: in log odds, or the value's units.",
        ),
        ("p_value", float, "Two-sided."),
        (
            "ratio ratio_low ratio_high",
            float,
            "The odds ratio; with `log`, that of geometric means.",
        ),
        ("base", str, "What a category is set against: the reference, or else the largest."),
        ("group reference", str, "The group, if the term is one's; and the reference."),
        ("metric", str, "`selection_rate` or `mean`."),
        ("gap", float, "The gap that a group's term implies, to set beside `adjusted`."),
        ("n", int, "The people or clusters in its category; all, for a number."),
        (
            "declined",
            str,
            "Why it has no coefficient: `collinear`, `one_decision`, `separated`, `no_reference` or"
            " `too_large`.",
        ),
        _LOGGED,
    ),
    "explained": _table(
        "With controls: how much of each raw gap each control explains, by least squares. The parts"
        " add up to `raw` − `unexplained`, whatever the controls' order.",
        _GROUP,
        ("control", str, "The control."),
        (
            "estimate low high",
            float,
            "Its part of group − reference, with an interval for it alone.",
        ),
        ("reference", str, "The group that it is compared with."),
        ("metric", str, "`selection_rate` or `mean`."),
        ("raw", float, "The gap, among the rows that have every control."),
        ("some_rows", bool, "Whether any lack one."),
        ("unexplained unexplained_low unexplained_high", float, "What no control explains."),
        _LOGGED,
    ),
    "estimators": _table(
        "With probabilities alone: the two estimators whose intervals a gap's interval spans.",
        _GROUP,
        ("reference", str, "The group that it is compared with."),
        _METRIC,
        ("adjusted", bool, "Whether it is with controls."),
        (
            "least_squares least_squares_low least_squares_high",
            float,
            "The gap, if the probabilities bear on the outcome only through the group.",
        ),
        (
            "weighted weighted_low weighted_high",
            float,
            "The gap, if the group bears on it only through the probabilities.",
        ),
        ("known_needed", float, "The people, drawn at random, whose true group would settle it."),
        _LOGGED,
    ),
    "probabilities": _table(
        "With probabilities and some known groups: the known rows, in up to ten bands of each"
        " group's probability.",
        _GROUP,
        ("n", int, "The band's rows."),
        ("score", float, "Their mean probability."),
        ("estimate low high", float, "The share of them that is in the group."),
    ),
    "net_benefit": _table(
        "With risks and a threshold: true positives a person, less false positives at the"
        " threshold's odds. Treating nobody gives 0.",
        _GROUP,
        ("threshold", float, "The risk at or above which a person is treated."),
        ("estimate low high", float, "The net benefit, with an interval for it alone."),
        ("treat_all", float, "That of treating everyone in the group."),
        ("gain gain_low gain_high", float, "The first less the second."),
    ),
    "thresholds": _table(
        "With scores: each gap at each cut-off. A metric's limits hold for all its rows at once.",
        _GROUP,
        ("threshold", float, "Scores at or above it count as positive decisions."),
        ("reference", str, "The group that it is compared with."),
        _METRIC,
        ("estimate low high", float, "Group − reference."),
        ("ratio ratio_low ratio_high", float, "Group ÷ reference."),
        ("rate reference_rate", float, "The two rates."),
        ("verdict", str, "The group's worst beside any other, as at a gate."),
        _REAL,
        ("rival", str, "The group that the verdict hangs on, if not the reference."),
    ),
    "reliability": _table(
        "With risks and a label: each group's rows in up to ten bands of score.",
        _GROUP,
        ("n", int, "The band's rows."),
        ("score", float, "Their mean score."),
        (
            "estimate low high",
            float,
            "Their rate of positive labels, with an interval for it alone.",
        ),
    ),
    "alternatives": _table(
        "For each pair in `comparisons`: whether one is less disparate and about as"
        " accurate. A study's is across its splits, and has no `split`.",
        _METRIC,
        (
            "alternative",
            str,
            "`model` or `baseline`, if that one is shown to be both, and is more disparate in no"
            " other criterion.",
        ),
        (
            "needs_group baseline_needs_group",
            bool,
            "Whether each needs a person's group to decide.",
        ),
        _SENTENCE,
        leading=(*_OF_A_MODEL, *BASELINE_KEYS),
    ),
}
TABLES["adjusted_extremes"] = TableDefinition(
    "With controls, where groups lie on both sides of the reference: the lowest against the"
    " highest, which stands as `reference`. It has no raw figures.",
    TABLES["adjusted"].columns,
)
TABLES["strata"] = TableDefinition(
    "With controls: the gap within each stratum that holds both groups, in the metrics that are"
    " shown. A metric's intervals hold together. It has no row counts to settle a gap.",
    (
        Column(*_GROUP),
        Column("stratum", str, "The controls' values, joined by &."),
        *TABLES["gaps"].columns[1:],
        Column("n reference_n", int, "The rows in the two denominators."),
        Column(
            "other_controls",
            str,
            "If its people still differ in any: `ignored`, or `adjusted` if it exceeds even so.",
        ),
    ),
)
_STAGE = Column("stage", str, "The stage, among those who reached it.")
TABLES["stages"] = TableDefinition(
    "For a funnel: `impact` at each stage. The last stage is `overall`, from end to end.",
    (_STAGE, *TABLES["impact"].columns),
)
TABLES["stage_gaps"] = TableDefinition(
    "For a funnel: `gaps` at each stage.", (_STAGE, *TABLES["gaps"].columns)
)
TABLES["classes"] = TableDefinition(
    "With `multiclass`: `gaps` for each class against the rest.",
    (
        Column("class", str, "The class that counts as positive."),
        *TABLES["gaps"].columns,
        Column("n reference_n", int, "The rows in the two denominators."),
    ),
)

WATCH_TABLES: dict[str, TableDefinition] = {
    "subgroups": _table(
        "What a scan found, the surest first. From `fairboot scan` it has no `attribute`.",
        ("subgroup", str, "Its conditions, such as `sex=F & region=North`."),
        _METRIC,
        ("n", int, "Its rows in the denominator."),
        ("rate rest", float, "The metric in it, and among everyone else."),
        ("estimate low high", float, "Rate − rest, with limits that allow for the whole search."),
        _REAL,
        _VERDICT,
        ("within", str, "A subgroup on the list that holds it, and that it is worse off than."),
        _TOLERANCE,
        _SENTENCE,
        ("ratio ratio_low ratio_high", float, "Rate ÷ rest."),
        _COMPLEMENT,
        _DECIDED,
    ),
    "reach": _table(
        "What a scan could have missed, for subgroups of several sizes.",
        _METRIC,
        ("n", int, "A subgroup's rows in the denominator."),
        ("detectable_gap", float, "The least gap that would probably be found in it."),
        ("searched", int, "The subgroups that were searched, of any size."),
        ("unsettled", int, "Those of them that are not shown to be within the limits."),
        _TOLERANCE,
    ),
    "periods": _table(
        "A monitor's gaps to the reference, period by period.",
        _GROUP,
        ("reference", str, "The group that it is compared with."),
        _METRIC,
        ("period", str, "The period."),
        ("n reference_n", int, "The two groups' rows in its denominator."),
        ("estimate low high", float, "The gap so far, with limits that hold at every look."),
        (
            "verdict",
            str,
            "It `exceeds` with an alarm too, and is `within` only if it is so of late.",
        ),
        ("alarm", bool, "Whether the gap is shown to have been beyond a limit of late."),
        ("since", str, "With an alarm: the likeliest period at which that began."),
        ("since_estimate", float, "The gap from then on."),
        ("period_estimate period_low period_high", float, "This period's gap, by itself."),
        _TOLERANCE,
        ("rate rate_low rate_high", float, "The group's own metric in this period."),
        ("reference_rate reference_rate_low reference_rate_high", float, "The reference's."),
        ("span_rate span_reference_rate", float, "The two so far; with an alarm, from `since` on."),
        ("ratio ratio_low ratio_high", float, "Group ÷ reference so far."),
        _COMPLEMENT,
        _DECIDED,
        ("recent_periods", int, "How many of the latest periods must show it to be `within` too."),
    ),
}
# An audit has none of these.
STUDY_TABLES: dict[str, TableDefinition] = {
    **WATCH_TABLES,
    "components": _table(
        "With repeated splits: where the variance between them comes from.",
        _METRIC,
        ("group", str, "For a gap."),
        ("splits", int, "The splits in which the metric is defined."),
        ("mean minimum maximum", float, "Of its estimates."),
        ("total test_sampling coin_flips training_split", float, "The variance, and its parts."),
        ("training_low training_high", float, "An interval for `training_split`."),
    ),
    "across_splits": _table(
        "Each metric over all the splits, whose shared rows count once. It has no `split`.",
        ("metric", str, "Accuracy, a criterion, a group's own metric, or that with `_gap`."),
        ("group", str, "For a group's own metric, or its gap to the reference."),
        ("splits", int, "The splits in which the metric is defined."),
        ("estimate low high", float, "Its mean. For a criterion, that of the groups' mean rates."),
        _VERDICT,
        _REAL,
        _HARMED,
        _SENTENCE,
        ("mean deviation", float, "The mean and the standard deviation of the splits' estimates."),
        leading=_OF_A_MODEL,
    ),
    "across_comparisons": _table(
        "One test of each model against its baseline, over all the splits. It has no `split`.",
        *_COMPARED,
        leading=(*_OF_A_MODEL, *BASELINE_KEYS),
    ),
    "across_datasets": _table(
        "The mean of `across_comparisons` over the datasets that are trained on. It has no"
        " `dataset`, `split` or `attribute`.",
        _METRIC,
        ("datasets", int, "How many. Each counts once, whatever its rows and attributes."),
        ("value baseline_value", float, "The metric's mean under each model."),
        ("estimate low high", float, "Model − baseline, on these datasets and no others."),
        ("verdict", str, "By that interval, which is not adjusted for the other rows."),
        ("better worse inconclusive undefined", int, "The verdicts by dataset and attribute."),
        leading=(*MODEL_KEYS[1:], *BASELINE_KEYS),
    ),
    "sweeps": _table(
        "Accuracy and each criterion along each sweep, from `across_splits`. It has no `split`.",
        ("sweep parameter value", str, "The learner or mitigation, and what it is set to."),
        _METRIC,
        ("estimate low high", float, "The metric."),
        leading=_OF_A_MODEL,
    ),
    "within_limits": _table(
        "With `leave_out`: whether each trained model is shown to be within the limits in every"
        " judged rate, allowing for their number. It has no `split`.",
        ("within", bool, "Whether it is."),
        ("most_accurate", bool, "Whether it is the most accurate of those that are."),
        ("accuracy", float, "As observed, over all the splits."),
        ("gap", float, "Its widest observed gap in the rate that leads."),
        ("metric", str, "That rate's spread."),
        leading=_OF_A_MODEL,
    ),
    "hyperparameters": _table(
        "What each learner's search chose; and whether `certified` found a rule, and which.",
        ("fold", int, "With cross-fitting."),
        ("parameter value", str, "The parameter, and its value as JSON."),
    ),
    "warnings": _table(
        "What a study warned of. It has no other columns.",
        ("where warning", str, "The dataset or model, and the warning."),
        leading=(),
    ),
}
_CRITERION = ("metric", str, "A criterion that rests on the same people as what is certified.")
CERTIFICATE_TABLES: dict[str, TableDefinition] = {
    "certificate": _table(
        "What `fairboot certify` found. Its figures are those of the rows that it was given.",
        ("certified", bool, "Whether any rule is."),
        (
            "cause",
            str,
            "If none is: `too_few_rows`, `beyond_limits`, `no_better_than_chance`, `one_score` for"
            " a group whose scores are all tied, or `undefined` for one with nobody in a rate.",
        ),
        ("model best_model", str, "Among candidates: the certified one, and the most accurate."),
        ("accuracy gap", float, "The rule's accuracy, and its widest gap in a certified rate."),
        (
            "ratio",
            float,
            "Its lowest ÷ its highest group, in the rate that is worst for its limit.",
        ),
        ("ratio_of", str, "That rate. `rejection_rate` is that of negative decisions."),
        ("found", float, "Its true positive rate over everyone."),
        ("best_accuracy best_gap best_ratio", float, "For the most accurate rule, with no limits."),
        ("best_ratio_of", str, "As `ratio_of`."),
        ("constant_accuracy", float, "That of one decision for all."),
        ("ideal_accuracy", float, "That of the rule which very many rows would certify."),
        (
            "rows_needed",
            float,
            "In all, to come within a point of that; or if it is empty, to certify a rule with no"
            " gap.",
        ),
        ("scarcest_group scarcest_rate", str, "The group and the rate with the fewest people."),
        ("scarcest_n", int, "How many."),
        _CRITERION,
    ),
    "rule": _table(
        "The certified rule in each group.",
        _GROUP,
        _METRIC,
        ("threshold", float, "Scores at or above it are positive decisions."),
        ("n", int, "Rows in the denominator."),
        ("rate best_rate", float, "Under the rule, and under the most accurate one."),
        ("certified", bool, "Whether the guarantee is for this metric."),
    ),
    "trade_off": _table(
        "The candidates, or some of the useful cut-offs.",
        ("model", str, "A candidate's name."),
        ("accuracy gap", float, "As in `certificate`."),
        ("useful", bool, "Whether it tells people apart well enough to be offered."),
        _CRITERION,
    ),
}
TABLES |= STUDY_TABLES | CERTIFICATE_TABLES
