"""Sequential minimal optimisation (SMO; Platt, 1998) of one working set, and the stopping test.

`solver.py` states the problem. Since Σβ must stay zero, the smallest possible step raises one β_i
and lowers one β_j by the same amount, and the best such step has a closed form.

The residual r = y - Kβ is the negative gradient of the smooth part of the objective. For each unit
of a step, the objective falls by the *gain* r_i ± ε of the β that rises, and grows by the *loss*
r_j ± ε of the β that falls. The *gap* is the largest gain less the smallest loss, and it is zero
when the Karush-Kuhn-Tucker (KKT) conditions hold. Each step takes the i of the largest gain, and
the j that then lowers the objective most: libsvm's second-order rule (Fan, Chen and Lin, 2005).
"""

import numpy as np

from sonorant.data import Array
from sonorant.numerics import inner_kernel, kernel

# An argmax with branches does not vectorise. Non-negative floats sort as their bits do, so the
# searches here overwrite each value's lowest 12 bits with its index and take an integer maximum.
# That bounds the examples in a working set.
MOST_AT_ONCE = 1 << 12
_INDEX_BITS = MOST_AT_ONCE - 1
_LEAST_CURVATURE = 1e-12  # duplicate examples have none, which would make a step infinite


@inner_kernel
def _epsilon_slopes(beta: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """Return what to add to a residual to get the gain from raising β, and the loss from lowering.

    This is the slope of the ε|β| term. A move that a bound forbids gains -∞ or loses +∞.
    """
    rise = -np.inf if beta >= upper else (epsilon if beta < 0 else -epsilon)
    fall = np.inf if beta <= lower else (-epsilon if beta > 0 else epsilon)
    return rise, fall


@kernel
def optimise_working_set(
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

    `gram` is the float32 (Q, Q) kernel of the working set. Each problem keeps the sum of its betas.
    """
    size = len(gram)
    diagonal = np.empty(size, np.float32)
    residual = np.empty(size, np.float32)
    rises = np.empty(size, np.float32)
    falls = np.empty(size, np.float32)
    for k in range(len(betas)):
        beta, lower, upper = betas[k], lowers[k], uppers[k]
        for n in range(size):
            diagonal[n] = gram[n, n]
            residual[n] = residuals[k, n]
            rises[n], falls[n] = _epsilon_slopes(beta[n], lower[n], upper[n], epsilon)
        for _ in range(most_steps):
            i, gain, loss = _select_first(residual, rises, falls)
            if not gain - loss > tolerances[k]:
                break
            j = _select_second(gram, diagonal, residual, falls, i, gain)
            # Along this pair the objective is a parabola, whose minimum is at slope / curvature.
            curvature = max(diagonal[i] + diagonal[j] - 2.0 * gram[i, j], _LEAST_CURVATURE)
            step = (gain - residual[j] - falls[j]) / curvature
            # The step stops at a bound, or at zero, where the ε|β| term has its corner.
            ceiling = 0.0 if beta[i] < 0 < upper[i] else upper[i]
            floor = 0.0 if lower[j] < 0 < beta[j] else lower[j]
            step = min(step, ceiling - beta[i], beta[j] - floor)
            if i == j or not step > 0:
                break
            # A β that reaches its limit is set to it exactly, so that rounding leaves no remainder.
            beta[i] = ceiling if step == ceiling - beta[i] else beta[i] + step
            beta[j] = floor if step == beta[j] - floor else beta[j] - step
            for n in (i, j):
                rises[n], falls[n] = _epsilon_slopes(beta[n], lower[n], upper[n], epsilon)
            for n in range(size):
                residual[n] -= np.float32(step) * (gram[i, n] - gram[j, n])


@inner_kernel
def _sortable_bits(value: np.float32) -> np.int32:
    """Return an integer that sorts as `value` does, whatever its sign.

    Applying this again, to the integer's bits viewed as a float, restores the bits of `value`.
    """
    bits = np.float32(value).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@inner_kernel
def _select_first(
    residual: Array, rises: Array, falls: Array
) -> tuple[int, np.float32, np.float32]:
    """Return the index of the largest gain, that gain, and the smallest loss."""
    # The smallest loss is found as an integer, which vectorises, and then turned back into a float.
    least = np.int32(0x7FFFFFFF)
    for n in range(len(residual)):
        least = min(least, _sortable_bits(residual[n] + falls[n]))
    loss = np.int32(_sortable_bits(np.int32(least).view(np.float32))).view(np.float32)
    best = np.int32(0)
    for n in range(len(residual)):
        # Subtracting the loss makes every gain that matters positive.
        bits = np.float32(residual[n] + rises[n] - loss).view(np.int32)
        best = max(best, np.int32(bits & ~_INDEX_BITS | n))
    i = int(best & _INDEX_BITS)
    return i, residual[i] + rises[i], loss


@inner_kernel
def _select_second(
    gram: Array, diagonal: Array, residual: Array, falls: Array, i: int, gain: np.float32
) -> int:
    """Return the index whose fall, with the rise of i, lowers the objective most.

    An unclipped step lowers it by slope² / (2 · curvature).
    """
    best = np.int32(0)
    diagonal_i = diagonal[i]
    for n in range(len(residual)):
        slope = max(gain - residual[n] - falls[n], np.float32(0))
        curvature = max(
            diagonal_i + diagonal[n] - np.float32(2) * gram[i, n], np.float32(_LEAST_CURVATURE)
        )
        bits = np.float32(slope * slope / curvature).view(np.int32)
        best = max(best, np.int32(bits & ~_INDEX_BITS | n))
    return int(best & _INDEX_BITS)


@kernel
def check_optimality(
    residuals: Array, betas: Array, lowers: Array, uppers: Array, epsilon: float, tolerance: float
) -> tuple[Array, Array, Array, Array]:
    """Test the KKT conditions of K problems on all N examples.

    Return the (K,) biases, the (K,) gaps, the (K, 2) maximal violating pairs, and (N,) violations.
    An example's violation is how far it lies on the wrong side of the bias, as a share of the gap,
    in the unsolved problem where that is worst. It is negative for an example that is optimal.
    """
    problems, count = betas.shape
    biases = np.zeros(problems)
    gaps = np.zeros(problems)
    worst_pairs = np.zeros((problems, 2), np.int64)
    violations = np.full(count, -np.inf)
    for k in range(problems):
        gain, loss = -np.inf, np.inf
        free_count, free_sum = 0, 0.0
        for n in range(count):
            rise, fall = _epsilon_slopes(betas[k, n], lowers[k, n], uppers[k, n], epsilon)
            if residuals[k, n] + rise > gain:
                gain = residuals[k, n] + rise
                worst_pairs[k, 0] = n
            if residuals[k, n] + fall < loss:
                loss = residuals[k, n] + fall
                worst_pairs[k, 1] = n
            # The offsets are equal only for a free support vector, whose β is strictly between its
            # bounds. It lies on the margin, so it reveals the bias.
            if rise == fall:
                free_count += 1
                free_sum += residuals[k, n] + rise
        gaps[k] = max(gain - loss, 0.0)
        if gain == -np.inf or loss == np.inf:  # All of the examples are on one side.
            biases[k] = gain if gain > -np.inf else loss if loss < np.inf else 0.0
        else:
            biases[k] = free_sum / free_count if free_count else (gain + loss) / 2
        if gaps[k] >= tolerance:
            for n in range(count):
                rise, fall = _epsilon_slopes(betas[k, n], lowers[k, n], uppers[k, n], epsilon)
                error = residuals[k, n] - biases[k]
                violations[n] = max(
                    violations[n], (error + rise) / gaps[k], -(error + fall) / gaps[k]
                )
    return biases, gaps, worst_pairs, violations
