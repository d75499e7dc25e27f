"""Give each job its settings as an input file, which is new whenever the job has to run.

Snakemake reruns a job whose input is newer than its outputs. So a job gets a new settings file
unless its stamps prove that its outputs are whole, and came from these settings and inputs. Its
name holds a digest of the settings, so a dry run of one config cannot disturb another's run.
Each job has a folder of its own, because Snakemake lists a folder once and remembers that.
"""

import json
import os
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from fairboot.errors import InputError
from fairboot.storage import digest, write_text
from fairboot.stored.stamps import Stamp, Stamps, checksum_if_any


class SettingsFiles:
    """The settings files of one results folder, given its files as they are now."""

    def __init__(self, stamps: Stamps, say: Callable[[str], None]) -> None:
        self._stamps, self._say, self._checksum = stamps, say, cache(checksum_if_any)

    def _protect(self, path: str, stamp: Stamp | None) -> None:
        """Snakemake is about to replace the file, so make sure that nothing is lost."""
        if not os.path.lexists(path):
            if stamp and stamp.recipe:
                self._say(f"fairboot: {path} is missing, and will be recomputed.")
            return
        if copy := self._stamps.protect(path):
            message = f"{path} is damaged or edited, and will be recomputed. A copy is at {copy}."
            self._say(f"fairboot: {message}")
        # A new settings file must be newer, even where dates are kept in whole seconds.
        age = time.time() - Path(path).stat().st_mtime
        if age < 0:
            os.utime(path, (time.time() - 1,) * 2)
        elif age < 1:  # to date it back would make it look stale after a mere dry run
            time.sleep(1 - age)

    def provide(
        self, folder: str, settings: dict[str, Any], outputs: list[str]
    ) -> tuple[str, bool]:
        """A job's settings file, within the results folder, and whether its outputs are current."""
        recipe, stamps = digest(settings), {path: self._stamps.read(path) for path in outputs}
        current = all(
            self._stamps.holds(path, stamp, recipe, self._checksum)
            for path, stamp in stamps.items()
        )
        generation = max(stamp.generation if stamp else 0 for stamp in stamps.values())
        if not current:
            generation += 1
            for path, stamp in stamps.items():
                self._protect(path, stamp)
        name = f"{folder}/{recipe[:8]}-{generation}.json"
        text = json.dumps(
            {"recipe": recipe, "generation": generation, "settings": settings}, indent=1
        )
        if not (file := self._stamps.results / name).exists() or file.read_bytes() != text.encode():
            write_text(file, text)
        elif not current:
            file.touch()
        return name, current

    def provided(self, folder: str, settings: dict[str, Any]) -> str:
        """The file that the submitting process wrote for a cluster job."""
        files = list(self._stamps.results.glob(f"{folder}/{digest(settings)[:8]}-*.json"))
        if not files:
            raise InputError("the config or code changed after this job was submitted. Run again.")
        latest = max(files, key=lambda file: int(file.stem.rpartition("-")[2]))
        return str(latest.relative_to(self._stamps.results))
