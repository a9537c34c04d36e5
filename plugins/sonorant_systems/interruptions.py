"""Finds, to within a few frames, where music or loud noise interrupts speech.

`speech_detection` judges whole stretches, so it cannot say where in one a sound stops. But the
middle of such a run of stretches is a sample of the sound. The sound is taken to last while each
frame has a near neighbour in that sample, by a cumulative sum, as in Page, "Continuous inspection
schemes" (1954). Even a fraction of a second that stays beside speech spoils its CMVN.
"""

import math

import numpy as np

from sonorant.data import Array
from sonorant.data.features import frames_in
from sonorant.data.levels import lacks_speech, windows
from sonorant_systems.speech_detection import (
    MUSIC_MARGIN,
    STRETCH,
    is_clear_music,
    is_modulated,
    runs,
    speech_span,
)

# These lengths are seconds.
_STEP = 0.2
_NOISE, _NOISE_MARGIN = 1.1, 0.2  # No phone is steady for this long.
_REACH = 2.5  # how far beyond its sample a sound is followed
_SAMPLE = 6.0
_NEIGHBOURHOOD = 0.1  # Frames this close are alike in any sound.
_OVERLAP = 0.03  # A frame this near to a sound shares samples with it.
_SHORTEST_WORD, _WORD = 0.25, 0.6

_SLACK = 2.0  # A frame may be this much further from a sample than its own are from each other.
_HELD = 0.7  # the share of a sample of music that is taken for held notes
_MOST_CHANGE = 0.25  # of held notes, as a share of their variance; drums have more
_RESTLESS = 2.0  # times the usual change in music
_VOICED = 0.8  # the share of frames around a word's vowel that are unlike the music
_TINY = 1e-6
_LEAST_LOUDNESS = 0.15  # of noise over the background, as a share of the range of levels


def spoken_span(frames: Array, shift: float) -> slice | None:
    """Return `speech_span`, less what it leaves of the music or loud noise that it cuts."""
    span = speech_span(frames, shift)
    if span is None or span == slice(0, len(frames)):
        return span
    spans = [s for s in spans_between(frames, shift) if s.stop > span.start and s.start < span.stop]
    if not spans:
        return span
    return slice(max(span.start, spans[0].start), min(span.stop, spans[-1].stop))


def spans_between(frames: Array, shift: float) -> list[slice]:
    """Return the spans of (T, D) frames that music and loud noise leave, if a word fits in them."""
    is_sound = np.zeros(len(frames), bool)
    for run in runs(_music(frames, shift)):
        whole = _to_the_ends(frames, _followed(frames, run, shift, is_music=True), shift)
        count = math.ceil((whole.stop - whole.start) * shift / _SAMPLE)
        parts = np.array_split(frames[whole], count)
        is_sound[whole] = ~np.concatenate([_voices(part, shift) for part in parts])
    for run in runs(_noise(frames, shift)):
        if _is_loud(frames[:, 0], run, shift):
            is_sound[_followed(frames, run, shift, is_music=False)] = True
    if not is_sound.any():
        return [slice(0, len(frames))]
    return [s for s in runs(~is_sound) if (s.stop - s.start) * shift >= _SHORTEST_WORD]


def _music(frames: Array, shift: float) -> Array:
    """Return a (T,) mask of the frames that are well within a stretch of music."""
    mask, margin = np.zeros(len(frames), bool), frames_in(MUSIC_MARGIN, shift)
    for stretch in _stretches(len(frames), STRETCH, shift):
        if is_clear_music(frames[stretch], shift):
            mask[stretch.start + margin : stretch.stop - margin] = True
    if not mask.any():
        return mask
    # A sentence between two tunes can pass for music, but it keeps changing far more than they do.
    changes, side = _changes(frames, shift), frames_in(_WORD / 2, shift)
    is_changing = changes > _RESTLESS * np.median(changes[mask])
    is_restless = windows(is_changing, side, side).mean(axis=1) > _HELD
    mask &= ~windows(is_restless, side, side).any(axis=1)
    for run in runs(mask):
        mask[run] = (run.stop - run.start) * shift >= _WORD
    return mask


def _noise(frames: Array, shift: float) -> Array:
    """Return a (T,) mask of the frames that are well within a stretch of steady noise."""
    mask, margin = np.zeros(len(frames), bool), frames_in(_NOISE_MARGIN, shift)
    for stretch in _stretches(len(frames), _NOISE, shift):
        if lacks_speech(frames[stretch], shift) and not is_modulated(frames[stretch], shift):
            mask[stretch.start + margin : stretch.stop - margin] = True
    return mask


def _stretches(frame_count: int, seconds: float, shift: float) -> list[slice]:
    length = frames_in(seconds, shift)
    starts = range(frame_count - length, -1, -frames_in(_STEP, shift))
    return [slice(start, start + length) for start in starts]


