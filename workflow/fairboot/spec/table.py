"""How a table is to be read and understood. A study's dataset and an audit both come to this."""

import math
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from fairboot.spec.columns import (
    Control,
    Decision,
    Label,
    Selection,
    Sensitive,
    Share,
    by_name,
    check_rising,
    decisions_by_name,
)
from fairboot.spec.ll144_preset import MOST_EXCLUDED, for_ll144
from fairboot.spec.reading import Reading
from fairboot.spec.section import PERCENT, Section, Value, as_list, one_of
from fairboot.spec.watch import MonitorSpec, ScanSpec

Names = Annotated[list[str], BeforeValidator(as_list)]
Preset = Annotated[str, one_of(["ll144"])]
MissingPolicy = Annotated[str, one_of(["drop", "error", "group"])]


def _amount_or_share(value: Any) -> float | str | None:
    if value is None:
        return None
    if percent := PERCENT.fullmatch(str(value)):
        return f"{float(percent[1]):g}%"
    with suppress(TypeError, ValueError):
        if 0 <= float(value) < math.inf and not isinstance(value, bool):
            return float(value)
    raise ValueError(f"{value!r} should be a number of at least 0, or a share such as 5%.")


def _one_or_two(value: Any) -> str | list[str] | None:
    columns = list(dict.fromkeys(map(str, as_list(value) or [])))
    if len(columns) > 2:
        raise ValueError(f"{columns} are {len(columns)} kinds of cluster. Give at most two.")
    return columns if len(columns) == 2 else next(iter(columns), None)


