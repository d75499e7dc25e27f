"""Turn a schema's fields into flags, so that no flag that is given twice loses a value."""

import argparse
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from fairboot.data.table import fold
from fairboot.errors import InputError
from fairboot.spec.section import Flag

# The first = that is not part of a comparison in a column's name, such as age>=62.
_ASSIGNMENT = re.compile(r"(?<![<>!=])=(?!=)")


def _flags(
    schema: type[BaseModel], keys: Sequence[str] | None
) -> Iterator[tuple[str, str, FieldInfo, Flag]]:
    for key, field in schema.model_fields.items():
        if keys is not None and key not in keys:
            continue
        for flag in (item for item in field.metadata if isinstance(item, Flag)):
            yield key, f"--{flag.name or key.replace('_', '-')}", field, flag


def add_flags(
    sections: dict[str, Any], schema: type[BaseModel], keys: Sequence[str] | None = None
) -> None:
    """`sections` are the parser's argument groups, by the names that flags give."""
    for key, option, field, flag in _flags(schema, keys):
        text = str(field.description).replace("%", "%%")
        section = sections[flag.section]
        if flag.form == "switch":
            add = partial(section.add_mutually_exclusive_group().add_argument, action="store_const")
            add(option, help=text, dest=key, const=True)
            if flag.opposite:
                add(f"--{flag.opposite}", help="The opposite.", dest=key, const=False)
            continue
        if not field.is_required() and field.default not in (None, (), {}):
            text += f" Default: {field.default}."
        if flag.form != "value":
            text += " Repeatable."
        section.add_argument(option, help=text, dest=key, metavar=flag.metavar, action="append")


def only(option: str, values: list | None, remedy: str = "Give it once.") -> Any:
    """The one value of a flag that may have been repeated."""
    distinct = list(dict.fromkeys(values or [None]))
    if len(distinct) > 1:
        raise InputError(f"{option} is given as both {distinct[0]!r} and {distinct[1]!r}. {remedy}")
    return distinct[0]


def _by_column(
    option: str, words: list[str], columns: list[str], form: str | None
) -> dict[str, list[str]]:
    """COL=VALUE, where either side may hold an = too. `columns` are names that are known."""
    known, found, spelt = set(map(fold, columns)), dict[str, list[str]](), dict[str, str]()
    for word in words:
        places = [at for at, char in enumerate(word) if char == "="]
        if not places:
            raise InputError(f"{option} {word!r} should be written {form}.")
        likely = [at for at in reversed(places) if fold(word[:at]) in known]
        at = [*likely, *(match.start() for match in _ASSIGNMENT.finditer(word)), *places][0]
        column = spelt.setdefault(fold(word[:at]), word[:at])
        found.setdefault(column, []).append(word[at + 1 :])
    return found


def _joined_cuts(lists: list[str]) -> list[str]:
    cuts = [cut for text in lists for cut in text.split(",")]
    try:
        return cuts if len(lists) == 1 else [repr(cut) for cut in sorted(set(map(float, cuts)))]
    except ValueError:  # the schema says which is no number
        return cuts


def flag_values(
    arguments: argparse.Namespace,
    schema: type[BaseModel],
    columns: list[str],
    keys: Sequence[str] | None = None,
) -> dict[str, Any]:
    """The fields that were given, as Python would pass them."""
    found = {}
    for key, option, _, flag in _flags(schema, keys):
        if (given := getattr(arguments, key)) is None:
            continue
        if flag.form == "value":
            given = only(option, given, flag.remedy)
        elif flag.form.endswith("by column"):
            given = _by_column(option, given, columns, flag.metavar)
        if flag.form == "value by column":
            given = {name: only(f"{option} for {name!r}", own) for name, own in given.items()}
        elif flag.form == "numbers by column":
            given = {name: _joined_cuts(own) for name, own in given.items()}
        found[key] = given
    return found
