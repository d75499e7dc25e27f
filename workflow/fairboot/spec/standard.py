"""The settings that an audit and a study share."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from fairboot.limits import MAX_RESAMPLES
from fairboot.spec.section import PERCENT, Flag, Section, one_of

PAPER_ALPHAS = [0.05, 0.025, 0.001]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Resamples = Annotated[int, Field(ge=2, le=MAX_RESAMPLES)]
_JUDGING = Flag("judging", "X")


def _from_percent(value: Any) -> Any:
    percent = PERCENT.fullmatch(value) if isinstance(value, str) else None
    return float(percent[1]) / 100 if percent else value


def _as_text(facts: Any) -> Any:
    """YAML reads 2026-01-05 as a date."""
    return {name: str(text) for name, text in facts.items()} if isinstance(facts, dict) else facts


class StandardSpec(Section):
    seed: Annotated[int, Flag("output", "N")] = Field(
        0, description="The seed from which all random numbers follow."
    )
    tolerance: Annotated[float, BeforeValidator(_from_percent), _JUDGING] = Field(
        0.1,
        ge=0,
        lt=1,
        description=(
            "The largest acceptable gap. For a `value` it is in its units, or a share of the"
            " reference's mean such as 5%; a config calls that `value_tolerance`."
        ),
    )
    ratio_tolerance: Annotated[float, _JUDGING] = Field(
        0.8,
        ge=0,
        lt=1,
        description="The smallest acceptable ratio of two groups, or 0 for no limit on ratios.",
    )
    max_adverse_ratio: Annotated[float | None, _JUDGING] = Field(
        None,
        gt=1,
        description=(
            "The largest acceptable ratio of adverse decisions, if not 1 ÷ `ratio_tolerance`."
        ),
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
    joint: Annotated[bool, Flag("judging", form="switch", opposite="no-joint")] = Field(
        True, description="Share the risk of error among all that is judged."
    )
    min_cell: Annotated[int, Flag("output", "N")] = Field(
        5, ge=1, description="The fewest people behind any number in a page, workbook or figure."
    )
    title: Annotated[str | None, Flag("output", "TEXT")] = Field(
        None, description="The heading of a page or workbook."
    )
    about: Annotated[
        dict[str, str], BeforeValidator(_as_text), Flag("output", "NAME=TEXT", "value by column")
    ] = Field({}, description="Facts to state under that heading, such as the audit's date.")

    def standard(self) -> dict:
        """The arguments of `fairboot.core.standard.Standard`."""
        return self.model_dump(include=set(StandardSpec.model_fields) - {"seed", "title", "about"})
