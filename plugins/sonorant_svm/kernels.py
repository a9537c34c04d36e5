"""Kernel functions, and the weighted sums of them that training produces.

Each kernel is a scalar function of a dot product, once the vectors have a few more columns. For
the RBF kernel, -γ|x - y|² = [2γx, -γ|x|², 1] · [y, 1, -γ|y|²]. So a block of kernel values costs
one matrix product and one pass over the result. The kernels are libsvm's (Chang and Lin, 2011).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from sonorant.data import Array
from sonorant.numerics import fast_exp, inner_kernel, kernel

KernelName = Literal["rbf", "poly", "linear"]
_TILE_ROWS, _TILE_COLUMNS = 512, 1024  # A tile of this size stays in the CPU's cache.


@dataclass(frozen=True)
class Kernel:
    """libsvm's kernels: exp(-γ|x - y|²), (γ x·y + coef0)^degree, or x·y."""

    name: KernelName
    gamma: float
    degree: int = 3
    coef0: float = 0.0

    def factors(self, vectors: Array, centre: Array, left: bool) -> Array:
        """Return the rows of the left or the right factor of the kernel's argument.

        For the RBF kernel, left(x) · right(y) is -γ|x - y|², so one matrix product gives them all.
        Distances are measured from `centre`, which keeps their rounding errors small.
        """
        if self.name == "linear":
            return np.ascontiguousarray(vectors, centre.dtype)
        ones = np.ones(len(vectors), centre.dtype)
        if self.name == "poly":
            columns = [self.gamma * vectors, self.coef0 * ones] if left else [vectors, ones]
        else:
            vectors = vectors - centre
            norms = -self.gamma * np.einsum("nd,nd->n", vectors, vectors)
            columns = [2 * self.gamma * vectors, norms, ones] if left else [vectors, ones, norms]
        return np.column_stack(columns).astype(centre.dtype, copy=False)

    def matrix(self, left: Array, right: Array, out: Array | None = None) -> Array:
        """Return the (M, N) kernel values of two sides' `factors`."""
        values = np.matmul(left, right.T, out=out)
        if self.name == "poly":
            _power(values, self.degree)
        elif self.name == "rbf" and values.dtype == np.float32:
            _exponentiate(values)
        elif self.name == "rbf":
            np.exp(values, out=values)
        return values

    def between(self, left: Array, right: Array) -> Array:
        """Return the (M, N) kernel values of two sets of vectors, in the type of `right`."""
        centre = right.mean(axis=0)
        return self.matrix(self.factors(left, centre, True), self.factors(right, centre, False))


@dataclass(frozen=True)
class KernelMachine:
    """K functions f(x) = Σ coefficients[n] · kernel(x, vectors[n]) + biases.

    `vectors` is (N, D) and `coefficients` is (N, K). Their type sets the precision of evaluation.
    """

    kernel: Kernel
    vectors: Array
    coefficients: Array
    biases: Array

    @cached_property
    def _centre(self) -> Array:
        return self.vectors.sum(axis=0) / max(len(self.vectors), 1)

    @cached_property
    def _right(self) -> Array:
        return self.kernel.factors(self.vectors, self._centre, left=False)

    def evaluate(self, vectors: Array) -> Array:
        """Return (M, K) values for (M, D) vectors. Time grows as M × N × D; memory does not."""
        values = np.tile(self.biases.astype(float), (len(vectors), 1))
        for m in range(0, len(vectors), _TILE_ROWS):
            left = self.kernel.factors(vectors[m : m + _TILE_ROWS], self._centre, left=True)
            for n in range(0, len(self.vectors), _TILE_COLUMNS):
                tile = self.kernel.matrix(left, self._right[n : n + _TILE_COLUMNS])
                values[m : m + _TILE_ROWS] += tile @ self.coefficients[n : n + _TILE_COLUMNS]
        return values


@inner_kernel
def _exponentiate(values: Array) -> None:
    for m in range(len(values)):
        for n in range(values.shape[1]):
            values[m, n] = fast_exp(min(values[m, n], np.float32(0)))


@kernel
def _power(values: Array, degree: int) -> None:
    base = np.empty(values.shape[1], values.dtype)
    for row in values:
        for n in range(len(row)):
            base[n], row[n] = row[n], 1
        for _ in range(degree):
            for n in range(len(row)):
                row[n] *= base[n]
