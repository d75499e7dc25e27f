"""What every config section shares: unknown keys are errors, and errors read as one sentence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from fairboot.errors import InputError, suggest
from fairboot.spec.spelling import as_parameter

PERCENT = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


@dataclass(frozen=True)
class Flag:
    """Marks a field as an option of the command line, and says how it is written there."""

    section: str
    metavar: str | None = None
    form: Literal[
        "value", "list", "switch", "value by column", "list by column", "numbers by column"
    ] = "value"
    name: str | None = None  # if it is not the field's
    opposite: str | None = None  # the switch that sets it to false
    remedy: str = "Give it once."  # for a value that is given twice


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """A key that is newer than a pickle gets its default."""
        super().__setstate__(state)
        for key, field in type(self).model_fields.items():
            if key not in vars(self):
                vars(self)[key] = field.get_default(call_default_factory=True)

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turn a shorthand, such as a bare column name, into the section's keys."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if isinstance(value, cls):
            return value
        value = cls.expand({} if value is None else value)
        if not isinstance(value, dict):
            raise ValueError(
                f"{value!r} should be a mapping with keys from {list(cls.model_fields)}."
            )
        for key in value:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls.model_fields)}")
        numbers = [key for key in value if cls.model_fields[key].annotation in (int, float)]
        return value | {key: as_parameter(value[key]) for key in numbers}


def one_of(choices: Iterable[str], aliases: dict[str, str] | None = None) -> AfterValidator:
    known = {name: name for name in choices}
    known |= {short: name for short, name in (aliases or {}).items() if name in known}

    def check(value: str) -> str:
        if value not in known:
            hint = suggest(value, known, are_metrics=aliases is not None)
            raise ValueError(f"{value!r} is not a valid choice. {hint}")
        return known[value]

    return AfterValidator(check)


def one_of_or_own(choices: Iterable[str], aliases: dict[str, str]) -> AfterValidator:
    """The same, or else an import path."""
    check: Any = one_of(choices, aliases).func
    return AfterValidator(lambda value: value if "." in value else check(value))


def as_list(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple) else [value]


def _scalar(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, str | int | float):
        raise ValueError(f"{value!r} should be one value: a word, a number, or true or false.")
    return str(value) if isinstance(value, str) else value


Value = Annotated[Any, BeforeValidator(_scalar)]
Values = Annotated[list[Value], BeforeValidator(as_list), Field(min_length=1)]


S = TypeVar("S", bound=Section)


def validate(section: type[S], value: Any, source: str | None = None) -> S:
    try:
        return section.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        path = [str(part) for part in first["loc"] if "[" not in str(part)]
        if first["type"] == "value_error":
            problem = str(first["ctx"]["error"])
        elif first["type"] == "missing":
            problem = "this key is required; add it."
        else:
            rule = first["msg"].removeprefix("Input ").replace(" after validation", "")
            problem = f"{first['input']!r} is not valid: {rule[0].lower()}{rule[1:]}."
        raise InputError(": ".join(filter(None, [source, ".".join(path), problem]))) from None
