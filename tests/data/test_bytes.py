"""Encodings and compression."""

import pytest
from xopen import xopen

from fairboot.data.files.pieces import read_table
from fairboot.data.table import Request
from fairboot.errors import InputError
from fairboot.spec.reading import Reading

START = "name,n\n" + "Ann,1\n" * 20_000  # longer than a sample
WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


def read(path):
    return read_table(path, Request(path.name, ["name"], Reading()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", *WIDE])
@pytest.mark.parametrize("start", ["name,n\n", START], ids=["short", "long"])
def test_one_accent_is_read_wherever_it_is(tmp_path, encoding, start):
    (path := tmp_path / "t.csv").write_text(f"{start}Zoë,1\n", encoding)
    table = read(path)
    assert table.column("name").iloc[-1] == "Zoë"
    assert bool(table.notes) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"name,n\nZo\xc3\xab,1\n" + START[7:].encode() + b"Zo\xeb,1\n", 20_003),
        (b"name,n\nZo\xeb,1\n" + START[7:].encode() + b"Zo\xc3\xab,1\n", 2),
        (START.encode() + b"Zo\x81,1\n", 20_002),
        (START.encode("utf-16") + b"Z", 20_002),
    ],
    ids=["UTF-8 first", "UTF-8 last", "neither", "UTF-16 cut short"],
)
def test_bytes_that_do_not_fit_are_refused_with_their_line(tmp_path, content, line):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"line {line}: .*--encoding"):
        read(path)


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz", "zst"])
def test_a_compressed_file_is_read_whole_or_refused(tmp_path, kind, monkeypatch):
    path = tmp_path / "t.dat"
    with xopen(path, "wt", threads=0, format=kind) as file:
        file.write(START)
    packed = path.read_bytes()
    path.write_bytes(packed * 2)  # as `cat` joins them
    assert len(read(path).frame) == 40_001
    for damaged in (packed[:-9], packed[:12] + bytes(20) + packed[32:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            read(path)
    path.write_bytes(packed)
    monkeypatch.setattr("fairboot.data.files.packing.MAX_FILE_BYTES", 1000)
    monkeypatch.setattr("fairboot.data.files.packing._ENOUGH_TO_JUDGE", 1000)
    with pytest.raises(InputError, match="which is the limit"):
        read(path)
