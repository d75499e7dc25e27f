"""Save a page or a workbook where its user asks, but never over a file of theirs.

Each ends in a seal, the checksum of all before it, so one that was edited since counts as theirs.
"""

import hashlib
import os
import re
import zipfile
from contextlib import suppress
from pathlib import Path

from fairboot.errors import InputError
from fairboot.storage import write_bytes

_SEAL = b"\n<!-- fairboot %s -->\n"
SEAL_SIZE = len(_SEAL % (b"0" * 64))
_ANY_SEAL = re.compile(_SEAL % b"[0-9a-f]{64}")
_PAGE = re.compile(rb'<!doctype html>.{,400}<link rel="icon" href="data:,">\s*<title>', re.DOTALL)
_GENERATOR = b'<meta name="generator" content="fairboot">'
_START_SIZE = 512


def sealed(content: bytes) -> bytes:
    return content + _SEAL % hashlib.sha256(content).hexdigest().encode()


def _has_no_seal_yet(path: Path, start: bytes) -> bool:
    """Whether it is from before there were seals, and so is known only by its layout."""
    if _PAGE.match(start):
        return _GENERATOR not in start and b"fairboot 0.1.0" in path.read_bytes()
    if not start.startswith(b"PK"):
        return False
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as parts:
        sheets = re.findall(rb'<sheet [^>]*name="(\w+)"', parts.read("xl/workbook.xml"))
        properties = parts.read("docProps/core.xml")
        is_unedited = b">openpyxl<" in properties and b"lastModifiedBy" not in properties
        return is_unedited and sheets[:1] + sheets[-1:] == [b"about", b"columns"]
    return False


def is_output(path: Path) -> bool:
    """Whether a file began as a page or a workbook of fairboot's."""
    with path.open("rb") as file:
        start = file.read(_START_SIZE)
        file.seek(max(file.seek(0, os.SEEK_END) - SEAL_SIZE, 0))
        is_marked = _GENERATOR in start or _ANY_SEAL.fullmatch(file.read())
    return bool(is_marked) or _has_no_seal_yet(path, start)


def _is_unedited(path: Path) -> bool:
    content = path.read_bytes()
    is_intact = content == sealed(content[:-SEAL_SIZE])
    return is_intact or _has_no_seal_yet(path, content[:_START_SIZE])


def check_replaceable(path: Path, suffix: str, source: str) -> None:
    """`suffix` is `.html` or `.xlsx`, and `source` is what is examined."""
    example = "report.html" if suffix == ".html" else "workbook.xlsx"
    if path.is_dir() or not path.name:
        raise InputError(f"{path} is a folder. Name a file, such as {path / example}.")
    if path.exists() and not path.is_file():  # a pipe or a device holds nothing to lose
        return
    if suffix == ".xlsx" and path.suffix.lower() != suffix:
        raise InputError(f"Excel would not open {path}. End its name in .xlsx.")
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
        raise InputError(
            f"Cannot write {path}: {nearest} is no place for it. Choose another place."
        )
    if not path.exists() or path.stat().st_size == 0:
        return
    if Path(source).exists() and path.samefile(source):
        why = "which holds the data"
    elif not os.access(path, os.R_OK) or not is_output(path):
        why = "which is no page or workbook as fairboot wrote it"
    elif not _is_unedited(path):
        why = "which has been edited since fairboot wrote it"
    else:
        return
    raise InputError(
        f"The {Path(example).stem} would overwrite {path}, {why}. Give another name, or remove"
        " that file."
    )


def save(path: Path, content: bytes) -> None:
    """Whole or not at all, unless putting a new file in its place would cut a link or a pipe."""
    try:
        is_plain = not path.exists() or (path.is_file() and path.stat().st_nlink == 1)
        if is_plain and not path.is_symlink():
            write_bytes(path, content)
        else:
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
