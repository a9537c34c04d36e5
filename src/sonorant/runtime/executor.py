"""Map and reduce on threads. Results come in order, so they never depend on the thread count."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from sonorant.errors import SonorantError

T = TypeVar("T")

_CURRENT: ContextVar["Executor | None"] = ContextVar("executor", default=None)
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def all_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def available_megabytes() -> float:
    """Return the free memory, within the limit of any container that the process runs in."""
    import psutil

    free = psutil.virtual_memory().available
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (limit := path.read_text().strip()).isdigit():
            free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return max(free, 0) / 2**20


@lru_cache(1)
def _thread_libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def one_blas_thread() -> Any:
    """Hold BLAS to one thread, and return what restores it."""
    return _thread_libraries(len(sys.modules)).limit(limits=1, user_api="blas")


def in_order(submit: Callable[[int], Any], count: int, ahead: int) -> Iterator[Any]:
    """Yield the result of each future `submit(n)`, with at most `ahead` more under way."""
    pending: deque[Any] = deque()
    for n in range(count):
        pending.append(submit(n))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class Executor:
    """A thread pool. While it is open BLAS has one thread, since the pool fills the cores."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise SonorantError(f"--jobs must be at least 1, not {jobs}.")
        self.jobs = jobs or all_cores()
        self._local, self._closed = threading.local(), False

    def __enter__(self) -> "Executor":
        self._limits = one_blas_thread()
        self._pool = ThreadPoolExecutor(self.jobs, initializer=self._mark_worker)
        self._outer = _CURRENT.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        _CURRENT.reset(self._outer)
        self._pool.shutdown(cancel_futures=True)
        self._limits.restore_original_limits()

    def raise_if_closed(self) -> None:
        """Long tasks call this often, so that an interruption need not wait for them."""
        if self._closed:
            raise CancelledError

    def _mark_worker(self) -> None:
        self._local.is_worker = True
        _CURRENT.set(self)

    def map(self, function: Callable[..., T], *sequences: Sequence[Any]) -> Iterator[T]:
        """Yield `function(a[n], b[n], ...)` for each n, holding only a few results at a time."""

        def task(n: int) -> T:
            return function(*(sequence[n] for sequence in sequences))

        count = len(sequences[0])
        # A worker that waited for other workers could wait for ever.
        if self.jobs == 1 or count == 1 or getattr(self._local, "is_worker", False):
            yield from map(task, range(count))
            return
        yield from in_order(lambda n: self._pool.submit(task, n), count, 2 * self.jobs)

    def share_out(self, function: Callable[[range], None], count: int) -> None:
        """Call `function` on each thread's even share of `range(count)`, and wait for them all."""
        shares = max(1, min(self.jobs, count))
        edges = [count * n // shares for n in range(shares + 1)]
        list(self.map(function, [range(*pair) for pair in pairwise(edges)]))


def current_executor() -> AbstractContextManager[Executor]:
    """Return the executor that this thread opened or works for, or else a new one."""
    return nullcontext(executor) if (executor := _CURRENT.get()) else Executor()
