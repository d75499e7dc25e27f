"""The one error that users see, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

CHOICES_SHOWN = 12


class InputError(ValueError):
    """Bad input. The message names the place and the remedy, and is shown without a traceback."""


def suggest(wrong: object, choices: Iterable[object]) -> str:
    """Name the nearest valid choice, then list the choices."""
    names = [str(choice) for choice in choices]
    by_folded = {name.casefold(): name for name in names}
    nearest = get_close_matches(str(wrong).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f"Did you mean {by_folded[nearest[0]]!r}? " if nearest else ""
    listed = ", ".join(repr(name) for name in names[:CHOICES_SHOWN])
    more = f" and {len(names) - CHOICES_SHOWN} more" if len(names) > CHOICES_SHOWN else ""
    return f"{hint}Choices: {listed}{more}."
