"""Solves (K + penalty · I) β = y by preconditioned conjugate gradients.

A step costs N² operations for each column of y, where Cholesky's factorisation costs N³ / 3. Steps
are few because a Nyström approximation of K takes out its large eigenvalues (Cutajar et al., 2016).
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular

from sonorant.data import Array
from sonorant.runtime.executor import Executor
from sonorant.runtime.products import Rounded, dot_products, rounded, rounded_product
from sonorant_svm.kernels import Kernel
from sonorant_svm.rounded import in_blocks, kernel_values, rounded_kernel

_LANDMARKS = 400  # examples in the Nyström approximation
_JITTER = 0.01  # This keeps the landmarks' kernel matrix invertible if two of them are alike.
# The search stops at a residual of this share of y. What remains is like noise in the targets.
_TOLERANCE = 0.02
_MOST_STEPS = 100


class RoundedGram:
    """The RBF kernel matrix of (N, D) vectors, in blocks of 16-bit integers: 2 N² bytes."""

    def __init__(self, gamma: float, vectors: Array) -> None:
        blocks = in_blocks(vectors, gamma, vectors.mean(axis=0))
        self._rows = [block.rows for block in blocks]
        self._tiles: dict[tuple[int, int], Rounded] = {}
        for i, left in enumerate(blocks):
            for j, right in enumerate(blocks[: i + 1]):
                values = kernel_values(left, right)
                self._tiles[i, j], self._tiles[j, i] = rounded(values), rounded(values.T)

    def times(self, vectors: Array) -> Array:
        """Return the (C, N) products of (C, N) vectors with the matrix."""
        parts = [rounded(vectors[:, rows]) for rows in self._rows]
        products = np.zeros_like(vectors)
        for (i, j), tile in self._tiles.items():
            products[:, self._rows[i]] += dot_products(parts[j], tile)
        return products


def solve_ridge(
    function: Kernel, vectors: Array, targets: Array, penalty: float, executor: Executor
) -> Array:
    """Return the float32 (N, C) β of (N, C) targets, on the RBF kernel of (N, D) vectors."""
    gram = RoundedGram(function.gamma, vectors)
    precondition = _nystroem_inverse(function, vectors, penalty)
    residuals = np.array(targets.T, np.float32, order="C")
    goals = _TOLERANCE**2 * _dots(residuals, residuals)
    betas = np.zeros_like(residuals)
    directions: Array = np.zeros_like(residuals)
    previous = np.ones_like(goals)
    for _ in range(_MOST_STEPS):
        executor.raise_if_closed()
        if (_dots(residuals, residuals) <= goals).all():
            break
        preconditioned = precondition(residuals)
        sizes = _dots(residuals, preconditioned)
        directions = preconditioned + sizes / previous * directions
        images = gram.times(directions) + np.float32(penalty) * directions
        lengths = _dots(residuals, directions) / _dots(directions, images)
        betas += lengths * directions
        residuals -= lengths * images
        previous = sizes
    return np.ascontiguousarray(betas.T)


def _nystroem_inverse(function: Kernel, vectors: Array, penalty: float) -> Callable[[Array], Array]:
    """Return what multiplies (C, N) vectors by an approximate inverse, up to a factor.

    With K ≈ ΦΦᵀ, Woodbury's identity gives μ (ΦΦᵀ + μI)⁻¹ = I - Φ (ΦᵀΦ + μI)⁻¹ Φᵀ.
    """
    landmarks = vectors[:: len(vectors) // _LANDMARKS + 1]
    identity = np.eye(len(landmarks), dtype=np.float32)
    root = np.linalg.cholesky(function.between(landmarks, landmarks) + _JITTER * identity)
    whitening = solve_triangular(root, identity, lower=True)
    features = rounded_product(whitening, rounded_kernel(function.gamma, landmarks, vectors))
    scatter = (features @ features.T).astype(float)
    # The part of K's diagonal that the approximation misses acts as a further penalty.
    shift = penalty + max(1 - np.trace(scatter) / len(vectors), 0)
    inverse = np.linalg.inv(scatter + shift * identity)
    return lambda rows: rows - (rows @ features.T @ inverse).astype(np.float32) @ features


def _dots(a: Array, b: Array) -> Array:
    """Return the (C, 1) dot products of rows. None is zero, so that a row of zeros is harmless."""
    return np.einsum("cn,cn->c", a, b)[:, None] + np.float32(1e-30)
