"""`fairboot run`."""

import argparse
import os
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from fairboot.config.study_file import read_config, workflow_root
from fairboot.errors import InputError
from fairboot.limits import NO_STORAGE_PROVIDER


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", type=Path)
    parser.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="Snakemake's options and targets; `--profile slurm` is built in, and `--full-log`"
        " shows Snakemake's own log in place of the progress bar",
    )


def _apart(options: list[str], names: set[str]) -> list[str]:
    """The options, with `--name=value` as two words for these names."""
    return [
        part
        for word in options
        for part in (word.split("=", 1) if word.partition("=")[0] in names else [word])
    ]


def _with_bundled_profiles(options: list[str], root: Path) -> list[str]:
    words = _apart(options, {"--profile"})
    for at, word in enumerate(words[1:], 1):
        bundled = root / "profiles" / word.removeprefix("profiles/")
        if words[at - 1] == "--profile" and not Path(word).exists() and bundled.is_dir():
            words[at] = str(bundled)
    return words


def _values(options: list[str], names: set[str]) -> list[Path]:
    return [Path(value) for name, value in pairwise(options) if name in names]


def _check_writable(folder: Path) -> None:
    if folder.exists() and not os.access(folder, os.W_OK):
        raise InputError(
            f"{folder.resolve()} is read-only, and Snakemake keeps its records there. Run in"
            " another folder, or name one with --directory."
        )


def _supervise(options: list[str]) -> int:
    """Run Snakemake and its jobs as one process group, which ends with this process."""
    watched, held = os.pipe()
    command = [sys.executable, "-P", "-m", "fairboot.cli.supervised", str(watched), *options]
    stopped_by: list[int] = []

    def stop(number: int, _: object) -> None:
        # An interrupt lets Snakemake cancel cluster jobs; a second signal does not wait for that.
        with suppress(ProcessLookupError):
            os.killpg(snakemake.pid, signal.SIGKILL if stopped_by else signal.SIGINT)
        stopped_by.append(number)

    def suspend(*_: object) -> None:
        os.killpg(snakemake.pid, signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        os.killpg(snakemake.pid, signal.SIGCONT)

    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, pass_fds=[watched], process_group=0
    ) as snakemake:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, stop)
        signal.signal(signal.SIGTSTP, suspend)
    os.close(held)
    if stopped_by:
        with suppress(ProcessLookupError):  # jobs that Snakemake did not wait for
            os.killpg(snakemake.pid, signal.SIGKILL)
        return 128 + stopped_by[0]
    return 2 if snakemake.returncode else 0


def main(arguments: argparse.Namespace) -> int:
    if find_spec("fcntl") is None:
        raise InputError(
            "A study needs file locks (Python's `fcntl`), which Windows lacks. Run it under WSL, or"
            " on Linux or macOS. `audit`, `scan`, `monitor` and `plan` do not need them."
        )
    root = workflow_root()
    options = _with_bundled_profiles(arguments.options, root)
    config, further = str(arguments.config.resolve()), {"--configfile", "--configfiles"}
    options = _apart(options, {*further, "--directory", "--default-storage-provider"})
    # Snakemake would meet these faults first, and answer with a traceback or not at all.
    for file in [arguments.config, *_values(options, further)]:
        read_config(file)
    if set(map(str, _values(options, {"--default-storage-provider"}))) - {"none"}:
        raise InputError(NO_STORAGE_PROVIDER)
    _check_writable([Path(), *_values(options, {"--directory", "-d"})][-1])
    # Snakemake heeds only the last --configfile, so a further one must name this config too.
    options = [part for word in options for part in ([word, config] if word in further else [word])]
    options = ["--configfile", config, "--snakefile", str(root / "Snakefile"), *options]
    # Left to itself, Snakemake would take any `default` or `profiles/default` that it finds here.
    if not any(word.startswith("--workflow-profile") for word in options):
        options[:0] = ["--workflow-profile", str(root / "profiles" / "default" / "config.yaml")]
    if not any(
        word.startswith(("--cores", "--jobs", "--profile", "--executor", "-c", "-j"))
        for word in options
    ):
        options += ["--cores", "all"]
    return _supervise(options)
