"""Tells from a front end's frames whether an utterance has any speech.

CMVN moves any sound to the middle of the model's space, where some word always fits. But speech
keeps changing the shape of its spectrum. Noise does not change it, and music holds it for a note
and then jumps, often to a beat. The cues follow Scheirer and Slaney, "Construction and evaluation
of a robust multifeature speech/music discriminator" (1997). All are ratios, so loudness plays no
part. One stretch that may be speech keeps an utterance, all but long noise or music at its ends.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonorant.data import Array
from sonorant.data.features import frames_in

# These lengths are seconds.
_SHORTEST_NOISE, _SHORTEST_MUSIC = 0.8, 2.5  # a briefer sound could be one steady phone
_SYLLABLE, STRETCH = 0.4, 4.0
_LAG = 0.03  # frames this far apart share no samples
_STEP = 0.05  # over which the spectrum's movement is measured
_GLIDE, _WORD = 0.16, 0.26  # speech keeps moving for this long
_EDGE_STEP = 0.2
_NOISE_MARGIN, MUSIC_MARGIN = 0.2, 1.2  # left on, since a stretch may end with a little speech
_RINGING = 0.15  # for which a knock still sounds after it has become faint
_BEATS = 0.15, 1.05

_LEAST_MODULATION = 0.2  # steady noise stays under 0.17, and speech as loud as its noise passes it
_COARSE_CEPSTRA = 5
_MOST_CEPSTRA = 20  # The weights were fitted on cepstra, and say nothing of wider frames.
# A logistic regression on `music_cues`, which `benchmarks/fit_rejection.py` prints.
MUSIC_WEIGHTS = np.array([1.97, 0.87, 1.72, 1.33, 0.78, 4.8, 13.75])
MUSIC_THRESHOLD = 16.8  # This is 1 above even odds, since losing speech is the worse error.
_CLEAR_MUSIC = MUSIC_THRESHOLD + 2  # Beside speech, music may well have speech over it.
_LEAST_JUMP = 2.2  # All the music of that fit has a higher first cue, and most speech a lower one.
# These are shares of the loudest frame's height above the background.
_LEAST_KNOCK, _RISING, _NEAR_PEAK, _MOST_SUSTAIN = 0.25, 0.4, 0.93, 0.12
_LEAST_FADE = 2.0  # in each second
_TINY = 1e-6


def speech_span(frames: Array, shift: float) -> slice | None:
    """Return the frames that are left without long noise or music at either end, if any are."""
    if not has_speech(frames, shift):
        return None
    start = _length_of_edge(frames, shift, from_end=False)
    return slice(start, len(frames) - _length_of_edge(frames[start:], shift, from_end=True))


def has_speech(frames: Array, shift: float) -> bool:
    """Whether (T, D) frames, before any transform, may hold speech."""
    seconds = len(frames) * shift
    if seconds < _SHORTEST_NOISE or frames.shape[1] < _COARSE_CEPSTRA:
        return bool(np.ptp(frames, axis=0).any())
    may_be_music = seconds >= _SHORTEST_MUSIC
    return any(
        is_modulated(stretch, shift)
        and not (may_be_music and _is_music(stretch, shift))
        and not _is_knocking(stretch, shift)
        for stretch in stretches(frames, shift)
    )


def _length_of_edge(frames: Array, shift: float, from_end: bool) -> int:
    """Return how many frames at one end are surely no speech, going by whole stretches."""
    length, edge = frames_in(STRETCH, shift), 0
    if frames.shape[1] < _COARSE_CEPSTRA:
        return 0
    for skipped in range(0, len(frames) - length, frames_in(_EDGE_STEP, shift)):
        start = len(frames) - skipped - length if from_end else skipped
        stretch = frames[start : start + length]
        if not is_modulated(stretch, shift):
            margin = _NOISE_MARGIN
        elif _is_music(stretch, shift, _CLEAR_MUSIC):
            margin = MUSIC_MARGIN
        else:
            break
        edge = max(edge, skipped + length - frames_in(margin, shift))
    return edge


def stretches(frames: Array, shift: float) -> Iterator[Array]:
    """Yield stretches of a few seconds that overlap by about half, and cover all the frames."""
    length = round(STRETCH / shift)
    last = max(0, len(frames) - length)
    for start in (*range(0, last, length // 2), last):
        yield frames[start : start + length]


def is_modulated(frames: Array, shift: float) -> bool:
    """Whether nearby frames are correlated in any span of a syllable's length.

    The first cepstrum is left out, so that noise which only swells and fades counts as steady.
    """
    lag, spans = frames_in(_LAG, shift), _syllables(frames[:, 1:], shift)
    centred = spans - spans[:, :, :1]  # This makes constant frames exactly zero.
    centred -= centred.mean(axis=2, keepdims=True)
    covariances = np.einsum("ndt,ndt->n", centred[:, :, lag:], centred[:, :, :-lag])
    variances = np.einsum("ndt,ndt->n", centred, centred)
    return bool((covariances > _LEAST_MODULATION * variances).any())


def _is_knocking(frames: Array, shift: float) -> bool:
    """Whether all that rises above a steady background is struck at once, and then only fades."""
    levels = frames[:, 0]
    if frames.shape[1] > _MOST_CEPSTRA or np.median(levels) > (levels.min() + levels.max()) / 2:
        return False
    floor = np.sort(levels)[len(levels) // 5]
    heights = (levels - floor) / (levels.max() - floor + _TINY)
    is_raised = heights > _LEAST_KNOCK
    knocks = [heights[run] for run in runs(is_raised) if run.stop - run.start > 2]
    if is_raised[0] and knocks and len(knocks[0]) * shift < _RINGING / 2:
        knocks = knocks[1:]  # The stretch begins as one dies away.
    # A short sound with no background around it says too little, and may be speech.
    if np.sum(~is_raised) < frames_in(_SYLLABLE, shift) or is_raised.mean() > 1 / 3:
        return False
    if not knocks or not all(_is_struck(knock, shift) for knock in knocks):
        return False
    # A quiet voice may lie between the knocks, once they have died away.
    tail = np.ones(frames_in(_RINGING, shift))
    is_near = np.convolve(is_raised, tail)[: len(frames)] > 0
    background = frames[~(is_near | np.roll(is_near, -frames_in(_LAG, shift)))]
    return len(background) >= frames_in(_SYLLABLE, shift) and not is_modulated(background, shift)


def _is_struck(heights: Array, shift: float) -> bool:
    """Whether a sound's (T,) levels peak at once and then fall in a line, as no vowel's do."""
    peak = int(np.argmax(heights >= _NEAR_PEAK * heights.max()))
    is_sudden = peak < frames_in(_LAG, shift) and np.sum(heights[:peak] > _RISING) <= 1
    if not is_sudden or heights[peak] < 2 * _LEAST_KNOCK:
        return False
    line = np.linspace(heights[peak], heights[-1], len(heights) - peak)
    has_faded = heights[peak] - heights[-1] >= _LEAST_FADE * (len(line) - 1) * shift
    return bool(has_faded and (heights[peak:] - line).max() < _MOST_SUSTAIN)


def runs(mask: Array) -> list[slice]:
    """Return each run of true values in a (T,) mask."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def is_clear_music(frames: Array, shift: float) -> bool:
    """Whether a stretch is so surely music that it may be cut from beside speech."""
    return (
        frames.shape[1] >= _COARSE_CEPSTRA
        and _is_music(frames, shift, _CLEAR_MUSIC)
        and is_modulated(frames, shift)
    )


