"""What a reader needs in order to check a result."""

import os
import platform
import shlex
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from fairboot import __version__
from fairboot.core.records import Record

CONFIG_COPY = "resolved_config.yaml"
LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "fairlearn",
    "matplotlib",
    "statsmodels",
)


def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}


def versions() -> dict[str, str]:
    found = {"fairboot": __version__, "python": platform.python_version()} | library_versions()
    with suppress(metadata.PackageNotFoundError):  # a conda environment does without it
        found["snakemake"] = metadata.version("snakemake")
    return found


def short_name(source: str) -> str:
    """A file's name without the folders above it, or an address without any secret in it."""
    if "://" in source:
        address = urlsplit(source)
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
    path = PurePath(source)
    return path.name if path.is_absolute() else source


def without_folders(text: str, paths: Iterable[str]) -> str:
    """A note, without the folders above any of these files, folders or patterns."""
    for path in sorted(paths, key=len, reverse=True):
        if (name := short_name(path)) != path:
            above = path.rstrip(os.sep).removesuffix(name)
            text = text.replace(path, name) if above in (path, os.sep) else text.replace(above, "")
    return text


def places(config: Record) -> list[str]:
    """The files, folders and addresses that a study's config names."""
    specs = [*config["datasets"].values()]
    specs += [dataset["test"] for dataset in specs if "test" in dataset]
    named = [spec[key] for spec in specs for key in ("path", "url") if key in spec]
    return [config["results"], *config["import_paths"], *named]


def _with_short_names(value: Any, paths: set[str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_short_names(item, paths) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_short_names(item, paths) for item in value]
    return short_name(value) if isinstance(value, str) and value in paths else value


def data_record(
    source: str,
    sha256: str | None,
    rows_read: int,
    rows: int,
    dropped: dict[str, int],
    unknown: dict[str, int],
) -> Record:
    return {
        "source": short_name(source),
        "sha256": sha256,
        "rows_read": rows_read,
        "rows_used": rows,
        "dropped": dropped,
        "unknown": unknown,
    }


def study_record(provenance: Record, abouts: list[Record]) -> Record:
    """A study's provenance, with the versions and what was read of each dataset, in name order."""
    data = {
        name: data_record(
            dataset.get("path") or dataset["url"],
            *(about[key] for key in ("sha256", "rows_read", "rows", "dropped", "unknown")),
        )
        | ({"test_sha256": about["test_sha256"]} if about["test_sha256"] else {})
        for (name, dataset), about in zip(
            sorted(provenance["config"]["datasets"].items()), abouts, strict=True
        )
    }
    config = provenance["config"]
    return provenance | {
        "command": shlex.join(
            ["fairboot", "run", f"{short_name(config['results'])}/{CONFIG_COPY}"]
        ),
        "config": _with_short_names(config, set(places(config))),
        "data": data,
        "versions": versions(),
    }
