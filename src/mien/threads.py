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


def run_ahead(
    items: Generator[T, None, None], weight: Callable[[T], float]
) -> Generator[T, None, None]:
    """The generator's items, made in another thread a little before their use.

    Waking a thread is slow, so they are handed over in lots whose weights add up to one.
    """
    failures: list[Exception] = []

    def next_lot(_: None) -> list[T]:
        lot, total = [], 0.0
        try:
            for item in items:
                lot.append(item)
                if (total := total + weight(item)) >= 1:
                    break
        except Exception as error:  # the items before it are still good
            failures.append(error)
        return lot

    lots = map_ahead(next_lot, repeat(None), threads=1, ahead=2)
    try:
        while lot := next(lots):
            yield from lot
    finally:
        lots.close()
        items.close()
    if failures:
        raise failures[0]
