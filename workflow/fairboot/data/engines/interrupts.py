"""Let what a signal handler raises, such as Ctrl-C's KeyboardInterrupt, pass through an engine."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def interruptible(connection: Any) -> Iterator[None]:
    """DuckDB waits for its threads, discards the exception, and raises an error of its own.

    `connection` is the one whose query is to be stopped, or None.
    """
    if threading.current_thread() is not threading.main_thread():  # where no handler runs
        yield
        return
    handlers = {
        int(number): handler
        for number in signal.valid_signals()
        if callable(handler := signal.getsignal(number))
    }
    raised: list[BaseException] = []

    def record(number: int, frame: FrameType | None) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as error:
            raised.append(error)
            if connection is not None:
                connection.interrupt()
            raise

    try:
        for number in handlers:
            signal.signal(number, record)
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is record:  # a handler may have set another
                signal.signal(number, handler)
        if raised:
            raise raised[0] from None
