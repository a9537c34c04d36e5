"""Measures how badly a transcript fits its speech."""

from collections.abc import Iterator

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.phones import NOISE, WORD_POSITIONS
from sonorant.gaussians import OnDemand, demanded
from sonorant.interfaces.acoustics import AcousticModel, scores_between
from sonorant.numerics import brief_kernel, kernel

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
    phones, count = _phones(segments), model.tree.state_count
    window = min(len(phones), max(1, round(_WINDOW_SECONDS / shift / _STRIDE)))
    gaps, rows = np.zeros(len(phones), np.float32), np.arange(len(phones))
    if (gaussians := getattr(model, "gaussians", None)) and count > _RIVALS:
        rivals = np.arange(_RIVALS) * count // _RIVALS
        source = OnDemand.of(gaussians, np.append(rivals, states[::_STRIDE]), frames[::_STRIDE])
        rows = _rough_check(source, phones, window, gaps)
    for part, scores in _all_scores(model, frames, rows):
        own = np.where(model.tree.members[phones[part]], scores, -np.inf)
        gaps[part] = scores.max(axis=1) - own.max(axis=1)
    doubts = _means(gaps, phones, window) / _DOUBTFUL_GAP
    return float(doubts.max()), float(doubts.argmax() * _STRIDE * shift)


@brief_kernel
def _phones(segments: Array) -> Array:
    phones = np.empty(-(-segments[-1, END] // _STRIDE), np.int32)
    for n in range(len(segments)):
        for row in range(-(-segments[n, START] // _STRIDE), -(-segments[n, END] // _STRIDE)):
            phones[row] = segments[n, LABEL] // WORD_POSITIONS
    return phones


@kernel
def _rough_check(source: OnDemand, phones: Array, window: int, gaps: Array) -> Array:
    """Put in `gaps` how far each frame's state trails a few rivals. Return the suspicious rows.

    `source` has the rivals' states, and then each frame's.
    """
    column, suspicious = _RIVALS, np.zeros(len(gaps), np.bool_)
    for row in range(len(gaps)):
        if source.states[_RIVALS + row] != source.states[column]:
            column = _RIVALS + row
        own = demanded(source, column, row)
        for rival in range(_RIVALS):
            gaps[row] = max(gaps[row], demanded(source, rival, row) - own)
    for row, mean in enumerate(_means(gaps, phones, window)):
        for later in range(row, row + window * (mean > _SUSPICIOUS_GAP)):
            suspicious[later] = True
    return np.flatnonzero(suspicious)


@brief_kernel
def _means(gaps: Array, phones: Array, window: int) -> Array:
    """Return the mean gap in each run of `window` rows. Unknown words may sound like anything."""
    means = np.zeros(len(gaps) - window + 1)
    for row in range(len(gaps)):
        for n in range(max(0, row - window + 1), min(row + 1, len(means))):
            means[n] += min(gaps[row], _MOST_GAP) * (phones[row] != NOISE)
    return means / window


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
