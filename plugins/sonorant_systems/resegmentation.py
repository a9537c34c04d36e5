"""Moves the boundaries of a segmentation to where a segment classifier likes them best."""

from collections.abc import Callable

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START

SHIFTS = np.array([0, -2, 2])  # frames; staying put comes first, so that it wins ties


def moved_boundaries(segments: Array, score: Callable[[Array], Array]) -> Array:
    """Return the adjoining (N, 3) segments with the shifts that give the best sum of `score`."""
    edges = np.append(segments[:, START], segments[-1, END])[:, None] + SHIFTS
    edges[[0, -1]] = edges[[0, -1], :1]
    edges = edges.clip(edges[0, 0], edges[-1, 0])
    columns = segments[:, LABEL, None, None], edges[:-1, :, None], edges[1:, None, :]
    candidates = np.stack(np.broadcast_arrays(*columns), axis=-1)
    possible = candidates[..., END] > candidates[..., START]
    scores = np.full(possible.shape, -np.inf)
    scores[possible] = score(candidates[possible])
    totals, came_from = np.zeros(len(SHIFTS)), []
    for table in scores:
        paths = totals[:, None] + table
        totals = paths.max(axis=0)
        came_from.append(paths.argmax(axis=0))
    chosen = [0]
    for choices in reversed(came_from):
        chosen.append(choices[chosen[-1]])
    best = edges[np.arange(len(edges)), chosen[::-1]]
    return np.column_stack([segments[:, LABEL], best[:-1], best[1:]]).astype(segments.dtype)
