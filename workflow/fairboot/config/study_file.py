"""Find the defaults, lay a user's config over them, and refuse what cannot work."""

import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import yaml

from fairboot.config.study import Study
from fairboot.core.measures import is_own
from fairboot.data.files.sources import files_of
from fairboot.errors import InputError
from fairboot.models.checks import abilities, check_mitigation
from fairboot.models.own_metrics import own_metric
from fairboot.spec.certifying import NOT_CERTIFIABLE
from fairboot.spec.section import validate
from fairboot.spec.spelling import Loader, respell


def workflow_root() -> Path:
    """The folder of the Snakefile: bundled in an installed package, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundle" if (package / "bundle" / "Snakefile").exists() else package.parents[1]


def read_config(path: Path) -> dict:
    try:
        config = yaml.load(path.read_bytes(), Loader)
    except OSError as error:
        raise InputError(
            f"Cannot open {path}: {error.strerror}. `fairboot init DIR` writes a config."
        ) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}. Mend the YAML there.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} should hold keys and values, such as `seed: 0`.")
    return config


def load_study(
    root: Path, files: Sequence[Path], overrides: dict, as_module: bool = False
) -> tuple[Study, Path]:
    """The study, and the folder that its data paths are relative to.

    `overrides` is Snakemake's merge of `files` and its command line. For a module it may be one
    key of that, and a data file may be one that another rule has yet to make.
    """
    defaults, base = (
        read_config(root / "config.yaml"),
        Path.cwd() if "datasets" in overrides else root,
    )
    sources = []
    for file in files:
        content = read_config(file)
        sections = [value for value in content.values() if as_module and isinstance(value, dict)]
        sources += [*sections, content]
        if not as_module and "datasets" in content:
            base = file.parent
    overrides = respell(overrides, sources)
    merged = defaults | overrides
    for key in ("bootstrap", "ftest"):
        if isinstance(defaults.get(key), dict) and isinstance(overrides.get(key), dict):
            merged[key] = defaults[key] | overrides[key]
    source = str(files[-1]) if files else "config.yaml"
    study = validate(Study, merged, source)
    for name, dataset in study.datasets.items():
        paths = {"path": dataset.path, "test.path": dataset.test and dataset.test.path}
        for key, path in paths.items():
            try:
                files_in_it = files_of(data_file(base, path)) if path else []
                for file in (file for file in files_in_it if not as_module and not file.is_file()):
                    raise InputError(f"there is no file {file}.")
            except InputError as error:
                raise InputError(
                    f"{source}: datasets.{name}.{key}: {error} Paths are relative to the config"
                    " file."
                ) from None
    sys.path += [folder for folder in code_folders(study, files) if folder not in sys.path]
    try:
        _check_learners(study)
        for method in (method for method in study.every_mitigation if method.estimator):
            check_mitigation(method.name, **method.options)
        for name in filter(is_own, study.fairness_metrics):
            own_metric(name)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return study, base


def stated_keys(study: Study, overrides: dict) -> set[str]:
    """The keys that the user gave, on their own or by editing the checkout's config."""
    plain = Study(datasets=study.datasets)
    return set(overrides) | {key for key, value in study if value != getattr(plain, key)}


def data_file(base: Path, path: str) -> Path:
    return (base / Path(path).expanduser()).resolve()


def code_folders(study: Study, files: Sequence[Path]) -> list[str]:
    """Where a user's own estimators may lie, after the installed packages."""
    beside = [file.parent for file in files]
    stated = [(beside or [Path()])[-1] / path for path in study.import_paths]
    return list(dict.fromkeys(str(folder.resolve()) for folder in [*stated, *beside, Path.cwd()]))


def _check_learners(study: Study) -> None:
    trained = {name: spec for name, spec in study.datasets.items() if not spec.decisions}
    needs = {f"the weights of {name}": "weights" for name, spec in trained.items() if spec.weight}
    for method in study.every_mitigation:
        if method.kind == "correlation_remover":
            needs[method.name] = "numbers"
        if method.traits.needs_weights:
            needs[method.name] = "weights"
        if method.options.get("fit_on") == "scores":
            needs[f"{method.name} on scores"] = "scores"
        if method.kind == "certified":
            needs[method.name] = "scores"
            for (name, spec), key in product(trained.items(), ("weight", "cluster")):
                if getattr(spec, key):
                    raise InputError(f"datasets.{name}: {NOT_CERTIFIABLE.format(key)}")
    lacks = {
        "weights": "its `fit` takes no sample_weight",
        "numbers": "it takes `raw` columns",
        "scores": "it has neither predict_proba nor decision_function",
    }
    # Presets can do everything, and not importing them saves two seconds a run.
    for learner in (
        learner for learner in study.every_learner if trained and not learner.is_plain_preset
    ):
        able = abilities(learner.name, learner.resolved())
        for purpose in (purpose for purpose, need in needs.items() if need not in able):
            raise InputError(
                f"learners: {learner.name} cannot be used with {purpose}, because"
                f" {lacks[needs[purpose]]}. Remove one of the two, or study them in separate"
                " configs."
            )
