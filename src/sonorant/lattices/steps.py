"""Finds the HMM step of each frame, once the phones and their edges are known."""

import numpy as np

from sonorant.data import Array
from sonorant.data.phones import PLACES
from sonorant.numerics import kernel


@kernel
def best_steps(segments: Array, log_transitions: Array, scores: Array) -> Array:
    """Return the (T,) steps of (N, 3) segments, given the (T, S) score of each frame's steps."""
    size = scores.shape[1]
    steps, came_from = np.empty(len(scores), np.int8), np.zeros((len(scores), size), np.int8)
    totals = np.empty((len(scores), size))
    for n in range(len(segments)):
        phone, start, end = segments[n, 0] // PLACES, segments[n, 1], segments[n, 2]
        for t in range(start, end):
            for step in range(size):
                best = 0.0 if t == start and step == 0 else -np.inf
                for before in range(size if t > start else 0):
                    total = totals[t - 1, before] + log_transitions[phone, before, step]
                    if total > best:
                        best, came_from[t, step] = total, before
                totals[t, step] = best + scores[t, step]
        best, steps[end - 1] = -np.inf, 0
        for step in range(size):
            total = totals[end - 1, step] + log_transitions[phone, step, size]
            if total > best:
                best, steps[end - 1] = total, step
        for t in range(end - 1, start, -1):
            steps[t - 1] = came_from[t, steps[t]]
    return steps
