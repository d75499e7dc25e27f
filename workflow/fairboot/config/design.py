"""What a study consists of, under the names that its paths use. The rules expand over this."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from pathlib import Path
from typing import Any, TypeVar

from fairboot.config.leaving_out import features_of, with_each_left_out
from fairboot.config.methods import LearnerSpec, MitigationSpec
from fairboot.config.study import Comparison, Study
from fairboot.config.study_file import data_file
from fairboot.config.titles import needs_group_to_decide, titles_of
from fairboot.core.measures import INDIVIDUAL, applicable, is_own
from fairboot.core.records import GIVEN, MODEL_KEYS
from fairboot.errors import InputError
from fairboot.spec.columns import Decision
from fairboot.spec.dataset import DatasetSpec

PANELS_A_PAGE = 12
# With more figures than this the report shows only the lead metric's, so that it can be mailed.
MOST_EMBEDDED = 18
_PAPERS_FILES = {"compas": "compas.csv", "sgc": "south_german_credit.csv"}

Wildcards = Any  # Snakemake's, or a dict of the same
Model = dict[str, str]  # its wildcards
T = TypeVar("T")


def slug(name: str) -> str:
    """A user's name, made safe for a path and a shell. Different names stay different."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,47}", name):
        return name
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:24] or "x"
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _spans(word: str, total: int, first_edges: tuple[int, ...], step: int) -> list[str]:
    """Cut 0..total at fixed places, so that raising the total leaves whole spans as they are."""
    edges = sorted({0, *first_edges, *range(step, total, step), total})
    return [f"{word}{start}-{stop}" for start, stop in pairwise(edges) if stop <= total]


def span(wildcard: str) -> list[int]:
    """The start and stop of a wildcard such as `shard400-800`."""
    return [int(edge) for edge in re.findall(r"\d+", wildcard)]


def _find(known: Mapping[Any, T], key: object) -> T:
    if key not in known:
        name = "/".join(key) if isinstance(key, tuple) else key
        raise InputError(f"{name} is not part of this study. Check the target against the config.")
    return known[key]


@dataclass(frozen=True)
class Exhibit:
    """A figure, or one of the paper's tables: what it shows, and of which models."""

    settings: dict[str, Any]
    models: list[Model]