class TableSpec(Section):
    read: Reading = Field(default_factory=Reading, description="How to read the file.")
    keep: dict[str, Selection] = Field(
        {}, description="Use only rows with these values, or in `{min, max}`, by column."
    )
    label: Label | None = Field(None, description="The true outcome. Optional with `decisions`.")
    favorable: bool | None = Field(
        None, description="The same as `label.favorable`, where there is no label."
    )
    assistive: bool = Field(
        False, description="A positive decision brings help to those whose label shows need."
    )
    multiclass: bool = Field(
        False, description="The label and one column of `decisions` have several classes."
    )
    rest_negative: bool = Field(
        False,
        description="In labels and decisions, count all but the `positive` value as negative.",
    )
    sensitive: Annotated[dict[str, Sensitive], BeforeValidator(by_name)] = Field(
        {},
        description=(
            "Attributes by name. `a+b` is an intersection; `{}` takes every value as a group."
        ),
    )
    probability: dict[str, str] = Field(
        {},
        description=(
            "Estimated groups: by group, its column of probabilities. `sensitive` may then name one"
            " column of the groups that are known."
        ),
    )
    known_at_random: bool = Field(
        False, description="The rows whose group is known are a random sample."
    )
    reference: Value | None = Field(
        None, description="With `probability`: the group that others are set against."
    )
    decisions: Annotated[dict[str, Decision], BeforeValidator(decisions_by_name)] = Field(
        {},
        description=(
            "Existing models by name, or a list of columns. Skips training. For one model,"
            " `score`, `threshold`, `top`, `value`, `selected` or `stage` may stand beside this"
            " key instead."
        ),
    )
    control: Annotated[dict[str, Control], BeforeValidator(by_name)] = Field(
        {},
        description=(
            "Columns by which like is compared with like. `{cuts: […]}` shows a number's strata."
        ),
    )
    scan: ScanSpec | None = Field(
        None, description="Search these columns for subgroups that fare worse."
    )
    monitor: MonitorSpec | None = Field(
        None, description="Follow the gaps from period to period, in place of any other analysis."
    )
    preset: Preset | None = Field(None, description="`ll144`: New York City's bias-audit tables.")
    min_share: Share | None = Field(
        None, description="Leave groups under this share of the rows out of the impact ratios."
    )
    value_tolerance: Annotated[Any, BeforeValidator(_amount_or_share)] = Field(
        None,
        description=(
            "The largest acceptable gap in a `value`: in its units, or a share of the"
            " reference's mean, such as `5%`."
        ),
    )
    log: bool = Field(
        False, description="Compare a `value` on the log scale, so that gaps are in percent."
    )
    sd_tolerance: float = Field(
        0.2,
        ge=0,
        description="A `value`'s tolerance in standard deviations, without `value_tolerance`.",
    )
    features: Names | None = Field(
        None, description="Columns to learn from; by default all others."
    )
    exclude: Names = Field([], description="Columns not to learn from.")
    numeric: Names = Field([], description="Features that must be numbers.")
    categorical: Names = Field(
        [], description="Features or controls that are categories, though they look like numbers."
    )
    weight: str | None = Field(None, description="A column of sampling weights.")
    count: str | None = Field(
        None, description="A column of how many observed people each row stands for."
    )
    cluster: Annotated[str | list[str] | None, BeforeValidator(_one_or_two)] = Field(
        None,
        description=(
            "A column whose rows belong together, such as a person's id; or two that cross, such as"
            " prompts and names."
        ),
    )
    missing: MissingPolicy = Field(
        "drop",
        description=(
            "Rows with no label, decision, group, weight or cluster: `drop` and count them, "
            "stop with an `error`, or keep those with no `group` as a group of their own. A row "
            "that lacks only some attributes is dropped for those alone."
        ),
    )

    _exact: tuple[str, ...] = PrivateAttr(())

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        model = {
            key: value[key]
            for key in ("score", "threshold", "top", "value", "selected", "stage")
            if key in value
        }
        if model and value.get("decisions"):
            raise ValueError(
                f"beside `decisions`, put `{min(model)}` under the model that it is for."
            )
        if model:
            value = {key: own for key, own in value.items() if key not in model}
            names = [model.get(key) for key in ("score", "value", "selected")]
            names += as_list(model.get("stage") or [])[-1:]
            value["decisions"] = {str(next(filter(None, names), None)): model}
        return for_ll144(value) if value.get("preset") == "ll144" else value

    @property
    def has_values(self) -> bool:
        return any(model.value for model in self.decisions.values())

    @property
    def has_no_counts(self) -> bool:
        """Whether its decisions cannot be summed up in each group's four cells, and resampled."""
        return bool(self.probability) or self.multiclass

    @property
    def may_weigh_need(self) -> bool:
        """Whether its label is set against scores, and so may be an amount."""
        has_scores = bool(self.decisions) and all(x.score for x in self.decisions.values())
        has_scores = has_scores and not self.probability
        return self.assistive and has_scores and not self.scan and not self.monitor

    @property
    def clusters(self) -> list[str]:
        return as_list(self.cluster) or []

    def standard(self) -> dict[str, Any]:
        """Its part of the arguments of `fairboot.core.standard.Standard`."""
        keys = {"min_share", "value_tolerance", "sd_tolerance", "assistive", "log", "preset"}
        return self.model_dump(include=keys)

    @property
    def exact_columns(self) -> list[str]:
        """Numeric columns whose every value counts, so that an engine may not band them."""
        models = self.decisions.values()
        has_one = len(models) == 1
        columns = [model.value for model in models if self.label or not has_one]
        columns += [name for x in models if x.selected for name in (x.selected, self.count)]
        columns += [own.score for own in models if not own.decides]
        columns += [own.score for own in models if own.has_relative_cut and not has_one]
        columns += (
            [self.label.column] if self.label and (self.has_values or self.multiclass) else []
        )
        if self.label and self.may_weigh_need:
            columns += [self.label.column, *(model.score for model in models)]
        for watched in (self.scan, self.monitor):
            if watched and {"brier_score", "calibration_bias"} & set(watched.metric or ()):
                columns += [model.score for model in models]
        columns += self.probability.values()
        columns += [self.monitor.time] if self.monitor else []
        columns += (
            [name for name in self.scan.over if name not in self.scan.cuts] if self.scan else []
        )
        return [*self._exact, *filter(None, columns)]

    def with_exact(self, *columns: str | None) -> Self:
        spec = self.model_copy()
        spec._exact = (*self._exact, *filter(None, columns))
        return spec

    @property
    def is_favorable(self) -> bool | None:
        said = self.label.favorable if self.label else None
        said = self.favorable if said is None else said
        return True if said is None and (self.assistive or self.multiclass) else said

    def _check_assistive(self) -> None:
        if self.is_favorable is False or self.preset:
            raise ValueError(
                "`assistive` says that a positive decision brings help, so it goes with neither"
                " --adverse (`favorable: false`) nor a preset. Remove one."
            )
        if self.label is None or self.has_values:
            raise ValueError(
                "`assistive` needs decisions or scores, and a `label` (--label) that shows need."
                " Without those, give `favorable` (--favorable)."
            )

    def _check_selected(self) -> None:
        if not self.count:
            raise ValueError("`selected` needs each row's number of people as `count` (--count).")
        if self.label or len(self.decisions) > 1:
            raise ValueError(
                "`selected` does not say which people were, so it goes with no label or other"
                " model. Remove those."
            )

    def _check_funnel(self) -> None:
        if self.label or self.preset or self.scan or self.monitor or len(self.decisions) > 1:
            raise ValueError(
                "a funnel (`stage`) goes with no label, preset, scan, monitor or other model."
                " Remove those, or give one stage as the decision."
            )

    def _check_log(self) -> None:
        if not self.has_values or self.label or self.scan or self.monitor:
            raise ValueError(
                "`log` (--log) needs a `value`, and goes with no label, scan or monitor. Remove it."
            )
        tolerance = self.value_tolerance or 0
        if (float(tolerance[:-1]) / 100 if isinstance(tolerance, str) else tolerance) >= 1:
            raise ValueError("with `log`, give the tolerance as a share under 100%, such as 5%.")

    def _check_estimated(self) -> None:
        if self.known_at_random and not (self.probability and self.sensitive):
            raise ValueError(
                "`known_at_random` needs `probability`, and the column of known groups (--group)."
            )
        if not self.probability:
            if self.reference is not None:
                raise ValueError("put `reference` under its attribute in `sensitive`.")
            return
        models = self.decisions.values()
        unsupported = {
            key: getattr(self, key) for key in ("scan", "monitor", "preset", "min_share")
        }
        unsupported |= {
            "training": not models,
            "stage": any(model.stage for model in models),
            "a score with no threshold": any(x.score and not x.decides for x in models),
            "two kinds of cluster": len(self.clusters) > 1,
            "several attributes": len(self.sensitive) > 1,
            "protected or cuts": any(x.protected or x.cuts for x in self.sensitive.values()),
            "missing: group": self.missing == "group",
        }
        for key, is_given in unsupported.items():
            if is_given:
                raise ValueError(f"`probability` does not go with {key}. Remove one of the two.")
        for named in (self.probability, self.probability.values()):
            if len({name.strip().casefold() for name in named}) < len(self.probability):
                raise ValueError("`probability` names a group or a column twice. Give each once.")

    def _check_multiclass(self) -> None:
        models = list(self.decisions.values())
        if self.label is None or not models or not models[0].column:
            raise ValueError("`multiclass` needs a `label`, and existing decisions (--decision).")
        keys = ("control", "scan", "monitor", "preset", "probability", "min_share", "assistive")
        unsupported = {key: getattr(self, key) for key in (*keys, "rest_negative")} | {
            "versus": len(models) > 1,
            "score": models[0].score,
            "positive": self.label.positive or models[0].positive,
            "adverse": self.is_favorable is False,
        }
        for key, is_given in unsupported.items():
            if is_given:
                raise ValueError(
                    f"`multiclass` does not go with `{key}`. Remove that, or audit one class"
                    " against"
                    " the rest (--positive, --rest-negative)."
                )

    def _check_crossed(self) -> None:
        models = self.decisions.values()
        unsupported = {key: getattr(self, key) for key in ("control", "scan", "monitor")} | {
            "training": not models,
            "versus": len(models) > 1 and not self.has_values,
            "score": any(model.score for model in models),
        }
        for key, is_given in unsupported.items():
            if is_given:
                raise ValueError(
                    f"two kinds of `cluster` do not go with `{key}`. Give one kind, or audit one"
                    " column of decisions or values as it is."
                )

    def _check_monitored(self) -> None:
        if not self.decisions:
            raise ValueError("a monitor follows existing `decisions`, or a `value`. Name them.")
        if any(model.has_relative_cut for model in self.decisions.values()):
            raise ValueError(
                "each new period would move a median or a top share, and so change the past. Give"
                " a number as `threshold`."
            )
        for key in (
            key for key in ("scan", "control", "preset", "min_share") if getattr(self, key)
        ):
            raise ValueError(f"a monitor takes no `{key}`. Remove one of the two.")

    @model_validator(mode="after")
    def _something_to_study(self) -> Self:
        if self.label is None and not self.decisions:
            raise ValueError("add a `label` to train on, or the `decisions` of an existing model.")
        if self.has_values and not all(model.value for model in self.decisions.values()):
            raise ValueError("a `value` has other rows than decisions do. Give it its own dataset.")
        if self.has_values and self.label and self.label.positive:
            raise ValueError("beside a `value`, the label is a number. Remove `positive`.")
        self._check_estimated()
        if not self.sensitive and not self.scan and not self.probability:
            raise ValueError("sensitive: name at least one attribute.")
        for name, cuts in self.scan.cuts.items() if self.scan else ():
            check_rising(cuts)
            if self.scan and name not in self.scan.over:
                raise ValueError(f"scan: cuts names {name!r}, which is not under `over`.")
        if self.preset and (self.min_share or 0) > MOST_EXCLUDED:
            raise ValueError(
                "the rule lets only categories of under 2% be excluded. Give a `min_share`"
                " (--min-share) of at most 0.02."
            )
        if any(model.selected for model in self.decisions.values()):
            self._check_selected()
        if any(model.stage for model in self.decisions.values()):
            self._check_funnel()
        if self.multiclass:
            self._check_multiclass()
        if self.log:
            self._check_log()
        if len(self.clusters) > 1:
            self._check_crossed()
        if self.assistive:
            self._check_assistive()
        if self.monitor:
            self._check_monitored()
        if both := set(self.numeric) & set(self.categorical):
            raise ValueError(f"{min(both)!r} is both numeric and categorical; keep one.")
        return self
