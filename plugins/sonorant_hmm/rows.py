"""Maximum-likelihood linear transforms for diagonal Gaussians, row by row (Gales, 1998).

fMLLR and MLLT maximise the same function. With the other rows fixed, the best row lies along its
cofactors, at a distance that a quadratic gives. Sweeping over the rows converges to a maximum.
"""

import numpy as np

from sonorant.data import Array
from sonorant.numerics import inner_kernel, kernel

_SWEEPS = 20
_BLOCK = 256  # The products of this many frames fit the processor's cache.


def weighted_scatters(vectors: Array, weights: Array) -> Array:
    """Return (D, E, E) scatters of (T, E) rows, one for each column of (T, D) `weights`."""
    size = vectors.shape[1]
    upper = np.triu_indices(size)
    packed = np.zeros((len(upper[0]), weights.shape[1]))
    vectors, weights = vectors.astype(np.float32), weights.astype(np.float32)
    for t in range(0, len(vectors), _BLOCK):
        products = _products(np.ascontiguousarray(vectors[t : t + _BLOCK].T))
        packed += products @ weights[t : t + _BLOCK]
    scatters = np.empty((weights.shape[1], size, size))
    scatters[:, upper[0], upper[1]] = scatters[:, upper[1], upper[0]] = packed.T
    return scatters


def best_transform(scatters: Array, linear: Array, frames: float) -> Array:
    """Return the (D, E) matrix W that maximises the likelihood of the transformed frames.

    That is frames · log|W[:, :D]| + Σ (w · k - w G w / 2), over the rows w of W, the rows k of
    `linear` and the matrices G of `scatters`.
    """
    transform = np.eye(*linear.shape)
    inverses = np.linalg.inv(scatters.astype(float))
    # These would be the best rows if the determinant did not count.
    least_squares = (inverses @ linear[:, :, None])[:, :, 0]
    cofactors, direction = np.eye(len(linear)), np.empty(linear.shape[1])
    _sweep(transform, cofactors, inverses, least_squares, direction, float(frames))
    return transform


@kernel
def _products(columns: Array) -> Array:
    """Return the product of each pair of (E, T) rows, in the order of the upper triangle."""
    size, count = columns.shape
    products = np.empty((size * (size + 1) // 2, count), np.float32)
    n = 0
    for i in range(size):
        for j in range(i, size):
            for t in range(count):
                products[n, t] = columns[i, t] * columns[j, t]
            n += 1
    return products


@inner_kernel
def _sweep(
    transform: Array,
    cofactors: Array,
    inverses: Array,
    least_squares: Array,
    direction: Array,
    frames: float,
) -> None:
    """Optimise each row in turn. `cofactors` stays the transposed inverse of the square part."""
    size, width = transform.shape
    for _ in range(_SWEEPS):
        for i in range(size):
            fit = least_squares[i]
            for j in range(width):
                direction[j] = _dot(cofactors[i], inverses[i, j])
            a, b = _dot(cofactors[i], direction), _dot(cofactors[i], fit)
            # Of the quadratic's two roots, this one keeps the determinant positive.
            alpha = (np.sqrt(b * b + 4 * a * frames) - b) / (2 * a)
            for j in range(width):
                transform[i, j] = alpha * direction[j] + fit[j]
            # The Sherman-Morrison formula updates the cofactors for the one row that changed.
            for j in range(size):
                cofactors[i, j] /= alpha * a + b
            for k in range(size):
                overlap = _dot(cofactors[k], transform[i]) if k != i else 0.0
                for j in range(size):
                    cofactors[k, j] -= overlap * cofactors[i, j]


@inner_kernel
def _dot(short: Array, long: Array) -> float:
    total = 0.0
    for n in range(len(short)):
        total += short[n] * long[n]
    return total
