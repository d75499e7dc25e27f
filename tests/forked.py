"""Run Snakemake in a fork of a process that has imported it, which saves two seconds a run."""

import atexit
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["snakemake.cli"])


def _snakemake(words, folder, environment, printed):
    from snakemake.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number in (1, 2):
        os.dup2(os.open(f"{printed}/{number}", os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.argv = ["snakemake", *words]
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # which a fork would skip


def snakemake(words, folder):
    with tempfile.TemporaryDirectory() as printed:
        process = _FORKS.Process(target=_snakemake, args=(words, folder, dict(os.environ), printed))
        process.start()
        process.join()
        output = (Path(printed, number).read_bytes() for number in "12")
        return subprocess.CompletedProcess(words, process.exitcode, *output)
