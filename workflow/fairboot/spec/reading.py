"""How a file is to be read, where that cannot be detected."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from fairboot.spec.section import Flag, Section, Values, one_of


def _comma_separated(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


class Reading(Section):
    separator: Annotated[str | None, Flag("reading", "CHAR")] = Field(
        None, description="One character, `tab` or `space`. Detected if omitted."
    )
    decimal: Annotated[Annotated[str, one_of(".,")] | None, Flag("reading", "MARK")] = Field(
        None, description="The decimal mark. Detected if omitted."
    )
    encoding: Annotated[str | None, Flag("reading", "NAME")] = Field(
        None, description="Such as `cp1250`. Detected if omitted."
    )
    sheet: Annotated[str | None, Flag("reading", "NAME")] = Field(
        None, description="A workbook's sheet; by default the one that has the columns."
    )
    columns: Annotated[
        Annotated[list[str], BeforeValidator(_comma_separated), Field(min_length=1)] | None,
        Flag("reading", "A,B,C"),
    ] = Field(None, description="The name of every column, for a file that has no header.")
    skip: Annotated[int, Flag("reading", "N")] = Field(
        0, ge=0, description="Lines, or a sheet's rows, to pass over first."
    )
    missing_values: Annotated[
        Values | None, Flag("reading", "TEXT", "list", name="missing-value")
    ] = Field(None, description="Values that mean missing in every column.")
    no_totals: Annotated[bool, Flag("reading", form="switch")] = Field(
        False, description="No row is a total, though some may look like one."
    )
