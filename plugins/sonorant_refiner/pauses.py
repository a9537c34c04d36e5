"""Takes the silence out of the words on either side of a pause.

An HMM's frames see some 50 ms of context, so a word spills that far into a pause. Here its edge
moves to where the sound rises clearly above that of the pause itself, as in the endpoint detector
of Rabiner and Sambur (1975). So a stop after a pause starts at its burst.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.phones import NOISE, SILENCE
from sonorant.interfaces.refinement import AlignedSpeech
from sonorant_refiner.spectrogram import DECIBEL, MARGIN, Spectrogram

# Lengths are in frames of 2.5 ms.
_PAUSE_FRAMES = 60  # that show what the pause sounds like
_MOST_INWARD, _MOST_OUTWARD = 120, 4
_USUAL_SPILL = 16
_KEPT_AT_START, _KEPT_AT_END = 4, 10  # A last phone begins with the fading of the one before.
_LOUDEST_BANDS = 4  # A weak fricative or a murmur shows in only a few bands.
_LEAST_RISE = 8 * DECIBEL
_QUIET_WEIGHT = 0.1  # A short burst must outweigh the long closure behind it.
_QUIET_LEVEL = -3 * DECIBEL  # relative to each band's mean in the speech nearby
_NEARBY_SECONDS = 2


def ends_quietly(samples: Array, rate: int, seconds: float) -> bool:
    """Tell whether even the loudest bands are below their usual level in the last `seconds`."""
    nearby = samples[-_NEARBY_SECONDS * rate :]
    edges = np.array([0, len(nearby) / rate])
    spectrogram = Spectrogram.of(AlignedSpeech(nearby, rate, np.array([NOISE]), edges))
    frames = spectrogram.frames[-MARGIN - round(seconds / spectrogram.shift) : -MARGIN]
    return bool(_loudest(frames).mean() < _QUIET_LEVEL)


def trimmed(frames: Array, phones: Array, edges: Array) -> Array:
    """Return the (N + 1,) `edges`, as positions in `frames`, with those beside pauses moved."""
    is_pause, moved = phones == SILENCE, edges.copy()
    for n in np.flatnonzero(is_pause[:-1] != is_pause[1:]) + 1:
        edge = round(edges[n])
        before, after = int(edges[n] - edges[n - 1]), int(edges[n + 1] - edges[n])
        if is_pause[n - 1]:
            pause = min(max(before, 2), _PAUSE_FRAMES)
            phone = min(max(after - _KEPT_AT_START, 1), _MOST_INWARD)
            silent = _silent_frames(frames[edge - pause - 1 : edge + phone + 1], pause)
            moved[n] = edge + (min(phone, _USUAL_SPILL) if silent is None else silent)
        else:
            pause = min(max(after, 2), _PAUSE_FRAMES)
            phone = min(max(before - _KEPT_AT_END, 1), _MOST_INWARD)
            silent = _silent_frames(frames[edge - phone - 1 : edge + pause + 1][::-1], pause)
            # A last phone that is silent throughout is an unreleased stop, and keeps its closure.
            moved[n] = edge - (silent or 0)
    return moved


def _silent_frames(frames: Array, pause: int) -> int | None:
    """Return how many of a phone's frames sound like the pause, or None if they all do.

    `frames` run from the pause into the phone, with a spare one at each end for smoothing.
    """
    smooth = (frames[:-2] + frames[1:-1] + frames[2:]) / 3
    background = np.sort(smooth[:pause], axis=0)[pause // 2]
    rise = _loudest(smooth - background)
    if (peak := rise[pause:].max()) <= _LEAST_RISE:
        return None
    votes = np.where(rise > max(_LEAST_RISE, peak / 2), -1, _QUIET_WEIGHT)
    first = max(1, pause - _MOST_OUTWARD)
    return first + int(np.append(0, votes[first:].cumsum()).argmax()) - pause


def _loudest(frames: Array) -> Array:
    return np.sort(frames, axis=1)[:, -_LOUDEST_BANDS:].mean(axis=1)
