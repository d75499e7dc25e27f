"""The learners and mitigations of a study's config."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from fairboot.errors import suggest
from fairboot.limits import MAX_SWEPT_VALUES
from fairboot.models.mitigations import MITIGATIONS, MOMENTS, Mitigation
from fairboot.models.own_mitigation import OWN_MITIGATION
from fairboot.models.presets import PRESETS, Preset
from fairboot.spec.certifying import CertifiedMetrics
from fairboot.spec.section import Section, as_list, one_of
from fairboot.spec.spelling import as_parameter

Parameter = Annotated[Any, BeforeValidator(as_parameter)]
Candidates = dict[str, Annotated[list[Parameter], BeforeValidator(as_list), Field(min_length=1)]]
_CHOICES = ("fit_on", "constraint", "metric", "tolerance", "by_group", "feature")
_SWEEP = "One parameter, and values for it. Each makes a model, and together they make a curve."


class _Swept(Section):
    """Has the fields `name`, `params` and `sweep`."""

    def _at(self, parameter: str, value: Any) -> dict[str, Any]:
        """The keys that fix the parameter at a value."""
        raise NotImplementedError

    def variants(self: Any) -> list[Any]:
        """Itself, or one for each value of its sweep, in that order."""
        if not self.sweep:
            return [self]
        ((parameter, values),) = self.sweep.items()
        own = self.model_dump(exclude={"sweep"})
        return [
            type(self)(
                **own | self._at(parameter, value) | {"name": f"{self.name} {parameter}={value}"}
            )
            for value in values
        ]

    def _check_sweep(self: Any, *fixed: dict) -> None:
        if len(self.sweep) > 1:
            raise ValueError("sweep: a curve has one parameter. List this once for each.")
        for parameter, values in self.sweep.items():
            if any(parameter in keys for keys in fixed):
                raise ValueError(f"sweep: {parameter!r} is set elsewhere too. Remove one.")
            if len(values) > MAX_SWEPT_VALUES:
                raise ValueError(f"sweep: the limit is {MAX_SWEPT_VALUES} values. Give fewer.")
        self.variants()


class LearnerSpec(_Swept):
    name: str = Field(description="A preset, or your name for `estimator`.")
    estimator: str | None = Field(
        None, description="The import path of a scikit-learn-compatible classifier, or a preset."
    )
    params: dict[str, Parameter] = Field(
        {}, description="Fixed parameters. `1e-3` is a number, and `None` is null."
    )
    search: Candidates = Field(
        {}, description="Values to try for each parameter, by cross-validation."
    )
    sweep: Candidates = Field({}, description=_SWEEP)
    raw: bool = Field(
        False,
        description="Give it the named columns as a DataFrame, not imputed, scaled or encoded.",
    )
    scoring: str | None = Field(
        None, description="The search's scikit-learn scorer; accuracy if omitted."
    )
    folds: int = Field(
        5,
        ge=2,
        le=100,
        description="The number of folds in the search, and in out-of-fold predictions.",
    )
    out_of_fold: bool | None = Field(
        None,
        description=(
            "Fit post-processing on out-of-fold predictions. True but for `logreg` and `logreg_l2`."
        ),
    )

    @classmethod
    def expand(cls, value: Any) -> Any:
        value = (
            value
            if isinstance(value, dict)
            else {"estimator" if "." in str(value) else "name": value}
        )
        return (
            {"name": str(value["estimator"]).rpartition(".")[2]} | value
            if "estimator" in value
            else value
        )

    @model_validator(mode="after")
    def _known(self) -> Self:
        source = self.estimator or self.name
        if source not in PRESETS and (self.estimator is None or "." not in source):
            raise ValueError(
                f"{source!r} is not a preset. {suggest(source, PRESETS)} Or give an import path as"
                " `estimator`."
            )
        self._check_sweep(self.params, self.search)
        return self

    def _at(self, parameter: str, value: Any) -> dict[str, Any]:
        return {
            "estimator": self.estimator or self.name,
            "params": self.params | {parameter: value},
        }

    @property
    def preset(self) -> Preset | None:
        return PRESETS.get(self.estimator or self.name)

    @property
    def is_plain_preset(self) -> bool:
        return self.preset is not None and not (
            self.params or self.search or self.scoring or self.raw
        )

    @property
    def uses_out_of_fold(self) -> bool:
        if self.out_of_fold is not None:
            return self.out_of_fold
        return self.preset is None or self.preset.out_of_fold

    def resolved(self) -> dict[str, Any]:
        """The arguments of `fairboot.models.learners.Learner`, with a preset's filled in."""
        own = self.model_dump(include={"estimator", "params", "search", "scoring", "folds", "raw"})
        if preset := self.preset:
            searched = {
                name: values for name, values in preset.search.items() if name not in self.params
            }
            own |= {"estimator": preset.estimator, "params": preset.params | self.params}
            own |= {"search": searched | self.search, "scoring": self.scoring or preset.scoring}
        return own


