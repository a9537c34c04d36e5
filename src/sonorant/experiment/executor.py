"""Map and reduce on threads. Results come in order, so they never depend on the thread count."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from sonorant.errors import SonorantError

T = TypeVar("T")


def all_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class Executor:
    """A thread pool. While it is open BLAS has one thread, since the pool fills the cores."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise SonorantError(f"--jobs must be at least 1, not {jobs}.")
        self.jobs = jobs or all_cores()
        self._local, self._closed = threading.local(), False

    def __enter__(self) -> "Executor":
        self._limits = threadpool_limits(1, user_api="blas")
        self._pool = ThreadPoolExecutor(self.jobs, initializer=self._mark_worker)
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._pool.shutdown(cancel_futures=True)
        self._limits.restore_original_limits()

    def raise_if_closed(self) -> None:
        """Long tasks call this often, so that an interruption need not wait for them."""
        if self._closed:
            raise CancelledError

    def _mark_worker(self) -> None:
        self._local.is_worker = True

    def map(self, function: Callable[..., T], *sequences: Sequence[Any]) -> Iterator[T]:
        """Yield `function(a[n], b[n], ...)` for each n, holding only a few results at a time."""

        def task(n: int) -> T:
            return function(*(sequence[n] for sequence in sequences))

        count = len(sequences[0])
        # A worker that waited for other workers could wait for ever.
        if self.jobs == 1 or count == 1 or getattr(self._local, "is_worker", False):
            yield from map(task, range(count))
            return
        pending: deque[Future[T]] = deque()
        for n in range(count):
            pending.append(self._pool.submit(task, n))
            if len(pending) > 2 * self.jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
