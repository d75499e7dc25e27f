"""The settings that an audit and a study share."""

from typing import Annotated

from pydantic import Field

from fairboot.limits import MAX_RESAMPLES
from fairboot.spec.section import Flag, Section, one_of

PAPER_ALPHAS = [0.05, 0.025, 0.001]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Resamples = Annotated[int, Field(ge=2, le=MAX_RESAMPLES)]
_JUDGING = Flag("judging", "X")


class StandardSpec(Section):
    seed: Annotated[int, Flag("output", "N")] = Field(
        0, description="The seed from which all random numbers follow."
    )
    tolerance: Annotated[float, _JUDGING] = Field(
        0.1,
        ge=0,
        lt=1,
        description=(
            "The largest acceptable gap. For a `value` it is in its units; a config calls that"
            " `value_tolerance`."
        ),
    )
    ratio_tolerance: Annotated[Fraction, _JUDGING] = Field(
        0.8, description="The smallest acceptable impact ratio."
    )
    max_adverse_ratio: Annotated[float | None, _JUDGING] = Field(
        None,
        gt=1,
        description="Hold each group's rate of adverse decisions to this many times the lowest.",
    )
    confidence: Annotated[Fraction, _JUDGING] = Field(
        0.95, ge=0.5, description="The confidence level of the intervals."
    )
    power: Annotated[Fraction, _JUDGING] = Field(
        0.8, description="The chance of settling a gap that the advice on rows aims for."
    )
    accuracy_margin: Annotated[float, _JUDGING] = Field(
        0.01, ge=0, lt=1, description="The accuracy that a less disparate model may lose."
    )
    gate_on: Annotated[
        str, one_of(["both", "raw", "adjusted"]), Flag("judging", "{both,raw,adjusted}")
    ] = Field(
        "both",
        description=(
            "With controls: whether the `raw` gaps count at the gate, the `adjusted`, or `both`."
        ),
    )
    joint: Annotated[bool, Flag("judging", form="switch")] = Field(
        False, description="Widen the intervals to hold for all metrics and attributes at once."
    )
    min_cell: Annotated[int, Flag("output", "N")] = Field(
        5, ge=1, description="The fewest people behind any number in a page, workbook or figure."
    )

    def standard(self) -> dict:
        """The arguments of `fairboot.core.verdicts.Standard`."""
        return self.model_dump(include=set(StandardSpec.model_fields) - {"seed"})
