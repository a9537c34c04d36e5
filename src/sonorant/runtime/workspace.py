"""Where work runs: threads or a cluster, progress, timings and a cache of finished stages."""

import math
import os
import platform
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TypeVar

from sonorant.formats import storage
from sonorant.formats.files import guarded
from sonorant.registry import code_version, command
from sonorant.runtime import disk_list
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.executor import Executor
from sonorant.runtime.progress import Progress

T = TypeVar("T")
# A total has at most this many tasks. Each adds up its own share, so that little is sent back.
_MOST_SUMS = 128


class Cluster(Protocol):
    """Other machines. The `command` called `cluster` makes one from an address and a folder."""

    def map(self, function: Callable[..., T], *sequences: Sequence[Any]) -> Iterator[T]: ...
    def close(self) -> None: ...


class Workspace:
    """Runs stages. With a `folder`, a stage whose inputs and code are unchanged is read back.

    With the address of a dask `scheduler`, `map`, `total` and `map_to_disk` run on its workers, so
    their functions must return their results. `executor` is always this machine's threads.
    `seconds` holds the time spent in each stage, less that of the stages inside it.
    """

    def __init__(
        self, folder: Path | None = None, jobs: int | None = None, scheduler: str | None = None
    ) -> None:
        self.folder = folder and folder.absolute()
        self.executor = Executor(jobs)
        self.seconds: dict[str, float] = {}
        self._progress = Progress()
        self._closing = ExitStack()
        self._remembered: dict[tuple[Any, ...], Any] = {}
        self._scratch: Path | None = None
        self._scheduler = scheduler
        self._map = self.executor.map
        # On a cluster every list goes to disk, so that each worker reads its own inputs.
        self._memory = 0 if scheduler else disk_list.MEMORY_BYTES

    def __enter__(self) -> "Workspace":
        with ExitStack() as stack:
            if self.folder:
                # Cache entries are named by their content, so they need no guard against loss.
                stack.enter_context(guarded(self.folder, None))
                self._scratch = stack.enter_context(_scratch_folder(self.folder / "scratch"))
            if self._scheduler:
                cluster: Cluster = command("cluster")(self._scheduler, self._scratch)
                self._map = stack.enter_context(closing(cluster)).map
            stack.enter_context(self.executor)
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._remembered.clear()
        self._closing.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """On a cluster's worker, a workspace has the same cache and one thread."""
        return Workspace, (self.folder, 1)

    def map(self, function: Callable[..., T], *sequences: Sequence[Any]) -> Iterator[T]:
        """Yield `function` of each item, in order, computed in parallel."""
        return self.shown(self._map(function, *sequences), len(sequences[0]))

    def locally(self, function: Callable[..., T], *sequences: Sequence[Any]) -> Iterator[T]:
        """Map on this machine's threads, even if there is a cluster."""
        return self.shown(self.executor.map(function, *sequences), len(sequences[0]))

    def shown(self, results: Iterable[T], count: int) -> Iterator[T]:
        """Yield the `count` results, and move the present stage's progress bar as they come."""
        for done, result in enumerate(results, 1):
            self._progress.update(done, count)
            yield result

    def total(self, function: Callable[..., T], *sequences: Sequence[Any]) -> T:
        """Map, then add up. Results are arrays, or tuples of arrays that add item by item."""
        rows, size = range(len(sequences[0])), math.ceil(len(sequences[0]) / _MOST_SUMS)

        def subtotal(share: range) -> T:
            return _added(function(*(sequence[n] for sequence in sequences)) for n in share)

        return _added(self.map(subtotal, [rows[n : n + size] for n in rows[::size]]))

    def map_to_disk(self, function: Callable[..., T], *sequences: Sequence[Any]) -> DiskList[T]:
        """Map, and keep the results for later passes."""
        owner = self._temporary()
        folder, most = Path(owner.name), self._memory / max(len(sequences[0]), 1)
        entries = self.map(
            lambda *items: disk_list.spilled(function(*items), folder, most), *sequences
        )
        return DiskList(entries, [owner])

    def keep(self, items: Iterable[T]) -> DiskList[T]:
        """Hold the first items in memory, and the rest on disk."""
        owner = self._temporary()
        room = self._memory
        entries = []
        for item in items:
            entries.append(disk_list.spilled(item, Path(owner.name), room))
            room -= disk_list.array_bytes(item)
        return DiskList(entries, [owner])

    def _temporary(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True)

    @contextmanager
    def timed(self, name: str, label: str = "") -> Iterator[None]:
        """Count the time for the stage `name`, and show a progress bar with that or a `label`."""
        start, before = time.perf_counter(), sum(self.seconds.values())
        with self._progress.stage(label or name):
            yield
        inner = sum(self.seconds.values()) - before
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start - inner

    def stage(self, name: str, function: Callable[..., T], *inputs: Any) -> T:
        """Return `function(workspace, *inputs)`, timed and cached.

        The result must depend on nothing but `inputs`, and both must be storable or disk lists.
        """
        with self.timed(name):
            identity = f"{function.__module__}:{function.__qualname__}"
            return self.cached((identity, *inputs), lambda: function(self, *inputs))

    def cached(self, key: Sequence[Any], compute: Callable[[], T]) -> T:
        """Return `compute()`, or what it returned before for the same key and code."""
        if not self.folder:
            return compute()
        contents = [self._digest(item) if isinstance(item, DiskList) else item for item in key]
        path = self.folder / f"{storage.digest([code_version(), contents])}.npz"
        with suppress(*storage.DAMAGE):  # An absent or damaged entry is simply made again.
            return storage.read_value(path)
        result = compute()
        storage.write_value(path, result)
        return result

    def remembered(self, key: tuple[Any, ...], compute: Callable[[], T]) -> T:
        """Return `compute()`, and keep it in memory for this workspace's later calls."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    def clear_cache(self) -> None:
        """Remove the cache's entries, and then its folder unless it has other files."""
        if self.folder:
            for entry in self.folder.glob(f"{'[0-9a-f]' * 24}.npz"):
                entry.unlink()
            with suppress(OSError):
                (self.folder / "scratch").rmdir()
                self.folder.rmdir()

    def _digest(self, items: DiskList[Any]) -> str:
        items.digest = items.digest or storage.digest(list(self.map(storage.digest, items)))
        return items.digest


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a folder for this run alone, and remove those that killed runs left on this machine."""
    import psutil

    parent.mkdir(parents=True, exist_ok=True)
    for folder in parent.iterdir():
        process, _, machine = folder.name.rpartition("+")[0].partition("@")
        if (
            machine == platform.node()
            and process.isdecimal()
            and not psutil.pid_exists(int(process))
        ):
            shutil.rmtree(folder, ignore_errors=True)
    prefix = f"{os.getpid()}@{platform.node()}+"
    with TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name)


def _added(results: Iterator[Any]) -> Any:
    total = next(results)
    for result in results:
        pairs = zip(total, result, strict=True) if isinstance(total, tuple) else [(total, result)]
        for array, addition in pairs:
            array += addition
    return total
