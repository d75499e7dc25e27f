"""A study's config: the one source of its keys, defaults and reference page."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from fairboot.config.methods import LearnerSpec, MitigationSpec
from fairboot.core.measures import MEASURES
from fairboot.core.metrics import ALIASES, NAMED_CRITERIA, RATES
from fairboot.core.quantities import QUANTITIES, RESAMPLED_SCORES, WATCHABLE
from fairboot.errors import suggest
from fairboot.findings.focus import behind
from fairboot.limits import MAX_FOLDS, MAX_SHARDS, MAX_SPLIT_RESAMPLES, MAX_SPLITS
from fairboot.spec.audit_options import Metrics
from fairboot.spec.dataset import DatasetSpec
from fairboot.spec.section import Section, as_list, one_of, one_of_or_own
from fairboot.spec.standard import PAPER_ALPHAS, Fraction, Resamples, StandardSpec


class Bootstrap(Section):
    resamples: Resamples = Field(800, description="Resamples of the held-out rows.")
    shard_size: int | None = Field(
        None,
        ge=1,
        description="How many resamples one job draws. It changes the speed, and never a result.",
    )

    @model_validator(mode="after")
    def _few_enough_shards(self) -> Self:
        if self.shard_size and self.resamples > self.shard_size * MAX_SHARDS:
            raise ValueError(
                f"shard_size {self.shard_size} makes over {MAX_SHARDS:,} jobs a model. Raise it, or"
                " omit it."
            )
        return self


def _distinct(items: list) -> list:
    names = Counter(str(getattr(item, "name", item)).casefold() for item in items)
    for name in (name for name, count in names.items() if count > 1):
        raise ValueError(f"{name!r} is listed twice. Remove one, or give it another name.")
    return items


Listed = BeforeValidator(as_list)
Distinct = AfterValidator(_distinct)


class FTest(Section):
    alphas: Annotated[list[Fraction], Listed, Distinct] = Field(
        PAPER_ALPHAS, min_length=1, description="Significance levels."
    )


class ModelChoice(Section):
    learner: str = Field(description="A learner, a sweep of one, or a name under `decisions`.")
    inputs: str | None = Field(
        None, description="If both models omit it, they are compared on each set of inputs in turn."
    )
    mitigation: str = Field("none", description="A mitigation, or a sweep of one.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"learner": value}


class Comparison(Section):
    model: ModelChoice
    baseline: ModelChoice


def _usable_folder(path: str) -> str:
    if not Path(path).name or path.startswith(("-", "~")) or {"{", "}"} & set(path):
        raise ValueError(
            f"{path!r} should name a folder of its own, with no braces or leading - or ~."
        )
    return path


class Study(StandardSpec):
    results: Annotated[str, AfterValidator(_usable_folder)] = Field(
        "results",
        description="The folder for this study's files, relative to the working directory.",
    )
    datasets: dict[str, DatasetSpec] = Field(
        min_length=1, description="Datasets by name. Replaces the paper's two."
    )
    learners: Annotated[list[LearnerSpec], Listed, Distinct] = Field(
        ["logreg", "logreg_l2"],
        min_length=1,
        validate_default=True,
        description=(
            "Presets (`logreg`, `logreg_l2`, `random_forest`, `gradient_boosting`), import paths or"
            " mappings."
        ),
    )
    inputs: Annotated[list[Annotated[str, one_of(["unaware", "aware"])]], Listed, Distinct] = Field(
        ["unaware", "aware"],
        min_length=1,
        description="Train without, and with, the sensitive columns.",
    )
    mitigations: Annotated[list[MitigationSpec], Listed, Distinct] = Field(
        ["none", "equal_opportunity", "equalized_odds"],
        min_length=1,
        validate_default=True,
        description="Methods by name, import paths or mappings.",
    )
    import_paths: Annotated[list[str], Listed] = Field(
        [],
        description=(
            "Where your own modules lie, besides the config's folder and the working directory."
        ),
    )
    splits: int = Field(
        1, ge=1, le=MAX_SPLITS, description="Independent splits into training and held-out rows."
    )
    cross_fit: int | None = Field(
        None,
        ge=2,
        le=MAX_FOLDS,
        description="Hold every row out once, in this many folds. In place of `test_size`.",
    )
    bootstrap: Bootstrap = Field(
        default_factory=Bootstrap, description="How the held-out rows are resampled."
    )
    ftest: FTest = Field(default_factory=FTest, description="The paper's F-test.")
    fairness_metrics: Annotated[
        list[Annotated[str, one_of_or_own(MEASURES, ALIASES)]], Listed, Distinct
    ] = Field(
        ["degree_of_fairness"],
        min_length=1,
        description=(
            "What stands for fairness in the F-test, the paper's tables and the figures. The first"
            " leads the report. An import path names your own."
        ),
    )
    score_metrics: Annotated[list[Annotated[str, one_of(RESAMPLED_SCORES)]], Listed, Distinct] = (
        Field(
            [],
            description=(
                "`roc_auc`, `brier_score` and `calibration_bias`, by group. A score with no"
                " threshold gets all three by default, and the calibration slope."
            ),
        )
    )
    fail_on: Annotated[str, one_of(["exceeds", "inconclusive"])] | None = Field(
        None,
        description="End in failure, once all is written, on this verdict or a worse one.",
    )
    gate_metrics: Metrics | None = Field(
        None,
        description=(
            "The metrics that the findings and `fail_on` judge, in place of the usual harms."
        ),
    )
    comparisons: list[Comparison] | None = Field(
        None,
        description=(
            "Pairs of `{model, baseline}`. By default each mitigation against its base model, and"
            " existing models against the first by name."
        ),
    )

    @property
    def sets_tolerance(self) -> bool:
        return bool(self.tolerance != type(self).model_fields["tolerance"].default)

    @property
    def every_learner(self) -> list[LearnerSpec]:
        """With one for each value of a sweep."""
        return [variant for learner in self.learners for variant in learner.variants()]

    @property
    def every_mitigation(self) -> list[MitigationSpec]:
        return [variant for method in self.mitigations for variant in method.variants()]

    @model_validator(mode="after")
    def _few_enough_resamples(self) -> Self:
        if self.splits * self.bootstrap.resamples > MAX_SPLIT_RESAMPLES:
            raise ValueError(
                f"{self.splits:,} splits × {self.bootstrap.resamples:,} resamples is above the"
                f" limit of {MAX_SPLIT_RESAMPLES:,}. Lower `splits` or `bootstrap.resamples`."
            )
        return self

    @model_validator(mode="after")
    def _judged_as_meant(self) -> Self:
        computed = {*RATES, *NAMED_CRITERIA, *QUANTITIES, *self.fairness_metrics}
        for name in set(self.gate_metrics or ()) - computed:
            raise ValueError(
                f"gate_metrics: {name!r} is not computed. Add it to `fairness_metrics`."
            )
        for name, dataset in self.datasets.items():
            if dataset.probability and {"f1", "balanced_accuracy"} & set(
                behind(self.gate_metrics or ())
            ):
                raise ValueError(
                    f"datasets.{name}: `probability` takes only plain rates, and means."
                )
            for watched in (dataset.scan, dataset.monitor):
                for metric in watched.metric or () if watched else ():
                    if ALIASES.get(metric, metric) not in WATCHABLE:
                        raise ValueError(
                            f"datasets.{name}: the metric {metric!r} is no rate or mean."
                            f" {suggest(metric, WATCHABLE, are_metrics=True)}"
                        )
        if self.sets_tolerance and all(dataset.has_values for dataset in self.datasets.values()):
            raise ValueError(
                "`tolerance` is not for a `value`. Give its dataset a `value_tolerance`."
            )
        return self

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        for named in (list(self.datasets), self.every_learner, self.every_mitigation):
            _distinct(named)
        if self.gate_on != "both" and not any(own.control for own in self.datasets.values()):
            raise ValueError("`gate_on` chooses between raw and adjusted gaps. Add a `control`.")
        given = [name for dataset in self.datasets.values() for name in dataset.decisions]
        known = {
            "learner": [learner.name for learner in self.learners + self.every_learner] + given,
            "inputs": self.inputs,
            "mitigation": [method.name for method in self.mitigations + self.every_mitigation]
            + (["none"] if given else []),
        }
        for choice in (
            side for pair in self.comparisons or [] for side in (pair.model, pair.baseline)
        ):
            for key, value in choice.model_dump(exclude_none=True).items():
                if value not in known[key]:
                    raise ValueError(
                        f"comparisons: the study has no {key} {value!r}."
                        f" {suggest(value, dict.fromkeys(known[key]))}"
                    )
        return self
