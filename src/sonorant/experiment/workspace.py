"""Where work runs: threads, progress, timings and a cache of finished stages."""

import hashlib
import importlib.util
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sonorant import registry
from sonorant.experiment.executor import Executor
from sonorant.experiment.progress import Progress
from sonorant.experiment.shelf import Shelf
from sonorant.formats import storage

T = TypeVar("T")


class Workspace:
    """Runs stages. With a `folder`, a stage whose inputs and code are unchanged is read back.

    `seconds` holds the time spent in each stage, less that of the stages inside it.
    """

    def __init__(self, folder: Path | None = None, jobs: int | None = None) -> None:
        self.folder = folder
        self.executor = Executor(jobs)
        self.seconds: dict[str, float] = {}
        self._progress = Progress()
        self._scratch = folder / "scratch" if folder else None

    def __enter__(self) -> "Workspace":
        if self._scratch:
            self._scratch.mkdir(parents=True, exist_ok=True)
        self.executor.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.__exit__()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def map(self, function: Callable[..., T], *sequences: Sequence[Any]) -> Iterator[T]:
        """Yield `function` of each item, in order, computed in parallel."""
        for done, result in enumerate(self.executor.map(function, *sequences), 1):
            self._progress.update(done, len(sequences[0]))
            yield result

    def total(self, function: Callable[..., T], *sequences: Sequence[Any]) -> T:
        """Map, then add up. Results are arrays, or tuples of arrays that add item by item."""
        results: Iterator[Any] = self.map(function, *sequences)
        total = next(results)
        for result in results:
            pairs = (
                zip(total, result, strict=True) if isinstance(total, tuple) else [(total, result)]
            )
            for array, addition in pairs:
                array += addition
        return total

    def shelve(self, function: Callable[..., T], *sequences: Sequence[Any]) -> Shelf[T]:
        """Map, and keep the results for later passes."""
        return self.keep(self.map(function, *sequences))

    def keep(self, items: Iterable[T]) -> Shelf[T]:
        return Shelf(items, self._scratch)

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        start, before = time.perf_counter(), sum(self.seconds.values())
        with self._progress.stage(name):
            yield
        inner = sum(self.seconds.values()) - before
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start - inner

    def stage(self, name: str, function: Callable[..., T], *inputs: Any) -> T:
        """Return `function(workspace, *inputs)`, timed and cached.

        The result must depend on nothing but `inputs`, and both must be storable or shelves.
        """
        with self.timed(name):
            identity = f"{function.__module__}:{function.__qualname__}"
            return self.cached((identity, *inputs), lambda: function(self, *inputs))

    def cached(self, key: Sequence[Any], compute: Callable[[], T]) -> T:
        """Return `compute()`, or what it returned before for the same key and code."""
        if not self.folder:
            return compute()
        contents = [item.digest if isinstance(item, Shelf) else item for item in key]
        path = self.folder / f"{storage.digest([code_version(), contents])}.npz"
        with suppress(*storage.DAMAGE):  # an absent or damaged entry is simply made again
            return storage.read_value(path)
        result = compute()
        storage.write_value(path, result)
        return result


@cache
def code_version() -> str:
    """Return a hash of the source of the core and of every installed plugin."""
    targets = ["sonorant", *(entry.target for entry in registry.installed().entries.values())]
    hasher = hashlib.sha256()
    for package in sorted({target.partition(":")[0].partition(".")[0] for target in targets}):
        spec = importlib.util.find_spec(package)
        if spec and spec.origin:
            origin = Path(spec.origin)
            files = origin.parent.rglob("*.py") if spec.submodule_search_locations else [origin]
            for file in sorted(files):
                hasher.update(file.read_bytes())
    return hasher.hexdigest()
