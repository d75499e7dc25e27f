"""An audit's options. The command line, the function and its docstring come from here."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from fairboot.core.metrics import ALIASES, CRITERIA, RATES
from fairboot.core.quantities import QUANTITIES
from fairboot.spec.columns import Share, Threshold
from fairboot.spec.section import Flag, as_list, one_of_or_own
from fairboot.spec.standard import Resamples, StandardSpec
from fairboot.spec.table import MissingPolicy, Preset


def _names_only(value: Any) -> Any:
    if any(
        hasattr(item, "__array__") and hasattr(item, "__len__") and not isinstance(item, str)
        for item in as_list(value) or []
    ):
        raise ValueError("this takes a column's name, not its values. Add the column to the frame.")
    return value


def _column(**more: Any) -> Flag:
    return Flag("columns", "COL", **more)


Names = BeforeValidator(_names_only)
ColumnName = Annotated[str | None, Names, _column()]
Metrics = Annotated[
    list[Annotated[str, one_of_or_own([*RATES, *CRITERIA, *QUANTITIES], ALIASES)]],
    BeforeValidator(as_list),
]


class AuditSettings(StandardSpec):
    """How the gaps are judged."""

    metric: Annotated[Metrics | None, Flag("judging", "NAME", "list")] = Field(
        None,
        description=(
            "Judge these metrics, in place of the usual harms. An import path names your own."
        ),
    )
    resamples: Annotated[Resamples, Flag("output", "N")] = Field(
        800, description="How many resamples the resampled tables, and your own metrics, use."
    )


class AuditOptions(AuditSettings):
    """With what the columns are and mean."""

    label: ColumnName = Field(
        None, description="The true outcomes. Without them, only selection rates are audited."
    )
    decision: Annotated[
        str | None, Names, _column(remedy="Audit one, and compare others with it by --versus.")
    ] = Field(None, description="The model's decisions.")
    group: Annotated[Any, Names, _column(form="list")] = Field(
        None, description="One attribute or several. `a+b` is an intersection."
    )
    probability: Annotated[
        dict[str, str] | None, Flag("columns", "GROUP=COL", "value by column")
    ] = Field(
        None,
        description="Estimated groups: each one's probabilities. A `group` then has those known.",
    )
    known_at_random: Annotated[bool, Flag("meaning", form="switch")] = Field(
        False, description="With `probability`: the rows of known group are a random sample."
    )
    score: ColumnName = Field(None, description="Scores, in place of decisions.")
    threshold: Annotated[Threshold, Flag("columns", "T")] = Field(
        None,
        description=(
            "Scores at or above this are positive decisions; with `median`, strictly above."
        ),
    )
    top: Annotated[Share | None, Flag("columns", "SHARE")] = Field(
        None,
        description="In place of a threshold: the share of the highest scores that is positive.",
    )
    value: ColumnName = Field(
        None, description="Numeric results, such as prices, in place of decisions."
    )
    log: Annotated[bool, Flag("columns", form="switch")] = Field(
        False, description="Compare the `value` on the log scale, so that gaps are in percent."
    )
    stage: Annotated[Any, Names, _column(form="list")] = Field(
        (), description="In place of one decision: those of a funnel, in order."
    )
    versus: Annotated[Any, Names, _column(form="list")] = Field(
        (), description="Other models' decisions, scores or values, to compare with."
    )
    needs_group: Annotated[Any, Names, _column(form="list")] = Field(
        (), description="Those of the models that need a person's group when they decide."
    )
    control: Annotated[Any, Names, _column(form="list")] = Field(
        (),
        description="Compare like with like: adjust for these columns, of categories or numbers.",
    )
    categorical: Annotated[Any, Names, _column(form="list")] = Field(
        (), description="Those of the controls that are codes, though they look like numbers."
    )
    weight: ColumnName = Field(None, description="Sampling weights.")
    count: ColumnName = Field(None, description="How many observed people each row stands for.")
    selected: ColumnName = Field(
        None, description="In place of decisions: how many of a row's `count` got a positive one."
    )
    cluster: Annotated[Any, Names, _column(form="list")] = Field(
        None,
        description="Rows that belong together, such as a person's or a prompt's. Two may cross.",
    )
    preset: Annotated[Preset | None, Flag("judging", "ll144")] = Field(
        None, description="`ll144`: New York City's bias-audit tables, for two attributes."
    )
    min_share: Annotated[Share | None, Flag("judging", "SHARE")] = Field(
        None, description="Leave groups under this share of the rows out of the impact ratios."
    )
    sd_tolerance: Annotated[float | None, Flag("judging", "X")] = Field(
        None,
        ge=0,
        description=(
            "A `value`'s tolerance in standard deviations, if it has no other; by default 0.2."
        ),
    )
    positive: Annotated[Any, Flag("meaning", "VALUE", "list")] = Field(
        None, description="The positive value; needed unless it is 1, true or yes."
    )
    decision_positive: Annotated[Any, Flag("meaning", "VALUE", "list")] = Field(
        None, description="The positive decision, if it is coded unlike the label."
    )
    multiclass: Annotated[bool, Flag("meaning", form="switch")] = Field(
        False, description="The label and the decisions have several classes."
    )
    rest_negative: Annotated[bool, Flag("meaning", form="switch")] = Field(
        False, description="Count every value but the positive one as negative."
    )
    favorable: Annotated[bool | None, Flag("meaning", form="switch", opposite="adverse")] = Field(
        None, description="Whether a positive decision is good to get. Decides who is harmed."
    )
    assistive: Annotated[bool, Flag("meaning", form="switch")] = Field(
        False, description="A positive decision brings help to those whose label shows need."
    )
    reference: Annotated[Any, Flag("meaning", "COL=VALUE", "value by column")] = Field(
        None, description="By attribute, the group to compare with; by default the largest."
    )
    cuts: Annotated[Any, Flag("meaning", "COL=A,B", "numbers by column", name="cut")] = Field(
        None,
        description=(
            "By numeric column, the values after which to cut it into groups, or strata to show."
        ),
    )
    keep: Annotated[Any, Flag("meaning", "COL=VALUE", "list by column")] = Field(
        None, description="By column, the values of the only rows to use."
    )
    missing: Annotated[MissingPolicy, Flag("meaning", "{drop,error,group}")] = Field(
        "drop",
        description="Rows that lack a value: `drop` and count, `error`, or their own `group`.",
    )
    read: Any = Field(None, description="How to read a file: the keys of a dataset's `read`.")
    member: Annotated[str | None, Flag("reading", "NAME")] = Field(
        None, description="The file to read from a zip archive."
    )
