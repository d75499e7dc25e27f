"""The slices of a config that take more than a key to state. Each is a function of wildcards."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairboot.config.design import Design, Wildcards
from fairboot.config.resolved import own_code, resolved_config, seen_from
from fairboot.config.unused import idle_keys
from fairboot.core.measures import group_criteria
from fairboot.core.quantities import OF_VALUES
from fairboot.data.files.sources import files_of
from fairboot.findings.focus import certified_metrics, judged_metrics, rates_among, with_studied
from fairboot.models.outside_code import code_digests, own_folders
from fairboot.storage import digest

_NOT_FOR_READING: dict = dict.fromkeys(
    (
        "path",
        "url",
        "sha256",
        "member",
        "test_size",
        "test",
        "favorable",
        "assistive",
        "min_share",
        "value_tolerance",
        "sd_tolerance",
    ),
    True,
)
_NOT_FOR_READING |= {"label": {"favorable"}, "scan": {"metric", "min_rows"}}


def _with_code(spec: Any) -> dict[str, Any]:
    """With the place and the digest of any code of the user's own behind it."""
    folders = sorted(seen_from(Path(), folder) for folder in own_folders(spec))
    return {"spec": spec, "folders": folders, "code": code_digests(spec)}


class Slices:
    """`stated` are the keys that the user gave, and `results` is where the results really lie."""

    def __init__(self, design: Design, stated: set[str], results: Path) -> None:
        self._design, self._stated, self._results = design, stated, results
        self._parts: dict[str, dict[str, str]] = {}

    def path(self, wildcards: Wildcards) -> str | None:
        """A dataset's file, folder or pattern."""
        path = self._design.file(wildcards)
        return None if path is None else seen_from(Path(), path)

    def sources(self, wildcards: Wildcards) -> list[str]:
        """The files that it stands for."""
        path = self._design.file(wildcards)
        return [] if path is None else [self._linked(file, wildcards) for file in files_of(path)]

    def parts(self, wildcards: Wildcards) -> dict[str, str]:
        """A monitored dataset's files, by a name that no other file changes."""
        if (dataset := wildcards["dataset"]) not in self._parts:
            self._parts[dataset] = {digest(file)[:16]: file for file in self.sources(wildcards)}
        return self._parts[dataset]

    def test(self, wildcards: Wildcards) -> dict[str, Any] | None:
        """A dataset's fixed test set."""
        test, path = self._design.dataset(wildcards).test, self._design.test_file(wildcards)
        if test is None:
            return None
        return test.model_dump() | {"path": path and seen_from(Path(), path)}

    def test_sources(self, wildcards: Wildcards) -> list[str]:
        path = self._design.test_file(wildcards)
        return [] if path is None else [self._linked(file, wildcards) for file in files_of(path)]

    def holding_out(self, wildcards: Wildcards) -> dict[str, Any]:
        """How a dataset's rows are held out."""
        if self._design.dataset(wildcards).test:
            return {"fixed": True}
        if folds := self._design.folds(wildcards):
            return {"folds": folds}
        return {"test_size": self._design.dataset(wildcards).test_size}

    def _linked(self, file: Path, wildcards: Wildcards) -> str:
        """The file, or a link to it if its path would pass for a wildcard or a flag."""
        path = seen_from(Path(), file)
        if "{" not in path and not path.startswith("-"):
            return path
        link = self._results / "settings" / wildcards["dataset"] / "source" / digest(str(file))[:8]
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(file)
        return str(link)

    def reading(self, wildcards: Wildcards) -> dict[str, Any]:
        """How to read a dataset. Its keys are sorted, since their order must change nothing."""
        table = self._design.dataset(wildcards).model_dump(exclude=_NOT_FOR_READING)
        return json.loads(json.dumps(table, sort_keys=True))

    def learner(self, wildcards: Wildcards) -> dict[str, Any]:
        return _with_code(self._design.learner(wildcards).resolved())

    def mitigation(self, wildcards: Wildcards) -> dict[str, Any]:
        method = self._design.mitigation(wildcards)
        is_certified = method.kind == "certified"
        options = self._to_certify(method.options, wildcards) if is_certified else method.options
        return {"method": method.kind} | _with_code(options)

    def _to_certify(self, options: dict[str, Any], wildcards: Wildcards) -> dict[str, Any]:
        """With only what sets its limits, so that no other key makes it run again."""
        study = self._design.study
        spec = self._design.dataset(wildcards)
        judged = certified_metrics(options["metric"], spec.is_favorable)
        standard = study.model_dump(include={"ratio_tolerance", "max_adverse_ratio", "confidence"})
        standard["tolerance"] = options["tolerance"] or study.tolerance
        return {
            "rates": rates_among(judged),
            "standard": standard | {"judged": judged, "assistive": spec.assistive},
            "favorable": spec.is_favorable,
            "by_group": options["by_group"],
            "share": options["share"],
        }

    def own_metrics(self, wildcards: Wildcards) -> dict[str, Any]:
        return _with_code(
            [{"estimator": x} for x in self._design.rowwise_metrics(wildcards)["own"]]
        )

    def standard(self, wildcards: Wildcards) -> dict[str, Any]:
        """What a dataset's gaps are held to."""
        study = self._design.study
        spec = self._design.dataset(wildcards)
        judged = judged_metrics(
            study.gate_metrics, spec.is_favorable, spec.assistive, spec.preset, spec.multiclass
        )
        if not study.gate_metrics and not spec.decisions:
            judged = with_studied(judged, self._design.measures(wildcards))
        return study.standard() | spec.standard() | {"judged": judged}

    def searched(self, _: Wildcards) -> dict[str, list[str]]:
        """For each dataset from which features are left out: its judged metrics."""
        design = self._design
        return {
            design.names(model)["dataset"]: self.standard(model)["judged"]
            for model in design.models()
            if design.is_trained(model) and design.mitigation(model).feature
        }

    def gated_values(self, _: Wildcards) -> list[str]:
        """The metrics of values that the gate names, which may not be among the usual ones."""
        return [name for name in self._design.study.gate_metrics or () if name in OF_VALUES]

    def fairness_metrics(self, _: Wildcards) -> list[str]:
        """Those of any dataset, with any that stands in for them when models are compared."""
        design, names = self._design, []
        for job in ({"dataset": dataset} for dataset in design.datasets):
            criteria = group_criteria(design.measures(job), design.dataset(job).label is not None)
            names += [*design.measures(job), *(criterion.name for criterion in criteria)]
        return list(dict.fromkeys(names))

    def protocols(self, _: Wildcards) -> dict[str, str]:
        """By dataset, in words: the rows that it is tested on."""
        design, found = self._design, {}
        for job in ({"dataset": dataset} for dataset in design.datasets):
            spec, folds = design.dataset(job), design.folds(job)
            said = (
                "a fixed test set"
                if spec.test
                else f"{folds} cross-fitted folds"
                if folds
                else "random splits"
            )
            found[design.names(job)["dataset"]] = "existing decisions" if spec.decisions else said
        return found

    def origins(self, _: Wildcards) -> dict[str, str]:
        """Where each dataset comes from. Those of one origin may share rows."""
        datasets = sorted(self._design.study.datasets.items())
        return {
            name: spec.url or str(self.path({"dataset": dataset}))
            for dataset, (name, spec) in zip(self._design.every_dataset, datasets, strict=True)
        }

    def comparisons(self, wildcards: Wildcards) -> dict[str, Any]:
        models, pairs = self._design.comparisons(wildcards)
        return {
            "models": [self._design.names(model) for model in models],
            "pairs": pairs,
            "needs_group": list(map(self._design.needs_group, models)),
        }

    def idle_keys(self, _: Wildcards) -> list[list[str]]:
        return idle_keys(self._design, self._stated)

    def provenance(self, _: Wildcards) -> dict[str, Any]:
        """The whole config, and the digests of the user's code."""
        return {
            "config": resolved_config(self._design, self._stated, self._results),
            "learner_code": code_digests(own_code(self._design.study)),
        }
