"""Bring a results folder of an earlier format up to this one."""

import json
import shutil

from fairboot.storage import STAMPS
from fairboot.stored.stamps import Stamp, Stamps


def migrate(stamps: Stamps, finish: bool) -> None:
    """Format 1 has one stamp a job. Give each file its own, so that it is known to be fairboot's.

    No result is touched. The old stamps go only if `finish` is set, so a dry run leaves a folder
    that the earlier fairboot can still use.
    """
    for old in sorted((stamps.results / STAMPS).glob("*_*/*.json")):
        try:
            outputs = json.loads(old.read_bytes())["outputs"]
        except (ValueError, KeyError, TypeError):
            continue
        for name, checksum in outputs.items():
            path = stamps.results / name.removeprefix("results/")
            known = stamps.read(path)
            if known is None or known.format == 1:
                stamps.write(path, Stamp(old.parent.name, "format 1", 0, checksum, format=1))
    if finish:
        for folder in (stamps.results / STAMPS).glob("*_*"):
            if folder.is_dir():
                shutil.rmtree(folder)
