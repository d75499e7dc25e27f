"""Fork each job from a process that has imported its libraries, which takes longer than its work.

It listens on a socket in a private folder. It and its jobs end when the run does.
"""

import gc
import os
import select
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from fairboot.pipeline.code_digest import code_digest
from fairboot.pipeline.runner import run_job

_ARROW = ["pandas", "numpy.random", "pyarrow.pandas_compat"]
_NARWHALS = ["narwhals._pandas_like.namespace"]
# In the order of need: what a step's libraries would otherwise import on first use, in every job.
_LATE_IMPORTS = {
    "prepare_data": [],
    "split_rows": _ARROW,
    "train_model": _NARWHALS,
    "postprocess_model": ["fairlearn.postprocessing", *_NARWHALS],
    "train_mitigated": ["fairlearn.preprocessing", "fairlearn.reductions"],
    "certify_model": _NARWHALS,
    "bootstrap_shard": [*_ARROW, "scipy.sparse"],
    "export_predictions": _ARROW,
    "aggregate_model": [*_ARROW, "scipy.sparse"],
    "draw_figure": ["matplotlib.style", "PIL.JpegImagePlugin", "PIL.GifImagePlugin"],
}


def _load(rule: str) -> None:
    with suppress(Exception):  # the job will meet the same error, and report it
        import_module(f"fairboot.steps.{rule}")
        code_digest(f"fairboot.steps.{rule}")
    for module in _LATE_IMPORTS.get(rule, []):
        with suppress(ImportError):  # it would only have saved time
            import_module(module)
    gc.freeze()  # so that forks share these pages rather than copy them


def _work(connection: socket.socket, folder: str, words: list[str], streams: list[int]) -> None:
    def end_with_launcher_or_run(run: int) -> None:
        watched = select.poll()
        watched.register(connection, select.POLLIN)
        watched.register(run, 0)  # it hears only of the pipe being closed
        watched.poll()
        os._exit(1)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    os.chdir(folder)
    connection.send(b"\0")
    threading.Thread(target=end_with_launcher_or_run, args=[os.dup(0)], daemon=True).start()
    gc.enable()
    status = run_job(*words)
    sys.stdout.flush()
    connection.send(bytes([status]))


def _accept(listener: socket.socket) -> None:
    connection, _ = listener.accept()
    with connection, suppress(OSError, IndexError):
        size, streams, _, _ = socket.recv_fds(connection, 8, 2)
        request = connection.recv(int.from_bytes(size), socket.MSG_WAITALL)
        folder, *words = os.fsdecode(request).split("\0")
        _load(words[0])
        if os.fork() == 0:
            try:
                listener.close()
                _work(connection, folder, words, streams)
            finally:
                os._exit(0)
        for stream in streams:
            os.close(stream)


def serve(descriptor: int) -> NoReturn:
    """Between jobs, load the steps of the rules that standard input names."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    listener, expected = socket.socket(fileno=descriptor), set[str]()
    while True:
        ready = select.select([listener, sys.stdin], [], [], 0 if expected else None)[0]
        if sys.stdin in ready:
            if not (named := os.read(0, 2**16)):
                break
            expected |= set(named.decode().split()) & _LATE_IMPORTS.keys()
        elif ready:
            _accept(listener)
        else:
            expected.remove(rule := min(expected, key=list(_LATE_IMPORTS).index))
            _load(rule)
    shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)
    os._exit(0)  # unloading the libraries would keep the terminal waiting
