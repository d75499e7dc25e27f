"""Import the heavy libraries once a run, and fork each job from that process.

Importing takes a job ten times as long as its work does. Each job still gets a process of its own.
This one listens on a socket in a private folder, and ends when the run does.
"""

import gc
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from fairboot.pipeline.job import run_job
from fairboot.pipeline.launch import SOCKET_VARIABLE

_THREAD_VARIABLES = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
# What a step's libraries would otherwise import on first use, in every job.
_LATE_IMPORTS = {
    "split_rows": ["pandas", "numpy.random"],
    "postprocess_model": ["fairlearn.postprocessing"],
    "train_mitigated": ["fairlearn.preprocessing", "fairlearn.reductions"],
    "bootstrap_shard": ["pandas", "numpy.random", "scipy.sparse"],
    "aggregate_model": ["pandas", "numpy.random", "scipy.sparse"],
}


def start(rules: list[str], python_path: str) -> subprocess.Popen | None:
    """Start the process, and tell this run's jobs of it. Without one, they start cold."""
    folder = tempfile.mkdtemp(prefix="fairboot-")
    environment = os.environ | {f"{name}_NUM_THREADS": "1" for name in _THREAD_VARIABLES}
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(f"{folder}/socket")
        except OSError:
            shutil.rmtree(folder)
            return None
        listener.listen(1024)
        os.environ[SOCKET_VARIABLE] = listener.getsockname()
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), *rules],
            stdin=subprocess.PIPE,  # closes when the run ends, however it ends
            pass_fds=[listener.fileno()],
            env=environment | {"PYTHONPATH": python_path},
        )


def _load(rule: str) -> None:
    with suppress(Exception):  # the job will meet the same error, and report it
        for module in (f"fairboot.steps.{rule}", *_LATE_IMPORTS.get(rule, [])):
            import_module(module)
    gc.freeze()  # so that forks share these pages rather than copy them


def _work(connection: socket.socket, arguments: list[str], streams: list[int]) -> None:
    def end_with_launcher() -> None:
        with suppress(OSError):
            connection.recv(1)
        os._exit(1)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    connection.send(b"\0")
    threading.Thread(target=end_with_launcher, daemon=True).start()
    gc.enable()
    status = run_job(*arguments)
    sys.stdout.flush()
    connection.send(bytes([status]))


def _accept(listener: socket.socket) -> None:
    connection, _ = listener.accept()
    with connection, suppress(OSError, IndexError):
        request, streams, _, _ = socket.recv_fds(connection, 2**16, 2)
        arguments = request.decode().split("\0")
        _load(arguments[1].partition("/")[0])
        if os.fork() == 0:
            try:
                listener.close()
                _work(connection, arguments, streams)
            finally:
                os._exit(0)
        for stream in streams:
            os.close(stream)


def serve(listener: socket.socket, rules: list[str]) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    while True:
        ready = select.select([listener, sys.stdin], [], [], 0 if rules else None)[0]
        if sys.stdin in ready:
            break
        if ready:
            _accept(listener)
        else:
            _load(rules.pop(0))
    shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)
    os._exit(0)  # unloading the libraries would keep the terminal waiting


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
