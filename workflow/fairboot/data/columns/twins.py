"""Warn of two names in a column that may be one, misspelt. They are never merged."""

import re
import unicodedata

from fairboot.data.table import Table

_SHOWN = 5  # pairs in a note
_LOOKALIKES = str.maketrans("авекмнорстхαβεκμνορτχ", "abekmhopctxabekmnoptx")  # Cyrillic, Greek
# Accents, joiners and variation selectors. The marks of other scripts change a word's meaning.
_ACCENTS = re.compile("[\u0300-\u036f\u200c\u200d\U000e0100-\U000e01ef]")
# A sign that ends a name, such as those of A+, A- and A*, tells it from another.
_PUNCTUATION = re.compile(r"""[\s.,;:!?'"‘’“”´`_/()\[\]。、]|(?<=\w)[-‐‑–—](?=\w)|(?<=\w{3})\*+$""")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)\W+(?=\d)|(?<!\w)[.,](?=\d)")  # 1.1 is not 11, nor .5 5


def _skeleton(name: str) -> str:
    """What is left of a name without its punctuation, spaces and accents."""
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", name.casefold()))
    kept_apart = _BETWEEN_DIGITS.sub(lambda marks: "~" if "-" in marks[0] else "|", letters)
    return _PUNCTUATION.sub("", kept_apart).translate(_LOOKALIKES)


def _slips(name: str) -> list[str]:
    """A word with a letter left out, or two swapped. Iran and Iraq show why none is changed."""
    if len(name) < 5 or not (name.isascii() and name.isalpha()):
        return []
    word = name.lower()
    shorter = [word[:at] + word[at + 1 :] for at in range(1, len(word))]
    swapped = [
        word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1)
    ]
    return shorter + swapped


def _pairs(names: list[str]) -> list[tuple[str, ...]]:
    skeletons = {name: _skeleton(name) for name in names}
    first_with = {skeleton: name for name, skeleton in reversed(skeletons.items()) if skeleton}
    pairs = set()
    for name in names:
        for spelling in [skeletons[name], *_slips(name)]:
            if (twin := first_with.get(spelling, name)) != name:
                pairs.add(tuple(sorted([name, twin])))
    return sorted(pairs)


def note_twins(table: Table, column: str, names: list[str]) -> None:
    pairs = _pairs(names)
    in_words = [pair for pair in pairs if any(map(str.isalpha, pair[0]))]
    if in_words:
        shown = "; ".join(f"{one!r} and {other!r}" for one, other in in_words[:_SHOWN])
        more = f"; and {len(in_words) - _SHOWN:,} more" if len(in_words) > _SHOWN else ""
        table.note(
            f"In {column!r}, these are nearly alike, but count apart: {shown}{more}. If they are"
            " the same, spell them alike."
        )
    if len(in_words) < len(pairs):  # which are not quoted, as a number may be one person's
        table.note(
            f"In {column!r}, some numbers differ only in their punctuation, such as the decimal"
            " mark, but count apart. If they are the same, write them alike."
        )