class Design:
    """A study's datasets, models, figures and tables, and what each job's wildcards stand for."""

    def __init__(self, study: Study, base: Path) -> None:
        self._base = base
        self._features = self._features_to_leave_out(study)
        self.study = study = with_each_left_out(study, self._features) if self._features else study
        self._datasets = {slug(name): name for name in sorted(study.datasets)}
        self.datasets = [
            key for key, name in self._datasets.items() if not study.datasets[name].monitor
        ]
        self.monitored: list[Model] = []  # whose datasets get no other analysis
        self._learners = {slug(learner.name): learner for learner in study.every_learner}
        self._mitigations = {slug(method.name): method for method in study.every_mitigation}
        size = study.bootstrap.shard_size
        first_edges = () if size else (400, 800, 1600, 12_800)
        self.shards = _spans("shard", study.bootstrap.resamples, first_edges, size or 100_000)
        self._models: dict[str, list[Model]] = {dataset: [] for dataset in self.datasets}
        # Existing models that give a score with no threshold or a value, or have estimated groups.
        self.undecided: list[Model] = []
        self._names: dict[tuple[str, ...], dict[str, str]] = {}
        for dataset, name in self._datasets.items():
            for choice in self._choices(name):
                names = dict(zip(MODEL_KEYS, (name, *choice), strict=True))
                model = {key: slug(value) for key, value in names.items()}
                given = study.datasets[name].decisions.get(choice[0])
                if study.datasets[name].monitor:
                    self.monitored.append(model)
                elif given and (not given.decides or study.datasets[name].has_no_counts):
                    self.undecided.append(model)
                else:
                    self._models[dataset].append(model)
                for depth in (1, 3, 4):  # a dataset, a trained model, and that with a mitigation
                    path = tuple(model.values())[:depth]
                    self._names[path] = dict(list(names.items())[:depth])

    def _features_to_leave_out(self, study: Study) -> dict[str, list[str]]:
        """By dataset."""
        if all(method.kind != "leave_out" for method in study.mitigations):
            return {}
        return {
            name: features_of(name, spec, data_file(self._base, spec.path) if spec.path else None)
            for name, spec in study.datasets.items()
            if not spec.decisions
        }

    def _choices(self, name: str) -> list[tuple[str, ...]]:
        spec = self.study.datasets[name]
        if spec.decisions:
            return [(model, GIVEN, "none") for model in sorted(spec.decisions)]
        learners = [learner.name for learner in self._learners.values()]
        methods = [
            method.name
            for method in self._mitigations.values()
            if not method.feature or method.feature in self._features[name]
        ]
        return list(product(learners, self.study.inputs, methods))

    def names(self, wildcards: Wildcards) -> dict[str, str]:
        """The user's own names for the dataset and the model of a job."""
        path = tuple(wildcards.get(key) for key in MODEL_KEYS if wildcards.get(key))
        return _find(self._names, path) if path else {}

    def dataset(self, wildcards: Wildcards) -> DatasetSpec:
        return self.study.datasets[_find(self._datasets, wildcards["dataset"])]

    def file(self, wildcards: Wildcards) -> Path | None:
        """The dataset's file; None if it has a URL."""
        path = self.dataset(wildcards).path
        return None if path is None else data_file(self._base, path)

    def test_file(self, wildcards: Wildcards) -> Path | None:
        """The file of its fixed test set, if that has one of its own."""
        test = self.dataset(wildcards).test
        return data_file(self._base, test.path) if test and test.path else None

    def folds(self, wildcards: Wildcards) -> int | None:
        """How many a dataset is cross-fitted in, if it is."""
        spec = self.dataset(wildcards)
        return None if spec.test or spec.decisions else self.study.cross_fit

    def learner(self, wildcards: Wildcards) -> LearnerSpec:
        return _find(self._learners, wildcards["learner"])

    def mitigation(self, wildcards: Wildcards) -> MitigationSpec:
        return _find(self._mitigations, wildcards["mitigation"])

    def mitigations(self, *stages: str) -> list[str]:
        """The mitigations that act `before`, `during` or `after` training."""
        known = self._mitigations.items()
        return [name for name, method in known if method.traits.stage in stages]

    def is_trained(self, wildcards: Wildcards) -> bool:
        return not self.dataset(wildcards).decisions

    def given(self, wildcards: Wildcards) -> Decision:
        return self.dataset(wildcards).decisions[self.names(wildcards)["learner"]]

    def needs_group(self, wildcards: Wildcards) -> bool | None:
        """Whether a model needs a person's group when it decides; None if that was not said."""
        if not self.is_trained(wildcards):
            return self.given(wildcards).needs_group
        return wildcards["inputs"] == "aware" or needs_group_to_decide(self.mitigation(wildcards))

    def models(self, dataset: str | None = None) -> list[Model]:
        """Of one dataset, or of all."""
        return [
            model
            for name in self.datasets
            if dataset in (None, name)
            for model in self._models[name]
        ]

    @property
    def scanned(self) -> list[Model]:
        return [model for model in self.models() + self.undecided if self.dataset(model).scan]

    @property
    def every_dataset(self) -> list[str]:
        """With those that are only monitored, in the order of their names."""
        return list(self._datasets)

    @property
    def has_papers_data(self) -> bool:
        """Wherever the files lie, since `fairboot init` copies them."""
        datasets = self.study.datasets.items()
        return all(_PAPERS_FILES.get(name) == Path(spec.path or "").name for name, spec in datasets)

    def batches(self, wildcards: Wildcards) -> list[str]:
        """The batches of splits that a dataset's jobs work on."""
        return _spans("splits", self.study.splits if self.is_trained(wildcards) else 1, (1,), 50)

    def needs_out_of_fold(self, wildcards: Wildcards) -> bool:
        return self.learner(wildcards).uses_out_of_fold and wildcards["mitigation"] != "none"

    def measures(self, wildcards: Wildcards) -> list[str]:
        """The fairness metrics that apply to a dataset."""
        labelled = self.dataset(wildcards).label is not None
        return applicable(self.study.fairness_metrics, labelled, self.is_trained(wildcards))

    def _may_have_scores(self, wildcards: Wildcards) -> bool:
        if self.is_trained(wildcards):
            return self.mitigation(wildcards).kind != "exponentiated_gradient"
        return self.dataset(wildcards).label is not None

    def rowwise_metrics(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """A model's metrics that need more than counts."""
        individual = [INDIVIDUAL[name] for name in self.measures(wildcards) if name in INDIVIDUAL]
        scored = self.study.score_metrics if self._may_have_scores(wildcards) else []
        return {
            "individual": sorted(measure.name for measure in individual if measure.needs_model),
            "score_metrics": sorted(scored),
            "own": sorted(filter(is_own, self.measures(wildcards))),
        }

    def inapplicable_metrics(self, wildcards: Wildcards) -> list[str]:
        measures, given = self.measures(wildcards), self.dataset(wildcards).decisions
        left = [name for name in self.study.fairness_metrics if name not in measures]
        scored = given and given[self.names(wildcards)["learner"]].score
        if given and not (scored and self._may_have_scores(wildcards)):
            left += self.study.score_metrics
        return left

    def _pairs(self, pair: Comparison, inputs: str) -> Iterator[tuple[tuple[str, ...], ...]]:
        """A sweep stands for each of its values. One that both sides name varies in step."""
        sides = pair.model, pair.baseline
        named = {(key, getattr(side, key)) for side in sides for key in ("learner", "mitigation")}
        swept = {
            (sweep["key"], sweep["sweep"]): sweep["values"]
            for sweep in self.sweeps
            if inputs != GIVEN and (sweep["key"], sweep["sweep"]) in named
        }
        for values in product(*swept.values()):
            chosen = dict(zip(swept, values, strict=True))
            yield tuple(
                (
                    chosen.get(("learner", side.learner), side.learner),
                    side.inputs or inputs,
                    chosen.get(("mitigation", side.mitigation), side.mitigation),
                )
                for side in sides
            )

    def comparisons(self, wildcards: Wildcards) -> tuple[list[Model], list[list[int]]]:
        """A dataset's models that are compared, and each pair's places among them."""
        models, trained = self.models(wildcards["dataset"]), self.is_trained(wildcards)
        place = {tuple(self.names(model).values())[1:]: at for at, model in enumerate(models)}
        wanted: list[tuple[tuple[str, ...], ...]]
        if self.study.comparisons is None:
            wanted = [(own, (*own[:2], "none") if trained else min(place)) for own in place]
        else:
            choices = product(self.study.comparisons, self.study.inputs if trained else [GIVEN])
            wanted = [own for pair, inputs in choices for own in self._pairs(pair, inputs)]
        pairs = [
            (place[model], place[baseline])
            for model, baseline in dict.fromkeys(wanted)
            if model != baseline and model in place and baseline in place
        ]
        involved = sorted({at for pair in pairs for at in pair})
        return [models[at] for at in involved], [list(map(involved.index, pair)) for pair in pairs]

    @cached_property
    def titles(self) -> dict[str, dict[str, str]]:
        """What tables, figures and sentences call the learners and mitigations."""
        return titles_of(self.study)

    @cached_property
    def sweeps(self) -> list[dict[str, Any]]:
        """Each sweep's name and parameter, and its value in each learner or mitigation."""
        listed: dict[str, Any] = {
            "learner": self.study.learners,
            "mitigation": self.study.mitigations,
        }
        return [
            {"key": key, "sweep": spec.name, "parameter": parameter}
            | {"values": {own.name: str(x) for own, x in zip(spec.variants(), values, strict=True)}}
            for key, specs in listed.items()
            for spec in specs
            for parameter, values in spec.sweep.items()
        ]

    @cached_property
    def summaries(self) -> list[str]:
        """The results that are set for a paper. One random split has the paper's own tables."""
        trained = [spec for spec in self.study.datasets.values() if not spec.decisions]
        fixed = any(spec.test for spec in trained)
        if not trained or not (self.study.splits > 1 or self.study.cross_fit or fixed):
            return []
        compared = len(trained) > 1 and any(
            self.comparisons({"dataset": dataset})[1] for dataset in self.datasets
        )
        return ["across_splits", "across_datasets"] if compared else ["across_splits"]

    @cached_property
    def _views(self) -> list[Exhibit]:
        return [
            Exhibit(
                {"view": {"dataset": name, "attribute": attribute, "metric": metric}},
                self.models(dataset),
            )
            for dataset, name in self._datasets.items()
            if self.models(dataset)
            for attribute in sorted(self.study.datasets[name].sensitive)
            for metric in self.measures({"dataset": dataset})
            if not is_own(metric)
        ]

    @cached_property
    def tables(self) -> dict[str, Exhibit]:
        """The paper's tables by number: one for each view, and then the F-test."""
        ftest = [Exhibit({"alphas": self.study.ftest.alphas}, self.models())] if self._views else []
        return {str(number): table for number, table in enumerate(self._views + ftest, 1)}

    @cached_property
    def figures(self) -> dict[str, Exhibit]:
        """By the name of their files."""
        found = {}
        for exhibit in self._views:
            models, stem = exhibit.models, ".".join(map(slug, exhibit.settings["view"].values()))
            pages = [models[at : at + PANELS_A_PAGE] for at in range(0, len(models), PANELS_A_PAGE)]
            kinds = {"histograms": pages}
            if self.dataset(models[0]).label is not None:
                kinds |= {"scatter": pages, "frontier": [models]}
            if self.sweeps and self.is_trained(models[0]):
                kinds["sweep"] = [models]
            for kind, own in kinds.items():
                for page, shown in enumerate(own, 1):
                    name = f"{stem}.{kind}{page if page > 1 else ''}"
                    found[name] = Exhibit(exhibit.settings | {"kind": kind, "page": page}, shown)
        return found

    @cached_property
    def embedded_figures(self) -> list[str]:
        """Those that the report holds."""
        return [
            name
            for name, figure in self.figures.items()
            if len(self.figures) <= MOST_EMBEDDED
            or figure.settings["view"]["metric"] == self.measures(figure.models[0])[0]
        ]

    def table(self, wildcards: Wildcards) -> Exhibit:
        return _find(self.tables, wildcards["number"])

    def figure(self, wildcards: Wildcards) -> Exhibit:
        return _find(self.figures, wildcards["figure"])