def _is_loud(levels: Array, run: slice, shift: float) -> bool:
    """Whether noise is louder than the pauses beside it. Otherwise it is their own background."""
    reach = frames_in(_REACH, shift)
    around = levels[max(run.start - reach, 0) : run.stop + reach]
    background = np.sort(around)[frames_in(_NEIGHBOURHOOD, shift)]
    excess = np.quantile(levels[run], 0.1) - background
    return bool(excess > _LEAST_LOUDNESS * (around.max() - background))


def _followed(frames: Array, run: slice, shift: float, is_music: bool) -> slice:
    """Return the whole of the sound that fills `run`."""
    sound, size = frames[run], frames_in(_SAMPLE, shift)
    before = _continuation(sound[:size], frames[: run.start][::-1], shift, is_music)
    after = _continuation(sound[-size:], frames[run.stop :], shift, is_music)
    return slice(max(run.start - before, 0), run.stop + after)


def _to_the_ends(frames: Array, music: slice, shift: float) -> slice:
    """Extend music over a short rest of the frames at either end, if that is only held notes."""
    changes, side = _changes(frames, shift), frames_in(_NEIGHBOURHOOD, shift)
    usual_change = np.quantile(changes[music], _HELD)
    if usual_change > _MOST_CHANGE * frames[music].var(axis=0).sum():
        return music
    is_restless = windows(changes > _RESTLESS * usual_change, side, side).mean(axis=1) > _HELD
    start, stop, margin = music.start, music.stop, frames_in(MUSIC_MARGIN, shift)
    if start <= margin and not is_restless[side:start].any():
        start = 0
    if len(frames) - stop <= margin and not is_restless[stop:].any():
        stop = len(frames)
    return slice(start, stop)


def _continuation(sample: Array, frames: Array, shift: float, is_music: bool) -> int:
    """Return how many of the first (T, D) frames are more of the (N, D) sample's sound."""
    frames = frames[: frames_in(_REACH, shift)]
    is_alike = _distances(frames, sample).min(axis=1) <= _SLACK * _spread(sample, shift)
    if is_music:
        is_alike |= _is_note(frames, sample, shift)
    votes = np.cumsum(np.where(is_alike, 1, -1))
    return int(np.append(0, votes).argmax()) + frames_in(_OVERLAP, shift)


def _voices(music: Array, shift: float) -> Array:
    """Return a (T,) mask of what may be words over (T, D) music: loud, moving and new."""
    if len(music) < frames_in(2 * _WORD, shift):
        return np.zeros(len(music), bool)
    novelty, changes = _nearest_apart(music, frames_in(_WORD, shift)), _changes(music, shift)
    is_odd = (
        (novelty > _SLACK * np.median(novelty))
        & (changes > _SLACK * np.median(changes))
        & (music[:, 0] > np.median(music[:, 0]))
    )
    side, margin = frames_in(_NEIGHBOURHOOD, shift), frames_in(_WORD / 2, shift)
    is_voice = windows(is_odd, side, side).mean(axis=1) > _VOICED
    return np.asarray(windows(is_voice, margin, margin).any(axis=1))


def _is_note(frames: Array, sample: Array, shift: float) -> Array:
    """Whether each frame is as loud as music and held as steadily, though it may be a new note."""
    usual_change = np.quantile(_changes(sample, shift), _HELD)
    if usual_change > _MOST_CHANGE * sample.var(axis=0).sum():
        return np.zeros(len(frames), bool)
    is_loud = frames[:, 0] >= np.quantile(sample[:, 0], 0.05)
    return np.asarray(is_loud & (_changes(frames, shift) <= usual_change))


def _spread(sample: Array, shift: float) -> float:
    """Return the squared distance within which nine in ten of a sample's frames have another."""
    return float(np.quantile(_nearest_apart(sample, frames_in(_NEIGHBOURHOOD, shift)), 0.9))


def _nearest_apart(frames: Array, gap: int) -> Array:
    """Return each frame's least squared distance from those at least `gap` frames away."""
    times = np.arange(len(frames))
    is_apart = abs(times[:, None] - times) >= gap
    return np.asarray(np.where(is_apart, _distances(frames, frames), np.inf).min(axis=1))


def _changes(frames: Array, shift: float) -> Array:
    """Return each frame's squared distance from an earlier one. The first few have none."""
    lag = frames_in(_OVERLAP, shift)
    changes = np.full(len(frames), np.finfo(np.float32).max, float)
    changes[lag:] = np.square(frames[lag:] - frames[:-lag]).sum(axis=1)
    return changes


def _distances(frames: Array, sample: Array) -> Array:
    """Return the (T, N) squared distances between (T, D) frames and those of an (N, D) sample."""
    frames, sample = frames.astype(float), sample.astype(float)
    norms = np.square(frames).sum(axis=1)[:, None] + np.square(sample).sum(axis=1)
    return np.asarray(np.maximum(norms - 2 * frames @ sample.T, _TINY))
