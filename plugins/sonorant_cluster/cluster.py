"""Map on a dask.distributed cluster whose workers see the same files as this process.

A job's function and inputs go into one file, and a task is only that file's name and a number. So
a task that is lost with its worker is simply run again elsewhere.
"""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from sonorant.errors import SonorantError
from sonorant.registry import code_version
from sonorant.runtime.executor import in_order, one_blas_thread

T = TypeVar("T")
_CONNECT_SECONDS = 20


class Cluster:
    """A connection to the scheduler at `address`. Jobs wait in the shared folder `scratch`."""

    def __init__(self, address: str, scratch: Path | None) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise SonorantError(
                "--scheduler needs dask. In sonorant's folder, run: pip install '.[cluster]'"
            ) from error
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SonorantError(
                f"No dask scheduler answers at {address}. Start one, or correct --scheduler."
            ) from error
        self._scratch = scratch

    def close(self) -> None:
        self._client.close()

    def map(self, function: Callable[..., T], *sequences: Sequence[Any]) -> Iterator[T]:
        """Yield `function(a[n], b[n], ...)` for each n, holding only a few results at a time."""
        import cloudpickle
        from distributed import KilledWorker

        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            job = Path(folder, "job").absolute()
            job.write_bytes(cloudpickle.dumps((function, sequences)))
            submit = partial(self._client.submit, _run, job, code_version(), pure=False)
            ahead = 2 * max(sum(self._client.nthreads().values()), 8)
            try:
                yield from in_order(submit, len(sequences[0]), ahead)
            except KilledWorker as error:
                raise SonorantError(
                    "One task killed several workers in turn. Give each worker more memory."
                ) from error


def _run(job: Path, version: str, n: int) -> Any:
    if not job.exists():
        raise SonorantError(
            f"A worker cannot see {job.parent}. Put --out and the audio on a shared file system."
        )
    if version != code_version():
        raise SonorantError("A worker has other code. Install the same sonorant and plugins there.")
    function, sequences = _opened(job)
    return function(*(sequence[n] for sequence in sequences))


@lru_cache(1)
def _opened(job: Path) -> tuple[Callable[..., Any], Sequence[Sequence[Any]]]:
    contents = pickle.loads(job.read_bytes())
    one_blas_thread()  # Sums then come in the same order as on local threads.
    return contents
