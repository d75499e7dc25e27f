"""Proof of how each result was made. Dates and Snakemake's own records are never trusted.

A job's last act is to write its stamp: its recipe, and the checksums of what it read and wrote.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from fairboot.errors import InputError
from fairboot.pipeline.layout import STAMPS
from fairboot.pipeline.recipes import checksum
from fairboot.storage import FORMAT, write_text


@dataclass(frozen=True)
class Stamp:
    recipe: str
    outputs: dict[str, str]
    inputs: dict[str, str]
    warnings: list[list[str]] = field(default_factory=list)  # place and text, upstream's too
    format: int = FORMAT

    def write(self, node: str) -> None:
        write_text(stamp_path(node), json.dumps(vars(self)))

    def vouches_for(self, path: str) -> bool:
        try:
            return checksum(path) == self.outputs.get(path)
        except OSError:
            return False


def stamp_path(node: str) -> Path:
    return Path(STAMPS, f"{node}.json")


def read_stamp(node: str) -> Stamp | None:
    """None if there is none that can be read, so that the node counts as not done."""
    try:
        stored = json.loads(stamp_path(node).read_bytes())
        if stored["format"] <= FORMAT:
            return Stamp(**stored)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    raise InputError(
        f"results/ has format {stored['format']}, and this fairboot knows up to {FORMAT}. "
        "Upgrade fairboot, or work in another folder."
    )