def _is_music(frames: Array, shift: float, threshold: float = MUSIC_THRESHOLD) -> bool:
    if frames.shape[1] > _MOST_CEPSTRA:
        return False
    # The first cue alone clears most speech, in a fraction of the time.
    movement = _movement(frames[:, 1:], shift)
    sustained, _ = _floors_and_peaks(movement, frames_in(_WORD, shift))
    if np.log(movement.max() / sustained.max()) <= _LEAST_JUMP:
        return False
    return bool(music_cues(frames, shift) @ MUSIC_WEIGHTS > threshold)


def music_cues(frames: Array, shift: float) -> Array:
    """Return seven measures of a stretch of (T, D) cepstra. The comments say what music has."""
    whole = _movement(frames[:, 1:], shift)
    coarse = _movement(frames[:, 1:_COARSE_CEPSTRA], shift)
    sustained, peaks = _floors_and_peaks(whole, frames_in(_WORD, shift))
    glides, _ = _floors_and_peaks(coarse, frames_in(_GLIDE, shift))
    best, lag, energy = sustained.argmax(), frames_in(_LAG, shift), frames[:, 0]
    swing = _syllables(energy, shift).var(axis=1).max() + _TINY
    ratios = [
        whole.max() / sustained[best],  # Jumps are far faster than any movement that lasts.
        coarse.max() / glides.max(),  # The same holds for the spectrum's coarse shape.
        peaks[best] / sustained[best],  # Even the most sustained movement is uneven.
        np.sort(glides)[len(glides) * 7 // 10] / glides.max(),  # No glide stands out.
        (frames[:, 1:].var(axis=0).sum() + _TINY) / swing,  # The shape varies more than the level.
    ]
    rises = energy[lag:] - energy[:-lag]
    beat, decay = _beat(np.maximum(rises, 0), shift), max(0.5, float(np.mean(rises < 0)))
    # A word can be repeated to a beat, but it does not strike and die away as a drum does.
    return np.append(np.log(ratios), [beat, beat * (decay - 0.5)])


def _syllables(values: Array, shift: float) -> Array:
    """Return a view of overlapping spans of the first axis, with time as a new last axis."""
    length = frames_in(_SYLLABLE, shift)
    return sliding_window_view(values, length, axis=0)[:: max(1, length // 4)]


def _movement(cepstra: Array, shift: float) -> Array:
    """Return the squared distance that the smoothed cepstra cover in each step."""
    step = frames_in(_STEP, shift)
    changes = cepstra[step:] - cepstra[:-step]
    smoothed = changes[:-2] + changes[1:-1] + changes[2:]
    return np.asarray(np.einsum("td,td->t", smoothed, smoothed) + _TINY)


def _floors_and_peaks(movement: Array, length: int) -> tuple[Array, Array]:
    """For spans of `length` frames, return the movement that 5/6 of each has, and its highest."""
    ordered = np.sort(sliding_window_view(movement, length)[::2], axis=1)
    return ordered[:, length // 6], ordered[:, -1]


def _beat(onsets: Array, shift: float) -> float:
    """Return the highest autocorrelation of (T,) onset strengths at the lag of any beat."""
    centred, (shortest, longest) = onsets - onsets.mean(), (frames_in(s, shift) for s in _BEATS)
    products = np.correlate(np.append(centred, np.zeros(longest, centred.dtype)), centred)
    return float(products[shortest:].max() / (products[0] + _TINY))
