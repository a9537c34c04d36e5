"""RBF kernel values from products of 16-bit integers, which are right to about four digits."""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.numerics import fast_exp, inner_kernel
from sonorant.runtime.products import Rounded, dot_products, rounded
from sonorant_svm.kernels import KernelMachine

BLOCK = 512  # The kernel values between two blocks of this many vectors stay in the CPU's cache.


class Block(NamedTuple):
    """Some `rows` of the vectors, scaled so that the kernel is exp(x·y - |x|²/2 - |y|²/2)."""

    rows: slice
    vectors: Rounded
    half_squares: Array


def in_blocks(vectors: Array, gamma: float, centre: Array) -> list[Block]:
    """Round (N, D) vectors. They are measured from `centre`, which keeps the errors small."""
    blocks = []
    for first in range(0, len(vectors), BLOCK):
        rows = slice(first, first + BLOCK)
        scaled = np.asarray((vectors[rows] - centre) * (2 * gamma) ** 0.5, np.float32)
        blocks.append(Block(rows, rounded(scaled), np.einsum("nd,nd->n", scaled, scaled) / 2))
    return blocks


def kernel_values(left: Block, right: Block) -> Array:
    """Return the float32 (M, N) kernel values between two blocks."""
    values = dot_products(left.vectors, right.vectors)
    _exponentiate(values, left.half_squares, right.half_squares)
    return values


def rounded_kernel(gamma: float, left: Array, right: Array) -> Array:
    """Return the float32 (M, N) kernel values of (M, D) and (N, D) vectors."""
    centre = left.mean(axis=0)
    lefts, rights = in_blocks(left, gamma, centre), in_blocks(right, gamma, centre)
    return np.block([[kernel_values(a, b) for b in rights] for a in lefts])


class RoundedMachine:
    """Evaluates a machine with the RBF kernel, about three times as fast as it does itself."""

    def __init__(self, machine: KernelMachine) -> None:
        self._machine = machine
        self._centre = machine.vectors.sum(axis=0) / max(len(machine.vectors), 1)
        self._blocks = in_blocks(machine.vectors, machine.kernel.gamma, self._centre)
        betas = np.asarray(machine.coefficients, np.float32)
        self._betas = [np.ascontiguousarray(betas[block.rows].T) for block in self._blocks]

    def evaluate(self, vectors: Array) -> Array:
        """Return (M, K) values for (M, D) vectors."""
        machine = self._machine
        values = np.zeros((len(vectors), len(machine.biases)), np.float32)
        for left in in_blocks(vectors, machine.kernel.gamma, self._centre):
            for right, betas in zip(self._blocks, self._betas, strict=True):
                _add_weighted(values[left.rows], kernel_values(left, right), betas)
        return values + machine.biases


@inner_kernel
def _exponentiate(products: Array, left_half_squares: Array, right_half_squares: Array) -> None:
    for m in range(len(products)):
        for n in range(products.shape[1]):
            exponent = products[m, n] - left_half_squares[m] - right_half_squares[n]
            products[m, n] = fast_exp(min(exponent, np.float32(0)))


@inner_kernel
def _add_weighted(sums: Array, values: Array, betas: Array) -> None:
    """Add (M, N) `values` times (K, N) `betas`ᵀ to `sums`. BLAS is slow when K is so small.

    Four rows share each load of a β. The last row stands in for any that are missing.
    """
    last = len(values) - 1
    for m in range(0, len(values), 4):
        a, b = values[m], values[min(m + 1, last)]
        c, d = values[min(m + 2, last)], values[min(m + 3, last)]
        for k in range(len(betas)):
            first = second = third = fourth = np.float32(0)
            for n in range(len(a)):
                first += betas[k, n] * a[n]
                second += betas[k, n] * b[n]
                third += betas[k, n] * c[n]
                fourth += betas[k, n] * d[n]
            totals = first, second, third, fourth
            for row in range(min(4, len(values) - m)):
                sums[m + row, k] += totals[row]
