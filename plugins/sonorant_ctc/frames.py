"""Drops unlikely tokens before the search, and joins the frames in which nothing can change.

A CTC network is sure of a blank in most frames. A run of frames that allow only one token can be
searched as a single frame, as in phone-synchronous decoding (Chen and others, 2016).
"""

import numpy as np

from sonorant.data import Array
from sonorant.numerics import kernel

_SEVERAL = -1


@kernel
def joined_frames(scores: Array, beam: float) -> tuple[Array, Array]:
    """Return (J, tokens) scores, of which those over `beam` below their frame's best are -inf.

    Also return the (J + 1,) original frame at which each row starts, and the last ends.
    """
    joined, starts = np.empty_like(scores), np.empty(len(scores) + 1, np.int32)
    count, previous = 0, _SEVERAL
    for t in range(len(scores)):
        best, kept = 0, 0
        for token in range(scores.shape[1]):
            if scores[t, token] > scores[t, best]:
                best = token
        for token in range(scores.shape[1]):
            is_kept = scores[t, token] >= scores[t, best] - beam
            joined[count, token] = scores[t, token] if is_kept else -np.inf
            kept += is_kept
        if kept == 1 and best == previous:
            joined[count - 1, best] += scores[t, best]
        else:
            starts[count] = t
            count += 1
        previous = best if kept == 1 else _SEVERAL
    starts[count] = len(scores)
    return joined[:count], starts[: count + 1]
