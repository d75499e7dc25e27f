"""The look of the figures, and how users' text gets into them."""

import textwrap
from functools import cache
from typing import Any, TypeVar

from matplotlib import font_manager, ft2font

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes say the same.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#555555"
RED, SKY = "#d55e00", "#56b4e9"
FONT = "DejaVu Sans"
TITLE = "title"  # the `gid` of a figure's title, which a PDF leaves to the paper's caption
NAME_LINES = 5  # a group's name is wrapped, and cut only if it needs more than these
GAP_IN_POINTS = "gap, percentage points"
SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # a fixed place spares matplotlib from measuring every tick
    "legend.frameon": False,
    "text.parse_math": False,
    "text.hinting": "none",
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
}
_UNBROKEN = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"  # a setting stays on one line
T = TypeVar("T")


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()


@cache
def _family_for(character: str) -> str | None:
    if ord(character) in _characters(str(font_manager.findfont(FONT))):
        return FONT
    regular = [
        font
        for font in font_manager.fontManager.ttflist
        if font.weight == 400 and "Last Resort" not in font.name
    ]
    regular.sort(key=lambda font: ("Sans" not in font.name, font.name))
    return next((font.name for font in regular if ord(character) in _characters(font.fname)), None)


def families(text: str) -> list[str]:
    """Installed fonts that between them can show the text."""
    needed = {_family_for(character) for character in text if not character.isascii()}
    return [FONT, *sorted(family for family in needed if family not in (None, FONT))]


def label(text: str, width: int, lines: int = 2) -> str:
    """Text wrapped to fit. A character that no font has is spelt out, not drawn as a box."""
    shown = "".join(
        character if character.isascii() or _family_for(character) else f"<U+{ord(character):X}>"
        for character in " ".join(text.split())
    )
    if any(ord(character) >= 0x2E80 for character in shown):  # a wide script
        width = width * 2 // 3
    wrapped = textwrap.wrap(shown.replace(" = ", _UNBROKEN), width)
    if len(wrapped) > lines:  # cut the middle, since long names often differ only at the end
        rest, tail = " ".join(wrapped[lines - 1 :]), (width - 1) // 2
        wrapped[lines - 1 :] = [f"{rest[: width - 1 - tail]}…{shown[-tail:]}"]
    return "\n".join(wrapped).replace(_UNBROKEN, " = ")


def at_most(items: list[T], most: int, plural: str, which: str = "first") -> tuple[list[T], str]:
    """The items that there is room for, and an ending for the title if any are left out."""
    if len(items) <= most:
        return items, ""
    return items[:most], f" (the {which} {most} of {len(items):,} {plural})"


def fullest_legend(grid: Any) -> tuple[list, list[str]]:
    """The handles and labels of whichever panel has the most."""
    return max((axes.get_legend_handles_labels() for axes in grid), key=lambda own: len(own[0]))
