"""Measures how badly a transcript fits its speech."""

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.phones import NOISE, PLACES
from sonorant.interfaces.acoustics import AcousticModel, scores_between

_STRIDE, _BLOCK = 4, 2048  # every fourth frame is enough, and scoring all states is slow
_MOST_GAP = 10.0  # so that a click or a cough does not outweigh the rest
_WINDOW_SECONDS = 1.0
_DOUBTFUL_GAP = 5.0  # right transcripts of read speech mostly stay under 3, and wrong ones pass 6


def doubt(
    model: AcousticModel, frames: Array, segments: Array, shift: float
) -> tuple[float, float]:
    """Return how far the aligned phones trail the likeliest in the worst second, and its start.

    Above 1 is doubtful.
    """
    phones = np.repeat(segments[:, LABEL] // PLACES, segments[:, END] - segments[:, START])
    states, gaps = np.arange(model.tree.state_count), []
    for start in range(0, len(frames), _BLOCK):
        rows = slice(start, start + _BLOCK, _STRIDE)
        if getattr(model, "context", None) == 0:
            scores = model.log_scores(frames[rows], states)
        else:
            scores = scores_between(model, frames, start, start + _BLOCK, states)[::_STRIDE]
        own = scores.max(axis=1, where=model.tree.members[phones[rows]], initial=-np.inf)
        gaps.append(np.minimum(scores.max(axis=1) - own, _MOST_GAP) * (phones[rows] != NOISE))
    joined = np.concatenate(gaps)
    window = min(len(joined), max(1, round(_WINDOW_SECONDS / shift / _STRIDE)))
    doubts = np.convolve(joined, np.ones(window), "valid") / window / _DOUBTFUL_GAP
    return float(doubts.max()), float(doubts.argmax() * _STRIDE * shift)
