"""The files that a path stands for: one, those of a folder, or those that match a pattern."""

import glob
import os
import re
from itertools import product
from pathlib import Path
from urllib.parse import unquote

from fairboot.errors import InputError
from fairboot.output_files import is_output
from fairboot.storage import STAMPS, checksum, digest

_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_HIVE_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
# Such a table's folder also holds rows that were deleted, which only its log can tell apart.
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def refuse_address(path: str) -> None:
    if _ADDRESS.match(path):
        raise InputError(
            f"{path} is an address, and only local files are read. Copy or mount it, or pass"
            " `fairboot.audit` a frame from an engine that can reach it."
        )


def is_in_parts(path: Path) -> bool:
    """Whether it is a folder or a pattern. A file's own name wins over a pattern."""
    return path.is_dir() or (glob.has_magic(str(path)) and not os.path.lexists(path))


def _refuse_logged(folders: set[Path]) -> None:
    for folder, (log, kind) in product(sorted(folders), _TABLE_LOGS.items()):
        if os.path.isdir(folder / log):  # noqa: PTH112, as a folder above may be unreadable
            raise InputError(
                f"{folder} is a {kind} table, whose files may hold deleted rows. Open it with"
                " Spark, DuckDB or Polars and pass that frame to `fairboot.audit`, or export it."
            )


def _is_data(file: Path, top: Path) -> bool:
    """Names that begin with . or _ are their writers' bookkeeping. What fairboot wrote is none."""
    parts = file.relative_to(top).parts
    if file.is_dir() or any(re.match(r"_[^=]*$|~\$", part) for part in parts):
        return False
    if any((folder / STAMPS).is_dir() for folder in file.parents[: len(parts) - 1]):
        return False
    return not (file.is_file() and os.access(file, os.R_OK) and is_output(file))


def files_of(path: Path) -> list[Path]:
    """In name order."""
    if not is_in_parts(path):
        return [path]
    fixed = next(folder for folder in (path, *path.parents) if folder.is_dir())
    pattern = path.relative_to(fixed)
    # Unlike pathlib's, this glob passes over hidden files and follows links.
    matches = {
        fixed / match
        for own in ([pattern] if pattern.parts else []) + [pattern / "**"]
        for match in glob.glob(str(own), root_dir=fixed, recursive=True)  # noqa: PTH207
    }
    files = sorted(file for file in matches if _is_data(file, fixed))
    if not files:
        raise InputError(f"There is no file in {path}. Check the path.")
    folders = {file.parent for file in files}
    _refuse_logged({above for own in folders for above in (own.resolve() / "file").parents})
    return files


def partition_values(file: Path) -> dict[str, str | None]:
    """The columns that folders such as `year=2024` stand for."""
    pairs = (folder.split("=", 1) for folder in file.parent.parts if "=" in folder)
    return {unquote(key): None if text in _HIVE_NULLS else unquote(text) for key, text in pairs}


def fingerprint(path: Path) -> str:
    """A file's SHA-256; for several, that of their own checksums and partition values."""
    if not is_in_parts(path):
        return checksum(path)
    return digest([[checksum(file), partition_values(file)] for file in files_of(path)])
