"""A fork of the warm process, which does the jobs that it is sent, one at a time."""

import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fairboot.pipeline.runner import run_job

SHORT = 0.5  # CPU seconds. After a longer job it ends, to give its memory back.


def received(source: socket.socket) -> tuple[bytes, list[int]]:
    """A launcher's folder and words, and the descriptors that came with them."""
    size, descriptors, _, _ = socket.recv_fds(source, 8, 3)
    return source.recv(int.from_bytes(size), socket.MSG_WAITALL) if size else b"", descriptors


@contextmanager
def _ending_with(launcher: socket.socket, run: int) -> Iterator[None]:
    def watch() -> None:
        watched = select.poll()
        watched.register(launcher, select.POLLIN)
        for pipe in (run, finished):
            watched.register(pipe, 0)  # it hears only of the pipe being closed
        if finished not in dict(watched.poll()):
            os._exit(1)

    finished, working = os.pipe()
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    yield
    os.close(working)
    watcher.join()
    os.close(finished)


def work(channel: socket.socket) -> None:
    """Until the channel closes. A byte on it says that the worker is free again."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    run, nowhere = os.dup(0), os.open(os.devnull, os.O_WRONLY)
    while True:
        began = time.process_time()
        request, descriptors = received(channel)
        if not request:
            return
        connection, *streams = descriptors
        for number, stream in enumerate(streams, 1):
            os.dup2(stream, number)
            os.close(stream)
        folder, *words = os.fsdecode(request).split("\0")
        os.chdir(folder)
        with socket.socket(fileno=connection) as launcher:
            launcher.send(b"\0")
            with _ending_with(launcher, run):
                status = run_job(*words, since=began)
            sys.stdout.flush()
            for number in (1, 2):  # whoever reads the job's output waits until it is let go
                os.dup2(nowhere, number)
            launcher.send(bytes([status]))
        if status or time.process_time() - began > SHORT:
            return
        channel.send(b"\0")
