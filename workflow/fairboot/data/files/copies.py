"""Find the files of a folder that have the same content, reading as little of them as will do."""

import zipfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from pathlib import Path

import filetype

from fairboot.data.files.packing import unpacked
from fairboot.data.files.sources import partition_values
from fairboot.storage import checksum

_START = 2**14  # bytes, which tell most files apart


def _sharing(files: list[Path], feature: Callable[[Path], Hashable]) -> list[list[Path]]:
    """Each set of two or more files that have the same feature."""
    alike = defaultdict(list)
    for file in files:
        alike[feature(file)].append(file)
    return [same for same in alike.values() if len(same) > 1]


def _partition(file: Path) -> Hashable:
    return frozenset(partition_values(file).items())


def _size(file: Path) -> int:
    return file.stat().st_size


def _unpacked_start(file: Path, member: str | None) -> Hashable:
    try:
        with file.open("rb") as stream:
            start = stream.read(_START)
        if not filetype.is_archive(start):
            return hash(start)
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                largest = max(archive.infolist(), key=lambda entry: entry.file_size)
                with archive.open(member or largest) as stream:
                    return hash(stream.read(_START))
        from xopen import xopen  # plain files do not wait for its import

        with xopen(file, "rb", threads=0) as stream:
            return hash(stream.read(_START))
    except Exception:  # it is like no other, and its reader will say what is wrong with it
        return file


def _unpacked_checksum(file: Path, member: str | None) -> str:
    with unpacked(file, file.name, str(file), member, note=lambda _: None) as (plain, _):
        return checksum(plain)


def copies(files: list[Path], member: str | None) -> Iterator[list[Path]]:
    """Packed or not. Under different folders such as `year=2024`, files hold different rows."""
    for neighbours in _sharing([file for file in files if file.is_file()], _partition):
        for alike in _sharing(neighbours, partial(_unpacked_start, member=member)):
            is_packed = any(map(filetype.is_archive, alike))
            for suspects in [alike] if is_packed else _sharing(alike, _size):
                yield from _sharing(suspects, partial(_unpacked_checksum, member=member))
