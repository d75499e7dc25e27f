"""Share work on many rows among the threads that matrix products would use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Made = TypeVar("Made")

FEWEST_ROWS = 50_000  # below which threads cost more than they save
MOST_THREADS = 8
AHEAD = 4  # parts for each thread, which bounds the memory of results that wait


def in_threads(work: Callable[[Part], Made], parts: Iterable[Part], rows: int) -> Iterator[Made]:
    """As `map`. The order is kept, so sums do not depend on the number of threads."""
    if rows < FEWEST_ROWS:
        yield from map(work, parts)
        return
    blas = ThreadpoolController().select(user_api="blas")
    threads = min([MOST_THREADS, *(library["num_threads"] for library in blas.info())])
    waiting: deque[Future[Made]] = deque()
    with blas.limit(limits=1), ThreadPoolExecutor(threads) as pool:
        for part in parts:
            waiting.append(pool.submit(work, part))
            if len(waiting) > AHEAD * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
