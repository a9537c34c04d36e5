"""The whole kernel matrix of a pair of classes, for pairs that fit in one working set.

One class meets every other in turn. Its own block of the matrix is the same each time, so that is
computed once and left in place, and only the rows and columns of the opponent are replaced.
"""

import numpy as np

from sonorant.data import Array
from sonorant_svm.kernels import Kernel


class PairKernel:
    """The float32 kernel of (N, D) `vectors` and of an opponent's, as the solver's `KernelMatrix`.

    The two together have at most `most` examples, which must all be in one working set.
    """

    def __init__(self, function: Kernel, vectors: Array, most: int) -> None:
        self._function = function
        self._centre = vectors.mean(axis=0, dtype=float).astype(np.float32)
        self._right = function.factors(vectors, self._centre, left=False)
        self._gram = np.empty((most, most), np.float32)
        self._size = size = len(vectors)
        left = function.factors(vectors, self._centre, left=True)
        self._gram[:size, :size] = function.matrix(left, self._right)

    def set_opponent(self, vectors: Array) -> None:
        """Let these examples follow the class's own, in place of the last opponent's."""
        function, first = self._function, len(self._right)
        self._size = size = first + len(vectors)
        left, right = (function.factors(vectors, self._centre, side) for side in (True, False))
        across = function.matrix(left, self._right)
        self._gram[first:size, :first] = across
        self._gram[:first, first:size] = across.T
        self._gram[first:size, first:size] = function.matrix(left, right)

    def start(self, targets: Array, working_set_size: int) -> None:
        self._residuals = targets.copy()

    def submatrix(self, examples: Array) -> Array:
        """Return all the rows. They keep their unused ends, so that nothing need be copied."""
        return self._gram[: self._size]

    def residuals(self, examples: Array | slice) -> Array:
        return np.ascontiguousarray(self._residuals[:, examples])

    def update(self, examples: Array, changes: Array) -> None:
        moved = changes.any(axis=0)
        rows = self._gram[examples[moved], : self._size]
        self._residuals -= changes[:, moved].astype(np.float32) @ rows
