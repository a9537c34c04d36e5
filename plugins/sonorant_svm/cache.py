"""Rows of the kernel matrix, kept up to a bound on memory and recomputed past it."""

import numpy as np

from sonorant.data import Array
from sonorant.numerics import kernel
from sonorant.runtime.executor import Executor, available_megabytes
from sonorant_svm.kernels import Kernel

_TILE = 1024  # columns; a tile of every problem's sums stays in the processor's cache


def default_megabytes() -> float:
    return available_megabytes() / 2


class KernelRows:
    """The float32 kernel of N vectors. Rows are computed when first needed, and the first are kept.

    The solver visits rows in random order, so no other choice of rows to keep would do better.
    `megabytes=None` is half the memory that is free.
    """

    def __init__(
        self, function: Kernel, vectors: Array, megabytes: float | None, executor: Executor
    ) -> None:
        self._function, self._executor, count = function, executor, len(vectors)
        centre = vectors.mean(axis=0, dtype=float).astype(np.float32)
        self._left = function.factors(vectors, centre, left=True)
        self._right = function.factors(vectors, centre, left=False)
        self._megabytes = megabytes
        self._slots, self._used = np.full(count, -1), 0

    def start(self, targets: Array, chunk: int) -> None:
        count = len(self._slots)
        megabytes = default_megabytes() if self._megabytes is None else self._megabytes
        rows = int(megabytes * 2**20 / (4 * count))
        self._capacity = count if rows >= count else max(rows - chunk, 0)
        height = min(count, self._capacity + chunk)
        # Pages are only claimed as rows are written.
        widths = np.diff([*range(0, count, _TILE), count])
        self._tiles = [np.empty((height, width), np.float32) for width in widths]
        self._residuals = targets.copy()

    def square(self, rows: Array) -> Array:
        return self._function.matrix(self._left[rows], self._right[rows])

    def residuals(self, rows: Array | slice) -> Array:
        return np.ascontiguousarray(self._residuals[:, rows])

    def add(self, rows: Array, changes: Array) -> None:
        moved = changes.any(axis=0)
        rows, changes = rows[moved], np.ascontiguousarray(changes[:, moved].T, np.float32)
        slots, first = self._slots[rows], self._used
        missing = slots < 0
        slots[missing] = first + np.arange(missing.sum())
        self._slots[rows] = np.where(slots < self._capacity, slots, -1)
        self._used = min(self._capacity, first + missing.sum())
        left = self._left[rows[missing]]

        def update(tiles: range) -> None:
            for n in tiles:
                tile, columns = self._tiles[n], slice(n * _TILE, (n + 1) * _TILE)
                if len(left):
                    self._function.matrix(left, self._right[columns], tile[first:][: len(left)])
                _subtract_rows(self._residuals, columns.start, tile, slots, changes)

        self._executor.share_out(update, len(self._tiles))


@kernel
def _subtract_rows(residuals: Array, first: int, tile: Array, slots: Array, changes: Array) -> None:
    """Most changes are zero, so this beats a matrix product."""
    sums = np.zeros((len(residuals), tile.shape[1]), np.float32)
    for q in range(len(slots)):
        slot = slots[q]
        for k in range(len(sums)):
            change = changes[q, k]
            if change:
                for n in range(tile.shape[1]):
                    sums[k, n] += change * tile[slot, n]
    for k in range(len(sums)):
        part = residuals[k, first:]
        for n in range(tile.shape[1]):
            part[n] -= sums[k, n]
