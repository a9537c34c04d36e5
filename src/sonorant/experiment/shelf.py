"""Sequences that stay on disk once they are large, so that memory does not grow with a corpus."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sonorant.data.corpus import Utterance
from sonorant.formats import storage

T = TypeVar("T")
MEMORY_BYTES = 128 << 20


class Shelf(Sequence[T]):
    """Holds its first `MEMORY_BYTES` of items in memory, and the rest in temporary files."""

    def __init__(self, items: Iterable[T], scratch: Path | None = None) -> None:
        self._items: list[T | Path] = []
        self._scratch = scratch
        size = 0
        for item in items:
            size += _array_bytes(item)
            self._items.append(item if size <= MEMORY_BYTES else self._spill(item))

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True)

    def _spill(self, item: T) -> Path:
        path = Path(self._folder.name, f"{len(self._items)}.npz")
        storage.write_value(path, item)
        return path

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, n: Any) -> Any:
        item = self._items[n]
        return storage.read_value(item) if isinstance(item, Path) else item

    @cached_property
    def digest(self) -> str:
        return storage.digest([storage.digest(item) for item in self])


def _array_bytes(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, tuple | list):
        return sum(map(_array_bytes, value))
    if is_dataclass(value) and not isinstance(value, Utterance):
        return sum(_array_bytes(getattr(value, spec.name)) for spec in fields(value))
    return 0
