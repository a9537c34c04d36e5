"""Finds the speech in a front end's frames, and what to keep around it.

CMVN moves any sound to the middle of the model's space, where some word always fits. So noise and
music are set apart before the search. Even a fraction of a second of them that stays beside speech
spoils its CMVN, while the speech's own pauses belong in it.
"""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Batch, frames_in
from sonorant.data.levels import lacks_speech
from sonorant_systems.speech_network import log_odds

# These lengths are seconds.
_SHORTEST = 0.8  # A briefer sound says too little, and could be one steady phone.
_ONE_WORD = 2.5  # A briefer utterance may be one odd word, so only steadiness rejects it.
_BRIDGE = 1.0  # Shorter gaps are part of the speech around them.
_SYLLABLE = 0.4
_MARGIN, _LONGEST_MARGIN = 0.1, 1.0  # of pause that speech keeps, where something is cut
_LEAST_SOUND = 0.6  # Less than this may be a breath or a click.
_LONGEST_QUIET_END = 3.0

# Evidence is the log odds of speech, summed over seconds. One short word has about 1.2.
_LEAST_EVIDENCE = 0.6
_BRIEF = 3.0  # Fewer seconds give fewer chances of a false alarm, so they need less evidence.
_LEAST_FOUND = 0.85
_LOUD = 0.2  # of the way from the lowest levels around speech to the highest
_CEPSTRA, _SHIFTS = range(8, 21), (0.008, 0.0125)  # The network has met no other frames.


def sounds_like_speech(batches: Iterable[Batch]) -> bool:
    """Whether the network finds speech in nearly all of a model's training utterances.

    A model may be trained on whistles, song or birds, which the network would take for music.
    """
    is_found = [bool(speech_runs(frames, batch.shift)) for batch in batches for _, frames in batch]
    return sum(is_found) >= _LEAST_FOUND * len(is_found)


def spoken_span(frames: Array, shift: float, rejects_music: bool = True) -> slice | None:
    """Return the (T, D) frames that are left without noise or music at either end, if any are."""
    spans = spans_between(frames, shift, rejects_music, _LONGEST_QUIET_END)
    if spans:
        return slice(spans[0].start, spans[-1].stop)
    is_one_word = _SHORTEST <= len(frames) * shift < _ONE_WORD and _is_unsteady(frames, shift).any()
    return slice(0, len(frames)) if is_one_word else None


def spans_between(
    frames: Array, shift: float, rejects_music: bool = True, longest_quiet: float = math.inf
) -> list[slice]:
    """Return the spans of speech, with their pauses, that music and loud noise leave.

    A pause is cut too if more than `longest_quiet` seconds of it lie beyond the margins.
    """
    speech, levels = speech_runs(frames, shift, rejects_music), _with_c0_first(frames)[:, 0]
    if not speech:
        return []
    edges = [0]
    for before, after in pairwise([None, *speech, None]):
        start, stop = before.stop if before else 0, after.start if after else len(frames)
        if (stop - start) * shift <= _LEAST_SOUND:
            continue
        threshold = max(_loud_level(levels, run, shift) for run in (before, after) if run)
        is_loud = levels > threshold
        first = start + _own_pause(is_loud[start:stop], shift) if before else start
        last = stop - _own_pause(is_loud[start:stop][::-1], shift) if after else stop
        if (
            is_loud[first:last].sum() * shift >= _LEAST_SOUND
            or (last - first) * shift > longest_quiet
        ):
            edges += [first, last]
    edges.append(len(frames))
    return [slice(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def speech_runs(frames: Array, shift: float, rejects_music: bool = True) -> list[slice]:
    """Return where (T, D) frames, before any transform, hold speech."""
    if len(frames) * shift < _SHORTEST:
        return [slice(0, len(frames))] if np.ptp(frames, axis=0).any() else []
    suits_network = frames.shape[1] in _CEPSTRA and _SHIFTS[0] <= shift <= _SHIFTS[1]
    if not (rejects_music and suits_network):
        return _bridged_runs(_is_unsteady(frames, shift), shift)
    evidence = np.maximum(log_odds(_with_c0_first(frames)), 0) * shift
    least = _LEAST_EVIDENCE * min(len(frames) * shift / _BRIEF, 1)
    return [run for run in _bridged_runs(evidence > 0, shift) if evidence[run].sum() >= least]


def _with_c0_first(frames: Array) -> Array:
    """HTK puts c0 last, where it is known by being larger than the other cepstra."""
    is_last = abs(frames.sum(axis=0)).argmax() == frames.shape[1] - 1
    return np.roll(frames, 1, axis=1) if is_last else frames


def _is_unsteady(frames: Array, shift: float) -> Array:
    """Return a (T,) mask of all but silence and steady noise, for frames of any kind."""
    mask, length = np.zeros(len(frames), bool), frames_in(_SYLLABLE, shift)
    for start in (*range(0, len(frames) - length, max(length // 4, 1)), len(frames) - length):
        mask[start : start + length] |= not lacks_speech(frames[start : start + length], shift)
    return mask


def _bridged_runs(mask: Array, shift: float) -> list[slice]:
    """Return the runs of true values in a (T,) mask, joined across short gaps."""
    times = np.flatnonzero(mask)
    groups = np.split(times, np.flatnonzero(np.diff(times) * shift > _BRIDGE) + 1)
    return [slice(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]


def _loud_level(levels: Array, speech: slice, shift: float) -> float:
    """Return the level above which a sound is no part of the background of some speech."""
    reach = frames_in(_SYLLABLE, shift)
    around = levels[max(speech.start - reach, 0) : speech.stop + reach]
    background = np.quantile(around, 0.03)
    return float(background + _LOUD * (around.max() - background))


def _own_pause(is_loud: Array, shift: float) -> int:
    """Return how many of the first frames after speech are its pause, before another sound begins.

    A cumulative sum finds the change, as in Page, "Continuous inspection schemes" (1954).
    """
    votes = np.cumsum(np.where(is_loud[: frames_in(_LONGEST_MARGIN, shift)], -1, 1))
    return max(int(votes.argmax()) + 1, frames_in(_MARGIN, shift))
