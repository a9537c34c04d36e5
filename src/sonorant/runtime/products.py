"""Matrix products in 16-bit integers, for work that needs only about four digits.

An x86 processor multiplies two pairs of 16-bit integers in the time of one pair of floats, and
they take half the memory, but BLAS has no such product. Each vector is scaled to a length just
under 2¹⁵ and rounded, so by the Cauchy-Schwarz inequality no dot product overflows 32 bits.
Other processors gain nothing from this, so there the vectors stay float32 and BLAS multiplies them.
"""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.numerics import inner_kernel, kernel
from sonorant.runtime.integer_tile import HAS_PAIRED_PRODUCTS, LANES, ROWS, multiply_tile

_LENGTH = np.float32(32_700)
_TINY = np.float32(1e-30)  # This is added to squared lengths, so that zeros can be scaled.


class Rounded(NamedTuple):
    """N vectors of D integers, and the (N,) `units` that the integers count.

    `panels` is int32 (N / LANES, D / 2, LANES), both rounded up. Each entry holds two integers
    from neighbouring dimensions.
    """

    panels: Array
    units: Array


def rounded(vectors: Array) -> Rounded:
    """Round (N, D) vectors. That is fastest if they are the transpose of a contiguous array."""
    vectors = np.asarray(vectors, np.float32)
    if not HAS_PAIRED_PRODUCTS:
        return Rounded(vectors.copy("K"), np.ones(len(vectors), np.float32))
    if vectors.flags.f_contiguous:
        return Rounded(*_round_columns(np.ascontiguousarray(vectors.T)))
    return Rounded(*_round_rows(np.ascontiguousarray(vectors)))


def dot_products(left: Rounded, right: Rounded) -> Array:
    """Return the float32 (M, N) dot products of M vectors with N."""
    if not HAS_PAIRED_PRODUCTS:
        return left.panels @ right.panels.T
    if left.panels.shape[1] != right.panels.shape[1]:
        raise ValueError("The vectors differ in size.")
    return _multiply(*left, *right)


def rounded_product(a: Array, b: Array) -> Array:
    """Return `a @ b`. Each entry errs by about 10⁻⁵ of its row's length times its column's."""
    return dot_products(rounded(a), rounded(b.T))


@kernel
def _multiply(left: Array, left_units: Array, right: Array, right_units: Array) -> Array:
    products = np.empty((len(left_units), len(right_units)), np.float32)
    tile = np.empty((ROWS, LANES), np.int32)
    _multiply_tiles(left, left_units, right, right_units, tile, products)
    return products


@inner_kernel
def _multiply_tiles(
    left: Array, left_units: Array, right: Array, right_units: Array, tile: Array, products: Array
) -> None:
    # In this order, each panel is used several times while it is in the nearest cache.
    for i in range(len(left)):
        for j in range(len(right)):
            for lane in range(0, min(LANES, len(products) - i * LANES), ROWS):
                multiply_tile(left[i], lane, right[j], tile)  # type: ignore[call-arg]
                _store(tile, left_units, right_units, i * LANES + lane, j * LANES, products)


@inner_kernel
def _store(
    tile: Array, left_units: Array, right_units: Array, row: int, column: int, products: Array
) -> None:
    units = right_units[column : column + LANES]
    for r in range(min(ROWS, len(products) - row)):
        unit, out = left_units[row + r], products[row + r, column:]
        if len(units) == LANES:  # A loop of known length becomes a few vector instructions.
            for n in range(LANES):
                out[n] = np.float32(tile[r, n]) * units[n] * unit
        else:
            for n in range(len(units)):
                out[n] = np.float32(tile[r, n]) * units[n] * unit


@kernel
def _round_rows(vectors: Array) -> tuple[Array, Array]:
    count, size = vectors.shape
    panels = np.empty((-(-count // LANES), -(-size // 2), LANES), np.int32)
    units = np.empty(count, np.float32)
    integers = np.zeros((LANES, 2 * panels.shape[1]), np.int16)
    pairs = integers.view(np.int32)
    for panel in range(len(panels)):
        for lane in range(min(LANES, count - panel * LANES)):
            n = panel * LANES + lane
            units[n] = _round_vector(vectors[n], integers[lane])
        for d in range(panels.shape[1]):
            for lane in range(LANES):
                panels[panel, d, lane] = pairs[lane, d]
    return panels, units


@inner_kernel
def _round_vector(vector: Array, integers: Array) -> np.float32:
    squares = _TINY
    for d in range(len(vector)):
        squares += vector[d] * vector[d]
    scale = _LENGTH / np.sqrt(squares)
    for d in range(len(vector)):
        integers[d] = np.int32(np.rint(vector[d] * scale))
    return np.float32(1) / scale


@kernel
def _round_columns(matrix: Array) -> tuple[Array, Array]:
    size, count = matrix.shape
    squares = np.full(count, _TINY)
    for d in range(size):
        for n in range(count):
            squares[n] += matrix[d, n] * matrix[d, n]
    scales = _LENGTH / np.sqrt(squares)
    panels = np.empty((-(-count // LANES), -(-size // 2), LANES), np.int32)
    pairs, zeros = np.zeros(len(panels) * LANES, np.int32), np.zeros(count, np.float32)
    for d in range(panels.shape[1]):
        _round_pairs(matrix[2 * d], matrix[2 * d + 1] if 2 * d + 1 < size else zeros, scales, pairs)
        for panel in range(len(panels)):
            for lane in range(LANES):
                panels[panel, d, lane] = pairs[np.uint64(panel * LANES + lane)]
    return panels, np.float32(1) / scales


@inner_kernel
def _round_pairs(low: Array, high: Array, scales: Array, pairs: Array) -> None:
    for n in range(len(scales)):
        first, second = np.rint(low[n] * scales[n]), np.rint(high[n] * scales[n])
        pairs[n] = np.int32(first) & 0xFFFF | np.int32(second) << 16
