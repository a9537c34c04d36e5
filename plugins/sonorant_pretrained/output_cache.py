"""Keeps the network's outputs while a process lasts, so that it encodes each chunk only once."""

import shutil
import tempfile
import threading
from collections.abc import Hashable

import numpy as np

from sonorant.data import Array

MOST_BYTES = 8 << 30  # about 15 hours of one layer


class OutputCache:
    """Arrays in a temporary file that has no name, and so can neither be left nor read by others.

    Once it is full it takes no more: passes over a corpus then still find its first part.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._most_bytes = min(MOST_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        self._offsets: dict[Hashable, int] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._offsets

    def get(self, key: Hashable) -> Array:
        with self._lock:
            self._file.seek(self._offsets[key])
            return np.load(self._file)

    def put(self, key: Hashable, array: Array) -> None:
        with self._lock:
            if (end := self._file.seek(0, 2)) + array.nbytes <= self._most_bytes:
                np.save(self._file, array)
                self._offsets[key] = end
