"""Rows of the kernel matrix, kept up to a bound on memory and recomputed past it."""

import numpy as np

from sonorant.data import Array
from sonorant.experiment.executor import Executor
from sonorant.numerics import kernel
from sonorant_svm.kernels import Kernel

_TILE = 2048  # columns; a tile of every problem's sums stays in the processor's cache


class KernelRows:
    """The float32 kernel of N vectors. Rows are computed when first needed, and the first are kept.

    The solver visits rows in random order, so no other choice of rows to keep would do better.
    """

    def __init__(
        self, function: Kernel, vectors: Array, megabytes: float, chunk: int, executor: Executor
    ) -> None:
        count, centre = len(vectors), vectors.mean(axis=0, dtype=float).astype(np.float32)
        self._function, self._executor = function, executor
        self._left, self._right = (
            function.factors(vectors, centre, side) for side in (True, False)
        )
        self._capacity = int(np.clip(megabytes * 2**20 / (4 * count) - chunk, 0, count))
        spare = chunk if self._capacity < count else 0
        # Pages are only claimed as rows are written.
        self._tiles = [
            np.empty((self._capacity + spare, min(_TILE, count - first)), np.float32)
            for first in range(0, count, _TILE)
        ]
        self._slots, self._used = np.full(count, -1), 0

    def square(self, rows: Array) -> Array:
        return self._function.matrix(self._left[rows], self._right[rows])

    def subtract(self, residuals: Array, rows: Array, changes: Array) -> None:
        """Subtract from (K, N) `residuals` the (K, Q) `changes` times the kernel's Q `rows`."""
        moved = changes.any(axis=0)
        rows, changes = rows[moved], np.ascontiguousarray(changes[:, moved].T, np.float32)
        slots, first = self._slots[rows], self._used
        missing = slots < 0
        slots[missing] = first + np.arange(missing.sum())
        self._slots[rows] = np.where(slots < self._capacity, slots, -1)
        self._used = min(self._capacity, first + missing.sum())
        left = self._left[rows[missing]]

        def update(tiles: Array) -> None:
            for n in tiles:
                tile, columns = self._tiles[n], slice(n * _TILE, (n + 1) * _TILE)
                if len(left):
                    self._function.matrix(
                        left, self._right[columns], tile[first : first + len(left)]
                    )
                _subtract_rows(residuals, columns.start, tile, slots, changes)

        shares = np.array_split(
            np.arange(len(self._tiles)), min(self._executor.jobs, len(self._tiles))
        )
        list(self._executor.map(update, shares))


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
