"""Sequences that stay on disk once they are large, so that memory does not grow with a corpus.

The files are pickles. Only the run that wrote them reads them, from a folder that only its user
can open.
"""

import pickle
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sonorant.data.corpus import Utterance

T = TypeVar("T")
MEMORY_BYTES = 128 << 20  # One list keeps at most this much in memory.


@dataclass(frozen=True)
class OnDisk:
    """An item that waits on disk."""

    path: Path


def spilled(item: T, folder: Path, most_bytes: float) -> T | OnDisk:
    """Return the item, or else its file in `folder` if its arrays take more than `most_bytes`."""
    if array_bytes(item) <= most_bytes:
        return item
    path = folder / uuid.uuid4().hex
    with path.open("wb") as file:
        pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)
    return OnDisk(path)


class DiskList(Sequence[T]):
    """Items that are read when they are asked for. Their files last as long as `owners` do."""

    def __init__(self, entries: Iterable[T | OnDisk], owners: Sequence[object]) -> None:
        self._entries, self._owners = list(entries), owners
        self.digest: str | None = None

    @classmethod
    def joined(cls, lists: Sequence["DiskList[T]"]) -> "DiskList[T]":
        return cls([entry for part in lists for entry in part._entries], lists)

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, n: Any) -> Any:
        entry = self._entries[n]
        if isinstance(n, slice):
            return DiskList(self._entries[n], self._owners)
        if not isinstance(entry, OnDisk):
            return entry
        with entry.path.open("rb") as file:
            return pickle.load(file)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy on another machine must not remove the files when it is dropped."""
        return DiskList, (self._entries, ())


class Mapped(Sequence[T]):
    """Items that are computed each time they are asked for, where that is cheaper than a file."""

    def __init__(self, function: Callable[[Any], T], source: Sequence[Any]) -> None:
        self._function, self._source = function, source

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, n: Any) -> Any:
        part = self._source[n]
        return Mapped(self._function, part) if isinstance(n, slice) else self._function(part)


def array_bytes(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, tuple | list):
        return sum(map(array_bytes, value))
    if is_dataclass(value) and not isinstance(value, Utterance):
        return sum(array_bytes(getattr(value, spec.name)) for spec in fields(value))
    return 0
