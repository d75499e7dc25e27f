"""What a scan searches, and what a monitor follows. Both are keys of a table's spec."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from fairboot.spec.section import Flag, Section, as_list, one_of

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
# Their names are checked elsewhere, so that reading a table does not depend on the metrics.
_Metrics = Annotated[list[str], BeforeValidator(as_list)]
_DESCRIPTION = "Rates, or means of a value or a score. By default the usual rates, or the `mean`."


class ScanSpec(Section):
    over: Annotated[list[str], BeforeValidator(as_list), Flag("columns", "COL", "list")] = Field(
        min_length=1, description="The columns whose combinations are searched."
    )
    depth: Annotated[int, Flag("columns", "N")] = Field(
        3, ge=1, description="The most conditions in a subgroup."
    )
    min_rows: Annotated[int, Flag("columns", "N")] = Field(
        30, ge=10, description="The fewest rows in a subgroup that is searched."
    )
    metric: Annotated[_Metrics | None, Flag("judging", "NAME", "list")] = Field(
        None, description=_DESCRIPTION
    )
    cuts: dict[str, Annotated[list[float], BeforeValidator(as_list)]] = Field(
        {}, description="By numeric column, cut points in place of its quartiles."
    )

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"over": value}


class MonitorSpec(Section):
    time: Annotated[str, Flag("columns", "COL")] = Field(description="Dates, or numbered periods.")
    every: Annotated[Annotated[str, one_of(PERIODS)] | None, Flag("columns", "PERIOD")] = Field(
        None, description="For dates: `day`, `week`, `month` (the default), `quarter` or `year`."
    )
    day_first: Annotated[bool | None, Flag("meaning", form="switch", opposite="month-first")] = (
        Field(None, description="Whether 01/02/2024 is the first of February.")
    )
    year_first: Annotated[bool, Flag("meaning", form="switch")] = Field(
        False, description="Whether 24/12/31 is the last day of 2024."
    )
    metric: Annotated[_Metrics | None, Flag("judging", "NAME", "list")] = Field(
        None, description=_DESCRIPTION
    )

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"time": value}

    @model_validator(mode="after")
    def _one_order(self) -> Self:
        if self.year_first and self.day_first is not None:
            raise ValueError("`year_first` and `day_first` name different orders. Keep one.")
        return self
