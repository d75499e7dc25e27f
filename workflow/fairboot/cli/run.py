"""`fairboot run`."""

import argparse
import signal
import subprocess
import sys
from pathlib import Path

from fairboot.config.loading import read_config, workflow_root


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", type=Path)
    parser.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="Snakemake's options and targets; `--profile slurm` is built in",
    )


def _apart(options: list[str], names: set[str]) -> list[str]:
    """The options, with `--name=value` as two words for these names."""
    return [
        part
        for each in options
        for part in (each.split("=", 1) if each.partition("=")[0] in names else [each])
    ]


def _with_bundled_profiles(options: list[str], root: Path) -> list[str]:
    words = _apart(options, {"--profile"})
    for at, word in enumerate(words[1:], 1):
        bundled = root / "profiles" / word.removeprefix("profiles/")
        if words[at - 1] == "--profile" and not Path(word).exists() and bundled.is_dir():
            words[at] = str(bundled)
    return words


def main(arguments: argparse.Namespace) -> int:
    read_config(arguments.config)  # Snakemake's own word on broken YAML does not say where
    root = workflow_root()
    options = _with_bundled_profiles(arguments.options, root)
    config, further = str(arguments.config.resolve()), {"--configfile", "--configfiles"}
    options = _apart(options, further)
    # Snakemake heeds only the last --configfile, so a further one must name this config too.
    options = [part for each in options for part in ([each, config] if each in further else [each])]
    command = [sys.executable, "-P", "-m", "snakemake", "--configfile", config]
    command += ["--snakefile", str(root / "Snakefile"), *options]
    if not any(
        each.startswith(("--cores", "--jobs", "--profile", "--executor", "-c", "-j"))
        for each in options
    ):
        command += ["--cores", "all"]
    with subprocess.Popen(command) as snakemake:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal tells Snakemake itself
        signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
    return 2 if snakemake.returncode else 0
