"""Sequential minimal optimisation of one chunk, with libsvm's second-order choice of pairs.

The searches for a best index are maxima over integers that hold a float's leading bits and the
index. Unlike a search with branches, these vectorise.
"""

import numpy as np

from sonorant.data import Array
from sonorant.numerics import inner_kernel, kernel

LARGEST_CHUNK = 1 << 12
_INDEX = LARGEST_CHUNK - 1
_LEAST_CURVATURE = 1e-12


@inner_kernel
def margins(beta: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """Return what to add to a residual to get the gain from raising β, and the loss from lowering.

    A move that a bound forbids has a gain of -∞ or a loss of +∞.
    """
    rise = -np.inf if beta >= upper else (epsilon if beta < 0 else -epsilon)
    fall = np.inf if beta <= lower else (-epsilon if beta > 0 else epsilon)
    return rise, fall


@kernel
def optimise_chunk(
    gram: Array,
    residuals: Array,
    betas: Array,
    lowers: Array,
    uppers: Array,
    epsilon: float,
    tolerances: Array,
    most_steps: int,
) -> None:
    """Improve the (K, Q) `betas` of K problems in place, each until its gap is within tolerance.

    `gram` is the chunk's float32 (Q, Q) kernel. Each problem keeps the sum of its betas.
    """
    size = len(gram)
    diagonal, residual = np.empty(size, np.float32), np.empty(size, np.float32)
    rises, falls = np.empty(size, np.float32), np.empty(size, np.float32)
    for k in range(len(betas)):
        beta, lower, upper = betas[k], lowers[k], uppers[k]
        for n in range(size):
            diagonal[n], residual[n] = gram[n, n], residuals[k, n]
            rises[n], falls[n] = margins(beta[n], lower[n], upper[n], epsilon)
        for _ in range(most_steps):
            i, gain, loss = _extremes(residual, rises, falls)
            if not gain - loss > tolerances[k]:
                break
            j = _partner(gram, diagonal, residual, falls, i, gain)
            curvature = max(diagonal[i] + diagonal[j] - 2.0 * gram[i, j], _LEAST_CURVATURE)
            # The ε term has a corner at zero, so a step stops there.
            ceiling = 0.0 if beta[i] < 0 < upper[i] else upper[i]
            floor = 0.0 if lower[j] < 0 < beta[j] else lower[j]
            step = (gain - residual[j] - falls[j]) / curvature
            step = min(step, ceiling - beta[i], beta[j] - floor)
            if i == j or not step > 0:
                break
            beta[i] = ceiling if step == ceiling - beta[i] else beta[i] + step
            beta[j] = floor if step == beta[j] - floor else beta[j] - step
            for n in (i, j):
                rises[n], falls[n] = margins(beta[n], lower[n], upper[n], epsilon)
            for n in range(size):
                residual[n] -= np.float32(step) * (gram[i, n] - gram[j, n])


@inner_kernel
def _ordered(value: np.float32) -> np.int32:
    """Return an integer that sorts as `value` does. Applied twice, it restores the bits."""
    bits = np.float32(value).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@inner_kernel
def _extremes(residual: Array, rises: Array, falls: Array) -> tuple[int, np.float32, np.float32]:
    """Return the index and size of the largest gain, and the least loss."""
    least = np.int32(0x7FFFFFFF)
    for n in range(len(residual)):
        least = min(least, _ordered(residual[n] + falls[n]))
    loss = np.int32(_ordered(np.int32(least).view(np.float32))).view(np.float32)
    best = np.int32(0)
    for n in range(len(residual)):
        bits = np.float32(residual[n] + rises[n] - loss).view(np.int32)
        best = max(best, np.int32(bits & ~_INDEX | n))
    i = int(best & _INDEX)
    return i, residual[i] + rises[i], loss


@inner_kernel
def _partner(
    gram: Array, diagonal: Array, residual: Array, falls: Array, i: int, gain: np.float32
) -> int:
    """Return the index whose fall, with the rise of i, lowers the objective most."""
    best, own = np.int32(0), diagonal[i]
    for n in range(len(residual)):
        slope = max(gain - residual[n] - falls[n], np.float32(0))
        curvature = max(
            own + diagonal[n] - np.float32(2) * gram[i, n], np.float32(_LEAST_CURVATURE)
        )
        bits = np.float32(slope * slope / curvature).view(np.int32)
        best = max(best, np.int32(bits & ~_INDEX | n))
    return int(best & _INDEX)


@kernel
def survey(
    residuals: Array, betas: Array, lowers: Array, uppers: Array, epsilon: float, tolerance: float
) -> tuple[Array, Array, Array, Array]:
    """Return each problem's bias, gap and worst pair, and each example's worst share of a gap."""
    problems, count = betas.shape
    biases, gaps = np.zeros(problems), np.zeros(problems)
    pairs, faults = np.zeros((problems, 2), np.int64), np.full(count, -np.inf)
    for k in range(problems):
        gain, loss, free, total = -np.inf, np.inf, 0, 0.0
        for n in range(count):
            rise, fall = margins(betas[k, n], lowers[k, n], uppers[k, n], epsilon)
            if residuals[k, n] + rise > gain:
                gain, pairs[k, 0] = residuals[k, n] + rise, n
            if residuals[k, n] + fall < loss:
                loss, pairs[k, 1] = residuals[k, n] + fall, n
            if rise == fall:
                free, total = free + 1, total + residuals[k, n] + rise
        gaps[k] = max(gain - loss, 0.0)
        if gain == -np.inf or loss == np.inf:  # all examples are on one side
            biases[k] = gain if gain > -np.inf else loss if loss < np.inf else 0.0
        else:
            biases[k] = total / free if free else (gain + loss) / 2
        for n in range(count if gaps[k] >= tolerance else 0):
            rise, fall = margins(betas[k, n], lowers[k, n], uppers[k, n], epsilon)
            offset = residuals[k, n] - biases[k]
            faults[n] = max(faults[n], (offset + rise) / gaps[k], -(offset + fall) / gaps[k])
    return biases, gaps, pairs, faults
