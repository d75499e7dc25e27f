"""Write files so that none is ever half-written under its final name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FORMAT = 1  # of everything under results/
PARTIAL = ".partial"


@contextmanager
def atomically(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.urandom(8).hex()}{PARTIAL}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: str | Path, content: bytes) -> None:
    with atomically(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: str | Path, text: str) -> None:
    write_bytes(path, text.encode())
