"""Read a file, a folder or a pattern of any supported kind, piece by piece or whole."""

import errno
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from fairboot.data.columns.categories import is_single
from fairboot.data.columns.value_labels import labels_of, stacked_labels
from fairboot.data.files.copies import copies
from fairboot.data.files.delimited import read_delimited
from fairboot.data.files.json_lines import read_json_lines
from fairboot.data.files.packing import WORKBOOK, unpacked
from fairboot.data.files.sources import files_of, is_in_parts, partition_values
from fairboot.data.files.typed import STATISTICAL, read_parquet, read_statistical
from fairboot.data.files.workbook import read_workbook
from fairboot.data.progress import progress
from fairboot.data.table import ROWS_A_FILE, Request, Table, fold
from fairboot.data.text_type import TEXT
from fairboot.errors import InputError
from fairboot.limits import MAX_FILE_BYTES, too_large

_STRAY = " If that file is no part of the table, name the others with a pattern, such as '*.csv'."
_JSON = re.compile(rb'[^\w"#]*\{[\s\0]*"')
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Turn what the system and the libraries say of a file into a message."""
    try:
        yield
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise InputError(f"Cannot open {source}: {error.strerror}. Check the path.") from None
    except MemoryError:
        raise InputError(
            f"{source} does not fit in memory. Save the columns that are needed as Parquet."
        ) from None
    except (OSError, pa.ArrowException, *_DAMAGE) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise InputError(
                f"There is no room to unpack {source}. Set TMPDIR to a folder that has some."
            ) from None
        raise InputError(f"{source} is damaged ({error}). Save or copy it again.") from None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def is_parquet(path: Path) -> bool:
    return path.is_file() and _start_of(path).startswith(b"PAR1")


def _pieces_by_kind(file: Path, request: Request) -> Iterator[Table]:
    name = request.source.partition("?")[0] if "://" in request.source else file.name
    with reading(request.source):
        if file.stat().st_size > MAX_FILE_BYTES:
            raise too_large(request.source)
        with unpacked(file, name, request.source, request.member, request.note) as (plain, suffix):
            if is_parquet(plain):
                yield from read_parquet(plain, request)
            elif suffix in STATISTICAL:
                yield from read_statistical(plain, request, suffix)
            elif suffix == WORKBOOK:
                yield from read_workbook(plain, request)
            elif suffix in (".jsonl", ".ndjson") or (
                _JSON.match(_start_of(plain)) and not request.reading.separator
            ):
                yield from read_json_lines(plain, request)
            else:
                request.note_idle("sheet")
                yield from read_delimited(plain, request)


def _file_pieces(file: Path, request: Request) -> Iterator[Table]:
    for piece in _pieces_by_kind(file, request):
        request.notations.setdefault(Path(request.source), piece.notation)
        yield piece


def _with_partitions(piece: Table, file: Path, request: Request) -> Table:
    values = {name: text for name, text in partition_values(file).items() if not piece.has(name)}
    added = {
        name: pd.Series(text, piece.frame.index, TEXT)
        for name, text in values.items()
        if request.all_columns or request.names(name)
    }
    return replace(piece, frame=piece.frame.assign(**added), header=[*piece.header, *values])


def refuse_unlike(names: list[str], first: list[str], file: Path, first_file: Path) -> None:
    own, expected = Counter(map(fold, names)), Counter(map(fold, first))
    for name in (own - expected) + (expected - own):
        has, lacks = (file, first_file) if name in own - expected else (first_file, file)
        raise InputError(
            f"{lacks} lacks the column {name!r}, which {has} has. Add it, or name only the files"
            " of one table, with a pattern such as 'folder/**/*.parquet'."
        )


def _part_pieces(file: Path, request: Request) -> Iterator[Table]:
    """One of several files, with the columns that its folders stand for."""
    in_folders = set(map(fold, partition_values(file)))
    wanted = [
        part
        for name in request.wanted
        for part in (name.split("+") if in_folders & set(fold(name).split("+")) else [name])
        if fold(part) not in in_folders
    ]
    own = replace(request, source=str(file), wanted=wanted, optional=request.wanted)
    for piece in _file_pieces(file, own):
        for name in wanted:
            if "+" not in name and not piece.has(name):
                replace(piece, advice=piece.advice + _STRAY).find(name)
        yield _with_partitions(piece, file, request)


def _has_rows(file: Path, request: Request) -> bool:
    for piece in _part_pieces(file, replace(request, all_columns=True, notes=[])):
        in_folders = list(partition_values(file))
        for _, column in piece.frame.drop(columns=in_folders, errors="ignore").items():
            if (column.dropna().astype(TEXT).str.strip() != "").any():
                return True
    return False


def refuse_copies(files: list[Path], request: Request) -> None:
    for first, second, *_ in copies(files, request.member):
        if _has_rows(first, request):
            raise InputError(
                f"{first} and {second} are the same file, whose rows would count twice. Remove"
                " one, or name the others with a pattern. If they are different people, put each"
                " in a folder of its own, such as `batch=1` and `batch=2`."
            )


def read_pieces(path: Path, request: Request) -> Iterator[Table]:
    """One or more pieces with the same columns."""
    if not is_in_parts(path):
        yield from _file_pieces(path, request)
        return
    files = files_of(path)
    refuse_copies(files, request)
    first = None
    for number, file in enumerate(files):
        for piece in _part_pieces(file, request):
            names = list(piece.frame.columns)
            refuse_unlike(names, first := first or names, file, files[0])
            places = sorted(range(len(names)), key=lambda at: fold(names[at]))
            ranks = sorted(range(len(names)), key=lambda at: fold(first[at]))
            order = [place for _, place in sorted(zip(ranks, places, strict=True))]
            frame = piece.frame.iloc[:, order].set_axis(first, axis=1)
            frame.index += number * ROWS_A_FILE
            yield replace(piece, frame=frame, source=request.source, files=files)


def with_progress(pieces: Iterator[Table], source: str) -> Iterator[Table]:
    with progress(f"Reading {source}", " rows") as advance:
        for piece in pieces:
            advance(len(piece.frame))
            yield piece


def _in_one_precision(frames: list[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Beside another type, a single-precision 0.7 stays 0.7, and so still meets a threshold."""
    singles = [{name for name, column in own.items() if is_single(column)} for own in frames]
    mixed = set.union(*singles) - set.intersection(*singles)
    return (
        frame.astype(dict.fromkeys(own & mixed, TEXT)).astype(dict.fromkeys(own & mixed, float))
        if own & mixed
        else frame
        for frame, own in zip(frames, singles, strict=True)
    )


def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    whole = pd.concat(_in_one_precision(frames))
    labelled = {name for frame in frames for name, column in frame.items() if labels_of(column)}
    for name in labelled:
        columns = [frame.get(name, pd.Series(index=frame.index)) for frame in frames]
        whole[name] = stacked_labels(columns)
    return whole


def joined(pieces: list[Table]) -> Table:
    frames = [piece.frame for piece in pieces if len(piece.frame)] or [pieces[0].frame]
    return replace(pieces[0], frame=frames[0] if len(frames) == 1 else stacked(frames))


def read_table(path: Path, request: Request) -> Table:
    with reading(request.source):
        return joined(list(with_progress(read_pieces(path, request), request.source)))


def read_part(file: Path, request: Request) -> Table:
    return joined(list(_part_pieces(file, request)))
