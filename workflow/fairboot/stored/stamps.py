"""Proof that fairboot wrote a file, and from what. Dates and Snakemake's records can be lost."""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from fairboot.errors import InputError
from fairboot.storage import FORMAT, STAMPS, checksum, write_text

SET_ASIDE = "replaced"


@dataclass(frozen=True)
class Stamp:
    """How one file was made.

    Attributes
    ----------
    recipe, generation
        The digest of its job's settings, and how many settings files that job has had. The recipe
        is None while a job is writing the file.
    checksum
        Of the file, as it was written.
    inputs
        The checksum of each file that the job read, by `Stamps.name`.
    warnings
        The place, text and kind of the job's warnings, and of those upstream.
    """

    rule: str
    recipe: str | None = None
    generation: int = 0
    checksum: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    warnings: list[list[str]] = field(default_factory=list)
    format: int = FORMAT


def checksum_if_any(path: str) -> str | None:
    try:
        return checksum(path)
    except OSError:
        return None


class Stamps:
    """The stamps of one results folder. Each lies at its file's own path, under `.stamps/`."""

    def __init__(self, results: str | Path) -> None:
        self.results = Path(results)
        self._folder, self._prefix = self.results / STAMPS, f"{self.results}/"

    def name(self, path: str | Path) -> str:
        """A path that stays the same if the results folder is renamed."""
        path = str(path)
        return f"./{path.removeprefix(self._prefix)}" if path.startswith(self._prefix) else path

    def path(self, name: str) -> str:
        return self._prefix + name[2:] if name.startswith("./") else name

    def _place(self, path: str | Path) -> str:
        name = self.name(path)
        # An importing workflow may send an output elsewhere.
        inside = name[2:] if name.startswith("./") else "elsewhere/" + name.replace("/", "%")
        return f"{self._folder}/{inside}.stamp"

    def _load(self, place: str | Path) -> Stamp | None:
        try:
            with open(place, "rb") as file:
                stored = json.load(file)
            if stored["format"] <= FORMAT:
                return Stamp(**stored)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, KeyError, TypeError):  # it still shows who wrote the file
            return Stamp("")
        raise InputError(
            f"{self.results} has format {stored['format']}, and this fairboot knows up to {FORMAT}."
            " Upgrade fairboot, or work in another folder."
        )

    def read(self, path: str | Path) -> Stamp | None:
        """None if fairboot never wrote there."""
        return self._load(self._place(path))

    def write(self, path: str | Path, stamp: Stamp) -> None:
        write_text(self._place(path), json.dumps(vars(stamp)))

    def holds(
        self,
        path: str,
        stamp: Stamp | None,
        recipe: str | None,
        checksum_of: Callable[[str], str | None] = checksum_if_any,
    ) -> bool:
        """Whether a file is as the recipe made it, from inputs that have not changed since."""
        if stamp is None or stamp.recipe is None or stamp.recipe != recipe:
            return False
        recorded = {self.path(name): known for name, known in stamp.inputs.items()}
        return all(
            checksum_of(file) == known
            for file, known in (recorded | {path: stamp.checksum}).items()
        )

    def claim(self, path: str, rule: str) -> None:
        """Before writing: from now on the file is fairboot's, and not current until stamped."""
        self.protect(path)  # once more, since the run may have begun hours ago
        self.write(path, replace(self.read(path) or Stamp(rule), recipe=None))

    def every(self) -> dict[str, Stamp]:
        places = sorted(self._folder.rglob("*.stamp"))
        paths = (self.results / place.relative_to(self._folder).with_suffix("") for place in places)
        return {str(path): stamp for path in paths if (stamp := self.read(path))}

    def retire(self, path: str, stamp: Stamp) -> None:
        """Remove a file that is no longer wanted, unless someone has changed it."""
        if Path(path).is_file() and checksum(path) == stamp.checksum:
            Path(path).unlink()
        Path(self._place(path)).unlink()

    def protect(self, path: str) -> Path | None:
        """Before a file is replaced: refuse another's, and give the copy made of an altered one."""
        if not os.path.lexists(path):
            return None
        stamp, found = self.read(path), checksum_if_any(path)
        if stamp is None or found is None:
            raise InputError(
                f"{path} is in the way: fairboot has no record of writing it, and will not replace"
                " it. Move it, or name another folder as `results`."
            )
        if found == stamp.checksum or (stamp.checksum is None and stamp.rule):  # or never finished
            return None
        copy = self.results / SET_ASIDE / f"{found[:8]}-{Path(path).name}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copyfile(path, copy))
