"""Unpack a compressed, zipped or piped file to a plain one, within the limits."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import filetype

from fairboot.data.files.scratch import scratch_folder
from fairboot.data.progress import progress
from fairboot.errors import InputError, suggest
from fairboot.limits import MAX_FILE_BYTES, MAX_LAYERS, too_large

WORKBOOK = "workbook"
_COMPRESSED = ("gz", "bz2", "xz", "zst")
_UNSUPPORTED = ("tar", "7z", "rar", "lz4")
_WORKBOOK_MARKS = {"[Content_Types].xml", "mimetype"}
_CHUNK = 2**22
_ENOUGH_TO_JUDGE = 2**26  # unpacked bytes, from which the whole size is foreseen
_LARGEST_WORKBOOK = 2**31  # unpacked; it is held in memory


def _chunk(stream: IO[bytes], source: str) -> bytes:
    try:
        return stream.read(_CHUNK)
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise InputError(f"{source} is damaged ({error}). Save or copy it again.") from None


def _copy(stream: Any, target: Path, source: str, share_read: Callable[[], float]) -> None:
    with stream, target.open("wb") as plain, progress(f"Unpacking {source}", "B") as advance:
        while chunk := _chunk(stream, source):
            advance(plain.write(chunk))
            if plain.tell() > max(_ENOUGH_TO_JUDGE, MAX_FILE_BYTES * share_read()):
                raise too_large(source)


def _share_read(packed: IO[bytes], size: int) -> float:
    return packed.tell() / size


def _member(archive: zipfile.ZipFile, member: str | None, source: str) -> zipfile.ZipInfo:
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if member is None and len(names) != 1:
        raise InputError(f"{source} holds {len(names)} files. Name one as `member`: {names[:12]}.")
    if member is not None and member not in names:
        raise InputError(f"{source} has no member {member!r}. {suggest(member, names)}")
    entry = archive.getinfo(member or names[0])
    if entry.flag_bits & 1:
        raise InputError(f"{source} is encrypted. Unzip it with its password, and name that file.")
    if entry.file_size > MAX_FILE_BYTES:
        raise too_large(source)
    return entry


def _is_workbook(archive: zipfile.ZipFile, source: str) -> bool:
    if not _WORKBOOK_MARKS & set(archive.namelist()):
        return False
    if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_WORKBOOK:
        raise InputError(f"{source} unpacks to over 2 GiB, a workbook's limit. Save it as CSV.")
    return True


@contextmanager
def unpacked(
    path: Path, name: str, source: str, member: str | None, note: Callable[[str], None]
) -> Iterator[tuple[Path, str]]:
    """A plain file that can be read many times, and its `name`'s suffix, or `WORKBOOK`."""
    with ExitStack() as stack:

        def copied(stream: Any, share_read: Callable[[], float] = lambda: 1.0) -> Path:
            target = Path(stack.enter_context(scratch_folder()), "table")
            _copy(stream, target, source, share_read)
            return target

        if not path.is_file():
            path = copied(path.open("rb"))
        for _ in range(MAX_LAYERS + 1):
            kind = filetype.guess_extension(str(path))
            if kind in _UNSUPPORTED:
                raise InputError(f"{source} is packed with {kind}. Unpack it, and name the table.")
            if kind in _COMPRESSED:
                from xopen import xopen  # a plain file does not wait for its import

                packed = stack.enter_context(path.open("rb"))
                # With no threads it reads in this process, so `packed` shows how far it has come.
                stream = xopen(packed, "rb", threads=0, format=kind)
                path = copied(stream, partial(_share_read, packed, path.stat().st_size))
                name = name.removesuffix(f".{kind}")
                continue
            if kind not in ("zip", "xlsx", "ods"):
                break
            archive = stack.enter_context(zipfile.ZipFile(path))
            if _is_workbook(archive, source):
                kind = "xls"
                break
            entry, member = _member(archive, member, source), None
            path, name = copied(archive.open(entry)), entry.filename
        else:
            raise InputError(
                f"{source} is an archive within archives, and the limit is {MAX_LAYERS} layers."
                " Unpack it, and name the table."
            )
        if member is not None:
            note("`member` has no effect, because this is no zip archive.")
        yield path, WORKBOOK if kind == "xls" else Path(name).suffix.lower()
