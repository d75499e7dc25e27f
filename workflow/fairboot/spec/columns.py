"""What a column stands for: a label, an attribute, a control, or a model's output."""

import math
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from fairboot.core.scopes import OVERALL
from fairboot.spec.section import Section, Value, Values, as_list

Cuts = Annotated[list[float], BeforeValidator(as_list), Field(min_length=1)]
Share = Annotated[float, Field(gt=0, lt=1)]


def _number_or_median(value: Any) -> Any:
    if isinstance(value, str) and value.casefold() == MEDIAN:
        return MEDIAN
    with suppress(TypeError, ValueError):
        if math.isfinite(float(value)):
            return float(value)
    raise ValueError(f"{value!r} should be a number, or `median`.")


MEDIAN = "median"
Threshold = Annotated[Any, BeforeValidator(lambda x: x if x is None else _number_or_median(x))]


def check_rising(cuts: list[float] | None) -> None:
    if cuts and cuts != sorted(set(cuts)):
        raise ValueError(f"cuts {cuts} must rise; write {sorted(set(cuts))}.")


class Selection(Section):
    """Some values of a column: a list of them, or an inclusive range."""

    values: Values | None = None
    min: float | None = None
    max: float | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"values": value}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.values is None) == (self.min is None and self.max is None):
            raise ValueError("give a value, a list of values, or a range such as {max: 25}.")
        return self


class Label(Section):
    column: str = Field(description="The true outcome.")
    positive: Values | None = Field(
        None,
        description=(
            "Its positive value; needed unless it is 1, true or yes. A list of several makes all"
            " others negative."
        ),
    )
    favorable: bool | None = Field(
        None, description="Whether a positive is good to get. Decides who is harmed."
    )

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"column": value}


class Sensitive(Section):
    column: str | None = Field(None, description="The column, if it is not the attribute's name.")
    protected: Selection | None = Field(
        None,
        description="A value, a list or `{min, max}`. Makes two groups: these rows and the rest.",
    )
    reference: Value | None = Field(
        None, description="The group that others are set against; by default the largest."
    )
    cuts: Cuts | None = Field(
        None, description="Cut points for a numeric column; each ends a group, inclusively."
    )

    @model_validator(mode="after")
    def _one_division(self) -> Self:
        if self.cuts and self.protected:
            raise ValueError("give `protected` or `cuts`, not both.")
        check_rising(self.cuts)
        return self


class Control(Section):
    cuts: Cuts | None = Field(None, description="Cut points; each ends a band, inclusively.")

    @model_validator(mode="after")
    def _cuts_rise(self) -> Self:
        check_rising(self.cuts)
        return self


class Decision(Section):
    column: str | None = Field(None, description="A column of decisions.")
    positive: Values | None = Field(
        None, description="Its positive value, if coded unlike the label."
    )
    score: str | None = Field(None, description="A column of scores.")
    threshold: Threshold = Field(
        None,
        description=(
            "Scores at or above this are positive decisions; with `median`, strictly above."
        ),
    )
    top: Share | None = Field(
        None,
        description="In place of a threshold: the share of the highest scores that is positive.",
    )
    value: str | None = Field(None, description="A column of numeric results, such as prices.")
    selected: str | None = Field(
        None, description="A column of how many of a row's `count` got a positive decision."
    )
    stage: Annotated[list[str] | None, BeforeValidator(as_list)] = Field(
        None, description="The columns of a funnel's decisions, in order."
    )
    needs_group: bool | None = Field(
        None, description="Whether the model needs a person's group when it decides."
    )

    @property
    def decides(self) -> bool:
        rules = self.column, self.threshold, self.top, self.selected, self.stage
        return any(rule is not None for rule in rules)

    @property
    def has_relative_cut(self) -> bool:
        return self.top is not None or self.threshold == MEDIAN

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"column": value}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        rules = sum(rule is not None for rule in (self.column, self.threshold, self.top))
        if self.stage is not None:
            if rules or self.score or self.value or self.selected:
                raise ValueError("`stage` stands in place of decisions and scores. Give only one.")
            if len(set(self.stage)) < max(len(self.stage), 2) or OVERALL in self.stage:
                raise ValueError(
                    "a funnel takes two or more different columns as `stage` (--stage), none of"
                    f" them called {OVERALL!r}."
                )
            return self
        if self.selected and (rules or self.score or self.value or self.positive):
            raise ValueError("`selected` stands in place of decisions and scores. Give only one.")
        if self.value and (rules or self.score or self.positive):
            raise ValueError("a `value` stands in place of decisions and scores. Give only one.")
        if rules > 1 or not (self.column or self.score or self.value or self.selected):
            raise ValueError(
                "give either a decision column, or a score with at most one of `threshold` and"
                " `top`, or a `value`."
            )
        if self.positive and self.column is None:
            raise ValueError(
                "scores at or above the threshold are the positive decisions; remove `positive`."
            )
        return self


def by_name(value: Any) -> Any:
    return value if isinstance(value, dict) else {str(name): {} for name in as_list(value) or []}


def decisions_by_name(value: Any) -> Any:
    return value if isinstance(value, dict) else {str(name): name for name in as_list(value) or []}
