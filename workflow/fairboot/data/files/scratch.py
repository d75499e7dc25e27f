"""A temporary folder for people's rows, which does not outlast this process."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

# Its input closes when this process ends. A scheduler may send SIGTERM to both.
_SWEEPER = """
import signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
import shutil, sys
sys.stdin.read()
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextmanager
def scratch_folder() -> Iterator[str]:
    """A process that is killed cannot tidy up, so a second one waits to do that for it."""
    folder = tempfile.TemporaryDirectory(prefix="fairboot-")
    command = [sys.executable, "-I", "-S", "-c", _SWEEPER, folder.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as sweeper:
        try:
            yield folder.name
        finally:
            folder.cleanup()
            sweeper.kill()