class MitigationSpec(_Swept):
    name: str = Field(description="A method, or your name for `method` with these options.")
    method: str | None = Field(None, description="The method, if it is not the name.")
    estimator: str | None = Field(
        None, description="In place of `method`: the import path of one in fairlearn's convention."
    )
    fit_on: Annotated[str, one_of(["labels", "scores"])] | None = Field(
        None, description="Post-processing: derive from hard `labels` (the default) or `scores`."
    )
    constraint: Annotated[str, one_of(MOMENTS)] | None = Field(
        None,
        description=(
            "`exponentiated_gradient`: `equal_opportunity` (the default), `demographic_parity` or"
            " `equalized_odds`."
        ),
    )
    metric: CertifiedMetrics | None = Field(
        None, description="`certified`: the rates to certify; by default the harm that leads."
    )
    tolerance: Annotated[float, BeforeValidator(as_parameter), Field(gt=0, lt=1)] | None = Field(
        None, description="`certified`: the largest acceptable gap, if not the study's."
    )
    by_group: bool | None = Field(
        None, description="`certified`: a cut-off for each group (the default), or one for all."
    )
    feature: str | None = Field(
        None, description="`leave_out`: the feature; by default each in turn, as a model."
    )
    params: dict[str, Parameter] = Field(
        {},
        description=(
            "`eps` and `max_iter` for `exponentiated_gradient`; `alpha` for `correlation_remover`;"
            " `share` of the training rows for `certified`; any for an `estimator`."
        ),
    )
    sweep: Candidates = Field({}, description=_SWEEP)

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            value = {"estimator" if "." in str(value) else "name": value}
        if value.get("estimator"):
            return {"name": str(value["estimator"]).rpartition(".")[2]} | value
        named_by = "method", "constraint", "fit_on", "feature"
        words = [str(value[key]) for key in named_by if value.get(key)]
        return (
            {"name": "_".join(words) or "none"} | value if "method" in value or not value else value
        )

    @property
    def kind(self) -> str:
        return self.estimator or self.method or self.name

    @property
    def traits(self) -> Mitigation:
        return OWN_MITIGATION if self.estimator else MITIGATIONS[self.kind]

    @property
    def choices(self) -> dict[str, Any]:
        return self.model_dump(include=set(_CHOICES), exclude_none=True)

    @property
    def options(self) -> dict[str, Any]:
        """The further arguments of its `traits.fit`."""
        if self.estimator:
            return {"estimator": self.estimator, "params": self.params}
        defaults, given = self.traits.options, self.choices | self.params
        return defaults | {key: type(defaults[key])(value) for key, value in given.items()}

    def _at(self, parameter: str, value: Any) -> dict[str, Any]:
        if self.estimator:
            return {"params": self.params | {parameter: value}}
        if parameter in _CHOICES:
            return {"method": self.kind, parameter: value}
        return {"method": self.kind, "params": self.params | {parameter: value}}

    def _check_options(self) -> None:
        if self.kind not in MITIGATIONS:
            raise ValueError(
                f"{self.kind!r} is not a mitigation. {suggest(self.kind, MITIGATIONS)} Or give an"
                " import path as `estimator`."
            )
        allowed = self.traits.options
        for key in {*self.choices, *self.params, *self.sweep} - allowed.keys():
            raise ValueError(
                f"{self.kind} has no option {key!r}."
                f" {suggest(key, allowed) if allowed else 'Remove it.'}"
            )
        for key, value in self.params.items():
            if key in _CHOICES:
                raise ValueError(f"params: {key} belongs beside `method`. Move it there.")
            if (
                not isinstance(value, int | float)
                or not (0 < value < float("inf") or (key, value) == ("alpha", 0))
                or value != type(allowed[key])(value)
                or (key == "share" and value >= 1)
            ):
                raise ValueError(
                    f"params: {key} is {value!r}; give a positive number like its default,"
                    f" {allowed[key]!r}."
                )

    @model_validator(mode="after")
    def _known(self) -> Self:
        if not self.estimator:
            self._check_options()
        elif self.method or self.choices:
            raise ValueError(
                "an `estimator` takes all its options in `params`. Move or remove them."
            )
        if (self.name == "none") != (self.kind == "none"):
            raise ValueError(
                "the name 'none' marks the base models; give it to no other, and keep it."
            )
        self._check_sweep(self.params, self.choices)
        return self
