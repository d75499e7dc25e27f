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
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from fairboot.pipeline.code_digest import code_digest
from fairboot.pipeline.warm_worker import received, work

_ARROW = ["pandas", "numpy.random", "pyarrow.pandas_compat"]
_NARWHALS = ["narwhals._pandas_like.namespace"]
_PILLOW = [f"PIL.{form}ImagePlugin" for form in ("Bmp", "Gif", "Jpeg", "Ppm")]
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
    "draw_figure": ["matplotlib.style", *_PILLOW],
    "write_report": [],
}
# These are many and short, and run none of the user's code. A fork costs more than their work, so
# one worker does several.
_SHARING = {"postprocess_model", "bootstrap_shard", "export_predictions", "aggregate_model"}


class _Workers:
    """Those that share, each by its channel, with the rules that were loaded when it was forked."""

    def __init__(self) -> None:
        self._loaded = set[str]()
        self._sharing: dict[socket.socket, set[str]] = {}

    def load(self, rule: str) -> None:
        if rule in self._loaded:
            return
        self._loaded.add(rule)
        with suppress(Exception):  # the job will meet the same error, and report it
            import_module(f"fairboot.steps.{rule}")
            code_digest(f"fairboot.steps.{rule}")
        for module in _LATE_IMPORTS.get(rule, []):
            with suppress(ImportError):  # it would only have saved time
                import_module(module)
        gc.freeze()  # so that forks share these pages rather than copy them

    def _free(self, rule: str) -> socket.socket | None:
        for channel in [own for own, rules in self._sharing.items() if rule in rules]:
            with suppress(BlockingIOError):  # it is busy
                if channel.recv(1, socket.MSG_DONTWAIT):
                    return channel
                del self._sharing[channel]
                channel.close()
        return None

    def _forked(self, rule: str, unneeded: list[int]) -> socket.socket:
        self.load(rule)
        channel, far_end = socket.socketpair()
        if os.fork() == 0:
            try:
                for descriptor in (*unneeded, *(x.fileno() for x in (channel, *self._sharing))):
                    os.close(descriptor)
                work(far_end)
            finally:
                os._exit(0)
        far_end.close()
        if rule in _SHARING:
            self._sharing[channel] = self._loaded & _SHARING
        return channel

    def take_job(self, listener: socket.socket) -> None:
        launcher, _ = listener.accept()
        with launcher, ExitStack() as closing, suppress(OSError, IndexError):
            request, streams = received(launcher)
            for stream in streams:
                closing.callback(os.close, stream)
            rule, sent = os.fsdecode(request).split("\0")[1], [launcher.fileno(), *streams]
            channel = self._free(rule) or self._forked(rule, [listener.fileno(), *sent])
            if rule not in _SHARING:
                closing.enter_context(channel)
            socket.send_fds(channel, [len(request).to_bytes(8)], sent)
            channel.sendall(request)


def serve(descriptor: int) -> NoReturn:
    """Between jobs, load the steps of the rules that standard input names."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    listener, expected = socket.socket(fileno=descriptor), set[str]()
    workers = _Workers()
    while True:
        ready = select.select([listener, sys.stdin], [], [], 0 if expected else None)[0]
        if sys.stdin in ready:
            if not (named := os.read(0, 2**16)):
                break
            expected |= set(named.decode().split()) & _LATE_IMPORTS.keys()
        elif ready:
            workers.take_job(listener)
        else:
            expected.remove(rule := min(expected, key=list(_LATE_IMPORTS).index))
            workers.load(rule)
    shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)
    os._exit(0)  # unloading the libraries would keep the terminal waiting
