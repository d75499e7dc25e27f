"""Print text that may hold a user's names."""

import codecs
import io
import os
import re
import sys
import textwrap
from contextlib import suppress
from typing import TextIO

# Control characters, and those that break a line or reverse its direction.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

# What stands for each of our own signs where the output's encoding lacks it.
_PLAIN_SIGNS = {
    "−": "-",
    "–": "-",
    "—": "-",
    "×": "x",
    "÷": "/",
    "±": "+/-",
    "≥": ">=",
    "≤": "<=",
    "…": "...",
    "“": '"',
    "”": '"',
    "‘": "'",
    "’": "'",
    "∞": "inf",
    "α": "alpha",
    "²": "^2",
    "†": "+",
    "✓": "yes",
}
_LEGIBLY = "fairboot.legibly"


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """Other characters are from a user's names, and are escaped so that those stay distinct."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    escaped = character.encode("ascii", "backslashreplace").decode()
    return _PLAIN_SIGNS.get(character, escaped), error.start + 1


codecs.register_error(_LEGIBLY, _stand_in)


def print_legibly() -> None:
    """Have standard output and error spell out what their encoding lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_LEGIBLY)


def inert(line: str) -> str:
    """The line, with whatever a terminal would obey spelt out."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def inert_lines(text: str) -> str:
    return "\n".join(map(inert, text.split("\n")))


def columns(stream: TextIO) -> int | None:
    """The width of the terminal, if the stream is one."""
    try:
        return os.get_terminal_size(stream.fileno()).columns or 80
    except (OSError, ValueError):
        return None


def wrapped(line: str, stream: TextIO, indent: int = 2) -> list[str]:
    """Broken between words for a terminal. In a log it stays whole, for searching."""
    if (width := columns(stream)) is None:
        return [inert(line)]
    return textwrap.wrap(
        inert(line),
        min(width, 100),
        subsequent_indent=" " * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def write(lines: list[str], stream: TextIO) -> None:
    text = "".join(f"{inert(line)}\n" for line in lines)
    with suppress(OSError):  # a reader that has left must not stop the run
        stream.write(text.encode(stream.encoding, _LEGIBLY).decode(stream.encoding))
        stream.flush()


def say(line: str) -> None:
    """Write a remark on standard error."""
    write(wrapped(line, sys.stderr), sys.stderr)
