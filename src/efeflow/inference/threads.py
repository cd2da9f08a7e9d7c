"""Using several cores for large work, and one for small work.

BLAS is held to one thread and the work is split here instead. BLAS's own threads spin while they wait, which
is many times slower on a busy machine, and their number changes the last digits of a product.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")

_lock = Lock()
_holders: list[list[int]] = []


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number that it had: the cores that this process may use."""
    with _lock:
        before = _holders[0] if _holders else [library.get_num_threads() for library in _libraries()]
        _holders.append(before)
        for library in _libraries():
            library.set_num_threads(1)
    try:
        yield min(before, default=1)
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                for library, threads in zip(_libraries(), before, strict=True):
                    library.set_num_threads(threads)


def spread(function: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """``function`` of each job, in order, on up to ``threads`` threads."""
    if min(threads, len(jobs)) < 2:
        return [function(job) for job in jobs]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, jobs))
