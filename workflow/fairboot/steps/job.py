"""What a step is given: the settings, inputs and outputs that its rule names, and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from warnings import catch_warnings, simplefilter

from fairboot.core.records import Subject
from fairboot.errors import InputError


@dataclass
class Job:
    settings: dict[str, Any]
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    threads: int = 1
    warnings: list[list[str]] = field(default_factory=list)  # place, text, kind; upstream's first

    @property
    def names(self) -> dict[str, str]:
        return self.settings.get("names", {})

    @property
    def place(self) -> str:
        return " / ".join(self.names.values())

    def subject(self, attribute: str) -> Subject:
        """Its model, as examined by this attribute."""
        return Subject(**self.names, attribute=attribute)

    @property
    def splits(self) -> range:
        return range(*self.settings["splits"])

    def input(self, name: str) -> str:
        return self.inputs[name][0]

    def key(self, purpose: str, *more: str | int) -> tuple[str | int, ...]:
        """The key of a random stream of this node's."""
        return self.settings["seed"], purpose, *self.names.values(), *more

    def warn(self, text: str, place: str | None = None, kind: str = "doubt") -> None:
        """The other `kind` is `dropped`, for a count of rows that were left out."""
        if (warning := [place or self.place, text, kind]) not in self.warnings:
            self.warnings.append(warning)

    def warn_of_reading(self, dropped: dict[str, int], doubts: list[str]) -> None:
        for reason, count in dropped.items():
            self.warn(f"{count:,} row(s) left out: {reason}.", kind="dropped")
        for doubt in doubts:
            self.warn(doubt)

    @contextmanager
    def fitting(self) -> Iterator[None]:
        """Turn what a learner raises into one message, and keep what it warns of."""
        with catch_warnings(record=True) as caught:
            simplefilter("default")
            try:
                yield
            except (InputError, OSError, MemoryError):
                raise
            except Exception as error:
                cause = " ".join(str(error).split())
                cause = cause if len(cause) < 400 else f"{cause[:200]} … {cause[-150:]}"
                raise InputError(
                    f"fitting failed ({type(error).__name__}: {cause}). Mend or remove this learner"
                    " or mitigation."
                ) from error
        for warning in caught:
            text = " ".join(str(warning.message).split("\n\n")[0].split())
            if warning.category.__name__ == "ConvergenceWarning":
                self.warn(f"did not converge, so its figures are doubtful: {text}")
            elif not issubclass(
                warning.category,
                DeprecationWarning | PendingDeprecationWarning | ImportWarning | ResourceWarning,
            ):
                self.warn(text)
