"""Describes where a candidate lies, where `Boundaries.vectors` describes how it sounds.

Where the sound has no landmark, as between a glide and a vowel, people go by rules of thumb such
as giving the glide a third of the two. An aligner also errs in the same way each time that it
meets a pair of phones. Only corrections can teach these, and a minute of them can teach only a few
measures, so the spectrum itself is left out.
"""

import numpy as np

from sonorant.data import Array
from sonorant_refiner.boundaries import REACH, Boundaries
from sonorant_refiner.transitions import likeness, log_change

# These units give each measure a spread of about one.
_USUAL_MOVE, _USUAL_LENGTH, _USUAL_VOTES = 12, 28, 8
_SHORTEST, _LONGEST = 2, 120


def placement_vectors(boundaries: Boundaries, offsets: Array, embeddings: Array) -> Array:
    """Return float32 (B, K, F) descriptions of the candidates at K `offsets`."""
    left = (boundaries.lengths[:, :1] + offsets).clip(_SHORTEST, _LONGEST)
    right = (boundaries.lengths[:, 1:] - offsets).clip(_SHORTEST, _LONGEST)
    moves = np.broadcast_to(offsets / _USUAL_MOVE, left.shape)
    votes = likeness(boundaries)
    lost_votes = votes.max(axis=1, keepdims=True) - votes
    measures = (
        moves,
        moves**2 / 2,
        2 * np.log(left / _USUAL_LENGTH),
        2 * np.log(right / _USUAL_LENGTH),
        2 * (left - right) / (left + right),
        lost_votes[:, REACH + offsets] / _USUAL_VOTES,
        log_change(boundaries)[:, REACH + offsets],
    )
    parts = np.stack(measures, axis=2), boundaries.contexts(len(offsets), embeddings)
    return np.concatenate(parts, axis=2, dtype=np.float32)
