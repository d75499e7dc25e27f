"""Fingerprints of everything that a result depends on: settings, data, code and libraries."""

import hashlib
import json
import re
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "fairlearn", "matplotlib")
_IMPORT = re.compile(r"^\s*from (fairboot[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)


def digest(value: object) -> str:
    """The same for equal settings, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def checksum(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _imports(module: str) -> set[str]:
    found = set()
    for origin, bracketed, plain in _IMPORT.findall(_source(module).read_text("utf-8")):
        found |= {origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", bracketed or plain))}
    return {name for name in found if name != "fairboot" and _source(name).is_file()}


def modules_behind(module: str) -> set[str]:
    """The module, and each of this package's that it imports, directly or not."""
    seen, waiting = set(), {module}
    while waiting:
        seen.add(current := waiting.pop())
        waiting |= _imports(current) - seen
    return seen


@cache
def code_digest(module: str) -> str:
    files = [_source(name) for name in sorted(modules_behind(module))]
    if _source("fairboot.report.page") in files:
        files += sorted((PACKAGE / "report" / "templates").iterdir())
    return digest([checksum(file) for file in files])


def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}
