"""Find the keys of a config that have no effect. They are warned of, since it can still run."""

from collections.abc import Iterator

from fairboot.config.design import Design
from fairboot.config.study import Study
from fairboot.spec.dataset import DatasetSpec
from fairboot.spec.table import TableSpec

TRAINING_KEYS = ("learners", "inputs", "mitigations", "splits", "cross_fit")
_TEST_SIZE = DatasetSpec.model_fields["test_size"].default
_FEATURE_KEYS = ("features", "exclude", "numeric", "categorical")


def idle_table_keys(spec: TableSpec) -> Iterator[str]:
    """One warning for each key of a dataset that changes nothing."""
    if spec.label and {spec.favorable, spec.label.favorable} == {True, False}:
        yield "`favorable` contradicts `label.favorable`, which is the one that counts. Remove one."
    if spec.value_tolerance is not None and not spec.has_values:
        yield "`value_tolerance` has no effect without a `value`."
    if spec.decisions:
        idle = [key for key in _FEATURE_KEYS if getattr(spec, key)]
        if spec.categorical and set(spec.categorical) <= set(spec.control):
            idle.remove("categorical")
        if getattr(spec, "test_size", _TEST_SIZE) != _TEST_SIZE:
            idle.append("test_size")
        for key in idle:
            yield f"`{key}` has no effect beside `decisions`, which are tested on every row."


def idle_training_keys(study: Study, stated: set[str]) -> list[str]:
    """Those of the `stated` keys that ask for training of a dataset that already has decisions."""
    if not any(dataset.decisions for dataset in study.datasets.values()):
        return []
    asks = {
        "splits": study.splits > 1,
        "cross_fit": bool(study.cross_fit),
        "mitigations": any(m.kind != "none" for m in study.mitigations),
    }
    if all(dataset.decisions for dataset in study.datasets.values()):
        asks |= {"learners": True, "inputs": True}
    return [key for key in TRAINING_KEYS if key in stated and asks.get(key)]


def idle_keys(design: Design, stated: set[str]) -> list[list[str]]:
    """The place and the text of each warning. `stated` are the keys that the user's config has."""
    study, found = design.study, []
    for name, dataset in sorted(study.datasets.items()):
        found += [[name, text] for text in idle_table_keys(dataset)]
        if study.sets_tolerance and dataset.has_values and dataset.value_tolerance is None:
            found.append(
                [name, "`tolerance` has no effect on its `value`; `value_tolerance` does."]
            )
        if dataset.test and study.cross_fit:
            found.append([name, "`cross_fit` has no effect on it, because its `test` is fixed."])
        if dataset.test and dataset.test_size != _TEST_SIZE:
            found.append([name, "`test_size` has no effect beside `test`."])
        found += [
            [name, f"`{key}` has no effect on it, because its `decisions` are not trained here."]
            for key in idle_training_keys(study, stated)
            if dataset.decisions
        ]
    found += [
        [learner.name, "`scoring` has no effect without `search`."]
        for learner in study.learners
        if learner.scoring and not learner.resolved()["search"]
    ]
    compared = (design.comparisons({"dataset": dataset})[1] for dataset in design.datasets)
    if study.comparisons and not any(compared):
        found.append(["comparisons", "no pair names two different models of one dataset."])
    return found
