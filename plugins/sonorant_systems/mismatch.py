"""Measures how badly a transcript fits its speech."""

from collections.abc import Iterator

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.phones import NOISE, PLACES
from sonorant.gaussians import Gaussians, OnDemand
from sonorant.interfaces.acoustics import AcousticModel, scores_between

_STRIDE, _BLOCK = 4, 512  # every fourth frame is enough, and scoring all states is slow
_MOST_GAP = 10.0  # so that a click or a cough does not outweigh the rest
_WINDOW_SECONDS = 1.0
_DOUBTFUL_GAP = 5.0  # right transcripts of read speech mostly stay under 3, and wrong ones pass 6
_RIVALS = 64  # states in the rough check
_SUSPICIOUS_GAP = 2.5  # the rough gap of nearly every doubtful second is above this


def doubt(
    model: AcousticModel, frames: Array, segments: Array, states: Array, shift: float
) -> tuple[float, float]:
    """Return how far the aligned phones trail the likeliest in the worst second, and its start.

    `states` are the (T,) aligned tied states. Above 1 is doubtful. Gaussians get a rough check
    first, and only the seconds that fail it are compared with every state.
    """
    phones = np.repeat(segments[:, LABEL] // PLACES, segments[:, END] - segments[:, START])
    phones, count = phones[::_STRIDE], model.tree.state_count
    most = _MOST_GAP * (phones != NOISE)
    window = np.ones(min(len(phones), max(1, round(_WINDOW_SECONDS / shift / _STRIDE))))

    def means(gaps: Array) -> Array:
        return np.convolve(np.minimum(np.maximum(gaps, 0), most), window, "valid") / len(window)

    gaps, rows = np.zeros(len(phones)), np.arange(len(phones))
    if (gaussians := getattr(model, "gaussians", None)) and count > _RIVALS:
        gaps = _rough_gaps(gaussians, frames[::_STRIDE], states[::_STRIDE])
        rows = np.flatnonzero(np.convolve(means(gaps) > _SUSPICIOUS_GAP, window))
    for part, scores in _all_scores(model, frames, rows):
        own = np.where(model.tree.members[phones[part]], scores, -np.inf)
        gaps[part] = scores.max(axis=1) - own.max(axis=1)
    doubts = means(gaps) / _DOUBTFUL_GAP
    return float(doubts.max()), float(doubts.argmax() * _STRIDE * shift)


def _rough_gaps(gaussians: Gaussians, frames: Array, states: Array) -> Array:
    """Return how far each frame's state trails the best of a few."""
    count = len(gaussians.first) - 1
    rivals = gaussians.log_likelihoods(frames, np.arange(_RIVALS) * count // _RIVALS)
    own = OnDemand.of(gaussians, np.arange(count), frames).along(states[:, None])
    return rivals.max(axis=1) - own[:, 0]


def _all_scores(model: AcousticModel, frames: Array, rows: Array) -> Iterator[tuple[Array, Array]]:
    """Yield some of the `rows` of `frames[::_STRIDE]` at a time, and their scores in all states."""
    states = np.arange(model.tree.state_count)
    for part in (rows[first : first + _BLOCK] for first in range(0, len(rows), _BLOCK)):
        times = _STRIDE * part
        if getattr(model, "context", None) == 0:
            yield part, model.log_scores(frames[times], states)
        else:
            scores = scores_between(model, frames, times[0], times[-1] + 1, states)
            yield part, scores[times - times[0]]
