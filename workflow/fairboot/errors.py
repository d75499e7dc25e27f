"""The one error that users see, and help with wording it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

CHOICES_SHOWN = 12


class InputError(ValueError):
    """Bad input. The message names the place and the remedy, and is shown without a traceback."""


def _is_misspelling(wrong: str, name: str) -> bool:
    """Word by word. A slip in a short word, as from micro to macro, is another word."""
    typed, meant = (re.split(r"[ _-]+", text.casefold()) for text in (wrong, name))
    return len(typed) == len(meant) and all(
        word == other or (len(other) > 5 and get_close_matches(word, [other], cutoff=0.8))
        for word, other in zip(typed, meant, strict=True)
    )


def suggest(wrong: object, choices: Iterable[object], are_metrics: bool = False) -> str:
    """Name the nearest valid choice, then list the choices. Alike metrics can mean much else."""
    names = [str(choice) for choice in choices]
    by_folded = {
        name.casefold(): name
        for name in names
        if not are_metrics or _is_misspelling(str(wrong), name)
    }
    nearest = get_close_matches(str(wrong).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f"Did you mean {by_folded[nearest[0]]!r}? " if nearest else ""
    listed = ", ".join(repr(name) for name in names[:CHOICES_SHOWN])
    more = f" and {len(names) - CHOICES_SHOWN} more" if len(names) > CHOICES_SHOWN else ""
    return f"{hint}Choices: {listed}{more}."
