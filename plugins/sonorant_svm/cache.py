"""The kernel cache: rows of the kernel matrix, kept up to a bound and recomputed past it.

When SMO changes the β of an example, every residual changes by that amount times the example's row
of the kernel matrix. Computing a row costs N × D operations and using it again only N, so rows are
kept (Joachims, 1999). The whole matrix takes 4 N² bytes, which is 6 GB for 40,000 examples.

libsvm evicts the least recently used row. This solver visits rows in random order, for which that
gains nothing, so the first rows to be computed stay and the others pass through scratch rows.
"""

import numpy as np

from sonorant.data import Array
from sonorant.numerics import kernel
from sonorant.runtime.executor import Executor, available_megabytes
from sonorant_svm.kernels import Kernel

DEFAULT_MEGABYTES = 4096.0
_AMPLE_MEGABYTES = 2048.0  # left for everything else, however large a cache is asked for
_TILE_WIDTH = 1024  # columns, so that a tile's sums for every problem stay in the CPU's cache


def cache_megabytes(requested: float | None) -> float:
    """Return the size of a cache that is no larger than requested, and that fits in memory."""
    available = available_megabytes()
    if requested is None:
        return min(DEFAULT_MEGABYTES, available / 2)
    return min(requested, max(available / 2, available - _AMPLE_MEGABYTES))


class KernelCache:
    """The exact float32 kernel matrix of N vectors, as the solver's `KernelMatrix`.

    A slot is a row of the cache. Slots below `_capacity` keep their kernel row for good, and those
    above are scratch for one working set. The columns are cut into tiles, which threads share out.
    """

    def __init__(
        self, function: Kernel, vectors: Array, megabytes: float, executor: Executor
    ) -> None:
        self._function = function
        self._megabytes = megabytes
        self._executor = executor
        # The kernel of examples i and j is a function of the dot product `_left[i] · _right[j]`.
        centre = vectors.mean(axis=0, dtype=float).astype(np.float32)
        self._left = function.factors(vectors, centre, left=True)
        self._right = function.factors(vectors, centre, left=False)
        self._slot_of_example = np.full(len(vectors), -1)  # -1 means that the row is not cached
        self._slots_used = 0

    def start(self, targets: Array, working_set_size: int) -> None:
        count = len(self._slot_of_example)
        affordable = int(self._megabytes * 2**20 / (4 * count))
        self._capacity = count if affordable >= count else max(affordable - working_set_size, 0)
        height = min(count, self._capacity + working_set_size)
        widths = np.diff([*range(0, count, _TILE_WIDTH), count])
        # The system only supplies the pages of an empty array as its rows are written.
        self._tiles = [np.empty((height, width), np.float32) for width in widths]
        self._residuals = targets.copy()

    def submatrix(self, examples: Array) -> Array:
        return self._function.matrix(self._left[examples], self._right[examples])

    def residuals(self, examples: Array | slice) -> Array:
        return np.ascontiguousarray(self._residuals[:, examples])

    def update(self, examples: Array, changes: Array) -> None:
        moved = changes.any(axis=0)
        examples = examples[moved]
        changes = np.ascontiguousarray(changes[:, moved].T, np.float32)
        slots = self._slot_of_example[examples]
        uncached = slots < 0
        new_slots = slice(self._slots_used, self._slots_used + uncached.sum())
        slots[uncached] = np.arange(new_slots.start, new_slots.stop)
        self._slot_of_example[examples] = np.where(slots < self._capacity, slots, -1)
        self._slots_used = min(self._capacity, new_slots.stop)
        left = self._left[examples[uncached]]

        def update_tiles(numbers: range) -> None:
            for n in numbers:
                tile = self._tiles[n]
                columns = slice(n * _TILE_WIDTH, (n + 1) * _TILE_WIDTH)
                if len(left):
                    self._function.matrix(left, self._right[columns], out=tile[new_slots])
                _subtract_rows(self._residuals, columns.start, tile, slots, changes)

        self._executor.share_out(update_tiles, len(self._tiles))


@kernel
def _subtract_rows(
    residuals: Array, first_column: int, tile: Array, slots: Array, changes: Array
) -> None:
    """Subtract `changes.T @ tile[slots]` from the tile's columns of the (K, N) residuals.

    Most of the (Q, K) changes are zero, so skipping them is faster than a matrix product.
    """
    sums = np.zeros((len(residuals), tile.shape[1]), np.float32)
    for q in range(len(slots)):
        slot = slots[q]
        for k in range(len(sums)):
            change = changes[q, k]
            if change:
                for n in range(tile.shape[1]):
                    sums[k, n] += change * tile[slot, n]
    for k in range(len(sums)):
        part = residuals[k, first_column:]
        for n in range(tile.shape[1]):
            part[n] -= sums[k, n]
