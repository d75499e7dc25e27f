"""A study's dataset: a table, with where it lies and which of its rows are held out."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from fairboot.spec.columns import Selection
from fairboot.spec.section import Section
from fairboot.spec.spelling import as_parameter
from fairboot.spec.table import TableSpec


def _rows_or_fraction(value: Any) -> Any:
    number = as_parameter(value)
    if not isinstance(number, int | float) or not (
        0 < number < 1 or (number > 1 and number % 1 == 0)
    ):
        raise ValueError(f"{value!r} should be a number of rows, or a fraction between 0 and 1.")
    return number


class FixedTest(Section):
    path: str | None = Field(None, description="Another table with the same columns.")
    member: str | None = Field(
        None, description="Its file in a zip archive; without `path`, in the dataset's own."
    )
    sheet: str | None = Field(None, description="Its sheet; without `path`, in the dataset's own.")
    skip: int | None = Field(None, ge=0, description="Its lines to skip, if not the dataset's.")
    where: dict[str, Selection] = Field(
        {}, description="In place of a file: by column, the values or `{min, max}` of its rows."
    )

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"path": value}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.path or self.member or self.sheet) == bool(self.where):
            raise ValueError("give either `path`, or `where`, such as {where: {year: 2024}}.")
        if self.where and self.skip is not None:
            raise ValueError("`skip` is for a table of its own. Remove it.")
        if self.path and "://" in self.path:
            raise ValueError(f"`path` takes only local files. Download {self.path} first.")
        return self


class DatasetSpec(TableSpec):
    path: str | None = Field(
        None, description="A file, a folder or a pattern, relative to the config file."
    )
    url: str | None = Field(None, description="An http(s) address, in place of `path`.")
    sha256: str | None = Field(None, description="The file's checksum; required with `url`.")
    member: str | None = Field(None, description="The file to read from a zip archive.")
    test_size: Annotated[float, BeforeValidator(_rows_or_fraction)] = Field(
        0.3, description="Rows to hold out, or a fraction."
    )
    test: FixedTest | None = Field(None, description="A fixed test set, in place of `test_size`.")

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either `path` or `url`.")
        if not self.sensitive and not self.probability:
            raise ValueError("sensitive: name at least one attribute.")
        if self.monitor and self.url:
            raise ValueError("a monitor reads a `path`, to which each period's file is added.")
        if self.test and self.decisions:
            raise ValueError("`decisions` are tested on every row. Use `keep` in place of `test`.")
        if self.path and "://" in self.path:
            raise ValueError(
                f"`path` takes only local files, and {self.path} is an address. Copy or mount it,"
                " or give an http(s) address as `url`."
            )
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("`url` must start with https:// or http://; use `path` for a file.")
        digest = (self.sha256 or "").lower()
        if (self.url or digest) and (len(digest) != 64 or digest.strip("0123456789abcdef")):
            raise ValueError("`sha256` must be the 64 characters that `sha256sum FILE` prints.")
        return self
