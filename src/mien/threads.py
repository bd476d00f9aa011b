"""Keep several cores busy without changing the order of results.

Decoding and the networks release Python's lock, so threads are enough.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import repeat
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def photo_threads() -> int:
    # Past six, threads mostly wait for Python's lock, while each may hold a large photo.
    return min(core_count(), 6)


def map_ahead(
    function: Callable[[T], R], items: Iterable[T], threads: int, ahead: int
) -> Generator[R, None, None]:
    """Like `map`, but working in other threads on up to `ahead` items before they are asked for."""
    pool = ThreadPoolExecutor(threads, "mien")
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_ahead(items: Generator[T, None, None], ahead: int) -> Generator[T, None, None]:
    """The generator's items, none of them None, made in another thread a few before their use."""
    results = map_ahead(lambda _: next(items, None), repeat(None), 1, ahead)
    try:
        while (item := next(results)) is not None:
            yield item
    finally:
        results.close()
        items.close()
