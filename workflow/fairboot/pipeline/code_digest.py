"""Fingerprint the part of this package that a step imports."""

import hashlib
import re
from functools import cache
from pathlib import Path

from fairboot.storage import digest

PACKAGE = Path(__file__).resolve().parents[1]
_IMPORT = re.compile(r"^\s*from (fairboot[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)

_STRINGS = rb"""(?:\s*f?(?:"[^"\n]*"|'[^'\n]*'))+"""
_DESCRIPTION = re.compile(rb"(?i)description ?= ?(?:\(%b\s*\)|%b)" % (_STRINGS, _STRINGS))
_WRAPPING = re.compile(rb"(?<=[(,])\s+|,?\s*(?=\))")


@cache
def _checksum(file: Path) -> str:
    """No result hangs on how an option is described, or on where that makes its lines break."""
    code = file.read_bytes()
    if file.parent.name == "spec":
        code = _WRAPPING.sub(b"", _DESCRIPTION.sub(b"", code))
    return hashlib.sha256(code).hexdigest()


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
    if _source("fairboot.report.pages.rendering") in files:
        files += sorted((PACKAGE / "report" / "pages" / "templates").iterdir())
    return digest(list(map(_checksum, files)))
