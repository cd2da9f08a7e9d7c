"""Using several cores for large work, and one for small work.

BLAS is held to one thread and the work is split here instead. BLAS's own threads spin while they wait, which
is many times slower on a busy machine, and their number changes the last digits of a product.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")


class _BlasLimit:
    """Holds BLAS to one thread while any caller is inside, and gives the number of threads that it had."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._callers = 0
        self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self._before: list[int] = []

    def __enter__(self) -> int:
        with self._lock:
            if not self._callers:
                self._before = [library.get_num_threads() for library in self._libraries]
                for library in self._libraries:
                    library.set_num_threads(1)
            self._callers += 1
        return min(self._before, default=1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                for library, threads in zip(self._libraries, self._before, strict=True):
                    library.set_num_threads(threads)


#: ``with single_threaded_blas() as cores``, where ``cores`` honours OMP_NUM_THREADS and the CPU affinity.
single_threaded_blas = cache(_BlasLimit)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="efeflow")


def spread(function: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """``function`` of each job, in order. The caller works too, so a busy machine or pool cannot stall it."""
    if min(threads, len(jobs)) < 2:
        return [function(job) for job in jobs]
    waiting = deque(enumerate(jobs))
    results: dict[int, Result] = {}

    def work() -> None:
        try:
            for k, job in _drain(waiting):
                results[k] = function(job)
        finally:
            waiting.clear()

    helpers = [_pool(os.getpid()).submit(work) for _ in range(min(threads, len(jobs)) - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[k] for k in range(len(jobs))]


def _drain(waiting: deque[Job]) -> Iterator[Job]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()
