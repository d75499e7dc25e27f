"""Start the processes that import the heavy libraries once a run. Without them, jobs start cold."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache

from fairboot.pipeline import launch

# Forking is safe only while the libraries have started no threads.
_NO_THREADS = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")}
_NO_THREADS["JE_ARROW_MALLOC_CONF"] = "background_thread:false"


@cache
def _server(variable: str) -> subprocess.Popen | None:
    folder = tempfile.mkdtemp(prefix="fairboot-")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(f"{folder}/socket")
        except OSError:
            shutil.rmtree(folder)
            return None
        listener.listen(1024)
        os.environ[variable] = listener.getsockname()
        return subprocess.Popen(
            [sys.executable, "-P", launch.__file__, "--serve", str(listener.fileno())],
            bufsize=0,
            stdin=subprocess.PIPE,  # closes when the run ends, however it ends
            pass_fds=[listener.fileno()],
            env=os.environ | _NO_THREADS,
        )


@cache
def expect(*rules: str) -> None:
    """Start the processes if need be, and have them load these rules' steps."""
    for variable in launch.SOCKET_VARIABLES:
        own = [rule for rule in rules if launch.socket_variable(rule) == variable]
        if (server := _server(variable)) and server.stdin:
            with suppress(OSError):
                server.stdin.write("".join(f"{rule} " for rule in own).encode())
