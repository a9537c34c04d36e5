"""A thread pool, and the cores and memory that it may use.

Results come in order, so they never depend on the number of threads.
"""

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
_PROCESS_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")
# The files that limit a cgroup's memory in v2 and v1, and the rows of its memory.stat that count
# what cannot be reclaimed. The page cache is left out, since the system gives it up on demand.
_LIMIT_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")
_USAGE_ROWS = ("anon", "shmem", "total_rss", "total_shmem")


def all_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def cpu_has_bfloat16() -> bool:
    """Other CPUs would emulate it, which is slower than float32."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512bf16"))


def available_megabytes() -> float:
    """Return how much more memory this process may take.

    That is the least of the machine's free memory, the room under `ulimit -v` and `ulimit -d`, and
    the room in the process's cgroup and its parents, which containers and Slurm limit.
    """
    import psutil

    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        import resource

        usage = psutil.Process().memory_info()
        for kind, used in (resource.RLIMIT_AS, usage.vms), (resource.RLIMIT_DATA, usage.data):
            limit = resource.getrlimit(kind)[0]
            if limit != resource.RLIM_INFINITY:
                room.append(limit - used)
        for cgroup in _memory_cgroups():
            room += _room_in_cgroup(cgroup, usage.rss)
    return max(min(room), 0) / 2**20


def _memory_cgroups() -> Iterator[Path]:
    """Yield the folders of the process's cgroups and of their parents.

    A container may see its own cgroup at the root, in which case the deeper folders do not exist.
    """
    for line in _lines(_PROCESS_CGROUPS):
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):  # v2 names no controllers.
            cgroup = Path(path.lstrip("/"))
            yield from (_CGROUP_ROOT / controllers / level for level in (cgroup, *cgroup.parents))


def _room_in_cgroup(cgroup: Path, process_bytes: int) -> list[int]:
    """Return the bytes that remain under each of a cgroup's limits. Other processes use it too."""
    limits = [line for name in _LIMIT_FILES for line in _lines(cgroup / name) if line.isdigit()]
    rows = map(str.split, _lines(cgroup / "memory.stat"))
    used = max(sum(int(size) for name, size in rows if name in _USAGE_ROWS), process_bytes)
    return [int(limit) - used for limit in limits]


def _lines(path: Path) -> list[str]:
    """A system file that is absent or closed to this user sets no limit."""
    try:
        return os.fsdecode(path.read_bytes()).splitlines()
    except OSError:
        return []


@lru_cache(1)
def _thread_libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, so it is only repeated after a new import."""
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
        self._local = threading.local()
        self._closed = False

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
