"""The options that are particular to certifying a rule."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from fairboot.core.metrics import ALIASES, CRITERIA, RATES, SELECTION, metrics_behind, plain_form
from fairboot.spec.audit_options import Names
from fairboot.spec.section import Flag, Section, as_list, one_of

_RISING = {SELECTION.name, "true_positive_rate", "false_positive_rate"}  # as a cut-off falls
CERTIFIABLE = [
    name for name in (*RATES, *CRITERIA) if set(map(plain_form, metrics_behind(name))) <= _RISING
]
CertifiedMetrics = Annotated[
    list[Annotated[str, one_of(CERTIFIABLE, ALIASES)]],
    BeforeValidator(as_list),
    Field(min_length=1),
]
NOT_CERTIFIABLE = (
    "a certificate takes no `{}`, since its guarantee is for a plain random sample of people. Use"
    " such a sample, with one row for each person."
)


class CertifySpec(Section):
    candidate: Annotated[Any, Names, Flag("columns", "COL", "list")] = Field(
        (), description="In place of a score: the decisions of the models to choose among."
    )
    by_group: Annotated[bool, Flag("judging", form="switch")] = Field(
        False, description="A cut-off for each group. The rule then needs the group to decide."
    )
    metric: Annotated[CertifiedMetrics | None, Flag("judging", "NAME", "list")] = Field(
        None,
        description=(
            "The selection rate, an error rate, or `equalized_odds` for both. By default, the one"
            " that the direction makes the leading harm."
        ),
    )
